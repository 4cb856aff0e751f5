/* What the files of the driver share. One lock guards all of it; kernels, copies and waits run without. */
#pragma once

#pragma GCC visibility push(default)
#include <cuda.h>
#pragma GCC visibility pop

#include "tests/gpusim/base/settings.h"

#include <pthread.h>

/* For entry points that only some versions of cuda.h declare. */
#define ZK_SIM_EXPORT __attribute__((visibility("default")))

typedef struct zk_sim_stream zk_sim_stream;

/* A card and its primary context, which is the only kind there is. */
typedef struct CUctx_st {
    unsigned index; /* in PCI order */
    CUdevice ordinal;
    const zk_sim_card_settings *settings;
    unsigned retains, flags;
    CUresult error; /* sticky: it lasts as long as the process */
    uint64_t memory_used;
    uint64_t host_random; /* drawn from by API calls */

    /* See queue.c. */
    zk_sim_stream *streams, *last_stream;
    unsigned streams_made, pauses, operations_running;
    bool has_workers;
    uint64_t order_random;
    pthread_cond_t has_work, has_callback, has_progress;
} zk_sim_card;

extern pthread_mutex_t zk_sim_lock;
extern zk_sim_card zk_sim_cards[ZK_SIM_MAX_CARDS];

/* calls.c */

typedef enum { ZK_SIM_NEEDS_NOTHING, ZK_SIM_NEEDS_INIT, ZK_SIM_NEEDS_CONTEXT } zk_sim_needs;

#define ZK_SIM_TRY(call)                         \
    do {                                         \
        CUresult tried = (call);                 \
        if (tried != CUDA_SUCCESS) return tried; \
    } while (0)

/* Opens an entry point: counts it, holds the lock until it returns, and returns at once if what it needs
 * is missing, the context has failed or a fault is injected. */
#define ZK_SIM_ENTER(needs)                                                                        \
    __attribute__((cleanup(zk_sim_leave))) const CUresult entered = zk_sim_enter(__func__, needs); \
    ZK_SIM_TRY(entered)

CUresult zk_sim_enter(const char *name, zk_sim_needs needs);
void zk_sim_leave(const CUresult *entered);

/* The calling thread's entry point, its current context, and whether it is in a host function. */
extern _Thread_local const char *zk_sim_call_name;
extern _Thread_local zk_sim_card *zk_sim_current;
extern _Thread_local bool zk_sim_in_callback;

/* Reports and counts a misuse of the current entry point, and returns the code. */
CUresult zk_sim_refuse(CUresult code, const char *format, ...) ZK_PRINTF(2, 3);

/* Refuses a null pointer. */
static inline CUresult zk_sim_need(const void *pointer)
{
    if (pointer) return CUDA_SUCCESS;
    zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "an argument is NULL");
    return CUDA_ERROR_INVALID_VALUE;
}

/* device.c */

/* Whether cuInit has succeeded in this very process. */
bool zk_sim_is_initialised(void);

/* NULL, after a report, if there is none. */
zk_sim_card *zk_sim_find_device(CUdevice ordinal);

/* limits.c */

typedef struct {
    unsigned capability, shared_per_block, shared_per_sm, threads_per_sm, blocks_per_sm;
} zk_sim_limits;

enum { ZK_SIM_PLAIN_SHARED = 48 << 10, ZK_SIM_REGISTERS_PER_SM = 64 << 10, ZK_SIM_CONST_BYTES = 64 << 10 };

zk_sim_limits zk_sim_limits_of(const zk_sim_card *card);

/* handles.c: a handle is a number that is never used twice, so a stale one is always noticed. */

typedef enum { ZK_SIM_STREAM, ZK_SIM_EVENT, ZK_SIM_MODULE, ZK_SIM_FUNCTION } zk_sim_handle_kind;

/* `destroy` frees the object when its handle is closed. It belongs to the current context. */
void *zk_sim_open_handle(zk_sim_handle_kind kind, void *object, void (*destroy)(void *object));
void zk_sim_close_handle(const void *handle);

/* The object of a live handle, which must belong to `owner` unless that is NULL. Otherwise it reports the
 * misuse and gives NULL, and the entry point should return CUDA_ERROR_INVALID_HANDLE. */
void *zk_sim_find_handle(const void *handle, zk_sim_handle_kind kind, const zk_sim_card *owner);

/* Each frees what a context still owns, and returns how many objects the program had left there. */
uint64_t zk_sim_close_handles_of(const zk_sim_card *card);
uint64_t zk_sim_free_memory_of(const zk_sim_card *card);
uint64_t zk_sim_free_pinned_of(const zk_sim_card *card);

/* memory.c and pinned.c */

CUresult zk_sim_allocate(zk_sim_card *card, uint64_t *address, uint64_t size);
void zk_sim_release(uint64_t address);

/* Whether a range of host memory is pinned. Refuses one that runs out of its pinned block. */
CUresult zk_sim_check_host_range(bool *is_pinned, const void *start, size_t size);
