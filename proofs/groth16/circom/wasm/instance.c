#include "proofs/groth16/circom/wasm/instance.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "core/algebra/scalar.h"
#include "core/ranges.h"
#include "core/sys/clock.h"
#include "core/sys/text.h"
#include "proofs/groth16/circom/wasm/epochs.h"
#include "proofs/groth16/circom/wasm/trace.h"

/* Straight code looks at no epoch, and could make a million slow requests. */
#define REQUESTS_PER_CHECK 4096

#define GROWTH_SLACK_BYTES (INT64_C(16) << 20)

#define MEMORY_PURPOSE "the module's memory"
#define BROKE "the module broke: "
#define REFUSED "the circuit refuses the input: "

/* What circom passes to exceptionHandler. The rest are for inputs that are set wrongly. */
enum { FAILED_ASSERTION = 4, OUT_OF_MEMORY = 5, INDEX_OUT_OF_BOUNDS = 7 };

typedef struct {
    zk_canceller canceller;
    double deadline; /* in the thread's CPU time, so that waiting for a slot or a core does not count */
    unsigned requests, messages_read;
    bool is_reading_message;
    zk_wasm_trace trace;
    zk_error failure; /* the first */
} run_state;

struct zk_wasm_instance {
    const zk_wasm_program *program;
    wasmtime_store_t *store;
    wasmtime_context_t *context;
    wasmtime_handle functions[ZK_WASM_CALLED_COUNT], memory_handle;
    uint8_t *memory;
    uint64_t memory_bytes; /* when last looked at; they are charged */
    run_state run;
};

#define fail_run(self, code, ...) \
    ((self)->run.failure.status == ZK_OK ? zk_error_set(&(self)->run.failure, code, __VA_ARGS__) : (void)0)

static bool has_failed(const zk_wasm_instance *self)
{
    return self->run.failure.status != ZK_OK;
}

/* Limits */

/* The wires' own values are allowed besides what the settings give. It is short of WebAssembly's own 4 GiB,
 * so that a module can always be seen to pass it. */
static uint64_t memory_limit(const zk_wasm_program *program)
{
    const uint64_t most = UINT64_C(4080) << 20, wires = program->interface.wires * sizeof(zk_wasm_element);
    return zk_min(zk_min(program->settings->memory, most) + wires, most);
}

static void fail_for_memory(zk_wasm_instance *self)
{
    fail_run(self, ZK_E_SYSTEM, "the module needs more memory than its limit of %s",
             zk_bytes_text(memory_limit(self->program)).text);
}

/* wasmtime does not tell us when a memory grows, or is refused. So it allows a little more than the
 * limit, by which we see that a module has passed it, and we look at every epoch. */
static void charge_growth(zk_wasm_instance *self)
{
    const uint64_t bytes = zk_wasmtime.wasmtime_memory_data_size(self->context, &self->memory_handle);
    if (bytes > memory_limit(self->program)) fail_for_memory(self);
    if (bytes == self->memory_bytes || has_failed(self)) return;
    if (zk_budget_take(self->program->budget, bytes - self->memory_bytes, MEMORY_PURPOSE,
                       &self->run.failure) == ZK_OK)
        self->memory_bytes = bytes;
}

static void check_limits(zk_wasm_instance *self)
{
    charge_growth(self);
    zk_threads_yield(self->program->threads);
    if (zk_is_cancelled(self->run.canceller)) fail_run(self, ZK_E_CANCELLED, "the witness was cancelled");
    if (zk_clock_seconds(CLOCK_THREAD_CPUTIME_ID) > self->run.deadline)
        fail_run(self, ZK_E_TIMEOUT, "the module did not finish within its limit of %g s",
                 self->program->settings->seconds);
}

static wasmtime_error_t *on_epoch(const wasmtime_context_t *context, void *data, uint64_t *ticks_to_next,
                                  uint8_t *update_kind)
{
    (void)context;
    check_limits(data);
    *ticks_to_next = 1;
    *update_kind = WASMTIME_UPDATE_DEADLINE_CONTINUE;
    return has_failed(data) ? zk_wasmtime.wasmtime_error_new("stopped") : NULL;
}

/* Calls into the module */

