/* Which devices are used, and what is said of the rest. The simulated driver reads its variables at its
 * first call, and each test is a process of its own. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/selftest.h"
#include "runtime/devices.h"
#include "runtime/gpus.h"
#include "tests/devices/gpu.h"
#include "tests/support/test.h"

static zk_error err;
static zk_devices *devices;

static void close_devices(void)
{
    zk_devices_close(devices);
    devices = NULL;
}

static const char *workers(void)
{
    static char ids[256];
    char *end = ids;
    for (size_t i = 0; i < devices->count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), zk_device_describe(devices->workers[i])->id);
    return ids;
}

static void open_expecting(zk_device_choice choice, const char *ids)
{
    close_devices();
    zk_test_log_capture();
    ZK_ASSERT_OK(zk_devices_open(&devices, &choice, &err));
    ck_assert_str_eq(workers(), ids);
}

static void expect_refusal(const char *list, const char *reason)
{
    close_devices();
    ZK_ASSERT_FAILS(zk_devices_open(&devices, &(zk_device_choice){.list = list}, &err), ZK_E_SETTING, reason);
    ZK_ASSERT_CONTAINS(err.message, "was asked for");
    ck_assert_ptr_null(devices);
}

static void expect_no_driver(const char *found, const char *needed)
{
    open_expecting((zk_device_choice){0}, "cpu");
    ck_assert_uint_eq(zk_test_log_count(""), 1);
    ZK_ASSERT_LOGGED("using the CPU because");
    ZK_ASSERT_LOGGED(found);
    ZK_ASSERT_LOGGED(needed);
    expect_refusal("0,cpu", found);
}

START_TEST(no_driver_leaves_the_cpu)
{
    expect_no_driver("no NVIDIA driver was found", "install NVIDIA's driver");
}

START_TEST(a_partial_driver_leaves_the_cpu)
{
    expect_no_driver("libcuda.so.1 has no cu", "install NVIDIA's driver");
}

static const struct {
    const char *variable, *value, *found, *needed;
} unusable_drivers[] = {
    {"GPUSIM_DRIVER", "stub", "the toolkit's stub", "out of LD_LIBRARY_PATH"},
    {"GPUSIM_DRIVER", "11.8", "supports CUDA 11.8",
     ".0 or newer is needed; install NVIDIA's driver, release"},
    {"GPUSIM_DRIVER", "mismatch", "different releases", "reboot"},
    {"GPUSIM_FAULTS", "call:name=cuDriverGetVersion", "did not start", "dmesg"},
    {"GPUSIM_FAULTS", "call:name=cuInit", "did not start", "CUDA_ERROR_UNKNOWN 999"},
    {"GPUSIM_DEVICES", "0", "shows no card", "nvidia-smi"},
    {"CUDA_VISIBLE_DEVICES", "", "shows no card", "CUDA_VISIBLE_DEVICES"},
};

START_TEST(an_unusable_driver_leaves_the_cpu)
{
    setenv(unusable_drivers[_i].variable, unusable_drivers[_i].value, true);
    expect_no_driver(unusable_drivers[_i].found, unusable_drivers[_i].needed);
}

static bool is_loaded(const char *library)
{
    return dlopen(library, RTLD_NOW | RTLD_NOLOAD);
}

START_TEST(the_cpu_alone_opens_no_nvidia_library)
{
    ZK_ASSERT_OK(zk_device_choice_check(&(zk_device_choice){.list = "0"}, &err));
    open_expecting((zk_device_choice){.cpu_only = true}, "cpu");
    open_expecting((zk_device_choice){.list = "cpu"}, "cpu");
    ck_assert(!is_loaded("libcuda.so.1") && !is_loaded("libnvidia-ml.so.1"));
    open_expecting((zk_device_choice){.untested = true}, "gpu0");
    ck_assert(is_loaded("libcuda.so.1"));
}

START_TEST(cards_are_numbered_in_pci_order)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_MEMORY", "1G,2G,4G", true);
    open_expecting((zk_device_choice){.untested = true}, "gpu0 gpu1 gpu2");
    for (unsigned i = 0; i < 3; i++) {
        uint64_t size = UINT64_C(1) << (30 + i),
                 limit = zk_device_describe(devices->workers[i])->memory->limit;
        ck_assert_uint_eq(devices->gpus.cards[i].memory_bytes, size);
        ck_assert(limit > size / 2 && limit < size);
    }
    ck_assert_uint_eq(zk_test_log_count("Simulated GPU"), 3);
    ck_assert_uint_eq(zk_test_log_count("CPU"), 0);

    open_expecting((zk_device_choice){.list = "cpu,2,0", .untested = true}, "gpu0 gpu2 cpu");
    expect_refusal("1,3", "GPU 3 was asked for, but the last one is GPU 2");
}

/* The driver once showed three instances of one card, and now shows the last and the first. */
START_TEST(mig_instances_keep_their_numbers_under_a_roster)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_MIG", "3", true);
    setenv("GPUSIM_MEMORY", "1G,2G,4G", true);
    setenv("CUDA_VISIBLE_DEVICES", "2,0", true);
    static zk_gpu_list now;
    ZK_ASSERT_OK(zk_gpu_find(&now, &err));
    ck_assert_str_eq(now.cards[0].pci, now.cards[1].pci);

    static zk_roster roster = {.known.count = 3, .gpus = 7};
    zk_gpu_card *known = roster.known.cards;
    known[0] = known[1] = now.cards[1];
    known[2] = now.cards[0];
    known[1].uuid[0] = 'x';
    for (int i = 0; i < 3; i++) snprintf(known[i].id, sizeof known[i].id, "gpu%d", i);
    open_expecting((zk_device_choice){.untested = true, .roster = &roster}, "gpu0 gpu2");
    ZK_ASSERT_LOGGED("leaving out gpu1: the driver no longer shows it");
    ck_assert_uint_eq(devices->gpus.cards[0].memory_bytes, UINT64_C(1) << 30);
    ck_assert_uint_eq(devices->gpus.cards[2].memory_bytes, UINT64_C(4) << 30);
}

