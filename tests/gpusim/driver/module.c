/* The entry points for modules. A PTX text is parsed once for the process; each load has its own
 * global and constant variables. */
#include "tests/gpusim/driver/module.h"

#include "tests/gpusim/driver/image.h"
#include "tests/gpusim/driver/queue.h"
#include "tests/gpusim/machine/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Assumed where there is no machine code to read it from. It allows a block of any size. */
enum { DEFAULT_REGISTERS = 64 };

typedef struct program {
    struct program *next;
    char *text;
    size_t length;
    zk_ptx_module ptx;
    zk_ptx_kernel *kernels; /* by function; each is linked when it is first asked for */
} program;

typedef struct {
    program *code;
    uint64_t *variable_addresses;
    zk_sim_function *functions;
} module;

static program *programs;

static program *program_of(const zk_sim_image *image)
{
    for (program *known = programs; known; known = known->next)
        if (known->length == image->ptx_length && memcmp(known->text, image->ptx, known->length) == 0)
            return known;
    program *parsed = zk_sim_alloc(1, sizeof *parsed);
    parsed->text = zk_sim_copy_text(image->ptx, image->ptx_length);
    parsed->length = image->ptx_length;
    zk_ptx_parse(&parsed->ptx, parsed->text);
    parsed->kernels = zk_sim_alloc(parsed->ptx.function_count, sizeof *parsed->kernels);
    parsed->next = programs;
    programs = parsed;
    return parsed;
}

static void destroy_module(void *object)
{
    module *loaded = object;
    const zk_ptx_module *ptx = &loaded->code->ptx;
    for (uint32_t i = 0; i < ptx->function_count; i++)
        if (loaded->functions[i].handle) zk_sim_close_handle(loaded->functions[i].handle);
    for (uint32_t i = 0; i < ptx->variable_count; i++)
        if (loaded->variable_addresses[i]) zk_sim_release(loaded->variable_addresses[i]);
    free(loaded->functions);
    free(loaded->variable_addresses);
    free(loaded);
}

static CUresult place_variables(module *loaded)
{
    const zk_ptx_module *ptx = &loaded->code->ptx;
    for (uint32_t i = 0; i < ptx->variable_count; i++) {
        const zk_ptx_variable *variable = &ptx->variables[i];
        if (variable->space != ZK_SIM_GLOBAL && variable->space != ZK_SIM_CONST) continue;
        ZK_SIM_TRY(zk_sim_allocate(zk_sim_current, &loaded->variable_addresses[i], variable->size));
        uint8_t *bytes = zk_sim_heap_find(loaded->variable_addresses[i])->bytes;
        memset(bytes, 0, variable->size);
        if (variable->initial) memcpy(bytes, variable->initial, variable->initial_size);
    }
    return CUDA_SUCCESS;
}

static module *new_module(program *code, const uint8_t *cubin)
{
    module *loaded = zk_sim_alloc(1, sizeof *loaded);
    loaded->code = code;
    loaded->variable_addresses = zk_sim_alloc(code->ptx.variable_count, sizeof *loaded->variable_addresses);
    loaded->functions = zk_sim_alloc(code->ptx.function_count, sizeof *loaded->functions);
    for (uint32_t i = 0; i < code->ptx.function_count; i++) {
        unsigned registers = cubin ? zk_sim_registers_in(cubin, code->ptx.functions[i].name) : 0;
        loaded->functions[i] = (zk_sim_function){.kernel = &code->kernels[i],
                                                 .variable_addresses = loaded->variable_addresses,
                                                 .registers = registers ? registers : DEFAULT_REGISTERS};
    }
    return loaded;
}

static CUresult load_module(CUmodule *handle, const void *data)
{
    ZK_SIM_TRY(zk_sim_need(handle));
    ZK_SIM_TRY(zk_sim_need(data));
    unsigned capability = zk_sim_current->settings->capability;
    zk_sim_image image;
    ZK_SIM_TRY(zk_sim_open_image(&image, data, capability));
    program *code = program_of(&image);
    ZK_SIM_TRY(zk_sim_check_fit(&image, code->ptx.version, code->ptx.target, capability));
    if (code->ptx.error.length) return zk_sim_refuse(CUDA_ERROR_INVALID_PTX, "%s", code->ptx.error.data);

    module *loaded = new_module(code, image.cubin);
    CUresult result = place_variables(loaded);
    if (result == CUDA_SUCCESS)
        *handle = zk_sim_open_handle(ZK_SIM_MODULE, loaded, destroy_module);
    else
        destroy_module(loaded);
    return result;
}

