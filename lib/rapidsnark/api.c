/* libzkrig_rapidsnark. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/fork.h"
#include "lib/environment.h"
#include "lib/rapidsnark/messages.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/verify_json.h"

#pragma GCC visibility push(default)
#include "lib/rapidsnark/prover.h"
#include "lib/rapidsnark/verifier.h"
#include "proofs/groth16/zkey.h"
#pragma GCC visibility pop

/* rapidsnark's figures, which callers may have built in. The JSON is always shorter. */
#define PROOF_BYTES 810
#define BYTES_PER_SIGNAL 82
#define BYTES_PER_LIST 4

#define FORK_POLL_MICROSECONDS 100

typedef struct {
    zk_groth16_key *key;
    zk_prover *prover; /* NULL for a single proof */
    uint64_t generation;
} handle;

/* A path, or else a buffer. */
typedef struct {
    const char *path;
    const void *buffer;
    unsigned long long size;
} key_place;

typedef struct {
    const void *witness;
    unsigned long long witness_size;
    char *proof;
    unsigned long long *proof_size;
    char *signals;
    unsigned long long *signals_size;
} proof_job;

/* Gives the code. */
static int tell(int code, const char *text, char *message, unsigned long long capacity)
{
    if (code == 0 || !message || capacity == 0) return code;
    size_t length = zk_min(strlen(text), capacity - 1);
    memcpy(message, text, length);
    message[length] = '\0';
    return code;
}

static int code_of(zk_status status, zk_error *err)
{
    return status == ZK_OK ? PROVER_OK : zk_rapidsnark_reword(err, 0, 0);
}

static zk_status require(const void *argument, const char *name, zk_error *err)
{
    return argument ? ZK_OK : zk_fail(err, ZK_E_MISUSE, "%s is NULL", name);
}

/* Another curve is refused, as it is by rapidsnark: callers size a proof's buffer before they name a key. */
static zk_status open_key(zk_groth16_key **out, key_place place, zk_error *err)
{
    *out = NULL;
    zk_status status =
        place.path ? zk_zkey_open(out, place.path, err) : require(place.buffer, "the zkey", err);
    if (status == ZK_OK && !place.path) status = zk_zkey_open_memory(out, place.buffer, place.size, err);
    if (status != ZK_OK || zk_groth16_header_of(*out)->curve->id == ZK_CURVE_BN254) return status;
    zk_error_set(
        err, ZK_E_INPUT,
        "%s: " ZK_ZKEY_OTHER_CURVE
        " BN254, found one for %s, whose proofs do not fit groth16_proof_size(); use libzkrig or zkrig prove",
        zk_groth16_key_name(*out), zk_groth16_header_of(*out)->curve->name);
    zk_groth16_key_close(*out);
    *out = NULL;
    return ZK_E_INPUT;
}

/* Sizes */

void groth16_proof_size(unsigned long long *proof_size)
{
    if (proof_size) *proof_size = PROOF_BYTES;
}

static int measure_signals(unsigned long long *out, key_place place, char *message,
                           unsigned long long capacity)
{
    zk_error err = {0};
    zk_groth16_key *key = NULL;
    zk_status status = require(out, "public_size", &err);
    if (status == ZK_OK) status = open_key(&key, place, &err);
    if (status == ZK_OK) *out = BYTES_PER_SIGNAL * zk_groth16_header_of(key)->signals + BYTES_PER_LIST;
    zk_groth16_key_close(key);
    return tell(code_of(status, &err), err.message, message, capacity);
}

int groth16_public_size_for_zkey_buf(const void *zkey_buffer, unsigned long long zkey_size,
                                     unsigned long long *public_size, char *error_msg,
                                     unsigned long long error_msg_maxsize)
{
    return measure_signals(public_size, (key_place){NULL, zkey_buffer, zkey_size}, error_msg,
                           error_msg_maxsize);
}

int groth16_public_size_for_zkey_file(const char *zkey_path, unsigned long long *public_size, char *error_msg,
                                      unsigned long long error_msg_maxsize)
{
    return measure_signals(public_size, (key_place){.path = zkey_path}, error_msg, error_msg_maxsize);
}

/* Provers */

static void destroy(handle *object)
{
    zk_prover_close(object->prover);
    zk_groth16_key_close(object->key);
    free(object);
}

/* A child of fork() leaves even the key's descriptor, whose number it may have closed and used again. */
void groth16_prover_destroy(void *prover_object)
{
    handle *object = prover_object;
    if (object && object->generation == zk_fork_generation()) destroy(object);
}

