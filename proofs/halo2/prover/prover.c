/* One proof, from its advice to its verdict, and who is blamed if that is "false". */
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/log.h"
#include "core/sys/random.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/prover/polynomials.h"
#include "proofs/halo2/verifier.h"

/* Origins */

static void set_origin(zk_halo2_prover *prover, uint32_t polynomial, zk_column values)
{
    prover->origins[polynomial] =
        (zk_halo2_origin){true, ZK_HALO2_VALUES, values, .blinded_from = 1U << prover->circuit->log_n};
}

static void set_public_origins(zk_halo2_prover *prover)
{
    static const uint8_t one = 1;
    const zk_halo2_circuit *circuit = prover->circuit;
    const zk_halo2_layout *first = &prover->plan.protocol.first;
    for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_FIXED]; i++)
        set_origin(prover, first->columns[ZK_HALO2_FIXED] + i, prover->job.key->fixed[i]);
    for (uint32_t i = 0; i < circuit->permuted_count; i++)
        set_origin(prover, first->sigmas + i, prover->job.key->sigmas[i]);
    for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_INSTANCE]; i++) {
        const zk_halo2_instance_column column = prover->job.instances->columns[i];
        set_origin(prover, first->columns[ZK_HALO2_INSTANCE] + i,
                   (zk_column){zk_extent_of(column.values), (uint32_t)column.count, sizeof(zk_scalar)});
    }
    set_origin(prover, first->first_row, (zk_column){zk_extent_of(&one), 1, 1});
    /* A proof shows it only at x and at the setup's secret, so a few random rows hide as well as n would. */
    set_origin(prover, first->random, (zk_column){0});
    prover->origins[first->random].blinded_from = zk_halo2_usable_rows(circuit) - 1;
}

static zk_status take_advice(zk_halo2_prover *prover, const zk_column *advice, zk_error *err)
{
    const zk_halo2_circuit *circuit = prover->circuit;
    const uint32_t phase = prover->phases_given++, n = 1U << circuit->log_n;
    for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_ADVICE]; i++) {
        if (circuit->advice_phases[i] != phase) continue;
        if (advice[i].rows > n)
            return zk_fail(err, ZK_E_INPUT, "advice column %u has %u rows, expected at most %u", i,
                           advice[i].rows, n);
        set_origin(prover, i, advice[i]);
        prover->origins[i].blinded_from = zk_halo2_usable_rows(circuit);
    }
    for (uint32_t i = 0; i < circuit->unblinded_count; i++)
        prover->origins[circuit->unblinded[i]].blinded_from = n;
    return ZK_OK;
}

/* The prover */

static zk_status draw_seeds(zk_halo2_prover *prover, zk_error *err)
{
    const zk_status status = zk_random_bytes(prover->seed, sizeof prover->seed, err);
    return status == ZK_OK ? zk_random_bytes(&prover->hash_seed, sizeof prover->hash_seed, err) : status;
}

static zk_status set_up(zk_halo2_prover *prover, zk_error *err)
{
    const zk_halo2_vkey *vkey = prover->job.key->vkey;
    zk_halo2_plan *plan = &prover->plan;
    zk_status status = zk_halo2_check_instances(vkey, prover->job.instances, err);
    if (status == ZK_OK) status = zk_halo2_plan_init(plan, prover->circuit, vkey->opening, err);
    if (status == ZK_OK)
        status = zk_halo2_proof_writer_init(&prover->writer, &plan->protocol, prover->job.transcript, err);
    if (status != ZK_OK) return status;
    prover->origins = calloc(plan->polynomial_count, sizeof *prover->origins);
    prover->commitments = calloc(plan->polynomial_count, sizeof *prover->commitments);
    prover->values = calloc(plan->protocol.claim_count, sizeof *prover->values);
    if (!prover->origins || !prover->commitments || !prover->values)
        return zk_fail(err, ZK_E_NOMEM, "out of memory for a halo2 prover");
    set_public_origins(prover);
    zk_halo2_proof_writer_begin(&prover->writer, vkey->transcript, false);
    return draw_seeds(prover, err);
}

