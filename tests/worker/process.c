#include "tests/worker/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/clock.h"

#define MAX_ARGUMENTS 40
#define POLL_MICROSECONDS 10000
#define LOG_SHOWN 1500 /* Check limits the size of a message */

static bool stays_off_the_network(const char *const *arguments)
{
    static const char *const safe[] = {"--srs", "--srs-url", "--practice-setup", "--dry-run", "--help"};
    if (!*arguments || (strcmp(*arguments, "run") != 0 && strcmp(*arguments, "pool") != 0)) return true;
    for (; *arguments; arguments++)
        for (size_t i = 0; i < ZK_COUNT_OF(safe); i++)
            if (strcmp(*arguments, safe[i]) == 0) return true;
    return false;
}

/* Keeps only what the loader, the sanitizers and the simulated driver read. Cards are hidden unless the test
 * has asked for the GPU, so that a developer's real one is never used by accident. */
static void make_environment(const char **out, size_t room, const char *cache_entry,
                             const char *const *variables)
{
    size_t count = 0;
    out[count++] = cache_entry;
    while (variables && *variables) out[count++] = *variables++;
    const char *device = getenv("ZKRIG_TEST_DEVICE");
    if (!device || strcmp(device, "gpu") != 0) out[count++] = "CUDA_VISIBLE_DEVICES=-1";
    for (char **entry = environ; *entry && count < room - 1; entry++)
        if (strstr(*entry, "SAN_OPTIONS=") || strstr(*entry, "LD_LIBRARY_PATH=") ||
            strstr(*entry, "GPUSIM_") == *entry || strstr(*entry, "PATH=") == *entry)
            out[count++] = *entry;
    out[count] = NULL;
}

static int create(const zk_process *process, const char *name)
{
    int file = open(zk_test_path(process->folder, name), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_ge(file, 0);
    return file;
}

static void spawn(zk_process *process, zk_launch launch, const char *const *arguments, bool is_heard)
{
    ck_assert_msg(stays_off_the_network(arguments), "give --srs, --srs-url or --practice-setup");
    process->folder = zk_test_temp_dir();
    const char *argv[MAX_ARGUMENTS + 2] = {launch.program ? launch.program : ZK_PROGRAM}, *environment[32];
    for (size_t i = 0; i < MAX_ARGUMENTS && arguments[i]; i++) argv[i + 1] = arguments[i];
    char cache_entry[4096];
    snprintf(cache_entry, sizeof cache_entry, "XDG_CACHE_HOME=%s", process->folder);
    make_environment(environment, ZK_COUNT_OF(environment), cache_entry, launch.variables);

    int out = create(process, "out"), log = create(process, "log"), broken[2];
    ck_assert_int_eq(pipe2(broken, O_CLOEXEC), 0);
    close(broken[0]);
    process->pid = fork();
    if (process->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(is_heard ? out : broken[1], STDOUT_FILENO);
        dup2(is_heard ? log : broken[1], STDERR_FILENO);
        if (!is_heard) close(STDIN_FILENO);
        if (launch.input) dup2(launch.input, STDIN_FILENO);
        if (launch.log) dup2(launch.log, STDERR_FILENO);
        execve(argv[0], (char *const *)argv, (char *const *)environment);
        _exit(127);
    }
    close(out);
    close(log);
    close(broken[1]);
    ck_assert_int_gt(process->pid, 0);
}

void zk_process_start(zk_process *process, const char *const *arguments)
{
    spawn(process, (zk_launch){0}, arguments, true);
}

void zk_process_launch(zk_process *process, zk_launch launch, const char *const *arguments)
{
    spawn(process, launch, arguments, true);
}

void zk_process_start_unheard(zk_process *process, const char *const *arguments)
{
    spawn(process, (zk_launch){0}, arguments, false);
}

static void read_into(char *text, size_t size, const char *folder, const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[length > 0 ? length : 0] = '\0';
}

/* Reaps first, so that the texts of a program that has ended are whole. */
static void refresh(zk_process *process)
{
    int status = 0;
    if (process->pid && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->pid = 0;
        process->code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    read_into(process->out, sizeof process->out, process->folder, "out");
    read_into(process->log, sizeof process->log, process->folder, "log");
}

static const char *log_tail(const zk_process *process)
{
    size_t length = strlen(process->log);
    return process->log + length - zk_min(length, LOG_SHOWN);
}

const char *zk_process_await(zk_process *process, const char *text, size_t count)
{
    for (double deadline = zk_now() + ZK_PATIENCE_SECONDS;; usleep(POLL_MICROSECONDS)) {
        refresh(process);
        size_t seen = 0;
        for (const char *at = strstr(process->log, text); at; at = strstr(at + 1, text))
            if (++seen == count && strchr(at, '\n')) return at + strlen(text);
        if (!process->pid || zk_now() > deadline)
            ck_abort_msg("\"%s\" came %zu times of %zu:\n%s", text, seen, count, log_tail(process));
    }
}

bool zk_process_has_ended(zk_process *process, double seconds)
{
    for (double deadline = zk_now() + seconds;; usleep(POLL_MICROSECONDS)) {
        refresh(process);
        if (!process->pid || zk_now() > deadline) return !process->pid;
    }
}

void zk_process_finish(zk_process *process, int code)
{
    bool has_ended = zk_process_has_ended(process, ZK_PATIENCE_SECONDS);
    ck_assert_msg(has_ended, "zkrig did not end:\n%s", log_tail(process));
    ck_assert_msg(process->code == code, "zkrig ended with %d, not %d:\n%s", process->code, code,
                  log_tail(process));
}

void zk_process_run(zk_process *process, const char *const *arguments, int code)
{
    zk_process_start(process, arguments);
    zk_process_finish(process, code);
}

void zk_process_stop(zk_process *process, int signal_number)
{
    refresh(process);
    ck_assert_msg(process->pid, "zkrig had already ended, with %d:\n%s", process->code, log_tail(process));
    kill(process->pid, signal_number);
    zk_process_finish(process, 0);
}

size_t zk_process_count(zk_process *process, const char *text)
{
    refresh(process);
    size_t count = 0;
    for (const char *at = strstr(process->log, text); at; at = strstr(at + 1, text)) count++;
    return count;
}

const char *zk_process_last_line(const zk_process *process, const char *text)
{
    const char *line = NULL;
    for (const char *at = strstr(process->log, text); at; at = strstr(at + 1, text)) line = at;
    ck_assert_msg(line, "the log lacks \"%s\":\n%s", text, log_tail(process));
    while (line > process->log && line[-1] != '\n') line--;
    return line;
}

double zk_number_before(const char *text, const char *label)
{
    const char *end = strstr(text, label), *start = end;
    ck_assert_msg(end, "no \"%s\" in: %.300s", label, text);
    while (start > text && strchr("0123456789.", start[-1])) start--;
    ck_assert_msg(start < end, "no number before \"%s\" in: %.300s", label, text);
    return strtod(start, NULL);
}
