/* Budgets, and the figures that planning relies on. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

static zk_error err;

static const zk_device_info *info(void)
{
    return zk_device_describe(zk_rig->device);
}

/* Leaves a budget exactly `room` bytes, and gives what is charged to it. */
static uint64_t leave_room(zk_budget *budget, uint64_t room)
{
    uint64_t used = atomic_load(&budget->used);
    budget->limit = used + room;
    return used;
}

START_TEST(the_device_describes_itself)
{
    ck_assert_str_ne(info()->id, "");
    ck_assert_str_ne(info()->name, "");
    ZK_ASSERT_CONTAINS(info()->tier, strcmp(zk_rig->kind->name, "gpu") == 0 ? "sm_" : zk_rig->kind->name);
    ck_assert_int_eq(info()->is_host, zk_rig->kind->is_host);
    ck_assert_ptr_eq(info()->host_memory, &zk_rig->host_memory);
    ck_assert_ptr_eq(info()->memory, info()->is_host ? &zk_rig->host_memory : &zk_rig->device_memory);
}
END_TEST

START_TEST(buffers_are_charged_to_the_byte)
{
    zk_budget *budget = _i ? info()->host_memory : info()->memory;
    zk_status (*buffer_new)(zk_buffer **, zk_device *, uint64_t, zk_error *) =
        _i ? zk_buffer_new_host : zk_buffer_new;
    uint64_t before = leave_room(budget, 1001), words[4];
    zk_buffer *fits, *empty, *wrapped, *refused;
    ZK_ASSERT_OK(buffer_new(&fits, zk_rig->device, 1001, &err));
    ZK_ASSERT_OK(buffer_new(&empty, zk_rig->device, 0, &err));
    ZK_ASSERT_OK(zk_buffer_wrap(&wrapped, zk_rig->device, words, sizeof words, &err));
    refused = fits;
    ZK_ASSERT_FAILS(buffer_new(&refused, zk_rig->device, 1, &err), ZK_E_NOMEM, budget->source);
    ZK_ASSERT_FAILS(buffer_new(&refused, zk_rig->device, UINT64_MAX, &err), ZK_E_NOMEM, budget->source);
    ck_assert_ptr_null(refused);
    ck_assert_uint_eq(atomic_load(&budget->used), before + 1001);
    zk_buffer_free(fits);
    zk_buffer_free(empty);
    zk_buffer_free(wrapped);
    ck_assert_uint_eq(atomic_load(&budget->used), before);
}
END_TEST

START_TEST(bases_are_charged_as_planned)
{
    zk_bases_shape shape = {zk_rig_group, 1001, _i};
    uint64_t planned = zk_bases_bytes(zk_rig->device, &shape);
    zk_bases unset, *bases = &unset;
    leave_room(info()->memory, planned - 1);
    ZK_ASSERT_FAILS(zk_bases_new(&bases, zk_rig->device, &shape, &err), ZK_E_NOMEM, "bases");
    ck_assert_ptr_null(bases);
    uint64_t before = leave_room(info()->memory, planned);
    ZK_ASSERT_OK(zk_bases_new(&bases, zk_rig->device, &shape, &err));
    ck_assert_uint_eq(atomic_load(&info()->memory->used), before + planned);
    zk_bases_free(bases);

    /* No count is so large that its size wraps around to one that fits. */
    for (unsigned bits = 20; bits < 64; bits++) {
        shape.count = UINT64_C(1) << bits;
        ZK_ASSERT_FAILS(zk_bases_new(&bases, zk_rig->device, &shape, &err), ZK_E_NOMEM, "bases");
    }
}
END_TEST

START_TEST(scratch_is_charged_to_the_byte)
{
    zk_stream *fits, *refused;
    leave_room(info()->memory, 1001);
    ZK_ASSERT_OK(zk_stream_new(&fits, zk_rig->device, 1001, &err));
    refused = fits;
    ZK_ASSERT_FAILS(zk_stream_new(&refused, zk_rig->device, 1, &err), ZK_E_NOMEM, "scratch");
    ck_assert_ptr_null(refused);
    zk_stream_free(fits);
}
END_TEST

