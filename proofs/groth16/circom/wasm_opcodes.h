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
    OP_END = 0x0b,
    OP_CALL = 0x10,
    OP_LOCAL_GET = 0x20,
    OP_I32_STORE = 0x36,
    OP_I32_CONST = 0x41,
};
