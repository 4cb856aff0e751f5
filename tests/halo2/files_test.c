/* halo2's key and witness files, written and read back, around a verifying key of halo2-axiom's. */
#include <dirent.h>
#include <stdlib.h>

#include "core/sys/file.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/witness_file.h"
#include "tests/support/test.h"

#define LOG_N 14 /* so that a column is more than one of the writer's chunks */
#define N (1U << LOG_N)
#define LOG_N_AT 32     /* in the verifying key */
#define DIRECTORY_AT 52 /* in a witness */
#define MOST_COLUMNS 32

static uint8_t *vkey_bytes, *bytes;
static size_t vkey_size, size;
static zk_halo2_vkey *vkey;
static const char *folder, *path;
static zk_error err;

static zk_scalar integers[N], packed[N];
static zk_bn254_g1_affine points[N];
static zk_column columns[MOST_COLUMNS];
static zk_halo2_instance_column instance_columns[MOST_COLUMNS];
static zk_halo2_instances instances;

static void set_up(void)
{
    ZK_ASSERT_OK(
        zk_file_read(&vkey_bytes, &vkey_size, FIXTURES "/lookups-blake2b-shplonk.vkey", 1 << 20, &err));
    vkey_bytes[LOG_N_AT] = LOG_N;
    ZK_ASSERT_OK(zk_halo2_vkey_read(&vkey, vkey_bytes, vkey_size, &err));
    ck_assert_uint_eq(vkey->circuit.log_n, LOG_N);
    folder = zk_test_temp_dir();
    path = zk_test_path(folder, "file");
    memset(integers, 0, sizeof integers);
    memset(columns, 0, sizeof columns);
    memset(instance_columns, 0, sizeof instance_columns);
    instances = (zk_halo2_instances){instance_columns, vkey->circuit.column_counts[ZK_HALO2_INSTANCE]};
}

static void tear_down(void)
{
    zk_halo2_vkey_free(vkey);
    free(vkey_bytes);
    free(bytes);
    bytes = NULL;
}

static void load(void)
{
    free(bytes);
    ZK_ASSERT_OK(zk_file_read(&bytes, &size, path, 1 << 24, &err));
}

static zk_status write_key(void)
{
    const uint32_t count = vkey->circuit.column_counts[ZK_HALO2_FIXED] + vkey->circuit.permuted_count;
    zk_halo2_writer *writer;
    zk_status status =
        zk_halo2_key_begin(&writer, path, vkey_bytes, vkey_size, (zk_extent){.memory = points}, &err);
    if (status == ZK_OK) status = zk_halo2_writer_add(writer, columns, count, &err);
    return zk_halo2_writer_close(writer, status, &err);
}

static zk_status write_witness(void)
{
    zk_halo2_writer *writer;
    zk_status status = zk_halo2_witness_begin(&writer, path, vkey, &instances, &err);
    if (status == ZK_OK)
        status = zk_halo2_writer_add(writer, columns, vkey->circuit.column_counts[ZK_HALO2_ADVICE], &err);
    return zk_halo2_writer_close(writer, status, &err);
}

static zk_status open_witness(size_t length)
{
    zk_halo2_witness_file *witness;
    const zk_status status = zk_halo2_witness_open_memory(&witness, bytes, length, vkey, &err);
    zk_halo2_witness_close(witness);
    return status;
}

static zk_status open_key(size_t length)
{
    zk_halo2_key_file *key;
    const zk_status status = zk_halo2_key_open_memory(&key, bytes, length, &err);
    zk_halo2_key_close(key);
    return status;
}

static void assert_holds_integers(const zk_column *column, uint32_t rows, uint32_t width)
{
    ck_assert_uint_eq(column->rows, rows);
    ck_assert_uint_eq(column->width, width);
    static uint8_t stored[sizeof integers];
    ZK_ASSERT_OK(zk_extent_read(stored, column->values, 0, (uint64_t)rows * width, &err));
    uint32_t same = 0;
    while (same < rows && memcmp(stored + (size_t)same * width, &integers[same], width) == 0) same++;
    ck_assert_uint_eq(same, rows);
}

