#include "worker/doctor/doctor.h"

#include "core/sys/log.h"
#include "worker/commands/commands.h"
#include "worker/console.h"

static zk_status examine(zk_findings *findings, const zk_settings *settings, zk_error *err)
{
    zk_devices *devices;
    const zk_status status = zk_examine_gpus(&devices, findings, settings, err);
    if (status != ZK_OK) return status;
    zk_examine_cpu(findings, settings, &devices->host);
    zk_examine_memory(findings, "",
                      settings->max_memory); /* with the cards open, since the driver takes some */
    if (settings->algo != ZK_ALGO_GROTH16) zk_examine_room(findings, settings, devices);
    zk_devices_close(devices);
    zk_examine_wasmtime(findings);
    zk_examine_witness_programs(findings, &settings->witness_programs);
    return zk_examine_pools(findings, settings, err);
}

zk_status zk_command_doctor(const zk_settings *settings, zk_error *err)
{
    if (settings->verbose)
        zk_console_be_verbose();
    else
        zk_log_set_sink(NULL, NULL, ZK_LOG_ERROR); /* it would say everything a second time */
    zk_findings findings = {.out = stdout};
    const zk_status status = examine(&findings, settings, err);
    zk_console_open();
    if (status != ZK_OK) return status;
    printf("\nFailures: %zu. Warnings: %zu.\n", findings.failures, findings.warnings);
    fflush(stdout);
    if (findings.failures == 0) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM, "this rig is not ready: each line marked FAILED has its fix below it");
}
