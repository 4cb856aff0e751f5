/* Clients that contend for a worker share it by start-time fair queueing, with work for time. A client's turn
 * begins where its last one ended, or where its rivals' latest began if that is later, and lasts for the work
 * that is leased in it. The client whose last turn ended first goes next, so one that has been idle has saved
 * nothing up. Work that nobody contends for is not counted. */
#pragma once

#include "pool/server/store/state.h"

typedef struct {
    int64_t began, ended; /* its last turn */
    bool is_served;       /* it has a job running */

    /* It goes first whatever it owes: it is not served, and either its job came after its last turn, or that
     * turn is long past. So one large job is not paid for by waiting behind thousands of small ones. */
    bool is_urgent;
} zk_turn;

/* `submitted_at` is of the client's next job. */
zk_turn zk_turn_read(zk_transaction *tx, const char *client, int64_t submitted_at, double patience_seconds);

void zk_turn_take(zk_transaction *tx, const char *client, int64_t begins, int64_t circuit_serial,
                  size_t jobs);
