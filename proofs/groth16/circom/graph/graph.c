/* circom-witnesscalc's graphs, as a format of witness generator. */
#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/groth16/circom/graph/compile.h"
#include "proofs/groth16/circom/graph/describe.h"
#include "runtime/line_runner.h"

struct zk_circom_program {
    zk_graph_code code;
    zk_line_runner *runner;
    uint64_t memory_limit;
};

static void free_program(zk_circom_program *program)
{
    if (!program) return;
    zk_line_runner_free(program->runner);
    zk_graph_code_destroy(&program->code);
    free(program);
}

static zk_status compile(zk_circom_program **out, const zk_source *source,
                         const zk_circom_interface *interface, const zk_generator_settings *settings,
                         zk_canceller canceller, zk_error *err)
{
    *out = NULL;
    zk_graph_file file;
    zk_status status = zk_graph_open(&file, source, err);
    if (status != ZK_OK) return status;
    if (file.wire_count != interface->wires || file.curve != interface->curve)
        return zk_fail(err, ZK_E_INPUT, "the graph changed while it was read");
    zk_circom_program *program = calloc(1, sizeof *program);
    if (!program) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to compile a graph");
    program->memory_limit = settings->memory;

    const zk_host *host = zk_executor_host(settings->executor);
    zk_budget *budget = zk_device_describe(host->cpu)->host_memory;
    const zk_line_settings running = {settings->seconds, settings->is_for_one_witness};
    zk_threads_enter(host->threads);
    status =
        zk_graph_compile(&program->code, &file, interface->inputs, budget, host->threads, canceller, err);
    if (status == ZK_OK)
        status = zk_line_runner_new(&program->runner, &program->code.line, host, running, err);
    zk_threads_leave(host->threads);
    if (status == ZK_OK)
        *out = program;
    else
        free_program(program);
    return status;
}

static zk_status run(zk_scalar *wires, zk_circom_program *program, const zk_scalar *inputs,
                     zk_canceller canceller, zk_error *err)
{
    const uint64_t bytes = program->code.line.slot_count * sizeof(zk_scalar);
    if (bytes > program->memory_limit)
        return zk_fail(
            err, ZK_E_SETTING,
            "the graph needs %s of memory for its live values, and the limit is %s: raise --witness-memory",
            zk_bytes_text(bytes).text, zk_bytes_text(program->memory_limit).text);
    const zk_status status = zk_line_run(wires, program->runner, inputs, canceller, err);
    if (status != ZK_E_INPUT) return status;
    return zk_fail(err, status, "the circuit refuses the input: it takes a remainder by zero");
}

const zk_circom_format zk_circom_graph = {
    .name = "graph",
    .magic = ZK_GRAPH_MAGIC,
    .magic_bytes = sizeof ZK_GRAPH_MAGIC - 1,
    .describe = zk_graph_describe,
    .compile = compile,
    .free = free_program,
    .run = run,
};
