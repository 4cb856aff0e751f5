/* What a worker says of itself, ten times a second. It holds no pointer, as it crosses to the supervisor. */
#pragma once

#include "pool/client/client.h"
#include "runtime/devices.h"

#define ZK_CPU_NUMBER ZK_MAX_GPUS /* among devices, the CPU comes after every GPU */
#define ZK_REASON_BYTES 640

typedef enum {
    ZK_DUTY_OPENING,
    ZK_DUTY_PROVING,
    ZK_DUTY_IDLE,
    ZK_DUTY_COOLING,
    ZK_DUTY_PAUSED,
    ZK_DUTY_RESTART, /* it has failed, and will be tried again */
    ZK_DUTY_OUT,
    ZK_DUTY_COUNT,
} zk_duty;

typedef struct {
    uint64_t accepted, stale, rejected;
} zk_answers;

typedef struct {
    uint64_t attempts;
    uint64_t wrong, wrong_proofs; /* shares, and proofs, that failed our check */
    uint64_t dropped;             /* shares, before they were checked */
    zk_answers shares, proofs;
} zk_device_counts;

typedef struct {
    unsigned number;                                     /* a GPU's own, or ZK_CPU_NUMBER */
    char id[16], name[64], pci[24], uuid[ZK_UUID_BYTES]; /* the CPU has neither of the last two */
    zk_duty duty;
    char reason[ZK_REASON_BYTES]; /* why it is not proving, unless that holds for the whole rig */
    bool is_unsuited;             /* it is out for something that no restart would change */
    zk_device_counts counts;
    zk_sensor_reading sensors;
} zk_device_report;

/* The pool's account of this worker's name under its owner, over all time. */
typedef struct {
    bool is_known;
    char owner[ZK_JOBS_MAX_NAME + 1]; /* escaped */
    uint64_t jobs, work;
} zk_job_credit;

typedef struct {
    bool are_expected; /* the pool has proof jobs, as far as is known... */
    bool are_all;      /* ...and no puzzle */
    bool are_open;     /* on the present link */
    uint64_t accepted, rejected, failed, returned, withdrawn;
    size_t in_hand;
    double benched_until; /* a zk_now(); INFINITY if the pool has turned it away */
    zk_job_credit credit;
} zk_job_progress;

/* Counts are since the worker's start. */
typedef struct {
    double made_at; /* a zk_now() */
    char cpu_name[64];
    size_t card_count; /* as in the rig, chosen or not */
    zk_client_status link;
    zk_client_totals shares;
    uint64_t best_share; /* the highest target that an accepted one would have met */
    zk_job_progress jobs;
    bool has_miner;     /* the setup is loaded, and the devices are ready for a puzzle */
    bool is_warming_up; /* the epoch's bases are not yet in use */
    char idle[256];     /* why nothing is being mined, or empty */

    size_t device_count;
    zk_device_report devices[ZK_MAX_DEVICES]; /* the rig's workers in their order, then cards left out */
} zk_report;

/* Up to the end of its last device. */
static inline size_t zk_report_bytes(const zk_report *report)
{
    return offsetof(zk_report, devices) + report->device_count * sizeof *report->devices;
}

/* To shares and proofs together, so that they never fall when the kind of work changes. */
static inline zk_answers zk_all_answers(const zk_device_counts *counts)
{
    const zk_answers *shares = &counts->shares, *proofs = &counts->proofs;
    return (zk_answers){shares->accepted + proofs->accepted, shares->stale + proofs->stale,
                        shares->rejected + proofs->rejected};
}

static inline uint64_t zk_all_wrong(const zk_device_counts *counts)
{
    return counts->wrong + counts->wrong_proofs;
}

static inline void zk_answers_count(zk_answers *answers, zk_answer answer)
{
    answers->accepted += answer == ZK_ANSWER_ACCEPTED;
    answers->stale += answer == ZK_ANSWER_STALE;
    answers->rejected += answer == ZK_ANSWER_REJECTED;
}
