#include "worker/commands/commands.h"
#include "worker/groth16/generate_files.h"
#include "worker/outputs.h"
#include "worker/stop.h"

enum { GENERATOR, INPUT, WITNESS };

zk_status zk_command_witness(const zk_settings *settings, zk_error *err)
{
    zk_stop_install_abrupt();
    const char *const *files = settings->files;
    zk_output output = {.path = files[WITNESS]};
    zk_file_witness made = {0};
    zk_status status = zk_outputs_check(&output, 1, files, WITNESS, err);
    if (status == ZK_OK)
        status = zk_generate_from_files(&made, files[GENERATOR], files[INPUT], (zk_circuit_shape){0},
                                        settings, err);
    output.text = made.witness.data;
    output.binary_size = made.witness.bytes;
    if (status == ZK_OK) status = zk_outputs_write(&output, 1, err);
    zk_file_witness_destroy(&made);
    return status;
}
