#include "tests/gpusim/driver/driver.h"

typedef struct {
    zk_sim_handle_kind kind;
    const zk_sim_card *card;
    void *object; /* NULL once closed */
    void (*destroy)(void *object);
} entry;

static const uintptr_t first_handle = 0x00e0000000000000;
static const char *const kind_names[] = {"stream", "event", "module", "function"};

static entry *entries;
static size_t entry_count;

void *zk_sim_open_handle(zk_sim_handle_kind kind, void *object, void (*destroy)(void *object))
{
    *ZK_SIM_APPEND(entries, entry_count) = (entry){kind, zk_sim_current, object, destroy};
    return (void *)(first_handle + entry_count - 1); /* NOLINT(performance-no-int-to-ptr): never followed */
}

static void close_entry(entry *closed)
{
    void *object = closed->object;
    closed->object = NULL;
    if (object) closed->destroy(object);
}

void zk_sim_close_handle(const void *handle)
{
    close_entry(&entries[(uintptr_t)handle - first_handle]);
}

void *zk_sim_find_handle(const void *handle, zk_sim_handle_kind kind, const zk_sim_card *owner)
{
    const CUresult code = CUDA_ERROR_INVALID_HANDLE;
    size_t index = (uintptr_t)handle - first_handle;
    if (kind == ZK_SIM_STREAM && (!handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD))
        zk_sim_refuse(code, "the null stream is not allowed; create a stream");
    else if (index >= entry_count || entries[index].kind != kind)
        zk_sim_refuse(code, "%p is no %s", handle, kind_names[kind]);
    else if (!entries[index].object)
        zk_sim_refuse(code, "the %s has been destroyed", kind_names[kind]);
    else if (owner && entries[index].card != owner)
        zk_sim_refuse(code, "the %s belongs to device %u, but the current context is that of device %u",
                      kind_names[kind], entries[index].card->index, owner->index);
    else
        return entries[index].object;
    return NULL;
}

uint64_t zk_sim_close_handles_of(const zk_sim_card *card)
{
    uint64_t count = 0;
    for (size_t i = 0; i < entry_count; i++) {
        if (entries[i].card != card || !entries[i].object) continue;
        close_entry(&entries[i]);
        count++;
    }
    return count;
}
