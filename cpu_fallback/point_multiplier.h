/* Multiplies each point of a block by a scalar of its own, in about 1,300 field multiplies. */
#pragma once

#include "cpu_fallback/point_block.h"

/* One thread's working memory. */
typedef struct {
    zk_point_block block;
    char *points; /* the caller's input: native, and of order r or at infinity */
    struct zk_split_scalar *halves;
    zk_addend *addends[2];
} zk_multiplier;

zk_multiplier zk_multiplier_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group);

/* Sets the scalar of one point. Whole vectors of zeros and ones cost almost nothing. */
void zk_multiplier_set(const zk_multiplier *multiplier, size_t index, zk_scalar scalar);

/* Leaves the products as the block's sums, and overwrites nothing of the input. */
void zk_multiplier_run(const zk_multiplier *multiplier);
