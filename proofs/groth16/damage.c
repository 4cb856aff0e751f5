#include "proofs/groth16/damage.h"

#include <inttypes.h>

#include "core/algebra/words.h"
#include "proofs/groth16/reading.h"

/* Whether they are the same multiple of beta, each in its own group. */
static bool deltas_match(const zk_groth16_header *key)
{
    const zk_any_fresh_pair pairs[] = {{key->delta1, &key->beta2},
                                       {zk_g1_neg(key->curve, key->beta1), &key->delta2}};
    return zk_pairing_is_one(key->curve, NULL, 0, pairs, ZK_COUNT_OF(pairs));
}

/* A broken download leaves zeros, which are points at infinity. B1 shows where B2 should have none. */
static zk_status find_hole_in_b(const zk_groth16_key *key, zk_error *err)
{
    enum { PIECE = 128 };
    const uint64_t wires = zk_groth16_header_of(key)->wires;
    const unsigned words = zk_groth16_header_of(key)->curve->fq->words;
    uint64_t in_g1[PIECE * 2 * ZK_MAX_WORDS], in_g2[PIECE * 4 * ZK_MAX_WORDS]; /* packed */
    for (uint64_t first = 0; first < wires; first += PIECE) {
        const uint64_t count = zk_min(PIECE, wires - first);
        zk_status status = zk_groth16_key_read_points(in_g1, key, ZK_GROTH16_B1, first, count, err);
        if (status == ZK_OK)
            status = zk_groth16_key_read_points(in_g2, key, ZK_GROTH16_B2, first, count, err);
        if (status != ZK_OK) return status;
        for (uint64_t i = 0; i < count; i++)
            if (zk_words_are_zero(in_g2 + i * 4 * words, 4 * words) &&
                !zk_words_are_zero(in_g1 + i * 2 * words, 2 * words))
                return zk_fail(err, ZK_E_INPUT,
                               "%s: point %" PRIu64
                               " of B is zeros in G2 but not in G1, so the key is damaged; fetch it again",
                               zk_groth16_key_name(key), first + i);
    }
    return ZK_OK;
}

zk_status zk_groth16_find_damage(const zk_groth16_key *key, zk_threads *threads, zk_error *err)
{
    for (zk_groth16_array array = 0; array < ZK_GROTH16_SUMS; array++) {
        zk_status status = zk_groth16_check_points(key, array, threads, err);
        if (status != ZK_OK) return status;
    }
    if (deltas_match(zk_groth16_header_of(key))) return find_hole_in_b(key, err);
    return zk_fail(
        err, ZK_E_INPUT,
        "%s: its beta and delta in G1 do not match those in G2, so the key is damaged; fetch it again",
        zk_groth16_key_name(key));
}
