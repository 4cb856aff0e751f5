/* A circuit of any size for benchmarks and tests, with its witness and its key, in snarkjs's formats.
 *
 * THE KEY IS INSECURE: its trapdoor is in this source, so anyone can forge proofs for it. In all else it is a
 * real key, whose proofs verify only if the witness satisfies every constraint. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "runtime/workload.h"

#define ZK_PRACTICE_LEAST_LOG_N 3
#define ZK_PRACTICE_SIGNALS 2

/* The names under which the files are saved. */
#define ZK_PRACTICE_ZKEY "circuit.zkey"
#define ZK_PRACTICE_WTNS "witness.wtns"
#define ZK_PRACTICE_VKEY "verification_key.json"

typedef enum {
    ZK_WITNESS_DENSE, /* full-width values, as in Poseidon and elliptic-curve circuits */
    ZK_WITNESS_BITS,  /* zeros and ones, as in SHA-256 */
} zk_witness_kind;

typedef struct {
    unsigned log_n; /* of the domain, which the constraints fill; at most ZK_MAX_LOG_DOMAIN */
    zk_witness_kind witness;
    zk_curve_id curve;
} zk_practice_shape;

/* Optional. Called between pieces, on the caller's thread; false gives up. */
typedef struct {
    bool (*go_on)(void *context, double fraction);
    void *context;
} zk_practice_watcher;

/* The size of the key and the witness together. */
uint64_t zk_practice_bytes(zk_practice_shape shape);

/* Writes the key and the witness to two empty files that are open for writing at any offset. The same shape
 * always gives the same bytes. Takes some tens of MiB of the host's budget, whatever the size. The caller
 * holds no compute slot, and the watcher may be NULL.
 * Fails:  ZK_E_SYSTEM; ZK_E_NOMEM; ZK_E_CANCELLED. The files then hold a part. */
zk_status zk_practice_write(int zkey_file, int wtns_file, zk_practice_shape shape, const zk_host *host,
                            const zk_practice_watcher *watcher, zk_error *err);

/* Whether the file is a key that zk_practice_write made. */
bool zk_practice_is_key(const char *path);

/* As zk_practice_write, into a folder, which is made if need be, under the three names above. Files of those
 * names are replaced only if the key among them is a practice key, and only once the new ones are whole.
 * Fails:  also ZK_E_SETTING, for another circuit's files. */
zk_status zk_practice_save(const char *folder, zk_practice_shape shape, const zk_host *host,
                           const zk_practice_watcher *watcher, zk_error *err);

/* Its name and sizes on each curve, for `zkrig bench`, which times it through a prover. */
extern const zk_workload zk_groth16_workloads[ZK_CURVE_IDS];

/* The curve of one of those, or NULL for any other workload. */
const zk_curve *zk_groth16_workload_curve(const zk_workload *workload);
