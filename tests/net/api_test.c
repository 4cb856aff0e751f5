/* The client of the pool's API, against what a proxy in front of the pool may answer. */
#include <limits.h>
#include <string.h>

#include "core/sys/clock.h"
#include "pool/client/api_transport.h"
#include "tests/jobs/web.h"
#include "tests/support/test.h"

#define REPLY "{\"id\":\"7\"}"
#define POOLS_PAGE REPLY, .bytes = sizeof REPLY - 1

static zk_error err;
static zk_web *proxy;
static zk_api *api;

static void set_up(void)
{
    zk_test_log_capture();
    proxy = zk_web_start();
}

static void tear_down(void)
{
    zk_api_free(api);
    zk_web_stop(proxy);
}

static zk_status call(zk_web_page page, size_t body_bytes, double patience, zk_error *error)
{
    static uint8_t zeros[4 << 20];
    zk_web_serve(proxy, "/v1/jobs", page);
    zk_api_free(api);
    ZK_ASSERT_OK(
        zk_api_new(&api, &(zk_api_settings){zk_web_url(proxy, "/"), "token", .patience = patience}, &err));
    const zk_source body = zk_source_of_memory(zeros, body_bytes, "the witness");
    const zk_api_request request = {body_bytes ? "POST" : "GET", "/v1/jobs",
                                    .body = body_bytes ? &body : NULL};
    zk_api_reply reply;
    const zk_status status = zk_api_call(&reply, api, &request, error);
    ck_assert_str_eq(zk_api_text(reply.root, "id"), status == ZK_OK ? "7" : "");
    json_object_put(reply.root);
    return status;
}

static const int passing[] = {408, 429, 500, 502, 503, 504, 524};

START_TEST(a_passing_status_is_retried)
{
    ZK_ASSERT_OK(call((zk_web_page){POOLS_PAGE, .busy = 2, .status = passing[_i]}, 0, 120, &err));
    ck_assert_uint_eq(zk_web_count(proxy, "Authorization: Bearer token\r\n"), 3);
}
END_TEST

START_TEST(a_rate_limit_gets_all_the_patience_and_no_more)
{
    zk_web_page page = {POOLS_PAGE, .busy = 1, .status = 429, .headers = "Retry-After: 1\r\n"};
    const double began = zk_now();
    ZK_ASSERT_OK(call(page, 0, 120, &err));
    ck_assert_double_ge(zk_now() - began, 1);
    ZK_ASSERT_LOGGED("trying again for up to 120 s");

    page.headers = "Retry-After: 121\r\n";
    ZK_ASSERT_FAILS(call(page, 0, 120, &err), ZK_E_SYSTEM, "a pause of 121 s");
    ZK_ASSERT_FAILS(call((zk_web_page){.busy = UINT_MAX, .status = 429}, 0, 0.1, &err), ZK_E_SYSTEM,
                    "limits the rate of requests");
}
END_TEST

#define REFUSAL(code, message) "{\"error\":{\"code\":\"" code "\",\"message\":\"" message "\"}}"

static const zk_web_page over_quota = {POOLS_PAGE, .busy = 2, .status = 429,
                                       .refusal = REFUSAL("over_quota", "acme is at its limit")};

static zk_status submit(zk_web_page page, double patience)
{
    ZK_ASSERT_OK(call((zk_web_page){POOLS_PAGE}, 0, patience, &err));
    zk_web_serve(proxy, "/v1/jobs", page);
    const zk_source witness = zk_source_of_memory("", 0, "the witness");
    return zk_api_submit(&(zk_api_ticket){0}, api, &(zk_api_job){"cubic", .witness = &witness}, &err);
}

START_TEST(a_job_waits_for_room_in_its_clients_queue)
{
    zk_web_page page = over_quota;
    ZK_ASSERT_OK(submit(page, 120));
    ck_assert_uint_eq(zk_web_count(proxy, "POST "), 3);
    ZK_ASSERT_LOGGED("the pool refused: acme is at its limit; trying again for up to 120 s");
    page.busy = UINT_MAX;
    ZK_ASSERT_FAILS(submit(page, 0.1), ZK_E_SYSTEM, "acme is at its limit");
}
END_TEST

