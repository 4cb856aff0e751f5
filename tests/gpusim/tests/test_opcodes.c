/* Each opcode at its edges. The expected values follow from the definitions in the PTX manual, and
 * NVIDIA's assembler confirms that every case is valid PTX. */
#include "tests/gpusim/tests/rig.h"

#include <inttypes.h>
#include <stdio.h>

#define ONES UINT64_MAX
#define TOP (UINT64_C(1) << 63)
#define FLAG "; addc.u32 d, 0, 0"
#define P_TO_D "; selp.u32 d, 1, 0, p"

/* The inputs are in A, B and C, and their low halves in a, b and c. The result is d | D. */
typedef struct {
    const char *ptx;
    uint64_t a, b, c, expected;
} example;

static const example arithmetic[] = {
    {"add.u32 d, a, b", 0xffffffff, 2, 0, 1},
    {"add.s64 D, A, -3", 1, 0, 0, ONES - 1},
    {"add.sat.s32 d, a, b", 0x7fffffff, 1, 0, 0x7fffffff},
    {"sub.sat.s32 d, a, b", 0x80000000, 1, 0, 0x80000000},
    {"sub.u32 d, a, b", 1, 2, 0, 0xffffffff},
    {"mul.lo.u32 d, a, b", 0xffffffff, 0xffffffff, 0, 1},
    {"mul.hi.u32 d, a, b", 0xffffffff, 0xffffffff, 0, 0xfffffffe},
    {"mul.hi.s32 d, a, b", 0xffffffff, 2, 0, 0xffffffff},
    {"mul.hi.u64 D, A, B", ONES, ONES, 0, ONES - 1},
    {"mul.hi.s64 D, A, B", TOP, 4, 0, ONES - 1},
    {"mul.wide.u32 D, a, b", 0xffffffff, 0xffffffff, 0, 0xfffffffe00000001},
    {"mul.wide.s32 D, a, b", 0xffffffff, 2, 0, ONES - 1},
    {"cvt.u16.u32 g, a; mul.wide.s16 d, g, 3", 0x1ffff, 0, 0, 0xfffffffd},
    {"cvt.u16.u32 g, a; mul.hi.u16 h, g, g; cvt.u32.u16 d, h", 0xffff, 0, 0, 0xfffe},
    {"mad.lo.s32 d, a, b, c", 0xffffffff, 5, 7, 2},
    {"mad.hi.u32 d, a, b, c", 0x80000000, 6, 0xffffffff, 2},
    {"mad.wide.s32 D, a, b, C", 0xffffffff, 1, 0x100000000, 0xffffffff},
    {"mul24.lo.u32 d, a, b", 0xff000003, 5, 0, 15},
    {"mul24.hi.u32 d, a, b", 0xffffff, 0xffffff, 0, 0xfffffe00},
    {"mul24.lo.s32 d, a, b", 0xffffff, 5, 0, 0xfffffffb},
    {"mad24.lo.u32 d, a, b, c", 0x1000002, 3, 1, 7},
    {"mad24.hi.s32 d, a, b, c", 0x800000, 2, 1, 0xffffff01},
    {"mul.rz.f32 d, a, 0f3f400000", 5, 0, 0, 3}, /* a subnormal, times 3 / 4 */
    {"mul.rz.f32 d, a, b", 0xbfc00001, 0x3fc00001, 0, 0xc0100001},
    {"mul.rz.f32 d, a, b", 0x7f000000, 0x7f000000, 0, 0x7f7fffff},
    {"mov.f32 d, 0f3F800000", 0, 0, 0, 0x3f800000},
    {"sad.s32 d, a, b, c", 0xffffffff, 2, 10, 13},
    {"div.s32 d, a, b", 0xfffffff9, 2, 0, 0xfffffffd},
    {"div.u32 d, a, b", 0xfffffff9, 2, 0, 0x7ffffffc},
    {"div.s64 D, A, B", TOP, ONES, 0, TOP},
    {"div.u32 c, a, b; rem.u32 c, c, b; and.b32 d, c, b", 7, 0, 0, 0},
    {"rem.s32 d, a, b", 0xfffffff9, 2, 0, 0xffffffff},
    {"rem.u64 D, A, B", ONES, 10, 0, 5},
    {"abs.s32 d, a", 0xfffffffb, 0, 0, 5},
    {"abs.s32 d, a", 0x80000000, 0, 0, 0x80000000},
    {"neg.s64 D, A", 1, 0, 0, ONES},
    {"min.s32 d, a, b", 0xffffffff, 1, 0, 0xffffffff},
    {"min.u32 d, a, b", 0xffffffff, 1, 0, 1},
    {"max.s64 D, A, B", TOP, 1, 0, 1},
    {"max.u64 D, A, B", TOP, 1, 0, TOP},
};

