/* Proofs that should succeed: on every device, for every shape of circuit and under every budget. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/algebra/bn254_pairing.h"
#include "proofs/groth16/blinding.h"
#include "proofs/groth16/layout.h"
#include "proofs/groth16/prover.h"
#include "tests/groth16_prover/snapshot.h"

#define THREADS 4 /* enough for the CPU to take two streams */

static const zk_test_shape shapes[] = {
    {.wires = 5, .signals = 0, .constraints = 3, .terms_a_row = 1},
    {.wires = 3, .signals = 2, .constraints = 1, .terms_a_row = 1},  /* no private wire, so no C */
    {.wires = 1, .signals = 0, .constraints = 0},                    /* one row, and B all at infinity */
    {.wires = 45, .signals = 3, .constraints = 4, .terms_a_row = 6}, /* more wires than rows */
    {.wires = 6, .signals = 1, .constraints = 40, .terms_a_row = 2}, /* and fewer */
    {.wires = 12, .signals = 1, .constraints = 14, .terms_a_row = 40, .shuffled = true}, /* several reads */
};

/* Made once, before the tests are forked. */
static zk_test_circuit shaped[ZK_COUNT_OF(shapes)], practice;

static void make_circuits(void)
{
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++) shaped[i] = zk_test_circuit_make(shapes[i]);
    practice = zk_test_circuit_practice(10, ZK_WITNESS_DENSE);
}

static void free_circuits(void)
{
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++) zk_test_circuit_free(&shaped[i]);
    zk_test_circuit_free(&practice);
}

/* The device under test, and beside it a CPU of its own to check and stand in. */
typedef struct {
    zk_test_device *tested, *cpu;
    zk_host host;
    zk_budget *memory; /* the tested device's */
    zk_executor *executor;
} bench;

static bench bench_open(const zk_test_device_kind *kind)
{
    bench it = {zk_test_device_open(kind, THREADS), .cpu = NULL};
    it.cpu = kind->is_host ? it.tested : zk_test_device_open(zk_test_device_named("cpu"), 1);
    it.host = (zk_host){it.cpu->device, it.cpu->threads};
    it.memory = zk_device_describe(it.tested->device)->memory;
    ck_assert_int_eq(zk_executor_new(&it.executor, &it.host, &it.tested->device, 1, 600, NULL), ZK_OK);
    return it;
}

static void bench_close(const bench *it)
{
    ck_assert(zk_executor_free(it->executor));
    if (it->cpu != it->tested) zk_test_device_close(it->cpu);
    zk_test_device_close(it->tested);
}

static zk_status open_prover(zk_prover **out, const bench *it, const zk_test_circuit *circuit,
                             zk_prover_settings settings, zk_error *err)
{
    return zk_prover_open_on(out, circuit->key, &settings, it->executor, err);
}

/* The device itself must make both, the one that loads the key and the one that may reuse it. */
static void prove_twice_and_close(zk_prover *prover, const bench *it, const zk_test_circuit *circuit)
{
    for (int i = 0; i < 2; i++) {
        zk_prove_result result = zk_test_prove(prover, circuit);
        ck_assert_int_eq(result.blame, ZK_BLAME_NOTHING);
        ck_assert_str_eq(result.device_id, zk_device_describe(it->tested->device)->id);
    }
    zk_prover_close(prover);
}

START_TEST(every_shape_proves)
{
    zk_error err;
    bench it = bench_open(zk_test_device_at(_i));
    for (size_t i = 0; i < ZK_COUNT_OF(shapes); i++) {
        zk_prover *prover;
        zk_prover_settings settings = {.request.streams = 1 + (i + _i) % 2,
                                       .table = i == 0 ? ZK_TABLE_AT_ONCE : ZK_TABLE_NEVER};
        ZK_ASSERT_OK(open_prover(&prover, &it, &shaped[i], settings, &err));
        prove_twice_and_close(prover, &it, &shaped[i]);
    }
    bench_close(&it);
}
END_TEST

START_TEST(nothing_of_a_witness_is_left)
{
    bench it = bench_open(zk_test_device_at(_i / 2));
    zk_test_check_wiping(it.tested->device, &it.host, &shaped[3],
                         (zk_prover_settings){.request.streams = 1 + _i % 2}, _i % 2);
    bench_close(&it);
}
END_TEST

/* Every plan is tried with exactly the memory that it counts, down to the refusal. */
static void try_every_plan(const char *device, const zk_test_circuit *circuit, unsigned least_plans)
{
    zk_error err;
    bench it = bench_open(zk_test_device_named(device));
    unsigned plans = 0;
    zk_prover *prover;
    for (; open_prover(&prover, &it, circuit, (zk_prover_settings){0}, &err) == ZK_OK; plans++) {
        zk_groth16_plan plan = {zk_groth16_header_of(circuit->key), it.tested->device, true,
                                .has_side_stream = true};
        const zk_footprint room = zk_executor_room(it.executor, 0);
        ZK_ASSERT_OK(zk_groth16_fit_plan(&plan, room, &err));
        const zk_footprint taken = zk_groth16_plan_footprint(&plan);
        it.memory->limit -= room.device - taken.device - (it.cpu == it.tested ? taken.host : 0);
        prove_twice_and_close(prover, &it, circuit);
        it.memory->limit--;
    }
    ck_assert_int_eq(err.status, ZK_E_NOMEM);
    ZK_ASSERT_CONTAINS(err.message, "a proof with this key needs");
    ck_assert_uint_ge(plans, least_plans);
    bench_close(&it);
}

