/* What the libFuzzer targets share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "core/sys/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(condition) require(condition, #condition, __FILE__, __LINE__)

static inline void require(bool holds, const char *condition, const char *file, int line)
{
    if (holds) return;
    fprintf(stderr, "%s:%d: %s does not hold\n", file, line, condition);
    abort();
}

/* Whether a reader took its input. It may fail only by blaming that input, and with a message. */
static inline bool accepted(zk_status status, zk_error *err)
{
    REQUIRE(status == ZK_OK || (status == ZK_E_INPUT && err->status == status && err->message[0]));
    *err = (zk_error){0};
    return status == ZK_OK;
}
