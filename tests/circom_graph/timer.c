/* Times a graph on one compute thread, for scripts/compare. The inputs are small numbers.
 *
 * usage: graph_timer cold|single|batch GRAPH SECONDS
 *   cold     reads and compiles the graph for each witness
 *   single   makes one witness at a time
 *   batch    has many callers at once, and gives the time for each witness */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "proofs/groth16/circom/interface.h"
#include "runtime/devices.h"

#define CALLERS 16
#define RUNS_A_CALLER 4 /* in a round of a batch */

static zk_source file;
static zk_circom_interface interface;
static zk_generator_settings settings = {.seconds = INFINITY, .memory = UINT64_MAX};
static zk_circom_program *program;
static zk_scalar *inputs, *wires;
static size_t callers = 1, runs = 1;

static void require(zk_status status, const zk_error *err)
{
    if (status == ZK_OK) return;
    fprintf(stderr, "graph_timer: %s\n", err->message);
    exit(1);
}

static void load(void)
{
    zk_error err;
    zk_circom_graph.free(program);
    zk_circom_interface_destroy(&interface);
    interface = (zk_circom_interface){0};
    require(zk_circom_graph.describe(&interface, &file, 0, &err), &err);
    require(zk_circom_graph.compile(&program, &file, &interface, &settings, (zk_canceller){0}, &err), &err);
}

static void *call(void *out)
{
    zk_error err;
    for (size_t i = 0; i < runs; i++) {
        if (settings.is_for_one_witness) load();
        require(zk_circom_graph.run(out, program, inputs, (zk_canceller){0}, &err), &err);
    }
    return NULL;
}

static double time_round(void)
{
    zk_error err;
    pthread_t threads[CALLERS];
    const double start = zk_now();
    for (size_t i = 1; i < callers; i++)
        require(zk_thread_start(&threads[i], "caller", call, wires + i * interface.wires, &err), &err);
    call(wires);
    for (size_t i = 1; i < callers; i++) pthread_join(threads[i], NULL);
    return (zk_now() - start) / (double)(callers * runs);
}

int main(int count, char **arguments)
{
    if (count != 4) return fputs("usage: graph_timer cold|single|batch GRAPH SECONDS\n", stderr), 2;
    if (strcmp(arguments[1], "batch") == 0) callers = CALLERS, runs = RUNS_A_CALLER;
    settings.is_for_one_witness = strcmp(arguments[1], "cold") == 0;
    zk_error err;
    zk_devices *devices;
    const zk_device_choice choice = {.cpu_only = true, .threads = 1, .cpu_tier = getenv("ZKRIG_CPU_TIER")};
    require(zk_devices_open_under(&devices, &choice, &(zk_device_policy){0}, &err), &err);
    settings.executor = devices->executor;
    require(zk_source_open(&file, arguments[2], &err), &err);
    load();
    void *memory;
    require(
        zk_allocate(&memory, (interface.inputs + callers * interface.wires) * sizeof *wires, "timing", &err),
        &err);
    inputs = memory, wires = inputs + interface.inputs;
    for (uint32_t i = 0; i < interface.inputs; i++) inputs[i] = (zk_scalar){{i % 2}};

    double best = INFINITY;
    for (const double end = zk_now() + strtod(arguments[3], NULL); zk_now() < end;)
        best = fmin(best, time_round());
    printf("{\"best_seconds\": %g}\n", best);
    return 0;
}
