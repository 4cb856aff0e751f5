/* Opens and closes provers, and says what a proof costs on each device. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "proofs/groth16/prover_state.h"

/* Costs */

/* Measured with dense witnesses: on two cores and on sixteen, and on an H100 of 132 multiprocessors. A cold
 * proof also reads the key, and on a card starts the driver, makes a context and loads the kernels. */
#define IFMA_SECONDS_A_WIRE 2.1e-6
#define IFMA_SECONDS_A_ROW 0.8e-6
#define SLOWNESS_OF_ADX 3.0
#define SLOWNESS_OF_PORTABLE 6.0
#define MOST_THREADS_COUNTED 16
#define MULTIPROCESSOR_SECONDS_A_WIRE_OR_ROW 1.2e-6
#define CARD_START_SECONDS 0.33
#define COLD_CARD_SECONDS_A_WIRE_OR_ROW 0.04e-6

/* A side stream keeps many threads busy through the other one's serial moments. With few, its fresh memory
 * costs more than that. */
#define LEAST_THREADS_FOR_SIDE_STREAM 4

/* Against BN254, on which those were measured: most of the time goes to multiplies in Fq. */
static double slowness_of(const zk_curve *curve)
{
    return pow((double)curve->fq->words / ZK_SCALAR_WORDS, 2);
}

static double seconds_on_cpu(const zk_groth16_header *key, const char *tier, unsigned threads)
{
    const double slowness = strcmp(tier, "ifma") == 0  ? 1
                            : strcmp(tier, "adx") == 0 ? SLOWNESS_OF_ADX
                                                       : SLOWNESS_OF_PORTABLE;
    const double speedup = fmin(threads, 1.4 + 0.29 * fmin(threads, MOST_THREADS_COUNTED)); /* 6 with 16 */
    return ((double)key->wires * IFMA_SECONDS_A_WIRE + (double)key->rows * IFMA_SECONDS_A_ROW) * slowness *
           slowness_of(key->curve) / speedup;
}

static const zk_device_info *info_of(const zk_prover *prover, size_t device)
{
    return zk_device_describe(zk_executor_device(prover->executor, device));
}

/* Of the witness, or of the quotient if that is longer. */
static uint64_t vector_bytes(const zk_groth16_header *key)
{
    return zk_max(key->wires, key->rows) * sizeof(zk_scalar);
}

zk_estimate zk_prover_estimate(const zk_prover *prover, size_t device)
{
    const zk_device_info *info = info_of(prover, device);
    const zk_groth16_header *key = prover->header;
    zk_estimate estimate = {.depth = ZK_CARD_DEPTH};
    if (info->is_host) {
        estimate.seconds = seconds_on_cpu(key, info->tier, zk_threads_count(prover->threads));
        estimate.depth = vector_bytes(key) <= ZK_CPU_SMALL_BYTES ? ZK_CPU_DEPTH : 1;
    } else {
        estimate.seconds = (double)(key->wires + key->rows) * MULTIPROCESSOR_SECONDS_A_WIRE_OR_ROW *
                           slowness_of(key->curve) / info->multiprocessors;
    }
    estimate.depth = zk_proving_depth(estimate.depth, prover->settings.request.streams);
    return estimate;
}

unsigned zk_prover_most_batch(const zk_prover *prover, size_t device)
{
    const uint64_t bytes = vector_bytes(prover->header);
    uint64_t most = ZK_CARD_BATCH_BYTES / bytes;
    if (info_of(prover, device)->is_host)
        most = bytes <= ZK_CPU_SMALL_BYTES ? zk_threads_count(prover->threads) : 1;
    return zk_proving_batch(most, prover->settings.request.batch);
}

/* A card needs one batch more than it has in flight, for the one that the host is checking. */
unsigned zk_prover_width(const zk_prover *prover)
{
    unsigned width = 0;
    for (size_t i = 0; i < zk_executor_count(prover->executor); i++)
        width += (zk_prover_estimate(prover, i).depth + !info_of(prover, i)->is_host) *
                 zk_prover_most_batch(prover, i);
    return width;
}

const zk_groth16_key *zk_prover_key(const zk_prover *prover)
{
    return prover->key;
}

/* Plans */

/* For which another program, or another prover, is taken to keep the memory that a driver has refused. */
#define SHORTAGE_SECONDS 60

