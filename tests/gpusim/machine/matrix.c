/* ldmatrix and mma, with the fragments of the PTX manual's "Warp-level matrix instructions". Four
 * neighbouring lanes are a group, which holds a row of a matrix of 8 rows, or a column of mma's B. */
#include "tests/gpusim/machine/machine.h"

#include <string.h>

enum { GROUPS = 8, GROUP_LANES = 4, ROW_BYTES = 16, MOST_DEPTH = 32 };

/* Lane 8 m + r names row r of matrix m. */
static void load_matrices(zk_sim_thread *lanes)
{
    for (uint32_t lane = 0; lane < ZK_SIM_WARP; lane++) {
        zk_sim_thread *thread = &lanes[lane], *group = &lanes[lane % GROUPS * GROUP_LANES];
        uint32_t words[GROUP_LANES];
        memcpy(words,
               zk_sim_access(thread, thread->inputs[0], ROW_BYTES, ZK_SIM_SHARED, ZK_SIM_READ,
                             thread->resume - 1),
               ROW_BYTES);
        for (uint32_t member = 0; member < GROUP_LANES; member++)
            group[member].outputs[lane / GROUPS] = words[member];
    }
}

static void unpack(uint8_t *bytes, uint64_t word)
{
    memcpy(bytes, &(uint32_t){(uint32_t)word}, sizeof(uint32_t));
}

/* D = A B + C, where A is 16 x (16 slices) bytes. For each slice a lane has a word of A's upper 8 rows, one
 * of its lower 8, and one of B. It has two neighbouring sums in an upper row of C and D, and two in a lower.
 */
static void multiply(zk_sim_thread *lanes, uint32_t slices)
{
    uint8_t rows[2 * GROUPS][MOST_DEPTH] = {0}, columns[GROUPS][MOST_DEPTH] = {0};
    for (uint32_t lane = 0; lane < ZK_SIM_WARP; lane++) {
        const uint64_t *a = lanes[lane].inputs, *b = a + 2 * slices;
        for (uint32_t slice = 0; slice < slices; slice++) {
            const uint32_t group = lane / GROUP_LANES, depth = slice * ROW_BYTES + lane % GROUP_LANES * 4;
            unpack(&rows[group][depth], a[2 * slice]);
            unpack(&rows[group + GROUPS][depth], a[2 * slice + 1]);
            unpack(&columns[group][depth], b[slice]);
        }
    }
    for (uint32_t lane = 0; lane < ZK_SIM_WARP; lane++) {
        for (uint32_t i = 0; i < 4; i++) {
            const uint8_t *row = rows[lane / GROUP_LANES + i / 2 * GROUPS],
                          *column = columns[lane % GROUP_LANES * 2 + i % 2];
            uint32_t sum = (uint32_t)lanes[lane].inputs[3 * slices + i];
            for (uint32_t k = 0; k < MOST_DEPTH; k++) sum += (uint32_t)(row[k] * column[k]);
            lanes[lane].outputs[i] = sum;
        }
    }
}

void zk_sim_operate_on_matrices(zk_sim_thread *lanes, uint32_t members, zk_sim_stop stop)
{
    const zk_sim_thread *first = &lanes[__builtin_ctz(members)];
    for (uint32_t lane = 0; lane < ZK_SIM_WARP; lane++)
        if (!(members >> lane & 1) || lanes[lane].resume != first->resume)
            zk_sim_fault_at(first, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                            "it needs the whole warp, and lane %u has exited or is elsewhere", lane);
    if (stop == ZK_SIM_LDMATRIX)
        load_matrices(lanes);
    else
        multiply(lanes, stop == ZK_SIM_MMA_K32 ? 2 : 1);
}