START_TEST(a_key_over_quota_and_what_is_not_allowed_are_refused_at_once)
{
    const zk_web_page page = {.busy = 1, .status = 403, .refusal = REFUSAL("not_allowed", "ask an admin")};
    ZK_ASSERT_FAILS(submit(page, 120), ZK_E_SETTING, "the pool refused: ask an admin");

    zk_web_serve(proxy, "/v1/circuits", (zk_web_page){POOLS_PAGE});
    zk_web_serve(proxy, "/v1/circuits/zkey-e3b0c44298fc1c14", over_quota);
    const zk_source key = zk_source_of_memory("", 0, "the key");
    ZK_ASSERT_FAILS(zk_api_register(&(zk_api_circuit){0}, api, NULL, &key, &err), ZK_E_SYSTEM,
                    "acme is at its limit");
    ck_assert_uint_eq(zk_web_count(proxy, "PUT "), 1);
}
END_TEST

START_TEST(a_compressed_reply_is_read)
{
    ZK_ASSERT_OK(call(zk_web_gzipped(REPLY, strlen(REPLY)), 0, 120, &err));
    ZK_ASSERT_FAILS(call((zk_web_page){POOLS_PAGE, .headers = "Content-Encoding: gzip\r\n"}, 0, 120, &err),
                    ZK_E_SYSTEM, "cannot be decoded");
}
END_TEST

static const struct {
    int status;
    const char *headers, *advice;
} refusals[] = {
    {301, "Location: https://pool.example/login?state=hush\r\n", "redirects to https://pool.example (HTTP"},
    {400, NULL, "write https://"},
    {401, "WWW-Authenticate: Basic realm=\"farm\"\r\n", "a proxy in front of the pool denies access"},
    {403, NULL, "a proxy in front of the pool denies access"},
    {404, NULL, "passes on all requests under /v1/"},
};

START_TEST(a_proxys_refusal_is_not_laid_at_the_pool)
{
    const zk_web_page page = {
        .busy = UINT_MAX, .status = refusals[_i].status, .headers = refusals[_i].headers};
    ZK_ASSERT_FAILS(call(page, 0, 120, &err), ZK_E_SYSTEM, refusals[_i].advice);
    ck_assert_uint_eq(zk_web_count(proxy, "GET "), 1);
}
END_TEST

static const struct {
    size_t bytes;
    const char *text;
} bodies[] = {{300, "300 bytes"}, {500000, "500000 bytes"}, {4 << 20, "4194304 bytes (4 MiB)"}};

/* Each with a 413, and with no answer at all. */
START_TEST(a_limit_on_the_body_is_named)
{
    zk_web_serve(proxy, "/v1/circuits", (zk_web_page){POOLS_PAGE});
    const zk_web_page page = {.busy = UINT_MAX, .status = 413, .is_mute = _i % 2};
    ZK_ASSERT_FAILS(call(page, bodies[_i / 2].bytes, 1e6, &err), ZK_E_SYSTEM,
                    "a proxy in front of the pool limits the size of a body");
    ZK_ASSERT_CONTAINS(err.message, bodies[_i / 2].text);
    ZK_ASSERT_CONTAINS(err.message, "client_max_body_size");
}
END_TEST

START_TEST(a_pool_that_is_away_is_not_taken_for_a_limit)
{
    zk_web_serve(proxy, "/v1/circuits", (zk_web_page){.is_mute = true});
    ZK_ASSERT_FAILS(call((zk_web_page){.is_mute = true}, 300, 1, &err), ZK_E_SYSTEM, "cannot reach the pool");
    ck_assert_uint_eq(zk_test_log_count("client_max_body_size"), 0);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("api");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, a_passing_status_is_retried, 0, ZK_COUNT_OF(passing));
    tcase_add_test(tests, a_rate_limit_gets_all_the_patience_and_no_more);
    tcase_add_test(tests, a_job_waits_for_room_in_its_clients_queue);
    tcase_add_test(tests, a_key_over_quota_and_what_is_not_allowed_are_refused_at_once);
    tcase_add_test(tests, a_compressed_reply_is_read);
    tcase_add_loop_test(tests, a_proxys_refusal_is_not_laid_at_the_pool, 0, ZK_COUNT_OF(refusals));
    tcase_add_loop_test(tests, a_limit_on_the_body_is_named, 0, 2 * ZK_COUNT_OF(bodies));
    tcase_add_test(tests, a_pool_that_is_away_is_not_taken_for_a_limit);
    Suite *suite = suite_create("net_api");
    suite_add_tcase(suite, tests);
    return suite;
}
