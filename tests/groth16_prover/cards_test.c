/* Proofs on simulated cards, which run the real kernels. */
#include <dlfcn.h>
#include <stdlib.h>

#include "proofs/groth16/layout.h"
#include "tests/devices/gpu.h"
#include "tests/groth16_prover/snapshot.h"

#define THREE_POINTS (2 * sizeof(zk_bn254_g1_affine) + sizeof(zk_bn254_g2_affine))

static zk_test_circuit circuit;

static void make_circuit(void)
{
    circuit = zk_test_circuit_make(
        (zk_test_shape){.wires = 11, .signals = 1, .constraints = 5, .terms_a_row = 3, .shuffled = true});
    zk_test_log_capture();
}

static void check_driver(void)
{
    zk_test_circuit_free(&circuit);
    ck_assert_uint_eq(zk_test_gpu_counter("violations"), 0);
    ck_assert_uint_eq(zk_test_gpu_counter("leaks"), 0);
}

static zk_prover_settings on(const char *list)
{
    return (zk_prover_settings){.devices = {.list = list, .threads = 2, .watchdog = 600}};
}

static zk_prover *open_prover(zk_prover_settings settings)
{
    zk_error err;
    zk_prover *prover;
    ZK_ASSERT_OK(zk_prover_open(&prover, circuit.key, &settings, &err));
    return prover;
}

static void check_made_by(zk_prove_result result, const char *device_id, zk_blame blame)
{
    ck_assert_str_eq(result.device_id, device_id);
    ck_assert_int_eq(result.blame, blame);
}

START_TEST(the_witness_goes_up_and_three_points_come_down)
{
    zk_prover_settings settings = on(NULL);
    settings.table = _i ? ZK_TABLE_AT_ONCE : ZK_TABLE_NEVER;
    zk_prover *prover = open_prover(settings);
    check_made_by(zk_test_prove(prover, &circuit), "gpu0", ZK_BLAME_NOTHING);
    const uint64_t up = zk_test_gpu_counter("bytes_to_device"), down = zk_test_gpu_counter("bytes_to_host");
    const uint64_t allocations = zk_test_gpu_counter("allocations");
    const uint64_t twiddles = zk_test_gpu_launches("zk_make_twists_*");
    check_made_by(zk_test_prove(prover, &circuit), "gpu0", ZK_BLAME_NOTHING);
    ck_assert_uint_eq(zk_test_gpu_counter("bytes_to_device") - up, circuit.wires * sizeof(zk_scalar));
    ck_assert_uint_eq(zk_test_gpu_counter("bytes_to_host") - down, (_i ? 1 : ZK_SUM_PARTS) * THREE_POINTS);
    ck_assert_uint_eq(zk_test_gpu_counter("allocations"), allocations);
    ck_assert_uint_eq(zk_test_gpu_launches("zk_make_twists_*"), twiddles);
    ck_assert_uint_eq(zk_test_gpu_counter("pageable_copies"), 0);
    zk_prover_close(prover);
}
END_TEST

START_TEST(nothing_of_a_witness_is_left_on_the_card)
{
    zk_test_device *card = zk_test_device_open(zk_test_device_named("gpu"), 1);
    zk_test_device *cpu = zk_test_device_open(zk_test_device_named("cpu"), 2);
    zk_test_check_wiping(card->device, &(zk_host){cpu->device, cpu->threads}, &circuit, on(NULL), true);
    zk_test_device_close(cpu);
    zk_test_device_close(card);
}
END_TEST

/* The card gets the least with which it takes the key at all. */
START_TEST(a_small_card_streams_the_key)
{
    zk_error err;
    zk_test_circuit large = zk_test_circuit_practice(9, ZK_WITNESS_BITS);
    zk_test_device *card = zk_test_device_open(zk_test_device_named("gpu"), 1);
    zk_test_rig *rig = zk_test_rig_open(0, true, 2);
    const zk_prover_settings settings = on(NULL);
    zk_executor *executor;
    ZK_ASSERT_OK(zk_executor_new(&executor, &rig->host, &card->device, 1, 600, &err));
    zk_groth16_plan least = {zk_groth16_header_of(large.key), .device = card->device};
    ZK_ASSERT_FAILS(zk_groth16_fit_plan(&least, (zk_footprint){0}, &err), ZK_E_NOMEM, "of the card's memory");
    card->device_memory.limit = zk_groth16_plan_footprint(&least).device - 1;
    zk_prover *prover;
    ZK_ASSERT_FAILS(zk_prover_open_on(&prover, large.key, &settings, executor, &err), ZK_E_NOMEM,
                    "of the card's memory");
    card->device_memory.limit++;
    ZK_ASSERT_OK(zk_prover_open_on(&prover, large.key, &settings, executor, &err));
    check_made_by(zk_test_prove(prover, &large), "gpu0", ZK_BLAME_NOTHING);
    ck_assert_uint_eq(zk_test_gpu_counter("bytes_to_host"),
                      ZK_SUM_PARTS * 2 * (THREE_POINTS + sizeof(zk_bn254_g1_affine)));
    zk_prover_close(prover);
    ck_assert(zk_executor_free(executor));
    zk_test_rig_close(rig);
    zk_test_device_close(card);
    zk_test_circuit_free(&large);
}
END_TEST

