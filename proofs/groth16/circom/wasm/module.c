#include "proofs/groth16/circom/wasm/module.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"

/* circom writes about 20 types and 20 exports. For each instance of a template it writes two functions, a
 * slot in the table and a segment. */
#define MAX_SECTIONS 1024
#define MAX_TYPES 1024
#define MAX_EXPORTS 1024
#define MAX_FUNCTIONS 500000
#define MAX_PAGES 65536

#define NOT_CIRCOM "the module is not a witness generator from circom 2: "

const zk_wasm_function zk_wasm_imports[] = {
    [ZK_WASM_EXCEPTION_HANDLER] = {"exceptionHandler", 1, 0},
    [ZK_WASM_PRINT_ERROR] = {"printErrorMessage", 0, 0},
    [ZK_WASM_LOG_TEXT] = {"writeBufferMessage", 0, 0},
    [ZK_WASM_LOG_VALUE] = {"showSharedRWMemory", 0, 0},
};

const zk_wasm_function zk_wasm_exports[] = {
    [ZK_WASM_INIT] = {"init", 1, 0},
    [ZK_WASM_SET_INPUT] = {"setInputSignal", 3, 0},
    [ZK_WASM_MESSAGE_CHAR] = {"getMessageChar", 0, 1},
    [ZK_WASM_VERSION] = {"getVersion", 0, 1},
    [ZK_WASM_FIELD_WORDS] = {"getFieldNumLen32", 0, 1},
    [ZK_WASM_SHARED_BUFFER] = {"getSharedRWMemoryStart", 0, 1},
    [ZK_WASM_WIRE_COUNT] = {"getWitnessSize", 0, 1},
    [ZK_WASM_INPUT_COUNT] = {"getInputSize", 0, 1},
};

typedef struct {
    uint32_t parameters, results;
    bool has_other_than_i32;
} signature;

typedef struct {
    zk_wasm_reader *reader;
    zk_wasm_module *module;
    uint32_t type_count;
    signature types[MAX_TYPES];
    uint32_t exported[ZK_WASM_EXPORT_COUNT]; /* indices of functions; 0, which is an import's, for none */
} parser;

static void *allocate(zk_wasm_reader *reader, uint32_t count, size_t size)
{
    void *items = calloc((size_t)count + 1, size);
    if (!items) zk_wasm_fail(reader, ZK_E_NOMEM, "the system has no memory to read the module");
    return items;
}

/* Gives `count` for a name that is not in the list. */
static size_t find_function(const zk_wasm_function *list, size_t count, const char *name)
{
    size_t i = 0;
    while (i < count && strcmp(list[i].name, name) != 0) i++;
    return i;
}

static void read_header(zk_wasm_reader *reader)
{
    const uint64_t size = reader->file->size;
    if (size > ZK_WASM_MAX_BYTES)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module has %s; the limit is %s", zk_bytes_text(size).text,
                     zk_bytes_text(ZK_WASM_MAX_BYTES).text);
    zk_wasm_enter(reader, (zk_wasm_range){0, size});
    for (size_t i = 0; i < ZK_WASM_HEADER_BYTES; i++)
        if (zk_wasm_read_byte(reader) != (uint8_t)ZK_WASM_HEADER[i])
            zk_wasm_fail(reader, ZK_E_INPUT, "it is not a WebAssembly module of version 1");
}

/* Gives whether there is a section of a later version. Those and the custom ones are passed over. */
static bool find_sections(zk_wasm_range *sections, zk_wasm_reader *reader)
{
    bool has_unknown = false;
    for (unsigned count = 0, last = 0; reader->status == ZK_OK && reader->at < reader->end; count++) {
        const uint8_t id = zk_wasm_read_byte(reader);
        const zk_wasm_range section = zk_wasm_read_range(reader);
        zk_wasm_require(reader, count < MAX_SECTIONS);
        has_unknown |= id >= SECTION_COUNT;
        if (id == SECTION_CUSTOM || id >= SECTION_COUNT) continue;
        zk_wasm_require(reader, id > last && section.bytes > 0);
        sections[last = id] = section;
    }
    return has_unknown;
}

/* Enters a section, and gives the number of its items. */
static uint32_t enter_section(const parser *p, unsigned id, uint32_t most, const char *what)
{
    zk_wasm_enter(p->reader, p->module->sections[id]);
    return p->module->sections[id].bytes ? zk_wasm_read_count(p->reader, most, what) : 0;
}

static uint32_t read_value_types(zk_wasm_reader *reader, signature *type)
{
    const uint32_t count = zk_wasm_read_count(reader, 1000, "parameters or results in a function");
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t value_type = zk_wasm_read_byte(reader);
        zk_wasm_require(reader, value_type >= 0x6f && value_type <= TYPE_I32); /* those of one byte */
        type->has_other_than_i32 |= value_type != TYPE_I32;
    }
    return count;
}

