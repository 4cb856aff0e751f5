#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "core/sys/json.h"
#include "proofs/groth16/json.h"

#define SPARE_VALUES 4096 /* for the members of fixed size, and those that we do not know */

/* Documents */

typedef struct {
    const char *name;
    json_type type;
    const char *telltale; /* a member that the other kind of object lacks */
    size_t most_values;
} document_kind;

static const document_kind proof_kind = {"a proof", json_type_object, "pi_a", SPARE_VALUES};
static const document_kind signals_kind = {"public signals", json_type_array, NULL, ZK_GROTH16_MAX_SIGNALS};
static const document_kind vkey_kind = {"a verification key", json_type_object, "vk_alpha_1",
                                        4 * ZK_GROTH16_MAX_SIGNALS + SPARE_VALUES};

static bool starts_with(const char *text, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static zk_status refuse_kind(const document_kind *kind, const char *found, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "expected %s in JSON, found %s: check the order of the arguments",
                   kind->name, found);
}

static zk_status parse_utf8(zk_json *out, const document_kind *kind, const char *text, size_t length,
                            zk_error *err)
{
    if (starts_with(text, length, "zkey")) return refuse_kind(kind, "a proving key (.zkey)", err);
    if (starts_with(text, length, "wtns")) return refuse_kind(kind, "a witness (.wtns)", err);
    size_t first = 0;
    while (first < length && text[first] && strchr(" \t\r\n", text[first])) first++;
    if (first == length) return zk_fail(err, ZK_E_INPUT, "expected %s in JSON, but it is empty", kind->name);
    if (text[first] == '[' && kind->type == json_type_object) return refuse_kind(kind, "an array", err);
    if (text[first] == '{' && kind->type == json_type_array) return refuse_kind(kind, "an object", err);
    return zk_json_parse(out, kind->type, text, length, kind->most_values, err);
}

/* PowerShell writes UTF-16. All that matters in these documents is ASCII. */
static zk_status parse_utf16(zk_json *out, const document_kind *kind, const char *text, size_t length,
                             zk_error *err)
{
    size_t low = text[0] == '\xfe', count = length / 2 - 1;
    char *narrow = malloc(count + 1);
    if (!narrow) return zk_fail(err, ZK_E_NOMEM, "no memory to parse JSON");
    for (size_t i = 0; i < count; i++) {
        const char *unit = text + 2 + 2 * i;
        narrow[i] = (char)(unit[1 - low] == 0 && (unsigned char)unit[low] < 0x80 ? unit[low] : '?');
    }
    zk_status status = parse_utf8(out, kind, narrow, count, err);
    free(narrow);
    return status;
}

/* out->root is to be released either way. */
static zk_status parse(zk_json *out, const document_kind *kind, const char *text, size_t length,
                       zk_error *err)
{
    static const char utf8_mark[] = "\xef\xbb\xbf";
    *out = (zk_json){0};
    if (length > ZK_GROTH16_MAX_JSON_BYTES)
        return zk_fail(err, ZK_E_INPUT, "the JSON is larger than the limit of %s",
                       zk_bytes_text(ZK_GROTH16_MAX_JSON_BYTES).text);
    if (length % 2 == 0 && (starts_with(text, length, "\xff\xfe") || starts_with(text, length, "\xfe\xff")))
        return parse_utf16(out, kind, text, length, err);
    size_t mark = starts_with(text, length, utf8_mark) ? strlen(utf8_mark) : 0;
    return parse_utf8(out, kind, text + mark, length - mark, err);
}

/* An optional member, which must be one of the names. The first is the usual one. */
static zk_status check_label(json_object *root, const char *member, const char *const *names, zk_error *err)
{
    json_object *value = json_object_object_get(root, member);
    if (!value) return ZK_OK;
    for (const char *const *name = names; *name && json_object_is_type(value, json_type_string); name++)
        if (strcasecmp(json_object_get_string(value), *name) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "its %s is %s, and only \"%s\" is supported", member,
                   zk_json_excerpt(value).text, names[0]);
}

