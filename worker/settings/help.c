#include <string.h>

#include "proofs/workloads.h"
#include "worker/settings/table.h"

enum { TEXT_COLUMN = 31, LINE_WIDTH = 80 };

/* Writes a term, and beside it text that is wrapped between words. */
static void print_entry(FILE *out, const char *term, const char *text)
{
    int column = fprintf(out, "  %-*s", TEXT_COLUMN - 3, term);
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) column = fprintf(out, "\n%*s", TEXT_COLUMN - 1, "") - 1;
        column += fprintf(out, " %.*s", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', out);
}

static void print_flag(FILE *out, const zk_setting *setting)
{
    char letter[sizeof "-x,"] = "", term[64], text[256];
    if (setting->letter) snprintf(letter, sizeof letter, "-%c,", setting->letter);
    snprintf(term, sizeof term, "%3s --%s %s", letter, setting->name,
             setting->placeholder ? setting->placeholder : "");
    if (setting->fallback)
        snprintf(text, sizeof text, "%s [%s]", setting->help, setting->fallback);
    else
        snprintf(text, sizeof text, "%s", setting->help);
    print_entry(out, term, text);
}

static void print_workloads(FILE *out)
{
    fputs("\nWorkloads, of which the first is the default:\n", out);
    for (size_t i = 0; zk_workload_at(i); i++) {
        const zk_workload *workload = zk_workload_at(i);
        char text[256];
        snprintf(text, sizeof text, "%s; --log-n %u to %u [%u]", workload->summary, workload->least_log_n,
                 workload->most_log_n, workload->default_log_n);
        print_entry(out, workload->name, text);
    }
}

static void print_overview(FILE *out)
{
    fputs("zkrig is a zero-knowledge prover worker that runs like a miner.\n\n"
          "Usage: zkrig COMMAND [FLAGS]\n\nCommands:\n",
          out);
    for (size_t id = 0; id < ZK_COMMAND_NONE; id++)
        fprintf(out, "  %-10s %s\n", zk_commands[id].name, zk_commands[id].summary);
    fputs("\nzkrig COMMAND --help lists a command's flags, and zkrig --version the version.\n", out);
}

void zk_help_print(FILE *out, zk_command_id command)
{
    if (command == ZK_COMMAND_NONE) {
        print_overview(out);
        return;
    }
    const zk_command *about = &zk_commands[command];
    fprintf(out, "%s.\n\nUsage: zkrig %s%s [FLAGS]\n", about->summary, about->name, about->usage);
    if (about->notes) fprintf(out, "\n%s", about->notes);
    if (command == ZK_COMMAND_BENCH) print_workloads(out);
    fputs("\nFlags, with their defaults in brackets:\n", out);
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++)
        if (zk_setting_applies(&zk_setting_table[id], command)) print_flag(out, &zk_setting_table[id]);
    fputs("\nA flag such as --max-memory beats the variable ZKRIG_MAX_MEMORY, which beats\n"
          "the key max-memory in the config file.\n",
          out);
}
