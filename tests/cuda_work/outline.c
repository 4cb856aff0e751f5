#include "tests/cuda_work/outline.h"

#include <stdlib.h>

#include "proofs/groth16/blinding.h"
#include "proofs/groth16/reading.h"
#include "proofs/groth16/verifier.h"
#include "proofs/groth16/zkey.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define FIXTURE(name) ZK_SOURCE_DIR "/tests/groth16_formats/fixtures/cubic/" name

/* For the H100's host: three quarters of what they take on a Zen core, as the verifier that ran on both did.
 */
#define DRAW_SECONDS 0.08e-3
#define BLIND_SECONDS 0.18e-3
#define CHECK_SECONDS 0.68e-3
#define CHECK_SECONDS_A_PROOF 0.16e-3

static zk_groth16_header header;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
/* NOLINTBEGIN(misc-unused-parameters): the signatures are given */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

__typeof__(zk_groth16_header_of) __real_zk_groth16_header_of, __wrap_zk_groth16_header_of;
__typeof__(zk_wtns_check_count) __wrap_zk_wtns_check_count;
__typeof__(zk_wtns_read_view) __wrap_zk_wtns_read_view;
__typeof__(zk_groth16_read_terms) __wrap_zk_groth16_read_terms;
__typeof__(zk_groth16_read_points) __wrap_zk_groth16_read_points;
__typeof__(zk_groth16_blinding_draw) __wrap_zk_groth16_blinding_draw;
__typeof__(zk_groth16_blind) __wrap_zk_groth16_blind;
__typeof__(zk_groth16_verify_many) __wrap_zk_groth16_verify_many;

const zk_groth16_header *__wrap_zk_groth16_header_of(const zk_groth16_key *key)
{
    return &header;
}

zk_status __wrap_zk_wtns_check_count(const zk_wtns *witness, uint64_t wires, zk_error *err)
{
    return ZK_OK;
}

zk_status __wrap_zk_wtns_read_view(zk_scalar *out, zk_wtns_view view, uint64_t first, uint64_t count,
                                   zk_error *err)
{
    return ZK_OK;
}

zk_status __wrap_zk_groth16_read_terms(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first,
                                       uint64_t count, zk_threads *threads, zk_error *err)
{
    out[0] = out[count - 1] = (zk_sparse_term){0}; /* they are in order */
    return ZK_OK;
}

zk_status __wrap_zk_groth16_read_points(void *out, const zk_groth16_key *key, zk_groth16_array array,
                                        uint64_t first, uint64_t count, zk_threads *threads, zk_error *err)
{
    zk_model_expect_prepared(array == ZK_GROTH16_B2 ? 2.0 / 3 : 1);
    return ZK_OK;
}

zk_status __wrap_zk_groth16_blinding_draw(zk_groth16_blinding *out, const zk_groth16_header *key,
                                          zk_error *err)
{
    return ZK_OK;
}

void __wrap_zk_groth16_blind(zk_groth16_proof *out, const zk_groth16_blinding *blinding,
                             const zk_groth16_header *key, const zk_any_point sums[ZK_GROTH16_POINTS])
{
}

/* Also pays for blinding, on all threads. A lone proof has drawn its secrets while the card worked. */
zk_status __wrap_zk_groth16_verify_many(zk_groth16_claim *claims, size_t count,
                                        const zk_groth16_verifier *verifier, zk_error *err)
{
    const double turns = (double)zk_div_ceil(count, ZK_OUTLINE_THREADS);
    zk_timeline_spend(turns * (BLIND_SECONDS + (count > 1 ? DRAW_SECONDS : 0)) + CHECK_SECONDS +
                      (double)count * CHECK_SECONDS_A_PROOF);
    for (size_t i = 0; i < count; i++) claims[i].verdict.is_valid = true;
    return ZK_OK;
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

const zk_groth16_key *zk_outline_open(zk_outline outline)
{
    zk_error err;
    zk_groth16_key *key;
    ZK_ASSERT_OK(zk_zkey_open(&key, FIXTURE("circuit.zkey"), &err));
    const zk_groth16_header *real = __real_zk_groth16_header_of(key);
    header = zk_zkey_outline(real->curve, outline.wires, real->signals, outline.log_rows);
    header.terms = outline.terms;
    zk_model_expect(outline.has_bits ? header.rows : 0, 1);
    return key;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void zk_outline_prove(zk_prover *prover)
{
    zk_error err;
    zk_wtns *witness;
    zk_prove_result result;
    ZK_ASSERT_OK(zk_wtns_open(&witness, FIXTURE("witness.wtns"), &err));
    ZK_ASSERT_OK(zk_prove(&result, prover, witness, NULL, &err));
    ck_assert_str_eq(result.device_id, "gpu0");
    free(result.signals);
}
