/* Which worker asks the store for a job next. The store says which circuits have jobs waiting, so the calls
 * grow with the jobs handed out, and not with the workers that are idle. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "pool/server/dispatch/roster.h"

/* Jobs also come free with time, and from other servers. */
#define POLL_SECONDS 0.5
#define SHARED_POLL_SECONDS 0.1

#define MOST_MISSES 8 /* in a pass; those who missed go to the back, so others are asked next time */
#define MOST_CLAIMED_AT_ONCE 32
#define MOST_IDLE_FOR_RECALL 64
#define ROUNDING 1e-9            /* far above that of a sum of shares */
#define KEY_PATIENCE_SECONDS 1.0 /* of waiting, before a job is worth a download of its key */

/* How full a pass makes a worker. All that can be are brought to one level before any goes beyond it. */
typedef enum {
    ONE_JOB,   /* for each device */
    NEXT_JOB,  /* likewise, to fetch meanwhile */
    ONE_BATCH, /* likewise */
    ALL_BATCHES
} level;

typedef struct {
    level level;
    zk_key_policy lacking_key;
    bool is_early; /* its jobs may have to wait on the rig */
} pass_rule;

/* In order. Batches are only of keys that a worker holds, so none hoards jobs during a download. */
static const pass_rule passes[] = {
    {ONE_JOB, ZK_KEY_DECLINE, false},
    {ONE_JOB, ZK_KEY_DOWNLOAD, false},
    {NEXT_JOB, ZK_KEY_DECLINE, true},
    {NEXT_JOB, ZK_KEY_DOWNLOAD, true},
    {ONE_BATCH, ZK_KEY_DOWNLOAD_FOR_TURN, false},
    {ALL_BATCHES, ZK_KEY_DOWNLOAD_FOR_TURN, true},
};

/* What a worker can take in a pass. It is read without the lock, as the offer may be. */
typedef struct {
    const zk_offer *offer;
    size_t jobs;
    double load;
} vacancy;

typedef struct {
    zk_dispatcher *dispatcher;
    zk_demand *demand;
    size_t demand_count;
    bool is_demand_known;
    unsigned granted;
} matching;

static bool takes_jobs(const zk_worker *worker)
{
    return worker->link && worker->offer && !worker->is_dismissed &&
           !(worker->next_offer && worker->next_offer->devices == 0);
}

/* One job for each device, and the next, are given singly and whatever their size. */
static vacancy vacancy_of(const zk_worker *worker, level full, double now)
{
    const zk_offer *offer = worker->offer;
    if (!takes_jobs(worker) || offer->devices == 0 || now < worker->resting_until ||
        worker->lease_count >= ZK_JOBS_MAX_LEASES)
        return (vacancy){0};
    if (full <= NEXT_JOB)
        return (vacancy){offer,
                         worker->held < offer->devices * (full == ONE_JOB ? 1 : ZK_JOBS_LEASES_PER_DEVICE),
                         INFINITY};
    const double most = full == ONE_BATCH ? fmin((double)offer->devices / offer->batches.count, 1) : 1;
    const double load = most - worker->load + ROUNDING;
    const bool has_room = load * offer->batches.count * offer->batches.jobs >= 1;
    return (vacancy){
        offer, has_room ? zk_min(ZK_JOBS_MAX_LEASES - worker->lease_count, MOST_CLAIMED_AT_ONCE) : 0, load};
}

static size_t count_fitting(const void *context, zk_proving_memory needs, bool uses_program)
{
    const vacancy *room = context;
    return (size_t)fmin(room->load / zk_offer_share(room->offer, needs, uses_program), (double)room->jobs);
}

static bool learn_demand(matching *state)
{
    zk_error err;
    zk_dispatcher *dispatcher = state->dispatcher;
    free(state->demand);
    state->demand = NULL;
    zk_status status =
        zk_store_list_demand(&state->demand, &state->demand_count, zk_roster_release(dispatcher), &err);
    state->is_demand_known = zk_roster_resume(dispatcher, status, "read the queue", &err);
    if (state->is_demand_known)
        dispatcher->queued_since = state->demand_count ? fmin(dispatcher->queued_since, zk_now()) : INFINITY;
    return state->is_demand_known;
}