static void read_types(parser *p)
{
    p->type_count = enter_section(p, SECTION_TYPE, MAX_TYPES, "types");
    for (signature *type = p->types; type < p->types + p->type_count; type++) {
        zk_wasm_require(p->reader, zk_wasm_read_byte(p->reader) == TYPE_FUNCTION);
        type->parameters = read_value_types(p->reader, type);
        type->results = read_value_types(p->reader, type);
    }
}

/* Calls into and out of a module are unchecked, and rely on this. */
static void check_type(const parser *p, uint32_t index, const zk_wasm_function *function)
{
    const signature *type = index < p->type_count ? &p->types[index] : NULL;
    if (!type || type->has_other_than_i32 || type->parameters != function->parameters ||
        type->results != function->results)
        zk_wasm_fail(p->reader, ZK_E_INPUT, NOT_CIRCOM "its %s has the wrong type", function->name);
}

static void read_imports(const parser *p)
{
    zk_wasm_reader *reader = p->reader;
    bool has_handler = false;
    p->module->import_count = enter_section(p, SECTION_IMPORT, UINT32_MAX, "imports");
    for (uint32_t i = 0; i < p->module->import_count && reader->status == ZK_OK; i++) {
        const zk_wasm_name from = zk_wasm_read_name(reader), name = zk_wasm_read_name(reader);
        const uint8_t kind = zk_wasm_read_byte(reader);
        const size_t known = find_function(zk_wasm_imports, ZK_WASM_IMPORT_COUNT, name.text);
        if (strcmp(from.text, "env") == 0 && kind == KIND_MEMORY) {
            zk_wasm_fail(reader, ZK_E_INPUT,
                         "the module imports its memory, as those of circom 1 do; compile the circuit with "
                         "circom 2, or make its witness elsewhere");
        } else if (strcmp(from.text, ZK_WASM_IMPORTS_FROM) != 0 || known == ZK_WASM_IMPORT_COUNT ||
                   kind != KIND_FUNCTION) {
            zk_wasm_fail(
                reader, ZK_E_INPUT, "the module imports %s.%s, and may import only circom 2's functions",
                zk_excerpt(from.text, strlen(from.text)).text, zk_excerpt(name.text, strlen(name.text)).text);
        } else {
            zk_wasm_require(reader, i < ZK_WASM_IMPORT_COUNT);
            check_type(p, zk_wasm_read_u32(reader), &zk_wasm_imports[known]);
        }
        if (known != ZK_WASM_EXCEPTION_HANDLER) continue;
        p->module->exception_handler = i;
        has_handler = true;
    }
    if (!has_handler) zk_wasm_fail(reader, ZK_E_INPUT, NOT_CIRCOM "it does not import exceptionHandler");
}

/* Gives the least size of a table or a memory. */
static uint32_t read_limits(zk_wasm_reader *reader, uint32_t most, const char *what)
{
    const uint8_t has_maximum = zk_wasm_read_byte(reader); /* other bits mean shared, or 64 bits wide */
    const uint32_t least = zk_wasm_read_u32(reader);
    zk_wasm_require(reader, has_maximum <= 1);
    if (least > most)
        zk_wasm_fail(reader, ZK_E_INPUT, "the module has %u %s; the limit is %u", least, what, most);
    return least;
}

static void read_table_and_memory(const parser *p)
{
    if (enter_section(p, SECTION_TABLE, 1, "tables")) {
        zk_wasm_require(p->reader, zk_wasm_read_byte(p->reader) == TYPE_FUNCREF);
        read_limits(p->reader, MAX_FUNCTIONS, "slots in its table");
    }
    if (!enter_section(p, SECTION_MEMORY, 1, "memories"))
        zk_wasm_fail(p->reader, ZK_E_INPUT, NOT_CIRCOM "it has no memory");
    p->module->memory_bytes =
        (uint64_t)read_limits(p->reader, MAX_PAGES, "pages of memory") * ZK_WASM_PAGE_BYTES;
}

