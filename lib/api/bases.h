/* The handle for prepared bases, and the checks that MSMs share with it. */
#pragma once

#include "lib/api/engine.h"
#include "runtime/replicas.h"

#define ZK_API_MOST_POINTS (UINT64_C(1) << 32)

/* Read only. */
struct zkrig_bases {
    zkrig_engine *engine;
    zk_replicas replicas;
};

/* Both fail with ZK_E_MISUSE. */
zk_status zk_api_read_group(zk_group_id *out, zkrig_group group, zk_error *err);
zk_status zk_api_check_point_count(uint64_t count, zk_error *err);
