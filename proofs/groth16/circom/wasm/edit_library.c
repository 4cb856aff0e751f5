/* Edits circom's library of field arithmetic. Products, inverses and powers go to our own field code, which
 * has limbs of 64 bits to its 32. The other edits keep small values in their short form, where the library is
 * fast. */
#include "proofs/groth16/circom/wasm/edits.h"

/* Room for two elements, after a request's words. */
#define FIRST_COPY (ZK_WASM_REQUEST_ADDRESS + 16)
#define SECOND_COPY (FIRST_COPY + 40)

/* `p` is the number of a parameter, which points to a zk_wasm_element. */
#define GET(p) OP_LOCAL_GET, p
#define LOAD32(p, offset) GET(p), OP_I32_LOAD, 0, offset
#define LOAD64(p, offset) GET(p), OP_I64_LOAD, 0, offset
#define STORE64(offset) OP_I64_STORE, 0, offset
#define IF(...) OP_IF, TYPE_NONE, __VA_ARGS__, OP_END

#define SHORT_VALUE(p) LOAD32(p, 0)
#define FLAGS(p) LOAD32(p, 4)
#define SIGN_IS_CLEAR CONST(0), OP_I32_GE_S     /* of flags, that the element is short */
#define STORE_SHORT OP_I64_EXTEND_U, STORE64(0) /* which clears the flags too */

#define ON_HOST(code, a, b, result) \
    REQUEST_WORD(0, GET(a)), REQUEST_WORD(1, GET(b)), REQUEST_WORD(2, GET(result)), REQUEST(code)

/* The library makes a short operand long in place whenever the other is long. Once that befalls the constant
 * 1, every loop counts in 256 bits. So it is given a copy. */
#define SPARE(p, copy) \
    FLAGS(p), SIGN_IS_CLEAR, IF(CONST(copy), SHORT_VALUE(p), STORE_SHORT, CONST(copy), OP_LOCAL_SET, p)
#define SPARE_BOTH(a, b) SPARE(a, FIRST_COPY), SPARE(b, SECOND_COPY)

/* Makes a long result short if it is below 2^31. Needs a result that is not in Montgomery form. */
#define SHORTEN(p)                                                                                           \
    FLAGS(p), CONST(0), OP_I32_LT_S,                                                                         \
        IF(LOAD64(p, 8), OP_I64_CONST, 31, OP_I64_SHR_U, LOAD64(p, 16), OP_I64_OR, LOAD64(p, 24), OP_I64_OR, \
           LOAD64(p, 32), OP_I64_OR, OP_I64_EQZ, IF(GET(p), LOAD64(p, 8), STORE64(0)))

/* For f(result, a, b), where both are short and neither is negative. Division by zero traps, as it did. */
#define SHORT_CASE(operation)                                                                           \
    FLAGS(1), FLAGS(2), OP_I32_OR, SHORT_VALUE(1), OP_I32_OR, SHORT_VALUE(2), OP_I32_OR, SIGN_IS_CLEAR, \
        IF(GET(0), SHORT_VALUE(1), SHORT_VALUE(2), operation, STORE_SHORT, OP_RETURN)

/* All the loads go first, so that none waits for a store that might overlap it. */
#define WORD(offset) GET(0), LOAD64(1, offset)
#define COPY                                                                                          \
    WORD(32), WORD(24), WORD(16), WORD(8), WORD(0), STORE64(0), STORE64(8), STORE64(16), STORE64(24), \
        STORE64(32)

/* By a function's place in the library. */
static const struct {
    zk_wasm_code instead, before, after;
} edits[ZK_WASM_LIBRARY_FUNCTIONS] = {
    [15] = {.instead = CODE(ON_HOST(ZK_WASM_INVERT, 0, 0, 2))},   /* Fr_int_inverseMod, always by the prime */
    [20] = {.instead = CODE(ON_HOST(ZK_WASM_MULTIPLY, 0, 1, 2))}, /* Fr_F1m_mul */
    [21] = {.instead = CODE(ON_HOST(ZK_WASM_MULTIPLY, 0, 0, 1))}, /* Fr_F1m_square */
    [24] = {.instead = CODE(ON_HOST(ZK_WASM_FROM_MONTGOMERY, 0, 0, 1))}, /* Fr_F1m_fromMontgomery */
    [30] = {.instead = CODE(ON_HOST(ZK_WASM_POWER, 0, 1, 3))},           /* Fr_F1m_exp, always of 32 bytes */
    [ZK_WASM_FR_COPY] = {.instead = CODE(COPY)},                         /* Fr_copy */
    [43] = {.before = CODE(FLAGS(0), SIGN_IS_CLEAR, IF(SHORT_VALUE(0), OP_RETURN))}, /* Fr_toInt */
    [46] = {.before = CODE(SPARE_BOTH(0, 1))},                                       /* Fr_eqR */
    [47] = {.before = CODE(SPARE_BOTH(0, 1))},                                       /* Fr_gtR */
    [52] = {.before = CODE(SHORT_CASE(OP_I32_LT_S))},                                /* Fr_lt */
    [55] = {.before = CODE(SHORT_CASE(OP_I32_DIV_U), SPARE_BOTH(1, 2)),
            .after = CODE(SHORTEN(0))}, /* Fr_idiv */
    [56] = {.before = CODE(SHORT_CASE(OP_I32_REM_U), SPARE_BOTH(1, 2)),
            .after = CODE(SHORTEN(0))},                                   /* Fr_mod */
    [57] = {.before = CODE(SPARE(1, FIRST_COPY))},                        /* Fr_inv */
    [59] = {.before = CODE(SPARE_BOTH(1, 2))},                            /* Fr_pow */
    [66] = {.before = CODE(SPARE(1, FIRST_COPY))},                        /* Fr_rawshl */
    [71] = {.before = CODE(SPARE_BOTH(1, 2)), .after = CODE(SHORTEN(0))}, /* Fr_band */
    [73] = {.before = CODE(SPARE_BOTH(1, 2))},                            /* Fr_bor */
    [75] = {.before = CODE(SPARE_BOTH(1, 2))},                            /* Fr_bxor */
};

/* A body is a count of locals, two bytes for each, the instructions, and `end`. */
uint8_t *zk_wasm_edit_library(uint8_t *out, zk_wasm_code body, uint32_t function)
{
    if (body.size == 0) return out;
    const size_t locals = zk_min(1 + 2 * (size_t)body.bytes[0], body.size - 1);
    const zk_wasm_code own = {body.bytes + locals, body.size - 1 - locals};
    out = mempcpy(out, body.bytes, locals);
    out = zk_wasm_put(out, edits[function].before);
    out = zk_wasm_put(out, edits[function].instead.size ? edits[function].instead : own);
    out = zk_wasm_put(out, edits[function].after);
    *out++ = OP_END;
    return out;
}
