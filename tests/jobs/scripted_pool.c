#include "tests/jobs/scripted_pool.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/sys/file.h"
#include "tests/worker/process.h"

#define HEARTBEAT_MS 50

void zk_scripted_open(zk_scripted_pool *pool)
{
    *pool = (zk_scripted_pool){zk_listener_open(), .http = zk_web_start()};
    for (size_t i = 0; i < ZK_TEST_CIRCUITS; i++) {
        const zk_test_circuit *circuit = zk_test_circuit_at(i);
        zk_web_serve(pool->http, circuit->route, (zk_web_page){circuit->key, .bytes = circuit->key_bytes});
    }
}

void zk_scripted_close(zk_scripted_pool *pool)
{
    zk_message_release(&pool->last);
    zk_web_stop(pool->http);
}

static void answer(zk_scripted_pool *pool, const char *result)
{
    char line[512];
    snprintf(line, sizeof line, "{\"jsonrpc\":\"2.0\",\"result\":%s,\"id\":%" PRIu64 "}\n", result,
             pool->last.id.number);
    zk_listener_send(&pool->stratum, line);
}

void zk_scripted_accept(zk_scripted_pool *pool)
{
    answer(pool, "true");
}

const zk_message *zk_scripted_expect(zk_scripted_pool *pool, zk_message_kind kind)
{
    for (zk_error err;; zk_scripted_accept(pool)) {
        const char *line = zk_listener_expect(&pool->stratum, "\"method\"");
        zk_message_release(&pool->last);
        ZK_ASSERT_OK(zk_message_read(&pool->last, line, strlen(line), &err));
        const zk_message_kind found = pool->last.kind;
        if (found == kind) return &pool->last;
        ck_assert_msg(found == ZK_MESSAGE_OFFER || found == ZK_MESSAGE_HEARTBEAT ||
                          found == ZK_MESSAGE_SUBMIT,
                      "the worker sent %s", line);
    }
}

const zk_jobs_offer *zk_scripted_log_in(zk_scripted_pool *pool, bool has_puzzle)
{
    char terms[256];
    snprintf(terms, sizeof terms, "[null,null,%s,{\"jobs\":1,\"http_port\":%u,\"heartbeat_ms\":%d}]",
             has_puzzle ? "\"" ADDRESS "\"" : "null", zk_web_endpoint(pool->http).port, HEARTBEAT_MS);
    zk_listener_accept(&pool->stratum);
    ZK_ASSERT_CONTAINS(zk_scripted_expect(pool, ZK_MESSAGE_SUBSCRIBE)->agent, " jobs/1");
    answer(pool, terms);
    zk_scripted_expect(pool, ZK_MESSAGE_AUTHORIZE);
    zk_scripted_accept(pool);
    const zk_jobs_offer *offer = zk_scripted_expect(pool, ZK_MESSAGE_OFFER)->offer;
    zk_scripted_accept(pool);
    return offer;
}

static zk_web_page data_of(zk_scripted_job job)
{
    if (job.data.bytes > 0) return job.data;
    job.data.data = job.circuit->witness;
    job.data.bytes = job.circuit->witness_bytes;
    return job.data;
}

static const char *name_generator(char hex[2 * ZK_SHA256_BYTES + 1], zk_web_page generator)
{
    zk_error err;
    uint8_t hash[ZK_SHA256_BYTES];
    ZK_ASSERT_OK(zk_sha256(hash, generator.data, generator.bytes, &err));
    return zk_hex_encode(hex, hash, sizeof hash);
}

void zk_scripted_serve(zk_scripted_pool *pool, zk_scripted_job job)
{
    char path[128], hex[2 * ZK_SHA256_BYTES + 1];
    snprintf(path, sizeof path, "/v1/leases/%s/witness", job.lease);
    zk_web_serve(pool->http, path, data_of(job));
    if (job.generator.bytes == 0) return;
    snprintf(path, sizeof path, "/v1/generators/%s", name_generator(hex, job.generator));
    zk_web_serve(pool->http, path, job.generator);
}

void zk_scripted_lease(zk_scripted_pool *pool, zk_scripted_job job)
{
    char line[1024], numbered[64], generator[256] = "", hex[2 * ZK_SHA256_BYTES + 1];
    static unsigned jobs;
    snprintf(numbered, sizeof numbered, "job%u", ++jobs);
    zk_scripted_serve(pool, job);
    if (job.generator.bytes > 0)
        snprintf(generator, sizeof generator, ",\"generator\":\"%s\",\"generator_bytes\":%zu",
                 name_generator(hex, job.generator), job.generator.bytes);
    snprintf(line, sizeof line,
             "{\"jsonrpc\":\"2.0\",\"method\":\"jobs.lease\",\"params\":{\"lease\":\"%s\",\"job\":\"%s\","
             "\"circuit\":\"%s\",\"key\":\"%s\",\"key_bytes\":%zu,\"data\":\"%s\",\"data_bytes\":%zu%s%s}}\n",
             job.lease, job.job ? job.job : numbered, job.input_for ? job.input_for : "practice",
             job.circuit->hex, job.circuit->key_bytes, job.input_for ? "input" : "witness",
             data_of(job).bytes, generator, job.is_attached ? ",\"attached\":true" : "");
    zk_listener_send(&pool->stratum, line);
    if (job.is_attached) ck_assert(zk_write_all(pool->stratum.peer, data_of(job).data, data_of(job).bytes));
}

const zk_jobs_result *zk_scripted_expect_proof(zk_scripted_pool *pool, zk_scripted_job job)
{
    const zk_jobs_result *result = &zk_scripted_expect(pool, ZK_MESSAGE_RESULT)->result;
    ck_assert_str_eq(result->lease, job.lease);
    ck_assert(zk_test_circuit_accepts_json(job.circuit, result->proof));
    zk_scripted_accept(pool);
    return result;
}

const char *zk_scripted_expect_failure(zk_scripted_pool *pool, const char *lease, zk_jobs_fault fault)
{
    const zk_jobs_failure *failure = &zk_scripted_expect(pool, ZK_MESSAGE_FAIL)->failure;
    ck_assert_str_eq(failure->lease, lease);
    ck_assert_msg(failure->fault == fault, "%s: %s", zk_jobs_fault_name(failure->fault), failure->reason);
    zk_scripted_accept(pool);
    return failure->reason;
}
