/* Device addresses, as the host's C writes them into a kernel's parameters. */
#pragma once

#include <stdint.h>

typedef uint64_t zk_gpu_address;

/* A zk_view: vector b starts at address + b * stride. */
typedef struct {
    zk_gpu_address address;
    uint64_t stride;
} zk_gpu_view;
