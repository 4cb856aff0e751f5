#include "runtime/tester.h"

_Static_assert((int)ZK_FIELD_IDS <= (int)ZK_GROUP_IDS, "every variant has its place in zk_tester.passed");

typedef struct {
    uint32_t kinds;
    const char *name;
    zk_probe_case *run;
} known_answers;

static const known_answers tests[] = {
    {ZK_OP_BIT(ZK_OP_HASH), "hash", zk_selftest_hash},
    {ZK_OP_BIT(ZK_OP_VECTOR), "vector arithmetic", zk_selftest_vector},
    {ZK_OP_BIT(ZK_OP_DIVIDE), "division", zk_selftest_divide},
    {ZK_OP_BIT(ZK_OP_WIDEN) | ZK_OP_BIT(ZK_OP_PROGRAM) | ZK_OP_BIT(ZK_OP_INVERT) | ZK_OP_BIT(ZK_OP_SCAN),
     "column arithmetic", zk_selftest_columns},
    {ZK_OP_BIT(ZK_OP_TALLY) | ZK_OP_BIT(ZK_OP_ARRANGE), "lookup", zk_selftest_lookups},
    {ZK_OP_BIT(ZK_OP_NTT), "NTT", zk_selftest_ntt},
    {ZK_OP_BIT(ZK_OP_MSM), "MSM", zk_selftest_msm},
    {ZK_OP_BIT(ZK_OP_GL_NTT), "Goldilocks NTT", zk_selftest_gl_ntt},
    {ZK_OP_BIT(ZK_OP_ABSORB) | ZK_OP_BIT(ZK_OP_JOIN), "Poseidon2", zk_selftest_poseidon2},
};

/* Enough for any of them on any card. G2's MSM takes the most. */
static const zk_plan plan = {.device_bytes = 3 << 20, .host_bytes = ZK_PROBE_BYTES};

void zk_tester_init(zk_tester *tester, zk_device *device, double patience)
{
    *tester = (zk_tester){.device = device, .patience = patience};
    pthread_mutex_init(&tester->lock, NULL);
}

void zk_tester_destroy(zk_tester *tester)
{
    zk_probe_free(&tester->probe);
    pthread_mutex_destroy(&tester->lock);
}

static zk_status run_test(zk_tester *self, const known_answers *test, unsigned variant, zk_error *err)
{
    if (!zk_plan_fits(&plan, self->device))
        return zk_plan_refuse(&plan, self->device, "a card's known-answer test", err);
    self->probe = (zk_probe){self->device, variant, .patience = self->patience};
    const zk_status status = zk_probe_test(&self->probe, test->run, err);

    /* The driver's errors stick to the device, and have named it. */
    if (status == ZK_E_DEVICE && zk_device_check_health(self->device, NULL) == ZK_OK)
        zk_error_set(err, status,
                     "%s: it failed the %s test (%s); return it to stock clocks, and run zkrig selftest",
                     zk_device_describe(self->device)->id, test->name, err->message);
    if (status == ZK_E_DEVICE || status == ZK_E_TIMEOUT) self->fault = *err;
    if (status == ZK_OK) self->passed[variant] |= test->kinds;
    return status;
}

zk_status zk_tester_require(zk_tester *tester, zk_op_set ops, zk_error *err)
{
    if (zk_device_describe(tester->device)->is_host) return ZK_OK;
    pthread_mutex_lock(&tester->lock);
    zk_status status = tester->fault.status;
    if (status != ZK_OK) *err = tester->fault;
    for (size_t i = 0; i < ZK_COUNT_OF(tests) && status == ZK_OK; i++)
        if (tests[i].kinds & ops.kinds & ~tester->passed[ops.variant])
            status = run_test(tester, &tests[i], ops.variant, err);
    pthread_mutex_unlock(&tester->lock);
    return status;
}
