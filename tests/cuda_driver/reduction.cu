/* The reduction of tensor_cores.cuh alone: each thread's result replaces the low half of its input. */
#include "cuda/kernels/tensor_cores.cuh"

template <class Modulus> ZK_DEVICE void reduce_each(void *inputs)
{
    auto &input = static_cast<zk::wide<Modulus, zk::bounds<Modulus>::of_r> *>(inputs)[zk::thread_number()];
    const auto copy = input;
    input.low = zk::tensor_cores<Modulus>().reduce(copy).value;
}

extern "C" __global__ void reduce_bn254(void *inputs)
{
    reduce_each<zk_bn254_fq_modulus>(inputs);
}

extern "C" __global__ void reduce_bls377(void *inputs)
{
    reduce_each<zk_bls377_fq_modulus>(inputs);
}
