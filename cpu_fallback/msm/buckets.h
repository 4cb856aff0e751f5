/* The heart of an MSM's task, on one thread: fill the buckets, and weigh them. */
#pragma once

#include "cpu_fallback/msm/digits.h"

/* One thread's working memory. */
typedef struct {
    const zk_group *group;
    zk_summer summer;
    char *sums;         /* the buckets, then their rows and columns, then one sum for each bit */
    zk_point_ref *refs; /* of those rows, columns and bits */
    uint32_t *bounds;
} zk_bucket_space;

zk_bucket_space zk_bucket_space_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group,
                                     zk_task_limits limits);

/* Gives the sum of digit times point over the task's windows, as if the first had offset 0. The lists hold
 * plain refs. */
zk_any_point zk_sum_buckets(const zk_bucket_space *space, const zk_digit_task *task,
                            const zk_bucket_lists *lists, const void *points);
