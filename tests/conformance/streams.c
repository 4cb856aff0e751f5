/* Streams and events. The work is a chain of steps that do not commute, so any change of order shows. */
#include <math.h>
#include <string.h>

#include "tests/conformance/rig.h"

#define COUNT 300
#define STREAMS 4

/* values = values^2 + addends, each step. */
typedef struct {
    zk_operand *values, *addends;
    zk_op step[2];
} chain;

static zk_error err;

static chain chain_new(void)
{
    chain made = {.values = zk_rig_operand("values", COUNT * sizeof(zk_scalar), 1)};
    made.addends = zk_rig_operand("addends", COUNT * sizeof(zk_scalar), 1);
    zk_fill_scalars(zk_rig_vector(made.values, 0), COUNT, ZK_SCALARS_EQUAL);
    zk_fill_scalars(zk_rig_vector(made.addends, 0), COUNT, ZK_SCALARS_EQUAL);
    zk_view values = made.values->view;
    zk_vector_op square = {zk_ref_field(), ZK_VECTOR_MUL, values, values, values, COUNT, 1};
    zk_vector_op add = {zk_ref_field(), ZK_VECTOR_ADD, values, values, made.addends->view, COUNT, 1};
    made.step[0] = (zk_op){ZK_OP_VECTOR, .vector = square};
    made.step[1] = (zk_op){ZK_OP_VECTOR, .vector = add};
    zk_rig_send();
    return made;
}

static void expect_steps(const chain *work, uint64_t steps)
{
    zk_scalar *values = zk_rig_vector(work->values, 0), *addends = zk_rig_vector(work->addends, 0);
    for (uint64_t i = 0; i < steps; i++) values[0] = zk_ref_add(zk_ref_mul(values[0], values[0]), addends[0]);
    for (uint64_t i = 1; i < COUNT; i++) values[i] = values[0];
}

static zk_stream *stream_for(const chain *work)
{
    zk_device *device = zk_rig->device;
    uint64_t scratch = zk_max(zk_op_scratch(device, &work->step[0]), zk_op_scratch(device, &work->step[1]));
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, device, scratch, &err));
    return stream;
}

static zk_event *event_new(void)
{
    zk_event *event;
    ZK_ASSERT_OK(zk_event_new(&event, zk_rig->device, &err));
    return event;
}

static void queue_steps(zk_stream *stream, const chain *work, uint64_t steps)
{
    for (uint64_t i = 0; i < steps; i++) {
        zk_op step[2] = {work->step[0], work->step[1]};
        ZK_ASSERT_OK(zk_stream_enqueue(stream, step, 2, &err));
        explicit_bzero(step, sizeof step); /* the stream has its own copy */
    }
}

