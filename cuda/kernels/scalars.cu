/* The kernels over the scalar field ZK_INSTANCE. */
#include "cuda/kernels/columns.cuh"
#include "cuda/kernels/elementwise.cuh"
#include "cuda/kernels/horner.cuh"
#include "cuda/kernels/list.h"
#include "cuda/kernels/lookups.cuh"
#include "cuda/kernels/msm_bins.cuh"
#include "cuda/kernels/msm_sift.cuh"
#include "cuda/kernels/msm_tiles.cuh"
#include "cuda/kernels/ntt.cuh"
#include "cuda/kernels/row_program.cuh"
#include "cuda/kernels/scan.cuh"
#include "cuda/kernels/sparse.cuh"

ZK_DEFINE_KERNEL(hash, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(vector, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(horner, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(sum_rows, ZK_INSTANCE, ZK_SCALAR_THREADS)

ZK_DEFINE_KERNEL(widen, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(run_program, ZK_INSTANCE, ZK_PROGRAM_THREADS)
ZK_DEFINE_KERNEL(invert, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(prefixes, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(hash_table, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(tally_inputs, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(mark_tallies, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(list_unused, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(arrange, ZK_INSTANCE, ZK_SCALAR_THREADS)

ZK_DEFINE_KERNEL(make_roots, ZK_INSTANCE, 1 << ZK_NTT_LOG_TILE >> 1, 1)
ZK_DEFINE_KERNEL(make_twists, ZK_INSTANCE, ZK_NTT_THREADS, 1)
ZK_DEFINE_KERNEL(ntt_pass, ZK_INSTANCE, ZK_NTT_THREADS, ZK_NTT_RESIDENT_BLOCKS)

ZK_DEFINE_KERNEL(mark_bases, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(cut_digits, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(total_counts, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(scan_counts, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(mark_refs, ZK_INSTANCE, ZK_SCALAR_THREADS)
ZK_DEFINE_KERNEL(keep_refs, ZK_INSTANCE, ZK_SCALAR_THREADS)

#define DEFINE_SORT_KERNEL(name) ZK_DEFINE_KERNEL(name, ZK_INSTANCE, ZK_SORT_THREADS, ZK_SORT_BLOCKS)
ZK_SORT_KERNELS(DEFINE_SORT_KERNEL)
