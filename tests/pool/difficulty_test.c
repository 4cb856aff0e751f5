/* The difficulty rule on a made-up clock, and the set of used nonces. */
#include <math.h>

#include "pool/server/difficulty.h"
#include "pool/server/nonces.h"
#include "tests/support/test.h"

#define INTERVAL 10.0
#define GRACE 5.0
#define FIRST 512

typedef struct {
    zk_difficulty difficulty;
    double now;
    uint64_t shares, changes;
} simulation;

static simulation begin(void)
{
    return (simulation){.difficulty = zk_difficulty_variable(FIRST, INTERVAL, GRACE, 0)};
}

/* A worker that makes `rate` attempts a second, reviewed after each share and each second as the server does.
 */
static void mine(simulation *run, double rate, double seconds)
{
    for (double end = run->now + seconds; run->now < end;) {
        double uniform = (double)((zk_test_random() >> 11) + 1) / 0x1p53;
        double wait = -log(uniform) * (double)run->difficulty.target / rate;
        run->now += fmin(wait, 1);
        if (wait < 1) {
            zk_difficulty_add_share(&run->difficulty, run->difficulty.target, run->now);
            run->shares++;
        }
        run->changes += zk_difficulty_review(&run->difficulty, run->now);
    }
}

static bool is_within(const simulation *run, double rate, double factor)
{
    double ratio = (double)run->difficulty.target / (rate * INTERVAL);
    return ratio < factor && ratio > 1 / factor;
}

static const double rates[] = {0.5, 5, 51.2, 500, 1e5, 1e9};

/* One run may be unlucky, so these count over many. */
START_TEST(converges_from_either_side)
{
    int converged = 0;
    for (int trial = 0; trial < 400; trial++) {
        simulation run = begin();
        mine(&run, rates[_i], 50 * INTERVAL);
        converged += is_within(&run, rates[_i], 3);
        ck_assert_uint_lt(run.shares, 300);
    }
    ck_assert_int_gt(converged, 360);
}
END_TEST

START_TEST(follows_a_worker_that_changes_speed)
{
    double later_rate = _i ? 1e6 : 100;
    int converged = 0;
    for (int trial = 0; trial < 400; trial++) {
        simulation run = begin();
        mine(&run, 1e4, 100 * INTERVAL);
        mine(&run, later_rate, 60 * INTERVAL);
        converged += is_within(&run, later_rate, 3);
    }
    ck_assert_int_gt(converged, 360);
}
END_TEST

START_TEST(holds_the_interval_and_seldom_moves)
{
    simulation run = begin();
    mine(&run, 1000, 50000 * INTERVAL);
    ck_assert_double_eq_tol(run.now / (double)run.shares, INTERVAL, INTERVAL / 10);
    ck_assert_uint_lt(run.changes, run.shares / 50);
}
END_TEST

START_TEST(falls_to_1_when_no_share_comes)
{
    zk_difficulty difficulty = begin().difficulty;
    ck_assert(!zk_difficulty_review(&difficulty, 4.4 * INTERVAL));
    ck_assert(zk_difficulty_review(&difficulty, 7 * INTERVAL));
    ck_assert_uint_eq(difficulty.target, FIRST / 8);
    for (int second = 71; second < 1000; second++) zk_difficulty_review(&difficulty, second);
    ck_assert_uint_eq(difficulty.target, 1);
}
END_TEST

/* Seven shares at one instant. */
static void burst(zk_difficulty *difficulty, double now)
{
    for (int share = 0; share < 7; share++) {
        ck_assert(!zk_difficulty_review(difficulty, now));
        zk_difficulty_add_share(difficulty, difficulty->target, now);
    }
    zk_difficulty_review(difficulty, now);
}

START_TEST(a_burst_raises_it_eightfold_up_to_the_largest)
{
    zk_difficulty difficulty = begin().difficulty;
    burst(&difficulty, 0);
    ck_assert_uint_eq(difficulty.target, 8 * FIRST);
    for (int round = 0; round < 30; round++) burst(&difficulty, 0);
    ck_assert_uint_eq(difficulty.target, UINT64_MAX);
}
END_TEST

START_TEST(former_targets_count_during_their_grace)
{
    zk_difficulty difficulty = begin().difficulty;
    burst(&difficulty, 0);
    burst(&difficulty, 2);
    uint64_t third = difficulty.target;
    ck_assert_uint_gt(third, 8 * FIRST);

    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, UINT64_MAX, 2), third);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, third, 2), third);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, third - 1, 2), 8 * FIRST);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, FIRST, GRACE - 0.1), FIRST);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, FIRST - 1, 2), 0);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, FIRST, GRACE), 0);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, third - 1, GRACE), 8 * FIRST);
    ck_assert_uint_eq(zk_difficulty_credit(&difficulty, third - 1, 2 + GRACE), 0);
}
END_TEST

START_TEST(a_fixed_target_never_moves)
{
    simulation run = {.difficulty = zk_difficulty_fixed(UINT64_MAX - 1)};
    mine(&run, 1e21, 100);
    mine(&run, 1, 1000);
    ck_assert_uint_eq(run.changes, 0);
    ck_assert_uint_eq(zk_difficulty_credit(&run.difficulty, UINT64_MAX, run.now), UINT64_MAX - 1);
}
END_TEST

START_TEST(the_nonce_set_keeps_all_as_it_grows)
{
    enum { COUNT = 5000 };
    zk_error err;
    zk_nonces set = {.key = zk_test_random()};
    for (uint64_t i = 0; i < COUNT; i++) {
        ck_assert(!zk_nonces_contain(&set, i << 40));
        ZK_ASSERT_OK(zk_nonces_add(&set, i << 40, &err));
    }
    for (uint64_t i = 0; i < 2 * COUNT; i++) ck_assert_int_eq(zk_nonces_contain(&set, i << 40), i < COUNT);
    ck_assert_uint_eq(set.count, COUNT);
    zk_nonces_destroy(&set);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *rules = tcase_create("rules");
    tcase_add_loop_test(rules, converges_from_either_side, 0, ZK_COUNT_OF(rates));
    tcase_add_loop_test(rules, follows_a_worker_that_changes_speed, 0, 2);
    tcase_add_test(rules, holds_the_interval_and_seldom_moves);
    tcase_add_test(rules, falls_to_1_when_no_share_comes);
    tcase_add_test(rules, a_burst_raises_it_eightfold_up_to_the_largest);
    tcase_add_test(rules, former_targets_count_during_their_grace);
    tcase_add_test(rules, a_fixed_target_never_moves);
    tcase_add_test(rules, the_nonce_set_keeps_all_as_it_grows);
    Suite *suite = suite_create("pool_difficulty");
    suite_add_tcase(suite, rules);
    return suite;
}
