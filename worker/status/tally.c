#include "worker/status/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/clock.h"

/* Sums */

static void add_answers(zk_answers *sum, const zk_answers *more)
{
    sum->accepted += more->accepted;
    sum->stale += more->stale;
    sum->rejected += more->rejected;
}

static void add_device(zk_device_counts *sum, const zk_device_counts *more)
{
    sum->attempts += more->attempts;
    sum->wrong += more->wrong;
    sum->wrong_proofs += more->wrong_proofs;
    sum->dropped += more->dropped;
    add_answers(&sum->shares, &more->shares);
    add_answers(&sum->proofs, &more->proofs);
}

static void add_worker(zk_report *sum, const zk_report *more)
{
    sum->shares.accepted += more->shares.accepted;
    sum->shares.stale += more->shares.stale;
    sum->shares.rejected += more->shares.rejected;
    sum->shares.unanswered += more->shares.unanswered;
    sum->shares.withheld += more->shares.withheld;
    sum->shares.credited += more->shares.credited;
    sum->shares.failures += more->shares.failures;
    sum->shares.links += more->shares.links;
    sum->best_share = zk_max(sum->best_share, more->best_share);
    sum->jobs.accepted += more->jobs.accepted;
    sum->jobs.rejected += more->jobs.rejected;
    sum->jobs.failed += more->jobs.failed;
    sum->jobs.returned += more->jobs.returned;
    sum->jobs.withdrawn += more->jobs.withdrawn;
}

/* Rates. Those of mining count from when it could begin, not from the download of its setup. */

static void keep_pace(zk_pace *pace, const zk_device_counts *counts, double now, bool mining_begins)
{
    if (mining_begins || pace->attempts.kept == 0) zk_rates_start(&pace->attempts, now, counts->attempts);
    if (pace->proofs.kept == 0) zk_rates_start(&pace->proofs, now, counts->proofs.accepted);
    now = fmax(now, pace->proofs.latest.time);
    zk_rates_record(&pace->attempts, now, counts->attempts);
    zk_rates_record(&pace->proofs, now, counts->proofs.accepted);
}

static void take_readings(zk_tally *tally, double now)
{
    const bool mining_begins = tally->now.has_miner && !tally->has_mined;
    tally->has_mined |= mining_begins;
    tally->all = (zk_device_counts){0};
    for (size_t i = 0; i < ZK_MAX_DEVICES; i++) add_device(&tally->all, &tally->by_number[i].now.counts);
    tally->all.proofs.accepted = tally->now.jobs.accepted; /* a CPU that only redoes proofs has no row */
    for (size_t i = 0; i < tally->row_count; i++)
        keep_pace(&tally->rows[i]->pace, &tally->rows[i]->now.counts, now, mining_begins);
    keep_pace(&tally->pace, &tally->all, now, mining_begins);
    tally->highest_rate = fmax(tally->highest_rate, zk_rates_over(&tally->pace.attempts, ZK_SHORT_WINDOW));
}

/* The tally's life */

void zk_tally_configure(zk_tally *tally, const zk_settings *settings)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    const char *name = settings->rig_id ? settings->rig_id : host;
    zk_escape(tally->rig_id, sizeof tally->rig_id, name, strlen(name));
    tally->is_practice = settings->practice_setup || settings->command == ZK_COMMAND_DEMO;
}

zk_status zk_tally_new(zk_tally **out, const zk_settings *settings, zk_error *err)
{
    zk_tally *tally = *out = calloc(1, sizeof *tally);
    if (!tally) return zk_fail(err, ZK_E_NOMEM, "no memory to keep the totals");
    tally->started_at = zk_now();
    tally->highest_rate = NAN;
    tally->now.link = (zk_client_status){.pool_count = settings->pool_count, .pool = settings->pools[0].url};
    zk_tally_configure(tally, settings);
    zk_tally_carry(tally, "the worker is starting");
    take_readings(tally, tally->started_at);
    return ZK_OK;
}

static void list_row(zk_tally *tally, zk_row *row)
{
    size_t place = 0;
    while (place < tally->row_count && tally->rows[place] < row) place++;
    if (place < tally->row_count && tally->rows[place] == row) return;
    for (size_t i = tally->row_count++; i > place; i--) tally->rows[i] = tally->rows[i - 1];
    tally->rows[place] = row;
}

