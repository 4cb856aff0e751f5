/* Groth16 proofs of a witness in memory, through libzkrig or through rapidsnark's interface. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "core/sys/file.h"
#include "lib/rapidsnark/prover.h"
#include "proofs/groth16/wtns.h"
#include "tests/compare/library_timer.h"

#define MOST_FILE_BYTES ((size_t)1 << 36)

static uint8_t *witness;
static size_t witness_bytes;

static void read_witness(const char *path)
{
    zk_error err;
    zk_require(zk_file_read(&witness, &witness_bytes, path, MOST_FILE_BYTES, &err), &err);
}

/* libzkrig, which verifies each proof */

static zkrig_groth16_key *key;
static zkrig_groth16_witness wires = {.size = sizeof wires};

static void prove_with_libzkrig(void)
{
    zk_any_g2 proof[3];
    zkrig_error err;
    zk_insist(zkrig_groth16_prove(key, proof, &wires, ZKRIG_GROTH16_INTEGERS, &err) == ZKRIG_OK, err.message);
}

zk_timed_call zk_groth16_call(const char *zkey, const char *wtns)
{
    zkrig_error err;
    const zkrig_groth16_key_parts parts = {sizeof parts, .path = zkey};
    zk_insist(zkrig_groth16_key_open(&key, zk_timed_engine(), &parts, &err) == ZKRIG_OK, err.message);
    read_witness(wtns);
    zk_insist(witness_bytes > ZK_WTNS_HEADER_BYTES, "the witness has no values");
    wires.wires = memmove(witness, witness + ZK_WTNS_HEADER_BYTES, witness_bytes - ZK_WTNS_HEADER_BYTES);
    wires.wire_count = (witness_bytes - ZK_WTNS_HEADER_BYTES) / sizeof(zk_scalar);
    return (zk_timed_call){.run = prove_with_libzkrig};
}

/* rapidsnark's interface */

enum { ZKEY, WTNS, PROOF, PUBLIC };

static char *const *files;
static void *prover;
static __typeof__(groth16_prover_prove) *prove_resident;
static __typeof__(groth16_prover_zkey_file) *prove_once;
static atomic_flag has_written = ATOMIC_FLAG_INIT;

static void prove_as_rapidsnark(void)
{
    char proof[1024], signals[1 << 16], message[256];
    unsigned long long proof_size = sizeof proof, signals_size = sizeof signals;
    const int code = prover ? prove_resident(prover, witness, witness_bytes, proof, &proof_size, signals,
                                             &signals_size, message, sizeof message)
                            : prove_once(files[ZKEY], witness, witness_bytes, proof, &proof_size, signals,
                                         &signals_size, message, sizeof message);
    zk_insist(code == PROVER_OK, message);
    if (atomic_flag_test_and_set(&has_written)) return;
    zk_error err;
    zk_require(zk_file_write(files[PROOF], proof, proof_size, &err), &err);
    zk_require(zk_file_write(files[PUBLIC], signals, signals_size, &err), &err);
}

static void find(void *function, void *library, const char *name)
{
    void *found = dlsym(library, name);
    if (!found) zk_insist(false, dlerror());
    memcpy(function, &found, sizeof found);
}

/* The key is given in memory, since rapidsnark's own prover from a file crashes when it is used. */
static void create_prover(void *library)
{
    __typeof__(groth16_prover_create) *create;
    char message[256];
    uint8_t *bytes;
    size_t size;
    zk_error err;
    find(&create, library, "groth16_prover_create");
    zk_require(zk_file_read(&bytes, &size, files[ZKEY], MOST_FILE_BYTES, &err), &err);
    zk_insist(create(&prover, bytes, size, message, sizeof message) == PROVER_OK, message);
}

zk_timed_call zk_rapidsnark_call(const char *library, bool keeps_key, char *const paths[4])
{
    void *handle = dlopen(library, RTLD_NOW);
    if (!handle) zk_insist(false, dlerror());
    files = paths;
    read_witness(files[WTNS]);
    find(&prove_resident, handle, "groth16_prover_prove");
    find(&prove_once, handle, "groth16_prover_zkey_file");
    if (keeps_key) create_prover(handle);
    return (zk_timed_call){.run = prove_as_rapidsnark};
}
