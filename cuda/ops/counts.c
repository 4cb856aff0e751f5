#include "cuda/ops/counts.h"

#include "cuda/kernels/msm_parameters.h"

zk_gpu_address zk_gpu_take_count_totals(zk_gpu_address *scratch, const zk_gpu_shape *card)
{
    return zk_gpu_take(scratch, zk_gpu_most_blocks(card), sizeof(uint32_t));
}

void zk_gpu_scan_counts(zk_launcher *launcher, zk_field_id field, zk_gpu_address counts, uint32_t count,
                        zk_gpu_address totals)
{
    const uint64_t span = zk_round_up(zk_div_ceil(count, zk_gpu_most_blocks(launcher->shape)), ZK_SCAN_STEP);
    const zk_scan_counts_parameters spans = {counts, totals, count, (uint32_t)span};
    const zk_grid over_spans = {zk_div_ceil(count, span), .threads = ZK_SCALAR_THREADS};
    if (over_spans.blocks > 1) zk_launch(launcher, ZK_KERNEL_total_counts, field, over_spans, &spans);
    zk_launch(launcher, ZK_KERNEL_scan_counts, field, over_spans, &spans);
}
