/* The deferred backend's memory and arithmetic, both borrowed from a private CPU device. When work runs is
 * the business of deferred.c. */
#pragma once

#include "core/backend_impl.h"

/* The most buffers that one operation names: an MSM's scalars, bases and outputs. */
#define ZK_DEFERRED_MAX_USES (1 + 2 * ZK_MAX_MSM_RANGES + ZK_POSEIDON2_RATE)

/* Backs a deferred buffer with junk, which the seed decides. */
zk_status zk_deferred_memory_new(zk_buffer *buffer, zk_device *cpu, uint64_t seed, zk_error *err);
void zk_deferred_memory_free(zk_buffer *buffer, zk_device *cpu);

/* Lists the buffers that an operation uses, its bases' storage among them, and gives their number. */
unsigned zk_deferred_uses(const zk_op *op, const zk_buffer *uses[ZK_DEFERRED_MAX_USES]);

/* Runs an operation on deferred buffers to its end, over scratch filled with junk. */
zk_status zk_deferred_compute(const zk_op *op, zk_stream *cpu_stream, uint64_t seed, zk_error *err);

/* Adds the generator to every result of an MSM that has run. */
void zk_deferred_spoil(const zk_msm_op *op);