static zk_status parse_object(zk_json *out, const document_kind *kind, const char *text, size_t length,
                              zk_error *err)
{
    static const char *const protocols[] = {"groth16", NULL};
    static const char *const curves[] = {"bn128", "bn254", "altbn128", "alt_bn128", NULL};
    zk_status status = parse(out, kind, text, length, err);
    if (status == ZK_OK) status = check_label(out->root, "protocol", protocols, err);
    if (status == ZK_OK) status = check_label(out->root, "curve", curves, err);
    if (status != ZK_OK || json_object_object_get(out->root, kind->telltale)) return status;
    const document_kind *other = kind == &proof_kind ? &vkey_kind : &proof_kind;
    return json_object_object_get(out->root, other->telltale) ? refuse_kind(kind, other->name, err) : ZK_OK;
}

/* Numbers and points. A message says what is wrong, and its callers say where. */

static zk_status refuse_value(json_object *value, const char *expected, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "expected %s, found %s", expected,
                   value ? zk_json_excerpt(value).text : "nothing");
}

/* JavaScript rounds bare numbers above 2^53, so such a one may not be what its writer meant. */
static zk_status read_integer(uint64_t out[ZK_SCALAR_WORDS], json_object *value, zk_error *err)
{
    memset(out, 0, ZK_SCALAR_WORDS * sizeof *out);
    if (json_object_is_type(value, json_type_int)) {
        out[0] = (uint64_t)json_object_get_int64(value);
        if (out[0] >> 53 == 0) return ZK_OK;
        return zk_fail(err, ZK_E_INPUT,
                       "expected decimal digits in quotes, found a bare number that is negative or large");
    }
    const char *digits = json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
    if (!*digits || digits[strspn(digits, "0123456789")])
        return refuse_value(value, "decimal digits in quotes", err);
    for (; *digits; digits++) {
        uint64_t carry = (uint64_t)(*digits - '0');
        for (unsigned i = 0; i < ZK_SCALAR_WORDS; i++) out[i] = zk_multiply_add(out[i], 10, 0, &carry);
        if (carry) return refuse_value(value, "a number below 2^256", err);
    }
    return ZK_OK;
}

static zk_status read_fq(zk_bn254_fq *out, json_object *value, zk_error *err)
{
    uint64_t integer[ZK_SCALAR_WORDS];
    zk_status status = read_integer(integer, value, err);
    if (status != ZK_OK || zk_bn254_fq_from_bytes(out, (const uint8_t *)integer)) return status;
    return refuse_value(value, "a coordinate below q", err);
}