/* The widest value is in the first chunk, and the last in the second. */
START_TEST(columns_take_their_least_width)
{
    static const struct {
        unsigned top_bit, width;
    } cases[] = {{7, 1}, {8, 2}, {16, 4}, {31, 4}, {32, 8}, {64, 16}, {128, 32}, {253, 32}};
    const uint32_t rows = N - 100;
    for (uint32_t row = 0; row < rows; row++) integers[row].word[0] = 1 + row % 100;
    integers[3].word[cases[_i].top_bit / 64] |= UINT64_C(1) << cases[_i].top_bit % 64;
    for (uint32_t row = 0; row < N; row++) packed[row] = zk_bn254_fr_from_integer(integers[row]);
    columns[0] = (zk_column){{.memory = packed}, N, ZK_WIDTH_PACKED};
    columns[1] = (zk_column){{.memory = integers}, N, sizeof *integers};
    columns[2] = (zk_column){{.memory = integers + rows}, 100, sizeof *integers};
    instance_columns[0] = (zk_halo2_instance_column){integers, rows + 2};
    ZK_ASSERT_OK(write_witness());

    zk_halo2_witness_file *witness;
    ZK_ASSERT_OK(zk_halo2_witness_open(&witness, path, vkey, &err));
    assert_holds_integers(&witness->advice[0], rows, cases[_i].width);
    assert_holds_integers(&witness->advice[1], rows, cases[_i].width);
    assert_holds_integers(&witness->advice[2], 0, 1);
    ck_assert_uint_eq(witness->instances.columns[0].count, rows + 2);
    ck_assert(memcmp(witness->instances.columns[0].values, integers, (rows + 2) * sizeof *integers) == 0);
    zk_halo2_witness_close(witness);
}
END_TEST

START_TEST(a_key_gives_back_its_parts)
{
    const uint32_t fixed = vkey->circuit.column_counts[ZK_HALO2_FIXED],
                   last = vkey->circuit.permuted_count - 1;
    zk_test_random_bytes(points, sizeof points);
    for (uint32_t row = 0; row < N; row++) integers[row].word[0] = row + 1;
    columns[fixed - 1] = (zk_column){{.memory = integers}, 9, sizeof *integers};
    columns[fixed + last] = (zk_column){{.memory = integers}, N, sizeof *integers};
    ZK_ASSERT_OK(write_key());

    zk_halo2_key_file *file;
    ZK_ASSERT_OK(zk_halo2_key_open(&file, path, &err));
    assert_holds_integers(&file->key.fixed[fixed - 1], 9, 1);
    assert_holds_integers(&file->key.sigmas[last], N, 2);
    static uint8_t stored[sizeof points];
    ZK_ASSERT_OK(zk_extent_read(stored, file->key.g_lagrange, 0, sizeof points, &err));
    ck_assert(memcmp(stored, points, sizeof points) == 0);
    ck_assert_uint_eq(file->vkey_bytes.size, vkey_size);
    ZK_ASSERT_OK(zk_extent_read(stored, file->vkey_bytes.bytes, 0, vkey_size, &err));
    ck_assert_mem_eq(stored, vkey_bytes, vkey_size);
    zk_halo2_key_close(file);
}
END_TEST

START_TEST(a_damaged_key_is_named)
{
    ZK_ASSERT_OK(write_key());
    load();
    const size_t directory = 16 + vkey_size, cuts[] = {5, 15, 16, directory - 1, directory + 9, size - 1};
    for (size_t i = 0; i < ZK_COUNT_OF(cuts); i++)
        ZK_ASSERT_FAILS(open_key(cuts[i]), ZK_E_INPUT, "the key: it is cut short");
    ZK_ASSERT_FAILS(open_key(0), ZK_E_INPUT, "it is empty");
    ZK_ASSERT_FAILS(open_key(size + 1), ZK_E_INPUT, "too long");
    ZK_ASSERT_FAILS(open_witness(size), ZK_E_INPUT, "expected a halo2 witness, found a halo2 proving key");

    bytes = realloc(bytes, size + N + 1);
    memcpy(bytes + directory, &(uint32_t){N + 1}, sizeof(uint32_t));
    ZK_ASSERT_FAILS(open_key(size + N + 1), ZK_E_INPUT, "fixed column 0 has 16385 rows");
    bytes[directory + 4] = 0;
    ZK_ASSERT_FAILS(open_key(size), ZK_E_INPUT, "values of 0 bytes");
    bytes[8] = 2;
    ZK_ASSERT_FAILS(open_key(size), ZK_E_INPUT, "its version is 2");
    memcpy(bytes, "zkey", sizeof "zkey");
    ZK_ASSERT_FAILS(open_key(size), ZK_E_INPUT, "expected a halo2 proving key, found a proving key (.zkey)");
}
END_TEST

