#include "pool/server/certificate.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/log.h"
#include "core/sys/text.h"

#define COMMON_NAME "zkrig pool"
#define NO_EXPIRY "99991231235959Z" /* RFC 5280, 4.1.2.5 */
#define BACKDATING_SECONDS 86400L   /* for clients whose clocks are behind */
#define SERIAL_BITS 127
#define X509_V3 2

static EVP_PKEY *make_key(void)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
    if (context && EVP_PKEY_keygen_init(context) > 0 &&
        EVP_PKEY_CTX_set_ec_paramgen_curve_nid(context, NID_X9_62_prime256v1) > 0)
        EVP_PKEY_keygen(context, &key);
    EVP_PKEY_CTX_free(context);
    return key;
}

/* A name that cannot be added is left out: only clients that do not pin look at the names. */
static void add_name(GENERAL_NAMES *names, int type, const char *text)
{
    GENERAL_NAME *name = a2i_GENERAL_NAME(NULL, NULL, NULL, type, text, 0);
    if (name && !sk_GENERAL_NAME_push(names, name)) GENERAL_NAME_free(name);
}

static void add_addresses(GENERAL_NAMES *names)
{
    struct ifaddrs *interfaces;
    if (getifaddrs(&interfaces) != 0) return;
    for (const struct ifaddrs *at = interfaces; at; at = at->ifa_next) {
        int family = at->ifa_addr ? at->ifa_addr->sa_family : AF_UNSPEC;
        const void *address = NULL;
        if (family == AF_INET) address = &((const struct sockaddr_in *)at->ifa_addr)->sin_addr;
        if (family == AF_INET6) address = &((const struct sockaddr_in6 *)at->ifa_addr)->sin6_addr;
        char text[INET6_ADDRSTRLEN];
        if (address && inet_ntop(family, address, text, sizeof text)) add_name(names, GEN_IPADD, text);
    }
    freeifaddrs(interfaces);
}

static bool set_names(X509 *certificate)
{
    GENERAL_NAMES *names = GENERAL_NAMES_new();
    if (!names) return false;
    char host[HOST_NAME_MAX + 1] = "";
    add_name(names, GEN_DNS, "localhost");
    if (gethostname(host, sizeof host - 1) == 0 && *host) add_name(names, GEN_DNS, host);
    add_addresses(names);
    X509_NAME *subject = X509_get_subject_name(certificate);
    bool is_set =
        X509_add1_ext_i2d(certificate, NID_subject_alt_name, names, 0, X509V3_ADD_DEFAULT) > 0 &&
        X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const uint8_t *)COMMON_NAME, -1, -1, 0) &&
        X509_set_issuer_name(certificate, subject);
    GENERAL_NAMES_free(names);
    return is_set;
}

static bool add_extension(X509 *certificate, int id, const char *value)
{
    X509_EXTENSION *extension = X509V3_EXT_nconf_nid(NULL, NULL, id, value);
    bool is_added = extension && X509_add_ext(certificate, extension, -1);
    X509_EXTENSION_free(extension);
    return is_added;
}

static bool fill_and_sign(X509 *certificate, EVP_PKEY *key)
{
    BIGNUM *serial = BN_new();
    bool is_signed = serial && BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
                     BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate)) &&
                     X509_set_version(certificate, X509_V3) &&
                     X509_gmtime_adj(X509_getm_notBefore(certificate), -BACKDATING_SECONDS) &&
                     ASN1_TIME_set_string(X509_getm_notAfter(certificate), NO_EXPIRY) &&
                     X509_set_pubkey(certificate, key) && set_names(certificate) &&
                     add_extension(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
                     add_extension(certificate, NID_ext_key_usage, "serverAuth") &&
                     X509_sign(certificate, key, EVP_sha256()) > 0;
    BN_free(serial);
    return is_signed;
}

zk_status zk_certificate_make(char **out, zk_error *err)
{
    *out = NULL;
    EVP_PKEY *key = make_key();
    X509 *certificate = X509_new();
    BIO *pem = BIO_new(BIO_s_secmem());
    zk_status status = ZK_OK;
    if (key && certificate && pem && fill_and_sign(certificate, key) &&
        PEM_write_bio_X509(pem, certificate) &&
        PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL)) {
        char *text;
        long length = BIO_get_mem_data(pem, &text);
        *out = strndup(text, (size_t)length);
        if (!*out) status = zk_fail(err, ZK_E_NOMEM, "no memory for a certificate");
    } else {
        const char *reason = ERR_reason_error_string(ERR_peek_last_error());
        status = zk_fail(err, ZK_E_SYSTEM, "OpenSSL could not make a certificate (%s): give --tls-cert",
                         reason ? reason : "it gave no reason");
    }
    ERR_clear_error();
    BIO_free(pem);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return status;
}

static zk_status judge(char *fingerprint, X509 *certificate, EVP_PKEY *key, zk_error *err)
{
    uint8_t digest[ZK_SHA256_BYTES];
    if (!certificate || !X509_digest(certificate, EVP_sha256(), digest, NULL))
        return zk_fail(err, ZK_E_SETTING, "found no certificate: expected PEM, with BEGIN CERTIFICATE");
    if (!key) return zk_fail(err, ZK_E_SETTING, "found no private key: expected PEM, without a passphrase");
    if (X509_check_private_key(certificate, key) != 1)
        return zk_fail(err, ZK_E_SETTING,
                       "the key is not the certificate's: put the pool's own certificate first in its file");
    if (X509_cmp_current_time(X509_get0_notAfter(certificate)) < 0)
        zk_log(ZK_LOG_WARNING, "the certificate has expired: only clients that pin it will connect");
    zk_hex_encode(fingerprint, digest, sizeof digest);
    return ZK_OK;
}

zk_status zk_certificate_examine(char fingerprint[2 * ZK_SHA256_BYTES + 1], const char *certificate,
                                 const char *key, zk_error *err)
{
    char no_passphrase[] = ""; /* or OpenSSL would ask the terminal for one */
    BIO *certificate_text = BIO_new_mem_buf(certificate, -1), *key_text = BIO_new_mem_buf(key, -1);
    X509 *leaf = certificate_text ? PEM_read_bio_X509(certificate_text, NULL, NULL, no_passphrase) : NULL;
    EVP_PKEY *private_key = key_text ? PEM_read_bio_PrivateKey(key_text, NULL, NULL, no_passphrase) : NULL;
    zk_status status = judge(fingerprint, leaf, private_key, err);
    ERR_clear_error();
    EVP_PKEY_free(private_key);
    X509_free(leaf);
    BIO_free(key_text);
    BIO_free(certificate_text);
    return status;
}
