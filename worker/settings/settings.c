/* Layers the sources, parses what won, and checks the settings against each other. */
#include "worker/settings/settings.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "proofs/groth16/workload.h"
#include "proofs/workloads.h"
#include "worker/settings/sources.h"
#include "worker/settings/values.h"

/* Two ways to make one choice. The one from the stronger origin cancels the other. */
static const struct {
    zk_setting_id one, other;
    bool may_agree; /* both may come from one origin */
} rivals[] = {
    {ZK_SETTING_DEVICES, ZK_SETTING_CPU_ONLY, true},
    {ZK_SETTING_SRS, ZK_SETTING_SRS_URL, true},
    {ZK_SETTING_SRS, ZK_SETTING_PRACTICE_SETUP, false},
    {ZK_SETTING_SRS_URL, ZK_SETTING_PRACTICE_SETUP, false},
    {ZK_SETTING_TARGET, ZK_SETTING_SHARE_SECONDS, false},
    {ZK_SETTING_TLS_CERT, ZK_SETTING_NO_TLS, false},
    {ZK_SETTING_ZKEY, ZK_SETTING_LOG_N, false},
    {ZK_SETTING_ZKEY, ZK_SETTING_WITNESS, false},
    {ZK_SETTING_ZKEY, ZK_SETTING_SAVE, false},
};

static void forget(zk_given *given)
{
    free(given->text);
    *given = (zk_given){0};
}

zk_status zk_settings_offer(zk_settings *settings, const zk_setting *setting, const char *text,
                            zk_origin origin, size_t line, zk_error *err)
{
    zk_given *given = &settings->given[setting - zk_setting_table];
    if (given->origin > origin || !zk_setting_applies(setting, settings->command)) return ZK_OK;
    size_t length = strlen(text);
    if (setting->type != &zk_value_secret) {
        for (; isspace((unsigned char)*text); length--) text++;
        while (length && isspace((unsigned char)text[length - 1])) length--;
    }
    forget(given);
    *given = (zk_given){strndup(text, length), origin, line};
    return given->text ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "out of memory for the settings");
}

/* Puts the flag, the variable or the file and line before the message. */
static zk_status blame(const zk_settings *settings, zk_setting_id id, zk_error *err)
{
    const zk_setting *setting = &zk_setting_table[id];
    const zk_given *given = &settings->given[id];
    if (given->origin == ZK_FROM_FILE)
        zk_error_context(err, "%s:%zu: %s", settings->config, given->line, setting->name);
    else if (given->origin == ZK_FROM_ENVIRONMENT)
        zk_error_context(err, "%s", zk_setting_variable(setting).text);
    else
        zk_error_context(err, "--%s", setting->name);
    return ZK_E_SETTING;
}

const char *zk_settings_text(const zk_settings *settings, zk_setting_id id)
{
    const char *fallback = zk_setting_table[id].fallback;
    const char *text = settings->given[id].text ? settings->given[id].text : fallback;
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

static zk_status parse(zk_settings *settings, zk_setting_id id, zk_error *err)
{
    const zk_setting *setting = &zk_setting_table[id];
    const char *text = zk_settings_text(settings, id);
    if (!text || !zk_setting_applies(setting, settings->command)) return ZK_OK;
    zk_status status = setting->type == &zk_value_secret ? ZK_OK : check_printable(text, err);
    if (status == ZK_OK)
        status = setting->type->parse((char *)settings + setting->offset, text, setting, err);
    return status == ZK_OK ? ZK_OK : blame(settings, id, err);
}

/* Whether the user gave the setting as something other than "auto" or false. */
static bool is_chosen(const zk_settings *settings, zk_setting_id id)
{
    const zk_setting *setting = &zk_setting_table[id];
    const char *text = zk_settings_text(settings, id);
    if (!settings->given[id].text || !text) return false;
    bool on = true;
    return setting->type != &zk_value_switch || setting->type->parse(&on, text, setting, NULL) != ZK_OK || on;
}

static zk_status settle_rivals(zk_settings *settings, zk_error *err)
{
    for (size_t i = 0; i < ZK_COUNT_OF(rivals); i++) {
        if (!is_chosen(settings, rivals[i].one) || !is_chosen(settings, rivals[i].other)) continue;
        zk_given *one = &settings->given[rivals[i].one], *other = &settings->given[rivals[i].other];
        if (one->origin != other->origin) {
            forget(one->origin < other->origin ? one : other);
        } else if (!rivals[i].may_agree) {
            zk_error_set(err, ZK_E_SETTING, "it cannot be used with %s: leave out one of them",
                         zk_setting_table[rivals[i].other].name);
            return blame(settings, rivals[i].one, err);
        }
    }
    return ZK_OK;
}

static zk_status require(const zk_settings *settings, zk_setting_id id, const char *what, zk_error *err)
{
    const zk_setting *setting = &zk_setting_table[id];
    if (settings->given[id].text) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "run needs %s: give -%c %s, set %s, or put %s under pools in a config file", what,
                   setting->letter, setting->placeholder, zk_setting_variable(setting).text, setting->name);
}

static zk_status check_run(const zk_settings *settings, zk_error *err)
{
    if (require(settings, ZK_SETTING_URL, "a pool", err) != ZK_OK ||
        require(settings, ZK_SETTING_USER, "a name for this rig, or your Aleo address", err) != ZK_OK)
        return ZK_E_SETTING;
    if (!settings->tls_fingerprint.is_set || settings->url.is_tls) return ZK_OK;
    zk_error_set(err, ZK_E_SETTING,
                 "the pool's URL has no TLS, so nothing would be checked: write stratum+ssl://%s",
                 zk_endpoint_format(&settings->url).text);
    return blame(settings, ZK_SETTING_TLS_FINGERPRINT, err);
}