static bool is_in_demand(const matching *state, const char *owner, const vacancy *room, bool needs_key)
{
    const zk_offer *offer = room->offer;
    for (size_t i = 0; i < state->demand_count; i++) {
        const zk_demand *demand = &state->demand[i];
        if ((!needs_key || zk_offer_has_key(offer, demand->key)) &&
            zk_owners_include(demand->owners, owner) &&
            zk_offer_can_prove(offer, demand->system, demand->circuit, demand->is_input, demand->format,
                               demand->needs) &&
            count_fitting(room, demand->needs,
                          zk_offer_uses_program(offer, demand->circuit, demand->is_input)) > 0)
            return true;
    }
    return false;
}

/* Takes the witness, which may be NULL. */
static void grant(zk_worker *worker, zk_stored_lease *stored, uint8_t *witness)
{
    zk_lease *lease = zk_lease_begin(worker, stored);
    worker->promised_until = 0;
    if (lease && takes_jobs(worker) && !worker->dispatcher->is_winding_down) { /* as when it was chosen */
        zk_lease_announce(lease, witness);
        return;
    }
    if (lease) zk_lease_decide(lease, ZK_LEASE_RELEASED, NULL);
    if (witness) explicit_bzero(witness, stored->witness_bytes);
    free(witness);
}

static bool claim(zk_store_outcome *outcome, size_t *count, zk_worker *worker, const vacancy *room,
                  zk_key_policy lacking_key)
{
    zk_error err;
    zk_stored_lease stored[MOST_CLAIMED_AT_ONCE];
    uint8_t *witnesses[MOST_CLAIMED_AT_ONCE] = {0};
    uint64_t attachable = zk_worker_attachable_bytes(worker);
    const zk_lease_request request = {worker->session, lacking_key, count_fitting, room};
    zk_store *store = zk_roster_release(worker->dispatcher);
    const zk_status status = zk_store_claim(outcome, stored, count, store, &request, &err);
    for (size_t i = 0; i < *count; i++) {
        if (zk_lease_uses_program(&stored[i]) ||
            stored[i].witness_bytes > zk_min(attachable, ZK_JOBS_MAX_ATTACHED))
            continue;
        witnesses[i] = zk_store_load_witness(store, &stored[i]);
        attachable -= stored[i].witness_bytes;
    }
    if (!zk_roster_resume(worker->dispatcher, status, "lease a job", &err)) return false;
    for (size_t i = 0; i < *count; i++) grant(worker, &stored[i], witnesses[i]);
    return true;
}

/* Gives the worker that followed it, or itself if it was the last. */
static zk_worker *send_to_back(zk_worker *worker)
{
    zk_worker *following = TAILQ_NEXT(worker, of_all);
    TAILQ_REMOVE(&worker->dispatcher->workers, worker, of_all);
    TAILQ_INSERT_TAIL(&worker->dispatcher->workers, worker, of_all);
    return following ? following : worker;
}

static bool run_pass(matching *state, const pass_rule *rule)
{
    zk_dispatcher *dispatcher = state->dispatcher;
    uint64_t pass = ++dispatcher->pass;
    double now = zk_now();
    unsigned misses = 0;
    zk_worker *worker = TAILQ_FIRST(&dispatcher->workers);
    while (worker && misses < MOST_MISSES && state->granted < ZK_MOST_AT_A_TURN) {
        const vacancy room = vacancy_of(worker, rule->level, now);
        const bool is_free = worker->missed_pass != pass && room.jobs > 0;
        if (is_free && !state->is_demand_known && !learn_demand(state)) return false;
        if (state->is_demand_known && state->demand_count == 0) break;
        if (!is_free || !is_in_demand(state, worker->owner, &room, rule->lacking_key != ZK_KEY_DOWNLOAD)) {
            worker = TAILQ_NEXT(worker, of_all);
            continue;
        }
        zk_store_outcome outcome = ZK_STORE_MISSING;
        size_t count;
        if (!claim(&outcome, &count, worker, &room, rule->lacking_key)) return false;
        worker->has_missed = outcome != ZK_STORE_DONE;
        if (outcome == ZK_STORE_DONE) {
            state->granted += (unsigned)count;
            state->is_demand_known = false;
        } else {
            misses++;
            worker->missed_pass = pass;
            if (outcome == ZK_STORE_CONFLICT) worker->resting_until = now + ZK_REST_SECONDS;
        }
        worker = send_to_back(worker);
    }
    return true;
}

/* Recalls */

