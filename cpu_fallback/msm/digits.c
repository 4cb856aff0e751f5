#include "cpu_fallback/msm/digits.h"

#include <string.h>

#include "core/algebra/words.h"

#define FOLD_BLOCK 64

void zk_fold_scalars(zk_folded out, const zk_scalar *scalars, size_t count, const zk_field_kernels *kernels,
                     const zk_modulus *field)
{
    for (size_t first = 0; first < count; first += FOLD_BLOCK) {
        zk_scalar integers[FOLD_BLOCK];
        size_t block = zk_min(FOLD_BLOCK, count - first);
        kernels->to_integers(integers, scalars + first, block);
        for (size_t i = 0; i < block; i++) {
            uint64_t *value = integers[i].word, negated[ZK_SCALAR_WORDS], below = 0;
            zk_words_sub(negated, field->p, value, ZK_SCALAR_WORDS);
            uint64_t negative = -(uint64_t)zk_words_less(negated, value, ZK_SCALAR_WORDS);
            ZK_UNROLL
            for (size_t w = 0; w < ZK_SCALAR_WORDS; w++) {
                uint64_t word = value[w] ^ ((value[w] ^ negated[w]) & negative),
                         shifted = word << 1 | below >> 63;
                if (w + 1 == ZK_SCALAR_WORDS) shifted |= negative << 63;
                out.words[2 * w * out.plane_stride + first + i] = (uint32_t)shifted;
                out.words[(2 * w + 1) * out.plane_stride + first + i] = (uint32_t)(shifted >> 32);
                below = word;
            }
        }
    }
}

/* A window's buckets among those of its task. */
typedef struct {
    uint32_t first, count;
    uint32_t of_zeros; /* one past all of the task's */
} bucket_set;

/* Gives each scalar's key: twice its bucket, plus 1 to subtract. Booth's digit is the window's bits read
 * as signed, plus the bit below them, so no window waits for another's carry. There are no branches here,
 * and compilers vectorise it. */
static void make_keys(uint32_t *restrict keys, const zk_digit_task *task, unsigned window, bucket_set buckets)
{
    const unsigned offset = zk_window_offset(task->windows, window),
                   width = zk_window_width(task->windows, window);
    const unsigned plane = offset / 32, shift = offset % 32, last_plane = ZK_SCALAR_PLANES - 1;
    const uint32_t *low = task->scalars.words + plane * task->scalars.plane_stride;
    const uint32_t *high = low + (plane < last_plane ? task->scalars.plane_stride : 0);
    const uint32_t *signs = task->scalars.words + last_plane * task->scalars.plane_stride;
    const uint32_t mask = (2U << width) - 1;
    for (size_t i = 0, count = task->count; i < count; i++) {
        uint32_t bits = (low[i] >> shift | high[i] << 1 << (31 - shift)) & mask;
        uint32_t negative = bits >> width;
        uint32_t magnitude = (((bits ^ -negative) & mask) + 1) >> 1;
        uint32_t bucket = magnitude ? buckets.first + (magnitude & (buckets.count - 1)) : buckets.of_zeros;
        keys[i] = 2 * bucket + (negative ^ signs[i] >> 31);
    }
}

size_t zk_sort_digits(zk_point_ref *refs, uint32_t *bounds, uint32_t *keys, const zk_digit_task *task)
{
    const size_t count = task->count, windows = task->end_window - task->first_window;
    bucket_set set = {0};
    for (unsigned w = task->first_window; w < (task->table ? 1 : task->end_window); w++)
        set.of_zeros += (uint32_t)zk_window_buckets(task->windows, w);

    /* Counted two places up and filled one place up, the cursors end as the bounds. */
    uint32_t *counts = bounds + 2, *cursors = bounds + 1;
    memset(bounds, 0, (set.of_zeros + 3) * sizeof *bounds);
    for (unsigned w = 0; w < windows; w++) {
        uint32_t *window_keys = keys + w * count;
        set.count = (uint32_t)zk_window_buckets(task->windows, task->table ? 0 : task->first_window + w);
        make_keys(window_keys, task, task->first_window + w, set);
        for (size_t i = 0; i < count; i++) counts[window_keys[i] / 2]++;
        if (!task->table) set.first += set.count;
    }
    uint32_t total = 0;
    for (size_t bucket = 0; bucket < set.of_zeros; bucket++) counts[bucket] = total += counts[bucket];

    const zk_point_ref step = task->table ? 2 * (zk_point_ref)windows : 2;
    for (unsigned w = 0; w < windows; w++) {
        const uint32_t *window_keys = keys + w * count;
        zk_point_ref ref = task->table ? 2 * w : 0;
        for (size_t i = 0; i < count; i++, ref += step)
            refs[cursors[window_keys[i] / 2]++] = ref + window_keys[i] % 2;
    }
    return set.of_zeros;
}
