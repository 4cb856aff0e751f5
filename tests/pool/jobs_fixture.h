/* A whole pool on SQLite, with one circuit, and scripted workers that deliver a proof which snarkjs made. */
#pragma once

#include "pool/jobs.h"
#include "pool/server/pool.h"
#include "tests/pool/server_fixture.h"

#define WORKER_TOKEN "the-workers-token"
#define JOBS_SUBSCRIBE \
    "{'jsonrpc':'2.0','method':'mining.subscribe','params':['test jobs/1','AleoStratum/2.0.0',null],'id':1}"
#define JOBS_AUTHORIZE "{'jsonrpc':'2.0','method':'mining.authorize','params':['%s','%s'],'id':2}"
#define JOBS_REQUEST(method, params) \
    "{'jsonrpc':'2.0','method':'jobs." method "','params':{" params "},'id':7}"
#define JOBS_YES "{'jsonrpc':'2.0','result':true,'id':7}"
#define JOBS_NO(code, text) "{'jsonrpc':'2.0','error':{'code':" #code ",'message':'" text "'},'id':7}"

typedef struct {
    char text[ZK_JOBS_MAX_ID + 1];
} zk_test_id;

typedef struct {
    zk_test_id id, job;
} zk_test_lease;

typedef struct {
    /* May be changed before the start. There is no puzzle and no TLS, and no time-out is short. */
    zk_pool_settings settings;
    zk_credentials credentials;
    zk_pool *pool;
    zk_store *store; /* the test's own way in */
    char key[2 * ZK_SHA256_BYTES + 1];
    char *proof, *wrong_proof, *signals; /* JSON, on one line */
} zk_jobs_fixture;

extern zk_jobs_fixture zk_jobs;

TCase *zk_jobs_case(const char *name);

/* Starts the pool, on the folder of the last if there was one. Whatever needs a pool does so too. */
void zk_jobs_start(void);
void zk_jobs_stop(void);
void zk_jobs_add_puzzle(void);

/* Over HTTP. */
zk_test_id zk_jobs_submit(void);
void zk_jobs_cancel(zk_test_id job);

/* As another server would. The expected signals may be NULL. */
zk_test_id zk_jobs_submit_input(const char *signals);

/* The caller destroys it. */
zk_stored_job zk_jobs_get(zk_test_id job);
void zk_jobs_expect_state(zk_test_id job, zk_stored_state state, unsigned attempts);
size_t zk_jobs_credits(const char *name);

/* Makes every write to the database fail, or work again. */
void zk_jobs_break_store(bool is_broken);

typedef struct {
    unsigned devices;
    bool has_key, has_program, is_small;
    const char *more;          /* members, each with a comma after it; or NULL */
    const char *rig, *process; /* NULL for no identity */
} zk_test_offer;

void zk_jobs_connect(zk_peer *worker);
void zk_jobs_log_in(zk_peer *worker, const char *name);
void zk_jobs_send_offer(zk_peer *worker, zk_test_offer offer);

/* Logs in and offers, and waits until the store lists it. */
void zk_jobs_join(zk_peer *worker, const char *name, zk_test_offer offer);

zk_test_lease zk_jobs_hear_lease(zk_peer *worker);

/* A heartbeat's answer comes next, so the pool has sent nothing else. The lease may be NULL. */
void zk_jobs_beat(zk_peer *worker, const zk_test_lease *lease);

/* The signals may be NULL. */
void zk_jobs_deliver(zk_peer *worker, zk_test_lease lease, const char *proof, const char *signals);
void zk_jobs_fail(zk_peer *worker, zk_test_lease lease, const char *fault);

/* Delivers the right proof, and hears it accepted. */
void zk_jobs_prove(zk_peer *worker, zk_test_lease lease);

TCase *zk_jobs_fault_tests(void);
TCase *zk_jobs_login_tests(void);
