/* How scalars are cut into signed digits, and what that costs. */
#pragma once

#include "core/backend.h"

#define ZK_MAX_WINDOW_BITS 17
#define ZK_MAX_WINDOWS 64

/* A scalar is first folded to s or s - r, whichever is smaller. Its magnitude and a sign bit then fill
 * at most r's own number of bits, which are shared among the windows as evenly as can be, the wider ones
 * first. A window of c bits holds a digit from -2^(c-1) to 2^(c-1), and so needs 2^(c-1) buckets. */
typedef struct {
    unsigned bits, count;
} zk_windows;

static inline unsigned zk_window_width(zk_windows windows, unsigned index)
{
    return windows.bits / windows.count + (index < windows.bits % windows.count);
}

/* index may be the count, for the end. */
static inline unsigned zk_window_offset(zk_windows windows, unsigned index)
{
    return index * (windows.bits / windows.count) + (unsigned)zk_min(index, windows.bits % windows.count);
}

static inline size_t zk_window_buckets(zk_windows windows, unsigned index)
{
    return ((size_t)1 << zk_window_width(windows, index)) / 2;
}

/* The windows of bases with a table, which holds each point times 2^offset for every window, side by
 * side. All digits can then go into one set of buckets. Without a table, the count is 1. */
zk_windows zk_table_windows(const zk_bases_shape *shape);

/* What is to be planned: `vectors` sums of up to `count` points each, which is not 0. */
typedef struct {
    zk_windows table; /* as zk_table_windows gives */
    unsigned bits;    /* of the longest magnitude, and a sign; no more than the table's */
    uint64_t count, vectors;
} zk_msm_size;

/* One thread takes `points_a_task` consecutive points through `windows_a_task` windows at a time. */
typedef struct {
    zk_windows windows;
    unsigned used_windows; /* short scalars leave a table's top windows out */
    unsigned windows_a_task;
    uint64_t points_a_task;
    uint64_t whole_tasks, tail_cuts; /* the tasks after those, too few for the threads, are each cut again */
} zk_msm_plan;

/* What one task may need. It depends on neither the scalars, the batch nor the threads, so scratch does not.
 */
typedef struct {
    size_t digits, buckets;
} zk_task_limits;

/* For up to `count` scalars of any size. */
zk_task_limits zk_msm_task_limits(zk_windows table, uint64_t count);

/* The plan within those limits that should finish first. */
zk_msm_plan zk_msm_choose_plan(zk_msm_size size, zk_task_limits limits, unsigned threads);
