#include "tests/pool/certificate.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "tests/support/test.h"

static char *text_of(BIO *memory)
{
    char *bytes;
    long length = BIO_get_mem_data(memory, &bytes);
    char *text = strndup(bytes, (size_t)length);
    BIO_free(memory);
    return text;
}

static EVP_PKEY *new_key(void)
{
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *maker = EVP_PKEY_CTX_new_id(EVP_PKEY_ED25519, NULL);
    ck_assert(EVP_PKEY_keygen_init(maker) == 1 && EVP_PKEY_keygen(maker, &key) == 1);
    EVP_PKEY_CTX_free(maker);
    return key;
}

zk_credentials zk_test_certificate(zk_fingerprint *fingerprint, long seconds)
{
    EVP_PKEY *key = new_key();
    X509 *certificate = X509_new();
    X509_NAME *name = X509_get_subject_name(certificate);
    X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"test", -1, -1, 0);
    X509_EXTENSION *hosts =
        X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "DNS:" ZK_CERTIFIED_HOST ",IP:127.0.0.1");
    ck_assert(X509_set_version(certificate, 2) && X509_set_issuer_name(certificate, name) &&
              X509_gmtime_adj(X509_getm_notBefore(certificate), -7200) &&
              X509_gmtime_adj(X509_getm_notAfter(certificate), seconds) &&
              X509_set_pubkey(certificate, key) && X509_add_ext(certificate, hosts, -1) &&
              X509_sign(certificate, key, NULL));

    uint8_t *der = NULL;
    int size = i2d_X509(certificate, &der);
    fingerprint->is_set = zk_sha256(fingerprint->sha256, der, (size_t)size, NULL) == ZK_OK;
    BIO *texts[] = {BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem())};
    ck_assert(PEM_write_bio_X509(texts[0], certificate) &&
              PEM_write_bio_PrivateKey(texts[1], key, NULL, NULL, 0, NULL, NULL));
    OPENSSL_free(der);
    X509_EXTENSION_free(hosts);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return (zk_credentials){.certificate = text_of(texts[0]), .key = text_of(texts[1])};
}
