/* The executor's insides, for executor.c, placement.c and residents.c. */
#pragma once

#include "runtime/residents.h"

typedef struct {
    zk_device *device;
    zk_tester tester;
    zk_reclaimable reclaimable;
    pthread_mutex_t queueing;
    zk_workspace spaces[ZK_MAX_DEPTH];

    /* Under the executor's lock. */
    uint32_t taken; /* a bit for each space */
    unsigned in_flight;
    bool is_exclusive; /* the task in flight needs all of the memory */
    double backlog;    /* the estimates of the tasks in flight */
    zk_error fault;    /* its status is ZK_OK while the device works */
    bool is_resting;
    uint64_t wrong_results;
    TAILQ_HEAD(, zk_resident) residents; /* the least recently used first */
} zk_device_record;

typedef enum {
    ZK_TICKET_WAITING,
    ZK_TICKET_PLACED,   /* it has a device, and is to run */
    ZK_TICKET_STRANDED, /* no device is left for it */
    ZK_TICKET_GATHERED, /* into another's batch */
    ZK_TICKET_DONE,     /* by that batch */
} zk_ticket_state;

/* A task's place in the queue, for as long as it is in zk_executor_run. Under the executor's lock. */
typedef struct zk_ticket {
    zk_task *task;
    uint64_t number; /* in order of arrival */
    zk_ticket_state state;
    pthread_cond_t changed;
    zk_estimate estimates[ZK_MAX_DEVICES];
    uint8_t depths_that_fit[ZK_MAX_DEVICES]; /* where memory has run out, and else 0 */
    zk_workspace *space;                     /* once it is placed, unless it is a background task */
    double seconds;                          /* its batch's part of the device's backlog */
    bool has_stepped_aside;
    TAILQ_ENTRY(zk_ticket) link;
} zk_ticket;

struct zk_executor {
    zk_host host;
    size_t count;  /* of the devices in the list... */
    size_t places; /* ...and that, plus one if the CPU is not in it */

    pthread_mutex_t lock;
    uint64_t arrivals;
    TAILQ_HEAD(zk_tickets, zk_ticket) waiting; /* by number */
    zk_device_record devices[];
};

/* placement.c. These need the lock. */

void zk_enqueue_ticket(zk_executor *executor, zk_ticket *ticket);

/* Starts the tasks that can start. It follows every change to the queue or to a device. */
void zk_place_tickets(zk_executor *executor);

/* Gives back what the ticket got by being placed. */
void zk_unplace_ticket(zk_executor *executor, zk_ticket *ticket);

/* residents.c */

/* Frees the idle workspaces of a device, or else one idle resident: an expendable one, or with `evicts_any`
 * any. Gives whether it freed anything. */
bool zk_free_idle_memory(zk_executor *executor, size_t device, bool evicts_any);
