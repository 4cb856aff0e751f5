#include "worker/health.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "worker/status/lines.h"

#define SAMPLE_SECONDS 2

/* Listing */

static void set_reason(zk_device_report *device, zk_duty duty, const char *reason)
{
    const size_t id_length = strlen(device->id);
    if (strncmp(reason, device->id, id_length) == 0 && reason[id_length] == ':') reason += id_length + 2;
    device->duty = duty;
    snprintf(device->reason, sizeof device->reason, "%s", reason);
}

static zk_device_report *add_device(zk_report *report, unsigned number, const char *id, const char *name)
{
    zk_device_report *device = &report->devices[report->device_count++];
    *device = (zk_device_report){.number = number, .sensors = zk_sensors_read(NULL)};
    snprintf(device->id, sizeof device->id, "%s", id);
    snprintf(device->name, sizeof device->name, "%s", name);
    return device;
}

static void add_cards(zk_report *report, const zk_devices *devices, bool are_usable)
{
    for (unsigned i = 0; i < devices->gpus.count; i++) {
        const zk_gpu_card *card = &devices->gpus.cards[i];
        if (!(devices->wanted >> i & 1) || (card->unusable.status == ZK_OK) != are_usable) continue;
        zk_device_report *device = add_device(report, i, card->id, card->name);
        memcpy(device->pci, card->pci, sizeof device->pci);
        memcpy(device->uuid, card->uuid, sizeof device->uuid);
        device->is_unsuited = !(devices->tried >> i & 1);
        if (!are_usable) set_reason(device, ZK_DUTY_OUT, card->unusable.message);
    }
}

void zk_health_list_devices(zk_report *report, const zk_rig *rig)
{
    const zk_device_info *cpu = zk_device_describe(rig->devices->host.cpu);
    memcpy(report->cpu_name, cpu->name, sizeof report->cpu_name);
    report->card_count = rig->card_count;
    add_cards(report, rig->devices, true);
    if (report->device_count < rig->devices->count) add_device(report, ZK_CPU_NUMBER, cpu->id, cpu->name);
    add_cards(report, rig->devices, false);
}

/* Starting */

static zk_status check_length(const zk_rig *rig, zk_error *err)
{
    const size_t given = rig->settings->tstart.count, cards = rig->card_count;
    if (given <= 1 || given == cards) return ZK_OK;
    return zk_fail(
        err, ZK_E_SETTING,
        "--tstop or --tstart has %zu values, but zkrig devices lists %zu GPU%s: give one value for "
        "all, or one for each, with _ to skip a card",
        given, cards, cards == 1 ? "" : "s");
}

zk_status zk_health_start(zk_health *health, zk_error *err)
{
    if (check_length(health->rig, err) != ZK_OK) return ZK_E_SETTING;
    for (size_t i = 0; i < health->report->device_count; i++) {
        const zk_device_report *device = &health->report->devices[i];
        zk_error cause;
        if (!device->uuid[0] ||
            zk_sensors_open(&health->sensors[i], device->uuid, SAMPLE_SECONDS, &cause) == ZK_OK)
            continue;
        zk_log(ZK_LOG_WARNING, "there will be no temperatures%s: %s",
               health->rig->settings->tstop.count ? ", so --tstop cannot protect the cards" : "",
               cause.message);
        break;
    }
    return ZK_OK;
}

void zk_health_stop(zk_health *health)
{
    for (size_t i = 0; i < ZK_MAX_DEVICES; i++) zk_sensors_close(health->sensors[i]);
}

/* Checking */

static bool find_fault(const zk_health *health, size_t index)
{
    zk_device_report *device = &health->report->devices[index];
    const zk_device_status status = zk_executor_status(health->rig->devices->executor, index);
    device->counts.wrong_proofs = status.wrong_results;
    if (status.fault) set_reason(device, ZK_DUTY_OUT, status.fault);
    return status.fault != NULL;
}

/* Without a reading, a card stays as it was. */
static void mind_the_heat(zk_health *health, size_t index)
{
    zk_device_report *device = &health->report->devices[index];
    if (device->number == ZK_CPU_NUMBER) return;
    const zk_settings *settings = health->rig->settings;
    const double celsius = device->sensors.celsius;
    const uint64_t high = zk_value_of_gpu(&settings->tstop, device->number);
    const uint64_t low = zk_value_of_gpu(&settings->tstart, device->number);
    if (health->is_hot[index] && celsius <= (double)low) {
        health->is_hot[index] = false;
        zk_log(ZK_LOG_INFO, "%s has cooled to %.0fC, and resumes", device->id, celsius);
    } else if (!health->is_hot[index] && high && celsius >= (double)high) {
        health->is_hot[index] = true;
        device->duty = ZK_DUTY_COOLING;
        snprintf(device->reason, sizeof device->reason, "it reached %.0fC at %s, and resumes at %" PRIu64 "C",
                 celsius, zk_clock_text(time(NULL)).text, low);
        zk_log(ZK_LOG_WARNING, "%s is paused: %s", device->id, device->reason);
    }
}

static void assign_duty(const zk_health *health, size_t index, bool is_paused)
{
    zk_device_report *device = &health->report->devices[index];
    const zk_report *report = health->report;
    zk_executor *executor = health->rig->devices->executor;
    const zk_device_status status = zk_executor_status(executor, index);
    const bool must_rest = is_paused || health->is_hot[index];
    if (must_rest != status.is_resting) zk_executor_rest(executor, index, must_rest);
    if (health->is_hot[index]) return;

    const char *excuse = zk_mining_excuse(health->mining, index);
    if (is_paused)
        set_reason(device, ZK_DUTY_PAUSED, "it is paused through the API, until resume is called");
    else if (status.in_flight > 0 || (report->has_miner && !report->idle[0] && !excuse))
        set_reason(device, ZK_DUTY_PROVING, "");
    else
        set_reason(device, ZK_DUTY_IDLE, excuse ? excuse : "");
}

zk_status zk_health_check(zk_health *health, bool is_paused, zk_error *err)
{
    zk_report *report = health->report;
    bool any_works = false;
    for (size_t i = 0; i < report->device_count; i++) {
        report->devices[i].sensors = zk_sensors_read(health->sensors[i]);
        if (report->devices[i].duty == ZK_DUTY_OUT || find_fault(health, i)) continue;
        mind_the_heat(health, i);
        assign_duty(health, i, is_paused);
        any_works = true;
    }
    if (any_works || report->jobs.in_hand > 0) return ZK_OK;
    snprintf(report->idle, sizeof report->idle, "every device has failed");
    return zk_fail(err, ZK_E_DEVICE, "every device has failed: %s: %.450s", report->devices[0].id,
                   report->devices[0].reason);
}
