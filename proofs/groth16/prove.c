/* One proof, from its witness to its verdict, and who is blamed if that is "false". */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/log.h"
#include "proofs/groth16/damage.h"
#include "proofs/groth16/prover_state.h"
#include "runtime/pieces.h"

/* With fewer, a part's serial tails take longer than its arithmetic. */
#define LEAST_WIRES_A_MULTIPROCESSOR 512

/* The work of a wire, which is summed in G1 twice and in G2, against that of a row, with its transforms. */
#define WORK_OF_A_WIRE 5
#define WORK_OF_A_ROW 2

#define MOST_PARTS 8

/* One try at the proof, in parts. All of it is wiped afterwards. */
typedef struct {
    zk_groth16_attempt attempt;
    unsigned count;
    zk_groth16_task *tasks; /* the order has room for as many as it has parts */
} trial;

typedef struct {
    zk_prover *prover;
    const zk_wtns *witness;
    const zk_prove_watcher *watcher;
    zk_prove_result *result;
    zk_any_g1 committed;
    unsigned parts;
    bool cards[ZK_MAX_DEVICES]; /* those that were idle, if there are several parts */
} order;

/* A file that could not be read says nothing against what is in it. */
static zk_status blame_if_input(zk_prove_result *result, zk_blame blame, zk_status status)
{
    if (status == ZK_E_INPUT) result->blame = blame;
    return status;
}

static const zk_device_info *device_of(const trial *it, unsigned part)
{
    return zk_device_describe(zk_executor_device(it->attempt.prover->executor, it->tasks[part].task.device));
}

/* Parts */

/* The idle cards that can keep the key without giving anything up. A key's first proof may be its only one,
 * and is not worth loading it on them all. */
static unsigned count_parts(bool cards[ZK_MAX_DEVICES], zk_prover *prover)
{
    if (!prover->has_proved || zk_executor_count(prover->executor) < 2) return 1;
    unsigned parts = 0;
    uint64_t wires_left = prover->header->wires;
    for (size_t i = 0; i < zk_executor_count(prover->executor) && parts < MOST_PARTS; i++) {
        const zk_device_info *info = zk_device_describe(zk_executor_device(prover->executor, i));
        const uint64_t least_wires = (uint64_t)info->multiprocessors * LEAST_WIRES_A_MULTIPROCESSOR;
        if (info->is_host || wires_left < least_wires) continue;
        const zk_device_status status = zk_executor_status(prover->executor, i);
        zk_groth16_plan plan;
        if (status.fault || status.is_resting || status.in_flight > 0 ||
            zk_prover_plan(&plan, prover, i, NULL) != ZK_OK || !plan.is_resident)
            continue;
        if (!zk_resident_exists(prover->executor, i, prover, false) &&
            zk_groth16_plan_footprint(&plan).device > zk_budget_left(info->memory))
            continue;
        wires_left -= least_wires;
        cards[i] = true;
        parts++;
    }
    return parts ? parts : 1;
}

/* The wires and then the rows are laid on one line, by their work, and the line is cut evenly. So most parts
 * need only their own wires, and few must make the quotient. */
static zk_groth16_part part_of(const zk_groth16_header *key, unsigned index, unsigned count)
{
    const uint64_t of_wires = WORK_OF_A_WIRE * key->wires, all = of_wires + WORK_OF_A_ROW * key->rows;
    const uint64_t first = all * index / count, end = all * (index + 1) / count;
    return (zk_groth16_part){
        {zk_min(first, of_wires) / WORK_OF_A_WIRE, zk_min(end, of_wires) / WORK_OF_A_WIRE},
        {(zk_max(first, of_wires) - of_wires) / WORK_OF_A_ROW,
         (zk_max(end, of_wires) - of_wires) / WORK_OF_A_ROW},
    };
}

static zk_status run_part(void *context, uint64_t part, zk_error *err)
{
    trial *it = context;
    return zk_executor_run(it->attempt.prover->executor, &it->tasks[part].task, err);
}

