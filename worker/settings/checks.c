/* What each command needs of its settings taken together. */
#include <inttypes.h>
#include <string.h>

#include "pool/client/api.h"
#include "proofs/aleo/miner.h"
#include "proofs/groth16/practice.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/prover/practice_files.h"
#include "proofs/workloads.h"
#include "worker/settings/sources.h"

#define DEGREES_TO_COOL 10

static zk_status require(const zk_settings *settings, zk_setting_id id, const char *what, zk_error *err)
{
    const zk_setting *setting = &zk_setting_table[id];
    for (size_t pool = 0; pool < settings->pool_count; pool++)
        if (zk_settings_given(settings, id, pool)->text) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING,
                   "%s needs %s: give -%c %s, set %s, or put %s under pools in a config file",
                   zk_commands[settings->command].name, what, setting->letter, setting->placeholder,
                   zk_setting_variable(setting).text, setting->name);
}

/* A pool without a user takes the first that is given. A password is never lent: it is that pool's secret. */
static zk_status check_entry(zk_settings *settings, size_t pool, zk_error *err)
{
    zk_pool_entry *entry = &settings->pools[pool];
    if (!entry->url.host[0])
        return zk_fail(err, ZK_E_SETTING, "%s: pool %zu has no url: add one, or remove the entry",
                       settings->config, pool + 1);
    for (size_t other = 0; !entry->user; other++) entry->user = settings->pools[other].user;
    entry->url.is_tls |= entry->tls;
    if (!entry->tls_fingerprint.is_set || entry->url.is_tls) return ZK_OK;
    zk_error_set(err, ZK_E_SETTING,
                 "the pool's URL has no TLS, so nothing would be checked: write stratum+ssl://%s",
                 zk_endpoint_format(&entry->url).text);
    return zk_settings_blame(settings, ZK_SETTING_TLS_FINGERPRINT, pool, err);
}

static zk_status check_temperatures(zk_settings *settings, zk_error *err)
{
    const zk_per_gpu *stop = &settings->tstop, given = settings->tstart;
    if (given.count > 0 && stop->count == 0)
        return zk_fail(err, ZK_E_SETTING, "nothing would ever be paused: add --tstop");
    if (given.count > 1 && stop->count > 1 && given.count != stop->count)
        return zk_fail(err, ZK_E_SETTING, "it has %zu values, but tstop has %zu", given.count, stop->count);
    settings->tstart.count = zk_max(given.count, stop->count);
    for (size_t i = 0; i < settings->tstart.count; i++) {
        const uint64_t high = zk_value_of_gpu(stop, i), low = zk_value_of_gpu(&given, i);
        if (high && low >= high)
            return zk_fail(err, ZK_E_SETTING,
                           "found %" PRIu64 "; expected less than tstop, which is %" PRIu64, low, high);
        settings->tstart.values[i] = low || !high ? low : high - DEGREES_TO_COOL;
    }
    return ZK_OK;
}

static zk_status check_pools(zk_settings *settings, zk_error *err)
{
    if (settings->command == ZK_COMMAND_DOCTOR && settings->pool_count == 1 &&
        !settings->pools[0].url.host[0]) {
        settings->pool_count = 0;
        return ZK_OK;
    }
    if (require(settings, ZK_SETTING_URL, "a pool", err) != ZK_OK ||
        require(settings, ZK_SETTING_USER, "a name for this rig, or your Aleo address", err) != ZK_OK)
        return ZK_E_SETTING;
    for (size_t pool = 0; pool < settings->pool_count; pool++)
        if (check_entry(settings, pool, err) != ZK_OK) return ZK_E_SETTING;
    const zk_client_settings client = zk_settings_client(settings);
    return zk_client_settings_check(&client, err);
}

static zk_status check_run(zk_settings *settings, zk_error *err)
{
    if (check_pools(settings, err) != ZK_OK) return ZK_E_SETTING;
    if (check_temperatures(settings, err) != ZK_OK)
        return zk_settings_blame(settings, ZK_SETTING_TSTART, 0, err);
    if (!settings->http_no_restricted || settings->http_access_token) return ZK_OK;
    zk_error_set(err, ZK_E_SETTING, "anyone could then stop the worker: add --http-access-token");
    return zk_settings_blame(settings, ZK_SETTING_HTTP_NO_RESTRICTED, 0, err);
}

