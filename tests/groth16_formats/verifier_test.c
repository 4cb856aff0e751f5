/* What JSON cannot bring to the verifier. The rest is in commands_test.c. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "core/algebra/scalar.h"
#include "proofs/groth16/blinding.h"
#include "proofs/groth16/json.h"
#include "proofs/groth16/signal_sum.h"
#include "proofs/groth16/verifier.h"
#include "tests/groth16_formats/fixture.h"
#include "tests/groth16_formats/points.h"

/* Each case runs on every curve. */
static const zk_curve *curve;
static const zk_modulus *fr;

static void use_curve(zk_curve_id id)
{
    curve = zk_curve_of(id);
    fr = zk_field_of(curve->fr);
}

static zk_scalar from_u64(uint64_t value)
{
    return zk_scalar_from_integer((zk_scalar){{value}}, fr);
}

static zk_scalar add(zk_scalar a, zk_scalar b)
{
    return zk_scalar_add(a, b, fr);
}

static zk_scalar neg(zk_scalar a)
{
    return zk_scalar_neg(a, fr);
}

static zk_scalar mul(zk_scalar a, zk_scalar b)
{
    return zk_scalar_mul(a, b, fr);
}

static zk_scalar divide(zk_scalar a, zk_scalar b)
{
    return mul(a, zk_scalar_invert(b, fr));
}

static zk_any_g1 in_g1(zk_scalar logarithm)
{
    zk_any_point point = {0};
    curve->g1_ops.mul_many(&point, zk_group_of(curve->g1)->generator, &logarithm, 1);
    return zk_g1_to_affine(curve, &point);
}

static zk_any_g2 in_g2(zk_scalar logarithm)
{
    zk_any_point point = {0};
    curve->g2_ops.mul_many(&point, zk_group_of(curve->g2)->generator, &logarithm, 1);
    return zk_g2_to_affine(curve, &point);
}

static zk_any_g1 g1_sum(zk_any_g1 a, zk_any_g1 b)
{
    zk_any_point sum = {0};
    zk_group_of(curve->g1)->add_affine(&sum, &a);
    zk_group_of(curve->g1)->add_affine(&sum, &b);
    return zk_g1_to_affine(curve, &sum);
}

static zk_any_g2 g2_neg(zk_any_g2 point)
{
    const zk_scalar minus_one = neg(from_u64(1));
    zk_any_point negated = {0};
    curve->g2_ops.mul_many(&negated, &point, &minus_one, 1);
    return zk_g2_to_affine(curve, &negated);
}

static void put_packed(void *points, size_t index, zk_any_g1 point)
{
    memcpy((char *)points + index * zk_g1_bytes(curve), &point, zk_g1_bytes(curve));
}

static void assert_sum_is(zk_any_point sum, zk_scalar logarithm)
{
    const zk_any_g1 found = zk_g1_to_affine(curve, &sum), expected = in_g1(logarithm);
    ck_assert_mem_eq(&found, &expected, sizeof found);
}

/* The cubic circuit's files. */
static zk_blob fixture(const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "%s/%s", curve->id == ZK_CURVE_BN254 ? "cubic" : "bls12381", name);
    return zk_fixture(path);
}

/* Between them, these take both methods, and windows of many widths. */
static const struct {
    unsigned count, bits;
} plain_sums[] = {{0, 0},   {5, 0},    {1, 254},  {2, 254},   {7, 254}, {3, 8},     {256, 1},
                  {20, 12}, {60, 254}, {100, 64}, {300, 254}, {500, 7}, {1000, 63}, {4000, 8}};

static zk_scalar draw_signal(unsigned bits)
{
    zk_scalar signal = {{0}};
    bool is_extreme = zk_test_random_below(8) == 0;
    if (is_extreme && bits == 254) return neg((zk_scalar){{1}});
    for (unsigned bit = 0; bit < zk_min(bits, 253); bit++)
        signal.word[bit / 64] |= (is_extreme ? 1 : zk_test_random() & 1) << bit % 64;
    return signal;
}

/* The points are -4 to 4 times the generator, so many are equal, opposite or at infinity, and the sum is
 * known from its logarithm. */