/* A trap's own message quotes the module, so only its code is used. */
static void explain_trap(zk_wasm_instance *self, const wasm_trap_t *trap)
{
    charge_growth(self);
    uint8_t code;
    if (!trap || !zk_wasmtime.wasmtime_trap_code(trap, &code)) code = UINT8_MAX;
    if (code == WASMTIME_TRAP_CODE_INTEGER_DIVISION_BY_ZERO)
        fail_run(self, ZK_E_INPUT, REFUSED "it divides by zero");
    if (code == WASMTIME_TRAP_CODE_STACK_OVERFLOW)
        fail_run(self, ZK_E_SYSTEM, BROKE "its calls nest too deeply");
    if (code == WASMTIME_TRAP_CODE_MEMORY_OUT_OF_BOUNDS)
        fail_run(self, ZK_E_SYSTEM, BROKE "it used an address outside its memory");
    if (code == WASMTIME_TRAP_CODE_UNREACHABLE_CODE_REACHED)
        fail_run(self, ZK_E_SYSTEM, BROKE "it trapped at an unreachable instruction");
    fail_run(self, ZK_E_SYSTEM, BROKE "it trapped, with wasmtime's code %u", code);
}

/* Takes as many arguments as the function has, and gives its result if it has one. Does nothing after a
 * failure. */
static uint32_t call(zk_wasm_instance *self, zk_wasm_export function, uint32_t a, uint32_t b, uint32_t c)
{
    if (has_failed(self)) return 0;
    wasmtime_val_raw_t values[] = {{(int32_t)a}, {(int32_t)b}, {(int32_t)c}};
    wasm_trap_t *trap = NULL;
    wasmtime_error_t *error = zk_wasmtime.wasmtime_func_call_unchecked(
        self->context, &self->functions[function], values, ZK_COUNT_OF(values), &trap);
    if (error || trap) explain_trap(self, trap);
    if (error) zk_wasmtime.wasmtime_error_delete(error);
    if (trap) zk_wasmtime.wasm_trap_delete(trap);
    return has_failed(self) ? 0 : (uint32_t)values[0].i32;
}

/* Calls from the module */

static wasm_trap_t *trap_if_failed(const zk_wasm_instance *self)
{
    return has_failed(self) ? zk_wasmtime.wasmtime_trap_new("stopped", sizeof "stopped") : NULL;
}

static void read_error_message(zk_wasm_instance *self)
{
    if (self->run.is_reading_message || self->run.messages_read == ZK_WASM_TRACE_LEVELS) return;
    char message[ZK_WASM_MESSAGE_SIZE] = "";
    self->run.is_reading_message = true;
    for (size_t i = 0; i < sizeof message - 1; i++)
        if (!(message[i] = (char)call(self, ZK_WASM_MESSAGE_CHAR, 0, 0, 0))) break;
    self->run.is_reading_message = false;
    self->run.messages_read++;
    zk_wasm_trace_add(&self->run.trace, message, self->program);
    explicit_bzero(message, sizeof message);
}

static bool serve(zk_wasm_instance *self, uint32_t code)
{
    return zk_wasm_serve(self->memory, self->memory_bytes, code, self->program->field,
                         &self->program->sources);
}

__attribute__((noinline)) static wasm_trap_t *handle_exception(zk_wasm_instance *self, uint32_t code)
{
    charge_growth(self); /* a request may be for memory that has only just grown */
    if (serve(self, code)) return trap_if_failed(self);

    if (self->run.messages_read == 0) read_error_message(self); /* early releases do not ask to print it */
    const char *place = self->run.trace.text;
    if (code == FAILED_ASSERTION) fail_run(self, ZK_E_INPUT, REFUSED "an assertion failed%s", place);
    if (code == INDEX_OUT_OF_BOUNDS) fail_run(self, ZK_E_INPUT, REFUSED "an index is out of bounds%s", place);
    if (code == OUT_OF_MEMORY) fail_for_memory(self);
    fail_run(self, ZK_E_SYSTEM, BROKE "it raised an exception that no input can cause");
    return trap_if_failed(self);
}

static wasm_trap_t *on_exception(void *data, wasmtime_caller_t *caller, wasmtime_val_raw_t *values,
                                 size_t count)
{
    (void)caller, (void)count;
    zk_wasm_instance *self = data;
    const uint32_t code = (uint32_t)values[0].i32;
    if (!serve(self, code)) return handle_exception(self, code);
    if (++self->run.requests % REQUESTS_PER_CHECK == 0) check_limits(self);
    return trap_if_failed(self);
}

static wasm_trap_t *on_print_error(void *data, wasmtime_caller_t *caller, wasmtime_val_raw_t *values,
                                   size_t count)
{
    (void)caller, (void)values, (void)count;
    read_error_message(data);
    return trap_if_failed(data);
}

static wasm_trap_t *ignore_log(void *data, wasmtime_caller_t *caller, wasmtime_val_raw_t *values,
                               size_t count)
{
    (void)data, (void)caller, (void)values, (void)count;
    return NULL;
}

/* Making one */