/* What a prover takes of the host's budget, apart from its devices' plans. */
static uint64_t own_bytes(const zk_groth16_header *key)
{
    const uint64_t signals = key->signals + key->commitments;
    return zk_groth16_verifier_bytes(key->curve, signals) + signals * sizeof(zk_scalar) + key->held_bytes;
}

/* A CPU that only stands in keeps no key. */
zk_status zk_prover_plan(zk_groth16_plan *plan, const zk_prover *prover, size_t device, zk_error *err)
{
    const unsigned streams = prover->settings.request.streams;
    const bool has_few_threads = zk_threads_count(prover->threads) < LEAST_THREADS_FOR_SIDE_STREAM;
    *plan = (zk_groth16_plan){
        .key = prover->header,
        .device = zk_executor_device(prover->executor, device),
        .is_resident = !prover->settings.is_for_one_proof &&
                               device<zk_executor_count(prover->executor), .has_side_stream = streams> 0
                           ? streams > 1
                           : !(info_of(prover, device)->is_host && has_few_threads),
    };
    const zk_prover_device *state = &prover->devices[device];
    zk_footprint room = zk_executor_room(prover->executor, device);
    if (zk_now() < state->short_until) room.device = zk_min(room.device, state->most_bytes);
    return zk_groth16_fit_plan(plan, room, err);
}

bool zk_prover_plan_for_less(zk_prover *prover, size_t device)
{
    zk_groth16_plan plan;
    if (zk_prover_plan(&plan, prover, device, NULL) != ZK_OK) return false;
    const uint64_t bytes = zk_groth16_plan_footprint(&plan).device / 4 * 3;
    if (zk_groth16_fit_plan(&plan, (zk_footprint){bytes, UINT64_MAX}, NULL) != ZK_OK) return false;
    prover->devices[device].most_bytes = bytes;
    prover->devices[device].short_until = zk_now() + SHORTAGE_SECONDS;
    return true;
}

static zk_status check_fit(const zk_groth16_header *key, const zk_device *device, zk_footprint room,
                           uint64_t spare_host_bytes, zk_error *err)
{
    zk_groth16_plan plan = {key, device, .spare_host_bytes = own_bytes(key) + spare_host_bytes};
    return zk_groth16_fit_plan(&plan, room, err);
}

zk_status zk_prover_check_fit(const zk_groth16_header *key, const zk_device *device, zk_footprint room,
                              zk_error *err)
{
    return check_fit(key, device, room, 0, err);
}

/* Opening */

/* What a prover is opened for. */
typedef struct {
    const zk_groth16_key *key;
    const zk_prover_settings *settings;
    uint64_t spare_host_bytes; /* for a witness from a pipe */
} purpose;

/* Comes before anything is taken, so that a refusal counts everything. It is the first device's. */
static zk_status check_room(const purpose *wanted, const zk_executor *executor, zk_error *err)
{
    zk_status status = zk_fail(err, ZK_E_DEVICE, "there is no device to prove on");
    for (size_t i = zk_executor_count(executor); i-- > 0 && status != ZK_OK;) {
        const zk_device *device = zk_executor_device(executor, i);
        status = check_fit(zk_groth16_header_of(wanted->key), device, zk_executor_room(executor, i),
                           wanted->spare_host_bytes, err);
        if (status != ZK_OK) zk_error_context(err, "%s", zk_device_describe(device)->id);
    }
    return status;
}

static zk_status make_verifier(zk_prover *prover, zk_error *err)
{
    zk_threads_enter(prover->threads);
    const zk_status status = zk_groth16_verifier_of_key(&prover->verifier, prover->key, err);
    zk_threads_leave(prover->threads);
    return status;
}

