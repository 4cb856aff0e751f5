/* These programs end at their first failure. */
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/error.h"

/* Runs no exit handlers, since a driver's could wait for a hung card. */
static inline void zk_insist(bool holds, const char *failure)
{
    if (holds) return;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, failure);
    _Exit(EXIT_FAILURE);
}

static inline void zk_require(zk_status status, const zk_error *err)
{
    zk_insist(status == ZK_OK, err->message);
}

static inline void *zk_zeros(size_t count, size_t size)
{
    void *memory = calloc(count + 1, size);
    zk_insist(memory, "out of memory");
    return memory;
}