static wasmtime_error_t *define_import(wasmtime_linker_t *linker, zk_wasm_import import,
                                       zk_wasm_instance *self)
{
    static wasmtime_host_fn *const handlers[] = {[ZK_WASM_EXCEPTION_HANDLER] = on_exception,
                                                 [ZK_WASM_PRINT_ERROR] = on_print_error,
                                                 [ZK_WASM_LOG_TEXT] = ignore_log,
                                                 [ZK_WASM_LOG_VALUE] = ignore_log};
    const zk_wasm_function *function =
        &zk_wasm_imports[import]; /* it has at most one parameter, and no result */
    wasm_valtype_t *parameter = function->parameters ? zk_wasmtime.wasm_valtype_new(WASM_I32) : NULL;
    wasm_valtype_vec_t parameters, results;
    zk_wasmtime.wasm_valtype_vec_new(&parameters, function->parameters, &parameter);
    zk_wasmtime.wasm_valtype_vec_new(&results, 0, &parameter);
    wasm_functype_t *type = zk_wasmtime.wasm_functype_new(&parameters, &results);
    wasmtime_error_t *error = zk_wasmtime.wasmtime_linker_define_func_unchecked(
        linker, ZK_WASM_IMPORTS_FROM, strlen(ZK_WASM_IMPORTS_FROM), function->name, strlen(function->name),
        type, handlers[import], self, NULL);
    zk_wasmtime.wasm_functype_delete(type);
    return error;
}

static zk_status instantiate(wasmtime_handle *out, zk_wasm_instance *self, zk_error *err)
{
    wasmtime_linker_t *linker = zk_wasmtime.wasmtime_linker_new(zk_wasmtime.engine);
    wasmtime_error_t *error = NULL;
    wasm_trap_t *trap = NULL;
    for (zk_wasm_import i = 0; i < ZK_WASM_IMPORT_COUNT && !error; i++)
        error = define_import(linker, i, self);
    if (!error)
        error =
            zk_wasmtime.wasmtime_linker_instantiate(linker, self->context, self->program->code, out, &trap);
    zk_wasmtime.wasmtime_linker_delete(linker);
    /* The module has been checked, so what can be lacking is the 4 GiB of addresses that it reserves. */
    if (error)
        return zk_wasmtime_fail(err, ZK_E_NOMEM, "cannot set up the module's memory (see ulimit -v)", error);
    if (!trap) return ZK_OK;
    zk_wasmtime.wasm_trap_delete(trap);
    return zk_fail(err, ZK_E_SYSTEM, BROKE "it trapped while it was set up");
}

static bool find_export(wasmtime_handle *out, const zk_wasm_instance *self, const wasmtime_handle *instance,
                        const char *name, uint8_t kind)
{
    wasmtime_extern_t item = {0};
    const bool is_there =
        zk_wasmtime.wasmtime_instance_export_get(self->context, instance, name, strlen(name), &item);
    *out = item.of;
    return is_there && item.kind == kind;
}

static void load_data(zk_wasm_instance *self)
{
    const zk_wasm_module *module = &self->program->module;
    for (uint32_t i = 0; i < module->segment_count; i++) {
        const zk_wasm_segment *segment = &module->segments[i];
        memcpy(self->memory + segment->address, zk_wasm_bytes_at(self->program, segment->data),
               segment->data.bytes);
    }
}

static zk_status set_up(zk_wasm_instance *self, zk_error *err)
{
    const zk_wasm_program *program = self->program;
    const uint64_t bytes = program->module.memory_bytes, limit = memory_limit(program);
    if (bytes > limit)
        return zk_fail(err, ZK_E_SETTING,
                       "the module needs %s of memory, and its limit is %s: raise --witness-memory",
                       zk_bytes_text(bytes).text, zk_bytes_text(limit).text);
    zk_status status = zk_budget_take(program->budget, bytes, MEMORY_PURPOSE, err);
    if (status != ZK_OK) return status;
    self->memory_bytes = bytes;

    self->store = zk_wasmtime.wasmtime_store_new(zk_wasmtime.engine, NULL, NULL);
    self->context = zk_wasmtime.wasmtime_store_context(self->store);
    zk_wasmtime.wasmtime_store_limiter(self->store, (int64_t)limit + GROWTH_SLACK_BYTES, -1, 1, 1, 1);
    /* wasmtime may fill the table with compiled code, which must not be interrupted. */
    zk_wasmtime.wasmtime_context_set_epoch_deadline(self->context, UINT32_MAX);
    wasmtime_handle instance;
    status = instantiate(&instance, self, err);
    if (status != ZK_OK) return status;
    bool is_whole = find_export(&self->memory_handle, self, &instance, "memory", WASMTIME_EXTERN_MEMORY);
    for (size_t i = 0; i < ZK_WASM_CALLED_COUNT; i++)
        is_whole &=
            find_export(&self->functions[i], self, &instance, zk_wasm_exports[i].name, WASMTIME_EXTERN_FUNC);
    if (!is_whole) return zk_fail(err, ZK_E_SYSTEM, BROKE "wasmtime does not find its exports");
    self->memory = zk_wasmtime.wasmtime_memory_data(self->context, &self->memory_handle);
    madvise(self->memory, bytes, MADV_HUGEPAGE);
    load_data(self);
    zk_wasmtime.wasmtime_store_epoch_deadline_callback(self->store, on_epoch, self, NULL);
    return ZK_OK;
}

