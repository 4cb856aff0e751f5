/* Prepared bases of which every device that has room keeps a whole copy, so that any piece of an MSM can go
 * to it. Unlike resident data they are never evicted, since their points are not kept. */
#pragma once

#include "runtime/executor.h"

typedef struct {
    zk_bases_shape shape;
    zk_bases *on[ZK_MAX_DEVICES]; /* NULL where the MSM's test failed or there was no room */
} zk_replicas;

static inline zk_op_set zk_msm_ops(zk_group_id group)
{
    return (zk_op_set){ZK_OP_BIT(ZK_OP_MSM), group};
}

/* These two fail only if no device is left with a copy. The replicas are to be freed even then. */
zk_status zk_replicas_allocate(zk_replicas *out, zk_executor *executor, zk_bases_shape shape, zk_error *err);

/* Needs shape.count points of the curve. */
zk_status zk_replicas_fill(zk_replicas *replicas, zk_executor *executor, const void *points, zk_error *err);

void zk_replicas_free(zk_replicas *replicas);
