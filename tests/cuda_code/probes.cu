/* Each operation of the kernels, chained once and three times. Half the difference between the two is the
 * operation without its loads and stores. */
#include "cuda/kernels/goldilocks.cuh"
#include "cuda/kernels/group.cuh"
#include "tests/cuda_code/chain.cuh"

template <class Field> ZK_DEVICE void multiply(Field &product, const Field &factor)
{
    product = product * factor;
}

template <class Field> ZK_DEVICE void add_general(zk::xyzz<Field> &sum, const zk::affine<Field> &addend)
{
    const Field run = sum.run_to(addend.x), rise = sum.rise_to(addend.y);
    sum.follow_line(run, run.squared(), rise, true);
}

/* Either sign, as a digit would choose it. */
template <class Sum> ZK_DEVICE void add_edwards(Sum &sum, const typename Sum::base &addend)
{
    sum.add(addend, threadIdx.x % 2);
}

DEFINE_CHAINS(multiply_bls377_fr, zk::bls377_fr, zk::bls377_fr, multiply)
DEFINE_CHAINS(multiply_bls377_fq, zk::bls377_fq, zk::bls377_fq, multiply)
DEFINE_CHAINS(multiply_bls381_fr, zk::bls381_fr, zk::bls381_fr, multiply)
DEFINE_CHAINS(multiply_bls381_fq, zk::bls381_fq, zk::bls381_fq, multiply)
DEFINE_CHAINS(multiply_bn254_fr, zk::bn254_fr, zk::bn254_fr, multiply)
DEFINE_CHAINS(multiply_bn254_fq, zk::bn254_fq, zk::bn254_fq, multiply)
DEFINE_CHAINS(multiply_goldilocks, zk::goldilocks, zk::goldilocks, multiply)
DEFINE_CHAINS(add_bls377_g1, zk::bls377_g1::hot_sum, zk::bls377_g1::hot_sum::base, add_edwards)
DEFINE_CHAINS(add_bn254_g1, zk::bn254_g1::hot_sum, zk::bn254_g1::hot_sum::base, add_general)
