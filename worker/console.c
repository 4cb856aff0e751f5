#include "worker/console.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/sys/log.h"

static int progress_width; /* of the line that is showing; under stderr's lock */

void zk_console_show_progress(const char *text)
{
    flockfile(stderr);
    if ((*text && isatty(STDERR_FILENO)) || progress_width > 0) {
        fprintf(stderr, "\r%-*s\r", progress_width, text);
        progress_width = (int)strlen(text);
    }
    funlockfile(stderr);
}

static void write_line(void *context, zk_log_level level, const char *line)
{
    static const char *const labels[] = {
        [ZK_LOG_ERROR] = "error: ",
        [ZK_LOG_WARNING] = "warning: ",
        [ZK_LOG_INFO] = "",
        [ZK_LOG_DEBUG] = "debug: ",
    };
    struct timespec now;
    struct tm local;
    char stamp[32] = "";
    clock_gettime(CLOCK_REALTIME, &now);
    if (localtime_r(&now.tv_sec, &local)) strftime(stamp, sizeof stamp, "%F %T", &local);
    flockfile(stderr);
    zk_console_show_progress("");
    fprintf(context, "[%s.%03ld] %s%s\n", stamp, now.tv_nsec / 1000000, labels[level], line);
    funlockfile(stderr);
}

void zk_console_open(void)
{
    /* open() gives the lowest free descriptor. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) break;
    signal(SIGPIPE, SIG_IGN);
    tzset();
    zk_log_set_sink(write_line, stderr, ZK_LOG_INFO);
}

void zk_console_be_verbose(void)
{
    zk_log_set_sink(write_line, stderr, ZK_LOG_DEBUG);
}

zk_status zk_console_flush(zk_error *err)
{
    if (fflush(stdout) != 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot write to standard output: %s", strerror(errno));
    if (ferror(stdout)) return zk_fail(err, ZK_E_SYSTEM, "part of the standard output could not be written");
    return ZK_OK;
}