START_TEST(a_card_that_is_too_small_is_an_error_only_if_it_was_named)
{
    zk_error err;
    setenv("GPUSIM_MEMORY", "8K", true);
    zk_prover *prover = open_prover(on(NULL));
    check_made_by(zk_test_prove(prover, &circuit), "cpu", ZK_BLAME_NOTHING);
    ZK_ASSERT_LOGGED("no GPU can take this key");
    zk_prover_close(prover);
    const zk_prover_settings named = on("0");
    ZK_ASSERT_FAILS(zk_prover_open(&prover, circuit.key, &named, &err), ZK_E_NOMEM, "of the card's memory");
}
END_TEST

/* As when another program, or another prover, takes the memory after this one has opened the card. */
START_TEST(memory_that_the_driver_refuses_is_done_without)
{
    enum { FOR_A_WHILE, FOR_GOOD, FOR_GOOD_ON_A_NAMED_CARD };
    setenv("GPUSIM_FAULTS",
           _i == FOR_A_WHILE ? "alloc:after=4:count=4:name=cuMemAlloc_v2"
                             : "alloc:count=all:name=cuMemAlloc_v2",
           true);
    zk_test_circuit large = zk_test_circuit_practice(9, ZK_WITNESS_BITS);
    zk_error err;
    zk_prover *prover;
    const zk_prover_settings settings = on(_i == FOR_GOOD_ON_A_NAMED_CARD ? "0" : NULL);
    ZK_ASSERT_OK(zk_prover_open(&prover, large.key, &settings, &err));
    if (_i == FOR_GOOD_ON_A_NAMED_CARD)
        zk_test_prove_fails(prover, &large, NULL, ZK_E_NOMEM, ZK_BLAME_NOTHING, "allocate");
    else
        check_made_by(zk_test_prove(prover, &large), _i == FOR_A_WHILE ? "gpu0" : "cpu", ZK_BLAME_NOTHING);
    zk_prover_close(prover);
    zk_test_circuit_free(&large);
}
END_TEST

/* The second of three flips bits in all that it sends down. */
START_TEST(of_several_cards_the_wrong_one_is_left_out)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_FAULTS", "wrong:device=1", true);
    zk_prover *prover = open_prover(on(NULL));
    while (zk_test_log_count("faulty") == 0) zk_test_prove_from_threads(prover, &circuit, 3, 1);
    ZK_ASSERT_LOGGED("gpu1 made a proof that does not verify, while the CPU's");
    ck_assert(zk_test_log_wait("gpu1 is taken out", 60));
    ck_assert_int_eq(zk_test_prove(prover, &circuit).blame, ZK_BLAME_NOTHING);
    ck_assert_uint_eq(zk_test_log_count("taken out"), 1);
    zk_prover_close(prover);
}
END_TEST

START_TEST(the_cpu_stands_in_for_a_card_that_fails)
{
    setenv("GPUSIM_FAULTS", "sticky:after=3", true);
    check_made_by(zk_test_prove_once(&circuit, on("0")), "cpu", ZK_BLAME_DEVICE);
    ZK_ASSERT_LOGGED("gpu0 is taken out");
    ck_assert(!zk_devices_left_work_behind());
}
END_TEST

START_TEST(one_proof_opens_the_lowest_card_that_is_named)
{
    setenv("GPUSIM_DEVICES", "3", true);
    check_made_by(zk_test_prove_once(&circuit, on("2,cpu,1")), "gpu1", ZK_BLAME_NOTHING);
    ck_assert_uint_eq(zk_test_log_count("using "), 1);
}
END_TEST

/* The key is large, so only the choice is looked at: both devices then refuse it. */
START_TEST(one_long_proof_opens_the_largest_card)
{
    zk_error err;
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_SMS", "4,8,6", true);
    zk_test_circuit large = zk_test_circuit_hollow(20);
    zk_prover_settings settings = on(NULL);
    settings.devices.threads = 1;
    settings.devices.max_memory = 1;
    zk_prove_result result;
    ZK_ASSERT_FAILS(zk_prove_once(&result, large.key, zk_test_witness_open(&large), &settings, NULL, &err),
                    ZK_E_NOMEM, "--max-memory");
    ck_assert_uint_eq(zk_test_log_count("using gpu"), 1);
    ZK_ASSERT_LOGGED("using gpu1");
    zk_test_circuit_free(&large);
}
END_TEST

START_TEST(one_short_proof_does_not_load_the_driver)
{
    check_made_by(zk_test_prove_once(&circuit, on(NULL)), "cpu", ZK_BLAME_NOTHING);
    ZK_ASSERT_LOGGED("sooner than a GPU would");
    ck_assert_ptr_null(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("groth16_cards");
    TCase *cases = tcase_create("cards");
    tcase_add_checked_fixture(cases, make_circuit, check_driver);
    tcase_add_loop_test(cases, the_witness_goes_up_and_three_points_come_down, 0, 2);
    tcase_add_test(cases, nothing_of_a_witness_is_left_on_the_card);
    tcase_add_test(cases, a_small_card_streams_the_key);
    tcase_add_test(cases, a_card_that_is_too_small_is_an_error_only_if_it_was_named);
    tcase_add_loop_test(cases, memory_that_the_driver_refuses_is_done_without, 0, 3);
    tcase_add_test(cases, of_several_cards_the_wrong_one_is_left_out);
    tcase_add_test(cases, the_cpu_stands_in_for_a_card_that_fails);
    tcase_add_test(cases, one_proof_opens_the_lowest_card_that_is_named);
    tcase_add_test(cases, one_long_proof_opens_the_largest_card);
    tcase_add_test(cases, one_short_proof_does_not_load_the_driver);
    suite_add_tcase(suite, cases);
    return suite;
}
