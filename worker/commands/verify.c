#include "worker/commands/commands.h"
#include "worker/groth16/verify_files.h"
#include "worker/stop.h"

zk_status zk_command_verify(const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    zk_groth16_verdict verdict;
    zk_status status = zk_verify_files(&verdict, settings->files, err);
    if (status != ZK_OK) return status;
    puts(verdict.is_valid ? "valid" : "invalid");
    return verdict.is_valid ? ZK_OK : zk_fail(err, ZK_E_INPUT, "the proof is invalid: %s", verdict.reason);
}
