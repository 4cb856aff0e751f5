/* wasmtime's C API, found at run time. These are our own declarations of the few calls that we make, which
 * hold for the releases named below; a library of any other release is passed over. */
#pragma once

#include "core/sys/error.h"

#define ZK_WASMTIME_OLDEST 36
#define ZK_WASMTIME_NEWEST 51

typedef struct wasm_config_t wasm_config_t;
typedef struct wasm_engine_t wasm_engine_t;
typedef struct wasm_functype_t wasm_functype_t;
typedef struct wasm_trap_t wasm_trap_t;
typedef struct wasm_valtype_t wasm_valtype_t;
typedef struct wasmtime_caller wasmtime_caller_t;
typedef struct wasmtime_context wasmtime_context_t;
typedef struct wasmtime_error wasmtime_error_t;
typedef struct wasmtime_linker wasmtime_linker_t;
typedef struct wasmtime_module wasmtime_module_t;
typedef struct wasmtime_store wasmtime_store_t;

typedef struct {
    size_t size;
    char *data;
} wasm_byte_vec_t;

typedef struct {
    size_t size;
    wasm_valtype_t **data;
} wasm_valtype_vec_t;

typedef union {
    int32_t i32;
    uint64_t whole[2];
} wasmtime_val_raw_t;

/* An instance, a function or a memory. Only wasmtime looks inside, and it uses at most 24 bytes. */
typedef struct {
    uint64_t opaque[8];
} wasmtime_handle;

typedef struct {
    uint8_t kind;
    wasmtime_handle of;
} wasmtime_extern_t;

enum { WASM_I32 = 0 };
enum { WASMTIME_UPDATE_DEADLINE_CONTINUE = 0 };
enum { WASMTIME_EXTERN_FUNC = 0, WASMTIME_EXTERN_MEMORY = 3 };
enum {
    WASMTIME_TRAP_CODE_STACK_OVERFLOW = 0,
    WASMTIME_TRAP_CODE_MEMORY_OUT_OF_BOUNDS = 1,
    WASMTIME_TRAP_CODE_INTEGER_DIVISION_BY_ZERO = 7,
    WASMTIME_TRAP_CODE_UNREACHABLE_CODE_REACHED = 9,
};

typedef wasm_trap_t *wasmtime_host_fn(void *data, wasmtime_caller_t *caller, wasmtime_val_raw_t *values,
                                      size_t count);
typedef wasmtime_error_t *wasmtime_epoch_fn(const wasmtime_context_t *context, void *data,
                                            uint64_t *ticks_to_next, uint8_t *update_kind);
typedef void wasmtime_finalizer(void *data);

