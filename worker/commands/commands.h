/* The commands but run, which is worker/supervisor/supervisor.h. Most are given an open rig, and give ZK_OK
 * when a signal stops it. */
#pragma once

#include "worker/rig.h"

zk_status zk_command_pool(zk_rig *rig, zk_error *err);
zk_status zk_command_demo(zk_rig *rig, zk_error *err);
zk_status zk_command_bench(zk_rig *rig, zk_error *err);
zk_status zk_command_selftest(zk_rig *rig, zk_error *err);
zk_status zk_command_devices(zk_rig *rig, zk_error *err);

/* These open what they need themselves, and a signal ends them at once. */
zk_status zk_command_witness(const zk_settings *settings, zk_error *err);
zk_status zk_command_prove(const zk_settings *settings, zk_error *err);
zk_status zk_command_fullprove(const zk_settings *settings, zk_error *err);
zk_status zk_command_verify(const zk_settings *settings, zk_error *err);

/* It opens the devices itself, and leaves the log file alone. Fails if any finding does. */
zk_status zk_command_doctor(const zk_settings *settings, zk_error *err);

/* It needs no device. A signal lets a change that has begun finish. */
zk_status zk_command_token(const zk_settings *settings, zk_error *err);

/* These need no device. A signal makes them remove what they have written, and fail. */
zk_status zk_command_backup(const zk_settings *settings, zk_error *err);
zk_status zk_command_restore(const zk_settings *settings, zk_error *err);

/* It needs no device. A signal cancels its job, and it then fails. */
zk_status zk_command_submit(const zk_settings *settings, zk_error *err);
