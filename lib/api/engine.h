/* What the files behind lib/zkrig.h share. Each public function checks its arguments, does its work in terms
 * of zk_status and zk_error, and ends in zk_api_answer. */
#pragma once

#include "lib/zkrig.h"
#include "runtime/devices.h"
#include "runtime/pieces.h"

const zk_devices *zk_api_devices(const zkrig_engine *engine);
zk_executor *zk_api_executor(const zkrig_engine *engine);

/* Whether the user left the choice of devices to the engine, so that a call may also go to the CPU. */
bool zk_api_may_use_cpu(const zkrig_engine *engine);

/* Bracket halo2's stage or a prover's call, and wait if too many are running. Each holds workspaces
 * throughout, and some must be left for the calls that the stage's callbacks make. */
void zk_api_enter_stage(zkrig_engine *engine);
void zk_api_leave_stage(zkrig_engine *engine);

/* Whether this process is a child of fork(), and the engine its parent's. Only its constants may then be
 * read: its threads are gone, and any of its locks may be held. */
bool zk_api_is_inherited(const zkrig_engine *engine);

/* Comes before any work on an engine. Fails:  ZK_E_MISUSE if it is NULL, misaligned or inherited. */
zk_status zk_api_check_engine(const zkrig_engine *engine, zk_error *err);

/* A handle that is made on an engine holds it, so that the caller may free the two in either order. It lets
 * go with zkrig_engine_free. */
zkrig_engine *zk_api_hold(zkrig_engine *engine);

/* Gives the public status, and copies the reason for a failure to err, which may be NULL. */
zkrig_status zk_api_answer(zk_status status, const zk_error *reason, zkrig_error *err);

/* Fail with ZK_E_MISUSE, naming the argument, if the pointer is NULL; the second also if it is not aligned to
 * 8. */
zk_status zk_api_check_given(const void *pointer, const char *name, zk_error *err);
zk_status zk_api_check_pointer(const void *pointer, const char *name, zk_error *err);

/* Fails:  ZK_E_MISUSE if a bit outside `known` is set. */
zk_status zk_api_check_flags(uint32_t flags, uint32_t known, zk_error *err);

/* Copies a caller's struct that begins with its size into ours, which is `size` bytes. The fields that an
 * older caller lacks are zero. `first_size` is the struct's size in the release that introduced it.
 * Fails:  ZK_E_MISUSE if it is NULL or too short, or if a newer caller has set fields that we lack. */
zk_status zk_api_read_struct(void *ours, size_t size, size_t first_size, const void *theirs, const char *name,
                             zk_error *err);
