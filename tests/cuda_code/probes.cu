/* Each operation of the kernels, chained once and three times. Half the difference between the two is the
 * operation without its loads and stores. */
#include "cuda/kernels/group.cuh"
#include "tests/cuda_code/chain.cuh"

using g1 = zk::bls377_g1;

template <class Field> ZK_DEVICE void multiply(Field &product, const Field &factor)
{
    product = product * factor;
}

ZK_DEVICE void add_general(g1::sum &sum, const g1::point &addend)
{
    sum.add_chord(sum.run_to(addend), sum.rise_to(addend));
}

DEFINE_CHAINS(multiply_256, g1::scalar, g1::scalar, multiply)
DEFINE_CHAINS(multiply_384, g1::coordinate, g1::coordinate, multiply)
DEFINE_CHAINS(mixed_addition, g1::sum, g1::point, add_general)
