/* The deferred backend shows up the mistakes that it exists to show, and the front end keeps its faults. */
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "core/algebra/scalar.h"
#include "core/backend_impl.h"
#include "core/sys/clock.h"
#include "tests/devices/deferred.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

/* Enough tries that an outcome with a chance of one in ten is never missed. */
#define TRIES 300
#define MEMORY_BYTES 256

enum { SENT, RECEIVED, HOST_WORDS };

static zk_error err;
static zk_test_device *tested;
static zk_device *device;
static zk_stream *first, *second;
static zk_event *event;
static zk_buffer *host, *memory;
static uint64_t *words; /* of `host` */

static void set_up(void)
{
    tested = zk_test_device_open(zk_test_device_named("deferred"), 1);
    device = tested->device;
    ZK_ASSERT_OK(zk_stream_new(&first, device, 0, &err));
    ZK_ASSERT_OK(zk_stream_new(&second, device, 0, &err));
    ZK_ASSERT_OK(zk_event_new(&event, device, &err));
    ZK_ASSERT_OK(zk_buffer_new_host(&host, device, HOST_WORDS * sizeof *words, &err));
    ZK_ASSERT_OK(zk_buffer_new(&memory, device, MEMORY_BYTES, &err));
    words = zk_buffer_host(host);
    words[SENT] = 1;
    words[RECEIVED] = 0;
}

static void tear_down(void)
{
    zk_stream_free(first);
    zk_stream_free(second);
    zk_event_free(event);
    zk_buffer_free(host);
    zk_buffer_free(memory);
    zk_test_device_close(tested);
}

static zk_status copy(zk_stream *stream, zk_view to, zk_view from, uint64_t bytes)
{
    return zk_stream_enqueue(stream, &(zk_op){ZK_OP_COPY, .copy = {to, from, bytes, 1}}, 1, &err);
}

static zk_status upload(zk_stream *stream)
{
    return copy(stream, (zk_view){memory, 0, 0}, (zk_view){host, SENT * sizeof *words, 0}, sizeof *words);
}

static zk_status download(zk_stream *stream)
{
    return copy(stream, (zk_view){host, RECEIVED * sizeof *words, 0}, (zk_view){memory, 0, 0}, sizeof *words);
}

static void queue_round_trip(void)
{
    ZK_ASSERT_OK(upload(first));
    ZK_ASSERT_OK(download(first));
}

static void finish(zk_stream *stream)
{
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
}

START_TEST(a_result_read_without_a_wait_is_missing)
{
    queue_round_trip();
    ZK_ASSERT_OK(zk_event_record(event, first, &err));
    usleep(20000);
    ck_assert_uint_eq(words[RECEIVED], 0);
    finish(first);
    ck_assert_uint_eq(words[RECEIVED], 1);
}
END_TEST

START_TEST(an_input_changed_before_the_wait_is_what_arrives)
{
    queue_round_trip();
    words[SENT] = 2;
    finish(first);
    ck_assert_uint_eq(words[RECEIVED], 2);
}
END_TEST

START_TEST(a_wait_for_too_early_an_event_misses_later_work)
{
    for (int i = 0; i < TRIES; i++) {
        words[RECEIVED] = 0;
        ZK_ASSERT_OK(upload(first));
        ZK_ASSERT_OK(zk_event_record(event, first, &err));
        ZK_ASSERT_OK(download(first));
        ZK_ASSERT_OK(zk_event_wait(event, INFINITY, &err));
        ck_assert_uint_eq(words[RECEIVED], 0);
        finish(first);
    }
}
END_TEST

/* Uploads on one stream and downloads on another. Gives how often the download came second. */
static int count_ordered_downloads(bool with_event)
{
    int ordered = 0;
    for (int i = 0; i < TRIES; i++) {
        words[SENT]++;
        ZK_ASSERT_OK(upload(first));
        if (with_event) {
            ZK_ASSERT_OK(zk_event_record(event, first, &err));
            ZK_ASSERT_OK(zk_stream_follow(second, event, &err));
        }
        ZK_ASSERT_OK(download(second));
        finish(second);
        finish(first);
        ordered += words[RECEIVED] == words[SENT];
    }
    return ordered;
}

START_TEST(streams_without_an_event_run_in_either_order)
{
    int ordered = count_ordered_downloads(false);
    ck_assert_int_gt(ordered, 0);
    ck_assert_int_lt(ordered, TRIES);
    ck_assert_int_eq(count_ordered_downloads(true), TRIES);
}
END_TEST

