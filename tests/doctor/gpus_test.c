/* zkrig doctor on the simulated driver. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/doctor/visit.h"

static zk_process doctor;

START_TEST(each_card_gets_its_own_verdict)
{
    setenv("GPUSIM_DEVICES", "5", true);
    setenv("GPUSIM_CAPABILITY", BUILT_CAPABILITY ",6.1,15.0," BUILT_CAPABILITY, true);
    setenv("GPUSIM_FAULTS", "wrong:device=3,heat:device=2:celsius=91", true);
    zk_process_run(&doctor, WORDS("doctor", "-d", "0,1,2,3,7", "--tstop", "90", ZK_SMALL_PUZZLE), 1);
    zk_expect_finding(&doctor, "ok       build", "kernels from CUDA " TOOLKIT, NULL);
    zk_expect_finding(&doctor, "ok       driver", "enough for both", NULL);
    zk_expect_finding(&doctor, "ok       gpu0", "it gives the known answers", NULL);
    zk_expect_finding(&doctor, "ok       gpu0", "it is at 55 C", NULL);
    zk_expect_finding(&doctor, "ok       gpu0", "mining would take", NULL);
    zk_expect_finding(&doctor, "FAILED   gpu1", "compute capability 6.1", "use a newer card");
    zk_expect_finding(&doctor, "warning  gpu2", "no machine code for sm_150", "ARCHITECTURES=150");
    zk_expect_finding(&doctor, "warning  gpu2", "91 C, so --tstop would pause it", "fans");
    zk_expect_finding(&doctor, "FAILED   gpu3", "known-answer test", "lower the card's clocks");
    zk_expect_finding(&doctor, "ok       gpu4", "left alone", NULL);
    zk_expect_finding(&doctor, "FAILED   devices", "GPU 7 is asked for", "take it out of --devices");
    ZK_ASSERT_CONTAINS(doctor.out, "\nFailures: 3. ");
}
END_TEST

START_TEST(a_driver_older_than_the_toolkit_cannot_compile_for_a_newer_card)
{
    const bool is_older = strcmp(FIRST_DRIVER, TOOLKIT) != 0;
    setenv("GPUSIM_DRIVER", FIRST_DRIVER, true);
    setenv("GPUSIM_CAPABILITY", "15.0", true);
    zk_process_run(&doctor, WORDS("doctor", ZK_SMALL_PUZZLE), is_older);
    zk_expect_finding(&doctor, "ok       driver", is_older ? "but not for the PTX" : "both", NULL);
    if (is_older) zk_expect_finding(&doctor, "FAILED   gpu0", "no machine code", "install a newer driver");
}
END_TEST

static const struct {
    const char *variable, *value, *finding, *remedy;
} drivers[] = {
    {"GPUSIM_DRIVER", "11.4", "supports CUDA 11.4", "install NVIDIA's"},
    {"GPUSIM_DRIVER", "stub", "the toolkit's stub", "LD_LIBRARY_PATH"},
    {"GPUSIM_DRIVER", "mismatch", "different releases", "reboot"},
    {"GPUSIM_DEVICES", "0", "shows no card", "nvidia-smi"},
};

START_TEST(an_unusable_driver_is_a_failure_only_if_gpus_are_needed)
{
    const bool needs_gpus = _i % 2;
    setenv(drivers[_i].variable, drivers[_i].value, true);
    zk_process_run(&doctor, WORDS("doctor", needs_gpus ? "--no-cpu" : "--no-cpu=false", ZK_SMALL_PUZZLE),
                   needs_gpus);
    zk_expect_finding(&doctor, needs_gpus ? "FAILED   driver" : "warning  driver", drivers[_i].finding,
                      drivers[_i].remedy);
}
END_TEST

START_TEST(missing_sensors_fail_a_rig_that_relies_on_them)
{
    char path[8192];
    const char *folder = zk_test_temp_dir();
    zk_test_write_text(folder, "libnvidia-ml.so.1", ""); /* the loader stops at the first that it finds */
    snprintf(path, sizeof path, "%s:%s", folder, getenv("LD_LIBRARY_PATH"));
    setenv("LD_LIBRARY_PATH", path, true);
    zk_process_run(&doctor, WORDS("doctor", "--tstop", "80,85", ZK_SMALL_PUZZLE), 1);
    zk_expect_finding(&doctor, "FAILED   sensors", "NVML was not found", "\"utility\"");
    zk_expect_finding(&doctor, "FAILED   sensors", "has 2 values", "one for each");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("cards");
    tcase_add_test(tests, each_card_gets_its_own_verdict);
    tcase_add_test(tests, a_driver_older_than_the_toolkit_cannot_compile_for_a_newer_card);
    tcase_add_loop_test(tests, an_unusable_driver_is_a_failure_only_if_gpus_are_needed, 0,
                        ZK_COUNT_OF(drivers));
    tcase_add_test(tests, missing_sensors_fail_a_rig_that_relies_on_them);
    Suite *suite = suite_create("doctor_gpus");
    suite_add_tcase(suite, tests);
    return suite;
}
