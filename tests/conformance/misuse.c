/* Each way to break the seam's contracts is refused by name, and leaves the device as it was. */
#include <math.h>
#include <string.h>

#include "tests/conformance/rig.h"

#define BUFFER_BYTES 4096
#define SCRATCH_BYTES (32 << 20)
#define BASE_COUNT 8
#define POINT_BYTES 64 /* in the main group */

static zk_error err;
static zk_stream *stream;
static zk_buffer *memory, *host;
static zk_bases *bases;

static void set_up(void)
{
    zk_device *device = zk_rig->device;
    ZK_ASSERT_OK(zk_stream_new(&stream, device, SCRATCH_BYTES, &err));
    ZK_ASSERT_OK(zk_buffer_new(&memory, device, BUFFER_BYTES, &err));
    ZK_ASSERT_OK(zk_buffer_new_host(&host, device, BUFFER_BYTES, &err));
    ZK_ASSERT_OK(zk_bases_new(&bases, device, &(zk_bases_shape){zk_rig_group, BASE_COUNT, false}, &err));
    memset(zk_buffer_host(host), 0, BUFFER_BYTES);
    zk_rig_run(&(zk_op){ZK_OP_ZERO, .zero = {{memory, 0, 0}, BUFFER_BYTES, 1}});
    zk_rig_run(&(zk_op){ZK_OP_PREPARE, .prepare = {bases, {memory, 0, 0}, 0, BASE_COUNT}});
}

static void tear_down(void)
{
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    zk_stream_free(stream);
    zk_bases_free(bases);
    zk_buffer_free(host);
    zk_buffer_free(memory);
}

#define ASSERT_REFUSED(op, text) ZK_ASSERT_FAILS(zk_stream_enqueue(stream, &(op), 1, &err), ZK_E_MISUSE, text)

/* Refuses a valid operation with one member changed. */
#define ASSERT_REFUSED_WITH(valid, member, value, text) \
    do {                                                \
        zk_op changed = (valid);                        \
        changed.member = (value);                       \
        ASSERT_REFUSED(changed, text);                  \
    } while (0)

