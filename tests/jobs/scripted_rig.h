/* zkrig run, logged in to a scripted pool: the fixture of each suite that includes this. No lease's id, which
 * starts with "lease-", and no private value, which is 271828, may reach the log. */
#pragma once

#include <signal.h>
#include <stdio.h>

#include "tests/jobs/scripted_pool.h"
#include "tests/worker/process.h"

static zk_scripted_pool pool;
static zk_process worker;
static zk_listener mirror;
static const zk_test_circuit *small, *other, *large;

static inline void set_up(void)
{
    zk_scripted_open(&pool);
    mirror = zk_listener_open();
    small = zk_test_circuit_at(0), other = zk_test_circuit_at(1), large = zk_test_circuit_at(2);
}

static inline void tear_down(void)
{
    zk_scripted_close(&pool);
    ck_assert(!strstr(worker.log, SECRET) && !strstr(worker.log, "lease-") && !strstr(worker.log, "271828"));
}

static inline void launch(const char *const *flags)
{
    const char *arguments[32] = {"run",          "-o",   pool.stratum.endpoint, "-u", "rig 7",
                                 "-p",           SECRET, "--threads",           "2",  "--srs-url",
                                 mirror.http_url};
    size_t count = 0;
    while (arguments[count]) count++;
    while (*flags) arguments[count++] = *flags++;
    zk_process_start(&worker, arguments);
}

static inline const zk_jobs_offer *start(const char *const *flags)
{
    launch(flags);
    return zk_scripted_log_in(&pool, false);
}

/* Gives the last status line. */
static inline const char *stop(void)
{
    zk_process_stop(&worker, SIGTERM);
    return zk_process_last_line(&worker, "proofs/min (");
}

static inline const zk_jobs_result *prove(zk_scripted_job job)
{
    zk_scripted_lease(&pool, job);
    return zk_scripted_expect_proof(&pool, job);
}

static inline const char *fail_with(zk_scripted_job job, zk_jobs_fault fault)
{
    zk_scripted_lease(&pool, job);
    return zk_scripted_expect_failure(&pool, job.lease, fault);
}

static inline void await_heartbeat_of(size_t leases)
{
    for (bool has_come = false; !has_come; zk_scripted_accept(&pool))
        has_come = zk_scripted_expect(&pool, ZK_MESSAGE_HEARTBEAT)->heartbeat.count == leases;
}

static inline void notify(const char *method, const char *members)
{
    char line[256];
    snprintf(line, sizeof line, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":{%s}}\n", method, members);
    zk_listener_send(&pool.stratum, line);
}

static inline void forget(const uint8_t sha256[ZK_SHA256_BYTES])
{
    char hex[2 * ZK_SHA256_BYTES + 1], members[128];
    snprintf(members, sizeof members, "\"sha256\":\"%s\"", zk_hex_encode(hex, sha256, ZK_SHA256_BYTES));
    notify("jobs.forget", members);
}

static inline const zk_jobs_offer *next_offer(void)
{
    const zk_jobs_offer *offer = zk_scripted_expect(&pool, ZK_MESSAGE_OFFER)->offer;
    zk_scripted_accept(&pool);
    return offer;
}
