/* The least workload that uses a device: each step sends a ticket's number there and back. */
#pragma once

#include "runtime/workload.h"

#define ZK_TOY_DEVICE_BYTES 4096 /* what a plan asks for */

typedef struct {
    uint64_t ticket, echo;
} zk_toy_result;

/* A test sets what it needs, and may change the atomic fields while the scheduler runs. */
typedef struct {
    _Atomic uint64_t tickets; /* how many to hand out */
    atomic_bool open_ended;   /* with none left, streams are idle and not done */
    double nap;               /* if not 0, idle streams step again this much later */
    const zk_device *liar;    /* its echoes are wrong */
    bool checks_fail;
    uint64_t host_steps; /* how many the host step takes before it fails; 0 for no such step */

    _Atomic uint64_t next_ticket, idle_steps, retired;
    atomic_uint computing, most_computing; /* steps and checks at once */
} zk_toy;

extern const zk_workload zk_toy_workload;
