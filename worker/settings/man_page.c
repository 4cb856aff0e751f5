/* zkrig(1), made from the tables so that it cannot fall behind them. */
#include "proofs/workloads.h"
#include "worker/settings/table.h"

static const char introduction[] =
    ".TH ZKRIG 1 \"\" \"zkrig " ZK_VERSION "\"\n"
    ".SH NAME\n"
    "zkrig \\- a zero-knowledge prover worker that runs like a miner\n"
    ".SH SYNOPSIS\n"
    ".B zkrig\n"
    ".I COMMAND\n"
    ".RI [ FLAGS ]\n"
    ".SH DESCRIPTION\n"
    "zkrig takes work from a pool, proves it on every GPU or on the CPU, checks the result and submits it.\n"
    "Results go to standard output, and the log to standard error.\n";

static const char conclusion[] =
    ".SH ENVIRONMENT\n"
    "A flag such as \\fB\\-\\-max\\-memory\\fR beats the variable \\fBZKRIG_MAX_MEMORY\\fR, which beats the\n"
    "key \\fBmax\\-memory\\fR in the config file. \\fBNO_COLOR\\fR turns colour off.\n"
    ".SH SIGNALS\n"
    "SIGINT and SIGTERM stop a command cleanly, and a second one ends it at once; prove, verify and doctor "
    "end at the first. SIGHUP makes\n"
    "\\fBzkrig run\\fR read its config file again and reopen its log file.\n"
    ".SH FILES\n"
    ".TP\n"
    ".I ~/.cache/zkrig\n"
    "Aleo's setup, proving keys and tuning.json; under \\fB$XDG_CACHE_HOME\\fR if that is set.\n"
    ".SH EXIT STATUS\n"
    "0 on success, 1 if the work failed, and 2 for a wrong flag or setting.\n";

/* In a font: B, I or R. */
static void put(FILE *out, char font, const char *text)
{
    fprintf(out, "\\f%c", font);
    for (; *text; text++) {
        if (*text == '-' || *text == '\\') fputc('\\', out);
        fputc(*text == '\n' ? ' ' : *text, out);
    }
    fputs("\\fR", out);
}

static void put_command(FILE *out, const zk_command *command)
{
    fprintf(out, ".TP\n\\fBzkrig %s\\fR", command->name);
    put(out, 'R', command->usage);
    fputc('\n', out);
    put(out, 'R', command->summary);
    fputs(". ", out);
    put(out, 'R', command->notes ? command->notes : "");
    fputc('\n', out);
}

static void put_flag(FILE *out, const zk_setting *setting)
{
    fputs(".TP\n", out);
    if (setting->letter) fprintf(out, "\\fB\\-%c\\fR, ", setting->letter);
    put(out, 'B', "--");
    put(out, 'B', setting->name);
    if (setting->placeholder) fprintf(out, " \\fI%s\\fR", setting->placeholder);
    fputc('\n', out);
    put(out, 'R', setting->help);
    if (setting->fallback) fprintf(out, " [%s]", setting->fallback);
    const zk_word_list owners = zk_setting_owners(setting);
    if (owners.text[0]) fprintf(out, "\n.br\nFor: %s", owners.text);
    fputc('\n', out);
}

void zk_man_page_print(FILE *out)
{
    fputs(introduction, out);
    fputs(".SH COMMANDS\n", out);
    for (size_t id = 0; id < ZK_COMMAND_NONE; id++) put_command(out, &zk_commands[id]);
    fputs(".SH OPTIONS\nDefaults are in brackets.\n", out);
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++) put_flag(out, &zk_setting_table[id]);
    fputs(".SH WORKLOADS\n", out);
    for (size_t i = 0; zk_workload_at(i); i++) {
        fputs(".TP\n", out);
        put(out, 'B', zk_workload_at(i)->name);
        fputc('\n', out);
        put(out, 'R', zk_workload_at(i)->summary);
        fputc('\n', out);
    }
    fputs(conclusion, out);
}
