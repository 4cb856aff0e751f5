/* halo2's commit stage, in memory that does not grow with the columns or their extension. Each column is
 * pulled from the caller, committed to, interpolated, and evaluated on one n-sized part of the extended coset
 * at a time. Each result is handed over and then overwritten. Whichever lane is free takes the next column.
 *
 * Everything here is called without a compute slot. */
#pragma once

#include "proofs/halo2/lane.h"

typedef struct {
    zk_halo2_shape shape;
    uint64_t columns; /* the most that a run will have: there is no use for more lanes */
    zk_threads *threads;
    zk_device *const *devices;
    size_t device_count;
    /* g_lagrange on each device, or NULL for one that is to be left out. They outlive the stage. If there is
     * no such list, the stage makes room for bases of its own, which zk_halo2_stage_load fills. */
    const zk_bases *const *bases;
    unsigned streams;          /* the most lanes for a device; 0 for the default */
    double watchdog;           /* the seconds that a GPU may take over one step */
    uint64_t other_host_bytes; /* left free for the caller, and counted in a refusal's figure */
} zk_halo2_settings;

/* The caller's side. The calls for one column come in this order from one thread, which holds no compute
 * slot; those for different columns may overlap. The memory is the caller's only during the call. Any status
 * but ZK_OK ends the run. Leaving out the last two also leaves out the work that they need. */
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

typedef struct zk_halo2_stage zk_halo2_stage;

/* Fails:  ZK_E_MISUSE if the field has no such domain. */
zk_status zk_halo2_check_shape(zk_halo2_shape shape, zk_error *err);

/* Plans, and allocates all that runs need. Where memory is short, devices get one lane, and then none.
 * Needs:  at least one column, and one device that is not left out.
 * Fails:  as above; ZK_E_NOMEM, with the bytes needed, if no device has room for a lane. */
zk_status zk_halo2_stage_new(zk_halo2_stage **out, const zk_halo2_settings *settings, zk_error *err);

/* Needs n points of the curve. */
zk_status zk_halo2_stage_load(zk_halo2_stage *stage, const zk_bn254_g1_affine *g_lagrange, zk_error *err);

/* How many columns can be under way at once. */
size_t zk_halo2_stage_lanes(const zk_halo2_stage *stage);

/* Returns once no call to the client is in progress.
 * Fails:  with the first failure of the client or of a device. After the latter, only free the stage. */
zk_status zk_halo2_stage_run(zk_halo2_stage *stage, uint64_t columns, const zk_halo2_client *client,
                             zk_error *err);

void zk_halo2_stage_free(zk_halo2_stage *stage);
