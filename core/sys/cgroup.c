/* Formats: proc(5), cgroups(7), and the kernel's admin guides to both versions. */
#include "core/sys/cgroup.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"

/* A host with thousands of containers has megabytes of mountinfo. */
#define MAX_FILE_BYTES ((size_t)64 << 20)

/* Version 1 writes "no limit" as the largest whole number of pages below 2^63. */
#define V1_UNLIMITED_FROM (UINT64_C(1) << 62)

/* Gives the limit that one group's folder sets. */
typedef uint64_t limit_reader(const char *folder);

/* Gives text for the caller to free, or NULL. */
static char *read_text(const char *folder, const char *name)
{
    char path[PATH_MAX];
    uint8_t *data = NULL;
    size_t size;
    if (zk_path_join(path, sizeof path, folder, name, NULL) == ZK_OK)
        zk_file_read(&data, &size, path, MAX_FILE_BYTES, NULL);
    return (char *)data;
}

/* The number that the text starts with. "max", "-1" and no text all give the fallback. */
static uint64_t number_or(const char *text, uint64_t fallback)
{
    if (!text) return fallback;
    text += strspn(text, " \t");
    return isdigit((unsigned char)*text) ? strtoull(text, NULL, 10) : fallback;
}

static uint64_t read_number(const char *folder, const char *name, uint64_t fallback)
{
    char *text = read_text(folder, name);
    uint64_t number = number_or(text, fallback);
    free(text);
    return number;
}

/* The number on the line that starts with the word `key`. */
static uint64_t keyed_number(const char *text, const char *key, uint64_t fallback)
{
    size_t length = strlen(key);
    for (const char *at = text ? strstr(text, key) : NULL; at; at = strstr(at + length, key))
        if ((at == text || at[-1] == '\n') && at[length] == ' ') return number_or(at + length, fallback);
    return fallback;
}

static uint64_t whole_cpus(uint64_t quota, uint64_t period)
{
    return quota && period ? zk_div_ceil(quota, period) : ZK_NO_LIMIT;
}

static uint64_t cpus_v1(const char *folder)
{
    return whole_cpus(read_number(folder, "cpu.cfs_quota_us", 0),
                      read_number(folder, "cpu.cfs_period_us", 0));
}

static uint64_t cpus_v2(const char *folder)
{
    char *text = read_text(folder, "cpu.max"); /* "QUOTA PERIOD" */
    uint64_t cpus = whole_cpus(number_or(text, 0), number_or(text ? strchr(text, ' ') : NULL, 0));
    free(text);
    return cpus;
}

/* The counters are read at different moments, so neither difference is sure to be positive. */
static uint64_t headroom(uint64_t limit, uint64_t charged, uint64_t page_cache)
{
    if (limit >= V1_UNLIMITED_FROM) return ZK_NO_LIMIT;
    return limit - zk_min(limit, charged - zk_min(charged, page_cache));
}

/* "cache" in version 1 and "file" in version 2 include tmpfs, which cannot be dropped. The lists do not. */
static uint64_t memory_v1(const char *folder)
{
    char *stat = read_text(folder, "memory.stat");
    uint64_t limit = zk_min(read_number(folder, "memory.limit_in_bytes", ZK_NO_LIMIT),
                            keyed_number(stat, "hierarchical_memory_limit", ZK_NO_LIMIT));
    uint64_t cache =
        keyed_number(stat, "total_active_file", 0) + keyed_number(stat, "total_inactive_file", 0);
    free(stat);
    return headroom(limit, read_number(folder, "memory.usage_in_bytes", 0), cache);
}

/* Past memory.high a process is not killed, but is throttled almost to a halt. */
static uint64_t memory_v2(const char *folder)
{
    char *stat = read_text(folder, "memory.stat");
    uint64_t limit = zk_min(read_number(folder, "memory.max", ZK_NO_LIMIT),
                            read_number(folder, "memory.high", ZK_NO_LIMIT));
    uint64_t cache = keyed_number(stat, "active_file", 0) + keyed_number(stat, "inactive_file", 0);
    free(stat);
    return headroom(limit, read_number(folder, "memory.current", 0), cache);
}

/* Cuts the text at *rest to its first field, and moves *rest past it. Gives "" once none is left. */
static char *next_field(char **rest, const char *separator)
{
    static char none[] = "";
    return *rest ? strsep(rest, separator) : none;
}

