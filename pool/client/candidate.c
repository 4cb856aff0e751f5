#include "pool/client/candidate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "core/sys/random.h"

#define MOST_DOUBLINGS 40 /* take the shortest pause past the longest */
#define MOST_LETDOWNS 3   /* that lengthen a trial: at 15 s, another would outlast a pool's idle limit */

zk_status zk_candidate_new(zk_candidate **out, const zk_upstream *entry, zk_error *err)
{
    zk_candidate *pool = *out = calloc(1, sizeof *pool);
    if (!pool) return zk_fail(err, ZK_E_NOMEM, "no memory for the list of pools");
    zk_status status = zk_account_make(&pool->account, entry, err);
    if (status == ZK_OK && entry->endpoint.is_tls)
        status = pool->account.trusts_any ? zk_tls_trusting_client_new(&pool->tls, err)
                                          : zk_tls_client_new(&pool->tls, &entry->pin, err);
    if (status != ZK_OK) {
        zk_candidate_free(pool);
        *out = NULL;
    }
    return status;
}

static void end_call(zk_candidate *pool)
{
    zk_call_free(pool->call);
    pool->call = NULL;
}

/* After so many earlier failures. */
static double longest_pause(const zk_client_settings *settings, unsigned failures)
{
    const double first = settings->first_retry_seconds;
    return fmin(ldexp(first, (int)zk_min(failures, MOST_DOUBLINGS)),
                fmax(first, settings->max_retry_seconds));
}

static void learn_from(zk_candidate *pool, const zk_dialogue *dialogue)
{
    if (dialogue->role != ZK_SERVING) return;
    pool->wanted_since = zk_now();
    if (zk_dialogue_was_useful(dialogue))
        pool->failures = pool->letdowns = 0;
    else
        pool->letdowns++;
}

/* The pause is from half to all of the longest, so that a farm's rigs do not all come back together. */
double zk_candidate_fail(zk_candidate *pool, const zk_client_settings *settings, const zk_error *cause)
{
    if (pool->call) learn_from(pool, &pool->call->dialogue);
    end_call(pool);
    uint16_t jitter;
    if (zk_random_bytes(&jitter, sizeof jitter, NULL) != ZK_OK) jitter = UINT16_MAX;
    const double pause = longest_pause(settings, pool->failures++) * (0.5 + 0.5 * jitter / UINT16_MAX);
    pool->call_at = zk_now() + pause;
    pool->last_failure = *cause;
    return pause;
}

void zk_candidate_rest(zk_candidate *pool)
{
    end_call(pool);
    *pool = (zk_candidate){pool->account, .tls = pool->tls};
}

/* Retries that hang get no more time than retries that are refused would have taken. */
double zk_candidate_given_up_at(const zk_candidate *pool, const zk_client_settings *settings)
{
    if (pool->failures > settings->retries) return -INFINITY;
    const unsigned rising = (unsigned)zk_min(settings->retries, MOST_DOUBLINGS);
    double pauses = (settings->retries - rising) * longest_pause(settings, rising);
    for (unsigned i = 0; i < rising; i++) pauses += longest_pause(settings, i);
    return pool->wanted_since + pauses + settings->slack_seconds;
}

double zk_candidate_trusted_at(const zk_candidate *pool, const zk_client_settings *settings)
{
    if (pool->failures == 0) return -INFINITY;
    return pool->call->dialogue.stage_began +
           ldexp(settings->return_seconds, (int)zk_min(pool->letdowns, MOST_LETDOWNS));
}

void zk_candidate_free(zk_candidate *pool)
{
    if (!pool) return;
    end_call(pool);
    zk_tls_free(pool->tls);
    explicit_bzero(&pool->account, sizeof pool->account);
    free(pool);
}
