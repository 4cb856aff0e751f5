/* What the doctor finds, written out as it comes. There is no way to report a fault without its remedy. */
#pragma once

#include <stdio.h>

#include "core/sys/error.h"

typedef enum { ZK_WARNING, ZK_FAILURE } zk_severity;

typedef struct {
    FILE *out;
    size_t warnings, failures;
} zk_findings;

/* The subject is one short word: "driver", "gpu0"... Any text may be a peer's. */
void zk_find_ok(zk_findings *findings, const char *subject, const char *format, ...) ZK_PRINTF(3, 4);

void zk_find_fault(zk_findings *findings, zk_severity severity, const char *subject, const char *remedy,
                   const char *format, ...) ZK_PRINTF(5, 6);

/* For an error's message. If it ends in what to do, that is the remedy, and otherwise the one given. */
void zk_find_error(zk_findings *findings, zk_severity severity, const char *subject, const char *remedy,
                   const char *message);
