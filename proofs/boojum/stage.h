/* Boojum's commitment stage. Each card takes a share of the extension's blocks, as one task. */
#pragma once

#include "proofs/boojum/share.h"
#include "runtime/executor.h"

typedef struct {
    zk_boojum_shape shape;
    zk_boojum_memory memory;
    bool may_use_cpu;              /* as in runtime/pieces.h */
    _Atomic uint64_t *blocks_done; /* if set, a count for each device, which is added to */
} zk_boojum_commitment;

/* The caller holds no compute slot. If a device fails, another redoes its share. */
zk_status zk_boojum_commit(zk_executor *executor, const zk_boojum_commitment *commitment, zk_error *err);
