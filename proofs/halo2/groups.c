/* Axiom's groups come in the order of their first claims, with rising powers. zkWasm's are sorted by their
 * rotations, with falling ones. In both, a group's polynomials are in the order of their claims. */
#include "proofs/halo2/groups.h"

#include <stdlib.h>

#include "proofs/halo2/fr.h"

static int compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

static int compare_rotations(const void *a, const void *b)
{
    return compare(*(const int32_t *)a, *(const int32_t *)b);
}

static int compare_points(const zk_halo2_group *a, const zk_halo2_group *b)
{
    for (uint32_t i = 0; i < a->rotation_count && i < b->rotation_count; i++)
        if (a->rotations[i] != b->rotations[i]) return compare(a->rotations[i], b->rotations[i]);
    return compare(a->rotation_count, b->rotation_count);
}

static int compare_first_claims(const void *a, const void *b)
{
    return compare(((const zk_halo2_group *)a)->first_claim, ((const zk_halo2_group *)b)->first_claim);
}

static int compare_points_then_claims(const void *a, const void *b)
{
    const int order = compare_points(a, b);
    return order ? order : compare_first_claims(a, b);
}

/* Makes groups of one polynomial each, and gives their number. */
static uint32_t list_members(zk_halo2_protocol *self, zk_halo2_opening_kind opening)
{
    int32_t *next = self->group_rotations;
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->claim_count; i++) {
        const zk_halo2_claim *claim = &self->claims[i];
        int32_t *rotations = next;
        if (opening == ZK_HALO2_GWC)
            *next++ = claim->rotation;
        else if (claim->next == ZK_HALO2_NO_CLAIM)
            for (uint32_t j = self->first_claims[claim->polynomial]; j != ZK_HALO2_NO_CLAIM;
                 j = self->claims[j].next)
                *next++ = self->claims[j].rotation;
        if (next == rotations) continue;
        qsort(rotations, (size_t)(next - rotations), sizeof *rotations, compare_rotations);
        self->groups[count++] = (zk_halo2_group){rotations, NULL, (uint32_t)(next - rotations), 0, i};
    }
    return count;
}

bool zk_halo2_group_claims(zk_halo2_protocol *protocol, zk_halo2_opening_kind opening)
{
    zk_halo2_group *groups = protocol->groups = calloc(protocol->claim_count, sizeof *groups);
    protocol->group_rotations = calloc(protocol->claim_count, sizeof *protocol->group_rotations);
    protocol->group_polynomials = calloc(protocol->claim_count, sizeof *protocol->group_polynomials);
    if (!groups || !protocol->group_rotations || !protocol->group_polynomials) return false;

    const uint32_t members = list_members(protocol, opening);
    qsort(groups, members, sizeof *groups, compare_points_then_claims);
    uint32_t count = 0;
    for (uint32_t i = 0; i < members; i++) {
        protocol->group_polynomials[i] = protocol->claims[groups[i].first_claim].polynomial;
        if (count == 0 || compare_points(&groups[count - 1], &groups[i]) != 0) {
            groups[count] = groups[i];
            groups[count++].polynomials = &protocol->group_polynomials[i];
        }
        groups[count - 1].polynomial_count++;
    }
    protocol->group_count = count;
    if (protocol->circuit->dialect == ZK_HALO2_AXIOM)
        qsort(groups, count, sizeof *groups, compare_first_claims);
    return true;
}

zk_scalar zk_halo2_weight(const zk_halo2_protocol *protocol, zk_scalar challenge, uint32_t index,
                          uint32_t count)
{
    return fr_pow(challenge, protocol->circuit->dialect == ZK_HALO2_AXIOM ? index : count - 1 - index);
}

zk_scalar zk_halo2_group_vanishing(const zk_halo2_protocol *protocol, uint32_t group, zk_scalar x,
                                   zk_scalar at)
{
    const zk_halo2_group *it = &protocol->groups[group];
    zk_scalar product = fr_one();
    for (uint32_t i = 0; i < it->rotation_count; i++)
        product = fr_mul(product, fr_sub(at, zk_halo2_rotate(protocol->circuit, x, it->rotations[i])));
    return product;
}

zk_scalar zk_halo2_shplonk_weight(const zk_halo2_protocol *protocol, uint32_t group, zk_scalar x, zk_scalar v,
                                  zk_scalar u)
{
    const zk_scalar ratio = fr_mul(zk_halo2_group_vanishing(protocol, 0, x, u),
                                   fr_invert(zk_halo2_group_vanishing(protocol, group, x, u)));
    return fr_mul(zk_halo2_weight(protocol, v, group, protocol->group_count), ratio);
}
