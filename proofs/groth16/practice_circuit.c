#include "proofs/groth16/practice_circuit.h"

#include "runtime/selftest/reference.h"

enum { MATRIX_A, MATRIX_B };

/* Of made-up numbers; the trapdoor has one of its own. */
enum { INPUTS_SEQUENCE = 1600, CHOICES_SEQUENCE, FACTORS_SEQUENCE };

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

static void make_dense_row(zk_practice_row *out, uint64_t row, zk_scalar choices, const zk_modulus *field)
{
    const uint64_t own = ZK_PRACTICE_FIRST_DEFINED + row;
    const uint64_t wires[ZK_PRACTICE_MOST_TERMS] = {
        0,
        some_wire_before(own, choices.word[0]),
        own - 1,
        allowed_in_b(some_wire_before(own, choices.word[1])),
        allowed_in_b(own - 1),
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

/* For bits x and y, (x - 1/2)(1 - 2y) + 1/2 is x xor y. Half the rows negate it. */
static void make_xor_row(zk_practice_row *out, uint64_t row, zk_scalar choices, const zk_modulus *field)
{
    const uint64_t own = ZK_PRACTICE_FIRST_DEFINED + row;
    const zk_scalar one = zk_scalar_one(field), half = one_half(field);
    const zk_scalar sign = choices.word[0] & 1 ? one : zk_scalar_neg(one, field);
    add_term(out, row, MATRIX_A, 0, zk_scalar_neg(half, field));
    add_term(out, row, MATRIX_A, own - 1, one);
    add_term(out, row, MATRIX_B, 0, sign);
    add_term(out, row, MATRIX_B, allowed_in_b(own - 2),
             zk_scalar_neg(zk_scalar_add(sign, sign, field), field));
    out->offset = half;
}

zk_practice_row zk_practice_row_at(zk_practice_shape shape, uint64_t row)
{
    const zk_modulus *field = zk_scalar_field_of(shape.curve);
    zk_practice_row out = {.defines_a_wire = row < constraint_count(shape)};
    if (!out.defines_a_wire)
        add_term(&out, row, MATRIX_A, row - constraint_count(shape), zk_scalar_one(field));
    else if (shape.witness == ZK_WITNESS_BITS)
        make_xor_row(&out, row, zk_sample_scalar(field, CHOICES_SEQUENCE, row), field);
    else
        make_dense_row(&out, row, zk_sample_scalar(field, CHOICES_SEQUENCE, row), field);
    return out;
}

uint64_t zk_practice_term_count(zk_practice_shape shape)
{
    return constraint_count(shape) * zk_practice_row_at(shape, 0).term_count + ZK_PRACTICE_FIRST_DEFINED;
}

static zk_scalar defined_value(const zk_practice_witness *witness, const zk_modulus *field)
{
    const zk_practice_row row = zk_practice_row_at(witness->shape, witness->wire - ZK_PRACTICE_FIRST_DEFINED);
    zk_scalar sums[2] = {0};
    for (const zk_sparse_term *term = row.terms; term < row.terms + row.term_count; term++) {
        zk_scalar product = term->factor;
        if (term->column != 0)
            product = zk_scalar_mul(product, witness->recent[term->column % ZK_PRACTICE_REACH], field);
        sums[term->vector] = zk_scalar_add(sums[term->vector], product, field);
    }
    return zk_scalar_add(zk_scalar_mul(sums[MATRIX_A], sums[MATRIX_B], field), row.offset, field);
}

zk_scalar zk_practice_next_value(zk_practice_witness *witness)
{
    const zk_modulus *field = zk_scalar_field_of(witness->shape.curve);
    zk_scalar value = zk_scalar_one(field);
    if (witness->wire >= ZK_PRACTICE_FIRST_DEFINED)
        value = defined_value(witness, field);
    else if (witness->wire > 0 && witness->shape.witness == ZK_WITNESS_DENSE)
        value = zk_sample_scalar(field, INPUTS_SEQUENCE, witness->wire);
    witness->recent[witness->wire++ % ZK_PRACTICE_REACH] = value;
    return zk_scalar_to_integer(value, field);
}
