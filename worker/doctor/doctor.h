/* The checks of `zkrig doctor`. Each judges this machine against the settings that `run` would have. */
#pragma once

#include "worker/doctor/findings.h"
#include "worker/settings/settings.h"

/* Opens the devices as `run` would, and reports on the build, the driver, each card and the sensors.
 * Gives:  those that can be had, for the caller to close.
 * Fails:  if not even the CPU can be opened. */
zk_status zk_examine_gpus(zk_devices **out, zk_findings *findings, const zk_settings *settings,
                          zk_error *err);

void zk_examine_cpu(zk_findings *findings, const zk_settings *settings, const zk_host *host);

/* `root` is as in core/sys/cgroup.h, and max_memory is 0 for none. */
void zk_examine_memory(zk_findings *findings, const char *root, uint64_t max_memory);

/* Whether mining fits the memory of each device that would work. */
void zk_examine_room(zk_findings *findings, const zk_settings *settings, const zk_devices *devices);

void zk_examine_wasmtime(zk_findings *findings);

void zk_examine_witness_programs(zk_findings *findings, const zk_witness_programs *programs);

/* Logs in to all of them at once, and waits for work, within the settings' deadlines. It sends no share and
 * offers no device, so it is given no proof job. */
zk_status zk_examine_pools(zk_findings *findings, const zk_settings *settings, zk_error *err);