CUresult cuModuleLoadData(CUmodule *handle, const void *image)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return load_module(handle, image);
}

CUresult cuModuleLoadFatBinary(CUmodule *handle, const void *image)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    return load_module(handle, image);
}

static bool uses_module(const zk_sim_operation *operation, const void *argument)
{
    const module *loaded = argument;
    for (uint32_t i = 0; i < loaded->code->ptx.variable_count; i++) {
        const zk_sim_allocation *variable = zk_sim_heap_find(loaded->variable_addresses[i]);
        if (variable && zk_sim_transfer_uses(&operation->transfer, variable->bytes, variable->size))
            return true;
    }
    return operation->launch.variable_addresses == loaded->variable_addresses;
}

CUresult cuModuleUnload(CUmodule handle)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    const module *loaded = zk_sim_find_handle(handle, ZK_SIM_MODULE, zk_sim_current);
    if (!loaded) return CUDA_ERROR_INVALID_HANDLE;
    const zk_sim_operation *user = zk_sim_find_operation(zk_sim_current, uses_module, loaded);
    if (user) return zk_sim_refuse(CUDA_ERROR_ILLEGAL_STATE, "the module is still in use by %s", user->name);
    zk_sim_close_handle(handle);
    return CUDA_SUCCESS;
}

/* A function's memory is its module's. */
static void forget_function(void *function)
{
    ((zk_sim_function *)function)->handle = NULL;
}

CUresult cuModuleGetFunction(CUfunction *function_handle, CUmodule handle, const char *name)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(function_handle));
    ZK_SIM_TRY(zk_sim_need(name));
    const module *loaded = zk_sim_find_handle(handle, ZK_SIM_MODULE, zk_sim_current);
    if (!loaded) return CUDA_ERROR_INVALID_HANDLE;
    const zk_ptx_module *ptx = &loaded->code->ptx;
    const zk_ptx_function *entry = zk_ptx_find_function(ptx, name);
    if (!entry || !entry->is_kernel) return CUDA_ERROR_NOT_FOUND;

    zk_sim_function *function = &loaded->functions[entry - ptx->functions];
    zk_ptx_kernel *kernel = function->kernel;
    if (!kernel->entry) zk_ptx_link(kernel, ptx, entry);
    if (kernel->shared_size > ZK_SIM_PLAIN_SHARED || kernel->const_size > ZK_SIM_CONST_BYTES)
        return zk_sim_refuse(CUDA_ERROR_INVALID_PTX,
                             "%s has %" PRIu64 " bytes of static shared and %" PRIu64 " of constant memory",
                             name, kernel->shared_size, kernel->const_size);
    if (!function->handle) {
        function->handle = zk_sim_open_handle(ZK_SIM_FUNCTION, function, forget_function);
        function->max_dynamic_shared = ZK_SIM_PLAIN_SHARED - (unsigned)kernel->shared_size;
    }
    *function_handle = function->handle;
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *pointer, size_t *size, CUmodule handle, const char *name)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_CONTEXT);
    ZK_SIM_TRY(zk_sim_need(name));
    const module *loaded = zk_sim_find_handle(handle, ZK_SIM_MODULE, zk_sim_current);
    if (!loaded) return CUDA_ERROR_INVALID_HANDLE;
    const zk_ptx_module *ptx = &loaded->code->ptx;
    for (uint32_t i = 0; i < ptx->variable_count; i++) {
        if (!loaded->variable_addresses[i] || strcmp(ptx->variables[i].name, name) != 0) continue;
        if (pointer) *pointer = loaded->variable_addresses[i];
        if (size) *size = ptx->variables[i].size;
        return CUDA_SUCCESS;
    }
    return CUDA_ERROR_NOT_FOUND;
}
