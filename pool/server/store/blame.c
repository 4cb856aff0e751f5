/* Whose fault it is when a job comes back unproved. By default it is not the job's: the job is queued again
 * at no cost, and the worker backs off from the circuit. Only three things are evidence against a job:
 *
 *  - An accusation: a rig calls its witness bad, or its input is refused by the circuit's generator or by a
 *    witness program that has worked in that process. It is believed of two rigs, or of one if no other
 *    can try.
 *  - A charge: the job killed a worker or a witness program that had proved another job since it last failed.
 *    max_attempts of those fail it.
 *  - A breakdown: the circuit's generator broke or passed a limit. That is the client's code, and does the
 *    same each time, but rigs differ in speed and limits. So it is believed of max_attempts rigs, at least
 *    two, or of fewer if no other can try.
 *
 * An owner chooses its rigs' identities, so the word of one alone fails no job that another's rig could try.
 */
#include <stdio.h>

#include "pool/server/store/leases.h"

enum {
    ACCUSERS_BELIEVED = 2,
    CREDENCE = 32, /* a program that refuses so many inputs in a row may have broken since it last worked */
    MOST_DEATH_DOUBLINGS = 10, /* a job that may kill rigs is worth a longer pause than any other */
};

typedef struct {
    zk_transaction *tx;
    const zk_store *store;
    const zk_locked_job *job;
    char reason[ZK_STORE_REASON_SIZE];
} inquiry;

static zk_rig_label holder_of(const zk_locked_job *job)
{
    return zk_rig_label_of(job->worker, job->origin.rig);
}

static zk_sql_value after_pause(const inquiry *it, int64_t doublings, int most_doublings)
{
    return zk_integer(it->tx->now +
                      zk_milliseconds(zk_doubled(it->store->rules.retry_seconds, doublings, most_doublings)));
}

/* Back-off */

typedef struct {
    bool has_proved;
    int64_t failures, retry_at;
} backoff;

static backoff read_backoff(const inquiry *it)
{
    zk_sql_row row = zk_sql_row_at(ZK_SQL(it->tx,
                                          "SELECT credence, failures, retry_at FROM backoffs"
                                          " WHERE process = $1 AND circuit_serial = $2 AND is_input = $3",
                                          zk_text(it->job->origin.process),
                                          zk_integer(it->job->circuit_serial), zk_integer(it->job->is_input)),
                                   0);
    backoff out;
    out.has_proved = zk_row_integer(&row) > 0;
    out.failures = zk_row_integer(&row);
    out.retry_at = zk_row_integer(&row);
    return out;
}

/* The jobs that a worker held when a pause began fail during it, and do not lengthen it. */
static void back_off(const inquiry *it, backoff before, int most_doublings, bool lacks_key,
                     const char *reason)
{
    if (before.retry_at > it->tx->now) return;
    char text[ZK_STORE_REASON_SIZE];
    snprintf(text, sizeof text, "%.100s: %.400s", holder_of(it->job).text, reason);
    ZK_SQL(it->tx,
           "INSERT INTO backoffs (process, circuit_serial, is_input, failures, retry_at, lacks_key, reason)"
           " VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT (process, circuit_serial, is_input)"
           " DO UPDATE SET failures = $4, retry_at = $5, lacks_key = $6, reason = $7",
           zk_text(it->job->origin.process), zk_integer(it->job->circuit_serial),
           zk_integer(it->job->is_input), zk_integer(before.failures + 1),
           after_pause(it, before.failures, most_doublings), zk_integer(lacks_key),
           zk_text(zk_clean_reason(text).text));
}

/* The job */

/* The rig waits longer each time before it tries this job again, however well it does with others. Gives how
 * often it had tried before. */
