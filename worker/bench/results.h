/* What `zkrig bench` prints. */
#pragma once

#include "lib/bench.h"

typedef struct {
    const zk_bench_settings *settings;
    const zk_bench_report *report;
    const zk_devices *devices;
} zk_bench_results;

void zk_bench_print_table(const zk_bench_results *results);

/* Fails:  ZK_E_NOMEM. */
zk_status zk_bench_print_json(const zk_bench_results *results, zk_error *err);
