/* Checks of the caller's elements and points, which the backends take on trust. Long arrays are checked in
 * parallel, so the caller holds no compute slot. */
#pragma once

#include "runtime/workspace.h"

/* Both fail with ZK_E_INPUT, and name the first that is wrong as name[index]. */
zk_status zk_check_scalars(zk_threads *threads, zk_field_id field, const void *scalars, uint64_t count,
                           const char *name, zk_error *err);
zk_status zk_check_points(zk_threads *threads, zk_group_id group, const void *points, uint64_t count,
                          const char *name, zk_error *err);

/* As zk_workspace_upload, with the same checks in the pass that copies. They fail with ZK_E_INPUT, but a
 * slice cannot tell which element of a whole call is the first that is wrong: ask the two above. */
zk_status zk_upload_scalars(zk_workspace *space, zk_view slice, zk_field_id field, const void *scalars,
                            uint64_t count, zk_error *err);
zk_status zk_upload_points(zk_workspace *space, zk_view slice, zk_group_id group, const void *points,
                           uint64_t count, zk_error *err);

/* A sum that faulty arithmetic or memory has touched is almost never on the curve, so that much is checked of
 * what a device gives back. Fails:  ZK_E_DEVICE. */
zk_status zk_check_sum(const zk_device *device, zk_group_id group, const void *sum, zk_error *err);
