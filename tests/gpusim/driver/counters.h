/* Counters by device and kernel. README.md says what each one means. */
#pragma once

#include "tests/gpusim/driver/driver.h"

typedef enum {
    ZK_SIM_DRIVER_CALLS,
    ZK_SIM_VIOLATIONS,
    ZK_SIM_ALLOCATIONS,
    ZK_SIM_PINNED_ALLOCATIONS,
    ZK_SIM_LEAKS,
    ZK_SIM_MEMORY_USED,
    ZK_SIM_MEMORY_PEAK,
    ZK_SIM_SPINNING_WAITS,
    ZK_SIM_PAGEABLE_COPIES,
    ZK_SIM_BYTES_TO_DEVICE,
    ZK_SIM_BYTES_TO_HOST,
    ZK_SIM_BUSY_NS,
    ZK_SIM_LAUNCHES, /* the first of those that are kept by kernel */
    ZK_SIM_THREADS,
    ZK_SIM_MULTIPLIES,
    ZK_SIM_WARP_MULTIPLIES,
    ZK_SIM_LONGEST_THREAD,
    ZK_SIM_CRITICAL_PATH,
    ZK_SIM_BYTES_READ,
    ZK_SIM_BYTES_WRITTEN,
    ZK_SIM_WATCHED_LINES,
    ZK_SIM_COUNTERS
} zk_sim_counter;

/* Adds to a counter, or raises it if it is a maximum. The card and the kernel's name, which must last, may
 * be NULL. The caller holds the lock. */
void zk_sim_count(const zk_sim_card *card, const char *kernel, zk_sim_counter counter, uint64_t amount);
