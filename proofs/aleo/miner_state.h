/* What the miner's two halves share: miner.c keeps the job and builds each epoch's bases, and device_miner.c
 * decides what one device does next. A device miner's lock is taken before the miner's. */
#pragma once

#include "proofs/aleo/epoch_bases.h"
#include "proofs/aleo/miner.h"
#include "proofs/aleo/prover.h"
#include "runtime/pacer.h"

/* All that a device miner needs to know to choose its next step. Serials count changes, and are 0 at first.
 */
typedef struct {
    zk_aleo_job job;
    uint64_t job_serial;
    uint64_t epoch_serial; /* changes with the challenge, but not with the address */
    bool paused;
    bool attempted; /* the epoch's first attempt has finished */
    bool built;     /* so have its bases */
    bool tables;    /* some working device has a use for them */
} zk_aleo_orders;

/* A working device, as the miner sees it. Under the miner's lock. */
typedef struct zk_aleo_member {
    struct zk_aleo_member *next;
    bool has_table;
    uint64_t ready_serial; /* the last epoch in which it reached its full rate */
} zk_aleo_member;

struct zk_aleo_miner {
    const zk_aleo_setup *setup;
    zk_aleo_setup *own_setup; /* the same, if the miner made it */
    zk_host host;

    /* A device miner's steady state touches only these three. */
    _Atomic uint64_t next_nonce, target;
    _Atomic uint64_t revision; /* of the orders */

    pthread_mutex_t lock;
    zk_aleo_orders orders;
    zk_aleo_member *members;
    zk_waker waker;
    double epoch_began;
    bool at_full_rate;

    /* The host step's own. While orders.built holds, others may read the points under the lock. */
    zk_aleo_epoch_bases *bases;
    uint64_t building_serial, last_piece;
    zk_pacer pacer;
};

/* The miner's services to device miners. Each takes its lock, and ignores news of a past epoch. */

void zk_aleo_miner_join(zk_aleo_miner *miner, zk_aleo_member *member);

/* May be repeated. If the others go on, they no longer wait for this member. */
void zk_aleo_miner_leave(zk_aleo_miner *miner, zk_aleo_member *member, bool others_go_on);

/* Gives the orders' revision. */
uint64_t zk_aleo_miner_read_orders(zk_aleo_miner *miner, zk_aleo_orders *orders);

void zk_aleo_miner_wake(zk_aleo_miner *miner);
void zk_aleo_miner_report_attempt(zk_aleo_miner *miner, uint64_t epoch_serial);
void zk_aleo_miner_report_ready(zk_aleo_miner *miner, zk_aleo_member *member, uint64_t epoch_serial);

/* False if that epoch has passed. */
bool zk_aleo_miner_copy_bases(zk_aleo_miner *miner, zk_bls377_g1_affine *out, uint64_t epoch_serial,
                              uint64_t first, uint64_t count);

/* The workload's entries for one device. */

zk_status zk_aleo_device_miner_attach(void **attachment, void *shared, zk_device *device, const zk_plan *plan,
                                      zk_error *err);
void zk_aleo_device_miner_retire(void *attachment);
void zk_aleo_device_miner_detach(void *attachment);
zk_step_outcome zk_aleo_device_miner_step(void *attachment, zk_step *step, zk_error *err);
