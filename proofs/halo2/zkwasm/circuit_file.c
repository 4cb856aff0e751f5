#include "proofs/halo2/zkwasm/circuit_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/ranges.h"
#include "proofs/halo2/builder.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/points.h"

#define WORD sizeof(uint32_t)
#define MAX_QUERIES (1U << 16)
#define MAX_GATES (1U << 18)
#define MAX_DEPTH (1U << 20) /* of an expression */
#define MAX_NAME_BYTES 48
#define REMEDY "it is damaged, or is not a circuit file of zkWasm's with logup and shuffles"

typedef struct {
    void *items;
    uint32_t count, capacity;
} list;

/* The first failure stays. Every read after it gives zeros, and every loop ends. */
typedef struct {
    const zk_source *source;
    uint64_t at, buffer_at, buffer_end;
    uint8_t buffer[4096];
    zk_status status;
    zk_error *err;

    zk_halo2_builder builder;
    list queries, permuted, logups, shuffles, unblinded, gates, gate_names, operators;
    uint32_t first_query[ZK_HALO2_COLUMN_KINDS], query_counts[ZK_HALO2_COLUMN_KINDS];
} parser;

/* Bytes and lists */

static void expect(parser *in, bool holds, const char *what)
{
    if (!holds && in->status == ZK_OK)
        in->status =
            zk_fail(in->err, ZK_E_INPUT, "expected %s before byte %" PRIu64 ": " REMEDY, what, in->at);
}

static void skip(parser *in, uint64_t size)
{
    if (in->status != ZK_OK) return;
    if (size <= in->source->size - in->at)
        in->at += size;
    else
        in->status =
            zk_fail(in->err, ZK_E_INPUT,
                    "it has %" PRIu64 " bytes, expected at least %" PRIu64 ": it is cut short, or " REMEDY,
                    in->source->size, in->at + size);
}

/* Needs size <= sizeof in->buffer. */
static void take(void *out, parser *in, size_t size)
{
    const uint64_t at = in->at;
    skip(in, size);
    if (in->status == ZK_OK && in->at > in->buffer_end) {
        in->buffer_at = at;
        in->buffer_end = zk_min(at + sizeof in->buffer, in->source->size);
        in->status = zk_source_read(in->buffer, in->source, at, in->buffer_end - at, in->err);
    }
    if (in->status == ZK_OK)
        memcpy(out, in->buffer + (at - in->buffer_at), size);
    else
        memset(out, 0, size);
}

static uint32_t take_word(parser *in)
{
    uint32_t word;
    take(&word, in, sizeof word);
    return word;
}

static void skip_list(parser *in, size_t item_words)
{
    skip(in, (uint64_t)take_word(in) * item_words * WORD);
}

static bool goes_on(const parser *in, uint32_t index, uint32_t count)
{
    return index < count && in->status == ZK_OK;
}

static void check_limit(parser *in, uint64_t count, uint32_t most, const char *name)
{
    if (count > most && in->status == ZK_OK)
        in->status = zk_fail(in->err, ZK_E_INPUT, "it has more than %u %s, which is the limit, or " REMEDY,
                             most, name);
}

/* `items` is NULL or an earlier result, which a failure leaves as it is. */
static void *resize(parser *in, void *items, size_t count, size_t item_size)
{
    if (in->status != ZK_OK) return items;
    void *resized = reallocarray(items, zk_max(count, 1), item_size);
    if (!resized) in->status = zk_fail(in->err, ZK_E_NOMEM, "out of memory for a constraint system");
    return resized ? resized : items;
}

static void append(parser *in, list *to, const void *item, size_t size, uint32_t most, const char *name)
{
    check_limit(in, to->count + 1, most, name);
    if (to->count == to->capacity)
        to->items = resize(in, to->items, to->capacity = 2 * to->capacity + 16, size);
    if (in->status == ZK_OK) memcpy((uint8_t *)to->items + to->count++ * size, item, size);
}

/* Expressions are in prefix form, but a factor comes after what it scales. */

enum { CONSTANT, FIXED, ADVICE, INSTANCE, NEGATED, SUM, PRODUCT, SCALED };

typedef struct {
    uint32_t code;
    bool has_left;
    zk_halo2_operand left;
} open_operator;

