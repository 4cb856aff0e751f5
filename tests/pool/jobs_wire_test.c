/* The extension's messages, read and written. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "pool/stratum.h"
#include "proofs/groth16/json.h"
#include "tests/pool/peer.h"
#include "tests/pool/transcript.h"

#define CALL(method, params) "{'jsonrpc':'2.0','method':'jobs." method "','params':" params "}"
#define OFFER(devices, keys) \
    CALL("offer", "{'memory':1,'devices':[" devices "],'keys':[" keys "],'programs':[]}")
#define LEASE(data, bytes)                                                                         \
    CALL("lease", "{'lease':'a','job':'b','circuit':'c','key':'" BLOCK_HASH "','key_bytes':" bytes \
                  ",'data':'" data "','data_bytes':1}")

static zk_status read_line(zk_message *out, const char *line, zk_error *err)
{
    char *copy = zk_requote(strdup(line));
    zk_status status = zk_message_read(out, copy, strlen(copy), err);
    free(copy);
    return status;
}

static void read_written(zk_message *out, char *text)
{
    zk_error err;
    ck_assert_ptr_nonnull(text);
    ck_assert_uint_le(strlen(text), ZK_STRATUM_MAX_LINE + 1);
    ZK_ASSERT_OK(zk_message_read(out, text, strlen(text) - 1, &err));
    free(text);
}

static const struct {
    const char *line, *fault;
} bad[] = {
    {CALL("offer", "[]"), "\"params\" has the type array: expected an object"},
    {CALL("offer", "{}"), "\"memory\" has the type null"},
    {OFFER("1", ""), "\"a device\" has the type int"},
    {OFFER("{'id':'a b','name':'','memory':1}", ""), "\"id\" is not an id"},
    {OFFER("", "'00'"), "\"a key\""},
    {CALL("offer", "{'identity':{'rig':'a@b','slot':0,'process':'p'}}"), "\"rig\" is not an id"},
    {CALL("offer", "{'identity':{'rig':'a','slot':65536,'process':'p'}}"), "\"slot\" is out of range"},
    {CALL("offer", "{'memory':1,'devices':[],'keys':[],'programs':[],'generators':['seventeen-letters']}"),
     "\"a generator\" has 17 bytes"},
    {LEASE("input", "1,'generator':'" BLOCK_HASH "','generator_bytes':0"),
     "\"generator_bytes\" is out of range"},
    {CALL("strike", "{}"), "\"reason\" has the type null"},
    {CALL("credit", "{'owner':'ann','jobs':1,'work':-1}"), "\"work\" is out of range"},
    {CALL("forget", "{'sha256':'../key'}"), "\"sha256\""},
    {CALL("offer", "{'memory':1,'devices':[],'keys':[],'cached_generators':['00']}"),
     "\"a cached generator\""},
    {CALL("heartbeat", "{'leases':['']}"), "\"a lease\" is not an id"},
    {CALL("heartbeat", "{'leases':['" BLOCK_HASH "0']}"), "has 65 bytes: expected at most 64"},
    {CALL("recall", "{'lease':'../secret'}"), "\"lease\" is not an id"},
    {CALL("result", "{'lease':'a','proof':[]}"), "\"proof\" has the type array"},
    {CALL("offer", "{'memory':1,'batches':{'count':1,'jobs':0,'bytes':1}}"), "\"jobs\" is out of range"},
    {CALL("lease",
          "{'lease':'a','job':'b','circuit':'c','key':'" BLOCK_HASH "','key_bytes':1,'data':'witness',"
          "'data_bytes':524289,'attached':true}"),
     "expected 0 to 524288"},
    {CALL("result", "{'lease':'a','prove_us':1.5}"), "\"prove_us\" has the type double"},
    {CALL("fail", "{'lease':'a','fault':'key'}"), "\"reason\" has the type null"},
    {LEASE("program", "1"), "expected \"witness\" or \"input\""},
    {LEASE("input", "-1"), "\"key_bytes\" is out of range"},
    {LEASE("input", "18446744073709551616"), "\"key_bytes\" is out of range"},
};

START_TEST(names_each_fault)
{
    zk_error err;
    zk_message message;
    ZK_ASSERT_FAILS(read_line(&message, bad[_i].line, &err), ZK_E_INPUT, bad[_i].fault);
    ck_assert_ptr_null(strstr(err.message, "secret"));
}
END_TEST

START_TEST(ignores_members_of_a_later_version)
{
    zk_error err;
    zk_message message;
    ZK_ASSERT_OK(read_line(&message, CALL("recall", "{'lease':'a','haste':[1]}"), &err));
    ck_assert_str_eq(message.withdrawal.lease, "a");
    zk_message_release(&message);
}
END_TEST

START_TEST(a_lease_may_name_a_generator)
{
    zk_jobs_lease lease = {
        "a", "b", "c", "d", .is_input = true, .generator = {1, 2, 3}, .generator_bytes = 4};
    zk_message message;
    read_written(&message, zk_write_lease(&lease));
    ck_assert_mem_eq(message.lease.generator, lease.generator, ZK_SHA256_BYTES);
    ck_assert_uint_eq(message.lease.generator_bytes, 4);
    zk_message_release(&message);

    lease.generator_bytes = 0;
    read_written(&message, zk_write_lease(&lease));
    ck_assert_uint_eq(message.lease.generator_bytes, 0);
    zk_message_release(&message);
}
END_TEST

START_TEST(notices_come_back_as_written)
{
    zk_message message;
    read_written(&message, zk_write_credit(&(zk_jobs_credit){"ann", 3, INT64_MAX}));
    ck_assert(message.kind == ZK_MESSAGE_CREDIT && message.credit.jobs == 3 &&
              message.credit.work == INT64_MAX);
    ck_assert_str_eq(message.credit.owner, "ann");
    zk_message_release(&message);

    const uint8_t hash[ZK_SHA256_BYTES] = {1, 2, 3};
    read_written(&message, zk_write_forget(hash));
    ck_assert(message.kind == ZK_MESSAGE_FORGET);
    ck_assert_mem_eq(message.forgotten, hash, sizeof hash);
    zk_message_release(&message);
}
END_TEST

START_TEST(only_a_lifted_bench_has_no_length)
{
    const double cases[][2] = {{0, 0}, {1e-6, 1e-3}, {600, 600}, {INFINITY, ZK_JOBS_LONGEST_BENCH_SECONDS}};
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++) {
        zk_message message;
        read_written(&message, zk_write_bench(&(zk_jobs_benching){cases[i][0], "why"}));
        ck_assert_double_eq(message.benching.seconds, cases[i][1]);
        zk_message_release(&message);
    }
}
END_TEST

START_TEST(finds_its_word_in_an_agent)
{
    ck_assert(zk_agent_takes_jobs("jobs/1") && zk_agent_takes_jobs("mine/2  jobs/2 jobs/1 (linux)"));
    ck_assert(!zk_agent_takes_jobs("") && !zk_agent_takes_jobs("jobs/10 ") &&
              !zk_agent_takes_jobs("myjobs/1"));
}
END_TEST

START_TEST(the_largest_offer_fits)
{
    static zk_jobs_offer offer = {.identity = {BLOCK_HASH, ZK_JOBS_MAX_SLOTS - 1, BLOCK_HASH},
                                  .memory = UINT64_MAX,
                                  .batches = {INT32_MAX, INT32_MAX, INT64_MAX},
                                  .takes_attached = true,
                                  .takes_notices = true,
                                  .generator_count = ZK_JOBS_MAX_GENERATORS,
                                  .device_count = ZK_JOBS_MAX_DEVICES,
                                  .key_count = ZK_JOBS_MAX_KEYS,
                                  .program_count = ZK_JOBS_MAX_PROGRAMS,
                                  .format_count = ZK_MAX_GENERATOR_FORMATS,
                                  .system_count = ZK_JOBS_MAX_SYSTEMS};
    char name[ZK_JOBS_MAX_NAME + 1] = "", odd[2 * ZK_JOBS_MAX_NAME] = "";
    memset(name, 'n', sizeof name - 1);
    memset(odd, '\x1b', sizeof odd - 1);
    char quotes[ZK_JOBS_MAX_NAME + 1] = ""; /* each takes two bytes */
    memset(quotes, '"', sizeof quotes - 1);
    for (size_t i = 0; i < offer.device_count; i++)
        offer.devices[i] = (zk_jobs_device){BLOCK_HASH, i ? quotes : odd, INT64_MAX - i};
    for (size_t i = 0; i < offer.program_count; i++) offer.programs[i] = name;
    for (size_t i = 0; i < offer.format_count; i++) offer.formats[i] = "sixteen-letters-";
    for (size_t i = 0; i < offer.system_count; i++)
        offer.systems[i] = name + sizeof name - ZK_SYSTEM_NAME_SIZE;
    zk_test_random_bytes(offer.keys, sizeof offer.keys);
    zk_test_random_bytes(offer.generators, sizeof offer.generators);

    zk_message message;
    read_written(&message, zk_write_offer(UINT64_MAX, &offer));
    ck_assert_str_eq(message.offer->identity.process, BLOCK_HASH);
    ck_assert_uint_eq(message.offer->identity.slot, ZK_JOBS_MAX_SLOTS - 1);
    ck_assert_mem_eq(message.offer->keys, offer.keys, sizeof offer.keys);
    ck_assert_mem_eq(message.offer->generators, offer.generators, sizeof offer.generators);
    ck_assert(message.offer->takes_notices);
    ck_assert_str_eq(message.offer->programs[ZK_JOBS_MAX_PROGRAMS - 1], name);
    ck_assert_uint_eq(message.offer->format_count, ZK_MAX_GENERATOR_FORMATS);
    ck_assert_str_eq(message.offer->formats[ZK_MAX_GENERATOR_FORMATS - 1], "sixteen-letters-");
    ck_assert_str_eq(message.offer->systems[ZK_JOBS_MAX_SYSTEMS - 1], offer.systems[0]);
    ck_assert_uint_eq(message.offer->devices[ZK_JOBS_MAX_DEVICES - 1].memory,
                      INT64_MAX - (ZK_JOBS_MAX_DEVICES - 1));
    ZK_ASSERT_CONTAINS(message.offer->devices[0].name, "\\x1b...");
    zk_message_release(&message);
}
END_TEST

