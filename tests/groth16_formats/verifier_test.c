/* What JSON cannot bring to the verifier. The rest is in commands_test.c. */
#include <stdlib.h>
#include <time.h>

#include "core/algebra/bn254_pairing.h"
#include "proofs/groth16/blinding.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/signal_sum.h"
#include "proofs/groth16/verifier.h"
#include "tests/groth16_formats/fixture.h"

/* Between them, these take both methods, and windows of many widths. */
static const struct {
    unsigned count, bits;
} plain_sums[] = {{0, 0},   {5, 0},    {1, 254},  {2, 254},   {7, 254}, {3, 8},     {256, 1},
                  {20, 12}, {60, 254}, {100, 64}, {300, 254}, {500, 7}, {1000, 63}, {4000, 8}};

static zk_scalar draw_signal(unsigned bits)
{
    zk_scalar signal = {{0}};
    bool is_extreme = zk_test_random_below(8) == 0;
    if (is_extreme && bits == 254) return zk_bn254_fr_to_integer(zk_bn254_fr_neg(zk_bn254_fr_one()));
    for (unsigned bit = 0; bit < zk_min(bits, 253); bit++)
        signal.word[bit / 64] |= (is_extreme ? 1 : zk_test_random() & 1) << bit % 64;
    return signal;
}

static zk_bn254_g1_affine in_g1(zk_bn254_fr logarithm)
{
    return zk_bn254_g1_to_affine(
        zk_bn254_g1_mul(zk_bn254_g1_generator, zk_bn254_fr_to_integer(logarithm).word, ZK_SCALAR_WORDS));
}

/* The points are -4 to 4 times the generator, so many are equal, opposite or at infinity, and the sum is
 * known from its logarithm. */
START_TEST(the_sum_over_the_signals_is_right)
{
    zk_bn254_g1_affine multiples[5],
        *points = (void *)zk_blob_new(plain_sums[_i].count * sizeof *points).data;
    zk_scalar *signals = (void *)zk_blob_new(plain_sums[_i].count * sizeof *signals).data;
    for (uint64_t k = 0; k < ZK_COUNT_OF(multiples); k++)
        multiples[k] = zk_bn254_g1_to_affine(zk_bn254_g1_mul(zk_bn254_g1_generator, &k, 1));
    zk_bn254_fr logarithm = zk_bn254_fr_zero();
    for (unsigned i = 0; i < plain_sums[_i].count; i++) {
        uint64_t k = zk_test_random_below(ZK_COUNT_OF(multiples));
        bool is_negative = zk_test_random() & 1;
        signals[i] = draw_signal(plain_sums[_i].bits);
        points[i] = is_negative ? zk_bn254_g1_affine_neg(multiples[k]) : multiples[k];
        zk_bn254_fr term = zk_bn254_fr_mul(zk_bn254_fr_from_integer(signals[i]), zk_bn254_fr_from_u64(k));
        logarithm = zk_bn254_fr_add(logarithm, is_negative ? zk_bn254_fr_neg(term) : term);
    }
    zk_bn254_g1_affine found =
        zk_bn254_g1_to_affine(zk_groth16_signal_sum(points, signals, plain_sums[_i].count));
    zk_bn254_g1_affine expected = in_g1(logarithm);
    ck_assert_mem_eq(&found, &expected, sizeof found);
}
END_TEST

/* Narrow signals in few rows are summed row by row. The others are weighted first, the last in two slices. */
static const struct {
    unsigned rows, count, bits;
} weighted_sums[] = {{1, 3, 254}, {3, 0, 0}, {3, 200, 1}, {4, 5, 254}, {40, 3, 8}, {2, 515, 254}};

