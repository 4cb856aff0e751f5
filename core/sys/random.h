/* The operating system's random generator, fit for secrets. */
#pragma once

#include "core/sys/error.h"

/* Safe from any thread and across fork. Fails: ZK_E_SYSTEM; out is then unspecified. */
zk_status zk_random_bytes(void *out, size_t size, zk_error *err);
