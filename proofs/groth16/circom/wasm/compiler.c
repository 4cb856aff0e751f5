#include "proofs/groth16/circom/wasm/compiler.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/text.h"
#include "core/sys/threads.h"

#define POLL_MILLISECONDS 20

/* A child uses no time if it waits for a lock that another thread held at the fork. It is then replaced:
 * after a second, and then with twice the patience each time, up to about a minute. */
#define LEAST_PATIENCE_POLLS 50
#define MOST_PATIENCE_POLLS 3200

/* What the child writes first. The code follows. */
typedef struct {
    zk_error err;
    uint64_t code_bytes;
} report;

typedef struct {
    pid_t pid;
    int pipe;
    const zk_wasm_compile_limits *limits;
    double seconds; /* that it has used */
    unsigned idle_polls, patience;
} compiler;

/* wasmtime has a lock on its list of loaded code, which the child will need. So we do not fork while another
 * thread loads or unloads a module. */
static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

/* In the child */

/* What RLIMIT_DATA already counts, or 0 if that is unknown. */
static uint64_t data_bytes(void)
{
    char line[256] = "", *rest = line;
    uint64_t pages = 0;
    const int figures = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (figures < 0 || read(figures, line, sizeof line - 1) <= 0) return 0;
    for (int column = 0; column < 6; column++) pages = strtoull(rest, &rest, 10);
    return pages * (uint64_t)sysconf(_SC_PAGESIZE);
}

/* It has a copy of other jobs' secrets, so it leaves no core. Nor does it keep the parent's links open, run
 * its signal handlers, or print. Gives the pipe's new descriptor. */
static int isolate(int pipe, pid_t parent, uint64_t memory)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    const uint64_t inherited = data_bytes();
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
        dup2(pipe, STDIN_FILENO) < 0)
        _exit(EXIT_FAILURE);
    zk_close_from(STDOUT_FILENO);
    if (inherited) setrlimit(RLIMIT_DATA, &(struct rlimit){inherited + memory, inherited + memory});
    return STDIN_FILENO;
}

static _Noreturn void compile_and_report(int pipe, zk_wasm_bytes module)
{
    report outcome = {0};
    wasmtime_module_t *compiled;
    wasm_byte_vec_t code = {0};
    /* Another thread may have held the locks of the parent's engine. */
    wasmtime_error_t *error =
        zk_wasmtime.wasmtime_module_new(zk_wasmtime_new_engine(), module.data, module.bytes, &compiled);
    if (!error) error = zk_wasmtime.wasmtime_module_serialize(compiled, &code);
    if (error) zk_wasmtime_fail(&outcome.err, ZK_E_INPUT, "wasmtime refuses the module", error);
    outcome.code_bytes = code.size;
    _exit(zk_write_all(pipe, &outcome, sizeof outcome) && zk_write_all(pipe, code.data, code.size)
              ? EXIT_SUCCESS
              : EXIT_FAILURE);
}

/* In the parent */

static zk_status start(compiler *child, zk_wasm_bytes module, zk_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot make a pipe to compile the module: %s", strerror(errno));
    const pid_t parent = getpid();
    madvise(module.data, module.bytes, MADV_DOFORK); /* it fails for a small one, which is inherited anyway */
    pthread_mutex_lock(&loading);
    child->pid = fork();
    if (child->pid == 0) compile_and_report(isolate(ends[1], parent, child->limits->memory), module);
    const int cause = errno;
    pthread_mutex_unlock(&loading);
    close(ends[1]);
    child->pipe = ends[0];
    if (child->pid > 0) return ZK_OK;
    close(ends[0]);
    return zk_fail(err, cause == ENOMEM ? ZK_E_NOMEM : ZK_E_SYSTEM,
                   "cannot start a process to compile the module: %s", strerror(cause));
}

static zk_status check_limits(compiler *child, zk_error *err)
{
    clockid_t clock;
    const double seconds = clock_getcpuclockid(child->pid, &clock) == 0 ? zk_clock_seconds(clock) : 0;
    child->idle_polls = seconds == child->seconds ? child->idle_polls + 1 : 0;
    child->seconds = seconds;
    if (zk_is_cancelled(child->limits->canceller))
        return zk_fail(err, ZK_E_CANCELLED, "compiling was cancelled");
    if (seconds > child->limits->seconds)
        return zk_fail(err, ZK_E_TIMEOUT, "the module was not compiled within %.3g s",
                       child->limits->seconds);
    if (child->idle_polls > child->patience)
        return zk_fail(err, ZK_E_SYSTEM, "the process that compiles the module has hung");
    return ZK_OK;
}

