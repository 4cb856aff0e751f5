#include "tests/cuda_work/quiescence.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/support/test.h"

#define PAUSE_MICROSECONDS 20
#define MOST_THREADS 512

/* Every thread is looked at before each step of the clock, so its file stays open. */
static struct {
    long thread;
    int file;
} watched[MOST_THREADS];

/* One that has just ended counts as awake. */
static bool is_asleep(size_t place)
{
    char stat[64]; /* its number, its name in brackets, and its state */
    const ssize_t length = pread(watched[place].file, stat, sizeof stat - 1, 0);
    stat[length > 0 ? length : 0] = '\0';
    const char *name_end = strrchr(stat, ')');
    return name_end && strncmp(name_end, ") S", 3) == 0;
}

static void watch(size_t place, long thread)
{
    if (place >= MOST_THREADS) ck_abort_msg("there are more than %d threads", MOST_THREADS);
    if (watched[place].thread == thread) return;
    if (watched[place].thread) close(watched[place].file);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%ld/stat", thread);
    watched[place].file = open(path, O_RDONLY | O_CLOEXEC);
    watched[place].thread = thread;
}

/* Stops at the first other thread that is awake, and waits for that one a little. */
static bool are_others_asleep(void)
{
    const long self = gettid();
    DIR *threads = opendir("/proc/self/task");
    if (!threads) ck_abort_msg("/proc/self/task cannot be read");
    size_t place = 0;
    const struct dirent *entry;
    while ((entry = readdir(threads))) {
        const long thread = strtol(entry->d_name, NULL, 10);
        if (thread == 0 || thread == self) continue;
        watch(place, thread);
        if (!is_asleep(place)) break;
        place++;
    }
    const bool are_asleep = !entry;
    closedir(threads);
    for (int pauses = 0; !are_asleep && pauses < 8 && !is_asleep(place); pauses++) usleep(PAUSE_MICROSECONDS);
    return are_asleep;
}

static long count_sleeps_of_others(void)
{
    struct rusage all, own;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &own);
    return all.ru_nvcsw - own.ru_nvcsw;
}

/* A look is not enough, as a thread may wake one that has been looked at and then sleep itself. */
void zk_await_quiescence(void)
{
    for (;;) {
        const long before = count_sleeps_of_others();
        if (are_others_asleep() && count_sleeps_of_others() == before) return;
    }
}
