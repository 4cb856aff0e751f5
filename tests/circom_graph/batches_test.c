/* Callers that wait at once share a pass, and each keeps its own outcome. */
#include <math.h>
#include <unistd.h>

#include "cpu_fallback/cpu.h"
#include "runtime/line_runner.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

#define MOST_CALLERS (3 * ZK_LINE_MAX_LANES)
#define REFUSED 1   /* the caller whose input has no value... */
#define CANCELLED 2 /* ...and the one that gives up */

typedef struct {
    pthread_t thread;
    zk_line_runner *runner;
    zk_scalar input, outputs[2];
    zk_status status;
} caller;

static _Thread_local uint64_t own_number;

/* Tells whose thread computes. */
static bool name_thread(zk_scalar *out, uint32_t number, const zk_scalar *a, const zk_scalar *b,
                        const zk_modulus *field)
{
    (void)number, (void)b, (void)field;
    const bool has_value = a->word[0] != REFUSED;
    *out = (zk_scalar){{own_number}};
    return has_value;
}

/* Its outputs are the square of its input, and the number of the caller that ran it. */
static const zk_straight_line program = {
    .field = ZK_FIELD_BN254_FR,
    .steps = (zk_line_step[]){{.kind = ZK_LINE_INPUT},
                              {.kind = ZK_LINE_MUL, .is_output = true, .slot = 1},
                              {.kind = ZK_LINE_CALL, .is_output = true}},
    .step_count = 3,
    .slot_count = 2,
    .destinations = (uint32_t[]){0, 2},
    .call = name_thread,
};

static bool gives_up(void *context)
{
    return ((const caller *)context)->input.word[0] == CANCELLED;
}

static void *call(void *context)
{
    caller *self = context;
    own_number = self->input.word[0];
    self->status =
        zk_line_run(self->outputs, self->runner, &self->input, (zk_canceller){gives_up, self}, NULL);
    return NULL;
}

/* Keeps the one slot from the callers for a while. Gives how many of them had another's thread run their job.
 */
static size_t count_passengers(zk_test_device *cpu, size_t count, useconds_t delay)
{
    zk_error err;
    zk_line_runner *runner;
    const zk_host host = {cpu->device, cpu->threads};
    ZK_ASSERT_OK(zk_line_runner_new(&runner, &program, &host, (zk_line_settings){.seconds = INFINITY}, &err));
    caller callers[MOST_CALLERS];
    zk_threads_enter(cpu->threads);
    for (size_t i = 0; i < count; i++) {
        callers[i] = (caller){.runner = runner, .input = {{i}}};
        ZK_ASSERT_OK(zk_thread_start(&callers[i].thread, "caller", call, &callers[i], &err));
    }
    usleep(delay);
    zk_threads_leave(cpu->threads);
    size_t passengers = 0;
    for (size_t i = 0; i < count; i++) {
        pthread_join(callers[i].thread, NULL);
        ck_assert_int_eq(callers[i].status, i == REFUSED     ? ZK_E_INPUT
                                            : i == CANCELLED ? ZK_E_CANCELLED
                                                             : ZK_OK);
        if (callers[i].status != ZK_OK) continue;
        const zk_scalar square = {{i * i}};
        ck_assert_mem_eq(&callers[i].outputs[0], &square, sizeof square);
        passengers += callers[i].outputs[1].word[0] != i;
    }
    zk_line_runner_free(runner);
    return passengers;
}

/* Nothing tells when a thread has begun to wait, so the delay grows until it is enough. */
static void assert_shared(zk_test_device *cpu, size_t count)
{
    for (useconds_t delay = 2000; count_passengers(cpu, count, delay) == 0; delay += delay / 2)
        ck_assert_msg(delay < 4000000, "%zu callers never shared a pass", count);
}

START_TEST(waiting_callers_share_a_pass)
{
    if (!zk_test_device_at(_i)->is_host) return;
    zk_test_device *cpu = zk_test_device_open(zk_test_device_at(_i), 1);
    const zk_line_evaluator *evaluator = zk_cpu_line_evaluator(cpu->device, ZK_FIELD_BN254_FR);
    ck_assert_uint_eq(count_passengers(cpu, 1, 0), 0);
    count_passengers(cpu, 3, 5000);
    if (evaluator->lanes > 1) {
        assert_shared(cpu, 5);
        assert_shared(cpu, MOST_CALLERS);
    }
    /* With no memory for a batch, they still all end well. */
    cpu->host_memory.limit = program.slot_count * sizeof(zk_scalar);
    count_passengers(cpu, MOST_CALLERS, 5000);
    zk_test_device_close(cpu);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("batches of a straight-line program");
    TCase *tests = tcase_create("batches");
    tcase_add_loop_test(tests, waiting_callers_share_a_pass, 0, zk_test_device_count());
    suite_add_tcase(suite, tests);
    return suite;
}