zk_status zk_wasm_instance_new(zk_wasm_instance **out, const zk_wasm_program *program, zk_error *err)
{
    zk_wasm_instance *self = calloc(1, sizeof *self);
    *out = NULL;
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory for an instance of the module");
    self->program = program;
    const zk_status status = set_up(self, err);
    if (status == ZK_OK)
        *out = self;
    else
        zk_wasm_instance_free(self);
    return status;
}

void zk_wasm_instance_free(zk_wasm_instance *instance)
{
    if (!instance) return;
    if (instance->store) zk_wasmtime.wasmtime_store_delete(instance->store);
    zk_budget_give(instance->program->budget, instance->memory_bytes);
    free(instance);
}

bool zk_wasm_instance_reset(zk_wasm_instance *instance)
{
    const zk_wasm_module *module = &instance->program->module;
    if (zk_wasmtime.wasmtime_memory_data_size(instance->context, &instance->memory_handle) !=
        module->memory_bytes)
        return false;
    memset(instance->memory, 0, module->memory_bytes);
    load_data(instance);
    return true;
}

/* A witness */

/* Sets each value once, through the first signal that has it. The last one runs the circuit. */
static void set_inputs(zk_wasm_instance *self, const zk_scalar *inputs)
{
    const zk_circom_interface *interface = &self->program->interface;
    uint32_t next = 0;
    for (uint32_t i = 0; i < interface->signal_count; i++) {
        const zk_circom_signal *signal = &interface->signals[i];
        for (; next < signal->first + signal->count && !has_failed(self); next++) {
            memcpy(self->memory + self->program->layout.shared_buffer, &inputs[next], sizeof *inputs);
            call(self, ZK_WASM_SET_INPUT, (uint32_t)(signal->hash >> 32), (uint32_t)signal->hash,
                 next - signal->first);
        }
    }
}

/* Gives false if it is not reduced. */
static bool read_element(zk_scalar *out, const uint8_t *address, const zk_modulus *field)
{
    zk_wasm_element element;
    memcpy(&element, address, sizeof element);
    if (!(element.flags & ZK_WASM_LONG)) {
        *out = (zk_scalar){{(uint64_t)llabs(element.short_value)}};
        if (element.short_value < 0) *out = zk_scalar_neg(*out, field);
        return true;
    }
    *out = element.flags & ZK_WASM_MONTGOMERY ? zk_scalar_to_integer(element.long_value, field)
                                              : element.long_value;
    return zk_is_reduced(&element.long_value, field);
}

/* Does what getWitness does, without a call for each wire. */
static void read_wires(zk_scalar *wires, zk_wasm_instance *self)
{
    const zk_wasm_program *program = self->program;
    const uint8_t *signals = zk_wasm_bytes_at(program, program->layout.wire_signals);
    for (uint64_t i = 0; i < program->interface.wires && !has_failed(self); i++) {
        uint32_t signal;
        memcpy(&signal, signals + i * sizeof signal, sizeof signal);
        const uint64_t address = program->layout.signals + signal * sizeof(zk_wasm_element);
        if (address + sizeof(zk_wasm_element) > self->memory_bytes ||
            !read_element(&wires[i], self->memory + address, program->field))
            fail_run(self, ZK_E_SYSTEM, BROKE "it left a wire without a value in the field");
    }
    if (!has_failed(self) && memcmp(wires, &(zk_scalar){{1}}, sizeof *wires) != 0)
        fail_run(self, ZK_E_SYSTEM, BROKE "its first wire is not 1");
}

zk_status zk_wasm_instance_run(zk_scalar *wires, zk_wasm_instance *instance, const zk_scalar *inputs,
                               zk_canceller canceller, zk_error *err)
{
    const zk_status status = zk_wasm_epochs_begin(err);
    if (status != ZK_OK) return status;
    instance->run = (run_state){
        .canceller = canceller,
        .deadline = zk_clock_seconds(CLOCK_THREAD_CPUTIME_ID) + instance->program->settings->seconds,
    };
    zk_wasmtime.wasmtime_context_set_epoch_deadline(instance->context, 1);
    call(instance, ZK_WASM_INIT, 0, 0, 0);
    set_inputs(instance, inputs);
    zk_wasm_epochs_end();
    charge_growth(instance);
    read_wires(wires, instance);
    if (has_failed(instance) && err) *err = instance->run.failure;
    return instance->run.failure.status;
}
