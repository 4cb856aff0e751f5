/* Prefix sums of 32-bit counts, in one or two launches. */
#pragma once

#include "cuda/launch.h"

/* Cuts the piece of scratch that a scan needs. */
zk_gpu_address zk_gpu_take_count_totals(zk_gpu_address *scratch, const zk_gpu_shape *card);

/* Replaces each count with the sum of those before it, by the kernels in the field's module.
 * Needs:  count > 0, and room for whole fours of counts. */
void zk_gpu_scan_counts(zk_launcher *launcher, zk_field_id field, zk_gpu_address counts, uint32_t count,
                        zk_gpu_address totals);
