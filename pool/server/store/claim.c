/* Choosing a worker's next jobs, from the heads of the lanes. */
#include "pool/server/store/leases.h"
#include "pool/server/store/turns.h"

/* Of a lane of retries, only so many are looked at. Each goes to the back once it is tried. */
#define RETRY_WINDOW "64"

/* After so many deaths a job runs alone, so that the next one shows whose fault it is. */
enum { DEATHS_BEFORE_ISOLATION = 2 };

/* clang-format off */

#define USES_GENERATOR "j.is_input = 1 AND NOT " ZK_HAS_PROGRAM("$3")

/* For the session $3, of the process $4. */
#define HEADS ZK_SELECT_HEADS( \
    "l.lane, (SELECT 1 FROM sessions s WHERE s.session = $3 AND " ZK_CAN_PROVE "), " \
    ZK_OF_BACKOFF("retry_at", "$4") ", " ZK_OF_BACKOFF("failures", "$4") "," \
    " (SELECT 1 FROM held_keys k WHERE k.session = $3 AND k.key_hash = j.key_hash)," \
    " j.client, j.circuit_serial, CASE WHEN " USES_GENERATOR " THEN 1 END," \
    " CASE WHEN j.is_input = 1 THEN " ZK_OF_BACKOFF("credence", "$4") " END," \
    " j.serial, j.priority, j.submitted_at")

/* The rig $3 never gets a job that it has called bad, and gets one that has crashed it again only when it has
 * crashed every other rig. If it has died lately ($5) or is failing at the circuit ($6), it takes the likeliest
 * to work. */
#define NEXT_RETRY \
    "SELECT j.serial, j.priority, j.submitted_at, j.deaths FROM (SELECT serial, client, circuit," \
    " circuit_serial, is_input, priority, submitted_at, requeued_at, deadline_at, deaths FROM jobs WHERE lane = $4" \
    " ORDER BY " ZK_LANE_ORDER " LIMIT " RETRY_WINDOW ") j WHERE " ZK_IS_IN_TIME("j") " AND coalesce((SELECT 1 FROM attempts mine" \
    " WHERE mine.job = j.serial AND mine.rig = $3 AND (mine.has_accused = 1 OR mine.retry_at > $1" \
    " OR (mine.has_crashed = 1" \
    " AND " ZK_HAS_OTHER_RIG("s.has_left = 0", "a.has_crashed + a.has_accused > 0") "))), 0) = 0" \
    " ORDER BY $5 * j.deaths," \
    " $6 * coalesce((SELECT retry_at FROM attempts WHERE job = j.serial AND rig = $3), 0)," \
    " " ZK_LANE_ORDER " LIMIT 1"

#define NEXT_FRESH \
    "SELECT serial FROM jobs j WHERE lane = $2 AND priority >= $3 AND " ZK_IS_IN_TIME("j") \
    " ORDER BY " ZK_LANE_ORDER " LIMIT 1 {skip}"

/* The session $1, if it is current and its token stands. */
#define CLAIMANT \
    "SELECT s.rig, s.process, s.slot, s.name, s.owner, (SELECT 1 FROM sound_rigs WHERE rig = s.rig), " ZK_SESSION_BENCH_END \
    ", (SELECT 1 + max(j.is_alone) FROM jobs j WHERE j.rig = s.rig AND j.process = s.process)" \
    " FROM sessions s WHERE s.session = $1 AND s.has_left = 0 AND NOT " ZK_IS_SUPERSEDED \
    " AND (EXISTS (SELECT 1 FROM tokens t WHERE t.name = s.token) OR (SELECT token_revision FROM zkrig_pool) = 0)"

/* clang-format on */

typedef struct {
    zk_transaction *tx;
    const zk_store_settings *rules;
    zk_sql_value now, horizon, session, rig, process, slot, name, owner;
    zk_key_policy lacking_key;
    bool has_proved; /* since it last died */
    bool is_busy;
} claimant;