/* At its limit the compiler aborts. If it is killed, that is the system's doing and not the module's. */
static zk_status explain_death(const compiler *child, zk_error *err)
{
    siginfo_t news = {0};
    while (waitid(P_PID, (id_t)child->pid, &news, WEXITED | WNOWAIT) != 0 && errno == EINTR) continue;
    if (news.si_code == CLD_KILLED && news.si_status == SIGKILL)
        return zk_fail(err, ZK_E_NOMEM,
                       "the process that compiles the module was killed, perhaps for lack of memory");
    return zk_fail(err, ZK_E_INPUT,
                   "wasmtime could not compile the module within the %s of memory that its size allows",
                   zk_bytes_text(child->limits->memory).text);
}

static zk_status receive(void *out, uint64_t bytes, compiler *child, zk_error *err)
{
    for (uint64_t done = 0; done < bytes;) {
        const zk_status status = check_limits(child, err);
        if (status != ZK_OK) return status;
        if (poll(&(struct pollfd){.fd = child->pipe, .events = POLLIN}, 1, POLL_MILLISECONDS) <= 0) continue;
        const ssize_t got = read(child->pipe, (uint8_t *)out + done, bytes - done);
        if (got == 0) return explain_death(child, err);
        if (got > 0) done += (uint64_t)got;
    }
    return ZK_OK;
}

static zk_status receive_code(zk_wasm_bytes *out, compiler *child, zk_budget *budget, zk_error *err)
{
    report outcome;
    zk_status status = receive(&outcome, sizeof outcome, child, err);
    if (status != ZK_OK) return status;
    if (outcome.err.status != ZK_OK) return zk_fail(err, outcome.err.status, "%s", outcome.err.message);
    out->bytes = outcome.code_bytes;
    status = zk_budget_alloc(&out->data, budget, out->bytes, "the module's machine code", err);
    return status == ZK_OK ? receive(out->data, out->bytes, child, err) : status;
}

static void finish(const compiler *child)
{
    close(child->pipe);
    if (waitpid(child->pid, NULL, WNOHANG) != 0) return; /* its number may be another's by now */
    kill(child->pid, SIGKILL);
    while (waitpid(child->pid, NULL, 0) < 0 && errno == EINTR) continue;
}

zk_status zk_wasm_compile(zk_wasm_bytes *out, zk_wasm_bytes module, const zk_wasm_compile_limits *limits,
                          zk_budget *budget, zk_error *err)
{
    *out = (zk_wasm_bytes){0};
    zk_status status = zk_budget_take(budget, limits->memory, "compiling the module", err);
    if (status != ZK_OK) return status;
    for (unsigned patience = LEAST_PATIENCE_POLLS; patience <= MOST_PATIENCE_POLLS; patience *= 2) {
        zk_budget_free(budget, out->data, out->bytes);
        *out = (zk_wasm_bytes){0};
        compiler child = {.limits = limits, .patience = patience};
        status = start(&child, module, err);
        if (status != ZK_OK) break;
        status = receive_code(out, &child, budget, err);
        finish(&child);
        if (child.idle_polls <= patience) break;
    }
    zk_budget_give(budget, limits->memory);
    if (status == ZK_OK) return ZK_OK;
    zk_budget_free(budget, out->data, out->bytes);
    *out = (zk_wasm_bytes){0};
    return status;
}

zk_status zk_wasm_code_load(wasmtime_module_t **out, zk_wasm_bytes code, zk_error *err)
{
    pthread_mutex_lock(&loading);
    wasmtime_error_t *error =
        zk_wasmtime.wasmtime_module_deserialize(zk_wasmtime.engine, code.data, code.bytes, out);
    pthread_mutex_unlock(&loading);
    return error ? zk_wasmtime_fail(err, ZK_E_SYSTEM, "cannot load the module's machine code", error) : ZK_OK;
}

void zk_wasm_code_unload(wasmtime_module_t *module)
{
    if (!module) return;
    pthread_mutex_lock(&loading);
    zk_wasmtime.wasmtime_module_delete(module);
    pthread_mutex_unlock(&loading);
}