static zk_status open_on(zk_prover **out, const purpose *wanted, zk_executor *executor, zk_error *err)
{
    *out = NULL;
    zk_error reason;
    zk_status status = zk_request_check(wanted->settings->request, &reason);
    if (status == ZK_OK) status = check_room(wanted, executor, &reason);
    if (status != ZK_OK) return zk_fail(err, status, "%s", reason.message);
    zk_prover *prover = malloc(sizeof *prover);
    if (!prover) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a prover");
    *prover = (zk_prover){
        wanted->key, zk_groth16_header_of(wanted->key),   *wanted->settings,
        executor,    zk_executor_host(executor)->threads, .builder_lock = PTHREAD_MUTEX_INITIALIZER};
    for (size_t i = 0; i < ZK_MAX_DEVICES; i++) pthread_mutex_init(&prover->devices[i].loading, NULL);

    status = zk_budget_take(zk_prover_budget(prover), own_bytes(prover->header), "a verifying key", err);
    if (status == ZK_OK) prover->charged_bytes = own_bytes(prover->header);
    if (status == ZK_OK && !prover->settings.is_for_one_proof) status = make_verifier(prover, err);
    if (status != ZK_OK) {
        zk_prover_close(prover);
        return status;
    }
    if (prover->settings.table == ZK_TABLE_AT_ONCE && !prover->settings.is_for_one_proof)
        for (size_t i = 0; i < zk_executor_count(executor); i++) zk_prover_build_table(prover, i);
    *out = prover;
    return ZK_OK;
}

static zk_status open_with_devices(zk_prover **out, const purpose *wanted, const zk_device_choice *choice,
                                   const zk_device_policy *policy, zk_error *err)
{
    *out = NULL;
    zk_devices *devices;
    zk_status status = zk_devices_open_under(&devices, choice, policy, err);
    if (status != ZK_OK) return status;
    zk_error reason;
    status = open_on(out, wanted, devices->executor, &reason);
    if (status == ZK_E_NOMEM && !choice->list && devices->workers[0] != devices->host.cpu) {
        zk_log(ZK_LOG_WARNING, "using the CPU, since no GPU can take this key: %s", reason.message);
        status = zk_devices_keep_only_cpu(devices, &reason);
        if (status == ZK_OK) status = open_on(out, wanted, devices->executor, &reason);
    }
    if (status != ZK_OK) {
        zk_devices_close(devices);
        return zk_fail(err, status, "%s", reason.message);
    }
    (*out)->own_devices = devices;
    return ZK_OK;
}

zk_status zk_prover_open(zk_prover **out, const zk_groth16_key *key, const zk_prover_settings *settings,
                         zk_error *err)
{
    return open_with_devices(out, &(purpose){key, .settings = settings}, &settings->devices,
                             &(zk_device_policy){0}, err);
}

zk_status zk_prover_open_on(zk_prover **out, const zk_groth16_key *key, const zk_prover_settings *settings,
                            zk_executor *executor, zk_error *err)
{
    return open_on(out, &(purpose){key, .settings = settings}, executor, err);
}

zk_status zk_prove_once(zk_prove_result *out, const zk_groth16_key *key, zk_wtns *witness,
                        const zk_prover_settings *settings, const zk_prove_watcher *watcher, zk_error *err)
{
    const zk_groth16_header *header = zk_groth16_header_of(key);
    zk_prover_settings once = *settings;
    once.is_for_one_proof = true;
    zk_device_choice *choice = &once.devices;
    if (!choice->threads) choice->threads = (unsigned)zk_min(zk_threads_available(), ZK_MAX_THREADS);
    zk_device_policy policy = {.one_device = true};
    if (seconds_on_cpu(header, choice->cpu_tier ? choice->cpu_tier : zk_usable_tier(0), choice->threads) <=
        CARD_START_SECONDS + (double)(header->wires + header->rows) * COLD_CARD_SECONDS_A_WIRE_OR_ROW)
        policy.prefer_cpu = "it should finish one proof of this size sooner than a GPU would";
    const purpose wanted = {key, &once, zk_wtns_is_stream(witness) ? header->wires * sizeof(zk_scalar) : 0};

    zk_prover *prover = NULL;
    *out = (zk_prove_result){0};
    zk_status status = zk_prover_check_witness(out, header, witness, err);
    if (status == ZK_OK) status = open_with_devices(&prover, &wanted, choice, &policy, err);
    if (status == ZK_OK)
        status = zk_prove(out, prover, witness, watcher, err);
    else
        zk_wtns_close(witness);
    zk_prover_close(prover);
    return status;
}

void zk_prover_close(zk_prover *prover)
{
    if (!prover) return;
    prover->is_closing = true;
    zk_prover_await_table(prover);
    zk_residents_discard(prover->executor, prover);
    zk_groth16_verifier_free(prover->verifier);
    zk_budget_give(zk_prover_budget(prover), prover->charged_bytes);
    zk_devices_close(prover->own_devices);
    free(prover);
}
