#include "pool/client/pin.h"

#include <openssl/ssl.h>
#include <string.h>

#include "core/sys/text.h"

static int verify(X509_STORE_CTX *chain, void *context)
{
    zk_pin *pin = context;
    pin->has_refused = !X509_digest(X509_STORE_CTX_get0_cert(chain), EVP_sha256(), pin->found, NULL) ||
                       memcmp(pin->found, pin->expected, sizeof pin->found) != 0;
    X509_STORE_CTX_set_error(chain, pin->has_refused ? X509_V_ERR_CERT_REJECTED : X509_V_OK);
    return !pin->has_refused;
}

static CURLcode prepare_handshake(CURL *easy, void *tls, void *context)
{
    (void)easy;
    ((zk_pin *)context)->has_refused = false;
    SSL_CTX_set_cert_verify_callback(tls, verify, context);
    return CURLE_OK;
}

zk_status zk_pin_set(zk_pin *pin, CURL *easy, const char *fingerprint, zk_error *err)
{
    *pin = (zk_pin){0};
    if (zk_hex_decode(pin->expected, sizeof pin->expected, fingerprint, strlen(fingerprint), NULL) != ZK_OK)
        return zk_fail(err, ZK_E_SETTING,
                       "the fingerprint is not 64 hex digits: copy the one the pool prints");
    /* Other TLS libraries would hand the callback a context of their own kind. */
    const char *library = curl_version_info(CURLVERSION_NOW)->ssl_version;
    if (!library || strncmp(library, "OpenSSL", strlen("OpenSSL")) != 0 ||
        curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, prepare_handshake) != CURLE_OK)
        return zk_fail(err, ZK_E_SYSTEM, "a fingerprint needs a libcurl built on OpenSSL, and this has %s",
                       library ? library : "no TLS");
    curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, pin);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 1L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL); /* reading the roots takes tens of milliseconds */
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    return ZK_OK;
}

zk_status zk_pin_check(const zk_pin *pin, zk_error *err)
{
    if (!pin->has_refused) return ZK_OK;
    char found[2 * ZK_SHA256_BYTES + 1], expected[sizeof found];
    return zk_fail(err, ZK_E_SETTING,
                   "the certificate's fingerprint is %s, expected %s: check it against the one that the pool "
                   "prints at its start",
                   zk_hex_encode(found, pin->found, sizeof pin->found),
                   zk_hex_encode(expected, pin->expected, sizeof pin->expected));
}
