/* The CPU backend. */
#pragma once

#include "core/algebra/straight_line.h"
#include "core/backend.h"
#include "core/sys/threads.h"

/* The kernels for one instruction set. */
typedef struct zk_cpu_tier zk_cpu_tier;

/* The tiers that this processor can run, fastest first; NULL past the last. Index 0 always exists. */
const zk_cpu_tier *zk_cpu_usable_tier(size_t index);

/* Looks up "ifma", "adx" or "portable".
 * Fails:  ZK_E_SETTING if there is no such tier or this processor cannot run it. */
zk_status zk_cpu_tier_named(const zk_cpu_tier **out, const char *name, zk_error *err);

const char *zk_cpu_tier_name(const zk_cpu_tier *tier);

/* Opens the CPU as a device whose operations run on `threads`. The threads and the budget outlive it. */
zk_status zk_cpu_open(zk_device **out, const zk_cpu_tier *tier, zk_threads *threads, zk_budget *memory,
                      zk_error *err);

/* The widest evaluator of straight-line programs in the tier of a device from zk_cpu_open. */
const zk_line_evaluator *zk_cpu_line_evaluator(const zk_device *cpu, zk_field_id field);
