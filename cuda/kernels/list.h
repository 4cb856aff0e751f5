/* Every kernel. Each takes one parameter struct, and is built once for each instance of its family, as
 * zk_<name>_<instance>. An instance's kernels are one module. */
#pragma once

/* cuda/CMakeLists.txt names the same instances. */
#define ZK_FIELD_INSTANCES(INSTANCE)        \
    INSTANCE(ZK_FIELD_BLS377_FR, bls377_fr) \
    INSTANCE(ZK_FIELD_BN254_FR, bn254_fr)   \
    INSTANCE(ZK_FIELD_BLS381_FR, bls381_fr)

#define ZK_GROUP_INSTANCES(INSTANCE)        \
    INSTANCE(ZK_GROUP_BLS377_G1, bls377_g1) \
    INSTANCE(ZK_GROUP_BN254_G1, bn254_g1)   \
    INSTANCE(ZK_GROUP_BN254_G2, bn254_g2)   \
    INSTANCE(ZK_GROUP_BLS381_G1, bls381_g1) \
    INSTANCE(ZK_GROUP_BLS381_G2, bls381_g2)

/* The first groups have a second module, which needs sm_80. */
#define ZK_TENSOR_GROUPS ZK_GROUP_BN254_G2
#define ZK_TENSOR_INSTANCES(INSTANCE)              \
    INSTANCE(ZK_GROUP_BLS377_G1, bls377_g1_tensor) \
    INSTANCE(ZK_GROUP_BN254_G1, bn254_g1_tensor)

#define ZK_GOLDILOCKS_INSTANCES(INSTANCE) INSTANCE(0, goldilocks)

/* In scalars.cu. */
#define ZK_FIELD_KERNELS(KERNEL) \
    KERNEL(hash)                 \
    KERNEL(vector)               \
    KERNEL(horner)               \
    KERNEL(widen)                \
    KERNEL(run_program)          \
    KERNEL(invert)               \
    KERNEL(prefixes)             \
    KERNEL(hash_table)           \
    KERNEL(tally_inputs)         \
    KERNEL(mark_tallies)         \
    KERNEL(list_unused)          \
    KERNEL(arrange)              \
    KERNEL(sum_rows)             \
    KERNEL(make_roots)           \
    KERNEL(make_twists)          \
    KERNEL(ntt_pass)             \
    KERNEL(mark_bases)           \
    KERNEL(cut_digits)           \
    KERNEL(total_counts)         \
    KERNEL(scan_counts)          \
    KERNEL(mark_refs)            \
    KERNEL(keep_refs)

/* Also in scalars.cu, with larger blocks. */
#define ZK_SORT_KERNELS(KERNEL) \
    KERNEL(sort_tiles_1)        \
    KERNEL(sort_tiles_2)        \
    KERNEL(sort_tiles_3)        \
    KERNEL(sort_cut_tiles)      \
    KERNEL(sort_bins)           \
    KERNEL(count_slices)        \
    KERNEL(place_slices)

/* In points.cu. */
#define ZK_GROUP_KERNELS(KERNEL) \
    KERNEL(prepare_bases)        \
    KERNEL(accumulate)           \
    KERNEL(mend_runs)            \
    KERNEL(merge_heads)          \
    KERNEL(reduce_buckets)       \
    KERNEL(sum_planes)           \
    KERNEL(join_windows)

/* In tensor.cu. */
#define ZK_TENSOR_KERNELS(KERNEL) \
    KERNEL(warp_accumulate)       \
    KERNEL(digest_sums)

/* In goldilocks.cu. */
#define ZK_GOLDILOCKS_KERNELS(KERNEL) \
    KERNEL(make_powers)               \
    KERNEL(strided_pass)              \
    KERNEL(last_pass)                 \
    KERNEL(swap_squares)              \
    KERNEL(absorb)                    \
    KERNEL(join)

/* Those that may have more than 48 KB of shared memory. The driver is told when they are loaded. */
#define ZK_LARGE_SHARED_KERNELS(KERNEL) ZK_SORT_KERNELS(KERNEL)

#define ZK_ALL_INSTANCES(INSTANCE) \
    ZK_FIELD_INSTANCES(INSTANCE)   \
    ZK_GROUP_INSTANCES(INSTANCE) ZK_TENSOR_INSTANCES(INSTANCE) ZK_GOLDILOCKS_INSTANCES(INSTANCE)

#define ZK_ALL_KERNELS(KERNEL) \
    ZK_FIELD_KERNELS(KERNEL)   \
    ZK_SORT_KERNELS(KERNEL) ZK_GROUP_KERNELS(KERNEL) ZK_TENSOR_KERNELS(KERNEL) ZK_GOLDILOCKS_KERNELS(KERNEL)
