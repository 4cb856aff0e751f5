/* The operations that any cut into spans suits: copy, zero, hash, vector arithmetic, widening and inversion.
 */
#include <string.h>

#include "core/algebra/scalar.h"
#include "cpu_fallback/operations.h"

#define BYTES_AN_ITEM (1 << 20)
#define ELEMENTS_AN_ITEM 8192

/* Part of one vector. */
typedef struct {
    uint64_t vector, first;
    size_t count;
} span;

typedef void span_fn(const zk_cpu *cpu, const zk_op *op, span part);

typedef struct {
    const zk_cpu *cpu;
    const zk_op *op;
    span_fn *fn;
    uint64_t count, total, share;
} span_loop;

/* Items are cut from the batch laid end to end, so that many short vectors make one. */
static void run_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const span_loop *loop = context;
    uint64_t end = zk_min((item + 1) * loop->share, loop->total);
    for (uint64_t at = item * loop->share; at < end;) {
        uint64_t first = at % loop->count, count = zk_min(loop->count - first, end - at);
        loop->fn(loop->cpu, loop->op, (span){at / loop->count, first, count});
        at += count;
    }
}

static void for_each_span(const zk_cpu *cpu, const zk_op *op, span_fn *fn, uint64_t count, uint64_t batch,
                          uint64_t share)
{
    span_loop loop = {cpu, op, fn, count, count * batch, share};
    zk_parallel_for(cpu->threads, zk_div_ceil(loop.total, share), run_item, &loop);
}

static char *bytes_of(zk_view view, span part)
{
    return (char *)zk_view_address(view, part.vector) + part.first;
}

static zk_scalar *elements_of(zk_view view, span part)
{
    return (zk_scalar *)zk_view_address(view, part.vector) + part.first;
}

static void copy_span(const zk_cpu *cpu, const zk_op *op, span part)
{
    (void)cpu;
    memcpy(bytes_of(op->copy.to, part), bytes_of(op->copy.from, part), part.count);
}

static void zero_span(const zk_cpu *cpu, const zk_op *op, span part)
{
    (void)cpu;
    memset(bytes_of(op->zero.to, part), 0, part.count);
}

static void hash_span(const zk_cpu *cpu, const zk_op *op, span part)
{
    const uint8_t *seed = zk_view_address(op->hash.seeds, part.vector);
    cpu->tier->field[op->hash.field]->hash(elements_of(op->hash.out, part), seed, part.first, part.count);
}

/* Sums and differences wait on memory alone, so they have no kernels. */
static void vector_span(const zk_cpu *cpu, const zk_op *op, span part)
{
    const zk_vector_op *vector = &op->vector;
    const zk_modulus *field = zk_field_of(vector->field);
    const zk_scalar *a = elements_of(vector->a, part), *b = elements_of(vector->b, part);
    zk_scalar *out = elements_of(vector->out, part);
    switch (vector->kind) {
    case ZK_VECTOR_ADD:
        for (size_t i = 0; i < part.count; i++) out[i] = zk_scalar_add(a[i], b[i], field);
        break;
    case ZK_VECTOR_SUB:
        for (size_t i = 0; i < part.count; i++) out[i] = zk_scalar_sub(a[i], b[i], field);
        break;
    case ZK_VECTOR_MUL:
        cpu->tier->field[vector->field]->multiply(out, a, b, part.count);
        break;
    }
}

/* Shoup's product of a word and the radix, in 9 multiplies. As 2^64 R = q p + r, the quotient q that it needs
 * is -r / p mod 2^64. */
ZK_INLINE void widen_words(zk_scalar *out, const char *integers, size_t count, unsigned width,
                           const zk_modulus *field)
{
    const zk_modulus m = *field;
    const uint64_t over_p = zk_scalar_from_integer((zk_scalar){{0, 1}}, field).word[0] * m.negated_inverse;
    for (size_t i = 0; i < count; i++) {
        uint64_t integer = 0;
        memcpy(&integer, integers + i * width, width);
        const uint64_t quotient = (uint64_t)((zk_u128)integer * over_p >> 64);
        zk_scalar product, multiple;
        uint64_t carries[2] = {0};
        ZK_UNROLL
        for (unsigned j = 0; j < ZK_SCALAR_WORDS; j++) {
            product.word[j] = zk_multiply_add(integer, m.one[j], 0, &carries[0]);
            multiple.word[j] = zk_multiply_add(quotient, m.p[j], 0, &carries[1]);
        }
        zk_words_sub(product.word, product.word, multiple.word, ZK_SCALAR_WORDS);
        zk_words_sub_mod(out[i].word, product.word, m.p, m.p, ZK_SCALAR_WORDS);
    }
}

static void widen_span(const zk_cpu *cpu, const zk_op *op, span part)
{
    const zk_widen_op *widen = &op->widen;
    const zk_modulus *field = zk_field_of(widen->field);
    const char *integers = (const char *)zk_view_address(widen->integers, 0) + part.first * widen->width;
    zk_scalar *out = elements_of(widen->out, part);
    switch (widen->width) {
    case 1:
        widen_words(out, integers, part.count, 1, field);
        break;
    case 2:
        widen_words(out, integers, part.count, 2, field);
        break;
    case 4:
        widen_words(out, integers, part.count, 4, field);
        break;
    case 8:
        widen_words(out, integers, part.count, 8, field);
        break;
    case 16:
        for (size_t i = 0; i < part.count; i++) {
            out[i] = (zk_scalar){{0}};
            memcpy(&out[i], integers + 16 * i, 16);
        }
        cpu->tier->field[widen->field]->from_integers(out, out, part.count);
        break;
    default:
        cpu->tier->field[widen->field]->from_integers(out, elements_of(widen->integers, part), part.count);
    }
}

static void invert_span(const zk_cpu *cpu, const zk_op *op, span part)
{
    const zk_invert_op *invert = &op->invert;
    cpu->tier->field[invert->field]->invert_all(elements_of(invert->out, part), elements_of(invert->in, part),
                                                part.count);
}

void zk_cpu_copy(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    for_each_span(cpu, op, copy_span, op->copy.bytes, op->copy.batch, BYTES_AN_ITEM);
}

void zk_cpu_zero(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    for_each_span(cpu, op, zero_span, op->zero.bytes, op->zero.batch, BYTES_AN_ITEM);
}

void zk_cpu_hash(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    for_each_span(cpu, op, hash_span, op->hash.count, op->hash.batch, ELEMENTS_AN_ITEM);
}

void zk_cpu_vector(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    for_each_span(cpu, op, vector_span, op->vector.count, op->vector.batch, ELEMENTS_AN_ITEM);
}

void zk_cpu_widen(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    for_each_span(cpu, op, widen_span, op->widen.count, 1, ELEMENTS_AN_ITEM);
}

void zk_cpu_invert(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    (void)scratch;
    for_each_span(cpu, op, invert_span, op->invert.count, 1, ELEMENTS_AN_ITEM);
}
