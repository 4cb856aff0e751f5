#include "worker/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/json.h"
#include "core/sys/log.h"
#include "pool/server/http/json_writer.h"

#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define UP_AND_ERASE "\033[%dA\r\033[J"
#define LEAST_LOG_ROWS 4 /* above what is pinned */

/* Under stderr's lock. */
static struct {
    bool is_json, is_live, has_color;
    int file;
    bool is_file_failing;
    int progress_width; /* of the line that is showing */
    char *pinned;
} console = {.file = -1};

/* The terminal */

void zk_console_show_progress(const char *text)
{
    flockfile(stderr);
    if ((*text && isatty(STDERR_FILENO)) || console.progress_width > 0) {
        fprintf(stderr, "\r%-*s\r", console.progress_width, text);
        console.progress_width = (int)strlen(text);
    }
    funlockfile(stderr);
}

static int count_rows(const char *lines)
{
    int rows = 0;
    for (; lines && *lines; lines++) rows += *lines == '\n';
    return rows;
}

/* Replaces the pinned lines by `above` and new ones. Those do not wrap, so that their rows can be counted. */
static void redraw(const char *above, const char *pinned)
{
    char erase[32] = "";
    if (console.pinned) snprintf(erase, sizeof erase, UP_AND_ERASE, count_rows(console.pinned));
    fprintf(stderr, pinned ? "%s%s" WRAP_OFF "%s" WRAP_ON : "%s%s%s", erase, above, pinned ? pinned : "");
}

void zk_console_pin(const char *lines)
{
    struct winsize window;
    flockfile(stderr);
    const bool fits = console.is_live && ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 &&
                      count_rows(lines) + LEAST_LOG_ROWS <= window.ws_row;
    char *pinned = *lines && fits ? strdup(lines) : NULL;
    redraw("", pinned);
    free(console.pinned);
    console.pinned = pinned;
    funlockfile(stderr);
}

bool zk_console_is_live(void)
{
    return console.is_live;
}

bool zk_console_has_color(void)
{
    return console.has_color;
}

/* The log */

static void format_entry(char *out, size_t size, zk_log_level level, const char *line)
{
    static const char *const names[] = {[ZK_LOG_ERROR] = "error",
                                        [ZK_LOG_WARNING] = "warning",
                                        [ZK_LOG_INFO] = "info",
                                        [ZK_LOG_DEBUG] = "debug"};
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const long milliseconds = now.tv_nsec / 1000000;
    if (console.is_json) {
        char quoted[ZK_JSON_QUOTED_SIZE(ZK_LOG_LINE_BYTES)];
        snprintf(out, size, "{\"time\":\"%s\",\"level\":\"%s\",\"message\":%s}\n",
                 zk_time_format(1000 * now.tv_sec + milliseconds).text, names[level],
                 zk_json_quote(quoted, line));
        return;
    }
    struct tm local;
    char stamp[32] = "";
    if (localtime_r(&now.tv_sec, &local)) strftime(stamp, sizeof stamp, "%F %T", &local);
    const bool is_labelled = level != ZK_LOG_INFO;
    snprintf(out, size, "[%s.%03ld] %s%s%s\n", stamp, milliseconds, is_labelled ? names[level] : "",
             is_labelled ? ": " : "", line);
}

/* A full disk stops no work, and is told of once. */
static void write_to_file(const char *text)
{
    const bool was_failing = console.is_file_failing;
    console.is_file_failing = console.file >= 0 && !zk_write_all(console.file, text, strlen(text));
    if (!console.is_file_failing || was_failing) return;
    char warning[128], entry[256];
    snprintf(warning, sizeof warning, "cannot write to the log file: %s", strerror(errno));
    format_entry(entry, sizeof entry, ZK_LOG_WARNING, warning);
    redraw(entry, console.pinned);
}

static void write_line(void *context, zk_log_level level, const char *line)
{
    (void)context;
    char entry[ZK_JSON_QUOTED_SIZE(ZK_LOG_LINE_BYTES) + 128];
    flockfile(stderr);
    format_entry(entry, sizeof entry, level, line);
    write_to_file(entry);
    zk_console_show_progress("");
    redraw(entry, console.pinned);
    funlockfile(stderr);
}

void zk_console_append(const char *lines)
{
    flockfile(stderr);
    write_to_file(lines);
    if (!console.pinned) fputs(lines, stderr);
    funlockfile(stderr);
}

void zk_console_open(void)
{
    /* open() gives the lowest free descriptor. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) break;
    signal(SIGPIPE, SIG_IGN);
    tzset();
    zk_log_set_sink(write_line, NULL, ZK_LOG_INFO);
}

void zk_console_be_verbose(void)
{
    zk_log_set_sink(write_line, NULL, ZK_LOG_DEBUG);
}

static bool is_set(const char *variable)
{
    const char *value = getenv(variable);
    return value && *value;
}

zk_status zk_console_configure(const zk_settings *settings, zk_error *err)
{
    const char *path = settings->log_file;
    const int file = path ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0644) : -1;
    if (path && file < 0)
        return zk_fail(err, ZK_E_SETTING, "--log-file: cannot open %s: %s", path, strerror(errno));

    flockfile(stderr);
    if (console.file >= 0) close(console.file);
    console.file = file;
    console.is_json = settings->log_format == ZK_LOG_FORMAT_JSON;
    const char *terminal = getenv("TERM");
    console.is_live = !console.is_json && isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    console.has_color = console.is_live && !settings->no_color && !is_set("NO_COLOR");
    zk_console_pin("");
    funlockfile(stderr);
    zk_log_set_sink(write_line, NULL, settings->verbose ? ZK_LOG_DEBUG : ZK_LOG_INFO);
    return ZK_OK;
}

zk_status zk_console_flush(zk_error *err)
{
    if (fflush(stdout) != 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    if (ferror(stdout)) return zk_fail(err, ZK_E_SYSTEM, "part of the standard output could not be written");
    return ZK_OK;
}
