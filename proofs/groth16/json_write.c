/* json-c cannot indent by one space, as snarkjs does, and nothing here needs escaping. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/bn254_pairing.h"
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

static void put_integer(writer *json, const uint64_t integer[ZK_SCALAR_WORDS])
{
    char decimal[ZK_DECIMAL_SIZE];
    put_string(json, zk_decimal(decimal, integer));
}

static void put_fq(writer *json, zk_bn254_fq a)
{
    put_integer(json, zk_bn254_fq_to_integer(a).word);
}

static void put_fq2(writer *json, zk_bn254_fq2 a)
{
    open_bracket(json, '[');
    put_fq(json, a.c0);
    put_fq(json, a.c1);
    close_bracket(json, ']');
}

static void put_fq6(writer *json, zk_bn254_fq6 a)
{
    open_bracket(json, '[');
    put_fq2(json, a.c0);
    put_fq2(json, a.c1);
    put_fq2(json, a.c2);
    close_bracket(json, ']');
}

/* A point is (x, y, 1), and infinity (0, 1, 0). */
static void put_g1(writer *json, zk_bn254_g1_affine point)
{
    bool is_finite = !zk_bn254_g1_affine_is_infinity(point);
    open_bracket(json, '[');
    put_fq(json, point.x);
    put_fq(json, is_finite ? point.y : zk_bn254_fq_one());
    put_fq(json, is_finite ? zk_bn254_fq_one() : zk_bn254_fq_zero());
    close_bracket(json, ']');
}

static void put_g2(writer *json, zk_bn254_g2_affine point)
{
    bool is_finite = !zk_bn254_g2_affine_is_infinity(point);
    open_bracket(json, '[');
    put_fq2(json, point.x);
    put_fq2(json, is_finite ? point.y : zk_bn254_fq2_one());
    put_fq2(json, is_finite ? zk_bn254_fq2_one() : zk_bn254_fq2_zero());
    close_bracket(json, ']');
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

zk_status zk_groth16_proof_to_json(char **out, const zk_groth16_proof *proof, zk_groth16_json_style style,
                                   zk_error *err)
{
    writer json;
    if (start(&json, style, '{')) {
        put_g1(member(&json, "pi_a"), proof->a);
        put_g2(member(&json, "pi_b"), proof->b);
        put_g1(member(&json, "pi_c"), proof->c);
        put_string(member(&json, "protocol"), "groth16");
        if (style == ZK_JSON_AS_SNARKJS) put_string(member(&json, "curve"), "bn128");
    }
    return finish(out, &json, '}', err);
}

zk_status zk_groth16_signals_to_json(char **out, const zk_scalar *signals, uint64_t count,
                                     zk_groth16_json_style style, zk_error *err)
{
    writer json;
    if (start(&json, style, '['))
        for (uint64_t i = 0; i < count; i++) put_integer(&json, signals[i].word);
    return finish(out, &json, ']', err);
}

/* snarkjs's final exponentiation raises to the same multiple as ours. */
static void put_pairing(writer *json, zk_bn254_g1_affine g1, zk_bn254_g2_affine g2)
{
    zk_bn254_g2_prepared prepared;
    zk_bn254_g2_prepare(&prepared, g2);
    zk_bn254_fq12 value = zk_bn254_pairing(&(zk_bn254_pair){g1, &prepared}, 1);
    open_bracket(json, '[');
    put_fq6(json, value.c0);
    put_fq6(json, value.c1);
    close_bracket(json, ']');
}

zk_status zk_groth16_vkey_to_json(char **out, const zk_groth16_vkey *vkey, zk_error *err)
{
    writer json;
    if (start(&json, ZK_JSON_AS_SNARKJS, '{')) {
        put_string(member(&json, "protocol"), "groth16");
        put_string(member(&json, "curve"), "bn128");
        start_value(member(&json, "nPublic"));
        fprintf(json.file, "%" PRIu64, vkey->signal_count);
        put_g1(member(&json, "vk_alpha_1"), vkey->alpha1);
        put_g2(member(&json, "vk_beta_2"), vkey->beta2);
        put_g2(member(&json, "vk_gamma_2"), vkey->gamma2);
        put_g2(member(&json, "vk_delta_2"), vkey->delta2);
        put_pairing(member(&json, "vk_alphabeta_12"), vkey->alpha1, vkey->beta2);
        open_bracket(member(&json, "IC"), '[');
        for (uint64_t i = 0; i <= vkey->signal_count; i++) put_g1(&json, vkey->ic[i]);
        close_bracket(&json, ']');
    }
    return finish(out, &json, '}', err);
}