static int64_t note_attempt(const inquiry *it, bool accuses, bool doubts)
{
    const zk_sql_value job = zk_integer(it->job->serial), rig = zk_text(it->job->origin.rig);
    const int64_t tries =
        zk_sql_integer(ZK_SQL(it->tx, "SELECT tries FROM attempts WHERE job = $1 AND rig = $2", job, rig));
    ZK_SQL(it->tx,
           "INSERT INTO attempts (job, rig, worker, process, has_accused, has_doubted, tries,"
           " retry_at, used_generator, owner) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)"
           " ON CONFLICT (job, rig) DO UPDATE SET worker = $3, process = $4, has_accused = $5,"
           " has_doubted = attempts.has_doubted | $6, tries = $7, retry_at = $8,"
           " used_generator = $9, owner = $10",
           job, rig, zk_text(it->job->worker), zk_text(it->job->origin.process), zk_integer(accuses),
           zk_integer(doubts), zk_integer(tries + 1), after_pause(it, tries, ZK_MOST_DOUBLINGS),
           zk_integer(it->job->uses_generator), zk_text(it->job->origin.owner));
    return tries;
}

/* An accusation stays the job's reason, as a sweep may come to fail the job with it. */
static void note_reason(const inquiry *it)
{
    ZK_SQL(it->tx, "UPDATE jobs SET reason = $2 WHERE serial = $1 AND accusations = 0",
           zk_integer(it->job->serial), zk_text(zk_clean_reason(it->reason).text));
}

static int64_t requeue(const inquiry *it, bool accuses, bool doubts)
{
    const int64_t tries = note_attempt(it, accuses, doubts);
    note_reason(it);
    zk_store_enqueue(it->tx, it->job->serial);
    return tries;
}

static zk_stored_state fail(const inquiry *it, zk_failure_cause cause, const char *reason)
{
    zk_store_close_job(it->tx, it->store, it->job->serial, ZK_STORED_FAILED, cause,
                       zk_clean_reason(reason).text);
    return ZK_STORED_FAILED;
}

/* Whether all that is held against the job comes from one owner, and a rig of another could try it. */
static bool awaits_other_owner(const inquiry *it)
{
#define OWNERS "FROM attempts e WHERE e.job = j.serial AND e.has_accused + e.has_crashed > 0"
#define HAS_OTHER_OWNER ZK_HAS_OTHER_RIG("s.owner <> (SELECT min(e.owner) " OWNERS ")", "a.has_doubted > 0")
    zk_transaction *tx = it->tx;
    const zk_sql_rows *awaiting =
        ZK_SQL(tx,
               "SELECT 1 FROM jobs j WHERE j.serial = $3 AND (SELECT count(DISTINCT e.owner) " OWNERS
               ") = 1 AND " HAS_OTHER_OWNER,
               zk_integer(tx->now), zk_integer(zk_store_jury_horizon(it->store, tx->now)),
               zk_integer(it->job->serial));
    return awaiting->count > 0;
#undef HAS_OTHER_OWNER
#undef OWNERS
}

/* A job that another rig has by now is left to that attempt. */
static zk_stored_state charge(const inquiry *it, zk_stored_state state)
{
    ZK_SQL(it->tx, "UPDATE jobs SET charges = charges + 1, attempts = attempts + 1 WHERE serial = $1",
           zk_integer(it->job->serial));
    const unsigned charges = (unsigned)it->job->charges + 1;
    if (state != ZK_STORED_QUEUED || charges < it->store->rules.max_attempts || awaits_other_owner(it))
        return state;
    char text[2 * ZK_STORE_REASON_SIZE];
    snprintf(text, sizeof text, "given up after attempt %u, on rigs that prove other jobs well: %s", charges,
             it->reason);
    return fail(it, ZK_CAUSE_ATTEMPTS, text);
}

static zk_stored_state accuse(const inquiry *it)
{
    zk_transaction *tx = it->tx;
    const zk_sql_value job = zk_integer(it->job->serial);
    requeue(it, true, false);
    ZK_SQL(tx, "UPDATE jobs SET accusations = accusations + 1, attempts = attempts + 1 WHERE serial = $1",
           job);
    if (it->job->is_input)
        ZK_SQL(tx,
               "UPDATE backoffs SET credence = credence - 1"
               " WHERE process = $1 AND circuit_serial = $2 AND is_input = 1",
               zk_text(it->job->origin.process), zk_integer(it->job->circuit_serial));
    const zk_sql_rows *jury =
        ZK_SQL(tx, "SELECT 1 FROM jobs j WHERE j.serial = $3 AND " ZK_HAS_JURY, zk_integer(tx->now),
               zk_integer(zk_store_jury_horizon(it->store, tx->now)), job);
    const bool is_believed =
        jury->count == 0 || (it->job->accusations + 1 >= ACCUSERS_BELIEVED && !awaits_other_owner(it));
    return is_believed ? fail(it, ZK_CAUSE_BAD_WITNESS, it->reason) : ZK_STORED_QUEUED;
}

