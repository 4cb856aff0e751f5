#include "cuda/twiddles.h"

#include <string.h>

static bool is_equal(zk_scalar a, zk_scalar b)
{
    return memcmp(&a, &b, sizeof a) == 0;
}

/* All that the tables depend on: not the data, nor the batch. */
static bool have_same_twiddles(const zk_op *one, const zk_op *other)
{
    if (one->kind != other->kind) return false;
    if (one->kind == ZK_OP_GL_NTT) {
        const zk_gl_ntt_op *a = &one->gl_ntt, *b = &other->gl_ntt;
        return a->log_n == b->log_n && a->inverse_root == b->inverse_root && a->scale == b->scale &&
               a->shift == b->shift;
    }
    const zk_ntt_op *a = &one->ntt, *b = &other->ntt;
    return a->field == b->field && a->log_n == b->log_n && a->input_order == b->input_order &&
           a->output_order == b->output_order && is_equal(a->root, b->root) && is_equal(a->scale, b->scale) &&
           is_equal(a->input_shift, b->input_shift) && is_equal(a->output_shift, b->output_shift);
}

void zk_gpu_twiddles_yield(zk_gpu_twiddles *twiddles, uint64_t bytes)
{
    if (twiddles->count > 0 && twiddles->kept[twiddles->count - 1].offset < bytes) twiddles->count = 0;
}

void zk_gpu_twiddles_place(zk_gpu_twiddles *twiddles, zk_launcher *launcher, const zk_op *op, uint64_t bytes,
                           uint64_t floor)
{
    unsigned i = 0;
    while (i < twiddles->count && !have_same_twiddles(&twiddles->kept[i].transform, op)) i++;
    launcher->has_twiddles = i < twiddles->count;
    if (!launcher->has_twiddles) {
        zk_gpu_twiddles_yield(twiddles, floor + bytes);
        i = twiddles->count % ZK_MAX_KEPT_TWIDDLES;
        const uint64_t end =
            i > 0 ? twiddles->kept[i - 1].offset : launcher->stream->scratch->bytes / 256 * 256;
        twiddles->kept[i].transform = *op;
        twiddles->kept[i].offset = end - bytes;
        twiddles->count = i + 1;
    }
    launcher->twiddles = launcher->scratch + twiddles->kept[i].offset;
}
