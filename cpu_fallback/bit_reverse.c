/* An index is cut into (top, middle, bottom) bits. All indices with one middle form a square of short
 * contiguous rows, which trades places with the square of the reversed middle, so that every cache line
 * is used whole. */
#include "cpu_fallback/bit_reverse.h"

#define LOG_SIDE 3
#define SQUARES_AN_ITEM 256

typedef struct {
    zk_view data;
    unsigned log_side, middle_bits;
    uint64_t squares;
} reversal;

static void swap_squares(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const reversal *job = context;
    const unsigned log_side = job->log_side, top_shift = job->middle_bits + log_side;
    const uint64_t side = UINT64_C(1) << log_side, end = zk_min((item + 1) * SQUARES_AN_ITEM, job->squares);
    for (uint64_t square = item * SQUARES_AN_ITEM; square < end; square++) {
        zk_scalar *vector = zk_view_address(job->data, square >> job->middle_bits);
        uint64_t middle = square & ((UINT64_C(1) << job->middle_bits) - 1);
        uint64_t partner = zk_reverse_bits(middle, job->middle_bits);
        if (partner < middle) continue;
        for (uint64_t top = 0; top < side; top++) {
            for (uint64_t bottom = 0; bottom < side; bottom++) {
                uint64_t from = top << top_shift | middle << log_side | bottom;
                uint64_t to = zk_reverse_bits(from, top_shift + log_side);
                if (partner == middle && to <= from) continue;
                zk_scalar held = vector[from];
                vector[from] = vector[to];
                vector[to] = held;
            }
        }
    }
}

void zk_cpu_bit_reverse(const zk_cpu *cpu, zk_view data, unsigned log_n, uint64_t batch)
{
    unsigned log_side = (unsigned)zk_min(LOG_SIDE, log_n / 2), middle_bits = log_n - 2 * log_side;
    reversal job = {data, log_side, middle_bits, batch << middle_bits};
    zk_parallel_for(cpu->threads, zk_div_ceil(job.squares, SQUARES_AN_ITEM), swap_squares, &job);
}
