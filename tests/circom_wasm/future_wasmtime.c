/* Stands in for a system's wasmtime of release 99. Any call but those that find the release aborts, as one
 * whose arguments had changed might. */
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "proofs/groth16/circom/wasm/wasmtime.h"

#define NAMES "\0.wasmtime.engine"

static struct image {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2];
    char engine[8], names[sizeof NAMES];
} image = {
    {.e_shoff = offsetof(struct image, sections), .e_shnum = 2},
    {{.sh_offset = offsetof(struct image, names)},
     {.sh_name = 1, .sh_offset = offsetof(struct image, engine)}},
    {0, 2, '9', '9'},
    NAMES,
};

static void *serve(const char *name, void *second_argument)
{
    static const char *const harmless[] = {"_config_", "wasm_engine_", "_vec_delete", "_module_delete"};
    if (strcmp(name, "wasmtime_module_new") == 0) return NULL;
    if (strcmp(name, "wasmtime_module_serialize") == 0) {
        *(wasm_byte_vec_t *)second_argument = (wasm_byte_vec_t){sizeof image, (char *)&image};
        return NULL;
    }
    for (size_t i = 0; i < ZK_COUNT_OF(harmless); i++)
        if (strstr(name, harmless[i])) return &image;
    abort();
}

#define STAND_IN(result, name, ...)                                    \
    __attribute__((visibility("default"))) void *name(void *, void *); \
    void *name(void *first, void *second)                              \
    {                                                                  \
        (void)first;                                                   \
        return serve(#name, second);                                   \
    }

ZK_WASMTIME_CALLS(STAND_IN)
