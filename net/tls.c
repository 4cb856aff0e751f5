#include "net/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"
#include "net/trust.h"

struct zk_tls {
    SSL_CTX *context;
    zk_fingerprint pin;
};

/* Fingerprints */

zk_status zk_fingerprint_parse(zk_fingerprint *out, const char *text, zk_error *err)
{
    zk_fingerprint read = {.is_set = true};
    char digits[2 * ZK_SHA256_BYTES + 1];
    size_t count = 0;
    for (const char *at = text; *at && count < sizeof digits; at++)
        if (*at != ':') digits[count++] = *at;
    if (zk_hex_decode(read.sha256, sizeof read.sha256, digits, count, NULL) != ZK_OK)
        return zk_fail(err, ZK_E_SETTING,
                       "the fingerprint is \"%s\": expected the 64 hex digits of a certificate's SHA-256",
                       zk_excerpt(text, strlen(text)).text);
    *out = read;
    return ZK_OK;
}

zk_fingerprint_text zk_fingerprint_format(const zk_fingerprint *fingerprint)
{
    zk_fingerprint_text out;
    zk_hex_encode(out.text, fingerprint->sha256, sizeof fingerprint->sha256);
    return out;
}

static zk_fingerprint fingerprint_of(const X509 *certificate)
{
    zk_fingerprint out = {0};
    out.is_set = certificate && X509_digest(certificate, EVP_sha256(), out.sha256, NULL) == 1;
    return out;
}

/* PEM */

static zk_status fail_in_openssl(zk_error *err, zk_status status, const char *what)
{
    const char *reason = ERR_reason_error_string(ERR_peek_error());
    ERR_clear_error();
    return zk_fail(err, status, "%s (%s)", what, reason ? reason : "OpenSSL gives no reason");
}

/* An empty passphrase, or else OpenSSL would ask on the terminal. */
static char no_passphrase[] = "";

static X509 *next_certificate(BIO *text)
{
    return text ? PEM_read_bio_X509(text, NULL, NULL, no_passphrase) : NULL;
}

static zk_status use_certificates(SSL_CTX *context, const char *pem, zk_error *err)
{
    BIO *text = BIO_new_mem_buf(pem, -1);
    X509 *certificate = next_certificate(text);
    bool is_used = certificate && SSL_CTX_use_certificate(context, certificate) == 1;
    X509_free(certificate);
    while (is_used && (certificate = next_certificate(text))) {
        is_used = SSL_CTX_add1_chain_cert(context, certificate) == 1;
        X509_free(certificate);
    }
    BIO_free(text);
    if (!is_used) return fail_in_openssl(err, ZK_E_SETTING, "the certificate cannot be used: expected PEM");
    ERR_clear_error(); /* the end of the text counts as one */
    return ZK_OK;
}

static zk_status use_key(SSL_CTX *context, const char *pem, zk_error *err)
{
    BIO *text = BIO_new_mem_buf(pem, -1);
    EVP_PKEY *key = text ? PEM_read_bio_PrivateKey(text, NULL, NULL, no_passphrase) : NULL;
    zk_status status = ZK_OK;
    if (!key)
        status = fail_in_openssl(err, ZK_E_SETTING, "the private key is not PEM, or has a passphrase");
    else if (SSL_CTX_use_PrivateKey(context, key) != 1 || SSL_CTX_check_private_key(context) != 1)
        status = fail_in_openssl(err, ZK_E_SETTING, "the private key does not belong to the certificate");
    EVP_PKEY_free(key);
    BIO_free(text);
    return status;
}

/* Trust */

static int judge(X509_STORE_CTX *chain, void *argument)
{
    zk_tls_check *check = argument;
    check->seen = fingerprint_of(X509_STORE_CTX_get0_cert(chain));
    bool is_trusted = check->pin.is_set ? memcmp(&check->pin, &check->seen, sizeof check->pin) == 0
                                        : X509_verify_cert(chain) == 1;
    if (!is_trusted && X509_STORE_CTX_get_error(chain) == X509_V_OK)
        X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_REJECTED);
    check->fault = is_trusted ? X509_V_OK : X509_STORE_CTX_get_error(chain);
    return is_trusted;
}

static int judge_for_link(X509_STORE_CTX *chain, void *unused)
{
    (void)unused;
    SSL *connection = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
    return judge(chain, SSL_get_app_data(connection));
}

static int only_take_note(X509_STORE_CTX *chain, void *unused)
{
    (void)unused;
    SSL *connection = X509_STORE_CTX_get_ex_data(chain, SSL_get_ex_data_X509_STORE_CTX_idx());
    ((zk_tls_check *)SSL_get_app_data(connection))->seen = fingerprint_of(X509_STORE_CTX_get0_cert(chain));
    return 1;
}

bool zk_tls_was_refused(const zk_tls_check *check, zk_error *err)
{
    if (check->fault == X509_V_OK) return false;
    if (check->pin.is_set)
        zk_error_set(err, ZK_E_SETTING, "its certificate has the fingerprint %s, but %s is pinned",
                     zk_fingerprint_format(&check->seen).text, zk_fingerprint_format(&check->pin).text);
    else if (check->fault == X509_V_ERR_CERT_HAS_EXPIRED || check->fault == X509_V_ERR_CERT_NOT_YET_VALID)
        zk_error_set(err, ZK_E_SETTING,
                     "its certificate is not trusted (%s): check this machine's clock, tell the pool, or add "
                     "--tls-fingerprint %s",
                     X509_verify_cert_error_string(check->fault), zk_fingerprint_format(&check->seen).text);
    else
        zk_error_set(err, ZK_E_SETTING,
                     "its certificate is not trusted (%s): if the pool printed the same fingerprint, add "
                     "--tls-fingerprint %s",
                     X509_verify_cert_error_string(check->fault), zk_fingerprint_format(&check->seen).text);
    return true;
}