static const example carries[] = {
    {"add.cc.u32 c, a, b" FLAG, 0xffffffff, 1, 0, 1},
    {"add.cc.s32 c, a, b" FLAG, 0xfffffffe, 1, 0, 0},
    {"add.cc.u64 C, A, B" FLAG, TOP, TOP, 0, 1},
    {"add.cc.u32 c, a, a; addc.cc.u32 c, b, 0" FLAG, 0x80000000, 0xffffffff, 0, 1},
    {"add.cc.u64 C, A, A; addc.cc.u64 C, B, B" FLAG, TOP, ONES, 0, 1},
    {"add.cc.u32 c, a, a; add.u32 c, 1, 1; addc.u32 c, 0, 0" FLAG, 0x80000000, 0, 0, 1},
    {"add.cc.u32 c, a, a; bra L; L: mov.u32 c, 0" FLAG, 0x80000000, 0, 0, 1},
    {"add.cc.u32 c, a, a; setp.eq.u32 p, a, 0; @p add.cc.u32 c, 0, 0" FLAG, 0x80000000, 0, 0, 1},
    {"sub.cc.u32 c, a, b; subc.u32 d, 0, 0", 3, 5, 0, 0xffffffff},
    {"sub.cc.u32 c, a, b; subc.u32 d, 0, 0", 5, 5, 0, 0},
    {"sub.cc.u32 c, a, b; subc.cc.u32 c, a, a; subc.u32 d, 9, 2", 0, 1, 0, 6},
    {"sub.cc.u64 C, A, B; subc.u64 D, 0, 0", 0, TOP, 0, ONES},
    {"sub.cc.u32 c, a, b" FLAG, 5, 3, 0, 1}, /* as in the machine code: the flag is "no borrow" */
    {"mad.lo.cc.u32 c, a, b, c" FLAG, 0xffffffff, 0xffffffff, 0xffffffff, 1},
    {"mad.hi.cc.u32 c, a, b, c" FLAG, 0xffffffff, 0xffffffff, 1, 0},
    {"mad.hi.cc.u64 C, A, B, C" FLAG, ONES, ONES, 2, 1},
    {"add.cc.u32 d, a, a; madc.lo.u32 d, a, b, c", 0x80000001, 2, 4, 7},
    {"add.cc.u32 d, a, a; madc.hi.u32 d, a, b, c", 0x80000000, 4, 4, 7},
    /* Halves of one product, which the translator joins, and near misses that it must not join. */
    {"mad.lo.cc.u32 d, a, a, c; madc.hi.cc.u32 b, a, a, c; mov.b64 D, {d, b}", ONES, 0, ONES,
     0xfffffffe00000000},
    {"mad.lo.cc.u32 d, a, a, c; madc.hi.cc.u32 b, a, a, c" FLAG, ONES, 0, ONES, 1},
    {"add.cc.u32 d, c, c; madc.lo.cc.u32 d, a, a, c; madc.hi.cc.u32 b, a, a, c" FLAG, 0, 0, ONES, 1},
    {"mad.lo.cc.u32 d, a, a, b; madc.hi.u32 b, a, a, c" FLAG, ONES, 0, ONES, 0},
    {"mad.lo.cc.u32 d, a, a, b; madc.hi.u32 b, a, a, c" FLAG, ONES, ONES, 0, 1},
    {"mad.lo.cc.u32 a, a, b, 0; madc.hi.u32 d, a, b, 0", 0x80000000, 2, 0, 0},
    {"mad.lo.cc.u32 c, a, b, 0; madc.hi.u32 d, a, b, c", 0x80000001, 2, 0, 3},
    {"mad.lo.cc.u32 b, a, a, 0; madc.hi.u32 c, a, a, 0; add.u32 c, c, 1;"
     "mad.lo.cc.u32 b, a, a, b; madc.hi.u32 d, a, a, c",
     0x10000, 0, 0, 3},
};

