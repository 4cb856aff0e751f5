/* The readers of keys and witnesses. What users see of their refusals is in commands_test.c. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "core/algebra/words.h"
#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"
#include "tests/groth16_formats/fixture.h"

#define LONG_COUNT 20000 /* of points, terms or values: several of the readers' pieces */

static const uint32_t section_of[ZK_GROTH16_ARRAYS] = {
    [ZK_GROTH16_A] = 5, [ZK_GROTH16_B1] = 6, [ZK_GROTH16_B2] = 7,
    [ZK_GROTH16_C] = 8, [ZK_GROTH16_H] = 9,  [ZK_GROTH16_IC] = 3};

static void assert_reads_as(const zk_groth16_key *zkey, zk_blob file)
{
    zk_error err;
    for (zk_groth16_array array = 0; array < ZK_GROTH16_ARRAYS; array++) {
        zk_blob section = zk_blob_section(file, section_of[array]), out = zk_blob_new(section.size);
        uint64_t count = zk_groth16_key_point_count(zkey, array), each = array == ZK_GROTH16_B2 ? 128 : 64;
        ck_assert_uint_eq(count * each, section.size);
        ZK_ASSERT_OK(zk_groth16_key_read_points(out.data, zkey, array, 0, 1, &err));
        ZK_ASSERT_OK(zk_groth16_key_read_points(out.data + each, zkey, array, 1, count - 1, &err));
        ck_assert_mem_eq(out.data, section.data, section.size);
        ZK_ASSERT_OK(zk_groth16_key_check_on_curve(zkey, array, 0, count, &err));
        ZK_ASSERT_FAILS(zk_groth16_key_read_points(out.data, zkey, array, 1, count, &err), ZK_E_MISUSE,
                        "there are");
    }
    zk_blob section = zk_blob_section(file, 4), out = zk_blob_new(section.size);
    ZK_ASSERT_OK(
        zk_groth16_key_read_terms((void *)out.data, zkey, 1, zk_groth16_header_of(zkey)->terms - 1, &err));
    ck_assert_mem_eq(out.data, section.data + 4 + 44, section.size - 4 - 44);
}

START_TEST(a_key_reads_alike_from_a_file_and_from_unaligned_memory)
{
    const char *name = _i ? "cubic/circuit.zkey" : "silent/circuit.zkey";
    zk_blob file = zk_fixture(name), shifted = zk_blob_splice(file, 0, 0, "x", 1);
    zk_error err;
    zk_groth16_key *keys[2];
    ZK_ASSERT_OK(zk_zkey_open(&keys[0], zk_fixture_path(name), &err));
    ZK_ASSERT_OK(zk_zkey_open_memory(&keys[1], shifted.data + 1, file.size, &err));
    for (size_t i = 0; i < 2; i++) {
        ck_assert_uint_eq(zk_groth16_header_of(keys[i])->signals, _i ? 3 : 0);
        assert_reads_as(keys[i], file);
        zk_groth16_key_close(keys[i]);
    }
}
END_TEST

/* A hole of 5 GiB, as a section that no reader knows, comes first. */
START_TEST(offsets_pass_four_gibibytes)
{
    zk_blob key = zk_fixture("cubic/circuit.zkey");
    const uint32_t start[] = {0x79656b7a, 1, 11, 99, 1 << 30, 1};
    const char *path = zk_test_write_file(zk_test_temp_dir(), "large.zkey", start, sizeof start);
    int file = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(file, key.data + 12, key.size - 12, (off_t)sizeof start + (5L << 30)),
                     key.size - 12);
    close(file);
    zk_error err;
    zk_groth16_key *zkey;
    ZK_ASSERT_OK(zk_zkey_open(&zkey, path, &err));
    assert_reads_as(zkey, key);
    zk_groth16_key_close(zkey);
}
END_TEST

START_TEST(every_prefix_is_cut_short)
{
    zk_blob key = zk_fixture("silent/circuit.zkey"), witness = zk_fixture("cubic/witness.wtns");
    zk_error err;
    zk_groth16_key *zkey;
    zk_wtns *wtns;
    for (size_t size = 1; size < key.size; size++)
        ZK_ASSERT_FAILS(zk_zkey_open_memory(&zkey, key.data, size, &err), ZK_E_INPUT, "cut short");
    for (size_t size = 1; size < witness.size; size++)
        ZK_ASSERT_FAILS(zk_wtns_open_memory(&wtns, witness.data, size, &err), ZK_E_INPUT, "cut short");
}
END_TEST

static void assert_key_is_refused(zk_blob key, const char *cause)
{
    zk_error err;
    zk_groth16_key *zkey;
    ZK_ASSERT_FAILS(zk_zkey_open_memory(&zkey, key.data, key.size, &err), ZK_E_INPUT, cause);
}

