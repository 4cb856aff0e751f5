#include "worker/jobs/secret.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/sys/file.h"

zk_status zk_secret_new(zk_secret *out, zk_budget *budget, uint64_t most_bytes, const char *purpose,
                        zk_error *err)
{
    *out = ZK_NO_SECRET;
    zk_status status = zk_budget_take(budget, most_bytes, purpose, err);
    if (status != ZK_OK) return status;
    const int file = memfd_create("zkrig-secret", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0) {
        zk_budget_give(budget, most_bytes);
        return zk_fail(err, ZK_E_SYSTEM, "cannot make a file in memory for %s: %s", purpose, strerror(errno));
    }
    *out = (zk_secret){file, most_bytes, .budget = budget};
    return ZK_OK;
}

zk_status zk_secret_copy(zk_secret *out, zk_budget *budget, const void *bytes, size_t size, zk_error *err)
{
    *out = ZK_NO_SECRET;
    void *data;
    const zk_status status = zk_budget_alloc(&data, budget, size, "the witness", err);
    if (status == ZK_OK) *out = (zk_secret){-1, size, budget, memcpy(data, bytes, size), size};
    return status;
}

zk_status zk_secret_store(void *secret, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    const int file = ((const zk_secret *)secret)->file;
    if (lseek(file, (off_t)offset, SEEK_SET) >= 0 && zk_write_all(file, data, size)) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM, "cannot write to a file in memory: %s", strerror(errno));
}

/* Without the seals, a stray child of a witness program could cut the file short under the mapping. */
zk_status zk_secret_map(zk_secret *secret, zk_error *err)
{
    const bool is_sealed = fcntl(secret->file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) == 0;
    const off_t size = is_sealed ? lseek(secret->file, 0, SEEK_END) : -1;
    if (size == 0) return ZK_OK;
    void *data =
        size < 0 ? NULL : mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, secret->file, 0);
    if (!data || data == MAP_FAILED) /* NOLINT(performance-no-int-to-ptr): the macro casts -1 */
        return zk_fail(err, ZK_E_SYSTEM, "cannot map a file in memory: %s", strerror(errno));
    madvise(data, (size_t)size, MADV_DONTDUMP);
    secret->data = data;
    secret->bytes = (uint64_t)size;
    return ZK_OK;
}

void zk_secret_free(zk_secret *secret)
{
    if (secret->file < 0) {
        if (secret->data) explicit_bzero(secret->data, secret->bytes);
        if (secret->data) zk_budget_free(secret->budget, secret->data, secret->charged);
        *secret = ZK_NO_SECRET;
        return;
    }
    if (!secret->data) zk_secret_map(secret, NULL);
    if (secret->data) {
        explicit_bzero(secret->data, secret->bytes);
        munmap(secret->data, secret->bytes);
    }
    close(secret->file);
    zk_budget_give(secret->budget, secret->charged);
    *secret = ZK_NO_SECRET;
}
