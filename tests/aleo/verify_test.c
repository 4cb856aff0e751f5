/* The practice setup, and the verifier on it. */
#include "core/algebra/bls377_pairing.h"
#include "proofs/aleo/verify.h"
#include "tests/aleo/examples.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

#define SMALL_DEGREE 31

static zk_test_device *cpu;
static zk_aleo_setup *setup;
static zk_aleo_verifier *verifier;

static void start(const char *device, uint32_t max_degree)
{
    zk_error err;
    cpu = zk_test_device_open(zk_test_device_named(device), 2);
    ZK_ASSERT_OK(zk_aleo_setup_practice(&setup, max_degree, cpu->device, &err));
    ZK_ASSERT_OK(zk_aleo_verifier_new(&verifier, setup, cpu->device, &err));
    zk_threads_enter(cpu->threads);
}

static void stop(void)
{
    zk_threads_leave(cpu->threads);
    zk_aleo_verifier_free(verifier);
    zk_aleo_setup_free(setup);
    zk_test_device_close(cpu);
}

static zk_aleo_verdict expect(const zk_aleo_share *share, zk_aleo_outcome outcome)
{
    zk_error err;
    zk_aleo_verdict verdict;
    ZK_ASSERT_OK(zk_aleo_verify(&verdict, verifier, share, &err));
    ck_assert_int_eq(verdict.outcome, outcome);
    ck_assert_int_eq(verdict.reason[0] == '\0', outcome == ZK_ALEO_VALID);
    return verdict;
}

START_TEST(the_practice_setup_holds_powers_of_beta)
{
    zk_error err;
    start("cpu", SMALL_DEGREE);
    ck_assert(setup->is_practice);
    ck_assert_uint_eq(setup->count, 64);
    ck_assert(zk_bls377_g2_affine_on_curve(setup->h) && zk_bls377_g2_in_subgroup(setup->h));
    zk_bls377_fr beta = zk_bls377_fr_to_integer(zk_test_practice_beta());
    zk_bls377_g1_affine power = zk_bls377_g1_generator;
    for (size_t i = 0; i < setup->count; i++) {
        ck_assert_mem_eq(&setup->powers[i], &power, sizeof power);
        power = zk_bls377_g1_to_affine(zk_bls377_g1_mul(power, beta.word, ZK_SCALAR_WORDS));
    }

    zk_aleo_setup *smaller;
    ZK_ASSERT_OK(zk_aleo_setup_practice(&smaller, 1, cpu->device, &err));
    ck_assert_uint_eq(smaller->count, 4);
    ck_assert_mem_eq(smaller->powers, setup->powers, smaller->count * sizeof power);
    ck_assert_mem_eq(&smaller->beta_h, &setup->beta_h, sizeof setup->beta_h);
    zk_aleo_setup_free(smaller);
    ZK_ASSERT_FAILS(zk_aleo_setup_practice(&smaller, 30, cpu->device, &err), ZK_E_INPUT, "the degree is 30");
    ck_assert_ptr_null(smaller);
}
END_TEST

START_TEST(every_degree_verifies)
{
    start("cpu", zk_test_small() ? 127 : ZK_ALEO_MAX_DEGREE);
    uint64_t charged = cpu->host_memory.used;
    ck_assert_uint_lt(charged - setup->count * sizeof *setup->powers, 1 << 20);
    for (uint32_t degree = 1; degree <= setup->max_degree; degree = 2 * degree + 1) {
        zk_aleo_share share = zk_test_practice_share(degree);
        expect(&share, ZK_ALEO_VALID);
        share.nonce++;
        expect(&share, ZK_ALEO_WRONG_PROOF);
    }
    ck_assert_uint_eq(cpu->host_memory.used, charged);
}
END_TEST

/* E is kept from one share to the next, and must change with each part of the challenge. */
START_TEST(challenges_may_alternate)
{
    start(_i ? "portable" : "cpu", SMALL_DEGREE);
    zk_aleo_share first = zk_test_practice_share(15), shares[] = {first, first, first, first, first};
    shares[0].nonce++;
    shares[1].challenge.epoch++;
    shares[2].challenge.block_hash[5]++;
    shares[3].challenge.degree = 7;
    shares[4].challenge.degree = 31;
    for (size_t i = 0; i < ZK_COUNT_OF(shares); i++) {
        expect(&shares[i], ZK_ALEO_WRONG_PROOF);
        expect(&first, ZK_ALEO_VALID);
        zk_test_practice_solve(&shares[i]);
        expect(&shares[i], ZK_ALEO_VALID);
    }
}
END_TEST

