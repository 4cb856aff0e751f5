/* Host memory for one call, from the engine's budget. */
#pragma once

#include "lib/api/engine.h"

typedef struct {
    void *memory;
    uint64_t bytes;
    zk_budget *budget;
} zk_snarkvm_room;

static inline zk_status zk_snarkvm_room_take(zk_snarkvm_room *room, zkrig_engine *engine, uint64_t bytes,
                                             zk_error *err)
{
    *room = (zk_snarkvm_room){NULL, bytes, zk_device_describe(zk_api_devices(engine)->host.cpu)->host_memory};
    if (bytes > zk_budget_left(room->budget)) zk_api_trim(engine);
    return zk_budget_alloc(&room->memory, room->budget, bytes, "a copy of snarkVM's input", err);
}

static inline void zk_snarkvm_room_give(const zk_snarkvm_room *room)
{
    zk_budget_free(room->budget, room->memory, room->bytes);
}