START_TEST(the_sum_over_the_signals_is_right)
{
    zk_any_g1 multiples[5];
    void *points = zk_blob_new(plain_sums[_i].count * zk_g1_bytes(curve)).data;
    zk_scalar *signals = (void *)zk_blob_new(plain_sums[_i].count * sizeof *signals).data;
    for (uint64_t k = 0; k < ZK_COUNT_OF(multiples); k++) multiples[k] = in_g1(from_u64(k));
    zk_scalar logarithm = {{0}};
    for (unsigned i = 0; i < plain_sums[_i].count; i++) {
        uint64_t k = zk_test_random_below(ZK_COUNT_OF(multiples));
        bool is_negative = zk_test_random() & 1;
        signals[i] = draw_signal(plain_sums[_i].bits);
        put_packed(points, i, is_negative ? zk_g1_neg(curve, multiples[k]) : multiples[k]);
        zk_scalar term = mul(zk_scalar_from_integer(signals[i], fr), from_u64(k));
        logarithm = add(logarithm, is_negative ? neg(term) : term);
    }
    assert_sum_is(zk_groth16_signal_sum(curve, points, signals, plain_sums[_i].count), logarithm);
}
END_TEST

/* Narrow signals in few rows are summed row by row. The others are weighted first, the last in two slices. */
static const struct {
    unsigned rows, count, bits;
} weighted_sums[] = {{1, 3, 254}, {3, 0, 0}, {3, 200, 1}, {4, 5, 254}, {40, 3, 8}, {2, 515, 254}};

START_TEST(the_weighted_sum_over_rows_of_signals_is_right)
{
    const unsigned row_count = weighted_sums[_i].rows, count = weighted_sums[_i].count;
    void *points = zk_blob_new(count * zk_g1_bytes(curve)).data;
    for (uint64_t i = 0; i < count; i++) put_packed(points, i, in_g1(from_u64(i + 1)));
    const zk_scalar *rows[40];
    zk_scalar weights[ZK_COUNT_OF(rows)], logarithm = from_u64(0);
    for (unsigned row = 0; row < row_count; row++) {
        zk_scalar *signals = (void *)zk_blob_new(count * sizeof *signals).data;
        rows[row] = signals;
        weights[row] = draw_signal(254);
        for (unsigned i = 0; i < count; i++) {
            signals[i] = draw_signal(weighted_sums[_i].bits);
            zk_scalar term = mul(zk_scalar_from_integer(signals[i], fr), from_u64(i + 1));
            logarithm = add(logarithm, mul(term, weights[row]));
        }
    }
    assert_sum_is(zk_groth16_weighted_signal_sum(curve, points, count, rows, weights, row_count), logarithm);
}
END_TEST

