/* The standard streams: results go to stdout, and the log to stderr. */
#pragma once

#include "core/sys/error.h"

/* Starts the log. A standard descriptor that is closed is filled, so that no socket takes its place, and
 * SIGPIPE is ignored, so that a reader who goes away stops no work. */
void zk_console_open(void);

/* Adds the debugging lines to the log. */
void zk_console_be_verbose(void);

/* If stderr is a terminal, shows a short line there until the next call or line of the log. "" erases it. */
void zk_console_show_progress(const char *text);

/* Fails:  ZK_E_SYSTEM if any result could not be written. */
zk_status zk_console_flush(zk_error *err);
