#include "worker/supervisor/worker_process.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "pool/loop.h"
#include "worker/supervisor/channel.h"

#define STARTING_SECONDS 900 /* the driver may have to compile the kernels for each card */
#define SILENCE_SECONDS 60
#define DRAIN_SECONDS 15
#define DYING_SECONDS 10 /* a process that is stuck in the driver may outlive SIGKILL */
#define LONGEST_TICK 1   /* a longer one means that we were stopped or blocked ourselves */
#define MOST_AT_A_TURN 256

struct zk_worker_process {
    pid_t pid; /* 0 once it is reaped */
    zk_channel channel;
    struct event *readable;
    zk_worker_launch launch;
    double silence_seconds;

    enum { STARTING, WORKING, DRAINING, DYING } stage;
    double patience, checked_at; /* the seconds left in that stage, as of then */
    zk_error why_killed;

    bool has_exit_status;
    zk_error exit_status;
    zk_packet message;
};

/* In the child */

/* The API's sockets must close when the supervisor closes them. */
static void close_all_but(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder) {
        for (long file = sysconf(_SC_OPEN_MAX); file > STDERR_FILENO; file--)
            if (file != kept) close((int)file);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const int file = (int)strtol(entry->d_name, NULL, 10);
        if (file > STDERR_FILENO && file != kept && file != dirfd(folder)) close(file);
    }
    closedir(folder);
}

static _Noreturn void become_worker(zk_channel channel, const zk_worker_launch *launch, pid_t supervisor)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != supervisor) _exit(EXIT_FAILURE);
    prctl(PR_SET_NAME, "zkrig-worker");
    close_all_but(channel.socket);
    zk_be_worker(channel, launch->settings, launch->roster);
}

/* Listening */

static void take_message(zk_worker_process *worker)
{
    const zk_packet *message = &worker->message;
    if (message->kind == ZK_PACKET_LINE) {
        zk_log(message->level, "%s", message->line);
    } else if (message->kind == ZK_PACKET_EXIT) {
        worker->has_exit_status = true;
        worker->exit_status = message->exit_status;
        zk_worker_drain(worker);
    } else {
        if (worker->stage <= WORKING) worker->stage = WORKING, worker->patience = worker->silence_seconds;
        worker->launch.on_report(worker->launch.context, &message->report);
    }
}

/* False once there is nothing more for now. */
static bool receive(zk_worker_process *worker)
{
    const ssize_t bytes =
        recv(worker->channel.socket, &worker->message, sizeof worker->message, MSG_DONTWAIT);
    if (bytes > 0) take_message(worker);
    if (bytes == 0) {
        event_del(worker->readable);
        zk_worker_drain(worker);
    }
    return bytes > 0;
}

static void on_readable(evutil_socket_t fd, short what, void *worker)
{
    (void)fd, (void)what;
    for (int i = 0; i < MOST_AT_A_TURN && receive(worker); i++) continue;
}

/* Starting */

