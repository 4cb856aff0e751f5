#include "core/sys/clock.h"
#include "worker/commands/commands.h"
#include "worker/status_line.h"
#include "worker/stop.h"

static zk_status start_server(zk_server **out, const zk_rig *rig, zk_error *err)
{
    const zk_settings *settings = rig->settings;
    zk_server_settings server = zk_rig_server_settings(rig);
    server.listen = settings->listen;
    server.epoch_seconds = settings->epoch_seconds;
    server.share_seconds = settings->share_seconds;
    zk_status status =
        settings->address ? zk_aleo_address_parse(&server.address, settings->address, err) : ZK_OK;
    return status == ZK_OK ? zk_server_new(out, rig->loop, &server, err) : status;
}

static void keep_serving(const zk_server *server, zk_rig *rig)
{
    double interval = rig->settings->print_time;
    double start = zk_now(), next_status = start + interval;
    for (bool is_last = false; !is_last;) {
        zk_rig_turn(rig, next_status);
        is_last = zk_stop_requested();
        double now = zk_now();
        if (now < next_status && !is_last) continue;
        zk_server_totals totals = zk_server_get_totals(server);
        zk_log_pool_status(&totals, now - start, rig->setup->is_practice);
        next_status = zk_next_tick(next_status, interval, now);
    }
}

static zk_status serve(zk_rig *rig, zk_error *err)
{
    zk_server *server = NULL;
    zk_status status = start_server(&server, rig, err);
    if (status == ZK_OK) keep_serving(server, rig);
    zk_server_free(server);
    return status;
}

zk_status zk_command_pool(zk_rig *rig, zk_error *err)
{
    return zk_rig_with_puzzles(rig, serve, err);
}