typedef struct {
    int64_t serial; /* 0 for none */
    int64_t priority, submitted_at, deaths;
    const char *lane, *client;
    int64_t circuit_serial;
    bool is_retry, is_held, uses_generator;
    /* The generator has given the process no proof since it last failed. One that loops must not take all of
     * the worker's capacity from other circuits, so it gets one job at a time. */
    bool is_trial;
    bool is_last_resort; /* it may kill a rig that has yet to show that it can prove anything */

    /* Set if clients contend. It is due if its key is at hand or worth a download: its client has no job
     * running, or it has waited for overtake_seconds. */
    bool is_contested, is_due;
    zk_turn turn;
    int64_t turn_begins; /* of the winner */
} candidate;

static void read_job(candidate *out, zk_sql_row row)
{
    out->serial = zk_row_integer(&row);
    out->priority = zk_row_integer(&row);
    out->submitted_at = zk_row_integer(&row);
    out->deaths = zk_row_integer(&row);
}

/* The sum keeps the planner off the circuit's index, which has the whole queue. */
static bool holds_job_of(const claimant *who, const candidate *head, bool inputs_only)
{
    const zk_sql_rows *held =
        ZK_SQL(who->tx,
               "SELECT 1 FROM jobs WHERE rig = $1 AND process = $2 AND circuit_serial + 0 = $3"
               " AND is_input >= $4 LIMIT 1",
               who->rig, who->process, zk_integer(head->circuit_serial), zk_integer(inputs_only));
    return held->count > 0;
}

/* `previous` is the candidate of the lane before. */
static candidate examine(const claimant *who, zk_sql_row row, const candidate *previous)
{
    candidate out = {.lane = zk_row_text(&row)};
    const bool is_able = zk_row_integer(&row), is_paused = zk_row_integer(&row) > who->tx->now;
    const bool is_failing = zk_row_integer(&row) > 0;
    if (!out.lane || !is_able || is_paused) return out;
    out.is_held = zk_row_integer(&row);
    out.client = zk_row_text(&row);
    out.circuit_serial = zk_row_integer(&row);
    out.uses_generator = zk_row_integer(&row);
    const bool has_worked = zk_row_integer(&row) > 0 && !is_failing;
    out.is_trial = out.uses_generator && !has_worked;
    if (out.is_trial && holds_job_of(who, &out, true)) return out;
    const size_t stem = strlen(out.lane) - strlen(ZK_RETRY_SUFFIX);
    out.is_retry = strcmp(out.lane + stem, ZK_RETRY_SUFFIX) == 0;
    if (out.is_retry) {
        /* A fresh job shows best whether the worker or the others are at fault. */
        if (is_failing && previous->serial != 0 && strncmp(previous->lane, out.lane, stem) == 0) return out;
        row = zk_sql_row_at(ZK_SQL(who->tx, NEXT_RETRY, who->now, who->horizon, who->rig, zk_text(out.lane),
                                   zk_integer(!who->has_proved), zk_integer(is_failing)),
                            0);
    }
    read_job(&out, row);
    out.is_last_resort = out.deaths > 0 && !who->has_proved;
    return out;
}

static bool precedes(const candidate *a, const candidate *b)
{
    if (a->serial == 0 || b->serial == 0) return a->serial != 0;
    if (a->is_last_resort != b->is_last_resort) return b->is_last_resort;
    return a->priority != b->priority ? a->priority > b->priority : a->serial < b->serial;
}

/* Takes the lanes of the next client that has a job for the worker, from *next on. Only jobs submitted within
 * overtake_seconds of its first can pass that, so it does not starve. */
static candidate choose_of_client(const claimant *who, const zk_sql_rows *heads, size_t *next)
{
    candidate head = {0}, first = {0}, first_held = {0};
    for (; *next < heads->count; ++*next) {
        const zk_sql_row row = zk_sql_row_at(heads, *next);
        const char *lane = zk_row_text(&(zk_sql_row){row.next, row.end});
        if (lane && first.serial != 0 && strncmp(lane, first.lane, strlen(first.client) + 1) != 0) break;
        head = examine(who, row, &head);
        if (precedes(&head, &first)) first = head;
        if (head.is_held && !head.is_last_resort && precedes(&head, &first_held)) first_held = head;
    }
    bool overtakes =
        first_held.serial != 0 && first_held.priority == first.priority &&
        first_held.submitted_at - first.submitted_at <= zk_milliseconds(who->rules->overtake_seconds);
    return overtakes ? first_held : first;
}

