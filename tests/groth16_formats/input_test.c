/* The clean form of circom's inputs. The syntax that is refused is in tests/sys/json_test.c. */
#include "proofs/groth16/circom/clean_input.h"

#include <stdio.h>
#include <string.h>

#include "tests/groth16_formats/fixture.h"

#define R_LESS_2_TO_60_LESS_1 "21888242871839275222246405745257275088548364400416034343697051265071201648640"
#define R_PLUS_5 "21888242871839275222246405745257275088548364400416034343698204186575808495622"
#define R_LESS_5 "21888242871839275222246405745257275088548364400416034343698204186575808495612"

typedef struct {
    zk_blob text;
    size_t room, calls;
} sink;

static zk_status append(void *context, const void *bytes, size_t size, zk_error *err)
{
    sink *out = context;
    out->calls++;
    if (size > out->room - out->text.size) return zk_fail(err, ZK_E_SYSTEM, "the disk is full");
    memcpy(out->text.data + out->text.size, bytes, size);
    out->text.size += size;
    return ZK_OK;
}

static sink sink_of(size_t room)
{
    return (sink){{zk_blob_new(room).data, 0}, .room = room};
}

static void assert_cleans_to(zk_blob input, const char *expected)
{
    const char *path = zk_blob_save(input, "input.json");
    const size_t size = strlen(expected);
    zk_error err;
    zk_json_copy copy;
    ZK_ASSERT_OK(zk_circom_input_clean(&copy, path, ZK_CURVE_BN254, NULL, NULL, &err));
    ck_assert_uint_eq(copy.bytes, size);
    ck_assert(copy.is_same == (input.size == size && memcmp(input.data, expected, size) == 0));
    sink out = sink_of(size);
    ZK_ASSERT_OK(zk_circom_input_clean(&(zk_json_copy){0}, path, ZK_CURVE_BN254, append, &out, &err));
    ck_assert_msg(strcmp(out.text.data, expected) == 0, "found %.200s", out.text.data);
    ck_assert_uint_le(out.calls, 1 + size / (32 << 10));
}

static zk_blob holding(const char *value)
{
    zk_blob blob = zk_blob_new(strlen(value) + 16);
    blob.size = (size_t)snprintf(blob.data, blob.size, "{\n \"x\": [%s]}", value);
    return blob;
}

static const struct {
    const char *value, *clean; /* NULL for the same */
} values[] = {
    {"0, -0, 7, -7, 9007199254740992, -9007199254740992", NULL},
    {"\"-2\", \"0x1f\", \"1.5\", \"\\\"99999999999999999999\", true, null, {\"y\": []}", NULL},
    {"9007199254740993", "\"9007199254740993\""},
    {"1,{\"y\":1152921504606846977},2", "1,{\"y\":\"1152921504606846977\"},2"},
    {R_PLUS_5, "\"" R_PLUS_5 "\""},
    {"-1152921504606846977", "\"" R_LESS_2_TO_60_LESS_1 "\""},
    {"-" R_PLUS_5, "\"" R_LESS_5 "\""},
    {"3.0, -3.00, 2e3, 2E+3, 1.25e2, 1200e-2, 0.05e2", "3, -3, 2000, 2000, 125, 12, 5"},
    {"-0.0, 0e99999999999999999999, 9007199254740991.0", "0, 0, 9007199254740991"},
};

START_TEST(numbers_are_made_exact)
{
    assert_cleans_to(holding(values[_i].value),
                     holding(values[_i].clean ? values[_i].clean : values[_i].value).data);
}
END_TEST

static const struct {
    const char *value, *cause;
} inexact[] = {
    {"1.2345678901234568e+21", "may have been rounded"},
    {"-7.7e17", "may have been rounded"},
    {"9007199254740992.0", "may have been rounded"},
    {"7e99999999999999999999", "may have been rounded"},
    {"7.7", "a fraction"},
    {"77e-1", "a fraction"},
    {"7e-99999999999999999999", "a fraction"},
    {"7.0000000000000000000000007", "a fraction"},
    {"0777", "a malformed number"},
    {"seventy", "an unexpected character"},
};

START_TEST(a_refusal_has_the_line_and_not_the_value)
{
    zk_error err;
    zk_json_copy copy;
    ZK_ASSERT_FAILS(zk_circom_input_clean(&copy, zk_blob_save(holding(inexact[_i].value), "input.json"),
                                          ZK_CURVE_BN254, NULL, NULL, &err),
                    ZK_E_INPUT, inexact[_i].cause);
    ZK_ASSERT_CONTAINS(err.message, "line 2, column 8: ");
    ck_assert(!strchr(err.message, '7') && !strstr(err.message, "seven"));
}
END_TEST

START_TEST(only_one_whole_object_is_an_input)
{
    static const char *const texts[] = {"", "[1]", "7", "{\"x\": 1", "{\"x\": \"1", "{} {}", "{\"x\" 1}"};
    zk_error err;
    zk_json_copy copy;
    for (size_t i = 0; i < ZK_COUNT_OF(texts); i++)
        ZK_ASSERT_FAILS(zk_circom_input_clean(&copy, zk_test_write_text(zk_test_temp_dir(), "a", texts[i]),
                                              ZK_CURVE_BN254, NULL, NULL, &err),
                        ZK_E_INPUT, "expected a JSON object");
    ZK_ASSERT_FAILS(zk_circom_input_clean(&copy, zk_fixture_path("absent"), ZK_CURVE_BN254, NULL, NULL, &err),
                    ZK_E_SYSTEM, "No such file");
}
END_TEST

