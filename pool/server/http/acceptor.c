#include "pool/server/http/acceptor.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/threads.h"
#include "pool/loop.h"
#include "pool/server/listener.h"

#define GRACE_SECONDS 1.0 /* for a new connection to make its request, if the overflow allows */
#define HAND_OVER_SECONDS 5.0

/* A caller that has requests under way. */
typedef struct caller {
    LIST_ENTRY(caller) link;
    unsigned active;
    char name[];
} caller;

/* One connection. */
typedef struct client {
    TAILQ_ENTRY(client) link;
    int socket;
    enum { IDLE, ACTIVE, EVICTED } state;
    double idle_since;
    caller *caller; /* while it is active */
} client;

struct zk_acceptor {
    struct event_base *loop;
    zk_listener *listener;
    zk_wakeup *stop;
    zk_endpoint endpoint;
    struct MHD_Daemon *daemon;
    pthread_t thread;
    bool is_open;
    unsigned capacity;

    pthread_mutex_t lock; /* for the rest, and for the clients */
    pthread_cond_t noticed;
    TAILQ_HEAD(, client) idle; /* the longest idle first */
    LIST_HEAD(, caller) callers;
    unsigned sockets;         /* that the daemon has open */
    unsigned present, active; /* connections; the first leaves out the evicted */
    uint64_t arrivals;
    bool is_stopping;
};

static void become_idle(zk_acceptor *acceptor, client *who)
{
    who->state = IDLE;
    who->idle_since = zk_now();
    TAILQ_INSERT_TAIL(&acceptor->idle, who, link);
}

/* The daemon closes a socket only after its notice of that, so an idle client's is still its own. */
static void evict_idle(zk_acceptor *acceptor)
{
    while (acceptor->present >= acceptor->capacity && !TAILQ_EMPTY(&acceptor->idle)) {
        client *oldest = TAILQ_FIRST(&acceptor->idle);
        bool is_pressing = acceptor->present >= acceptor->capacity + ZK_ACCEPTOR_OVERFLOW / 2;
        if (!is_pressing && zk_now() - oldest->idle_since < GRACE_SECONDS) return;
        TAILQ_REMOVE(&acceptor->idle, oldest, link);
        oldest->state = EVICTED;
        acceptor->present--;
        shutdown(oldest->socket, SHUT_RDWR);
    }
}

static client *add_client(zk_acceptor *acceptor, struct MHD_Connection *connection)
{
    client *who = malloc(sizeof *who);
    if (!who) return NULL;
    who->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    evict_idle(acceptor);
    become_idle(acceptor, who);
    acceptor->present++;
    return who;
}

static void end_request(zk_acceptor *acceptor, client *who)
{
    acceptor->active--;
    if (--who->caller->active > 0) return;
    LIST_REMOVE(who->caller, link);
    free(who->caller);
}

static void remove_client(zk_acceptor *acceptor, client *who)
{
    if (!who) return;
    if (who->state == IDLE) TAILQ_REMOVE(&acceptor->idle, who, link);
    if (who->state == ACTIVE) end_request(acceptor, who);
    acceptor->present -= who->state != EVICTED;
    free(who);
}

void zk_acceptor_notice(zk_acceptor *acceptor, struct MHD_Connection *connection, void **who,
                        enum MHD_ConnectionNotificationCode what)
{
    pthread_mutex_lock(&acceptor->lock);
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        acceptor->sockets++;
        acceptor->arrivals++;
        *who = add_client(acceptor, connection);
    } else {
        acceptor->sockets--;
        remove_client(acceptor, *who);
    }
    pthread_cond_signal(&acceptor->noticed);
    pthread_mutex_unlock(&acceptor->lock);
}

static client *client_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Makes it if need be. NULL without memory. */
static caller *caller_of(zk_acceptor *acceptor, const char *name)
{
    caller *found = LIST_FIRST(&acceptor->callers);
    while (found && strcmp(found->name, name) != 0) found = LIST_NEXT(found, link);
    if (found || !(found = calloc(1, sizeof *found + strlen(name) + 1))) return found;
    memcpy(found->name, name, strlen(name) + 1);
    LIST_INSERT_HEAD(&acceptor->callers, found, link);
    return found;
}

zk_request_admission zk_acceptor_begin_request(zk_acceptor *acceptor, struct MHD_Connection *connection,
                                               const zk_request_limits *limits)
{
    client *who = client_of(connection);
    pthread_mutex_lock(&acceptor->lock);
    caller *own = who && who->state == IDLE && acceptor->active < limits->most
                      ? caller_of(acceptor, limits->caller)
                      : NULL;
    const zk_request_admission outcome = !own                                   ? ZK_OVER_TOTAL_LIMIT
                                         : own->active < limits->most_of_caller ? ZK_REQUEST_ADMITTED
                                                                                : ZK_OVER_CALLER_LIMIT;
    if (outcome == ZK_REQUEST_ADMITTED) {
        TAILQ_REMOVE(&acceptor->idle, who, link);
        who->state = ACTIVE;
        who->caller = own;
        own->active++;
        acceptor->active++;
    }
    pthread_mutex_unlock(&acceptor->lock);
    return outcome;
}

