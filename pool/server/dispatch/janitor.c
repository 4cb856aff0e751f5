#include "pool/server/dispatch/janitor.h"

#include <stdlib.h>

#include "core/sys/log.h"
#include "pool/server/dispatch/service.h"

#define REST_SECONDS 5
#define RESTS_A_SWEEP 60

struct zk_janitor {
    zk_store *store;
    zk_service service;
};

static void *run(void *argument)
{
    zk_janitor *janitor = argument;
    bool goes_on = true;
    for (unsigned rests = 0; goes_on; rests++) {
        zk_error err;
        if (rests % RESTS_A_SWEEP == 0 && zk_store_sweep_files(janitor->store, &err) != ZK_OK)
            zk_log(ZK_LOG_WARNING, "cannot tidy the data folder: %s", err.message);
        zk_store_find_witnesses(janitor->store, NULL); /* the dispatcher tells of a store that fails */
        zk_store_sweep_circuits(janitor->store, NULL);
        pthread_mutex_lock(&janitor->service.lock);
        goes_on = zk_service_rest(&janitor->service, REST_SECONDS);
        pthread_mutex_unlock(&janitor->service.lock);
    }
    return NULL;
}

zk_status zk_janitor_new(zk_janitor **out, zk_store *store, zk_error *err)
{
    zk_janitor *janitor = *out = malloc(sizeof *janitor);
    if (!janitor) return zk_fail(err, ZK_E_NOMEM, "no memory for a thread");
    janitor->store = store;
    zk_service_init(&janitor->service);
    zk_status status = zk_service_start(&janitor->service, "zk-janitor", run, janitor, err);
    if (status != ZK_OK) {
        zk_janitor_free(janitor);
        *out = NULL;
    }
    return status;
}

void zk_janitor_free(zk_janitor *janitor)
{
    if (!janitor) return;
    zk_service_stop(&janitor->service);
    zk_service_destroy(&janitor->service);
    free(janitor);
}
