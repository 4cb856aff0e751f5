#include <stdlib.h>

#include "proofs/groth16/gnark/system.h"
#include "proofs/halo2/system.h"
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

static zk_status verify(const zk_system *system, zk_key_input *key, const char *const *paths, zk_error *err)
{
    if (system == &zk_halo2_system) {
        zk_halo2_verdict verdict;
        const zk_status status = zk_verify_halo2_files(&verdict, key, paths, err);
        return status == ZK_OK ? report(verdict.is_valid, verdict.reason, err) : status;
    }
    zk_groth16_verdict verdict;
    const zk_status status = system == &zk_gnark_system ? zk_verify_gnark_files(&verdict, key, paths, err)
                                                        : zk_verify_files(&verdict, key, paths, err);
    return status == ZK_OK ? report(verdict.is_valid, verdict.reason, err) : status;
}

zk_status zk_command_verify(const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    zk_key_input key = {.path = settings->files[0]};
    const zk_system *system = zk_system_of_key_file(key.path);
    zk_status status = ZK_OK;
    if (system != &zk_halo2_system && system != &zk_gnark_system)
        status = zk_read_key_input(&key, key.path, err);
    if (key.bytes && zk_is_halo2_vkey(&key))
        system = &zk_halo2_system;
    else if (key.bytes && zk_is_gnark_vkey(&key))
        system = &zk_gnark_system;
    if (status == ZK_OK) status = verify(system, &key, settings->files, err);
    free(key.bytes);
    return status;
}
