#include "lib/selftest.h"

#include <string.h>

#include "core/backend_impl.h"
#include "tests/scheduler/rig.h"

static zk_error err;

START_TEST(a_sound_device_passes)
{
    zk_test_device *cpu = zk_test_device_open(zk_test_device_named("cpu"), 1);
    zk_test_device *tested = zk_test_device_open(zk_test_device_at(_i), 2);
    ZK_ASSERT_OK(zk_selftest(tested->device, &(zk_host){cpu->device, cpu->threads}, &err));
    zk_test_device_close(tested);
    zk_test_device_close(cpu);
}

static const struct {
    zk_op_kind skipped;
    const char *caught_by[3];
} omissions[] = {
    {ZK_OP_COPY, {"copy"}},
    {ZK_OP_ZERO, {"copy"}},
    {ZK_OP_HASH, {"hash"}},
    {ZK_OP_VECTOR, {"vector arithmetic", "Aleo puzzle"}},
    {ZK_OP_DIVIDE, {"division"}},
    {ZK_OP_WIDEN, {"column arithmetic"}},
    {ZK_OP_PROGRAM, {"column arithmetic"}},
    {ZK_OP_INVERT, {"column arithmetic"}},
    {ZK_OP_SCAN, {"column arithmetic"}},
    {ZK_OP_TALLY, {"lookup"}},
    {ZK_OP_ARRANGE, {"lookup"}},
    {ZK_OP_SPARSE, {"sparse product"}},
    {ZK_OP_NTT, {"NTT", "Aleo puzzle"}},
    {ZK_OP_MSM, {"MSM", "MSM with a table", "MSM of a witness"}},
    {ZK_OP_GL_NTT, {"Goldilocks NTT"}},
    {ZK_OP_ABSORB, {"Poseidon2"}},
    {ZK_OP_JOIN, {"Poseidon2"}},
    {ZK_OP_POINT_SCALE, {"point scaling"}},
    {ZK_OP_POINT_NTT, {"point NTT"}},
};

static const zk_backend *sound_backend;
static zk_op_kind skipped_kind;

static zk_status enqueue_unless_skipped(zk_stream *stream, const zk_op *op, zk_error *reason)
{
    return op->kind == skipped_kind ? ZK_OK : sound_backend->stream_enqueue(stream, op, reason);
}

static size_t test_named(const char *name)
{
    size_t index = 0;
    while (zk_selftest_name(index) && strcmp(zk_selftest_name(index), name) != 0) index++;
    ck_assert_ptr_nonnull(zk_selftest_name(index));
    return index;
}

START_TEST(a_device_that_skips_an_operation_is_caught)
{
    zk_test_rig *rig = zk_test_rig_open(0, false, 2);
    zk_test_device *tested = zk_test_device_open(zk_test_device_named("cpu"), 2);
    sound_backend = tested->device->backend;
    skipped_kind = omissions[_i].skipped;
    zk_backend lazy = *sound_backend;
    lazy.stream_enqueue = enqueue_unless_skipped;
    tested->device->backend = &lazy;

    const char *const *names = omissions[_i].caught_by;
    for (size_t i = 0; i < ZK_COUNT_OF(omissions[_i].caught_by) && names[i]; i++)
        ZK_ASSERT_FAILS(zk_selftest_run(test_named(names[i]), tested->device, &rig->host, &err), ZK_E_DEVICE,
                        "");
    zk_test_device_close(tested);
    zk_test_rig_close(rig);
}

START_TEST(a_card_that_lies_or_fails_is_refused)
{
    zk_test_rig *rig = zk_test_rig_open(1, false, 2);
    zk_device *card = rig->devices[0];
    ck_assert(!zk_selftest_applies(test_named("point NTT"), card));
    ck_assert(zk_selftest_applies(test_named("point NTT"), rig->host.cpu));

    zk_deferred_spoil_msms(card, 1);
    ZK_ASSERT_FAILS(zk_selftest(card, &rig->host, &err), ZK_E_DEVICE,
                    "MSM: BLS12-377 G1: point 0 is not the known answer");
    zk_deferred_spoil_msms(card, 1);
    ZK_ASSERT_FAILS(zk_selftest_run(test_named("Aleo puzzle"), card, &rig->host, &err), ZK_E_DEVICE,
                    "the commitment made the direct way");
    zk_deferred_fail_after(card, 5);
    ZK_ASSERT_FAILS(zk_selftest(card, &rig->host, &err), ZK_E_DEVICE, "hash: the test injected a fault");
    zk_test_rig_close(rig);
}

START_TEST(a_card_is_tested_for_the_field_of_its_work)
{
    static const char *const first_wrong[ZK_FIELD_IDS] = {[ZK_FIELD_BLS377_FR] = "MSM: BLS12-377 G1",
                                                          [ZK_FIELD_BN254_FR] = "MSM: BN254 G1",
                                                          [ZK_FIELD_BLS381_FR] = "MSM: BLS12-381 G1"};
    zk_test_rig *rig = zk_test_rig_open(1, false, 2);
    zk_device *card = rig->devices[0];
    ZK_ASSERT_OK(zk_selftest_field(_i, card, &rig->host, &err));
    ck_assert_uint_eq(zk_deferred_count(card).ops[ZK_OP_SPARSE], 1);
    zk_deferred_spoil_msms(card, 1);
    ZK_ASSERT_FAILS(zk_selftest_field(_i, card, &rig->host, &err), ZK_E_DEVICE, first_wrong[_i]);
    zk_test_rig_close(rig);
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("selftest");
    TCase *tcase = tcase_create("selftest");
    tcase_add_loop_test(tcase, a_sound_device_passes, 0, zk_test_device_count());
    tcase_add_loop_test(tcase, a_device_that_skips_an_operation_is_caught, 0, ZK_COUNT_OF(omissions));
    tcase_add_test(tcase, a_card_that_lies_or_fails_is_refused);
    tcase_add_loop_test(tcase, a_card_is_tested_for_the_field_of_its_work, 0, ZK_FIELD_IDS);
    suite_add_tcase(suite, tcase);
    return suite;
}
