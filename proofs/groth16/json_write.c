/* json-c cannot indent by one space, as snarkjs does, and nothing here needs escaping. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "proofs/groth16/curve_names.h"
#include "proofs/groth16/json.h"

typedef struct {
    FILE *file; /* NULL if there was no memory for it */
    char *text;
    size_t length;
    bool is_indented;
    int depth;
    bool is_first;    /* nothing is in the innermost brackets yet */
    const char *name; /* of the next value, in an object */
} writer;

static void break_line(writer *json)
{
    if (json->is_indented) fprintf(json->file, "\n%*s", json->depth, "");
}

static void start_value(writer *json)
{
    if (!json->is_first) fputc(',', json->file);
    if (json->depth > 0) break_line(json);
    if (json->name) fprintf(json->file, "\"%s\":%s", json->name, json->is_indented ? " " : "");
    json->name = NULL;
    json->is_first = false;
}

static writer *member(writer *json, const char *name)
{
    json->name = name;
    return json;
}

static void open_bracket(writer *json, char bracket)
{
    start_value(json);
    fputc(bracket, json->file);
    json->depth++;
    json->is_first = true;
}

static void close_bracket(writer *json, char bracket)
{
    json->depth--;
    break_line(json);
    fputc(bracket, json->file);
    json->is_first = false;
}

static void put_string(writer *json, const char *text)
{
    start_value(json);
    fprintf(json->file, "\"%s\"", text);
}

static void put_integer(writer *json, const uint64_t *integer, unsigned words)
{
    char decimal[ZK_WIDE_DECIMAL_SIZE];
    put_string(json, zk_wide_decimal(decimal, integer, words));
}

/* An element of Fq, or of its extension of degree 2, 6 or 12, as a list of those of the field below. */
static void put_element(writer *json, const zk_curve *curve, const uint64_t *element, unsigned degree)
{
    const zk_modulus *fq = curve->fq;
    if (degree == 1) {
        uint64_t integer[ZK_MAX_WORDS] = {1};
        zk_mod_mul(integer, element, integer, fq);
        put_integer(json, integer, fq->words);
        return;
    }
    const unsigned below = degree == 6 ? 2 : degree / 2;
    open_bracket(json, '[');
    for (size_t i = 0; i < degree; i += below) put_element(json, curve, element + i * fq->words, below);
    close_bracket(json, ']');
}

/* A point is (x, y, 1), and infinity (0, 1, 0). */
static void put_point(writer *json, const zk_curve *curve, const uint64_t *point, bool is_finite,
                      unsigned degree)
{
    uint64_t one[2 * ZK_MAX_WORDS] = {0};
    memcpy(one, curve->fq->one, zk_fq_bytes(curve));
    open_bracket(json, '[');
    put_element(json, curve, point, degree);
    put_element(json, curve, is_finite ? point + (size_t)degree * curve->fq->words : one, degree);
    put_element(json, curve, is_finite ? one : point, degree);
    close_bracket(json, ']');
}

static void put_g1(writer *json, const zk_curve *curve, zk_any_g1 point)
{
    put_point(json, curve, point.word, !zk_g1_is_infinity(&point), 1);
}

static void put_g2(writer *json, const zk_curve *curve, zk_any_g2 point)
{
    put_point(json, curve, point.word, !zk_g2_is_infinity(&point), 2);
}

static bool start(writer *json, zk_groth16_json_style style, char bracket)
{
    *json = (writer){.is_indented = style == ZK_JSON_AS_SNARKJS, .is_first = true};
    json->file = open_memstream(&json->text, &json->length);
    if (json->file) open_bracket(json, bracket);
    return json->file != NULL;
}

static zk_status finish(char **out, writer *json, char bracket, zk_error *err)
{
    *out = NULL;
    if (json->file) {
        close_bracket(json, bracket);
        break_line(json);
        bool is_whole = !ferror(json->file);
        if (fclose(json->file) == 0 && is_whole)
            *out = json->text;
        else
            free(json->text);
    }
    return *out ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "out of memory to write JSON");
}

zk_status zk_groth16_proof_to_json(char **out, const zk_curve *curve, const zk_groth16_proof *proof,
                                   zk_groth16_json_style style, zk_error *err)
{
    writer json;
    if (start(&json, style, '{')) {
        put_g1(member(&json, "pi_a"), curve, proof->a);
        put_g2(member(&json, "pi_b"), curve, proof->b);
        put_g1(member(&json, "pi_c"), curve, proof->c);
        put_string(member(&json, "protocol"), "groth16");
        if (style == ZK_JSON_AS_SNARKJS) put_string(member(&json, "curve"), zk_circom_curve_name(curve));
    }
    return finish(out, &json, '}', err);
}

zk_status zk_groth16_signals_to_json(char **out, const zk_scalar *signals, uint64_t count,
                                     zk_groth16_json_style style, zk_error *err)
{
    writer json;
    if (start(&json, style, '['))
        for (uint64_t i = 0; i < count; i++) put_integer(&json, signals[i].word, ZK_SCALAR_WORDS);
    return finish(out, &json, ']', err);
}

/* snarkjs's final exponentiation raises to the same multiple as ours. */
static void put_pairing(writer *json, const zk_curve *curve, zk_any_g1 g1, zk_any_g2 g2)
{
    zk_any_gt value = {0};
    curve->pairing(&value, NULL, 0, &(zk_any_fresh_pair){g1, &g2}, 1);
    put_element(json, curve, value.word, 12);
}

zk_status zk_groth16_vkey_to_json(char **out, const zk_groth16_vkey *vkey, zk_error *err)
{
    const zk_curve *curve = vkey->curve;
    writer json;
    if (start(&json, ZK_JSON_AS_SNARKJS, '{')) {
        put_string(member(&json, "protocol"), "groth16");
        put_string(member(&json, "curve"), zk_circom_curve_name(curve));
        start_value(member(&json, "nPublic"));
        fprintf(json.file, "%" PRIu64, vkey->signal_count);
        put_g1(member(&json, "vk_alpha_1"), curve, vkey->alpha1);
        put_g2(member(&json, "vk_beta_2"), curve, vkey->beta2);
        put_g2(member(&json, "vk_gamma_2"), curve, vkey->gamma2);
        put_g2(member(&json, "vk_delta_2"), curve, vkey->delta2);
        put_pairing(member(&json, "vk_alphabeta_12"), curve, vkey->alpha1, vkey->beta2);
        open_bracket(member(&json, "IC"), '[');
        for (uint64_t i = 0; i <= vkey->signal_count; i++) put_g1(&json, curve, zk_g1_at(curve, vkey->ic, i));
        close_bracket(&json, ']');
    }
    return finish(out, &json, '}', err);
}