START_TEST(an_integrated_gpu_is_charged_to_the_hosts_budget)
{
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("GPUSIM_INTEGRATED", "1,0", true);
    open_expecting((zk_device_choice){.max_memory = 256 << 20, .untested = true}, "gpu0 gpu1");
    const uint64_t left = zk_budget_left(&devices->memory), most = left / 4 * 3;
    ck_assert_uint_lt(left, devices->memory.limit);

    zk_buffer *on_gpu, *other;
    ZK_ASSERT_OK(zk_buffer_new(&on_gpu, devices->workers[0], most, &err));
    ZK_ASSERT_FAILS(zk_buffer_new(&other, devices->host.cpu, most, &err), ZK_E_NOMEM, "--max-memory");
    ZK_ASSERT_FAILS(zk_buffer_new(&other, devices->workers[0], most, &err), ZK_E_NOMEM, "--max-memory");
    ZK_ASSERT_OK(zk_buffer_new(&other, devices->workers[1], most, &err));
    zk_buffer_free(other);
    zk_buffer_free(on_gpu);
    ck_assert_uint_eq(zk_budget_left(&devices->memory), left);
    zk_device_close(devices->workers[0]);
    devices->workers[0] = NULL;
    ck_assert_uint_eq(zk_budget_left(&devices->memory), devices->memory.limit);
}

START_TEST(the_program_makes_the_drivers_own_waits_sleep)
{
    enum { BLOCKING_SYNC = 4 }; /* CU_CTX_SCHED_BLOCKING_SYNC */
    open_expecting((zk_device_choice){.untested = true}, "gpu0");
    int (*get_state)(int, unsigned *, int *) =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDevicePrimaryCtxGetState");
    unsigned flags;
    int is_active;
    ck_assert_int_eq(get_state(0, &flags, &is_active), 0);
    ck_assert_uint_eq(flags, BLOCKING_SYNC);
}

START_TEST(an_old_card_is_left_out)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_CAPABILITY", "8.6,6.1,8.9", true);
    open_expecting((zk_device_choice){.untested = true}, "gpu0 gpu2");
    ZK_ASSERT_LOGGED("leaving out gpu1: Simulated GPU has compute capability 6.1, and 7.");
    open_expecting((zk_device_choice){.list = "2", .untested = true}, "gpu2");
    ck_assert_uint_eq(zk_test_log_count("gpu1"), 0);
    expect_refusal("0,1", "compute capability 6.1");
}

START_TEST(a_future_card_runs_on_a_new_driver)
{
    setenv("GPUSIM_CAPABILITY", "29.0", true);
    setenv("GPUSIM_DRIVER", "29.0", true);
    open_expecting((zk_device_choice){.untested = true}, "gpu0");
}

/* The first driver of the toolkit's major version runs its machine code, but cannot compile its PTX. */
START_TEST(a_future_card_is_left_out_by_an_older_driver)
{
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("GPUSIM_CAPABILITY", "29.0," BUILT_CAPABILITY, true);
    setenv("GPUSIM_DRIVER", FIRST_DRIVER, true);
    open_expecting((zk_device_choice){.untested = true}, "gpu1");
    ZK_ASSERT_LOGGED("no machine code for Simulated GPU (sm_290)");
    ZK_ASSERT_LOGGED("not " FIRST_DRIVER "; install a newer driver");
}

