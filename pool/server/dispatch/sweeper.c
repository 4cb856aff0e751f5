#include "pool/server/dispatch/sweeper.h"

#include <stdlib.h>

#include "core/sys/log.h"
#include "pool/server/dispatch/service.h"

#define REST_SECONDS 5
#define RESTS_A_SWEEP 60

struct zk_sweeper {
    zk_store *store;
    zk_service service;
};

static void *run(void *argument)
{
    zk_sweeper *sweeper = argument;
    bool goes_on = true;
    for (unsigned rests = 0; goes_on; rests++) {
        zk_error err;
        if (rests % RESTS_A_SWEEP == 0 && zk_store_sweep_files(sweeper->store, &err) != ZK_OK)
            zk_log(ZK_LOG_WARNING, "cannot tidy the data folder: %s", err.message);
        zk_store_find_witnesses(sweeper->store, NULL); /* the dispatcher tells of a store that fails */
        zk_store_sweep_circuits(sweeper->store, NULL);
        pthread_mutex_lock(&sweeper->service.lock);
        goes_on = zk_service_rest(&sweeper->service, REST_SECONDS);
        pthread_mutex_unlock(&sweeper->service.lock);
    }
    return NULL;
}

zk_status zk_sweeper_new(zk_sweeper **out, zk_store *store, zk_error *err)
{
    zk_sweeper *sweeper = *out = malloc(sizeof *sweeper);
    if (!sweeper) return zk_fail(err, ZK_E_NOMEM, "no memory for a thread");
    sweeper->store = store;
    zk_service_init(&sweeper->service);
    zk_status status = zk_service_start(&sweeper->service, "zk-sweeper", run, sweeper, err);
    if (status != ZK_OK) {
        zk_sweeper_free(sweeper);
        *out = NULL;
    }
    return status;
}

void zk_sweeper_free(zk_sweeper *sweeper)
{
    if (!sweeper) return;
    zk_service_stop(&sweeper->service);
    zk_service_destroy(&sweeper->service);
    free(sweeper);
}
