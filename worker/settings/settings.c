/* Layers the sources, and parses what won. */
#include "worker/settings/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "proofs/workloads.h"
#include "worker/settings/sources.h"
#include "worker/settings/values.h"

#define GIVEN_COUNT ((size_t)ZK_MAX_POOL_ENTRIES * ZK_SETTING_COUNT + 1) /* with the common password */

/* Two ways to make one choice. The one from the stronger origin cancels the other. */
static const struct {
    zk_setting_id one, other;
    bool may_agree; /* both may come from one origin */
} rivals[] = {
    {ZK_SETTING_DEVICES, ZK_SETTING_CPU_ONLY, true},
    {ZK_SETTING_CPU_ONLY, ZK_SETTING_NO_CPU, false},
    {ZK_SETTING_SRS, ZK_SETTING_SRS_URL, true},
    {ZK_SETTING_SRS, ZK_SETTING_PRACTICE_SETUP, false},
    {ZK_SETTING_SRS_URL, ZK_SETTING_PRACTICE_SETUP, false},
    {ZK_SETTING_TARGET, ZK_SETTING_SHARE_SECONDS, false},
    {ZK_SETTING_TLS_CERT, ZK_SETTING_NO_TLS, false},
    {ZK_SETTING_ZKEY, ZK_SETTING_LOG_N, false},
    {ZK_SETTING_ZKEY, ZK_SETTING_WITNESS, false},
    {ZK_SETTING_ZKEY, ZK_SETTING_SAVE, false},
};

void zk_given_forget(zk_given *given)
{
    free(given->text);
    for (size_t i = 0; i < ZK_COUNT_OF(given->overridden); i++) free(given->overridden[i]);
    *given = (zk_given){0};
}

/* The strongest origin is read first. */
static zk_status keep(zk_given *given, const char *text, size_t length, zk_setting_source source,
                      zk_error *err)
{
    char *copy = strndup(text, length);
    if (!copy) return zk_fail(err, ZK_E_NOMEM, "out of memory for the settings");
    if (given->origin > source.origin) {
        free(given->overridden[source.origin]);
        given->overridden[source.origin] = copy;
    } else {
        zk_given_forget(given);
        *given = (zk_given){copy, source.origin, source.line, .overridden = {0}};
    }
    return ZK_OK;
}

zk_status zk_settings_offer(zk_settings *settings, const zk_setting *setting, const char *text,
                            zk_setting_source source, zk_error *err)
{
    if (!zk_setting_applies(setting, settings->command)) return ZK_OK;
    size_t length = strlen(text);
    if (setting->type != &zk_value_secret) {
        for (; isspace((unsigned char)*text); length--) text++;
        while (length && isspace((unsigned char)text[length - 1])) length--;
    }
    while (length && strchr("\r\n", text[length - 1])) length--; /* a secret that came from a file */
    const zk_setting_id id = (zk_setting_id)(setting - zk_setting_table);
    /* A password that names no pool is the first one's alone. */
    const bool is_first_only = id == ZK_SETTING_PASS && source.pool == ZK_EVERY_POOL;
    const size_t chosen = setting->scope == ZK_SCOPE_POOL && !is_first_only ? source.pool : 0;
    zk_status status =
        is_first_only ? keep(zk_settings_common_pass(settings), text, length, source, err) : ZK_OK;
    for (size_t pool = 0; pool < ZK_MAX_POOL_ENTRIES && status == ZK_OK; pool++)
        if (chosen == pool || chosen == ZK_EVERY_POOL)
            status = keep(zk_settings_given(settings, id, pool), text, length, source, err);
    return status;
}

zk_status zk_settings_blame(const zk_settings *settings, zk_setting_id id, size_t pool, zk_error *err)
{
    const zk_setting *setting = &zk_setting_table[id];
    const zk_given *given = zk_settings_given(settings, id, pool);
    if (given->origin == ZK_FROM_FILE)
        zk_error_context(err, "%s:%zu: %s", settings->config, given->line, setting->name);
    else if (given->origin == ZK_FROM_ENVIRONMENT)
        zk_error_context(err, "%s", zk_setting_variable(setting).text);
    else
        zk_error_context(err, "--%s", setting->name);
    return ZK_E_SETTING;
}