static void read_exports(parser *p)
{
    zk_wasm_reader *reader = p->reader;
    bool has_memory = false;
    for (uint32_t left = enter_section(p, SECTION_EXPORT, MAX_EXPORTS, "exports"); left > 0; left--) {
        const zk_wasm_name name = zk_wasm_read_name(reader);
        const uint8_t kind = zk_wasm_read_byte(reader);
        const uint32_t index = zk_wasm_read_u32(reader);
        const size_t known = find_function(zk_wasm_exports, ZK_WASM_EXPORT_COUNT, name.text);
        has_memory |= kind == KIND_MEMORY && strcmp(name.text, "memory") == 0;
        if (kind == KIND_FUNCTION && known < ZK_WASM_EXPORT_COUNT) p->exported[known] = index;
    }
    if (!has_memory) zk_wasm_fail(reader, ZK_E_INPUT, NOT_CIRCOM "it does not export its memory");
    for (size_t i = 0; i < ZK_WASM_EXPORT_COUNT; i++)
        if (p->exported[i] < p->module->import_count)
            zk_wasm_fail(reader, ZK_E_INPUT, NOT_CIRCOM "it does not export %s", zk_wasm_exports[i].name);
}

static void read_functions(const parser *p)
{
    zk_wasm_module *module = p->module;
    const uint32_t count = enter_section(p, SECTION_FUNCTION, MAX_FUNCTIONS, "functions");
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t type = zk_wasm_read_u32(p->reader);
        for (size_t j = 0; j < ZK_WASM_EXPORT_COUNT; j++)
            if (p->exported[j] == module->import_count + i) check_type(p, type, &zk_wasm_exports[j]);
    }
    for (size_t i = 0; i < ZK_WASM_EXPORT_COUNT; i++)
        zk_wasm_require(p->reader, p->exported[i] - module->import_count < count);

    zk_wasm_require(p->reader, enter_section(p, SECTION_CODE, MAX_FUNCTIONS, "functions") == count);
    module->bodies = allocate(p->reader, count, sizeof *module->bodies);
    while (module->body_count < count && p->reader->status == ZK_OK)
        module->bodies[module->body_count++] = zk_wasm_read_range(p->reader);
    zk_wasm_require(p->reader, p->reader->at == p->reader->end);
}

static void read_constants(const parser *p)
{
    for (size_t i = ZK_WASM_CALLED_COUNT; i < ZK_WASM_EXPORT_COUNT && p->reader->status == ZK_OK; i++) {
        zk_wasm_enter(p->reader, p->module->bodies[p->exported[i] - p->module->import_count]);
        const uint32_t locals = zk_wasm_read_u32(p->reader);
        if (locals != 0 || zk_wasm_read_byte(p->reader) != OP_I32_CONST)
            zk_wasm_fail(p->reader, ZK_E_INPUT, NOT_CIRCOM "its %s is not a constant",
                         zk_wasm_exports[i].name);
        p->module->constants[i] = zk_wasm_read_constant(p->reader);
    }
}

static void read_segments(const parser *p)
{
    zk_wasm_reader *reader = p->reader;
    zk_wasm_module *module = p->module;
    const uint32_t count = enter_section(p, SECTION_DATA, MAX_FUNCTIONS, "data segments");
    module->segments = allocate(reader, count, sizeof *module->segments);
    while (module->segment_count < count && reader->status == ZK_OK) {
        zk_wasm_segment *segment = &module->segments[module->segment_count++];
        zk_wasm_require(reader, zk_wasm_read_u32(reader) == 0); /* active, in the first memory */
        zk_wasm_require(reader, zk_wasm_read_byte(reader) == OP_I32_CONST);
        segment->address = zk_wasm_read_constant(reader);
        segment->data = zk_wasm_read_range(reader);
        zk_wasm_require(reader, segment->address + segment->data.bytes <= module->memory_bytes);
    }
    zk_wasm_require(reader, reader->at == reader->end);
}

void zk_wasm_module_read(zk_wasm_module *out, zk_wasm_reader *reader)
{
    *out = (zk_wasm_module){0};
    parser p = {.reader = reader, .module = out};
    read_header(reader);
    const bool has_unknown_section = find_sections(out->sections, reader);
    read_types(&p);
    if (out->sections[SECTION_IMPORT].bytes) read_imports(&p); /* first, as they say most about a stranger */
    if (!out->sections[SECTION_IMPORT].bytes || !out->sections[SECTION_DATA].bytes)
        zk_wasm_fail(reader, ZK_E_INPUT,
                     "the module has no imports or no data: it is cut short, or not circom 2's");
    if (has_unknown_section || out->sections[SECTION_GLOBAL].bytes || out->sections[SECTION_START].bytes)
        zk_wasm_fail(reader, ZK_E_INPUT,
                     NOT_CIRCOM "it has globals, a start function, or a section of a later WebAssembly");
    read_table_and_memory(&p);
    read_exports(&p);
    read_functions(&p);
    read_constants(&p);
    read_segments(&p);
}

void zk_wasm_module_destroy(zk_wasm_module *module)
{
    free(module->bodies);
    free(module->segments);
}