static void assert_accepted(zk_op op)
{
    zk_op clear = {ZK_OP_ZERO, .zero = {{memory, 0, 0}, BUFFER_BYTES, 1}};
    ZK_ASSERT_OK(zk_stream_enqueue(stream, (zk_op[]){op, clear}, 2, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
}

static zk_view at(uint64_t offset)
{
    return (zk_view){memory, offset, 256};
}

static zk_op valid_op(zk_op_kind kind)
{
    zk_ntt_op ntt = zk_ntt_forward(zk_ref_field(), 2);
    ntt.data = at(0);
    ntt.batch = 2;
    zk_field_id field = zk_ref_field();
    zk_group_id group = zk_rig_group;
    const zk_op ops[ZK_OP_KINDS] = {
        {ZK_OP_COPY, .copy = {at(0), at(1024), 48, 2}},
        {ZK_OP_ZERO, .zero = {at(0), 48, 2}},
        {ZK_OP_HASH, .hash = {field, at(0), at(1024), 3, 2}},
        {ZK_OP_VECTOR, .vector = {field, ZK_VECTOR_MUL, at(0), at(1024), at(2048), 3, 2}},
        {ZK_OP_DIVIDE, .divide = {field, at(0), at(1024), at(2048), at(3072), 4, 2}},
        {ZK_OP_WIDEN, .widen = {field, at(0), at(1024), 4, 4}},
        {ZK_OP_PROGRAM, .program = {field, at(0), at(1024), at(2048), at(3072), 4, 2, 3, 2, 1, 0, 4}},
        {ZK_OP_INVERT, .invert = {field, at(0), at(1024), 3}},
        {ZK_OP_SCAN, .scan = {field, at(0), at(1024), 3, true, {{1}}}},
        {ZK_OP_TALLY, .tally = {field, at(0), at(1024), at(2048), at(3072), 4, 1}},
        {ZK_OP_ARRANGE, .arrange = {field, at(0), at(1024), at(2048), at(3072), 4}},
        {ZK_OP_SPARSE, .sparse = {field, at(0), at(1024), at(2048), 2, 3, 5, 1, 3, 1}},
        {ZK_OP_NTT, .ntt = ntt},
        {ZK_OP_PREPARE, .prepare = {bases, at(0), 1, 2}},
        {ZK_OP_MSM,
         .msm = {at(0), false, 2, 2, .ranges = {{bases, 1, 2, 3, at(1024)}, {bases, 0, 0, 2, at(2048)}}}},
        {ZK_OP_GL_NTT, .gl_ntt = {at(0), at(1024), 2, 2, false, 1, 1, ZK_ORDER_NATURAL}},
        {ZK_OP_ABSORB, .absorb = {at(0), {at(1024), at(2048)}, 2, 4, true, true}},
        {ZK_OP_JOIN, .join = {at(0), at(1024), 3, 2}},
        {ZK_OP_POINT_SCALE, .point_scale = {group, at(0), at(1024), at(2048), 2}},
        {ZK_OP_POINT_NTT, .point_ntt = {group, at(0), 2, ntt.root, ZK_ORDER_NATURAL, 1, 3}},
    };
    return ops[kind];
}

/* Every operand of the valid operations, with the bytes from its first to its last, rounded up to 16. */
static const struct {
    zk_op_kind kind;
    size_t member;
    const char *name;
    uint64_t extent;
} operands[] = {
    {ZK_OP_COPY, offsetof(zk_op, copy.to), "copy operation: to", 256 + 48},
    {ZK_OP_COPY, offsetof(zk_op, copy.from), "copy operation: from", 256 + 48},
    {ZK_OP_ZERO, offsetof(zk_op, zero.to), "zero operation: to", 256 + 48},
    {ZK_OP_HASH, offsetof(zk_op, hash.out), "hash operation: out", 256 + 96},
    {ZK_OP_HASH, offsetof(zk_op, hash.seeds), "hash operation: seeds", 256 + 32},
    {ZK_OP_VECTOR, offsetof(zk_op, vector.out), "vector operation: out", 256 + 96},
    {ZK_OP_VECTOR, offsetof(zk_op, vector.a), "vector operation: a", 256 + 96},
    {ZK_OP_VECTOR, offsetof(zk_op, vector.b), "vector operation: b", 256 + 96},
    {ZK_OP_DIVIDE, offsetof(zk_op, divide.quotient), "divide operation: quotient", 256 + 96},
    {ZK_OP_DIVIDE, offsetof(zk_op, divide.remainder), "divide operation: remainder", 256 + 32},
    {ZK_OP_DIVIDE, offsetof(zk_op, divide.polynomial), "divide operation: polynomial", 256 + 128},
    {ZK_OP_DIVIDE, offsetof(zk_op, divide.point), "divide operation: point", 256 + 32},
    {ZK_OP_WIDEN, offsetof(zk_op, widen.out), "widen operation: out", 128},
    {ZK_OP_WIDEN, offsetof(zk_op, widen.integers), "widen operation: integers", 16},
    {ZK_OP_PROGRAM, offsetof(zk_op, program.columns), "program operation: columns", 128},
    {ZK_OP_PROGRAM, offsetof(zk_op, program.steps), "program operation: steps", 16},
    {ZK_OP_PROGRAM, offsetof(zk_op, program.cells), "program operation: cells", 48},
    {ZK_OP_PROGRAM, offsetof(zk_op, program.constants), "program operation: constants", 64},
    {ZK_OP_INVERT, offsetof(zk_op, invert.out), "invert operation: out", 96},
    {ZK_OP_INVERT, offsetof(zk_op, invert.in), "invert operation: in", 96},
    {ZK_OP_SCAN, offsetof(zk_op, scan.out), "scan operation: out", 128},
    {ZK_OP_SCAN, offsetof(zk_op, scan.in), "scan operation: in", 96},
    {ZK_OP_TALLY, offsetof(zk_op, tally.tallies), "tally operation: tallies", 16},
    {ZK_OP_TALLY, offsetof(zk_op, tally.missing), "tally operation: missing", 16},
    {ZK_OP_TALLY, offsetof(zk_op, tally.inputs), "tally operation: inputs", 128},
    {ZK_OP_TALLY, offsetof(zk_op, tally.table), "tally operation: table", 128},
    {ZK_OP_ARRANGE, offsetof(zk_op, arrange.inputs), "arrange operation: inputs", 128},
    {ZK_OP_ARRANGE, offsetof(zk_op, arrange.beside), "arrange operation: beside", 128},
    {ZK_OP_ARRANGE, offsetof(zk_op, arrange.tallies), "arrange operation: tallies", 16},
    {ZK_OP_ARRANGE, offsetof(zk_op, arrange.table), "arrange operation: table", 128},
    {ZK_OP_SPARSE, offsetof(zk_op, sparse.out), "sparse operation: out", 256 + 96},
    {ZK_OP_SPARSE, offsetof(zk_op, sparse.in), "sparse operation: in", 160},
    {ZK_OP_SPARSE, offsetof(zk_op, sparse.terms), "sparse operation: terms", 176},
    {ZK_OP_NTT, offsetof(zk_op, ntt.data), "NTT operation: data", 256 + 128},
    {ZK_OP_PREPARE, offsetof(zk_op, prepare.points), "prepare operation: points", 2 * POINT_BYTES},
    {ZK_OP_MSM, offsetof(zk_op, msm.scalars), "MSM operation: scalars", 256 + 160},
    {ZK_OP_MSM, offsetof(zk_op, msm.ranges[0].out), "MSM operation: ranges[0].out", 256 + POINT_BYTES},
    {ZK_OP_MSM, offsetof(zk_op, msm.ranges[1].out), "MSM operation: ranges[1].out", 256 + POINT_BYTES},
    {ZK_OP_GL_NTT, offsetof(zk_op, gl_ntt.out), "Goldilocks NTT operation: out", 256 + 32},
    {ZK_OP_GL_NTT, offsetof(zk_op, gl_ntt.in), "Goldilocks NTT operation: in", 256 + 32},
    {ZK_OP_ABSORB, offsetof(zk_op, absorb.sponges), "absorb operation: sponges", 128},
    {ZK_OP_ABSORB, offsetof(zk_op, absorb.columns[1]), "absorb operation: a column", 32},
    {ZK_OP_JOIN, offsetof(zk_op, join.parents), "join operation: parents", 256 + 96},
    {ZK_OP_JOIN, offsetof(zk_op, join.children), "join operation: children", 256 + 192},
    {ZK_OP_POINT_SCALE, offsetof(zk_op, point_scale.out), "point scale operation: out", 2 * POINT_BYTES},
    {ZK_OP_POINT_SCALE, offsetof(zk_op, point_scale.points), "point scale operation: points",
     2 * POINT_BYTES},
    {ZK_OP_POINT_SCALE, offsetof(zk_op, point_scale.scalars), "point scale operation: scalars", 64},
    {ZK_OP_POINT_NTT, offsetof(zk_op, point_ntt.points), "point NTT operation: points", 4 * POINT_BYTES},
};

static void assert_view_refused(int index, zk_view view, const char *reason)
{
    zk_op op = valid_op(operands[index].kind);
    memcpy((char *)&op + operands[index].member, &view, sizeof view);
    ASSERT_REFUSED(op, operands[index].name);
    ZK_ASSERT_CONTAINS(err.message, reason);
}

static void assert_view_accepted(int index, zk_view view)
{
    zk_op op = valid_op(operands[index].kind);
    memcpy((char *)&op + operands[index].member, &view, sizeof view);
    assert_accepted(op);
}

START_TEST(every_operand_is_checked)
{
    zk_op op = valid_op(operands[_i].kind);
    bool is_host = zk_rig->kind->is_host, has_batch = operands[_i].extent > 256;
    if (op.kind >= ZK_OP_POINT_SCALE && !is_host) {
        ASSERT_REFUSED(op, "only the CPU runs");
        return;
    }
    uint64_t last_offset = BUFFER_BYTES - operands[_i].extent;
    assert_view_accepted(_i, at(last_offset));
    assert_view_refused(_i, at(last_offset + 16), "out of bounds");
    assert_view_refused(_i, at(UINT64_MAX - 15), "out of bounds");
    if (has_batch) assert_view_refused(_i, (zk_view){memory, 16, UINT64_MAX - 15}, "out of bounds");
    if (operands[_i].member != offsetof(zk_op, divide.quotient) || op.kind != ZK_OP_DIVIDE)
        assert_view_refused(_i, (zk_view){0}, "has no buffer");

    if (op.kind != ZK_OP_COPY) assert_view_refused(_i, at(8), "multiples of 16");
    if (op.kind != ZK_OP_COPY && has_batch)
        assert_view_refused(_i, (zk_view){memory, 0, 264}, "multiples of 16");
    if (op.kind == ZK_OP_COPY || is_host)
        assert_view_accepted(_i, (zk_view){host, 0, 256});
    else
        assert_view_refused(_i, (zk_view){host, 0, 256}, "is host memory");

    zk_test_device *other = zk_test_device_open(zk_rig->kind, 1);
    zk_view foreign = at(0);
    ZK_ASSERT_OK(zk_buffer_new(&foreign.buffer, other->device, BUFFER_BYTES, &err));
    assert_view_refused(_i, foreign, "another device");
    zk_buffer_free(foreign.buffer);
    zk_test_device_close(other);
}
END_TEST

START_TEST(sizes_that_would_wrap_around)
{
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_VECTOR), vector.count, (UINT64_C(1) << 59) + 1, "out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_VECTOR), vector.batch, (UINT64_C(1) << 56) + 1, "out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_COPY), copy.bytes, UINT64_MAX, "out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_MSM), msm.ranges[0].first_scalar, UINT64_MAX,
                        "scalars is out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_MSM), msm.ranges[1].first_base, UINT64_MAX, "ranges[1]: 2 bases");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_PREPARE), prepare.count, UINT64_MAX, "but there are 8");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.first, UINT64_MAX, "terms is out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.count, UINT64_C(1) << 62, "terms is out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.rows, UINT64_C(1) << 59, "out is out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.batch, UINT64_C(1) << 63, "out is out of bounds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.columns, UINT64_C(1) << 59, "in is out of bounds");
}
END_TEST

