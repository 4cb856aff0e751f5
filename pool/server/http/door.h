/* Accepts connections for the daemon, and shares out the room for them. When it is full, a connection that
 * has no request under way makes way for a new one, so that silent ones keep nobody out. */
#pragma once

#include <microhttpd.h>

#include "net/url.h"

#define ZK_DOOR_OVERFLOW 16 /* connections beyond the room, which are let in only to be told so */

typedef struct zk_door zk_door;

/* Binds. Fails: ZK_E_SETTING; ZK_E_SYSTEM; ZK_E_NOMEM. */
zk_status zk_door_new(zk_door **out, const zk_endpoint *listen, unsigned room, zk_error *err);

/* Accepts on a thread of its own until it is shut. */
zk_status zk_door_open(zk_door *door, struct MHD_Daemon *daemon, zk_error *err);

/* The first is due before the daemon stops, and the second after. Both allow NULL. */
void zk_door_shut(zk_door *door);
void zk_door_free(zk_door *door);

zk_endpoint zk_door_endpoint(const zk_door *door);
unsigned zk_door_room(const zk_door *door);
unsigned zk_door_connections(zk_door *door);

/* For the daemon's MHD_OPTION_NOTIFY_CONNECTION. */
void zk_door_notice(zk_door *door, struct MHD_Connection *connection, void **who,
                    enum MHD_ConnectionNotificationCode what);

/* How many requests may be under way, this one included: of all, which is no more than the room, and of the
 * caller's party, which is at least 1. */
typedef struct {
    unsigned most, most_of_party;
    const char *party;
} zk_seating;

typedef enum { ZK_SEATED, ZK_ROOM_IS_FULL, ZK_PARTY_IS_FULL } zk_seating_outcome;

/* Bracket a request that is worth keeping its connection for. */
zk_seating_outcome zk_door_seat(zk_door *door, struct MHD_Connection *connection, const zk_seating *rule);
void zk_door_unseat(zk_door *door, struct MHD_Connection *connection);
