/* Pages of lists, and the cursors that lead from one to the next. */
#include <endian.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#include "core/hash/digest.h"
#include "core/sys/text.h"
#include "pool/server/http/routes.h"

#define DEFAULT_PAGE 100

bool zk_refuse_page_start(zk_exchange *exchange)
{
    return zk_refuse(exchange, ZK_REFUSE_BAD_REQUEST, "after is not the member next of an earlier page");
}

void *zk_page_new(size_t *limit, zk_exchange *exchange, size_t item_size)
{
    /* A real one is a name or a number, and PostgreSQL takes only valid text. */
    const char *after = zk_page_start(exchange);
    char printable[2 * ZK_STORE_WORKER_SIZE];
    if (strcmp(after, zk_escape(printable, sizeof printable, after, strlen(after))) != 0) {
        zk_refuse_page_start(exchange);
        return NULL;
    }
    int64_t asked = DEFAULT_PAGE;
    if (!zk_query_integer(&asked, exchange, "limit", 1, ZK_MAX_PAGE)) return NULL;
    *limit = (size_t)asked;
    void *items = calloc(*limit, item_size);
    if (!items) zk_refuse(exchange, ZK_REFUSE_UNAVAILABLE, "the pool has no memory for a list");
    return items;
}

const char *zk_page_start(const zk_exchange *exchange)
{
    const char *after = zk_query(exchange, "after");
    return after ? after : "";
}

zk_json_writer *zk_page_begin(zk_exchange *exchange, const char *name)
{
    zk_json_writer *json = zk_reply_begin(exchange);
    if (!json) return NULL;
    zk_put_open(json, NULL, '{');
    zk_put_open(json, name, '[');
    return json;
}

void zk_page_end(zk_exchange *exchange, const char *next)
{
    if (exchange->status) return;
    zk_put_close(&exchange->text, ']');
    zk_put_text(&exchange->text, "next", next);
    zk_put_close(&exchange->text, '}');
    zk_reply_end_json(exchange, MHD_HTTP_OK);
}

/* One block of AES: a serial, and a tag that tells a real cursor from a made-up one. */
typedef struct {
    uint64_t serial, tag;
} block;

/* Gives all zero if OpenSSL fails. */
static block apply_cipher(const zk_exchange *exchange, block in, bool enciphers)
{
    block out[2];
    int size;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    const bool is_done =
        cipher &&
        EVP_CipherInit_ex(cipher, EVP_aes_128_ecb(), NULL, exchange->shared->cursor_key, NULL, enciphers) &&
        EVP_CIPHER_CTX_set_padding(cipher, 0) &&
        EVP_CipherUpdate(cipher, (uint8_t *)out, &size, (const uint8_t *)&in, sizeof in);
    EVP_CIPHER_CTX_free(cipher);
    return is_done ? out[0] : (block){0};
}

static zk_cursor seal(const zk_exchange *exchange, int64_t serial, uint64_t tag)
{
    zk_cursor out;
    const block sealed = apply_cipher(exchange, (block){htole64((uint64_t)serial), tag}, true);
    zk_hex_encode(out.text, &sealed, sizeof sealed);
    return out;
}

static int64_t unseal(const zk_exchange *exchange, const char *text, uint64_t tag)
{
    block sealed;
    if (zk_hex_decode(&sealed, sizeof sealed, text, strlen(text), NULL) != ZK_OK) return 0;
    const block plain = apply_cipher(exchange, sealed, false);
    return plain.tag == tag ? (int64_t)le64toh(plain.serial) : 0;
}

zk_cursor zk_cursor_of(const zk_exchange *exchange, int64_t serial)
{
    return seal(exchange, serial, 0);
}

int64_t zk_cursor_serial(const zk_exchange *exchange, const char *text)
{
    return unseal(exchange, text, 0);
}

/* With another's cursor, a caller would learn where that one's item falls among its own. */
static uint64_t page_tag(const zk_exchange *exchange)
{
    char text[2 * sizeof exchange->principal];
    uint8_t hash[ZK_SHA256_BYTES] = {0};
    uint64_t tag;
    snprintf(text, sizeof text, "%s%s", exchange->principal.text, exchange->route->path);
    zk_sha256(hash, text, strlen(text), NULL);
    memcpy(&tag, hash, sizeof tag);
    return tag;
}

zk_cursor zk_page_next(const zk_exchange *exchange, int64_t serial)
{
    return seal(exchange, serial, page_tag(exchange));
}

bool zk_page_serial(int64_t *out, zk_exchange *exchange)
{
    const char *after = zk_query(exchange, "after");
    return !after || (*out = unseal(exchange, after, page_tag(exchange))) != 0 ||
           zk_refuse_page_start(exchange);
}