zk_status zk_halo2_prover_new(zk_halo2_prover **out, const zk_halo2_job *job, zk_error *err)
{
    zk_halo2_prover *prover = *out = calloc(1, sizeof *prover);
    if (!prover) return zk_fail(err, ZK_E_NOMEM, "out of memory for a halo2 prover");
    prover->job = *job;
    prover->circuit = &job->key->vkey->circuit;
    const zk_status status = set_up(prover, err);
    if (status != ZK_OK) {
        zk_halo2_prover_free(prover);
        *out = NULL;
    }
    return status;
}

void zk_halo2_prover_free(zk_halo2_prover *prover)
{
    if (!prover) return;
    free(prover->origins);
    free(prover->commitments);
    free(prover->values);
    zk_halo2_proof_writer_free(&prover->writer);
    zk_halo2_plan_free(&prover->plan);
    explicit_bzero(prover, sizeof *prover);
    free(prover);
}

zk_status zk_halo2_check_fit(uint64_t *scratch_bytes, const zk_halo2_circuit *circuit,
                             const zk_device *device, zk_footprint room, zk_error *err)
{
    zk_halo2_plan plan;
    zk_halo2_device_plan fitted;
    zk_status status = zk_halo2_plan_init(&plan, circuit, ZK_HALO2_SHPLONK, err);
    if (status == ZK_OK) status = zk_halo2_plan_device(&fitted, &plan, device, room, false, err);
    zk_halo2_plan_free(&plan);
    if (status != ZK_OK) return status;
    const zk_device_info *info = zk_device_describe(device);
    const uint64_t spilled = fitted.most_spilled * sizeof(zk_scalar) << circuit->log_n;
    *scratch_bytes = spilled - (info->memory == info->host_memory ? 0 : zk_min(spilled, room.host));
    return ZK_OK;
}

/* Stages */

static void commit_to_advice(zk_halo2_device *device, uint32_t column, const void *context)
{
    zk_halo2_prover *prover = device->prover;
    if (prover->circuit->advice_phases[column] == *(const uint32_t *)context)
        prover->commitments[column] = zk_halo2_commit_to(device, column);
}

static void put_statement(zk_halo2_prover *prover)
{
    const zk_halo2_vkey *vkey = prover->job.key->vkey;
    const zk_halo2_instances *instances = prover->job.instances;
    zk_halo2_put_scalar(&prover->writer, vkey->digest, false);
    for (const zk_halo2_instance_column *it = instances->columns;
         it < instances->columns + instances->column_count; it++) {
        if (vkey->circuit.dialect == ZK_HALO2_ZKWASM)
            zk_halo2_put_point(&prover->writer, zk_halo2_commit_to_instances(vkey, *it), false);
        else
            for (size_t row = 0; row < it->count; row++)
                zk_halo2_put_scalar(&prover->writer, zk_bn254_fr_from_integer(it->values[row]), false);
    }
}

/* Those that have been given and not yet sent. */
static zk_status prove_phases(zk_halo2_prover *prover, zk_error *err)
{
    const zk_halo2_circuit *circuit = prover->circuit;
    const uint32_t columns = circuit->column_counts[ZK_HALO2_ADVICE];
    for (; prover->phases_sent < prover->phases_given; prover->phases_sent++) {
        const uint32_t phase = prover->phases_sent;
        const zk_status status = zk_halo2_round(prover, columns, commit_to_advice, &phase, err);
        if (status != ZK_OK) return status;
        if (phase == 0) put_statement(prover);
        for (uint32_t i = 0; i < columns; i++)
            if (circuit->advice_phases[i] == phase)
                zk_halo2_put_point(&prover->writer, prover->commitments[i], true);
        for (uint32_t i = 0; i < circuit->challenge_count; i++)
            if (circuit->challenge_phases[i] == phase)
                prover->plan.challenges.circuits[i] = zk_halo2_draw(&prover->writer);
    }
    return zk_halo2_proof_writer_check(&prover->writer, err);
}