static void join_parts(trial *it)
{
    zk_groth16_task whole = it->tasks[0], *tasks[] = {&whole};
    for (const zk_groth16_task *part = it->tasks + 1; part < it->tasks + it->count; part++)
        for (zk_groth16_array array = 0; array < ZK_GROTH16_POINTS; array++)
            zk_group_of(zk_groth16_group(it->attempt.prover->header->curve, array))
                ->add(&whole.job.sums[array], &part->job.sums[array]);
    zk_groth16_conclude(tasks, 1);
    explicit_bzero(&whole, sizeof whole);
}

/* Gives ZK_OK also if the proof is false. */
static zk_status try_on(trial *it, const order *work, unsigned parts, const zk_device *only_on, zk_error *err)
{
    zk_groth16_attempt *attempt = &it->attempt;
    *attempt = (zk_groth16_attempt){work->prover, work->watcher, work->result, .caller = pthread_self()};
    if (work->prover->header->commitments > 0) attempt->committed = &work->committed;
    if (parts > 1 && !only_on) attempt->cards = work->cards;
    it->count = parts;
    for (unsigned i = 0; i < parts; i++)
        zk_groth16_task_init(&it->tasks[i], attempt, work->witness, part_of(work->prover->header, i, parts),
                             only_on);
    const zk_status status = zk_run_concurrently(parts, only_on ? 1 : parts, run_part, it, err);
    if (attempt->is_cancelled) return zk_fail(err, ZK_E_CANCELLED, "the proof was cancelled");
    if (status != ZK_OK) return blame_if_input(work->result, ZK_BLAME_KEY, status);
    for (const zk_groth16_task *part = it->tasks; part < it->tasks + parts; part++)
        if (part->job.unread.status != ZK_OK)
            return blame_if_input(work->result, ZK_BLAME_WITNESS,
                                  zk_fail(err, part->job.unread.status, "%s", part->job.unread.message));
    if (parts > 1) join_parts(it);
    snprintf(work->result->device_id, sizeof work->result->device_id, "%s", device_of(it, 0)->id);
    if (attempt->error.status == ZK_OK) return ZK_OK;
    return blame_if_input(work->result, ZK_BLAME_KEY,
                          zk_fail(err, attempt->error.status, "%s", attempt->error.message));
}

/* Blame */

/* For a false proof that the CPU made. */
static zk_status explain(const order *work, zk_error *err)
{
    const zk_prover *prover = work->prover;
    zk_threads_enter(prover->threads);
    const zk_status status = zk_groth16_find_damage(prover->key, prover->threads, err);
    zk_threads_leave(prover->threads);
    if (status != ZK_OK) return blame_if_input(work->result, ZK_BLAME_KEY, status);
    work->result->blame = ZK_BLAME_WITNESS;
    zk_error_set(err, ZK_E_INPUT,
                 "the witness does not satisfy the circuit of %s: its proof does not verify, and no damage "
                 "shows in the key. Check that both come from the same build of the circuit, and then the "
                 "key's checksum",
                 zk_groth16_key_name(prover->key));
    const char *name = zk_wtns_name(work->witness);
    if (strcmp(name, ZK_WTNS_IN_MEMORY) != 0) zk_error_context(err, "%s", name);
    return ZK_E_INPUT;
}

static bool have_same_sums(const zk_curve *curve, const zk_groth16_job *one, const zk_groth16_job *other)
{
    bool are_same = true;
    for (zk_groth16_array array = 0; array < ZK_GROTH16_POINTS; array++) {
        const zk_group *group = zk_group_of(zk_groth16_group(curve, array));
        zk_any_point points[2] = {0};
        group->to_affine(&points[0], &one->sums[array]);
        group->to_affine(&points[1], &other->sums[array]);
        are_same &= memcmp(&points[0], &points[1], group->point_bytes) == 0;
        explicit_bzero(points, sizeof points);
    }
    return are_same;
}

