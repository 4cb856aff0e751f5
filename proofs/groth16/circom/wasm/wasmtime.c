#include "proofs/groth16/circom/wasm/wasmtime.h"

#include <ctype.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/memory.h"
#include "core/sys/text.h"
#include "proofs/groth16/circom/wasm/module.h"

#define LIBRARY "libwasmtime.so"

zk_wasmtime_table zk_wasmtime;

/* A library that lacks one of these settings was built without the feature. */
static const char *const turned_off[] = {
    /* circom needs none of these, and some would give a module state outside its memory. */
    "wasm_bulk_memory", "wasm_reference_types", "wasm_function_references", "wasm_gc", "wasm_exceptions",
    "wasm_threads", "wasm_simd", "wasm_relaxed_simd", "wasm_multi_memory", "wasm_memory64", "wasm_tail_call",
    "wasm_component_model_async", /* it needs reference types */
    /* Its threads would ignore -t. */
    "parallel_compilation",
    /* These slow the loading of a module, and serve nothing here. */
    "memory_init_cow", "native_unwind_info"};

#define SYMBOL(result, name, ...) {#name, &zk_wasmtime.name},

/* Gives the first name that is missing, or NULL. */
static const char *resolve(void *library)
{
    static const struct {
        const char *name;
        void *entry;
    } symbols[] = {ZK_WASMTIME_CALLS(SYMBOL)};

    for (size_t i = 0; i < ZK_COUNT_OF(symbols); i++) {
        void *address = dlsym(library, symbols[i].name);
        if (!address) return symbols[i].name;
        memcpy(symbols[i].entry, (const void *)&address, sizeof address);
    }
    return NULL;
}

wasm_engine_t *zk_wasmtime_new_engine(void)
{
    wasm_config_t *config = zk_wasmtime.wasm_config_new();
    zk_wasmtime.wasmtime_config_epoch_interruption_set(config, true);
    zk_wasmtime.wasmtime_config_memory_may_move_set(config, false);
    for (size_t i = 0; i < ZK_COUNT_OF(turned_off); i++) {
        char name[64];
        snprintf(name, sizeof name, "wasmtime_config_%s_set", turned_off[i]);
        void (*set)(wasm_config_t *, bool) =
            (void (*)(wasm_config_t *, bool))dlsym(zk_wasmtime.library, name);
        if (set) set(config, false);
    }
    return zk_wasmtime.wasm_engine_new_with_config(config);
}

/* The API has no call for the release. A serialised module names it, in a section of the ELF file that begins
 * with a zero, the length of the version and the version. Gives 0 if it does not. */
static unsigned release_in(const uint8_t *elf, size_t size)
{
    Elf64_Ehdr header;
    Elf64_Shdr names, section;
    if (size < sizeof header) return 0;
    memcpy(&header, elf, sizeof header);
    if (header.e_shoff > size || header.e_shnum > (size - header.e_shoff) / sizeof section ||
        header.e_shstrndx >= header.e_shnum)
        return 0;
    memcpy(&names, elf + header.e_shoff + header.e_shstrndx * sizeof section, sizeof names);
    for (size_t i = 0; i < header.e_shnum; i++) {
        memcpy(&section, elf + header.e_shoff + i * sizeof section, sizeof section);
        const uint64_t name = names.sh_offset + section.sh_name, at = section.sh_offset;
        if (name >= size || at > size - 5 ||
            !zk_starts_with((const char *)elf + name, size - name, ".wasmtime.engine"))
            continue;
        unsigned release = 0;
        for (size_t j = 0; j < zk_min(elf[at + 1], 3) && isdigit(elf[at + 2 + j]); j++)
            release = release * 10 + (elf[at + 2 + j] - '0');
        return release;
    }
    return 0;
}

/* The calls made up to here are the same in every release that has all our symbols. */
static unsigned find_release(wasm_engine_t *engine)
{
    wasmtime_module_t *empty = NULL;
    wasm_byte_vec_t elf = {0};
    wasmtime_error_t *error = zk_wasmtime.wasmtime_module_new(engine, (const uint8_t *)ZK_WASM_HEADER,
                                                              ZK_WASM_HEADER_BYTES, &empty);
    if (!error) error = zk_wasmtime.wasmtime_module_serialize(empty, &elf);
    const unsigned release = release_in((const uint8_t *)elf.data, elf.size);
    if (empty) zk_wasmtime.wasmtime_module_delete(empty);
    if (error)
        zk_wasmtime.wasmtime_error_delete(error);
    else
        zk_wasmtime.wasm_byte_vec_delete(&elf);
    return release;
}

