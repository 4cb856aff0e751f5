/* Lines are laid out byte for byte as the stock pool and prover lay them out. */
#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "pool/stratum.h"

#define REQUEST(method, params) \
    "{\"jsonrpc\":\"2.0\",\"method\":\"" method "\",\"params\":[" params "],\"id\":%" PRIu64 "}\n"
#define NOTIFICATION(method, params) \
    "{\"jsonrpc\":\"2.0\",\"method\":\"" method "\",\"params\":[" params "]}\n"
#define REPLY(body) "{\"jsonrpc\":\"2.0\"," body ",\"id\":%s}\n"

typedef struct {
    char text[ZK_JSON_QUOTED_SIZE(ZK_STRATUM_MAX_ID)];
} id_text;

static id_text format_id(const zk_request_id *id)
{
    id_text out;
    if (id->is_text)
        zk_json_quote(out.text, id->text);
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, id->number);
    return out;
}

ZK_PRINTF(2, 3) static void print(zk_line *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    out->length =
        zk_min((size_t)vsnprintf(out->text, sizeof out->text, format, arguments), sizeof out->text - 1);
    va_end(arguments);
}

void zk_write_subscribe(zk_line *out, uint64_t id)
{
    print(out, REQUEST("mining.subscribe", "\"zkrig/" ZK_VERSION "\",\"" ZK_STRATUM_VERSION "\",null"), id);
}

void zk_write_subscribe_for_jobs(zk_line *out, uint64_t id)
{
    print(out,
          REQUEST("mining.subscribe",
                  "\"zkrig/" ZK_VERSION " " ZK_JOBS_AGENT_WORD "\",\"" ZK_STRATUM_VERSION "\",null"),
          id);
}

void zk_write_authorize(zk_line *out, uint64_t id, const char *user, const char *password)
{
    char quoted_user[ZK_JSON_QUOTED_SIZE(ZK_STRATUM_MAX_LOGIN)];
    char quoted_password[ZK_JSON_QUOTED_SIZE(ZK_STRATUM_MAX_LOGIN)];
    print(out, REQUEST("mining.authorize", "%s,%s"), zk_json_quote(quoted_user, user),
          zk_json_quote(quoted_password, password), id);
}

void zk_write_submit(zk_line *out, uint64_t id, const char *user, const char *job_id,
                     const zk_aleo_share *share)
{
    char quoted_user[ZK_JSON_QUOTED_SIZE(ZK_STRATUM_MAX_LOGIN)];
    char quoted_job_id[ZK_JSON_QUOTED_SIZE(ZK_STRATUM_MAX_JOB_ID)];
    uint64_t nonce = htole64(share->nonce);
    char nonce_hex[2 * sizeof nonce + 1];
    char commitment_hex[2 * sizeof share->commitment + 1];
    char proof_hex[2 * sizeof share->proof + 1];
    print(out, REQUEST("mining.submit", "%s,%s,\"%s\",\"%s\",\"%s\""), zk_json_quote(quoted_user, user),
          zk_json_quote(quoted_job_id, job_id), zk_hex_encode(nonce_hex, &nonce, sizeof nonce),
          zk_hex_encode(commitment_hex, share->commitment, sizeof share->commitment),
          zk_hex_encode(proof_hex, share->proof, sizeof share->proof), id);
}

void zk_write_subscription(zk_line *out, const zk_request_id *id, const zk_aleo_address *pool)
{
    char address[ZK_ALEO_ADDRESS_LENGTH + 1];
    zk_aleo_address_format(address, pool);
    print(out, REPLY("\"result\":[null,null,\"%s\"]"), address, format_id(id).text);
}

void zk_write_terms(zk_line *out, const zk_request_id *id, const zk_aleo_address *pool,
                    const zk_jobs_terms *terms)
{
    char address[ZK_ALEO_ADDRESS_LENGTH + 1];
    char quoted[ZK_JSON_QUOTED_SIZE(ZK_ALEO_ADDRESS_LENGTH)] = "null";
    if (pool) {
        zk_aleo_address_format(address, pool);
        zk_json_quote(quoted, address);
    }
    if (terms->refusal)
        print(out, REPLY("\"result\":[null,null,%s,{\"jobs\":%d,\"refusal\":\"%s\"}]"), quoted,
              ZK_JOBS_VERSION, terms->refusal, format_id(id).text);
    else
        print(out, REPLY("\"result\":[null,null,%s,{\"jobs\":%d,\"http_port\":%u,\"heartbeat_ms\":%.0f}]"),
              quoted, ZK_JOBS_VERSION, terms->http_port, ceil(1e3 * terms->heartbeat_seconds),
              format_id(id).text);
}

void zk_write_success(zk_line *out, const zk_request_id *id)
{
    print(out, REPLY("\"result\":true"), format_id(id).text);
}

void zk_write_refusal(zk_line *out, const zk_request_id *id, int code, const char *text)
{
    print(out, REPLY("\"error\":{\"code\":%d,\"message\":\"%s\"}"), code, text, format_id(id).text);
}

void zk_write_set_target(zk_line *out, uint64_t target)
{
    print(out, NOTIFICATION("mining.set_target", "%" PRIu64), target);
}

void zk_write_notify(zk_line *out, const zk_aleo_challenge *challenge)
{
    uint32_t epoch = htole32(challenge->epoch);
    uint8_t bytes[ZK_ALEO_CHALLENGE_BYTES];
    zk_aleo_challenge_encode(bytes, challenge);
    char job_id[2 * sizeof epoch + 1];
    char hex[2 * sizeof bytes + 1];
    print(out, NOTIFICATION("mining.notify", "\"%s\",\"%s\",null,true"),
          zk_hex_encode(job_id, &epoch, sizeof epoch), zk_hex_encode(hex, bytes, sizeof bytes));
}