const char *zk_settings_text(const zk_settings *settings, zk_setting_id id, size_t pool)
{
    const char *fallback = zk_setting_table[id].fallback;
    const char *given = zk_settings_given(settings, id, pool)->text, *text = given ? given : fallback;
    return fallback && strcmp(fallback, ZK_AUTO) == 0 && strcasecmp(text, ZK_AUTO) == 0 ? NULL : text;
}

static zk_status check_printable(const char *text, zk_error *err)
{
    if (!*text) return zk_fail(err, ZK_E_SETTING, "the value is empty: give one, or leave the setting out");
    for (; *text; text++)
        if (iscntrl((unsigned char)*text))
            return zk_fail(err, ZK_E_SETTING, "the value holds the control character %s: remove it",
                           zk_excerpt(text, 1).text);
    return ZK_OK;
}

static zk_status parse_for_pool(zk_settings *settings, zk_setting_id id, size_t pool, zk_error *err)
{
    const zk_setting *setting = &zk_setting_table[id];
    const char *text = zk_settings_text(settings, id, pool);
    if (!text || !zk_setting_applies(setting, settings->command)) return ZK_OK;
    zk_status status = setting->type == &zk_value_secret ? ZK_OK : check_printable(text, err);
    if (status == ZK_OK)
        status =
            setting->type->parse((char *)settings + zk_setting_offset(setting, pool), text, setting, err);
    return status == ZK_OK ? ZK_OK : zk_settings_blame(settings, id, pool, err);
}

static zk_status parse(zk_settings *settings, zk_setting_id id, zk_error *err)
{
    const size_t count = zk_setting_table[id].scope == ZK_SCOPE_POOL ? settings->pool_count : 1;
    zk_status status = ZK_OK;
    for (size_t pool = 0; pool < count && status == ZK_OK; pool++)
        status = parse_for_pool(settings, id, pool, err);
    return status;
}

bool zk_settings_is_chosen(const zk_settings *settings, zk_setting_id id)
{
    const zk_setting *setting = &zk_setting_table[id];
    const char *text = zk_settings_text(settings, id, 0);
    if (!settings->given[id].text || !text) return false;
    bool on = true;
    return setting->type != &zk_value_switch || setting->type->parse(&on, text, setting, NULL) != ZK_OK || on;
}

static zk_status settle_rivals(zk_settings *settings, zk_error *err)
{
    for (size_t i = 0; i < ZK_COUNT_OF(rivals); i++) {
        if (!zk_settings_is_chosen(settings, rivals[i].one) ||
            !zk_settings_is_chosen(settings, rivals[i].other))
            continue;
        zk_given *one = &settings->given[rivals[i].one], *other = &settings->given[rivals[i].other];
        if (one->origin != other->origin) {
            zk_given_forget(one->origin < other->origin ? one : other);
        } else if (!rivals[i].may_agree) {
            zk_error_set(err, ZK_E_SETTING, "it cannot be used with %s: leave out one of them",
                         zk_setting_table[rivals[i].other].name);
            return zk_settings_blame(settings, rivals[i].one, 0, err);
        }
    }
    return ZK_OK;
}

/* The pools are those of the strongest source that names any. Entries of the file count with or without
 * their url, which is then missed. */
static void count_pools(zk_settings *settings)
{
    const zk_origin origin = settings->given[ZK_SETTING_URL].origin;
    if (origin <= ZK_FROM_FILE && settings->pool_count > 0) return;
    settings->pool_count = 1;
    while (origin == ZK_FROM_FLAG && settings->pool_count < ZK_MAX_POOL_ENTRIES &&
           zk_settings_given(settings, ZK_SETTING_URL, settings->pool_count)->origin == origin)
        settings->pool_count++;
}

