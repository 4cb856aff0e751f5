#include "tests/gpusim/machine/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { JUNK_FILE_SIZE = 4 << 20 };

/* Just short of 2^32, so that address arithmetic done in 32 bits goes wrong even in small tests, and
 * aligned no better than the driver promises. */
static const uint64_t start_in_slot = (UINT64_C(1) << 32) - 256;

zk_sim_allocation zk_sim_heap[ZK_SIM_MAX_ALLOCATIONS];

static int junk_file(void)
{
    static int file = -1;
    if (file >= 0) return file;
    uint64_t random = 0;
    uint8_t *junk = zk_sim_alloc(JUNK_FILE_SIZE, 1);
    zk_sim_fill_junk(junk, JUNK_FILE_SIZE, &random);
    file = memfd_create("gpusim-junk", MFD_CLOEXEC);
    if (file < 0 || write(file, junk, JUNK_FILE_SIZE) != JUNK_FILE_SIZE)
        zk_sim_die("cannot make a memory file");
    free(junk);
    return file;
}

/* Private mappings of one file of junk, so that a large allocation costs only the pages written. */
static uint8_t *map_junk(uint64_t size)
{
    const int flags = MAP_PRIVATE | MAP_NORESERVE;
    uint8_t *bytes = mmap(NULL, size, PROT_NONE, flags | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) return NULL;
    for (uint64_t done = 0; done < size; done += JUNK_FILE_SIZE) {
        size_t length = zk_min(JUNK_FILE_SIZE, size - done);
        if (mmap(bytes + done, length, PROT_READ | PROT_WRITE, flags | MAP_FIXED, junk_file(), 0) ==
            MAP_FAILED) {
            munmap(bytes, size);
            return NULL;
        }
    }
    return bytes;
}

static uint8_t *new_junk(uint64_t size, uint64_t *random)
{
    if (size > JUNK_FILE_SIZE) return map_junk(size);
    uint8_t *bytes = zk_sim_alloc(size, 1);
    zk_sim_fill_junk(bytes, size, random);
    return bytes;
}

/* Slots are used in turn, so that a stale address stays invalid for as long as can be. */
zk_sim_allocation *zk_sim_heap_allocate(unsigned card, uint64_t size, uint64_t *random)
{
    static uint64_t turn;
    for (size_t tries = 0; tries < ZK_SIM_MAX_ALLOCATIONS; tries++) {
        uint64_t slot = turn++ % ZK_SIM_MAX_ALLOCATIONS;
        if (zk_sim_heap[slot].bytes) continue;
        uint64_t address = ZK_SIM_HEAP_BASE + (slot << ZK_SIM_SLOT_BITS) + start_in_slot;
        zk_sim_heap[slot] = (zk_sim_allocation){address, size, new_junk(size, random), card};
        return zk_sim_heap[slot].bytes ? &zk_sim_heap[slot] : NULL;
    }
    return NULL;
}

void zk_sim_heap_free(zk_sim_allocation *allocation)
{
    if (allocation->size > JUNK_FILE_SIZE)
        munmap(allocation->bytes, allocation->size);
    else
        free(allocation->bytes);
    allocation->bytes = NULL;
}

uint8_t *zk_sim_heap_resolve(unsigned card, uint64_t address, uint64_t size, zk_sim_text *why)
{
    const zk_sim_allocation *found = zk_sim_heap_find(address);
    if (!found)
        zk_sim_print(why, "%#" PRIx64 " is not an address in device memory", address);
    else if (found->card != card)
        zk_sim_print(why, "the memory belongs to device %u", found->card);
    else if (!found->bytes)
        zk_sim_print(why, "the memory has been freed");
    else if (size > found->size || address - found->address > found->size - size)
        zk_sim_print(why, "%" PRIu64 " bytes at offset %" PRId64 " are outside an allocation of %" PRIu64,
                     size, (int64_t)(address - found->address), found->size);
    else
        return found->bytes + (address - found->address);
    return NULL;
}