/* The CPU's proof is valid, and has the same parts. */
static void take_out_the_wrong(const trial *on_cards, const trial *on_cpu)
{
    static const zk_error wrong = {ZK_E_DEVICE, "it made a wrong proof; check its clocks and cooling"};
    for (unsigned i = 0; i < on_cards->count; i++) {
        if (have_same_sums(on_cpu->attempt.prover->header->curve, &on_cards->tasks[i].job,
                           &on_cpu->tasks[i].job))
            continue;
        zk_log(ZK_LOG_WARNING,
               "%s made a proof that does not verify, while the CPU's from the same witness does: the card "
               "is faulty",
               device_of(on_cards, i)->id);
        zk_executor_report_wrong(on_cards->attempt.prover->executor, on_cards->tasks[i].task.device, &wrong);
    }
}

/* `failure` is why no card made a proof, or else has the status ZK_OK. */
static zk_status redo_on_cpu(trial trials[2], const order *work, const zk_error *failure, zk_error *err)
{
    const bool was_false = failure->status == ZK_OK;
    zk_error reason = *failure, refusal;
    if (was_false)
        zk_error_set(&reason, ZK_E_DEVICE, "%s made a proof that does not verify",
                     trials[0].count > 1 ? "one of the cards" : device_of(&trials[0], 0)->id);
    zk_log(failure->status == ZK_E_DEVICE ? ZK_LOG_DEBUG : ZK_LOG_INFO, "%s: proving on the CPU",
           reason.message);
    const zk_status status = try_on(&trials[1], work, was_false ? trials[0].count : 1,
                                    zk_executor_host(work->prover->executor)->cpu, &refusal);
    if (status == ZK_E_NOMEM && failure->status != ZK_E_NOMEM) {
        work->result->blame = was_false ? ZK_BLAME_NOTHING : ZK_BLAME_DEVICE;
        return zk_fail(err, was_false ? status : ZK_E_DEVICE, "%s, and the CPU cannot %s: %s", reason.message,
                       was_false ? "redo it to tell whether the card or the witness is at fault" : "stand in",
                       refusal.message);
    }
    if (status != ZK_OK) return zk_fail(err, status, "%s", refusal.message);
    if (!trials[1].attempt.is_valid) return explain(work, err);
    if (failure->status != ZK_E_NOMEM) work->result->blame = ZK_BLAME_DEVICE;
    if (was_false) take_out_the_wrong(&trials[0], &trials[1]);
    return ZK_OK;
}

/* Proofs */

/* Cards that turn out to lack the memory are no error, if the prover chose them itself. */
static bool cpu_may_stand_in(const zk_prover *prover, zk_status failure)
{
    const zk_devices *own = prover->own_devices;
    return failure == ZK_E_DEVICE || (failure == ZK_E_NOMEM && own && !prover->settings.devices.list &&
                                      own->workers[0] != own->host.cpu);
}

static zk_status try_and_judge(trial trials[2], const order *work, zk_error *err)
{
    zk_error failure;
    failure.status = try_on(&trials[0], work, work->parts, NULL, &failure);
    if (failure.status == ZK_E_NOMEM && work->parts > 1)
        failure.status = try_on(&trials[0], work, 1, NULL, &failure);
    if (failure.status != ZK_OK && !cpu_may_stand_in(work->prover, failure.status))
        return zk_fail(err, failure.status, "%s", failure.message);
    work->prover->has_proved = true;
    if (failure.status == ZK_OK && trials[0].attempt.is_valid) return ZK_OK;
    if (failure.status == ZK_OK && trials[0].count == 1 && device_of(&trials[0], 0)->is_host)
        return explain(work, err);
    return redo_on_cpu(trials, work, &failure, err);
}

static zk_status prove(order *work, zk_error *err)
{
    work->parts = count_parts(work->cards, work->prover);
    zk_groth16_task *tasks = calloc(2 * (size_t)work->parts, sizeof *tasks);
    if (!tasks) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a proof");
    trial trials[2] = {{.tasks = tasks}, {.tasks = tasks + work->parts}};
    const zk_status status = try_and_judge(trials, work, err);
    explicit_bzero(trials, sizeof trials);
    explicit_bzero(tasks, 2 * (size_t)work->parts * sizeof *tasks);
    free(tasks);
    return status;
}