START_TEST(new_memory_is_junk_that_the_host_cannot_reach)
{
    ZK_ASSERT_OK(download(first));
    finish(first);
    ck_assert_uint_ne(words[RECEIVED], 0);

    /* The kernel reports an unreadable address, where reading it here would end the test. */
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    ck_assert_int_eq(write(ends[1], host->address, 1), 1);
    ck_assert_int_eq(write(ends[1], memory->address, 1), -1);
    close(ends[0]);
    close(ends[1]);
}
END_TEST

START_TEST(freeing_a_buffer_in_use_fails_the_device)
{
    queue_round_trip();
    zk_buffer **freed = _i == 0 ? &memory : &host;
    zk_buffer_free(*freed);
    *freed = NULL;
    ZK_ASSERT_FAILS(zk_stream_wait(first, INFINITY, &err), ZK_E_DEVICE, "freed while queued work used");
    ck_assert(zk_deferred_take_misuse(device));
}
END_TEST

START_TEST(freeing_bases_in_use_fails_the_device)
{
    zk_bases *bases;
    zk_stream *stream;
    ZK_ASSERT_OK(zk_bases_new(&bases, device, &(zk_bases_shape){ZK_GROUP_BLS377_G1, 1, false}, &err));
    zk_op prepare = {ZK_OP_PREPARE, .prepare = {bases, {memory, 0, 0}, 0, 1}};
    ZK_ASSERT_OK(zk_stream_new(&stream, device, zk_op_scratch(device, &prepare), &err));
    ZK_ASSERT_OK(zk_stream_enqueue(stream, &prepare, 1, &err));
    zk_bases_free(bases);
    ZK_ASSERT_FAILS(zk_stream_wait(stream, INFINITY, &err), ZK_E_DEVICE, "freed while queued work used");
    ck_assert(zk_deferred_take_misuse(device));
    zk_stream_free(stream);
}
END_TEST

START_TEST(misuse_during_clean_up_aborts_the_close)
{
    queue_round_trip();
    zk_buffer_free(memory);
    memory = NULL;
    close(STDERR_FILENO);
    zk_device_close(device);
}
END_TEST

START_TEST(work_is_counted_when_it_runs)
{
    queue_round_trip();
    ZK_ASSERT_OK(upload(first));
    ZK_ASSERT_OK(copy(first, (zk_view){memory, 64, 0}, (zk_view){memory, 0, 0}, 64));
    ZK_ASSERT_OK(zk_stream_enqueue(first, &(zk_op){ZK_OP_ZERO, .zero = {{memory, 0, 0}, 0, 0}}, 1, &err));
    ck_assert_uint_eq(zk_deferred_count(device).ops[ZK_OP_COPY], 0);
    finish(first);
    zk_deferred_counts counts = zk_deferred_count(device);
    ck_assert_uint_eq(counts.bytes_to_device, 16);
    ck_assert_uint_eq(counts.bytes_to_host, 8);
    ck_assert_uint_eq(counts.ops[ZK_OP_COPY], 4);
    ck_assert_uint_eq(counts.ops[ZK_OP_ZERO], 1);
}
END_TEST

