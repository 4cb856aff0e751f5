#include "pool/server/http/door.h"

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

/* Those who have requests under way. */
typedef struct party {
    LIST_ENTRY(party) link;
    unsigned seated;
    char name[];
} party;

typedef struct guest {
    TAILQ_ENTRY(guest) link;
    int socket;
    enum { IDLE, SEATED, EVICTED } state;
    double idle_since;
    party *party; /* while it is seated */
} guest;

struct zk_door {
    struct event_base *loop;
    zk_listener *listener;
    zk_wakeup *stop;
    zk_endpoint endpoint;
    struct MHD_Daemon *daemon;
    pthread_t thread;
    bool is_open;
    unsigned room;

    pthread_mutex_t lock; /* for the rest, and for the guests */
    pthread_cond_t noticed;
    TAILQ_HEAD(, guest) idle; /* the longest idle first */
    LIST_HEAD(, party) parties;
    unsigned sockets;         /* that the daemon has open */
    unsigned present, seated; /* the first leaves out the evicted */
    uint64_t arrivals;
    bool is_shutting;
};

static void become_idle(zk_door *door, guest *who)
{
    who->state = IDLE;
    who->idle_since = zk_now();
    TAILQ_INSERT_TAIL(&door->idle, who, link);
}

/* The daemon closes a socket only after its notice of that, so an idle guest's is still its own. */
static void make_room(zk_door *door)
{
    while (door->present >= door->room && !TAILQ_EMPTY(&door->idle)) {
        guest *oldest = TAILQ_FIRST(&door->idle);
        bool is_pressing = door->present >= door->room + ZK_DOOR_OVERFLOW / 2;
        if (!is_pressing && zk_now() - oldest->idle_since < GRACE_SECONDS) return;
        TAILQ_REMOVE(&door->idle, oldest, link);
        oldest->state = EVICTED;
        door->present--;
        shutdown(oldest->socket, SHUT_RDWR);
    }
}

static guest *arrive(zk_door *door, struct MHD_Connection *connection)
{
    guest *who = malloc(sizeof *who);
    if (!who) return NULL;
    who->socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    make_room(door);
    become_idle(door, who);
    door->present++;
    return who;
}

static void stand_up(zk_door *door, guest *who)
{
    door->seated--;
    if (--who->party->seated > 0) return;
    LIST_REMOVE(who->party, link);
    free(who->party);
}

static void depart(zk_door *door, guest *who)
{
    if (!who) return;
    if (who->state == IDLE) TAILQ_REMOVE(&door->idle, who, link);
    if (who->state == SEATED) stand_up(door, who);
    door->present -= who->state != EVICTED;
    free(who);
}

void zk_door_notice(zk_door *door, struct MHD_Connection *connection, void **who,
                    enum MHD_ConnectionNotificationCode what)
{
    pthread_mutex_lock(&door->lock);
    if (what == MHD_CONNECTION_NOTIFY_STARTED) {
        door->sockets++;
        door->arrivals++;
        *who = arrive(door, connection);
    } else {
        door->sockets--;
        depart(door, *who);
    }
    pthread_cond_signal(&door->noticed);
    pthread_mutex_unlock(&door->lock);
}

static guest *guest_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

/* Makes it if need be. NULL without memory. */
static party *party_of(zk_door *door, const char *name)
{
    party *found = LIST_FIRST(&door->parties);
    while (found && strcmp(found->name, name) != 0) found = LIST_NEXT(found, link);
    if (found || !(found = calloc(1, sizeof *found + strlen(name) + 1))) return found;
    memcpy(found->name, name, strlen(name) + 1);
    LIST_INSERT_HEAD(&door->parties, found, link);
    return found;
}

zk_seating_outcome zk_door_seat(zk_door *door, struct MHD_Connection *connection, const zk_seating *rule)
{
    guest *who = guest_of(connection);
    pthread_mutex_lock(&door->lock);
    party *own = who && who->state == IDLE && door->seated < rule->most ? party_of(door, rule->party) : NULL;
    const zk_seating_outcome outcome = !own                                ? ZK_ROOM_IS_FULL
                                       : own->seated < rule->most_of_party ? ZK_SEATED
                                                                           : ZK_PARTY_IS_FULL;
    if (outcome == ZK_SEATED) {
        TAILQ_REMOVE(&door->idle, who, link);
        who->state = SEATED;
        who->party = own;
        own->seated++;
        door->seated++;
    }
    pthread_mutex_unlock(&door->lock);
    return outcome;
}

