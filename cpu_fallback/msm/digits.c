#include "cpu_fallback/msm/digits.h"

#include <string.h>

/* A window's buckets among those of its task. */
typedef struct {
    uint32_t first, count;
    uint32_t of_zeros; /* one past all of the task's */
} bucket_set;

/* Gives each scalar's key: twice its bucket, plus 1 if the digit is negative. Booth's digit is the window's
 * bits read as signed, plus the bit below them, so no window waits for another's carry. There are no branches
 * here, and compilers vectorise it. */
static void make_keys(uint32_t *restrict keys, const zk_digit_task *task, unsigned window, bucket_set buckets)
{
    const unsigned offset = zk_window_offset(task->windows, window),
                   width = zk_window_width(task->windows, window), shift = offset % 32;
    /* No window runs past the last plane of magnitudes, so the tags are always masked off. */
    const uint32_t *low = zk_folded_plane(task->scalars, offset / 32),
                   *high = low + task->scalars.plane_stride;
    const uint32_t mask = (2U << width) - 1;
    for (size_t i = 0, count = task->count; i < count; i++) {
        uint32_t bits = (low[i] >> shift | high[i] << 1 << (31 - shift)) & mask;
        uint32_t negative = bits >> width;
        uint32_t magnitude = (((bits ^ -negative) & mask) + 1) >> 1;
        uint32_t bucket = magnitude ? buckets.first + (magnitude & (buckets.count - 1)) : buckets.of_zeros;
        keys[i] = 2 * bucket + negative;
    }
}

void zk_sort_digits(zk_bucket_lists *out, uint32_t *work, const zk_digit_task *task)
{
    const size_t count = task->count, windows = task->end_window - task->first_window;
    bucket_set set = {0};
    for (unsigned w = task->first_window; w < (task->table ? 1 : task->end_window); w++)
        set.of_zeros += (uint32_t)zk_window_buckets(task->windows, w);
    out->buckets = set.of_zeros;

    /* Counted two places up and filled one place up, the cursors end as the bounds. */
    uint32_t *counts = out->bounds + 2, *cursors = out->bounds + 1, *sorted = out->tags;
    memset(out->bounds, 0, (set.of_zeros + 3) * sizeof *out->bounds);
    for (unsigned w = 0; w < windows; w++) {
        uint32_t *keys = work + w * count;
        set.count = (uint32_t)zk_window_buckets(task->windows, task->table ? 0 : task->first_window + w);
        make_keys(keys, task, task->first_window + w, set);
        for (size_t i = 0; i < count; i++) counts[keys[i] / 2]++;
        if (!task->table) set.first += set.count;
    }
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < set.of_zeros; bucket++) counts[bucket] = total += counts[bucket];

    const uint32_t *tags = zk_folded_plane(task->scalars, ZK_MAGNITUDE_PLANES);
    for (unsigned w = 0; w < windows; w++) {
        const uint32_t *keys = work + w * count, multiple = task->table ? 2 * w : 0;
        for (size_t i = 0; i < count; i++)
            sorted[cursors[keys[i] / 2]++] = (tags[i] + multiple) ^ keys[i] % 2;
    }
}

void zk_pick_range(zk_bucket_lists *out, uint32_t *work, const zk_bucket_lists *sorted, unsigned range,
                   uint32_t first_base)
{
    /* One flat loop, which notes where each tag would go: a loop for each bucket would mispredict its end. */
    const uint32_t *tags = sorted->tags, count = sorted->bounds[sorted->buckets];
    uint32_t *refs = out->tags, *kept_before = work, kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t tag = tags[i];
        kept_before[i] = kept;
        refs[kept] = (tag & ZK_TAG_REF_MASK) - 2 * first_base;
        kept += tag >> (ZK_TAG_REF_BITS + range) & 1;
    }
    kept_before[count] = kept;
    out->buckets = sorted->buckets;
    for (size_t bucket = 0; bucket <= out->buckets; bucket++)
        out->bounds[bucket] = kept_before[sorted->bounds[bucket]];
}
