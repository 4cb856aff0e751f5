/* The Montgomery reduction on the int8 tensor cores, for sm_80 and later.
 *
 * A product is low + high R, and its reduction is high + low / R mod p. That is linear in the bytes of `low`:
 * the sum of byte j times (2^(8j) / R mod p). For a warp's 32 products it is one small matrix product, whose
 * sums are then brought below 65/64 p by a single row of multiplies. A whole field multiply takes 71 wide
 * ones on BN254 and 155 on BLS12-377. */
#pragma once

#include "cuda/kernels/loose.cuh"
#include "cuda/kernels/team.cuh"

namespace zk
{

/* Instructions. Addresses are in shared memory. */

/* Four matrices of 8 rows of 16 bytes. Each lane names a row, and gets a word of each matrix. */
ZK_DEVICE void load_matrices(uint32_t *words, uint32_t row)
{
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(row)
                 : "memory");
}

ZK_DEVICE void load_four(uint32_t *words, uint32_t address)
{
    asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
}

ZK_DEVICE void store_four(uint32_t address, const uint32_t *words)
{
    asm volatile("st.shared.v4.u32 [%0], {%1, %2, %3, %4};" ::"r"(address), "r"(words[0]), "r"(words[1]),
                 "r"(words[2]), "r"(words[3])
                 : "memory");
}

ZK_DEVICE void store_two(uint32_t address, const uint32_t *words)
{
    asm volatile("st.shared.v2.u32 [%0], {%1, %2};" ::"r"(address), "r"(words[0]), "r"(words[1]) : "memory");
}

