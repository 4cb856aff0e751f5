#include "cuda/call_thread.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/threads.h"
#include "cuda/gpu.h"

struct zk_call_thread {
    pthread_t thread;
    CUcontext context;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    zk_blocking_fn *call; /* NULL between calls */
    _Alignas(max_align_t) unsigned char arguments[ZK_CALL_ARGUMENT_BYTES];
    CUresult result;
    bool is_stopping;
};

static atomic_uint calls_under_way;

static void destroy(zk_call_thread *self)
{
    pthread_cond_destroy(&self->changed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static void *make_calls(void *argument)
{
    zk_call_thread *self = argument;
    bool orphaned = false;
    pthread_mutex_lock(&self->lock);
    while (!orphaned) {
        while (!self->call && !self->is_stopping) pthread_cond_wait(&self->changed, &self->lock);
        if (!self->call) break;
        pthread_mutex_unlock(&self->lock);
        CUresult result = zk_driver.cuCtxSetCurrent(self->context);
        if (result == CUDA_SUCCESS) result = self->call(self->arguments);
        pthread_mutex_lock(&self->lock);
        self->result = result;
        self->call = NULL;
        calls_under_way--;
        orphaned = self->is_stopping;
        pthread_cond_signal(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    if (orphaned) destroy(self);
    return NULL;
}

zk_status zk_call_thread_new(zk_call_thread **out, CUcontext context, zk_error *err)
{
    *out = NULL;
    zk_call_thread *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to wait for a GPU");
    self->context = context;
    pthread_mutex_init(&self->lock, NULL);
    zk_cond_init(&self->changed);
    zk_status status = zk_thread_start(&self->thread, "gpu-wait", make_calls, self, err);
    if (status == ZK_OK)
        *out = self;
    else
        destroy(self);
    return status;
}

void zk_call_thread_begin(zk_call_thread *self, zk_blocking_fn *call, const void *arguments, size_t bytes)
{
    pthread_mutex_lock(&self->lock);
    memcpy(self->arguments, arguments, bytes);
    self->call = call;
    calls_under_way++;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}

bool zk_call_thread_await(zk_call_thread *self, double deadline, CUresult *result)
{
    pthread_mutex_lock(&self->lock);
    bool in_time = true;
    while (self->call && in_time) in_time = zk_cond_wait_until(&self->changed, &self->lock, deadline);
    bool ended = !self->call;
    if (ended) *result = self->result;
    pthread_mutex_unlock(&self->lock);
    return ended;
}

void zk_call_thread_free(zk_call_thread *self)
{
    if (!self) return;
    pthread_mutex_lock(&self->lock);
    bool busy = self->call;
    if (busy) pthread_detach(self->thread);
    self->is_stopping = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    if (busy) return;
    pthread_join(self->thread, NULL);
    destroy(self);
}

bool zk_gpu_is_blocked(void)
{
    return calls_under_way > 0;
}
