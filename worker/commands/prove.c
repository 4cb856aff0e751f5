#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "worker/commands/commands.h"
#include "worker/console.h"
#include "worker/groth16/prove_files.h"
#include "worker/stop.h"

#define QUIET_SECONDS 0.5 /* a proof as short as that shows no progress */

static void show_progress(void *started, const char *device_id, double fraction)
{
    double seconds = zk_now() - *(const double *)started;
    if (seconds < QUIET_SECONDS) return;
    zk_short_text line;
    snprintf(line.text, sizeof line.text, "  proving on %s: %.0f%% after %.0f s", device_id, 100 * fraction,
             seconds);
    zk_console_show_progress(line.text);
}

zk_status zk_command_prove(const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    double started = zk_now();
    zk_prove_job job = {
        .paths = settings->files,
        .settings = {.devices = zk_settings_device_choice(settings),
                     .request = zk_settings_request(settings)},
        .watcher = {.progress = show_progress, .context = &started},
        .style = ZK_JSON_AS_SNARKJS,
        .show = zk_console_show_progress,
    };
    zk_prove_report report;
    zk_status status = zk_prove_files(&report, &job, err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_INFO, "proved on %s and verified, in %.3f s", report.device_id, zk_now() - started);
    return status;
}
