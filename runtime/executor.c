#include "runtime/executor.h"

#include <math.h>
#include <stdlib.h>

/* With two, one piece crosses the bus while another computes. */
#define SPACES 2
#define ALL_SPACES ((1U << SPACES) - 1)

typedef struct {
    zk_workspace spaces[SPACES];
    unsigned taken;  /* a bit for each space */
    unsigned claims; /* by pieces that wait to have the whole device */
    zk_error fault;  /* its status is ZK_OK while the device works */
    zk_tester tester;
} post;

struct zk_dispatch {
    pthread_mutex_t lock; /* guards each post, but for its tester and the spaces that are taken */
    pthread_cond_t freed;
    size_t count;
    post posts[];
};

zk_status zk_dispatch_new(zk_dispatch **out, const zk_devices *devices, double patience, zk_error *err)
{
    zk_dispatch *self = *out = calloc(1, sizeof *self + devices->count * sizeof(post));
    if (!self) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for an engine");
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->freed, NULL);
    self->count = devices->count;
    for (size_t i = 0; i < self->count; i++) {
        zk_device *device = devices->workers[i];
        const zk_workspace empty = {
            .device = device,
            .threads = devices->host.threads,
            .patience = device == devices->host.cpu ? INFINITY : patience,
        };
        for (unsigned space = 0; space < SPACES; space++) self->posts[i].spaces[space] = empty;
        zk_tester_init(&self->posts[i].tester, device, patience);
    }
    return ZK_OK;
}

void zk_dispatch_free(zk_dispatch *dispatch)
{
    if (!dispatch) return;
    zk_dispatch_trim(dispatch);
    for (size_t i = 0; i < dispatch->count; i++) zk_tester_destroy(&dispatch->posts[i].tester);
    pthread_cond_destroy(&dispatch->freed);
    pthread_mutex_destroy(&dispatch->lock);
    free(dispatch);
}

static const zk_device_info *info_of(const post *at)
{
    return zk_device_describe(at->spaces[0].device);
}

/* Under the lock. The device may have failed in work that did not come through here. */
static bool works(post *at)
{
    return at->fault.status == ZK_OK && zk_device_check_health(at->spaces[0].device, &at->fault) == ZK_OK;
}

unsigned zk_dispatch_width(zk_dispatch *dispatch)
{
    unsigned width = 0;
    pthread_mutex_lock(&dispatch->lock);
    for (post *at = dispatch->posts; at < dispatch->posts + dispatch->count; at++)
        if (works(at)) width += info_of(at)->is_host ? 1 : SPACES;
    pthread_mutex_unlock(&dispatch->lock);
    return width ? width : 1;
}

zk_status zk_dispatch_check_device(zk_dispatch *dispatch, size_t device, zk_error *err)
{
    pthread_mutex_lock(&dispatch->lock);
    post *at = &dispatch->posts[device];
    const zk_status status = works(at) ? ZK_OK : zk_fail(err, at->fault.status, "%s", at->fault.message);
    pthread_mutex_unlock(&dispatch->lock);
    return status;
}

/* Taking and giving back spaces */

typedef struct {
    post *at;
    unsigned spaces; /* a bit for each; the lowest is the one to work in */
} lease;

static void empty_spaces(lease held)
{
    for (unsigned space = 0; space < SPACES; space++)
        if (held.spaces >> space & 1) zk_workspace_empty(&held.at->spaces[space]);
}

static void give_back(zk_dispatch *self, lease held, const zk_error *fault)
{
    pthread_mutex_lock(&self->lock);
    held.at->taken &= ~held.spaces;
    if (fault && held.at->fault.status == ZK_OK) held.at->fault = *fault;
    pthread_cond_broadcast(&self->freed);
    pthread_mutex_unlock(&self->lock);
}

void zk_dispatch_give_up(zk_dispatch *dispatch, size_t device, const zk_error *fault)
{
    give_back(dispatch, (lease){&dispatch->posts[device], 0}, fault);
}

void zk_dispatch_trim(zk_dispatch *dispatch)
{
    for (post *at = dispatch->posts; at < dispatch->posts + dispatch->count; at++) {
        pthread_mutex_lock(&dispatch->lock);
        const lease idle = {at, ALL_SPACES & ~at->taken};
        at->taken = ALL_SPACES;
        pthread_mutex_unlock(&dispatch->lock);
        empty_spaces(idle);
        give_back(dispatch, idle, NULL);
    }
}

/* A piece, on its way from device to device. */
typedef struct {
    const zk_pieces *work;
    uint64_t number;
    bool has_begun; /* `run` was called in its latest try */
    bool had_no_room[ZK_MAX_DEVICES];
} errand;

/* Under the lock. *out is NULL if every device that would do is busy. After a device has had no room, err
 * holds the piece's last failure, which stands if there is no other to try. */
static zk_status choose_post(post **out, zk_dispatch *self, const errand *piece, zk_error *err)
{
    *out = NULL;
    const zk_pieces *work = piece->work;
    const post *failed = NULL;
    bool any_would_do = false, any_had_no_room = false;
    for (size_t i = 0; i < self->count; i++) {
        post *at = &self->posts[i];
        if (work->suits && !work->suits(work->context, piece->number, i)) continue;
        if (!works(at)) failed = at;
        any_had_no_room |= piece->had_no_room[i];
        if (at == failed || piece->had_no_room[i]) continue;
        any_would_do = true;
        if (at->taken == ALL_SPACES || at->claims > 0) continue;
        if (!*out || __builtin_popcount(at->taken) < __builtin_popcount((*out)->taken)) *out = at;
    }
    if (any_would_do) return ZK_OK;
    if (any_had_no_room) return err->status;
    if (!failed) return zk_fail(err, ZK_E_MISUSE, "none of the devices can take this work");
    return zk_fail(err, ZK_E_DEVICE, "no working device is left for this: %s", failed->fault.message);
}

