#include "tests/load/stand_in.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "pool/client/fetch.h"
#include "pool/client/leases.h"

#define BATCH_JOBS 32
#define BATCH_SECONDS 0.01 /* for a full one: some 3,000 proofs a second */
#define HEARTBEAT_SECONDS 2
#define REQUEST_ID 4

typedef struct {
    zk_stand_in *order;
    zk_fetcher *fetcher;
    zk_lease_id held[ZK_JOBS_MAX_LEASES];
    size_t count;
} rig;

static zk_status discard(void *context, uint64_t offset, const void *data, size_t size, zk_error *err)
{
    (void)context, (void)offset, (void)data, (void)size, (void)err;
    return ZK_OK;
}

static void on_lease(void *context, const zk_jobs_lease *lease)
{
    rig *it = context;
    snprintf(it->held[it->count++].text, sizeof(zk_lease_id), "%s", lease->lease);
    if (lease->data) return;
    zk_error err;
    char path[sizeof ZK_JOBS_DATA_ROUTE + ZK_JOBS_MAX_ID];
    snprintf(path, sizeof path, ZK_JOBS_DATA_ROUTE, lease->lease);
    ZK_MUST(zk_fetch(it->fetcher, &(zk_fetch_order){path, lease->data_bytes, .store = discard}, &err));
    it->order->downloads++;
}

static void join(zk_load_peer *peer, zk_crowd *crowd, rig *it)
{
    const zk_credentials *credentials = &it->order->pool->credentials;
    zk_load_peer_connect(peer, crowd, "stand-in");
    zk_link_open_for_jobs(peer->link);
    while (!crowd->logins) zk_crowd_turn(crowd);

    zk_error err;
    zk_pool_access http = {.endpoint = {"127.0.0.1", crowd->subscription.terms.http_port, .is_tls = true}};
    snprintf(http.password, sizeof http.password, "%s", credentials->worker_token);
    ZK_MUST(zk_fingerprint_parse(&http.pin, credentials->fingerprint, &err));
    ZK_MUST(zk_fetcher_new(&it->fetcher, 10, &err));
    zk_fetcher_aim(it->fetcher, &http);

    zk_jobs_offer offer = {.memory = (uint64_t)16 << 30,
                           .batches = {5, BATCH_JOBS, (uint64_t)32 << 20},
                           .takes_attached = true,
                           .device_count = 1,
                           .key_count = 1,
                           .devices = {{"gpu0", "a stand-in", (uint64_t)16 << 30}}};
    memcpy(offer.keys[0], it->order->key, sizeof offer.keys[0]);
    zk_link_send_text(peer->link, zk_write_offer(REQUEST_ID, &offer));
}

/* No lease is held for long enough to need listing in a heartbeat. */
void *zk_stand_in_run(void *stand_in)
{
    rig it = {.order = stand_in};
    zk_crowd crowd = {.base = event_base_new(), .pool = it.order->pool, .leased = on_lease, .context = &it};
    zk_load_peer peer;
    join(&peer, &crowd, &it);
    for (double beaten_at = zk_now(); !it.order->must_stop;) {
        const size_t batch = zk_min(it.count, BATCH_JOBS);
        if (batch == 0) zk_crowd_turn(&crowd);
        event_base_loopexit(crowd.base, &(struct timeval){.tv_usec = (long)(1e6 * BATCH_SECONDS *
                                                                            (double)batch / BATCH_JOBS)});
        event_base_dispatch(crowd.base);
        for (size_t i = 0; i < batch; i++)
            zk_link_send_text(
                peer.link,
                zk_write_result(REQUEST_ID, &(zk_jobs_result){it.held[i].text, .proof = it.order->proof}));
        it.count -= batch;
        memmove(it.held, it.held + batch, it.count * sizeof *it.held);
        if (zk_now() < beaten_at + HEARTBEAT_SECONDS) continue;
        zk_link_send_text(peer.link, zk_write_heartbeat(REQUEST_ID, &(zk_jobs_heartbeat){0}));
        beaten_at = zk_now();
    }
    zk_link_free(peer.link);
    zk_fetcher_free(it.fetcher);
    event_base_free(crowd.base);
    return NULL;
}
