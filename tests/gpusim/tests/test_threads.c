/* Shuffles, votes, matches, reductions, barriers and operations on matrices, as the PTX manual defines them.
 */
#include "tests/gpusim/tests/rig.h"

#include <stdio.h>

enum { THREADS = 80 }; /* two warps and a half */

#define SHARED_WORD ".shared .u32 s; setp.eq.u32 p, tid, 0; @p st.shared.u32 [s], 0; bar.sync 0; "
#define FIRST_TWO_WARPS "setp.ge.u32 p, tid, 64; @p exit; "

/* Word i of the 512 bytes is i, and lane l names line 31 - l. */
#define LOAD_MATRICES(words)                                                      \
    ".shared .align 16 .u32 s[128]; .reg .b32 at; mov.u32 at, s;" FIRST_TWO_WARPS \
    "shl.b32 a, lane, 2; add.u32 b, a, 1; add.u32 c, a, 2; add.u32 d, a, 3;"      \
    "mad.lo.u32 at, lane, 16, at; st.shared.v4.u32 [at], {a, b, c, d};"           \
    "bar.warp.sync -1; mad.lo.u32 at, lane, -32, at;"                             \
    "ldmatrix.sync.aligned.m8n8.x4.shared.b16 " words ", [at+496];"

/* The d that the body leaves in three of the threads. */
static const struct {
    const char *ptx;
    uint32_t in_0, in_13, in_63;
} examples[] = {
    {"shfl.sync.up.b32 d, tid, 3, 0, -1;", 0, 10, 60},
    {"shfl.sync.up.b32 d, tid, 6, 0x1800, -1;", 0, 13, 57},
    {FIRST_TWO_WARPS "shfl.sync.down.b32 d, tid, 3, 31, -1;", 3, 16, 63},
    {"shfl.sync.down.b32 d|p, tid, 3, 0x101f, -1; @!p add.u32 d, d, 100;", 3, 113, 163},
    {"shfl.sync.bfly.b32 d, tid, 5, 31, -1;", 5, 8, 58},
    {"shfl.sync.bfly.b32 d, tid, 8, 0x181f, -1;", 0, 5, 55},
    {"shfl.sync.idx.b32 d, tid, 34, 31, -1;", 2, 2, 34},
    {"shfl.sync.idx.b32 d, tid, 10, 0x181f, -1;", 2, 10, 58},
    {"and.b32 a, tid, 1; shl.b32 b, 0x55555555, a; shfl.sync.idx.b32 d, tid, a, 31, b;", 0, 1, 33},
    {"setp.eq.u32 p, tid, 5; vote.sync.any.pred p, p, -1; selp.u32 d, 1, 0, p;", 1, 1, 0},
    {"setp.eq.u32 p, tid, 5; vote.sync.all.pred p, !p, -1; selp.u32 d, 1, 0, p;", 0, 0, 1},
    {"setp.eq.u32 p, tid, 5; vote.sync.uni.pred p, p, -1; selp.u32 d, 1, 0, p;", 0, 0, 1},
    {"setp.lt.u32 p, tid, 36; setp.eq.u32 q, tid, 1; @q exit; vote.sync.ballot.b32 d, p, -1;", ~2U, ~2U, 15},
    {"shr.u32 a, tid, 2; match.any.sync.b32 d, a, -1;", 0xf, 0xf000, 0xf0000000},
    {"shr.u32 a, tid, 4; mov.b64 A, {0, a}; match.any.sync.b64 d, A, -1;", 0xffff, 0xffff, 0xffff0000},
    {"min.u32 a, tid, 32; match.all.sync.b32 d|p, a, -1; @!p add.u32 d, d, 7;", 7, 7, ~0U},
    {"redux.sync.add.u32 d, tid, -1;", 496, 496, 1520},
    {"sub.u32 a, tid, 2; redux.sync.min.s32 d, a, -1;", ~1U, ~1U, 30},
    {"sub.u32 a, tid, 2; redux.sync.max.u32 d, a, -1;", ~0U, ~0U, 61},
    {"redux.sync.and.b32 a, tid, -1; redux.sync.or.b32 b, tid, -1; add.u32 d, a, b;", 31, 31, 95},
    {"add.u32 a, tid, 1; redux.sync.xor.b32 d, a, -1;", 32, 32, 96},
    {"activemask.b32 a; vote.sync.ballot.b32 b, 1, a; xor.b32 d, a, b;", 0, 0, 0},
    {"mov.u32 a, %lanemask_lt; mov.u32 b, %lanemask_gt; sub.u32 d, a, b;", 2, 0x5fff, 0x7fffffff},
    {SHARED_WORD "red.shared.add.u32 [s], 1; bar.sync 1; ld.shared.u32 d, [s];", 80, 80, 80},
    {SHARED_WORD "red.shared.add.u32 [s], 1;" FIRST_TWO_WARPS "barrier.sync 0; ld.shared.u32 d, [s];", 80, 80,
     80},
    {SHARED_WORD
     "setp.lt.u32 p, tid, 32; @p red.shared.add.u32 [s], 1; bar.warp.sync -1; @p ld.shared.u32 d, [s];",
     32, 32, 0},
    {SHARED_WORD FIRST_TWO_WARPS "setp.lt.u32 p, tid, 32; @p red.shared.add.u32 [s], 1; @p bar.arrive 2, 64;"
                                 "@!p bar.sync 2, 64; @!p ld.shared.u32 d, [s];",
     0, 0, 32},
    {"setp.lt.u32 p, tid, 50; bar.red.popc.u32 d, 0, !p;", 30, 30, 30},
    {"setp.lt.u32 p, tid, 79; bar.red.and.pred q, 0, p; bar.red.or.pred p, 0, !p; selp.u32 d, 2, 0, p;"
     "@q add.u32 d, d, 1;",
     2, 2, 2},
    {"sub.cc.u32 a, 20, tid; bar.sync 0; subc.u32 d, 0, 0;", 0, 0, ~0U},
    {SHARED_WORD "L: ld.volatile.shared.u32 d, [s]; setp.ne.u32 p, d, tid; @p nanosleep.u32 9; @p bra L;"
                 "red.shared.add.u32 [s], 1;",
     0, 13, 63},
    {LOAD_MATRICES("{d, a, b, c}"), 124, 113, 99},
    {LOAD_MATRICES("{a, b, d, c}"), 60, 49, 35},
};