static bool would_start_sooner(const zk_worker *idle, const zk_lease *lease, double now)
{
    const zk_stored_lease *stored = &lease->stored;
    if (stored->is_tied && strcmp(idle->owner, lease->worker->owner) != 0) return false;
    return zk_offer_can_prove(idle->offer, stored->system, stored->circuit, stored->is_input,
                              stored->generator.format, stored->needs) &&
           (zk_offer_has_key(idle->offer, stored->key) || now >= lease->given_at + KEY_PATIENCE_SECONDS);
}

/* The most that a recall frees for the idle worker: a batch of such jobs for each of its devices. The store
 * may be keeping them from one whose last claim missed. */
static double batch_of(const zk_worker *idle, const zk_stored_lease *stored)
{
    const zk_offer *offer = idle->offer;
    if (idle->has_missed || !zk_offer_has_key(offer, stored->key)) return 1;
    const bool uses_program = zk_offer_uses_program(offer, stored->circuit, stored->is_input);
    return offer->devices / (zk_offer_share(offer, stored->needs, uses_program) * offer->batches.count);
}

/* A worker begins its jobs in order, so its newest are the likeliest to be waiting. It keeps half, and at
 * least one for each device. A job is recalled once, as the store may give it to the same worker again. */
static void recall_from(zk_worker *busy, zk_worker *idle, double now)
{
    unsigned spare = busy->held - zk_max(busy->offer->devices, busy->held / 2), taken = 0;
    for (zk_lease *lease = TAILQ_LAST(&busy->leases, zk_lease_list); lease && spare > 0;
         lease = TAILQ_PREV(lease, zk_lease_list, of_worker)) {
        if (lease->stage != ZK_LEASE_HELD) continue;
        spare--;
        if (lease->is_recalled || lease->stored.was_recalled || !would_start_sooner(idle, lease, now))
            continue;
        idle->promised_until = now + POLL_SECONDS;
        lease->is_recalled = true;
        zk_worker_send(busy, zk_write_recall(lease->stored.id));
        if (++taken >= batch_of(idle, &lease->stored) - ROUNDING) return;
    }
}

static size_t list_idle(zk_worker *idle[MOST_IDLE_FOR_RECALL], zk_dispatcher *dispatcher, double now)
{
    size_t count = 0;
    for (zk_worker *worker = TAILQ_FIRST(&dispatcher->workers); worker && count < MOST_IDLE_FOR_RECALL;
         worker = TAILQ_NEXT(worker, of_all))
        if (vacancy_of(worker, ONE_JOB, now).jobs > 0) idle[count++] = worker;
    return count;
}

static void recall_for_idle(zk_dispatcher *dispatcher)
{
    if (TAILQ_EMPTY(&dispatcher->leases)) return;
    double now = zk_now();
    zk_worker *idle[MOST_IDLE_FOR_RECALL];
    size_t idle_count = list_idle(idle, dispatcher, now);
    if (idle_count == 0) return;
    /* One that holds a lease has an offer. */
    for (zk_worker *busy = TAILQ_FIRST(&dispatcher->workers); busy; busy = TAILQ_NEXT(busy, of_all))
        for (size_t i = 0; i < idle_count && busy->held > 0 && busy->held > busy->offer->devices; i++)
            if (now >= idle[i]->promised_until) recall_from(busy, idle[i], now);
}

/* No job can be recalled for another server's idle workers, so they get time to find it first. */
static bool may_send_early(matching *state)
{
    zk_dispatcher *dispatcher = state->dispatcher;
    if (!dispatcher->settings.is_shared) return true;
    if (dispatcher->queued_since == INFINITY && !state->is_demand_known) learn_demand(state);
    return zk_now() >= dispatcher->queued_since + 2 * SHARED_POLL_SECONDS;
}

bool zk_roster_match(zk_dispatcher *dispatcher)
{
    if (!dispatcher->wants_match && zk_now() < dispatcher->next_match) return true;
    dispatcher->wants_match = false;
    dispatcher->next_match = zk_now() + (dispatcher->settings.is_shared ? SHARED_POLL_SECONDS : POLL_SECONDS);
    if (dispatcher->is_winding_down) return true;

    matching state = {.dispatcher = dispatcher};
    bool is_done = true;
    for (size_t i = 0; is_done && i < ZK_COUNT_OF(passes); i++)
        if (!passes[i].is_early || may_send_early(&state)) is_done = run_pass(&state, &passes[i]);
    free(state.demand);

    if (!is_done || state.granted >= ZK_MOST_AT_A_TURN)
        zk_roster_wake(dispatcher, true);
    else
        recall_for_idle(dispatcher);
    return is_done;
}