static const example bits[] = {
    {"and.b32 d, a, b; or.b32 d, d, c; xor.b32 d, d, 1", 12, 10, 3, 10},
    {"not.b64 D, A", 1, 0, 0, ONES - 1},
    {"cnot.b32 d, a", 0x100000000, 0, 0, 1},
    {"lop3.b32 d, a, b, c, 0x1a", 0xf0, 0xcc, 0xaa, 0x1a},
    {"shl.b32 d, a, b", 3, 31, 0, 0x80000000},
    {"shl.b32 d, a, b", 1, 32, 0, 0},
    {"shl.b64 D, A, b", 1, 64, 0, 0},
    {"shr.u32 d, a, b", 0x80000000, 33, 0, 0},
    {"shr.s32 d, a, b", 0x80000000, 0x100, 0, 0xffffffff},
    {"shr.s64 D, A, b", TOP, 62, 0, ONES - 1},
    {"shr.b64 D, A, b", TOP, 63, 0, 1},
    {"cvt.u16.u32 g, a; shr.s16 g, g, b; cvt.u32.u16 d, g", 0x8000, 4, 0, 0xf800},
    {"shf.l.wrap.b32 d, a, b, c", 0x12345678, 0x9abcdef0, 36, 0xabcdef01},
    {"shf.l.clamp.b32 d, a, b, c", 0x12345678, 0x9abcdef0, 36, 0x12345678},
    {"shf.r.wrap.b32 d, a, b, c", 0x12345678, 0x9abcdef0, 36, 0x01234567},
    {"shf.r.clamp.b32 d, a, b, c", 0x12345678, 0x9abcdef0, 36, 0x9abcdef0},
    {"popc.b32 d, a", ONES, 0, 0, 32},
    {"popc.b64 d, A", ONES, 0, 0, 64},
    {"clz.b32 d, a", 0, 0, 0, 32},
    {"clz.b64 d, A", 1, 0, 0, 63},
    {"bfind.u32 d, a", 0, 0, 0, 0xffffffff},
    {"bfind.u64 d, A", TOP, 0, 0, 63},
    {"bfind.s32 d, a", 0xfffffff0, 0, 0, 3},
    {"bfind.s32 d, a", 0xffffffff, 0, 0, 0xffffffff},
    {"bfind.shiftamt.u32 d, a", 0x10, 0, 0, 27},
    {"bfind.shiftamt.u32 d, a", 0, 0, 0, 0xffffffff},
    {"brev.b32 d, a", 0x12345678, 0, 0, 0x1e6a2c48},
    {"brev.b64 D, A", 1, 0, 0, TOP},
    {"bfe.u32 d, a, b, c", 0x12345678, 0x108, 0x108, 0x56},
    {"bfe.u32 d, a, b, c", 0x87654321, 28, 8, 8},
    {"bfe.s32 d, a, b, c", 0x87654321, 28, 8, 0xfffffff8},
    {"bfe.s32 d, a, b, c", 0x80000000, 40, 1, 0xffffffff},
    {"bfe.s32 d, a, b, c", 0xffffffff, 4, 0, 0},
    {"bfe.s64 D, A, b, c", 0xc0, 4, 4, ONES - 3},
    {"bfi.b32 d, a, b, c, 8", 0xfab, 0x11111111, 4, 0x11111ab1},
    {"bfi.b32 d, a, b, c, 8", 0xab, 0x11111111, 28, 0xb1111111},
    {"bfi.b64 D, A, B, c, 8", 0xab, 7, 64, 7},
    {"bfi.b64 D, A, B, c, 64", ONES, 7, 0, ONES},
    {"prmt.b32 d, a, b, c", 0x33221100, 0x77665544, 0xffff0572, 0x00557722},
    {"prmt.b32 d, a, b, c", 0x00007f80, 0, 0x9810, 0x00ff7f80},
};

