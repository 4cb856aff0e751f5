/* Known-answer tests of one device: each operation, then a small puzzle from attempt to verdict. The
 * answers come from plain arithmetic on the host, never from a backend. All of them take well under a
 * second, so a card can be put through them before it is given work. */
#pragma once

#include "runtime/workload.h"

/* The tests' names; NULL past the last. */
const char *zk_selftest_name(size_t index);

/* Some operations are the CPU's alone. */
bool zk_selftest_applies(size_t index, const zk_device *device);

/* Runs one test that applies. The caller holds no compute slot.
 * Fails:  ZK_E_DEVICE for a wrong answer. After ZK_E_TIMEOUT the device is still using the test's
 *         memory, which is not freed, and the device cannot be closed. */
zk_status zk_selftest_run(size_t index, zk_device *device, const zk_host *host, zk_error *err);

/* Runs all that apply, up to the first failure, whose message then starts with the test's name. */
zk_status zk_selftest(zk_device *device, const zk_host *host, zk_error *err);

/* The same, but only for work over one scalar field: its operations, and those of its groups. The
 * operations on columns are left until a task needs them. */
zk_status zk_selftest_field(zk_field_id field, zk_device *device, const zk_host *host, zk_error *err);

/* One of those tests: the device solves a small Aleo puzzle, and the CPU checks the share. */
zk_status zk_selftest_puzzle(zk_device *device, const zk_host *host, zk_error *err);
