#include "tests/cuda_work/timeline.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "cuda/stream.h"
#include "runtime/staging.h"
#include "tests/cuda_work/quiescence.h"
#include "tests/support/test.h"

/* Measured on the H100 and its host. */
#define GAP_SECONDS 1.5e-6 /* between two operations of a stream */
#define CALL_SECONDS 3e-6
#define WAKE_SECONDS 50e-6
#define PLAIN_STAGING_BANDWIDTH 6.2e9 /* of one thread that fills a pinned buffer by other means */

/* A shorter download is a result that the product goes on to read, so it is really written, with zeros. */
#define RESULT_BYTES (64 << 10)

typedef enum { NO_ENGINE, MULTIPROCESSORS, BUS_UP, BUS_DOWN, HOST_MEMORY, ENGINES } engine;

/* Operations, streams and events last as long as the process. */
typedef struct operation {
    engine engine;
    zk_duration duration;
    const struct operation *awaited; /* on another stream, or NULL */
    double queued_at, ends_at;       /* the second is INFINITY until it starts */
    STAILQ_ENTRY(operation) next;
} operation;

typedef struct stream {
    CUstream handle;
    STAILQ_HEAD(, operation) unstarted;
    double free_at;
    SLIST_ENTRY(stream) next;
} stream;

typedef struct event {
    CUevent handle;
    const operation *record; /* its last, or NULL */
    SLIST_ENTRY(event) next;
} event;

typedef struct sleeper {
    const operation *awaited;
    double delay; /* from the end of that */
    bool is_awake;
    pthread_cond_t has_woken;
    LIST_ENTRY(sleeper) next;
} sleeper;

static const zk_card_model *card;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for all below */
static pthread_cond_t has_sleeper = PTHREAD_COND_INITIALIZER;
static SLIST_HEAD(, stream) streams;
static SLIST_HEAD(, event) events;
static LIST_HEAD(, sleeper) sleepers;
static double clock_at, engine_free_at[ENGINES], busy_seconds, busy_until, work_seconds;
static double kernel_seconds[ZK_KERNELS], engine_seconds[ENGINES]; /* of the work that has been queued */
static uint64_t streamed_up; /* bytes whose staging has been paid for, and that have not been sent */

/* Where this thread's last downloads go, by which a copy out of a ring is told from one into it. */
static _Thread_local struct {
    uintptr_t start, bytes;
} downloads[ZK_MAX_STAGING_SLOTS];
static _Thread_local unsigned download_count;

/* A thread that is queueing work runs ahead of the clock. */
static _Thread_local double thread_at;

static void *allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) abort();
    return memory;
}

static stream *stream_of(CUstream handle)
{
    stream *it = SLIST_FIRST(&streams);
    while (it && it->handle != handle) it = SLIST_NEXT(it, next);
    if (it) return it;
    it = allocate(sizeof *it);
    it->handle = handle;
    STAILQ_INIT(&it->unstarted);
    SLIST_INSERT_HEAD(&streams, it, next);
    return it;
}

static event *event_of(CUevent handle)
{
    event *it = SLIST_FIRST(&events);
    while (it && it->handle != handle) it = SLIST_NEXT(it, next);
    if (it) return it;
    it = allocate(sizeof *it);
    it->handle = handle;
    SLIST_INSERT_HEAD(&events, it, next);
    return it;
}

/* The clock */

static double ready_at(const stream *it)
{
    const operation *first = it ? STAILQ_FIRST(&it->unstarted) : NULL;
    if (!first) return INFINITY;
    return fmax(fmax(first->queued_at, it->free_at), first->awaited ? first->awaited->ends_at : 0);
}

static double wakes_at(const sleeper *it)
{
    return it ? it->awaited->ends_at + it->delay : INFINITY;
}

static void start_first(stream *it)
{
    operation *first = STAILQ_FIRST(&it->unstarted);
    double start = ready_at(it);
    if (first->engine != NO_ENGINE) {
        start = fmax(start + GAP_SECONDS, engine_free_at[first->engine]);
        engine_free_at[first->engine] = start + first->duration.work;
    }
    it->free_at = first->ends_at = start + fmax(first->duration.work, first->duration.latency);
    if (first->engine == MULTIPROCESSORS) {
        busy_seconds += fmax(0, first->ends_at - fmax(start, busy_until));
        work_seconds += first->duration.work;
        busy_until = fmax(busy_until, first->ends_at);
    }
    STAILQ_REMOVE_HEAD(&it->unstarted, next);
}

