/* Mining the puzzle, as a workload whose results are zk_aleo_share.
 *
 * At a new epoch every device mines at once the direct way: it multiplies P by E and commits to the product.
 * Meanwhile the CPU builds the epoch's bases (proofs/aleo/epoch_bases.h), from which each device prepares
 * a table. From then on an attempt is one hash and one MSM with that table: the full rate.
 *
 * All calls but new and free are brief, allocate nothing, and are safe from any thread. */
#pragma once

#include "proofs/aleo/setup.h"
#include "runtime/workload.h"

typedef struct zk_aleo_miner zk_aleo_miner;

/* Its `shared` is a zk_aleo_miner. `load` makes one that mines a made-up job with the practice setup, at
 * degree 2^log_n - 1. */
extern const zk_workload zk_aleo_workload;

/* The miner is idle until it has a job, and its target starts at UINT64_MAX. The setup and the host's CPU
 * and threads outlive it. */
zk_status zk_aleo_miner_new(zk_aleo_miner **out, const zk_aleo_setup *setup, const zk_host *host,
                            zk_error *err);

/* Needs its scheduler to have been freed. NULL is allowed. */
void zk_aleo_miner_free(zk_aleo_miner *miner);

/* Starts or resumes mining. Only a changed challenge rebuilds anything, and no call repeats a nonce.
 * Shares of an earlier job that were already opened may still be delivered: each names its own job.
 * Fails:  ZK_E_INPUT if the challenge is not valid or too large for the setup; nothing changes. */
zk_status zk_aleo_miner_set_job(zk_aleo_miner *miner, const zk_aleo_challenge *challenge,
                                const zk_aleo_address *pool_address, zk_error *err);

/* Applies at once, also to attempts in flight and to shares that are not yet opened. 0 counts as 1. */
void zk_aleo_miner_set_target(zk_aleo_miner *miner, uint64_t target);

/* Starts no more attempts or openings until the next zk_aleo_miner_set_job. The epoch's bases are kept. */
void zk_aleo_miner_pause(zk_aleo_miner *miner);

/* Whether every working device that has room for a table now uses the present epoch's. */
bool zk_aleo_miner_at_full_rate(zk_aleo_miner *miner);
