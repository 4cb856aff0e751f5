/* Searches for each card model's best streams and batch, by timing all the devices together again and again:
 * first with other numbers of streams, and then with fixed batches around the size that they take by
 * themselves. A change must win by more than the noise, and no step may be so long that a new job waits. */
#pragma once

#include "lib/bench.h"

/* What the settings' request names is not searched. Logs each trial.
 * Gives:  in `best`, one request for each device, which is the same for cards of one model and zero for the
 * CPU; in `report`, a last timing with those, unless it says that the search was interrupted. Fails:  as
 * zk_bench. */
zk_status zk_tune(zk_request *best, zk_bench_report *report, const zk_bench_settings *settings,
                  zk_executor *executor, zk_error *err);
