#include "core/op_check.h"

#include <inttypes.h>

#include "core/algebra/scalar.h"
#include "core/ranges.h"

#define MAX_HASH_COUNT (UINT64_C(1) << 32)

/* Each check gives true, or says why not in err. */
#define refuse(err, ...) (zk_error_set(err, ZK_E_MISUSE, __VA_ARGS__), false)

typedef enum {
    READ,
    READ_IN_PLACE, /* an output may be this very view */
    WRITTEN,
} operand_role;

typedef struct {
    const char *name;
    operand_role role;
    zk_view view;
    uint64_t bytes, batch; /* of one vector, and how many */
} operand;

/* The memory that an operation touches. */
typedef struct {
    uint64_t batch; /* of the operands that are added next */
    unsigned count;
    operand operands[1 + ZK_POSEIDON2_RATE];
} footprint;

_Static_assert(ZK_MAX_MSM_RANGES <= ZK_POSEIDON2_RATE, "a footprint holds an MSM's operands");

/* Sizes stop at UINT64_MAX, which no buffer reaches, instead of wrapping. */
static uint64_t capped_sum(uint64_t a, uint64_t b)
{
    return __builtin_add_overflow(a, b, &a) ? UINT64_MAX : a;
}

static uint64_t capped_product(uint64_t a, uint64_t b)
{
    return __builtin_mul_overflow(a, b, &a) ? UINT64_MAX : a;
}

static uint64_t scalar_bytes(uint64_t count)
{
    return capped_product(count, sizeof(zk_scalar));
}

static uint64_t point_bytes(zk_group_id group, uint64_t count)
{
    return capped_product(count, zk_group_of(group)->point_bytes);
}

static void add_operand(footprint *touched, const char *name, operand_role role, zk_view view, uint64_t bytes)
{
    touched->operands[touched->count++] = (operand){name, role, view, bytes, touched->batch};
}

static zk_view without_stride(zk_view view)
{
    view.stride = 0;
    return view;
}

/* Parameters */

static bool check_id(const char *name, unsigned id, unsigned ids, zk_error *err)
{
    return id < ids || refuse(err, "%s is %u, expected less than %u", name, id, ids);
}

static bool check_reduced(const char *name, zk_scalar value, const zk_modulus *field, zk_error *err)
{
    unsigned top = ZK_SCALAR_WORDS - 1;
    while (top > 0 && value.word[top] == field->p[top]) top--;
    return value.word[top] < field->p[top] || refuse(err, "%s is not below the field's modulus", name);
}

static bool has_order(zk_scalar root, unsigned log_n, const zk_modulus *field)
{
    for (unsigned i = 0; i < log_n; i++) {
        if (zk_scalar_is_one(root, field)) return false;
        root = zk_scalar_mul(root, root, field);
    }
    return zk_scalar_is_one(root, field);
}

static bool check_domain(unsigned log_n, zk_scalar root, const zk_modulus *field, zk_error *err)
{
    unsigned most = (unsigned)zk_min(ZK_MAX_LOG_DOMAIN, field->two_adicity);
    if (log_n > most) return refuse(err, "log_n is %u, expected at most %u", log_n, most);
    return check_reduced("root", root, field, err) &&
           (has_order(root, log_n, field) || refuse(err, "root does not have order 2^%u", log_n));
}

static bool check_span(const char *name, uint64_t first, uint64_t count, uint64_t total, zk_error *err)
{
    if (first <= total && count <= total - first) return true;
    return refuse(err, "%" PRIu64 " %s from number %" PRIu64 " were asked for, but there are %" PRIu64, count,
                  name, first, total);
}

static bool check_bases(const zk_bases *bases, uint64_t first, uint64_t count, const zk_device *device,
                        zk_error *err)
{
    if (!bases || !bases->storage) return refuse(err, "bases are missing: make them with zk_bases_new");
    if (bases->storage->device != device) return refuse(err, "bases belong to another device");
    return check_span("bases", first, count, bases->shape.count, err);
}

static bool check_is_host(const zk_device *device, zk_error *err)
{
    return device->info.is_host || refuse(err, "only the CPU runs this operation, not %s", device->info.id);
}

/* Operations: each checks its parameters and lists its operands. */

