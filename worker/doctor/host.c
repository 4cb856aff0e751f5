#include <string.h>

#include "core/sys/cgroup.h"
#include "core/sys/text.h"
#include "lib/selftest.h"
#include "proofs/aleo/prover.h"
#include "proofs/groth16/circom/wasm/wasmtime.h"
#include "worker/doctor/doctor.h"

#define MORE_MEMORY "raise --max-memory or the cgroup's limit, or stop other programs"
#define RAISE_CGROUP "raise the limit: MemoryMax in systemd, --memory in Docker, limits.memory in Kubernetes"
#define LITTLE_MEMORY ((uint64_t)1 << 30)

void zk_examine_cpu(zk_findings *findings, const zk_settings *settings, const zk_host *host)
{
    zk_error cause;
    const zk_device_info *cpu = zk_device_describe(host->cpu);
    const unsigned allowed = zk_threads_available();
    if (zk_selftest(host->cpu, host, &cause) == ZK_OK)
        zk_find_ok(findings, "cpu", "%s, tier %s, threads: %u; it gives the known answers", cpu->name,
                   cpu->tier, zk_threads_count(host->threads));
    else
        zk_find_error(findings, ZK_FAILURE, "cpu",
                      "return the processor and its memory to stock clocks, and run zkrig selftest",
                      cause.message);

    if (strcmp(cpu->tier, zk_usable_tier(0)) != 0)
        zk_find_fault(findings, ZK_WARNING, "cpu", "leave out --cpu-tier",
                      "the tier %s is chosen, but it can run %s, which is faster", cpu->tier,
                      zk_usable_tier(0));
#ifdef __x86_64__
    if (!zk_usable_tier(1))
        zk_find_fault(
            findings, ZK_WARNING, "cpu",
            "in a virtual machine, pass the host's CPU model through; otherwise leave the proving to GPUs",
            "it lacks AVX2 or BMI2, so it has only the slowest tier");
#endif
    if (settings->threads > allowed)
        zk_find_fault(findings, ZK_WARNING, "cpu", "leave out --threads, or raise the CPU quota",
                      "--threads is %u, but the machine, its affinity mask and the cgroup allow %u",
                      (unsigned)settings->threads, allowed);
}

void zk_examine_memory(zk_findings *findings, const char *root, uint64_t max_memory)
{
    const uint64_t cgroup = zk_cgroup_memory_left(root), system = zk_system_memory_left(root);
    const uint64_t left = zk_min(cgroup, system);
    const bool is_by_cgroup = cgroup < system;
    const char *limiter = is_by_cgroup ? "the cgroup allows" : "the system has";
    const char *remedy = is_by_cgroup ? RAISE_CGROUP : "stop other programs, or add memory";
    if (left == ZK_NO_LIMIT)
        zk_find_fault(findings, ZK_WARNING, "memory", "mount /proc, or give --max-memory",
                      "how much is available cannot be read");
    else if (max_memory > left)
        zk_find_fault(findings, ZK_WARNING, "memory", remedy,
                      "--max-memory is %s, but %s only %s more, so that is the limit",
                      zk_bytes_text(max_memory).text, limiter, zk_bytes_text(left).text);
    else if (max_memory == 0 && left < LITTLE_MEMORY)
        zk_find_fault(findings, ZK_WARNING, "memory", remedy,
                      "%s only %s more, so large proof jobs will be slow or declined", limiter,
                      zk_bytes_text(left).text);
    else if (is_by_cgroup)
        zk_find_ok(findings, "memory", "the cgroup allows %s more", zk_bytes_text(cgroup).text);
    else
        zk_find_ok(findings, "memory", "the system has %s available, and no cgroup allows less",
                   zk_bytes_text(system).text);
}

static void examine_room_on(zk_findings *findings, const zk_device *device, const zk_aleo_setup *setup,
                            const zk_request *request, unsigned threads)
{
    zk_error cause;
    zk_plan plan;
    const zk_device_info *info = zk_device_describe(device);
    const bool has_host_memory = info->memory == info->host_memory;
    const char *remedy = has_host_memory
                             ? MORE_MEMORY
                             : "stop other programs that use the card, or lower --batch or --streams";
    if (zk_aleo_prover_plan(&plan, setup, device, request, threads, &cause) != ZK_OK)
        zk_find_error(findings, ZK_FAILURE, info->id, remedy, cause.message);
    else if (!plan.table)
        zk_find_fault(findings, ZK_WARNING, info->id, remedy,
                      "mining would go without its table, and so be slower: %s is free under %s",
                      zk_bytes_text(zk_budget_left(info->memory)).text, info->memory->source);
    else
        zk_find_ok(findings, info->id, "mining would take %s of its %s",
                   zk_bytes_text(plan.device_bytes + (has_host_memory ? plan.host_bytes : 0)).text,
                   zk_bytes_text(zk_budget_left(info->memory)).text);
}

/* The practice setup has the size of Aleo's, and needs no download. */
void zk_examine_room(zk_findings *findings, const zk_settings *settings, const zk_devices *devices)
{
    zk_error cause;
    zk_aleo_setup *setup;
    const uint32_t degree = settings->practice_setup ? (uint32_t)settings->degree : ZK_ALEO_MAX_DEGREE;
    if (zk_aleo_setup_practice(&setup, degree, devices->host.cpu, &cause) != ZK_OK) {
        zk_find_error(findings, ZK_FAILURE, "memory", MORE_MEMORY, cause.message);
        return;
    }
    const zk_request request = zk_settings_request(settings);
    for (size_t i = 0; i < devices->count; i++)
        examine_room_on(findings, devices->workers[i], setup, &request,
                        zk_threads_count(devices->host.threads));
    zk_aleo_setup_free(setup);
}

void zk_examine_wasmtime(zk_findings *findings)
{
    zk_error cause;
    if (zk_wasmtime_load(&cause) == ZK_OK)
        zk_find_ok(findings, "wasm", "wasmtime %u, from %s, can run circom's .wasm", zk_wasmtime.release,
                   zk_wasmtime.path);
    else
        zk_find_error(findings, ZK_WARNING, "wasm", "install wasmtime's C library", cause.message);
}

void zk_examine_witness_programs(zk_findings *findings, const zk_witness_programs *programs)
{
    for (const zk_witness_program *it = programs->entries; it < programs->entries + programs->count; it++) {
        const char *missing = zk_command_missing_path((const char *const *)it->command);
        if (missing)
            zk_find_fault(findings, ZK_FAILURE, "witness", "copy that file here, or correct witness-programs",
                          "the witness program of %s names %s, which is not there", it->circuit, missing);
    }
}
