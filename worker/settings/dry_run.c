/* Writes the settings in force as a config file. */
#include "worker/settings/sources.h"
#include "worker/settings/values.h"

static void print_setting(FILE *out, const zk_settings *settings, zk_setting_id id, size_t pool,
                          const char *indent)
{
    const zk_setting *setting = &zk_setting_table[id];
    const char *text = zk_settings_text(settings, id, pool);
    if (!setting->type->print) {
        if (text) fprintf(out, "%s# %s is set, and not shown\n", indent, setting->name);
        return;
    }
    if (!text && !setting->fallback && setting->type != &zk_value_switch) return;
    fprintf(out, "%s%s: ", indent, setting->name);
    if (text || setting->type == &zk_value_switch)
        setting->type->print(out, (const char *)settings + zk_setting_offset(setting, pool), setting);
    else
        fputs(ZK_AUTO, out);

    zk_origin origin = zk_settings_given(settings, id, pool)->origin;
    if (origin == ZK_FROM_FILE) fputs("  # from the file", out);
    if (origin == ZK_FROM_ENVIRONMENT) fprintf(out, "  # from %s", zk_setting_variable(setting).text);
    if (origin == ZK_FROM_FLAG) fprintf(out, "  # from --%s", setting->name);
    fputc('\n', out);
}

static void print_pools(FILE *out, const zk_settings *settings)
{
    for (size_t pool = 0; pool < settings->pool_count; pool++) {
        const char *indent = pool == 0 ? "pools:\n  - " : "  - ";
        for (zk_setting_id id = 0; id < ZK_SETTING_COUNT; id++) {
            const zk_setting *setting = &zk_setting_table[id];
            if (setting->scope != ZK_SCOPE_POOL || !zk_setting_applies(setting, settings->command)) continue;
            print_setting(out, settings, id, pool, indent);
            indent = "    ";
        }
    }
}

void zk_settings_print(FILE *out, const zk_settings *settings)
{
    fprintf(out, "# The settings of: zkrig %s", zk_commands[settings->command].name);
    if (settings->workload) fprintf(out, " %s", settings->workload->name);
    fputs("\nversion: " ZK_CONFIG_VERSION "\n", out);
    print_pools(out, settings);
    for (zk_setting_id id = 0; id < ZK_SETTING_COUNT; id++) {
        const zk_setting *setting = &zk_setting_table[id];
        /* A default is left as a comment where, read back, it would clash with what replaces it. */
        const bool is_replaced = id == ZK_SETTING_SHARE_SECONDS && settings->target;
        if (setting->scope == ZK_SCOPE_FILE && zk_setting_applies(setting, settings->command))
            print_setting(out, settings, id, 0, is_replaced ? "# " : "");
    }
    zk_witness_programs_print(out, &settings->witness_programs);
}
