#include "lib/environment.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/sys/text.h"

static const char *value_of(const char *variable)
{
    const char *text = getenv(variable);
    return text && *text && strcasecmp(text, "auto") != 0 ? text : NULL;
}

static zk_status named(const char *variable, zk_status status, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "%s", variable);
    return status;
}

static zk_status refuse(const char *variable, const char *text, const char *expected, zk_error *err)
{
    return zk_fail(err, ZK_E_SETTING, "%s: found \"%s\"; expected %s", variable,
                   zk_excerpt(text, strlen(text)).text, expected);
}

zk_status zk_switch_from_environment(bool *out, const char *variable, zk_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    const char *text = value_of(variable);
    if (!text) return ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *out = i % 2;
        return ZK_OK;
    }
    return refuse(variable, text, "true or false", err);
}

zk_status zk_count_from_environment(uint64_t *out, const char *variable, uint64_t most, zk_error *err)
{
    const char *text = value_of(variable);
    return text ? named(variable, zk_parse_unsigned(out, text, 1, most, err), err) : ZK_OK;
}

static zk_status read_size(uint64_t *out, const char *variable, zk_error *err)
{
    const char *text = value_of(variable);
    if (!text) return ZK_OK;
    zk_status status = named(variable, zk_parse_bytes(out, text, err), err);
    if (status != ZK_OK || *out >= 1 << 20) return status;
    return refuse(variable, text, "a size of 1M or more, with its unit, such as 512M or 8G", err);
}

/* Checks the choice as each name joins it, so that a fault is laid to its own variable. */
static zk_status read_name(const char **out, const zk_device_choice *choice, const char *variable,
                           zk_error *err)
{
    *out = value_of(variable);
    return *out ? named(variable, zk_device_choice_check(choice, err), err) : ZK_OK;
}

zk_status zk_device_choice_from_environment(zk_device_choice *choice, zk_error *err)
{
    const char *given_list = choice->list;
    choice->list = NULL;
    uint64_t threads = choice->threads;
    zk_status status =
        given_list ? ZK_OK : zk_switch_from_environment(&choice->cpu_only, "ZKRIG_CPU_ONLY", err);
    if (status == ZK_OK && !threads)
        status = zk_count_from_environment(&threads, "ZKRIG_THREADS", ZK_MAX_THREADS, err);
    choice->threads = (unsigned)threads;
    choice->memory_setting = choice->max_memory ? ZK_LIMIT_OPTION : ZK_LIMIT_VARIABLE;
    if (status == ZK_OK && !choice->max_memory)
        status = read_size(&choice->max_memory, "ZKRIG_MAX_MEMORY", err);
    if (status == ZK_OK) status = read_name(&choice->cpu_tier, choice, "ZKRIG_CPU_TIER", err);
    choice->list = given_list;
    if (status == ZK_OK && !given_list) status = read_name(&choice->list, choice, "ZKRIG_DEVICES", err);
    return status;
}

zk_status zk_prover_settings_from_environment(zk_prover_settings *out, zk_error *err)
{
    *out = (zk_prover_settings){0};
    bool has_table = false;
    const zk_status status = zk_switch_from_environment(&has_table, "ZKRIG_TABLE", err);
    if (value_of("ZKRIG_TABLE")) out->table = has_table ? ZK_TABLE_AT_ONCE : ZK_TABLE_NEVER;
    return status == ZK_OK ? zk_device_choice_from_environment(&out->devices, err) : status;
}
