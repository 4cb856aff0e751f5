#include "worker/status/table.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/sys/clock.h"
#include "worker/status/lines.h"

#define WIDTH 80
#define ID_AND_NAME_WIDTH 13
#define ANSWERS_WIDTH 12

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define YELLOW "\033[33m"
#define PLAIN "\033[0m"

typedef struct {
    FILE *out;
    const zk_tally *tally;
    bool has_color;
    bool shows_proofs; /* and not attempts */
    int id_width, answers_width;
} page;

static const char *ink(const page *it, const char *color)
{
    return it->has_color ? color : "";
}

/* Cells */

static zk_short_text duration_text(double seconds)
{
    zk_short_text out;
    const unsigned whole = (unsigned)fmax(seconds, 0), minutes = whole / 60, hours = minutes / 60;
    if (hours >= 24)
        snprintf(out.text, sizeof out.text, "%ud%02uh", hours / 24, hours % 24);
    else if (hours > 0)
        snprintf(out.text, sizeof out.text, "%uh%02um", hours, minutes % 60);
    else if (minutes > 0)
        snprintf(out.text, sizeof out.text, "%um%02us", minutes, whole % 60);
    else
        snprintf(out.text, sizeof out.text, "%u s", whole);
    return out;
}

/* In five characters. */
static zk_short_text brief_text(double value)
{
    static const char *const units[] = {"", "k", "M", "G"};
    zk_short_text out = {"-"};
    size_t unit = 0;
    for (; value >= (unit ? 999.5 : 9999.5) && unit + 1 < ZK_COUNT_OF(units); unit++) value /= 1000;
    const int decimals = value >= (unit ? 99.95 : 999.95) ? 0 : value > 0 && value < 9.995 ? 2 : 1;
    if (!isnan(value)) snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, units[unit]);
    return out;
}

static zk_short_text sensor_text(double value, const char *unit)
{
    zk_short_text out = {"-"};
    if (!isnan(value)) snprintf(out.text, sizeof out.text, "%.0f%s", value, unit);
    return out;
}

static zk_short_text answers_text(const zk_device_counts *counts)
{
    const zk_answers answers = zk_all_answers(counts);
    zk_short_text out;
    snprintf(out.text, sizeof out.text, "%" PRIu64 "/%" PRIu64 "/%" PRIu64 "/%" PRIu64, answers.accepted,
             answers.stale, answers.rejected, zk_all_wrong(counts));
    return out;
}

/* Between characters, and with a mark. */
static zk_short_text cut_text(const char *text, size_t most_bytes)
{
    zk_short_text out;
    zk_escape(out.text, most_bytes + 1, text, strlen(text));
    return out;
}

static const char *model_of(const char *name)
{
    static const char *const brands[] = {"NVIDIA ", "GeForce ", "Tesla ", "AMD ", "Intel(R) "};
    for (size_t i = 0; i < ZK_COUNT_OF(brands); i++)
        if (strncmp(name, brands[i], strlen(brands[i])) == 0) name += strlen(brands[i]);
    return name;
}

/* Rows */

static const zk_rates *rates_of(const page *it, const zk_pace *pace)
{
    return it->shows_proofs ? &pace->proofs : &pace->attempts;
}

static void print_work(const page *it, const zk_pace *pace, const zk_device_counts *counts)
{
    const zk_rates *rates = rates_of(it, pace);
    const double scale = it->shows_proofs ? 60 : 1;
    fprintf(it->out, " %5s %5s %5s %*s", brief_text(scale * zk_rates_recent(rates, ZK_SHORT_WINDOW)).text,
            brief_text(scale * zk_rates_over(rates, ZK_MINUTE_WINDOW)).text,
            brief_text(scale * zk_rates_over(rates, ZK_LONG_WINDOW)).text, it->answers_width,
            answers_text(counts).text);
}

static void print_row(const page *it, const zk_row *row)
{
    const zk_device_report *device = &row->now;
    const zk_sensor_reading *sensors = &device->sensors;
    const bool is_proving = device->duty == ZK_DUTY_PROVING;
    const char *color = is_proving ? GREEN : device->duty >= ZK_DUTY_RESTART ? RED : YELLOW;
    const int name_width = ID_AND_NAME_WIDTH - it->id_width;
    fprintf(it->out, "%-*s %-5.5s %-*.*s %s%-7s%s", it->id_width, device->id,
            zk_row_bus(row) ? zk_row_bus(row) : "-", name_width, name_width, model_of(device->name),
            ink(it, color), zk_duty_name(device->duty), ink(it, PLAIN));
    print_work(it, &row->pace, &device->counts);
    const double rate = zk_rates_recent(rates_of(it, &row->pace), ZK_MINUTE_WINDOW);
    fprintf(it->out, " %4s %4s %4s %5s\n", sensor_text(sensors->celsius, "C").text,
            sensor_text(sensors->fan_percent, "%").text, sensor_text(sensors->watts, "").text,
            brief_text(is_proving && sensors->watts > 0 ? 1000 * rate / sensors->watts : NAN).text);
}

