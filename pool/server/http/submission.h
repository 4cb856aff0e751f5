/* The steps of taking a job, alone or as one part of a batch. Those that give false have refused it. */
#pragma once

#include "pool/server/http/exchange.h"

typedef struct zk_job_submission {
    zk_job_order job;
    zk_stored_circuit circuit;
    const zk_system *system;
    double wait_seconds;
    char *signals; /* as JSON; NULL while they are not known */
    char *fixed;   /* likewise, those that an input fixes */
} zk_job_submission;

/* Before the body: makes exchange->submission from the query and the headers. */
bool zk_submission_read(zk_exchange *exchange, bool may_be_input);

/* Checks the exchange's sealed body, and may put a clean copy in its place. Gives the entry for the store,
 * which points into the submission. */
bool zk_submission_check(zk_job_entry *out, zk_job_submission *order, zk_exchange *exchange);

/* Once the store has set its outcome: gives whether the entry has its job. */
bool zk_submission_conclude(const zk_job_entry *entry, zk_exchange *exchange);
