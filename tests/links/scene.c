#include "tests/links/scene.h"

#include <stdio.h>
#include <string.h>

zk_links_scene zk_scene;

static void record(const char *event)
{
    const size_t used = strlen(zk_scene.events);
    snprintf(zk_scene.events + used, sizeof zk_scene.events - used, "%s ", event);
}

static void on_up(void *context)
{
    (void)context;
    record("up");
}

static void on_job(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    (void)context;
    zk_scene.share.challenge = *challenge;
    zk_scene.share.address = *address;
}

static void on_down(void *context, const char *cause)
{
    (void)context, (void)cause;
    record("down");
}

static void on_outage(void *context)
{
    (void)context;
    record("outage");
}

static void on_answered(void *context, const zk_share_answer *share)
{
    (void)context;
    zk_scene.answer = *share;
}

static void on_opened(void *context, const zk_pool_access *http, bool has_puzzle)
{
    (void)context, (void)has_puzzle;
    record("opened");
    zk_scene.http = *http;
    zk_client_offer(zk_scene.client, &(zk_jobs_offer){0});
}

static void on_closed(void *context)
{
    (void)context;
    record("closed");
}

static void set_up(void)
{
    zk_loop_open();
    zk_scene = (zk_links_scene){.settings = zk_client_defaults(), .share = zk_transcript_share()};
    zk_client_settings *settings = &zk_scene.settings;
    settings->connect_seconds = settings->reply_seconds = settings->job_seconds = ZK_NEVER;
    settings->silence_seconds = settings->slack_seconds = settings->return_seconds = ZK_NEVER;
    settings->coast_seconds = settings->stop_seconds = ZK_NEVER;
    settings->first_retry_seconds = 0.002;
    settings->max_retry_seconds = 0.02;
    settings->pool_count = 1;
    for (size_t i = 0; i < ZK_SCENE_POOLS; i++) {
        zk_stand_in_bind(&zk_scene.pools[i], false);
        zk_stand_in_open(&zk_scene.pools[i]);
        settings->pools[i] = (zk_upstream){zk_scene.pools[i].endpoint, .user = MINER};
    }
}

static void tear_down(void)
{
    zk_client_free(zk_scene.client);
    zk_relay_close(&zk_scene.relay);
    for (size_t i = 0; i < ZK_SCENE_POOLS; i++) zk_stand_in_free(&zk_scene.pools[i]);
    zk_loop_close();
}

TCase *zk_scene_case(const char *name)
{
    TCase *tests = tcase_create(name);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

void zk_scene_start(void)
{
    zk_error err;
    zk_client_callbacks callbacks = {
        .link_up = on_up, .job = on_job, .link_down = on_down, .outage = on_outage, .answered = on_answered};
    if (zk_scene.takes_jobs) callbacks.jobs = (zk_job_callbacks){.opened = on_opened, .closed = on_closed};
    ZK_ASSERT_OK(zk_client_new(&zk_scene.client, zk_loop, &zk_scene.settings, &callbacks, &err));
}

void zk_scene_use_relay(zk_relay_fault fault, size_t lines_before)
{
    zk_relay_open(&zk_scene.relay, &zk_scene.pools[0].endpoint, fault, lines_before);
    zk_scene.settings.pools[0].endpoint = zk_scene.relay.endpoint;
}

bool zk_scene_mine(void)
{
    if (zk_scene_totals().waiting == 0) zk_client_submit(zk_scene.client, &zk_scene.share, 0);
    return true;
}

void zk_scene_earn_at(size_t pool)
{
    if (!zk_scene.client) zk_scene_start();
    const size_t shares = zk_scene.pools[pool].shares;
    ZK_AWAIT(zk_scene_mine() && zk_scene.pools[pool].shares > shares);
    const uint64_t accepted = zk_scene_totals().accepted;
    ZK_AWAIT(zk_scene_totals().accepted > accepted || !zk_scene_mine());
}

zk_client_totals zk_scene_totals(void)
{
    return zk_client_get_totals(zk_scene.client);
}

zk_client_status zk_scene_status(void)
{
    zk_client_status status;
    zk_client_get_status(&status, zk_scene.client);
    return status;
}
