#include "worker/supervisor/recovery.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/sys/log.h"

#define LONGEST_PAUSE_SECONDS 120

double zk_restart_pause(const zk_settings *settings, unsigned nth)
{
    const double first = settings->restart_pause;
    return fmin(ldexp(first, (int)zk_min(nth - 1, 32)), fmax(first, LONGEST_PAUSE_SECONDS));
}

static void leave_out(zk_fault_record *it, const char *fault, const char *verdict)
{
    it->is_out = true;
    snprintf(it->why_out, sizeof it->why_out, "%.500s%s%.120s", fault, *verdict ? "; " : "", verdict);
}

/* Even a card that stays out needs a restart: its context and its threads end only with the process. */
static void strike(zk_recovery *recovery, zk_row *row, const zk_settings *settings, double now)
{
    zk_fault_record *it = &recovery->records[row->now.number];
    it->strikes = now - it->struck_at < ZK_FAULT_WINDOW_SECONDS ? it->strikes + 1 : 1;
    it->struck_at = now;
    it->has_failed = true;
    row->faults++;
    row->last_fault_at = time(NULL);
    memcpy(row->last_fault, row->now.reason, sizeof row->last_fault);

    char verdict[96] = "it stays out, as --no-watchdog is set";
    const bool is_over_limit = it->strikes > settings->restarts;
    if (!settings->no_watchdog) {
        const double due = now + zk_restart_pause(settings, is_over_limit ? 1 : it->strikes);
        recovery->restart_at = recovery->restart_at > 0 ? fmin(recovery->restart_at, due) : due;
        snprintf(verdict, sizeof verdict, "it stays out after %u fault%s", it->strikes,
                 it->strikes == 1 ? "" : "s");
    }
    if (settings->no_watchdog || is_over_limit) {
        leave_out(it, row->last_fault, verdict);
        zk_log(ZK_LOG_ERROR, "%s: %s", row->now.id, it->why_out);
    } else {
        zk_log(ZK_LOG_WARNING, "%s will be tried again: restart %u of %" PRIu64 " in %.3g s", row->now.id,
               it->strikes, settings->restarts, fmax(recovery->restart_at - now, 0));
    }
}

static void annotate(zk_row *row, const zk_fault_record *it, const zk_settings *settings, double seconds_left)
{
    zk_device_report *device = &row->now;
    device->duty = it->is_out ? ZK_DUTY_OUT : ZK_DUTY_RESTART;
    if (it->is_out)
        memcpy(device->reason, it->why_out, sizeof device->reason);
    else
        snprintf(device->reason, sizeof device->reason, "%.540s; restart %u of %u in %u s", row->last_fault,
                 it->strikes, (unsigned)settings->restarts, (unsigned)ceil(fmax(seconds_left, 0)));
}

void zk_recovery_review(zk_recovery *recovery, zk_tally *tally, const zk_settings *settings, double now)
{
    for (size_t i = 0; i < tally->row_count; i++) {
        zk_row *row = tally->rows[i];
        zk_fault_record *it = &recovery->records[row->now.number];
        const bool is_news = row->now.duty == ZK_DUTY_OUT && !it->is_out && !it->has_failed;
        if (is_news && row->now.is_unsuited) leave_out(it, row->now.reason, "");
        if (is_news && !row->now.is_unsuited) strike(recovery, row, settings, now);
        if (it->is_out || it->has_failed) annotate(row, it, settings, recovery->restart_at - now);
    }
}

/* Some faults of one card break every context of the process, and then nothing says which card it was.
 * While a suspect is left out, one card may be all that there is to fail. */
static bool have_all_cards_failed(const zk_recovery *recovery, const zk_tally *tally)
{
    size_t failed = 0;
    for (size_t i = 0; i < tally->row_count; i++) {
        const unsigned number = tally->rows[i]->now.number;
        const zk_fault_record *it = &recovery->records[number];
        if (number == ZK_CPU_NUMBER || (it->is_out && !it->has_failed)) continue;
        if (!it->has_failed) return false;
        failed++;
    }
    return failed >= (recovery->suspect ? 1 : 2);
}

/* One failure of all cards may be chance. From the second on, each card in turn is left out, until the others
 * keep going or all have had their turn. Until then nobody gets a strike. */
static void isolate_faulty_card(zk_recovery *recovery, const zk_tally *tally, double now)
{
    if (now - recovery->joint_failure_at > ZK_FAULT_WINDOW_SECONDS) recovery->joint_failures = 0;
    recovery->joint_failure_at = now;
    if (recovery->suspect) recovery->suspect->is_out = false;
    recovery->suspect = NULL;

    const zk_row *next = NULL;
    unsigned turn = recovery->joint_failures++;
    for (size_t i = 0; i < tally->row_count && turn > 0; i++) {
        const zk_row *row = tally->rows[i];
        if (row->now.number != ZK_CPU_NUMBER && !recovery->records[row->now.number].is_out && --turn == 0)
            next = row;
    }
    if (turn > 0) return;
    for (size_t i = 0; i < ZK_MAX_GPUS; i++) recovery->records[i].strikes -= recovery->records[i].has_failed;
    if (!next) return;
    recovery->suspect = &recovery->records[next->now.number];
    leave_out(recovery->suspect, "all cards keep failing together",
              "it stays out for as long as the others work without it");
    zk_log(ZK_LOG_ERROR, "%s: %s", next->now.id, recovery->suspect->why_out);
}

static void add_to_roster(zk_roster *roster, const zk_device_report *device)
{
    if (device->number == ZK_CPU_NUMBER) {
        roster->cpu = true;
        return;
    }
    zk_gpu_card *card = &roster->known.cards[device->number];
    memcpy(card->id, device->id, sizeof card->id);
    memcpy(card->name, device->name, sizeof card->name);
    memcpy(card->pci, device->pci, sizeof card->pci);
    memcpy(card->uuid, device->uuid, sizeof card->uuid);
    roster->gpus |= UINT64_C(1) << device->number;
    roster->unsuited |= (uint64_t)device->is_unsuited << device->number;
}

void zk_recovery_list_all(zk_roster *out, const zk_tally *tally)
{
    if (tally->row_count == 0) return;
    *out = (zk_roster){.known.count = tally->now.card_count};
    for (size_t i = 0; i < tally->row_count; i++) add_to_roster(out, &tally->rows[i]->now);
}

zk_status zk_recovery_conclude(zk_roster *out, zk_recovery *recovery, zk_tally *tally, double now,
                               zk_error *err)
{
    if (tally->row_count == 0) return ZK_OK;
    if (have_all_cards_failed(recovery, tally)) isolate_faulty_card(recovery, tally, now);
    recovery->restart_at = 0;
    *out = (zk_roster){.known.count = tally->now.card_count};
    for (size_t i = 0; i < tally->row_count; i++) {
        zk_device_report *device = &tally->rows[i]->now;
        zk_fault_record *it = &recovery->records[device->number];
        it->has_failed = false;
        if (it->is_out) continue;
        device->duty = ZK_DUTY_OPENING;
        device->reason[0] = '\0';
        add_to_roster(out, device);
    }
    if (out->gpus || out->cpu) return ZK_OK;
    const zk_device_report *last = &tally->rows[tally->row_count - 1]->now;
    return zk_fail(err, ZK_E_DEVICE, "every device has failed: %s: %.450s", last->id,
                   recovery->records[last->number].why_out);
}
