#include "lib/selftest.h"

#include "runtime/selftest/cases.h"

#define EVERY_FIELD ZK_FIELD_IDS

/* What a test is run for, one after another. */
typedef enum { ONCE, EACH_FIELD, EACH_GROUP, ALEO_FIELD, GOLDILOCKS } variants;

typedef struct {
    const char *name;
    variants variants;
    bool cpu_only;
    bool waits_for_use; /* runtime/tester.h runs it before the first task that needs it */
    zk_probe_case *probe;
    zk_status (*whole)(zk_device *device, const zk_host *host, zk_error *err); /* if there is no probe */
} selftest;

static const selftest selftests[] = {
    {"copy", ONCE, .probe = zk_selftest_copy},
    {"hash", EACH_FIELD, .probe = zk_selftest_hash},
    {"vector arithmetic", EACH_FIELD, .probe = zk_selftest_vector},
    {"division", EACH_FIELD, .probe = zk_selftest_divide},
    {"column arithmetic", EACH_FIELD, .probe = zk_selftest_columns, .waits_for_use = true},
    {"lookup", EACH_FIELD, .probe = zk_selftest_lookups, .waits_for_use = true},
    {"sparse product", EACH_FIELD, .probe = zk_selftest_sparse},
    {"NTT", EACH_FIELD, .probe = zk_selftest_ntt},
    {"MSM", EACH_GROUP, .probe = zk_selftest_msm},
    {"MSM with a table", EACH_GROUP, .probe = zk_selftest_msm_table},
    {"MSM of a witness", EACH_FIELD, .probe = zk_selftest_msm_witness},
    {"point scaling", EACH_GROUP, .probe = zk_selftest_point_scale, .cpu_only = true},
    {"point NTT", EACH_GROUP, .probe = zk_selftest_point_ntt, .cpu_only = true},
    {"Goldilocks NTT", GOLDILOCKS, .probe = zk_selftest_gl_ntt},
    {"Poseidon2", GOLDILOCKS, .probe = zk_selftest_poseidon2},
    {"Aleo puzzle", ALEO_FIELD, .whole = zk_selftest_puzzle},
};

const char *zk_selftest_name(size_t index)
{
    return index < ZK_COUNT_OF(selftests) ? selftests[index].name : NULL;
}

bool zk_selftest_applies(size_t index, const zk_device *device)
{
    return !selftests[index].cpu_only || zk_device_describe(device)->is_host;
}

static unsigned variant_count(const selftest *test)
{
    return test->variants == EACH_FIELD ? ZK_FIELD_IDS : test->variants == EACH_GROUP ? ZK_GROUP_IDS : 1;
}

static bool concerns(const selftest *test, unsigned variant, zk_field_id field)
{
    if (field == EVERY_FIELD || test->variants == ONCE) return true;
    if (test->variants == GOLDILOCKS || test->waits_for_use) return false;
    if (test->variants == EACH_GROUP) return field == zk_group_of(variant)->scalar_field;
    return field == (test->variants == EACH_FIELD ? variant : ZK_FIELD_BLS377_FR);
}

static zk_status run_test(const selftest *test, zk_field_id field, zk_device *device, const zk_host *host,
                          zk_error *err)
{
    zk_status status = ZK_OK;
    for (unsigned variant = 0; variant < variant_count(test) && status == ZK_OK; variant++) {
        if (!concerns(test, variant, field)) continue;
        zk_probe probe = {device, variant, .patience = ZK_SELFTEST_WATCHDOG_SECONDS};
        status = test->probe ? zk_probe_test(&probe, test->probe, err) : test->whole(device, host, err);
    }
    return status;
}

zk_status zk_selftest_run(size_t index, zk_device *device, const zk_host *host, zk_error *err)
{
    return run_test(&selftests[index], EVERY_FIELD, device, host, err);
}

zk_status zk_selftest_field(zk_field_id field, zk_device *device, const zk_host *host, zk_error *err)
{
    zk_status status = ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(selftests) && status == ZK_OK; i++) {
        if (zk_selftest_applies(i, device)) status = run_test(&selftests[i], field, device, host, err);
        if (status != ZK_OK) zk_error_context(err, "%s", selftests[i].name);
    }
    return status;
}

zk_status zk_selftest(zk_device *device, const zk_host *host, zk_error *err)
{
    return zk_selftest_field(EVERY_FIELD, device, host, err);
}
