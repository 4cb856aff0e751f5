#include "cuda/sitter.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/threads.h"
#include "cuda/gpu.h"

struct zk_sitter {
    pthread_t thread;
    CUcontext context;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    zk_blocking_fn *call; /* NULL between calls */
    _Alignas(max_align_t) unsigned char arguments[ZK_SITTER_ARGUMENT_BYTES];
    CUresult result;
    bool dismissed;
};

static atomic_uint calls_under_way;

static void destroy(zk_sitter *sitter)
{
    pthread_cond_destroy(&sitter->changed);
    pthread_mutex_destroy(&sitter->lock);
    free(sitter);
}

static void *sit(void *argument)
{
    zk_sitter *sitter = argument;
    bool orphaned = false;
    pthread_mutex_lock(&sitter->lock);
    while (!orphaned) {
        while (!sitter->call && !sitter->dismissed) pthread_cond_wait(&sitter->changed, &sitter->lock);
        if (!sitter->call) break;
        pthread_mutex_unlock(&sitter->lock);
        CUresult result = zk_driver.cuCtxSetCurrent(sitter->context);
        if (result == CUDA_SUCCESS) result = sitter->call(sitter->arguments);
        pthread_mutex_lock(&sitter->lock);
        sitter->result = result;
        sitter->call = NULL;
        calls_under_way--;
        orphaned = sitter->dismissed;
        pthread_cond_signal(&sitter->changed);
    }
    pthread_mutex_unlock(&sitter->lock);
    if (orphaned) destroy(sitter);
    return NULL;
}

zk_status zk_sitter_new(zk_sitter **out, CUcontext context, zk_error *err)
{
    *out = NULL;
    zk_sitter *sitter = calloc(1, sizeof *sitter);
    if (!sitter) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to wait for a GPU");
    sitter->context = context;
    pthread_mutex_init(&sitter->lock, NULL);
    zk_cond_init(&sitter->changed);
    zk_status status = zk_thread_start(&sitter->thread, "gpu-wait", sit, sitter, err);
    if (status == ZK_OK)
        *out = sitter;
    else
        destroy(sitter);
    return status;
}

void zk_sitter_begin(zk_sitter *sitter, zk_blocking_fn *call, const void *arguments, size_t bytes)
{
    pthread_mutex_lock(&sitter->lock);
    memcpy(sitter->arguments, arguments, bytes);
    sitter->call = call;
    calls_under_way++;
    pthread_mutex_unlock(&sitter->lock);
    pthread_cond_signal(&sitter->changed);
}

bool zk_sitter_await(zk_sitter *sitter, double deadline, CUresult *result)
{
    pthread_mutex_lock(&sitter->lock);
    bool in_time = true;
    while (sitter->call && in_time) in_time = zk_cond_wait_until(&sitter->changed, &sitter->lock, deadline);
    bool ended = !sitter->call;
    if (ended) *result = sitter->result;
    pthread_mutex_unlock(&sitter->lock);
    return ended;
}

void zk_sitter_free(zk_sitter *sitter)
{
    if (!sitter) return;
    pthread_mutex_lock(&sitter->lock);
    bool busy = sitter->call;
    if (busy) pthread_detach(sitter->thread);
    sitter->dismissed = true;
    pthread_cond_signal(&sitter->changed);
    pthread_mutex_unlock(&sitter->lock);
    if (busy) return;
    pthread_join(sitter->thread, NULL);
    destroy(sitter);
}

bool zk_gpu_is_blocked(void)
{
    return calls_under_way > 0;
}
