/* Logging. Nothing is written anywhere until the program installs a sink. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_LOG_LINE_BYTES 2048 /* with its terminator */

typedef enum { ZK_LOG_ERROR, ZK_LOG_WARNING, ZK_LOG_INFO, ZK_LOG_DEBUG } zk_log_level;

/* Receives one line, without its newline and with control characters and invalid UTF-8 escaped, so that
 * text from a peer may be logged as it came. Calls never overlap. A sink must not log. */
typedef void zk_log_sink(void *context, zk_log_level level, const char *line);

/* Sends lines of level `most` and more urgent ones to the sink, or nowhere if it is NULL. */
void zk_log_set_sink(zk_log_sink *sink, void *context, zk_log_level most);

/* Safe from any thread. Very long lines are cut. */
void zk_log(zk_log_level level, const char *format, ...) ZK_PRINTF(2, 3);
