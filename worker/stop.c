#include "worker/stop.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/threads.h"

/* timeout(1) signals the process and then its group. Signals as close as that are one request. */
#define ECHO_SECONDS 0.05

#define POLL_SECONDS 0.1
#define POLLS_OF_GRACE 5

static atomic_bool requested, is_reload_requested;
static double requested_at; /* only the handler uses it, and the handler does not interrupt itself */

static void on_stop_signal(int number)
{
    double now = zk_now(); /* clock_gettime is safe in a handler */
    if (!atomic_exchange(&requested, true)) {
        requested_at = now;
    } else if (now - requested_at > ECHO_SECONDS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

void zk_stop_install(void)
{
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaddset(&action.sa_mask, SIGINT);
    sigaddset(&action.sa_mask, SIGTERM);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static void on_polite_signal(int number)
{
    atomic_store(number == SIGHUP ? &is_reload_requested : &requested, true);
}

void zk_stop_install_for_worker(void)
{
    const struct sigaction action = {.sa_handler = on_polite_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGHUP, SIG_IGN);
}

void zk_reload_install(void)
{
    sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_polite_signal, .sa_flags = SA_RESTART}, NULL);
}

bool zk_reload_requested(void)
{
    return atomic_exchange(&is_reload_requested, false);
}

static void on_abrupt_signal(int number)
{
    raise(number);
    _exit(128 + number);
}

void zk_stop_install_abrupt(void)
{
    struct sigaction action = {.sa_handler = on_abrupt_signal, .sa_flags = SA_RESETHAND | SA_NODEFER};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool zk_stop_requested(void)
{
    return atomic_load(&requested);
}

bool zk_stop_callback(void *unused)
{
    (void)unused;
    return zk_stop_requested();
}

typedef struct {
    double seconds;
    const char *cause;
} stop_limit;

static void *enforce(void *argument)
{
    const stop_limit *limit = argument;
    for (unsigned late = 0; late * POLL_SECONDS < limit->seconds; late += zk_stop_requested())
        usleep((useconds_t)(1e6 * POLL_SECONDS));
    zk_log(ZK_LOG_WARNING, "stopping after %g s, though %s", limit->seconds, limit->cause);
    _exit(0);
}

zk_status zk_stop_within(double seconds, const char *cause, zk_error *err)
{
    static stop_limit limit;
    limit = (stop_limit){seconds, cause};
    pthread_t thread;
    const zk_status status = zk_thread_start(&thread, "zk-stop", enforce, &limit, err);
    if (status == ZK_OK) pthread_detach(thread);
    return status;
}

typedef struct {
    const zk_stoppable *task;
    zk_error *err;
    pthread_mutex_t lock;
    pthread_cond_t ended;
    bool has_ended;
    zk_status status;
} task_in_hand;

static void *run_task(void *argument)
{
    task_in_hand *work = argument;
    work->status = work->task->run(work->task->context, work->err);
    pthread_mutex_lock(&work->lock);
    work->has_ended = true;
    pthread_cond_signal(&work->ended);
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

static void wait_or_exit(task_in_hand *work)
{
    pthread_mutex_lock(&work->lock);
    for (unsigned late = 0; !work->has_ended; late += zk_stop_requested()) {
        if (late > POLLS_OF_GRACE) {
            work->task->last_words(work->task->context);
            _exit(0);
        }
        zk_cond_wait_until(&work->ended, &work->lock, zk_now() + POLL_SECONDS);
    }
    pthread_mutex_unlock(&work->lock);
}

zk_status zk_run_until_stopped(const zk_stoppable *task, zk_error *err)
{
    task_in_hand work = {.task = task, .err = err, .lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&work.ended);
    pthread_t thread;
    zk_status status = zk_thread_start(&thread, "task", run_task, &work, err);
    if (status == ZK_OK) {
        wait_or_exit(&work);
        pthread_join(thread, NULL);
        status = work.status;
    }
    pthread_cond_destroy(&work.ended);
    return status;
}
