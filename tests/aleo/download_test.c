/* Downloads, from a server on loopback that misbehaves in each way that it can. */
#include <stdio.h>
#include <string.h>

#include "proofs/download.h"
#include "tests/aleo/web_server.h"
#include "tests/support/test.h"

/* The hash is FIPS 180-2's example. */
static const zk_known_file file = {"million", 1000000,
                                   "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0"};

static char contents[1000001];
static uint8_t received[1000000];
static zk_test_web *web;
static zk_download_source source;

static void serve(zk_test_web_behaviour behaviour, size_t size, char letter)
{
    const char *folder = zk_test_temp_dir();
    memset(contents, letter, size);
    zk_test_write_file(folder, file.name, contents, size);
    web = zk_test_web_start(folder, behaviour);
    source = (zk_download_source){.base_url = zk_test_web_url(web), .patience = 600};
}

static void stop(void)
{
    zk_test_web_stop(web);
}

START_TEST(fetches_the_file)
{
    zk_error err;
    serve(_i, file.bytes, 'a');
    zk_test_log_capture();
    ZK_ASSERT_OK(zk_download(received, &file, &source, &err));
    ck_assert(memcmp(received, contents, file.bytes) == 0);
    ck_assert_uint_eq(zk_test_web_requests(web), _i == ZK_WEB_REDIRECT ? 2 : 1);
    ZK_ASSERT_LOGGED("/files/million");
}
END_TEST

static const struct {
    zk_test_web_behaviour behaviour;
    unsigned size;
    char letter;
    zk_status status;
    const char *message;
} faults[] = {
    {ZK_WEB_SERVE, 1000000, 'b', ZK_E_INPUT, "the server's copy is damaged: its SHA-256"},
    {ZK_WEB_SERVE, 999999, 'a', ZK_E_INPUT, "is cut short: it has 999999 bytes, expected 1000000"},
    {ZK_WEB_SERVE, 0, 'a', ZK_E_INPUT, "it has 0 bytes"},
    {ZK_WEB_SERVE, 1000001, 'a', ZK_E_INPUT, "more than the expected 1000000 bytes"},
    {ZK_WEB_ENDLESS, 1000000, 'a', ZK_E_INPUT, "more than the expected 1000000 bytes"},
    {ZK_WEB_HANG_UP, 1000000, 'a', ZK_E_SYSTEM, "500000 bytes"},
    {ZK_WEB_REDIRECT_LOOP, 1000000, 'a', ZK_E_SYSTEM, "redirects"},
    {ZK_WEB_REDIRECT_FILE, 1000000, 'a', ZK_E_SYSTEM, "\"file\""},
};

START_TEST(names_what_the_server_did_wrong)
{
    zk_error err;
    serve(faults[_i].behaviour, faults[_i].size, faults[_i].letter);
    ZK_ASSERT_FAILS(zk_download(received, &file, &source, &err), faults[_i].status, faults[_i].message);
    ZK_ASSERT_CONTAINS(err.message, source.base_url);
}
END_TEST

START_TEST(names_a_missing_file_and_a_missing_server)
{
    zk_error err;
    serve(ZK_WEB_SERVE, file.bytes, 'a');
    zk_known_file other = {"other", file.bytes, file.sha256};
    ZK_ASSERT_FAILS(zk_download(received, &other, &source, &err), ZK_E_SYSTEM, "404");
    zk_test_web_refuse(web);
    ZK_ASSERT_FAILS(zk_download(received, &file, &source, &err), ZK_E_SYSTEM, "onnect");
}
END_TEST

START_TEST(gives_up_on_a_quiet_server)
{
    zk_error err;
    serve(_i, 100, 'a');
    source.patience = 1;
    ZK_ASSERT_FAILS(zk_download(received, &file, &source, &err), ZK_E_SYSTEM, "timed out after 1 s");
}
END_TEST

/* Says yes only some time after the server has gone quiet. */
static bool cancel_later(void *context)
{
    unsigned *calls = context;
    return zk_test_web_requests(web) > 0 && ++*calls > 5;
}

START_TEST(can_be_cancelled_while_it_waits)
{
    zk_error err;
    serve(_i, 100, 'a');
    unsigned calls = 0;
    source.cancelled = cancel_later;
    source.context = &calls;
    ZK_ASSERT_FAILS(zk_download(received, &file, &source, &err), ZK_E_SYSTEM, "cancelled");
}
END_TEST

START_TEST(keeps_a_mirrors_secrets)
{
    zk_error err;
    serve(ZK_WEB_SERVE, file.bytes, 'b');
    char url[128];
    const char *rest = source.base_url + strlen("http://");
    snprintf(url, sizeof url, "http://me:hush@%.*s?token=hush", (int)strlen(rest) - 1,
             rest); /* no last slash */
    source.base_url = url;
    zk_test_log_capture();
    ZK_ASSERT_FAILS(zk_download(received, &file, &source, &err), ZK_E_INPUT,
                    "/files/million: the server's copy");
    ck_assert_ptr_null(strstr(err.message, "hush"));
    ck_assert_uint_eq(zk_test_log_count("hush"), 0);
}
END_TEST

START_TEST(refuses_other_urls)
{
    zk_error err;
    serve(ZK_WEB_SERVE, file.bytes, 'a');
    const char *rest = source.base_url + strlen("http://");
    char ftp[128], local[512];
    snprintf(ftp, sizeof ftp, "ftp://%s", rest);
    snprintf(local, sizeof local, "file://%s", zk_test_temp_dir());
    const char *urls[] = {"", "http://", rest, ftp, local};
    for (size_t i = 0; i < ZK_COUNT_OF(urls); i++) {
        source.base_url = urls[i];
        ZK_ASSERT_FAILS(zk_download(received, &file, &source, &err), ZK_E_SETTING, "http:// or https://");
    }
    ck_assert_uint_eq(zk_test_web_requests(web), 0);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("download");
    tcase_add_checked_fixture(tcase, NULL, stop);
    tcase_add_loop_test(tcase, fetches_the_file, ZK_WEB_SERVE, ZK_WEB_REDIRECT + 1);
    tcase_add_loop_test(tcase, names_what_the_server_did_wrong, 0, ZK_COUNT_OF(faults));
    tcase_add_test(tcase, names_a_missing_file_and_a_missing_server);
    tcase_add_loop_test(tcase, gives_up_on_a_quiet_server, ZK_WEB_STALL, ZK_WEB_SILENT + 1);
    tcase_add_loop_test(tcase, can_be_cancelled_while_it_waits, ZK_WEB_STALL, ZK_WEB_SILENT + 1);
    tcase_add_test(tcase, keeps_a_mirrors_secrets);
    tcase_add_test(tcase, refuses_other_urls);
    Suite *suite = suite_create("download");
    suite_add_tcase(suite, tcase);
    return suite;
}
