/* The pool's stratum port: serves puzzles of its own making over AleoStratum/2.0.0 and verifies every share,
 * and connects the workers that take proof jobs to the dispatcher.
 *
 * It runs on the caller's event loop, and every call belongs to that loop's thread. The loop needs no
 * locking (evthread_use_pthreads). Shares are verified on threads of the server's own, which take turns for
 * the compute slots. SIGPIPE is ignored from the first connection on, unless the program handles it. */
#pragma once

#include "core/sys/threads.h"
#include "net/url.h"
#include "pool/server/credentials.h"
#include "proofs/aleo/setup.h"

struct event_base;
typedef struct zk_server zk_server;

/* What a pool with a store adds. All zero for one without. */
typedef struct {
    struct zk_store *store;
    struct zk_dispatcher *dispatcher;
    struct zk_bookkeeper *bookkeeper;
    uint16_t http_port;
    double heartbeat_seconds;
} zk_server_jobs;

typedef struct {
    /* What these point to outlives the server. */
    const zk_aleo_setup *setup; /* NULL for no puzzle */
    zk_device *cpu;
    zk_threads *threads;
    const zk_credentials *credentials; /* NULL for no token and no TLS */
    zk_server_jobs jobs;

    zk_endpoint listen;
    zk_aleo_address address; /* what shares are made for; by default, one whose key nobody knows */
    uint32_t degree;
    /* 0 for the Unix time: stock provers ignore an epoch that is not above their last, even after a restart.
     */
    uint32_t first_epoch;
    double epoch_seconds;
    double repeat_seconds; /* between repeats of the job */

    uint64_t fixed_target; /* 0 to vary the target for each worker, by the next three */
    uint64_t first_target;
    double share_seconds; /* the interval between a worker's shares to aim at */
    double grace_seconds; /* how long a target still counts after it was raised */

    unsigned max_clients;
    unsigned checkers;    /* threads that verify; 0 for one to each compute slot, up to 16 */
    double login_seconds; /* for subscribe, and again for authorize */
    double idle_seconds;  /* between a worker's messages; stretched to fit a long share_seconds */
} zk_server_settings;

typedef struct {
    unsigned workers; /* logged in now */
    uint64_t accepted, stale, duplicate, weak, invalid;
    double credited; /* the sum of the targets that accepted shares were credited at: about their attempts */
    uint32_t epoch;
} zk_server_totals;

/* Everything but the setup, the device and the threads. It listens on loopback, at ZK_DEFAULT_PORT. */
zk_server_settings zk_server_defaults(void);

/* Binds, starts the checkers and logs "listening on HOST:PORT". Clients are served once the loop runs.
 * Needs:  the caller holds no compute slot.
 * Fails:  ZK_E_SETTING; ZK_E_SYSTEM if the address cannot be bound; ZK_E_NOMEM. */
zk_status zk_server_new(zk_server **out, struct event_base *base, const zk_server_settings *settings,
                        zk_error *err);

/* The numeric address that it listens on, with the port that it got and whether it has TLS. */
zk_endpoint zk_server_endpoint(const zk_server *server);

/* For the connections that follow. Needs a server that has TLS.
 * Fails:  as zk_tls_server_new, with no change. */
zk_status zk_server_set_certificate(zk_server *server, const char *certificate, const char *key,
                                    zk_error *err);

/* Safe from any thread. */
zk_server_totals zk_server_get_totals(const zk_server *server);

/* Hangs up on everyone, and waits for the checks that have begun. Needs the event base still alive, and the
 * caller to hold no compute slot. NULL is allowed. */
void zk_server_free(zk_server *server);
