#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"

typedef struct captured_line {
    struct captured_line *older;
    char text[];
} captured_line;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t arrived;
static captured_line *newest;

static void init_arrived(void)
{
    zk_cond_init(&arrived);
}

static void collect(void *context, zk_log_level level, const char *text)
{
    (void)context, (void)level;
    size_t size = strlen(text) + 1;
    captured_line *line = malloc(sizeof *line + size);
    if (!line) abort();
    memcpy(line->text, text, size);
    pthread_mutex_lock(&lock);
    line->older = newest;
    newest = line;
    pthread_cond_broadcast(&arrived);
    pthread_mutex_unlock(&lock);
}

void zk_test_log_capture(void)
{
    pthread_once(&once, init_arrived);
    pthread_mutex_lock(&lock);
    while (newest) {
        captured_line *older = newest->older;
        free(newest);
        newest = older;
    }
    pthread_mutex_unlock(&lock);
    zk_log_set_sink(collect, NULL, ZK_LOG_DEBUG);
}

/* The caller holds the lock. */
static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (const captured_line *line = newest; line; line = line->older) count += !!strstr(line->text, text);
    return count;
}

size_t zk_test_log_count(const char *text)
{
    pthread_mutex_lock(&lock);
    size_t count = count_lines(text);
    pthread_mutex_unlock(&lock);
    return count;
}

bool zk_test_log_wait(const char *text, double seconds)
{
    double deadline = zk_now() + seconds;
    pthread_once(&once, init_arrived);
    pthread_mutex_lock(&lock);
    while (count_lines(text) == 0 && zk_cond_wait_until(&arrived, &lock, deadline)) continue;
    bool found = count_lines(text) > 0;
    pthread_mutex_unlock(&lock);
    return found;
}

void zk_test_check_logged(const char *text, const char *file, int line)
{
    if (zk_test_log_count(text) > 0) return;
    pthread_mutex_lock(&lock);
    const char *last = newest ? newest->text : "";
    pthread_mutex_unlock(&lock);
    _ck_assert_failed(file, line, text, "no log line holds \"%s\"; the last is \"%s\"", text, last);
}