START_TEST(the_largest_result_fits)
{
    static zk_scalar values[ZK_JOBS_MAX_SIGNALS + 1];
    memset(values, 0x2f, sizeof values); /* 77 digits each */
    zk_groth16_proof points;
    memset(&points, 0x17, sizeof points);
    zk_error err;
    char *proof, *signals, *too_many;
    ZK_ASSERT_OK(
        zk_groth16_proof_to_json(&proof, zk_curve_of(ZK_CURVE_BLS381), &points, ZK_JSON_AS_RAPIDSNARK, &err));
    ZK_ASSERT_OK(
        zk_groth16_signals_to_json(&signals, values, ZK_JOBS_MAX_SIGNALS, ZK_JSON_AS_RAPIDSNARK, &err));
    ZK_ASSERT_OK(
        zk_groth16_signals_to_json(&too_many, values, ZK_JOBS_MAX_SIGNALS + 1, ZK_JSON_AS_RAPIDSNARK, &err));
    zk_jobs_result result = {BLOCK_HASH, proof, signals, BLOCK_HASH, .prove_seconds = 1.5};

    zk_message message;
    read_written(&message, zk_write_result(UINT64_MAX, &result));
    ck_assert_str_eq(message.result.proof, proof);
    ck_assert(strcmp(message.result.signals, signals) == 0);
    ck_assert_double_eq_tol(message.result.prove_seconds, 1.5, 1e-9);
    zk_message_release(&message);

    result.signals = too_many;
    char *text = zk_write_result(1, &result);
    ZK_ASSERT_FAILS(zk_message_read(&message, text, strlen(text) - 1, &err), ZK_E_INPUT, "at most 768");
    free(text);
    free(too_many);
    free(signals);
    free(proof);
}
END_TEST

