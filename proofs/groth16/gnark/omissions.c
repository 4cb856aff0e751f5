#include "proofs/groth16/gnark/omissions.h"

#include <inttypes.h>
#include <stdlib.h>

static uint64_t words_for(uint64_t wires)
{
    return wires / 64 + 1;
}

uint64_t zk_gnark_omissions_bytes(uint64_t wires)
{
    return words_for(wires) * (sizeof(uint64_t) + sizeof(uint32_t));
}

zk_status zk_gnark_omissions_init(zk_gnark_omissions *out, uint64_t wires, zk_error *err)
{
    *out = (zk_gnark_omissions){wires, calloc(words_for(wires), sizeof *out->bits),
                                calloc(words_for(wires), sizeof *out->before)};
    if (out->bits && out->before) return ZK_OK;
    return zk_fail(err, ZK_E_NOMEM, "out of memory for the flags of %" PRIu64 " wires", wires);
}

void zk_gnark_omissions_free(zk_gnark_omissions *omissions)
{
    free(omissions->bits);
    free(omissions->before);
}

void zk_gnark_omissions_index(zk_gnark_omissions *omissions)
{
    for (uint64_t i = 1; i < words_for(omissions->wires); i++)
        omissions->before[i] =
            omissions->before[i - 1] + (uint32_t)__builtin_popcountll(omissions->bits[i - 1]);
}

uint64_t zk_gnark_listed_before(const zk_gnark_omissions *omissions, uint64_t wire)
{
    const uint64_t below = omissions->bits[wire / 64] & ((UINT64_C(1) << wire % 64) - 1);
    return wire - omissions->before[wire / 64] - (uint64_t)__builtin_popcountll(below);
}