static size_t length_of(json_object *value)
{
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

/* A coordinate of degree 1 is c0 alone. */
static zk_status read_coordinate(zk_bn254_fq2 *out, unsigned degree, json_object *value, zk_error *err)
{
    *out = zk_bn254_fq2_zero();
    if (degree == 1) return read_fq(&out->c0, value, err);
    if (length_of(value) != 2) return refuse_value(value, "a pair of numbers", err);
    zk_status status = read_fq(&out->c0, json_object_array_get_idx(value, 0), err);
    return status == ZK_OK ? read_fq(&out->c1, json_object_array_get_idx(value, 1), err) : status;
}

/* [x, y] or [x, y, 1], or infinity if the third is 0. */
static zk_status read_point(zk_bn254_g2_affine *out, unsigned degree, json_object *value, zk_error *err)
{
    size_t length = length_of(value);
    if (length != 2 && length != 3) return refuse_value(value, "a point's three coordinates", err);
    zk_bn254_fq2 xyz[3] = {[2] = zk_bn254_fq2_one()};
    for (size_t i = 0; i < length; i++) {
        zk_status status = read_coordinate(&xyz[i], degree, json_object_array_get_idx(value, i), err);
        if (status != ZK_OK) return status;
    }
    *out = (zk_bn254_g2_affine){0};
    if (zk_bn254_fq2_equal(xyz[2], zk_bn254_fq2_one()))
        *out = (zk_bn254_g2_affine){xyz[0], xyz[1]};
    else if (!zk_bn254_fq2_is_zero(xyz[2]))
        return refuse_value(json_object_array_get_idx(value, 2), "1 as the third coordinate", err);
    return ZK_OK;
}

static zk_status read_g1(zk_bn254_g1_affine *out, json_object *value, zk_error *err)
{
    zk_bn254_g2_affine wide;
    zk_status status = read_point(&wide, 1, value, err);
    if (status == ZK_OK) *out = (zk_bn254_g1_affine){wide.x.c0, wide.y.c0};
    return status;
}

/* One of the two points is NULL. */
typedef struct {
    const char *name;
    zk_bn254_g1_affine *g1;
    zk_bn254_g2_affine *g2;
} point_member;

static zk_status read_members(const point_member *members, size_t count, json_object *root, zk_error *err)
{
    zk_status status = ZK_OK;
    for (const point_member *member = members; status == ZK_OK && member < members + count; member++) {
        json_object *value = json_object_object_get(root, member->name);
        status = member->g1 ? read_g1(member->g1, value, err) : read_point(member->g2, 2, value, err);
        if (status != ZK_OK) zk_error_context(err, "%s", member->name);
    }
    return status;
}

/* The three documents */

zk_status zk_groth16_proof_from_json(zk_groth16_proof *out, const char *text, size_t length, zk_error *err)
{
    const point_member members[] = {
        {"pi_a", .g1 = &out->a}, {"pi_b", .g2 = &out->b}, {"pi_c", .g1 = &out->c}};
    zk_json json;
    zk_status status = parse_object(&json, &proof_kind, text, length, err);
    if (status == ZK_OK) status = read_members(members, ZK_COUNT_OF(members), json.root, err);
    json_object_put(json.root);
    return status;
}

static zk_status read_signals(zk_scalar **signals, uint64_t *count, json_object *list, zk_error *err)
{
    *count = length_of(list);
    *signals = malloc(zk_max(*count, 1) * sizeof **signals);
    if (!*signals) return zk_fail(err, ZK_E_NOMEM, "out of memory for %" PRIu64 " public signals", *count);
    zk_status status = ZK_OK;
    for (size_t i = 0; status == ZK_OK && i < *count; i++) {
        status = read_integer((*signals)[i].word, json_object_array_get_idx(list, i), err);
        if (status != ZK_OK) zk_error_context(err, "public signal %zu", i);
    }
    return status;
}

zk_status zk_groth16_signals_from_json(zk_scalar **signals, uint64_t *count, const char *text, size_t length,
                                       zk_error *err)
{
    *signals = NULL;
    zk_json json;
    zk_status status = parse(&json, &signals_kind, text, length, err);
    if (status == ZK_OK) status = read_signals(signals, count, json.root, err);
    json_object_put(json.root);
    if (status == ZK_OK) return ZK_OK;
    free(*signals);
    *signals = NULL;
    *count = 0;
    return status;
}

static zk_status read_ic(zk_groth16_vkey *out, const zk_json *json, zk_error *err)
{
    json_object *list = json_object_object_get(json->root, "IC");
    json_object *claimed = json_object_object_get(json->root, "nPublic");
    size_t count = length_of(list);
    if (count == 0 || count - 1 > ZK_GROTH16_MAX_SIGNALS)
        return zk_fail(err, ZK_E_INPUT, "IC: expected 1 to %" PRIu64 " points, found %zu",
                       ZK_GROTH16_MAX_SIGNALS + 1, count);
    out->signal_count = count - 1;
    zk_status status =
        claimed ? zk_json_read_u64(&out->signal_count, json, claimed, 0, "nPublic", err) : ZK_OK;
    if (status != ZK_OK) return status;
    if (out->signal_count != count - 1)
        return zk_fail(err, ZK_E_INPUT,
                       "nPublic is %" PRIu64 ", but IC has %zu points; expected one more than nPublic",
                       out->signal_count, count);

    out->ic = malloc(count * sizeof *out->ic);
    if (!out->ic) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu points of IC", count);
    for (size_t i = 0; status == ZK_OK && i < count; i++) {
        status = read_g1(&out->ic[i], json_object_array_get_idx(list, i), err);
        if (status != ZK_OK) zk_error_context(err, "IC[%zu]", i);
    }
    return status;
}

/* vk_alphabeta_12 follows from the rest, so it is not read, let alone trusted. */
zk_status zk_groth16_vkey_from_json(zk_groth16_vkey *out, const char *text, size_t length, zk_error *err)
{
    const point_member members[] = {
        {"vk_alpha_1", .g1 = &out->alpha1},
        {"vk_beta_2", .g2 = &out->beta2},
        {"vk_gamma_2", .g2 = &out->gamma2},
        {"vk_delta_2", .g2 = &out->delta2},
    };
    out->ic = NULL;
    zk_json json;
    zk_status status = parse_object(&json, &vkey_kind, text, length, err);
    if (status == ZK_OK) status = read_members(members, ZK_COUNT_OF(members), json.root, err);
    if (status == ZK_OK) status = read_ic(out, &json, err);
    json_object_put(json.root);
    if (status == ZK_OK) return ZK_OK;
    free(out->ic);
    out->ic = NULL;
    return status;
}
