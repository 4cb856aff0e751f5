/* Each job and share is credited once, whoever races for it. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/store/fixture.h"

static size_t count_entries(void)
{
    zk_error err;
    zk_ledger_entry page[7];
    size_t total = 0;
    int64_t after = 0;
    for (size_t count = 1; count > 0; total += count) {
        ZK_ASSERT_OK(zk_store_read_ledger(page, &count, ZK_COUNT_OF(page), store, after, &err));
        if (count > 0) after = page[count - 1].serial;
    }
    return total;
}

START_TEST(a_job_is_credited_once_and_its_credit_outlasts_it)
{
    zk_error err;
    zk_store_outcome outcome;
    join("w", NULL, NULL);
    zk_stored_job job = submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "a", .idempotency_key = "k"}, "w");
    zk_stored_lease lease = claim("w");
    zk_job_times times = {0.25, 0, 1.5, 0.000125};
    ZK_ASSERT_OK(
        zk_store_finish(store, &(zk_job_proof){lease.id, "first", "[\"7\"]", .times = times}, 1, &err));
    ck_assert_int_eq(finish(lease.id), ZK_STORE_REPEAT);
    zk_lease_report late = {lease.id, "w", .ending = ZK_LEASE_LOST};
    ZK_ASSERT_OK(zk_store_end_leases(store, &late, 1, &err));
    ck_assert_int_eq(late.outcome, ZK_STORE_MISSING);
    ck_assert_uint_eq(sweep().forgotten, 0);

    zk_stored_job done;
    ZK_ASSERT_OK(zk_store_get_job(&outcome, &done, store, job.id, NULL, &err));
    ck_assert(done.state == ZK_STORED_DONE && strcmp(done.worker, "w") == 0);
    ck_assert(strcmp(done.proof, "first") == 0 && strcmp(done.signals, "[\"7\"]") == 0);
    ck_assert(done.times.download_seconds == 0.25 && done.times.witness_seconds == 0);
    ck_assert(done.times.prove_seconds == 1.5 && done.times.check_seconds == 0.000125);
    zk_stored_job_destroy(&done);

    settings.keep_seconds = 0;
    reopen();
    submit("a");
    ck_assert_uint_eq(sweep().forgotten, 1);
    ZK_ASSERT_OK(zk_store_get_job(&outcome, &done, store, job.id, NULL, &err));
    ck_assert_int_eq(outcome, ZK_STORE_MISSING);
    zk_ledger_entry entries[2];
    size_t count;
    ZK_ASSERT_OK(zk_store_read_ledger(entries, &count, 2, store, 0, &err));
    ck_assert(count == 1 && !entries[0].is_share && entries[0].amount == 1 &&
              account_of("w").earned.jobs == 1);
    ck_assert(strcmp(entries[0].reference, job.id) == 0 && strcmp(entries[0].circuit, "a") == 0);
    submit_as(ZK_STORE_DONE, (zk_job_order){.circuit = "b", .idempotency_key = "k"}, "w");
}
END_TEST

START_TEST(a_share_is_credited_once)
{
    zk_error err;
    zk_share_credit shares[] = {
        {ZK_DEFAULT_PRINCIPAL, .name = "w", .epoch = UINT32_MAX, .nonce = UINT64_MAX, .target = UINT64_MAX},
        {ZK_DEFAULT_PRINCIPAL, .name = "thief", .epoch = UINT32_MAX, .nonce = UINT64_MAX, .target = 5},
        {ZK_DEFAULT_PRINCIPAL, .name = "w", .epoch = UINT32_MAX, .block_hash = {1}, .nonce = UINT64_MAX,
         .target = UINT64_MAX},
        {ZK_DEFAULT_PRINCIPAL, .name = "small", .nonce = 1, .target = UINT32_MAX},
        {ZK_DEFAULT_PRINCIPAL, .name = "small", .nonce = 2, .target = 3},
    };
    for (int round = 0; round < 2; round++) {
        ZK_ASSERT_OK(zk_store_credit_shares(store, shares, ZK_COUNT_OF(shares), &err));
        for (size_t i = 0; i < ZK_COUNT_OF(shares); i++)
            ck_assert(shares[i].is_credited == (!round && i != 1));
        reopen();
    }
    ck_assert(account_of("w").earned.shares == 2 && account_of("w").earned.share_credit == 0x1p65);
    ck_assert(account_of("small").earned.share_credit == 4294967298.0 &&
              account_of("thief").earned.shares == 0);
    zk_ledger_entry entry;
    size_t count;
    ZK_ASSERT_OK(zk_store_read_ledger(&entry, &count, 1, store, 0, &err));
    ck_assert(entry.is_share && entry.amount == UINT64_MAX);
    ZK_ASSERT_CONTAINS(entry.reference, "00:18446744073709551615");
    ck_assert_uint_eq(count_entries(), 4);
}
END_TEST

enum { RACERS = 6, RACED_JOBS = 40 };

typedef struct {
    zk_store *server;
    char name[16];
    unsigned submitted, leased;
} racer;

/* Every racer submits the same jobs and shares, and proves whatever it can get. */
static void *race(void *argument)
{
    racer *self = argument;
    zk_error err;
    zk_store_outcome outcome;
    for (unsigned i = 0; i < RACED_JOBS; i++) {
        char key[16];
        snprintf(key, sizeof key, "%u", i);
        zk_job_order order = {.circuit = "a", .circuit_serial = 1, .idempotency_key = key};
        zk_job_entry entry = {order, .upload = upload_of("witness")};
        ZK_ASSERT_OK(zk_store_submit(self->server, &entry, 1, &err));
        ck_assert(entry.outcome == ZK_STORE_DONE || entry.outcome == ZK_STORE_REPEAT);
        self->submitted += entry.outcome == ZK_STORE_DONE;
        zk_stored_job_destroy(&entry.job);
        zk_upload_free(entry.upload);

        zk_share_credit share = {ZK_DEFAULT_PRINCIPAL, .name = "miner", .nonce = i, .target = 1};
        ZK_ASSERT_OK(zk_store_credit_shares(self->server, &share, 1, &err));
        if (i % 8 == 0) sweep_files();
        if (i % 8 == 4) sweep();

        zk_stored_lease lease;
        ZK_ASSERT_OK(zk_store_claim(&outcome, &lease, &(size_t){0}, self->server,
                                    &(zk_lease_request){.session = self->name}, &err));
        if (outcome != ZK_STORE_DONE) continue;
        self->leased++;
        ck_assert(access(zk_test_path(zk_test_path(settings.data, "witnesses"), lease.job), R_OK) == 0);
        zk_job_proof proof = {lease.id, "{}", .signals = "[]"};
        ZK_ASSERT_OK(zk_store_finish(self->server, &proof, 1, &err));
        ck_assert_int_eq(proof.outcome, ZK_STORE_DONE);
        zk_stored_lease_destroy(&lease);
    }
    return NULL;
}

