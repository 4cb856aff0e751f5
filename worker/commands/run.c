#include <math.h>

#include "worker/commands/commands.h"
#include "worker/work.h"

static zk_status work(zk_rig *rig, zk_error *err)
{
    const zk_settings *settings = rig->settings;
    const zk_work_order order = {
        .links = zk_settings_client(settings),
        .jobs = {settings->key_cache, settings->key_cache_size},
        .seconds = INFINITY,
    };
    zk_progress progress;
    return zk_work(&progress, rig, &order, err);
}

/* A folder that is named is a setting, and so is checked before anything is connected to. */
zk_status zk_command_run(zk_rig *rig, zk_error *err)
{
    return rig->settings->srs ? zk_rig_with_puzzles(rig, work, err) : zk_rig_with_loop(rig, work, err);
}