void zk_door_unseat(zk_door *door, struct MHD_Connection *connection)
{
    guest *who = guest_of(connection);
    pthread_mutex_lock(&door->lock);
    if (who && who->state == SEATED) {
        stand_up(door, who);
        become_idle(door, who);
    }
    pthread_mutex_unlock(&door->lock);
}

unsigned zk_door_connections(zk_door *door)
{
    pthread_mutex_lock(&door->lock);
    unsigned present = door->present;
    pthread_mutex_unlock(&door->lock);
    return present;
}

unsigned zk_door_room(const zk_door *door)
{
    return door->room;
}

zk_endpoint zk_door_endpoint(const zk_door *door)
{
    return door->endpoint;
}

/* The daemon must never be left to enforce a limit: 0.9.75 deadlocks when a connection that was added to it
 * is one too many. So they go to it one at a time, and a burst waits in the kernel's backlog. */
static void hand_over(void *context, int socket, const zk_endpoint *peer)
{
    (void)peer;
    zk_door *door = context;
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    const unsigned most_sockets = door->room + 2 * ZK_DOOR_OVERFLOW;
    const double deadline = zk_now() + HAND_OVER_SECONDS;

    pthread_mutex_lock(&door->lock);
    while (door->sockets >= most_sockets && !door->is_shutting)
        if (!zk_cond_wait_until(&door->noticed, &door->lock, deadline)) break;
    bool is_welcome = door->sockets < most_sockets && !door->is_shutting;
    uint64_t arrivals = door->arrivals;
    pthread_mutex_unlock(&door->lock);
    if (!is_welcome || getpeername(socket, (struct sockaddr *)&address, &length) != 0) {
        close(socket);
        return;
    }
    /* It takes the socket either way. */
    if (MHD_add_connection(door->daemon, socket, (struct sockaddr *)&address, length) != MHD_YES) return;

    pthread_mutex_lock(&door->lock);
    while (door->arrivals == arrivals)
        if (!zk_cond_wait_until(&door->noticed, &door->lock, deadline)) break;
    pthread_mutex_unlock(&door->lock);
}

static void stop_accepting(void *door)
{
    event_base_loopbreak(((zk_door *)door)->loop);
}

static void *keep_accepting(void *door)
{
    event_base_dispatch(((zk_door *)door)->loop);
    return NULL;
}

zk_status zk_door_new(zk_door **out, const zk_endpoint *listen, unsigned room, zk_error *err)
{
    *out = NULL;
    zk_door *door = malloc(sizeof *door);
    if (!door) return zk_fail(err, ZK_E_NOMEM, "no memory to listen for HTTP");
    *door = (zk_door){.loop = event_base_new(), .room = room, .lock = PTHREAD_MUTEX_INITIALIZER};
    zk_cond_init(&door->noticed);
    TAILQ_INIT(&door->idle);
    zk_status status =
        door->loop ? zk_wakeup_new(&door->stop, door->loop, stop_accepting, door, err)
                   : zk_fail(err, ZK_E_SYSTEM, "cannot make an event loop: check the limit on open files");
    if (status == ZK_OK) status = zk_listener_new(&door->listener, door->loop, listen, hand_over, door, err);
    if (status != ZK_OK) {
        zk_door_free(door);
        return status;
    }
    door->endpoint = zk_listener_endpoint(door->listener);
    *out = door;
    return ZK_OK;
}

zk_status zk_door_open(zk_door *door, struct MHD_Daemon *daemon, zk_error *err)
{
    door->daemon = daemon;
    zk_status status = zk_thread_start(&door->thread, "http door", keep_accepting, door, err);
    door->is_open = status == ZK_OK;
    return status;
}

void zk_door_shut(zk_door *door)
{
    if (!door || !door->is_open) return;
    pthread_mutex_lock(&door->lock);
    door->is_shutting = true;
    pthread_cond_signal(&door->noticed);
    pthread_mutex_unlock(&door->lock);
    zk_wakeup_signal(door->stop);
    pthread_join(door->thread, NULL);
    door->is_open = false;
}

void zk_door_free(zk_door *door)
{
    if (!door) return;
    zk_listener_free(door->listener);
    zk_wakeup_free(door->stop);
    if (door->loop) event_base_free(door->loop);
    pthread_cond_destroy(&door->noticed);
    pthread_mutex_destroy(&door->lock);
    free(door);
}
