#include "runtime/line_runner.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

#include "core/sys/clock.h"
#include "cpu_fallback/cpu.h"

#define STEPS_AT_A_TIME 4096 /* a tenth of a millisecond, or of a second if all are square roots */
#define DOUBT 0.995 /* shrinks a batch's time whenever it is passed over, so that it is tried again */

typedef struct job {
    const zk_scalar *inputs;
    zk_scalar *outputs;
    zk_canceller canceller;
    zk_error outcome;
    bool is_done;           /* under the lock */
    pthread_cond_t changed; /* it is done, or has become the oldest that waits */
    TAILQ_ENTRY(job) link;
} job;

/* A way to run the program. */
typedef struct {
    const zk_line_evaluator *evaluator;
    void *factors;
    double seconds; /* that its last whole pass took, or 0; under the lock */
} method;

struct zk_line_runner {
    const zk_straight_line *program;
    zk_threads *threads;
    zk_budget *budget;
    double seconds;
    size_t lanes;
    method single, batch; /* the second only if there are several lanes */

    pthread_mutex_t lock;
    TAILQ_HEAD(, job) waiting;
};

static uint64_t factor_bytes(const zk_line_runner *runner, const method *way)
{
    return (uint64_t)runner->program->factor_count * way->evaluator->factor_bytes;
}

static zk_status prepare(const zk_line_runner *runner, method *way, zk_error *err)
{
    const zk_straight_line *program = runner->program;
    const zk_status status = zk_budget_alloc(&way->factors, runner->budget, factor_bytes(runner, way),
                                             "a table of constants", err);
    if (status == ZK_OK)
        way->evaluator->prepare_factors(way->factors, program->factors, program->factor_count);
    return status;
}