static zk_status take_space(lease *out, zk_dispatch *self, const errand *piece, zk_error *err)
{
    zk_status status;
    pthread_mutex_lock(&self->lock);
    while ((status = choose_post(&out->at, self, piece, err)) == ZK_OK && !out->at)
        pthread_cond_wait(&self->freed, &self->lock);
    if (status == ZK_OK) {
        out->spaces = 1U << __builtin_ctz(~out->at->taken);
        out->at->taken |= out->spaces;
    }
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* Gives up its own space first, so that two pieces which both want the device do not wait for each other. */
static void take_whole_device(lease *held, zk_dispatch *self)
{
    post *at = held->at;
    pthread_mutex_lock(&self->lock);
    at->taken &= ~held->spaces;
    at->claims++;
    while (at->taken) pthread_cond_wait(&self->freed, &self->lock);
    at->claims--;
    at->taken = held->spaces = ALL_SPACES;
    pthread_mutex_unlock(&self->lock);
}

/* Running */

static zk_status run_in(lease held, zk_dispatch *self, errand *piece, zk_error *err)
{
    const zk_pieces *work = piece->work;
    const zk_status status = zk_tester_require(&held.at->tester, work->ops, err);
    piece->has_begun = status == ZK_OK;
    if (status != ZK_OK) return status;
    zk_workspace *space = &held.at->spaces[__builtin_ctz(held.spaces)];
    return work->run(work->context, piece->number, (size_t)(held.at - self->posts), space, err);
}

static zk_status run_piece(zk_dispatch *self, const zk_pieces *work, uint64_t number, zk_error *err)
{
    errand piece = {.work = work, .number = number};
    for (;;) {
        lease held;
        zk_status status = take_space(&held, self, &piece, err);
        if (status != ZK_OK) return status;
        status = run_in(held, self, &piece, err);
        if (status == ZK_E_NOMEM) {
            take_whole_device(&held, self);
            empty_spaces(held);
            status = run_in(held, self, &piece, err);
        }
        if (status == ZK_E_TIMEOUT)
            status = zk_fail(err, ZK_E_DEVICE, "%s: it seems to have hung (%s); check its power and riser",
                             info_of(held.at)->id, err->message);
        give_back(self, held, status == ZK_E_DEVICE ? err : NULL);
        if (status == ZK_E_NOMEM)
            piece.had_no_room[held.at - self->posts] = true;
        else if (status != ZK_E_DEVICE || (piece.has_begun && !work->repeatable))
            return status;
    }
}

typedef struct {
    zk_dispatch *dispatch;
    const zk_pieces *work;
    bool goes_on; /* after a piece has failed */
    _Atomic uint64_t next;
    atomic_bool failed;
    zk_error failure; /* written by whoever sets `failed` */
} call;

static void *run_pieces(void *argument)
{
    call *it = argument;
    for (uint64_t piece; (it->goes_on || !it->failed) && (piece = it->next++) < it->work->pieces;) {
        zk_error err;
        if (run_piece(it->dispatch, it->work, piece, &err) != ZK_OK && !atomic_exchange(&it->failed, true))
            it->failure = err;
    }
    return NULL;
}

static zk_status run_call(call *it, zk_error *err)
{
    const uint64_t runners = zk_min(it->work->pieces, zk_dispatch_width(it->dispatch));

    /* The caller is one runner. If the system refuses the others their threads, it does their share too. */
    pthread_t helpers[ZK_MAX_DEVICES * SPACES];
    size_t started = 0;
    while (started + 1 < runners &&
           zk_thread_start(&helpers[started], "zk-call", run_pieces, it, NULL) == ZK_OK)
        started++;
    run_pieces(it);
    while (started > 0) pthread_join(helpers[--started], NULL);
    return it->failed ? zk_fail(err, it->failure.status, "%s", it->failure.message) : ZK_OK;
}

zk_status zk_dispatch_run(zk_dispatch *dispatch, const zk_pieces *work, zk_error *err)
{
    return run_call(&(call){.dispatch = dispatch, .work = work}, err);
}

/* Testing: a piece for each device, with nothing to do once the tests are passed. */

static bool is_own_device(void *context, uint64_t piece, size_t device)
{
    (void)context;
    return piece == device;
}

static zk_status note_pass(void *context, uint64_t piece, size_t device, zk_workspace *space, zk_error *err)
{
    (void)piece, (void)space, (void)err;
    bool *passed = context;
    passed[device] = true;
    return ZK_OK;
}

zk_status zk_dispatch_test(bool passed[ZK_MAX_DEVICES], zk_dispatch *dispatch, zk_op_set ops, zk_error *err)
{
    for (size_t i = 0; i < dispatch->count; i++) passed[i] = false;
    const zk_pieces work = {passed, dispatch->count, ops, is_own_device, .run = note_pass};
    return run_call(&(call){dispatch, &work, .goes_on = true}, err);
}
