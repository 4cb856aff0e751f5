/* Params files, through the public library. scripts/interop reads those that halo2-axiom writes. */
#include <stdlib.h>

#include "core/sys/file.h"
#include "core/sys/text.h"
#include "tests/halo2/setup.h"
#include "tests/library/fixture.h"

#define K 9 /* more points than a thread takes at once */
#define N (1 << K)

typedef enum { ZKWASM, AXIOM, PSE, RAW, LAYOUTS } layout;

static zk_test_setup *setup;
static zkrig_engine *engine;
static zk_bn254_g1_affine g[N], g_lagrange[N];
static uint8_t file[128 * N + 261];
static size_t file_size;

static void make_setup(void)
{
    setup = zk_test_setup_new(K);
}

static void free_setup(void)
{
    free(setup);
}

static void open_engine(void)
{
    zkrig_error err;
    SUCCEEDS(zkrig_engine_new(&engine, &(zkrig_options){sizeof(zkrig_options), "cpu", .threads = 3}, &err));
}

static void close_engine(void)
{
    zkrig_engine_free(engine);
}

/* The points of g_lagrange follow those of g. */
static uint8_t *point_at(layout in, size_t index)
{
    return file + 4 + index * (in == RAW ? 64 : 32);
}

static void lay_out(layout in)
{
    memset(file, 0, sizeof file);
    file[0] = K;
    for (size_t i = 0; i < 2 * N; i++) {
        const zk_bn254_g1_affine point = i < N ? setup->g[i] : setup->g_lagrange[i - N];
        uint8_t *bytes = point_at(in, i);
        if (in == RAW) {
            memcpy(bytes, &point, sizeof point);
        } else {
            zk_bn254_fq_to_bytes(bytes, point.x);
            if (zk_bn254_fq_to_integer(point.y).word[0] & 1) bytes[31] |= in == AXIOM ? 0x40 : 0x80;
        }
    }
    if (in == ZKWASM) *point_at(in, 2 * N) = 64;
    file_size = in == ZKWASM ? 64 * N + 72 : in == RAW ? 128 * N + 260 : 64 * N + 132;
}

static const char *save(void)
{
    return zk_test_write_file(zk_test_temp_dir(), "K9.params", file, file_size);
}

static void check_refused(const char *text)
{
    zkrig_error err;
    FAILS(zkrig_halo2_params_read(engine, g, g_lagrange, K, save(), &err), ZKRIG_E_INPUT, text);
    ZK_ASSERT_CONTAINS(err.message, "K9.params: ");
}

START_TEST(each_layout_gives_the_points)
{
    zkrig_error err;
    unsigned k;
    lay_out(_i);
    const char *path = save();
    SUCCEEDS(zkrig_halo2_params_k(&k, path, &err));
    ck_assert_uint_eq(k, K);
    if (_i % 2) {
        SUCCEEDS(zkrig_halo2_params_read(engine, g, g_lagrange, K, path, &err));
    } else {
        SUCCEEDS(zkrig_halo2_params_read(engine, g, NULL, K, path, &err));
        SUCCEEDS(zkrig_halo2_params_read(engine, NULL, g_lagrange, K, path, &err));
    }
    ck_assert_mem_eq(g, setup->g, sizeof g);
    ck_assert_mem_eq(g_lagrange, setup->g_lagrange, sizeof g);
}
END_TEST

START_TEST(a_file_of_the_wrong_length_is_refused)
{
    lay_out(_i);
    file_size--;
    check_refused("cut short");
    file_size = 1001;
    check_refused(
        "it has 1001 bytes, and k = 9 takes 32840 in zkWasm's layout, 32900 processed or 65796 raw");
    file_size = 3;
    check_refused("cut short");
    file_size = 0;
    check_refused("it is empty");
    file_size = sizeof file;
    check_refused("too long");
}
END_TEST

START_TEST(a_file_cut_to_the_length_of_another_layout_is_refused)
{
    lay_out(RAW);
    file_size = 64 * N + 132;
    check_refused("damaged");
    lay_out(AXIOM);
    file_size = 64 * N + 72;
    check_refused("has the length of zkWasm's layout");
}
END_TEST

START_TEST(a_mislabelled_file_is_refused)
{
    zkrig_error err;
    lay_out(_i);
    FAILS(zkrig_halo2_params_read(engine, g, NULL, 8, save(), &err), ZKRIG_E_INPUT,
          "it holds the params for k = 9, expected k = 8");
    file[0] = 22;
    check_refused("mislabelled: its header says k = 22");
    memcpy(file, (char[]){'z', 'k', 'e', 'y'}, 4);
    file_size = 5000;
    check_refused("not a halo2 params file");
}
END_TEST

START_TEST(the_first_bad_point_is_named)
{
    const layout in = _i;
    lay_out(in);
    memset(point_at(in, N + 500), 0, 32 + 32 * (in == RAW));
    check_refused("g_lagrange[500]");
    memset(point_at(in, N + 300), 0xff, 31);
    point_at(in, N + 300)[31] = 0x3f;
    check_refused("not below the modulus");
    memset(point_at(in, 7), 0, 32);
    *point_at(in, 7) = 4; /* 4^3 + 3 has no square root */
    check_refused("g[7], at byte");
    check_refused("is not on the curve");
    if (in == RAW) return;
    point_at(in, 2)[31] |= 0xc0;
    check_refused("both of its flags");
}
END_TEST

