#include "pool/server/credentials.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/random.h"
#include "core/sys/text.h"
#include "pool/server/certificate.h"

#define MAX_FILE_BYTES ((size_t)1 << 20)
#define MADE_TOKEN_BYTES 16

static void free_secret(char *secret)
{
    if (secret) explicit_bzero(secret, strlen(secret));
    free(secret);
}

static zk_status copy_text(char **out, const char *text, zk_error *err)
{
    *out = strdup(text);
    return *out ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "no memory for the credentials");
}

static zk_status read_text(char **out, const char *path, zk_error *err)
{
    uint8_t *data;
    size_t size;
    zk_status status = zk_file_read(&data, &size, path, MAX_FILE_BYTES, err);
    *out = (char *)data;
    return status;
}

/* Writes a file that only its owner can read, unless another server has made it meanwhile. */
static zk_status publish(const char *path, const char *text, zk_error *err)
{
    char draft[ZK_DRAFT_PATH_SIZE];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0) return zk_fail_on_path(err, "write", path);
    /* link() never replaces a file. The second sync is for the new name. */
    bool is_there = zk_write_all(file, text, strlen(text)) && fsync(file) == 0 &&
                    (link(draft, path) == 0 || errno == EEXIST) && fsync(file) == 0;
    zk_status status = is_there ? ZK_OK : zk_fail_on_path(err, "write", path);
    close(file);
    unlink(draft);
    return status;
}

typedef zk_status make_fn(char **out, zk_error *err);

static zk_status read_or_make(char **out, const char *path, make_fn *make, zk_error *err)
{
    zk_status status = ZK_OK;
    if (!zk_file_exists(path)) {
        char *made = NULL;
        status = make(&made, err);
        if (status == ZK_OK) status = publish(path, made, err);
        free_secret(made);
    }
    return status == ZK_OK ? read_text(out, path, err) : status;
}

/* Tokens */

zk_status zk_token_check(const char *token, zk_error *err)
{
    size_t length = strlen(token);
    if (length == 0 || length > ZK_MAX_TOKEN_BYTES)
        return zk_fail(err, ZK_E_SETTING, "the token has %zu bytes: expected 1 to %d", length,
                       ZK_MAX_TOKEN_BYTES);
    for (size_t i = 0; i < length; i++)
        if ((uint8_t)token[i] <= ' ' || (uint8_t)token[i] > '~')
            return zk_fail(err, ZK_E_SETTING,
                           "byte %zu of the token is not allowed: expected printable ASCII with no spaces",
                           i + 1);
    return ZK_OK;
}

bool zk_token_matches(const char *token, const char *offered)
{
    if (!token || !offered) return false;
    /* Padded to one size. An offer that is too long differs in the last byte. */
    char expected[ZK_MAX_TOKEN_BYTES + 1] = "", found[ZK_MAX_TOKEN_BYTES + 1] = "";
    memcpy(found, offered, strnlen(offered, sizeof found));
    for (size_t i = 0; i < ZK_MAX_TOKEN_BYTES; i++) {
        expected[i] = *token;
        token += *token != '\0';
    }
    return CRYPTO_memcmp(expected, found, sizeof found) == 0;
}

static zk_status make_token(char **out, zk_error *err)
{
    uint8_t random[MADE_TOKEN_BYTES];
    char hex[2 * sizeof random + 1];
    zk_status status = zk_random_bytes(random, sizeof random, err);
    return status == ZK_OK ? copy_text(out, zk_hex_encode(hex, random, sizeof random), err) : status;
}

static zk_status load_token(char **out, bool *is_made, const char *given, const char *name,
                            const zk_credentials_settings *settings, zk_error *err)
{
    char path[PATH_MAX];
    zk_status status = ZK_OK;
    *is_made = !given && settings->is_exposed && settings->folder;
    if (given) status = copy_text(out, given, err);
    if (*is_made) {
        status = zk_path_join(path, sizeof path, settings->folder, name, err);
        if (status == ZK_OK) status = read_or_make(out, path, make_token, err);
        if (status == ZK_OK) (*out)[strcspn(*out, "\r\n")] = '\0'; /* an editor adds them */
    }
    if (status != ZK_OK || !*out) return status;
    status = zk_token_check(*out, err);
    if (status != ZK_OK) zk_error_context(err, "%s", given ? name : path);
    return status;
}