START_TEST(every_budget_proves_or_is_refused)
{
    try_every_plan(_i ? "deferred" : "cpu", &practice, 5);
}
END_TEST

/* Its points are larger, and its roots are not the field's standard ones. */
START_TEST(every_budget_proves_on_bls12_381)
{
    zk_test_circuit circuit = zk_test_circuit_of_practice((zk_practice_shape){9, _i, ZK_CURVE_BLS381});
    try_every_plan(_i ? "deferred" : "cpu", &circuit, 3);
    zk_test_circuit_free(&circuit);
}
END_TEST

/* The padding before C spans a piece, the last pieces are short, and terms out of order span several reads.
 */
START_TEST(an_awkward_key_is_streamed)
{
    zk_test_circuit circuit = zk_test_circuit_make(
        (zk_test_shape){.wires = 301, .signals = 160, .constraints = 90, .terms_a_row = 3, .shuffled = true});
    try_every_plan("deferred", &circuit, 4);
    zk_test_circuit_free(&circuit);
}
END_TEST

static zk_wtns *open_through_pipe(const zk_test_circuit *circuit)
{
    zk_error err;
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    const zk_test_file file = circuit->witness_file;
    ck_assert_int_eq(write(ends[1], file.bytes, file.size), (ssize_t)file.size);
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", ends[0]);
    zk_wtns *witness;
    ZK_ASSERT_OK(zk_wtns_open(&witness, path, &err));
    close(ends[0]);
    return witness;
}

static zk_status prove_within(uint64_t max_memory, bool piped, zk_error *err)
{
    zk_prover_settings settings = {
        .devices = {.cpu_only = true, .threads = THREADS, .max_memory = max_memory}};
    zk_wtns *witness = piped ? open_through_pipe(&practice) : zk_test_witness_open(&practice);
    zk_prove_result result;
    zk_status status = zk_prove_once(&result, practice.key, witness, &settings, NULL, err);
    if (status == ZK_OK) zk_test_check_result(&result, &practice);
    return status;
}

START_TEST(the_figure_in_a_refusal_is_enough_and_no_more)
{
    zk_error err;
    ZK_ASSERT_FAILS(prove_within(1, _i, &err), ZK_E_NOMEM, "as with --max-memory ");
    const uint64_t needed = strtoull(strrchr(err.message, ' '), NULL, 10);
    char text[64];
    snprintf(text, sizeof text, "needs %" PRIu64 " MiB of memory", needed);
    ZK_ASSERT_FAILS(prove_within((needed - 1) << 20, _i, &err), ZK_E_NOMEM, text);
    ZK_ASSERT_OK(prove_within(needed << 20, _i, &err));
}
END_TEST

START_TEST(the_limit_for_a_budget_is_the_least_that_gives_it)
{
    for (int i = 0; i < 200; i++) {
        const uint64_t bytes = 1 + zk_test_random_below(1 << 24), limit = zk_budget_host_limit_for(bytes);
        zk_budget enough, too_little;
        zk_budget_init_host(&enough, limit);
        zk_budget_init_host(&too_little, limit - 1);
        ck_assert_uint_ge(enough.limit, bytes);
        ck_assert_uint_lt(too_little.limit, bytes);
    }
}
END_TEST

START_TEST(a_resident_key_takes_the_witness_up_and_three_points_down)
{
    zk_test_rig *rig = zk_test_rig_open(1, false, THREADS);
    zk_prover *prover = zk_test_prover_open(rig, &practice, (zk_prover_settings){0});
    zk_test_prove(prover, &practice);
    const zk_deferred_counts before = zk_deferred_count(rig->devices[0]);
    ck_assert_int_eq(zk_test_prove(prover, &practice).blame, ZK_BLAME_NOTHING);
    const zk_deferred_counts after = zk_deferred_count(rig->devices[0]);
    ck_assert_uint_eq(after.bytes_to_device - before.bytes_to_device, practice.wires * sizeof(zk_scalar));
    ck_assert_uint_eq(after.bytes_to_host - before.bytes_to_host,
                      ZK_SUM_PARTS * (2 * sizeof(zk_bn254_g1_affine) + sizeof(zk_bn254_g2_affine)));
    ck_assert_uint_eq(after.ops[ZK_OP_MSM] - before.ops[ZK_OP_MSM], 2);
    ck_assert_uint_eq(after.ops[ZK_OP_PREPARE], before.ops[ZK_OP_PREPARE]);
    zk_prover_close(prover);
    zk_test_rig_close(rig);
}
END_TEST

