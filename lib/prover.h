/* The insides of lib/prove.h. */
#pragma once

#include "lib/prove.h"
#include "proofs/groth16/job.h"
#include "proofs/groth16/verifier.h"
#include "runtime/scheduler.h"

/* A queue of jobs, and the devices that serve it. */
typedef struct {
    zk_groth16_queue queue;
    zk_scheduler *scheduler; /* NULL unless it has started */
    zk_device *devices[ZK_MAX_DEVICES];
    size_t device_count;
} zk_engine;

struct zk_prover {
    const zk_zkey *key;
    zk_host host;
    zk_devices *own_devices;
    uint64_t charged_bytes; /* for the verifier and the signals */

    /* A prover for one proof leaves this to the time that it would spend waiting. */
    zk_groth16_verifier *verifier;

    zk_engine usual;
    pthread_mutex_t standby_lock;
    zk_engine standby; /* the CPU, from the first time that it must stand in for a card */
};

static inline zk_budget *zk_prover_budget(const zk_prover *prover)
{
    return zk_device_describe(prover->host.cpu)->host_memory;
}

/* What a prover takes of that budget, apart from its devices' plans. */
static inline uint64_t zk_prover_own_bytes(uint64_t signals)
{
    return zk_groth16_verifier_bytes(signals) + signals * sizeof(zk_scalar);
}

/* As zk_prover_open, but for one proof, and leaving `spare_bytes` of the host's budget for its witness. */
zk_status zk_prover_open_for_one(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                                 uint64_t spare_bytes, zk_error *err);

/* As zk_prover_open_on, but for one proof on one device. */
zk_status zk_prover_open_for_one_on(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                                    const zk_host *host, zk_device *device, zk_error *err);

/* Starts the standby, unless it has started. Safe from many threads. */
zk_status zk_prover_start_standby(zk_prover *prover, zk_error *err);
