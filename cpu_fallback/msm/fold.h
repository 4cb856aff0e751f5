/* The first pass of an MSM: scalars become signs and magnitudes, and are parted by size.
 *
 * A witness is often zeros and small values with a few wide ones among them. Zeros are dropped here, with
 * the scalars that meet only bases at infinity, and the narrow ones are kept apart so that they are not taken
 * through every window. */
#pragma once

#include <stdatomic.h>

#include "cpu_fallback/msm/segments.h"

#define ZK_NARROW_BITS 16
#define ZK_MAGNITUDE_PLANES 8
#define ZK_FOLDED_PLANES (ZK_MAGNITUDE_PLANES + 1)

/* A scalar's tag is the zk_point_ref of its base, negative if the scalar is, and above that one bit for each
 * range that has a finite base for it. */
#define ZK_TAG_REF_BITS (32 - ZK_MAX_MSM_RANGES)
#define ZK_TAG_REF_MASK ((UINT32_C(1) << ZK_TAG_REF_BITS) - 1)

/* Folded scalars, with 32 bits of each in each plane, so that a window reads only two planes. The planes
 * hold twice the magnitude, and then the tag. */
typedef struct {
    uint32_t *words;
    size_t plane_stride;
} zk_folded;

static inline uint32_t *zk_folded_plane(zk_folded folded, unsigned plane)
{
    return folded.words + plane * folded.plane_stride;
}

typedef enum { ZK_WIDE, ZK_NARROW, ZK_SIZE_CLASSES } zk_size_class;

/* One vector's scalars, in no fixed order: the wide ones from its first place up, and the narrow ones from
 * its last place down. Many threads may fill it at once. */
typedef struct {
    zk_folded folded;
    size_t places;
    atomic_uint count[ZK_SIZE_CLASSES];
    atomic_uint bits[ZK_SIZE_CLASSES]; /* of the longest magnitude */
} zk_folded_vector;

/* Consecutive scalars of one vector. */
typedef struct {
    const zk_field_kernels *kernels;
    const zk_modulus *field;
    const zk_scalar *scalars;
    bool integers;
    size_t count;
    const uint8_t *users;   /* for each scalar, the ranges that have a finite base for it */
    uint32_t first_base;    /* of the first scalar */
    uint32_t points_a_base; /* more than one with a table */
    bool name_users;        /* if not, the tags are plain refs */
} zk_fold_input;

void zk_fold_scalars(zk_folded_vector *out, const zk_fold_input *in);

/* Where the scalars of a class start, once the vector is filled. */
zk_folded zk_folded_class(const zk_folded_vector *vector, zk_size_class size);
