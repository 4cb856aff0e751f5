/* Every workload, by the name that users give. */
#pragma once

#include "runtime/workload.h"

/* The first is the default; NULL past the last. */
const zk_workload *zk_workload_at(size_t index);

/* Fails:  ZK_E_SETTING, listing the names. */
zk_status zk_workload_named(const zk_workload **out, const char *name, zk_error *err);

/* Fails:  ZK_E_SETTING if a size is out of the workload's range, or an option means nothing to it. */
zk_status zk_workload_check_options(const zk_workload *workload, const zk_workload_options *options,
                                    zk_error *err);