static zk_status load_tokens(zk_credentials *out, const zk_credentials_settings *settings, zk_error *err)
{
    zk_status status = load_token(&out->worker_token, &out->made_worker_token, settings->worker_token,
                                  "worker-token", settings, err);
    if (status == ZK_OK)
        status = load_token(&out->client_token, &out->made_client_token, settings->client_token,
                            "client-token", settings, err);
    if (status != ZK_OK) return status;
    if (!out->worker_token != !out->client_token)
        return zk_fail(err, ZK_E_SETTING, "one token alone would leave the pool open: add --%s-token",
                       out->worker_token ? "client" : "worker");
    if (out->worker_token && strcmp(out->worker_token, out->client_token) == 0)
        return zk_fail(err, ZK_E_SETTING,
                       "the worker and client tokens are the same, so any rig could read and cancel jobs: "
                       "give two different ones");
    return ZK_OK;
}

/* The certificate */

static zk_status load_given_certificate(zk_credentials *out, const zk_credentials_settings *settings,
                                        zk_error *err)
{
    zk_status status = read_text(&out->certificate, settings->certificate_path, err);
    if (status == ZK_OK) status = read_text(&out->key, settings->key_path, err);
    if (status != ZK_OK) return status;
    status = zk_certificate_examine(out->fingerprint, out->certificate, out->key, err);
    if (status != ZK_OK) zk_error_context(err, "%s and %s", settings->certificate_path, settings->key_path);
    return status;
}

/* The key and the certificate are made in one file, so that no server can find one without the other. A
 * copy of the certificate alone is there to hand to clients that cannot pin. */
static zk_status load_own_certificate(zk_credentials *out, const char *folder, zk_error *err)
{
    char path[PATH_MAX];
    zk_status status = zk_path_join(path, sizeof path, folder, ZK_OWN_KEY_FILE, err);
    if (status == ZK_OK) status = read_or_make(&out->key, path, zk_certificate_make, err);
    if (status == ZK_OK) status = copy_text(&out->certificate, out->key, err);
    if (status != ZK_OK) return status;
    char *key_start = strstr(out->certificate, "-----BEGIN PRIVATE KEY");
    if (key_start) explicit_bzero(key_start, strlen(key_start));
    status = key_start ? zk_certificate_examine(out->fingerprint, out->certificate, out->key, err)
                       : zk_fail(err, ZK_E_SETTING, "found no private key");
    if (status != ZK_OK) {
        zk_error_context(err, "%s is damaged (remove it to have a new one made)", path);
        return status;
    }
    /* A full disk must not keep the pool from starting. */
    if (zk_path_join(path, sizeof path, folder, ZK_OWN_CERTIFICATE_FILE, NULL) == ZK_OK)
        zk_file_write(path, out->certificate, strlen(out->certificate), NULL);
    return ZK_OK;
}

static zk_status load_certificate(zk_credentials *out, const zk_credentials_settings *settings, zk_error *err)
{
    if (settings->no_tls) return ZK_OK;
    if (!settings->certificate_path != !settings->key_path)
        return zk_fail(err, ZK_E_SETTING, "a certificate and its key go together: add --tls-%s FILE",
                       settings->key_path ? "cert" : "key");
    if (settings->certificate_path) return load_given_certificate(out, settings, err);
    return settings->is_exposed && settings->folder ? load_own_certificate(out, settings->folder, err)
                                                    : ZK_OK;
}

zk_status zk_credentials_load(zk_credentials *out, const zk_credentials_settings *settings, zk_error *err)
{
    *out = (zk_credentials){0};
    zk_status status = load_tokens(out, settings, err);
    if (status == ZK_OK) status = load_certificate(out, settings, err);
    if (status != ZK_OK) zk_credentials_free(out);
    return status;
}

zk_status zk_credentials_load_certificate(zk_credentials *out, const zk_credentials_settings *settings,
                                          zk_error *err)
{
    *out = (zk_credentials){0};
    const zk_status status = load_certificate(out, settings, err);
    if (status != ZK_OK) zk_credentials_free(out);
    return status;
}

void zk_credentials_free(zk_credentials *credentials)
{
    free_secret(credentials->certificate);
    free_secret(credentials->key);
    free_secret(credentials->worker_token);
    free_secret(credentials->client_token);
    *credentials = (zk_credentials){0};
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
    return address->sa_family == AF_INET6 &&
           IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

bool zk_host_is_loopback(const char *host)
{
    struct addrinfo *addresses;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0)
        return false;
    bool all = true;
    for (const struct addrinfo *at = addresses; at; at = at->ai_next) all &= is_loopback(at->ai_addr);
    freeaddrinfo(addresses);
    return all;
}
