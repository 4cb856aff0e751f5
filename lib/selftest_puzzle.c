/* A small Aleo puzzle, solved both ways. The commitment is compared with one from schoolbook arithmetic, and
 * the proof must pass the pairing check. */
#include "lib/selftest.h"
#include "proofs/aleo/solve.h"
#include "proofs/aleo/verify.h"
#include "runtime/selftest/cases.h"

#define DEGREE 15
#define TERMS (DEGREE + 1)

static zk_status commit_plainly(uint8_t out[ZK_ALEO_POINT_BYTES], const zk_aleo_setup *setup,
                                const zk_aleo_share *share, zk_error *err)
{
    uint8_t epoch_seed[ZK_SEED_BYTES], attempt_seed[ZK_SEED_BYTES];
    if (!zk_aleo_epoch_seed(epoch_seed, &share->challenge) ||
        !zk_aleo_attempt_seed(attempt_seed, &share->challenge, &share->address, share->nonce))
        return zk_fail(err, ZK_E_NOMEM, "OpenSSL has no memory to hash a share");
    zk_bls377_fr epoch[TERMS], attempt[TERMS], product[2 * TERMS - 1] = {0};
    for (uint32_t i = 0; i < TERMS; i++) {
        epoch[i] = zk_selftest_hash_element(zk_field_of(ZK_FIELD_BLS377_FR), epoch_seed, i);
        attempt[i] = zk_selftest_hash_element(zk_field_of(ZK_FIELD_BLS377_FR), attempt_seed, i);
    }

    for (unsigned i = 0; i < TERMS; i++)
        for (unsigned j = 0; j < TERMS; j++)
            product[i + j] = zk_bls377_fr_add(product[i + j], zk_bls377_fr_mul(attempt[i], epoch[j]));
    zk_bls377_g1 sum = zk_bls377_g1_infinity();
    for (unsigned i = 0; i < ZK_COUNT_OF(product); i++) {
        zk_bls377_fr integer = zk_bls377_fr_to_integer(product[i]);
        sum = zk_bls377_g1_add(sum, zk_bls377_g1_mul(setup->powers[i], integer.word, ZK_SCALAR_WORDS));
    }
    zk_aleo_point_encode(out, zk_bls377_g1_to_affine(sum));
    return ZK_OK;
}

/* `share` arrives with the right commitment. */
static zk_status solve_and_verify(zk_aleo_share share, const zk_aleo_solver *solver,
                                  zk_aleo_verifier *verifier, zk_threads *threads, zk_error *err)
{
    const char *way = solver->shortcut ? "with the epoch's table" : "the direct way";
    zk_aleo_share expected = share;
    memset(share.commitment, 0, sizeof share.commitment);
    zk_status status = zk_aleo_solve(&share, solver, err);
    if (status != ZK_OK) return status;
    if (memcmp(share.commitment, expected.commitment, sizeof share.commitment) != 0)
        return zk_fail(err, ZK_E_DEVICE, "the commitment made %s is not the known answer", way);

    zk_aleo_verdict verdict;
    zk_threads_enter(threads);
    status = zk_aleo_verify(&verdict, verifier, &share, err);
    zk_threads_leave(threads);
    if (status != ZK_OK || verdict.outcome == ZK_ALEO_VALID) return status;
    return zk_fail(err, ZK_E_DEVICE, "the share made %s was refused: %s", way, verdict.reason);
}

zk_status zk_selftest_puzzle(zk_device *device, const zk_host *host, zk_error *err)
{
    zk_aleo_share share = {
        .challenge = {.epoch = 1, .block_hash = {2}, .degree = DEGREE},
        .address = zk_aleo_address_for_practice("selftest"),
        .nonce = 3,
    };
    zk_aleo_setup *setup = NULL;
    zk_aleo_verifier *verifier = NULL;
    zk_status status = zk_aleo_setup_practice(&setup, DEGREE, host->cpu, err);
    if (status == ZK_OK) status = zk_aleo_verifier_new(&verifier, setup, host->cpu, err);
    if (status == ZK_OK) status = commit_plainly(share.commitment, setup, &share, err);

    zk_aleo_solver solver = {
        .setup = setup, .device = device, .cpu = host->cpu, .watchdog = ZK_SELFTEST_WATCHDOG_SECONDS};
    if (status == ZK_OK) status = solve_and_verify(share, &solver, verifier, host->threads, err);
    solver.shortcut = true;
    if (status == ZK_OK) status = solve_and_verify(share, &solver, verifier, host->threads, err);
    zk_aleo_verifier_free(verifier);
    zk_aleo_setup_free(setup);
    return status;
}
