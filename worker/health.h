/* Watches a worker's devices: it reads their sensors, rests those that are hot or paused, and makes a fault
 * in one kind of work take the device out of the other too. All calls belong to the rig's loop. */
#pragma once

#include "worker/mining.h"

typedef struct {
    const zk_rig *rig;
    zk_mining *mining;
    zk_report *report;

    zk_sensors *sensors[ZK_MAX_DEVICES];
    bool is_hot[ZK_MAX_DEVICES];
} zk_health;

/* Lists the rig's devices in the report, with the cards that could not be opened. */
void zk_health_list_devices(zk_report *report, const zk_rig *rig);

/* Needs the first four members. A card without sensors is no failure.
 * Fails:  ZK_E_SETTING if a list of temperatures does not match the cards. */
zk_status zk_health_start(zk_health *health, zk_error *err);

/* Brings each device's duty, reason and sensors up to date. Fails:  ZK_E_DEVICE once every device is out. */
zk_status zk_health_check(zk_health *health, bool is_paused, zk_error *err);

/* All zero is allowed. */
void zk_health_stop(zk_health *health);
