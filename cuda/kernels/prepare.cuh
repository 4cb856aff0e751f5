/* From points to prepared bases, with their multiples if there is a table. */
#pragma once

#include "cuda/kernels/group.cuh"

namespace zk
{

/* A thread doubles its way along the rows of a few bases, and then clears all of their denominators with one
 * inversion. An empty sum becomes zero bytes. */
template <class Group> ZK_DEVICE void prepare_bases(const zk_prepare_bases_parameters &p)
{
    using coordinate = typename Group::coordinate;
    using sum = typename Group::sum;
    using base = typename sum::base;
    const uint32_t first_base = thread_number() * p.run, first = first_base * p.row.count;
    if (first_base >= p.count) return;
    const uint32_t entries = min(p.run, p.count - first_base) * p.row.count;
    sum *multiples = array_at<sum>(p.multiples) + first;
    coordinate *products = array_at<coordinate>(p.products) + first; /* of the denominators before each */

    coordinate product = coordinate::one();
#pragma unroll 1
    for (uint32_t entry = 0; entry < entries; entry++) {
        const uint32_t window = entry % p.row.count;
        const auto *point = array_at<typename Group::point>(p.points) + first_base + entry / p.row.count;
        products[entry] = product;
        working<sum> multiple = multiples[entry];
        if (window == 0) {
            multiple = sum::from(typename Group::point(*point));
        } else {
            multiple = multiples[entry - 1];
            double_in_place(multiple, window_bits(p.row, window - 1), alone());
        }
        multiples[entry] = multiple;
        if (!multiple.is_empty()) product = coordinate(products[entry]) * multiple.base_denominator();
    }

    coordinate inverse = called_inverse(product);
#pragma unroll 1
    for (uint32_t entry = entries; entry-- > 0;) {
        const working<sum> multiple = multiples[entry];
        base prepared = {};
        if (!multiple.is_empty()) {
            prepared = multiple.to_base(inverse * products[entry]);
            inverse = inverse * multiple.base_denominator();
        }
        array_at<base>(p.bases)[first + entry] = prepared;
    }
}

} // namespace zk
