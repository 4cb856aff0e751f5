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

/* Gives the end of the text, with room there for so many characters and a zero. */
static char *make_room(zk_sim_text *text, size_t length)
{
    if (length >= text->capacity - text->length) {
        text->capacity = 2 * (text->length + length) + 64;
        text->data = checked(realloc(text->data, text->capacity));
    }
    return text->data + text->length;
}

ZK_PRINTF(2, 0) static void print_by_printf(zk_sim_text *text, const char *format, va_list arguments)
{
    for (size_t length = 0;;) {
        va_list copy;
        va_copy(copy, arguments);
        char *end = make_room(text, length);
        length = (size_t)vsnprintf(end, text->capacity - text->length, format, copy);
        va_end(copy);
        if (length >= text->capacity - text->length) continue;
        text->length += length;
        return;
    }
}

static void append(zk_sim_text *text, const char *start, size_t length)
{
    *(char *)mempcpy(make_room(text, length), start, length) = '\0';
    text->length += length;
}

static void append_number(zk_sim_text *text, unsigned number)
{
    char digits[16], *const end = digits + sizeof digits, *first = end;
    do *--first = (char)('0' + number % 10);
    while (number /= 10);
    append(text, first, (size_t)(end - first));
}

/* Nearly all of a translation is plain text, %s and %u, in pieces so short that printf is slow at them. */
void zk_sim_vprint(zk_sim_text *text, const char *format, va_list arguments)
{
    for (;; format += 2) {
        const char *mark = strchrnul(format, '%');
        append(text, format, (size_t)(mark - format));
        format = mark;
        if (!*mark) return;
        if (mark[1] == 'u') {
            append_number(text, va_arg(arguments, unsigned));
        } else if (mark[1] == 's') {
            const char *string = va_arg(arguments, const char *);
            append(text, string, strlen(string));
        } else {
            print_by_printf(text, format, arguments);
            return;
        }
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
