/* Host memory for one call, from the engine's budget. */
#pragma once

#include "lib/api/engine.h"

typedef struct {
    void *memory;
    uint64_t bytes;
    zk_budget *budget;
} zk_snarkvm_copy;

static inline zk_status zk_snarkvm_copy_new(zk_snarkvm_copy *copy, zkrig_engine *engine, uint64_t bytes,
                                            zk_error *err)
{
    *copy = (zk_snarkvm_copy){NULL, bytes, zk_device_describe(zk_api_devices(engine)->host.cpu)->host_memory};
    if (bytes > zk_budget_left(copy->budget)) zk_executor_shed(zk_api_executor(engine));
    return zk_budget_alloc(&copy->memory, copy->budget, bytes, "a copy of snarkVM's input", err);
}

static inline void zk_snarkvm_copy_free(const zk_snarkvm_copy *copy)
{
    zk_budget_free(copy->budget, copy->memory, copy->bytes);
}
