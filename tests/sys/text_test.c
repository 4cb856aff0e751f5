#include "core/sys/text.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "tests/support/test.h"

static const struct {
    const char *text, *shown;
} escapes[] = {
    {"", ""},
    {"plain \\ \"text\"", "plain \\ \"text\""},
    {"\xc3\xa9 \xe7\x9f\xbf \xf0\x9f\x98\x80", "\xc3\xa9 \xe7\x9f\xbf \xf0\x9f\x98\x80"},
    {"\r\n\t\x1b[0m\x7f", "\\r\\n\\t\\x1b[0m\\x7f"},
    {"\xc2\x9b \xe2\x80\xa8 \xf3\xa0\x81\x81", "\\u{009b} \\u{2028} \\u{e0041}"},
    {"\xc0\xaf \xe0\x80\xaf", "\\xc0\\xaf \\xe0\\x80\\xaf"},                   /* overlong */
    {"\xed\xa0\x80 \xf4\x90\x80\x80", "\\xed\\xa0\\x80 \\xf4\\x90\\x80\\x80"}, /* not characters */
    {"\x80 \xe7\x9f \xff \xe7", "\\x80 \\xe7\\x9f \\xff \\xe7"},
};

START_TEST(escapes_are_as_documented)
{
    ck_assert_str_eq(zk_excerpt(escapes[_i].text, strlen(escapes[_i].text)).text, escapes[_i].shown);
}
END_TEST

START_TEST(a_cut_falls_between_characters)
{
    char out[8];
    ck_assert_str_eq(zk_escape(out, sizeof out, "1234567", 7), "1234567");
    ck_assert_str_eq(zk_escape(out, sizeof out, "12345678", 8), "1234...");
    ck_assert_str_eq(zk_escape(out, sizeof out, "123\xe7\x9f\xbfxy", 8), "123...");
    ck_assert_str_eq(zk_escape(out, sizeof out, "1\0\0", 3), "1...");
    ck_assert_str_eq(zk_escape(out, 4, "1234", 4), "...");
}
END_TEST

START_TEST(the_c_library_finds_no_control_in_escaped_noise)
{
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    for (int round = 0; round < 20000; round++) {
        char noise[24], once[128], twice[128];
        wchar_t decoded[128];
        zk_test_random_bytes(noise, sizeof noise);
        size_t room = 4 + zk_test_random_below(sizeof once - 4);
        zk_escape(once, room, noise, sizeof noise);
        zk_escape(twice, room, once, strlen(once));
        size_t count = mbstowcs(decoded, once, ZK_COUNT_OF(decoded));
        bool sound = count < room && strlen(once) < room && strcmp(once, twice) == 0;
        for (size_t i = 0; sound && i < count; i++) sound = !iswcntrl((wint_t)decoded[i]);
        if (!sound) ck_abort_msg("round %d gave %s", round, once);
    }
}
END_TEST

START_TEST(hex_goes_both_ways)
{
    zk_error err;
    uint8_t bytes[4];
    char hex[9];
    ZK_ASSERT_OK(zk_hex_decode(bytes, 4, "009aAFf0", 8, &err));
    ck_assert_mem_eq(bytes, "\x00\x9a\xaf\xf0", 4);
    ck_assert_str_eq(zk_hex_encode(hex, bytes, 4), "009aaff0");
    ZK_ASSERT_FAILS(zk_hex_decode(bytes, 4, "009aaff", 7, &err), ZK_E_INPUT,
                    "found 7 characters; expected 8");
    ZK_ASSERT_FAILS(zk_hex_decode(bytes, 2, "00\n0", 4, &err), ZK_E_INPUT, "character 3 is \"\\n\"");
    unsigned accepted = 0;
    for (int code = 0; code < 256; code++)
        accepted += zk_hex_decode(bytes, 1, (char[]){'0', (char)code}, 2, NULL) == ZK_OK;
    ck_assert_uint_eq(accepted, strlen("0123456789abcdefABCDEF"));
}
END_TEST

