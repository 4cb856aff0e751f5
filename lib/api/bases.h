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

zkrig_group zk_api_public_group(zk_group_id group);

/* Both fail with ZK_E_MISUSE. */
zk_status zk_api_read_group(zk_group_id *out, zkrig_group group, zk_error *err);
zk_status zk_api_check_point_count(uint64_t count, zk_error *err);

/* zkrig_bases_new, for other calls to build on. */
zk_status zk_api_bases_new(zkrig_bases **out, zkrig_engine *engine, zkrig_group public_group,
                           const void *points, uint64_t count, zk_error *err);

/* zkrig_bases_msm over all the bases, which leaves nothing of the scalars on a device. */
zk_status zk_api_secret_msm(void *out, const zkrig_bases *bases, const void *scalars, zk_error *err);
