/* One launch of a kernel. Its blocks run one at a time, in a seeded random order. */
#pragma once

#include "tests/gpusim/ptx/kernel.h"

typedef struct {
    const zk_ptx_kernel *kernel; /* compiled */
    unsigned card;
    uint32_t grid[3], block[3], dynamic_shared;
    uint8_t *parameters;
    const uint64_t *variable_addresses; /* by variable of the module: where global and constant ones are */
    uint64_t seed;
} zk_sim_launch;

typedef struct {
    uint64_t threads, multiplies, longest_thread, warp_multiplies, bytes_read, bytes_written, watched_lines;
    int error; /* a CUresult */
    zk_sim_text message;
} zk_sim_outcome;

typedef struct zk_sim_grid zk_sim_grid;

/* The launch, and what it points to, must outlive the grid. */
zk_sim_grid *zk_sim_grid_new(const zk_sim_launch *launch);
void zk_sim_grid_free(zk_sim_grid *grid);

/* Runs a part of the blocks. Returns the outcome once all have run or one has faulted, else NULL. */
const zk_sim_outcome *zk_sim_grid_advance(zk_sim_grid *grid);
