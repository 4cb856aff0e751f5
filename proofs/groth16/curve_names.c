#include "proofs/groth16/curve_names.h"

#include <stdio.h>
#include <string.h>

/* The first of each is the usual one. */
static const char *const names[ZK_CURVE_IDS][4] = {
    [ZK_CURVE_BN254] = {"bn128", "bn254", "altbn128"},
    [ZK_CURVE_BLS381] = {"bls12381"},
};

const char *zk_circom_curve_name(const zk_curve *curve)
{
    return names[curve->id][0];
}

bool zk_snarkjs_spells(const char *label, const char *name)
{
    for (; *label; label++) {
        const int lower = *label >= 'A' && *label <= 'Z' ? *label - 'A' + 'a' : *label;
        const bool counts = (lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9');
        if (counts && lower != *name++) return false;
    }
    return !*name;
}

const zk_curve *zk_circom_curve_named(const char *label)
{
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        for (const char *const *name = names[id]; *name; name++)
            if (zk_snarkjs_spells(label, *name)) return zk_curve_of(id);
    return NULL;
}

bool zk_curve_of_scalars(zk_curve_id *out, const zk_scalar *prime)
{
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++) {
        if (memcmp(prime, zk_scalar_field_of(id)->p, sizeof *prime) != 0) continue;
        *out = id;
        return true;
    }
    return false;
}

static zk_short_text list_names(bool as_circom)
{
    zk_short_text list = {0};
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++) {
        const size_t length = strlen(list.text);
        snprintf(list.text + length, sizeof list.text - length, "%s%s", id ? " or " : "",
                 as_circom ? names[id][0] : zk_curve_of(id)->name);
    }
    return list;
}

zk_short_text zk_curve_names(void)
{
    return list_names(false);
}

zk_short_text zk_circom_curve_names(void)
{
    return list_names(true);
}
