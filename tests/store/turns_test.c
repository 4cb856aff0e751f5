/* How clients share the rigs. */
#include <stdio.h>
#include <string.h>

#include "tests/store/fixture.h"

/* Gives the client the circuit CLIENT/c, of that key and price, and so many jobs. */
static void add_client(const char *name, const char *key, int work, int jobs, int32_t priority)
{
    zk_error err;
    zk_store_outcome outcome;
    const zk_token_order order = {name, .role = ZK_ROLE_CLIENT};
    ZK_ASSERT_OK(
        zk_store_add_token(&outcome, &(zk_stored_token){0}, (char[ZK_TOKEN_SIZE]){0}, store, &order, &err));
    const zk_circuit_name circuit = zk_circuit_full_name(name, "c");
    put_circuit(circuit.text, key, NULL);
    char sql[128];
    snprintf(sql, sizeof sql, "UPDATE circuits SET work = %d WHERE client = '%s'", work, name);
    run_sql(sql);
    while (jobs-- > 0)
        submit_as(ZK_STORE_DONE, (zk_job_order){circuit.text, .priority = priority}, "witness");
}

/* The first letters of the clients of the worker's next jobs, with '-' for none. */
static const char *turns_of(const char *worker, zk_key_policy lacking_key, size_t count)
{
    static char letters[64];
    for (size_t i = 0; i < count; i++) {
        zk_error err;
        zk_store_outcome outcome;
        zk_stored_lease lease = {.circuit = "-"};
        const zk_lease_request request = {worker, .lacking_key = lacking_key};
        ZK_ASSERT_OK(zk_store_claim(&outcome, &lease, &(size_t){0}, store, &request, &err));
        zk_stored_lease_destroy(&lease);
        letters[i] = lease.circuit[0];
    }
    letters[count] = '\0';
    return letters;
}

/* Each job counts for 2,000 more than its price. */
START_TEST(clients_get_equal_work_whatever_their_priority)
{
    add_client("heavy", "a", 7000, 4, 1000);
    add_client("light", "a", 1000, 7, 0);
    join("w", "a", NULL);
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 12), "hlllhlllhlh-");
}
END_TEST

START_TEST(an_idle_client_goes_next_and_has_saved_nothing_up)
{
    add_client("old", "a", 10, 12, 0);
    join("w", "a", NULL);
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 6), "oooooo");
    add_client("new", "a", 10, 6, 0);
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 6), "noonon");
}
END_TEST

START_TEST(what_other_rigs_do_changes_no_share)
{
    add_client("heavy", "a", 7000, 4, 0);
    add_client("light", "a", 1000, 9, 0);
    add_client("vast", "a", 1000000, 8, 0);
    add_client("wide", "a", 1000000, 8, 0);
    join("w", "a", NULL);
    join("v", "a", NULL);
    run_sql("UPDATE sessions SET owner = session; UPDATE clients SET owners = CASE WHEN name > 'v' THEN 'v' "
            "ELSE 'w' END");
    char turns[9] = "";
    for (size_t i = 0; i < 8; i++) {
        turns[i] = *turns_of("w", ZK_KEY_DECLINE, 1);
        ck_assert_ptr_null(strchr(turns_of("v", ZK_KEY_DECLINE, 2), '-'));
    }
    ck_assert_str_eq(turns, "hlllhlll");
}
END_TEST

START_TEST(a_large_job_leaves_no_debt_to_the_next)
{
    add_client("large", "a", 100000000, 1, 0);
    add_client("small", "a", 10, 9, 0);
    join("w", "a", NULL);
    finish(claim("w").id);
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 2), "ss");
    run_sql("UPDATE turns SET at = at - 5");
    submit("large/c");
    submit("large/c");
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 4), "lsss");
}
END_TEST

START_TEST(a_key_is_downloaded_for_a_client_that_is_not_being_served)
{
    add_client("old", "a", 10, 12, 0);
    join("w", "a", NULL);
    join("v", "a", NULL);
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 2), "oo");
    add_client("new", "b", 10, 6, 0);
    ck_assert_str_eq(turns_of("w", ZK_KEY_DECLINE, 1), "-");
    ck_assert_str_eq(turns_of("w", ZK_KEY_DOWNLOAD_FOR_TURN, 3), "noo");
    /* One rig has its key coming, so the others stay with theirs, until its jobs have waited too long. */
    ck_assert_str_eq(turns_of("v", ZK_KEY_DOWNLOAD_FOR_TURN, 2), "oo");
    run_sql("UPDATE jobs SET submitted_at = 1");
    ck_assert_str_eq(turns_of("v", ZK_KEY_DOWNLOAD_FOR_TURN, 3), "noo");
}
END_TEST

void add_turn_tests(TCase *tests)
{
    tcase_add_test(tests, clients_get_equal_work_whatever_their_priority);
    tcase_add_test(tests, an_idle_client_goes_next_and_has_saved_nothing_up);
    tcase_add_test(tests, what_other_rigs_do_changes_no_share);
    tcase_add_test(tests, a_large_job_leaves_no_debt_to_the_next);
    tcase_add_test(tests, a_key_is_downloaded_for_a_client_that_is_not_being_served);
}
