#include "core/sys/json.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_INTEGER "18446744073709551615"

typedef struct {
    const char *at, *end;
    int depth;
    size_t separators; /* commas, colons and opening brackets: no fewer than the values inside */
    bool has_huge_integer;
} scanner;

static bool skip_word(scanner *scan, const char *word)
{
    size_t length = strlen(word);
    if ((size_t)(scan->end - scan->at) < length || memcmp(scan->at, word, length) != 0) return false;
    scan->at += length;
    return true;
}

static bool skip_one_of(scanner *scan, const char *characters)
{
    if (scan->at == scan->end || !*scan->at || !strchr(characters, *scan->at)) return false;
    scan->at++;
    return true;
}

static size_t skip_digits(scanner *scan)
{
    size_t count = 0;
    while (skip_one_of(scan, "0123456789")) count++;
    return count;
}

/* The scan_ functions pass over one token, and give what is wrong with it or NULL. */

static const char *scan_number(scanner *scan)
{
    const size_t widest = strlen(LARGEST_INTEGER);
    skip_word(scan, "-");
    const char *first = scan->at;
    size_t digits = skip_digits(scan);
    bool is_valid = digits == 1 || (digits > 1 && *first != '0');
    if (skip_word(scan, ".")) is_valid &= skip_digits(scan) > 0;
    if (skip_one_of(scan, "eE")) {
        skip_one_of(scan, "+-");
        is_valid &= skip_digits(scan) > 0;
    }
    if (digits > widest || (digits == widest && memcmp(first, LARGEST_INTEGER, widest) > 0))
        scan->has_huge_integer = true;
    return is_valid ? NULL : "a malformed number";
}

/* From after the opening quote. json-c checks the escapes and the UTF-8. */
static const char *scan_string(scanner *scan)
{
    while (scan->at < scan->end) {
        if (*scan->at > '"' && *scan->at != '\\') {
            scan->at++;
            continue;
        }
        if (!*scan->at || skip_word(scan, "\\u0000")) return "a NUL in a string";
        if ((unsigned char)*scan->at < ' ') return "a control character in a string";
        if (skip_word(scan, "\"")) return NULL;
        if (!skip_word(scan, "\\\\") && !skip_word(scan, "\\\"")) scan->at++;
    }
    return "an unfinished string";
}

static const char *scan_token(scanner *scan)
{
    if (*scan->at == '-' || (*scan->at >= '0' && *scan->at <= '9')) return scan_number(scan);
    scan->separators += *scan->at == ',' || *scan->at == ':' || *scan->at == '[' || *scan->at == '{';
    if (skip_word(scan, "\"")) return scan_string(scan);
    if (skip_one_of(scan, "[{"))
        return ++scan->depth > ZK_JSON_MAX_DEPTH ? "nesting deeper than 64 levels" : NULL;
    if (skip_one_of(scan, "]}")) return --scan->depth < 0 ? "an unmatched bracket" : NULL;
    if (skip_one_of(scan, ",: \t\r\n") || skip_word(scan, "true") || skip_word(scan, "false") ||
        skip_word(scan, "null"))
        return NULL;
    return *scan->at ? "an unexpected character" : "a NUL";
}

static zk_status refuse(json_type type, const char *fault, size_t offset, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "expected a JSON %s, found %s at byte %zu", json_type_to_name(type),
                   fault, offset);
}

static zk_status build(json_object **out, json_type type, const char *text, size_t length, zk_error *err)
{
    /* json-c counts the value inside the innermost brackets as a level. */
    json_tokener *tokener = json_tokener_new_ex(ZK_JSON_MAX_DEPTH + 1);
    if (!tokener) return zk_fail(err, ZK_E_NOMEM, "no memory to parse JSON");
    json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
    json_object *root = json_tokener_parse_ex(tokener, text, (int)length);
    enum json_tokener_error error = json_tokener_get_error(tokener);
    size_t offset = json_tokener_get_parse_end(tokener);
    json_tokener_free(tokener);

    if (error == json_tokener_success && json_object_is_type(root, type)) {
        *out = root;
        return ZK_OK;
    }
    json_object_put(root);
    if (error == json_tokener_success) return refuse(type, "another kind of value", 0, err);
    if (error == json_tokener_continue) return refuse(type, "the end of the text", length, err);
    char fault[96];
    snprintf(fault, sizeof fault, "bad syntax (%s)", json_tokener_error_desc(error));
    return refuse(type, fault, offset, err);
}

zk_status zk_json_parse(zk_json *out, json_type type, const char *text, size_t length, size_t most_values,
                        zk_error *err)
{
    *out = (zk_json){0};
    scanner scan = {.at = text, .end = text + length};
    while (scan.at < scan.end) {
        const char *fault = scan_token(&scan);
        if (fault) return refuse(type, fault, (size_t)(scan.at - text), err);
        if (scan.separators > most_values)
            return zk_fail(err, ZK_E_INPUT,
                           "the JSON has more than the limit of %zu values; check that it is the right file",
                           most_values);
    }
    out->has_huge_integer = scan.has_huge_integer;
    return build(&out->root, type, text, length, err);
}

zk_status zk_json_parse_object(zk_json *out, const char *text, size_t length, zk_error *err)
{
    return zk_json_parse(out, json_type_object, text, length, SIZE_MAX, err);
}

zk_status zk_json_read_u64(uint64_t *out, const zk_json *document, json_object *value, uint64_t least,
                           const char *name, zk_error *err)
{
    const char *fault = NULL;
    if (json_object_is_type(value, json_type_string))
        fault = "a string";
    else if (json_object_is_type(value, json_type_double))
        fault = "written with a fraction or an exponent";
    else if (!json_object_is_type(value, json_type_int))
        fault = "not a number";
    else if (json_object_get_int64(value) < 0)
        fault = "negative";
    else if (json_object_get_uint64(value) < least)
        fault = "too small";
    else if (json_object_get_uint64(value) == UINT64_MAX && document->has_huge_integer)
        return zk_fail(err, ZK_E_INPUT, "%s is too large: expected an integer from %" PRIu64 " to 2^64 - 1",
                       name, least);
    if (fault)
        return zk_fail(err, ZK_E_INPUT, "%s %s is %s: expected an integer from %" PRIu64 " to 2^64 - 1", name,
                       zk_json_excerpt(value).text, fault, least);
    *out = json_object_get_uint64(value);
    return ZK_OK;
}

zk_short_text zk_json_excerpt(json_object *value)
{
    const char *text =
        json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE);
    return text ? zk_excerpt(text, strlen(text)) : (zk_short_text){"..."};
}

char *zk_json_quote(char *out, const char *text)
{
    char *at = out;
    *at++ = '"';
    for (; *text; text++) {
        if ((unsigned char)*text < ' ') {
            at += snprintf(at, sizeof "\\u0000", "\\u%04x", (unsigned char)*text);
            continue;
        }
        if (*text == '"' || *text == '\\') *at++ = '\\';
        *at++ = *text;
    }
    *at++ = '"';
    *at = '\0';
    return out;
}

bool zk_json_add(json_object *object, const char *name, json_object *value)
{
    if (object && value && json_object_object_add(object, name, value) == 0) return true;
    json_object_put(value);
    return false;
}
