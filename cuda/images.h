/* The kernels as they are embedded in the program. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "cuda/kernels/list.h"

/* Fat binaries: machine code for several architectures, and the PTX that it was made from. */
#define ZK_DECLARE_IMAGE(id, instance) extern const unsigned char zk_gpu_##instance##_image[];
ZK_ALL_INSTANCES(ZK_DECLARE_IMAGE)
#undef ZK_DECLARE_IMAGE

/* Architectures are numbered as in sm_86. */
bool zk_gpu_has_machine_code(unsigned architecture);

/* Those that there is machine code for; 0 past the last. */
unsigned zk_gpu_built_architecture(size_t index);

/* The oldest architecture that a driver can compile the PTX for. */
unsigned zk_gpu_oldest_architecture(void);
