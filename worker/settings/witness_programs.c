#include "worker/settings/witness_programs.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/jobs.h"
#include "worker/settings/values.h"

_Static_assert(ZK_MAX_WITNESS_PROGRAMS <= ZK_JOBS_MAX_PROGRAMS, "an offer must name every program");

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
#define DEFAULT_CLIENT "default/"

/* Gives false with errno set. */
static bool can_run(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || access(path, X_OK) != 0) return false;
    errno = EISDIR;
    return !S_ISDIR(about.st_mode);
}

static zk_status locate(char path[PATH_MAX], const char *name, zk_error *err)
{
    const char *hint =
        strchr(name, ' ') ? "; no shell is used, so write a command with arguments as a list" : "";
    if (strchr(name, '/')) {
        snprintf(path, PATH_MAX, "%s", name);
        if (can_run(name)) return ZK_OK;
        return zk_fail(err, ZK_E_SETTING, "cannot run %s: %s%s", name, strerror(errno), hint);
    }
    for (const char *folder = getenv("PATH"); folder && *folder;) {
        const int length = (int)strcspn(folder, ":");
        snprintf(path, PATH_MAX, "%.*s/%s", length, folder, name);
        if (length > 0 && can_run(path)) return ZK_OK;
        folder += length + (folder[length] == ':');
    }
    return zk_fail(err, ZK_E_SETTING, "there is no program \"%s\" in PATH: give its path%s", name, hint);
}

/* As a lease has it: NAME, or CLIENT/NAME. */
static bool is_circuit_name(const char *text)
{
    const size_t first = strspn(text, NAME_CHARACTERS);
    const char *name = first > 0 && text[first] == '/' ? text + first + 1 : text;
    return *name && !name[strspn(name, NAME_CHARACTERS)] && strlen(text) <= ZK_JOBS_MAX_NAME;
}

static zk_status check_entry(const zk_witness_programs *programs, const char *circuit,
                             const char *const *words, size_t word_count, zk_error *err)
{
    if (!is_circuit_name(circuit))
        return zk_fail(err, ZK_E_SETTING,
                       "expected the circuit's name at the pool, as NAME or CLIENT/NAME: up to %d letters, "
                       "digits and ._-",
                       ZK_JOBS_MAX_NAME);
    if (strncmp(circuit, DEFAULT_CLIENT, strlen(DEFAULT_CLIENT)) == 0)
        return zk_fail(err, ZK_E_SETTING,
                       "the default client's circuits have bare names: leave out " DEFAULT_CLIENT);
    if (zk_witness_programs_find(programs, circuit))
        return zk_fail(err, ZK_E_SETTING, "the circuit has a program already");
    if (programs->count == ZK_MAX_WITNESS_PROGRAMS)
        return zk_fail(err, ZK_E_SETTING, "expected at most %d programs", ZK_MAX_WITNESS_PROGRAMS);
    for (size_t i = 0; i < word_count; i++)
        for (const char *at = words[i]; *at; at++)
            if (iscntrl((unsigned char)*at))
                return zk_fail(err, ZK_E_SETTING, "the command holds a control character: remove it");
    return word_count ? ZK_OK : zk_fail(err, ZK_E_SETTING, "the command is empty");
}

zk_status zk_witness_programs_add(zk_witness_programs *programs, const char *circuit,
                                  const char *const *words, size_t word_count, zk_error *err)
{
    char path[PATH_MAX];
    if (check_entry(programs, circuit, words, word_count, err) != ZK_OK ||
        locate(path, words[0], err) != ZK_OK)
        return ZK_E_SETTING;
    zk_witness_program *entry = &programs->entries[programs->count++];
    *entry = (zk_witness_program){strdup(circuit), calloc(word_count + 1, sizeof *entry->command)};
    bool is_whole = entry->circuit && entry->command;
    for (size_t i = 0; i < word_count && is_whole; i++)
        is_whole = (entry->command[i] = strdup(i == 0 ? path : words[i])) != NULL;
    return is_whole ? ZK_OK : zk_fail(err, ZK_E_NOMEM, "out of memory for the settings");
}

const char *const *zk_witness_programs_find(const zk_witness_programs *programs, const char *circuit)
{
    for (size_t i = 0; i < programs->count; i++)
        if (strcmp(programs->entries[i].circuit, circuit) == 0)
            return (const char *const *)programs->entries[i].command;
    return NULL;
}

const char *zk_command_missing_path(const char *const *command)
{
    while (*command && (**command != '/' || strchr(*command, ' ') || zk_file_exists(*command))) command++;
    return *command;
}

void zk_witness_programs_print(FILE *out, const zk_witness_programs *programs)
{
    if (programs->count > 0) fputs(ZK_WITNESS_PROGRAMS_KEY ":  # from the file\n", out);
    for (const zk_witness_program *it = programs->entries; it < programs->entries + programs->count; it++) {
        fprintf(out, "  '%s': [", it->circuit);
        for (char *const *word = it->command; *word; word++) {
            if (word > it->command) fputs(", ", out);
            zk_value_path.print(out, word, NULL);
        }
        fputs("]\n", out);
    }
}

void zk_witness_programs_free(zk_witness_programs *programs)
{
    for (zk_witness_program *it = programs->entries; it < programs->entries + programs->count; it++) {
        for (char **word = it->command; word && *word; word++) free(*word);
        free(it->command);
        free(it->circuit);
    }
    programs->count = 0;
}

bool zk_witness_programs_equal(const zk_witness_programs *one, const zk_witness_programs *other)
{
    for (size_t i = 0; i < one->count; i++) {
        char *const *ours = one->entries[i].command;
        const char *const *theirs = zk_witness_programs_find(other, one->entries[i].circuit);
        if (!theirs) return false;
        while (*ours && *theirs && strcmp(*ours, *theirs) == 0) ours++, theirs++;
        if (*ours || *theirs) return false;
    }
    return one->count == other->count;
}