START_TEST(other_points_are_wrong)
{
    start("cpu", SMALL_DEGREE);
    zk_aleo_share share = zk_test_practice_share(SMALL_DEGREE), other = zk_test_practice_share(SMALL_DEGREE);
    zk_aleo_share forged[] = {share, share, share, share, share, share, share, share};
    const zk_bls377_g1_affine infinity = {0};
    forged[0].address = zk_aleo_address_for_practice("thief");
    forged[1].commitment[ZK_ALEO_POINT_BYTES - 1] ^= 0x80;
    forged[2].proof[ZK_ALEO_POINT_BYTES - 1] ^= 0x80;
    memcpy(forged[3].commitment, other.commitment, sizeof other.commitment);
    memcpy(forged[4].proof, other.proof, sizeof other.proof);
    zk_aleo_point_encode(forged[5].commitment, infinity);
    zk_aleo_proof_encode(forged[6].proof, infinity);
    zk_aleo_point_encode(forged[7].commitment, infinity);
    zk_aleo_proof_encode(forged[7].proof, infinity);
    for (size_t i = 0; i < ZK_COUNT_OF(forged); i++)
        ZK_ASSERT_CONTAINS(expect(&forged[i], ZK_ALEO_WRONG_PROOF).reason, "pairing");
    expect(&share, ZK_ALEO_VALID);
}
END_TEST

static void expect_many(const zk_aleo_share *shares, const zk_aleo_outcome *outcomes, size_t count)
{
    zk_error err;
    zk_aleo_verdict verdicts[ZK_ALEO_MOST_AT_ONCE];
    ZK_ASSERT_OK(zk_aleo_verify_many(verdicts, verifier, shares, count, &err));
    for (size_t i = 0; i < count; i++) ck_assert_int_eq(verdicts[i].outcome, outcomes[i]);
}

START_TEST(shares_checked_together_keep_their_own_verdicts)
{
    start("cpu", SMALL_DEGREE);
    zk_aleo_share shares[ZK_ALEO_MOST_AT_ONCE];
    zk_aleo_outcome outcomes[ZK_ALEO_MOST_AT_ONCE];
    for (size_t i = 0; i < ZK_COUNT_OF(shares); i++) {
        shares[i] = zk_test_practice_share(SMALL_DEGREE >> i % 3);
        outcomes[i] = ZK_ALEO_VALID;
    }
    expect_many(shares, outcomes, ZK_COUNT_OF(shares));
    shares[0].proof[ZK_ALEO_POINT_BYTES] = 1;
    outcomes[0] = ZK_ALEO_MALFORMED;
    expect_many(shares, outcomes, ZK_COUNT_OF(shares));
    shares[ZK_COUNT_OF(shares) - 1].nonce++;
    outcomes[ZK_COUNT_OF(shares) - 1] = ZK_ALEO_WRONG_PROOF;
    expect_many(shares, outcomes, ZK_COUNT_OF(shares));
}
END_TEST

/* With equal weights, these two equations would add up to a true one. */
START_TEST(errors_that_cancel_are_still_found)
{
    zk_error err;
    start("cpu", SMALL_DEGREE);
    zk_aleo_share share = zk_test_practice_share(SMALL_DEGREE), forged[] = {share, share};
    zk_bls377_g1_affine witness,
        offsets[] = {zk_bls377_g1_generator, zk_bls377_g1_affine_neg(zk_bls377_g1_generator)};
    ZK_ASSERT_OK(zk_aleo_proof_decode(&witness, share.proof, &err));
    for (size_t i = 0; i < ZK_COUNT_OF(forged); i++) {
        zk_bls377_g1 moved = zk_bls377_g1_add_affine(zk_bls377_g1_from_affine(witness), offsets[i]);
        zk_aleo_proof_encode(forged[i].proof, zk_bls377_g1_to_affine(moved));
    }
    expect_many(forged, (zk_aleo_outcome[]){ZK_ALEO_WRONG_PROOF, ZK_ALEO_WRONG_PROOF}, ZK_COUNT_OF(forged));
}
END_TEST

START_TEST(any_other_flipped_bit_is_malformed)
{
    start("cpu", SMALL_DEGREE);
    const zk_aleo_share share = zk_test_practice_share(SMALL_DEGREE);
    for (unsigned bit = 0; bit < 8 * ZK_ALEO_PROOF_BYTES; bit += zk_test_small() ? 13 : 1) {
        if (bit == 8 * ZK_ALEO_POINT_BYTES - 1) continue; /* the sign */
        zk_aleo_share tampered = share;
        tampered.proof[bit / 8] ^= 1 << bit % 8;
        ZK_ASSERT_CONTAINS(expect(&tampered, ZK_ALEO_MALFORMED).reason, "malformed proof: ");
        if (bit >= 8 * ZK_ALEO_POINT_BYTES) continue;
        tampered = share;
        tampered.commitment[bit / 8] ^= 1 << bit % 8;
        ZK_ASSERT_CONTAINS(expect(&tampered, ZK_ALEO_MALFORMED).reason, "malformed commitment: ");
    }
}
END_TEST

/* The pairing cannot see a part of small order, so only decoding stands in the way of these. */
START_TEST(a_proof_plus_a_point_of_small_order_is_malformed)
{
    zk_error err;
    start("cpu", SMALL_DEGREE);
    zk_aleo_share share = zk_test_practice_share(SMALL_DEGREE);
    zk_bls377_g1_affine witness, order_3 = {zk_bls377_fq_zero(), zk_bls377_fq_one()};
    ZK_ASSERT_OK(zk_aleo_proof_decode(&witness, share.proof, &err));
    zk_bls377_g1 sum = zk_bls377_g1_add_affine(zk_bls377_g1_from_affine(witness), order_3);
    zk_aleo_proof_encode(share.proof, zk_bls377_g1_to_affine(sum));
    ZK_ASSERT_CONTAINS(expect(&share, ZK_ALEO_MALFORMED).reason, "subgroup");
}
END_TEST