START_TEST(two_servers_share_one_queue)
{
    zk_error err;
    zk_store *other;
    settings.lease_seconds = 900;
    reopen();
    ZK_ASSERT_OK(zk_store_open(&other, &settings, &err));
    racer racers[RACERS] = {0};
    pthread_t threads[RACERS];
    for (int i = 0; i < RACERS; i++) {
        racers[i].server = i % 2 ? store : other;
        snprintf(racers[i].name, sizeof racers[i].name, "w%d", i);
        join(racers[i].name, i < 3 ? "a" : NULL, NULL);
    }
    for (int i = 0; i < RACERS; i++) ck_assert_int_eq(pthread_create(&threads[i], NULL, race, &racers[i]), 0);
    for (int i = 0; i < RACERS; i++) pthread_join(threads[i], NULL);
    zk_store_close(other);

    unsigned submitted = 0, leased = 0;
    for (int i = 0; i < RACERS; i++) {
        submitted += racers[i].submitted;
        leased += racers[i].leased;
        ck_assert_uint_eq(account_of(racers[i].name).earned.jobs, racers[i].leased);
    }
    ck_assert(submitted == RACED_JOBS && leased == RACED_JOBS &&
              account_of("miner").earned.shares == RACED_JOBS);
    ck_assert_uint_eq(count_entries(), 2 * RACED_JOBS);
    ck_assert_uint_eq(count_files("witnesses"), 0);
}
END_TEST

void add_credit_tests(TCase *tests)
{
    tcase_add_test(tests, a_job_is_credited_once_and_its_credit_outlasts_it);
    tcase_add_test(tests, a_share_is_credited_once);
    tcase_add_test(tests, two_servers_share_one_queue);
}
