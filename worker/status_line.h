/* The status lines of a worker and of a pool. */
#pragma once

#include "core/sys/text.h"
#include "lib/devices.h"
#include "lib/scheduler.h"
#include "pool/client/client.h"
#include "pool/server/server.h"
#include "worker/rates.h"

typedef struct {
    const char *id;
    zk_device_stats stats;
    zk_rates attempts;
    uint64_t proofs;
    bool is_out; /* it takes no more proof jobs */
} zk_device_progress;

typedef struct {
    bool are_expected; /* the pool has proof jobs, as far as is known... */
    bool are_all;      /* ...and no puzzle */
    bool are_open;     /* on the present link */
    uint64_t accepted, rejected, failed, returned, withdrawn;
    size_t in_hand;
    zk_rates proofs;
    double benched_until; /* a zk_now() */
} zk_job_progress;

/* All zero is a worker that has not started. */
typedef struct {
    zk_device_progress devices[ZK_MAX_DEVICES];
    size_t device_count;
    zk_rates attempts; /* of all devices */
    zk_client_totals shares;
    zk_job_progress jobs;
    bool is_practice;
    bool is_warming_up; /* the epoch's bases are not yet in use */
    char idle[256];     /* why nothing is being mined, or empty */
} zk_progress;

/* The rate that the pool's credit implies, over the whole run; NAN at the start. */
double zk_credited_rate(const zk_progress *progress);

/* Shares that our own check refused, on all devices. */
uint64_t zk_wrong_shares(const zk_progress *progress);

/* Three figures or more, and "-" for NAN. */
zk_short_text zk_rate_text(double rate);

/* Logs one line for proof jobs and one for mining, as the pool has them. Below each, every device gets a line
 * if there are several. */
void zk_log_worker_status(const zk_progress *progress);

void zk_log_pool_status(const zk_server_totals *totals, double seconds, bool is_practice);

/* When the line after the one due at `due` is. Lines keep their beat, and skip those that were missed. */
double zk_next_tick(double due, double interval, double now);