static bool describe_copy(footprint *touched, const zk_copy_op *op, zk_error *err)
{
    touched->batch = op->batch;
    add_operand(touched, "to", WRITTEN, op->to, op->bytes);
    add_operand(touched, "from", READ, op->from, op->bytes);
    const zk_buffer *to = op->to.buffer, *from = op->from.buffer;
    if (to && from && to->kind != ZK_MEMORY_DEVICE && from->kind != ZK_MEMORY_DEVICE)
        return refuse(err, "to and from are both host memory, expected device memory on one side");
    return true;
}

static bool describe_zero(footprint *touched, const zk_zero_op *op)
{
    touched->batch = op->batch;
    add_operand(touched, "to", WRITTEN, op->to, op->bytes);
    return true;
}

static bool describe_hash(footprint *touched, const zk_hash_op *op, zk_error *err)
{
    touched->batch = op->batch;
    add_operand(touched, "out", WRITTEN, op->out, scalar_bytes(op->count));
    add_operand(touched, "seeds", READ, op->seeds, ZK_SEED_BYTES);
    if (op->count > MAX_HASH_COUNT)
        return refuse(err, "count is %" PRIu64 ", expected at most 2^32", op->count);
    return check_id("field", op->field, ZK_FIELD_IDS, err);
}

static bool describe_vector(footprint *touched, const zk_vector_op *op, zk_error *err)
{
    touched->batch = op->batch;
    add_operand(touched, "out", WRITTEN, op->out, scalar_bytes(op->count));
    add_operand(touched, "a", READ_IN_PLACE, op->a, scalar_bytes(op->count));
    add_operand(touched, "b", READ_IN_PLACE, op->b, scalar_bytes(op->count));
    return check_id("field", op->field, ZK_FIELD_IDS, err) &&
           check_id("kind", op->kind, ZK_VECTOR_MUL + 1, err);
}

static bool describe_divide(footprint *touched, const zk_divide_op *op, zk_error *err)
{
    touched->batch = op->batch;
    add_operand(touched, "polynomial", READ, op->polynomial, scalar_bytes(op->count));
    add_operand(touched, "point", READ, op->point, scalar_bytes(1));
    add_operand(touched, "remainder", WRITTEN, op->remainder, scalar_bytes(1));
    if (op->quotient.buffer)
        add_operand(touched, "quotient", WRITTEN, op->quotient, scalar_bytes(zk_max(op->count, 1) - 1));
    return check_id("field", op->field, ZK_FIELD_IDS, err);
}

static bool check_rows(const char *name, uint64_t rows, zk_field_id field, zk_error *err)
{
    if (rows > UINT64_C(1) << ZK_MAX_LOG_DOMAIN)
        return refuse(err, "%s is %" PRIu64 ", expected at most 2^%d", name, rows, ZK_MAX_LOG_DOMAIN);
    return check_id("field", field, ZK_FIELD_IDS, err);
}

static void add_array(footprint *touched, const char *name, operand_role role, zk_view view, uint64_t count,
                      size_t item_bytes)
{
    add_operand(touched, name, role, without_stride(view), capped_product(count, item_bytes));
}

static bool describe_widen(footprint *touched, const zk_widen_op *op, zk_error *err)
{
    if (!zk_is_integer_width(op->width))
        return refuse(err, "width is %u, expected 1, 2, 4, 8, 16 or 32", op->width);
    add_array(touched, "out", WRITTEN, op->out, op->count, sizeof(zk_scalar));
    add_array(touched, "integers", op->width == sizeof(zk_scalar) ? READ_IN_PLACE : READ, op->integers,
              op->count, op->width);
    return check_rows("count", op->count, op->field, err);
}

static bool describe_program(footprint *touched, const zk_program_op *op, const zk_device *device,
                             zk_error *err)
{
    if (op->registers > device->info.row_registers)
        return refuse(err, "registers is %" PRIu32 ", expected at most %u on %s", op->registers,
                      device->info.row_registers, device->info.id);
    add_array(touched, "columns", WRITTEN, op->columns, op->elements, sizeof(zk_scalar));
    add_array(touched, "steps", READ, op->steps, op->step_count, sizeof(zk_row_step));
    add_array(touched, "cells", READ, op->cells, op->cell_count, sizeof(zk_row_cell));
    add_array(touched, "constants", READ, op->constants, op->constant_count, sizeof(zk_scalar));
    return check_rows("rows", op->rows, op->field, err);
}

