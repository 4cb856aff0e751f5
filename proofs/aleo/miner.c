#include "proofs/aleo/miner.h"

#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/random.h"
#include "core/sys/text.h"
#include "proofs/aleo/miner_state.h"
#include "proofs/aleo/verify.h"

/* Bounds on a piece of the bases, in multiplications of a point for each thread. The upper one is there
 * because a transform has stages that cost next to nothing, after which the pacer would overshoot. */
#define LEAST_PIECE 256
#define MOST_PIECE 2048

zk_status zk_aleo_miner_new(zk_aleo_miner **out, const zk_aleo_setup *setup, const zk_host *host,
                            zk_error *err)
{
    *out = NULL;
    /* A pool refuses a nonce that any of its miners has used. */
    uint64_t first_nonce;
    zk_status status = zk_random_bytes(&first_nonce, sizeof first_nonce, err);
    if (status != ZK_OK) return status;
    zk_aleo_miner *miner = malloc(sizeof *miner);
    if (!miner) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a miner");
    *miner = (zk_aleo_miner){
        .setup = setup,
        .host = *host,
        .next_nonce = first_nonce,
        .target = UINT64_MAX,
        .pacer = zk_pacer_start(LEAST_PIECE * zk_threads_count(host->threads)),
    };
    pthread_mutex_init(&miner->lock, NULL);
    status = zk_aleo_epoch_bases_new(&miner->bases, setup, host->cpu, err);
    if (status == ZK_OK)
        *out = miner;
    else
        zk_aleo_miner_free(miner);
    return status;
}

void zk_aleo_miner_free(zk_aleo_miner *miner)
{
    if (!miner) return;
    zk_aleo_epoch_bases_free(miner->bases);
    zk_aleo_setup_free(miner->own_setup);
    pthread_mutex_destroy(&miner->lock);
    free(miner);
}

/* Orders */

/* Has every device miner read the orders again. Needs the lock. */
static void publish(zk_aleo_miner *miner)
{
    atomic_fetch_add(&miner->revision, 1);
    if (miner->waker.wake) miner->waker.wake(miner->waker.context);
}

zk_status zk_aleo_miner_set_job(zk_aleo_miner *miner, const zk_aleo_challenge *challenge,
                                const zk_aleo_address *pool_address, zk_error *err)
{
    zk_status status = zk_aleo_prover_admit(miner->setup, challenge, err);
    if (status != ZK_OK) return status;
    pthread_mutex_lock(&miner->lock);
    zk_aleo_orders *orders = &miner->orders;
    bool new_epoch = !zk_aleo_challenge_equal(&orders->job.challenge, challenge);
    if (new_epoch) {
        orders->epoch_serial++;
        orders->attempted = orders->built = miner->at_full_rate = false;
        miner->epoch_began = zk_now();
    }
    if (new_epoch || memcmp(&orders->job.address, pool_address, sizeof *pool_address) != 0)
        orders->job_serial++;
    orders->job = (zk_aleo_job){*challenge, *pool_address};
    orders->paused = false;
    publish(miner);
    pthread_mutex_unlock(&miner->lock);
    return ZK_OK;
}

void zk_aleo_miner_set_target(zk_aleo_miner *miner, uint64_t target)
{
    atomic_store(&miner->target, target);
}

void zk_aleo_miner_pause(zk_aleo_miner *miner)
{
    pthread_mutex_lock(&miner->lock);
    miner->orders.paused = true;
    publish(miner);
    pthread_mutex_unlock(&miner->lock);
}

uint64_t zk_aleo_miner_read_orders(zk_aleo_miner *miner, zk_aleo_orders *orders)
{
    pthread_mutex_lock(&miner->lock);
    *orders = miner->orders;
    uint64_t revision = atomic_load(&miner->revision);
    pthread_mutex_unlock(&miner->lock);
    return revision;
}

void zk_aleo_miner_wake(zk_aleo_miner *miner)
{
    pthread_mutex_lock(&miner->lock);
    publish(miner);
    pthread_mutex_unlock(&miner->lock);
}

/* Progress through an epoch */