static const example selections[] = {
    {"setp.lt.s32 p, a, b" P_TO_D, 0xffffffff, 0, 0, 1},
    {"setp.lt.u32 p, a, b" P_TO_D, 0xffffffff, 0, 0, 0},
    {"setp.le.s64 p, A, B" P_TO_D, TOP, TOP, 0, 1},
    {"setp.gt.u64 p, A, B" P_TO_D, TOP, 1, 0, 1},
    {"setp.ge.s64 p, A, B" P_TO_D, TOP, 1, 0, 0},
    {"setp.lo.u32 p, a, b; setp.hi.or.u32 p, a, b, p" P_TO_D, 4, 4, 0, 0},
    {"setp.ls.u32 p, a, b; setp.hs.and.u32 p, a, b, p" P_TO_D, 4, 4, 0, 1},
    {"setp.eq.b32 q|p, a, b" P_TO_D, 1, 2, 0, 1},
    {"setp.eq.b32 q, a, a; setp.ne.xor.b32 p, a, b, !q" P_TO_D, 1, 2, 0, 1},
    {"mov.pred q, -1; not.pred p, q; or.pred p, p, q; xor.pred p, p, q" P_TO_D, 0, 0, 0, 0},
    {"setp.eq.b32 p, a, b; @!p mov.u32 d, 7; @p mov.u32 d, 8", 1, 2, 0, 7},
    {"set.lt.u32.s64 d, A, B", TOP, 0, 0, 0xffffffff},
    {"slct.u32.s32 d, a, b, c", 1, 2, 0x80000000, 2},
    {"cvt.s64.s32 D, a", 0x80000000, 0, 0, 0xffffffff80000000},
    {"cvt.s64.u32 D, a", 0x80000000, 0, 0, 0x80000000},
    {"cvt.u32.s8 d, a", 0x180, 0, 0, 0xffffff80},
    {"cvt.s8.u32 d, a", 0x180, 0, 0, 0xffffff80},
    {"cvt.sat.u8.s32 d, a", 0xffffff80, 0, 0, 0},
    {"cvt.sat.s8.s32 d, a", 0xffffff00, 0, 0, 0xffffff80},
    {"cvt.sat.s32.u64 d, A", ONES, 0, 0, 0x7fffffff},
    {"mov.b64 {b, d}, A", 0x1111111122222222, 0, 0, 0x11111111},
    {"mov.b64 {d, _}, A", 0x1111111122222222, 0, 0, 0x22222222},
    {"mov.b32 {g, h}, a; mov.b64 D, {h, g, g, h}", 0x11112222, 0, 0, 0x1111222222221111},
    {"mov.u32 d, 0b101; add.u32 d, d, 010; add.u32 d, d, WARP_SZ; add.u32 d, d, 1U", 0, 0, 0, 46},
    {"{ .reg .b32 a; mov.u32 a, 9; } /* a comment */ mov.u32 d, a", 4, 0, 0, 4},
    {"L: add.u32 d, d, a; sub.u32 a, a, 1; setp.ne.u32 p, a, 0; @p bra L", 4, 0, 0, 10},
    {"T: .branchtargets X, Y, Z; brx.idx a, T; X: add.u32 d, d, 1; Y: add.u32 d, d, 2; Z: add.u32 d, d, 4", 1,
     0, 0, 6},
};

#define SHARED ".shared .align 16 .b8 s[16]; st.shared.v2.u64 [s], {A, B}; "
#define ATOM(operation) SHARED "atom.shared." operation "; ld.shared.u32 d, [s]"