static bool describe_invert(footprint *touched, const zk_invert_op *op, zk_error *err)
{
    add_array(touched, "out", WRITTEN, op->out, op->count, sizeof(zk_scalar));
    add_array(touched, "in", READ, op->in, op->count, sizeof(zk_scalar));
    return check_rows("count", op->count, op->field, err);
}

static bool describe_scan(footprint *touched, const zk_scan_op *op, zk_error *err)
{
    add_array(touched, "out", WRITTEN, op->out, capped_sum(op->count, 1), sizeof(zk_scalar));
    add_array(touched, "in", READ, op->in, op->count, sizeof(zk_scalar));
    return check_rows("count", op->count, op->field, err) &&
           check_reduced("start", op->start, zk_field_of(op->field), err);
}

static bool describe_tally(footprint *touched, const zk_tally_op *op, zk_error *err)
{
    add_array(touched, "tallies", WRITTEN, op->tallies, op->count, sizeof(uint32_t));
    add_array(touched, "missing", WRITTEN, op->missing, 1, sizeof(uint32_t));
    add_array(touched, "inputs", READ, op->inputs, op->count, sizeof(zk_scalar));
    add_array(touched, "table", READ, op->table, op->count, sizeof(zk_scalar));
    return check_rows("count", op->count, op->field, err);
}

static bool describe_arrange(footprint *touched, const zk_arrange_op *op, zk_error *err)
{
    add_array(touched, "inputs", WRITTEN, op->inputs, op->count, sizeof(zk_scalar));
    add_array(touched, "beside", WRITTEN, op->beside, op->count, sizeof(zk_scalar));
    add_array(touched, "tallies", READ, op->tallies, op->count, sizeof(uint32_t));
    add_array(touched, "table", READ, op->table, op->count, sizeof(zk_scalar));
    return check_rows("count", op->count, op->field, err);
}

static bool describe_sparse(footprint *touched, const zk_sparse_op *op, zk_error *err)
{
    touched->batch = capped_product(op->vectors, op->batch);
    add_operand(touched, "out", WRITTEN, op->out, scalar_bytes(op->rows));
    touched->batch = op->batch;
    add_operand(touched, "in", READ, op->in, scalar_bytes(op->columns));
    add_operand(touched, "terms", READ, without_stride(op->terms),
                capped_product(capped_sum(op->first, op->count), sizeof(zk_sparse_term)));
    return check_id("field", op->field, ZK_FIELD_IDS, err);
}

static bool describe_ntt(footprint *touched, const zk_ntt_op *op, zk_error *err)
{
    if (!check_id("field", op->field, ZK_FIELD_IDS, err)) return false;
    const zk_modulus *field = zk_field_of(op->field);
    if (!check_domain(op->log_n, op->root, field, err)) return false;
    touched->batch = op->batch;
    add_operand(touched, "data", WRITTEN, op->data, scalar_bytes(UINT64_C(1) << op->log_n));
    return check_reduced("scale", op->scale, field, err) &&
           check_reduced("input_shift", op->input_shift, field, err) &&
           check_reduced("output_shift", op->output_shift, field, err) &&
           check_id("input_order", op->input_order, ZK_ORDER_BIT_REVERSED + 1, err) &&
           check_id("output_order", op->output_order, ZK_ORDER_BIT_REVERSED + 1, err);
}

static bool describe_prepare(footprint *touched, const zk_prepare_op *op, const zk_device *device,
                             zk_error *err)
{
    if (!check_bases(op->bases, op->first, op->count, device, err)) return false;
    add_operand(touched, "points", READ, without_stride(op->points),
                point_bytes(op->bases->shape.group, op->count));
    return true;
}

static zk_field_id scalar_field_of(const zk_msm_range *range)
{
    return zk_group_of(range->bases->shape.group)->scalar_field;
}

