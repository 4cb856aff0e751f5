/* The standard streams: results go to stdout, and the log to stderr and perhaps a file. All but open and
 * configure is safe from any thread. */
#pragma once

#include "worker/settings/settings.h"

/* Starts the log. A standard descriptor that is closed is filled, so that no socket takes its place, and
 * SIGPIPE is ignored, so that a reader who goes away stops no work. */
void zk_console_open(void);

/* Adds the debugging lines to the log. */
void zk_console_be_verbose(void);

/* Applies the log's settings, and opens its file anew.
 * Fails:  ZK_E_SETTING if the file cannot be opened; nothing has then changed. */
zk_status zk_console_configure(const zk_settings *settings, zk_error *err);

/* If stderr is a terminal, shows a short line there until the next call or line of the log. "" erases it. */
void zk_console_show_progress(const char *text);

/* Whether stderr is a terminal that takes escape codes and, for the second, whether colour is wanted too. */
bool zk_console_is_live(void);
bool zk_console_has_color(void);

/* Keeps whole lines below the log on a live terminal, in place of the last ones, if there is room. "" erases
 * them. */
void zk_console_pin(const char *lines);

/* Adds whole lines to the log as they are, but not to a terminal that has some pinned. */
void zk_console_append(const char *lines);

/* Fails:  ZK_E_SYSTEM if any result could not be written. */
zk_status zk_console_flush(zk_error *err);