static zk_status read_sources(zk_settings *settings, const char *const *environment, zk_error *err)
{
    zk_status status = zk_settings_read_environment(settings, environment, err);
    if (status == ZK_OK) status = parse(settings, ZK_SETTING_CONFIG, err);
    if (status == ZK_OK && settings->config) status = zk_settings_read_file(settings, settings->config, err);
    return status;
}

static zk_status resolve(zk_settings *settings, zk_error *err)
{
    count_pools(settings);
    zk_settings_bind_secrets(settings);
    zk_status status = settle_rivals(settings, err);
    for (zk_setting_id id = 0; status == ZK_OK && id < ZK_SETTING_COUNT; id++)
        status = parse(settings, id, err);
    zk_device_choice choice = zk_settings_device_choice(settings);
    if (status == ZK_OK) status = zk_device_choice_check(&choice, err);
    return status == ZK_OK ? zk_settings_check(settings, err) : status;
}

static zk_status load(zk_settings *settings, const char *const *arguments, const char *const *environment,
                      zk_error *err)
{
    zk_status status = zk_settings_read_flags(settings, arguments, err);
    for (zk_setting_id id = ZK_SETTING_LIST_DEVICES; status == ZK_OK && id <= ZK_SETTING_HELP; id++)
        status = parse(settings, id, err);
    if (status != ZK_OK || settings->help || settings->version || settings->man || settings->bash_completion)
        return status;
    if (settings->list_devices) settings->command = ZK_COMMAND_DEVICES;
    if (settings->benchmark) settings->command = ZK_COMMAND_BENCH;
    if (settings->command == ZK_COMMAND_BENCH && !settings->workload) settings->workload = zk_workload_at(0);
    if (settings->command == ZK_COMMAND_NONE)
        return zk_fail(err, ZK_E_SETTING, "no command was given: try zkrig demo, or see zkrig --help");
    status = read_sources(settings, environment, err);
    return status == ZK_OK ? resolve(settings, err) : status;
}

zk_status zk_settings_load(zk_settings *settings, const char *const *arguments,
                           const char *const *environment, zk_error *err)
{
    *settings = (zk_settings){
        .command = ZK_COMMAND_NONE,
        .given = calloc(GIVEN_COUNT, sizeof(zk_given)),
        .arguments = arguments,
        .environment = environment,
    };
    if (!settings->given) return zk_fail(err, ZK_E_NOMEM, "out of memory for the settings");
    zk_status status = load(settings, arguments, environment, err);
    if (status == ZK_OK || status == ZK_E_NOMEM) return status;
    /* Whatever was wrong with a file or an address, the remedy is to change a setting. */
    if (err) err->status = ZK_E_SETTING;
    return ZK_E_SETTING;
}

void zk_settings_free(zk_settings *settings)
{
    for (size_t i = 0; settings->given && i < GIVEN_COUNT; i++) zk_given_forget(&settings->given[i]);
    free(settings->given);
    zk_witness_programs_free(&settings->witness_programs);
    *settings = (zk_settings){0};
}

static bool differ(const char *one, const char *other)
{
    return one && other ? strcmp(one, other) != 0 : one != other;
}

bool zk_settings_differ_in_devices(const zk_settings *one, const zk_settings *other)
{
    return differ(one->devices, other->devices) || one->cpu_only != other->cpu_only ||
           one->no_cpu != other->no_cpu;
}

bool zk_settings_differ_for_worker(const zk_settings *one, const zk_settings *other)
{
    if (one->pool_count != other->pool_count) return true;
    for (size_t pool = 0; pool < one->pool_count; pool++) {
        for (zk_setting_id id = 0; id < ZK_SETTING_COUNT; id++) {
            const char *a = zk_settings_text(one, id, pool), *b = zk_settings_text(other, id, pool);
            if (!zk_setting_table[id].is_live && differ(a, b)) return true;
        }
    }
    return !zk_witness_programs_equal(&one->witness_programs, &other->witness_programs);
}

