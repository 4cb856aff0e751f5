#include "worker/status/display.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "worker/console.h"
#include "worker/status/lines.h"
#include "worker/status/summary.h"
#include "worker/status/table.h"

#define PIN_SECONDS 1

typedef enum { TABLE, COLORED_TABLE, JSON_ENTRY } form;

static void print_entry(FILE *out, const zk_tally *tally)
{
    zk_json_writer json = {.out = out};
    zk_put_open(&json, NULL, '{');
    zk_put_time(&json, "time", 1000 * time(NULL));
    zk_put_text(&json, "level", "info");
    zk_put_text(&json, "message", "status");
    zk_put_summary(&json, "summary", tally, (zk_summary_form){.is_restricted = true});
    zk_put_close(&json, '}');
    fputc('\n', out);
}

static void show(void (*destination)(const char *lines), const zk_tally *tally, form shape)
{
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    if (shape == JSON_ENTRY)
        print_entry(out, tally);
    else
        zk_table_print(out, tally, shape == COLORED_TABLE);
    if (fclose(out) == 0) destination(text);
    free(text);
}

static void tell_of_shares(zk_display *display, const zk_tally *tally)
{
    const uint64_t accepted = tally->now.shares.accepted, news = accepted - display->accepted;
    if (news == 1) zk_log(ZK_LOG_INFO, "share accepted (%" PRIu64 " so far)", accepted);
    if (news > 1) zk_log(ZK_LOG_INFO, "%" PRIu64 " shares accepted (%" PRIu64 " so far)", news, accepted);
    display->accepted = accepted;
}

static void log_status(const zk_tally *tally, const zk_settings *settings)
{
    zk_log_worker_status(tally);
    if (tally->row_count == 0) return;
    show(zk_console_append, tally, settings->log_format == ZK_LOG_FORMAT_JSON ? JSON_ENTRY : TABLE);
}

void zk_display_update(zk_display *display, const zk_tally *tally, const zk_settings *settings)
{
    const double now = zk_now(), interval = settings->print_time;
    tell_of_shares(display, tally);
    if (zk_console_is_live() && tally->row_count > 0 && now >= display->pinned_at + PIN_SECONDS) {
        show(zk_console_pin, tally, zk_console_has_color() ? COLORED_TABLE : TABLE);
        display->pinned_at = now;
    }
    const double due = fmax(display->logged_at, tally->started_at) + interval;
    if (now < due) return;
    log_status(tally, settings);
    display->logged_at = zk_next_tick(due, interval, now) - interval;
}

void zk_display_end(zk_display *display, const zk_tally *tally, const zk_settings *settings)
{
    tell_of_shares(display, tally);
    zk_console_pin("");
    log_status(tally, settings);
}
