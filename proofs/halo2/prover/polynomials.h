/* A proof's polynomials on one device. Each form is made from another, or from the origin, when it is needed.
 * Making the coefficients gives up the values. */
#pragma once

#include "proofs/halo2/prover/state.h"

/* Gives its slot, which stays until it is released or dropped. */
zk_view zk_halo2_hold(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form);

/* The same for one that is to be written, which keeps any values that it has in that form. */
zk_view zk_halo2_make(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form);

/* The slot of one that is held already, to be written. */
zk_view zk_halo2_held(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form);

void zk_halo2_release(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form);
void zk_halo2_drop(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form);
void zk_halo2_drop_temporaries(zk_halo2_device *device); /* their values */

/* Releases one that has been made, and gives it an origin if there are other devices. */
void zk_halo2_share(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form);

/* Makes the polynomial's values in this slot random, from a row on. They are the same every time. */
void zk_halo2_blind(zk_halo2_device *device, uint32_t polynomial, zk_view slot, uint32_t first_row);

/* Replaces the values of a polynomial that is held once by its coefficients, under a new name, held too. */
void zk_halo2_interpolate(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form, uint32_t result);

/* Runs a program over the polynomials in one form. Needs those that it assigns to have been made. */
void zk_halo2_run(zk_halo2_device *device, const zk_column_program *program, zk_halo2_form form);

/* Evaluates terms over the polynomials in one form, and leaves the assigned ones held in that form. */
void zk_halo2_assign(zk_halo2_device *device, const zk_terms *terms, const zk_halo2_assignment *assignments,
                     uint32_t count, zk_halo2_form form);

/* Adds a linear combination to the coefficients of `sum`, which are zeros if the device has none. Leaves them
 * held.
 */
void zk_halo2_combine(zk_halo2_device *device, uint32_t sum, const uint32_t *polynomials,
                      const zk_scalar *weights, uint32_t count);

zk_bn254_g1_affine zk_halo2_commit_to(zk_halo2_device *device, uint32_t polynomial);
zk_scalar zk_halo2_evaluate(zk_halo2_device *device, uint32_t polynomial, zk_scalar point);

/* Replaces coefficients that nothing else needs by their quotient by X - point. */
void zk_halo2_divide(zk_halo2_device *device, uint32_t polynomial, zk_scalar point);

static inline unsigned zk_halo2_registers(const zk_halo2_device *device)
{
    return zk_device_describe(device->cache.queue.space->device)->row_registers;
}

/* Fails the device's queue if an allocation has failed. Gives whether all is still well. */
static inline bool zk_halo2_has_memory(zk_halo2_device *device, bool was_allocated)
{
    zk_column_queue *queue = &device->cache.queue;
    if (!was_allocated && !zk_queue_has_failed(queue))
        zk_error_set(&queue->failure, ZK_E_NOMEM, "out of memory for a halo2 proof's lists");
    return was_allocated && !zk_queue_has_failed(queue);
}
