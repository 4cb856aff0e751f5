/* The status lines of a worker and of a pool. */
#pragma once

#include "core/sys/text.h"
#include "pool/server/server.h"
#include "worker/status/tally.h"

/* Three figures or more, and "-" for NAN. */
zk_short_text zk_rate_text(double rate);

/* The local time of day, as 14:02:11. */
zk_short_text zk_clock_text(time_t when);

/* Empty unless the pool has benched the rig, or turned it away. */
zk_short_text zk_bench_text(const zk_job_progress *jobs);

/* Logs one line for proof jobs and one for mining, as the pool has them. */
void zk_log_worker_status(const zk_tally *tally);

void zk_log_pool_status(const zk_server_totals *totals, double seconds, bool is_practice);

/* When the line after the one due at `due` is. Lines keep their beat, and skip those that were missed. */
double zk_next_tick(double due, double interval, double now);