void zk_acceptor_end_request(zk_acceptor *acceptor, struct MHD_Connection *connection)
{
    client *who = client_of(connection);
    pthread_mutex_lock(&acceptor->lock);
    if (who && who->state == ACTIVE) {
        end_request(acceptor, who);
        become_idle(acceptor, who);
    }
    pthread_mutex_unlock(&acceptor->lock);
}

unsigned zk_acceptor_connections(zk_acceptor *acceptor)
{
    pthread_mutex_lock(&acceptor->lock);
    unsigned present = acceptor->present;
    pthread_mutex_unlock(&acceptor->lock);
    return present;
}

unsigned zk_acceptor_capacity(const zk_acceptor *acceptor)
{
    return acceptor->capacity;
}

zk_endpoint zk_acceptor_endpoint(const zk_acceptor *acceptor)
{
    return acceptor->endpoint;
}

/* The daemon must never be left to enforce a limit: 0.9.75 deadlocks when a connection that was added to it
 * is one too many. So they go to it one at a time, and a burst waits in the kernel's backlog. */
static void hand_over(void *context, int socket, const zk_endpoint *peer)
{
    (void)peer;
    zk_acceptor *acceptor = context;
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    const unsigned most_sockets = acceptor->capacity + 2 * ZK_ACCEPTOR_OVERFLOW;
    const double deadline = zk_now() + HAND_OVER_SECONDS;

    pthread_mutex_lock(&acceptor->lock);
    while (acceptor->sockets >= most_sockets && !acceptor->is_stopping)
        if (!zk_cond_wait_until(&acceptor->noticed, &acceptor->lock, deadline)) break;
    bool is_accepted = acceptor->sockets < most_sockets && !acceptor->is_stopping;
    uint64_t arrivals = acceptor->arrivals;
    pthread_mutex_unlock(&acceptor->lock);
    if (!is_accepted || getpeername(socket, (struct sockaddr *)&address, &length) != 0) {
        close(socket);
        return;
    }
    /* It takes the socket either way. */
    if (MHD_add_connection(acceptor->daemon, socket, (struct sockaddr *)&address, length) != MHD_YES) return;

    pthread_mutex_lock(&acceptor->lock);
    while (acceptor->arrivals == arrivals)
        if (!zk_cond_wait_until(&acceptor->noticed, &acceptor->lock, deadline)) break;
    pthread_mutex_unlock(&acceptor->lock);
}

static void stop_accepting(void *acceptor)
{
    event_base_loopbreak(((zk_acceptor *)acceptor)->loop);
}

static void *keep_accepting(void *acceptor)
{
    event_base_dispatch(((zk_acceptor *)acceptor)->loop);
    return NULL;
}

zk_status zk_acceptor_new(zk_acceptor **out, const zk_endpoint *listen, unsigned capacity, zk_error *err)
{
    *out = NULL;
    zk_acceptor *acceptor = malloc(sizeof *acceptor);
    if (!acceptor) return zk_fail(err, ZK_E_NOMEM, "no memory to listen for HTTP");
    *acceptor =
        (zk_acceptor){.loop = event_base_new(), .capacity = capacity, .lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&acceptor->noticed);
    TAILQ_INIT(&acceptor->idle);
    zk_status status =
        acceptor->loop
            ? zk_wakeup_new(&acceptor->stop, acceptor->loop, stop_accepting, acceptor, err)
            : zk_fail(err, ZK_E_SYSTEM, "cannot make an event loop: check the limit on open files");
    if (status == ZK_OK)
        status = zk_listener_new(&acceptor->listener, acceptor->loop, listen, hand_over, acceptor, err);
    if (status != ZK_OK) {
        zk_acceptor_free(acceptor);
        return status;
    }
    acceptor->endpoint = zk_listener_endpoint(acceptor->listener);
    *out = acceptor;
    return ZK_OK;
}

zk_status zk_acceptor_start(zk_acceptor *acceptor, struct MHD_Daemon *daemon, zk_error *err)
{
    acceptor->daemon = daemon;
    zk_status status = zk_thread_start(&acceptor->thread, "http accept", keep_accepting, acceptor, err);
    acceptor->is_open = status == ZK_OK;
    return status;
}

void zk_acceptor_stop(zk_acceptor *acceptor)
{
    if (!acceptor || !acceptor->is_open) return;
    pthread_mutex_lock(&acceptor->lock);
    acceptor->is_stopping = true;
    pthread_cond_signal(&acceptor->noticed);
    pthread_mutex_unlock(&acceptor->lock);
    zk_wakeup_signal(acceptor->stop);
    pthread_join(acceptor->thread, NULL);
    acceptor->is_open = false;
}

void zk_acceptor_free(zk_acceptor *acceptor)
{
    if (!acceptor) return;
    zk_listener_free(acceptor->listener);
    zk_wakeup_free(acceptor->stop);
    if (acceptor->loop) event_base_free(acceptor->loop);
    pthread_cond_destroy(&acceptor->noticed);
    pthread_mutex_destroy(&acceptor->lock);
    free(acceptor);
}
