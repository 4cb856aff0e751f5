#include "lib/commit_bench.h"

#include "core/sys/clock.h"

zk_status zk_bench_shared(zk_bench_report *report, const zk_bench_settings *settings, size_t devices,
                          const zk_shared_operation *operation, zk_error *err)
{
    for (size_t i = 0; i < devices; i++) zk_bench_begin(&report->devices[i], settings, i);
    const double began = zk_now(), parts = (double)operation->parts;
    double last = began;
    for (unsigned round = 0; round < operation->least_rounds || last <= began + settings->seconds; round++) {
        _Atomic uint64_t done[ZK_MAX_DEVICES] = {0};
        const zk_status status = operation->run(operation->context, done, err);
        report->interrupted = status == ZK_E_CANCELLED;
        if (status != ZK_OK) return report->interrupted ? ZK_OK : status;

        const double now = zk_now();
        report->rate = 0;
        for (size_t i = 0; i < devices; i++) {
            zk_bench_figures *figures = &report->devices[i];
            figures->operations++;
            figures->checked += done[i];
            figures->rate = (double)figures->checked / parts / (now - began);
            report->rate += figures->rate;
            if (done[i] > 0) zk_bench_count_round(figures, (now - last) * parts / (double)done[i]);
        }
        last = now;
    }
    return ZK_OK;
}
