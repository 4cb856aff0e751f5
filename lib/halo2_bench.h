/* Times halo2's commit stage as the library runs it: one set of columns, spread over all devices. */
#pragma once

#include "lib/bench.h"

/* An operation, and a round, is the whole stage. There is at least one, after a warm-up of one column for
 * each lane. A device's figures are for its share of the columns, scaled to all of them. Every column is
 * checked. `small` asks for columns of bits, bytes and 16-bit values.
 * Fails:  as zk_bench does. */
zk_status zk_bench_halo2(zk_bench_report *report, const zk_bench_settings *settings, bool small,
                         const zk_host *host, zk_device *const *devices, size_t device_count, zk_error *err);
