/* The real Testnet3 share and the other vectors, byte for byte, on every device and both ways. */
#include <math.h>

#include "proofs/aleo/solve.h"
#include "tests/aleo/examples.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

#define WAYS 2

/* Full-size bases take seconds to build, so only the real share gets them on every device that has the
 * time. Under a sanitizer, or on emulated instructions, it is the one full-size vector, and goes direct. */
static bool is_affordable(size_t vector, const zk_test_device_kind *kind, bool shortcut)
{
    if (zk_aleo_vectors[vector].degree < ZK_ALEO_MAX_DEGREE) return true;
    if (kind->size == ZK_TEST_SMALL) return vector == 0 && !shortcut && !zk_test_small();
    return vector == 0 || !shortcut || kind == zk_test_device_named("cpu");
}

START_TEST(vectors_are_reproduced)
{
    zk_error err;
    const zk_test_device_kind *kind = zk_test_device_at(_i / WAYS);
    zk_test_device *tested = zk_test_device_open(kind, 2),
                   *cpu = zk_test_device_open(zk_test_device_named("cpu"), 2);
    zk_aleo_setup *setup;
    ZK_ASSERT_OK(zk_aleo_setup_load(&setup, &(zk_aleo_setup_source){.folder = zk_test_setup_dir()},
                                    &cpu->host_memory, &err));
    zk_aleo_solver solver = {
        .setup = setup,
        .device = tested->device,
        .cpu = kind->is_host ? tested->device : cpu->device,
        .shortcut = _i % WAYS,
        .watchdog = INFINITY,
    };

    for (size_t i = 0; i < ZK_COUNT_OF(zk_aleo_vectors); i++) {
        if (!is_affordable(i, kind, solver.shortcut)) continue;
        zk_aleo_share expected = zk_test_vector_share(&zk_aleo_vectors[i]);
        zk_aleo_share share = {
            .challenge = expected.challenge, .address = expected.address, .nonce = expected.nonce};
        ZK_ASSERT_OK(zk_aleo_solve(&share, &solver, &err));
        ck_assert_mem_eq(share.commitment, expected.commitment, sizeof share.commitment);
        ck_assert_mem_eq(share.proof, expected.proof, sizeof share.proof);
    }
    zk_aleo_setup_free(setup);
    zk_test_device_close(cpu);
    zk_test_device_close(tested);
}

Suite *zk_test_suite(void)
{
    zk_test_need_setup();
    Suite *suite = suite_create("aleo vectors");
    TCase *tcase = tcase_create("vectors");
    tcase_add_loop_test(tcase, vectors_are_reproduced, 0, WAYS * zk_test_device_count());
    suite_add_tcase(suite, tcase);
    return suite;
}
