/* Checks in a child of fork(), for the tests of all three libraries. */
#pragma once

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

/* ThreadSanitizer lets no such child start a thread. AddressSanitizer's allocator may be left locked by a
 * thread that is busy at the fork, so tests with one are for !zk_test_small(). */
#ifdef __SANITIZE_THREAD__
#define ZK_CAN_TEST_FORKS false
#else
#define ZK_CAN_TEST_FORKS true
#endif

/* The caller is one of them. */
static inline size_t zk_count_busy_threads(void)
{
    glob_t threads;
    size_t busy = 0;
    ck_assert_int_eq(glob("/proc/self/task/*/stat", 0, NULL, &threads), 0);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *figures = fopen(threads.gl_pathv[i], "r");
        if (!figures) continue; /* it has ended */
        char state = 0;
        busy += fscanf(figures, "%*d (%*[^)]) %c", &state) == 1 && state != 'S';
        fclose(figures);
    }
    globfree(&threads);
    return busy;
}

/* Fails the test if the checks fail, crash or hang. */
static inline void zk_check_in_child(void (*checks)(void))
{
    /* A thread that has only just been started is busy in that allocator too. */
    while (zk_test_small() && zk_count_busy_threads() > 1) usleep(1000);
    const pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(60);
        checks();
        _exit(0);
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_msg(status == 0, "the child ended with wait status %d (%d is a hang)", status, SIGALRM);
}
