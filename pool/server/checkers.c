#include "pool/server/checkers.h"

#include <stdlib.h>

#define MOST_BY_DEFAULT 16

typedef STAILQ_HEAD(check_list, zk_check) check_list;

typedef struct {
    zk_checkers *team;
    zk_aleo_verifier *verifier;
    pthread_t thread;
} checker;

struct zk_checkers {
    zk_threads *threads;
    zk_check_done *done;
    zk_wakeup *finished_some;

    pthread_mutex_t lock; /* guards the next four */
    pthread_cond_t has_work;
    check_list waiting, finished;
    bool is_closing;

    unsigned count;
    checker members[];
};

/* Takes what is waiting, as far as can be examined together. Needs the lock. Gives 0 when it is time to end.
 */
static size_t await_checks(check_list *taken, zk_claim **claims, zk_checkers *team)
{
    while (!team->is_closing && STAILQ_EMPTY(&team->waiting)) pthread_cond_wait(&team->has_work, &team->lock);
    size_t count = 0;
    while (!team->is_closing && count < ZK_ALEO_MOST_AT_ONCE && !STAILQ_EMPTY(&team->waiting)) {
        zk_check *check = STAILQ_FIRST(&team->waiting);
        STAILQ_REMOVE_HEAD(&team->waiting, next);
        STAILQ_INSERT_TAIL(taken, check, next);
        claims[count++] = &check->claim;
    }
    return count;
}

static void *run_checker(void *argument)
{
    checker *self = argument;
    zk_checkers *team = self->team;
    check_list taken = STAILQ_HEAD_INITIALIZER(taken);
    zk_claim *claims[ZK_ALEO_MOST_AT_ONCE];
    pthread_mutex_lock(&team->lock);
    for (size_t count; (count = await_checks(&taken, claims, team)) > 0;) {
        pthread_mutex_unlock(&team->lock);
        zk_threads_enter(team->threads);
        zk_claims_examine(claims, count, self->verifier);
        zk_threads_leave(team->threads);
        pthread_mutex_lock(&team->lock);
        STAILQ_CONCAT(&team->finished, &taken);
        zk_wakeup_signal(team->finished_some);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

static void hand_back(void *context)
{
    zk_checkers *team = context;
    pthread_mutex_lock(&team->lock);
    zk_check *check = STAILQ_FIRST(&team->finished);
    STAILQ_INIT(&team->finished);
    pthread_mutex_unlock(&team->lock);

    while (check) {
        zk_check *following = STAILQ_NEXT(check, next);
        team->done(check);
        check = following;
    }
}

static zk_status add_member(zk_checkers *team, const zk_server_settings *settings, zk_error *err)
{
    checker *member = &team->members[team->count];
    member->team = team;
    zk_status status = zk_aleo_verifier_new(&member->verifier, settings->setup, settings->cpu, err);
    if (status == ZK_OK) status = zk_thread_start(&member->thread, "zk-checker", run_checker, member, err);
    if (status == ZK_OK)
        team->count++;
    else
        zk_aleo_verifier_free(member->verifier);
    return status;
}

zk_status zk_checkers_new(zk_checkers **out, struct event_base *base, const zk_server_settings *settings,
                          zk_check_done *done, zk_error *err)
{
    *out = NULL;
    size_t count = settings->checkers ? settings->checkers
                                      : zk_min(zk_threads_count(settings->threads), MOST_BY_DEFAULT);
    zk_checkers *team = calloc(1, sizeof *team + count * sizeof(checker));
    if (!team) return zk_fail(err, ZK_E_NOMEM, "no memory for %zu checkers", count);
    team->threads = settings->threads;
    team->done = done;
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->has_work, NULL);
    STAILQ_INIT(&team->waiting);
    STAILQ_INIT(&team->finished);

    zk_status status = zk_wakeup_new(&team->finished_some, base, hand_back, team, err);
    while (status == ZK_OK && team->count < count) status = add_member(team, settings, err);
    if (status != ZK_OK) {
        zk_checkers_free(team);
        return status;
    }
    *out = team;
    return ZK_OK;
}

void zk_checkers_add(zk_checkers *checkers, zk_check *check)
{
    pthread_mutex_lock(&checkers->lock);
    STAILQ_INSERT_TAIL(&checkers->waiting, check, next);
    pthread_cond_signal(&checkers->has_work);
    pthread_mutex_unlock(&checkers->lock);
}

void zk_checkers_free(zk_checkers *checkers)
{
    if (!checkers) return;
    pthread_mutex_lock(&checkers->lock);
    checkers->is_closing = true;
    pthread_cond_broadcast(&checkers->has_work);
    pthread_mutex_unlock(&checkers->lock);
    for (unsigned i = 0; i < checkers->count; i++) {
        pthread_join(checkers->members[i].thread, NULL);
        zk_aleo_verifier_free(checkers->members[i].verifier);
    }

    for (zk_check *check = STAILQ_FIRST(&checkers->waiting); check; check = STAILQ_NEXT(check, next))
        check->claim.verdict = ZK_SHARE_UNCHECKED;
    STAILQ_CONCAT(&checkers->finished, &checkers->waiting);
    hand_back(checkers);

    zk_wakeup_free(checkers->finished_some);
    pthread_cond_destroy(&checkers->has_work);
    pthread_mutex_destroy(&checkers->lock);
    free(checkers);
}