START_TEST(damage_that_leaves_every_point_on_the_curve_is_found)
{
    lay_out(ZKWASM);
    point_at(ZKWASM, N + 1 + zk_test_random_below(N - 1))[31] ^= 0x80;
    check_refused("the points of g_lagrange do not add up");
    point_at(ZKWASM, 1 + zk_test_random_below(N - 1))[31] ^= 0x80;
    check_refused("the points of g do not add up");
    lay_out(RAW);
    memcpy(point_at(RAW, 0), setup->g_lagrange, sizeof g);
    memcpy(point_at(RAW, N), setup->g, sizeof g);
    check_refused("do not add up");
}
END_TEST

START_TEST(bad_arguments_are_refused)
{
    zkrig_error err;
    unsigned k;
    const char *folder = zk_test_temp_dir(), *missing = zk_test_path(folder, "missing");
    FAILS(zkrig_halo2_params_k(NULL, missing, &err), ZKRIG_E_ARGUMENT, "k is NULL");
    FAILS(zkrig_halo2_params_k(&k, NULL, &err), ZKRIG_E_ARGUMENT, "path is NULL");
    FAILS(zkrig_halo2_params_k(&k, missing, &err), ZKRIG_E_SYSTEM, missing);
    FAILS(zkrig_halo2_params_k(&k, folder, &err), ZKRIG_E_SYSTEM, "directory");
    FAILS(zkrig_halo2_params_k(&k, "/dev/null", &err), ZKRIG_E_INPUT, "not a regular file");
    FAILS(zkrig_halo2_params_read(NULL, g, NULL, K, missing, &err), ZKRIG_E_ARGUMENT, "engine");
    FAILS(zkrig_halo2_params_read(engine, NULL, NULL, K, missing, &err), ZKRIG_E_ARGUMENT, "both NULL");
    ck_assert_int_eq(zkrig_halo2_params_read(engine, g, NULL, K, NULL, NULL), ZKRIG_E_ARGUMENT);
}
END_TEST

/* Published files, which are not ours to ship. The point is the commitment to 1 + 2x + ... + n x^(n - 1). */
static const struct {
    const char *name, *x, *y;
} published[] = {
    {"K8.params", "189cb81704381f68a699495defe5205a11c658e8613838bd3219db658ae6cc1d",
     "1b06edec1824f3671dfe43b58b26af764d92174041c2f4ad905f5443c494bfcf"},
    {"hermez-raw-11", "05b553f122a3e5147b5513f99d8ba99b8fa30be47fe44a27dcd2a38619fc5591",
     "29573785da4b0b84fea0e0f6548d09c1e0e3160e4d410fd20b610d931e175657"},
};

static const char *published_folder(void)
{
    const char *named = getenv("ZKRIG_DEV_HALO2_PARAMS");
    return named ? named : zk_file_exists(PUBLISHED_PARAMS) ? PUBLISHED_PARAMS : NULL;
}

static void check_coordinate(zk_bn254_fq found, const char *expected)
{
    uint8_t little[32], big[32];
    char text[65];
    zk_bn254_fq_to_bytes(little, found);
    for (size_t i = 0; i < sizeof big; i++) big[i] = little[sizeof big - 1 - i];
    ck_assert_str_eq(zk_hex_encode(text, big, sizeof big), expected);
}

START_TEST(published_files_give_the_known_commitment)
{
    static zk_bn254_g1_affine sets[2][2048];
    static zk_scalar scalars[2048];
    zkrig_error err;
    unsigned k;
    const char *path = zk_test_path(published_folder(), published[_i].name);
    SUCCEEDS(zkrig_halo2_params_k(&k, path, &err));
    ck_assert_uint_le(k, 11);
    SUCCEEDS(zkrig_halo2_params_read(engine, sets[0], sets[1], k, path, &err));
    const size_t n = (size_t)1 << k;
    const zk_scalar root = zk_test_halo2_root(k);
    for (size_t i = 0; i < n; i++) scalars[i] = zk_ref_scalar(i + 1);
    for (size_t set = 0; set < 2; set++) {
        zk_bn254_g1_affine sum;
        SUCCEEDS(zkrig_msm(engine, ZKRIG_BN254_G1, &sum, sets[set], scalars, n, 0, &err));
        check_coordinate(sum.x, published[_i].x);
        check_coordinate(sum.y, published[_i].y);
        SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, scalars, k, 1, &root, NULL, 0, &err));
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    zk_ref_start();
    TCase *tcase = tcase_create("params");
    tcase_set_timeout(tcase, 300);
    tcase_add_unchecked_fixture(tcase, make_setup, free_setup);
    tcase_add_checked_fixture(tcase, open_engine, close_engine);
    tcase_add_loop_test(tcase, each_layout_gives_the_points, 0, LAYOUTS);
    tcase_add_loop_test(tcase, a_file_of_the_wrong_length_is_refused, 0, LAYOUTS);
    tcase_add_test(tcase, a_file_cut_to_the_length_of_another_layout_is_refused);
    tcase_add_loop_test(tcase, a_mislabelled_file_is_refused, 0, LAYOUTS);
    tcase_add_loop_test(tcase, the_first_bad_point_is_named, 0, LAYOUTS);
    tcase_add_test(tcase, damage_that_leaves_every_point_on_the_curve_is_found);
    tcase_add_test(tcase, bad_arguments_are_refused);
    if (published_folder())
        tcase_add_loop_test(tcase, published_files_give_the_known_commitment, 0, ZK_COUNT_OF(published));
    Suite *suite = suite_create("halo2_params");
    suite_add_tcase(suite, tcase);
    return suite;
}
