#include "tests/pool/client_fixture.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

zk_client_fixture zk_rig;

ZK_PRINTF(2, 3) static void record(void *context, const char *format, ...)
{
    zk_client_fixture *rig = context;
    size_t used = strlen(rig->events);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(rig->events + used, sizeof rig->events - used, format, arguments);
    va_end(arguments);
}

static void on_up(void *context)
{
    record(context, "up ");
}

static void on_target(void *context, uint64_t target)
{
    record(context, "target=%" PRIu64 " ", target);
}

static void on_job(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    record(context, "job=%" PRIu32 " ", challenge->epoch);
    zk_rig.address = *address;
}

static void on_down(void *context, const char *cause)
{
    ck_assert_str_ne(cause, "");
    record(context, "down ");
}

static void on_stopped(void *context)
{
    record(context, "stopped ");
}

static void set_up(void)
{
    zk_loop_open();
    zk_rig =
        (zk_client_fixture){.settings = zk_client_defaults(), .pool.fd = -1, .share = zk_transcript_share()};
    zk_client_settings *settings = &zk_rig.settings;
    settings->pool_count = 1;
    settings->pools[0].user = MINER;
    settings->connect_seconds = settings->reply_seconds = settings->job_seconds = ZK_NEVER;
    settings->silence_seconds = settings->stop_seconds = settings->max_retry_seconds = ZK_NEVER;
    settings->first_retry_seconds = 0.002;
    zk_rig.listener = zk_peer_bind(&settings->pools[0].endpoint);
}

static void tear_down(void)
{
    zk_client_free(zk_rig.client);
    zk_peer_close(&zk_rig.pool);
    close(zk_rig.listener);
    zk_loop_close();
}

TCase *zk_rig_case(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void zk_rig_start(void)
{
    zk_error err;
    const zk_client_callbacks callbacks = {
        .link_up = on_up, .target = on_target, .job = on_job, .link_down = on_down, .context = &zk_rig};
    ZK_ASSERT_OK(zk_client_new(&zk_rig.client, zk_loop, &zk_rig.settings, &callbacks, &err));
}

void zk_rig_play(zk_rig_step until)
{
    zk_peer *pool = &zk_rig.pool;
    ck_assert_int_eq(listen(zk_rig.listener, 16), 0);
    if (!zk_rig.client) zk_rig_start();
    zk_peer_close(pool);
    zk_peer_accept(pool, zk_rig.listener);
    zk_peer_expect(pool, SUBSCRIBE);
    if (until == ZK_AT_SUBSCRIBE) return;
    zk_peer_say(pool, SUBSCRIBED);
    zk_peer_expect(pool, AUTHORIZE);
    if (until == ZK_AT_AUTHORIZE) return;
    zk_peer_say(pool, AUTHORIZED);
    if (until == ZK_AT_FIRST_JOB) return;
    size_t jobs = zk_test_log_count("job for epoch");
    zk_peer_say(pool, SET_TARGET("512") "\n" NOTIFY);
    ZK_AWAIT(zk_test_log_count("job for epoch") > jobs);
}

void zk_rig_submit(int id)
{
    zk_client_submit(zk_rig.client, &zk_rig.share, 0);
    zk_peer_expect(&zk_rig.pool, SUBMIT("%d"), id);
}

void zk_rig_stop(void)
{
    zk_client_stop(zk_rig.client, on_stopped, &zk_rig);
}

void zk_rig_await_events(const char *events)
{
    ZK_AWAIT(strlen(zk_rig.events) >= strlen(events));
    ck_assert_str_eq(zk_rig.events, events);
}

zk_client_totals zk_rig_totals(void)
{
    return zk_client_get_totals(zk_rig.client);
}