START_TEST(a_bad_challenge_fails_the_call)
{
    zk_error err;
    start("cpu", SMALL_DEGREE);
    zk_aleo_share share = zk_test_practice_share(63);
    zk_aleo_verdict verdict = {.outcome = ZK_ALEO_VALID};
    ZK_ASSERT_FAILS(zk_aleo_verify(&verdict, verifier, &share, &err), ZK_E_INPUT,
                    "63, but the setup reaches only 31");
    ck_assert_int_ne(verdict.outcome, ZK_ALEO_VALID);
    share.challenge.degree = 0;
    ZK_ASSERT_FAILS(zk_aleo_verify(&verdict, verifier, &share, &err), ZK_E_INPUT, "the degree is 0");
}
END_TEST

/* Every limit, up to the one that is enough, fails cleanly. */
START_TEST(a_small_budget_is_an_error)
{
    start("cpu", SMALL_DEGREE);
    zk_budget *budget = &cpu->host_memory;
    const uint64_t charged = budget->used;
    zk_aleo_setup *second = NULL;
    zk_aleo_verifier *checker = NULL;
    for (budget->limit = charged; !checker; budget->limit += 512 + (budget->limit - charged) / 8) {
        zk_status status = zk_aleo_verifier_new(&checker, setup, cpu->device, NULL);
        ck_assert(checker || (status == ZK_E_NOMEM && budget->used == charged));
    }
    zk_aleo_verifier_free(checker);
    for (budget->limit = charged; !second; budget->limit += 512 + (budget->limit - charged) / 8) {
        zk_status status = zk_aleo_setup_practice(&second, SMALL_DEGREE, cpu->device, NULL);
        ck_assert(second || (status == ZK_E_NOMEM && budget->used == charged));
    }
    zk_aleo_setup_free(second);
}
END_TEST

START_TEST(only_a_cpu_verifies)
{
    zk_error err;
    start("cpu", 1);
    zk_test_device *other = zk_test_device_open(zk_test_device_named("deferred"), 1);
    zk_aleo_verifier *refused;
    ZK_ASSERT_FAILS(zk_aleo_verifier_new(&refused, setup, other->device, &err), ZK_E_MISUSE, "on the CPU");
    ck_assert_ptr_null(refused);
    zk_test_device_close(other);
}
END_TEST

static void *verify_in_a_thread(void *argument)
{
    zk_error err;
    zk_aleo_share *share = argument;
    zk_aleo_verifier *own;
    ZK_ASSERT_OK(zk_aleo_verifier_new(&own, setup, cpu->device, &err));
    zk_threads_enter(cpu->threads);
    for (unsigned i = 0; i < 4; i++, share->nonce ^= 1) {
        zk_aleo_verdict verdict;
        ZK_ASSERT_OK(zk_aleo_verify(&verdict, own, share, &err));
        ck_assert_int_eq(verdict.outcome, i % 2 ? ZK_ALEO_WRONG_PROOF : ZK_ALEO_VALID);
    }
    zk_threads_leave(cpu->threads);
    zk_aleo_verifier_free(own);
    return NULL;
}

START_TEST(threads_share_a_setup_and_a_device)
{
    zk_error err;
    start("cpu", SMALL_DEGREE);
    pthread_t threads[3];
    zk_aleo_share shares[ZK_COUNT_OF(threads)];
    for (size_t i = 0; i < ZK_COUNT_OF(threads); i++) {
        shares[i] = zk_test_practice_share(SMALL_DEGREE >> i);
        ZK_ASSERT_OK(zk_thread_start(&threads[i], "verify", verify_in_a_thread, &shares[i], &err));
    }
    for (size_t i = 0; i < ZK_COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("verify");
    tcase_add_checked_fixture(tcase, NULL, stop);
    tcase_add_test(tcase, the_practice_setup_holds_powers_of_beta);
    tcase_add_test(tcase, every_degree_verifies);
    tcase_add_loop_test(tcase, challenges_may_alternate, 0, 2);
    tcase_add_test(tcase, other_points_are_wrong);
    tcase_add_test(tcase, shares_checked_together_keep_their_own_verdicts);
    tcase_add_test(tcase, errors_that_cancel_are_still_found);
    tcase_add_test(tcase, any_other_flipped_bit_is_malformed);
    tcase_add_test(tcase, a_proof_plus_a_point_of_small_order_is_malformed);
    tcase_add_test(tcase, a_bad_challenge_fails_the_call);
    tcase_add_test(tcase, a_small_budget_is_an_error);
    tcase_add_test(tcase, only_a_cpu_verifies);
    tcase_add_test(tcase, threads_share_a_setup_and_a_device);
    Suite *suite = suite_create("aleo_verify");
    suite_add_tcase(suite, tcase);
    return suite;
}