bool zk_settings_api_endpoint(zk_endpoint *out, const zk_settings *settings)
{
    if (!zk_settings_text(settings, ZK_SETTING_HTTP_PORT, 0)) return false;
    *out = (zk_endpoint){.port = (uint16_t)settings->http_port};
    snprintf(out->host, sizeof out->host, "%s", settings->http_host);
    return true;
}

static const char *shared_pass(const zk_settings *settings)
{
    const char *common = zk_settings_common_pass(settings)->text;
    return !settings->share_pass ? NULL : common ? common : settings->pools[0].pass;
}

zk_client_settings zk_settings_client(const zk_settings *settings)
{
    zk_client_settings client = zk_client_defaults();
    for (; client.pool_count < settings->pool_count; client.pool_count++) {
        const zk_pool_entry *entry = &settings->pools[client.pool_count];
        client.pools[client.pool_count] = (zk_upstream){
            .endpoint = entry->url,
            .user = entry->user,
            .password = entry->pass ? entry->pass : shared_pass(settings),
            .allows_cleartext = settings->allow_cleartext,
            .rig_id = settings->rig_id,
            .pin = entry->tls_fingerprint,
            .trusts_any = entry->no_strict_ssl,
            .proxy = entry->proxy,
            .keepalive = entry->keepalive,
        };
    }
    client.retries = (unsigned)settings->retries;
    client.first_retry_seconds = settings->retry_pause;
    client.return_seconds = settings->return_seconds;
    client.connect_seconds = settings->connect_seconds;
    client.reply_seconds = settings->reply_seconds;
    client.job_seconds = settings->job_seconds;
    client.silence_seconds = settings->silence_seconds;
    return client;
}

zk_token_order zk_settings_token_order(const zk_settings *settings)
{
    const zk_given *given = settings->given;
    return (zk_token_order){
        .name = settings->files[1],
        .principal = settings->principal,
        .role = (zk_role)settings->role,
        .terms.max_jobs = given[ZK_SETTING_MAX_JOBS].text ? (const int64_t *)&settings->max_jobs : NULL,
        .terms.max_bytes = given[ZK_SETTING_MAX_BYTES].text ? (const int64_t *)&settings->max_bytes : NULL,
        .terms.may_fetch = given[ZK_SETTING_MAY_FETCH].text ? &settings->may_fetch : NULL,
        .terms.owners = settings->owners,
    };
}

zk_device_choice zk_settings_device_choice(const zk_settings *settings)
{
    return (zk_device_choice){
        .list = settings->devices,
        .cpu_only = settings->cpu_only || settings->command == ZK_COMMAND_POOL,
        .no_cpu = settings->no_cpu,
        .cpu_tier = settings->cpu_tier,
        .threads = (unsigned)settings->threads,
        .max_memory = settings->max_memory,
        .watchdog = settings->watchdog,
        .untested = settings->command == ZK_COMMAND_SELFTEST,
    };
}

zk_request zk_settings_request(const zk_settings *settings)
{
    return (zk_request){.streams = (unsigned)settings->streams, .batch = settings->batch};
}

uint64_t zk_settings_witness_memory(const zk_settings *settings, uint64_t host_budget)
{
    return settings->witness_memory ? settings->witness_memory : zk_min(host_budget / 2, UINT64_C(4) << 30);
}

zk_workload_options zk_settings_workload_options(const zk_settings *settings)
{
    bool has_size = zk_settings_text(settings, ZK_SETTING_LOG_N, 0) != NULL;
    return (zk_workload_options){
        .log_n = has_size ? (unsigned)settings->log_n : settings->workload->default_log_n,
        .columns = settings->columns ? (unsigned)settings->columns : settings->workload->default_columns,
        .table = settings->table,
        .natural_order = settings->natural_order,
    };
}