/* clang-format off */
#define ZK_WASMTIME_CALLS(CALL)                                                                              \
    CALL(void, wasm_byte_vec_delete, wasm_byte_vec_t *)                                                      \
    CALL(wasm_config_t *, wasm_config_new, void)                                                             \
    CALL(void, wasm_engine_delete, wasm_engine_t *)                                                          \
    CALL(wasm_engine_t *, wasm_engine_new_with_config, wasm_config_t *)                                      \
    CALL(void, wasm_functype_delete, wasm_functype_t *)                                                      \
    CALL(wasm_functype_t *, wasm_functype_new, wasm_valtype_vec_t *, wasm_valtype_vec_t *)                   \
    CALL(void, wasm_trap_delete, wasm_trap_t *)                                                              \
    CALL(wasm_valtype_t *, wasm_valtype_new, uint8_t)                                                        \
    CALL(void, wasm_valtype_vec_new, wasm_valtype_vec_t *, size_t, wasm_valtype_t *const *)                  \
    CALL(void, wasmtime_config_epoch_interruption_set, wasm_config_t *, bool)                                \
    CALL(void, wasmtime_config_memory_may_move_set, wasm_config_t *, bool)                                   \
    CALL(void, wasmtime_context_set_epoch_deadline, wasmtime_context_t *, uint64_t)                          \
    CALL(void, wasmtime_engine_increment_epoch, const wasm_engine_t *)                                       \
    CALL(void, wasmtime_error_delete, wasmtime_error_t *)                                                    \
    CALL(void, wasmtime_error_message, const wasmtime_error_t *, wasm_byte_vec_t *)                          \
    CALL(wasmtime_error_t *, wasmtime_error_new, const char *)                                               \
    CALL(wasmtime_error_t *, wasmtime_func_call_unchecked, wasmtime_context_t *, const wasmtime_handle *,    \
         wasmtime_val_raw_t *, size_t, wasm_trap_t **)                                                       \
    CALL(bool, wasmtime_instance_export_get, wasmtime_context_t *, const wasmtime_handle *, const char *,    \
         size_t, wasmtime_extern_t *)                                                                        \
    CALL(wasmtime_error_t *, wasmtime_linker_define_func_unchecked, wasmtime_linker_t *, const char *,       \
         size_t, const char *, size_t, const wasm_functype_t *, wasmtime_host_fn *, void *,                  \
         wasmtime_finalizer *)                                                                               \
    CALL(void, wasmtime_linker_delete, wasmtime_linker_t *)                                                  \
    CALL(wasmtime_error_t *, wasmtime_linker_instantiate, const wasmtime_linker_t *, wasmtime_context_t *,   \
         const wasmtime_module_t *, wasmtime_handle *, wasm_trap_t **)                                       \
    CALL(wasmtime_linker_t *, wasmtime_linker_new, wasm_engine_t *)                                          \
    CALL(uint8_t *, wasmtime_memory_data, wasmtime_context_t *, const wasmtime_handle *)                     \
    CALL(size_t, wasmtime_memory_data_size, const wasmtime_context_t *, const wasmtime_handle *)             \
    CALL(void, wasmtime_module_delete, wasmtime_module_t *)                                                  \
    CALL(wasmtime_error_t *, wasmtime_module_deserialize, wasm_engine_t *, const uint8_t *, size_t,          \
         wasmtime_module_t **)                                                                               \
    CALL(wasmtime_error_t *, wasmtime_module_new, wasm_engine_t *, const uint8_t *, size_t,                  \
         wasmtime_module_t **)                                                                               \
    CALL(wasmtime_error_t *, wasmtime_module_serialize, const wasmtime_module_t *, wasm_byte_vec_t *)        \
    CALL(wasmtime_context_t *, wasmtime_store_context, wasmtime_store_t *)                                   \
    CALL(void, wasmtime_store_delete, wasmtime_store_t *)                                                    \
    CALL(void, wasmtime_store_epoch_deadline_callback, wasmtime_store_t *, wasmtime_epoch_fn *, void *,      \
         wasmtime_finalizer *)                                                                               \
    CALL(void, wasmtime_store_limiter, wasmtime_store_t *, int64_t, int64_t, int64_t, int64_t, int64_t)      \
    CALL(wasmtime_store_t *, wasmtime_store_new, wasm_engine_t *, void *, wasmtime_finalizer *)              \
    CALL(bool, wasmtime_trap_code, const wasm_trap_t *, uint8_t *)                                           \
    CALL(wasm_trap_t *, wasmtime_trap_new, const char *, size_t)
/* clang-format on */

#define ZK_WASMTIME_ENTRY(result, name, ...) result (*(name))(__VA_ARGS__);
typedef struct {
    void *library;
    const char *path;
    unsigned release;
    wasm_engine_t *engine; /* the one that runs every module */
    ZK_WASMTIME_CALLS(ZK_WASMTIME_ENTRY)
} zk_wasmtime_table;
#undef ZK_WASMTIME_ENTRY

/* Whole once zk_wasmtime_load has succeeded. */
extern zk_wasmtime_table zk_wasmtime;

/* Takes the system's libwasmtime.so, or else the one in lib/zkrig beside the program or its folder. The first
 * call decides, and the process may fork afterwards. wasmtime installs handlers for SIGSEGV, SIGILL and
 * SIGFPE, which pass on any fault that is not a module's. Fails:  ZK_E_SETTING, with the remedy. */
zk_status zk_wasmtime_load(zk_error *err);

/* An engine that takes only the first version of WebAssembly, starts no thread, and never moves a memory. Its
 * code stops at each new epoch. Gives NULL if wasmtime cannot run on this processor. */
wasm_engine_t *zk_wasmtime_new_engine(void);

/* Deletes the error, and gives `status` with the message "failure: wasmtime's words". */
zk_status zk_wasmtime_fail(zk_error *err, zk_status status, const char *failure, wasmtime_error_t *error);