START_TEST(numbers_are_digits_and_nothing_else)
{
    static const char *const wrong[] = {
        "", "-1", "+1", " 1", "1 ", "0x10", "1e3", "1.0", "18446744073709551616"};
    zk_error err;
    uint64_t value;
    ZK_ASSERT_OK(zk_parse_unsigned(&value, "18446744073709551615", 0, UINT64_MAX, &err));
    ck_assert_uint_eq(value, UINT64_MAX);
    ZK_ASSERT_OK(zk_parse_unsigned(&value, "010", 10, 10, &err));
    ZK_ASSERT_FAILS(zk_parse_unsigned(&value, "0", 1, 8, &err), ZK_E_SETTING, "from 1 to 8");
    ZK_ASSERT_FAILS(zk_parse_unsigned(&value, "9", 1, 8, &err), ZK_E_SETTING, "found \"9\"");
    for (size_t i = 0; i < ZK_COUNT_OF(wrong); i++)
        ZK_ASSERT_FAILS(zk_parse_unsigned(&value, wrong[i], 0, UINT64_MAX, &err), ZK_E_SETTING,
                        "whole number");
    ck_assert_uint_eq(value, 10);
}
END_TEST

static const struct {
    const char *text;
    uint64_t bytes;
    const char *shown;
} sizes[] = {
    {"0", 0, "0 B"},
    {"1023 B", 1023, "1023 B"},
    {"4k", 4096, "4 KiB"},
    {"1048575", 1048575, "1 MiB"},
    {"200.7Mi", 210449203, "201 MiB"},
    {"8G", 8589934592, "8 GiB"},
    {"8 GB", 8589934592, "8 GiB"},
    {"8gib", 8589934592, "8 GiB"},
    {"1.5GiB", 1610612736, "1.5 GiB"},
    {"0.1T", 109951162777, "102 GiB"},
    {"16777215.99999999999999999999T", UINT64_MAX, "16777216 TiB"},
};

START_TEST(sizes_are_read_and_shown)
{
    zk_error err;
    uint64_t bytes;
    ZK_ASSERT_OK(zk_parse_bytes(&bytes, sizes[_i].text, &err));
    ck_assert_uint_eq(bytes, sizes[_i].bytes);
    ck_assert_str_eq(zk_bytes_text(bytes).text, sizes[_i].shown);
}
END_TEST

START_TEST(wrong_sizes_are_refused)
{
    static const char *const wrong[] = {"",    "G",  "-1G", "8 ",  "8  G", "8GG",
                                        "8iB", "8X", "1.5", "1.G", ".5G",  "1,5G"};
    zk_error err;
    uint64_t bytes = 7;
    for (size_t i = 0; i < ZK_COUNT_OF(wrong); i++)
        ZK_ASSERT_FAILS(zk_parse_bytes(&bytes, wrong[i], &err), ZK_E_SETTING, "expected a size such as");
    ZK_ASSERT_FAILS(zk_parse_bytes(&bytes, "16777216T", &err), ZK_E_SETTING, "too large");
    ZK_ASSERT_FAILS(zk_parse_bytes(&bytes, "99999999999999999999", &err), ZK_E_SETTING, "too large");
    ck_assert_uint_eq(bytes, 7);
}
END_TEST

static const struct {
    const char *typed, *meant;
} slips[] = {
    {"thraeds", "threads"},
    {"thread", "threads"},
    {"MAX_MEMORY", "max-memory"},
    {"max", "max-memory"},
    {"ulr", "url"},
    {"usr", "user"},
    {"stream", "streams"},
    {"colour", NULL},
    {"x", NULL},
    {"", NULL},
    {"threads-threads-threads-threads-threads-threads-threads-threads-threads", NULL},
};

START_TEST(misspellings_find_their_word)
{
    static const char *const words[] = {"url", "user", "threads", "streams", "max-memory", "t"};
    ck_assert_pstr_eq(zk_nearest_word(slips[_i].typed, words, ZK_COUNT_OF(words)), slips[_i].meant);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("text");
    tcase_add_loop_test(tests, escapes_are_as_documented, 0, ZK_COUNT_OF(escapes));
    tcase_add_test(tests, a_cut_falls_between_characters);
    tcase_add_test(tests, the_c_library_finds_no_control_in_escaped_noise);
    tcase_add_test(tests, hex_goes_both_ways);
    tcase_add_test(tests, numbers_are_digits_and_nothing_else);
    tcase_add_loop_test(tests, sizes_are_read_and_shown, 0, ZK_COUNT_OF(sizes));
    tcase_add_test(tests, wrong_sizes_are_refused);
    tcase_add_loop_test(tests, misspellings_find_their_word, 0, ZK_COUNT_OF(slips));
    Suite *suite = suite_create("text");
    suite_add_tcase(suite, tests);
    return suite;
}
