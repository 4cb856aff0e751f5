/* The table of fixed bases. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

/* One thread a base, which doubles its way along the row and then makes it affine with one inversion. */
template <class Group> ZK_DEVICE void build_table(const zk_build_table_parameters &p)
{
    using coordinate = typename Group::coordinate;
    using point = typename Group::point;
    using sum = typename Group::sum;
    const uint64_t base = thread_number(), first = base * p.windows.count;
    if (base >= p.count) return;
    point *row = array_at<point>(p.table) + first;
    sum *multiples = array_at<sum>(p.multiples) + first;
    coordinate *products = array_at<coordinate>(p.products) + first; /* of the finite zzz up to each */

    /* Only a point of even order can reach infinity, and it then stays there. */
    unsigned finite = 0;
    multiples[0] = sum::from(array_at<point>(p.points)[base]);
#pragma unroll 1
    for (; finite < p.windows.count; finite++) {
        if (finite > 0) {
            multiples[finite] = multiples[finite - 1];
            double_in_place(&multiples[finite], window_bits(p.windows, finite - 1));
        }
        if (multiples[finite].is_infinity()) break;
        products[finite] = finite > 0 ? products[finite - 1] * multiples[finite].zzz : multiples[0].zzz;
    }
    for (unsigned window = finite; window < p.windows.count; window++) row[window] = {};
    if (finite == 0) return;

    invert_in_place(&products[finite - 1]);
    coordinate inverse = products[finite - 1];
#pragma unroll 1
    for (unsigned window = finite - 1; window > 0; window--) {
        row[window] = multiples[window].to_affine(inverse * products[window - 1]);
        inverse = inverse * multiples[window].zzz;
    }
    row[0] = array_at<point>(p.points)[base];
}

} // namespace zk
