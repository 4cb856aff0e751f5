#include "proofs/wrapping.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/encoding.h"
#include "core/sys/text.h"
#include "proofs/json_integer.h"

#define START "{\"protocol\":\"%s\",\"bytes\":\""
#define END "\"}"
#define MOST_VALUES 4096 /* so that another kind of object is named as such */

zk_status zk_wrap(char **out, const char *protocol, const void *bytes, size_t size, zk_error *err)
{
    *out = malloc(2 * size + strlen(protocol) + sizeof START END);
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu bytes in JSON", size);
    stpcpy(zk_hex_encode(*out + sprintf(*out, START, protocol), bytes, size) + 2 * size, END);
    return ZK_OK;
}

static zk_status read_members(uint8_t **bytes, size_t *size, const char *name, json_object *root,
                              zk_error *err)
{
    json_object *protocol = json_object_object_get(root, "protocol"),
                *hex = json_object_object_get(root, "bytes");
    zk_short_text expected;
    snprintf(expected.text, sizeof expected.text, "the \"protocol\" %s", name);
    if (!protocol || strcmp(json_object_get_string(protocol), name) != 0)
        return zk_json_refuse_value(protocol, expected.text, err);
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

zk_status zk_unwrap(uint8_t **bytes, size_t *size, const char *protocol, const void *text, size_t length,
                    zk_error *err)
{
    *bytes = NULL;
    zk_json json;
    zk_status status = zk_json_read(&json, ZK_JSON_OBJECT, text, length, MOST_VALUES, err);
    if (status == ZK_OK) status = read_members(bytes, size, protocol, json.root, err);
    json_object_put(json.root);
    if (status != ZK_OK) {
        free(*bytes);
        *bytes = NULL;
    }
    return status;
}

bool zk_is_wrapped(const char *protocol, const void *text, size_t length)
{
    zk_json json;
    if (!zk_is_text(text, length) ||
        zk_json_read(&json, ZK_JSON_OBJECT, text, length, MOST_VALUES, NULL) != ZK_OK)
        return false;
    json_object *name = json_object_object_get(json.root, "protocol");
    const bool is_it = name && strcmp(json_object_get_string(name), protocol) == 0 &&
                       json_object_object_get(json.root, "bytes");
    json_object_put(json.root);
    return is_it;
}

/* A proof is as good as random, so its first elements are never all UTF-8 with no control character. */
bool zk_is_text(const void *file, size_t size)
{
    enum { LOOKED_AT = 256, LONGEST_CHARACTER = 4 };
    zk_utf8 utf8;
    if (zk_utf8_of(&utf8, file, zk_min(size, LOOKED_AT), NULL) != ZK_OK) return false;
    size_t good = 0;
    for (size_t length = 1; good < utf8.length && length > 0; good += length) {
        uint32_t code = 0;
        length = zk_utf8_decode(&code, (const uint8_t *)utf8.text + good, utf8.length - good);
        if (code < ' ' && !isspace((int)code)) length = 0;
    }
    free(utf8.copy);
    return good > 0 && utf8.length - good < (size > LOOKED_AT ? LONGEST_CHARACTER : 1);
}