START_TEST(parameters_out_of_range)
{
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_ZERO), kind, ZK_OP_KINDS, "unknown operation: kind is");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_COPY), copy, ((zk_copy_op){{host, 0, 0}, {host, 8, 0}, 8, 1}),
                        "both host memory");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_HASH), hash.field, ZK_FIELD_IDS, "field is");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_HASH), hash.count, (UINT64_C(1) << 32) + 1, "at most 2^32");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_VECTOR), vector.field, ZK_FIELD_IDS, "field is");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_VECTOR), vector.kind, ZK_VECTOR_MUL + 1, "kind is 3");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_DIVIDE), divide.field, ZK_FIELD_IDS, "field is");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_GL_NTT), gl_ntt.log_n, ZK_MAX_LOG_DOMAIN + 1, "log_n is 28");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_ABSORB), absorb.column_count, 0, "column_count is 0");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_ABSORB), absorb.column_count, 9, "column_count is 9");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.field, ZK_FIELD_IDS, "field is");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_MSM), msm.range_count, ZK_MAX_MSM_RANGES + 1, "range_count is 5");
    if (!zk_rig->kind->is_host) return;
    zk_op point_ntt = valid_op(ZK_OP_POINT_NTT);
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_POINT_SCALE), point_scale.group, ZK_GROUP_IDS, "group is");
    ASSERT_REFUSED_WITH(point_ntt, point_ntt.group, ZK_GROUP_IDS, "group is");
    ASSERT_REFUSED_WITH(point_ntt, point_ntt.log_n, ZK_MAX_LOG_DOMAIN + 1, "at most 27");
    ASSERT_REFUSED_WITH(point_ntt, point_ntt.root, zk_ref_root(8), "order 2^2");
    ASSERT_REFUSED_WITH(point_ntt, point_ntt.input_order, 2, "input_order is 2");
    ASSERT_REFUSED_WITH(point_ntt, point_ntt.first, 2, "3 butterflies from number 2");
}
END_TEST

