/* What the reference's two halves share: prime fields on BIGNUM, and the seam's format for their elements. */
#pragma once

#include <openssl/bn.h>

#include "core/ops.h"
#include "tests/support/test.h"

/* Check's own assertions write to a file each time that they pass, which is too slow here. */
#define must(call) ((call) ? (void)0 : ck_abort_msg("OpenSSL failed: %s", #call))

typedef struct {
    BIGNUM *modulus;
    BN_MONT_CTX *montgomery; /* OpenSSL's R is the seam's */
    int bytes;
} zk_bn_field;

typedef struct {
    zk_bn_field fr, fq;
    BIGNUM *cofactor; /* of G1 */
} zk_bn_curve;

extern BN_CTX *zk_bn_context;

/* By their scalar fields. */
extern zk_bn_curve zk_bn_curves[ZK_FIELD_IDS];

/* Neither changes the form: what is stored in Montgomery form is loaded so. */
static inline BIGNUM *zk_bn_load(BIGNUM *into, const void *stored, const zk_bn_field *field)
{
    must(BN_lebin2bn(stored, field->bytes, into));
    return into;
}

static inline void zk_bn_store(void *out, const BIGNUM *value, const zk_bn_field *field)
{
    must(BN_bn2lebinpad(value, out, field->bytes) == field->bytes);
}

/* reference_points.c's part of zk_ref_start. */
void zk_ref_start_groups(void);
