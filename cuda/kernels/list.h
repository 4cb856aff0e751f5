/* Every kernel. Each takes one parameter struct, and is built once for each field or each group, as
 * zk_<name>_<bls377_fr, bls377_g1...>. */
#pragma once

/* In scalars.cu. */
#define ZK_FIELD_KERNELS(KERNEL) \
    KERNEL(hash)                 \
    KERNEL(vector)               \
    KERNEL(horner)               \
    KERNEL(make_powers)          \
    KERNEL(ntt_pass)             \
    KERNEL(bit_reverse)

/* In points.cu. */
#define ZK_GROUP_KERNELS(KERNEL) \
    KERNEL(build_table)          \
    KERNEL(count_digits)         \
    KERNEL(total_counts)         \
    KERNEL(scan_counts)          \
    KERNEL(place_digits)         \
    KERNEL(accumulate)           \
    KERNEL(merge_heads)          \
    KERNEL(reduce_buckets)       \
    KERNEL(join_windows)
