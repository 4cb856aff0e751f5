/* The two operations that need no kernel. The card's context is current. */
#pragma once

#include "cuda/launch.h"

zk_gpu_launch_fn zk_gpu_copy, zk_gpu_zero;
