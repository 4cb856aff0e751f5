/* The GPU as a test device: the first usable card of whichever libcuda.so.1 the loader finds, simulated or
 * real. Only opening it starts the driver, so that happens after Check has forked. */
#pragma once

#include "tests/devices/devices.h"

/* Whether this build has GPU support and there is a driver's library. */
bool zk_test_gpu_is_possible(void);

bool zk_test_gpu_is_simulated(void);

/* The card is charged to tested->device_memory, which is given the card's own limit. */
zk_status zk_test_gpu_open(zk_test_device *tested, zk_error *err);

/* A counter of the simulated driver's, summed over its cards (tests/gpusim/README.md). */
uint64_t zk_test_gpu_counter(const char *name);

/* Of the kernels that match a shell pattern. Needs the simulated driver too. */
uint64_t zk_test_gpu_launches(const char *kernels);
