/* The command line. getopt_long is not used because it takes abbreviations, which every new flag could
 * break. */
#include <string.h>

#include "proofs/workloads.h"
#include "worker/settings/sources.h"
#include "worker/settings/suggest.h"

#define MAX_WORKLOADS 32

static bool is_flag(const char *argument)
{
    return argument[0] == '-' && argument[1];
}

static zk_status read_command(zk_settings *settings, const char *word, zk_error *err)
{
    const char *names[ZK_COMMAND_NONE];
    zk_word_list list = {0};
    for (zk_command_id id = 0; id < ZK_COMMAND_NONE; id++) {
        names[id] = zk_commands[id].name;
        zk_list_add(&list, names[id]);
        if (strcmp(word, names[id]) != 0) continue;
        settings->command = id;
        return ZK_OK;
    }
    const char *likely = zk_likely_word(word, names, ZK_COMMAND_NONE);
    if (likely)
        return zk_fail(err, ZK_E_SETTING, "unknown command \"%s\": did you mean %s?",
                       zk_leading_name(word).text, likely);
    return zk_fail(err, ZK_E_SETTING, "unknown command \"%s\": expected one of %s",
                   zk_leading_name(word).text, list.text);
}

static zk_status read_workload(zk_settings *settings, const char *word, zk_error *err)
{
    zk_status status = zk_workload_named(&settings->workload, word, err);
    if (status == ZK_OK) return ZK_OK;
    const char *names[MAX_WORKLOADS];
    size_t count = 0;
    for (; count < MAX_WORKLOADS && zk_workload_at(count); count++)
        names[count] = zk_workload_at(count)->name;
    const char *likely = zk_likely_word(word, names, count);
    if (!likely) return status;
    return zk_fail(err, ZK_E_SETTING, "unknown workload \"%s\": did you mean %s?", zk_leading_name(word).text,
                   likely);
}

static bool is_given_anywhere(const zk_settings *settings, zk_setting_id id)
{
    for (size_t pool = 0; pool < ZK_MAX_POOL_ENTRIES; pool++)
        if (zk_settings_given(settings, id, pool)->text) return true;
    return false;
}

static zk_status read_operand(zk_settings *settings, const char *word, zk_error *err)
{
    if (settings->command == ZK_COMMAND_NONE) return read_command(settings, word, err);
    if (settings->command == ZK_COMMAND_BENCH && !settings->workload)
        return read_workload(settings, word, err);
    if (settings->file_count < zk_commands[settings->command].files) {
        settings->files[settings->file_count++] = word;
        return ZK_OK;
    }
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++)
        if (is_given_anywhere(settings, id) && !zk_setting_table[id].type->print)
            return zk_fail(err, ZK_E_SETTING,
                           "unexpected argument after --%s: put a password that has spaces in quotes",
                           zk_setting_table[id].name);
    if (strchr(word, '@')) word = strrchr(word, '@'); /* a URL may hold a password */
    return zk_fail(err, ZK_E_SETTING, "unexpected argument \"%s\": see zkrig %s --help",
                   zk_excerpt(word, strlen(word)).text, zk_commands[settings->command].name);
}

static zk_status refuse_unknown(zk_command_id command, const char *flag, zk_error *err)
{
    const char *names[ZK_SETTING_COUNT];
    size_t count = 0;
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++)
        if (zk_setting_applies(&zk_setting_table[id], command)) names[count++] = zk_setting_table[id].name;
    const char *likely = zk_likely_word(flag + strspn(flag, "-"), names, count);
    if (likely) return zk_fail(err, ZK_E_SETTING, "unknown flag %s: did you mean --%s?", flag, likely);
    if (command == ZK_COMMAND_NONE)
        return zk_fail(err, ZK_E_SETTING, "unknown flag %s: see zkrig --help", flag);
    return zk_fail(err, ZK_E_SETTING, "unknown flag %s: see zkrig %s --help", flag,
                   zk_commands[command].name);
}

static zk_status refuse_misplaced(zk_command_id command, const zk_setting *setting, zk_error *err)
{
    const zk_word_list owners = zk_setting_owners(setting);
    if (!owners.text[0])
        return zk_fail(err, ZK_E_SETTING, "--%s takes no command: write zkrig --%s", setting->name,
                       setting->name);
    if (command == ZK_COMMAND_NONE)
        return zk_fail(err, ZK_E_SETTING, "--%s needs a command before it: %s", setting->name, owners.text);
    return zk_fail(err, ZK_E_SETTING, "--%s is not a flag of %s: it belongs to %s", setting->name,
                   zk_commands[command].name, owners.text);
}