static zk_halo2_operand take_constant(parser *in)
{
    uint8_t bytes[sizeof(zk_scalar)];
    zk_scalar value;
    take(bytes, in, sizeof bytes);
    expect(in, zk_bn254_fr_from_bytes(&value, bytes), "a constant below the modulus");
    return zk_halo2_build_constant(&in->builder, in->status == ZK_OK ? value : fr_zero());
}

static zk_halo2_operand take_leaf(parser *in, uint32_t code)
{
    if (code == CONSTANT) return take_constant(in);
    const unsigned kind = code == FIXED    ? ZK_HALO2_FIXED
                          : code == ADVICE ? ZK_HALO2_ADVICE
                                           : ZK_HALO2_INSTANCE;
    const uint32_t index = take_word(in), column = take_word(in), rotation = take_word(in);
    const uint32_t query = in->first_query[kind] + index;
    const zk_halo2_query *queries = in->queries.items;
    expect(in,
           index < in->query_counts[kind] && queries[query].column == column &&
               queries[query].rotation == (int32_t)rotation,
           "a query that is listed");
    return zk_halo2_build_query(&in->builder, query);
}

/* Applies each open operator whose last operand is `term`, or a result of it. Gives whether none is left. */
static bool close_operators(parser *in, zk_halo2_operand *term)
{
    for (; in->operators.count > 0; in->operators.count--) {
        open_operator *last = (open_operator *)in->operators.items + in->operators.count - 1;
        if (last->code == NEGATED) {
            *term = zk_halo2_build_negate(*term);
        } else if (last->code == SCALED) {
            *term = zk_halo2_build_multiply(&in->builder, *term, take_constant(in));
        } else if (last->has_left) {
            *term = (last->code == SUM ? zk_halo2_build_add : zk_halo2_build_multiply)(&in->builder,
                                                                                       last->left, *term);
        } else {
            *last = (open_operator){last->code, true, *term};
            return false;
        }
    }
    return true;
}

static zk_halo2_operand take_expression(parser *in)
{
    zk_halo2_operand term = {0};
    while (in->status == ZK_OK) {
        const open_operator next = {.code = take_word(in)};
        expect(in, next.code <= SCALED, "an expression's code from 0 to 7");
        if (next.code >= NEGATED) {
            append(in, &in->operators, &next, sizeof next, MAX_DEPTH, "levels in an expression");
            continue;
        }
        term = take_leaf(in, next.code);
        if (close_operators(in, &term)) break;
    }
    return term;
}

/* A list of expressions, folded by Horner's rule in theta. Gives the instruction. */
static uint32_t take_tuple(parser *in)
{
    zk_halo2_operand folded = zk_halo2_build_constant(&in->builder, fr_zero());
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) {
        if (i > 0) folded = zk_halo2_build_multiply(&in->builder, folded, zk_halo2_build_theta(&in->builder));
        folded = zk_halo2_build_add(&in->builder, folded, take_expression(in));
    }
    return zk_halo2_build_instruction(&in->builder, folded);
}

/* The constraint system, in the file's order */

static void take_figures(zk_halo2_circuit *circuit, parser *in)
{
    uint32_t *columns = circuit->column_counts;
    circuit->dialect = ZK_HALO2_ZKWASM;
    circuit->degree = take_word(in);
    circuit->log_n = take_word(in);
    expect(in, circuit->degree <= ZK_HALO2_MAX_DEGREE && circuit->log_n < ZK_HALO2_MAX_LOG_EXTENDED,
           "a degree and k");
    columns[ZK_HALO2_ADVICE] = take_word(in);
    columns[ZK_HALO2_INSTANCE] = take_word(in);
    skip(in, WORD); /* the selectors, which have become fixed columns */
    columns[ZK_HALO2_FIXED] = take_word(in);
    for (size_t kind = 0; kind < ZK_HALO2_COLUMN_KINDS; kind++)
        check_limit(in, columns[kind], ZK_HALO2_MAX_COLUMNS, "columns of a kind");

    /* Two more than the most points at which a column is opened; a running product is opened at three. */
    uint64_t most_queries = 3;
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++)
        most_queries = zk_max(most_queries, take_word(in));
    circuit->blinding_rows = (uint32_t)zk_min(most_queries + 2, UINT32_MAX);
    skip_list(in, 1); /* each selector's column */
    skip_list(in, 1); /* the columns of constants */
}

