/* Times a library's calls as a C program makes them, for scripts/compare and scripts/gpu-check. */
#include "tests/compare/library_timer.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "core/sys/clock.h"
#include "runtime/pieces.h"

#define USAGE                                                                                       \
    "usage: library_timer SECONDS CALLERS msm|bases-msm|ntt LOG_N\n"                                \
    "       library_timer SECONDS CALLERS groth16 ZKEY WTNS\n"                                      \
    "       library_timer SECONDS CALLERS resident|once LIBRARY ZKEY WTNS PROOF PUBLIC\n"           \
    "       library_timer inputs LOG_N\n"                                                           \
    "CALLERS is `alone` for the best time of a call, or for proofs a number, for the mean time of " \
    "each with that many threads calling"

#define WARM_UP_PROOFS 96

static zkrig_engine *engine;
static zk_timed_call call;
static double deadline;
static atomic_uint calls;

zkrig_engine *zk_timed_engine(void)
{
    zkrig_error err;
    if (!engine) zk_insist(zkrig_engine_new(&engine, NULL, &err) == ZKRIG_OK, err.message);
    return engine;
}

static double time_once(void)
{
    if (call.reset) call.reset();
    const double began = zk_now();
    call.run();
    const double taken = zk_now() - began;
    if (call.check) call.check();
    return taken;
}

/* At least twice, so that one call is warm. */
static double best_time(double seconds)
{
    deadline = zk_now() + seconds;
    double best = time_once();
    do best = fmin(best, time_once());
    while (zk_now() < deadline);
    return best;
}

static zk_status keep_calling(void *context, uint64_t caller, zk_error *err)
{
    (void)context, (void)caller, (void)err;
    do call.run(), calls++;
    while (zk_now() < deadline);
    return ZK_OK;
}

static double mean_time(double seconds, unsigned callers)
{
    zk_error err;
    const double began = zk_now();
    calls = 0;
    deadline = began + seconds;
    zk_require(zk_run_concurrently(callers, callers, keep_calling, NULL, &err), &err);
    return (zk_now() - began) / calls;
}

/* A key gets its table after 32 proofs, and it is built beside the next ones. */
static void warm_up(double seconds, unsigned callers)
{
    for (unsigned made = 0; made < (callers > 1 ? WARM_UP_PROOFS : 1); made += calls)
        mean_time(seconds, callers);
}

static unsigned number(const char *text, unsigned least, unsigned most)
{
    char *end;
    const unsigned long value = strtoul(text, &end, 10);
    zk_insist(*end == '\0' && value >= least && value <= most, USAGE);
    return (unsigned)value;
}

static unsigned log_n_of(const char *text)
{
    return number(text, 1, ZK_MAX_LOG_DOMAIN);
}

static zk_timed_call call_named(const char *name, char **operands, int count)
{
    if (count == 1 && strcmp(name, "msm") == 0) return zk_msm_call(log_n_of(operands[0]), false);
    if (count == 1 && strcmp(name, "bases-msm") == 0) return zk_msm_call(log_n_of(operands[0]), true);
    if (count == 1 && strcmp(name, "ntt") == 0) return zk_ntt_call(log_n_of(operands[0]));
    if (count == 2 && strcmp(name, "groth16") == 0) return zk_groth16_call(operands[0], operands[1]);
    const bool keeps_key = strcmp(name, "resident") == 0;
    zk_insist(count == 5 && (keeps_key || strcmp(name, "once") == 0), USAGE);
    return zk_rapidsnark_call(operands[0], keeps_key, operands + 1);
}

int main(int count, char **arguments)
{
    if (count == 3 && strcmp(arguments[1], "inputs") == 0) {
        zk_write_call_inputs(stdout, log_n_of(arguments[2]));
        return EXIT_SUCCESS;
    }
    zk_insist(count > 4, USAGE);
    const double seconds = strtod(arguments[1], NULL);
    const unsigned callers = strcmp(arguments[2], "alone") == 0 ? 0 : number(arguments[2], 1, 1024);
    call = call_named(arguments[3], arguments + 4, count - 4);
    zk_insist(callers == 0 || !call.check, USAGE);

    if (callers > 0) warm_up(seconds, callers);
    const double taken = callers > 0 ? mean_time(seconds, callers) : best_time(seconds);

    /* A call succeeds even if the CPU had to take over from the card. */
    zkrig_error err;
    if (engine) zk_insist(zkrig_device_check(engine, 0, &err) == ZKRIG_OK, err.message);
    printf("{\"best_seconds\": %g}\n", taken);
    return EXIT_SUCCESS;
}