/* A domain may be far larger than its circuit, if it comes from a ceremony. */
static zk_status check_rows(const zk_groth16_header *key, const zk_wtns *witness, zk_error *err)
{
    const zk_wtns_parts *parts = zk_wtns_parts_of(witness);
    const uint64_t most = key->is_gnark ? key->rows : 0;
    if (parts->rows <= most && parts->commitment_count == key->commitments) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "%s has the wrong length: %" PRIu64 " rows and %" PRIu64
                   " commitments, but the key needs at most %" PRIu64 " rows and exactly %" PRIu64
                   " commitments; make the witness and the key from the same compiled circuit",
                   zk_wtns_name(witness), parts->rows, parts->commitment_count, most, key->commitments);
}

zk_status zk_prover_check_witness(zk_prove_result *out, const zk_groth16_header *key, const zk_wtns *witness,
                                  zk_error *err)
{
    zk_status status = zk_wtns_check_curve(witness, key->curve, err);
    if (status != ZK_OK) return blame_if_input(out, ZK_BLAME_WITNESS, status);
    status = zk_wtns_check_count(witness, key->wires, err);
    if (status == ZK_OK) status = check_rows(key, witness, err);
    return blame_if_input(out, ZK_BLAME_WITNESS_LENGTH, status);
}

static zk_status take_commitments(order *work, zk_error *err)
{
    const zk_wtns_parts *parts = zk_wtns_parts_of(work->witness);
    zk_any_point sum = {0};
    for (uint64_t i = 0; i < parts->commitment_count; i++) {
        const char *fault = zk_groth16_fault_in_g1(parts->curve, &parts->commitments[i]);
        if (fault)
            return zk_fail(err, ZK_E_INPUT, "%s: commitment %" PRIu64 " %s", zk_wtns_name(work->witness), i,
                           fault);
        zk_group_of(parts->curve->g1)->add_affine(&sum, &parts->commitments[i]);
        work->result->signals[work->result->signal_count + i] = parts->hashes[i];
    }
    if (parts->commitment_count > 0) work->committed = zk_g1_to_affine(parts->curve, &sum);
    return ZK_OK;
}

static zk_status take_witness(zk_prove_result *out, zk_prover *prover, zk_wtns *witness, zk_error *err)
{
    zk_status status = zk_prover_check_witness(out, prover->header, witness, err);
    if (status != ZK_OK) return status;
    out->curve = prover->header->curve;
    out->signal_count = prover->header->signals;
    out->signals = calloc(zk_max(out->signal_count + prover->header->commitments, 1), sizeof *out->signals);
    if (!out->signals)
        return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for %" PRIu64 " public signals",
                       out->signal_count);
    if (zk_wtns_is_stream(witness)) status = zk_wtns_hold(witness, zk_prover_budget(prover), err);
    if (status == ZK_OK) status = zk_wtns_read(out->signals, witness, 1, out->signal_count, err);
    return blame_if_input(out, ZK_BLAME_WITNESS, status);
}

zk_status zk_prove(zk_prove_result *out, zk_prover *prover, zk_wtns *witness, const zk_prove_watcher *watcher,
                   zk_error *err)
{
    static const zk_prove_watcher no_watcher;
    order work = {prover, witness, watcher ? watcher : &no_watcher, .result = out};
    *out = (zk_prove_result){0};
    zk_status status = take_witness(out, prover, witness, err);
    if (status == ZK_OK) status = blame_if_input(out, ZK_BLAME_WITNESS, take_commitments(&work, err));
    if (status == ZK_OK) status = prove(&work, err);
    zk_wtns_close(witness);
    if (status == ZK_OK) return ZK_OK;
    free(out->signals);
    *out = (zk_prove_result){.blame = out->blame};
    return status;
}
