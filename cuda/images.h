/* The kernels as they are embedded in the program. */
#pragma once

#include <stdbool.h>

/* Fat binaries: machine code for several architectures, and the PTX that it was made from. */
extern const unsigned char zk_gpu_scalars_image[], zk_gpu_points_image[];

/* Architectures are numbered as in sm_86. */
bool zk_gpu_has_machine_code(unsigned architecture);

/* The oldest architecture that a driver can compile the PTX for. */
unsigned zk_gpu_oldest_architecture(void);