/* For a job that is queued again, with the rig's crash noted. */
static zk_stored_state judge_breakdown(const inquiry *it)
{
#define HAS_RIG_LEFT_TO_TRY ZK_HAS_OTHER_RIG("1 = 1", "a.has_crashed + a.has_accused + a.has_doubted > 0")
    zk_transaction *tx = it->tx;
    const zk_sql_value job = zk_integer(it->job->serial);
    ZK_SQL(tx, "UPDATE jobs SET attempts = attempts + 1 WHERE serial = $1", job);
    const unsigned rigs = (unsigned)zk_sql_integer(ZK_SQL(
        tx, "SELECT count(*) FROM attempts WHERE job = $1 AND has_crashed = 1 AND used_generator = 1", job));
    const zk_sql_rows *others =
        ZK_SQL(tx, "SELECT 1 FROM jobs j WHERE j.serial = $3 AND " HAS_RIG_LEFT_TO_TRY, zk_integer(tx->now),
               zk_integer(zk_store_jury_horizon(it->store, tx->now)), job);
    if (others->count > 0 &&
        (rigs < zk_max(it->store->rules.max_attempts, ACCUSERS_BELIEVED) || awaits_other_owner(it)))
        return ZK_STORED_QUEUED;
    char text[2 * ZK_STORE_REASON_SIZE];
    snprintf(text, sizeof text, "the circuit's generator failed on %u rig%s%s: %s", rigs,
             rigs == 1 ? "" : "s", others->count > 0 ? "" : ", and no other can try", it->reason);
    return fail(it, ZK_CAUSE_ATTEMPTS, text);
#undef HAS_RIG_LEFT_TO_TRY
}

/* `how` follows the job's id. */
static zk_stored_state tell(const inquiry *it, zk_log_level level, const char *how, zk_stored_state state)
{
    static const char *const fates[] = {[ZK_STORED_QUEUED] = "it is queued again",
                                        [ZK_STORED_RUNNING] = "it is still leased",
                                        [ZK_STORED_FAILED] = "it has failed"};
    zk_sql_log_on_commit(it->tx, state == ZK_STORED_FAILED ? ZK_LOG_WARNING : level, "job %s: %s; %s",
                         it->job->id, how, fates[state]);
    return state;
}

static zk_stored_state tell_ending(const inquiry *it, zk_log_level level, const char *deed,
                                   const char *detail, zk_stored_state state)
{
    char how[ZK_LOG_LINE_BYTES];
    snprintf(how, sizeof how, "%s %s%s%s", deed, holder_of(it->job).text, detail ? ": " : "",
             detail ? detail : "");
    return tell(it, level, how, state);
}

/* Endings */

static zk_stored_state on_lost(const inquiry *it, double grace_seconds)
{
    const zk_locked_job *job = it->job;
    ZK_SQL(it->tx, "INSERT INTO disconnects VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING",
           zk_text(job->lease), zk_integer(job->serial), zk_text(job->origin.rig),
           zk_integer(job->origin.slot), zk_text(job->origin.process), zk_text(job->worker),
           zk_integer(job->is_alone));
    if (grace_seconds > 0)
        ZK_SQL(it->tx, "UPDATE jobs SET lease_ends_at = $2 WHERE serial = $1", zk_integer(job->serial),
               zk_integer(it->tx->now + zk_milliseconds(grace_seconds)));
    else
        requeue(it, false, false);
    return tell_ending(it, zk_sql_ration_warning(it->tx), "lost touch with", it->reason,
                       grace_seconds > 0 ? ZK_STORED_RUNNING : ZK_STORED_QUEUED);
}

