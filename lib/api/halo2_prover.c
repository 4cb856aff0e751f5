/* One halo2 proof, a phase at a time (proofs/halo2/prover). */
#include <stdlib.h>
#include <string.h>

#include "lib/api/columns.h"
#include "lib/api/halo2_key.h"
#include "lib/api/inputs.h"
#include "proofs/halo2/prover/prover.h"

#define FIRST_TRANSCRIPT_SIZE (offsetof(zkrig_halo2_transcript, squeeze) + sizeof(void (*)(void)))

struct zkrig_halo2_prover {
    zkrig_halo2_key *key;
    const zk_halo2_circuit *circuit;
    zkrig_halo2_transcript callbacks;
    zk_halo2_callers_transcript transcript;
    zk_halo2_instances instances;
    zk_halo2_job job;
    zk_halo2_prover *inner;
    zk_column *advice;
    zk_halo2_proof proof;
    uint32_t phase;
    bool has_ended; /* in a proof or a failure */
    atomic_bool is_in_call;
};

static zk_status no_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
}

/* The caller's transcript */

static zk_status check_answer(int answer, const char *callback, zk_error *err)
{
    return answer == 0 ? ZK_OK : zk_fail(err, ZK_E_CANCELLED, "transcript->%s returned %d", callback, answer);
}

static zk_status take_scalar(void *context, zk_scalar scalar, bool is_sent, zk_error *err)
{
    const zkrig_halo2_transcript *theirs = context;
    return check_answer(theirs->take_scalar(theirs->context, &scalar, is_sent), "take_scalar", err);
}

static zk_status take_point(void *context, zk_bn254_g1_affine point, bool is_sent, zk_error *err)
{
    const zkrig_halo2_transcript *theirs = context;
    return check_answer(theirs->take_point(theirs->context, &point, is_sent), "take_point", err);
}

static zk_status squeeze(void *context, zk_scalar *challenge, zk_error *err)
{
    const zkrig_halo2_transcript *theirs = context;
    *challenge = (zk_scalar){0};
    const zk_status status = check_answer(theirs->squeeze(theirs->context, challenge), "squeeze", err);
    return status == ZK_OK ? zk_check_scalars(NULL, ZK_FIELD_BN254_FR, challenge, 1, "challenge", err)
                           : status;
}

static zk_status read_transcript(zkrig_halo2_prover *prover, const zkrig_halo2_transcript *theirs,
                                 zk_error *err)
{
    zkrig_halo2_transcript *callbacks = &prover->callbacks;
    const zk_status status =
        zk_api_read_struct(callbacks, sizeof *callbacks, FIRST_TRANSCRIPT_SIZE, theirs, "transcript", err);
    if (status != ZK_OK) return status;
    if (!callbacks->take_scalar || !callbacks->take_point || !callbacks->squeeze)
        return zk_fail(err, ZK_E_MISUSE, "transcript has a callback that is NULL, expected all three");
    prover->transcript = (zk_halo2_callers_transcript){take_scalar, take_point, squeeze, callbacks};
    prover->job.transcript = &prover->transcript;
    return ZK_OK;
}

/* Starting */

/* Integers are not reduced here, so that the prover refuses those that a verifier would. */
static zk_status copy_as_integers(zk_halo2_instance_column *out, const zk_column *column, zk_error *err)
{
    const size_t width = zk_column_value_bytes(column);
    *out = (zk_halo2_instance_column){calloc(zk_max(column->rows, 1), sizeof(zk_scalar)), column->rows};
    if (!out->values) return no_memory(err);
    for (size_t row = 0; row < out->count; row++) {
        zk_scalar *value = &out->values[row];
        memcpy(value, (const uint8_t *)column->values.memory + row * width, width);
        if (column->width == ZK_WIDTH_PACKED) *value = zk_bn254_fr_to_integer(*value);
    }
    return ZK_OK;
}

static zk_status read_instances(zkrig_halo2_prover *prover, const zkrig_column *theirs, size_t count,
                                zk_error *err)
{
    const zk_halo2_circuit *circuit = prover->circuit;
    zk_status status =
        zk_api_check_entries(theirs, count, circuit->column_counts[ZK_HALO2_INSTANCE], "instances", err);
    if (status != ZK_OK) return status;
    zk_halo2_instance_column *columns = calloc(zk_max(count, 1), sizeof *columns);
    if (!columns) return no_memory(err);
    prover->instances = (zk_halo2_instances){columns, count};
    for (size_t i = 0; status == ZK_OK && i < count; i++) {
        zk_column column;
        status = zk_api_read_column(&column, prover->key->engine, theirs, i, zk_halo2_usable_rows(circuit),
                                    "instances", err);
        if (status == ZK_OK) status = copy_as_integers(&columns[i], &column, err);
    }
    return status;
}

static zk_status allocate(zkrig_halo2_prover **out, zkrig_halo2_key *key, zk_error *err)
{
    zkrig_halo2_prover *prover = *out = calloc(1, sizeof *prover);
    if (!prover) return no_memory(err);
    atomic_fetch_add(&key->holders, 1);
    prover->key = key;
    prover->circuit = &key->key.vkey->circuit;
    prover->job = (zk_halo2_job){zk_api_executor(key->engine), &key->key, .instances = &prover->instances};
    prover->advice = calloc(zk_max(prover->circuit->column_counts[ZK_HALO2_ADVICE], 1), sizeof(zk_column));
    return prover->advice ? ZK_OK : no_memory(err);
}