/* Raises *latest to the start of the client's last turn. */
static void enter_contest(candidate *it, int64_t *latest, const claimant *who)
{
    const double patience = who->rules->overtake_seconds;
    it->is_contested = true;
    it->turn = zk_turn_read(who->tx, it->client, it->submitted_at, patience);
    it->is_due =
        it->is_held || !it->turn.is_served || who->tx->now - it->submitted_at > zk_milliseconds(patience);
    if (it->turn.began > *latest) *latest = it->turn.began;
    /* While the key is on its way, the others go on. */
    if (!it->is_held && who->lacking_key == ZK_KEY_DOWNLOAD_FOR_TURN && holds_job_of(who, it, false))
        it->serial = 0;
}

static bool has_turn_before(const candidate *a, const candidate *b)
{
    if (a->serial == 0 || b->serial == 0) return a->serial != 0;
    if (a->is_last_resort != b->is_last_resort) return b->is_last_resort;
    if (a->is_due != b->is_due) return a->is_due;
    if (a->turn.is_urgent != b->turn.is_urgent) return a->turn.is_urgent;
    return a->turn.ended != b->turn.ended ? a->turn.ended < b->turn.ended : a->serial < b->serial;
}

static candidate choose(const claimant *who)
{
    const zk_sql_rows *heads = ZK_SQL(who->tx, HEADS, who->now, who->horizon, who->session, who->process);
    size_t next = 0;
    int64_t latest = 0;
    candidate best = choose_of_client(who, heads, &next);
    for (candidate rival; (rival = choose_of_client(who, heads, &next)).serial != 0;) {
        if (best.serial != 0 && !best.is_contested) enter_contest(&best, &latest, who);
        enter_contest(&rival, &latest, who);
        if (has_turn_before(&rival, &best)) best = rival;
    }
    best.turn_begins = latest > best.turn.ended ? latest : best.turn.ended;
    return best;
}

/* Locks the candidate or, if another server is taking a fresh one, the next in its lane. */
static int64_t lock_head(const claimant *who, const candidate *head, int64_t least_priority)
{
    if (head->is_retry)
        return zk_sql_integer(ZK_SQL(
            who->tx,
            "SELECT serial FROM jobs WHERE serial = $1 AND started_at IS NULL AND finished_at IS NULL {skip}",
            zk_integer(head->serial)));
    return zk_sql_integer(
        ZK_SQL(who->tx, NEXT_FRESH, who->now, zk_text(head->lane), zk_integer(least_priority)));
}

static bool runs_alone(const candidate *job)
{
    return job->deaths >= DEATHS_BEFORE_ISOLATION;
}

static bool declines(const claimant *who, const candidate *head)
{
    if (head->is_held || who->lacking_key == ZK_KEY_DOWNLOAD) return false;
    return who->lacking_key == ZK_KEY_DECLINE || !head->is_contested || !head->is_due;
}

/* A busy worker whose next job must run alone gets none, so that it falls idle. */
static int64_t lock_next_job(candidate *head, const claimant *who)
{
    /* After a lost race the lanes are compared afresh. The last round takes whatever its lane has. */
    enum { ROUNDS = 3 };
    for (int round = 1; round <= ROUNDS; round++) {
        *head = choose(who);
        if (head->serial == 0 || declines(who, head) || (runs_alone(head) && who->is_busy)) return 0;
        int64_t job = lock_head(who, head, round < ROUNDS ? head->priority : INT32_MIN);
        if (job != 0) return job;
    }
    return 0;
}

