#include "proofs/groth16/practice_circuit.h"

#include "runtime/selftest/reference.h"

enum { MATRIX_A, MATRIX_B };

/* Of made-up numbers; the trapdoor has one of its own. */
enum { VALUES_SEQUENCE = 1600, CHOICES_SEQUENCE, FACTORS_SEQUENCE };

static uint64_t constraint_count(zk_practice_shape shape)
{
    return (UINT64_C(1) << shape.log_n) - ZK_PRACTICE_FIRST_DEFINED;
}

static void add_term(zk_practice_row *out, uint64_t row, uint32_t matrix, uint64_t wire, zk_scalar factor)
{
    out->terms[out->term_count++] = (zk_sparse_term){matrix, (uint32_t)row, (uint32_t)wire, factor};
}

/* This wire, or else the one before it. */
static uint64_t allowed_in_b(uint64_t wire)
{
    return wire - (wire % 3 == 0);
}

/* Between 2 and ZK_PRACTICE_REACH - 1 wires before, and not wire 0. */
static uint64_t some_wire_before(uint64_t wire, uint64_t choice)
{
    return wire - 2 - choice % zk_min(wire - 2, ZK_PRACTICE_REACH - 2);
}

/* The run's number is reversed. Flipping the second bit keeps the wire apart from the row's own, and from the
 * other one of an xor. */
uint64_t zk_practice_far(zk_practice_shape shape, uint64_t index)
{
    const unsigned run_bits = zk_bit_length(ZK_PRACTICE_FAR_RUN - 1);
    if (shape.log_n > run_bits)
        index = zk_reverse_bits(index >> run_bits, shape.log_n - run_bits) << run_bits |
                index % ZK_PRACTICE_FAR_RUN;
    return index ^ 2;
}

static zk_scalar dense_value(uint64_t wire, const zk_modulus *field)
{
    return wire == 0 ? zk_scalar_one(field) : zk_sample_scalar(field, VALUES_SEQUENCE, wire);
}

static bool bit_value(uint64_t wire, const zk_modulus *field)
{
    return wire == 0 || (dense_value(wire, field).word[0] & 1);
}

zk_scalar zk_practice_value(zk_practice_shape shape, uint64_t wire)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    if (shape.witness == ZK_WITNESS_DENSE) return dense_value(wire, field);
    return bit_value(wire, field) ? zk_scalar_one(field) : (zk_scalar){{0}};
}

static void make_dense_row(zk_practice_row *out, uint64_t row, uint64_t far, const zk_modulus *field)
{
    const uint64_t own = ZK_PRACTICE_FIRST_DEFINED + row,
                   choice = zk_sample_scalar(field, CHOICES_SEQUENCE, row).word[0];
    const uint64_t wires[ZK_PRACTICE_MOST_TERMS] = {
        0, far, own - 1, allowed_in_b(some_wire_before(own, choice)), allowed_in_b(own - 1),
    };
    for (unsigned i = 0; i < ZK_PRACTICE_MOST_TERMS; i++)
        add_term(out, row, i < 3 ? MATRIX_A : MATRIX_B, wires[i],
                 zk_sample_scalar(field, FACTORS_SEQUENCE, row * ZK_PRACTICE_MOST_TERMS + i));
}

/* In Montgomery form it is 2^255, reduced. */
static zk_scalar one_half(const zk_modulus *field)
{
    return zk_scalar_mul(zk_scalar_one(field), (zk_scalar){{[ZK_SCALAR_WORDS - 1] = UINT64_C(1) << 63}},
                         field);
}

/* For bits x and y, (x - 1/2)(1 - 2y) + 1/2 is x xor y. A row negates it if its own wire has the other value.
 */
static void make_xor_row(zk_practice_row *out, uint64_t row, uint64_t x, const zk_modulus *field)
{
    const uint64_t own = ZK_PRACTICE_FIRST_DEFINED + row, y = allowed_in_b(own - 2);
    const bool negates = bit_value(x, field) ^ bit_value(y, field) ^ bit_value(own, field);
    const zk_scalar one = zk_scalar_one(field), half = one_half(field);
    const zk_scalar sign = negates ? zk_scalar_neg(one, field) : one;
    add_term(out, row, MATRIX_A, 0, zk_scalar_neg(half, field));
    add_term(out, row, MATRIX_A, x, one);
    add_term(out, row, MATRIX_B, 0, sign);
    add_term(out, row, MATRIX_B, y, zk_scalar_neg(zk_scalar_add(sign, sign, field), field));
}

zk_practice_row zk_practice_row_at(zk_practice_shape shape, uint64_t row)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    zk_practice_row out = {.defines_a_wire = row < constraint_count(shape)};
    if (!out.defines_a_wire)
        add_term(&out, row, MATRIX_A, row - constraint_count(shape), zk_scalar_one(field));
    else if (shape.witness == ZK_WITNESS_BITS)
        make_xor_row(&out, row, zk_practice_far(shape, row), field);
    else
        make_dense_row(&out, row, zk_practice_far(shape, row), field);
    return out;
}

uint64_t zk_practice_term_count(zk_practice_shape shape)
{
    return constraint_count(shape) * zk_practice_row_at(shape, 0).term_count + ZK_PRACTICE_FIRST_DEFINED;
}

zk_scalar zk_practice_offset(zk_practice_shape shape, const zk_practice_row *row)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    zk_scalar sums[2] = {0};
    for (const zk_sparse_term *term = row->terms; term < row->terms + row->term_count; term++) {
        const zk_scalar product = zk_scalar_mul(term->factor, zk_practice_value(shape, term->column), field);
        sums[term->vector] = zk_scalar_add(sums[term->vector], product, field);
    }
    return zk_scalar_sub(zk_practice_value(shape, ZK_PRACTICE_FIRST_DEFINED + row->terms[0].row),
                         zk_scalar_mul(sums[MATRIX_A], sums[MATRIX_B], field), field);
}
