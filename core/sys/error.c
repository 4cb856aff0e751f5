#include "core/sys/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats into a copy first, so that the old message may be one of the arguments. */
ZK_PRINTF(2, 0) static void format_message(zk_error *err, const char *format, va_list arguments)
{
    char message[sizeof err->message];
    if (vsnprintf(message, sizeof message, format, arguments) >= (int)sizeof message)
        memcpy(message + sizeof message - sizeof "...", "...", sizeof "...");
    memcpy(err->message, message, strlen(message) + 1);
}

void zk_error_set(zk_error *err, zk_status status, const char *format, ...)
{
    if (!err) return;
    va_list arguments;
    va_start(arguments, format);
    format_message(err, format, arguments);
    va_end(arguments);
    err->status = status;
}

void zk_error_context(zk_error *err, const char *format, ...)
{
    if (!err) return;
    zk_error context;
    va_list arguments;
    va_start(arguments, format);
    format_message(&context, format, arguments);
    va_end(arguments);
    zk_error_set(err, err->status, "%s: %s", context.message, err->message);
}