START_TEST(the_weighted_sum_over_rows_of_signals_is_right)
{
    const unsigned row_count = weighted_sums[_i].rows, count = weighted_sums[_i].count;
    zk_bn254_g1_affine *points = (void *)zk_blob_new(count * sizeof *points).data;
    for (uint64_t i = 0; i < count; i++)
        points[i] = zk_bn254_g1_to_affine(zk_bn254_g1_mul(zk_bn254_g1_generator, (uint64_t[]){i + 1}, 1));
    const zk_scalar *rows[40];
    zk_bn254_fr weights[ZK_COUNT_OF(rows)], logarithm = zk_bn254_fr_zero();
    for (unsigned row = 0; row < row_count; row++) {
        zk_scalar *signals = (void *)zk_blob_new(count * sizeof *signals).data;
        rows[row] = signals;
        weights[row] = draw_signal(254);
        for (unsigned i = 0; i < count; i++) {
            signals[i] = draw_signal(weighted_sums[_i].bits);
            zk_bn254_fr term =
                zk_bn254_fr_mul(zk_bn254_fr_from_integer(signals[i]), zk_bn254_fr_from_u64(i + 1));
            logarithm = zk_bn254_fr_add(logarithm, zk_bn254_fr_mul(term, weights[row]));
        }
    }
    zk_bn254_g1_affine expected = in_g1(logarithm);
    zk_bn254_g1_affine found =
        zk_bn254_g1_to_affine(zk_groth16_weighted_signal_sum(points, count, rows, weights, row_count));
    ck_assert_mem_eq(&found, &expected, sizeof found);
}
END_TEST

/* A faulty device could give such words, and arithmetic on them may come out right. */
START_TEST(a_coordinate_with_q_added_is_refused)
{
    zk_blob json = zk_fixture("silent/proof.json");
    zk_error err;
    zk_zkey *zkey;
    zk_groth16_verifier *verifier;
    zk_groth16_verdict verdict;
    union {
        zk_groth16_proof proof;
        zk_bn254_fq coordinates[8];
    } good, bad;
    ZK_ASSERT_OK(zk_zkey_open(&zkey, zk_fixture_path("silent/circuit.zkey"), &err));
    ZK_ASSERT_OK(zk_groth16_verifier_of_zkey(&verifier, zkey, &err));
    zk_zkey_close(zkey);
    ZK_ASSERT_OK(zk_groth16_proof_from_json(&good.proof, json.data, json.size, &err));
    ZK_ASSERT_OK(zk_groth16_verify(&verdict, verifier, &good.proof, NULL, 0, &err));
    ck_assert(verdict.is_valid);
    for (size_t i = 0; i < ZK_COUNT_OF(good.coordinates); i++) {
        bad = good;
        zk_words_add(bad.coordinates[i].word, good.coordinates[i].word, zk_bn254_fq_modulus.p,
                     ZK_SCALAR_WORDS);
        ZK_ASSERT_OK(zk_groth16_verify(&verdict, verifier, &bad.proof, NULL, 0, &err));
        ck_assert(!verdict.is_valid);
        ZK_ASSERT_CONTAINS(verdict.reason, "is not on the curve");
    }
    zk_groth16_verifier_free(verifier);
}
END_TEST

