/* What the executor keeps on devices between tasks, and how it gives that up. Memory is freed outside the
 * lock, since a driver may first wait for the card. That of a hung card is not freed at all. */
#include "runtime/executor_state.h"

static bool has_hung(const zk_device_record *device)
{
    return device->reclaimable.has_hung;
}

zk_footprint zk_executor_room(const zk_executor *executor, size_t device)
{
    const zk_device_record *it = &executor->devices[device];
    const zk_device_info *info = zk_device_describe(it->device);
    const uint64_t pinned = it->reclaimable.host;
    const uint64_t kept = it->reclaimable.device + (info->memory == info->host_memory ? pinned : 0);
    return (zk_footprint){zk_min(zk_budget_left(info->memory) + kept, info->memory->limit),
                          zk_min(zk_budget_left(info->host_memory) + pinned, info->host_memory->limit)};
}

/* Residents */

void zk_resident_add(zk_executor *executor, size_t device, zk_resident *resident)
{
    resident->device = device;
    resident->holders = 1;
    executor->devices[device].reclaimable.device += resident->bytes;
    pthread_mutex_lock(&executor->lock);
    TAILQ_INSERT_TAIL(&executor->devices[device].residents, resident, link);
    pthread_mutex_unlock(&executor->lock);
}

/* Needs the lock. */
static zk_resident *look_up(const zk_device_record *device, const void *owner, bool is_expendable)
{
    zk_resident *it = TAILQ_FIRST(&device->residents);
    while (it && (it->owner != owner || it->is_expendable != is_expendable)) it = TAILQ_NEXT(it, link);
    return it;
}

zk_resident *zk_resident_find(zk_executor *executor, size_t device, const void *owner, bool is_expendable)
{
    pthread_mutex_lock(&executor->lock);
    zk_resident *it = look_up(&executor->devices[device], owner, is_expendable);
    if (it) {
        it->holders++;
        TAILQ_REMOVE(&executor->devices[device].residents, it, link);
        TAILQ_INSERT_TAIL(&executor->devices[device].residents, it, link);
    }
    pthread_mutex_unlock(&executor->lock);
    return it;
}

bool zk_resident_exists(zk_executor *executor, size_t device, const void *owner, bool is_expendable)
{
    pthread_mutex_lock(&executor->lock);
    const bool exists = look_up(&executor->devices[device], owner, is_expendable) != NULL;
    pthread_mutex_unlock(&executor->lock);
    return exists;
}

static void destroy_and_unlock(zk_executor *executor, zk_resident *resident)
{
    zk_device_record *device = &executor->devices[resident->device];
    const uint64_t bytes = resident->bytes;
    TAILQ_REMOVE(&device->residents, resident, link);
    pthread_mutex_unlock(&executor->lock);
    resident->destroy(resident);
    device->reclaimable.device -= bytes;
}

void zk_resident_release(zk_executor *executor, zk_resident *resident, bool discards)
{
    if (!resident) return;
    pthread_mutex_lock(&executor->lock);
    if (discards) resident->owner = NULL;
    if (--resident->holders == 0 && !resident->owner && !has_hung(&executor->devices[resident->device]))
        destroy_and_unlock(executor, resident);
    else
        pthread_mutex_unlock(&executor->lock);
}

void zk_residents_discard(zk_executor *executor, const void *owner)
{
    for (size_t device = 0; device < executor->places; device++)
        for (int expendable = 0; expendable < 2; expendable++)
            zk_resident_release(executor, zk_resident_find(executor, device, owner, expendable), true);
}

/* Giving memory up */

static bool evict_one(zk_executor *executor, size_t device, bool is_expendable)
{
    pthread_mutex_lock(&executor->lock);
    const zk_device_record *state = &executor->devices[device];
    zk_resident *it = has_hung(state) ? NULL : TAILQ_FIRST(&state->residents);
    while (it && (it->holders > 0 || it->is_expendable != is_expendable)) it = TAILQ_NEXT(it, link);
    if (it)
        destroy_and_unlock(executor, it);
    else
        pthread_mutex_unlock(&executor->lock);
    return it != NULL;
}

static bool empty_idle_spaces(zk_executor *executor, size_t device)
{
    zk_device_record *it = &executor->devices[device];
    uint32_t idle = 0;
    pthread_mutex_lock(&executor->lock);
    for (unsigned i = 0; i < ZK_MAX_DEPTH && !has_hung(it); i++)
        if (!(it->taken >> i & 1) && it->spaces[i].stream) idle |= 1U << i;
    it->taken |= idle;
    pthread_mutex_unlock(&executor->lock);
    if (idle == 0) return false;

    for (unsigned i = 0; i < ZK_MAX_DEPTH; i++)
        if (idle >> i & 1) zk_workspace_empty(&it->spaces[i]);
    pthread_mutex_lock(&executor->lock);
    it->taken &= ~idle;
    zk_place_tickets(executor);
    pthread_mutex_unlock(&executor->lock);
    return true;
}

bool zk_free_idle_memory(zk_executor *executor, size_t device, bool evicts_any)
{
    return empty_idle_spaces(executor, device) || evict_one(executor, device, true) ||
           (evicts_any && evict_one(executor, device, false));
}

bool zk_executor_shed(zk_executor *executor)
{
    bool has_freed = false;
    for (size_t i = 0; i < executor->places; i++) has_freed |= empty_idle_spaces(executor, i);
    for (size_t i = 0; i < executor->places && !has_freed; i++) has_freed = evict_one(executor, i, true);
    return has_freed;
}
