#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pool/stratum.h"

#define MAX_REASON 400

/* A line in the making. The stream writes to the two members after it, so a draft is never moved. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length, most;
    bool has_failed;
} draft;

static bool begin(draft *line, const char *method)
{
    *line = (draft){.most = ZK_STRATUM_MAX_LINE};
    line->stream = open_memstream(&line->text, &line->length);
    if (line->stream) fprintf(line->stream, "{\"jsonrpc\":\"2.0\",\"method\":\"%s\",\"params\":{", method);
    return line->stream != NULL;
}

/* A notification has no id. */
static char *end(draft *line, const uint64_t *id)
{
    if (id)
        fprintf(line->stream, "},\"id\":%" PRIu64 "}\n", *id);
    else
        fputs("}}\n", line->stream);
    bool is_whole = !line->has_failed && !ferror(line->stream);
    if (fclose(line->stream) == 0 && is_whole && line->length <= line->most + 1) return line->text;
    free(line->text);
    return NULL;
}

/* Each of these writes `before`, and then its value. */

static void put_text(draft *line, const char *before, const char *text, size_t most)
{
    char *printable = malloc(most + 1);
    char *quoted = malloc(ZK_JSON_QUOTED_SIZE(most));
    if (printable && quoted)
        fprintf(line->stream, "%s%s", before,
                zk_json_quote(quoted, zk_escape(printable, most + 1, text, strlen(text))));
    else
        line->has_failed = true;
    free(quoted);
    free(printable);
}

static void put_id(draft *line, const char *before, const char *id)
{
    put_text(line, before, id, ZK_JOBS_MAX_ID);
}

static void put_number(draft *line, const char *before, uint64_t number)
{
    fprintf(line->stream, "%s%" PRIu64, before, zk_min(number, INT64_MAX));
}

static void put_microseconds(draft *line, const char *before, double seconds)
{
    put_number(line, before, (uint64_t)llround(1e6 * fmax(seconds, 0)));
}

static void put_hash(draft *line, const char *before, const uint8_t hash[ZK_SHA256_BYTES])
{
    char hex[2 * ZK_SHA256_BYTES + 1];
    fprintf(line->stream, "%s\"%s\"", before, zk_hex_encode(hex, hash, ZK_SHA256_BYTES));
}

static const char *separator(size_t index)
{
    return index ? "," : "";
}

char *zk_write_offer(uint64_t id, const zk_jobs_offer *offer)
{
    draft line;
    if (!begin(&line, "jobs.offer")) return NULL;
    put_number(&line, "\"memory\":", offer->memory);
    if (offer->batches.count > 0) {
        put_number(&line, ",\"batches\":{\"count\":", offer->batches.count);
        put_number(&line, ",\"jobs\":", offer->batches.jobs);
        put_number(&line, ",\"bytes\":", offer->batches.bytes);
        fputc('}', line.stream);
    }
    if (offer->takes_attached) fputs(",\"takes_attached\":true", line.stream);
    if (offer->takes_notices) fputs(",\"takes_notices\":true", line.stream);
    fputs(",\"devices\":[", line.stream);
    for (size_t i = 0; i < offer->device_count; i++) {
        put_id(&line, i ? ",{\"id\":" : "{\"id\":", offer->devices[i].id);
        put_text(&line, ",\"name\":", offer->devices[i].name, ZK_JOBS_MAX_NAME);
        put_number(&line, ",\"memory\":", offer->devices[i].memory);
        fputc('}', line.stream);
    }
    fputs("],\"keys\":[", line.stream);
    for (size_t i = 0; i < offer->key_count; i++) put_hash(&line, separator(i), offer->keys[i]);
    fputs("],\"programs\":[", line.stream);
    for (size_t i = 0; i < offer->program_count; i++)
        put_text(&line, separator(i), offer->programs[i], ZK_JOBS_MAX_NAME);
    fputc(']', line.stream);
    if (offer->generator_count > 0) {
        fputs(",\"cached_generators\":[", line.stream);
        for (size_t i = 0; i < offer->generator_count; i++)
            put_hash(&line, separator(i), offer->generators[i]);
        fputc(']', line.stream);
    }
    if (offer->format_count > 0) {
        fputs(",\"generators\":[", line.stream);
        for (size_t i = 0; i < offer->format_count; i++)
            put_text(&line, separator(i), offer->formats[i], ZK_GENERATOR_FORMAT_SIZE - 1);
        fputc(']', line.stream);
    }
    if (offer->system_count > 0) {
        fputs(",\"systems\":[", line.stream);
        for (size_t i = 0; i < offer->system_count; i++)
            put_text(&line, separator(i), offer->systems[i], ZK_SYSTEM_NAME_SIZE - 1);
        fputc(']', line.stream);
    }
    if (offer->identity.rig[0]) {
        put_id(&line, ",\"identity\":{\"rig\":", offer->identity.rig);
        put_number(&line, ",\"slot\":", offer->identity.slot);
        put_id(&line, ",\"process\":", offer->identity.process);
        fputc('}', line.stream);
    }
    return end(&line, &id);
}