static const example memory[] = {
    {SHARED "ld.shared.s8 d, [s+1]", 0x8000, 0, 0, 0xffffff80},
    {SHARED "ld.shared.u8 d, [s+1]", 0x8000, 0, 0, 0x80},
    {SHARED "ld.shared.s32 D, [s+8]", 0, 0x80000000, 0, 0xffffffff80000000},
    {SHARED "st.shared.u8 [s+2], c; ld.volatile.shared.u32 d, [s]", 0x11111111, 0, 0x2ff, 0x11ff1111},
    {SHARED "ld.shared.v4.u32 {a, b, d, c}, [s]", 1, 2, 0, 2},
    {SHARED "mov.u32 a, s; add.u32 a, a, 12; ld.shared.u32 d, [a+-4]", 1, 2, 0, 2},
    {SHARED "cvta.shared.u64 C, s; ld.u64 D, [C+8]", 1, 2, 0, 2},
    {SHARED "cvta.shared.u64 C, s; cvta.to.shared.u64 C, C; ld.shared.u64 D, [C]", 1, 2, 0, 1},
    {SHARED "cvta.shared.u64 C, s; isspacep.shared p, C; isspacep.global q, C; xor.pred p, p, q" P_TO_D, 0, 0,
     0, 1},
    {"isspacep.global p, data" P_TO_D, 0, 0, 0, 1},
    {".local .u64 l[2]; cvta.local.u64 C, l; st.u64 [C+8], A; ld.local.u64 D, [l+8]", 5, 0, 0, 5},
    {"ld.const.u32 d, [primes+8]; ld.const.u32 a, [primes+12]; add.u32 d, d, a", 0, 0, 0, 5},
    {"cvta.const.u64 C, primes; add.u64 C, C, A; ld.u32 d, [C]", 4, 0, 0, 3},
    {SHARED "atom.shared.add.u32 d, [s], c", 7, 0, 1, 7},
    {SHARED "red.shared.add.u64 [s], C; membar.cta; ld.shared.u64 D, [s]", 0xffffffff, 0, 1, 0x100000000},
    {SHARED "atom.shared.min.s64 C, [s], C; fence.acq_rel.gpu; ld.shared.u64 D, [s]", 1, 0, TOP, TOP},
    {ATOM("and.b32 a, [s], c"), 12, 0, 10, 8},
    {ATOM("or.b32 a, [s], c"), 12, 0, 10, 14},
    {ATOM("xor.b32 a, [s], c"), 12, 0, 10, 6},
    {ATOM("exch.b32 a, [s], c"), 12, 0, 10, 10},
    {ATOM("min.s32 a, [s], c"), 0xffffffff, 0, 1, 0xffffffff},
    {ATOM("min.u32 a, [s], c"), 0xffffffff, 0, 1, 1},
    {ATOM("max.s32 a, [s], c"), 0xffffffff, 0, 1, 1},
    {ATOM("inc.u32 a, [s], c"), 4, 0, 5, 5},
    {ATOM("inc.u32 a, [s], c"), 5, 0, 5, 0},
    {ATOM("dec.u32 a, [s], c"), 0, 0, 5, 5},
    {ATOM("dec.u32 a, [s], c"), 7, 0, 5, 5},
    {ATOM("dec.u32 a, [s], c"), 5, 0, 5, 4},
    {ATOM("cas.b32 a, [s], c, 9"), 4, 0, 4, 9},
    {ATOM("cas.b32 a, [s], c, 9"), 4, 0, 5, 4},
    {"cvt.u16.u32 g, c;" ATOM("cas.b16 h, [s], g, 9"), 0x10004, 0, 4, 0x10009},
};

/* One kernel runs them all, on inputs from memory, so that no compiler works out the answers. */
static void check(const example *examples, size_t count)
{
    char *body = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&body, &length);
    for (size_t i = 0, at = 0; i < count; i++, at += sizeof *examples)
        fprintf(text,
                "ld.global.u64 A, [data+%zu]; ld.global.u64 B, [data+%zu]; ld.global.u64 C, [data+%zu];\n"
                "cvt.u32.u64 a, A; cvt.u32.u64 b, B; cvt.u32.u64 c, C; mov.u32 d, 0; mov.u64 D, 0;\n{ %s; }\n"
                "cvt.u64.u32 A, d; or.b64 D, D, A; st.global.u64 [data+%zu], D;\n",
                at + offsetof(example, a), at + offsetof(example, b), at + offsetof(example, c),
                examples[i].ptx, at + offsetof(example, a));
    fclose(text);
    zk_rig_assemble(zk_rig_ptx(body));

    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(examples, count * sizeof *examples);
    RIG_OK(zk_rig_run(zk_rig_ptx_kernel(body), 1, 1, 0, (void *[]){&data}));
    free(body);
    for (size_t i = 0; i < count; i++) {
        example found;
        zk_rig_download(&found, data + i * sizeof found, sizeof found);
        ck_assert_msg(found.a == examples[i].expected, "case %zu, %s: found %#" PRIx64 ", expected %#" PRIx64,
                      i, examples[i].ptx, found.a, examples[i].expected);
    }
}

START_TEST(arithmetic_is_as_defined)
{
    check(arithmetic, ZK_COUNT_OF(arithmetic));
}

START_TEST(carries_are_as_defined)
{
    check(carries, ZK_COUNT_OF(carries));
}

START_TEST(bit_operations_are_as_defined)
{
    check(bits, ZK_COUNT_OF(bits));
}

START_TEST(selections_conversions_and_branches_are_as_defined)
{
    check(selections, ZK_COUNT_OF(selections));
}

START_TEST(memory_and_atomics_are_as_defined)
{
    check(memory, ZK_COUNT_OF(memory));
}

Suite *zk_test_suite(void)
{
    return zk_rig_suite("opcodes", (const TTest *[]){arithmetic_is_as_defined, carries_are_as_defined,
                                                     bit_operations_are_as_defined,
                                                     selections_conversions_and_branches_are_as_defined,
                                                     memory_and_atomics_are_as_defined, NULL});
}
