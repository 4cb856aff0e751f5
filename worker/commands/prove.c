#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "proofs/groth16/gnark/system.h"
#include "proofs/halo2/system.h"
#include "worker/commands/commands.h"
#include "worker/console.h"
#include "worker/groth16/generate_files.h"
#include "worker/groth16/gnark_files.h"
#include "worker/halo2/prove_files.h"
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

static void log_success(const char *device_id, double started)
{
    zk_log(ZK_LOG_INFO, "proved on %s and verified, in %.3f s", device_id, zk_now() - started);
}

/* Takes a job that has its files. */
static zk_status prove(zk_prove_job job, const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    double started = zk_now();
    job.settings =
        (zk_prover_settings){zk_settings_device_choice(settings), .request = zk_settings_request(settings)};
    job.watcher = (zk_prove_watcher){.progress = show_progress, .context = &started};
    job.style = ZK_JSON_AS_SNARKJS;
    job.show = zk_console_show_progress;
    zk_prove_report report;
    const bool is_gnark = zk_system_of_key_file(job.paths[0]) == &zk_gnark_system;
    zk_status status = (is_gnark ? zk_prove_gnark_files : zk_prove_files)(&report, &job, err);
    if (status == ZK_OK) log_success(report.device_id, started);
    return status;
}

static zk_status prove_halo2(const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    double started = zk_now();
    const zk_halo2_files_job job = {settings->files,
                                    zk_settings_device_choice(settings),
                                    {.progress = show_progress, .context = &started},
                                    zk_console_show_progress};
    zk_short_text device_id;
    const zk_status status = zk_prove_halo2_files(&device_id, &job, err);
    if (status == ZK_OK) log_success(device_id.text, started);
    return status;
}

zk_status zk_command_prove(const zk_settings *settings, zk_error *err)
{
    if (zk_system_of_key_file(settings->files[0]) == &zk_halo2_system) return prove_halo2(settings, err);
    return prove((zk_prove_job){.paths = settings->files}, settings, err);
}

enum { INPUT, GENERATOR, KEY, PROOF, SIGNALS };

typedef struct {
    const zk_settings *settings;
    zk_file_witness made;
} generation;

static zk_status generate(zk_wtns **out, void *context, const zk_groth16_header *key, zk_error *err)
{
    generation *self = context;
    const char *const *files = self->settings->files;
    const zk_status status = zk_generate_from_files(
        &self->made, files[GENERATOR], files[INPUT],
        (zk_circuit_shape){key->wires, key->signals, key->curve->id}, self->settings, err);
    return status == ZK_OK ? zk_wtns_open_memory(out, self->made.witness.data, self->made.witness.bytes, err)
                           : status;
}

zk_status zk_command_fullprove(const zk_settings *settings, zk_error *err)
{
    const char *const *files = settings->files;
    if (zk_system_check_inputs(zk_system_of_key_file(files[KEY]), err) != ZK_OK) return ZK_E_INPUT;
    generation context = {.settings = settings};
    const zk_prove_job job = {
        .paths = (const char *const[]){files[KEY], files[INPUT], files[PROOF], files[SIGNALS]},
        .generator = {files[GENERATOR], generate, &context},
    };
    const zk_status status = prove(job, settings, err);
    zk_file_witness_destroy(&context.made);
    return status;
}