/* A worker's words on a witness are for the job's client alone, as they may quote it. */
static zk_stored_state on_doubt(inquiry *it, backoff before)
{
    static const char doubt[] =
        "either the input or the witness program may be at fault, as that program has "
        "not been seen to work on the rig";
    char words[ZK_STORE_REASON_SIZE];
    memcpy(words, it->reason, sizeof words);
    snprintf(it->reason, sizeof it->reason, "%s: %.380s", doubt, words);
    /* Any input that is new to the rig may be the one that shows the program to work, so those come quickly.
     */
    const bool is_repeat = requeue(it, false, true) > 0;
    back_off(it, before, is_repeat ? ZK_MOST_DOUBLINGS : 0, false, doubt);
    return tell_ending(it, before.failures ? ZK_LOG_DEBUG : ZK_LOG_WARNING, "no witness from", doubt,
                       ZK_STORED_QUEUED);
}

static zk_stored_state on_bad_proof(const inquiry *it)
{
    char deed[ZK_STORE_REASON_SIZE];
    snprintf(deed, sizeof deed, "sent a wrong proof for job %s", it->job->id);
    requeue(it, false, false);
    tell_ending(it, ZK_LOG_WARNING, "a wrong proof from", it->reason, ZK_STORED_QUEUED);
    zk_store_strike(it->tx, it->store, &it->job->origin, it->job->worker, deed);
    ZK_SQL(it->tx,
           "INSERT INTO worker_accounts (name, owner, bad_proofs) VALUES ($1, $2, 1)"
           " ON CONFLICT (name, owner) DO UPDATE SET bad_proofs = worker_accounts.bad_proofs + 1",
           zk_text(it->job->worker), zk_text(it->job->origin.owner));
    return ZK_STORED_QUEUED;
}

/* Only the first failure of a series is worth a warning. */
static zk_stored_state on_failure(const inquiry *it, backoff before, zk_lease_ending ending)
{
    requeue(it, false, false);
    /* Monitors see why a circuit's jobs wait, and a program's words may quote the input. */
    const bool is_private = ending == ZK_LEASE_PROGRAM && !it->job->uses_generator;
    back_off(it, before, ZK_MOST_DOUBLINGS, ending == ZK_LEASE_NO_KEY,
             is_private ? "its witness program broke, or passed a limit" : it->reason);
    zk_stored_state state = ZK_STORED_QUEUED;
    if (ending == ZK_LEASE_PROGRAM) {
        ZK_SQL(it->tx, "UPDATE attempts SET has_crashed = 1 WHERE job = $1 AND rig = $2",
               zk_integer(it->job->serial), zk_text(it->job->origin.rig));
        if (it->job->uses_generator)
            state = judge_breakdown(it);
        else if (before.has_proved && before.failures == 0)
            state = charge(it, state);
    }
    return tell_ending(it, before.failures ? ZK_LOG_DEBUG : ZK_LOG_WARNING, "not done by", it->reason, state);
}

zk_stored_state zk_blame_ending(zk_transaction *tx, const zk_store *store, const zk_locked_job *job,
                                const zk_lease_report *report)
{
    const zk_lease_ending ending = report->ending;
    inquiry it = {tx, store, .job = job};
    snprintf(it.reason, sizeof it.reason, "%s",
             report->reason && *report->reason ? report->reason : "the worker gave no reason");
    if (ending == ZK_LEASE_RELEASED) {
        zk_store_enqueue(tx, job->serial);
        return tell_ending(&it, ZK_LOG_DEBUG, "handed back by", NULL, ZK_STORED_QUEUED);
    }
    zk_store_lock_books(tx);
    if (ending == ZK_LEASE_LOST) return on_lost(&it, report->grace_seconds);
    if (ending == ZK_LEASE_BAD_PROOF) return on_bad_proof(&it);

    const backoff before = read_backoff(&it);
    const bool is_refusal = ending == ZK_LEASE_BAD_WITNESS || ending == ZK_LEASE_WRONG_SIGNALS;
    const bool is_program_untried = job->is_input && !job->uses_generator && !before.has_proved;
    if ((ending == ZK_LEASE_BAD_WITNESS || ending == ZK_LEASE_PROGRAM) && is_program_untried)
        return on_doubt(&it, before);
    return is_refusal ? tell_ending(&it, ZK_LOG_WARNING, "a bad witness, says", NULL, accuse(&it))
                      : on_failure(&it, before, ending);
}

