#include "tests/scheduler/toy.h"

#include <sched.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "runtime/plan.h"

typedef struct {
    zk_toy *toy;
    zk_device *device;
    zk_buffer *on_host, *on_device; /* a zk_toy_result for each stream */
    bool queued[ZK_MAX_STREAMS];
} toy_device;

static void compute_a_while(zk_toy *toy)
{
    unsigned now = ++toy->computing, most = toy->most_computing;
    while (now > most && !atomic_compare_exchange_weak(&toy->most_computing, &most, now)) continue;
    sched_yield();
    toy->computing--;
}

static zk_status plan(zk_plan *out, const void *shared, const zk_device *device, const zk_request *request,
                      zk_error *err)
{
    (void)shared;
    *out = (zk_plan){.streams = request->streams ? request->streams : ZK_DEFAULT_STREAMS,
                     .max_batch = 1,
                     .device_bytes = ZK_TOY_DEVICE_BYTES};
    return zk_plan_fits(out, device) ? ZK_OK : zk_plan_refuse(out, device, "the toy", err);
}

static void detach(void *attachment)
{
    toy_device *self = attachment;
    zk_buffer_free(self->on_host);
    zk_buffer_free(self->on_device);
    free(self);
}

static zk_status attach(void **attachment, void *shared, zk_device *device, const zk_plan *planned,
                        zk_error *err)
{
    toy_device *self = calloc(1, sizeof *self);
    if (!self) return zk_fail(err, ZK_E_NOMEM, "no memory for the toy");
    *self = (toy_device){.toy = shared, .device = device};
    zk_status status = zk_buffer_new(&self->on_device, device, planned->device_bytes, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&self->on_host, device, planned->device_bytes, err);
    if (status == ZK_OK)
        *attachment = self;
    else
        detach(self);
    return status;
}

static void retire(void *attachment)
{
    const toy_device *self = attachment;
    self->toy->retired++;
}

static bool take_ticket(zk_toy *toy, uint64_t *ticket)
{
    *ticket = toy->next_ticket;
    while (*ticket < toy->tickets)
        if (atomic_compare_exchange_weak(&toy->next_ticket, ticket, *ticket + 1)) return true;
    return false;
}

static zk_step_outcome step(void *attachment, zk_step *turn, zk_error *err)
{
    toy_device *self = attachment;
    zk_toy *toy = self->toy;
    zk_toy_result *result = (zk_toy_result *)zk_buffer_host(self->on_host) + turn->stream_index;
    compute_a_while(toy);
    if (self->queued[turn->stream_index]) {
        result->echo += self->device == toy->liar;
        turn->emit(turn->sink, result);
    }
    self->queued[turn->stream_index] = take_ticket(toy, &result->ticket);
    if (!self->queued[turn->stream_index]) {
        if (!toy->open_ended) return ZK_STEP_DONE;
        if (toy->nap > 0) turn->wake_at = zk_now() + toy->nap;
        toy->idle_steps++;
        return ZK_STEP_IDLE;
    }

    uint64_t at = turn->stream_index * sizeof *result;
    zk_view there = {self->on_device, at, 0};
    zk_op_list list = {0};
    zk_op_list_copy(&list, there, (zk_view){self->on_host, at, 0}, sizeof result->ticket);
    zk_op_list_copy(&list, (zk_view){self->on_host, at + offsetof(zk_toy_result, echo), 0}, there,
                    sizeof result->echo);
    turn->operations = 1;
    return zk_op_list_enqueue(&list, turn->stream, err) == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}

static uint64_t host_scratch(const void *shared)
{
    (void)shared;
    return 0;
}

static zk_step_outcome host_step(void *shared, zk_step *turn, zk_error *err)
{
    (void)turn;
    zk_toy *toy = shared;
    if (toy->host_steps == 0) return ZK_STEP_DONE;
    if (--toy->host_steps > 0) return ZK_STEP_MORE;
    zk_error_set(err, ZK_E_NOMEM, "the toy's host step gave up");
    return ZK_STEP_FAILED;
}

static zk_status verify(bool *valid, void *checker, const void *result, zk_error *err)
{
    zk_toy *toy = checker;
    const zk_toy_result *found = result;
    compute_a_while(toy);
    *valid = found->echo == found->ticket;
    return toy->checks_fail ? zk_fail(err, ZK_E_NOMEM, "the toy cannot check") : ZK_OK;
}

const zk_workload zk_toy_workload = {
    .name = "toy",
    .result_bytes = sizeof(zk_toy_result),
    .plan = plan,
    .attach = attach,
    .retire = retire,
    .detach = detach,
    .step = step,
    .host_scratch = host_scratch,
    .host_step = host_step,
    .verify = verify,
};