static zk_status check_bench(const zk_settings *settings, zk_error *err)
{
    static const zk_setting_id of_groth16[] = {ZK_SETTING_WITNESS, ZK_SETTING_SAVE, ZK_SETTING_ZKEY,
                                               ZK_SETTING_WTNS};
    for (size_t i = 0; i < ZK_COUNT_OF(of_groth16); i++)
        if (settings->given[of_groth16[i]].text && settings->workload != &zk_groth16_workload)
            return zk_fail(err, ZK_E_SETTING, "--%s is not for the workload %s: write zkrig bench groth16",
                           zk_setting_table[of_groth16[i]].name, settings->workload->name);
    if (!settings->zkey != !settings->wtns)
        return zk_fail(err, ZK_E_SETTING, "--zkey and --wtns go together: add --%s FILE",
                       settings->zkey ? "wtns" : "zkey");
    zk_workload_options options = zk_settings_workload_options(settings);
    return zk_workload_check_options(settings->workload, &options, err);
}

static zk_status check_pool(const zk_settings *settings, zk_error *err)
{
    static const zk_setting_id of_jobs[] = {ZK_SETTING_HTTP, ZK_SETTING_STORE, ZK_SETTING_WORKER_TOKEN,
                                            ZK_SETTING_CLIENT_TOKEN};
    if (!settings->data && !settings->puzzle)
        return zk_fail(err, ZK_E_SETTING,
                       "the pool has no work to serve: add --data DIR for proof jobs, or add --puzzle");
    for (size_t i = 0; !settings->data && i < ZK_COUNT_OF(of_jobs); i++) {
        if (!is_chosen(settings, of_jobs[i])) continue;
        zk_error_set(err, ZK_E_SETTING, "it is for proof jobs, which need a folder: add --data DIR");
        return blame(settings, of_jobs[i], err);
    }
    if (settings->no_tls || !settings->tls_cert == !settings->tls_key) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "a certificate and its key go together: add --tls-%s FILE",
                   settings->tls_key ? "cert" : "key");
}

static zk_status check_command(const zk_settings *settings, zk_error *err)
{
    switch (settings->command) {
    case ZK_COMMAND_RUN:
        return check_run(settings, err);
    case ZK_COMMAND_POOL:
        return check_pool(settings, err);
    case ZK_COMMAND_BENCH:
        return check_bench(settings, err);
    default: {
        if (settings->command == ZK_COMMAND_SUBMIT && !settings->pool)
            return zk_fail(err, ZK_E_SETTING, "submit needs a pool: give --pool URL, or set ZKRIG_POOL");
        const zk_command *command = &zk_commands[settings->command];
        if (settings->file_count == command->files || settings->dry_run) return ZK_OK;
        return zk_fail(err, ZK_E_SETTING, "%s needs %zu files, and was given %zu: write zkrig %s%s",
                       command->name, command->files, settings->file_count, command->name, command->usage);
    }
    }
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
    zk_status status = settle_rivals(settings, err);
    for (zk_setting_id id = 0; status == ZK_OK && id < ZK_SETTING_COUNT; id++)
        status = parse(settings, id, err);
    zk_device_choice choice = zk_settings_device_choice(settings);
    if (status == ZK_OK) status = zk_device_choice_check(&choice, err);
    return status == ZK_OK ? check_command(settings, err) : status;
}

static zk_status load(zk_settings *settings, const char *const *arguments, const char *const *environment,
                      zk_error *err)
{
    zk_status status = zk_settings_read_flags(settings, arguments, err);
    if (status == ZK_OK) status = parse(settings, ZK_SETTING_HELP, err);
    if (status == ZK_OK) status = parse(settings, ZK_SETTING_VERSION, err);
    if (status != ZK_OK || settings->help || settings->version) return status;
    if (settings->command == ZK_COMMAND_NONE)
        return zk_fail(err, ZK_E_SETTING, "no command was given: try zkrig demo, or see zkrig --help");
    status = read_sources(settings, environment, err);
    return status == ZK_OK ? resolve(settings, err) : status;
}

zk_status zk_settings_load(zk_settings *settings, const char *const *arguments,
                           const char *const *environment, zk_error *err)
{
    *settings =
        (zk_settings){.command = ZK_COMMAND_NONE, .given = calloc(ZK_SETTING_COUNT, sizeof(zk_given))};
    if (!settings->given) return zk_fail(err, ZK_E_NOMEM, "out of memory for the settings");
    zk_status status = load(settings, arguments, environment, err);
    if (status == ZK_OK || status == ZK_E_NOMEM) return status;
    /* Whatever was wrong with a file or an address, the remedy is to change a setting. */
    if (err) err->status = ZK_E_SETTING;
    return ZK_E_SETTING;
}

void zk_settings_free(zk_settings *settings)
{
    for (size_t id = 0; settings->given && id < ZK_SETTING_COUNT; id++) forget(&settings->given[id]);
    free(settings->given);
    zk_witness_programs_free(&settings->witness_programs);
    *settings = (zk_settings){0};
}

zk_device_choice zk_settings_device_choice(const zk_settings *settings)
{
    return (zk_device_choice){
        .list = settings->devices,
        .cpu_only = settings->cpu_only || settings->command == ZK_COMMAND_POOL,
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

zk_workload_options zk_settings_workload_options(const zk_settings *settings)
{
    bool has_size = zk_settings_text(settings, ZK_SETTING_LOG_N) != NULL;
    return (zk_workload_options){
        .log_n = has_size ? (unsigned)settings->log_n : settings->workload->default_log_n,
        .table = settings->table,
        .natural_order = settings->natural_order,
    };
}
