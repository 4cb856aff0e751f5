/* Which of the two accumulation kernels a card uses. Reducing on the tensor cores is faster on some cards and
 * may be slower on others, so each card times both, once for each group, when it has been given enough work.
 */
#pragma once

#include "cuda/kernels/msm_parameters.h"
#include "cuda/launch.h"

/* Digits for each multiprocessor. A smaller launch lasts as long as its longest thread, which the trial does
 * not measure, so it is neither counted nor given to the tensor cores. */
#define ZK_TENSOR_LEAST_DIGITS (UINT64_C(1) << 14)

static inline bool zk_gpu_has_tensor_kernels(const zk_gpu_shape *card, zk_group_id group)
{
    return card->architecture >= 80 && group < ZK_TENSOR_GROUPS;
}

/* Counts an accumulation of at most so many digits, and says whether the tensor cores have won. If the trial
 * is due it is made first, on these digits and in this launch's own memory, and is waited for. */
bool zk_tensor_cores_win(zk_launcher *launcher, zk_group_id group, uint64_t digits,
                         const zk_accumulate_parameters *parameters);

static inline zk_kernel zk_choose_accumulation(zk_launcher *launcher, zk_group_id group, uint64_t digits,
                                               const zk_accumulate_parameters *parameters)
{
    const zk_gpu_shape *card = launcher->shape;
    const bool suits =
        zk_gpu_has_tensor_kernels(card, group) && digits >= card->multiprocessors * ZK_TENSOR_LEAST_DIGITS;
    return suits && zk_tensor_cores_win(launcher, group, digits, parameters) ? ZK_KERNEL_warp_accumulate
                                                                             : ZK_KERNEL_accumulate;
}
