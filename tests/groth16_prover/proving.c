#include "tests/groth16_prover/proving.h"

#include <stdlib.h>
#include <string.h>

#include "proofs/groth16/verifier.h"

#define MOST_CALLERS 16

void zk_test_check_result(zk_prove_result *result, const zk_test_circuit *circuit)
{
    zk_error err;
    const uint64_t signals = zk_groth16_header_of(circuit->key)->signals;
    ck_assert_uint_eq(result->signal_count, signals);
    ck_assert_ptr_nonnull(result->signals);
    ck_assert_int_eq(memcmp(result->signals, circuit->values + 1, signals * sizeof *result->signals), 0);
    free(result->signals);
    result->signals = NULL;

    zk_groth16_verifier *verifier;
    zk_groth16_verdict verdict;
    ZK_ASSERT_OK(zk_groth16_verifier_of_key(&verifier, circuit->key, &err));
    ZK_ASSERT_OK(zk_groth16_verify(&verdict, verifier, &result->proof, circuit->values + 1, signals, &err));
    zk_groth16_verifier_free(verifier);
    ck_assert_msg(verdict.is_valid, "a false proof was handed out: %s", verdict.reason);
}

zk_prove_result zk_test_prove(zk_prover *prover, const zk_test_circuit *circuit)
{
    zk_error err;
    zk_prove_result result;
    ZK_ASSERT_OK(zk_prove(&result, prover, zk_test_witness_open(circuit), NULL, &err));
    zk_test_check_result(&result, circuit);
    return result;
}

zk_prove_result zk_test_prove_once(const zk_test_circuit *circuit, zk_prover_settings settings)
{
    zk_error err;
    zk_prove_result result;
    ZK_ASSERT_OK(zk_prove_once(&result, circuit->key, zk_test_witness_open(circuit), &settings, NULL, &err));
    zk_test_check_result(&result, circuit);
    return result;
}

void zk_test_prove_fails(zk_prover *prover, const zk_test_circuit *circuit, const zk_prove_watcher *watcher,
                         zk_status status, zk_blame blame, const char *text)
{
    zk_error err;
    zk_prove_result result;
    ZK_ASSERT_FAILS(zk_prove(&result, prover, zk_test_witness_open(circuit), watcher, &err), status, text);
    ck_assert_int_eq(result.blame, blame);
    ck_assert_ptr_null(result.signals);
    ck_assert_mem_eq(&result.proof, &(zk_groth16_proof){0}, sizeof result.proof);
}

zk_prover *zk_test_prover_open(const zk_test_rig *rig, const zk_test_circuit *circuit,
                               zk_prover_settings settings)
{
    zk_error err;
    zk_prover *prover;
    ZK_ASSERT_OK(zk_prover_open_on(&prover, circuit->key, &settings, rig->executor, &err));
    return prover;
}

typedef struct {
    zk_prover *prover;
    const zk_test_circuit *circuit;
    unsigned proofs;
} errand;

static void *prove_several(void *argument)
{
    const errand *it = argument;
    for (unsigned i = 0; i < it->proofs; i++) zk_test_prove(it->prover, it->circuit);
    return NULL;
}

void zk_test_prove_from_threads(zk_prover *prover, const zk_test_circuit *circuit, unsigned threads,
                                unsigned each)
{
    errand shared = {prover, circuit, each};
    pthread_t callers[MOST_CALLERS];
    ck_assert_uint_le(threads, MOST_CALLERS);
    for (unsigned i = 0; i < threads; i++)
        ck_assert_int_eq(pthread_create(&callers[i], NULL, prove_several, &shared), 0);
    for (unsigned i = 0; i < threads; i++) pthread_join(callers[i], NULL);
}

/* This bit is set in r - 1, so the value stays below r. */
void zk_test_spoil_witness(const zk_test_circuit *circuit)
{
    circuit->values[circuit->wires - 1].word[0] ^= UINT64_C(1) << 32;
}