static bool describe_msm(footprint *touched, const zk_msm_op *op, const zk_device *device, zk_error *err)
{
    touched->batch = op->batch;
    static const char *const out_names[] = {"ranges[0].out", "ranges[1].out", "ranges[2].out",
                                            "ranges[3].out"};
    _Static_assert(ZK_COUNT_OF(out_names) == ZK_MAX_MSM_RANGES, "each range has a name");

    if (op->range_count > ZK_MAX_MSM_RANGES)
        return refuse(err, "range_count is %u, expected at most %d", op->range_count, ZK_MAX_MSM_RANGES);
    uint64_t scalars = 0;
    for (unsigned i = 0; i < op->range_count; i++) {
        const zk_msm_range *range = &op->ranges[i];
        if (!check_bases(range->bases, range->first_base, range->count, device, err)) {
            zk_error_context(err, "ranges[%u]", i);
            return false;
        }
        if (scalar_field_of(range) != scalar_field_of(&op->ranges[0]))
            return refuse(err, "ranges[%u] has another scalar field than ranges[0]", i);
        add_operand(touched, out_names[i], WRITTEN, range->out,
                    zk_msm_result_bytes(range->bases->shape.group, op->in_parts));
        scalars = zk_max(scalars, capped_sum(range->first_scalar, range->count));
    }
    add_operand(touched, "scalars", READ, op->scalars, scalar_bytes(scalars));
    return true;
}

static bool describe_gl_ntt(footprint *touched, const zk_gl_ntt_op *op, zk_error *err)
{
    if (op->log_n > ZK_MAX_LOG_DOMAIN)
        return refuse(err, "log_n is %u, expected at most %d", op->log_n, ZK_MAX_LOG_DOMAIN);
    touched->batch = op->batch;
    add_operand(touched, "out", WRITTEN, op->out, sizeof(uint64_t) << op->log_n);
    add_operand(touched, "in", READ_IN_PLACE, op->in, sizeof(uint64_t) << op->log_n);
    return check_id("output_order", op->output_order, ZK_ORDER_BIT_REVERSED + 1, err);
}

static bool describe_absorb(footprint *touched, const zk_absorb_op *op, zk_error *err)
{
    if (op->column_count < 1 || op->column_count > ZK_POSEIDON2_RATE)
        return refuse(err, "column_count is %u, expected 1 to %d", op->column_count, ZK_POSEIDON2_RATE);
    add_operand(touched, "sponges", WRITTEN, without_stride(op->sponges),
                capped_product(op->rows, sizeof(zk_gl_digest)));
    for (unsigned i = 0; i < op->column_count; i++)
        add_operand(touched, "a column", READ, without_stride(op->columns[i]),
                    capped_product(op->rows, sizeof(uint64_t)));
    return true;
}

static bool describe_join(footprint *touched, const zk_join_op *op)
{
    touched->batch = op->batch;
    add_operand(touched, "parents", WRITTEN, op->parents, capped_product(op->count, sizeof(zk_gl_digest)));
    add_operand(touched, "children", READ, op->children, capped_product(op->count, 2 * sizeof(zk_gl_digest)));
    return true;
}

static bool describe_point_scale(footprint *touched, const zk_point_scale_op *op, zk_error *err)
{
    if (!check_id("group", op->group, ZK_GROUP_IDS, err)) return false;
    uint64_t bytes = point_bytes(op->group, op->count);
    add_operand(touched, "out", WRITTEN, without_stride(op->out), bytes);
    add_operand(touched, "points", READ_IN_PLACE, without_stride(op->points), bytes);
    add_operand(touched, "scalars", READ, without_stride(op->scalars), scalar_bytes(op->count));
    return true;
}

static bool describe_point_ntt(footprint *touched, const zk_point_ntt_op *op, zk_error *err)
{
    if (!check_id("group", op->group, ZK_GROUP_IDS, err) ||
        !check_domain(op->log_n, op->root, zk_field_of(zk_group_of(op->group)->scalar_field), err))
        return false;
    uint64_t n = UINT64_C(1) << op->log_n;
    add_operand(touched, "points", WRITTEN, without_stride(op->points), point_bytes(op->group, n));
    return check_id("input_order", op->input_order, ZK_ORDER_BIT_REVERSED + 1, err) &&
           check_span("butterflies", op->first, op->count, op->log_n * n / 2, err);
}