static zk_status prove_all(zk_halo2_prover *prover, zk_error *err)
{
    static zk_halo2_work_fn *const stages[ZK_HALO2_STAGES] = {
        [ZK_HALO2_ADVICE_STAGE] = prove_phases,
        [ZK_HALO2_LOOKUP_STAGE] = zk_halo2_prove_lookups,
        [ZK_HALO2_RUNNING_STAGE] = zk_halo2_prove_running,
        [ZK_HALO2_QUOTIENT_STAGE] = zk_halo2_prove_quotient,
        [ZK_HALO2_EVALUATION_STAGE] = zk_halo2_prove_evaluations,
        [ZK_HALO2_OPENING_STAGE] = zk_halo2_prove_opening,
    };
    zk_status status = ZK_OK;
    for (zk_halo2_stage stage = 0; stage < ZK_HALO2_STAGES && status == ZK_OK; stage++) {
        status = stages[stage](prover, err);
        if (status == ZK_OK && prover->job.end_stage)
            status = prover->job.end_stage(prover->job.context, stage, err);
    }
    return status == ZK_OK ? zk_halo2_proof_writer_check(&prover->writer, err) : status;
}

zk_status zk_halo2_prover_commit(zk_scalar *challenges, zk_halo2_prover *prover, const zk_column *advice,
                                 zk_error *err)
{
    const zk_halo2_circuit *circuit = prover->circuit;
    zk_status status = take_advice(prover, advice, err);
    if (status == ZK_OK)
        status = zk_halo2_with_devices(&(zk_halo2_devices_used){0}, prover, NULL, true, prove_phases, err);
    for (uint32_t i = 0; i < circuit->challenge_count && status == ZK_OK; i++)
        if (circuit->challenge_phases[i] + 1 == prover->phases_sent)
            challenges[i] = prover->plan.challenges.circuits[i];
    return status;
}

/* Attempts */

typedef struct {
    zk_halo2_devices_used used;
    zk_halo2_verdict verdict;
} attempt;

static zk_status verify(zk_halo2_verdict *out, zk_halo2_prover *prover, zk_error *err)
{
    zk_halo2_proof_writer *writer = &prover->writer;
    zk_status status = fr_random(&writer->challenges[writer->challenge_count], err);
    if (status != ZK_OK) return status;
    zk_threads *threads = zk_executor_host(prover->job.executor)->threads;
    zk_threads_enter(threads);
    status = zk_halo2_verify_with_challenges(
        out, prover->job.key->vkey, prover->job.instances, writer->bytes, writer->size,
        writer->callers || writer->is_replay ? writer->challenges : NULL, err);
    zk_threads_leave(threads);
    return status;
}

/* Gives ZK_OK also if the proof is false. */
static zk_status try_on(attempt *out, zk_halo2_prover *prover, const zk_device *only_on, zk_error *err)
{
    const zk_status status = zk_halo2_with_devices(&out->used, prover, only_on, false, prove_all, err);
    return status == ZK_OK ? verify(&out->verdict, prover, err) : status;
}

/* Nothing of such a proof has been seen outside. */
static bool is_repeatable(const zk_halo2_prover *prover)
{
    return !prover->job.transcript && prover->phases_given == 1;
}

/* Any other proof is made again with the challenges that it had, which only shows whether it would have been
 * true. */
static zk_status try_again(attempt *out, zk_halo2_prover *prover, const zk_device *only_on, zk_error *err)
{
    zk_halo2_proof_writer_begin(&prover->writer, prover->job.key->vkey->transcript, !is_repeatable(prover));
    prover->phases_sent = 0;
    prover->transforms_done = 0;
    memset(prover->cards_used, 0, sizeof prover->cards_used);
    const zk_status status = is_repeatable(prover) ? draw_seeds(prover, err) : ZK_OK;
    return status == ZK_OK ? try_on(out, prover, only_on, err) : status;
}

/* Blame */