/* Says in `why` what is wrong with a library that is there. None is ever closed, since even one that is
 * passed over may have installed its signal handlers. */
static bool try_library(const char *path, zk_error *why)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    struct link_map *loaded;
    if (!library || dlinfo(library, RTLD_DI_LINKMAP, (void *)&loaded) != 0) {
        if (path[0] == '/') zk_error_set(why, ZK_E_SETTING, "%s", dlerror());
        return false;
    }
    zk_wasmtime = (zk_wasmtime_table){.library = library, .path = loaded->l_name};
    const char *missing = resolve(library);
    wasm_engine_t *engine = missing ? NULL : zk_wasmtime_new_engine();
    const unsigned release = engine ? find_release(engine) : 0;
    if (release >= ZK_WASMTIME_OLDEST && release <= ZK_WASMTIME_NEWEST) {
        zk_wasmtime.engine = engine;
        zk_wasmtime.release = release;
        return true;
    }
    if (engine) zk_wasmtime.wasm_engine_delete(engine);
    if (missing)
        zk_error_set(why, ZK_E_SETTING, "%s has no %s", loaded->l_name, missing);
    else if (release)
        zk_error_set(why, ZK_E_SETTING, "%s is release %u", loaded->l_name, release);
    else
        zk_error_set(why, ZK_E_SETTING, "%s cannot compile on this machine", loaded->l_name);
    return false;
}

/* A program in a shared folder such as /tmp must not load what another user has put beside it. */
static bool try_carried(const char *from_program, zk_error *why)
{
    char program[PATH_MAX], path[PATH_MAX + 64];
    struct stat ours, library;
    if (!realpath("/proc/self/exe", program) || stat(program, &ours) != 0) return false;
    *strrchr(program, '/') = '\0';
    snprintf(path, sizeof path, "%s/%s/" LIBRARY, program, from_program);
    if (!realpath(path, program) || stat(program, &library) != 0) return false;
    if (library.st_uid == 0 || library.st_uid == ours.st_uid || library.st_uid == geteuid())
        return try_library(program, why);
    zk_error_set(why, ZK_E_SETTING, "%s belongs to another user", program);
    return false;
}

static zk_error outcome;

static void load_once(void)
{
    zk_error why = {.message = LIBRARY " was not found"};
    zk_memory_withhold_from_children(); /* modules are compiled in one */
    if (try_library(LIBRARY, &why) || try_carried("../lib/zkrig", &why) || try_carried("lib/zkrig", &why))
        return;
    zk_error_set(
        &outcome, ZK_E_SETTING,
        "running a .wasm needs wasmtime %d to %d, and %s; use one of zkrig's packages, or run "
        "scripts/build with pip installed, or put the folder of wasmtime's C library in LD_LIBRARY_PATH",
        ZK_WASMTIME_OLDEST, ZK_WASMTIME_NEWEST, why.message);
}

zk_status zk_wasmtime_load(zk_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    if (outcome.status != ZK_OK && err) *err = outcome;
    return outcome.status;
}

zk_status zk_wasmtime_fail(zk_error *err, zk_status status, const char *failure, wasmtime_error_t *error)
{
    wasm_byte_vec_t message;
    zk_wasmtime.wasmtime_error_message(error, &message);
    /* Its causes come on indented lines. */
    size_t length = 0;
    for (size_t i = 0; i < message.size; i++) {
        const bool is_space = isspace((unsigned char)message.data[i]);
        if (!is_space || (length > 0 && message.data[length - 1] != ' '))
            message.data[length++] = (char)(is_space ? ' ' : message.data[i]);
    }
    char text[256];
    zk_error_set(err, status, "%s: %s", failure, zk_escape(text, sizeof text, message.data, length));
    zk_wasmtime.wasm_byte_vec_delete(&message);
    zk_wasmtime.wasmtime_error_delete(error);
    return status;
}