START_TEST(a_section_is_there_once_and_at_its_size)
{
    uint32_t id = (uint32_t)_i;
    zk_blob key = zk_fixture("cubic/circuit.zkey"), section = zk_blob_section(key, id);
    assert_key_is_refused(zk_blob_resize_section(key, id, section.size - 1), "but should have");
    if (id > 1) assert_key_is_refused(zk_blob_resize_section(key, id, section.size + 64), "but should have");
    section.data[-12] = 10;
    assert_key_is_refused(key, "section 10 (contributions) comes twice");
    section.data[-12] = 99;
    assert_key_is_refused(key, "is missing");
}
END_TEST

START_TEST(a_key_that_shrinks_in_use_is_an_error)
{
    const char *path = zk_blob_save(zk_fixture("cubic/circuit.zkey"), "key");
    zk_error err;
    zk_groth16_key *zkey;
    zk_any_g1 point;
    ZK_ASSERT_OK(zk_zkey_open(&zkey, path, &err));
    ck_assert_int_eq(truncate(path, 100), 0);
    ZK_ASSERT_FAILS(zk_groth16_key_read_points(&point, zkey, ZK_GROTH16_H, 0, 1, &err), ZK_E_INPUT,
                    "while it was in use");
    zk_groth16_key_close(zkey);
}
END_TEST

static void put_u32(zk_blob file, uint32_t id, size_t offset, uint32_t value)
{
    memcpy(zk_blob_section(file, id).data + offset, &value, sizeof value);
}

START_TEST(a_fault_far_into_a_key_is_placed_exactly)
{
    enum { ROWS = 1 << 14 };
    zk_blob key = zk_blob_resize_section(zk_fixture("cubic/circuit.zkey"), 9, ROWS * 64);
    key = zk_blob_resize_section(key, 4, 4 + LONG_COUNT * 44);
    put_u32(key, 2, 80, ROWS);
    put_u32(key, 4, 0, LONG_COUNT);
    put_u32(key, 4, 4 + 19999 * 44 + 4, ROWS);
    put_u32(key, 9, 9000 * 64, 1);
    put_u32(key, 9, 16383 * 64 + 60, UINT32_MAX);
    void *out = zk_blob_new(key.size).data;
    zk_error err;
    zk_groth16_key *zkey;
    ZK_ASSERT_OK(zk_zkey_open_memory(&zkey, key.data, key.size, &err));
    ZK_ASSERT_FAILS(zk_groth16_key_read_terms(out, zkey, 5, LONG_COUNT - 5, &err), ZK_E_INPUT,
                    "coefficient 19999 ");
    ZK_ASSERT_FAILS(zk_groth16_key_read_points(out, zkey, ZK_GROTH16_H, 5, ROWS - 5, &err), ZK_E_INPUT,
                    "point 16383 of H");
    ZK_ASSERT_FAILS(zk_groth16_key_check_on_curve(zkey, ZK_GROTH16_H, 5, ROWS - 5, &err), ZK_E_INPUT,
                    "point 9000 of H");
    zk_groth16_key_close(zkey);
}
END_TEST

START_TEST(a_witness_is_read_by_ranges_or_held)
{
    zk_blob file = zk_blob_resize_section(zk_fixture("cubic/witness.wtns"), 2, LONG_COUNT * 32);
    put_u32(file, 1, 36, LONG_COUNT);
    for (uint32_t i = 1; i < LONG_COUNT; i++) put_u32(file, 2, i * 32UL, i);
    const char *values = zk_blob_section(file, 2).data;
    zk_scalar *out = (void *)zk_blob_new(file.size).data;
    zk_budget budget = {.limit = LONG_COUNT * 32 - 1};
    zk_error err;
    zk_wtns *wtns;
    ZK_ASSERT_OK(zk_wtns_open(&wtns, zk_blob_save(file, "w"), &err));
    ZK_ASSERT_OK(zk_wtns_read(out, wtns, 3, LONG_COUNT - 3, &err));
    ck_assert_mem_eq(out, values + 3 * 32, (LONG_COUNT - 3) * 32);
    ZK_ASSERT_FAILS(zk_wtns_read(out, wtns, 4, LONG_COUNT - 3, &err), ZK_E_MISUSE, "has 20000");
    ZK_ASSERT_FAILS(zk_wtns_hold(wtns, &budget, &err), ZK_E_NOMEM, "the witness needs");
    budget.limit++;
    ZK_ASSERT_OK(zk_wtns_hold(wtns, &budget, &err));
    memset(out, 0, LONG_COUNT * 32);
    ZK_ASSERT_OK(zk_wtns_read(out, wtns, 0, LONG_COUNT, &err));
    ck_assert_mem_eq(out, values, LONG_COUNT * 32);
    ck_assert_uint_eq(budget.used, budget.limit);
    zk_wtns_close(wtns);

    put_u32(file, 2, 0, 2);
    ZK_ASSERT_OK(zk_wtns_open_memory(&wtns, file.data, file.size, &err));
    ZK_ASSERT_FAILS(zk_wtns_hold(wtns, &budget, &err), ZK_E_INPUT, "not the constant 1");
    ck_assert_uint_eq(budget.used, 0);
    zk_wtns_close(wtns);
}
END_TEST

