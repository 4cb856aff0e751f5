#include "core/sys/clock.h"

#include <stdint.h>
#include <time.h>

double zk_clock_seconds(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

double zk_now(void)
{
    return zk_clock_seconds(CLOCK_MONOTONIC);
}

void zk_cond_init(pthread_cond_t *cond)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(cond, &attributes);
    pthread_condattr_destroy(&attributes);
}

bool zk_cond_wait_until(pthread_cond_t *cond, pthread_mutex_t *lock, double deadline)
{
    /* 68 years of uptime is never, and anything less fits a time_t. */
    if (deadline >= INT32_MAX) {
        pthread_cond_wait(cond, lock);
        return true;
    }
    if (!(zk_now() < deadline)) return false; /* also when it is not a number */
    struct timespec until = {.tv_sec = (time_t)deadline};
    until.tv_nsec = (long)((deadline - (double)until.tv_sec) * 1e9);
    pthread_cond_timedwait(cond, lock, &until);
    return zk_now() < deadline;
}