static zk_status diagnose(zk_blame *blame, zk_halo2_prover *prover, zk_error *err)
{
    const zk_device *cpu = zk_executor_host(prover->job.executor)->cpu;
    zk_halo2_devices_used used;
    *blame = ZK_BLAME_KEY;
    zk_status status = zk_halo2_with_devices(&used, prover, cpu, true, zk_halo2_check_key, err);
    if (status == ZK_OK) {
        *blame = ZK_BLAME_WITNESS;
        status = zk_halo2_with_devices(&used, prover, cpu, false, zk_halo2_check_witness, err);
    }
    if (status != ZK_E_INPUT)
        *blame = ZK_BLAME_NOTHING;
    else if (*blame == ZK_BLAME_WITNESS)
        zk_error_context(err, "the witness does not satisfy the circuit");
    return status;
}

/* Of several cards, those are at fault that cannot make the proof alone. */
static void take_out_wrong_cards(zk_halo2_prover *prover, const size_t *cards, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const zk_device *card = zk_executor_device(prover->job.executor, cards[i]);
        attempt alone;
        zk_error reason;
        if (count > 1 && (try_again(&alone, prover, card, &reason) != ZK_OK || alone.verdict.is_valid))
            continue;
        zk_error_set(&reason, ZK_E_DEVICE,
                     "%s: it made a false halo2 proof of a true witness; return it to stock clocks, and run "
                     "zkrig selftest",
                     zk_device_describe(card)->id);
        zk_executor_report_wrong(prover->job.executor, cards[i], &reason);
    }
}

static zk_status keep_bytes(zk_halo2_proof *out, const zk_halo2_prover *prover, const attempt *it,
                            zk_error *err)
{
    out->bytes = malloc(prover->writer.size);
    if (!out->bytes) return zk_fail(err, ZK_E_NOMEM, "out of memory for a proof's bytes");
    out->size = prover->writer.size;
    memcpy(out->bytes, prover->writer.bytes, out->size);
    snprintf(out->device_id, sizeof out->device_id, "%s",
             zk_device_describe(zk_executor_device(prover->job.executor, it->used.first))->id);
    return ZK_OK;
}

static zk_status settle_false_proof(zk_halo2_proof *out, zk_halo2_prover *prover, zk_error *err)
{
    size_t cards[ZK_MAX_DEVICES], count = 0;
    for (size_t i = 0; i < ZK_MAX_DEVICES; i++)
        if (prover->cards_used[i]) cards[count++] = i;
    attempt on_cpu = {0};
    zk_status status = diagnose(&out->blame, prover, err);
    if (status == ZK_OK && count > 0)
        status = try_again(&on_cpu, prover, zk_executor_host(prover->job.executor)->cpu, err);
    if (status != ZK_OK) return status;
    if (!on_cpu.verdict.is_valid) {
        out->blame = ZK_BLAME_KEY;
        return zk_fail(
            err, ZK_E_INPUT,
            "the witness satisfies the circuit, but its proof is false: the key's params are damaged, or its "
            "degree, %u, is less than its constraints'; export the key again",
            prover->circuit->degree);
    }
    out->blame = ZK_BLAME_DEVICE;
    zk_log(ZK_LOG_WARNING, "a halo2 proof from %zu card%s was false, and the CPU's is true", count,
           count > 1 ? "s" : "");
    status = is_repeatable(prover)
                 ? keep_bytes(out, prover, &on_cpu, err)
                 : zk_fail(err, ZK_E_DEVICE, "a GPU computed wrongly; make the proof again");
    take_out_wrong_cards(prover, cards, count);
    return status;
}

zk_status zk_halo2_prover_finish(zk_halo2_proof *out, zk_halo2_prover *prover, const zk_column *advice,
                                 zk_error *err)
{
    *out = (zk_halo2_proof){0};
    attempt it = {0};
    zk_status status = take_advice(prover, advice, err);
    if (status == ZK_OK) status = try_on(&it, prover, NULL, err);
    while (status == ZK_E_DEVICE && it.used.count > 0 && is_repeatable(prover))
        status = try_again(&it, prover, NULL, err);
    if (status == ZK_E_DEVICE) out->blame = ZK_BLAME_DEVICE;
    if (status != ZK_OK) return status;
    return it.verdict.is_valid ? keep_bytes(out, prover, &it, err) : settle_false_proof(out, prover, err);
}