/* Value i is i + 1 plus up to five times r, which is the most that fits. */
START_TEST(a_witness_is_reduced_as_it_is_read)
{
    zk_blob file = zk_blob_resize_section(zk_fixture("cubic/witness.wtns"), 2, LONG_COUNT * 32);
    put_u32(file, 1, 36, LONG_COUNT);
    zk_scalar *expected = (void *)zk_blob_new(file.size).data, *out = (void *)zk_blob_new(file.size).data;
    for (uint64_t i = 0; i < LONG_COUNT; i++) {
        zk_scalar value = expected[i] = (zk_scalar){{i + 1}};
        for (uint64_t times = (i + 1) % 6; times > 0; times--)
            zk_words_add(value.word, value.word, zk_field_of(ZK_FIELD_BN254_FR)->p, ZK_SCALAR_WORDS);
        memcpy(zk_blob_section(file, 2).data + i * sizeof value, &value, sizeof value);
    }
    zk_budget budget = {.limit = LONG_COUNT * 32};
    zk_error err;
    zk_wtns *wtns;
    ZK_ASSERT_OK(zk_wtns_open_memory(&wtns, file.data, file.size, &err));
    ZK_ASSERT_OK(zk_wtns_read(out, wtns, 0, LONG_COUNT, &err));
    ck_assert_mem_eq(out, expected, LONG_COUNT * 32);
    ZK_ASSERT_OK(zk_wtns_hold(wtns, &budget, &err));
    memset(out, 0, LONG_COUNT * 32);
    ZK_ASSERT_OK(zk_wtns_read(out, wtns, 0, LONG_COUNT, &err));
    ck_assert_mem_eq(out, expected, LONG_COUNT * 32);
    zk_wtns_close(wtns);
}
END_TEST

static const char *pipe_of(zk_blob contents)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], contents.data, contents.size), contents.size);
    close(ends[1]);
    zk_blob path = zk_blob_new(32);
    snprintf(path.data, path.size, "/dev/fd/%d", ends[0]);
    return path.data;
}

START_TEST(a_pipe_gives_its_header_before_its_values)
{
    zk_blob file = zk_fixture("cubic/witness.wtns");
    zk_budget budget = {.limit = 1 << 20};
    zk_error err;
    zk_wtns *wtns;
    ZK_ASSERT_OK(zk_wtns_open(&wtns, pipe_of((zk_blob){file.data, file.size - 1}), &err));
    ck_assert(zk_wtns_is_stream(wtns) && zk_wtns_count(wtns) == CUBIC_WIRES);
    ZK_ASSERT_FAILS(zk_wtns_hold(wtns, &budget, &err), ZK_E_INPUT, "cut short");
    zk_wtns_close(wtns);
    zk_groth16_key *zkey;
    ZK_ASSERT_FAILS(zk_zkey_open(&zkey, pipe_of(zk_fixture("silent/circuit.zkey")), &err), ZK_E_INPUT,
                    "found a pipe");
    ZK_ASSERT_FAILS(zk_wtns_open(&wtns, pipe_of(zk_blob_section(file, 2)), &err), ZK_E_INPUT,
                    "with no header");
}
END_TEST

START_TEST(only_a_file_may_have_its_header_last)
{
    enum { HEADER_BYTES = 12 + 40 };
    zk_blob file = zk_fixture("cubic/witness.wtns");
    zk_blob moved = zk_blob_splice(zk_blob_splice(file, file.size, 0, file.data + 12, HEADER_BYTES), 12,
                                   HEADER_BYTES, "", 0);
    zk_error err;
    zk_wtns *wtns;
    zk_scalar value;
    ZK_ASSERT_FAILS(zk_wtns_open(&wtns, pipe_of(moved), &err), ZK_E_INPUT, "must be a file");
    ZK_ASSERT_OK(zk_wtns_open_memory(&wtns, moved.data, moved.size, &err));
    ZK_ASSERT_OK(zk_wtns_read(&value, wtns, 1, 1, &err));
    ck_assert_uint_eq(value.word[0], 38);
    zk_wtns_close(wtns);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("Groth16's readers");
    TCase *tests = tcase_create("readers");
    tcase_add_loop_test(tests, a_key_reads_alike_from_a_file_and_from_unaligned_memory, 0, 2);
    tcase_add_test(tests, offsets_pass_four_gibibytes);
    tcase_add_test(tests, every_prefix_is_cut_short);
    tcase_add_loop_test(tests, a_section_is_there_once_and_at_its_size, 1, 10);
    tcase_add_test(tests, a_key_that_shrinks_in_use_is_an_error);
    tcase_add_test(tests, a_fault_far_into_a_key_is_placed_exactly);
    tcase_add_test(tests, a_witness_is_read_by_ranges_or_held);
    tcase_add_test(tests, a_witness_is_reduced_as_it_is_read);
    tcase_add_test(tests, a_pipe_gives_its_header_before_its_values);
    tcase_add_test(tests, only_a_file_may_have_its_header_last);
    suite_add_tcase(suite, tests);
    return suite;
}