/* Each of the six relations is put into a sound key, and a proof is then forged from that key alone. */
START_TEST(a_key_that_is_called_forgeable_is)
{
    zk_blob json = zk_fixture("cubic/verification_key.json");
    zk_error err;
    zk_groth16_vkey key;
    ZK_ASSERT_OK(zk_groth16_vkey_from_json(&key, json.data, json.size, &err));
    ck_assert(!zk_groth16_is_forgeable(&key.beta2, &key.gamma2, &key.delta2));
    const bool is_opposite = _i % 2;
    zk_bn254_g2_affine *const points[] = {&key.gamma2, &key.delta2, &key.beta2, &key.gamma2};
    *points[_i / 2] = is_opposite ? zk_bn254_g2_affine_neg(*points[_i / 2 + 1]) : *points[_i / 2 + 1];

    /* All signals are 0, so their sum is IC[0]. */
    const zk_bn254_g1_affine sum = is_opposite ? zk_bn254_g1_affine_neg(key.ic[0]) : key.ic[0];
    const zk_groth16_proof forgeries[] = {
        {key.alpha1, key.beta2, zk_bn254_g1_affine_neg(sum)},
        {key.ic[0], key.gamma2, is_opposite ? key.alpha1 : zk_bn254_g1_affine_neg(key.alpha1)},
        {zk_bn254_g1_to_affine(zk_bn254_g1_add_affine(zk_bn254_g1_from_affine(key.alpha1), sum)),
         .b = key.beta2},
    };
    zk_groth16_verifier *verifier;
    zk_groth16_verdict verdict;
    ZK_ASSERT_OK(zk_groth16_verifier_new(&verifier, &key, &err));
    ck_assert(zk_groth16_verifier_is_forgeable(verifier));
    ZK_ASSERT_OK(zk_groth16_verify(&verdict, verifier, &forgeries[_i / 2], (zk_scalar[3]){0}, 3, &err));
    ck_assert(verdict.is_valid);
    zk_groth16_verifier_free(verifier);
    free(key.ic);
}
END_TEST

/* Batches, under a key whose logarithms are known, so that any A and B can be made into a true proof. */

enum { SIGNALS = 2, MOST_CLAIMS = 140 };

static struct {
    zk_bn254_fr alpha, beta, gamma, delta, ic[SIGNALS + 1];
    zk_zkey_header header;
    zk_groth16_verifier *verifier;
} known;

static struct {
    zk_groth16_claim claims[MOST_CLAIMS];
    zk_groth16_proof proofs[MOST_CLAIMS];
    zk_scalar signals[MOST_CLAIMS][SIGNALS];
    const char *reasons[MOST_CLAIMS]; /* NULL for a true claim */
} batch;

static zk_bn254_fr draw_logarithm(void)
{
    return zk_bn254_fr_from_integer((zk_scalar){{zk_test_random(), zk_test_random(), zk_test_random(), 1}});
}

static zk_bn254_g2_affine in_g2(zk_bn254_fr logarithm)
{
    return zk_bn254_g2_to_affine(zk_bn254_g2_mul_many(&zk_bn254_g2_generator, &logarithm, 1));
}

static void make_key(void)
{
    known.alpha = draw_logarithm(), known.beta = draw_logarithm();
    known.gamma = draw_logarithm(), known.delta = draw_logarithm();
    zk_bn254_g1_affine ic[SIGNALS + 1];
    for (size_t i = 0; i <= SIGNALS; i++) ic[i] = in_g1(known.ic[i] = draw_logarithm());
    const zk_groth16_vkey key = {in_g1(known.alpha), in_g2(known.beta), in_g2(known.gamma),
                                 in_g2(known.delta), SIGNALS,           ic};
    known.header = (zk_zkey_header){.alpha1 = key.alpha1, .beta2 = key.beta2, .delta2 = key.delta2};
    zk_error err;
    ZK_ASSERT_OK(zk_groth16_verifier_new(&known.verifier, &key, &err));
}

static void free_key(void)
{
    zk_groth16_verifier_free(known.verifier);
}

/* Which point of a true claim is at infinity. */
typedef enum { NO_POINT, POINT_A, POINT_B, POINT_C, SIGNAL_SUM, POINTS } at_infinity;

