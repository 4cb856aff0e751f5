/* Prepared bases. Every device that has room keeps them whole, so any piece of any call can go to it. */
#pragma once

#include "lib/api/engine.h"

#define ZK_API_MOST_POINTS (UINT64_C(1) << 32)

/* Read only. */
struct zkrig_bases {
    zkrig_engine *engine;
    zk_bases_shape shape;
    zk_bases *on[ZK_MAX_DEVICES]; /* as zk_devices.workers; NULL where there was no room */
};

/* Both fail with ZK_E_MISUSE. */
zk_status zk_api_read_group(zk_group_id *out, zkrig_group group, zk_error *err);
zk_status zk_api_check_point_count(uint64_t count, zk_error *err);

/* Makes room for bases, which zk_api_bases_fill then fills, all at once or in parts.
 * Fails:  ZK_E_NOMEM if no device has room. */
zk_status zk_api_bases_allocate(zkrig_bases **out, zkrig_engine *engine, zk_group_id group, uint64_t count,
                                zk_error *err);

/* Needs points that are known to be on the curve, and a caller that holds no compute slot. */
zk_status zk_api_bases_fill(zkrig_bases *bases, uint64_t first, const void *points, uint64_t count,
                            zk_error *err);
