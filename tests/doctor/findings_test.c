/* The doctor's lines, and its view of memory under cgroups that are made up. */
#include <stdlib.h>

#include "tests/support/test.h"
#include "worker/doctor/doctor.h"

#define MIB ((uint64_t)1 << 20)

static char report[4096];
static zk_findings findings;

static void set_up(void)
{
    findings = (zk_findings){.out = fmemopen(report, sizeof report, "w")};
}

static void tear_down(void)
{
    fclose(findings.out);
}

static const struct {
    const char *message, *report;
} errors[] = {
    {"it is old; install a newer one", "FAILED   gpu0    it is old\n         fix:    install a newer one\n"},
    {"it broke (a: check b): check c", "FAILED   gpu0    it broke (a: check b)\n         fix:    check c\n"},
    {"it said: no\n\x1b[2J", "FAILED   gpu0    it said: no\\n\\x1b[2J\n         fix:    ask\n"},
};

START_TEST(an_error_is_parted_from_its_advice_or_given_some)
{
    zk_find_error(&findings, ZK_FAILURE, "gpu0", "ask", errors[_i].message);
    ck_assert_str_eq(report, errors[_i].report);
    ck_assert(findings.failures == 1 && findings.warnings == 0);
}
END_TEST

static const struct {
    const char *limit; /* of which 256 MiB are in use, on a machine with 16 GiB available */
    uint64_t max_memory;
    const char *report;
} limits[] = {
    {"max\n", 0, "ok       memory  the system has 16 GiB available"},
    {"4563402752\n", 2048 * MIB, "ok       memory  the cgroup allows 4 GiB more"},
    {"4563402752\n", 8192 * MIB,
     "is 8 GiB, but the cgroup allows only 4 GiB more, so that is the limit\n         fix:    raise"},
    {"max\n", 32768 * MIB,
     "but the system has only 16 GiB more, so that is the limit\n         fix:    stop"},
    {"536870912\n", 0, "warning  memory  the cgroup allows only 256 MiB more"},
};

START_TEST(memory_is_held_against_the_cgroup)
{
    const char *root = zk_test_temp_dir();
    zk_test_write_text(root, "proc/meminfo", "MemAvailable:   16777216 kB\n");
    zk_test_write_text(root, "proc/self/cgroup", "0::/rig\n");
    zk_test_write_text(root, "proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw\n");
    zk_test_write_text(root, "sys/fs/cgroup/rig/memory.max", limits[_i].limit);
    zk_test_write_text(root, "sys/fs/cgroup/rig/memory.current", "268435456\n");
    zk_examine_memory(&findings, root, limits[_i].max_memory);
    ZK_ASSERT_CONTAINS(report, limits[_i].report);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("findings");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, an_error_is_parted_from_its_advice_or_given_some, 0, ZK_COUNT_OF(errors));
    tcase_add_loop_test(tests, memory_is_held_against_the_cgroup, 0, ZK_COUNT_OF(limits));
    Suite *suite = suite_create("doctor_findings");
    suite_add_tcase(suite, tests);
    return suite;
}
