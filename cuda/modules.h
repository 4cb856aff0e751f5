/* Puts the embedded kernels on a card. The same file launches them (zk_launch). */
#pragma once

#include "cuda/context.h"

/* Loads the modules and finds every kernel, so that no launch has to. Lowers shape.shared_bytes, which
 * comes in as a block's whole allowance, by what kernels declare for themselves. The context is current.
 * After a failure, the modules that were loaded are still in gpu->modules. */
zk_status zk_gpu_load_modules(zk_gpu *gpu, zk_error *err);
