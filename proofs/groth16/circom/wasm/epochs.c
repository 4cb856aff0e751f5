#include "proofs/groth16/circom/wasm/epochs.h"

#include <unistd.h>

#include "core/sys/fork.h"
#include "core/sys/threads.h"
#include "proofs/groth16/circom/wasm/wasmtime.h"

#define EPOCH_MICROSECONDS 10000

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_runs;
static unsigned runs;
static uint64_t started_in; /* the fork generation that has the thread, or 0 */

static void *advance_epochs(void *unused)
{
    for (;;) {
        pthread_mutex_lock(&lock);
        while (runs == 0) pthread_cond_wait(&has_runs, &lock);
        pthread_mutex_unlock(&lock);
        usleep(EPOCH_MICROSECONDS);
        zk_wasmtime.wasmtime_engine_increment_epoch(zk_wasmtime.engine);
    }
    return unused;
}

/* Needs the lock. */
static zk_status start_thread(zk_error *err)
{
    pthread_t thread;
    runs = 0;
    pthread_cond_init(&has_runs, NULL);
    zk_status status = zk_thread_start(&thread, "zk-wasm-epochs", advance_epochs, NULL, err);
    if (status != ZK_OK) return status;
    pthread_detach(thread);
    started_in = zk_fork_generation();
    return ZK_OK;
}

zk_status zk_wasm_epochs_begin(zk_error *err)
{
    pthread_mutex_lock(&lock);
    zk_status status = started_in == zk_fork_generation() ? ZK_OK : start_thread(err);
    if (status == ZK_OK && runs++ == 0) pthread_cond_signal(&has_runs);
    pthread_mutex_unlock(&lock);
    return status;
}

void zk_wasm_epochs_end(void)
{
    pthread_mutex_lock(&lock);
    runs--;
    pthread_mutex_unlock(&lock);
}
