/* The rules for restarts, over hours that take no time. */
#include "worker/supervisor/recovery.h"

#include <string.h>

#include "tests/rig/fixture.h"

static zk_recovery recovery;
static zk_roster roster;
static double now;

static void set_up(void)
{
    zk_test_rig_open(3);
    recovery = (zk_recovery){0};
    roster = (zk_roster){.gpus = 7};
    now = 1e6;
}

/* The roster's cards report, and those of `failing` have failed. */
static void hear_of(uint64_t failing)
{
    static zk_report news;
    news.card_count = report.card_count;
    news.device_count = 0;
    for (size_t i = 0; i < report.device_count; i++) {
        if (!(roster.gpus >> i & 1)) continue;
        zk_device_report *card = &news.devices[news.device_count++];
        *card = report.devices[i];
        if (failing >> i & 1) card->duty = ZK_DUTY_OUT, strcpy(card->reason, "it hung");
    }
    zk_tally_take(tally, &news);
    zk_recovery_review(&recovery, tally, &settings, now);
}

/* A whole worker's life. Gives the cards of the next. */
static uint64_t lose(uint64_t failing)
{
    hear_of(failing);
    hear_of(failing);
    zk_recovery_conclude(&roster, &recovery, tally, now += 60, NULL);
    zk_tally_carry(tally, "restarting");
    zk_recovery_review(&recovery, tally, &settings, now);
    return roster.gpus;
}

START_TEST(pauses_double_until_the_card_stays_out)
{
    for (int nth = 1; nth <= 2; nth++) {
        hear_of(2);
        ck_assert_double_eq(recovery.restart_at - now, 2 * nth);
        ck_assert_int_eq(tally->rows[1]->now.duty, ZK_DUTY_RESTART);
        ck_assert_uint_eq(lose(2), 7);
    }
    ck_assert_uint_eq(lose(2), 5);
    ck_assert_str_eq(roster.known.cards[2].pci, "0000:03:00.0");
    hear_of(0);
    ck_assert_double_eq(recovery.restart_at, 0);
    ck_assert_str_eq(tally->rows[1]->now.reason, "it hung; it stays out after 3 faults");
    ck_assert_uint_eq(tally->rows[1]->faults, 3);
    ck_assert_double_eq(zk_restart_pause(&settings, 1000), 120);
}
END_TEST

START_TEST(a_fault_every_few_hours_is_forgiven)
{
    for (int i = 0; i < 10; i++) {
        ck_assert_uint_eq(lose(2), 7);
        now += 2 * ZK_FAULT_WINDOW_SECONDS;
    }
}
END_TEST

START_TEST(the_card_that_brings_down_the_others_is_found)
{
    const uint64_t culprit = UINT64_C(1) << _i;
    for (int restarts = 0; roster.gpus & culprit; restarts++) {
        ck_assert_int_le(restarts, 3);
        lose(7);
    }
    ck_assert_uint_eq(roster.gpus, 7 - culprit);
    hear_of(0);
    ck_assert_uint_eq(zk_count_on_duty(tally, ZK_DUTY_PROVING), 2);
    ZK_ASSERT_CONTAINS(tally->rows[_i]->now.reason, "all cards keep failing together");
}
END_TEST

START_TEST(of_two_cards_the_sound_one_is_kept)
{
    const uint64_t culprit = UINT64_C(1) << _i;
    report.devices[2].is_unsuited = true;
    lose(4);
    for (int restarts = 0; roster.gpus & culprit; restarts++) {
        ck_assert_int_le(restarts, 3);
        lose(3);
    }
    ck_assert_uint_eq(roster.gpus, 3 - culprit);
}
END_TEST

START_TEST(the_full_list_has_the_cards_that_are_out)
{
    report.devices[0].is_unsuited = true;
    for (int i = 0; i < 3; i++) lose(5);
    ck_assert(roster.gpus == 2 && roster.known.count == 3);
    zk_recovery_list_all(&roster, tally);
    ck_assert(roster.gpus == 7 && roster.unsuited == 1);

    zk_tally_forget_devices(tally); /* and the next worker dies before it lists any */
    ck_assert_int_eq(zk_recovery_conclude(&roster, &recovery, tally, now, NULL), ZK_OK);
    ck_assert_uint_eq(roster.gpus, 7);
}
END_TEST

START_TEST(cards_that_always_fail_together_are_given_up)
{
    for (int restarts = 0; lose(7) != 0; restarts++) ck_assert_int_lt(restarts, 10);
    zk_error err;
    ZK_ASSERT_FAILS(zk_recovery_conclude(&roster, &recovery, tally, now, &err), ZK_E_DEVICE,
                    "every device has failed");
}
END_TEST

START_TEST(an_unsuited_card_needs_no_restart)
{
    report.devices[0].is_unsuited = true;
    hear_of(1);
    ck_assert_double_eq(recovery.restart_at, 0);
    ck_assert_uint_eq(lose(1), 6);
    ck_assert_uint_eq(tally->rows[0]->faults, 0);
}
END_TEST

START_TEST(cards_keep_their_numbers_when_one_falls_off_the_bus)
{
    lose(0);
    static zk_gpu_list found = {
        .count = 2,
        .cards = {{"gpu0", .uuid = "0", .handle = 1},
                  {"gpu1", .uuid = "2", .unusable = {ZK_E_DEVICE, "gpu1: it is busy"}}}};
    zk_gpus_align(&found, &roster.known, &(zk_error){0});
    ck_assert(found.count == 3 && found.cards[0].handle == 1 && found.cards[0].unusable.status == ZK_OK);
    ZK_ASSERT_CONTAINS(found.cards[1].unusable.message, "gpu1: the driver no longer shows it");
    ck_assert_str_eq(found.cards[2].unusable.message, "gpu2: it is busy");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("recovery");
    TCase *tests = tcase_create("rules");
    tcase_add_checked_fixture(tests, set_up, zk_test_rig_close);
    tcase_add_test(tests, pauses_double_until_the_card_stays_out);
    tcase_add_test(tests, a_fault_every_few_hours_is_forgiven);
    tcase_add_loop_test(tests, the_card_that_brings_down_the_others_is_found, 0, 3);
    tcase_add_loop_test(tests, of_two_cards_the_sound_one_is_kept, 0, 2);
    tcase_add_test(tests, the_full_list_has_the_cards_that_are_out);
    tcase_add_test(tests, cards_that_always_fail_together_are_given_up);
    tcase_add_test(tests, an_unsuited_card_needs_no_restart);
    tcase_add_test(tests, cards_keep_their_numbers_when_one_falls_off_the_bus);
    suite_add_tcase(suite, tests);
    return suite;
}