char *zk_write_heartbeat(uint64_t id, const zk_jobs_heartbeat *heartbeat)
{
    draft line;
    if (!begin(&line, "jobs.heartbeat")) return NULL;
    fputs("\"leases\":[", line.stream);
    for (size_t i = 0; i < heartbeat->count; i++) put_id(&line, separator(i), heartbeat->leases[i]);
    fputc(']', line.stream);
    return end(&line, &id);
}

char *zk_write_result(uint64_t id, const zk_jobs_result *result)
{
    draft line;
    if (!begin(&line, "jobs.result")) return NULL;
    line.most = ZK_JOBS_MAX_RESULT;
    put_id(&line, "\"lease\":", result->lease);
    fprintf(line.stream, ",\"proof\":%s", result->proof);
    if (result->signals) fprintf(line.stream, ",\"signals\":%s", result->signals);
    if (result->device && *result->device) put_id(&line, ",\"device\":", result->device);
    put_microseconds(&line, ",\"download_us\":", result->download_seconds);
    put_microseconds(&line, ",\"witness_us\":", result->witness_seconds);
    put_microseconds(&line, ",\"prove_us\":", result->prove_seconds);
    return end(&line, &id);
}

char *zk_write_fail(uint64_t id, const zk_jobs_failure *failure)
{
    draft line;
    if (!begin(&line, "jobs.fail")) return NULL;
    put_id(&line, "\"lease\":", failure->lease);
    put_id(&line, ",\"fault\":", zk_jobs_fault_name(failure->fault));
    put_text(&line, ",\"reason\":", failure->reason ? failure->reason : "", MAX_REASON);
    return end(&line, &id);
}

char *zk_write_lease(const zk_jobs_lease *lease)
{
    draft line;
    if (!begin(&line, "jobs.lease")) return NULL;
    put_id(&line, "\"lease\":", lease->lease);
    put_id(&line, ",\"job\":", lease->job);
    put_text(&line, ",\"circuit\":", lease->circuit, ZK_JOBS_MAX_NAME);
    put_text(&line, ",\"system\":", lease->system, ZK_SYSTEM_NAME_SIZE - 1);
    put_hash(&line, ",\"key\":", lease->key);
    put_number(&line, ",\"key_bytes\":", lease->key_bytes);
    if (lease->generator_bytes > 0) {
        put_hash(&line, ",\"generator\":", lease->generator);
        put_number(&line, ",\"generator_bytes\":", lease->generator_bytes);
    }
    put_id(&line, ",\"data\":", lease->is_input ? "input" : "witness");
    put_number(&line, ",\"data_bytes\":", lease->data_bytes);
    if (lease->is_attached) fputs(",\"attached\":true", line.stream);
    return end(&line, NULL);
}

char *zk_write_cancel(const char *lease, const char *reason)
{
    draft line;
    if (!begin(&line, "jobs.cancel")) return NULL;
    put_id(&line, "\"lease\":", lease);
    put_text(&line, ",\"reason\":", reason, MAX_REASON);
    return end(&line, NULL);
}

char *zk_write_recall(const char *lease)
{
    draft line;
    if (!begin(&line, "jobs.recall")) return NULL;
    put_id(&line, "\"lease\":", lease);
    return end(&line, NULL);
}

char *zk_write_bench(const zk_jobs_benching *benching)
{
    draft line;
    if (!begin(&line, "jobs.bench")) return NULL;
    const double seconds = fmin(benching->seconds, ZK_JOBS_LONGEST_BENCH_SECONDS);
    put_number(&line, "\"duration_ms\":", seconds == 0 ? 0 : (uint64_t)fmax(round(1e3 * seconds), 1));
    put_text(&line, ",\"reason\":", benching->reason, MAX_REASON);
    return end(&line, NULL);
}

char *zk_write_strike(const char *reason)
{
    draft line;
    if (!begin(&line, "jobs.strike")) return NULL;
    put_text(&line, "\"reason\":", reason, MAX_REASON);
    return end(&line, NULL);
}

char *zk_write_credit(const zk_jobs_credit *credit)
{
    draft line;
    if (!begin(&line, "jobs.credit")) return NULL;
    put_text(&line, "\"owner\":", credit->owner, ZK_JOBS_MAX_NAME);
    put_number(&line, ",\"jobs\":", credit->jobs);
    put_number(&line, ",\"work\":", credit->work);
    return end(&line, NULL);
}

char *zk_write_forget(const uint8_t sha256[ZK_SHA256_BYTES])
{
    draft line;
    if (!begin(&line, "jobs.forget")) return NULL;
    put_hash(&line, "\"sha256\":", sha256);
    return end(&line, NULL);
}