/* Starts all that is ready before the first sleeper is due, as nothing can be queued earlier than that. */
static void wake_one(void)
{
    for (;;) {
        stream *readiest = NULL;
        for (stream *it = SLIST_FIRST(&streams); it; it = SLIST_NEXT(it, next))
            if (ready_at(it) < ready_at(readiest)) readiest = it;
        sleeper *due = LIST_FIRST(&sleepers);
        for (sleeper *it = due; it; it = LIST_NEXT(it, next))
            if (wakes_at(it) <= wakes_at(due)) due = it;
        if (readiest && ready_at(readiest) <= wakes_at(due)) {
            start_first(readiest);
            continue;
        }
        clock_at = fmax(clock_at, wakes_at(due));
        LIST_REMOVE(due, next);
        due->is_awake = true;
        pthread_cond_signal(&due->has_woken);
        return;
    }
}

static void *keep_time(void *unused)
{
    for (;;) {
        zk_await_quiescence();
        pthread_mutex_lock(&lock);
        if (LIST_EMPTY(&sleepers))
            pthread_cond_wait(&has_sleeper, &lock);
        else
            wake_one();
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void sleep_after(const operation *awaited, double delay)
{
    sleeper self = {awaited, .delay = delay, .has_woken = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&sleepers, &self, next);
    pthread_cond_signal(&has_sleeper);
    while (!self.is_awake) pthread_cond_wait(&self.has_woken, &lock);
    pthread_mutex_unlock(&lock);
}

double zk_timeline_now(void)
{
    pthread_mutex_lock(&lock);
    thread_at = fmax(thread_at, clock_at);
    pthread_mutex_unlock(&lock);
    return thread_at;
}

void zk_timeline_spend(double seconds)
{
    sleep_after(&(operation){.ends_at = zk_timeline_now()}, seconds);
}

double zk_timeline_busy_seconds(void)
{
    pthread_mutex_lock(&lock);
    const double seconds = busy_seconds - fmax(0, busy_until - clock_at);
    pthread_mutex_unlock(&lock);
    return seconds;
}

double zk_timeline_kernels_end(void)
{
    pthread_mutex_lock(&lock);
    const double end = busy_until;
    pthread_mutex_unlock(&lock);
    return end;
}

double zk_timeline_work_seconds(void)
{
    pthread_mutex_lock(&lock);
    const double seconds = work_seconds;
    pthread_mutex_unlock(&lock);
    return seconds;
}

void zk_timeline_print_shares(void)
{
#define NAME_OF(kernel) #kernel,
    static const char *const names[ZK_KERNELS] = {ZK_ALL_KERNELS(NAME_OF)};
    pthread_mutex_lock(&lock);
    double copies = engine_seconds[MULTIPROCESSORS];
    printf("  in ms:");
    for (zk_kernel kernel = 0; kernel < ZK_KERNELS; kernel++) {
        copies -= kernel_seconds[kernel];
        if (kernel_seconds[kernel] > 0.005 * engine_seconds[MULTIPROCESSORS])
            printf(" %s %.1f,", names[kernel], 1e3 * kernel_seconds[kernel]);
    }
    printf(" copies on the card %.1f; the bus %.1f up and %.1f down\n", 1e3 * copies,
           1e3 * engine_seconds[BUS_UP], 1e3 * engine_seconds[BUS_DOWN]);
    pthread_mutex_unlock(&lock);
}

/* What stands in for the driver's calls */

static const operation *queue(CUstream handle, operation wanted, double host_seconds)
{
    operation *it = allocate(sizeof *it);
    *it = wanted;
    it->queued_at = thread_at = zk_timeline_now() + CALL_SECONDS + host_seconds;
    it->ends_at = INFINITY;
    pthread_mutex_lock(&lock);
    stream *owner = stream_of(handle);
    STAILQ_INSERT_TAIL(&owner->unstarted, it, next);
    engine_seconds[it->engine] += it->duration.work;
    pthread_mutex_unlock(&lock);
    return it;
}

static void on_launch(const zk_launcher *launcher, const zk_model_launch *launch)
{
    const zk_duration duration = zk_duration_of(launch, card);
    queue(zk_gpu_queue_of(launcher->stream), (operation){MULTIPROCESSORS, .duration = duration}, 0);
    pthread_mutex_lock(&lock);
    kernel_seconds[launch->kernel] += duration.work;
    pthread_mutex_unlock(&lock);
}

static CUresult cross_bus(CUstream handle, engine way, size_t bytes)
{
    uint64_t unpaid = 0;
    if (way == BUS_UP) {
        pthread_mutex_lock(&lock);
        unpaid = bytes - zk_min(bytes, streamed_up);
        streamed_up -= bytes - unpaid;
        pthread_mutex_unlock(&lock);
    }
    queue(handle, (operation){way, .duration.work = (double)bytes / card->bus_bandwidth},
          (double)unpaid / PLAIN_STAGING_BANDWIDTH);
    return CUDA_SUCCESS;
}

static CUresult touch_memory(CUstream handle, size_t bytes)
{
    queue(handle, (operation){MULTIPROCESSORS, .duration.work = (double)bytes / card->memory_bandwidth}, 0);
    return CUDA_SUCCESS;
}

/* NOLINTBEGIN(misc-unused-parameters): the signatures are given */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"

static CUresult upload(CUdeviceptr to, const void *from, size_t bytes, CUstream handle)
{
    return cross_bus(handle, BUS_UP, bytes);
}

static CUresult download(void *to, CUdeviceptr from, size_t bytes, CUstream handle)
{
    const unsigned place = download_count++ % ZK_COUNT_OF(downloads);
    downloads[place].start = (uintptr_t)to;
    downloads[place].bytes = bytes;
    if (bytes < RESULT_BYTES) memset(to, 0, bytes);
    return cross_bus(handle, BUS_DOWN, bytes);
}

static CUresult copy(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream handle)
{
    return touch_memory(handle, 2 * bytes);
}

static CUresult fill(CUdeviceptr to, unsigned char value, size_t bytes, CUstream handle)
{
    return touch_memory(handle, bytes);
}

static CUresult fill_rows(CUdeviceptr to, size_t pitch, unsigned char value, size_t bytes, size_t rows,
                          CUstream handle)
{
    return touch_memory(handle, rows * bytes);
}

#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */

static CUresult copy_rows(const CUDA_MEMCPY2D *rows, CUstream handle)
{
    const size_t bytes = rows->Height * rows->WidthInBytes;
    if (rows->srcMemoryType == CU_MEMORYTYPE_HOST) return cross_bus(handle, BUS_UP, bytes);
    return rows->dstMemoryType == CU_MEMORYTYPE_HOST ? cross_bus(handle, BUS_DOWN, bytes)
                                                     : touch_memory(handle, 2 * bytes);
}

static CUresult record(CUevent marker, CUstream handle)
{
    const operation *place = queue(handle, (operation){0}, 0);
    pthread_mutex_lock(&lock);
    event_of(marker)->record = place;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

/* NULL if that has been reached. */
static const operation *pending_record(CUevent marker)
{
    pthread_mutex_lock(&lock);
    const operation *place = event_of(marker)->record;
    if (place && place->ends_at <= clock_at) place = NULL;
    pthread_mutex_unlock(&lock);
    return place;
}

static CUresult follow(CUstream handle, CUevent marker, unsigned flags)
{
    (void)flags;
    queue(handle, (operation){.awaited = pending_record(marker)}, 0);
    return CUDA_SUCCESS;
}

static CUresult query(CUevent marker)
{
    return pending_record(marker) ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

static CUresult synchronize(CUevent marker)
{
    const operation *place = pending_record(marker);
    if (place) sleep_after(place, WAKE_SECONDS);
    return CUDA_SUCCESS;
}

/* What stands in for the host's copies */

/* Measured on the H100's host, through a ring of four pinned buffers of 8 MiB. Down on two threads was not,
 * and is taken as up. */
static double streaming_bandwidth(engine way, unsigned threads)
{
    static const struct {
        double threads, up, down;
    } rates[] = {{1, 5.8e9, 5.9e9}, {2, 11.5e9, 11.5e9}, {4, 19e9, 20e9}, {16, 39e9, 31e9}};
    size_t i = 1;
    while (i + 1 < ZK_COUNT_OF(rates) && rates[i].threads < threads) i++;
    const double share =
        fmin(1, log(threads / rates[i - 1].threads) / log(rates[i].threads / rates[i - 1].threads));
    return way == BUS_UP ? rates[i - 1].up + share * (rates[i].up - rates[i - 1].up)
                         : rates[i - 1].down + share * (rates[i].down - rates[i - 1].down);
}

/* The loop that this thread is in: what its items have copied, each way. */
static _Thread_local struct {
    bool is_open;
    uint64_t bytes[ENGINES];
} loop;

/* Copies on different threads share what the whole pool can do. */
static void charge_copies(unsigned runners, unsigned pool)
{
    for (engine way = BUS_UP; way <= BUS_DOWN; way++) {
        const double bytes = (double)loop.bytes[way];
        if (bytes == 0) continue;
        const zk_duration duration = {bytes / streaming_bandwidth(way, pool),
                                      bytes / streaming_bandwidth(way, runners)};
        sleep_after(queue((CUstream)&loop, (operation){HOST_MEMORY, .duration = duration}, 0), 0);
        pthread_mutex_lock(&lock);
        if (way == BUS_UP) streamed_up += loop.bytes[way];
        pthread_mutex_unlock(&lock);
        loop.bytes[way] = 0;
    }
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(zk_copy_streaming) __real_zk_copy_streaming, __wrap_zk_copy_streaming;
__typeof__(zk_parallel_for) __real_zk_parallel_for, __wrap_zk_parallel_for;
__typeof__(zk_add_parts) __real_zk_add_parts, __wrap_zk_add_parts;

/* The parts are all zeros here, which take no time. Real ones were timed on a Zen core, and BLS12-381's
 * are scaled from those. */
void __wrap_zk_add_parts(zk_any_point *sum, const zk_group *group, const void *parts)
{
    static const double seconds[ZK_GROUP_IDS] = {[ZK_GROUP_BLS377_G1] = 124e-6,
                                                 [ZK_GROUP_BN254_G1] = 68e-6,
                                                 [ZK_GROUP_BN254_G2] = 161e-6,
                                                 [ZK_GROUP_BLS381_G1] = 124e-6,
                                                 [ZK_GROUP_BLS381_G2] = 294e-6};
    __real_zk_add_parts(sum, group, parts);
    for (zk_group_id id = 0; id < ZK_GROUP_IDS; id++)
        if (card && group == zk_group_of(id)) zk_timeline_spend(seconds[id]);
}

void __wrap_zk_copy_streaming(void *to, const void *from, uint64_t bytes)
{
    engine way = BUS_UP;
    for (size_t i = 0; i < ZK_COUNT_OF(downloads); i++)
        if ((uintptr_t)from - downloads[i].start < downloads[i].bytes) way = BUS_DOWN;
    if (!card || (way == BUS_DOWN && bytes < RESULT_BYTES)) __real_zk_copy_streaming(to, from, bytes);
    if (!card) return;
    loop.bytes[way] += bytes;
    if (!loop.is_open) charge_copies(1, ZK_MAX_THREADS);
}

void __wrap_zk_parallel_for(zk_threads *threads, uint64_t items, zk_item_fn *fn, void *context)
{
    if (!card) {
        __real_zk_parallel_for(threads, items, fn, context);
        return;
    }
    loop.is_open = true;
    for (uint64_t item = 0; item < items; item++) fn(context, item, 0);
    loop.is_open = false;
    charge_copies((unsigned)zk_min(items, zk_threads_count(threads)), zk_threads_count(threads));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void zk_timeline_start(const zk_card_model *model)
{
    card = model;
    zk_driver.cuMemcpyHtoDAsync = upload;
    zk_driver.cuMemcpyDtoHAsync = download;
    zk_driver.cuMemcpyDtoDAsync = copy;
    zk_driver.cuMemcpy2DAsync = copy_rows;
    zk_driver.cuMemsetD8Async = fill;
    zk_driver.cuMemsetD2D8Async = fill_rows;
    zk_driver.cuEventRecord = record;
    zk_driver.cuStreamWaitEvent = follow;
    zk_driver.cuEventQuery = query;
    zk_driver.cuEventSynchronize = synchronize;
    zk_model_start(false);
    zk_model_use_tensor_cores(model->tensor_cores_win);
    zk_model_observe(on_launch);
    pthread_t timekeeper;
    ck_assert_int_eq(pthread_create(&timekeeper, NULL, keep_time, NULL), 0);
    pthread_detach(timekeeper);
}
