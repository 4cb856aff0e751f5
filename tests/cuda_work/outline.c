#include "tests/cuda_work/outline.h"

#include <stdlib.h>

#include "proofs/groth16/reading.h"
#include "proofs/groth16/verifier.h"
#include "tests/cuda_work/timeline.h"
#include "tests/support/test.h"

#define FIXTURE(name) ZK_SOURCE_DIR "/tests/groth16_formats/fixtures/cubic/" name

/* On the H100's host, where one caller took so much longer a proof than each of eight. */
#define BLIND_AND_VERIFY_SECONDS 1.35e-3

static zk_zkey_header header;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
/* NOLINTBEGIN(misc-unused-parameters): the signatures are given */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

__typeof__(zk_zkey_header_of) __real_zk_zkey_header_of, __wrap_zk_zkey_header_of;
__typeof__(zk_wtns_check_count) __wrap_zk_wtns_check_count;
__typeof__(zk_groth16_read_witness) __wrap_zk_groth16_read_witness;
__typeof__(zk_groth16_read_terms) __wrap_zk_groth16_read_terms;
__typeof__(zk_groth16_read_points) __wrap_zk_groth16_read_points;
__typeof__(zk_groth16_verify) __wrap_zk_groth16_verify;

const zk_zkey_header *__wrap_zk_zkey_header_of(const zk_zkey *key)
{
    return &header;
}

zk_status __wrap_zk_wtns_check_count(const zk_wtns *witness, uint64_t wires, zk_error *err)
{
    return ZK_OK;
}

zk_status __wrap_zk_groth16_read_witness(zk_scalar *out, const zk_wtns *witness, uint64_t first,
                                         uint64_t count, zk_threads *threads, zk_error *err)
{
    return ZK_OK;
}

zk_status __wrap_zk_groth16_read_terms(zk_sparse_term *out, const zk_zkey *key, uint64_t first,
                                       uint64_t count, zk_threads *threads, zk_error *err)
{
    return ZK_OK;
}

zk_status __wrap_zk_groth16_read_points(void *out, const zk_zkey *key, zk_zkey_array array, uint64_t first,
                                        uint64_t count, zk_threads *threads, zk_error *err)
{
    zk_model_expect_prepared(array == ZK_ZKEY_B2 ? 2.0 / 3 : 1);
    return ZK_OK;
}

zk_status __wrap_zk_groth16_verify(zk_groth16_verdict *out, const zk_groth16_verifier *verifier,
                                   const zk_groth16_proof *proof, const zk_scalar *signals,
                                   uint64_t signal_count, zk_error *err)
{
    zk_timeline_spend(BLIND_AND_VERIFY_SECONDS);
    *out = (zk_groth16_verdict){.is_valid = true};
    return ZK_OK;
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

const zk_zkey *zk_outline_open(zk_outline outline)
{
    zk_error err;
    zk_zkey *key;
    ZK_ASSERT_OK(zk_zkey_open(&key, FIXTURE("circuit.zkey"), &err));
    header = *__real_zk_zkey_header_of(key);
    header.wires = outline.wires;
    header.terms = outline.terms;
    header.log_rows = outline.log_rows;
    header.rows = UINT64_C(1) << outline.log_rows;
    zk_model_expect(outline.has_bits, 1);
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