static void make_claim(size_t index, at_infinity zero)
{
    zk_bn254_fr first = draw_logarithm(), second = draw_logarithm();
    zk_bn254_fr sum = zk_bn254_fr_add(known.ic[0], zk_bn254_fr_mul(first, known.ic[1]));
    if (zero == SIGNAL_SUM) second = zk_bn254_fr_mul(zk_bn254_fr_neg(sum), zk_bn254_fr_invert(known.ic[2]));
    sum = zk_bn254_fr_add(sum, zk_bn254_fr_mul(second, known.ic[2]));
    zk_bn254_fr fixed =
        zk_bn254_fr_add(zk_bn254_fr_mul(known.alpha, known.beta), zk_bn254_fr_mul(sum, known.gamma));
    zk_bn254_fr a = zero == POINT_A ? zk_bn254_fr_zero() : draw_logarithm();
    zk_bn254_fr b = zero == POINT_B ? zk_bn254_fr_zero() : draw_logarithm();
    if (zero == POINT_C) a = zk_bn254_fr_mul(fixed, zk_bn254_fr_invert(b));
    zk_bn254_fr c =
        zk_bn254_fr_mul(zk_bn254_fr_sub(zk_bn254_fr_mul(a, b), fixed), zk_bn254_fr_invert(known.delta));

    batch.proofs[index] = (zk_groth16_proof){in_g1(a), in_g2(b), in_g1(c)};
    batch.signals[index][0] = zk_bn254_fr_to_integer(first);
    batch.signals[index][1] = zk_bn254_fr_to_integer(second);
    batch.claims[index] = (zk_groth16_claim){.proof = &batch.proofs[index], .signals = batch.signals[index]};
    batch.reasons[index] = NULL;
}

static void make_claims(size_t count)
{
    for (size_t i = 0; i < count; i++) make_claim(i, NO_POINT);
}

/* The twist's point at x = 1. */
static zk_bn254_g2_affine outside_g2(void)
{
    const zk_bn254_fq2 x = zk_bn254_fq2_one(), square = zk_bn254_g2_y_squared(x);
    const zk_bn254_fq half = zk_bn254_fq_invert(zk_bn254_fq_from_u64(2));
    zk_bn254_fq norm, real;
    ck_assert(zk_bn254_fq_sqrt(&norm, zk_bn254_fq2_norm(square)));
    ck_assert(zk_bn254_fq_sqrt(&real, zk_bn254_fq_mul(zk_bn254_fq_add(square.c0, norm), half)) ||
              zk_bn254_fq_sqrt(&real, zk_bn254_fq_mul(zk_bn254_fq_sub(square.c0, norm), half)));
    return (zk_bn254_g2_affine){
        x, {real, zk_bn254_fq_mul(square.c1, zk_bn254_fq_invert(zk_bn254_fq_twice(real)))}};
}

#define FALSE_EQUATION "the pairing check fails"
#define B_OUTSIDE "pi_b is outside the subgroup"

enum { FAULTS = 12 };

/* Gives the reason that the claim must be rejected with. */
static const char *spoil(size_t index, unsigned fault)
{
    zk_groth16_proof *proof = &batch.proofs[index];
    zk_scalar *signals = batch.signals[index];
    switch (fault) {
    case 0:
        signals[1].word[0] ^= 1;
        return FALSE_EQUATION;
    case 1:
        proof->a = zk_bn254_g1_affine_neg(proof->a);
        return FALSE_EQUATION;
    case 2:
        proof->b = (zk_bn254_g2_affine){0};
        return FALSE_EQUATION;
    case 3:
        proof->c = proof->a;
        return FALSE_EQUATION;
    case 4:
        *proof = (zk_groth16_proof){0};
        return FALSE_EQUATION;
    case 5:
        zk_words_add(signals[1].word, signals[1].word, zk_bn254_fr_modulus.p, ZK_SCALAR_WORDS);
        return "public signal 1 is not below";
    case 6:
        proof->a.y = proof->a.x;
        return "pi_a is not on the curve";
    case 7:
        proof->b.y = proof->b.x;
        return "pi_b is not on the curve";
    case 8:
        proof->c.y = proof->c.x;
        return "pi_c is not on the curve";
    case 9:
        proof->b = outside_g2();
        return B_OUTSIDE;
    case 10: /* The first fault is the one to name. */
        proof->c.y = proof->c.x;
        proof->b = outside_g2();
        return B_OUTSIDE;
    default: /* The equation holds, with any B. */
        make_claim(index, POINT_A);
        proof->b = outside_g2();
        return B_OUTSIDE;
    }
}

