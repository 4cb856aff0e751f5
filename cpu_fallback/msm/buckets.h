/* One task of an MSM, on one thread: sort the digits, fill the buckets, and weigh them. */
#pragma once

#include "cpu_fallback/msm/digits.h"

/* One thread's working memory. */
typedef struct {
    const zk_group *group;
    zk_summer summer;
    char *sums; /* the buckets, then their rows and columns, then one sum for each bit */
    zk_point_ref *refs;
    uint32_t *keys, *bounds, *bucket_bounds;
} zk_bucket_space;

zk_bucket_space zk_bucket_space_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group,
                                     zk_task_limits limits);

/* Gives the sum of digit times point over the task's windows, as if the first had offset 0. */
zk_any_point zk_bucket_task(const zk_bucket_space *space, const zk_digit_task *task, const void *points);