static zk_status check_bench(const zk_settings *settings, zk_error *err)
{
    static const zk_setting_id of_groth16[] = {ZK_SETTING_SAVE, ZK_SETTING_ZKEY, ZK_SETTING_WTNS};
    if (settings->given[ZK_SETTING_WITNESS].text && !zk_groth16_workload_curve(settings->workload) &&
        settings->workload != &zk_halo2_commit_workload)
        return zk_fail(err, ZK_E_SETTING,
                       "--witness is not for the workload %s, only for groth16 and halo2-commit",
                       settings->workload->name);
    for (size_t i = 0; i < ZK_COUNT_OF(of_groth16); i++)
        if (settings->given[of_groth16[i]].text && !zk_groth16_workload_curve(settings->workload) &&
            (of_groth16[i] != ZK_SETTING_SAVE || settings->workload != &zk_halo2_workload))
            return zk_fail(err, ZK_E_SETTING, "--%s is not for the workload %s: write zkrig bench groth16",
                           zk_setting_table[of_groth16[i]].name, settings->workload->name);
    if (settings->tune && settings->workload != &zk_aleo_workload)
        return zk_fail(err, ZK_E_SETTING, "--tune is not for the workload %s, only for aleo",
                       settings->workload->name);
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
        if (!zk_settings_is_chosen(settings, of_jobs[i])) continue;
        zk_error_set(err, ZK_E_SETTING, "it is for proof jobs, which need a folder: add --data DIR");
        return zk_settings_blame(settings, of_jobs[i], 0, err);
    }
    if (settings->no_tls || !settings->tls_cert == !settings->tls_key) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "a certificate and its key go together: add --tls-%s FILE",
                   settings->tls_key ? "cert" : "key");
}

static zk_status check_submit(const zk_settings *settings, zk_error *err)
{
    if (!settings->pool)
        return zk_fail(err, ZK_E_SETTING, "submit needs a pool: give --pool URL, or set ZKRIG_POOL");
    if (settings->wasm && settings->graph)
        return zk_fail(err, ZK_E_SETTING,
                       "a circuit has one witness generator: give --wasm or --graph, not both");
    if (settings->allow_cleartext || zk_api_url_is_private(settings->pool)) return ZK_OK;
    zk_error_set(err, ZK_E_SETTING,
                 "the witness and any token would cross the network in the clear: write https://, or add "
                 "--allow-cleartext");
    return zk_settings_blame(settings, ZK_SETTING_POOL, 0, err);
}

static zk_status check_files(const zk_settings *settings, zk_error *err)
{
    const zk_command *command = &zk_commands[settings->command];
    if (settings->file_count == command->files || settings->dry_run) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "%s needs %zu files, and was given %zu: write zkrig %s%s",
                   command->name, command->files, settings->file_count, command->name, command->usage);
}

static zk_status require_data(const zk_settings *settings, zk_error *err)
{
    if (settings->data) return ZK_OK;
    return zk_fail(err, ZK_E_SETTING, "%s needs the pool's folder: give --data DIR, or the pool's --config",
                   zk_commands[settings->command].name);
}

static zk_status check_backup(const zk_settings *settings, zk_error *err)
{
    const zk_command *command = &zk_commands[settings->command];
    const char *folder = settings->files[0];
    if (folder ? !*folder || strcmp(folder, "-") == 0 : !settings->dry_run)
        return zk_fail(err, ZK_E_SETTING,
                       "%s needs the name of a backup, which is a folder: write zkrig %s%s", command->name,
                       command->name, command->usage);
    return require_data(settings, err);
}

static zk_status check_token_flags(const zk_settings *settings, zk_error *err)
{
    const bool is_adding = settings->token_action == ZK_TOKEN_ADD;
    if (is_adding && !settings->given[ZK_SETTING_ROLE].text)
        return zk_fail(err, ZK_E_SETTING,
                       "a token needs a role: add --role client, worker, monitor or admin");
    for (zk_setting_id id = ZK_SETTING_ROLE; id <= ZK_SETTING_OWNERS; id++) {
        const bool fits = is_adding && (id < ZK_SETTING_MAX_JOBS || settings->role == ZK_ROLE_CLIENT);
        if (settings->given[id].text && !fits)
            return zk_fail(err, ZK_E_SETTING, "--%s is only for %s: leave it out", zk_setting_table[id].name,
                           is_adding ? "the role client" : "token add");
    }
    return is_adding ? zk_principal_check(settings->files[1], "the token's name", err) : ZK_OK;
}

static zk_status check_token(zk_settings *settings, zk_error *err)
{
    zk_token_action action = 0;
    const char *word = settings->file_count > 0 ? settings->files[0] : "";
    while (action < ZK_TOKEN_ACTIONS && strcmp(word, zk_token_actions[action]) != 0) action++;
    if (action == ZK_TOKEN_ACTIONS || settings->file_count != (action == ZK_TOKEN_LIST ? 1 : 2))
        return zk_fail(
            err, ZK_E_SETTING,
            "expected zkrig token add NAME --role ROLE, zkrig token list, or zkrig token revoke NAME");
    settings->token_action = action;
    return check_token_flags(settings, err) == ZK_OK ? require_data(settings, err) : ZK_E_SETTING;
}

zk_status zk_settings_check(zk_settings *settings, zk_error *err)
{
    switch (settings->command) {
    case ZK_COMMAND_RUN:
    case ZK_COMMAND_DOCTOR:
        return check_run(settings, err);
    case ZK_COMMAND_POOL:
        return check_pool(settings, err);
    case ZK_COMMAND_BENCH:
        return check_bench(settings, err);
    case ZK_COMMAND_SUBMIT:
        return check_submit(settings, err) == ZK_OK ? check_files(settings, err) : ZK_E_SETTING;
    case ZK_COMMAND_TOKEN:
        return check_token(settings, err);
    case ZK_COMMAND_BACKUP:
    case ZK_COMMAND_RESTORE:
        return check_backup(settings, err);
    default:
        return check_files(settings, err);
    }
}
