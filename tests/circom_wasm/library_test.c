/* Which wasmtime is taken. This is built twice: with the build's copy in reach, as CARRIED, and without. */
#include <dlfcn.h>
#include <stdio.h>

#include "proofs/groth16/circom/wasm/wasmtime.h"
#include "tests/circom_wasm/module.h"
#include "worker/doctor/doctor.h"

START_TEST(a_system_library_of_an_unknown_release_is_passed_over)
{
    zk_error err;
    char report[1024];
    /* The loader gives a library that is loaded already to whoever asks for its soname. */
    ck_assert_ptr_nonnull(dlopen(FUTURE_WASMTIME, RTLD_NOW));
    zk_findings findings = {.out = fmemopen(report, sizeof report, "w")};
    zk_examine_wasmtime(&findings);
    fclose(findings.out);
    const zk_source file = zk_tiny_module(&(zk_tiny){0});
    if (CARRIED) {
        ZK_ASSERT_CONTAINS(report, "ok       wasm    wasmtime ");
        ZK_ASSERT_CONTAINS(report, "/lib/zkrig/libwasmtime.so");
        ZK_ASSERT_OK(zk_bench_compile(file, NO_CANCELLER, &err));
        zk_bench_check_tiny();
    } else {
        ZK_ASSERT_CONTAINS(report,
                           "libwasmtime.so is release 99\n         fix:    use one of zkrig's packages");
        ck_assert(findings.warnings == 1 && findings.failures == 0);
        ZK_ASSERT_FAILS(zk_circom_wasm.check_runnable(&err), ZK_E_SETTING,
                        "run scripts/build with pip installed");
        ZK_ASSERT_FAILS(zk_bench_compile(file, NO_CANCELLER, &err), ZK_E_SETTING, "needs wasmtime");
        ZK_ASSERT_OK(zk_bench_describe(file, 0, &err));
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("library");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, zk_bench_open, zk_bench_close);
    tcase_add_test(tests, a_system_library_of_an_unknown_release_is_passed_over);
    Suite *suite = suite_create("circom_wasm_library");
    suite_add_tcase(suite, tests);
    return suite;
}
