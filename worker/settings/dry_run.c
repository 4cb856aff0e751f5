/* Writes the settings in force as a config file. */
#include "worker/settings/sources.h"
#include "worker/settings/values.h"

static void print_setting(FILE *out, const zk_settings *settings, zk_setting_id id, const char *indent)
{
    const zk_setting *setting = &zk_setting_table[id];
    const char *text = zk_settings_text(settings, id);
    if (!setting->type->print) {
        if (text) fprintf(out, "%s# %s is set, and not shown\n", indent, setting->name);
        return;
    }
    if (!text && !setting->fallback && setting->type != &zk_value_switch) return;
    fprintf(out, "%s%s: ", indent, setting->name);
    if (text || setting->type == &zk_value_switch)
        setting->type->print(out, (const char *)settings + setting->offset);
    else
        fputs(ZK_AUTO, out);

    zk_origin origin = settings->given[id].origin;
    if (origin == ZK_FROM_FILE) fputs("  # from the file", out);
    if (origin == ZK_FROM_ENVIRONMENT) fprintf(out, "  # from %s", zk_setting_variable(setting).text);
    if (origin == ZK_FROM_FLAG) fprintf(out, "  # from --%s", setting->name);
    fputc('\n', out);
}

/* A default is left as a comment where, read back, it would clash with the setting that replaces it. */
static const char *indent_of(const zk_settings *settings, zk_setting_id id)
{
    bool is_submit = settings->command == ZK_COMMAND_SUBMIT;
    if (id == (is_submit ? ZK_SETTING_TLS_FINGERPRINT : ZK_SETTING_URL)) return "pools:\n  - ";
    if (zk_setting_table[id].scope == ZK_SCOPE_POOL) return "    ";
    return id == ZK_SETTING_SHARE_SECONDS && settings->target ? "# " : "";
}

void zk_settings_print(FILE *out, const zk_settings *settings)
{
    fprintf(out, "# The settings of: zkrig %s", zk_commands[settings->command].name);
    if (settings->workload) fprintf(out, " %s", settings->workload->name);
    fputs("\nversion: " ZK_CONFIG_VERSION "\n", out);
    for (zk_setting_id id = 0; id < ZK_SETTING_COUNT; id++) {
        const zk_setting *setting = &zk_setting_table[id];
        bool has_key = setting->scope == ZK_SCOPE_FILE || setting->scope == ZK_SCOPE_POOL;
        if (has_key && zk_setting_applies(setting, settings->command))
            print_setting(out, settings, id, indent_of(settings, id));
    }
    zk_witness_programs_print(out, &settings->witness_programs);
}