static void take_queries(parser *in, zk_halo2_column_kind kind)
{
    in->first_query[kind] = in->queries.count;
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) {
        const uint32_t column = take_word(in);
        const zk_halo2_query query = {kind, column, (int32_t)take_word(in)};
        append(in, &in->queries, &query, sizeof query, MAX_QUERIES, "queries");
    }
    in->query_counts[kind] = in->queries.count - in->first_query[kind];
}

/* The file numbers the kinds of column as we do. */
static void take_permuted(parser *in)
{
    const zk_halo2_query *queries = in->queries.items;
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) {
        const uint32_t column = take_word(in);
        const zk_halo2_query wanted = {take_word(in), column, 0};
        uint32_t query = 0;
        while (query < in->queries.count && memcmp(&queries[query], &wanted, sizeof wanted) != 0) query++;
        expect(in, query < in->queries.count, "a permuted column that has a query");
        append(in, &in->permuted, &query, sizeof query, ZK_HALO2_MAX_COLUMNS, "permuted columns");
    }
}

static uint32_t take_group_size(parser *in)
{
    const uint32_t size = take_word(in);
    expect(in, size > 0, "a group that is not empty");
    return size;
}

/* A table comes after its groups of inputs. */
static void take_logup(parser *in)
{
    const uint32_t first = in->logups.count;
    for (uint32_t group = 0, groups = take_group_size(in); goes_on(in, group, groups); group++)
        for (uint32_t i = 0, count = take_group_size(in); goes_on(in, i, count); i++) {
            const zk_halo2_grouped_pair pair = {take_tuple(in), 0,
                                                i > 0       ? ZK_HALO2_SAME_GROUP
                                                : group > 0 ? ZK_HALO2_NEW_GROUP
                                                            : ZK_HALO2_NEW_TABLE};
            append(in, &in->logups, &pair, sizeof pair, ZK_HALO2_MAX_COLUMNS, "logup inputs");
        }
    const uint32_t table = take_tuple(in);
    zk_halo2_grouped_pair *pairs = in->logups.items;
    for (uint32_t i = first; i < in->logups.count; i++) pairs[i].table = table;
}

static void take_shuffle_group(parser *in)
{
    for (uint32_t i = 0, count = take_group_size(in); goes_on(in, i, count); i++) {
        const uint32_t input = take_tuple(in);
        const zk_halo2_grouped_pair pair = {input, take_tuple(in),
                                            i > 0 ? ZK_HALO2_SAME_GROUP : ZK_HALO2_NEW_GROUP};
        append(in, &in->shuffles, &pair, sizeof pair, ZK_HALO2_MAX_COLUMNS, "shuffles");
    }
}

/* Other proofs must commit to the same values, so such a column is not blinded. */
static void take_named_column(parser *in)
{
    skip(in, take_word(in));
    const uint32_t column = take_word(in);
    append(in, &in->unblinded, &column, sizeof column, ZK_HALO2_MAX_COLUMNS, "named columns");
}

/* Each of its polynomials is a gate of ours. The file has no names, so they are made of its numbers. */
static void take_gate(parser *in, uint32_t number)
{
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) {
        const uint32_t gate = zk_halo2_build_instruction(&in->builder, take_expression(in));
        append(in, &in->gates, &gate, sizeof gate, MAX_GATES, "polynomials in its gates");
        char name[MAX_NAME_BYTES];
        const int length = snprintf(name, sizeof name, "zkWasm's gate %u, polynomial %u", number, i);
        for (int at = 0; at <= length; at++)
            append(in, &in->gate_names, &name[at], 1, MAX_GATES * MAX_NAME_BYTES, "bytes of names");
    }
    skip_list(in, 3); /* the cells that it reads */
}

