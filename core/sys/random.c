#include "core/sys/random.h"

#include <errno.h>
#include <string.h>
#include <sys/random.h>

zk_status zk_random_bytes(void *out, size_t size, zk_error *err)
{
    for (size_t filled = 0; filled < size;) {
        ssize_t got = getrandom((uint8_t *)out + filled, size - filled, 0);
        if (got >= 0)
            filled += (size_t)got;
        else if (errno != EINTR)
            return zk_fail(err, ZK_E_SYSTEM,
                           "the system gave no random bytes: %s; allow the getrandom system call",
                           strerror(errno));
    }
    return ZK_OK;
}
