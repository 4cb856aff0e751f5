/* halo2's commit stage, in memory that does not grow with the columns or their extension. Each column is
 * pulled from the caller, committed to, interpolated, and evaluated on one n-sized part of the extended coset
 * at a time. Each result is handed over and then overwritten. Whichever task is free takes the next column.
 *
 * Everything here is called without a compute slot. */
#pragma once

#include "proofs/halo2/column.h"
#include "runtime/replicas.h"

typedef struct {
    zk_halo2_shape shape;
    uint64_t columns; /* at least 1 */
    const zk_replicas *g_lagrange;
    unsigned streams; /* the most columns under way on a device; 0 for the default */
} zk_halo2_settings;

/* The caller's side. The calls for one column come in this order from one thread, which holds no compute
 * slot; those for different columns may overlap. The memory is the caller's only during the call. Any status
 * but ZK_OK ends the run, and ZK_E_DEVICE also takes the column's device out. Leaving out the last two also
 * leaves out the work that they need. */
typedef struct {
    zk_status (*fill)(void *context, uint64_t column, zk_scalar *values, zk_error *err);
    zk_status (*take_commitment)(void *context, uint64_t column, const zk_bn254_g1_affine *commitment,
                                 size_t device_index, zk_error *err);
    zk_status (*take_coefficients)(void *context, uint64_t column, const zk_scalar *coefficients,
                                   zk_error *err);
    zk_status (*take_part)(void *context, uint64_t column, uint64_t part, const zk_scalar *values,
                           zk_error *err);
    void *context;
} zk_halo2_client;

/* Fails:  ZK_E_MISUSE if the field has no such domain. */
zk_status zk_halo2_check_shape(zk_halo2_shape shape, zk_error *err);

/* Whether the device's budgets have room for one column under way, and for `besides`.
 * Fails:  ZK_E_NOMEM, with the bytes needed, and a limit that is enough if it is the host's that is short. */
zk_status zk_halo2_check_room(const zk_device *device, zk_halo2_shape shape, zk_footprint besides,
                              zk_error *err);

/* Takes all its memory before it calls the client, who may run tasks meanwhile. Where memory is short, a
 * device takes one column at a time, or none. Returns once no call to the client is in progress. Fails:  with
 * a device's reason if none can take a column; else with the first failure of the client or of a device. */
zk_status zk_halo2_commit(zk_executor *executor, const zk_halo2_settings *settings,
                          const zk_halo2_client *client, zk_error *err);
