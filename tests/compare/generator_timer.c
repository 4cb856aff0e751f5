/* Times a witness generator on one compute thread, from the input's JSON to the witness, for scripts/compare.
 *
 * usage: generator_timer cold|single|batch GENERATOR INPUT SECONDS
 *   cold     reads and compiles the generator for each witness
 *   single   makes one witness at a time
 *   batch    has many callers at once, and gives the time for each witness */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "proofs/groth16/circom/generator.h"
#include "tests/compare/require.h"

#define CALLERS 16
#define RUNS_A_ROUND 8
#define MOST_INPUT_BYTES (1 << 30)

static const char *path;
static zk_generator_settings settings = {.seconds = 600, .memory = UINT64_C(1) << 32};
static zk_generator *generator;
static uint8_t *input;
static size_t input_bytes;

static void load(void)
{
    zk_error err;
    zk_circom_close(generator);
    zk_require(zk_circom_open(&generator, path, (zk_circuit_shape){0}, &settings, (zk_canceller){0}, &err),
               &err);
}

static void *call(void *unused)
{
    for (int i = 0; i < RUNS_A_ROUND; i++) {
        zk_error err;
        zk_generated_witness witness;
        if (settings.is_for_one_witness) load();
        zk_require(zk_circom_generate(&witness, generator, input, input_bytes, (zk_canceller){0}, &err),
                   &err);
        zk_circom_free_witness(&witness);
    }
    return unused;
}

static double time_round(size_t callers)
{
    zk_error err;
    pthread_t threads[CALLERS];
    const double start = zk_now();
    for (size_t i = 1; i < callers; i++)
        zk_require(zk_thread_start(&threads[i], "caller", call, NULL, &err), &err);
    call(NULL);
    for (size_t i = 1; i < callers; i++) pthread_join(threads[i], NULL);
    return (zk_now() - start) / (double)(callers * RUNS_A_ROUND);
}

int main(int count, char **arguments)
{
    if (count != 5)
        return fputs("usage: generator_timer cold|single|batch GENERATOR INPUT SECONDS\n", stderr), 2;
    const size_t callers = strcmp(arguments[1], "batch") == 0 ? CALLERS : 1;
    settings.is_for_one_witness = strcmp(arguments[1], "cold") == 0;
    path = arguments[2];
    zk_error err;
    zk_devices *devices;
    const zk_device_choice choice = {.cpu_only = true, .threads = 1, .cpu_tier = getenv("ZKRIG_CPU_TIER")};
    zk_require(zk_devices_open_under(&devices, &choice, &(zk_device_policy){0}, &err), &err);
    zk_require(zk_file_read(&input, &input_bytes, arguments[3], MOST_INPUT_BYTES, &err), &err);
    settings.executor = devices->executor;
    load();

    double best = INFINITY;
    for (const double end = zk_now() + strtod(arguments[4], NULL); zk_now() < end;)
        best = fmin(best, time_round(callers));
    printf("{\"best_seconds\": %g}\n", best);
    return 0;
}