static void print_rows(const page *it)
{
    const zk_tally *tally = it->tally;
    fprintf(it->out, "%46s\n", it->shows_proofs ? "-- proofs/min ---" : "-- attempts/s ---");
    fprintf(it->out, "%s%-*s PCI   %-*s STATE     10s   60s   15m %*s TEMP  FAN    W  P/kJ%s\n",
            ink(it, BOLD), it->id_width, "DEV", ID_AND_NAME_WIDTH - it->id_width, "NAME", it->answers_width,
            "A/S/R/HW", ink(it, PLAIN));
    double watts = NAN;
    for (size_t i = 0; i < tally->row_count; i++) {
        print_row(it, tally->rows[i]);
        const double own = tally->rows[i]->now.sensors.watts;
        if (!isnan(own)) watts = isnan(watts) ? own : watts + own;
    }
    char at_work[48];
    snprintf(at_work, sizeof at_work, "%zu of %zu", zk_count_on_duty(tally, ZK_DUTY_PROVING),
             tally->row_count);
    fprintf(it->out, "%-*s %-*s", it->id_width + 6, "all", 21 - it->id_width, at_work);
    print_work(it, &tally->pace, &tally->all);
    fprintf(it->out, " %14s\n", sensor_text(watts, "").text);
}

/* Above and below the rows */

static void print_heading(const page *it)
{
    const zk_tally *tally = it->tally;
    const zk_client_status *link = &tally->now.link;
    const zk_client_totals *shares = &tally->now.shares;
    fprintf(it->out, "%szkrig " ZK_VERSION "  %s%s  up %s", ink(it, BOLD), cut_text(tally->rig_id, 16).text,
            ink(it, PLAIN), duration_text(zk_now() - tally->started_at).text);
    if (link->job_id[0])
        fprintf(it->out, "  job %s (%s old)", cut_text(link->job_id, 11).text,
                duration_text(link->job_seconds).text);
    if (shares->target) fprintf(it->out, "  diff %" PRIu64, shares->target);

    fprintf(it->out, "\npool %zu/%zu  %.38s", link->pool_index + 1, zk_max(link->pool_count, 1),
            zk_url_format(&link->pool).text);
    if (link->is_pinned) fputs("  pinned", it->out);
    if (shares->is_up)
        fprintf(it->out, "  %.0f ms", 1000 * link->ping_seconds);
    else
        fprintf(it->out, "  %sdown%s", ink(it, RED), ink(it, PLAIN));
    fprintf(it->out, "  reconnects %" PRIu64 "\n", shares->links - (shares->links > 0));
}

static void print_credit(const page *it, const zk_job_credit *credit)
{
    const int column =
        fprintf(it->out, "credit: jobs %" PRIu64 "   work %" PRIu64 "   owner ", credit->jobs, credit->work);
    fprintf(it->out, "%s\n", cut_text(credit->owner, (size_t)(WIDTH - column)).text);
}

static void print_earnings(const page *it)
{
    const zk_tally *tally = it->tally;
    const zk_job_progress *jobs = &tally->now.jobs;
    const uint64_t shares = tally->now.shares.accepted;
    if (shares > 0)
        fprintf(it->out, "credited by the pool %s/s (+-%.0f%%, whole run)   last share %s ago\n",
                brief_text(zk_credited_rate(tally)).text, ceil(100 / sqrt((double)shares)),
                duration_text(zk_now() - tally->last_share_at).text);
    if (jobs->are_expected)
        fprintf(it->out, "proof jobs: accepted %" PRIu64 "   failed %" PRIu64 "   in hand %zu\n",
                jobs->accepted, jobs->rejected + jobs->failed, jobs->in_hand);
    if (jobs->credit.is_known) print_credit(it, &jobs->credit);
}

/* Wraps between words. */
static void print_note(const page *it, const char *subject, const char *text)
{
    fprintf(it->out, "%s!%s %s:", ink(it, YELLOW), ink(it, PLAIN), subject);
    size_t column = strlen("! :") + strlen(subject);
    while (*text) {
        const size_t length = strcspn(text, " ");
        if (column + 1 + length > WIDTH) column = (size_t)fprintf(it->out, "\n ") - 1;
        column += (size_t)fprintf(it->out, " %.*s", (int)length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', it->out);
}

static void print_notes(const page *it)
{
    const zk_tally *tally = it->tally;
    if (tally->now.idle[0] && zk_count_on_duty(tally, ZK_DUTY_PROVING) == 0)
        print_note(it, "idle", tally->now.idle);
    const zk_short_text bench = zk_bench_text(&tally->now.jobs);
    if (bench.text[0]) print_note(it, "proof jobs", bench.text);
    for (size_t i = 0; i < tally->row_count; i++) {
        const zk_row *row = tally->rows[i];
        char history[ZK_REASON_BYTES + 128];
        snprintf(history, sizeof history, "back after fault %" PRIu64 ", at %.8s: %s", row->faults,
                 zk_clock_text(row->last_fault_at).text, row->last_fault);
        if (row->now.reason[0])
            print_note(it, row->now.id, row->now.reason);
        else if (row->faults > 0 && row->now.duty != ZK_DUTY_OPENING)
            print_note(it, row->now.id, history);
    }
    if (tally->restarts == 0) return;
    fprintf(it->out, "worker restarts %" PRIu64 "\n", tally->restarts);
}

void zk_table_print(FILE *out, const zk_tally *tally, bool has_color)
{
    page it = {out, tally, has_color, .shows_proofs = tally->now.jobs.are_all, .id_width = strlen("gpu0")};
    for (size_t i = 0; i < tally->row_count; i++)
        it.id_width = (int)zk_max((size_t)it.id_width, strlen(tally->rows[i]->now.id));
    it.answers_width = (int)zk_max(ANSWERS_WIDTH, strlen(answers_text(&tally->all).text));
    print_heading(&it);
    print_rows(&it);
    print_earnings(&it);
    print_notes(&it);
}