static void expect_verdicts(size_t count)
{
    zk_error err;
    for (size_t i = 0; i < count; i++) batch.claims[i].verdict = (zk_groth16_verdict){true, "stale"};
    ZK_ASSERT_OK(zk_groth16_verify_many(batch.claims, count, known.verifier, &err));
    for (size_t i = 0; i < count; i++) {
        const zk_groth16_claim *claim = &batch.claims[i];
        zk_groth16_verdict alone = {.is_valid = true};
        if (batch.reasons[i]) {
            ZK_ASSERT_OK(
                zk_groth16_verify(&alone, known.verifier, claim->proof, claim->signals, SIGNALS, &err));
            ck_assert(!alone.is_valid);
            ZK_ASSERT_CONTAINS(alone.reason, batch.reasons[i]);
        }
        ck_assert_int_eq(claim->verdict.is_valid, alone.is_valid);
        ck_assert_str_eq(claim->verdict.reason, alone.reason);
    }
}

START_TEST(a_bad_claim_harms_no_neighbour)
{
    const size_t count = 3;
    make_claims(count);
    for (size_t i = 0; i < count; i++) {
        batch.reasons[i] = spoil(i, _i);
        expect_verdicts(count);
        make_claim(i, NO_POINT);
    }
}
END_TEST

/* The bad ones are at the ends of the groups that are checked together, and fill one of them. */
START_TEST(a_long_batch_is_judged_in_groups)
{
    static const size_t places[] = {0, 7, 8, 63, 64, 80, 81, 82, 83, 84, 85, 86, 87, 88, 89, MOST_CLAIMS - 1};
    expect_verdicts(0);
    make_claims(MOST_CLAIMS);
    for (unsigned i = 0; i < ZK_COUNT_OF(places); i++)
        batch.reasons[places[i]] = spoil(places[i], i < 13 ? i % 5 : i - 6);
    expect_verdicts(MOST_CLAIMS);
}
END_TEST

/* The Cs of three claims are off by these multiples of a point. Equal weights would hide the first three
 * cases, and weights that sum to 0 the last. */
static const int errors[][3] = {{1, -1, 0}, {0, 1, -1}, {-1, 0, 1}, {1, 1, 1}};

START_TEST(errors_do_not_cancel)
{
    make_claims(3);
    for (size_t i = 0; i < 3; i++) {
        if (errors[_i][i] == 0) continue;
        const zk_bn254_g1 error = zk_bn254_g1_from_affine(zk_bn254_g1_generator);
        zk_bn254_g1_affine *c = &batch.proofs[i].c;
        *c = zk_bn254_g1_to_affine(
            zk_bn254_g1_add_affine(errors[_i][i] > 0 ? error : zk_bn254_g1_neg(error), *c));
        batch.reasons[i] = FALSE_EQUATION;
    }
    expect_verdicts(3);
}
END_TEST

static double seconds_to_verify(size_t count, size_t at_once)
{
    struct timespec start, end;
    zk_error err;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (size_t i = 0; i < count; i += at_once)
        ZK_ASSERT_OK(zk_groth16_verify_many(batch.claims + i, at_once, known.verifier, &err));
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    for (size_t i = 0; i < count; i++) ck_assert(batch.claims[i].verdict.is_valid);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
}

/* Only time shows that no single checks followed: the combined one takes a quarter of theirs. The claims have
 * each point at infinity, and one of them comes twice. */
START_TEST(true_claims_pass_the_combined_check)
{
    const size_t count = 16;
    for (size_t i = 0; i < count; i++) make_claim(i, i % POINTS);
    batch.claims[count - 1] = batch.claims[0];
    const double singly = seconds_to_verify(count, 1);
    bool is_faster = false;
    for (unsigned i = 0; i < 5 && !is_faster; i++) is_faster = seconds_to_verify(count, count) < singly;
    ck_assert(is_faster);
}
END_TEST

/* Blinding */

