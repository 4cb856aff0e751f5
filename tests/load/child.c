#include "tests/load/child.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/threads.h"

#define MOST_ARGUMENTS 40

static const char *after(const char *line, const char *words)
{
    const char *found = strstr(line, words);
    return found ? found + strlen(words) : NULL;
}

static void *read_log(void *argument)
{
    zk_child *child = argument;
    for (char line[2048]; fgets(line, sizeof line, child->log);) {
        const char *port = after(line, "listening on 127.0.0.1:"), *epoch = after(line, "serving epoch ");
        if (port) child->stratum_port = (unsigned)strtoul(port, NULL, 10);
        if (epoch) child->epoch_began = zk_now();
        if (epoch) child->epoch = (uint32_t)strtoul(epoch, NULL, 10);
        if (strstr(line, "error") || (strstr(line, "warning") && !strstr(line, "practice")))
            fputs(line, stderr);
    }
    return NULL;
}

static size_t append(const char **all, size_t count, const char *const *more)
{
    while (*more && count < MOST_ARGUMENTS - 1) all[count++] = *more++;
    all[count] = NULL;
    return count;
}

void zk_child_start(zk_child *child, const zk_load_place *place, const char *const *arguments)
{
    const char *all[MOST_ARGUMENTS] = {place->zkrig};
    append(all, 1, arguments);
    int ends[2];
    *child = (zk_child){0};
    if (pipe2(ends, O_CLOEXEC) != 0 || (child->pid = fork()) < 0)
        zk_load_die("cannot fork: %s", strerror(errno));
    if (child->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        execv(all[0], (char *const *)all);
        _exit(127);
    }
    close(ends[1]);
    child->log = fdopen(ends[0], "r");
    zk_error err;
    ZK_MUST(zk_thread_start(&child->reader, "log", read_log, child, &err));
}

void zk_child_stop(zk_child *child)
{
    int status = 0;
    kill(child->pid, SIGTERM);
    waitpid(child->pid, &status, 0);
    pthread_join(child->reader, NULL);
    fclose(child->log);
    if (status != 0) zk_load_die("zkrig ended with the wait status %d", status);
}

double zk_child_cpu_seconds(const zk_child *child)
{
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(child->pid, &clock) != 0 || clock_gettime(clock, &time) != 0)
        zk_load_die("cannot read the pool's processor time");
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static bool read_task_file(char *out, int size, const char *task, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", task, name);
    FILE *file = fopen(path, "re");
    const bool is_read = file && fgets(out, size, file);
    if (file) fclose(file);
    return is_read;
}

pid_t zk_child_first_child(const zk_child *child)
{
    char task[64], text[64];
    snprintf(task, sizeof task, "/proc/%d/task/%d", (int)child->pid, (int)child->pid);
    if (!read_task_file(text, sizeof text, task, "children")) zk_load_die("the rig has no worker");
    return (pid_t)strtol(text, NULL, 10);
}

double zk_child_thread_seconds(const zk_child *child, const char *name)
{
    char text[64];
    glob_t tasks;
    double seconds = 0;
    snprintf(text, sizeof text, "/proc/%d/task/*", child->pid);
    if (glob(text, 0, NULL, &tasks) != 0) zk_load_die("cannot list the pool's threads");
    for (char **task = tasks.gl_pathv; *task; task++)
        if (read_task_file(text, sizeof text, *task, "comm") && after(text, name) &&
            read_task_file(text, sizeof text, *task, "schedstat"))
            seconds += 1e-9 * strtod(text, NULL);
    globfree(&tasks);
    return seconds;
}

double zk_child_megabytes(const zk_child *child, const char *name)
{
    zk_error err;
    char path[64];
    uint8_t *status;
    size_t size;
    snprintf(path, sizeof path, "/proc/%d/status", child->pid);
    ZK_MUST(zk_file_read(&status, &size, path, 1 << 16, &err));
    const char *figure = after((char *)status, name);
    if (!figure) zk_load_die("%s has no %s", path, name);
    double megabytes = strtod(figure + 1, NULL) * 1024 / 1e6;
    free(status);
    return megabytes;
}

void zk_load_pool_start(zk_load_pool *pool, const zk_load_place *place, const char *const *arguments)
{
    zk_error err;
    zk_fingerprint pin;
    zk_credentials *made = &pool->credentials;
    char certificate[PATH_MAX], key[PATH_MAX];
    ZK_MUST(zk_credentials_load(made, &(zk_credentials_settings){.folder = place->folder, .is_exposed = true},
                                &err));
    ZK_MUST(zk_fingerprint_parse(&pin, made->fingerprint, &err));
    ZK_MUST(zk_tls_client_new(&pool->tls, &pin, &err));
    ZK_MUST(zk_path_join(certificate, sizeof certificate, place->folder, ZK_OWN_CERTIFICATE_FILE, &err));
    ZK_MUST(zk_path_join(key, sizeof key, place->folder, ZK_OWN_KEY_FILE, &err));
    ZK_MUST(zk_path_join(pool->data, sizeof pool->data, place->folder, "data", &err));

    const char *all[MOST_ARGUMENTS];
    size_t count =
        append(all, 0,
               (const char *[]){"pool", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data",
                                pool->data, "--tls-cert", certificate, "--tls-key", key, "--worker-token",
                                made->worker_token, "--client-token", made->client_token, NULL});
    append(all, count, arguments);
    zk_child_start(&pool->child, place, all);
    while (!pool->child.stratum_port) {
        if (waitpid(pool->child.pid, NULL, WNOHANG) != 0) zk_load_die("the pool did not start");
        usleep(10000);
    }
}

void zk_load_pool_stop(zk_load_pool *pool)
{
    zk_child_stop(&pool->child);
    zk_tls_free(pool->tls);
    zk_credentials_free(&pool->credentials);
}