/* Cuts up the list. An empty one holds the empty word. */
static bool comma_list_holds(char *list, const char *word)
{
    while (list)
        if (strcmp(next_field(&list, ","), word) == 0) return true;
    return false;
}

/* Finds the process's group in the controller's hierarchy, "" being version 2's, from lines of the form
 * "ID:CONTROLLERS:PATH". Gives a part of the text, or NULL. */
static const char *find_group(char *text, const char *controller)
{
    while (text) {
        char *line = next_field(&text, "\n");
        next_field(&line, ":");
        char *controllers = next_field(&line, ":");
        if (line && comma_list_holds(controllers, controller)) return line;
    }
    return NULL;
}

/* mountinfo writes a space as \040. */
static char *undo_octal_escapes(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
            *to = (char)((from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0'));
            from += 4;
        } else {
            *to = *from++;
        }
    }
    *to = '\0';
    return text;
}

typedef struct {
    const char *top_group; /* in a container, often the container's own */
    const char *folder;
} mount;

/* Reads "ID PARENT DEVICE ROOT FOLDER OPTIONS... - TYPE SOURCE OPTIONS" if it mounts the controller. */
static bool parse_mount(mount *out, char *line, const char *controller)
{
    char *tail = strstr(line, " - ");
    if (!tail) return false;
    *tail = '\0';
    tail += strlen(" - ");
    if (strcmp(next_field(&tail, " "), *controller ? "cgroup" : "cgroup2") != 0) return false;
    next_field(&tail, " ");
    if (*controller && !comma_list_holds(next_field(&tail, " "), controller)) return false;

    for (int skipped = 0; skipped < 3; skipped++) next_field(&line, " ");
    out->top_group = undo_octal_escapes(next_field(&line, " "));
    out->folder = undo_octal_escapes(next_field(&line, " "));
    return true;
}

/* The group's path below `top`, or NULL if it lies elsewhere. A path outside the namespace starts "/..". */
static const char *path_below(const char *group, const char *top)
{
    size_t length = strcmp(top, "/") == 0 ? 0 : strlen(top);
    if (strncmp(group, top, length) != 0) return NULL;
    const char *below = group + length;
    if (*below != '/' && *below != '\0') return NULL;
    return strcmp(below, "/..") == 0 || strncmp(below, "/../", strlen("/../")) == 0 ? NULL : below;
}

static uint64_t tightest_in_mount(const char *root, const mount *at, const char *group, limit_reader *reader)
{
    char folder[PATH_MAX];
    const char *below = path_below(group, at->top_group);
    if (!below || snprintf(folder, sizeof folder, "%s%s%s", root, at->folder, below) >= (int)sizeof folder)
        return ZK_NO_LIMIT;

    char *levels = folder + strlen(root) + strlen(at->folder);
    uint64_t limit = reader(folder);
    for (char *slash = strrchr(levels, '/'); slash; slash = strrchr(levels, '/')) {
        *slash = '\0';
        limit = zk_min(limit, reader(folder));
    }
    return limit;
}

static uint64_t tightest(const char *root, const char *controller, limit_reader *reader)
{
    char *groups = read_text(root, "proc/self/cgroup");
    const char *group = find_group(groups, controller);
    char *mounts = group ? read_text(root, "proc/self/mountinfo") : NULL;
    uint64_t limit = ZK_NO_LIMIT;
    for (char *rest = mounts; group && rest;) {
        mount at;
        if (parse_mount(&at, next_field(&rest, "\n"), controller))
            limit = zk_min(limit, tightest_in_mount(root, &at, group, reader));
    }
    free(mounts);
    free(groups);
    return limit;
}

uint64_t zk_cgroup_cpus(const char *root)
{
    return zk_min(tightest(root, "cpu", cpus_v1), tightest(root, "", cpus_v2));
}

uint64_t zk_cgroup_memory_left(const char *root)
{
    return zk_min(tightest(root, "memory", memory_v1), tightest(root, "", memory_v2));
}

uint64_t zk_system_memory_left(const char *root)
{
    char *text = read_text(root, "proc/meminfo");
    uint64_t kib = keyed_number(text, "MemAvailable:", ZK_NO_LIMIT);
    free(text);
    return kib > ZK_NO_LIMIT / 1024 ? ZK_NO_LIMIT : kib * 1024;
}
