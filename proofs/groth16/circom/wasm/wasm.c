/* circom's wasm as a format: a module is compiled once, and its instances are kept for later witnesses. */
#include <stdlib.h>

#include "core/sys/clock.h"
#include "proofs/groth16/circom/interface.h"
#include "proofs/groth16/circom/wasm/cache.h"
#include "proofs/groth16/circom/wasm/instance.h"
#include "proofs/groth16/circom/wasm/rewrite.h"

#define MIB (UINT64_C(1) << 20)

/* An idle instance keeps its share of the budget from keys and proofs, so large ones are not kept. */
#define MAX_IDLE_BYTES (256 * MIB)

#define CANCEL_POLL_SECONDS 0.1

struct zk_circom_program {
    zk_wasm_program compiled;

    pthread_mutex_t lock;
    pthread_cond_t run_ended;
    unsigned running; /* no more than there are slots, as each run has an instance's memory */
    unsigned idle_count;
    zk_wasm_instance *idle[];
};

/* Compiling */

/* Reads the module again from our own copy, since the file may have changed. */
static zk_status read_module(zk_wasm_program *program, const zk_source *file,
                             const zk_circom_interface *expected, zk_error *err)
{
    program->file.bytes = file->size;
    zk_status status = zk_budget_alloc(&program->file.data, program->budget, file->size, "the module", err);
    if (status == ZK_OK) status = zk_source_read(program->file.data, file, 0, file->size, err);
    if (status != ZK_OK) return status;

    const zk_source copy = zk_source_of_memory(program->file.data, file->size, file->name);
    status = zk_wasm_examine(&program->interface, &program->module, &program->layout, &copy, 0, err);
    if (status == ZK_OK &&
        (program->interface.wires != expected->wires || program->interface.inputs != expected->inputs ||
         program->interface.curve != expected->curve))
        return zk_fail(err, ZK_E_INPUT, "the module changed while it was being read");
    program->field = zk_scalar_field_of(expected->curve);
    return status;
}

/* The compiler's memory follows the largest function, and then the whole. A template of 4,000 lines with
 * branches in each takes half of this memory, and a thirtieth of this time. */
static zk_wasm_compile_limits compile_limits(zk_wasm_sizes sizes, zk_canceller canceller)
{
    return (zk_wasm_compile_limits){
        .seconds = 10 + 60.0 * (double)sizes.bytes / MIB,
        .memory = 64 * MIB + 500 * sizes.largest_body + 50 * sizes.bytes,
        .canceller = canceller,
    };
}

/* The cache knows a module by its rewritten form, so that a change in the rewriting leaves nothing stale. */
static zk_status load_code(zk_wasm_program *program, zk_wasm_bytes module,
                           const zk_wasm_compile_limits *limits, zk_error *err)
{
    zk_status status = ZK_OK;
    zk_wasm_bytes code = {0};
    zk_wasm_cache_entry entry;
    zk_wasm_cache_open(&entry, program->settings->cache_folder, program->settings->cache_label, module);
    program->code = zk_wasm_cache_load(&code.bytes, &entry);
    if (!program->code) {
        status = zk_wasm_compile(&code, module, limits, program->budget, err);
        if (status == ZK_OK) status = zk_wasm_code_load(&program->code, code, err);
        if (status == ZK_OK) zk_wasm_cache_store(&entry, code);
        zk_budget_free(program->budget, code.data, code.bytes);
    }
    zk_wasm_cache_close(&entry);
    if (status == ZK_OK)
        status = zk_budget_take(program->budget, code.bytes, "the module's machine code", err);
    if (status == ZK_OK) program->code_bytes = code.bytes;
    return status;
}

static uint64_t source_bytes(const zk_wasm_program *program)
{
    return zk_wasm_most_sources(&program->module) * sizeof *program->sources.addresses;
}

static zk_status rewrite_and_load(zk_wasm_program *program, zk_canceller canceller, zk_error *err)
{
    const uint64_t room = zk_wasm_rewritten_bytes(&program->module);
    void *addresses, *rewritten;
    zk_status status = zk_budget_alloc(&addresses, program->budget, source_bytes(program), "the module", err);
    program->sources.addresses = addresses;
    if (status == ZK_OK) status = zk_budget_alloc(&rewritten, program->budget, room, "the module", err);
    if (status != ZK_OK) return status;
    const zk_wasm_sizes sizes = zk_wasm_rewrite(rewritten, &program->sources, program->file.data,
                                                &program->module, program->interface.curve);
    const zk_wasm_compile_limits limits = compile_limits(sizes, canceller);
    status = load_code(program, (zk_wasm_bytes){rewritten, sizes.bytes}, &limits, err);
    zk_budget_free(program->budget, rewritten, room);
    return status;
}

