/* The real Testnet3 share and the other vectors, byte for byte, on every device and both ways. */
#include <math.h>

#include "proofs/aleo/solve.h"
#include "tests/aleo/examples.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

#define REAL_SHARE 0
#define VECTORS ((int)ZK_COUNT_OF(zk_aleo_vectors))
#define TIMEOUT_SECONDS 900

/* Full-size bases take many seconds to build, so beyond the real share only the fastest tier gets them.
 * At full size, emulated instructions solve just the real share, the direct way, and sanitizers nothing. */
static bool is_affordable(int vector, const zk_test_device_kind *kind, bool shortcut)
{
    if (zk_aleo_vectors[vector].degree < ZK_ALEO_MAX_DEGREE) return true;
    if (kind->size == ZK_TEST_SMALL) return vector == REAL_SHARE && !shortcut && !zk_test_small();
    return vector == REAL_SHARE || !shortcut || kind == zk_test_device_named("cpu");
}

static void reproduce(int vector, const zk_test_device_kind *kind, bool shortcut)
{
    zk_error err;
    zk_test_device *tested = zk_test_device_open(kind, 2);
    zk_test_device *cpu = zk_test_device_open(zk_test_device_named("cpu"), 2);
    zk_aleo_setup *setup;
    zk_aleo_setup_source source = {.folder = zk_test_setup_dir()};
    ZK_ASSERT_OK(zk_aleo_setup_load(&setup, &source, &cpu->host_memory, &err));
    zk_aleo_solver solver = {
        .setup = setup,
        .device = tested->device,
        .cpu = kind->is_host ? tested->device : cpu->device,
        .shortcut = shortcut,
        .watchdog = INFINITY,
    };

    zk_aleo_share expected = zk_test_vector_share(&zk_aleo_vectors[vector]);
    zk_aleo_share share = {
        .challenge = expected.challenge, .address = expected.address, .nonce = expected.nonce};
    ZK_ASSERT_OK(zk_aleo_solve(&share, &solver, &err));
    ck_assert_mem_eq(share.commitment, expected.commitment, sizeof share.commitment);
    ck_assert_mem_eq(share.proof, expected.proof, sizeof share.proof);
    zk_aleo_setup_free(setup);
    zk_test_device_close(cpu);
    zk_test_device_close(tested);
}

START_TEST(the_direct_way)
{
    reproduce(_i % VECTORS, zk_test_device_at(_i / VECTORS), false);
}

START_TEST(the_shortcut)
{
    reproduce(_i % VECTORS, zk_test_device_at(_i / VECTORS), true);
}

Suite *zk_test_suite(void)
{
    zk_test_need_setup();
    Suite *suite = suite_create("aleo vectors");
    for (int device = 0; device < zk_test_device_count(); device++) {
        const zk_test_device_kind *kind = zk_test_device_at(device);
        TCase *tcase = tcase_create(kind->name);
        tcase_set_timeout(tcase, TIMEOUT_SECONDS);
        for (int vector = 0; vector < VECTORS; vector++) {
            int run = device * VECTORS + vector;
            if (is_affordable(vector, kind, false)) tcase_add_loop_test(tcase, the_direct_way, run, run + 1);
            if (is_affordable(vector, kind, true)) tcase_add_loop_test(tcase, the_shortcut, run, run + 1);
        }
        suite_add_tcase(suite, tcase);
    }
    return suite;
}