START_TEST(a_fault_is_the_answer_to_every_later_call)
{
    static const char fault[] = "injected a fault";
    zk_deferred_fail_after(device, 1);
    queue_round_trip();
    ZK_ASSERT_FAILS(zk_stream_wait(first, INFINITY, &err), ZK_E_DEVICE, fault);
    ck_assert_uint_eq(zk_deferred_count(device).ops[ZK_OP_COPY], 1);
    ck_assert_uint_eq(words[RECEIVED], 0);

    zk_buffer *buffer = memory;
    zk_stream *stream = first;
    zk_event *other_event = event;
    zk_bases unset, *bases = &unset;
    zk_bases_shape shape = {ZK_GROUP_BLS377_G1, 1, false};
    ZK_ASSERT_FAILS(zk_buffer_new(&buffer, device, 8, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_buffer_new_host(&buffer, device, 8, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_buffer_wrap(&buffer, device, words, 8, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_bases_new(&bases, device, &shape, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_stream_new(&stream, device, 0, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_event_new(&other_event, device, &err), ZK_E_DEVICE, fault);
    ck_assert(!buffer && !bases && !stream && !other_event);
    ZK_ASSERT_FAILS(upload(second), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_event_record(event, second, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_stream_follow(second, event, &err), ZK_E_DEVICE, fault);
    ZK_ASSERT_FAILS(zk_event_wait(event, 0, &err), ZK_E_DEVICE, fault);
    ck_assert_int_eq(zk_stream_wait(second, 0, NULL), ZK_E_DEVICE);
}
END_TEST

START_TEST(a_hang_times_out_and_can_end)
{
    queue_round_trip();
    zk_deferred_hang(device, true);
    double start = zk_now();
    ZK_ASSERT_FAILS(zk_stream_wait(first, 0.05, &err), ZK_E_TIMEOUT, "0.05 s");
    ck_assert_double_ge(zk_now() - start, 0.05);
    ck_assert_uint_eq(words[RECEIVED], 0);
    zk_deferred_hang(device, false);
    finish(first);
    ck_assert_uint_eq(words[RECEIVED], 1);

    queue_round_trip();
    zk_deferred_hang(device, true); /* and still the device can be freed */
}
END_TEST

START_TEST(only_the_chosen_msms_are_spoiled)
{
    const zk_group *group = zk_group_of(ZK_GROUP_BLS377_G1);
    struct {
        zk_scalar scalar;
        uint64_t point[2 * ZK_MAX_WORDS];
    } data = {.scalar = zk_scalar_one(zk_field_of(group->scalar_field))};
    memcpy(data.point, group->generator, group->point_bytes);
    zk_buffer *wrapped;
    zk_bases *bases;
    zk_stream *stream;
    ZK_ASSERT_OK(zk_buffer_wrap(&wrapped, device, &data, sizeof data, &err));
    ZK_ASSERT_OK(zk_bases_new(&bases, device, &(zk_bases_shape){ZK_GROUP_BLS377_G1, 1, false}, &err));
    zk_view scalar = {memory, 0, 0}, point = {memory, sizeof data.scalar, 0};
    zk_op prepare = {ZK_OP_PREPARE, .prepare = {bases, point, 0, 1}};
    zk_op msm = {ZK_OP_MSM, .msm = {scalar, false, 1, 1, .ranges = {{bases, 0, 0, 1, point}}}};
    uint64_t scratch = zk_max(zk_op_scratch(device, &prepare), zk_op_scratch(device, &msm));
    ZK_ASSERT_OK(zk_stream_new(&stream, device, scratch, &err));
    ZK_ASSERT_OK(copy(stream, scalar, (zk_view){wrapped, 0, 0}, sizeof data));
    ZK_ASSERT_OK(zk_stream_enqueue(stream, &prepare, 1, &err));

    zk_deferred_spoil_msms(device, 2);
    for (int i = 0; i < 4; i++) {
        ZK_ASSERT_OK(zk_stream_enqueue(stream, &msm, 1, &err));
        ZK_ASSERT_OK(copy(stream, (zk_view){wrapped, 0, 0}, scalar, sizeof data));
        finish(stream);
        ck_assert_int_eq(memcmp(data.point, group->generator, group->point_bytes) == 0, i >= 2);
    }
    zk_stream_free(stream);
    zk_bases_free(bases);
    zk_buffer_free(wrapped);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("deferred");
    tcase_add_checked_fixture(tcase, set_up, tear_down);
    tcase_add_test(tcase, a_result_read_without_a_wait_is_missing);
    tcase_add_test(tcase, an_input_changed_before_the_wait_is_what_arrives);
    tcase_add_test(tcase, a_wait_for_too_early_an_event_misses_later_work);
    tcase_add_test(tcase, streams_without_an_event_run_in_either_order);
    tcase_add_test(tcase, new_memory_is_junk_that_the_host_cannot_reach);
    tcase_add_loop_test(tcase, freeing_a_buffer_in_use_fails_the_device, 0, 2);
    tcase_add_test(tcase, freeing_bases_in_use_fails_the_device);
    tcase_add_test_raise_signal(tcase, misuse_during_clean_up_aborts_the_close, SIGABRT);
    tcase_add_test(tcase, work_is_counted_when_it_runs);
    tcase_add_test(tcase, a_fault_is_the_answer_to_every_later_call);
    tcase_add_test(tcase, a_hang_times_out_and_can_end);
    tcase_add_test(tcase, only_the_chosen_msms_are_spoiled);
    Suite *suite = suite_create("deferred backend");
    suite_add_tcase(suite, tcase);
    return suite;
}
