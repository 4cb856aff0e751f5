/* The part of threads.h that deals with the operating system. */
#include "core/sys/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/cgroup.h"

static unsigned cpus_in_affinity_mask(void)
{
    cpu_set_t mask[8192 / CPU_SETSIZE]; /* the most CPUs that Linux can be built for */
    if (sched_getaffinity(0, sizeof mask, mask) == 0) return (unsigned)CPU_COUNT_S(sizeof mask, mask);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (unsigned)online : 1;
}

unsigned zk_threads_available(void)
{
    return (unsigned)zk_clamp(zk_min(cpus_in_affinity_mask(), zk_cgroup_cpus("")), 1, ZK_MAX_THREADS);
}

zk_status zk_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument,
                          zk_error *err)
{
    /* A fault belongs to the thread that caused it. Blocked, it would kill without a crash report. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < ZK_COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);

    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    int error = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0)
        return zk_fail(err, ZK_E_SYSTEM,
                       "cannot start the thread %s: %s; use fewer threads (-t), or raise the limit on "
                       "processes (ulimit -u, or the container's) or on address space (ulimit -v)",
                       name, strerror(error));

    char short_name[16]; /* the kernel refuses a longer one */
    snprintf(short_name, sizeof short_name, "%s", name);
    pthread_setname_np(*thread, short_name);
    return ZK_OK;
}