static zk_status create(void **out, key_place place, zk_error *err)
{
    *out = NULL;
    handle *object = calloc(1, sizeof *object);
    if (!object) return zk_fail(err, ZK_E_NOMEM, "out of memory for a prover");
    object->generation = zk_fork_generation();
    zk_prover_settings settings;
    zk_status status = zk_prover_settings_from_environment(&settings, err);
    if (status == ZK_OK) status = open_key(&object->key, place, err);
    if (status == ZK_OK) status = zk_prover_open(&object->prover, object->key, &settings, err);
    if (status == ZK_OK)
        *out = object;
    else
        destroy(object);
    return status;
}

static int create_or_tell(void **out, key_place place, char *message, unsigned long long capacity)
{
    zk_error err = {0};
    zk_status status = require(out, "prover_object", &err);
    if (status == ZK_OK) status = create(out, place, &err);
    return tell(code_of(status, &err), err.message, message, capacity);
}

int groth16_prover_create(void **prover_object, const void *zkey_buffer, unsigned long long zkey_size,
                          char *error_msg, unsigned long long error_msg_maxsize)
{
    return create_or_tell(prover_object, (key_place){NULL, zkey_buffer, zkey_size}, error_msg,
                          error_msg_maxsize);
}

int groth16_prover_create_zkey_file(void **prover_object, const char *zkey_path, char *error_msg,
                                    unsigned long long error_msg_maxsize)
{
    return create_or_tell(prover_object, (key_place){.path = zkey_path}, error_msg, error_msg_maxsize);
}

/* Proving */

/* The next proof may have more digits than this one, so the size that is asked for is that of any. */
static int copy_out(const proof_job *job, const char *proof, const char *signals, zk_error *err)
{
    size_t proof_length = strlen(proof), signals_length = strlen(signals);
    if (*job->proof_size <= proof_length || *job->signals_size <= signals_length) {
        zk_error_set(err, ZK_E_MISUSE,
                     "a buffer is too short: the proof needs up to %d bytes and has %llu; the public signals "
                     "need %zu and have %llu",
                     PROOF_BYTES, *job->proof_size, signals_length + 1, *job->signals_size);
        *job->proof_size = PROOF_BYTES;
        *job->signals_size = signals_length + 1;
        return PROVER_ERROR_SHORT_BUFFER;
    }
    memcpy(job->proof, proof, proof_length + 1);
    memcpy(job->signals, signals, signals_length + 1);
    *job->proof_size = proof_length;
    *job->signals_size = signals_length;
    return PROVER_OK;
}

static int deliver(const proof_job *job, const zk_prove_result *result, zk_error *err)
{
    char *proof = NULL, *signals = NULL;
    zk_status status =
        zk_groth16_proof_to_json(&proof, result->curve, &result->proof, ZK_JSON_AS_RAPIDSNARK, err);
    if (status == ZK_OK)
        status = zk_groth16_signals_to_json(&signals, result->signals, result->signal_count,
                                            ZK_JSON_AS_RAPIDSNARK, err);
    int code = status == ZK_OK ? copy_out(job, proof, signals, err) : PROVER_ERROR;
    free(proof);
    free(signals);
    return code;
}

static zk_status check_job(const proof_job *job, zk_error *err)
{
    zk_status status = require(job->witness, "wtns_buffer", err);
    if (status == ZK_OK) status = require(job->proof, "proof_buffer", err);
    if (status == ZK_OK) status = require(job->proof_size, "proof_size", err);
    if (status == ZK_OK) status = require(job->signals, "public_buffer", err);
    return status == ZK_OK ? require(job->signals_size, "public_size", err) : status;
}

static int prove(const handle *object, const proof_job *job, zk_error *err)
{
    zk_prover_settings settings;
    zk_wtns *witness;
    zk_status status = check_job(job, err);
    if (status == ZK_OK && !object->prover) status = zk_prover_settings_from_environment(&settings, err);
    if (status == ZK_OK) status = zk_wtns_open_memory(&witness, job->witness, job->witness_size, err);
    if (status != ZK_OK) return code_of(status, err);

    uint64_t values = zk_wtns_count(witness);
    zk_prove_result result;
    status = object->prover ? zk_prove(&result, object->prover, witness, NULL, err)
                            : zk_prove_once(&result, object->key, witness, &settings, NULL, err);
    if (status != ZK_OK) return zk_rapidsnark_reword(err, zk_groth16_header_of(object->key)->wires, values);
    int code = deliver(job, &result, err);
    free(result.signals);
    return code;
}