static void take_device(zk_tally *tally, const zk_device_report *device)
{
    zk_row *row = &tally->by_number[device->number];
    row->now = *device;
    add_device(&row->now.counts, &row->earlier);
    zk_escape(row->now.name, sizeof row->now.name, device->name, strlen(device->name));
    zk_escape(row->now.reason, sizeof row->now.reason, device->reason, strlen(device->reason));
    list_row(tally, row);
}

/* A new worker does without a CPU that stood in, if a card works again. */
static void unlist_stand_in(zk_tally *tally)
{
    const zk_row *cpu = &tally->by_number[ZK_CPU_NUMBER];
    if (tally->row_count > 0 && tally->rows[tally->row_count - 1] == cpu && cpu->now.duty == ZK_DUTY_OPENING)
        tally->row_count--;
}

void zk_tally_take(zk_tally *tally, const zk_report *report)
{
    const uint64_t accepted = tally->now.shares.accepted;
    memcpy(&tally->now, report, offsetof(zk_report, device_count));
    add_worker(&tally->now, &tally->earlier);
    zk_escape(tally->now.idle, sizeof tally->now.idle, report->idle, strlen(report->idle));
    if (tally->now.shares.accepted > accepted) tally->last_share_at = report->made_at;
    unlist_stand_in(tally);
    for (size_t i = 0; i < report->device_count; i++) take_device(tally, &report->devices[i]);
    take_readings(tally, report->made_at);
}

void zk_tally_carry(zk_tally *tally, const char *reason)
{
    zk_report *now = &tally->now;
    now->shares.unanswered += now->shares.waiting;
    now->shares.waiting = now->jobs.in_hand = 0;
    now->shares.is_up = now->jobs.are_open = false;
    now->link = (zk_client_status){
        .pool_index = now->link.pool_index, .pool_count = now->link.pool_count, .pool = now->link.pool};
    zk_escape(now->idle, sizeof now->idle, reason, strlen(reason));
    tally->earlier = *now;
    for (size_t i = 0; i < tally->row_count; i++) {
        zk_row *row = tally->rows[i];
        row->earlier = row->now.counts;
        row->now.sensors = zk_sensors_read(NULL);
        if (row->now.duty >= ZK_DUTY_RESTART) continue;
        row->now.duty = ZK_DUTY_OPENING;
        row->now.reason[0] = '\0';
    }
}

void zk_tally_wait(zk_tally *tally)
{
    take_readings(tally, zk_now());
}

void zk_tally_forget_devices(zk_tally *tally)
{
    tally->row_count = 0;
}

/* Figures */

double zk_credited_rate(const zk_tally *tally)
{
    const double seconds = tally->pace.attempts.latest.time - tally->pace.attempts.first.time;
    return seconds > 0 ? tally->now.shares.credited / seconds : NAN;
}

uint64_t zk_dropped_shares(const zk_tally *tally)
{
    return tally->now.shares.withheld + tally->now.shares.unanswered + tally->all.dropped;
}

size_t zk_count_on_duty(const zk_tally *tally, zk_duty duty)
{
    size_t count = 0;
    for (size_t i = 0; i < tally->row_count; i++) count += tally->rows[i]->now.duty == duty;
    return count;
}

const char *zk_duty_name(zk_duty duty)
{
    static const char *const names[ZK_DUTY_COUNT] = {
        [ZK_DUTY_OPENING] = "opening", [ZK_DUTY_PROVING] = "proving", [ZK_DUTY_IDLE] = "idle",
        [ZK_DUTY_COOLING] = "cooling", [ZK_DUTY_PAUSED] = "paused",   [ZK_DUTY_RESTART] = "restart",
        [ZK_DUTY_OUT] = "out",
    };
    return names[duty];
}

const char *zk_row_reason(const zk_tally *tally, const zk_row *row)
{
    return row->now.reason[0] || row->now.duty == ZK_DUTY_PROVING ? row->now.reason : tally->now.idle;
}

const char *zk_row_bus(const zk_row *row)
{
    const char *after_domain = strchr(row->now.pci, ':');
    return after_domain ? after_domain + 1 : NULL;
}
