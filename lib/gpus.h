/* Brings cards into service: each is opened and must give the known answers, all of them at once. */
#pragma once

#include "cuda/gpu.h"
#include "proofs/workload.h"

typedef zk_status zk_gpu_test(zk_device *device, const zk_host *host, zk_error *err);

typedef struct {
    uint64_t wanted;   /* a bit for each card of the list */
    double patience;   /* as in zk_gpu_open */
    zk_gpu_test *test; /* the known answers, or NULL */
} zk_gpu_request;

/* Sets opened[i] for each card of the list. It is NULL if the card was not wanted or cannot be used, and in
 * the second case cards[i].unusable says why. A card has ten times the patience to become ready. The caller
 * holds no compute slot. */
void zk_gpus_admit(zk_device *opened[ZK_MAX_GPUS], zk_gpu_list *list, const zk_gpu_request *request,
                   const zk_host *host);

/* Whether a hung card still holds a thread. Such a thread may yet wake and use the host, which must then stay
 * open, and the process should end by _exit, as the driver's exit handlers may wait for the card. */
bool zk_gpus_left_threads_behind(void);