START_TEST(columns_that_are_not_well_defined)
{
    const uint32_t too_many = (1 << ZK_MAX_LOG_DOMAIN) + 1;
    const zk_op widen = valid_op(ZK_OP_WIDEN), program = valid_op(ZK_OP_PROGRAM), scan = valid_op(ZK_OP_SCAN);
    ASSERT_REFUSED_WITH(widen, widen.width, 0, "width is 0");
    ASSERT_REFUSED_WITH(widen, widen.width, 12, "width is 12");
    ASSERT_REFUSED_WITH(widen, widen.width, 64, "width is 64");
    ASSERT_REFUSED_WITH(widen, widen.field, ZK_FIELD_IDS, "field is");
    ASSERT_REFUSED_WITH(widen, widen.integers, at(0), "out overlaps integers");
    ASSERT_REFUSED_WITH(program, program.registers, zk_device_describe(zk_rig->device)->row_registers + 1,
                        "registers is");
    ASSERT_REFUSED_WITH(program, program.rows, too_many, "at most 2^27");
    ASSERT_REFUSED_WITH(program, program.elements, UINT64_C(1) << 59, "columns is out of bounds");
    ASSERT_REFUSED_WITH(program, program.cells, at(112), "columns overlaps cells");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_INVERT), invert.in, at(0), "out overlaps in");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_INVERT), invert.count, too_many, "at most 2^27");
    ASSERT_REFUSED_WITH(scan, scan.count, UINT64_MAX, "at most 2^27");
    ASSERT_REFUSED_WITH(scan, scan.start.word[3], UINT64_MAX, "start is not below");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_TALLY), tally.missing, at(0), "tallies overlaps missing");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_TALLY), tally.count, too_many, "at most 2^27");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_ARRANGE), arrange.table, at(1024), "beside overlaps table");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_ARRANGE), arrange.count, too_many, "at most 2^27");
}
END_TEST