/* sums (16 x 8) += a (16 x 32 bytes) * b (32 x 8 bytes) */
ZK_DEVICE void multiply_32(uint32_t *sums, const uint32_t *a, const uint32_t *b)
{
    asm volatile(
        "mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9},"
        " {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1]));
}

/* sums (16 x 8) += a (16 x 16 bytes) * b (16 x 8 bytes) */
ZK_DEVICE void multiply_16(uint32_t *sums, const uint32_t *a, uint32_t b)
{
    asm volatile("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
                 " {%0, %1, %2, %3};"
                 : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
                 : "r"(a[0]), "r"(a[1]), "r"(b));
}

/* low + 256 high, for high below 2^24. Written as a rotation, it is an LEA and cannot become an IMAD. */
ZK_DEVICE uint32_t joined(uint32_t low, uint32_t high)
{
    asm("shf.l.wrap.b32 %0, %0, %0, 8;" : "+r"(high));
    return low + high;
}

/* floor(a * scale) for a below 2^24 and scale below 1: such integers are their own subnormal floats. */
ZK_DEVICE uint32_t scaled_down(uint32_t a, float scale)
{
    asm("{.reg .f32 f; mov.b32 f, %0; mul.rz.f32 f, f, %1; mov.b32 %0, f;}" : "+r"(a) : "f"(scale));
    return a;
}

/* Keeps ptxas from working the value out again at each use. */
ZK_DEVICE uint32_t held(uint32_t value)
{
    return __shfl_sync(whole_warp, value, lane_number());
}

/* A zero that the compiler cannot see through. */
__constant__ uint32_t hidden_zero;

/* A branch that is never taken, and that ptxas moves no work across. A basic block is then one reduction and
 * the next product. Without it ptxas starts several products at once, and spills their carries. */
ZK_DEVICE void end_basic_block()
{
    asm volatile("{.reg .pred p; setp.ne.u32 p, %0, 0; again: @p nanosleep.u32 1; @p bra.uni again;}"
                 :
                 : "r"(hidden_zero));
}

/* The constant matrix, whose row j is 2^(8j) / R mod p, as mma wants it: a word has one column of four rows.
 *
 * A lane gets two neighbouring columns of each tile, for four of the warp's products. The columns are ordered
 * so that those make whole lines of 16 bytes, each of which holds two limbs of one product's sum. */
template <class Modulus> struct reduction_matrix {
    static constexpr int n = Modulus::limbs, tiles = n / 2, slices = n / 4; /* of 8 columns, and of 16 rows */
    uint32_t word[tiles][slices][warp_lanes] = {};

    __device__ constexpr reduction_matrix()
    {
        uint32_t row[n] = {1};
        for (int j = 4 * n - 1; j >= 0; j--) {
            divide_by_256(row);
            for (int tile = 0; tile < tiles; tile++)
                for (int column = 0; column < 8; column++) {
                    const int byte = byte_in(tile, column);
                    const uint32_t entry = row[byte / 4] >> 8 * (byte % 4) & 255;
                    word[tile][j / 16][4 * column + j / 4 % 4] |= entry << 8 * (j % 4);
                }
        }
    }

  private:
    /* A line holds the lower halves of its two limbs, and then their upper halves. */
    static __device__ constexpr int byte_in(int tile, int column)
    {
        const int member = column / 2; /* of the four lanes that have a row */
        const int line = tile < 4 ? member : 4 + member / 2, half = tile < 4 ? tile / 2 : member % 2;
        return 4 * (2 * line + tile % 2) + 2 * half + column % 2;
    }

    /* Modulo p. */
    static __device__ constexpr void divide_by_256(uint32_t (&a)[n])
    {
        const uint64_t quotient = a[0] * Modulus::negated_inverse & 255;
        uint64_t sum = 0;
        for (int i = 0; i < n; i++) {
            sum = (sum >> 32) + a[i] + quotient * Modulus::p(i);
            if (i > 0) a[i - 1] |= uint32_t(sum) << 24;
            a[i] = uint32_t(i < n - 1 ? uint32_t(sum) >> 8 : sum >> 8);
        }
    }
};

template <class Modulus> __device__ const reduction_matrix<Modulus> matrix_for;

/* Reduces one product for each lane of a warp. All 32 lanes must make every call together. */
template <class Modulus> class tensor_cores
{
    static constexpr int n = Modulus::limbs, tiles = n / 2, slices = n / 4;
    static_assert(n == 8 || n == 12, "the layout is for these");
    using half = integer<n>;

    /* A plane of shared memory is a line of 16 bytes for each lane. Those of the sums follow those of the low
     * halves, and are skewed against bank conflicts. */
    static constexpr int plane = 16 * warp_lanes, shared_bytes = (slices + tiles) * plane + 256;
    static __device__ constexpr int sum_plane(int line)
    {
        return slices * plane + line * (plane + 32) + (line == 5 ? 32 : 0);
    }

    uint32_t weights[tiles][slices];
    uint32_t own_line, matrix_row, sum_line, sum_half_line;

  public:
    using element = loose<Modulus, bound_of_p + 1>;

    /* For a block of ZK_POINT_THREADS. */
    ZK_DEVICE tensor_cores()
    {
        __shared__ alignas(128) char memory[ZK_POINT_THREADS / warp_lanes][shared_bytes];
        const uint32_t shared = uint32_t(__cvta_generic_to_shared(memory[threadIdx.x / warp_lanes]));
        const unsigned lane = lane_number(), group = lane / 4, member = lane % 4;
#pragma unroll
        for (int i = 0; i < tiles * slices; i++)
            weights[i / slices][i % slices] = matrix_for<Modulus>.word[i / slices][i % slices][lane];
        own_line = held(shared + 16 * lane);
        matrix_row = held(shared + lane / 16 * plane + 16 * (lane % 16));
        sum_line = held(shared + sum_plane(member) + 16 * group);
        if (n > 8) sum_half_line = held(shared + sum_plane(4 + member / 2) + 16 * group + 8 * (member % 2));
    }

    template <int bound> ZK_DEVICE element reduce(const wide<Modulus, bound> &a) const
    {
#pragma unroll
        for (int i = 0; i < slices; i++) store_four(own_line + i * plane, &a.low.limb[4 * i]);
        end_basic_block();
        __syncwarp();
        multiply_by_matrix();
        __syncwarp();
        half lower, upper;
#pragma unroll
        for (int line = n / 2 - 1; line >= 0; line--) {
            uint32_t words[4];
            load_four(words, own_line + sum_plane(line));
            lower.limb[2 * line] = words[0], lower.limb[2 * line + 1] = words[1];
            upper.limb[2 * line] = words[2], upper.limb[2 * line + 1] = words[3];
        }
        return {remainder(a.high, lower, upper)};
    }

    /* As in team.cuh. A factor may be the sum or the difference of two elements. */
    using factor = decltype(element() - element());
    template <int count>
    ZK_DEVICE products<element, count> multiply(const factor (&a)[count], const factor (&b)[count]) const
    {
        products<element, count> out;
#pragma unroll
        for (int i = 0; i < count; i++) out.value[i] = reduce(a[i] * b[i]);
        return out;
    }

  private:
    /* A column's sum is below 2^22, so two neighbours are joined in one word before they go back. */
    ZK_DEVICE void multiply_by_matrix() const
    {
        uint32_t bytes[2][4], more_bytes[4];
        load_matrices(bytes[0], matrix_row);
        load_matrices(bytes[1], matrix_row + plane / 2);
        if constexpr (n > 8) load_matrices(more_bytes, own_line + 2 * plane);
#pragma unroll
        for (int sixteen = 0; sixteen < 2; sixteen++) {
            uint32_t words[2][tiles];
#pragma unroll
            for (int tile = 0; tile < tiles; tile++) {
                uint32_t sums[4] = {};
                multiply_32(sums, bytes[sixteen], weights[tile]);
                if constexpr (n > 8) multiply_16(sums, &more_bytes[2 * sixteen], weights[tile][2]);
                words[0][tile] = joined(sums[0], sums[1]);
                words[1][tile] = joined(sums[2], sums[3]);
            }
#pragma unroll
            for (int eight = 0; eight < 2; eight++) {
                const int offset = 16 * (16 * sixteen + 8 * eight);
                store_four(sum_line + offset, words[eight]);
                if constexpr (n > 8) store_two(sum_half_line + offset, &words[eight][4]);
            }
        }
    }

    /* high + lower + 2^16 upper is below 2^14 p. The top limbs give a quotient by p that is never too great,
     * and falls short by less than 1 + 1 / 64. */
    static ZK_DEVICE half remainder(const half &high, half lower, const half &upper)
    {
        constexpr int dropped = n == 8 ? 4 : 0; /* so that `top` is below 2^24 */
        constexpr float scale = double(1 << (16 + dropped)) / bounds<Modulus>::p_top * (1 - 0x1p-23);
        const uint32_t top = (upper.limb[n - 1] >> dropped) + (lower.limb[n - 1] >> (16 + dropped)) +
                             (high.limb[n - 1] >> (16 + dropped));
        const uint32_t quotient = scaled_down(top, scale);

        /* Adds quotient * (R - p), modulo R. A literal -1 would cost ptxas the pairing of its halves. */
        const uint32_t lowest = Modulus::p(0) == 1 ? ~hidden_zero : -Modulus::p(0);
        half rest = (upper << 16) + high;
        add_chain even, odd;
#pragma unroll
        for (int j = 0; j < n; j += 2)
            even.add_product(lower.limb[j], lower.limb[j + 1], quotient, j > 0 ? ~Modulus::p(j) : lowest);
#pragma unroll
        for (int j = 1; j < n - 1; j += 2)
            odd.add_product(rest.limb[j], rest.limb[j + 1], quotient, ~Modulus::p(j));
        odd.end_with_low_half(rest.limb[n - 1], quotient, ~Modulus::p(n - 1));
        return lower + rest;
    }
};

} // namespace zk
