/* Completions for bash, made from the tables. Where they offer nothing, bash offers file names. */
#include <string.h>

#include "proofs/workloads.h"
#include "worker/settings/table.h"

static void put_values_of(FILE *out, const zk_setting *setting)
{
    fputs("    ", out);
    if (setting->letter) fprintf(out, "-%c | ", setting->letter);
    fprintf(out, "--%s) ", setting->name);
    if (setting->choices) {
        fputs("words='", out);
        for (const char *const *choice = setting->choices; *choice; choice++) fprintf(out, " %s", *choice);
        fputs("' ;;\n", out);
    } else {
        const bool is_path =
            strcmp(setting->placeholder, "FILE") == 0 || strcmp(setting->placeholder, "DIR") == 0;
        fputs(is_path ? "return ;;\n" : "compopt +o default 2>/dev/null; return ;;\n", out);
    }
}

static void put_words_of(FILE *out, zk_command_id command)
{
    fprintf(out, "        %s) words='", command == ZK_COMMAND_NONE ? "*" : zk_commands[command].name);
    for (size_t id = 0; command == ZK_COMMAND_NONE && id < ZK_COMMAND_NONE; id++)
        fprintf(out, " %s", zk_commands[id].name);
    for (size_t i = 0; command == ZK_COMMAND_BENCH && zk_workload_at(i); i++)
        fprintf(out, " %s", zk_workload_at(i)->name);
    for (size_t i = 0; command == ZK_COMMAND_TOKEN && i < ZK_TOKEN_ACTIONS; i++)
        fprintf(out, " %s", zk_token_actions[i]);
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++)
        if (zk_setting_applies(&zk_setting_table[id], command))
            fprintf(out, " --%s", zk_setting_table[id].name);
    const bool takes_files =
        command != ZK_COMMAND_NONE && command != ZK_COMMAND_TOKEN && zk_commands[command].files > 0;
    fputs(takes_files ? "'; [[ $2 == -* ]] || return ;;\n" : "' ;;\n", out);
}

void zk_bash_completion_print(FILE *out)
{
    fputs("# shellcheck shell=bash\n_zkrig() {\n    local words\n    case $3 in\n", out);
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++)
        if (zk_setting_table[id].placeholder) put_values_of(out, &zk_setting_table[id]);
    fputs("    *)\n        case ${COMP_WORDS[COMP_CWORD > 1]} in\n", out);
    for (zk_command_id command = 0; command <= ZK_COMMAND_NONE; command++) put_words_of(out, command);
    fputs("        esac\n        ;;\n    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n"
          "}\ncomplete -o default -F _zkrig zkrig\n",
          out);
}