static zk_status spawn(zk_worker_process *worker, struct event_base *loop, zk_error *err)
{
    int ends[2];
    void *page = mmap(NULL, sizeof(atomic_bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) worker->channel.is_paused = page;
    if (page == MAP_FAILED || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot make a channel for the worker: %s", strerror(errno));
    worker->channel.socket = ends[0];
    zk_worker_pause(worker, worker->launch.is_paused);

    const pid_t supervisor = getpid();
    fflush(NULL);
    const pid_t pid = fork();
    if (pid == 0) become_worker((zk_channel){ends[1], page}, &worker->launch, supervisor);
    const int cause = errno;
    close(ends[1]);
    if (pid < 0) return zk_fail(err, ZK_E_SYSTEM, "cannot start the worker: %s", strerror(cause));
    worker->pid = pid;
    zk_log(ZK_LOG_INFO, "the worker is process %d", (int)pid);
    worker->readable = event_new(loop, ends[0], EV_READ | EV_PERSIST, on_readable, worker);
    if (worker->readable && event_add(worker->readable, NULL) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_NOMEM, "no memory to listen to the worker");
}

zk_status zk_worker_start(zk_worker_process **out, struct event_base *loop, const zk_worker_launch *launch,
                          zk_error *err)
{
    *out = NULL;
    zk_worker_process *worker = calloc(1, sizeof *worker);
    if (!worker) return zk_fail(err, ZK_E_NOMEM, "no memory to start the worker");
    worker->channel.socket = -1;
    worker->launch = *launch;
    worker->silence_seconds = fmax(SILENCE_SECONDS, 2 * launch->settings->watchdog);
    worker->patience = fmax(STARTING_SECONDS, 20 * launch->settings->watchdog);
    if (launch->settings->no_watchdog) worker->silence_seconds = worker->patience = INFINITY;
    worker->checked_at = zk_now();
    signal(SIGCHLD, SIG_DFL); /* if it was left ignored, there would be no status to wait for */

    const zk_status status = spawn(worker, loop, err);
    if (status == ZK_OK)
        *out = worker;
    else
        zk_worker_free(worker);
    return status;
}

/* Running */

void zk_worker_pause(zk_worker_process *worker, bool is_paused)
{
    atomic_store(worker->channel.is_paused, is_paused);
}

void zk_worker_drain(zk_worker_process *worker)
{
    if (worker->stage >= DRAINING) return;
    worker->stage = DRAINING;
    worker->patience = DRAIN_SECONDS;
    if (worker->pid) kill(worker->pid, SIGTERM);
}

static void put_down(zk_worker_process *worker)
{
    static const char *const offences[] = {
        [STARTING] = "never finished starting, so the driver seems to have hung",
        [WORKING] = "has stopped reporting, so it seems to have hung",
        [DRAINING] = "has not stopped when asked, so a card seems to have hung",
    };
    zk_error_set(&worker->why_killed, ZK_E_TIMEOUT, "the worker %s, and was killed", offences[worker->stage]);
    kill(worker->pid, SIGKILL);
    worker->stage = DYING;
    worker->patience = DYING_SECONDS;
}

/* As a container's first process, we also inherit what a witness program leaves behind. */
static bool reap(zk_worker_process *worker, int *ending)
{
    for (pid_t pid; (pid = waitpid(-1, ending, WNOHANG)) > 0;) {
        if (pid != worker->pid) continue;
        worker->pid = 0;
        return true;
    }
    return false;
}

static zk_worker_fate judge(const zk_worker_process *worker, int ending, zk_error *err)
{
    if (worker->has_exit_status && worker->exit_status.status != ZK_OK) {
        *err = worker->exit_status;
        return ZK_WORKER_GAVE_UP;
    }
    if (worker->why_killed.status != ZK_OK)
        *err = worker->why_killed;
    else if (WIFSIGNALED(ending))
        zk_error_set(err, ZK_E_SYSTEM, "the worker died of signal %d (%s)%s", WTERMSIG(ending),
                     strsignal(WTERMSIG(ending)),
                     WTERMSIG(ending) == SIGKILL ? "; if nobody sent that, look for the OOM killer in dmesg"
                                                 : "");
    else if (WEXITSTATUS(ending) != EXIT_SUCCESS)
        zk_error_set(err, ZK_E_SYSTEM, "the worker exited with status %d", WEXITSTATUS(ending));
    else
        return ZK_WORKER_STOPPED;
    return ZK_WORKER_DIED;
}

zk_worker_fate zk_worker_check(zk_worker_process *worker, zk_error *err)
{
    int ending = 0;
    if (reap(worker, &ending)) {
        while (receive(worker)) continue;
        return judge(worker, ending, err);
    }
    const double now = zk_now();
    worker->patience -= fmin(now - worker->checked_at, LONGEST_TICK);
    worker->checked_at = now;
    if (worker->patience > 0) return ZK_WORKER_RUNS;
    if (worker->stage != DYING) {
        put_down(worker);
        return ZK_WORKER_RUNS;
    }
    zk_error_set(err, ZK_E_TIMEOUT, "the worker is stuck in the driver and cannot be killed; reboot the rig");
    return ZK_WORKER_DIED;
}

void zk_worker_free(zk_worker_process *worker)
{
    if (!worker) return;
    if (worker->pid) kill(worker->pid, SIGKILL);
    zk_event_discard(worker->readable);
    if (worker->channel.socket >= 0) close(worker->channel.socket);
    if (worker->channel.is_paused) munmap((void *)worker->channel.is_paused, sizeof(atomic_bool));
    free(worker);
}
