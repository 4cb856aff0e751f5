/* An index is cut into (top, middle, bottom) bits. All indices with one middle form a square of short
 * contiguous rows, which trades places with the square of the reversed middle, so that every cache line
 * is used whole. */
#include "cpu_fallback/bit_reverse.h"

#include <string.h>

#define LOG_SIDE 4
#define SIDE (1 << LOG_SIDE)
#define SQUARES_AN_ITEM 64

typedef struct {
    zk_view data;
    unsigned log_side, middle_bits;
    uint64_t squares;
    uint8_t reversed[SIDE];
} reversal;

typedef struct {
    zk_scalar at[SIDE][SIDE];
} square;

static zk_scalar *row_of(const reversal *job, zk_scalar *vector, uint64_t middle, uint64_t top)
{
    return vector + (top << (job->middle_bits + job->log_side) | middle << job->log_side);
}

/* A square's rows are a power of two apart, so they compete for the same sets of the cache. It is turned in a
 * copy.
 */
static void take_square(square *out, const reversal *job, zk_scalar *vector, uint64_t middle)
{
    for (uint64_t top = 0; top >> job->log_side == 0; top++)
        memcpy(out->at[job->reversed[top]], row_of(job, vector, middle, top),
               sizeof *vector << job->log_side);
}

static void put_square(const square *in, const reversal *job, zk_scalar *vector, uint64_t middle)
{
    const uint64_t side = UINT64_C(1) << job->log_side;
    for (uint64_t top = 0; top < side; top++) {
        zk_scalar *row = row_of(job, vector, middle, top);
        for (uint64_t bottom = 0; bottom < side; bottom++) row[bottom] = in->at[bottom][job->reversed[top]];
    }
}

static void swap_squares(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    const reversal *job = context;
    const uint64_t end = zk_min((item + 1) * SQUARES_AN_ITEM, job->squares);
    square first, second;
    for (uint64_t number = item * SQUARES_AN_ITEM; number < end; number++) {
        zk_scalar *vector = zk_view_address(job->data, number >> job->middle_bits);
        const uint64_t middle = number & ((UINT64_C(1) << job->middle_bits) - 1);
        const uint64_t partner = zk_reverse_bits(middle, job->middle_bits);
        if (partner < middle) continue;
        take_square(&first, job, vector, middle);
        take_square(&second, job, vector, partner);
        put_square(&first, job, vector, partner);
        put_square(&second, job, vector, middle);
    }
}

void zk_cpu_bit_reverse(const zk_cpu *cpu, zk_view data, unsigned log_n, uint64_t batch)
{
    unsigned log_side = (unsigned)zk_min(LOG_SIDE, log_n / 2), middle_bits = log_n - 2 * log_side;
    reversal job = {data, log_side, middle_bits, .squares = batch << middle_bits};
    for (unsigned i = 0; i >> log_side == 0; i++) job.reversed[i] = (uint8_t)zk_reverse_bits(i, log_side);
    zk_parallel_for(cpu->threads, zk_div_ceil(job.squares, SQUARES_AN_ITEM), swap_squares, &job);
}