static void take_system(zk_halo2_circuit *circuit, parser *in)
{
    take_figures(circuit, in);
    take_queries(in, ZK_HALO2_ADVICE);
    take_queries(in, ZK_HALO2_INSTANCE);
    take_queries(in, ZK_HALO2_FIXED);
    take_permuted(in);
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) take_logup(in);
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) take_shuffle_group(in);
    skip_list(in, 5); /* range checks, which are among the gates and the shuffles too */
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) take_named_column(in);
    for (uint32_t i = 0, count = take_word(in); goes_on(in, i, count); i++) take_gate(in, i);
}

static void *hand_over(uint32_t *count, const list *from)
{
    *count = from->count;
    return from->items;
}

static void read_system(zk_halo2_circuit *circuit, parser *in)
{
    zk_halo2_builder_init(&in->builder);
    take_system(circuit, in);
    free(in->operators.items);
    circuit->queries = hand_over(&circuit->query_count, &in->queries);
    circuit->permuted = hand_over(&circuit->permuted_count, &in->permuted);
    circuit->logups = hand_over(&circuit->logup_count, &in->logups);
    circuit->shuffles = hand_over(&circuit->shuffle_count, &in->shuffles);
    circuit->unblinded = hand_over(&circuit->unblinded_count, &in->unblinded);
    circuit->gates = hand_over(&circuit->gate_count, &in->gates);
    circuit->gate_names = hand_over(&circuit->gate_names_size, &in->gate_names);
    const zk_status status =
        zk_halo2_builder_finish(&circuit->program, &in->builder, in->status == ZK_OK ? in->err : NULL);
    if (in->status == ZK_OK) in->status = status;

    const uint32_t advice_count = circuit->column_counts[ZK_HALO2_ADVICE];
    circuit->advice_phases = resize(in, NULL, advice_count, sizeof *circuit->advice_phases);
    if (in->status != ZK_OK) return;
    memset(circuit->advice_phases, 0, advice_count * sizeof *circuit->advice_phases);
    in->status = zk_halo2_circuit_check(circuit, in->err);
}

/* The rest of the file */

static zk_bn254_g1_affine *take_commitments(parser *in, uint32_t count)
{
    static const uint8_t infinity[ZK_HALO2_COMPRESSED_BYTES];
    zk_bn254_g1_affine *points = resize(in, NULL, count, sizeof *points);
    for (uint32_t i = 0; goes_on(in, i, count); i++) {
        uint8_t bytes[sizeof infinity];
        take(bytes, in, sizeof bytes);
        points[i] = (zk_bn254_g1_affine){0};
        expect(in, memcmp(bytes, infinity, sizeof bytes) == 0 || !zk_halo2_read_compressed(&points[i], bytes),
               "a commitment on the curve");
    }
    return points;
}

typedef struct {
    uint32_t column, row;
} cell;

static void find_columns(zk_zkwasm_circuit *out, parser *in)
{
    const zk_halo2_circuit *circuit = &out->vkey.circuit;
    const uint32_t fixed_count = circuit->column_counts[ZK_HALO2_FIXED];
    const uint64_t n = UINT64_C(1) << circuit->log_n;
    expect(in, take_word(in) == fixed_count, "the number of fixed columns");
    out->fixed_at = in->at;
    for (uint32_t i = 0; goes_on(in, i, fixed_count); i++) {
        expect(in, take_word(in) == n, "a fixed column of 2^k rows");
        skip(in, n * sizeof(zk_scalar));
    }
    expect(in, take_word(in) == circuit->permuted_count, "the number of permuted columns");
    for (uint32_t i = 0; goes_on(in, i, circuit->permuted_count); i++)
        expect(in, take_word(in) == n, "a permuted column of 2^k rows");
    out->cells_at = in->at;
    skip(in, circuit->permuted_count * n * sizeof(cell));
    if (in->status == ZK_OK && in->at != in->source->size)
        in->status = zk_fail(in->err, ZK_E_INPUT, "it has %" PRIu64 " bytes, expected %" PRIu64 ": " REMEDY,
                             in->source->size, in->at);
}