zkrig_status zkrig_halo2_prover_new(zkrig_halo2_prover **out, zkrig_halo2_key *key,
                                    const zkrig_column *instances, size_t instance_count,
                                    const zkrig_halo2_transcript *transcript, zkrig_error *err)
{
    zk_error reason;
    zk_status status = zk_api_check_pointer(out, "out", &reason);
    if (status != ZK_OK) return zk_api_answer(status, &reason, err);
    *out = NULL;
    status = zk_api_check_pointer(key, "key", &reason);
    if (status == ZK_OK) status = zk_api_check_engine(key->engine, &reason);
    if (status == ZK_OK) status = allocate(out, key, &reason);
    if (status == ZK_OK && transcript) status = read_transcript(*out, transcript, &reason);
    if (status == ZK_OK) status = read_instances(*out, instances, instance_count, &reason);
    if (status == ZK_OK) status = zk_halo2_prover_new(&(*out)->inner, &(*out)->job, &reason);
    if (status != ZK_OK) {
        zkrig_halo2_prover_free(*out);
        *out = NULL;
    }
    return zk_api_answer(status, &reason, err);
}

void zkrig_halo2_prover_free(zkrig_halo2_prover *prover)
{
    if (!prover || zk_api_is_inherited(prover->key->engine)) return;
    zk_halo2_prover_free(prover->inner);
    /* Not zk_halo2_instances_free, whose file would bring json-c into the library. */
    for (size_t i = 0; i < prover->instances.column_count; i++) free(prover->instances.columns[i].values);
    free(prover->instances.columns);
    zkrig_halo2_key_free(prover->key);
    free(prover->advice);
    free(prover->proof.bytes);
    free(prover);
}

/* Phases */

typedef struct {
    bool is_last;
    const zkrig_column *advice;
    size_t advice_count;
    zk_scalar *challenges;
    size_t challenge_count;
} phase_call;

static zk_status check_turn(const zkrig_halo2_prover *prover, bool is_last, zk_error *err)
{
    const uint32_t phases = zk_halo2_phase_count(prover->circuit);
    if (prover->has_ended)
        return zk_fail(err, ZK_E_MISUSE,
                       "the prover has finished or failed; make another for the next proof");
    if (is_last == (prover->phase + 1 == phases)) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "this is phase %u of the circuit's %u, so call zkrig_halo2_prover_%s",
                   prover->phase + 1, phases, is_last ? "commit" : "finish");
}

static zk_status read_advice(zkrig_halo2_prover *prover, const zkrig_column *theirs, size_t count,
                             zk_error *err)
{
    const zk_halo2_circuit *circuit = prover->circuit;
    zk_status status =
        zk_api_check_entries(theirs, count, circuit->column_counts[ZK_HALO2_ADVICE], "advice", err);
    for (size_t i = 0; status == ZK_OK && i < count; i++)
        if (circuit->advice_phases[i] == prover->phase)
            status = zk_api_read_column(&prover->advice[i], prover->key->engine, theirs, i,
                                        1U << circuit->log_n, "advice", err);
    return status;
}

static zk_status run_phase(zkrig_halo2_prover *prover, const phase_call *call, zk_error *err)
{
    zk_status status = check_turn(prover, call->is_last, err);
    if (status == ZK_OK && !call->is_last)
        status = zk_api_check_entries(call->challenges, call->challenge_count,
                                      prover->circuit->challenge_count, "challenges", err);
    if (status == ZK_OK) status = read_advice(prover, call->advice, call->advice_count, err);
    if (status != ZK_OK) return status;

    zk_api_enter_stage(prover->key->engine);
    status = call->is_last ? zk_halo2_prover_finish(&prover->proof, prover->inner, prover->advice, err)
                           : zk_halo2_prover_commit(call->challenges, prover->inner, prover->advice, err);
    zk_api_leave_stage(prover->key->engine);
    prover->phase++;
    prover->has_ended = call->is_last || status != ZK_OK;
    return status;
}

static zk_status run_alone(zkrig_halo2_prover *prover, const phase_call *call, zk_error *err)
{
    zk_status status = zk_api_check_pointer(prover, "prover", err);
    if (status == ZK_OK) status = zk_api_check_engine(prover->key->engine, err);
    if (status != ZK_OK) return status;
    if (atomic_exchange(&prover->is_in_call, true))
        return zk_fail(err, ZK_E_MISUSE, "the prover is in another call, and takes one at a time");
    status = run_phase(prover, call, err);
    prover->is_in_call = false;
    return status;
}

zkrig_status zkrig_halo2_prover_commit(zkrig_halo2_prover *prover, void *challenges, size_t challenge_count,
                                       const zkrig_column *advice, size_t advice_count, zkrig_error *err)
{
    zk_error reason;
    const phase_call call = {false, advice, advice_count, challenges, challenge_count};
    return zk_api_answer(run_alone(prover, &call, &reason), &reason, err);
}

zkrig_status zkrig_halo2_prover_finish(zkrig_halo2_prover *prover, const uint8_t **proof, size_t *size,
                                       const zkrig_column *advice, size_t advice_count, zkrig_error *err)
{
    zk_error reason;
    const phase_call call = {true, advice, .advice_count = advice_count};
    zk_status status = zk_api_check_pointer(proof, "proof", &reason);
    if (status == ZK_OK) status = zk_api_check_pointer(size, "size", &reason);
    if (status != ZK_OK) return zk_api_answer(status, &reason, err);
    status = run_alone(prover, &call, &reason);
    *proof = status == ZK_OK ? prover->proof.bytes : NULL;
    *size = status == ZK_OK ? prover->proof.size : 0;
    return zk_api_answer(status, &reason, err);
}
