/* Totals and the roll-up, against sums over the ledger's own rows. */
#include <stdio.h>
#include <stdlib.h>

#include "pool/server/store/credit.h"
#include "tests/store/fixture.h"

#define MINUTE INT64_C(60000)
#define START (19000 * 1440 * MINUTE - 50 * MINUTE) /* so that the entries span a midnight */
enum { ENTRIES = 2500, PERIODS = 40 };              /* more than one step of the roll-up */

static const char *const owners[] = {"ann", "bob"}, *const circuits[] = {"a", "acme/a", "acme/b"};

static zk_ledger_entry entries[ENTRIES + 8];
static size_t entry_count;

/* Credits jobs over 100 minutes, by a clock that often steps back a little. */
static void fill(void)
{
    zk_error err;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, &err);
    for (int i = 0; i < ENTRIES; i++) {
        char id[16];
        snprintf(id, sizeof id, "%d", i);
        zk_credit credit = {0};
        const zk_locked_job job = {.id = id,
                                   .circuit = circuits[zk_test_random_below(3)],
                                   .work = 1 + (int64_t)zk_test_random_below(1000),
                                   .worker = "rig",
                                   .origin.owner = owners[zk_test_random_below(2)]};
        tx.now = START + i * (100 * MINUTE / ENTRIES) - (int64_t)zk_test_random_below(10) * 2400;
        zk_credit_job(&credit, &tx, &job);
        zk_credit_post(&credit, &tx);
    }
    ZK_ASSERT_OK(zk_sql_commit(&tx));
}

static void read_ledger(void)
{
    zk_error err;
    ZK_ASSERT_OK(zk_store_read_ledger(entries, &entry_count, ZK_COUNT_OF(entries), store, 0, &err));
}

static zk_earnings sum_entries(const zk_totals_query *query)
{
    zk_earnings sum = {0};
    for (const zk_ledger_entry *it = entries; it < entries + entry_count; it++) {
        if (it->at < query->from || it->at >= query->to ||
            strcmp(query->by_client ? zk_circuit_client(it->circuit).text : it->owner, query->only) != 0)
            continue;
        sum.jobs += it->amount;
        sum.work += it->work;
    }
    return sum;
}

static void assert_total_agrees(const zk_totals_query *query)
{
    zk_error err;
    zk_total *totals;
    size_t count;
    ZK_ASSERT_OK(zk_store_get_totals(&totals, &count, store, query, &err));
    const zk_earnings expected = sum_entries(query), found = count ? totals->earned : (zk_earnings){0};
    free(totals);
    ck_assert_uint_eq(count, expected.jobs > 0);
    ck_assert_uint_eq(found.jobs, expected.jobs);
    ck_assert_uint_eq(found.work, expected.work);
}

static void assert_periods_agree(int64_t grain)
{
    for (int i = 0; i < PERIODS; i++) {
        const uint64_t steps = (uint64_t)(60 * MINUTE / grain);
        const int64_t from = START - MINUTE + grain * (int64_t)zk_test_random_below(steps),
                      to = from + grain * (int64_t)zk_test_random_below(steps);
        assert_total_agrees(&(zk_totals_query){false, owners[i % 2], from, to});
        assert_total_agrees(&(zk_totals_query){true, i % 2 ? "acme" : ZK_DEFAULT_PRINCIPAL, from, to});
    }
}

static int64_t count_balances(void)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, NULL);
    const int64_t count = zk_sql_integer(ZK_SQL(&tx, "SELECT count(*) FROM balances"));
    zk_sql_commit(&tx);
    return count;
}

START_TEST(a_roll_up_changes_no_total)
{
    zk_error err;
    uint64_t removed[2];
    fill();
    read_ledger();
    assert_periods_agree(1200); /* half of these fall on an entry's very time */
    ZK_ASSERT_OK(zk_store_roll_up(&removed[0], store, START + 90 * MINUTE, (zk_canceller){0}, &err));
    assert_periods_agree(MINUTE);
    ZK_ASSERT_OK(zk_store_roll_up(&removed[1], store, START + 101 * MINUTE, (zk_canceller){0}, &err));
    assert_periods_agree(MINUTE);
    ck_assert_int_le(count_balances(), 4 * 101);

    read_ledger();
    ck_assert_uint_eq(entry_count, 2 * ZK_COUNT_OF(owners) * ZK_COUNT_OF(circuits));
    ck_assert_uint_eq(removed[0] + removed[1], ENTRIES - entry_count);
    ck_assert_uint_eq(entries[0].entries, entries[0].amount);
    for (size_t i = 0; i < ZK_COUNT_OF(owners); i++) {
        assert_total_agrees(&(zk_totals_query){false, owners[i], 0, START + 50 * MINUTE});
        assert_total_agrees(&(zk_totals_query){false, owners[i], 0, INT64_MAX});
    }
}
END_TEST

START_TEST(shares_of_any_target_are_totalled_by_owner_alone)
{
    zk_error err;
    zk_share_credit shares[] = {{"ann", "rig", .nonce = 1, .target = UINT32_MAX},
                                {"ann", "rig", .nonce = 2, .target = UINT32_MAX},
                                {"ann", "rig", .nonce = 3, .target = UINT64_C(1) << 63}};
    ZK_ASSERT_OK(zk_store_credit_shares(store, shares, ZK_COUNT_OF(shares), &err));
    run_sql("UPDATE ledger SET at = 5");
    ZK_ASSERT_OK(zk_store_roll_up(&(uint64_t){0}, store, MINUTE, (zk_canceller){0}, &err));
    read_ledger();
    ck_assert(entry_count == 2 && entries[0].amount == 2 * (uint64_t)UINT32_MAX &&
              entries[1].amount == shares[2].target);
    for (int by_client = 0; by_client <= 1; by_client++) {
        zk_total *totals;
        size_t count;
        ZK_ASSERT_OK(zk_store_get_totals(&totals, &count, store,
                                         &(zk_totals_query){by_client, .to = INT64_MAX}, &err));
        ck_assert_uint_eq(count, !by_client);
        if (count)
            ck_assert(totals->earned.shares == 3 && totals->earned.share_credit == 0x1p63 + 2.0 * UINT32_MAX);
        free(totals);
    }
}
END_TEST

void add_total_tests(TCase *tests)
{
    tcase_add_test(tests, a_roll_up_changes_no_total);
    tcase_add_test(tests, shares_of_any_target_are_totalled_by_owner_alone);
}