static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};

static zk_blob with_mark(const char *text, const char *encoding)
{
    zk_blob mark = zk_blob_encode("\ufeff", encoding);
    return zk_blob_splice(zk_blob_encode(text, encoding), 0, 0, mark.data, mark.size);
}

START_TEST(marks_and_padding_are_dropped)
{
    zk_blob input = zk_fixture("cubic/input.json");
    assert_cleans_to(input, input.data);
    assert_cleans_to(zk_blob_splice(input, input.size, 0, "\0\0\0", 3), input.data);
    assert_cleans_to(with_mark(input.data, encodings[_i]), input.data);
}
END_TEST

static const char *repeated(size_t indent, const char *item, size_t count, const char *last)
{
    char *text = zk_blob_new(indent + count * strlen(item) + strlen(last) + 16).data;
    char *end = stpcpy((char *)memset(text, ' ', indent) + indent, "{\"x\":[");
    for (size_t i = 0; i < count; i++) end = stpcpy(end, item);
    stpcpy(stpcpy(end, last), "]}");
    return text;
}

/* The indent moves every kind of token, and each half of a surrogate pair, across the end of a piece. */
START_TEST(no_token_suffers_from_the_end_of_a_piece)
{
#define ITEM(number) number ",\"\\u00e9\u20ac\U0001f600\",true,\r\n"
    enum { ITEMS = 2000 };
    for (size_t indent = 0; indent < sizeof ITEM("9007199254740993"); indent++) {
        assert_cleans_to(with_mark(repeated(indent, ITEM("9007199254740993"), ITEMS, "0"), encodings[_i]),
                         repeated(indent, ITEM("\"9007199254740993\""), ITEMS, "0"));
        zk_error err;
        zk_json_copy copy;
        zk_blob bad = with_mark(repeated(indent, ITEM("9007199254740993"), ITEMS, "0.5"), encodings[_i]);
        ZK_ASSERT_FAILS(
            zk_circom_input_clean(&copy, zk_blob_save(bad, "bad.json"), ZK_CURVE_BN254, NULL, NULL, &err),
            ZK_E_INPUT, "line 2001, column 1: ");
    }
}
END_TEST

START_TEST(a_bare_number_has_a_limit_and_a_string_has_none)
{
    enum { COUNT = 40 };
    char *bare = zk_blob_new(ZK_JSON_MAX_NUMBER + 1).data, *quoted = zk_blob_new(ZK_JSON_MAX_NUMBER + 4).data;
    snprintf(quoted, ZK_JSON_MAX_NUMBER + 4, "\"%s\",", (char *)memset(bare, '9', ZK_JSON_MAX_NUMBER));
    bare[ZK_JSON_MAX_NUMBER] = ',';
    assert_cleans_to(zk_blob_encode(repeated(0, bare, COUNT, "0"), "UTF-8"), repeated(0, quoted, COUNT, "0"));

    bare[ZK_JSON_MAX_NUMBER] = '9';
    zk_error err;
    zk_json_copy copy;
    ZK_ASSERT_FAILS(
        zk_circom_input_clean(&copy, zk_blob_save(holding(bare), "a"), ZK_CURVE_BN254, NULL, NULL, &err),
        ZK_E_INPUT, "more than 4096 characters");
    char *string = zk_blob_new(200000).data;
    memset(string, '9', 200000);
    string[0] = string[199999] = '"';
    assert_cleans_to(holding(string), holding(string).data);
}
END_TEST

START_TEST(a_failed_write_ends_the_copy)
{
    const char *path = zk_test_write_text(zk_test_temp_dir(), "a", repeated(0, "1e0,", 100000, "0"));
    zk_error err;
    sink out = sink_of(10);
    ZK_ASSERT_FAILS(zk_circom_input_clean(&(zk_json_copy){0}, path, ZK_CURVE_BN254, append, &out, &err),
                    ZK_E_SYSTEM, "the disk is full");
    ck_assert_str_eq(err.message, "the disk is full");
    ck_assert_uint_eq(out.calls, 1);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("circom's inputs");
    TCase *tests = tcase_create("input");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, numbers_are_made_exact, 0, ZK_COUNT_OF(values));
    tcase_add_loop_test(tests, a_refusal_has_the_line_and_not_the_value, 0, ZK_COUNT_OF(inexact));
    tcase_add_test(tests, only_one_whole_object_is_an_input);
    tcase_add_loop_test(tests, marks_and_padding_are_dropped, 0, ZK_COUNT_OF(encodings));
    tcase_add_loop_test(tests, no_token_suffers_from_the_end_of_a_piece, 0, ZK_COUNT_OF(encodings));
    tcase_add_test(tests, a_bare_number_has_a_limit_and_a_string_has_none);
    tcase_add_test(tests, a_failed_write_ends_the_copy);
    suite_add_tcase(suite, tests);
    return suite;
}
