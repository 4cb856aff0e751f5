/* The edge of the library: what comes in from a caller, and what goes back. */
#include <inttypes.h>
#include <string.h>

#include "lib/api/engine.h"

/* No struct of ours will grow to this. A larger `size` is one that was never set. */
#define MOST_STRUCT_BYTES 4096

static zkrig_status public_status(zk_status status)
{
    switch (status) {
    case ZK_OK:
        return ZKRIG_OK;
    case ZK_E_SETTING:
    case ZK_E_MISUSE:
        return ZKRIG_E_ARGUMENT;
    case ZK_E_INPUT:
        return ZKRIG_E_INPUT;
    case ZK_E_NOMEM:
        return ZKRIG_E_MEMORY;
    case ZK_E_DEVICE:
    case ZK_E_TIMEOUT:
        return ZKRIG_E_DEVICE;
    case ZK_E_CANCELLED:
        return ZKRIG_E_CANCELLED;
    case ZK_E_SYSTEM:
        break;
    }
    return ZKRIG_E_SYSTEM;
}

zkrig_status zk_api_answer(zk_status status, const zk_error *reason, zkrig_error *err)
{
    _Static_assert(sizeof reason->message <= sizeof err->message, "a message is never cut");
    if (status != ZK_OK && err) {
        err->status = public_status(status);
        memcpy(err->message, reason->message, strlen(reason->message) + 1);
    }
    return public_status(status);
}

zk_status zk_api_check_given(const void *pointer, const char *name, zk_error *err)
{
    return pointer ? ZK_OK : zk_fail(err, ZK_E_MISUSE, "%s is NULL", name);
}

zk_status zk_api_check_pointer(const void *pointer, const char *name, zk_error *err)
{
    if (!pointer) return zk_fail(err, ZK_E_MISUSE, "%s is a null pointer", name);
    if ((uintptr_t)pointer % sizeof(uint64_t) != 0)
        return zk_fail(err, ZK_E_MISUSE, "%s is at %p, expected an address aligned to 8", name, pointer);
    return ZK_OK;
}

zk_status zk_api_check_flags(uint32_t flags, uint32_t known, zk_error *err)
{
    if (!(flags & ~known)) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE,
                   "flags has the bits %#" PRIx32 ", which mean nothing here in libzkrig %s", flags & ~known,
                   ZK_VERSION);
}

zk_status zk_api_read_struct(void *ours, size_t size, size_t first_size, const void *theirs, const char *name,
                             zk_error *err)
{
    memset(ours, 0, size);
    zk_status status = zk_api_check_pointer(theirs, name, err);
    if (status != ZK_OK) return status;
    const size_t their_size = *(const size_t *)theirs;
    if (their_size < first_size || their_size > MOST_STRUCT_BYTES)
        return zk_fail(err, ZK_E_MISUSE, "%s->size is %zu, expected the struct's sizeof, %zu", name,
                       their_size, size);
    for (size_t i = size; i < their_size; i++)
        if (((const uint8_t *)theirs)[i] != 0)
            return zk_fail(err, ZK_E_MISUSE,
                           "%s sets a field that libzkrig %s lacks; install a newer release", name,
                           ZK_VERSION);
    memcpy(ours, theirs, zk_min(size, their_size));
    return ZK_OK;
}
