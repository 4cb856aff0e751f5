#include "worker/status/metrics.h"

#include <math.h>

#include "core/sys/clock.h"

#define PREFIX "zkrig_"

/* A family is described once, and then has its samples. */
typedef struct {
    FILE *out;
    const char *name;
} family;

static family describe(FILE *out, const char *name, const char *type, const char *help)
{
    fprintf(out, "# HELP " PREFIX "%s %s\n# TYPE " PREFIX "%s %s\n", name, help, name, type);
    return (family){out, name};
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Labels are names and values in turn, with no line breaks. What is not known has no sample. */
static void put(family it, double value, const char *const *labels)
{
    if (isnan(value)) return;
    fprintf(it.out, PREFIX "%s", it.name);
    for (const char *const *label = labels; label && *label; label += 2) {
        fprintf(it.out, "%c%s=\"", label == labels ? '{' : ',', label[0]);
        for (const char *at = label[1]; *at; at++) {
            if (*at == '"' || *at == '\\') fputc('\\', it.out);
            fputc(*at, it.out);
        }
        fputc('"', it.out);
    }
    fprintf(it.out, "%s %.16g\n", labels ? "}" : "", value);
}

static void put_rig(FILE *out, const zk_tally *tally)
{
    const zk_client_totals *shares = &tally->now.shares;
    put(describe(out, "info", "gauge", "Always 1."), 1, LABELS("rig", tally->rig_id, "version", ZK_VERSION));
    put(describe(out, "uptime_seconds", "gauge", "Time since zkrig started."), zk_now() - tally->started_at,
        NULL);
    put(describe(out, "restarts_total", "counter", "Restarts of the worker."), (double)tally->restarts, NULL);
    put(describe(out, "link_up", "gauge", "Whether the pool has given work on the present link."),
        shares->is_up, LABELS("pool", zk_endpoint_format(&tally->now.link.pool).text));
    put(describe(out, "link_failures_total", "counter", "Connections that failed or were lost."),
        (double)shares->failures, NULL);
    put(describe(out, "link_ping_seconds", "gauge", "The latest request's round trip."),
        shares->is_up ? tally->now.link.ping_seconds : NAN, NULL);
    put(describe(out, "target", "gauge", "The attempts that a share takes on average."),
        (double)shares->target, NULL);
    put(describe(out, "credited_attempts_total", "counter", "The sum of the targets of accepted shares."),
        shares->credited, NULL);
    put(describe(out, "dropped_shares_total", "counter", "Shares that were never sent, or never answered."),
        (double)zk_dropped_shares(tally), NULL);

    const zk_job_progress *jobs = &tally->now.jobs;
    const family ended = describe(out, "jobs_total", "counter", "Proof jobs that have ended.");
    put(ended, (double)jobs->accepted, LABELS("outcome", "accepted"));
    put(ended, (double)jobs->rejected, LABELS("outcome", "rejected"));
    put(ended, (double)jobs->failed, LABELS("outcome", "failed"));
    put(ended, (double)jobs->returned, LABELS("outcome", "returned"));
    put(ended, (double)jobs->withdrawn, LABELS("outcome", "withdrawn"));
    put(describe(out, "jobs_in_hand", "gauge", "Proof jobs that are leased now."), (double)jobs->in_hand,
        NULL);

    const zk_job_credit *credit = &jobs->credit;
    put(describe(out, "credited_jobs", "gauge",
                 "All the jobs that the pool has credited to this worker's name."),
        credit->is_known ? (double)credit->jobs : NAN, LABELS("owner", credit->owner));
    put(describe(out, "credited_work", "gauge", "The work of those jobs."),
        credit->is_known ? (double)credit->work : NAN, LABELS("owner", credit->owner));
}

/* Each writes one device's samples of a family. */

static void put_identity(family it, const zk_row *row)
{
    put(it, 1,
        LABELS("device", row->now.id, "name", row->now.name, "pci", row->now.pci, "uuid", row->now.uuid));
}

static void put_state(family it, const zk_row *row)
{
    for (zk_duty duty = 0; duty < ZK_DUTY_COUNT; duty++)
        put(it, duty == row->now.duty, LABELS("device", row->now.id, "state", zk_duty_name(duty)));
}

static void put_answers(family it, const zk_row *row, const zk_answers *answers)
{
    put(it, (double)answers->accepted, LABELS("device", row->now.id, "verdict", "accepted"));
    put(it, (double)answers->stale, LABELS("device", row->now.id, "verdict", "stale"));
    put(it, (double)answers->rejected, LABELS("device", row->now.id, "verdict", "rejected"));
}

static void put_shares(family it, const zk_row *row)
{
    put_answers(it, row, &row->now.counts.shares);
    put(it, (double)row->now.counts.wrong, LABELS("device", row->now.id, "verdict", "wrong"));
}

static void put_proofs(family it, const zk_row *row)
{
    put_answers(it, row, &row->now.counts.proofs);
    put(it, (double)row->now.counts.wrong_proofs, LABELS("device", row->now.id, "verdict", "wrong"));
}

static void put_attempts(family it, const zk_row *row)
{
    put(it, (double)row->now.counts.attempts, LABELS("device", row->now.id));
}

static void put_faults(family it, const zk_row *row)
{
    put(it, (double)row->faults, LABELS("device", row->now.id));
}

static void put_temperature(family it, const zk_row *row)
{
    put(it, row->now.sensors.celsius, LABELS("device", row->now.id));
}

static void put_power(family it, const zk_row *row)
{
    put(it, row->now.sensors.watts, LABELS("device", row->now.id));
}

static void put_fan(family it, const zk_row *row)
{
    put(it, row->now.sensors.fan_percent / 100, LABELS("device", row->now.id));
}

static void put_utilization(family it, const zk_row *row)
{
    put(it, row->now.sensors.busy_percent / 100, LABELS("device", row->now.id));
}

void zk_metrics_print(FILE *out, const zk_tally *tally)
{
    static const struct {
        const char *name, *type, *help;
        void (*put)(family it, const zk_row *row);
    } of_devices[] = {
        {"device_info", "gauge", "Always 1.", put_identity},
        {"device_state", "gauge", "1 for the state that a device is in.", put_state},
        {"attempts_total", "counter", "Attempts at the puzzle.", put_attempts},
        {"shares_total", "counter", "Shares, by the pool's verdict; wrong ones failed our check.",
         put_shares},
        {"proofs_total", "counter", "Proofs, by the pool's verdict; wrong ones failed our check.",
         put_proofs},
        {"device_faults_total", "counter", "Times that a device was taken out.", put_faults},
        {"gpu_temperature_celsius", "gauge", "The core's temperature.", put_temperature},
        {"gpu_power_watts", "gauge", "The card's draw.", put_power},
        {"gpu_fan_ratio", "gauge", "The fan's speed, of its most.", put_fan},
        {"gpu_utilization_ratio", "gauge", "The share of time in which a kernel ran.", put_utilization},
    };
    put_rig(out, tally);
    for (size_t i = 0; i < ZK_COUNT_OF(of_devices); i++) {
        const family it = describe(out, of_devices[i].name, of_devices[i].type, of_devices[i].help);
        for (size_t row = 0; row < tally->row_count; row++) of_devices[i].put(it, tally->rows[row]);
    }
}