START_TEST(one_proof_keeps_neither_terms_nor_a_table)
{
    zk_error err;
    bench it = bench_open(zk_test_device_named("cpu"));
    uint64_t used[2][2];
    for (int once = 0; once < 2; once++)
        for (int table = 0; table < 2; table++) {
            zk_prover *prover;
            const zk_prover_settings settings = {.table = table ? ZK_TABLE_AT_ONCE : ZK_TABLE_NEVER, once};
            ZK_ASSERT_OK(open_prover(&prover, &it, &practice, settings, &err));
            zk_test_prove(prover, &practice);
            zk_prover_await_table(prover);
            if (!table) zk_executor_shed(it.executor); /* which leaves the key */
            used[once][table] = it.memory->used;
            zk_prover_close(prover);
        }
    ck_assert_uint_lt(used[true][false], 1 << 16);
    ck_assert_uint_gt(used[false][false], practice.key_file.size / 2);
    ck_assert_uint_gt(used[false][true], used[true][true] + used[false][false] + practice.key_file.size);
    bench_close(&it);
}
END_TEST

/* Of a key of 256 MiB, on a card that can keep it, and on one that cannot. */
START_TEST(a_card_takes_little_of_the_hosts_memory)
{
    zk_error err;
    zk_test_circuit large = zk_test_circuit_hollow(22);
    zk_test_rig *rig = zk_test_rig_open(1, false, THREADS);
    if (_i) rig->card_memory[0].limit = (96 << 22) + (64 << 20);
    zk_groth16_plan plan = {zk_groth16_header_of(large.key), rig->devices[0], true, .has_side_stream = true};
    ZK_ASSERT_OK(zk_groth16_fit_plan(&plan, zk_executor_room(rig->executor, 0), &err));
    ck_assert_int_eq(plan.is_resident, !_i);
    ck_assert_uint_le(zk_groth16_plan_footprint(&plan).host, 16 << 20);
    zk_test_rig_close(rig);
    zk_test_circuit_free(&large);
}
END_TEST

/* Without t, a would repeat. Without u, c would, and so would the pairing of a with b. */
START_TEST(every_proof_has_two_fresh_secrets)
{
    const zk_prover_settings settings = {.devices.cpu_only = true};
    const zk_groth16_proof first = zk_test_prove_once(&shaped[0], settings).proof;
    const zk_groth16_proof second = zk_test_prove_once(&shaped[0], settings).proof;
    ck_assert_mem_ne(&first.a, &second.a, sizeof first.a);
    ck_assert_mem_ne(&first.b, &second.b, sizeof first.b);
    ck_assert_mem_ne(&first.c, &second.c, sizeof first.c);

    zk_error err;
    zk_groth16_blinding drawn;
    ZK_ASSERT_OK(zk_groth16_blinding_draw(&drawn, zk_groth16_header_of(shaped[0].key), &err));
    ck_assert_mem_ne(&drawn.t, &drawn.u, sizeof drawn.t);
}
END_TEST

START_TEST(many_threads_share_several_devices)
{
    zk_test_rig *rig = zk_test_rig_open(3, true, _i ? THREADS : 1);
    zk_prover *prover = zk_test_prover_open(rig, &shaped[3], (zk_prover_settings){0});
    zk_test_log_capture();
    zk_test_prove_from_threads(prover, &shaped[3], 6, 3);
    ck_assert_uint_eq(zk_test_log_count("on the CPU"), 0);
    zk_prover_close(prover);
    zk_test_rig_close(rig);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("groth16_prover");
    TCase *cases = tcase_create("prover");
    tcase_add_unchecked_fixture(cases, make_circuits, free_circuits);
    tcase_add_loop_test(cases, every_shape_proves, 0, zk_test_device_count());
    tcase_add_loop_test(cases, nothing_of_a_witness_is_left, 0, 2 * zk_test_device_count());
    tcase_add_loop_test(cases, every_budget_proves_or_is_refused, 0, 2);
    tcase_add_loop_test(cases, every_budget_proves_on_bls12_381, 0, 2);
    tcase_add_test(cases, an_awkward_key_is_streamed);
    tcase_add_loop_test(cases, the_figure_in_a_refusal_is_enough_and_no_more, 0, 2);
    tcase_add_test(cases, the_limit_for_a_budget_is_the_least_that_gives_it);
    tcase_add_test(cases, a_resident_key_takes_the_witness_up_and_three_points_down);
    tcase_add_test(cases, one_proof_keeps_neither_terms_nor_a_table);
    tcase_add_loop_test(cases, a_card_takes_little_of_the_hosts_memory, 0, 2);
    tcase_add_test(cases, every_proof_has_two_fresh_secrets);
    tcase_add_loop_test(cases, many_threads_share_several_devices, 0, 2);
    suite_add_tcase(suite, cases);
    return suite;
}