void zk_blame_expiry(zk_transaction *tx, const zk_store *store, const zk_locked_job *job)
{
    const inquiry it = {tx, store, job, "the worker's lease expired"};
    zk_store_lock_books(tx);
    requeue(&it, false, false);
    tell_ending(&it, zk_sql_ration_warning(tx), "its lease expired with", NULL, ZK_STORED_QUEUED);
}

zk_stored_state zk_blame_death(zk_transaction *tx, const zk_store *store, const zk_locked_job *job,
                               const zk_death *death)
{
    inquiry it = {tx, store, .job = job};
    snprintf(it.reason, sizeof it.reason, "the worker of %.128s %s while it held this job%s",
             zk_rig_label_of(death->worker, death->rig).text, death->how, death->was_alone ? " alone" : "");
    zk_store_lock_books(tx);
    const bool is_held = strcmp(job->lease, death->lease) == 0;
    const zk_stored_state state = is_held ? ZK_STORED_QUEUED : job->state;
    if (is_held)
        requeue(&it, false, false);
    else
        note_reason(&it);

    const zk_sql_value serial = zk_integer(job->serial), rig = zk_text(death->rig);
    const bool was_sound = ZK_SQL(tx, "DELETE FROM sound_rigs WHERE rig = $1", rig)->changed > 0;
    ZK_SQL(tx, "UPDATE jobs SET deaths = deaths + 1 WHERE serial = $1", serial);
    /* Deaths that prove nothing come ever further apart, and leave the rig time for other work. */
    ZK_SQL(
        tx, "UPDATE attempts SET has_crashed = 1, retry_at = $3 WHERE job = $1 AND rig = $2", serial, rig,
        after_pause(&it, job->deaths > job->charges ? job->deaths - job->charges : 0, MOST_DEATH_DOUBLINGS));
    if (death->was_alone && was_sound) return tell(&it, ZK_LOG_WARNING, it.reason, charge(&it, state));
    return tell(&it, zk_sql_ration_warning(tx), it.reason, state);
}

void zk_blame_proof(zk_transaction *tx, const zk_store *store, const zk_locked_job *job)
{
    zk_store_lock_books(tx);
    const zk_sql_value circuit = zk_integer(job->circuit_serial), is_input = zk_integer(job->is_input);
    const zk_sql_rows *accusers = ZK_SQL(
        tx,
        "SELECT rig, owner, worker, used_generator, process FROM attempts WHERE job = $1 AND has_accused = 1",
        zk_integer(job->serial));
    for (size_t i = 0; i < accusers->count; i++) {
        zk_sql_row row = zk_sql_row_at(accusers, i);
        zk_worker_origin accuser = {.rig = zk_row_text(&row)};
        accuser.owner = zk_row_text(&row);
        const char *worker = zk_row_text(&row);
        char deed[ZK_STORE_REASON_SIZE];
        snprintf(deed, sizeof deed, "called the witness of job %s bad, which another rig then proved",
                 job->id);
        /* A generator and a witness program may disagree, and a client must not get a rig benched by that. */
        if (zk_row_integer(&row) == job->uses_generator) zk_store_strike(tx, store, &accuser, worker, deed);
        ZK_SQL(
            tx,
            "UPDATE backoffs SET credence = 0 WHERE process = $1 AND circuit_serial = $2 AND is_input = $3",
            zk_text(zk_row_text(&row)), circuit, is_input);
    }
    ZK_SQL(tx, "INSERT INTO sound_rigs VALUES ($1) ON CONFLICT DO NOTHING", zk_text(job->origin.rig));
    ZK_SQL(tx,
           "INSERT INTO backoffs (process, circuit_serial, is_input, credence)"
           " VALUES ($1, $2, $3, $4) ON CONFLICT (process, circuit_serial, is_input) DO UPDATE"
           " SET credence = $4, failures = 0, retry_at = 0 WHERE backoffs.credence < $4"
           " OR backoffs.failures > 0",
           zk_text(job->origin.process), circuit, is_input, zk_integer(CREDENCE));
}
