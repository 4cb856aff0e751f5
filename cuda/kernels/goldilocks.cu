/* The kernels over Goldilocks. */
#include "cuda/kernels/goldilocks_ntt.cuh"
#include "cuda/kernels/poseidon2.cuh"

ZK_DEFINE_KERNEL(make_powers, ZK_INSTANCE, ZK_GL_THREADS)
ZK_DEFINE_KERNEL(strided_pass, ZK_INSTANCE, ZK_GL_THREADS, ZK_GL_RESIDENT_BLOCKS)
ZK_DEFINE_KERNEL(last_pass, ZK_INSTANCE, ZK_GL_THREADS, ZK_GL_RESIDENT_BLOCKS)
ZK_DEFINE_KERNEL(swap_squares, ZK_INSTANCE, ZK_GL_THREADS)
ZK_DEFINE_KERNEL(absorb, ZK_INSTANCE, ZK_GL_THREADS)
ZK_DEFINE_KERNEL(join, ZK_INSTANCE, ZK_GL_THREADS)