/* An operation with no memory behind it. `grown` is the figure with which scratch must not fall. */
static zk_op planned_op(zk_op_kind kind, zk_bases *bases, unsigned log_n, uint64_t grown)
{
    uint64_t count = bases->shape.count;
    zk_op op = {.kind = kind};
    switch (kind) {
    case ZK_OP_COPY:
        op.copy = (zk_copy_op){.bytes = count, .batch = grown};
        break;
    case ZK_OP_ZERO:
        op.zero = (zk_zero_op){.bytes = count, .batch = grown};
        break;
    case ZK_OP_HASH:
        op.hash = (zk_hash_op){.field = zk_ref_field(), .count = count, .batch = grown};
        break;
    case ZK_OP_VECTOR:
        op.vector =
            (zk_vector_op){.field = zk_ref_field(), .kind = ZK_VECTOR_MUL, .count = count, .batch = grown};
        break;
    case ZK_OP_DIVIDE:
        op.divide = (zk_divide_op){.field = zk_ref_field(), .count = count, .batch = grown};
        break;
    case ZK_OP_SPARSE:
        op.sparse = (zk_sparse_op){.field = zk_ref_field(),
                                   .vectors = 2,
                                   .rows = count,
                                   .columns = count,
                                   .count = count,
                                   .batch = grown};
        break;
    case ZK_OP_NTT:
        op.ntt = zk_ntt_forward(zk_ref_field(), log_n);
        op.ntt.batch = grown;
        break;
    case ZK_OP_PREPARE:
        op.prepare = (zk_prepare_op){.bases = bases, .count = zk_min(grown, count)};
        break;
    case ZK_OP_MSM:
        op.msm = (zk_msm_op){.batch = grown, .range_count = 1, .ranges = {{.bases = bases, .count = count}}};
        break;
    case ZK_OP_WIDEN:
        op.widen = (zk_widen_op){.field = zk_ref_field(), .width = 1, .count = grown};
        break;
    case ZK_OP_PROGRAM:
        op.program = (zk_program_op){zk_ref_field(),  .step_count = (uint32_t)grown, (uint32_t)grown,
                                     (uint32_t)grown, ZK_LEAST_ROW_REGISTERS,        .rows = (uint32_t)count};
        break;
    case ZK_OP_INVERT:
        op.invert = (zk_invert_op){.field = zk_ref_field(), .count = grown};
        break;
    case ZK_OP_SCAN:
        op.scan = (zk_scan_op){.field = zk_ref_field(), .count = grown, .is_product = true};
        break;
    case ZK_OP_TALLY:
        op.tally = (zk_tally_op){.field = zk_ref_field(), .count = grown};
        break;
    case ZK_OP_ARRANGE:
        op.arrange = (zk_arrange_op){.field = zk_ref_field(), .count = grown};
        break;
    case ZK_OP_GL_NTT:
        op.gl_ntt = (zk_gl_ntt_op){.log_n = log_n, .batch = grown};
        break;
    case ZK_OP_ABSORB:
        op.absorb = (zk_absorb_op){.column_count = 1, .rows = grown};
        break;
    case ZK_OP_JOIN:
        op.join = (zk_join_op){.count = count, .batch = grown};
        break;
    case ZK_OP_POINT_SCALE:
        op.point_scale = (zk_point_scale_op){.group = zk_rig_group, .count = grown};
        break;
    case ZK_OP_POINT_NTT:
    case ZK_OP_KINDS:
        op.point_ntt = (zk_point_ntt_op){
            .group = zk_rig_group, .log_n = log_n, .count = zk_min(grown, ((uint64_t)log_n << log_n) / 2)};
    }
    return op;
}

static void check_scratch_rises(zk_op_kind kind, unsigned log_n, zk_bases bases)
{
    uint64_t before = 0;
    for (uint64_t grown = 0; grown < 100000; grown += 1 + grown / 40) {
        zk_op op = planned_op(kind, &bases, log_n, grown);
        uint64_t scratch = zk_op_scratch(zk_rig->device, &op);
        if (scratch < before)
            ck_abort_msg("for size %" PRIu64 " (table %d), scratch falls from %" PRIu64 " to %" PRIu64
                         " at %" PRIu64,
                         bases.shape.count, bases.shape.table, before, scratch, grown);
        before = scratch;
    }
}

START_TEST(scratch_never_falls_as_work_grows)
{
    for (unsigned log_n = 0; log_n <= ZK_MAX_LOG_DOMAIN; log_n++) {
        if (!zk_rig_takes(log_n)) continue;
        uint64_t count = (UINT64_C(1) << log_n) - log_n % 2;
        check_scratch_rises(_i, log_n, (zk_bases){.shape = {zk_rig_group, count, false}});
        check_scratch_rises(_i, log_n, (zk_bases){.shape = {zk_rig_group, count, true}});
    }
}
END_TEST

/* Planning sizes a stream before it has buffers, so they must not change the figure. */
START_TEST(scratch_does_not_depend_on_views)
{
    zk_view view = {0};
    ZK_ASSERT_OK(zk_buffer_new(&view.buffer, zk_rig->device, 0, &err));
    for (size_t i = 0; zk_rig_length(i) != UINT64_MAX; i++) {
        zk_op op = {ZK_OP_DIVIDE, .divide = {.count = zk_rig_length(i), .batch = 3}};
        uint64_t planned = zk_op_scratch(zk_rig->device, &op);
        op.divide.quotient = op.divide.remainder = op.divide.polynomial = op.divide.point = view;
        ck_assert_uint_eq(zk_op_scratch(zk_rig->device, &op), planned);
    }
    zk_buffer_free(view.buffer);
}
END_TEST

void zk_add_resource_tests(TCase *tcase, unsigned threads)
{
    tcase_add_loop_test(tcase, scratch_never_falls_as_work_grows, 0,
                        zk_rig_kind()->is_host ? ZK_OP_KINDS : ZK_OP_POINT_SCALE);
    if (threads > 1) return;
    tcase_add_loop_test(tcase, bases_are_charged_as_planned, 0, 2);
    if (zk_rig_group != ZK_RIG_MAIN_GROUP) return;
    tcase_add_test(tcase, the_device_describes_itself);
    tcase_add_loop_test(tcase, buffers_are_charged_to_the_byte, 0, 2);
    tcase_add_test(tcase, scratch_is_charged_to_the_byte);
    tcase_add_test(tcase, scratch_does_not_depend_on_views);
}
