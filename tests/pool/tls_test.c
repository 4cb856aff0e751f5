/* Links with TLS, against our own server and against a plain port. */
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

#include "pool/link.h"
#include "tests/pool/certificate.h"
#include "tests/pool/server_fixture.h"

#define HOST ZK_CERTIFIED_HOST

static zk_credentials credentials;
static zk_fingerprint fingerprint;
static zk_link *client;

static void serve_tls(long seconds)
{
    credentials = zk_test_certificate(&fingerprint, seconds);
    zk_server_host.settings.credentials = &credentials;
}

static void tear_down(void)
{
    zk_link_free(client);
    zk_credentials_free(&credentials);
}

static void ignore(void *context)
{
    (void)context;
}

static void dial(const zk_fingerprint *pin, const char *host)
{
    zk_error err;
    zk_peer socket;
    zk_tls *tls;
    zk_line line;
    zk_host_connect(&socket);
    ZK_ASSERT_OK(zk_tls_client_new(&tls, pin, &err));
    ZK_ASSERT_OK(zk_link_new(&client, zk_loop, socket.fd, tls, host, ignore, NULL, &err));
    zk_tls_free(tls);
    zk_write_subscribe(&line, 1);
    zk_link_send(client, &line);
}

static zk_link_outcome hear(zk_message *message, zk_error *err)
{
    zk_link_outcome outcome;
    ZK_AWAIT((outcome = zk_link_receive(client, message, err)) != ZK_LINK_WAIT);
    return outcome;
}

static void expect_reply(bool is_error)
{
    zk_error err = {0};
    zk_message message;
    ck_assert_msg(hear(&message, &err) == ZK_LINK_MESSAGE, "%s", err.message);
    ck_assert(message.kind == ZK_MESSAGE_REPLY && message.reply.is_error == is_error);
    zk_message_release(&message);
}

static zk_error expect_failure(zk_status status, const char *text)
{
    zk_error err;
    zk_message message;
    ck_assert_int_eq(hear(&message, &err), ZK_LINK_FAILED);
    ZK_ASSERT_CONTAINS(err.message, text);
    ck_assert_int_eq(err.status, status);
    return err;
}

START_TEST(a_pin_is_all_that_counts)
{
    serve_tls(-3600);
    dial(&fingerprint, "another.test");
    expect_reply(false);
    zk_host_log_in(&zk_server_host.miner); /* and the same port still speaks plain TCP */
}
END_TEST

START_TEST(shows_both_fingerprints)
{
    serve_tls(3600);
    zk_fingerprint wrong = fingerprint;
    wrong.sha256[ZK_SHA256_BYTES - 1] ^= 1;
    setenv("SSL_CERT_FILE", zk_test_write_text(zk_test_temp_dir(), "roots", credentials.certificate), 1);
    dial(&wrong, HOST);
    zk_error err = expect_failure(ZK_E_SETTING, zk_fingerprint_format(&wrong).text);
    ZK_ASSERT_CONTAINS(err.message, zk_fingerprint_format(&fingerprint).text);
    zk_loop_await_log("TLS failed");
}
END_TEST

static const struct {
    bool is_root;
    long seconds;
    const char *host, *fault;
} unpinned[] = {
    {true, 3600, HOST, NULL},
    {true, 3600, "127.0.0.1", NULL},
    {true, 3600, "another.test", "ostname mismatch"},
    {true, 3600, "127.0.0.2", "IP address mismatch"},
    {true, -3600, HOST, "expired"},
    {false, 3600, HOST, "signed certificate"},
};

START_TEST(without_a_pin_needs_a_root_and_the_name)
{
    serve_tls(unpinned[_i].seconds);
    const char *roots = zk_test_write_text(zk_test_temp_dir(), "roots", credentials.certificate);
    setenv("SSL_CERT_FILE", unpinned[_i].is_root ? roots : "", 1);
    dial(NULL, unpinned[_i].host);
    if (!unpinned[_i].fault) {
        expect_reply(false);
        return;
    }
    zk_error err = expect_failure(ZK_E_SETTING, unpinned[_i].fault);
    ZK_ASSERT_CONTAINS(err.message, zk_fingerprint_format(&fingerprint).text);
}
END_TEST

