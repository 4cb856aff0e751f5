/* A pool with proof jobs that does only what its test says. It writes its lines by hand. */
#pragma once

#include "pool/stratum.h"
#include "tests/jobs/circuits.h"
#include "tests/jobs/web.h"
#include "tests/worker/listener.h"

typedef struct {
    zk_listener stratum;
    zk_web *http;
    zk_message last; /* from the worker */
} zk_scripted_pool;

/* It serves the keys of all the test circuits. */
void zk_scripted_open(zk_scripted_pool *pool);
void zk_scripted_close(zk_scripted_pool *pool);

/* Accepts a worker, hanging up on the last, and logs it in. Gives its first offer. */
const zk_jobs_offer *zk_scripted_log_in(zk_scripted_pool *pool, bool has_puzzle);

/* Waits for a request of this kind, and does not answer it. Offers, heartbeats and shares that come first are
 * accepted, and anything else fails the test. It lasts until the next call. */
const zk_message *zk_scripted_expect(zk_scripted_pool *pool, zk_message_kind kind);

/* Answers that request with true. */
void zk_scripted_accept(zk_scripted_pool *pool);

typedef struct {
    const char *lease;
    const char *job; /* NULL for a new one */
    const zk_test_circuit *circuit;
    zk_web_page data;      /* with no bytes, the circuit's witness */
    const char *input_for; /* if set, the data is input, and this is the circuit's name */
    zk_web_page generator; /* named by the lease if it has bytes */
    bool is_attached;
} zk_scripted_job;

/* The first only replaces the data and the generator, which lets a held download go on. */
void zk_scripted_serve(zk_scripted_pool *pool, zk_scripted_job job);
void zk_scripted_lease(zk_scripted_pool *pool, zk_scripted_job job);

/* Each waits for the end of the lease, checks it and accepts it. */
const zk_jobs_result *zk_scripted_expect_proof(zk_scripted_pool *pool, zk_scripted_job job);
const char *zk_scripted_expect_failure(zk_scripted_pool *pool, const char *lease, zk_jobs_fault fault);
