#include "proofs/primitives/repeat.h"

#define MOST_CALLS_A_STEP 256

static uint64_t widest(const zk_device *device, uint64_t most_width)
{
    return zk_device_describe(device)->is_host ? 1 : most_width;
}

void zk_repeat_plan(zk_plan *plan, const zk_device *device, const zk_request *request, uint64_t most_width)
{
    unsigned usual_streams = zk_device_describe(device)->is_host ? 1 : ZK_DEFAULT_STREAMS;
    *plan = (zk_plan){
        .streams = request->streams ? request->streams : usual_streams,
        .max_batch = request->batch ? request->batch : MOST_CALLS_A_STEP * widest(device, most_width),
        .fixed_batch = request->batch != 0,
    };
}

uint64_t zk_repeat_width(const zk_plan *plan, const zk_device *device, uint64_t most_width)
{
    return zk_min(widest(device, most_width), plan->max_batch);
}

void zk_repeater_init(zk_repeater *repeater, const zk_plan *plan, uint64_t width)
{
    *repeater = (zk_repeater){.plan = *plan, .width = width, .pacer = zk_pacer_start(width)};
    pthread_mutex_init(&repeater->lock, NULL);
}

void zk_repeater_destroy(zk_repeater *repeater)
{
    pthread_mutex_destroy(&repeater->lock);
}

uint64_t zk_repeater_next(zk_repeater *repeater)
{
    if (repeater->plan.fixed_batch) return repeater->plan.max_batch;
    pthread_mutex_lock(&repeater->lock);
    uint64_t count = zk_pacer_next(&repeater->pacer, repeater->plan.max_batch);
    pthread_mutex_unlock(&repeater->lock);
    return count;
}

void zk_repeater_record(zk_repeater *repeater, uint64_t count, double seconds)
{
    pthread_mutex_lock(&repeater->lock);
    zk_pacer_record(&repeater->pacer, count, seconds);
    pthread_mutex_unlock(&repeater->lock);
}