START_TEST(a_damaged_or_foreign_witness_is_named)
{
    integers[0].word[3] = 1;
    instance_columns[0] = (zk_halo2_instance_column){integers, 1};
    ZK_ASSERT_OK(write_witness());
    load();
    for (size_t cut = 1; cut < size; cut++)
        ZK_ASSERT_FAILS(open_witness(cut), ZK_E_INPUT, "the witness: it is cut short");
    ZK_ASSERT_FAILS(open_key(size), ZK_E_INPUT, "found a halo2 witness");

    memcpy(bytes + size - sizeof(zk_scalar), zk_bn254_fr_modulus.p, sizeof(zk_scalar));
    ZK_ASSERT_FAILS(open_witness(size), ZK_E_INPUT, "instance column 0, row 0 is not below the modulus");
    load();
    bytes[12] ^= 1;
    ZK_ASSERT_FAILS(open_witness(size), ZK_E_INPUT, "it was made for another key");
    load();
    bytes[DIRECTORY_AT - 8]++;
    bytes[DIRECTORY_AT - 4]--;
    ZK_ASSERT_FAILS(open_witness(size), ZK_E_INPUT, "advice columns, but the key has");
    bytes[DIRECTORY_AT - 1] = 0xff;
    ZK_ASSERT_FAILS(open_witness(size), ZK_E_INPUT, "the limit is 16384");
    load();
    bytes = realloc(bytes, size + N + 1);
    memcpy(bytes + DIRECTORY_AT + 8 * instances.column_count, &(uint32_t){N + 1}, sizeof(uint32_t));
    ZK_ASSERT_FAILS(open_witness(size + N + 1), ZK_E_INPUT, "advice column 0 has 16385 rows");
    memcpy(bytes, "wtns\2", sizeof "wtns\2");
    ZK_ASSERT_FAILS(open_witness(size), ZK_E_INPUT, "expected a halo2 witness, found a witness (.wtns)");
}
END_TEST

static size_t count_files(void)
{
    DIR *listing = opendir(folder);
    ck_assert_ptr_nonnull(listing);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += entry->d_name[strspn(entry->d_name, ".")] != 0;
    closedir(listing);
    return count;
}

START_TEST(a_failed_write_leaves_the_old_file)
{
    zk_test_write_text(folder, "file", "old");
    columns[1] = (zk_column){{.memory = integers}, N + 1, 1};
    ZK_ASSERT_FAILS(write_witness(), ZK_E_INPUT, "has 16385 rows");
    ZK_ASSERT_FAILS(write_key(), ZK_E_INPUT, "has 16385 rows");
    instance_columns[0] = (zk_halo2_instance_column){integers, N};
    ZK_ASSERT_FAILS(write_witness(), ZK_E_INPUT, "instance column 0 has 16384 values");
    instance_columns[0].count = 1;
    memset(integers, 0xff, sizeof *integers);
    ZK_ASSERT_FAILS(write_witness(), ZK_E_INPUT, "not below the modulus");
    vkey->circuit.advice_phases[0] = 1;
    ZK_ASSERT_FAILS(write_witness(), ZK_E_INPUT, "has 2 phases");

    zk_halo2_writer *writer;
    ZK_ASSERT_OK(
        zk_halo2_key_begin(&writer, path, vkey_bytes, vkey_size, (zk_extent){.memory = points}, &err));
    ZK_ASSERT_FAILS(zk_halo2_writer_close(writer, ZK_OK, &err), ZK_E_MISUSE, "was given 0 of its");
    load();
    ck_assert_str_eq((const char *)bytes, "old");
    ck_assert_uint_eq(count_files(), 1);
    path = folder;
    ZK_ASSERT_FAILS(write_key(), ZK_E_SYSTEM, "name a file");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("halo2 files");
    TCase *tests = tcase_create("files");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, columns_take_their_least_width, 0, 8);
    tcase_add_test(tests, a_key_gives_back_its_parts);
    tcase_add_test(tests, a_damaged_key_is_named);
    tcase_add_test(tests, a_damaged_or_foreign_witness_is_named);
    tcase_add_test(tests, a_failed_write_leaves_the_old_file);
    suite_add_tcase(suite, tests);
    return suite;
}
