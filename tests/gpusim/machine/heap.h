/* Global memory. A device address is not valid on the host, names its allocation in its upper bits, and
 * is far from every other allocation. Callers keep these functions from running at once, except that a
 * kernel may look up its own card's memory while other memory comes and goes. */
#pragma once

#include "tests/gpusim/base/util.h"

#define ZK_SIM_HEAP_BASE UINT64_C(0x00d0000000000000)

enum { ZK_SIM_MAX_ALLOCATIONS = 1 << 14, ZK_SIM_SLOT_BITS = 38 };

typedef struct {
    uint64_t address, size;
    uint8_t *bytes; /* NULL once it is freed */
    unsigned card;
} zk_sim_allocation;

extern zk_sim_allocation zk_sim_heap[ZK_SIM_MAX_ALLOCATIONS] __attribute__((visibility("hidden")));

/* New memory holds junk. NULL if there are too many allocations or the host has no room. */
zk_sim_allocation *zk_sim_heap_allocate(unsigned card, uint64_t size, uint64_t *random);
void zk_sim_heap_free(zk_sim_allocation *allocation);

/* The allocation, live or freed, that an address lies in or near; or NULL. */
static inline zk_sim_allocation *zk_sim_heap_find(uint64_t address)
{
    const uint64_t slot = (address - ZK_SIM_HEAP_BASE) >> ZK_SIM_SLOT_BITS;
    return slot < ZK_SIM_MAX_ALLOCATIONS && zk_sim_heap[slot].address ? &zk_sim_heap[slot] : NULL;
}

/* The host's view of a range of a card's memory; or NULL, with the reason added to `why`. */
uint8_t *zk_sim_heap_resolve(unsigned card, uint64_t address, uint64_t size, zk_sim_text *why);
