#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/json.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/curve_names.h"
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

static const char *label_of(json_object *value)
{
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "";
}

/* Both labels are optional. *curve is left alone if it names none. */
static zk_status parse_object(zk_json *out, const zk_curve **curve, const document_kind *kind,
                              const char *text, size_t length, zk_error *err)
{
    const zk_status status = parse(out, kind, text, length, err);
    if (status != ZK_OK) return status;
    json_object *label = json_object_object_get(out->root, "protocol");
    if (label && !zk_snarkjs_spells(label_of(label), "groth16") &&
        !zk_snarkjs_spells(label_of(label), "groth"))
        return zk_fail(err, ZK_E_INPUT, "its protocol is %s, and only \"groth16\" is supported",
                       zk_json_excerpt(label).text);
    label = json_object_object_get(out->root, "curve");
    if (label) *curve = zk_circom_curve_named(label_of(label));
    if (*curve) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "its curve is %s; expected %s", zk_json_excerpt(label).text,
                   zk_circom_curve_names().text);
}

/* Numbers and points. A message says what is wrong, and its callers say where. */

static zk_status read_fq(uint64_t *out, const zk_curve *curve, json_object *value, zk_error *err)
{
    const zk_status status = zk_json_read_wide_integer(out, curve->fq->words, value, err);
    if (status != ZK_OK) return status;
    if (zk_count_reduced(curve, out, 1) == 0) return zk_json_refuse_value(value, "a coordinate below q", err);
    zk_mod_mul(out, curve->fq->r_squared, out, curve->fq);
    return ZK_OK;
}

static size_t length_of(json_object *value)
{
    return json_object_is_type(value, json_type_array) ? json_object_array_length(value) : 0;
}

/* One element of Fq in G1, whose degree is 1, and a pair in G2. */
static zk_status read_coordinate(uint64_t *out, const zk_curve *curve, unsigned degree, json_object *value,
                                 zk_error *err)
{
    if (degree == 1) return read_fq(out, curve, value, err);
    if (length_of(value) != 2) return zk_json_refuse_value(value, "a pair of numbers", err);
    zk_status status = read_fq(out, curve, json_object_array_get_idx(value, 0), err);
    return status == ZK_OK ? read_fq(out + curve->fq->words, curve, json_object_array_get_idx(value, 1), err)
                           : status;
}

/* [x, y], or the Jacobian [x, y, z], which is infinity if z is 0. Gives a packed point. */
static zk_status read_point(void *out, const zk_curve *curve, unsigned degree, json_object *value,
                            zk_error *err)
{
    const size_t length = length_of(value), words = (size_t)degree * curve->fq->words;
    if (length != 2 && length != 3) return zk_json_refuse_value(value, "a point's three coordinates", err);
    zk_any_point xyz = {0};
    for (size_t i = 0; i < length; i++) {
        zk_status status =
            read_coordinate(xyz.word + i * words, curve, degree, json_object_array_get_idx(value, i), err);
        if (status != ZK_OK) return status;
    }
    uint64_t one[2 * ZK_MAX_WORDS] = {0};
    memcpy(one, curve->fq->one, zk_fq_bytes(curve));
    const zk_group *group = zk_group_of(degree == 1 ? curve->g1 : curve->g2);
    if (length == 2 || memcmp(xyz.word + 2 * words, one, words * sizeof *one) == 0)
        memcpy(out, &xyz, group->point_bytes);
    else
        group->to_affine(out, &xyz);
    return ZK_OK;
}

typedef struct {
    const char *name;
    void *point;
    unsigned degree;
} point_member;

static zk_status read_members(const point_member *members, size_t count, const zk_curve *curve,
                              json_object *root, zk_error *err)
{
    zk_status status = ZK_OK;
    for (const point_member *member = members; status == ZK_OK && member < members + count; member++) {
        status =
            read_point(member->point, curve, member->degree, json_object_object_get(root, member->name), err);
        if (status != ZK_OK) zk_error_context(err, "%s", member->name);
    }
    return status;
}

/* The three documents */

zk_status zk_groth16_proof_from_json(zk_groth16_proof *out, const zk_curve *curve, const char *text,
                                     size_t length, zk_error *err)
{
    const point_member members[] = {{"pi_a", &out->a, 1}, {"pi_b", &out->b, 2}, {"pi_c", &out->c, 1}};
    *out = (zk_groth16_proof){0};
    zk_json json;
    const zk_curve *named = curve;
    zk_status status = parse_object(&json, &named, &proof_kind, text, length, err);
    if (status == ZK_OK && named != curve)
        status = zk_fail(err, ZK_E_INPUT,
                         "it is a proof on %s, but the key is for %s; check that both belong to one circuit",
                         named->name, curve->name);
    if (status == ZK_OK) status = read_members(members, ZK_COUNT_OF(members), curve, json.root, err);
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

    const size_t each = zk_g1_bytes(out->curve);
    out->ic = malloc(count * each);
    if (!out->ic) return zk_fail(err, ZK_E_NOMEM, "out of memory for %zu points of IC", count);
    for (size_t i = 0; status == ZK_OK && i < count; i++) {
        status =
            read_point((uint8_t *)out->ic + i * each, out->curve, 1, json_object_array_get_idx(list, i), err);
        if (status != ZK_OK) zk_error_context(err, "IC[%zu]", i);
    }
    return status;
}

/* vk_alphabeta_12 follows from the rest, so it is not read, let alone trusted. */
zk_status zk_groth16_vkey_from_json(zk_groth16_vkey *out, const char *text, size_t length, zk_error *err)
{
    const point_member members[] = {
        {"vk_alpha_1", &out->alpha1, 1},
        {"vk_beta_2", &out->beta2, 2},
        {"vk_gamma_2", &out->gamma2, 2},
        {"vk_delta_2", &out->delta2, 2},
    };
    *out = (zk_groth16_vkey){.curve = zk_curve_of(ZK_CURVE_BN254)};
    zk_json json;
    zk_status status = parse_object(&json, &out->curve, &vkey_kind, text, length, err);
    if (status == ZK_OK) status = read_members(members, ZK_COUNT_OF(members), out->curve, json.root, err);
    if (status == ZK_OK) status = read_ic(out, json.root, err);
    json_object_put(json.root);
    if (status == ZK_OK) return ZK_OK;
    free(out->ic);
    out->ic = NULL;
    return status;
}
