#include "pool/client/lookup.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/threads.h"

struct zk_lookup {
    zk_endpoint endpoint;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    zk_wakeup *done;      /* NULL once the owner has gone, which leaves the freeing to the thread */
    bool is_finished;
    int failure, failure_errno;
    struct addrinfo *addresses;
};

static void destroy(zk_lookup *lookup)
{
    if (lookup->addresses) freeaddrinfo(lookup->addresses);
    pthread_mutex_destroy(&lookup->lock);
    free(lookup);
}

static void *resolve(void *argument)
{
    zk_lookup *lookup = argument;
    char port[sizeof "65535"];
    snprintf(port, sizeof port, "%u", lookup->endpoint.port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *addresses = NULL;
    int failure = getaddrinfo(lookup->endpoint.host, port, &hints, &addresses);
    int failure_errno = errno;

    pthread_mutex_lock(&lookup->lock);
    lookup->is_finished = true;
    lookup->failure = failure;
    lookup->failure_errno = failure_errno;
    lookup->addresses = addresses;
    bool is_wanted = lookup->done != NULL;
    if (is_wanted) zk_wakeup_signal(lookup->done);
    pthread_mutex_unlock(&lookup->lock);

    if (!is_wanted) destroy(lookup);
    return NULL;
}

zk_status zk_lookup_start(zk_lookup **out, struct event_base *base, const zk_endpoint *endpoint,
                          void (*done)(void *context), void *context, zk_error *err)
{
    *out = NULL;
    zk_lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup) return zk_fail(err, ZK_E_NOMEM, "no memory to look up a name");
    lookup->endpoint = *endpoint;
    pthread_mutex_init(&lookup->lock, NULL);
    zk_status status = zk_wakeup_new(&lookup->done, base, done, context, err);
    if (status == ZK_OK) status = zk_thread_start(&lookup->thread, "zk-lookup", resolve, lookup, err);
    if (status != ZK_OK) {
        zk_wakeup_free(lookup->done);
        destroy(lookup);
        return status;
    }
    *out = lookup;
    return ZK_OK;
}

zk_status zk_lookup_result(const struct addrinfo **out, zk_lookup *lookup, zk_error *err)
{
    zk_status status = ZK_OK;
    pthread_mutex_lock(&lookup->lock);
    *out = lookup->addresses;
    if (lookup->failure)
        status = zk_fail(
            err, ZK_E_SYSTEM, "cannot look up its name (%s): check the URL and this machine's DNS",
            lookup->failure == EAI_SYSTEM ? strerror(lookup->failure_errno) : gai_strerror(lookup->failure));
    pthread_mutex_unlock(&lookup->lock);
    return status;
}

void zk_lookup_free(zk_lookup *lookup)
{
    if (!lookup) return;
    pthread_t thread = lookup->thread;
    pthread_mutex_lock(&lookup->lock);
    bool is_finished = lookup->is_finished;
    zk_wakeup_free(lookup->done);
    lookup->done = NULL;
    pthread_mutex_unlock(&lookup->lock);

    if (is_finished) {
        pthread_join(thread, NULL);
        destroy(lookup);
    } else {
        pthread_detach(thread);
    }
}
