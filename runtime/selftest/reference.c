#include "runtime/selftest/reference.h"

#include "core/algebra/scalar.h"
#include "core/ranges.h"

#define KNOWN_POINTS_SEQUENCE UINT64_MAX

/* SplitMix64 (Steele, Lea and Flood). */
static uint64_t next_random(uint64_t *state)
{
    uint64_t mixed = *state += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
}

zk_scalar zk_sample_scalar(const zk_modulus *field, uint64_t sequence, uint64_t index)
{
    uint64_t state = next_random(&sequence) ^ index;
    state = next_random(&state);
    zk_scalar sample;
    do {
        for (unsigned i = 0; i < ZK_SCALAR_WORDS; i++) sample.word[i] = next_random(&state);
        sample.word[ZK_SCALAR_WORDS - 1] >>= 64 * ZK_SCALAR_WORDS - field->bits;
    } while (!zk_is_reduced(&sample, field));
    return sample;
}

zk_scalar zk_reference_evaluate(const zk_modulus *field, const zk_scalar *coefficients, uint64_t count,
                                zk_scalar point)
{
    zk_scalar value = {{0}};
    while (count-- > 0) value = zk_scalar_add(zk_scalar_mul(value, point, field), coefficients[count], field);
    return value;
}

/* factor * point, for an affine point. */
static zk_any_point multiply(const zk_group *group, const void *point, zk_scalar factor)
{
    const zk_modulus *field = zk_field_of(group->scalar_field);
    zk_scalar integer = zk_scalar_to_integer(factor, field);
    zk_any_point sum = {{0}};
    for (unsigned bit = field->bits; bit-- > 0;) {
        group->twice(&sum);
        if (integer.word[bit / 64] >> bit % 64 & 1) group->add_affine(&sum, point);
    }
    return sum;
}

zk_any_affine zk_reference_point(const zk_group *group, zk_scalar logarithm)
{
    zk_any_point point = multiply(group, group->generator, logarithm);
    zk_any_affine affine = {{0}};
    group->to_affine(&affine, &point);
    return affine;
}

zk_known_points zk_known_points_of(zk_group_id group)
{
    const zk_modulus *field = zk_field_of(zk_group_of(group)->scalar_field);
    return (zk_known_points){
        .group = zk_group_of(group),
        .offset = zk_sample_scalar(field, KNOWN_POINTS_SEQUENCE, 0),
        .stride = zk_sample_scalar(field, KNOWN_POINTS_SEQUENCE, 1),
    };
}

void zk_known_points_write(void *out, const zk_known_points *points, uint64_t first, uint64_t count)
{
    const zk_group *group = points->group;
    const zk_modulus *field = zk_field_of(group->scalar_field);
    zk_scalar skipped =
        zk_scalar_mul(zk_scalar_from_integer((zk_scalar){{first}}, field), points->stride, field);
    zk_any_point point = multiply(group, group->generator, zk_scalar_add(points->offset, skipped, field));
    zk_any_affine stride = zk_reference_point(group, points->stride);
    for (uint64_t i = 0; i < count; i++) {
        group->to_affine((uint8_t *)out + i * group->point_bytes, &point);
        group->add_affine(&point, &stride);
    }
}

void zk_known_sum_prepend(zk_known_sum *sum, const zk_modulus *field, zk_scalar scalar)
{
    sum->weighted = zk_scalar_add(sum->weighted, sum->plain, field);
    sum->plain = zk_scalar_add(sum->plain, scalar, field);
}

zk_scalar zk_known_sum_logarithm(const zk_known_sum *sum, const zk_known_points *points)
{
    const zk_modulus *field = zk_field_of(points->group->scalar_field);
    return zk_scalar_add(zk_scalar_mul(sum->plain, points->offset, field),
                         zk_scalar_mul(sum->weighted, points->stride, field), field);
}