static bool describe(footprint *touched, const zk_op *op, const zk_device *device, zk_error *err)
{
    touched->batch = 1;
    touched->count = 0;
    switch (op->kind) {
    case ZK_OP_COPY:
        return describe_copy(touched, &op->copy, err);
    case ZK_OP_ZERO:
        return describe_zero(touched, &op->zero);
    case ZK_OP_HASH:
        return describe_hash(touched, &op->hash, err);
    case ZK_OP_VECTOR:
        return describe_vector(touched, &op->vector, err);
    case ZK_OP_DIVIDE:
        return describe_divide(touched, &op->divide, err);
    case ZK_OP_WIDEN:
        return describe_widen(touched, &op->widen, err);
    case ZK_OP_PROGRAM:
        return describe_program(touched, &op->program, device, err);
    case ZK_OP_INVERT:
        return describe_invert(touched, &op->invert, err);
    case ZK_OP_SCAN:
        return describe_scan(touched, &op->scan, err);
    case ZK_OP_TALLY:
        return describe_tally(touched, &op->tally, err);
    case ZK_OP_ARRANGE:
        return describe_arrange(touched, &op->arrange, err);
    case ZK_OP_SPARSE:
        return describe_sparse(touched, &op->sparse, err);
    case ZK_OP_NTT:
        return describe_ntt(touched, &op->ntt, err);
    case ZK_OP_PREPARE:
        return describe_prepare(touched, &op->prepare, device, err);
    case ZK_OP_MSM:
        return describe_msm(touched, &op->msm, device, err);
    case ZK_OP_GL_NTT:
        return describe_gl_ntt(touched, &op->gl_ntt, err);
    case ZK_OP_ABSORB:
        return describe_absorb(touched, &op->absorb, err);
    case ZK_OP_JOIN:
        return describe_join(touched, &op->join);
    case ZK_OP_POINT_SCALE:
        return check_is_host(device, err) && describe_point_scale(touched, &op->point_scale, err);
    case ZK_OP_POINT_NTT:
        return check_is_host(device, err) && describe_point_ntt(touched, &op->point_ntt, err);
    case ZK_OP_KINDS:
        break;
    }
    return refuse(err, "kind is %u, expected less than %d", (unsigned)op->kind, ZK_OP_KINDS);
}

/* Operands */

/* One past the last byte that the batch touches. */
static uint64_t end_of(const operand *it)
{
    if (it->batch == 0 || it->bytes == 0) return it->view.offset;
    return capped_sum(capped_sum(it->view.offset, capped_product(it->batch - 1, it->view.stride)), it->bytes);
}

static bool check_operand(const operand *it, bool is_copy, const zk_device *device, zk_error *err)
{
    zk_view view = it->view;
    if (!view.buffer) return refuse(err, "%s has no buffer", it->name);
    if (view.buffer->device != device) return refuse(err, "%s belongs to another device", it->name);
    if (!is_copy && !device->info.is_host && view.buffer->kind != ZK_MEMORY_DEVICE)
        return refuse(err, "%s is host memory: copy it to a buffer on %s first", it->name, device->info.id);
    if (!is_copy && (view.offset | view.stride) % ZK_VIEW_ALIGNMENT != 0)
        return refuse(err, "%s has offset %" PRIu64 " and stride %" PRIu64 ", expected multiples of %d",
                      it->name, view.offset, view.stride, ZK_VIEW_ALIGNMENT);
    if (end_of(it) > view.buffer->bytes)
        return refuse(err,
                      "%s is out of bounds: %" PRIu64 " vectors of %" PRIu64 " bytes with offset %" PRIu64
                      " and stride %" PRIu64 ", in a buffer of %" PRIu64 " bytes",
                      it->name, it->batch, it->bytes, view.offset, view.stride, view.buffer->bytes);
    if (it->role == WRITTEN && it->batch > 1 && view.stride < it->bytes)
        return refuse(err, "%s overlaps itself: its stride is %" PRIu64 ", expected at least %" PRIu64,
                      it->name, view.stride, it->bytes);
    return true;
}

