/* Single lines, with no sockets. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pool/stratum.h"
#include "tests/pool/peer.h"
#include "tests/pool/transcript.h"

#define ZEROS_31 "00000000000000000000000000000000000000000000000000000000000000"
#define ID_36 "0123456789abcdef0123456789abcdef0123"

/* From a block of the exact size, so that a sanitizer sees any read past the end. */
static zk_status read_bytes(zk_message *message, const char *bytes, size_t length, zk_error *err)
{
    char *copy = malloc(zk_max(length, 1));
    ck_assert_ptr_nonnull(copy);
    zk_status status = zk_message_read(message, memcpy(copy, bytes, length), length, err);
    free(copy);
    return status;
}

static zk_status read_script(zk_message *message, const char *script, zk_error *err)
{
    char line[4096];
    snprintf(line, sizeof line, "%s", script);
    return read_bytes(message, zk_requote(line), strlen(line), err);
}

static const struct {
    const char *line, *cause;
} bad[] = {
    {"", "an empty line"},
    {"  ", "the end of the text"},
    {"HTTP/1.1 400 Bad Request", "'HTTP/1.1 400 Bad Request': expected a JSON object"},
    {"\x16\x03\x01", "'\\x16\\x03\\x01'"},
    {"[1]", "another kind of value"},
    {"{'id':1", "the end of the text"},
    {"{'id", "an unfinished string"},
    {"{}{}", "bad syntax"},
    {"{}}", "an unmatched bracket"},
    {"{'id':1,}", "bad syntax"},
    {"{'a':[1,]}", "bad syntax"},
    {"{'a':1 2}", "bad syntax"},
    {"{'a' 1}", "bad syntax"},
    {"{'a':truefalse}", "bad syntax"},
    {"{'a':'\\q'}", "bad syntax"},
    {"{'a':'\xff'}", "utf-8"},
    {"{'a':NaN}", "an unexpected character at byte 5"},
    {"{'a':TRUE}", "an unexpected character"},
    {"{/**/}", "an unexpected character"},
    {"{'a':-Infinity}", "a malformed number"},
    {"{'a':01}", "a malformed number"},
    {"{'a':1.}", "a malformed number"},
    {"{'a':1e}", "a malformed number"},
    {"{'a':'\t'}", "a control character in a string"},
    {"{'id\\u0000x':1}", "a NUL in a string"},

    {"{'method':7}", "the method is 7"},
    {"{'method':'mining.set_target','params':[1]}", "\"jsonrpc\" is missing"},
    {"{'jsonrpc':'1.0','method':'mining.set_target','params':[1]}", "\"jsonrpc\" is \"1.0\""},
    {"{'jsonrpc':'2.0','method':'mining.set_target'}", "\"params\" has the type null"},
    {"{'jsonrpc':'2.0','method':'mining.set_target','params':[1],'x':1}", "unknown key \"x\""},
    {RESULT("true", "-1"), "the id -1 is negative"},
    {RESULT("true", "18446744073709551616"), "the id is too large"},
    {RESULT("true", "'" ID_36 "4'"), "the id has 37 bytes"},
    {"{'result':true,'error':null,'id':1}", "both a result and an error"},
    {"{'id':1}", "neither a result nor an error"},
    {"{'error':[21,'Stale'],'id':1}", "not an object with an integer code and a message"},
    {"{'error':null,'id':1}", "not an object with an integer code and a message"},

    {SET_TARGET("0"), "the target 0 is too small"},
    {SET_TARGET("-5"), "the target -5 is negative"},
    {SET_TARGET("-99999999999999999999"), "is negative"},
    {SET_TARGET("512.0"), "the target 512.0 is written with a fraction"},
    {SET_TARGET("1e3"), "or an exponent"},
    {SET_TARGET("'512'"), "the target \"512\" is a string"},
    {SET_TARGET("null"), "the target null is not a number"},
    {SET_TARGET("18446744073709551616"), "the target is too large"},
    {SET_TARGET("100000000000000000000000"), "the target is too large"},
    {SET_TARGET("1,2"), "an array of 2: expected 1"},

    {NOTIFICATION("notify", "1,'" CHALLENGE "',null,true"), "the job id has the type int"},
    {NOTIFICATION("notify", "'" CHALLENGE CHALLENGE "','" CHALLENGE "',null,true"),
     "the job id has 160 bytes"},
    {NOTIFICATION("notify", "'a','" CHALLENGE "00',null,true"), "found 82 characters; expected 80"},
    {NOTIFICATION("notify", "'a','" JOB_ID BLOCK_HASH "ff3f0000',null,true"), "the degree is 16383"},
    {NOTIFICATION("notify", "'a','" JOB_ID ZEROS_31 "ffff1f0000',null,true"), "the block hash is too large"},
    {NOTIFICATION("notify", "'a','" CHALLENGE "','aleo1x',true"), "the pool's address \"aleo1x\""},
    {NOTIFICATION("notify", "'a','" CHALLENGE "',null,1"), "the clean flag has the type int"},

    {SUBMIT_OF(JOB_ID, NONCE, COMMITMENT "f", PROOF, "3"), "not whole bytes of hex"},
    {SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, PROOF "zz", "3"), "not whole bytes of hex"},
    {SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, WITNESS, "3"), "found 96 characters; expected 98"},
    {SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, WITNESS "02", "3"), "followed by 02"},
    {SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, WITNESS "01" ZEROS_31, "3"), "the proof with a hiding value"},
    {SUBMIT_OF(JOB_ID, NONCE, COMMITMENT, WITNESS "01" ZEROS_31 "ff", "3"), "hiding value is not below"},
};