START_TEST(transforms_that_are_not_well_defined)
{
    zk_op op = valid_op(ZK_OP_NTT);
    zk_scalar modulus = zk_ref_negate((zk_scalar){{1}});
    modulus.word[0]++;
    ASSERT_REFUSED_WITH(op, ntt.field, ZK_FIELD_IDS, "field is");
    ASSERT_REFUSED_WITH(op, ntt.log_n, ZK_MAX_LOG_DOMAIN + 1, "log_n is 28, expected at most 27");
    ASSERT_REFUSED_WITH(op, ntt.log_n, 64, "log_n is 64");
    ASSERT_REFUSED_WITH(op, ntt.log_n, 0, "order 2^0");
    ASSERT_REFUSED_WITH(op, ntt.root, zk_ref_root(2), "order 2^2");
    ASSERT_REFUSED_WITH(op, ntt.root, zk_ref_root(8), "order 2^2");
    ASSERT_REFUSED_WITH(op, ntt.root, zk_ref_scalar(0), "order 2^2");
    ASSERT_REFUSED_WITH(op, ntt.root, modulus, "root is not below");
    ASSERT_REFUSED_WITH(op, ntt.scale, modulus, "scale is not below");
    ASSERT_REFUSED_WITH(op, ntt.input_shift, modulus, "input_shift is not below");
    ASSERT_REFUSED_WITH(op, ntt.output_shift, modulus, "output_shift is not below");
    ASSERT_REFUSED_WITH(op, ntt.input_order, 2, "input_order is 2");
    ASSERT_REFUSED_WITH(op, ntt.output_order, 2, "output_order is 2");
}
END_TEST