START_TEST(hints_at_a_plain_port)
{
    dial(NULL, HOST);
    expect_failure(ZK_E_SYSTEM, "if this port has no TLS, use stratum+tcp://");
    ZK_ASSERT_LOGGED("it began TLS, which this pool does not offer");
}
END_TEST

START_TEST(sends_a_refusal_before_hanging_up)
{
    serve_tls(3600);
    zk_server_host.settings.max_clients = 1;
    zk_host_log_in(&zk_server_host.miner);
    dial(&fingerprint, HOST);
    expect_reply(true);
    zk_error err;
    zk_message message;
    ck_assert_int_eq(hear(&message, &err), ZK_LINK_CLOSED);
}
END_TEST

/* More than the link reads at once, so that reading pauses while OpenSSL holds a part. */
START_TEST(carries_a_burst_of_long_lines)
{
    serve_tls(3600);
    dial(&fingerprint, HOST);
    zk_line line;
    zk_write_authorize(&line, 2, MINER, "");
    zk_link_send(client, &line);
    zk_write_submit(&line, 3, MINER, "00000000", &(zk_aleo_share){.commitment[47] = 0x40, .proof[47] = 0x40});
    enum { LINES = 40, PADDING = 5000 };
    for (int i = 0; i < LINES; i++) {
        char *padded;
        ck_assert_int_gt(asprintf(&padded, "%*s%s", PADDING, "", line.text), 0);
        zk_link_send_text(client, padded);
    }
    ZK_AWAIT(zk_host_totals().stale == LINES);
}
END_TEST

START_TEST(drops_a_stalled_handshake)
{
    serve_tls(3600);
    zk_server_host.settings.login_seconds = 0.05;
    zk_host_connect(&zk_server_host.miner);
    zk_peer_send(&zk_server_host.miner, "\x16\x03\x01", (size_t)_i * 3);
    zk_peer_expect_hang_up(&zk_server_host.miner);
}
END_TEST

START_TEST(reads_fingerprints_and_pem)
{
    zk_error err;
    zk_credentials other = zk_test_certificate(&fingerprint, 3600);
    credentials = zk_test_certificate(&fingerprint, 3600);

    char *with_colons = OPENSSL_buf2hexstr(fingerprint.sha256, ZK_SHA256_BYTES);
    zk_fingerprint read = {0};
    ZK_ASSERT_OK(zk_fingerprint_parse(&read, with_colons, &err));
    ck_assert_mem_eq(&read, &fingerprint, sizeof read);
    ZK_ASSERT_FAILS(zk_fingerprint_parse(&read, with_colons + 1, &err), ZK_E_SETTING, "64 hex digits");
    OPENSSL_free(with_colons);

    zk_tls *tls;
    ZK_ASSERT_FAILS(zk_tls_server_new(&tls, "", credentials.key, &err), ZK_E_SETTING, "expected PEM");
    ZK_ASSERT_FAILS(zk_tls_server_new(&tls, credentials.certificate, other.key, &err), ZK_E_SETTING,
                    "does not belong");
    zk_credentials_free(&other);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_host_case("tls");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_test(tests, a_pin_is_all_that_counts);
    tcase_add_test(tests, shows_both_fingerprints);
    tcase_add_loop_test(tests, without_a_pin_needs_a_root_and_the_name, 0, ZK_COUNT_OF(unpinned));
    tcase_add_test(tests, hints_at_a_plain_port);
    tcase_add_test(tests, sends_a_refusal_before_hanging_up);
    tcase_add_test(tests, carries_a_burst_of_long_lines);
    tcase_add_loop_test(tests, drops_a_stalled_handshake, 0, 2);
    tcase_add_test(tests, reads_fingerprints_and_pem);
    Suite *suite = suite_create("pool_tls");
    suite_add_tcase(suite, tests);
    return suite;
}
