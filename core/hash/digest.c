#include "core/hash/digest.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t size;
    const EVP_MD *method; /* NULL if OpenSSL does not offer it */
} algorithm;

enum { SHA256, BLAKE2S, BLAKE2B };

static algorithm algorithms[] = {
    [SHA256] = {"SHA256", ZK_SHA256_BYTES, NULL},
    [BLAKE2S] = {"BLAKE2s256", ZK_BLAKE2S_BYTES, NULL},
    [BLAKE2B] = {"BLAKE2b512", ZK_BLAKE2B_BYTES, NULL},
};

/* Given EVP_sha256() and its like, OpenSSL 3 looks the algorithm up under a lock on every call, which costs
 * more than hashing a short message. These are looked up once and kept. */
static void find_methods(void)
{
    ERR_set_mark();
    for (size_t i = 0; i < ZK_COUNT_OF(algorithms); i++) {
#if OPENSSL_VERSION_NUMBER >= 0x30000000
        algorithms[i].method = EVP_MD_fetch(NULL, algorithms[i].name, NULL);
#else
        algorithms[i].method = EVP_get_digestbyname(algorithms[i].name);
#endif
    }
    ERR_pop_to_mark();
}

static zk_status digest(const algorithm *hash, uint8_t *out, const void *data, size_t size, zk_error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_methods);
    if (hash->method && EVP_Digest(data, size, out, NULL, hash->method, NULL)) return ZK_OK;

    memset(out, 0, hash->size);
    if (!hash->method)
        return zk_fail(err, ZK_E_SYSTEM,
                       "OpenSSL does not offer %s; enable its default provider in openssl.cnf, or turn FIPS "
                       "mode off",
                       hash->name);
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return zk_fail(err, ZK_E_SYSTEM, "OpenSSL could not compute %s: %s", hash->name,
                   reason ? reason : "it gave no reason");
}

zk_status zk_sha256(uint8_t out[ZK_SHA256_BYTES], const void *data, size_t size, zk_error *err)
{
    return digest(&algorithms[SHA256], out, data, size, err);
}

zk_status zk_blake2s256(uint8_t out[ZK_BLAKE2S_BYTES], const void *data, size_t size, zk_error *err)
{
    return digest(&algorithms[BLAKE2S], out, data, size, err);
}

zk_status zk_blake2b512(uint8_t out[ZK_BLAKE2B_BYTES], const void *data, size_t size, zk_error *err)
{
    return digest(&algorithms[BLAKE2B], out, data, size, err);
}