START_TEST(names_each_fault)
{
    zk_error err;
    zk_message message;
    ZK_ASSERT_FAILS(read_script(&message, bad[_i].line, &err), ZK_E_INPUT, bad[_i].cause);
}
END_TEST

START_TEST(refuses_nul_bytes_and_single_quotes)
{
    zk_error err;
    zk_message message;
    ZK_ASSERT_FAILS(read_bytes(&message, "{}\0x", 4, &err), ZK_E_INPUT, "a NUL at byte 2");
    ZK_ASSERT_FAILS(read_bytes(&message, "{\"\0\":1}", 7, &err), ZK_E_INPUT, "a NUL in a string");
    ZK_ASSERT_FAILS(read_bytes(&message, "{'id':1}", 8, &err), ZK_E_INPUT, "an unexpected character");
}
END_TEST

static const struct {
    const char *line;
    uint64_t target;
} targets[] = {
    {SET_TARGET("1"), 1},
    {SET_TARGET("9007199254740993"), (1ULL << 53) + 1},
    {SET_TARGET("9223372036854775808"), 1ULL << 63},
    {SET_TARGET("18446744073709551615"), UINT64_MAX},
    {" { 'id' : null, 'params' : [ 7 ],\t'method' : 'mining.set_target', 'jsonrpc' : '2.0' } ", 7},
};

START_TEST(reads_targets_exactly)
{
    zk_error err;
    zk_message message;
    ZK_ASSERT_OK(read_script(&message, targets[_i].line, &err));
    ck_assert_int_eq(message.kind, ZK_MESSAGE_SET_TARGET);
    ck_assert_uint_eq(message.target, targets[_i].target);
    zk_message_release(&message);
}
END_TEST

static zk_status read_nested(int levels, zk_error *err)
{
    char opening[200] = {0};
    char closing[200] = {0};
    char line[500];
    snprintf(line, sizeof line, "{'method':'x','params':%s1%s}", (char *)memset(opening, '[', levels - 1),
             (char *)memset(closing, ']', levels - 1));
    zk_message message;
    zk_status status = read_script(&message, line, err);
    if (status == ZK_OK) zk_message_release(&message);
    return status;
}