static zk_status check_prover(const handle *object, zk_error *err)
{
    if (!object || object->generation == zk_fork_generation()) return require(object, "prover_object", err);
    return zk_fail(err, ZK_E_MISUSE,
                   "the prover was created before a fork(), and its threads stayed in the parent; create a "
                   "prover in this process");
}

/* NOLINTBEGIN(readability-non-const-parameter): the buffers are written through the job */
int groth16_prover_prove(void *prover_object, const void *wtns_buffer, unsigned long long wtns_size,
                         char *proof_buffer, unsigned long long *proof_size, char *public_buffer,
                         unsigned long long *public_size, char *error_msg,
                         unsigned long long error_msg_maxsize)
{
    zk_error err = {0};
    proof_job job = {wtns_buffer, wtns_size, proof_buffer, proof_size, public_buffer, public_size};
    int code = check_prover(prover_object, &err) == ZK_OK ? prove(prover_object, &job, &err) : PROVER_ERROR;
    return tell(code, err.message, error_msg, error_msg_maxsize);
}

static int prove_once(key_place place, const proof_job *job, char *message, unsigned long long capacity)
{
    zk_error err = {0};
    handle object = {0};
    int code = code_of(open_key(&object.key, place, &err), &err);
    if (code == PROVER_OK) code = prove(&object, job, &err);
    zk_groth16_key_close(object.key);
    return tell(code, err.message, message, capacity);
}

int groth16_prover(const void *zkey_buffer, unsigned long long zkey_size, const void *wtns_buffer,
                   unsigned long long wtns_size, char *proof_buffer, unsigned long long *proof_size,
                   char *public_buffer, unsigned long long *public_size, char *error_msg,
                   unsigned long long error_msg_maxsize)
{
    proof_job job = {wtns_buffer, wtns_size, proof_buffer, proof_size, public_buffer, public_size};
    return prove_once((key_place){NULL, zkey_buffer, zkey_size}, &job, error_msg, error_msg_maxsize);
}

int groth16_prover_zkey_file(const char *zkey_path, const void *wtns_buffer, unsigned long long wtns_size,
                             char *proof_buffer, unsigned long long *proof_size, char *public_buffer,
                             unsigned long long *public_size, char *error_msg,
                             unsigned long long error_msg_maxsize)
{
    proof_job job = {wtns_buffer, wtns_size, proof_buffer, proof_size, public_buffer, public_size};
    return prove_once((key_place){.path = zkey_path}, &job, error_msg, error_msg_maxsize);
}
/* NOLINTEND(readability-non-const-parameter) */

/* Verifying */

/* json-c takes the C library's locale lock for each parse. A child that was forked at that moment would wait
 * for the lock for ever, so fork() waits for the verifications under way, and holds back new ones. */
static pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint verifying;

static void close_gate(void)
{
    pthread_mutex_lock(&gate);
    while (verifying > 0) usleep(FORK_POLL_MICROSECONDS);
}

static void open_gate(void)
{
    pthread_mutex_unlock(&gate);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(close_gate, open_gate, open_gate);
}

static zk_document document(const char *name, const char *text)
{
    return (zk_document){name, text ? text : "", text ? strlen(text) : 0};
}

int groth16_verify(const char *proof, const char *inputs, const char *verification_key, char *error_msg,
                   unsigned long error_msg_maxsize)
{
    zk_error err = {0};
    zk_groth16_verifier *verifier;
    zk_groth16_verdict verdict;
    pthread_mutex_lock(&gate);
    verifying++;
    pthread_mutex_unlock(&gate);
    zk_status status =
        zk_groth16_verifier_of_json(&verifier, document("verification_key", verification_key), &err);
    if (status == ZK_OK)
        status = zk_groth16_verify_json(&verdict, verifier, document("inputs", inputs),
                                        document("proof", proof), &err);
    verifying--;
    zk_groth16_verifier_free(verifier);
    if (status != ZK_OK) return tell(VERIFIER_ERROR, err.message, error_msg, error_msg_maxsize);
    return tell(verdict.is_valid ? VERIFIER_VALID_PROOF : VERIFIER_INVALID_PROOF, verdict.reason, error_msg,
                error_msg_maxsize);
}