/* Works out what follows from the members' state, and publishes it. Needs the lock. */
static void survey_members(zk_aleo_miner *miner)
{
    zk_aleo_orders *orders = &miner->orders;
    bool all_ready = miner->members && orders->attempted;
    orders->tables = false;
    for (const zk_aleo_member *member = miner->members; member; member = member->next) {
        all_ready &= member->ready_serial == orders->epoch_serial;
        orders->tables |= member->has_table;
    }
    if (all_ready && !miner->at_full_rate)
        zk_log(ZK_LOG_INFO, "epoch %u: at full rate after %.1f s", orders->job.challenge.epoch,
               zk_now() - miner->epoch_began);
    miner->at_full_rate = all_ready;
    publish(miner);
}

void zk_aleo_miner_join(zk_aleo_miner *miner, zk_aleo_member *member)
{
    pthread_mutex_lock(&miner->lock);
    member->next = miner->members;
    miner->members = member;
    survey_members(miner);
    pthread_mutex_unlock(&miner->lock);
}

void zk_aleo_miner_leave(zk_aleo_miner *miner, zk_aleo_member *member, bool others_go_on)
{
    pthread_mutex_lock(&miner->lock);
    zk_aleo_member **link = &miner->members;
    while (*link && *link != member) link = &(*link)->next;
    if (*link) *link = member->next;
    if (others_go_on) survey_members(miner);
    pthread_mutex_unlock(&miner->lock);
}

void zk_aleo_miner_report_attempt(zk_aleo_miner *miner, uint64_t epoch_serial)
{
    pthread_mutex_lock(&miner->lock);
    if (epoch_serial == miner->orders.epoch_serial && !miner->orders.attempted) {
        miner->orders.attempted = true;
        zk_log(ZK_LOG_INFO, "epoch %u: mining the direct way", miner->orders.job.challenge.epoch);
        publish(miner);
    }
    pthread_mutex_unlock(&miner->lock);
}

void zk_aleo_miner_report_ready(zk_aleo_miner *miner, zk_aleo_member *member, uint64_t epoch_serial)
{
    pthread_mutex_lock(&miner->lock);
    member->ready_serial = epoch_serial;
    survey_members(miner);
    pthread_mutex_unlock(&miner->lock);
}

bool zk_aleo_miner_at_full_rate(zk_aleo_miner *miner)
{
    pthread_mutex_lock(&miner->lock);
    bool at_full_rate = miner->at_full_rate;
    pthread_mutex_unlock(&miner->lock);
    return at_full_rate;
}

/* The epoch's bases */

bool zk_aleo_miner_copy_bases(zk_aleo_miner *miner, zk_bls377_g1_affine *out, uint64_t epoch_serial,
                              uint64_t first, uint64_t count)
{
    pthread_mutex_lock(&miner->lock);
    bool present = epoch_serial == miner->orders.epoch_serial;
    if (present) memcpy(out, zk_aleo_epoch_bases_points(miner->bases) + first, count * sizeof *out);
    pthread_mutex_unlock(&miner->lock);
    return present;
}

static void report_built(zk_aleo_miner *miner, uint64_t epoch_serial)
{
    pthread_mutex_lock(&miner->lock);
    if (epoch_serial == miner->orders.epoch_serial) miner->orders.built = true;
    publish(miner);
    pthread_mutex_unlock(&miner->lock);
}

static uint64_t host_scratch(const void *shared)
{
    const zk_aleo_miner *miner = shared;
    return zk_aleo_epoch_bases_scratch(miner->bases);
}

static zk_step_outcome build_bases(void *shared, zk_step *step, zk_error *err)
{
    zk_aleo_miner *miner = shared;
    if (miner->last_piece) zk_pacer_record(&miner->pacer, miner->last_piece, step->last_seconds);
    miner->last_piece = 0;

    zk_aleo_orders orders;
    zk_aleo_miner_read_orders(miner, &orders);
    /* The epoch's first attempt has the machine to itself. */
    if (!orders.attempted || orders.built || !orders.tables) return ZK_STEP_IDLE;
    if (miner->building_serial != orders.epoch_serial) {
        miner->building_serial = orders.epoch_serial;
        if (zk_aleo_epoch_bases_start(miner->bases, &orders.job.challenge, err) != ZK_OK)
            return ZK_STEP_FAILED;
    }
    uint64_t most = zk_aleo_epoch_bases_next(miner->bases);
    if (most == 0) {
        report_built(miner, orders.epoch_serial);
        return ZK_STEP_IDLE;
    }
    most = zk_min(most, MOST_PIECE * zk_threads_count(miner->host.threads));
    miner->last_piece = zk_pacer_next(&miner->pacer, most);
    zk_status status = zk_aleo_epoch_bases_queue(miner->bases, step->stream, miner->last_piece, err);
    return status == ZK_OK ? ZK_STEP_MORE : ZK_STEP_FAILED;
}

