/* A new store for each test, on the PostgreSQL of $ZKRIG_TEST_POSTGRES or else on SQLite, and short forms of
 * its calls that fail the test on an error. Tests make time pass by reopening the store with periods of 0. */
#pragma once

#include "pool/server/store/benches.h"
#include "pool/server/store/ledger.h"
#include "pool/server/store/tokens.h"
#include "tests/support/test.h"

extern zk_store *store;
extern zk_store_settings settings;

/* The store has the circuits "a" and "b", whose keys are their names. Retries have no pause. */
void store_set_up(void);
void store_tear_down(void);

void reopen(void);
bool on_postgres(void);

/* The settings of a pool that has never been opened. */
zk_store_settings new_pool_settings(void);

/* Runs SQL on the test's database, by a connection of its own. */
void run_sql(const char *sql);

unsigned count_files(const char *shelf);
zk_upload *upload_of(const char *text);

/* Registers a circuit by uploading its key, or by URL. */
zk_store_outcome put_circuit(const char *name, const char *key, const char *url);

/* These give jobs and leases without their strings. */
zk_stored_job submit_as(zk_store_outcome expected, zk_job_order order, const char *witness);
zk_stored_job submit(const char *circuit);
zk_stored_job job_of(const char *id);

/* A worker whose session, process, rig and name are all `name`. `key` and `program` may be NULL. */
void join(const char *name, const char *key, const char *program);
zk_worker_origin origin_of(const char *name);
void leave(const char *name);

zk_stored_lease claim(const char *name);
zk_store_outcome try_claim(const char *name, bool held_only);
zk_store_outcome finish(const char *lease);

/* The session claims its next job, and ends the lease. Gives the job's new state. */
zk_stored_state attempt(const char *session, zk_lease_ending ending, const char *reason);
zk_stored_state end_lease(const char *session, const char *lease, zk_lease_ending ending, const char *reason);

/* The job, once the store has looked into what it waits for. */
zk_stored_job reviewed(const zk_stored_job *job);

zk_store_outcome cancel(const char *id);
zk_sweep_totals sweep(void);
void sweep_files(void);

/* All zero if it has none. */
zk_stored_account account_of(const char *name);

void add_job_tests(TCase *tests);
void add_lease_tests(TCase *tests);
void add_blame_tests(TCase *tests);
void add_generator_tests(TCase *tests);
void add_credit_tests(TCase *tests);
void add_fault_tests(TCase *tests);
void add_group_tests(TCase *tests);
void add_turn_tests(TCase *tests);
void add_total_tests(TCase *tests);