/* Each of the six relations is put into a sound key, and a proof is then forged from that key alone. */
START_TEST(a_key_that_is_called_forgeable_is)
{
    zk_blob json = fixture("verification_key.json");
    zk_error err;
    zk_groth16_vkey key;
    ZK_ASSERT_OK(zk_groth16_vkey_from_json(&key, json.data, json.size, &err));
    ck_assert(!zk_groth16_is_forgeable(curve, &key.beta2, &key.gamma2, &key.delta2));
    const bool is_opposite = _i % 2;
    zk_any_g2 *const points[] = {&key.gamma2, &key.delta2, &key.beta2, &key.gamma2};
    *points[_i / 2] = is_opposite ? g2_neg(*points[_i / 2 + 1]) : *points[_i / 2 + 1];

    /* All signals are 0, so their sum is IC[0]. */
    const zk_any_g1 first = zk_g1_at(curve, key.ic, 0), sum = is_opposite ? zk_g1_neg(curve, first) : first;
    const zk_groth16_proof forgeries[] = {
        {key.alpha1, key.beta2, zk_g1_neg(curve, sum)},
        {first, key.gamma2, is_opposite ? key.alpha1 : zk_g1_neg(curve, key.alpha1)},
        {g1_sum(key.alpha1, sum), .b = key.beta2},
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
    zk_scalar alpha, beta, gamma, delta, ic[SIGNALS + 1];
    zk_groth16_header header;
    zk_groth16_verifier *verifier;
} known;

static struct {
    zk_groth16_claim claims[MOST_CLAIMS];
    zk_groth16_proof proofs[MOST_CLAIMS];
    zk_scalar signals[MOST_CLAIMS][SIGNALS];
    zk_any_g1 committed[MOST_CLAIMS];
    const char *reasons[MOST_CLAIMS]; /* NULL for a true claim */
} batch;

static zk_scalar draw_logarithm(void)
{
    return zk_scalar_from_integer((zk_scalar){{zk_test_random(), zk_test_random(), zk_test_random(), 1}}, fr);
}

static void make_key(void)
{
    known.alpha = draw_logarithm(), known.beta = draw_logarithm();
    known.gamma = draw_logarithm(), known.delta = draw_logarithm();
    zk_any_g1 ic[SIGNALS + 1];
    for (size_t i = 0; i <= SIGNALS; i++) put_packed(ic, i, in_g1(known.ic[i] = draw_logarithm()));
    const zk_groth16_vkey key = {
        curve, in_g1(known.alpha), in_g2(known.beta), in_g2(known.gamma), in_g2(known.delta), SIGNALS, ic};
    known.header = (zk_groth16_header){curve, .alpha1 = key.alpha1, .beta2 = key.beta2, .delta2 = key.delta2};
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
    zk_scalar first = draw_logarithm(), second = draw_logarithm();
    zk_scalar sum = add(known.ic[0], mul(first, known.ic[1]));
    if (zero == SIGNAL_SUM) second = divide(neg(sum), known.ic[2]);
    sum = add(sum, mul(second, known.ic[2]));
    zk_scalar fixed = add(mul(known.alpha, known.beta), mul(sum, known.gamma));
    zk_scalar a = zero == POINT_A ? from_u64(0) : draw_logarithm();
    zk_scalar b = zero == POINT_B ? from_u64(0) : draw_logarithm();
    if (zero == POINT_C) a = divide(fixed, b);
    zk_scalar c = divide(add(mul(a, b), neg(fixed)), known.delta);

    batch.proofs[index] = (zk_groth16_proof){in_g1(a), in_g2(b), in_g1(c)};
    batch.signals[index][0] = zk_scalar_to_integer(first, fr);
    batch.signals[index][1] = zk_scalar_to_integer(second, fr);
    batch.claims[index] = (zk_groth16_claim){.proof = &batch.proofs[index], .signals = batch.signals[index]};
    batch.reasons[index] = NULL;
}

static void make_claims(size_t count)
{
    for (size_t i = 0; i < count; i++) make_claim(i, NO_POINT);
}

/* Makes a true claim one whose sum over IC has a committed point too. */
static void commit(size_t index)
{
    const zk_scalar logarithm = draw_logarithm();
    zk_any_g1 *c = &batch.proofs[index].c;
    *c = g1_sum(*c, in_g1(neg(divide(mul(logarithm, known.gamma), known.delta))));
    batch.committed[index] = in_g1(logarithm);
    batch.claims[index].committed = &batch.committed[index];
}

static zk_any_g2 outside_g2(void)
{
    const char *json = zk_json_with(fixture("proof.json").data, "pi_b",
                                    curve->id == ZK_CURVE_BN254 ? ZK_BN254_OUTSIDE_G2 : ZK_BLS381_OUTSIDE_G2);
    zk_error err;
    zk_groth16_proof proof;
    ZK_ASSERT_OK(zk_groth16_proof_from_json(&proof, curve, json, strlen(json), &err));
    return proof.b;
}

/* Copies x over y. */
static void put_off_curve(void *point, size_t bytes)
{
    memcpy((char *)point + bytes / 2, point, bytes / 2);
}

#define FALSE_EQUATION "the pairing check fails"
#define B_OUTSIDE "pi_b is outside the subgroup"

enum { FAULTS = 14 };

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
        proof->a = zk_g1_neg(curve, proof->a);
        return FALSE_EQUATION;
    case 2:
        proof->b = (zk_any_g2){0};
        return FALSE_EQUATION;
    case 3:
        proof->c = proof->a;
        return FALSE_EQUATION;
    case 4:
        *proof = (zk_groth16_proof){0};
        return FALSE_EQUATION;
    case 5:
        zk_words_add(signals[1].word, signals[1].word, fr->p, ZK_SCALAR_WORDS);
        return "public signal 1 is not below";
    case 6:
        put_off_curve(&proof->a, zk_g1_bytes(curve));
        return "pi_a is not on the curve";
    case 7:
        put_off_curve(&proof->b, zk_g2_bytes(curve));
        return "pi_b is not on the curve";
    case 8:
        put_off_curve(&proof->c, zk_g1_bytes(curve));
        return "pi_c is not on the curve";
    case 9:
        proof->b = outside_g2();
        return B_OUTSIDE;
    case 10: /* The first fault is the one to name. */
        put_off_curve(&proof->c, zk_g1_bytes(curve));
        proof->b = outside_g2();
        return B_OUTSIDE;
    case 11:
        commit(index);
        batch.committed[index] = zk_g1_neg(curve, batch.committed[index]);
        return FALSE_EQUATION;
    case 12:
        commit(index);
        put_off_curve(&batch.committed[index], zk_g1_bytes(curve));
        return "the sum of the commitments is not on the curve";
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
        zk_groth16_claim alone = {claim->proof, claim->signals, claim->committed, {.is_valid = true}};
        if (batch.reasons[i]) {
            ZK_ASSERT_OK(zk_groth16_verify_many(&alone, 1, known.verifier, &err));
            ck_assert(!alone.verdict.is_valid);
            ZK_ASSERT_CONTAINS(alone.verdict.reason, batch.reasons[i]);
        }
        ck_assert_int_eq(claim->verdict.is_valid, alone.verdict.is_valid);
        ck_assert_str_eq(claim->verdict.reason, alone.verdict.reason);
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

/* A faulty device could give such words, and arithmetic on them may come out right. */
START_TEST(a_coordinate_with_q_added_is_refused)
{
    const size_t words = curve->fq->words;
    for (size_t i = 0; i < 8; i++) {
        make_claim(0, NO_POINT);
        zk_groth16_proof *proof = &batch.proofs[0];
        uint64_t *stored = i < 2   ? proof->a.word + i * words
                           : i < 4 ? proof->c.word + (i - 2) * words
                                   : proof->b.word + (i - 4) * words;
        uint64_t sum[ZK_MAX_WORDS] = {0};
        memcpy(sum, stored, zk_fq_bytes(curve));
        zk_words_add(sum, sum, curve->fq->p, ZK_MAX_WORDS);
        memcpy(stored, sum, zk_fq_bytes(curve));
        batch.reasons[0] = "is not on the curve";
        expect_verdicts(1);
    }
}
END_TEST

/* BLS12-381's (0, 2) has order 3, and pairs to 1 with any point. */
static zk_any_g1 moved_out_of_g1(zk_any_g1 point)
{
    uint64_t two[ZK_MAX_WORDS] = {2};
    zk_any_g1 small = {0};
    zk_mod_mul(small.word + curve->fq->words, curve->fq->r_squared, two, curve->fq);
    return g1_sum(point, small);
}

START_TEST(a_point_outside_g1_is_refused_though_the_equation_holds)
{
    static const char *const reasons[] = {"pi_a is outside the subgroup", "pi_c is outside the subgroup",
                                          "commitments is outside the subgroup"};
    zk_any_g1 *const points[] = {&batch.proofs[1].a, &batch.proofs[1].c, &batch.committed[1]};
    make_claims(3);
    commit(1);
    *points[_i] = moved_out_of_g1(*points[_i]);
    batch.reasons[1] = reasons[_i];
    expect_verdicts(3);
}
END_TEST

START_TEST(a_key_with_a_point_outside_g1_is_refused)
{
    zk_blob json = fixture("verification_key.json");
    zk_error err;
    zk_groth16_vkey key;
    zk_groth16_verifier *verifier;
    ZK_ASSERT_OK(zk_groth16_vkey_from_json(&key, json.data, json.size, &err));
    if (_i)
        put_packed(key.ic, 3, moved_out_of_g1(zk_g1_at(curve, key.ic, 3)));
    else
        key.alpha1 = moved_out_of_g1(key.alpha1);
    ZK_ASSERT_FAILS(zk_groth16_verifier_new(&verifier, &key, &err), ZK_E_INPUT,
                    _i ? "IC[3] is outside the subgroup" : "alpha is outside the subgroup");
    free(key.ic);
}
END_TEST

/* More pairs of each kind than share a final exponentiation: e(G, H) 70 times, against e(-G, H) as often. */
START_TEST(a_pairing_takes_any_number_of_pairs)
{
    enum { PAIRS = 70 };
    const zk_any_g1 g = in_g1(from_u64(1));
    const zk_any_g2 h = in_g2(from_u64(1));
    zk_any_prepared prepared;
    zk_any_pair pairs[PAIRS];
    zk_any_fresh_pair fresh[PAIRS];
    ck_assert(curve->prepare(&prepared, &h));
    for (size_t i = 0; i < PAIRS; i++) {
        pairs[i] = (zk_any_pair){g, &prepared};
        fresh[i] = (zk_any_fresh_pair){zk_g1_neg(curve, g), &h};
    }
    ck_assert(zk_pairing_is_one(curve, pairs, PAIRS, fresh, PAIRS));
    ck_assert(!zk_pairing_is_one(curve, pairs, PAIRS, fresh, PAIRS - 1));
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
        const zk_scalar one = from_u64(1);
        batch.proofs[i].c = g1_sum(batch.proofs[i].c, in_g1(errors[_i][i] > 0 ? one : neg(one)));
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
 * each point at infinity, some have a committed point, and one of them comes twice. */
START_TEST(true_claims_pass_the_combined_check)
{
    const size_t count = 16;
    for (size_t i = 0; i < count; i++) make_claim(i, i % POINTS);
    for (size_t i = 0; i < count; i += 3) commit(i);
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
    const zk_any_g1 a = g1_sum(proof->a, in_g1(neg(known.alpha)));
    const zk_any_g2 minus_beta = in_g2(neg(known.beta));
    memset(sums, 0, ZK_GROTH16_POINTS * sizeof *sums);
    zk_group_of(curve->g1)->add_affine(&sums[ZK_GROTH16_A], &a);
    zk_group_of(curve->g2)->add_affine(&sums[ZK_GROTH16_B2], &minus_beta);
    zk_group_of(curve->g2)->add_affine(&sums[ZK_GROTH16_B2], &proof->b);
    zk_group_of(curve->g1)->add_affine(&sums[ZK_GROTH16_C], &proof->c);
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
    ck_assert(!zk_g1_is_infinity(&proof->a) && !zk_g2_is_infinity(&proof->b) &&
              !zk_g1_is_infinity(&proof->c));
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

static void use_bn254(void)
{
    use_curve(ZK_CURVE_BN254);
}

static void use_bls381(void)
{
    use_curve(ZK_CURVE_BLS381);
}

static TCase *add_case(Suite *suite, const char *name, void (*choose_curve)(void))
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, choose_curve, NULL);
    tcase_add_checked_fixture(tests, make_key, free_key);
    tcase_add_loop_test(tests, the_sum_over_the_signals_is_right, 0, ZK_COUNT_OF(plain_sums));
    tcase_add_loop_test(tests, the_weighted_sum_over_rows_of_signals_is_right, 0, ZK_COUNT_OF(weighted_sums));
    tcase_add_loop_test(tests, a_key_that_is_called_forgeable_is, 0, 6);
    tcase_add_loop_test(tests, a_bad_claim_harms_no_neighbour, 0, FAULTS);
    tcase_add_test(tests, a_coordinate_with_q_added_is_refused);
    tcase_add_test(tests, a_pairing_takes_any_number_of_pairs);
    tcase_add_test(tests, a_long_batch_is_judged_in_groups);
    tcase_add_loop_test(tests, errors_do_not_cancel, 0, ZK_COUNT_OF(errors));
    tcase_add_test(tests, true_claims_pass_the_combined_check);
    tcase_add_loop_test(tests, a_blinded_proof_is_true_and_finite, 0, POINTS);
    tcase_add_test(tests, faulty_sums_give_a_false_proof);
    suite_add_tcase(suite, tests);
    return tests;
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("Groth16's verifier");
    add_case(suite, "BN254", use_bn254);
    TCase *with_cofactor = add_case(suite, "BLS12-381", use_bls381);
    tcase_add_loop_test(with_cofactor, a_point_outside_g1_is_refused_though_the_equation_holds, 0, 3);
    tcase_add_loop_test(with_cofactor, a_key_with_a_point_outside_g1_is_refused, 0, 2);
    return suite;
}