/* The rest of the workload's table */

static zk_status load(void **shared, const zk_workload *workload, const zk_workload_options *options,
                      const zk_host *host, zk_error *err)
{
    zk_aleo_challenge challenge = {.epoch = 1, .degree = (UINT32_C(1) << options->log_n) - 1};
    zk_aleo_address address = zk_aleo_address_for_practice(workload->name);
    zk_aleo_setup *setup = NULL;
    zk_aleo_miner *miner = NULL;
    zk_status status = zk_aleo_setup_practice(&setup, challenge.degree, host->cpu, err);
    if (status == ZK_OK) status = zk_aleo_miner_new(&miner, setup, host, err);
    if (status == ZK_OK) status = zk_aleo_miner_set_job(miner, &challenge, &address, err);
    if (status == ZK_OK) {
        miner->own_setup = setup;
    } else {
        zk_aleo_miner_free(miner);
        zk_aleo_setup_free(setup);
        miner = NULL;
    }
    *shared = miner;
    return status;
}

static void unload(void *shared)
{
    zk_aleo_miner_free(shared);
}

static zk_status plan_device(zk_plan *plan, const void *shared, const zk_device *device,
                             const zk_request *request, zk_error *err)
{
    const zk_aleo_miner *miner = shared;
    zk_status status =
        zk_aleo_prover_plan(plan, miner->setup, device, request, zk_threads_count(miner->host.threads), err);
    if (status != ZK_OK || plan->table) return status;

    const zk_device_info *info = zk_device_describe(device);
    zk_plan least = {.streams = request->streams ? request->streams : 1,
                     .max_batch = zk_max(request->batch, 1),
                     .table = true};
    zk_aleo_prover_measure(&least, miner->setup, device);
    zk_log(
        ZK_LOG_WARNING,
        "%s: mining without a table, which is slower: with one it needs %s, "
        "but only %s is free under %s",
        info->id,
        zk_bytes_text(least.device_bytes + (info->memory == info->host_memory ? least.host_bytes : 0)).text,
        zk_bytes_text(zk_budget_left(info->memory)).text, info->memory->source);
    return ZK_OK;
}

static void set_waker(void *shared, const zk_waker *waker)
{
    zk_aleo_miner *miner = shared;
    pthread_mutex_lock(&miner->lock);
    miner->waker = waker ? *waker : (zk_waker){0};
    pthread_mutex_unlock(&miner->lock);
}

static zk_status checker_new(void **checker, void *shared, zk_error *err)
{
    const zk_aleo_miner *miner = shared;
    zk_aleo_verifier *verifier;
    zk_status status = zk_aleo_verifier_new(&verifier, miner->setup, miner->host.cpu, err);
    *checker = verifier;
    return status;
}

static void checker_free(void *checker)
{
    zk_aleo_verifier_free(checker);
}

static zk_status verify(bool *valid, void *checker, const void *result, zk_error *err)
{
    zk_aleo_verdict verdict;
    zk_status status = zk_aleo_verify(&verdict, checker, result, err);
    *valid = status == ZK_OK && verdict.outcome == ZK_ALEO_VALID;
    return status;
}

static bool at_full_rate(void *shared)
{
    return zk_aleo_miner_at_full_rate(shared);
}

static void demand_results(void *shared)
{
    zk_aleo_miner_set_target(shared, 1);
}

const zk_workload zk_aleo_workload = {
    .name = "aleo",
    .summary = "one attempt at Aleo Testnet3's puzzle, with a practice setup",
    .least_log_n = 1,
    .default_log_n = 13,
    .most_log_n = 13,
    .result_bytes = sizeof(zk_aleo_share),
    .load = load,
    .unload = unload,
    .plan = plan_device,
    .attach = zk_aleo_device_miner_attach,
    .retire = zk_aleo_device_miner_retire,
    .detach = zk_aleo_device_miner_detach,
    .step = zk_aleo_device_miner_step,
    .host_scratch = host_scratch,
    .host_step = build_bases,
    .set_waker = set_waker,
    .checker_new = checker_new,
    .checker_free = checker_free,
    .verify = verify,
    .at_full_rate = at_full_rate,
    .demand_results = demand_results,
};
