#include "proofs/groth16/practice_circuit.h"

#include "runtime/selftest/reference.h"

enum { MATRIX_A, MATRIX_B };

/* Of made-up numbers; the trapdoor has one of its own. */
enum { INPUTS_SEQUENCE = 1600, CHOICES_SEQUENCE, FACTORS_SEQUENCE };

static zk_bn254_fr sample(uint64_t sequence, uint64_t index)
{
    return zk_sample_scalar(&zk_bn254_fr_modulus, sequence, index);
}

static uint64_t constraint_count(zk_practice_shape shape)
{
    return (UINT64_C(1) << shape.log_n) - ZK_PRACTICE_FIRST_DEFINED;
}

static void add_term(zk_practice_row *out, uint64_t row, uint32_t matrix, uint64_t wire, zk_bn254_fr factor)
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

static void make_dense_row(zk_practice_row *out, uint64_t row, zk_scalar choices)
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
                 sample(FACTORS_SEQUENCE, row * ZK_PRACTICE_MOST_TERMS + i));
}

/* In Montgomery form it is 2^255, reduced. */
static zk_bn254_fr one_half(void)
{
    return zk_bn254_fr_mul(zk_bn254_fr_one(), (zk_bn254_fr){{[ZK_SCALAR_WORDS - 1] = UINT64_C(1) << 63}});
}

/* For bits x and y, (x - 1/2)(1 - 2y) + 1/2 is x xor y. Half the rows negate it. */
static void make_xor_row(zk_practice_row *out, uint64_t row, zk_scalar choices)
{
    const uint64_t own = ZK_PRACTICE_FIRST_DEFINED + row;
    const zk_bn254_fr one = zk_bn254_fr_one(), half = one_half();
    const zk_bn254_fr sign = choices.word[0] & 1 ? one : zk_bn254_fr_neg(one);
    add_term(out, row, MATRIX_A, 0, zk_bn254_fr_neg(half));
    add_term(out, row, MATRIX_A, own - 1, one);
    add_term(out, row, MATRIX_B, 0, sign);
    add_term(out, row, MATRIX_B, allowed_in_b(own - 2), zk_bn254_fr_neg(zk_bn254_fr_twice(sign)));
    out->offset = half;
}

zk_practice_row zk_practice_row_at(zk_practice_shape shape, uint64_t row)
{
    zk_practice_row out = {.defines_a_wire = row < constraint_count(shape)};
    if (!out.defines_a_wire)
        add_term(&out, row, MATRIX_A, row - constraint_count(shape), zk_bn254_fr_one());
    else if (shape.witness == ZK_WITNESS_BITS)
        make_xor_row(&out, row, sample(CHOICES_SEQUENCE, row));
    else
        make_dense_row(&out, row, sample(CHOICES_SEQUENCE, row));
    return out;
}

uint64_t zk_practice_term_count(zk_practice_shape shape)
{
    return constraint_count(shape) * zk_practice_row_at(shape, 0).term_count + ZK_PRACTICE_FIRST_DEFINED;
}

static zk_bn254_fr defined_value(const zk_practice_witness *witness)
{
    const zk_practice_row row = zk_practice_row_at(witness->shape, witness->wire - ZK_PRACTICE_FIRST_DEFINED);
    zk_bn254_fr sums[2] = {0};
    for (const zk_sparse_term *term = row.terms; term < row.terms + row.term_count; term++) {
        zk_bn254_fr product = term->factor;
        if (term->column != 0)
            product = zk_bn254_fr_mul(product, witness->recent[term->column % ZK_PRACTICE_REACH]);
        sums[term->vector] = zk_bn254_fr_add(sums[term->vector], product);
    }
    return zk_bn254_fr_add(zk_bn254_fr_mul(sums[MATRIX_A], sums[MATRIX_B]), row.offset);
}

zk_scalar zk_practice_next_value(zk_practice_witness *witness)
{
    zk_bn254_fr value = zk_bn254_fr_one();
    if (witness->wire >= ZK_PRACTICE_FIRST_DEFINED)
        value = defined_value(witness);
    else if (witness->wire > 0 && witness->shape.witness == ZK_WITNESS_DENSE)
        value = sample(INPUTS_SEQUENCE, witness->wire);
    witness->recent[witness->wire++ % ZK_PRACTICE_REACH] = value;
    return zk_bn254_fr_to_integer(value);
}
