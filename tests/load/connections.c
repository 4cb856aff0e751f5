/* Many workers, each with eight cards and four keys, that log in, send heartbeats and wait. */
#include <event2/event.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "tests/load/peer.h"

#define MOST_LOGGING_IN 1000
#define EPOCH_SECONDS "3"
#define EPOCHS 3
#define HEARTBEAT_ID 4

typedef struct {
    zk_crowd crowd;
    zk_load_peer *peers;
    unsigned count;
    double beats, beaten_at;
    uint64_t beaten;
} fleet;

/* Spreads the heartbeats evenly over their interval. */
static void turn(fleet *all)
{
    zk_crowd_turn(&all->crowd);
    double now = zk_now(), interval = all->crowd.subscription.terms.heartbeat_seconds;
    if (interval > 0) all->beats += all->count * (now - all->beaten_at) / interval;
    all->beaten_at = now;
    for (; (double)all->beaten < all->beats; all->beaten++) {
        zk_link *link = all->peers[all->beaten % all->count].link;
        if (link) zk_link_send_text(link, zk_write_heartbeat(HEARTBEAT_ID, &(zk_jobs_heartbeat){0}));
    }
}

static void log_in(fleet *all)
{
    static zk_jobs_offer offer = {.memory = UINT64_C(64) << 30, .device_count = 8, .key_count = 4};
    static const char *const ids[] = {"gpu0", "gpu1", "gpu2", "gpu3", "gpu4", "gpu5", "gpu6", "gpu7"};
    for (size_t i = 0; i < offer.device_count; i++)
        offer.devices[i] = (zk_jobs_device){ids[i], "A card for the load test", UINT64_C(24) << 30};
    for (size_t i = 0; i < offer.key_count; i++) offer.keys[i][0] = (uint8_t)i;

    for (unsigned started = 0; all->crowd.confirmations < all->count; turn(all))
        for (; started < all->count && started - all->crowd.confirmations < MOST_LOGGING_IN; started++) {
            char name[32];
            snprintf(name, sizeof name, "rig%u", started);
            zk_load_peer_connect(&all->peers[started], &all->crowd, name);
            zk_link_send_text(all->peers[started].link, zk_write_offer(ZK_LOAD_COUNTED_ID, &offer));
        }
}

/* From the pool's log line, which comes just before it sends the job, until the last worker has read it. */
static double time_next_epoch(fleet *all, const zk_child *pool)
{
    const zk_crowd *crowd = &all->crowd;
    uint32_t old = pool->epoch;
    while (crowd->challenge.epoch <= old || crowd->on_challenge < all->count ||
           pool->epoch != crowd->challenge.epoch)
        turn(all);
    return crowd->last_heard - pool->epoch_began;
}

void zk_load_connections(const zk_load_place *place, unsigned count)
{
    zk_load_pool pool;
    zk_load_pool_start(
        &pool, place,
        (const char *[]){"--puzzle", "--practice-setup", "--epoch-seconds", EPOCH_SECONDS, NULL});
    fleet all = {.crowd = {.base = event_base_new(), .pool = &pool},
                 .peers = calloc(count, sizeof(zk_load_peer)),
                 .count = count,
                 .beaten_at = zk_now()};
    if (!all.peers) zk_load_die("no memory for %u workers", count);
    double empty = zk_child_megabytes(&pool.child, "VmRSS"), start = zk_now();
    log_in(&all);
    printf("connections: %u workers logged in over TLS in %.1f s, %d at a time, for %.1f s of the pool's "
           "processor time\n",
           count, zk_now() - start, MOST_LOGGING_IN, zk_child_cpu_seconds(&pool.child));

    start = zk_now();
    double cpu = zk_child_cpu_seconds(&pool.child);
    for (int i = 0; i < EPOCHS; i++)
        printf("connections: a new puzzle job reached all in %.0f ms\n",
               1e3 * time_next_epoch(&all, &pool.child));
    printf("connections: the pool used %.0f%% of a core, with heartbeats and a job every " EPOCH_SECONDS
           " s\n",
           100 * (zk_child_cpu_seconds(&pool.child) - cpu) / (zk_now() - start));
    printf(
        "connections: the pool's resident memory was %.0f MB empty, %.0f MB full, and %.0f MB at its peak\n",
        empty, zk_child_megabytes(&pool.child, "VmRSS"), zk_child_megabytes(&pool.child, "VmHWM"));

    zk_load_pool_stop(&pool);
    for (unsigned i = 0; i < count; i++) zk_link_free(all.peers[i].link);
    free(all.peers);
    event_base_free(all.crowd.base);
}