static size_t count_wanted(const claimant *who, const zk_lease_request *request, const candidate *head,
                           int64_t job)
{
    if (!request->wanted) return 1;
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(who->tx, "SELECT " ZK_MEMORY_NEEDED ", is_input FROM jobs j WHERE serial = $1",
                             zk_integer(job)),
                      0);
    const zk_proving_memory needs = zk_row_memory(&row);
    const size_t wanted =
        request->wanted(request->context, needs, zk_row_integer(&row) && !head->uses_generator);
    const bool is_single = head->is_trial || (!head->is_held && who->lacking_key != ZK_KEY_DOWNLOAD);
    return is_single ? zk_min(wanted, 1) : wanted;
}

static bool lease_job(zk_stored_lease *out, const claimant *who, const candidate *head, int64_t job)
{
    zk_transaction *tx = who->tx;
    char lease[ZK_STORE_ID_SIZE] = "";
    if (tx->status == ZK_OK) tx->status = zk_new_id(lease, tx->err);
    ZK_SQL(tx,
           "UPDATE jobs SET state = 'running', lane = NULL, attempts = attempts + 1, lease = $2,"
           " started_at = $3, lease_ends_at = $4, worker = $5, session = $6, rig = $7, slot = $8,"
           " process = $9, is_alone = $10, uses_generator = $11, owner = $12 WHERE serial = $1",
           zk_integer(job), zk_text(lease), who->now,
           zk_integer(tx->now + zk_milliseconds(who->rules->lease_seconds)), who->name, who->session,
           who->rig, who->slot, who->process, zk_integer(runs_alone(head)), zk_integer(head->uses_generator),
           who->owner);
    return zk_store_read_lease(out, tx, lease);
}

static zk_store_outcome claim(zk_stored_lease *out, size_t *count, zk_transaction *tx, const zk_store *store,
                              const zk_lease_request *request)
{
    const char *session = request->session;
    const zk_sql_rows *rows = ZK_SQL(tx, CLAIMANT, zk_text(session));
    if (rows->count == 0) return ZK_STORE_MISSING;
    zk_sql_row row = zk_sql_row_at(rows, 0);
    claimant who = {
        .tx = tx,
        .rules = &store->rules,
        .now = zk_integer(tx->now),
        .horizon = zk_integer(tx->now - zk_milliseconds(store->rules.presence_seconds)),
        .session = zk_text(session),
        .lacking_key = request->lacking_key,
    };
    who.rig = zk_text(zk_row_text(&row));
    who.process = zk_text(zk_row_text(&row));
    who.slot = zk_integer(zk_row_integer(&row));
    who.name = zk_text(zk_row_text(&row));
    who.owner = zk_text(zk_row_text(&row));
    who.has_proved = zk_row_integer(&row);
    if (zk_row_integer(&row) > tx->now) return ZK_STORE_CONFLICT;
    const enum { NO_JOB, ORDINARY_JOBS, A_JOB_ALONE } holds = zk_row_integer(&row);
    who.is_busy = holds != NO_JOB;

    candidate head;
    int64_t job = holds == A_JOB_ALONE ? 0 : lock_next_job(&head, &who);
    if (job == 0) return ZK_STORE_MISSING;
    const size_t wanted = count_wanted(&who, request, &head, job);
    while (job != 0 && *count < wanted) {
        if (!lease_job(&out[*count], &who, &head, job)) break;
        ++*count;
        if (*count == wanted || head.is_retry) break;
        job = lock_head(&who, &head, head.priority);
    }
    if (*count == 0) return ZK_STORE_MISSING;
    if (head.is_contested) zk_turn_take(tx, head.client, head.turn_begins, head.circuit_serial, *count);
    return ZK_STORE_DONE;
}

/* If a power cut undoes a claim, the job is queued again and the lease unknown: it need not be durable. */
zk_status zk_store_claim(zk_store_outcome *outcome, zk_stored_lease *out, size_t *count, zk_store *store,
                         const zk_lease_request *request, zk_error *err)
{
    *count = 0;
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_LAZY, err);
    *outcome = claim(out, count, &tx, store, request);
    if (zk_sql_commit(&tx) != ZK_OK)
        while (*count > 0) zk_stored_lease_destroy(&out[--*count]);
    return tx.status;
}