START_TEST(the_largest_heartbeat_fits)
{
    zk_jobs_heartbeat heartbeat = {0};
    while (heartbeat.count < ZK_JOBS_MAX_LEASES) heartbeat.leases[heartbeat.count++] = BLOCK_HASH;
    zk_message message;
    read_written(&message, zk_write_heartbeat(UINT64_MAX, &heartbeat));
    ck_assert_uint_eq(message.heartbeat.count, ZK_JOBS_MAX_LEASES);
    zk_message_release(&message);
}
END_TEST

START_TEST(reads_terms)
{
    zk_error err;
    zk_message message;
    zk_subscription read;
    ZK_ASSERT_OK(read_line(
        &message, RESULT("[null,null,null,{'jobs':1,'http_port':80,'heartbeat_ms':2500}]", "1"), &err));
    ZK_ASSERT_OK(zk_subscription_read(&read, message.reply.result, &err));
    ck_assert(read.has_terms && !read.has_address && !read.terms.refusal && read.terms.http_port == 80);
    ck_assert_double_eq_tol(read.terms.heartbeat_seconds, 2.5, 1e-9);
    zk_message_release(&message);

    ZK_ASSERT_OK(read_line(&message, RESULT("[null,null,null,{'jobs':2}]", "1"), &err));
    ZK_ASSERT_FAILS(zk_subscription_read(&read, message.reply.result, &err), ZK_E_INPUT,
                    "\"jobs\" is out of range");
    zk_message_release(&message);

    ZK_ASSERT_OK(read_line(&message, SUBSCRIBED, &err));
    ZK_ASSERT_OK(zk_subscription_read(&read, message.reply.result, &err));
    ck_assert(!read.has_terms && read.has_address);
    zk_message_release(&message);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *lines = tcase_create("lines");
    tcase_add_loop_test(lines, names_each_fault, 0, ZK_COUNT_OF(bad));
    tcase_add_test(lines, ignores_members_of_a_later_version);
    tcase_add_test(lines, a_lease_may_name_a_generator);
    tcase_add_test(lines, notices_come_back_as_written);
    tcase_add_test(lines, only_a_lifted_bench_has_no_length);
    tcase_add_test(lines, finds_its_word_in_an_agent);
    tcase_add_test(lines, the_largest_offer_fits);
    tcase_add_test(lines, the_largest_result_fits);
    tcase_add_test(lines, the_largest_heartbeat_fits);
    tcase_add_test(lines, reads_terms);
    Suite *suite = suite_create("pool_jobs_wire");
    suite_add_tcase(suite, lines);
    return suite;
}
