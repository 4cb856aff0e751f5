/* Writes JSON to a stream. A name is NULL for the outermost value and within arrays. Errors stay in the
 * stream, for whoever closes it. */
#pragma once

#include <stdio.h>

#include "core/sys/compiler.h"

typedef struct {
    FILE *out;
    bool needs_comma;
} zk_json_writer;

/* The bracket is one of {}[]. */
void zk_put_open(zk_json_writer *json, const char *name, char bracket);
void zk_put_close(zk_json_writer *json, char bracket);

/* These two write null for NULL. The text is UTF-8, and the other is JSON already. */
void zk_put_text(zk_json_writer *json, const char *name, const char *text);
void zk_put_json(zk_json_writer *json, const char *name, const char *value);

void zk_put_integer(zk_json_writer *json, const char *name, int64_t value);

/* Writes null unless it is finite. */
void zk_put_real(zk_json_writer *json, const char *name, double value);

/* Writes null for 0. */
void zk_put_time(zk_json_writer *json, const char *name, int64_t unix_milliseconds);

typedef struct {
    char text[48];
} zk_time_text;

/* As RFC 3339 has it, in UTC: 2031-05-17T09:30:00.250Z. */
zk_time_text zk_time_format(int64_t unix_milliseconds);
