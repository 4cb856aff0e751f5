/* The commands. Each is given an open rig, and gives ZK_OK when a signal stops it. */
#pragma once

#include "worker/rig.h"

zk_status zk_command_run(zk_rig *rig, zk_error *err);
zk_status zk_command_pool(zk_rig *rig, zk_error *err);
zk_status zk_command_demo(zk_rig *rig, zk_error *err);
zk_status zk_command_bench(zk_rig *rig, zk_error *err);
zk_status zk_command_selftest(zk_rig *rig, zk_error *err);
zk_status zk_command_devices(zk_rig *rig, zk_error *err);
