/* Stands in for rapidsnark's prover. */
#include <stdlib.h>
#include <unistd.h>

#include "lib/environment.h"
#include "lib/rapidsnark/messages.h"
#include "worker/groth16/prove_files.h"
#include "worker/rapidsnark/program.h"

int main(int argc, char **argv)
{
    zk_drop_in_start(argc, 4, "prover <circuit.zkey> <witness.wtns> <proof.json> <public.json>");
    zk_error err;
    zk_prove_job job = {.paths = (const char *const *)argv + 1, .style = ZK_JSON_AS_RAPIDSNARK};
    zk_prove_report report = {0};
    int code = EXIT_SUCCESS;
    if (zk_prover_settings_from_environment(&job.settings, &err) != ZK_OK ||
        zk_prove_files(&report, &job, &err) != ZK_OK) {
        zk_rapidsnark_reword(&err, report.wires, report.witness_values);
        code = zk_drop_in_fail(&err);
    }
    /* Exit handlers would free what a device's threads still use. */
    if (zk_devices_left_work_behind()) _exit(code);
    return code;
}
