/* A pool and a worker in one process, on one event loop, speaking stratum over loopback. */
#include <inttypes.h>

#include "core/sys/log.h"
#include "worker/commands/commands.h"
#include "worker/stop.h"
#include "worker/work.h"

#define DEFAULT_SECONDS 15
#define FIRST_TARGET 4 /* so that even a slow CPU finds a share within seconds */
#define SHARE_SECONDS 2
#define CLOSING_SECONDS 4 /* the last part of the run, by when the rate should be full */

static zk_status start_server(zk_server **out, const zk_rig *rig, zk_error *err)
{
    zk_server_settings server = zk_rig_server_settings(rig);
    server.listen.port = 0;
    server.first_epoch = 1;
    server.first_target = FIRST_TARGET;
    server.share_seconds = SHARE_SECONDS;
    return zk_server_new(out, rig->loop, &server, err);
}

static void print_summary(const zk_progress *progress, const zk_rig *rig)
{
    const zk_rates *attempts = &progress->attempts;
    const zk_client_totals *shares = &progress->shares;
    printf("\nMined for %.1f s at degree %" PRIu64 ", with a practice setup and a built-in pool.\n",
           attempts->latest.time - attempts->first.time, rig->settings->degree);
    for (size_t i = 0; i < rig->devices->count; i++) {
        const zk_device_info *device = zk_device_describe(rig->devices->workers[i]);
        printf("  Device    %s: %s (%s)\n", device->id, device->name, device->tier);
    }
    printf("  Rate      %s attempts/s overall", zk_rate_text(zk_rates_overall(attempts)).text);
    if (progress->is_warming_up)
        puts(", still warming up: a longer --seconds shows the full rate");
    else
        printf(", %s at the end\n", zk_rate_text(zk_rates_recent(attempts, CLOSING_SECONDS)).text);
    printf("  Shares    %" PRIu64 " accepted, %" PRIu64 " stale, %" PRIu64 " rejected\n", shares->accepted,
           shares->stale, shares->rejected);
    printf("  Credited  %s attempts/s, as the pool estimates it from those shares\n",
           zk_rate_text(zk_credited_rate(progress)).text);
}

static zk_status judge(const zk_progress *progress, const zk_server_totals *pool, zk_error *err)
{
    uint64_t invalid = pool->invalid + zk_wrong_shares(progress);
    if (invalid)
        return zk_fail(err, ZK_E_DEVICE, "%" PRIu64 " shares were invalid: run zkrig selftest", invalid);
    if (!progress->shares.accepted && !zk_stop_requested())
        return zk_fail(err, ZK_E_TIMEOUT, "no share was accepted in time: give it longer with --seconds");
    return ZK_OK;
}

static zk_status mine_for(const zk_server *server, zk_rig *rig, zk_error *err)
{
    char user[ZK_ALEO_ADDRESS_LENGTH + 1];
    zk_aleo_address address = zk_aleo_address_for_practice("demo worker");
    zk_aleo_address_format(user, &address);
    zk_work_order order = {
        .pool = zk_server_endpoint(server),
        .user = user,
        .seconds = rig->settings->seconds > 0 ? rig->settings->seconds : DEFAULT_SECONDS,
    };
    zk_log(ZK_LOG_INFO, "mining for %g s", order.seconds);

    zk_progress progress;
    zk_status status = zk_work(&progress, rig, &order, err);
    if (status != ZK_OK) return status;
    print_summary(&progress, rig);
    zk_server_totals totals = zk_server_get_totals(server);
    status = judge(&progress, &totals, err);
    if (status == ZK_OK) puts("Next, try zkrig bench, or zkrig run --help to join a pool.");
    return status;
}

static zk_status serve_and_mine(zk_rig *rig, zk_error *err)
{
    zk_server *server = NULL;
    zk_status status = start_server(&server, rig, err);
    if (status == ZK_OK) status = mine_for(server, rig, err);
    zk_server_free(server);
    return status;
}

zk_status zk_command_demo(zk_rig *rig, zk_error *err)
{
    return zk_rig_with_puzzles(rig, serve_and_mine, err);
}
