/* The executor's rules, with tasks that only take memory and wait to be let go. */
#include <math.h>
#include <stdlib.h>

#include "runtime/residents.h"
#include "tests/scheduler/rig.h"

#define MOST_TASKS 8
#define KIB UINT64_C(1024)

typedef struct {
    zk_task task;
    zk_estimate estimates[2];
    uint64_t bytes;
    size_t gathers;
    zk_status failures[2]; /* on each device */

    pthread_t thread;
    size_t batch;
    zk_error error;
    atomic_uint runs, polls;
    atomic_bool is_running, is_held, is_cancelled, has_ended;
} toy;

static zk_test_rig *rig;
static toy toys[MOST_TASKS];
static unsigned toy_count;

static zk_status run(zk_task *task, zk_workspace *space, zk_error *err)
{
    toy *self = task->context;
    self->runs++;
    const zk_status status =
        space ? zk_workspace_reserve(space, &(zk_workspace_needs){.bytes = self->bytes}, err) : ZK_OK;
    if (status != ZK_OK) return status;
    zk_executor_gather(rig->executor, task, self->gathers);
    self->is_running = true;
    while (self->is_held) usleep(1000);
    self->is_running = false;
    const zk_status failure = self->failures[task->device];
    return failure == ZK_OK ? ZK_OK : zk_fail(err, failure, "the toy broke");
}

static void finish(zk_task *task)
{
    toy *self = task->context;
    for (; task; task = task->next_in_batch) self->batch++;
}

static zk_estimate estimate(const zk_task *task, size_t device)
{
    return ((const toy *)task->context)->estimates[device];
}

static bool is_cancelled(void *context)
{
    toy *self = context;
    self->polls++;
    return self->is_cancelled;
}

static toy *make(double on_first, double on_second, unsigned depth)
{
    toy *self = &toys[toy_count++];
    *self = (toy){{run, finish, estimate, self, .canceller = {is_cancelled, self}},
                  {{on_first, depth}, {on_second, depth}},
                  .is_held = true};
    return self;
}

static void *submit(void *argument)
{
    toy *self = argument;
    self->error.status = zk_executor_run(rig->executor, &self->task, &self->error);
    self->has_ended = true;
    return NULL;
}

/* Gives whether it runs. If not, it has ended, or has been asked in the queue whether it is cancelled. */
static bool start(toy *self)
{
    ck_assert_int_eq(pthread_create(&self->thread, NULL, submit, self), 0);
    ZK_WAIT_UNTIL(self->is_running || self->has_ended || self->polls > 1 + self->runs);
    return self->is_running;
}

static zk_status end(toy *self)
{
    self->is_held = false;
    pthread_join(self->thread, NULL);
    return self->error.status;
}

static void open_rig(void)
{
    rig = zk_test_rig_open(2, false, 1);
    zk_test_log_capture();
}

static void close_rig(void)
{
    zk_test_rig_close(rig);
}

/* Placement */

START_TEST(a_task_waits_for_the_device_that_ends_it_first)
{
    toy *first = make(1, 2.5, 1), *second = make(1, 2.5, 1), *third = make(1, 2.5, 1);
    ck_assert(start(first) && first->task.device == 0);
    ck_assert(!start(second));
    ck_assert(start(third) && third->task.device == 1);
    ck_assert(end(first) == ZK_OK && end(second) == ZK_OK && end(third) == ZK_OK);
    ck_assert_uint_eq(second->task.device, 0);
}
END_TEST

START_TEST(neither_a_later_task_nor_mining_overtakes_one_that_waits)
{
    toy *first = make(1, INFINITY, 4), *alone = make(1, INFINITY, 1), *later = make(1, INFINITY, 4);
    toy *mining = make(1, INFINITY, 1);
    mining->task.is_background = true;
    ck_assert(start(first) && !start(mining) && !start(alone) && !start(later));
    end(first);
    ZK_WAIT_UNTIL(alone->is_running && later->is_running);
    end(alone);
    ck_assert_uint_eq(mining->runs, 0);
    end(later);
    ck_assert(end(mining) == ZK_OK && mining->runs == 1);
}
END_TEST

/* Failures */

START_TEST(only_a_repeatable_task_goes_on_from_a_device_that_failed)
{
    toy *self = make(1, 9, 1);
    self->failures[0] = _i / 2 ? ZK_E_TIMEOUT : ZK_E_DEVICE;
    self->task.is_repeatable = _i % 2;
    start(self);
    ck_assert_int_eq(end(self), _i % 2 ? ZK_OK : ZK_E_DEVICE);
    ZK_ASSERT_CONTAINS(zk_executor_status(rig->executor, 0).fault, "the toy broke");
    ck_assert_ptr_null(zk_executor_status(rig->executor, 1).fault);

    toy *stranded = make(1, INFINITY, 1);
    ck_assert(!start(stranded) && end(stranded) == ZK_E_DEVICE);
    ZK_ASSERT_CONTAINS(stranded->error.message, "no working device is left");
    ck_assert_uint_eq(zk_test_log_count("taken out"), 1);
}
END_TEST

