/* The demo's stand-in for a pool's user: on a thread of its own, it makes a practice circuit, registers its
 * key through the HTTP API, sends jobs one after another and verifies each proof that comes back. */
#pragma once

#include "net/url.h"
#include "runtime/devices.h"

#define ZK_CUSTOMER_LOG_N 12

typedef struct {
    zk_endpoint http;
    zk_host host;
    double seconds; /* after which it sends no job but its first */

    pthread_t thread;
    atomic_bool is_waiting, must_leave;

    /* Once it has left. */
    zk_error error;
    unsigned verified;
    double best_seconds; /* from sending a job to having its proof */
} zk_customer;

/* Needs the first three members to be set, and the rest to be zero. */
zk_status zk_customer_start(zk_customer *customer, zk_error *err);

/* Ends its thread. Fails:  as the customer did, unless it was only interrupted. */
zk_status zk_customer_dismiss(zk_customer *customer, zk_error *err);
