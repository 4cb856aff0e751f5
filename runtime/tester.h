/* The known-answer tests (lib/selftest) that a GPU passes before it first runs an operation for a caller. */
#pragma once

#include "runtime/selftest/cases.h"

/* The operations of some work. All zero is none. */
typedef struct {
    uint32_t kinds;   /* the ZK_OP_BIT of each. Copies are in every test, and ZK_OP_PREPARE in the MSM's */
    unsigned variant; /* their field, an MSM's group, or 0 for Goldilocks */
} zk_op_set;

#define ZK_OP_BIT(kind) (UINT32_C(1) << (kind))

/* One for each device. */
typedef struct {
    zk_device *device;
    double patience;               /* seconds that a test may take */
    pthread_mutex_t lock;          /* guards the rest, and is held during a test */
    uint32_t passed[ZK_GROUP_IDS]; /* the kinds, for each variant */
    zk_error fault;                /* its status is ZK_OK until the device fails or hangs in a test */
    zk_probe probe;                /* keeps the memory of a test that hung */
} zk_tester;

void zk_tester_init(zk_tester *tester, zk_device *device, double patience);
void zk_tester_destroy(zk_tester *tester);

/* Runs the tests of those operations that the device has not yet passed. The CPU is not tested. Safe from any
 * thread, which holds no compute slot.
 * Fails:  ZK_E_DEVICE or ZK_E_TIMEOUT, as every later call then does. After any other failure, such as
 *         ZK_E_NOMEM, the next call tries again. */
zk_status zk_tester_require(zk_tester *tester, zk_op_set ops, zk_error *err);
