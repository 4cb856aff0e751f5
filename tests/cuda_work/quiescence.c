#include "tests/cuda_work/quiescence.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/support/test.h"

#define AWAKE (-1)
#define PAUSE_MICROSECONDS 20

/* How often it has gone to sleep, if it is asleep. One that has just ended counts as awake. */
static long count_sleeps_of(long thread)
{
    static const char sleeps[] = "\nvoluntary_ctxt_switches:";
    char path[64], status[4096];
    snprintf(path, sizeof path, "/proc/self/task/%ld/status", thread);
    FILE *file = fopen(path, "re");
    if (!file) return AWAKE;
    status[fread(status, 1, sizeof status - 1, file)] = '\0';
    fclose(file);
    const char *count = strstr(status, sleeps);
    return count && strstr(status, "State:\tS") ? strtol(count + strlen(sleeps), NULL, 10) : AWAKE;
}

static long count_sleeps(void)
{
    DIR *threads = opendir("/proc/self/task");
    ck_assert_ptr_nonnull(threads);
    long total = 0;
    for (const struct dirent *entry; total != AWAKE && (entry = readdir(threads));) {
        const long thread = strtol(entry->d_name, NULL, 10);
        const long sleeps = thread == 0 || thread == gettid() ? 0 : count_sleeps_of(thread);
        total = sleeps == AWAKE ? AWAKE : total + sleeps;
    }
    closedir(threads);
    return total;
}

/* One look is not enough, as a thread may wake one that has been looked at and then sleep itself. */
void zk_await_quiescence(void)
{
    for (long before = AWAKE;;) {
        const long now = count_sleeps();
        if (now != AWAKE && now == before) return;
        if (now == AWAKE) usleep(PAUSE_MICROSECONDS);
        before = now;
    }
}
