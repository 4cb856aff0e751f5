/* A rig to run workloads on: a CPU, and deferred devices that stand in for cards. */
#pragma once

#include <unistd.h>

#include "runtime/scheduler.h"
#include "tests/devices/deferred.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

#define ZK_TEST_MAX_CARDS 4

typedef struct {
    zk_test_device *cpu; /* its threads and its budget are the whole rig's */
    zk_host host;
    zk_budget card_memory[ZK_TEST_MAX_CARDS];
    zk_device *devices[ZK_TEST_MAX_CARDS + 1]; /* the cards, then the CPU if it works too */
    size_t cards, count;
    zk_executor *executor;
} zk_test_rig;

zk_test_rig *zk_test_rig_open(size_t cards, bool cpu_works, unsigned threads);

/* Gives it a new executor, whose watchdog has this many seconds in place of no limit. */
void zk_test_rig_set_watchdog(zk_test_rig *rig, double seconds);

/* Fails the test if anything is still charged to a budget. */
void zk_test_rig_close(zk_test_rig *rig);

zk_scheduler_settings zk_test_rig_settings(const zk_test_rig *rig, const zk_workload *workload, void *shared);

/* Holds every device and waits until nothing is queued or unchecked, so that counts stand still. */
void zk_test_rig_freeze(const zk_test_rig *rig, zk_scheduler *scheduler);
void zk_test_rig_thaw(const zk_test_rig *rig, zk_scheduler *scheduler);

/* Has no deadline of its own: the test's timeout ends a wait in vain. */
#define ZK_WAIT_UNTIL(condition) \
    for (mark_point(); !(condition);) usleep(1000)
