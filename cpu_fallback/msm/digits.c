#include "cpu_fallback/msm/digits.h"

#include <string.h>

/* No window runs past the last plane of magnitudes, so the tags are always masked off. */
static void aim_at_window(zk_window_bits *bits, const zk_digit_task *task, unsigned window)
{
    const unsigned offset = zk_window_offset(task->windows, window);
    bits->low = zk_folded_plane(task->scalars, offset / 32);
    bits->high = bits->low + task->scalars.plane_stride;
    bits->shift = offset % 32;
    bits->width = zk_window_width(task->windows, window);
    bits->buckets = (uint32_t)zk_window_buckets(task->windows, task->table ? 0 : window);
}

void zk_sort_digits(zk_bucket_lists *out, uint32_t *work, const zk_digit_task *task)
{
    const size_t count = task->count, windows = task->end_window - task->first_window;
    uint32_t buckets = 0;
    for (unsigned w = task->first_window; w < (task->table ? 1 : task->end_window); w++)
        buckets += (uint32_t)zk_window_buckets(task->windows, w);
    out->buckets = buckets;

    /* Counted two places up and filled one place up, the cursors end as the bounds. */
    uint32_t *counts = out->bounds + 2, *cursors = out->bounds + 1, *sorted = out->tags;
    memset(out->bounds, 0, (buckets + 3) * sizeof *out->bounds);
    zk_window_bits bits = {.bucket_of_zeros = buckets};
    for (unsigned w = 0; w < windows; w++) {
        uint32_t *keys = work + w * count;
        aim_at_window(&bits, task, task->first_window + w);
        task->tier->make_keys(keys, &bits, count);
        for (size_t i = 0; i < count; i++) counts[keys[i] / 2]++;
        if (!task->table) bits.first_bucket += bits.buckets;
    }
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < buckets; bucket++) counts[bucket] = total += counts[bucket];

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