START_TEST(allows_64_levels)
{
    zk_error err;
    ZK_ASSERT_OK(read_nested(64, &err));
    ZK_ASSERT_FAILS(read_nested(65, &err), ZK_E_INPUT, "nesting deeper than 64 levels");
}
END_TEST

START_TEST(reads_the_real_share)
{
    zk_error err;
    zk_message message;
    ZK_ASSERT_OK(read_script(&message, SUBMIT("3"), &err));
    ck_assert_uint_eq(message.submission.epoch, 288);
    ck_assert_uint_eq(message.submission.nonce, NONCE_VALUE);
    ck_assert_uint_eq(zk_aleo_target(message.submission.commitment), SHARE_TARGET);
    ck_assert(!message.submission.is_hiding);
    zk_message_release(&message);
}
END_TEST

START_TEST(any_string_survives_quoting)
{
    const char *text = "a\"\\u0000\\\n\x01/\xc3\xa9\\";
    zk_request_id id = {.is_text = true};
    snprintf(id.text, sizeof id.text, "%s", text);
    zk_line line;
    zk_write_success(&line, &id);

    zk_error err;
    zk_message message;
    ck_assert_ptr_eq(strchr(line.text, '\n'), line.text + line.length - 1);
    ZK_ASSERT_OK(read_bytes(&message, line.text, line.length - 1, &err));
    ck_assert_str_eq(message.id.text, text);
    zk_message_release(&message);
}
END_TEST

START_TEST(the_longest_lines_are_whole)
{
    char login[ZK_STRATUM_MAX_LOGIN + 1] = {0};
    char job_id[ZK_STRATUM_MAX_JOB_ID + 1] = {0};
    memset(login, 1, ZK_STRATUM_MAX_LOGIN);
    memset(job_id, 1, ZK_STRATUM_MAX_JOB_ID);
    zk_line line;
    zk_write_authorize(&line, UINT64_MAX, login, login);
    ck_assert_str_eq(line.text + line.length - 2, "}\n");
    zk_write_submit(&line, UINT64_MAX, login, job_id, &(zk_aleo_share){0});
    ck_assert_str_eq(line.text + line.length - 2, "}\n");
}
END_TEST

START_TEST(a_damaged_line_is_read_or_explained)
{
    static const char *const lines[] = {SUBSCRIBE, SUBSCRIBED,  AUTHORIZE,
                                        NOTIFY,    SUBMIT("3"), REFUSAL("22", "No", "4")};
    static const char damage[] = "\"\\{}[],:0-.e n\x1b\xff";
    for (int round = 0; round < 20000; round++) {
        char line[512];
        size_t length = (size_t)snprintf(line, sizeof line, "%s", lines[round % ZK_COUNT_OF(lines)]);
        zk_requote(line)[zk_test_random_below(length)] = damage[zk_test_random_below(sizeof damage)];
        if (round % 5 == 0) length = zk_test_random_below(length);

        zk_error err = {0};
        zk_message message;
        if (read_bytes(&message, line, length, &err) == ZK_OK)
            zk_message_release(&message);
        else if (err.status != ZK_E_INPUT || !err.message[0] || strpbrk(err.message, "\x1b\xff"))
            ck_abort_msg("status %d, message \"%s\"", err.status, err.message);
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *lines = tcase_create("lines");
    tcase_add_loop_test(lines, names_each_fault, 0, ZK_COUNT_OF(bad));
    tcase_add_test(lines, refuses_nul_bytes_and_single_quotes);
    tcase_add_loop_test(lines, reads_targets_exactly, 0, ZK_COUNT_OF(targets));
    tcase_add_test(lines, allows_64_levels);
    tcase_add_test(lines, reads_the_real_share);
    tcase_add_test(lines, any_string_survives_quoting);
    tcase_add_test(lines, the_longest_lines_are_whole);
    tcase_add_test(lines, a_damaged_line_is_read_or_explained);
    Suite *suite = suite_create("pool_wire");
    suite_add_tcase(suite, lines);
    return suite;
}
