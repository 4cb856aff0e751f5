/* A rig's state, and its totals over all the workers that it has had. The table, the log and the API all show
 * this one object, and so agree. Its text is escaped. */
#pragma once

#include "worker/settings/settings.h"
#include "worker/status/rates.h"
#include "worker/status/report.h"

typedef struct {
    zk_rates attempts, proofs;
} zk_pace;

typedef struct {
    zk_device_report now; /* its counts take in the earlier ones */
    zk_device_counts earlier;
    zk_pace pace;

    uint64_t faults;
    time_t last_fault_at;
    char last_fault[ZK_REASON_BYTES];
} zk_row;

typedef struct {
    char rig_id[ZK_JOBS_MAX_NAME + 1];
    bool is_practice, is_paused;
    double started_at;
    uint64_t restarts;

    zk_report now, earlier; /* likewise; the devices are in the rows, not here */
    zk_device_counts all;   /* of every device that there has been */
    zk_pace pace;
    bool has_mined;
    double highest_rate;  /* over 10 s */
    double last_share_at; /* a zk_now(), or 0 */

    size_t row_count;
    zk_row *rows[ZK_MAX_DEVICES]; /* of the devices that are chosen: GPUs in order, then the CPU */
    zk_row by_number[ZK_MAX_DEVICES];
} zk_tally;

/* The windows of the table and the API, in seconds. */
enum { ZK_SHORT_WINDOW = 10, ZK_MINUTE_WINDOW = 60, ZK_LONG_WINDOW = 900 };

/* The caller frees it. */
zk_status zk_tally_new(zk_tally **out, const zk_settings *settings, zk_error *err);

void zk_tally_configure(zk_tally *tally, const zk_settings *settings);

/* Takes the latest report of the present worker. A card that it lacks keeps its row. */
void zk_tally_take(zk_tally *tally, const zk_report *report);

/* The worker has ended, for a reason that stands until the next one reports. Its counts are carried over. */
void zk_tally_carry(zk_tally *tally, const char *reason);

/* Lets the rates fall while no worker reports. */
void zk_tally_wait(zk_tally *tally);

/* The next worker may choose other devices. What these have earned stays in the totals. */
void zk_tally_forget_devices(zk_tally *tally);

/* The rate that the pool's credit implies, over the whole run; NAN at the start. */
double zk_credited_rate(const zk_tally *tally);

/* Shares that were never answered: outdated before they were sent, or lost to a full queue or a link. */
uint64_t zk_dropped_shares(const zk_tally *tally);

size_t zk_count_on_duty(const zk_tally *tally, zk_duty duty);

const char *zk_duty_name(zk_duty duty);

/* Why a device is not proving: its own reason, or the rig's. Empty if it is. */
const char *zk_row_reason(const zk_tally *tally, const zk_row *row);

/* "01:00.0", without the PCI domain; NULL for the CPU. */
const char *zk_row_bus(const zk_row *row);