zk_status zk_zkwasm_circuit_read(zk_zkwasm_circuit *out, const zk_source *source, zk_error *err)
{
    *out = (zk_zkwasm_circuit){.source = source};
    if (source->is_stream)
        return zk_fail(err, ZK_E_INPUT, "it is a pipe or the like, expected a regular file");
    parser in = {.source = source, .err = err};
    zk_halo2_circuit *circuit = &out->vkey.circuit;
    read_system(circuit, &in);
    out->vkey.fixed_commitments = take_commitments(&in, circuit->column_counts[ZK_HALO2_FIXED]);
    out->vkey.sigma_commitments = take_commitments(&in, circuit->permuted_count);
    if (in.status == ZK_OK) find_columns(out, &in);
    return in.status;
}

void zk_zkwasm_circuit_free(zk_zkwasm_circuit *circuit)
{
    const zk_halo2_circuit *it = &circuit->vkey.circuit;
    void *arrays[] = {it->advice_phases,
                      it->queries,
                      it->program.instructions,
                      it->program.constants,
                      it->gates,
                      it->permuted,
                      it->logups,
                      it->shuffles,
                      it->unblinded,
                      it->gate_names,
                      circuit->vkey.fixed_commitments,
                      circuit->vkey.sigma_commitments};
    for (size_t i = 0; i < ZK_COUNT_OF(arrays); i++) free(arrays[i]);
    *circuit = (zk_zkwasm_circuit){0};
}

/* Columns */

static zk_status read_fixed(zk_scalar *out, const zk_zkwasm_circuit *file, uint32_t column, zk_error *err)
{
    const uint64_t n = UINT64_C(1) << file->vkey.circuit.log_n, size = n * sizeof *out;
    zk_status status =
        zk_source_read(out, file->source, file->fixed_at + column * (WORD + size) + WORD, size, err);
    for (uint32_t row = 0; status == ZK_OK && row < n; row++)
        if (!zk_is_reduced(&out[row], &zk_bn254_fr_modulus))
            status = zk_fail(err, ZK_E_INPUT, "row %u of fixed column %u is not below the modulus: " REMEDY,
                             row, column);
    return status;
}

static void fill_powers(zk_scalar *out, zk_scalar base, size_t count)
{
    for (size_t i = 0; i < count; i++) out[i] = i > 0 ? fr_mul(out[i - 1], base) : fr_one();
}

/* A cell's label is delta^column omega^row. The row is cut in two, so that the tables of powers are small. */
static zk_status read_sigma(zk_scalar *out, const zk_zkwasm_circuit *file, uint32_t column, zk_error *err)
{
    const zk_halo2_circuit *circuit = &file->vkey.circuit;
    const uint64_t n = UINT64_C(1) << circuit->log_n, half = UINT64_C(1) << (circuit->log_n + 1) / 2;
    zk_scalar *low = malloc((2 * half + circuit->permuted_count) * sizeof *low);
    if (!low) return zk_fail(err, ZK_E_NOMEM, "out of memory for the labels of cells");
    zk_scalar *high = low + half, *deltas = high + half;
    fill_powers(low, zk_halo2_root(circuit->log_n), half);
    fill_powers(high, fr_pow(zk_halo2_root(circuit->log_n), half), half);
    fill_powers(deltas, zk_halo2_delta(), circuit->permuted_count);

    /* The cells are read into the start of `out`, and so are replaced from the last one down. */
    zk_status status =
        zk_source_read(out, file->source, file->cells_at + column * n * sizeof(cell), n * sizeof(cell), err);
    for (uint64_t row = n; status == ZK_OK && row-- > 0;) {
        cell to;
        memcpy(&to, (uint8_t *)out + row * sizeof to, sizeof to);
        if (to.column < circuit->permuted_count && to.row < n)
            out[row] = fr_mul(deltas[to.column], fr_mul(high[to.row / half], low[to.row % half]));
        else
            status = zk_fail(err, ZK_E_INPUT,
                             "row %" PRIu64
                             " of permuted column %u is sent to a cell that does not exist: " REMEDY,
                             row, column);
    }
    free(low);
    return status;
}

zk_status zk_zkwasm_circuit_column(zk_scalar *out, const zk_zkwasm_circuit *circuit, uint32_t column,
                                   zk_error *err)
{
    const uint32_t fixed_count = circuit->vkey.circuit.column_counts[ZK_HALO2_FIXED];
    return column < fixed_count ? read_fixed(out, circuit, column, err)
                                : read_sigma(out, circuit, column - fixed_count, err);
}
