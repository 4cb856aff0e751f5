/* One attempt and its opening, start to finish, with the operations that the miner queues. */
#pragma once

#include "proofs/aleo/setup.h"

typedef struct {
    const zk_aleo_setup *setup;
    zk_device *device;
    zk_device *cpu;  /* builds the epoch's bases for the shortcut; may be `device` */
    bool shortcut;   /* or else the direct way */
    double watchdog; /* the longest wait for `device`, in seconds; may be INFINITY */
} zk_aleo_solver;

/* Fills in the share's commitment and proof from its challenge, address and nonce, whatever its target.
 * Fails:  ZK_E_INPUT if the challenge is not valid or is too large for the setup. After ZK_E_TIMEOUT the
 *         device is still using memory, which is not freed. */
zk_status zk_aleo_solve(zk_aleo_share *share, const zk_aleo_solver *solver, zk_error *err);