START_TEST(a_stream_runs_in_order)
{
    chain work = chain_new();
    zk_stream *stream = stream_for(&work);
    queue_steps(stream, &work, 300);
    ZK_ASSERT_OK(zk_stream_enqueue(stream, NULL, 0, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    expect_steps(&work, 300);
    zk_rig_check("one stream");
    zk_stream_free(stream);
}
END_TEST

START_TEST(freeing_a_stream_finishes_its_work)
{
    chain work = chain_new();
    zk_stream *stream = stream_for(&work);
    zk_event *event = event_new();
    queue_steps(stream, &work, 50);
    ZK_ASSERT_OK(zk_event_record(event, stream, &err));
    zk_stream_free(stream);
    ZK_ASSERT_OK(zk_event_wait(event, 0, &err));
    zk_event_free(event);
    expect_steps(&work, 50);
    zk_rig_check("a freed stream");
}
END_TEST

/* One event serves every hand-over, so each follower must keep the place that the event had then. */
START_TEST(events_hand_work_from_stream_to_stream)
{
    chain work = chain_new();
    zk_stream *streams[STREAMS];
    for (int i = 0; i < STREAMS; i++) streams[i] = stream_for(&work);
    zk_event *event = event_new();
    for (int i = 0; i < 200; i++) {
        zk_stream *stream = streams[zk_test_random_below(STREAMS)];
        ZK_ASSERT_OK(zk_stream_follow(stream, event, &err));
        ZK_ASSERT_OK(zk_stream_enqueue(stream, &work.step[i % 2], 1, &err));
        ZK_ASSERT_OK(zk_event_record(event, stream, &err));
    }
    ZK_ASSERT_OK(zk_event_wait(event, INFINITY, &err));
    expect_steps(&work, 100);
    zk_rig_check("streams that follow each other");
    zk_event_free(event);
    for (int i = 0; i < STREAMS; i++) zk_stream_free(streams[i]);
}
END_TEST

START_TEST(order_passes_through_an_idle_stream_and_freed_events)
{
    chain work = chain_new();
    zk_stream *streams[] = {stream_for(&work), stream_for(&work), stream_for(&work)};
    queue_steps(streams[0], &work, 50);
    for (int i = 0; i < 2; i++) {
        zk_event *event = event_new();
        ZK_ASSERT_OK(zk_event_record(event, streams[i], &err));
        ZK_ASSERT_OK(zk_stream_follow(streams[i + 1], event, &err));
        zk_event_free(event);
    }
    ZK_ASSERT_OK(zk_stream_wait(streams[2], INFINITY, &err));
    expect_steps(&work, 50);
    zk_rig_check("a wait two streams away from the work");
    for (int i = 0; i < 3; i++) zk_stream_free(streams[i]);
}
END_TEST

START_TEST(an_event_never_recorded_is_reached)
{
    chain work = chain_new();
    zk_stream *stream = stream_for(&work);
    zk_event *event = event_new();
    ZK_ASSERT_OK(zk_event_wait(event, 0, &err));
    ZK_ASSERT_OK(zk_stream_follow(stream, event, &err));
    queue_steps(stream, &work, 1);
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    expect_steps(&work, 1);
    zk_rig_check("a stream that follows a new event");
    zk_event_free(event);
    zk_stream_free(stream);
}
END_TEST

/* Doubles the work until a wait finds it unfinished, so that no speed of the machine is assumed. */
START_TEST(work_survives_a_time_out)
{
    double seconds = _i ? 1e-4 : 0;
    chain work = chain_new();
    zk_stream *stream = stream_for(&work);
    zk_status status = ZK_OK;
    uint64_t steps = 0;
    for (uint64_t more = 16; status == ZK_OK && more < 100000; steps += more, more *= 2) {
        queue_steps(stream, &work, more);
        status = zk_stream_wait(stream, seconds, &err);
    }
    ck_assert_int_eq(status, ZK_E_TIMEOUT);
    ck_assert_int_eq(err.status, ZK_E_TIMEOUT);
    while (status == ZK_E_TIMEOUT) status = zk_stream_wait(stream, seconds, NULL);
    ck_assert_int_eq(status, ZK_OK);
    expect_steps(&work, steps);
    zk_rig_check("work that was waited for many times");
    zk_stream_free(stream);
}
END_TEST

/* With one thread, keeping the slot would hang. */
START_TEST(waiting_and_freeing_lend_the_callers_slot)
{
    chain work = chain_new();
    zk_threads_enter(zk_rig->threads);
    zk_stream *stream = stream_for(&work);
    queue_steps(stream, &work, 3);
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    queue_steps(stream, &work, 3);
    zk_stream_free(stream);
    ck_assert_ptr_eq(zk_threads_pause(), zk_rig->threads);
    expect_steps(&work, 6);
    zk_rig_check("work queued from a compute thread");
}
END_TEST

START_TEST(destructors_allow_null)
{
    zk_buffer_free(NULL);
    zk_bases_free(NULL);
    zk_stream_free(NULL);
    zk_event_free(NULL);
    zk_device_close(NULL);
}
END_TEST

enum { FEEDER_ROUNDS = 3, FEEDER_LOG_N = 6, FEEDER_COUNT = 1 << FEEDER_LOG_N };

typedef struct {
    pthread_t thread;
    zk_op ops[3];
    zk_error err;
} feeder;

/* As a miner's feeder does: holds a slot, and makes and frees what it needs while others do the same. */
static void *feed(void *argument)
{
    feeder *self = argument;
    uint64_t scratch = 0;
    for (size_t i = 0; i < ZK_COUNT_OF(self->ops); i++)
        scratch = zk_max(scratch, zk_op_scratch(zk_rig->device, &self->ops[i]));
    zk_threads_enter(zk_rig->threads);
    for (int round = 0; round < FEEDER_ROUNDS && self->err.status == ZK_OK; round++) {
        zk_stream *stream;
        if (zk_stream_new(&stream, zk_rig->device, scratch, &self->err) == ZK_OK &&
            zk_stream_enqueue(stream, self->ops, ZK_COUNT_OF(self->ops), &self->err) == ZK_OK)
            zk_stream_wait(stream, INFINITY, &self->err);
        zk_stream_free(stream);
    }
    zk_threads_leave(zk_rig->threads);
    return NULL;
}

/* Hash, transform and sum: the operations share their stream's scratch, and the feeders share the bases. */
START_TEST(threads_share_a_device_and_its_bases)
{
    zk_bases *bases;
    zk_scalar logs[FEEDER_COUNT];
    zk_operand *points = zk_rig_operand("points", FEEDER_COUNT * zk_ref_point_bytes(zk_rig_group), 1);
    zk_ref_point given[FEEDER_COUNT];
    zk_fill_points(zk_rig_group, given, logs, FEEDER_COUNT, ZK_POINTS_DISTINCT);
    zk_ref_pack(zk_rig_group, zk_rig_vector(points, 0), given, FEEDER_COUNT);
    ZK_ASSERT_OK(
        zk_bases_new(&bases, zk_rig->device, &(zk_bases_shape){zk_rig_group, FEEDER_COUNT, _i}, &err));

    feeder feeders[STREAMS] = {0};
    zk_operand *seeds[STREAMS], *vectors[STREAMS], *sums[STREAMS];
    zk_ntt_op ntt = zk_ntt_forward(zk_ref_field(), FEEDER_LOG_N);
    ntt.output_order = ZK_ORDER_NATURAL;
    for (int i = 0; i < STREAMS; i++) {
        seeds[i] = zk_rig_operand("seed", ZK_SEED_BYTES, 1);
        vectors[i] = zk_rig_operand("vector", sizeof logs, 1);
        sums[i] = zk_rig_operand("sum", zk_ref_point_bytes(zk_rig_group), 1);
        ntt.data = vectors[i]->view;
        feeders[i].ops[0] =
            (zk_op){ZK_OP_HASH, .hash = {ntt.field, ntt.data, seeds[i]->view, FEEDER_COUNT, 1}};
        feeders[i].ops[1] = (zk_op){ZK_OP_NTT, .ntt = ntt};
        feeders[i].ops[2] =
            (zk_op){ZK_OP_MSM,
                    .msm = {ntt.data, false, 1, 1, .ranges = {{bases, 0, 0, FEEDER_COUNT, sums[i]->view}}}};
    }
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_PREPARE, .prepare = {bases, points->view, 0, FEEDER_COUNT}});
    for (int i = 0; i < STREAMS; i++)
        ZK_ASSERT_OK(zk_thread_start(&feeders[i].thread, "feeder", feed, &feeders[i], &err));

    for (int i = 0; i < STREAMS; i++) {
        pthread_join(feeders[i].thread, NULL);
        ck_assert_msg(feeders[i].err.status == ZK_OK, "%s", feeders[i].err.message);
        zk_scalar *vector = zk_rig_vector(vectors[i], 0), log = {{0}};
        for (uint32_t j = 0; j < FEEDER_COUNT; j++) vector[j] = zk_ref_hash(zk_rig_vector(seeds[i], 0), j);
        zk_ref_transform(vector, FEEDER_COUNT, ntt.root);
        for (uint32_t j = 0; j < FEEDER_COUNT; j++) log = zk_ref_add(log, zk_ref_mul(vector[j], logs[j]));
        zk_ref_point sum = zk_ref_point_of(zk_rig_group, log);
        zk_ref_pack(zk_rig_group, zk_rig_vector(sums[i], 0), &sum, 1);
    }
    zk_rig_check("feeders side by side");
    zk_bases_free(bases);
}
END_TEST

void zk_add_stream_tests(TCase *tcase, unsigned threads)
{
    tcase_add_test(tcase, a_stream_runs_in_order);
    tcase_add_test(tcase, freeing_a_stream_finishes_its_work);
    tcase_add_test(tcase, events_hand_work_from_stream_to_stream);
    tcase_add_test(tcase, order_passes_through_an_idle_stream_and_freed_events);
    tcase_add_loop_test(tcase, work_survives_a_time_out, 0, 2);
    tcase_add_loop_test(tcase, threads_share_a_device_and_its_bases, 0, 2);
    if (threads > 1) return;
    tcase_add_test(tcase, an_event_never_recorded_is_reached);
    tcase_add_test(tcase, waiting_and_freeing_lend_the_callers_slot);
    tcase_add_test(tcase, destructors_allow_null);
}