START_TEST(threads_meet_as_defined)
{
    uint32_t found[THREADS];
    zk_rig_assemble(zk_rig_ptx(examples[_i].ptx));
    zk_rig_open(0);
    RIG_OK(zk_rig_run_ptx(examples[_i].ptx, THREADS, found));
    ck_assert_msg(found[0] == examples[_i].in_0 && found[13] == examples[_i].in_13 &&
                      found[63] == examples[_i].in_63,
                  "%s gave %#x, %#x and %#x", examples[_i].ptx, found[0], found[13], found[63]);
}

/* A lane's words of A, B and C, in the instruction's order. D comes back in the place of C. */
typedef struct {
    uint32_t a[4], b[2], unused[2], c[4];
} fragments;

/* The places of a fragment's element i are as the manual words them. */
START_TEST(matrices_are_multiplied_as_defined)
{
    const unsigned depth = _i ? 32 : 16;
    char body[512];
    snprintf(body, sizeof body,
             ".reg .b32 w<12>; mad.wide.u32 A, tid, 48, data; ld.global.v4.u32 {w0, w1, w2, w3}, [A];"
             "ld.global.v2.u32 {w4, w5}, [A+16]; ld.global.v4.u32 {w8, w9, w10, w11}, [A+32];"
             "mma.sync.aligned.m16n8k%u.row.col.s32.u8.u8.s32 {a, b, c, d}, %s, {w8, w9, w10, w11};"
             "st.global.v4.u32 [A+32], {a, b, c, d}; exit;",
             depth, _i ? "{w0, w1, w2, w3}, {w4, w5}" : "{w0, w1}, {w4}");
    zk_rig_assemble(zk_rig_ptx(body));

    uint32_t a[16][32], b[32][8];
    fragments lanes[32] = {0}, found[32];
    for (unsigned lane = 0; lane < 32; lane++) {
        const unsigned group = lane >> 2, first = lane % 4 * 4;
        for (unsigned i = 0; i < depth / 2; i++) {
            uint32_t *entry =
                &a[i < 4 || (i >= 8 && i < 12) ? group : group + 8][first + (i & 3) + (i < 8 ? 0 : 16)];
            *entry = (uint32_t)zk_test_random_below(256);
            lanes[lane].a[i / 4] |= *entry << 8 * (i % 4);
        }
        for (unsigned i = 0; i < depth / 4; i++) {
            uint32_t *entry = &b[first + (i & 3) + (i < 4 ? 0 : 16)][group];
            *entry = (uint32_t)zk_test_random_below(256);
            lanes[lane].b[i / 4] |= *entry << 8 * (i % 4);
        }
        for (unsigned i = 0; i < 4; i++) lanes[lane].c[i] = (uint32_t)zk_test_random_below(UINT32_MAX);
    }

    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(lanes, sizeof lanes);
    RIG_OK(zk_rig_run(zk_rig_ptx_kernel(body), 1, 32, 0, (void *[]){&data}));
    zk_rig_download(found, data, sizeof found);
    for (unsigned lane = 0; lane < 32; lane++) {
        for (unsigned i = 0; i < 4; i++) {
            const unsigned row = (lane >> 2) + (i < 2 ? 0 : 8), column = lane % 4 * 2 + (i & 1);
            uint32_t expected = lanes[lane].c[i];
            for (unsigned k = 0; k < depth; k++) expected += a[row][k] * b[k][column];
            ck_assert_uint_eq(found[lane].c[i], expected);
        }
    }
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *meetings = tcase_create("meetings");
    tcase_add_loop_test(meetings, threads_meet_as_defined, 0, ZK_COUNT_OF(examples));
    tcase_add_loop_test(meetings, matrices_are_multiplied_as_defined, 0, 2);
    suite_add_tcase(suite, meetings);
    return suite;
}
