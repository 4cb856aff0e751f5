/* Several pools: which is worked for, and when the others are called. */
#include <string.h>

#include "tests/links/scene.h"

static zk_client_settings *const settings = &zk_scene.settings;
static zk_stand_in *const first = &zk_scene.pools[0], *const second = &zk_scene.pools[1];

static void list_two(void)
{
    settings->pool_count = 2;
}

START_TEST(a_backup_is_left_alone_through_the_retries)
{
    settings->retries = (unsigned)_i;
    first->hangs_up = true;
    zk_scene_start();
    ZK_AWAIT(zk_scene_status().pool_index == 1 || zk_scene_totals().failures > settings->retries);
    ck_assert_uint_eq(zk_scene_totals().failures, settings->retries + 1);
    ck_assert_uint_eq(second->callers, 0);
    zk_scene_earn_at(1);
}
END_TEST

START_TEST(a_pool_that_comes_straight_back_is_not_left)
{
    zk_scene_earn_at(0);
    for (int i = 0; i < 10; i++) {
        zk_stand_in_hang_up(first);
        zk_scene_earn_at(0);
    }
    ck_assert_uint_eq(second->callers, 0);
}
END_TEST

START_TEST(each_pool_has_its_own_login_and_its_turn)
{
    settings->pool_count = 3;
    settings->pools[0].password = "first's secret";
    settings->pools[2].user = "third";
    zk_scene_earn_at(0);
    zk_stand_in_close(first);
    zk_scene_earn_at(1);
    ZK_ASSERT_CONTAINS(second->login, "[\"" MINER "\",\"\"]");
    ck_assert_uint_eq(zk_scene.pools[2].callers, 0);
    zk_stand_in_close(second);
    zk_scene_earn_at(2);
    ZK_ASSERT_CONTAINS(zk_scene.pools[2].login, "[\"third\",\"\"]");
    ck_assert_str_eq(zk_scene.events, "up down up down up ");

    const zk_client_status status = zk_scene_status();
    ck_assert(status.state == ZK_CLIENT_WORKING && status.pool_index == 2 && status.pool_count == 3);
    ck_assert(status.pool.port == zk_scene.pools[2].endpoint.port && !status.tls_version[0]);
    ck_assert(status.uptime_seconds > 0 && status.ping_seconds > 0 && status.job_seconds > 0);
    ck_assert_str_eq(status.job_id, JOB_ID);
    ck_assert_uint_eq(status.recent_count, ZK_MAX_RECENT_FAILURES);
    ZK_ASSERT_CONTAINS(status.recent[0].cause.message, "Connection refused");
}
END_TEST

START_TEST(a_pool_that_hangs_is_passed_over_and_takes_over_when_it_answers)
{
    settings->slack_seconds = ZK_SOON;
    first->is_mute = _i;
    first->has_no_work = true;
    zk_scene_earn_at(1);
    ZK_AWAIT(first->line[0]);
    if (first->is_mute) zk_stand_in_say(first, SUBSCRIBED);
    first->is_mute = false;
    ZK_AWAIT(first->login[0]);
    zk_stand_in_say(first, SET_TARGET("512") "\n" NOTIFY);
    zk_scene_earn_at(0);
    ck_assert_uint_eq(zk_scene_totals().failures, 0);
}
END_TEST

START_TEST(returning_to_the_first_loses_no_share)
{
    settings->return_seconds = ZK_SOON;
    zk_stand_in_close(first);
    zk_scene_earn_at(1);
    ZK_AWAIT(zk_scene_totals().waiting == 0);
    second->is_mute = true;
    second->line[0] = '\0';
    ZK_AWAIT(zk_scene_mine() && second->line[0]);
    const uint64_t accepted = zk_scene_totals().accepted;

    const double opened_at = zk_now();
    zk_stand_in_open(first);
    ZK_AWAIT(zk_scene_status().pool_index == 0);
    ck_assert_double_ge(zk_now() - opened_at, ZK_SOON);
    ck_assert_str_eq(zk_scene.events, "up down up ");
    zk_stand_in_say(second, RESULT("true", "%zu"), 3 + second->shares);
    ZK_AWAIT(!second->link);
    zk_scene_earn_at(0);
    ck_assert(zk_scene_totals().accepted > accepted + 1 && zk_scene_totals().unanswered == 0);
    ck_assert_uint_eq(second->callers, 1);
}
END_TEST

START_TEST(a_pool_that_keeps_falling_over_never_interrupts_the_backup)
{
    zk_stand_in_close(first);
    zk_scene_earn_at(1);
    zk_stand_in_open(first);
    for (size_t logins = 2; logins < 7; logins++) {
        ZK_AWAIT(zk_test_log_count("logged in") == logins);
        zk_scene_earn_at(1);
        zk_stand_in_hang_up(first);
    }
    ck_assert_str_eq(zk_scene.events, "up ");
    ck_assert_uint_eq(first->shares, 0);

    zk_stand_in_close(second); /* and with nothing better to do, it need not prove itself */
    zk_scene_earn_at(0);
}
END_TEST

START_TEST(proof_jobs_move_with_their_token_and_are_offered_to_one_pool)
{
    settings->return_seconds = ZK_SOON;
    settings->pools[0].password = "first's token";
    settings->pools[1].password = "second's token";
    zk_scene.takes_jobs = first->has_jobs = second->has_jobs = true;
    zk_stand_in_close(first);
    zk_scene_start();
    ZK_AWAIT(second->offers == 1);
    ck_assert_str_eq(zk_scene.http.password, "second's token");
    ck_assert_uint_eq(zk_scene.http.endpoint.port, 8080);

    zk_stand_in_open(first);
    ZK_AWAIT(first->offers == 1 && !second->link);
    ck_assert_str_eq(zk_scene.http.password, "first's token");
    ck_assert_str_eq(zk_scene.events, "opened up closed down opened up ");
}
END_TEST

static void on_stopped(void *has_stopped)
{
    *(bool *)has_stopped = true;
}

START_TEST(a_stop_ends_the_calls_to_every_pool)
{
    bool has_stopped = false;
    settings->slack_seconds = 0.001;
    first->has_no_work = true;
    zk_scene_earn_at(1);
    ZK_AWAIT(first->link);
    zk_client_stop(zk_scene.client, on_stopped, &has_stopped);
    ZK_AWAIT(has_stopped && !first->link && !second->link);
    zk_loop_run_for(0.05);
    ck_assert(first->callers == 1 && second->callers == 1 && zk_scene_totals().unanswered == 0);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = zk_scene_case("failover");
    tcase_add_checked_fixture(tests, list_two, NULL);
    tcase_add_loop_test(tests, a_backup_is_left_alone_through_the_retries, 0, 4);
    tcase_add_test(tests, a_pool_that_comes_straight_back_is_not_left);
    tcase_add_test(tests, each_pool_has_its_own_login_and_its_turn);
    tcase_add_loop_test(tests, a_pool_that_hangs_is_passed_over_and_takes_over_when_it_answers, 0, 2);
    tcase_add_test(tests, returning_to_the_first_loses_no_share);
    tcase_add_test(tests, a_pool_that_keeps_falling_over_never_interrupts_the_backup);
    tcase_add_test(tests, proof_jobs_move_with_their_token_and_are_offered_to_one_pool);
    tcase_add_test(tests, a_stop_ends_the_calls_to_every_pool);
    Suite *suite = suite_create("links_failover");
    suite_add_tcase(suite, tests);
    return suite;
}
