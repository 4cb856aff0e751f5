#include "worker/commands/commands.h"
#include "worker/groth16/gnark_files.h"
#include "worker/groth16/verify_files.h"
#include "worker/halo2/verify_files.h"
#include "worker/stop.h"

static zk_status report(bool is_valid, const char *reason, zk_error *err)
{
    puts(is_valid ? "valid" : "invalid");
    return is_valid ? ZK_OK : zk_fail(err, ZK_E_INPUT, "the proof is invalid: %s", reason);
}

zk_status zk_command_verify(const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    if (zk_is_halo2_key(settings->files[0])) {
        zk_halo2_verdict verdict;
        zk_status status = zk_verify_halo2_files(&verdict, settings->files, err);
        return status == ZK_OK ? report(verdict.is_valid, verdict.reason, err) : status;
    }
    zk_groth16_verdict verdict;
    const bool is_gnark = zk_is_gnark_key(settings->files[0]);
    zk_status status = (is_gnark ? zk_verify_gnark_files : zk_verify_files)(&verdict, settings->files, err);
    return status == ZK_OK ? report(verdict.is_valid, verdict.reason, err) : status;
}
