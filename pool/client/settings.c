#include "pool/client/settings.h"

#include "pool/loop.h"

/* A pool that closes is left within 1 + 2 + 4 s of pauses and 1 s of slack. */
zk_client_settings zk_client_defaults(void)
{
    return (zk_client_settings){
        .connect_seconds = 10,
        .reply_seconds = 20,
        .job_seconds = 60,
        .silence_seconds = 90,
        .retries = 3,
        .first_retry_seconds = 1,
        .max_retry_seconds = 30,
        .slack_seconds = 1,
        .return_seconds = 15,
        .coast_seconds = 10,
        .stop_seconds = 2,
    };
}

static zk_status check_pools(const zk_client_settings *settings, zk_error *err)
{
    if (settings->pool_count == 0)
        return zk_fail(err, ZK_E_SETTING, "no pool is set: expected stratum+tcp://HOST:PORT");
    if (settings->pool_count > ZK_MAX_POOLS)
        return zk_fail(err, ZK_E_SETTING, "there are %zu pools: expected at most %d", settings->pool_count,
                       ZK_MAX_POOLS);
    for (size_t i = 0; i < settings->pool_count; i++) {
        zk_account account;
        if (zk_account_make(&account, &settings->pools[i], err) == ZK_OK) continue;
        if (settings->pool_count > 1) zk_error_context(err, "pool %zu", i + 1);
        return ZK_E_SETTING;
    }
    return ZK_OK;
}

zk_status zk_client_settings_check(const zk_client_settings *settings, zk_error *err)
{
    const struct {
        double seconds;
        const char *name;
    } durations[] = {
        {settings->connect_seconds, "the time to connect"},
        {settings->reply_seconds, "the wait for a reply"},
        {settings->job_seconds, "the wait for a job"},
        {settings->silence_seconds, "the longest silence"},
        {settings->first_retry_seconds, "the first pause before reconnecting"},
        {settings->max_retry_seconds, "the longest pause before reconnecting"},
        {settings->slack_seconds, "the time for a pool's retries"},
        {settings->return_seconds, "the wait before returning to a pool"},
        {settings->coast_seconds, "the time to mine on without a link"},
        {settings->stop_seconds, "the wait when stopping"},
    };
    zk_status status = check_pools(settings, err);
    for (size_t i = 0; status == ZK_OK && i < ZK_COUNT_OF(durations); i++)
        status = zk_duration_check(durations[i].seconds, durations[i].name, err);
    return status;
}