START_TEST(bases_and_events_that_do_not_fit)
{
    zk_op msm = valid_op(ZK_OP_MSM), prepare = valid_op(ZK_OP_PREPARE);
    zk_bases only_a_shape = {.shape = bases->shape}, *foreign;
    ASSERT_REFUSED_WITH(msm, msm.ranges[0].first_base, 6, "ranges[0]: 3 bases from number 6");
    ASSERT_REFUSED_WITH(msm, msm.ranges[1].bases, NULL, "ranges[1]: bases are missing");
    ASSERT_REFUSED_WITH(prepare, prepare.first, 7, "2 bases from number 7");
    ASSERT_REFUSED_WITH(prepare, prepare.bases, &only_a_shape, "bases are missing");

    zk_test_device *other = zk_test_device_open(zk_rig->kind, 1);
    zk_event *event;
    ZK_ASSERT_OK(zk_bases_new(&foreign, other->device, &bases->shape, &err));
    ZK_ASSERT_OK(zk_event_new(&event, other->device, &err));
    ASSERT_REFUSED_WITH(msm, msm.ranges[1].bases, foreign, "another device");
    ASSERT_REFUSED_WITH(prepare, prepare.bases, foreign, "another device");
    ZK_ASSERT_FAILS(zk_event_record(event, stream, &err), ZK_E_MISUSE, "another device");
    ZK_ASSERT_FAILS(zk_stream_follow(stream, event, &err), ZK_E_MISUSE, "another device");
    zk_event_free(event);
    zk_bases_free(foreign);
    zk_test_device_close(other);
}
END_TEST

START_TEST(ranges_of_other_groups)
{
    zk_bases *bls377, *g2;
    ZK_ASSERT_OK(
        zk_bases_new(&bls377, zk_rig->device, &(zk_bases_shape){ZK_GROUP_BLS377_G1, 2, false}, &err));
    ZK_ASSERT_OK(zk_bases_new(&g2, zk_rig->device, &(zk_bases_shape){ZK_GROUP_BN254_G2, 2, false}, &err));
    zk_op op = valid_op(ZK_OP_MSM);
    ASSERT_REFUSED_WITH(op, msm.ranges[1].bases, bls377, "ranges[1] has another scalar field");
    op.msm.ranges[1].out = at(BUFFER_BYTES - 256 - POINT_BYTES);
    ASSERT_REFUSED_WITH(op, msm.ranges[1].bases, g2, "ranges[1].out is out of bounds");
    zk_bases_free(g2);
    zk_bases_free(bls377);
}
END_TEST

START_TEST(constructors_refuse_bad_arguments)
{
    zk_buffer *buffer = memory;
    zk_bases *made = bases;
    char *odd = (char *)zk_buffer_host(host) + 4;
    ZK_ASSERT_FAILS(zk_buffer_wrap(&buffer, zk_rig->device, odd, 8, &err), ZK_E_MISUSE, "aligned to 8");
    ZK_ASSERT_FAILS(zk_buffer_wrap(&buffer, zk_rig->device, NULL, 8, &err), ZK_E_MISUSE, "cannot wrap");
    zk_bases_shape shape = {ZK_GROUP_IDS, 1, false};
    ZK_ASSERT_FAILS(zk_bases_new(&made, zk_rig->device, &shape, &err), ZK_E_MISUSE, "group is");
    ck_assert(!buffer && !made);
}
END_TEST

START_TEST(outputs_that_overlap)
{
    zk_op vector = valid_op(ZK_OP_VECTOR), divide = valid_op(ZK_OP_DIVIDE), msm = valid_op(ZK_OP_MSM);
    ASSERT_REFUSED_WITH(vector, vector.out.stride, 0, "out overlaps itself");
    ASSERT_REFUSED_WITH(vector, vector.out.stride, 80, "out overlaps itself");
    ASSERT_REFUSED_WITH(vector, vector.a, at(32), "out overlaps a");
    ASSERT_REFUSED_WITH(vector, vector.b, ((zk_view){memory, 0, 0}), "out overlaps b");
    ASSERT_REFUSED_WITH(divide, divide.quotient, divide.divide.polynomial, "quotient overlaps polynomial");
    ASSERT_REFUSED_WITH(divide, divide.remainder, at(64), "remainder overlaps quotient");
    ASSERT_REFUSED_WITH(msm, msm.ranges[1].out, at(1024 + 256), "ranges[0].out overlaps ranges[1].out");
    ASSERT_REFUSED_WITH(msm, msm.ranges[1].out, at(144), "ranges[1].out overlaps scalars");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_HASH), hash.seeds, at(0), "out overlaps seeds");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.in, at(256), "out overlaps in");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.terms, at(96), "out overlaps terms");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_SPARSE), sparse.out.stride, 64, "out overlaps itself");
    ASSERT_REFUSED_WITH(valid_op(ZK_OP_NTT), ntt.data.stride, 64, "data overlaps itself");
}
END_TEST