static void free_program(zk_circom_program *self)
{
    if (!self) return;
    zk_wasm_program *program = &self->compiled;
    while (self->idle_count > 0) zk_wasm_instance_free(self->idle[--self->idle_count]);
    zk_wasm_code_unload(program->code);
    zk_budget_give(program->budget, program->code_bytes);
    zk_budget_free(program->budget, program->file.data, program->file.bytes);
    zk_budget_free(program->budget, program->sources.addresses, source_bytes(program));
    zk_wasm_module_destroy(&program->module);
    zk_circom_interface_destroy(&program->interface);
    pthread_cond_destroy(&self->run_ended);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static zk_status compile(zk_circom_program **out, const zk_source *file, const zk_circom_interface *interface,
                         const zk_generator_settings *settings, zk_canceller canceller, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_wasmtime_load(err);
    if (status != ZK_OK) return status;
    const zk_host *host = zk_executor_host(settings->executor);
    zk_circom_program *self =
        calloc(1, sizeof *self + zk_threads_count(host->threads) * sizeof(zk_wasm_instance *));
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory for the module");
    self->compiled = (zk_wasm_program){
        .settings = settings, .threads = host->threads, .budget = zk_device_describe(host->cpu)->memory};
    pthread_mutex_init(&self->lock, NULL);
    zk_cond_init(&self->run_ended);

    zk_threads_enter(host->threads);
    status = read_module(&self->compiled, file, interface, err);
    if (status == ZK_OK) status = rewrite_and_load(&self->compiled, canceller, err);
    zk_threads_leave(host->threads);
    if (status == ZK_OK)
        *out = self;
    else
        free_program(self);
    return status;
}

/* Running */

/* Waits for a turn, which end_turn gives back. *idle is an instance to use, or NULL. */
static zk_status begin_turn(zk_wasm_instance **idle, zk_circom_program *self, zk_canceller canceller,
                            zk_error *err)
{
    const unsigned most = zk_threads_count(self->compiled.threads);
    while (!zk_is_cancelled(canceller)) {
        pthread_mutex_lock(&self->lock);
        if (self->running == most)
            zk_cond_wait_until(&self->run_ended, &self->lock, zk_now() + CANCEL_POLL_SECONDS);
        const bool has_turn = self->running < most;
        if (has_turn) {
            self->running++;
            *idle = self->idle_count > 0 ? self->idle[--self->idle_count] : NULL;
        }
        pthread_mutex_unlock(&self->lock);
        if (has_turn) return ZK_OK;
    }
    return zk_fail(err, ZK_E_CANCELLED, "the witness was cancelled");
}

static void end_turn(zk_circom_program *self, zk_wasm_instance *instance)
{
    const zk_wasm_program *program = &self->compiled;
    const uint64_t bytes = program->module.memory_bytes;
    const bool is_clean = instance && !program->settings->is_for_one_witness && bytes <= MAX_IDLE_BYTES &&
                          zk_wasm_instance_reset(instance);
    pthread_mutex_lock(&self->lock);
    const bool is_kept = is_clean && (self->idle_count + 1) * bytes <= MAX_IDLE_BYTES;
    if (is_kept) self->idle[self->idle_count++] = instance;
    self->running--;
    pthread_cond_signal(&self->run_ended);
    pthread_mutex_unlock(&self->lock);
    if (!is_kept) zk_wasm_instance_free(instance);
}

static zk_status run(zk_scalar *wires, zk_circom_program *self, const zk_scalar *inputs,
                     zk_canceller canceller, zk_error *err)
{
    zk_wasm_instance *instance;
    zk_status status = begin_turn(&instance, self, canceller, err);
    if (status != ZK_OK) return status;
    zk_threads_enter(self->compiled.threads);
    if (!instance) status = zk_wasm_instance_new(&instance, &self->compiled, err);
    if (status == ZK_OK) status = zk_wasm_instance_run(wires, instance, inputs, canceller, err);
    end_turn(self, instance);
    zk_threads_leave(self->compiled.threads);
    return status;
}

static zk_status describe(zk_circom_interface *out, const zk_source *file, uint32_t public_count,
                          zk_error *err)
{
    zk_wasm_module module;
    zk_wasm_layout layout;
    const zk_status status = zk_wasm_examine(out, &module, &layout, file, public_count, err);
    zk_wasm_module_destroy(&module);
    return status;
}

const zk_circom_format zk_circom_wasm = {
    .name = "wasm",
    .magic = ZK_WASM_HEADER,
    .magic_bytes = 4,
    .check_runnable = zk_wasmtime_load,
    .describe = describe,
    .compile = compile,
    .free = free_program,
    .discard_compiled = zk_wasm_cache_discard,
    .run = run,
};
