#include "worker/groth16/generate_files.h"

#include "core/sys/file.h"
#include "proofs/groth16/circom/generator.h"

/* With no worker, so that no card is looked for and nothing is logged. */
static zk_status open_host(zk_devices **out, const zk_settings *settings, zk_error *err)
{
    const zk_device_choice given = zk_settings_device_choice(settings);
    const zk_device_choice choice = {.cpu_tier = given.cpu_tier,
                                     .threads = given.threads,
                                     .max_memory = given.max_memory,
                                     .no_cpu = true,
                                     .is_lenient = true};
    return zk_devices_open_under(out, &choice, &(zk_device_policy){.prefer_cpu = "generators run there"},
                                 err);
}

static zk_status open_generator(zk_generator **out, const char *path, zk_circuit_shape shape,
                                const zk_devices *host, char cache[PATH_MAX], const zk_settings *settings,
                                zk_error *err)
{
    const zk_generator_settings limits = {
        .executor = host->executor,
        .cache_folder = zk_cache_folder(cache, PATH_MAX, NULL) == ZK_OK ? cache : NULL,
        .seconds = settings->witness_seconds,
        .memory = zk_settings_witness_memory(settings, host->memory.limit),
        .is_for_one_witness = true,
    };
    const zk_status status = zk_circom_open(out, path, shape, &limits, (zk_canceller){0}, err);
    if (status != ZK_OK && status != ZK_E_SYSTEM) zk_error_context(err, "%s", path);
    return status;
}

zk_status zk_generate_from_files(zk_file_witness *out, const char *generator, const char *input,
                                 zk_circuit_shape shape, const zk_settings *settings, zk_error *err)
{
    *out = (zk_file_witness){0};
    char cache[PATH_MAX];
    zk_generator *opened = NULL;
    zk_source source;
    zk_status status = zk_source_open(&source, input, err);
    if (status == ZK_OK) status = open_host(&out->host, settings, err);
    if (status == ZK_OK) status = open_generator(&opened, generator, shape, out->host, cache, settings, err);
    if (status == ZK_OK) {
        status = zk_circom_generate_from(&out->witness, opened, &source, (zk_canceller){0}, err);
        if (status != ZK_OK) zk_error_context(err, "%s", status == ZK_E_INPUT ? source.name : generator);
    }
    zk_circom_close(opened);
    zk_source_close(&source);
    return status;
}

void zk_file_witness_destroy(zk_file_witness *made)
{
    zk_circom_free_witness(&made->witness);
    zk_devices_close(made->host);
    made->host = NULL;
}