zk_status zk_line_runner_new(zk_line_runner **out, const zk_straight_line *program, const zk_host *host,
                             zk_line_settings settings, zk_error *err)
{
    *out = NULL;
    zk_line_runner *runner = malloc(sizeof *runner);
    if (!runner) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to run a program");
    const zk_line_evaluator *widest = zk_cpu_line_evaluator(host->cpu, program->field);
    *runner = (zk_line_runner){
        .program = program,
        .threads = host->threads,
        .budget = zk_device_describe(host->cpu)->host_memory,
        .seconds = settings.seconds,
        .lanes = settings.is_for_one_job ? 1 : widest->lanes,
        .single.evaluator = zk_scalar_line_evaluator(program->field),
        .batch.evaluator = widest,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    TAILQ_INIT(&runner->waiting);
    zk_status status = prepare(runner, &runner->single, err);
    if (status == ZK_OK && runner->lanes > 1) status = prepare(runner, &runner->batch, err);
    if (status == ZK_OK)
        *out = runner;
    else
        zk_line_runner_free(runner);
    return status;
}

void zk_line_runner_free(zk_line_runner *runner)
{
    if (!runner) return;
    zk_budget_free(runner->budget, runner->single.factors, factor_bytes(runner, &runner->single));
    zk_budget_free(runner->budget, runner->batch.factors, factor_bytes(runner, &runner->batch));
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}

static __attribute__((noinline)) void wipe_stack(void)
{
    char below[ZK_LINE_STACK_BYTES];
    explicit_bzero(below, sizeof below);
}

/* Fails those that cannot go on, and gives whether any can. */
static bool review(const zk_line_runner *runner, job *const *jobs, size_t count, uint8_t refused,
                   double spent)
{
    bool is_wanted = false;
    for (size_t i = 0; i < count; i++) {
        zk_error *outcome = &jobs[i]->outcome;
        if (outcome->status != ZK_OK) continue;
        if (refused >> i & 1)
            zk_error_set(outcome, ZK_E_INPUT, "an operator has no value for this input");
        else if (zk_is_cancelled(jobs[i]->canceller))
            zk_error_set(outcome, ZK_E_CANCELLED, "the work was cancelled");
        else if (spent > runner->seconds * (double)count)
            zk_error_set(outcome, ZK_E_TIMEOUT, "the witness was not ready after its limit of %g s",
                         runner->seconds);
        else
            is_wanted = true;
    }
    return is_wanted;
}

/* Gives each job its outcome. Fails: ZK_E_NOMEM, having done nothing. */
static zk_status run_pass(zk_line_runner *runner, job *const *jobs, size_t count, zk_error *err)
{
    const zk_straight_line *program = runner->program;
    method *way = count > 1 ? &runner->batch : &runner->single;
    const zk_line_evaluator *evaluator = way->evaluator;
    const uint64_t bytes = (uint64_t)program->slot_count * evaluator->slot_bytes;
    zk_line_pass pass = {.factors = way->factors};
    const zk_status status = zk_budget_alloc(&pass.slots, runner->budget, bytes, "evaluating a witness", err);
    if (status != ZK_OK) return status;
    for (size_t lane = 0; lane < evaluator->lanes; lane++) {
        pass.inputs[lane] = jobs[lane % count]->inputs;
        pass.outputs[lane] = jobs[lane % count]->outputs;
    }
    const double start = zk_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    double spent = 0;
    while (review(runner, jobs, count, pass.refused, spent) && pass.step < program->step_count) {
        zk_threads_yield(runner->threads);
        evaluator->advance(&pass, program,
                           (uint32_t)zk_min(pass.step + STEPS_AT_A_TIME, program->step_count));
        spent = zk_clock_seconds(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    wipe_stack();
    explicit_bzero(pass.slots, bytes);
    zk_budget_free(runner->budget, pass.slots, bytes);

    pthread_mutex_lock(&runner->lock);
    if (pass.step == program->step_count) way->seconds = spent;
    pthread_mutex_unlock(&runner->lock);
    return ZK_OK;
}

/* Takes the oldest job, and those after it if that saves time. It may not: a batch costs the same however few
 * lanes are filled, and has no short cut for small values. */
static size_t take_jobs(job **jobs, zk_line_runner *runner)
{
    size_t count = 0;
    pthread_mutex_lock(&runner->lock);
    for (job *it = TAILQ_FIRST(&runner->waiting); it && count < runner->lanes; it = TAILQ_NEXT(it, link))
        jobs[count++] = it;
    if (count > 1 && runner->batch.seconds > runner->single.seconds * (double)count) {
        runner->batch.seconds *= DOUBT;
        count = 1;
    }
    for (size_t i = 0; i < count; i++) TAILQ_REMOVE(&runner->waiting, jobs[i], link);
    if (!TAILQ_EMPTY(&runner->waiting)) pthread_cond_signal(&TAILQ_FIRST(&runner->waiting)->changed);
    pthread_mutex_unlock(&runner->lock);
    return count;
}

/* Only the oldest job's caller queues for a compute slot, so the others are not woken until they are done. */
static void lead_batch(zk_line_runner *runner)
{
    job *jobs[ZK_LINE_MAX_LANES];
    zk_threads_enter(runner->threads);
    const size_t count = take_jobs(jobs, runner);
    /* One at a time needs less memory than a batch. */
    if (count < 2 || run_pass(runner, jobs, count, NULL) != ZK_OK)
        for (size_t i = 0; i < count; i++) run_pass(runner, &jobs[i], 1, &jobs[i]->outcome);
    zk_threads_leave(runner->threads);

    pthread_mutex_lock(&runner->lock);
    for (size_t i = 0; i < count; i++) {
        jobs[i]->is_done = true;
        pthread_cond_signal(&jobs[i]->changed);
    }
    pthread_mutex_unlock(&runner->lock);
}

zk_status zk_line_run(zk_scalar *outputs, zk_line_runner *runner, const zk_scalar *inputs,
                      zk_canceller canceller, zk_error *err)
{
    job own = {.inputs = inputs, .outputs = outputs, .canceller = canceller};
    pthread_cond_init(&own.changed, NULL);
    pthread_mutex_lock(&runner->lock);
    TAILQ_INSERT_TAIL(&runner->waiting, &own, link);
    while (!own.is_done && TAILQ_FIRST(&runner->waiting) != &own)
        pthread_cond_wait(&own.changed, &runner->lock);
    const bool is_done = own.is_done;
    pthread_mutex_unlock(&runner->lock);
    if (!is_done) lead_batch(runner);
    pthread_cond_destroy(&own.changed);
    return own.outcome.status == ZK_OK ? ZK_OK : zk_fail(err, own.outcome.status, "%s", own.outcome.message);
}
