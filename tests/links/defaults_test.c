/* What the default settings promise. */
#include <string.h>

#include "pool/client/candidate.h"
#include "tests/links/scene.h"

static zk_stand_in *const first = &zk_scene.pools[0];

static void use_defaults(void)
{
    zk_client_settings defaults = zk_client_defaults();
    memcpy(defaults.pools, zk_scene.settings.pools, sizeof defaults.pools);
    defaults.pool_count = 2;
    zk_scene.settings = defaults;
}

/* Sleeps until something happens, as the product's loop does. */
static void sleep_a_turn(void)
{
    event_base_loop(zk_loop, EVLOOP_ONCE);
}

START_TEST(replies_five_seconds_late_keep_the_link_up)
{
    zk_scene.settings.pool_count = 1;
    first->delay = 5;
    zk_scene_start();
    while (zk_scene_totals().accepted + zk_scene_totals().failures == 0 && zk_scene_mine()) sleep_a_turn();
    ck_assert(zk_scene_totals().accepted == 1 && zk_scene_totals().failures == 0);
    ck_assert_double_gt(zk_scene_status().ping_seconds, 4.9);
    ck_assert_str_eq(zk_scene.events, "up ");
}
END_TEST

/* The time is read from the client's plan, since the clock would also measure a busy machine. */
START_TEST(a_closed_pool_is_left_within_ten_seconds)
{
    const zk_candidate closed_at_zero = {.failures = 1};
    ck_assert_double_eq(zk_candidate_given_up_at(&closed_at_zero, &zk_scene.settings), 8);

    zk_scene_earn_at(0);
    zk_stand_in_close(first);
    size_t turns = 0;
    for (; zk_scene.pools[1].callers == 0; turns++) sleep_a_turn();
    ck_assert_uint_le(zk_scene_totals().failures, zk_scene.settings.retries + 2);
    ck_assert_uint_lt(turns, 100); /* so it slept in between */
    zk_scene_earn_at(1);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_scene_case("defaults");
    tcase_add_checked_fixture(tests, use_defaults, NULL);
    tcase_add_test(tests, replies_five_seconds_late_keep_the_link_up);
    tcase_add_test(tests, a_closed_pool_is_left_within_ten_seconds);
    Suite *suite = suite_create("links_defaults");
    suite_add_tcase(suite, tests);
    return suite;
}
