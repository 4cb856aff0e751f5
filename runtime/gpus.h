/* Opens the cards in parallel, and has each pass the known-answer tests. */
#pragma once

#include "cuda/gpu.h"
#include "cuda/sensors.h"
#include "runtime/workload.h"

typedef zk_status zk_gpu_test(zk_device *device, const zk_host *host, zk_error *err);

typedef struct {
    uint64_t wanted;   /* a bit for each card of the list */
    double patience;   /* as in zk_gpu_open */
    zk_gpu_test *test; /* the known answers, or NULL */
    double seconds;    /* for a card to become ready; 0 is ten times the patience */
    bool owns_process; /* no other code in it uses CUDA */
} zk_gpu_request;

/* Sets opened[i] for each card of the list. It is NULL if the card was not wanted or cannot be used, and in
 * the second case cards[i].unusable says why. After ZK_E_TIMEOUT there, the host must stay open for good. The
 * caller holds no compute slot. */
void zk_gpus_admit(zk_device *opened[ZK_MAX_GPUS], zk_gpu_list *list, const zk_gpu_request *request,
                   const zk_host *host);

/* Puts the list in the order of an earlier one, by UUID, so that every card keeps its number when
 * another has fallen off the bus. Such a card stays in the list, unusable for `absence` if that is set. */
void zk_gpus_align(zk_gpu_list *list, const zk_gpu_list *earlier, const zk_error *absence);

/* For a program with no work queued: whether a hung card still holds a thread. The process should then end by
 * _exit, as the driver's exit handlers may wait for the card. */
bool zk_gpus_left_threads_behind(void);
