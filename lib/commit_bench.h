/* Times whole halo2 proofs and the two commit stages as the library runs them: one set of columns, spread
 * over all devices.
 *
 * An operation, and a round, is the whole proof or stage. A device's figures are for its share of it, scaled
 * to the whole. All fail as zk_bench does. */
#pragma once

#include "lib/bench.h"

/* There is at least one round, and no warm-up. A proof counts for the first of its devices. With `save`, the
 * practice key and witness are left in that folder. */
zk_status zk_bench_halo2(zk_bench_report *report, const zk_bench_settings *settings, const char *save,
                         zk_executor *executor, zk_error *err);

/* There is at least one round, after a warm-up of one column for each stream. Every column is checked.
 * `small` asks for columns of bits, bytes and 16-bit values. */
zk_status zk_bench_halo2_commit(zk_bench_report *report, const zk_bench_settings *settings, bool small,
                                zk_executor *executor, zk_error *err);

/* There are at least three rounds, after one to warm up. One leaf of every block is checked. */
zk_status zk_bench_boojum(zk_bench_report *report, const zk_bench_settings *settings, zk_executor *executor,
                          zk_error *err);

/* What those share. */
typedef struct {
    /* Does one operation, checks it, and adds to done[i] the parts that device i took. */
    zk_status (*run)(void *context, _Atomic uint64_t *done, zk_error *err);
    void *context;
    uint64_t parts; /* of an operation */
    unsigned least_rounds;
} zk_shared_operation;

/* ZK_E_CANCELLED from `run` is an interruption, and no failure. */
zk_status zk_bench_shared(zk_bench_report *report, const zk_bench_settings *settings, size_t devices,
                          const zk_shared_operation *operation, zk_error *err);
