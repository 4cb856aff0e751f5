#include "core/sys/cgroup.h"

#include "tests/support/test.h"

#define OTHER_MOUNTS                                          \
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n" \
    "23 22 0:21 / /proc rw,nosuid shared:12 - proc proc rw\n"

static const char *root;

static void put(const char *name, const char *text)
{
    zk_test_write_text(root, name, text);
}

static void describe_process(const char *groups, const char *mounts)
{
    root = zk_test_temp_dir();
    put("proc/self/cgroup", groups);
    put("proc/self/mountinfo", mounts);
}

static void expect(uint64_t cpus, uint64_t memory_left)
{
    ck_assert_uint_eq(zk_cgroup_cpus(root), cpus);
    ck_assert_uint_eq(zk_cgroup_memory_left(root), memory_left);
}

START_TEST(v2_takes_the_tightest_level)
{
    describe_process("0::/rig.slice/zk:rig.service\n",
                     OTHER_MOUNTS "30 22 0:26 / /cg rw shared:4 master:1 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("cg/rig.slice/zk:rig.service/cpu.max", "max 100000\n");
    put("cg/rig.slice/zk:rig.service/memory.max", "max\n");
    put("cg/rig.slice/zk:rig.service/memory.current", "1000\n");
    expect(ZK_NO_LIMIT, ZK_NO_LIMIT);

    put("cg/rig.slice/zk:rig.service/cpu.max", "400000 50000\n");
    put("cg/rig.slice/zk:rig.service/memory.max", "5000\n");
    expect(8, 4000);

    /* The parent's limit is the higher, but its other children have used most of it. */
    put("cg/rig.slice/cpu.max", "250000 100000\n");
    put("cg/rig.slice/memory.max", "9000\n");
    put("cg/rig.slice/memory.current", "7000\n");
    expect(3, 2000);

    put("cg/rig.slice/memory.high", "6000\n");
    expect(3, 0);
}
END_TEST

START_TEST(v2_in_a_namespace_counts_tmpfs_but_not_page_cache)
{
    describe_process("0::/\n", "30 22 0:26 / /my\\040groups ro - cgroup2 cgroup rw\n");
    put("my groups/cpu.max", "10000 100000\n");
    put("my groups/memory.max", "10000\n");
    put("my groups/memory.current", "9000\n");
    put("my groups/memory.stat", "anon 1000\nfile 8000\nshmem 500\ninactive_file 7000\nactive_file 500\n");
    expect(1, 8500);
    put("my groups/memory.current", "7400\n");
    expect(1, 10000);
}
END_TEST

START_TEST(v1_is_found_beside_an_empty_v2)
{
    describe_process("5:cpuset:/other\n4:memory:/a/b\n3:cpuacct,cpu:/a\n1:name=systemd:/x\n0::/x\n",
                     OTHER_MOUNTS "31 22 0:27 / /cpuset rw - cgroup cgroup rw,cpuset\n"
                                  "32 22 0:28 / /cpu,cpuacct rw - cgroup cgroup rw,cpuacct,cpu\n"
                                  "33 22 0:29 / /memory rw - cgroup cgroup rw,memory\n"
                                  "34 22 0:30 / /unified rw - cgroup2 cgroup2 rw\n");
    put("cpuset/a/cpu.cfs_quota_us", "1\n");
    put("cpuset/a/cpu.cfs_period_us", "1\n");
    put("cpu,cpuacct/a/cpu.cfs_quota_us", "-1\n");
    put("cpu,cpuacct/a/cpu.cfs_period_us", "100000\n");
    put("memory/a/b/memory.limit_in_bytes", "9223372036854771712\n");
    expect(ZK_NO_LIMIT, ZK_NO_LIMIT);

    put("cpu,cpuacct/a/cpu.cfs_quota_us", "200000\n");
    put("memory/a/memory.limit_in_bytes", "8000\n");
    put("memory/a/memory.usage_in_bytes", "6000\n");
    put("memory/a/memory.stat", "inactive_file 1\ntotal_inactive_file 3000\ntotal_active_file 1000\n");
    expect(2, 6000);
}
END_TEST

START_TEST(v1_in_a_container_is_mounted_from_its_own_group)
{
    describe_process("4:memory:/docker/abc\n3:cpu:/docker/abc/inner\n",
                     "32 22 0:28 /docker/abc /cg/cpu ro - cgroup cgroup rw,cpu\n"
                     "33 22 0:29 /docker/abc /cg/memory ro - cgroup cgroup rw,memory\n");
    put("cg/cpu/cpu.cfs_quota_us", "600000\n");
    put("cg/cpu/cpu.cfs_period_us", "100000\n");
    put("cg/memory/memory.limit_in_bytes", "8000\n");
    put("cg/memory.limit_in_bytes", "1\n");
    expect(6, 8000);

    put("cg/cpu/inner/cpu.cfs_quota_us", "400000\n");
    put("cg/cpu/inner/cpu.cfs_period_us", "100000\n");
    put("cg/memory/memory.stat", "hierarchical_memory_limit 5000\n");
    expect(4, 5000);
}
END_TEST

START_TEST(another_groups_limits_are_not_ours)
{
    describe_process("0::/docker/abc\n", "30 22 0:26 /docker/ab /cg rw - cgroup2 cgroup2 rw\n");
    put("cg/cpu.max", "100000 100000\n");
    expect(ZK_NO_LIMIT, ZK_NO_LIMIT);
    put("proc/self/mountinfo", "30 22 0:26 / /cg rw - cgroup2 cgroup2 rw\n");
    expect(1, ZK_NO_LIMIT);
    put("proc/self/cgroup", "0::/../sibling\n");
    expect(ZK_NO_LIMIT, ZK_NO_LIMIT);
}
END_TEST

START_TEST(missing_and_garbled_files_set_no_limit)
{
    root = zk_test_temp_dir();
    expect(ZK_NO_LIMIT, ZK_NO_LIMIT);
    describe_process("\n:\nnonsense\n0::/", " - \n - cgroup\n - cgroup2\n1 2 3 / /cg\\04 - cgroup2\n"
                                            "30 22 0:26 / /cg rw - cgroup2 cgroup2 rw");
    put("cg/cpu.max", "100000 0");
    put("cg/memory.max", "");
    expect(ZK_NO_LIMIT, ZK_NO_LIMIT);
}
END_TEST

START_TEST(the_system_has_what_meminfo_calls_available)
{
    root = zk_test_temp_dir();
    ck_assert_uint_eq(zk_system_memory_left(root), ZK_NO_LIMIT);
    put("proc/meminfo", "MemTotal:       24000 kB\nMemFree:         100 kB\nMemAvailable:    3000 kB\n");
    ck_assert_uint_eq(zk_system_memory_left(root), 3072000);
    ck_assert_uint_lt(zk_system_memory_left(""), ZK_NO_LIMIT);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("cgroup");
    tcase_add_test(tests, v2_takes_the_tightest_level);
    tcase_add_test(tests, v2_in_a_namespace_counts_tmpfs_but_not_page_cache);
    tcase_add_test(tests, v1_is_found_beside_an_empty_v2);
    tcase_add_test(tests, v1_in_a_container_is_mounted_from_its_own_group);
    tcase_add_test(tests, another_groups_limits_are_not_ours);
    tcase_add_test(tests, missing_and_garbled_files_set_no_limit);
    tcase_add_test(tests, the_system_has_what_meminfo_calls_available);
    Suite *suite = suite_create("cgroup");
    suite_add_tcase(suite, tests);
    return suite;
}
