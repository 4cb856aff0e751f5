/* What provers under load ask of simulated cards, by the driver's counters and its trace. */
#include <json.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/devices/gpu.h"
#include "tests/groth16_prover/batch.h"
#include "tests/support/temp.h"

#define MOST_TRACED 8192
#define BATCH 16

typedef struct {
    int64_t device, queued, began, ended;
    bool is_kernel, is_upload;
} traced;

static traced trace[MOST_TRACED];
static size_t traced_count;
static long trace_start;
static zk_test_circuit circuit;
static zk_devices *devices;
static zk_prover *prover;

static int64_t number_in(json_object *line, const char *name)
{
    return json_object_get_int64(json_object_object_get(line, name));
}

/* Takes what has ended since the last call. */
static void read_trace(void)
{
    FILE *file = fopen(getenv("GPUSIM_TRACE"), "re");
    ck_assert(file && fseek(file, trace_start, SEEK_SET) == 0);
    char text[512];
    for (traced_count = 0; fgets(text, sizeof text, file); traced_count++) {
        json_object *line = json_tokener_parse(text);
        const char *kind = json_object_get_string(json_object_object_get(line, "kind"));
        ck_assert_uint_lt(traced_count, MOST_TRACED);
        trace[traced_count] =
            (traced){number_in(line, "device"), number_in(line, "queued"),   number_in(line, "began"),
                     number_in(line, "ended"),  strcmp(kind, "kernel") == 0, strcmp(kind, "upload") == 0};
        json_object_put(line);
    }
    trace_start = ftell(file);
    fclose(file);
}

/* The first proof makes the key resident. */
static void open_prover(zk_test_circuit made, zk_request request)
{
    zk_error err;
    circuit = made;
    setenv("GPUSIM_TRACE", zk_test_path(zk_test_temp_dir(), "trace"), true);
    ZK_ASSERT_OK(zk_devices_open_under(&devices, &(zk_device_choice){.threads = 2, .watchdog = 600},
                                       &(zk_device_policy){0}, &err));
    ZK_ASSERT_OK(zk_prover_open_on(&prover, circuit.key,
                                   &(zk_prover_settings){.request = request, ZK_TABLE_NEVER},
                                   devices->executor, &err));
    zk_test_prove(prover, &circuit);
    read_trace();
}

static void close_prover(void)
{
    zk_prover_close(prover);
    zk_devices_close(devices);
    zk_test_circuit_free(&circuit);
    ck_assert_uint_eq(zk_test_gpu_counter("violations") + zk_test_gpu_counter("leaks"), 0);
}

START_TEST(a_batch_launches_each_kernel_once)
{
    open_prover(zk_test_circuit_practice(4, ZK_WITNESS_DENSE), (zk_request){.streams = 2});
    const uint64_t alone = zk_test_gpu_counter("launches");
    zk_test_caller callers[BATCH] = {0};
    zk_executor_rest(devices->executor, 0, true);
    for (size_t i = 0; i < BATCH; i++) zk_test_caller_start(&callers[i], prover, &circuit);
    for (size_t i = 0; i < BATCH; i++) zk_test_caller_await_queued(&callers[i]);
    zk_executor_rest(devices->executor, 0, false);
    for (size_t i = 0; i < BATCH; i++) {
        ck_assert_int_eq(zk_test_caller_join(&callers[i]), ZK_OK);
        ck_assert_str_eq(callers[i].result.device_id, "gpu0");
        zk_test_check_result(&callers[i].result, &circuit);
    }
    const uint64_t together = zk_test_gpu_counter("launches") - alone;
    printf("launches: %d for a proof alone, and %d for %d together\n", (int)alone, (int)together, BATCH);
    fflush(stdout);
    ck_assert_uint_le(together, 2 * alone);
    ck_assert_uint_le(together, UINT64_C(12) * BATCH);
}
END_TEST

static bool has_kernel_queued_after(int64_t moment)
{
    for (const traced *it = trace; it < trace + traced_count; it++)
        if (it->is_kernel && it->queued <= moment && it->ended > moment) return true;
    return false;
}

/* Launches are slowed, so that the host's part is short beside the card's however busy this machine is.
 * Between the first witness and the last, each kernel that ends must leave another in the queue. */
START_TEST(under_load_a_card_always_has_a_kernel_queued)
{
    enum { CALLERS = 6, EACH = 2 };
    setenv("GPUSIM_DELAY_MS", "2", true);
    setenv("GPUSIM_STREAM_ORDER", "oldest", true);
    open_prover(zk_test_circuit_practice(4, ZK_WITNESS_BITS), (zk_request){.batch = 1});
    zk_test_prove_from_threads(prover, &circuit, CALLERS, EACH);
    read_trace();
    const traced *last_upload = trace + traced_count - 1;
    while (!last_upload->is_upload) last_upload--;
    unsigned uploads = 0, overlapped = 0, dry = 0;
    for (const traced *it = trace; it < trace + traced_count; it++) {
        uploads += it->is_upload;
        overlapped +=
            it->is_upload && has_kernel_queued_after(it->queued) && has_kernel_queued_after(it->ended);
        dry += it->is_kernel && it->ended < last_upload->queued && !has_kernel_queued_after(it->ended);
    }
    ck_assert_uint_eq(uploads, CALLERS * EACH);
    ck_assert_uint_ge(overlapped, uploads - 1);
    ck_assert_uint_eq(dry, 0);
}
END_TEST

START_TEST(three_cards_share_one_proof)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_SMS", "1", true);
    open_prover(zk_test_circuit_practice(11, ZK_WITNESS_BITS), (zk_request){0});
    ck_assert_int_eq(zk_test_prove(prover, &circuit).blame, ZK_BLAME_NOTHING);
    read_trace();
    unsigned cards = 0;
    for (const traced *it = trace; it < trace + traced_count; it++)
        cards |= (unsigned)it->is_kernel << it->device;
    ck_assert_uint_eq(cards, 7);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("groth16_full_card");
    TCase *cases = tcase_create("cards");
    tcase_add_checked_fixture(cases, NULL, close_prover);
    tcase_add_test(cases, a_batch_launches_each_kernel_once);
    tcase_add_test(cases, under_load_a_card_always_has_a_kernel_queued);
    tcase_add_test(cases, three_cards_share_one_proof);
    suite_add_tcase(suite, cases);
    return suite;
}
