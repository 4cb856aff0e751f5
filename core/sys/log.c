#include "core/sys/log.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>

#include "core/sys/text.h"

enum { SILENT = -1 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static zk_log_sink *current_sink;
static void *current_context;
static _Atomic int current_most =
    SILENT; /* also read without the lock, so that unwanted lines cost nothing */

void zk_log_set_sink(zk_log_sink *sink, void *context, zk_log_level most)
{
    pthread_mutex_lock(&lock);
    current_sink = sink;
    current_context = context;
    current_most = sink ? (int)most : SILENT;
    pthread_mutex_unlock(&lock);
}

void zk_log(zk_log_level level, const char *format, ...)
{
    if ((int)level > current_most) return;
    int callers_errno = errno;

    /* `raw` is the longer, so it is zk_escape that cuts a long line: between characters, and with a mark. */
    char raw[ZK_LOG_LINE_BYTES + 8], line[ZK_LOG_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(raw, sizeof raw, format, arguments);
    va_end(arguments);
    zk_escape(line, sizeof line, raw, length < 0 ? 0 : zk_min((size_t)length, sizeof raw - 1));

    pthread_mutex_lock(&lock);
    if ((int)level <= current_most) current_sink(current_context, level, line);
    pthread_mutex_unlock(&lock);
    errno = callers_errno;
}
