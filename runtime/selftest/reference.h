/* Made-up inputs, and slow, plain arithmetic that owes nothing to any backend: what benchmarks and
 * self-tests check devices against. */
#pragma once

#include "core/algebra/catalog.h"

/* Room for an affine point of any group. */
typedef struct {
    uint64_t word[2 * ZK_MAX_COORDINATE_WORDS];
} zk_any_affine;

/* Element `index` of a fixed sequence that is uniform in the field. Each `sequence` is another one. */
zk_scalar zk_sample_scalar(const zk_modulus *field, uint64_t sequence, uint64_t index);

/* The polynomial's value. Its lowest coefficient is first. */
zk_scalar zk_reference_evaluate(const zk_modulus *field, const zk_scalar *coefficients, uint64_t count,
                                zk_scalar point);

/* logarithm * the generator. Bytes past the group's point_bytes are zero. */
zk_any_affine zk_reference_point(const zk_group *group, zk_scalar logarithm);

/* Distinct points whose discrete logarithms are known: point i is (offset + i * stride) * the generator. */
typedef struct {
    const zk_group *group;
    zk_scalar offset, stride;
} zk_known_points;

zk_known_points zk_known_points_of(zk_group_id group);

/* Writes points first .. first + count - 1, packed. Costs an addition and an inversion each. */
void zk_known_points_write(void *out, const zk_known_points *points, uint64_t first, uint64_t count);

/* An MSM of the first known points, worked out on their logarithms. Starts as all zero. */
typedef struct {
    zk_scalar plain, weighted; /* the sums of s_i and of i * s_i */
} zk_known_sum;

/* Takes the scalars from the last to the first, which needs only additions. */
void zk_known_sum_prepend(zk_known_sum *sum, const zk_modulus *field, zk_scalar scalar);

zk_scalar zk_known_sum_logarithm(const zk_known_sum *sum, const zk_known_points *points);
