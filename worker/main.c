#include <unistd.h>

#include "core/sys/log.h"
#include "proofs/groth16/prover.h"
#include "runtime/gpus.h"
#include "worker/commands/commands.h"
#include "worker/console.h"
#include "worker/stop.h"
#include "worker/supervisor/supervisor.h"

enum { EXIT_DONE, EXIT_WORK_FAILED, EXIT_WRONG_SETTING };

/* Those that work on a rig. */
static zk_work_fn *const commands[ZK_COMMAND_NONE] = {
    [ZK_COMMAND_POOL] = zk_command_pool,       [ZK_COMMAND_DEMO] = zk_command_demo,
    [ZK_COMMAND_BENCH] = zk_command_bench,     [ZK_COMMAND_SELFTEST] = zk_command_selftest,
    [ZK_COMMAND_DEVICES] = zk_command_devices,
};

static zk_status work(zk_rig *rig, const zk_settings *settings, zk_error *err)
{
    zk_status status = zk_console_configure(settings, err);
    if (status != ZK_OK) return status;
    if (settings->command == ZK_COMMAND_RUN) return zk_supervise(settings, err);
    if (settings->command == ZK_COMMAND_WITNESS) return zk_command_witness(settings, err);
    if (settings->command == ZK_COMMAND_PROVE) return zk_command_prove(settings, err);
    if (settings->command == ZK_COMMAND_FULLPROVE) return zk_command_fullprove(settings, err);
    if (settings->command == ZK_COMMAND_VERIFY) return zk_command_verify(settings, err);
    if (settings->command == ZK_COMMAND_SUBMIT) return zk_command_submit(settings, err);
    if (settings->command == ZK_COMMAND_TOKEN) return zk_command_token(settings, err);
    if (settings->command == ZK_COMMAND_BACKUP) return zk_command_backup(settings, err);
    if (settings->command == ZK_COMMAND_RESTORE) return zk_command_restore(settings, err);
    zk_stop_install();
    status = zk_rig_open(rig, settings, NULL, err);
    return status == ZK_OK ? commands[settings->command](rig, err) : status;
}

static zk_status obey(zk_rig *rig, const zk_settings *settings, zk_error *err)
{
    if (settings->man)
        zk_man_page_print(stdout);
    else if (settings->bash_completion)
        zk_bash_completion_print(stdout);
    else if (settings->help)
        zk_help_print(stdout, settings->command);
    else if (settings->version)
        puts("zkrig " ZK_VERSION);
    else if (settings->dry_run)
        zk_settings_print(stdout, settings);
    else if (settings->command == ZK_COMMAND_DOCTOR)
        return zk_command_doctor(settings, err);
    else
        return work(rig, settings, err);
    return ZK_OK;
}

static int conclude(zk_status status, zk_error *err)
{
    zk_status written = zk_console_flush(status == ZK_OK ? err : NULL);
    if (status == ZK_OK && written == ZK_OK) return EXIT_DONE;
    zk_log(ZK_LOG_ERROR, "%s", err->message);
    return status == ZK_E_SETTING ? EXIT_WRONG_SETTING : EXIT_WORK_FAILED;
}

int main(int argc, char **argv)
{
    zk_console_open();
    zk_error err = {0};
    zk_settings settings;
    zk_rig rig = {0};
    const char *const *arguments = (const char *const *)argv + (argc > 0);
    zk_status status = zk_settings_load(&settings, arguments, (const char *const *)environ, &err);
    if (status == ZK_OK) status = obey(&rig, &settings, &err);

    zk_console_pin("");
    int code = conclude(status, &err);
    /* Exit handlers would free what a device's threads still use. */
    if (rig.is_busy || zk_devices_left_work_behind()) _exit(code);
    zk_rig_close(&rig);
    if (zk_gpus_left_threads_behind()) _exit(code);
    zk_settings_free(&settings);
    return code;
}