/* The sums that give the first proof of the batch. */
static void make_sums(zk_any_point sums[ZK_GROTH16_POINTS])
{
    const zk_groth16_proof *proof = &batch.proofs[0];
    const zk_bn254_g1 c = zk_bn254_g1_from_affine(proof->c);
    const zk_bn254_g1 a =
        zk_bn254_g1_add_affine(zk_bn254_g1_neg(zk_bn254_g1_from_affine(known.header.alpha1)), proof->a);
    const zk_bn254_g2 b =
        zk_bn254_g2_add_affine(zk_bn254_g2_neg(zk_bn254_g2_from_affine(known.header.beta2)), proof->b);
    memset(sums, 0, ZK_GROTH16_POINTS * sizeof *sums);
    memcpy(&sums[ZK_ZKEY_A], &a, sizeof a);
    memcpy(&sums[ZK_ZKEY_B2], &b, sizeof b);
    memcpy(&sums[ZK_ZKEY_C], &c, sizeof c);
}

static void blind(const zk_any_point sums[ZK_GROTH16_POINTS])
{
    zk_error err;
    zk_groth16_blinding blinding;
    ZK_ASSERT_OK(zk_groth16_blinding_draw(&blinding, &known.header, &err));
    zk_groth16_blind(&batch.proofs[0], &blinding, &known.header, sums);
}

START_TEST(a_blinded_proof_is_true_and_finite)
{
    zk_any_point sums[ZK_GROTH16_POINTS];
    make_claim(0, _i);
    make_sums(sums);
    blind(sums);
    expect_verdicts(1);
    const zk_groth16_proof *proof = &batch.proofs[0];
    ck_assert(!zk_bn254_g1_affine_is_infinity(proof->a) && !zk_bn254_g2_affine_is_infinity(proof->b) &&
              !zk_bn254_g1_affine_is_infinity(proof->c));
}
END_TEST

START_TEST(faulty_sums_give_a_false_proof)
{
    zk_any_point sums[ZK_GROTH16_POINTS];
    for (unsigned i = 0; i < 3 * ZK_GROTH16_POINTS; i++) {
        make_claim(0, NO_POINT);
        make_sums(sums);
        zk_any_point *faulty = &sums[i / 3];
        for (size_t j = 0; j < ZK_COUNT_OF(faulty->word); j++) {
            const uint64_t words[] = {zk_test_random(), UINT64_MAX, zk_test_random() >> 4};
            faulty->word[j] = words[i % 3];
        }
        blind(sums);
        batch.reasons[0] = "";
        expect_verdicts(1);
    }

    make_claim(0, NO_POINT);
    batch.proofs[0].b = outside_g2();
    make_sums(sums);
    blind(sums);
    batch.reasons[0] = B_OUTSIDE;
    expect_verdicts(1);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("Groth16's verifier");
    TCase *tests = tcase_create("verifier");
    tcase_add_loop_test(tests, the_sum_over_the_signals_is_right, 0, ZK_COUNT_OF(plain_sums));
    tcase_add_loop_test(tests, the_weighted_sum_over_rows_of_signals_is_right, 0, ZK_COUNT_OF(weighted_sums));
    tcase_add_test(tests, a_coordinate_with_q_added_is_refused);
    tcase_add_loop_test(tests, a_key_that_is_called_forgeable_is, 0, 6);
    suite_add_tcase(suite, tests);

    tests = tcase_create("known key");
    tcase_add_checked_fixture(tests, make_key, free_key);
    tcase_add_loop_test(tests, a_bad_claim_harms_no_neighbour, 0, FAULTS);
    tcase_add_test(tests, a_long_batch_is_judged_in_groups);
    tcase_add_loop_test(tests, errors_do_not_cancel, 0, ZK_COUNT_OF(errors));
    tcase_add_test(tests, true_claims_pass_the_combined_check);
    tcase_add_loop_test(tests, a_blinded_proof_is_true_and_finite, 0, POINTS);
    tcase_add_test(tests, faulty_sums_give_a_false_proof);
    suite_add_tcase(suite, tests);
    return suite;
}
