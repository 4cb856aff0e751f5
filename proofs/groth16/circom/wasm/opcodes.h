/* The few codes of WebAssembly's binary format that are read or written here. */
#pragma once

enum {
    SECTION_CUSTOM,
    SECTION_TYPE,
    SECTION_IMPORT,
    SECTION_FUNCTION,
    SECTION_TABLE,
    SECTION_MEMORY,
    SECTION_GLOBAL,
    SECTION_EXPORT,
    SECTION_START,
    SECTION_ELEMENT,
    SECTION_CODE,
    SECTION_DATA,
    SECTION_COUNT,
};

enum { KIND_FUNCTION = 0, KIND_MEMORY = 2 };

enum { TYPE_NONE = 0x40, TYPE_FUNCTION = 0x60, TYPE_FUNCREF = 0x70, TYPE_I64 = 0x7e, TYPE_I32 = 0x7f };

enum {
    OP_IF = 0x04,
    OP_END = 0x0b,
    OP_RETURN = 0x0f,
    OP_CALL = 0x10,
    OP_LOCAL_GET = 0x20,
    OP_LOCAL_SET = 0x21,
    OP_I32_LOAD = 0x28,
    OP_I64_LOAD = 0x29,
    OP_I32_STORE = 0x36,
    OP_I64_STORE = 0x37,
    OP_I32_CONST = 0x41,
    OP_I64_CONST = 0x42,
    OP_I32_LT_S = 0x48,
    OP_I32_GE_S = 0x4e,
    OP_I64_EQZ = 0x50,
    OP_I32_ADD = 0x6a,
    OP_I32_MUL = 0x6c,
    OP_I32_DIV_U = 0x6e,
    OP_I32_REM_U = 0x70,
    OP_I32_OR = 0x72,
    OP_I64_OR = 0x84,
    OP_I64_SHR_U = 0x88,
    OP_I64_EXTEND_U = 0xad,
};