/* Whether any vector of the output has a byte in [start, end). */
static bool writes_within(const operand *output, uint64_t start, uint64_t end)
{
    zk_view view = output->view;
    if (end <= view.offset || start >= end_of(output)) return false;
    if (start < view.offset + output->bytes) return true;
    uint64_t first_ending_later = (start - view.offset - output->bytes) / view.stride + 1;
    return view.offset + first_ending_later * view.stride < end;
}

/* Exact, so that operands may interleave in one buffer. Both are in bounds. */
static bool overlaps(const operand *output, const operand *other)
{
    const uint64_t batch = other->batch;
    zk_view view = other->view;
    if (view.buffer != output->view.buffer || batch == 0 || output->batch == 0 || output->bytes == 0 ||
        other->bytes == 0)
        return false;
    if (!writes_within(output, view.offset, end_of(other))) return false;
    /* With equal strides only the distance between two vectors matters, and the ends see every distance. */
    bool ends_suffice = (view.stride == output->view.stride && batch == output->batch) || view.stride == 0;
    uint64_t step = ends_suffice ? zk_max(batch - 1, 1) : 1;
    for (uint64_t vector = 0; vector < batch; vector += step) {
        uint64_t start = view.offset + vector * view.stride;
        if (writes_within(output, start, start + other->bytes)) return true;
    }
    return false;
}

static bool is_in_place(const operand *output, const operand *input)
{
    return input->role == READ_IN_PLACE && input->view.offset == output->view.offset &&
           (input->batch == 1 || input->view.stride == output->view.stride);
}

static bool check_footprint(const footprint *touched, bool is_copy, const zk_device *device, zk_error *err)
{
    const operand *begin = touched->operands, *end = begin + touched->count;
    for (const operand *it = begin; it < end; it++)
        if (!check_operand(it, is_copy, device, err)) return false;
    for (const operand *output = begin; output < end; output++) {
        if (output->role != WRITTEN) continue;
        for (const operand *other = begin; other < end; other++)
            if (other != output && !is_in_place(output, other) && overlaps(output, other))
                return refuse(err, "%s overlaps %s", output->name, other->name);
    }
    return true;
}

static bool check_scratch(const zk_op *op, const zk_stream *stream, zk_error *err)
{
    uint64_t needed = stream->device->backend->op_scratch(stream->device, op);
    if (needed <= stream->scratch->bytes) return true;
    return refuse(err,
                  "%" PRIu64 " bytes of scratch are needed, but the stream has %" PRIu64
                  ": size it with zk_op_scratch",
                  needed, stream->scratch->bytes);
}

static const char *name_of(zk_op_kind kind)
{
    static const char *const names[ZK_OP_KINDS] = {
        [ZK_OP_COPY] = "copy",
        [ZK_OP_ZERO] = "zero",
        [ZK_OP_HASH] = "hash",
        [ZK_OP_VECTOR] = "vector",
        [ZK_OP_DIVIDE] = "divide",
        [ZK_OP_WIDEN] = "widen",
        [ZK_OP_PROGRAM] = "program",
        [ZK_OP_INVERT] = "invert",
        [ZK_OP_SCAN] = "scan",
        [ZK_OP_TALLY] = "tally",
        [ZK_OP_ARRANGE] = "arrange",
        [ZK_OP_SPARSE] = "sparse",
        [ZK_OP_NTT] = "NTT",
        [ZK_OP_PREPARE] = "prepare",
        [ZK_OP_MSM] = "MSM",
        [ZK_OP_GL_NTT] = "Goldilocks NTT",
        [ZK_OP_ABSORB] = "absorb",
        [ZK_OP_JOIN] = "join",
        [ZK_OP_POINT_SCALE] = "point scale",
        [ZK_OP_POINT_NTT] = "point NTT",
    };
    return (unsigned)kind < ZK_OP_KINDS ? names[kind] : "unknown";
}

zk_status zk_op_check(const zk_op *op, const zk_stream *stream, zk_error *err)
{
    footprint touched;
    if (describe(&touched, op, stream->device, err) &&
        check_footprint(&touched, op->kind == ZK_OP_COPY, stream->device, err) &&
        check_scratch(op, stream, err))
        return ZK_OK;
    zk_error_context(err, "%s operation", name_of(op->kind));
    return ZK_E_MISUSE;
}