/* By number alone, the code of sm_70, sm_86 and sm_100 would pass for these. */
START_TEST(a_tegra_has_machine_code_only_if_it_was_built_for)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_CAPABILITY", "7.2,8.7,10.1", true);
    setenv("GPUSIM_DRIVER", FIRST_DRIVER, true);
    static zk_gpu_list list;
    ZK_ASSERT_OK(zk_gpu_find(&list, &err));
    for (const zk_gpu_card *card = list.cards; card < list.cards + list.count; card++) {
        const bool was_built = strstr(zk_gpu_describe_build().machine_code, card->tier);
        ck_assert_msg(card->has_machine_code == was_built, "%s", card->tier);
    }
    if (!list.cards[1].has_machine_code && strcmp(TOOLKIT, FIRST_DRIVER) != 0)
        ZK_ASSERT_CONTAINS(list.cards[1].unusable.message, "-DZKRIG_CUDA_ARCHITECTURES=87");
}

static const struct {
    const char *fault, *reason;
} bad_cards[] = {
    {"wrong:device=1", "leaving out gpu1: it failed its known-answer test (copy: "},
    {"sticky:device=1:count=all",
     "a kernel used an illegal address (CUDA_ERROR_ILLEGAL_ADDRESS 700); restart"},
    {"alloc:device=1:count=all", "leaving out gpu1: could not allocate "},
};

START_TEST(a_card_that_fails_its_test_is_left_out)
{
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("GPUSIM_FAULTS", bad_cards[_i].fault, true);
    open_expecting((zk_device_choice){0}, "gpu0");
    ZK_ASSERT_LOGGED(bad_cards[_i].reason);
    ck_assert_int_ne(devices->gpus.cards[1].unusable.status, ZK_OK);
    expect_refusal("1", "gpu1: ");
    ck_assert_uint_eq(zk_test_gpu_counter("violations") + zk_test_gpu_counter("leaks"), 0);
}

START_TEST(with_no_usable_card_the_cpu_works)
{
    setenv("GPUSIM_CAPABILITY", "5.2", true);
    open_expecting((zk_device_choice){0}, "cpu");
    ZK_ASSERT_LOGGED("leaving out gpu0");
    ZK_ASSERT_LOGGED("using the CPU because no GPU can be used");
}

START_TEST(a_card_that_is_never_ready_is_given_up)
{
    setenv("GPUSIM_FAULTS", "hang", true);
    open_expecting((zk_device_choice){.cpu_only = true}, "cpu");
    ZK_ASSERT_OK(zk_gpu_find(&devices->gpus, &err));
    ck_assert(!zk_gpus_left_threads_behind());

    zk_device *opened[ZK_MAX_GPUS];
    zk_gpus_admit(opened, &devices->gpus,
                  &(zk_gpu_request){.wanted = 1, .patience = 0.1, .test = zk_selftest}, &devices->host);
    ck_assert_ptr_null(opened[0]);
    ZK_ASSERT_CONTAINS(devices->gpus.cards[0].unusable.message, "gpu0: it was not ready after 1 s");
    ck_assert(zk_gpus_left_threads_behind());
    _exit(0);
}

static TCase *add_case(Suite *suite, const char *name, const char *tags)
{
    TCase *tcase = tcase_create(name);
    tcase_set_tags(tcase, tags);
    tcase_add_checked_fixture(tcase, NULL, close_devices);
    suite_add_tcase(suite, tcase);
    return tcase;
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("GPU choice");
    tcase_add_test(add_case(suite, "absent", "broken"), no_driver_leaves_the_cpu);
    tcase_add_test(add_case(suite, "partial", "broken"), a_partial_driver_leaves_the_cpu);

    TCase *tcase = add_case(suite, "simulated", "");
    tcase_add_loop_test(tcase, an_unusable_driver_leaves_the_cpu, 0, ZK_COUNT_OF(unusable_drivers));
    tcase_add_test(tcase, the_cpu_alone_opens_no_nvidia_library);
    tcase_add_test(tcase, cards_are_numbered_in_pci_order);
    tcase_add_test(tcase, mig_instances_keep_their_numbers_under_a_roster);
    tcase_add_test(tcase, an_integrated_gpu_is_charged_to_the_hosts_budget);
    tcase_add_test(tcase, a_tegra_has_machine_code_only_if_it_was_built_for);
    tcase_add_test(tcase, the_program_makes_the_drivers_own_waits_sleep);
    tcase_add_test(tcase, an_old_card_is_left_out);
    tcase_add_test(tcase, a_future_card_runs_on_a_new_driver);
    if (strcmp(TOOLKIT, FIRST_DRIVER) != 0)
        tcase_add_test(tcase, a_future_card_is_left_out_by_an_older_driver);
    tcase_add_loop_test(tcase, a_card_that_fails_its_test_is_left_out, 0, ZK_COUNT_OF(bad_cards));
    tcase_add_test(tcase, with_no_usable_card_the_cpu_works);
    tcase_add_exit_test(tcase, a_card_that_is_never_ready_is_given_up, 0);
    return suite;
}
