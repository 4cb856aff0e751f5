/* A kernel of a module that is loaded in a context. */
#pragma once

#include "tests/gpusim/driver/driver.h"
#include "tests/gpusim/ptx/kernel.h"

typedef struct {
    CUfunction handle;     /* NULL until the program asks for it */
    zk_ptx_kernel *kernel; /* shared by all contexts, and never freed */
    const uint64_t *variable_addresses;
    unsigned registers, max_dynamic_shared;
} zk_sim_function;

/* The most threads that a block of this function can have, by its registers and launch bounds. */
unsigned zk_sim_max_threads(const zk_sim_function *function);
