#include "tests/gpusim/base/util.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { JUNK_SPAN = 16384, EXIT_MISCONFIGURED = 70 };

static void *checked(void *memory)
{
    if (!memory) zk_sim_die("the host is out of memory");
    return memory;
}

void *zk_sim_alloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

char *zk_sim_copy_text(const char *text, size_t length)
{
    return memcpy(zk_sim_alloc(length + 1, 1), text, length);
}

void *zk_sim_grow(void *array, size_t count, size_t size)
{
    bool may_be_full = (count & (count - 1)) == 0;
    if (may_be_full) array = checked(realloc(array, zk_max(2 * count, 1) * size));
    memset((char *)array + count * size, 0, size);
    return array;
}

void zk_sim_vprint(zk_sim_text *text, const char *format, va_list arguments)
{
    const size_t plain =
        strcspn(format, "%"); /* most of a translation is such text, which printf is slow at */
    if (!format[plain] && plain < text->capacity - text->length) {
        memcpy(text->data + text->length, format, plain + 1);
        text->length += plain;
        return;
    }
    for (;;) {
        va_list copy;
        va_copy(copy, arguments);
        size_t room = text->capacity - text->length;
        size_t length = (size_t)vsnprintf(room ? text->data + text->length : NULL, room, format, copy);
        va_end(copy);
        if (length < room) {
            text->length += length;
            return;
        }
        text->capacity = 2 * (text->length + length) + 64;
        text->data = checked(realloc(text->data, text->capacity));
    }
}

void zk_sim_print(zk_sim_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    zk_sim_vprint(text, format, arguments);
    va_end(arguments);
}

bool zk_sim_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

ZK_PRINTF(1, 0) static void report(const char *format, va_list arguments)
{
    char line[1024];
    (void)vsnprintf(line, sizeof line, format, arguments);
    (void)fprintf(stderr, "gpusim: %s\n", line);
}

void zk_sim_report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
}

void zk_sim_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(format, arguments);
    va_end(arguments);
    _exit(EXIT_MISCONFIGURED);
}

void zk_sim_append_file(const char *path, const zk_sim_text *text)
{
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (file < 0 || write(file, text->data, text->length) != (ssize_t)text->length)
        zk_sim_die("cannot write %s: %s", path, strerror(errno));
    close(file);
}

uint64_t zk_sim_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static uint8_t junk[2 * JUNK_SPAN];

static void make_junk(void)
{
    uint64_t random = 0;
    for (size_t i = 0; i < sizeof junk; i++) junk[i] = (uint8_t)zk_sim_random(&random);
}

void zk_sim_fill_junk(void *memory, size_t size, uint64_t *random)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_junk);
    for (size_t done = 0; done < size; done += JUNK_SPAN)
        memcpy((char *)memory + done, junk + zk_sim_random_below(random, JUNK_SPAN),
               zk_min(JUNK_SPAN, size - done));
}
