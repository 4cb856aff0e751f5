#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/json.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/json.h"
#include "proofs/json_integer.h"

#define SPARE_VALUES 4096 /* for the members of fixed size, and those that we do not know */
#define CHECK_ORDER ": check the order of the arguments"

/* Documents */

typedef struct {
    const char *name;
    const char *telltale; /* a member that the other kind of object lacks */
    size_t most_values;
} document_kind;

static const document_kind proof_kind = {"a proof", "pi_a", SPARE_VALUES};
static const document_kind signals_kind = {"public signals", NULL, ZK_GROTH16_MAX_SIGNALS};
static const document_kind vkey_kind = {"a verification key", "vk_alpha_1",
                                        4 * ZK_GROTH16_MAX_SIGNALS + SPARE_VALUES};

static zk_status refuse_kind(const document_kind *kind, const char *found, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "expected %s in JSON, found %s", kind->name, found);
}

/* Says what the document is instead, or gives NULL. */
static const char *other_kind(const document_kind *kind, json_object *root)
{
    if (json_object_is_type(root, json_type_array))
        return kind == &signals_kind ? NULL : "an array" CHECK_ORDER;
    if (kind->telltale && json_object_object_get(root, kind->telltale)) return NULL;
    if (json_object_object_get(root, "proof"))
        return "an object that wraps a proof, such as {proof, pub_signals}: save the proof and the signals "
               "as "
               "two files, as with jq .proof";
    if (json_object_object_get(root, proof_kind.telltale)) return "a proof" CHECK_ORDER;
    if (json_object_object_get(root, vkey_kind.telltale)) return "a verification key" CHECK_ORDER;
    return kind == &signals_kind ? "an object" CHECK_ORDER : NULL;
}

/* out->root is to be released either way. */
static zk_status parse(zk_json *out, const document_kind *kind, const char *text, size_t length,
                       zk_error *err)
{
    *out = (zk_json){0};
    if (length > ZK_GROTH16_MAX_JSON_BYTES)
        return zk_fail(err, ZK_E_INPUT, "the JSON is larger than the limit of %s",
                       zk_bytes_text(ZK_GROTH16_MAX_JSON_BYTES).text);
    const char *found = zk_foreign_kind(text, length);
    if (found) return refuse_kind(kind, found, err);
    zk_status status =
        zk_json_read(out, ZK_JSON_OBJECT | ZK_JSON_ARRAY, text, length, kind->most_values, err);
    if (status != ZK_OK) return status;
    found = other_kind(kind, out->root);
    return found ? refuse_kind(kind, found, err) : ZK_OK;
}

/* snarkjs compares only letters and digits, in either case. `name` has nothing else, in lower case. */
static bool spells(const char *label, const char *name)
{
    for (; *label; label++) {
        const int lower = *label >= 'A' && *label <= 'Z' ? *label - 'A' + 'a' : *label;
        const bool counts = (lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9');
        if (counts && lower != *name++) return false;
    }
    return !*name;
}

/* An optional member, which must be one of the names. The first is the usual one. */
static zk_status check_label(json_object *root, const char *member, const char *const *names, zk_error *err)
{
    json_object *value = json_object_object_get(root, member);
    if (!value) return ZK_OK;
    for (const char *const *name = names; *name && json_object_is_type(value, json_type_string); name++)
        if (spells(json_object_get_string(value), *name)) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "its %s is %s, and only \"%s\" is supported", member,
                   zk_json_excerpt(value).text, names[0]);
}

static zk_status parse_object(zk_json *out, const document_kind *kind, const char *text, size_t length,
                              zk_error *err)
{
    static const char *const protocols[] = {"groth16", "groth", NULL};
    static const char *const curves[] = {"bn128", "bn254", "altbn128", NULL};
    zk_status status = parse(out, kind, text, length, err);
    if (status == ZK_OK) status = check_label(out->root, "protocol", protocols, err);
    return status == ZK_OK ? check_label(out->root, "curve", curves, err) : status;
}

/* Numbers and points. A message says what is wrong, and its callers say where. */

static zk_status read_fq(zk_bn254_fq *out, json_object *value, zk_error *err)
{
    uint64_t integer[ZK_SCALAR_WORDS];
    zk_status status = zk_json_read_integer(integer, value, err);
    if (status != ZK_OK || zk_bn254_fq_from_bytes(out, (const uint8_t *)integer)) return status;
    return zk_json_refuse_value(value, "a coordinate below q", err);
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
    if (length_of(value) != 2) return zk_json_refuse_value(value, "a pair of numbers", err);
    zk_status status = read_fq(&out->c0, json_object_array_get_idx(value, 0), err);
    return status == ZK_OK ? read_fq(&out->c1, json_object_array_get_idx(value, 1), err) : status;
}

/* [x, y], or the Jacobian [x, y, z], which is infinity if z is 0. Fq lies within Fq2, so G1 is read alike. */
static zk_status read_point(zk_bn254_g2_affine *out, unsigned degree, json_object *value, zk_error *err)
{
    size_t length = length_of(value);
    if (length != 2 && length != 3) return zk_json_refuse_value(value, "a point's three coordinates", err);
    zk_bn254_fq2 xyz[3] = {[2] = zk_bn254_fq2_one()};
    for (size_t i = 0; i < length; i++) {
        zk_status status = read_coordinate(&xyz[i], degree, json_object_array_get_idx(value, i), err);
        if (status != ZK_OK) return status;
    }
    *out = zk_bn254_fq2_equal(xyz[2], zk_bn254_fq2_one())
               ? (zk_bn254_g2_affine){xyz[0], xyz[1]}
               : zk_bn254_g2_to_affine((zk_bn254_g2){xyz[0], xyz[1], xyz[2]});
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
        status = zk_json_read_integer((*signals)[i].word, json_object_array_get_idx(list, i), err);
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

/* It is optional, since IC tells the same. */
static zk_status check_signal_count(json_object *claimed, uint64_t count, zk_error *err)
{
    if (!claimed) return ZK_OK;
    zk_scalar value;
    zk_status status = zk_json_read_integer(value.word, claimed, err);
    if (status != ZK_OK) zk_error_context(err, "nPublic");
    if (status != ZK_OK || memcmp(&value, &(zk_scalar){{count}}, sizeof value) == 0) return status;
    return zk_fail(err, ZK_E_INPUT,
                   "nPublic is %s, but IC has %" PRIu64 " points; expected one more than nPublic",
                   zk_json_excerpt(claimed).text, count + 1);
}

static zk_status read_ic(zk_groth16_vkey *out, json_object *root, zk_error *err)
{
    json_object *list = json_object_object_get(root, "IC");
    size_t count = length_of(list);
    if (count == 0 || count - 1 > ZK_GROTH16_MAX_SIGNALS)
        return zk_fail(err, ZK_E_INPUT, "IC: expected 1 to %" PRIu64 " points, found %zu",
                       ZK_GROTH16_MAX_SIGNALS + 1, count);
    out->signal_count = count - 1;
    zk_status status = check_signal_count(json_object_object_get(root, "nPublic"), out->signal_count, err);
    if (status != ZK_OK) return status;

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
    if (status == ZK_OK) status = read_ic(out, json.root, err);
    json_object_put(json.root);
    if (status == ZK_OK) return ZK_OK;
    free(out->ic);
    out->ic = NULL;
    return status;
}
