/* PTX's carry chains. The flag lives from one statement to the next, and `volatile` keeps them in order.
 * A chain is all additions or all subtractions: the two leave the flag with opposite meanings. */
#pragma once

#include <stdint.h>

#define ZK_DEVICE __device__ __forceinline__

namespace zk
{

/* The first operation on a chain takes no carry in. Once unrolled, `started` is a constant. */
class add_chain
{
    bool started = false;

  public:
    ZK_DEVICE uint32_t add(uint32_t a, uint32_t b)
    {
        if (started)
            asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
        else
            asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
        started = true;
        return a;
    }

    /* (low, high) += a * b. ptxas makes one wide multiply of the halves only if they are adjacent. */
    ZK_DEVICE void add_product(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b)
    {
        if (started)
            asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                         : "+r"(low), "+r"(high)
                         : "r"(a), "r"(b));
        else
            asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                         : "+r"(low), "+r"(high)
                         : "r"(a), "r"(b));
        started = true;
    }

    /* low += the low half of a * b, in a chain that has started. */
    ZK_DEVICE void end_with_low_half(uint32_t &low, uint32_t a, uint32_t b)
    {
        asm volatile("madc.lo.u32 %0, %1, %2, %0;" : "+r"(low) : "r"(a), "r"(b));
    }
};

class sub_chain
{
    bool started = false;

  public:
    ZK_DEVICE uint32_t sub(uint32_t a, uint32_t b)
    {
        if (started)
            asm volatile("subc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
        else
            asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
        started = true;
        return a;
    }

    /* Ends the chain with all ones if it borrowed, else zero. */
    ZK_DEVICE uint32_t borrow_mask()
    {
        return sub(0, 0);
    }
};

} // namespace zk
