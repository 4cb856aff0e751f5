#include <stdlib.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "lib/commit_bench.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/prover/practice_files.h"
#include "proofs/halo2/system.h"
#include "proofs/halo2/witness_file.h"

typedef struct {
    const zk_bench_settings *settings;
    zk_executor *executor;
    zk_nameless_file files[2]; /* the key and the witness; with --save, only their paths */
    zk_halo2_key_file *key;
    zk_halo2_witness_file *witness;
} bench;

static zk_status prove(void *context, _Atomic uint64_t *done, zk_error *err)
{
    const bench *run = context;
    const zk_prove_watcher watcher = {.cancelled = run->settings->interrupted, run->settings->context};
    zk_halo2_proof proof;
    const zk_status status =
        zk_halo2_prove_witness(&proof, run->executor, &run->key->key, run->witness, watcher, err);
    free(proof.bytes);
    if (status == ZK_OK && proof.blame == ZK_BLAME_DEVICE)
        return zk_fail(err, ZK_E_DEVICE, "a GPU made a false proof: try `zkrig selftest`");
    for (size_t i = 0; i < zk_executor_count(run->executor); i++)
        done[i] += strcmp(zk_device_describe(zk_executor_device(run->executor, i))->id, proof.device_id) == 0;
    return status;
}

/* A large key takes minutes to make, so what can be refused is refused first. */
static zk_status check_room(const bench *run, const zk_halo2_circuit *circuit, const char *save,
                            zk_error *err)
{
    uint64_t scratch = 0;
    zk_status status = ZK_E_NOMEM;
    for (size_t i = 0; i < zk_executor_count(run->executor) && status != ZK_OK; i++)
        status = zk_halo2_check_fit(&scratch, circuit, zk_executor_device(run->executor, i),
                                    zk_executor_room(run->executor, i), err);
    const uint64_t files = zk_halo2_practice_file_bytes(circuit);
    if (status == ZK_OK && save) status = zk_bench_check_disk("the benchmark", save, files, err);
    return status == ZK_OK ? zk_bench_check_disk("the benchmark", NULL, scratch + (save ? 0 : files), err)
                           : status;
}

static zk_status make_files(bench *run, const char *save, zk_error *err)
{
    static const char *const names[] = {ZK_HALO2_PRACTICE_KEY, ZK_HALO2_PRACTICE_WITNESS};
    zk_halo2_circuit circuit;
    zk_status status = zk_halo2_practice_circuit(&circuit, run->settings->options.log_n, err);
    if (status == ZK_OK) status = check_room(run, &circuit, save, err);
    if (status == ZK_OK && save) status = zk_folder_make(save, err);
    for (size_t i = 0; i < ZK_COUNT_OF(names) && status == ZK_OK; i++)
        status = save ? zk_path_join(run->files[i].path, sizeof run->files[i].path, save, names[i], err)
                      : zk_nameless_open(&run->files[i], err);
    if (status == ZK_OK) {
        zk_log(ZK_LOG_INFO, "making a practice key, which is INSECURE: anyone can forge proofs for it");
        status =
            zk_halo2_practice_write(run->files[0].path, run->files[1].path, &circuit, ZK_HALO2_SHPLONK,
                                    zk_executor_host(run->executor),
                                    (zk_canceller){run->settings->interrupted, run->settings->context}, err);
    }
    zk_halo2_practice_circuit_free(&circuit);
    return status;
}

zk_status zk_bench_halo2(zk_bench_report *report, const zk_bench_settings *settings, const char *save,
                         zk_executor *executor, zk_error *err)
{
    *report = (zk_bench_report){0};
    if (settings->request.batch > 1)
        return zk_fail(err, ZK_E_SETTING,
                       "--batch is set, but halo2's proofs are made one at a time: leave it out");
    bench run = {settings, executor, .files = {{.file = -1}, {.file = -1}}};
    zk_status status = make_files(&run, save, err);
    if (status == ZK_OK) status = zk_halo2_key_open(&run.key, run.files[0].path, err);
    if (status == ZK_OK)
        status = zk_halo2_witness_open(&run.witness, run.files[1].path, run.key->key.vkey, err);
    if (status == ZK_OK)
        status = zk_bench_shared(report, settings, zk_executor_count(executor),
                                 &(zk_shared_operation){prove, &run, .parts = 1, .least_rounds = 1}, err);
    zk_halo2_witness_close(run.witness);
    zk_halo2_key_close(run.key);
    for (size_t i = 0; i < ZK_COUNT_OF(run.files); i++)
        if (run.files[i].file >= 0) close(run.files[i].file);
    report->interrupted |= status == ZK_E_CANCELLED;
    return report->interrupted ? ZK_OK : status;
}
