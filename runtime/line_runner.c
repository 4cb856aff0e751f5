#include "runtime/line_runner.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <time.h>

#include "cpu_fallback/cpu.h"

#define STEPS_AT_A_TIME 4096 /* a tenth of a millisecond, or of a second if all are square roots */
#define DOUBT 0.98 /* shrinks a batch's time whenever it is passed over, so that it is tried again */

typedef struct job {
    const zk_scalar *inputs;
    zk_scalar *outputs;
    zk_canceller canceller;
    zk_error outcome;
    enum { WAITING, TAKEN, DONE } state; /* under the lock */
    TAILQ_ENTRY(job) link;
} job;

struct zk_line_runner {
    const zk_straight_line *program;
    zk_threads *threads;
    zk_budget *budget;
    double seconds;
    const zk_line_evaluator *wide;
    void *wide_factors;

    pthread_mutex_t lock;
    pthread_cond_t finished;
    TAILQ_HEAD(, job) waiting;
    double single_seconds, batch_seconds; /* the last pass of each kind, or 0 */
};

static uint64_t wide_factor_bytes(const zk_line_runner *runner)
{
    return (uint64_t)runner->program->factor_count * runner->wide->factor_bytes;
}

zk_status zk_line_runner_new(zk_line_runner **out, const zk_straight_line *program, const zk_host *host,
                             zk_line_settings settings, zk_error *err)
{
    *out = NULL;
    zk_line_runner *runner = malloc(sizeof *runner);
    if (!runner) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to run a program");
    *runner = (zk_line_runner){
        .program = program,
        .threads = host->threads,
        .budget = zk_device_describe(host->cpu)->host_memory,
        .seconds = settings.seconds,
        .wide = settings.is_for_one_job ? &zk_scalar_line_evaluator : zk_cpu_line_evaluator(host->cpu),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
    };
    TAILQ_INIT(&runner->waiting);
    const zk_status status = zk_budget_alloc(&runner->wide_factors, runner->budget, wide_factor_bytes(runner),
                                             "a program's table of factors", err);
    if (status != ZK_OK) {
        zk_line_runner_free(runner);
        return status;
    }
    if (runner->wide->prepare_factors)
        runner->wide->prepare_factors(runner->wide_factors, program->montgomery_factors,
                                      program->factor_count);
    *out = runner;
    return ZK_OK;
}

void zk_line_runner_free(zk_line_runner *runner)
{
    if (!runner) return;
    zk_budget_free(runner->budget, runner->wide_factors, wide_factor_bytes(runner));
    pthread_cond_destroy(&runner->finished);
    pthread_mutex_destroy(&runner->lock);
    free(runner);
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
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
    const zk_line_evaluator *evaluator = count > 1 ? runner->wide : &zk_scalar_line_evaluator;
    const uint64_t bytes = (uint64_t)program->slot_count * evaluator->slot_bytes;
    zk_line_pass pass = {.factors = runner->wide_factors};
    const zk_status status = zk_budget_alloc(&pass.slots, runner->budget, bytes, "evaluating a witness", err);
    if (status != ZK_OK) return status;
    for (size_t lane = 0; lane < evaluator->lanes; lane++) {
        pass.inputs[lane] = jobs[lane % count]->inputs;
        pass.outputs[lane] = jobs[lane % count]->outputs;
    }
    const double start = thread_seconds();
    double spent = 0;
    while (review(runner, jobs, count, pass.refused, spent) && pass.step < program->step_count) {
        zk_threads_yield(runner->threads);
        evaluator->advance(&pass, program,
                           (uint32_t)zk_min(pass.step + STEPS_AT_A_TIME, program->step_count));
        spent = thread_seconds() - start;
    }
    explicit_bzero(pass.slots, bytes);
    zk_budget_free(runner->budget, pass.slots, bytes);

    pthread_mutex_lock(&runner->lock);
    if (pass.step == program->step_count)
        *(count > 1 ? &runner->batch_seconds : &runner->single_seconds) = spent;
    pthread_mutex_unlock(&runner->lock);
    return ZK_OK;
}

/* Takes the caller's job, and the oldest others if that saves time. It may not: a batch costs the same
 * however few lanes are filled, and has no short cut for small values. Needs the lock. */
static size_t take_jobs(job **jobs, zk_line_runner *runner, job *own)
{
    size_t count = 1;
    jobs[0] = own;
    for (job *it = TAILQ_FIRST(&runner->waiting); it && count < runner->wide->lanes;
         it = TAILQ_NEXT(it, link))
        if (it != own) jobs[count++] = it;
    if (count > 1 && runner->batch_seconds > runner->single_seconds * (double)count) {
        runner->batch_seconds *= DOUBT;
        count = 1;
    }
    for (size_t i = 0; i < count; i++) {
        TAILQ_REMOVE(&runner->waiting, jobs[i], link);
        jobs[i]->state = TAKEN;
    }
    return count;
}

zk_status zk_line_run(zk_scalar *outputs, zk_line_runner *runner, const zk_scalar *inputs,
                      zk_canceller canceller, zk_error *err)
{
    job own = {.inputs = inputs, .outputs = outputs, .canceller = canceller}, *jobs[ZK_LINE_MAX_LANES];
    pthread_mutex_lock(&runner->lock);
    TAILQ_INSERT_TAIL(&runner->waiting, &own, link);
    pthread_mutex_unlock(&runner->lock);

    zk_threads_enter(runner->threads);
    pthread_mutex_lock(&runner->lock);
    const size_t count = own.state == WAITING ? take_jobs(jobs, runner, &own) : 0;
    pthread_mutex_unlock(&runner->lock);
    /* One at a time needs less memory than a batch. */
    if (count < 2 || run_pass(runner, jobs, count, NULL) != ZK_OK)
        for (size_t i = 0; i < count; i++) run_pass(runner, &jobs[i], 1, &jobs[i]->outcome);
    zk_threads_leave(runner->threads);

    pthread_mutex_lock(&runner->lock);
    for (size_t i = 0; i < count; i++) jobs[i]->state = DONE;
    if (count > 1) pthread_cond_broadcast(&runner->finished);
    while (own.state != DONE) pthread_cond_wait(&runner->finished, &runner->lock);
    pthread_mutex_unlock(&runner->lock);
    return own.outcome.status == ZK_OK ? ZK_OK : zk_fail(err, own.outcome.status, "%s", own.outcome.message);
}
