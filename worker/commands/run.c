#include <math.h>

#include "worker/commands/commands.h"
#include "worker/mining.h"

static zk_status mine(zk_rig *rig, zk_error *err)
{
    const zk_settings *settings = rig->settings;
    zk_mining_order order = {settings->url, settings->user, settings->pass, .seconds = INFINITY};
    zk_progress progress;
    return zk_mine(&progress, rig, &order, err);
}

zk_status zk_command_run(zk_rig *rig, zk_error *err)
{
    return zk_rig_with_puzzles(rig, mine, err);
}