static bool overlaps_byte_by_byte(const zk_copy_op *op)
{
    bool written[BUFFER_BYTES] = {0};
    for (uint64_t i = 0; i < op->batch * op->bytes; i++) {
        bool *byte = &written[op->to.offset + i / op->bytes * op->to.stride + i % op->bytes];
        if (*byte) return true;
        *byte = true;
    }
    for (uint64_t i = 0; i < op->batch * op->bytes; i++)
        if (written[op->from.offset + i / op->bytes * op->from.stride + i % op->bytes]) return true;
    return false;
}

START_TEST(interleaved_views_are_refused_only_if_they_share_a_byte)
{
    for (int round = 0; round < 5000; round++) {
        uint64_t draws[6];
        for (size_t i = 0; i < ZK_COUNT_OF(draws); i++) draws[i] = zk_test_random_below(24);
        zk_copy_op op = {
            {memory, draws[0], draws[1]}, {memory, draws[2], draws[3]}, draws[4] % 6, draws[5] % 6};
        if (round % 4 == 0) op.from.stride = op.to.stride;
        zk_status status = zk_stream_enqueue(stream, &(zk_op){ZK_OP_COPY, .copy = op}, 1, NULL);
        ck_assert_int_eq(status, overlaps_byte_by_byte(&op) ? ZK_E_MISUSE : ZK_OK);
    }
}
END_TEST

START_TEST(one_byte_too_little_scratch)
{
    zk_op op = valid_op(ZK_OP_MSM);
    uint64_t needed = zk_op_scratch(zk_rig->device, &op);
    ck_assert_uint_gt(needed, 0);
    zk_stream_free(stream);
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_rig->device, needed - 1, &err));
    ASSERT_REFUSED(op, "bytes of scratch are needed");
}
END_TEST

START_TEST(one_bad_operation_keeps_all_from_being_queued)
{
    uint8_t *bytes = zk_buffer_host(host);
    bytes[0] = 1;
    zk_op ops[] = {{ZK_OP_COPY, .copy = {{host, 0, 0}, at(0), 1, 1}},
                   {ZK_OP_ZERO, .zero = {at(BUFFER_BYTES), 1, 1}}};
    ZK_ASSERT_FAILS(zk_stream_enqueue(stream, ops, 2, &err), ZK_E_MISUSE, "ops[1]: zero operation");
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    ck_assert_uint_eq(bytes[0], 1);
    assert_accepted(ops[0]);
    ck_assert_uint_eq(bytes[0], 0);
}
END_TEST

void zk_add_misuse_tests(TCase *tcase, unsigned threads)
{
    (void)threads;
    tcase_add_checked_fixture(tcase, set_up, tear_down);
    tcase_add_loop_test(tcase, every_operand_is_checked, 0, ZK_COUNT_OF(operands));
    tcase_add_test(tcase, sizes_that_would_wrap_around);
    tcase_add_test(tcase, parameters_out_of_range);
    tcase_add_test(tcase, columns_that_are_not_well_defined);
    tcase_add_test(tcase, transforms_that_are_not_well_defined);
    tcase_add_test(tcase, bases_and_events_that_do_not_fit);
    tcase_add_test(tcase, ranges_of_other_groups);
    tcase_add_test(tcase, constructors_refuse_bad_arguments);
    tcase_add_test(tcase, outputs_that_overlap);
    tcase_add_test(tcase, interleaved_views_are_refused_only_if_they_share_a_byte);
    tcase_add_test(tcase, one_byte_too_little_scratch);
    tcase_add_test(tcase, one_bad_operation_keeps_all_from_being_queued);
}
