#include "worker/jobs/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/file.h"

/* Older headers lack this, whose number is the same on x86-64 and aarch64. */
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

#define REPORT_FILE (ZK_CHILD_FIRST_FILE + ZK_CHILD_FILES)
#define EXIT_NOT_STARTED 127

/* The one limit that also keeps a core from a handler such as systemd-coredump. */
#define NO_CORE 1

static const char *const inherited[] = {"PATH=", "HOME=", "TMPDIR=", "LANG=", "LD_LIBRARY_PATH="};

static struct rlimit first_file_limit; /* all zero unless ours has been raised */

typedef struct {
    const char *const *arguments;
    const char *environment[ZK_COUNT_OF(inherited) + 1];
    const int *files;
    int report; /* a pipe, which gets errno if the program cannot start */
    uint64_t most_file_bytes;
    pid_t parent;
} launch;

/* In the child, which shares our memory until it calls execve, and so makes nothing but system calls */

/* Each goes by way of a higher number, since it may now be where another belongs. */
static bool arrange_files(const launch *plan, int *report)
{
    const int nothing = open("/dev/null", O_RDWR);
    int wanted[REPORT_FILE + 1] = {nothing, nothing, nothing, plan->files[0], plan->files[1], *report};
    for (int i = 0; i <= REPORT_FILE; i++)
        if ((wanted[i] = fcntl(wanted[i], F_DUPFD_CLOEXEC, REPORT_FILE + 1)) < 0) return false;
    *report = wanted[REPORT_FILE];
    for (int i = 0; i <= REPORT_FILE; i++)
        if (dup3(wanted[i], i, i == REPORT_FILE ? O_CLOEXEC : 0) < 0) return false;
    *report = REPORT_FILE;
    zk_close_from(REPORT_FILE + 1);
    return true;
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0) return;
    limit.rlim_cur = limit.rlim_max = zk_min(limit.rlim_max, most);
    setrlimit(resource, &limit);
}

static void reset_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static _Noreturn void become_program(const launch *plan)
{
    int report = plan->report;
    if (setsid() >= 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == plan->parent &&
        arrange_files(plan, &report)) {
        lower_limit(RLIMIT_CORE, NO_CORE);
        lower_limit(RLIMIT_FSIZE, plan->most_file_bytes);
        if (first_file_limit.rlim_cur > 0) setrlimit(RLIMIT_NOFILE, &first_file_limit);
        reset_signals();
        execve(plan->arguments[0], (char *const *)plan->arguments, (char *const *)plan->environment);
    }
    const int cause = errno;
    _exit(write(report, &cause, sizeof cause) > 0 ? EXIT_NOT_STARTED : EXIT_FAILURE);
}

/* In the parent */

uint64_t zk_child_raise_parent_file_limit(uint64_t wanted)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return wanted;
    const struct rlimit raised = {zk_min(limit.rlim_max, wanted), limit.rlim_max};
    if (raised.rlim_cur <= limit.rlim_cur || setrlimit(RLIMIT_NOFILE, &raised) != 0) return limit.rlim_cur;
    first_file_limit = limit;
    return raised.rlim_cur;
}

/* fork would copy the page tables of every resident key, and make the provers fault on each page again.
 * posix_spawn can set neither limits nor a signal for the parent's death. */
static pid_t spawn(const launch *plan)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    const pid_t pid = vfork();
    if (pid == 0) become_program(plan);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return pid;
}

static void choose_environment(const char **out)
{
    for (size_t i = 0; i < ZK_COUNT_OF(inherited); i++) {
        char **entry = environ;
        while (*entry && strncmp(*entry, inherited[i], strlen(inherited[i])) != 0) entry++;
        if (*entry) *out++ = *entry;
    }
}

/* Not before execve, when the score would be ours too. */
static void offer_to_the_oom_killer(pid_t pid)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/oom_score_adj", (int)pid);
    FILE *score = fopen(path, "we");
    if (!score) return;
    fputs("1000", score);
    fclose(score);
}

zk_status zk_child_start(zk_child *out, const char *const *arguments, const int files[ZK_CHILD_FILES],
                         uint64_t most_file_bytes, zk_error *err)
{
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot start %s: %s", arguments[0], strerror(errno));
    launch plan = {arguments, .files = files, report[1], most_file_bytes, getpid()};
    choose_environment(plan.environment);
    *out = (zk_child){spawn(&plan), .handle = -1};
    if (out->pid < 0) cause = errno;
    close(report[1]);
    if (out->pid > 0 && read(report[0], &cause, sizeof cause) > 0) zk_child_finish(out);
    close(report[0]);
    if (cause) return zk_fail(err, ZK_E_SYSTEM, "cannot start %s: %s", arguments[0], strerror(cause));
    out->handle = (int)syscall(SYS_pidfd_open, out->pid, 0);
    offer_to_the_oom_killer(out->pid);
    return ZK_OK;
}

/* The child is left unreaped, so that its number cannot pass to another group before ours is killed. */
bool zk_child_has_ended(const zk_child *child, double seconds)
{
    poll(&(struct pollfd){.fd = child->handle, .events = POLLIN}, 1, (int)(seconds * 1000));
    siginfo_t news = {0};
    return waitid(P_PID, (id_t)child->pid, &news, WEXITED | WNOHANG | WNOWAIT) != 0 || news.si_pid != 0;
}

static uint64_t resident_pages(pid_t pid)
{
    char path[64], line[256];
    snprintf(path, sizeof path, "/proc/%d/statm", (int)pid);
    FILE *figures = fopen(path, "re");
    if (!figures) return 0;
    const char *second = fgets(line, sizeof line, figures) ? strchr(line, ' ') : NULL;
    fclose(figures);
    return second ? strtoull(second, NULL, 10) : 0;
}

/* RLIMIT_AS would not do: WebAssembly reserves gigabytes that it never touches. */
uint64_t zk_child_resident_bytes(const zk_child *child)
{
    uint64_t pages = 0;
    DIR *processes = opendir("/proc");
    if (!processes) return 0;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        const pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && getpgid(pid) == child->pid) pages += resident_pages(pid);
    }
    closedir(processes);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

int zk_child_finish(const zk_child *child)
{
    int status = 0;
    kill(-child->pid, SIGKILL);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) continue;
    if (child->handle >= 0) close(child->handle);
    return status;
}
