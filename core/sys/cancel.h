/* How long work learns that it is no longer wanted. */
#pragma once

#include <stdbool.h>

/* If set, asked several times a second. */
typedef struct {
    bool (*is_cancelled)(void *context);
    void *context;
} zk_canceller;

static inline bool zk_is_cancelled(zk_canceller canceller)
{
    return canceller.is_cancelled && canceller.is_cancelled(canceller.context);
}