START_TEST(a_batch_that_fails_for_its_first_task_is_taken_up_by_the_next)
{
    toy *batch[4];
    zk_executor_rest(rig->executor, 0, true);
    for (size_t i = 0; i < ZK_COUNT_OF(batch); i++) {
        batch[i] = make(1, INFINITY, 1);
        batch[i]->task.batch_key = i == 2 ? (void *)rig : batch;
        batch[i]->gathers = MOST_TASKS;
        batch[i]->is_held = false;
        ck_assert(!start(batch[i]));
    }
    batch[0]->failures[0] = ZK_E_INPUT;
    zk_executor_rest(rig->executor, 0, false);
    for (size_t i = 0; i < ZK_COUNT_OF(batch); i++)
        ck_assert_int_eq(end(batch[i]), i == 0 ? ZK_E_INPUT : ZK_OK);
    ck_assert(batch[0]->batch == 0 && batch[1]->batch == 2 && batch[2]->batch == 1 && batch[3]->runs == 0);
}
END_TEST

/* Memory */

typedef struct {
    zk_resident resident;
    zk_buffer *memory;
} data;

static void destroy(zk_resident *resident)
{
    zk_buffer_free(((data *)resident)->memory);
    free(resident);
}

static void keep(const char *owner, bool is_expendable)
{
    zk_error err;
    data *it = malloc(sizeof *it);
    it->resident = (zk_resident){owner, is_expendable, 10 * KIB, .destroy = destroy};
    zk_resident_add(rig->executor, 0, &it->resident);
    ZK_ASSERT_OK(zk_buffer_new(&it->memory, rig->devices[0], it->resident.bytes, &err));
    zk_resident_release(rig->executor, &it->resident, false);
}

static toy *taking(uint64_t bytes)
{
    toy *self = make(1, INFINITY, 4);
    self->bytes = bytes;
    return self;
}

START_TEST(expendable_data_goes_first_and_then_the_least_recently_used)
{
    static const char older[] = "older", newer[] = "newer";
    rig->card_memory[0].limit = 40 * KIB;
    keep(newer, false);
    keep(older, false);
    keep(older, true);
    zk_resident_release(rig->executor, zk_resident_find(rig->executor, 0, newer, false), false);
    for (uint64_t gone = 0; gone < 4; gone++) {
        ck_assert_uint_eq(zk_executor_room(rig->executor, 0).device, 40 * KIB);
        toy *self = taking((gone + 1) * 10 * KIB);
        start(self);
        ck_assert_int_eq(end(self), ZK_OK);
        ck_assert(zk_resident_exists(rig->executor, 0, older, true) == (gone < 1));
        ck_assert(zk_resident_exists(rig->executor, 0, older, false) == (gone < 2));
        ck_assert(zk_resident_exists(rig->executor, 0, newer, false) == (gone < 3));
    }
    toy *too_large = taking(41 * KIB);
    ck_assert(!start(too_large) && end(too_large) == ZK_E_NOMEM);
    ZK_ASSERT_CONTAINS(too_large->error.message, "needs 41");
}
END_TEST

START_TEST(a_third_task_waits_rather_than_evict_a_key)
{
    static const char owner[] = "key";
    rig->card_memory[0].limit = 30 * KIB;
    keep(owner, false);
    toy *first = taking(10 * KIB), *second = taking(10 * KIB), *third = taking(10 * KIB);
    ck_assert(start(first) && start(second) && !start(third) && !third->has_ended);
    end(first);
    ck_assert_int_eq(end(third), ZK_OK);
    end(second);
    ck_assert(zk_resident_exists(rig->executor, 0, owner, false));
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("executor");
    TCase *tests = tcase_create("rules");
    tcase_add_checked_fixture(tests, open_rig, close_rig);
    tcase_add_test(tests, a_task_waits_for_the_device_that_ends_it_first);
    tcase_add_test(tests, neither_a_later_task_nor_mining_overtakes_one_that_waits);
    tcase_add_loop_test(tests, only_a_repeatable_task_goes_on_from_a_device_that_failed, 0, 4);
    tcase_add_test(tests, a_batch_that_fails_for_its_first_task_is_taken_up_by_the_next);
    tcase_add_test(tests, expendable_data_goes_first_and_then_the_least_recently_used);
    tcase_add_test(tests, a_third_task_waits_rather_than_evict_a_key);
    suite_add_tcase(suite, tests);
    return suite;
}
