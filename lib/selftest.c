#include "lib/selftest.h"

#include <inttypes.h>
#include <string.h>

#include "lib/selftest/cases.h"

#define EVERY_FIELD ZK_FIELD_IDS

/* What a test is run for, one after another. */
typedef enum { ONCE, EACH_FIELD, EACH_GROUP, ALEO_FIELD, GOLDILOCKS } variants;

typedef struct {
    const char *name;
    variants variants;
    bool cpu_only;
    zk_status (*probe)(zk_probe *probe, zk_error *err);
    zk_status (*whole)(zk_device *device, const zk_host *host, zk_error *err); /* if there is no probe */
} selftest;

static const selftest selftests[] = {
    {"copy", ONCE, .probe = zk_selftest_copy},
    {"hash", EACH_FIELD, .probe = zk_selftest_hash},
    {"vector arithmetic", EACH_FIELD, .probe = zk_selftest_vector},
    {"division", EACH_FIELD, .probe = zk_selftest_divide},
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

/* The harness */

zk_view zk_probe_view(const zk_probe *probe, const void *place, uint64_t stride)
{
    return (zk_view){probe->on_device, (uint64_t)((const uint8_t *)place - (const uint8_t *)probe->host),
                     stride};
}

zk_status zk_probe_run(zk_probe *probe, uint64_t bytes, zk_error *err)
{
    zk_view host = {probe->on_host, 0, 0}, device = {probe->on_device, 0, 0};
    zk_op_list upload = {0};
    zk_op_list_copy(&upload, device, host, bytes);
    zk_op_list_copy(&probe->list, host, device, bytes);
    zk_status status =
        zk_stream_new(&probe->stream, probe->device, zk_op_list_scratch(&probe->list, probe->device), err);
    if (status == ZK_OK) status = zk_op_list_enqueue(&upload, probe->stream, err);
    if (status == ZK_OK) status = zk_op_list_enqueue(&probe->list, probe->stream, err);
    if (status == ZK_OK) status = zk_stream_wait(probe->stream, ZK_SELFTEST_WATCHDOG_SECONDS, err);
    return status;
}

zk_status zk_selftest_expect(const void *found, const void *expected, size_t bytes, const char *what,
                             uint64_t number, zk_error *err)
{
    if (memcmp(found, expected, bytes) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_DEVICE, "%s %" PRIu64 " is not the known answer", what, number);
}

static zk_status run_probe(const selftest *test, unsigned variant, zk_device *device, zk_error *err)
{
    zk_probe probe = {.device = device, .variant = variant};
    zk_status status = zk_buffer_new(&probe.on_device, device, ZK_PROBE_BYTES, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&probe.on_host, device, ZK_PROBE_BYTES, err);
    if (status == ZK_OK) {
        probe.host = memset(zk_buffer_host(probe.on_host), 0, ZK_PROBE_BYTES);
        status = test->probe(&probe, err);
    }
    if (status == ZK_E_TIMEOUT) return status;
    zk_stream_free(probe.stream);
    for (size_t i = 0; i < ZK_COUNT_OF(probe.bases); i++) zk_bases_free(probe.bases[i]);
    zk_buffer_free(probe.on_host);
    zk_buffer_free(probe.on_device);
    return status;
}

/* The list */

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
    if (test->variants == GOLDILOCKS) return false;
    if (test->variants == EACH_GROUP) return field == zk_group_of(variant)->scalar_field;
    return field == (test->variants == EACH_FIELD ? variant : ZK_FIELD_BLS377_FR);
}

static zk_status run_test(const selftest *test, zk_field_id field, zk_device *device, const zk_host *host,
                          zk_error *err)
{
    zk_status status = ZK_OK;
    for (unsigned variant = 0; variant < variant_count(test) && status == ZK_OK; variant++)
        if (concerns(test, variant, field))
            status = test->probe ? run_probe(test, variant, device, err) : test->whole(device, host, err);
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
