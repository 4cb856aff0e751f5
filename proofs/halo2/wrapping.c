#include "proofs/halo2/wrapping.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/encoding.h"
#include "proofs/halo2/vkey.h"
#include "proofs/json_integer.h"

#define START "{\"protocol\":\"halo2\",\"bytes\":\""
#define END "\"}"
#define MOST_VALUES 4096 /* so that another kind of object is named as such */

zk_status zk_halo2_wrap(char **out, const uint8_t *bytes, size_t size, zk_error *err)
{
    *out = malloc(2 * size + sizeof START END);
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu bytes in JSON", size);
    stpcpy(zk_hex_encode(stpcpy(*out, START), bytes, size) + 2 * size, END);
    return ZK_OK;
}

static zk_status read_members(uint8_t **bytes, size_t *size, json_object *root, zk_error *err)
{
    json_object *protocol = json_object_object_get(root, "protocol"),
                *hex = json_object_object_get(root, "bytes");
    if (!protocol || strcmp(json_object_get_string(protocol), "halo2") != 0)
        return zk_json_refuse_value(protocol, "the \"protocol\" halo2", err);
    if (!json_object_is_type(hex, json_type_string))
        return zk_json_refuse_value(hex, "\"bytes\", in hex", err);
    const size_t digits = (size_t)json_object_get_string_len(hex);
    *size = zk_div_ceil(digits, 2);
    *bytes = malloc(zk_max(*size, 1));
    if (!*bytes) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu bytes", *size);
    const zk_status status = zk_hex_decode(*bytes, *size, json_object_get_string(hex), digits, err);
    if (status != ZK_OK) zk_error_context(err, "\"bytes\"");
    return status;
}

zk_status zk_halo2_unwrap(uint8_t **bytes, size_t *size, const void *text, size_t length, zk_error *err)
{
    *bytes = NULL;
    zk_json json;
    zk_status status = zk_json_read(&json, ZK_JSON_OBJECT, text, length, MOST_VALUES, err);
    if (status == ZK_OK) status = read_members(bytes, size, json.root, err);
    json_object_put(json.root);
    if (status != ZK_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}

/* A proof is as good as random, so eight of its elements are never all printable. */
bool zk_halo2_is_text(const void *file, size_t size)
{
    zk_utf8 utf8;
    if (zk_utf8_of(&utf8, file, zk_min(size, 256), NULL) != ZK_OK) return false;
    bool is_text = utf8.length > 0;
    for (const char *at = utf8.text; at < utf8.text + utf8.length; at++)
        is_text &= isprint((unsigned char)*at) || isspace((unsigned char)*at);
    free(utf8.copy);
    return is_text;
}

bool zk_halo2_starts_wrapped_vkey(const void *start, size_t size)
{
    char magic[2 * sizeof ZK_HALO2_VKEY_MAGIC] = "\"";
    zk_hex_encode(magic + 1, ZK_HALO2_VKEY_MAGIC, strlen(ZK_HALO2_VKEY_MAGIC));
    zk_utf8 utf8;
    if (!zk_halo2_is_text(start, size) || zk_utf8_of(&utf8, start, size, NULL) != ZK_OK) return false;
    const bool has_magic = memmem(utf8.text, utf8.length, magic, strlen(magic)) != NULL;
    free(utf8.copy);
    return has_magic;
}