static const zk_setting *lettered(char letter)
{
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++)
        if (zk_setting_table[id].letter == letter) return &zk_setting_table[id];
    return NULL;
}

static const zk_setting *spelt(const char *name, size_t length)
{
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++) {
        const char *alias = zk_setting_table[id].alias;
        if (alias && strlen(alias) == length && memcmp(alias, name, length) == 0)
            return &zk_setting_table[id];
    }
    return zk_setting_named(name, length);
}

/* Takes apart --name, --name=VALUE, -x, -xVALUE or -x=VALUE. *value is NULL if none is attached. */
static zk_status split_flag(const zk_setting **setting, const char **value, zk_command_id command,
                            const char *argument, zk_error *err)
{
    bool is_long = argument[1] == '-';
    const char *name = argument + (is_long ? 2 : 1);
    size_t length = strcspn(name, "=");
    *setting = spelt(name, length);
    if (*setting && !is_long) /* -threads is not -t with the value "hreads" */
        return zk_fail(err, ZK_E_SETTING, "unknown flag -%s: did you mean --%s?", (*setting)->name,
                       (*setting)->name);
    if (!is_long) {
        *setting = lettered(name[0]);
        length = 1;
    }
    if (!*setting)
        return refuse_unknown(command, (is_long ? zk_leading_name(argument) : zk_excerpt(argument, 2)).text,
                              err);
    if (!zk_setting_applies(*setting, command)) return refuse_misplaced(command, *setting, err);
    *value = name[length] ? name + length + (name[length] == '=') : NULL;
    return ZK_OK;
}

/* Whether the argument after a flag is its value, and not the next flag. */
static bool is_value(const char *argument)
{
    if (!argument) return false;
    return !is_flag(argument) || (argument[1] != '-' && (argument[2] || !lettered(argument[1])));
}

static zk_command_id command_meant_by(const zk_setting *setting)
{
    if (setting == &zk_setting_table[ZK_SETTING_LIST_DEVICES]) return ZK_COMMAND_DEVICES;
    return setting == &zk_setting_table[ZK_SETTING_BENCHMARK] ? ZK_COMMAND_BENCH : ZK_COMMAND_NONE;
}

/* Moves *rest past the flag and its value. *pool is the one that the latest --url began: flags before the
 * first are for them all. */
static zk_status read_flag(zk_settings *settings, const char *const **rest, size_t *pool, zk_error *err)
{
    const zk_setting *setting = NULL;
    const char *value = NULL;
    zk_status status = split_flag(&setting, &value, settings->command, *(*rest)++, err);
    if (status != ZK_OK) return status;
    if (!value && !setting->placeholder) value = "true";
    if (!value && is_value(**rest)) value = *(*rest)++;
    if (!value)
        return zk_fail(err, ZK_E_SETTING, "--%s needs a value: write --%s=%s", setting->name, setting->name,
                       setting->placeholder);
    if (setting == &zk_setting_table[ZK_SETTING_URL]) *pool = *pool == ZK_EVERY_POOL ? 0 : *pool + 1;
    if (*pool == ZK_MAX_POOL_ENTRIES)
        return zk_fail(err, ZK_E_SETTING, "--url is given too often: expected at most %d pools",
                       ZK_MAX_POOL_ENTRIES);
    if (settings->command == ZK_COMMAND_NONE) settings->command = command_meant_by(setting);
    return zk_settings_offer(settings, setting, value, (zk_setting_source){ZK_FROM_FLAG, .pool = *pool}, err);
}

zk_status zk_settings_read_flags(zk_settings *settings, const char *const *arguments, zk_error *err)
{
    zk_status status = ZK_OK;
    size_t pool = ZK_EVERY_POOL;
    if (*arguments && strcmp(*arguments, "help") == 0) {
        status = zk_settings_offer(settings, &zk_setting_table[ZK_SETTING_HELP], "true",
                                   (zk_setting_source){.origin = ZK_FROM_FLAG}, err);
        arguments++;
    }
    while (status == ZK_OK && *arguments && strcmp(*arguments, "--") != 0)
        status = is_flag(*arguments) ? read_flag(settings, &arguments, &pool, err)
                                     : read_operand(settings, *arguments++, err);
    /* After "--", a file's name may start with a dash. */
    while (status == ZK_OK && *arguments && *++arguments) status = read_operand(settings, *arguments, err);
    return status;
}