static CURLcode on_curl_context(CURL *curl, void *context, void *argument)
{
    (void)curl;
    zk_tls_check *check = argument;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(context, judge, check);
    const bool is_ready = check->pin.is_set || zk_roots_load(SSL_CTX_get_cert_store(context), NULL) == ZK_OK;
    return is_ready ? CURLE_OK : CURLE_SSL_CACERT_BADFILE;
}

zk_status zk_tls_apply_to_curl(CURL *curl, zk_tls_check *check, const zk_fingerprint *pin, zk_error *err)
{
    *check = (zk_tls_check){.pin = pin ? *pin : (zk_fingerprint){0}};
    curl_easy_setopt(curl, CURLOPT_SSLVERSION, (long)CURL_SSLVERSION_TLSv1_2);
    /* Other backends would hand the callback a context of their own kind. */
    const char *backend = curl_version_info(CURLVERSION_NOW)->ssl_version;
    bool is_hooked = backend && strncmp(backend, "OpenSSL", strlen("OpenSSL")) == 0 &&
                     curl_easy_setopt(curl, CURLOPT_SSL_CTX_FUNCTION, on_curl_context) == CURLE_OK &&
                     curl_easy_setopt(curl, CURLOPT_SSL_CTX_DATA, check) == CURLE_OK;
    if (check->pin.is_set && !is_hooked)
        return zk_fail(err, ZK_E_SYSTEM, "libcurl uses %s: a fingerprint needs one built with OpenSSL",
                       backend ? backend : "no TLS");
    /* The callback verifies the peer in libcurl's place. Nothing else keeps libcurl from adding roots: from
     * 8.21 it takes a NULL path to mean its built-in one. */
    const zk_roots roots = is_hooked ? (zk_roots){0} : zk_roots_find();
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, (long)!is_hooked);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, check->pin.is_set ? 0L : 2L);
    curl_easy_setopt(curl, CURLOPT_CAINFO, roots.file);
    curl_easy_setopt(curl, CURLOPT_CAPATH, roots.folders);
    return ZK_OK;
}

/* Contexts */

static zk_status new_context(zk_tls **out, const SSL_METHOD *method, zk_error *err)
{
    *out = NULL;
    zk_tls *tls = calloc(1, sizeof *tls);
    if (tls) tls->context = SSL_CTX_new(method);
    if (!tls || !tls->context) {
        free(tls);
        return fail_in_openssl(err, ZK_E_NOMEM, "cannot set up TLS");
    }
    SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
    SSL_CTX_set_mode(tls->context, SSL_MODE_RELEASE_BUFFERS); /* 34 KiB for each idle link */
    SSL_CTX_set_mode(tls->context, SSL_MODE_NO_AUTO_CHAIN);   /* or each handshake would look for issuers */
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
#ifdef SSL_OP_IGNORE_UNEXPECTED_EOF /* a line that is cut short shows by itself */
    SSL_CTX_set_options(tls->context, SSL_OP_IGNORE_UNEXPECTED_EOF);
#endif
    SSL_CTX_set_session_cache_mode(tls->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls->context, 0);
    *out = tls;
    return ZK_OK;
}

zk_status zk_tls_server_new(zk_tls **out, const char *certificate, const char *key, zk_error *err)
{
    zk_status status = new_context(out, TLS_server_method(), err);
    if (status == ZK_OK) status = use_certificates((*out)->context, certificate, err);
    if (status == ZK_OK) status = use_key((*out)->context, key, err);
    if (status != ZK_OK) {
        zk_tls_free(*out);
        *out = NULL;
    }
    return status;
}

zk_status zk_tls_client_new(zk_tls **out, const zk_fingerprint *pin, zk_error *err)
{
    zk_status status = new_context(out, TLS_client_method(), err);
    if (status != ZK_OK) return status;
    zk_tls *tls = *out;
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
    SSL_CTX_set_cert_verify_callback(tls->context, judge_for_link, NULL);
    if (pin && pin->is_set)
        tls->pin = *pin;
    else
        status = zk_roots_load(SSL_CTX_get_cert_store(tls->context), err);
    if (status != ZK_OK) {
        zk_tls_free(tls);
        *out = NULL;
    }
    return status;
}

zk_status zk_tls_trusting_client_new(zk_tls **out, zk_error *err)
{
    zk_status status = new_context(out, TLS_client_method(), err);
    if (status == ZK_OK) SSL_CTX_set_cert_verify_callback((*out)->context, only_take_note, NULL);
    return status;
}

void zk_tls_free(zk_tls *tls)
{
    if (!tls) return;
    SSL_CTX_free(tls->context);
    free(tls);
}

static bool expect_host(SSL *connection, const char *host)
{
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(connection), host) == 1) return true;
    ERR_clear_error();
    return SSL_set1_host(connection, host) == 1 && SSL_set_tlsext_host_name(connection, host) == 1;
}

SSL *zk_tls_connection(zk_tls *tls, const char *host, zk_tls_check *check)
{
    *check = (zk_tls_check){.pin = tls->pin};
    SSL *connection = SSL_new(tls->context);
    if (connection && SSL_set_app_data(connection, check) == 1 && (!host || expect_host(connection, host)))
        return connection;
    SSL_free(connection);
    ERR_clear_error();
    return NULL;
}
