/* The queue. A queued job stands in a lane, which holds the jobs of one registration and kind: either the
 * fresh ones, or those that have come back from a rig. Whether a worker can take a lane's jobs does not
 * depend on the job, so the work of matching grows with the lanes in use, and not with the queue.
 *
 * In these fragments of SQL, `j` is a job and `s` a session. $1 is the time, and the sessions that have been
 * seen since $2 are present. */
#pragma once

#include "pool/server/store/state.h"

/* Back-offs and benches double so many times. */
#define ZK_MOST_DOUBLINGS 6

/* Lanes sort by name, so a client's are together, and retries come right after their fresh jobs. */
#define ZK_FRESH_LANE(client, circuit_serial, is_input) \
    client " || ' ' || " circuit_serial " || ' ' || " is_input
#define ZK_RETRY_SUFFIX "r"

/* clang-format off */

/* Selects columns of `j`, the first job of each lane `l`, in order of lane. It is NULL in some rows. The
 * outer join holds both planners to this order of work. */
#define ZK_SELECT_HEADS(columns) \
    "WITH RECURSIVE l (lane) AS (SELECT (SELECT lane FROM jobs WHERE lane IS NOT NULL ORDER BY lane LIMIT 1)" \
    " UNION ALL SELECT (SELECT n.lane FROM jobs n WHERE n.lane > l.lane ORDER BY n.lane LIMIT 1) FROM l" \
    " WHERE l.lane IS NOT NULL) SELECT " columns " FROM l LEFT JOIN jobs j ON j.serial =" \
    " (SELECT h.serial FROM jobs h WHERE h.lane = l.lane AND " ZK_IS_IN_TIME("h") \
    " ORDER BY " ZK_LANE_ORDER " LIMIT 1)"

#define ZK_LANE_ORDER "priority DESC, requeued_at, serial"

#define ZK_IS_IN_TIME(job) "(" job ".deadline_at IS NULL OR " job ".deadline_at > $1)"

#define ZK_HAS_PROGRAM(session) \
    "EXISTS (SELECT 1 FROM programs p WHERE p.session = " session " AND p.circuit = j.circuit)"

#define ZK_FORMAT_NEEDED "CASE WHEN j.is_input = 1 THEN " ZK_OF_CIRCUIT("generator_format") " END"

#define ZK_CAN_GET_WITNESS \
    "(j.is_input = 0 OR " ZK_HAS_PROGRAM("s.session") " OR EXISTS" \
    " (SELECT 1 FROM formats f WHERE f.session = s.session AND f.format = " ZK_FORMAT_NEEDED "))"

#define ZK_HAS_SYSTEM ZK_IS_LISTED(ZK_OF_CIRCUIT("system"), "s.systems")

#define ZK_HAS_MEMORY \
    "(s.host_bytes >= " ZK_OF_CIRCUIT("host_bytes") \
    " AND s.device_bytes >= " ZK_OF_CIRCUIT("device_bytes") ")"

#define ZK_OF_CIRCUIT(column) "(SELECT c." column " FROM circuits c WHERE c.serial = j.circuit_serial)"

#define ZK_MEMORY_NEEDED ZK_OF_CIRCUIT("host_bytes") ", " ZK_OF_CIRCUIT("device_bytes")

#define ZK_IS_ALLOWED ZK_MAY_SERVE("s.owner", "j.client")

/* When the last bench of the rig or its owner ends, or 0. */
#define ZK_BENCH_END(owner, rig) \
    "coalesce((SELECT max(r.benched_until) FROM benches r WHERE r.owner = " owner " AND r.rig IN ('', " rig ")), 0)"

#define ZK_SESSION_BENCH_END ZK_BENCH_END("s.owner", "s.rig")
#define ZK_IS_BENCHED "(" ZK_SESSION_BENCH_END " > $1)"

/* A column of the back-off of a worker process for the job's circuit and kind, or NULL. */
#define ZK_OF_BACKOFF(column, process) \
    "(SELECT b." column " FROM backoffs b WHERE b.process = " process \
    " AND b.circuit_serial = j.circuit_serial AND b.is_input = j.is_input)"

#define ZK_FAILURES "coalesce(" ZK_OF_BACKOFF("failures", "s.process") ", 0)"

/* A process that has connected again has left its old link, whether or not that has been noticed. */
#define ZK_IS_SUPERSEDED \
    "EXISTS (SELECT 1 FROM sessions n WHERE n.process = s.process AND n.joined_at > s.joined_at" \
    " AND n.has_left = 0)"

#define ZK_CAN_PROVE ZK_IS_ALLOWED " AND " ZK_HAS_SYSTEM " AND " ZK_CAN_GET_WITNESS " AND " ZK_HAS_MEMORY
#define ZK_IS_ABLE ZK_CAN_PROVE " AND NOT " ZK_IS_BENCHED

/* Whether a rig is worth waiting for: one that is able, has not failed at the circuit for about a minute on
 * end, and has no attempt `a` at the job of the kind that rules it out. */
#define ZK_HAS_OTHER_RIG(sessions, attempts) \
    "EXISTS (SELECT 1 FROM sessions s WHERE s.seen_at > $2 AND " sessions " AND " ZK_IS_ABLE \
    " AND " ZK_FAILURES " <= 6" \
    " AND NOT EXISTS (SELECT 1 FROM attempts a WHERE a.job = j.serial AND a.rig = s.rig AND " attempts "))"

/* Whether a rig that has not refused the witness or input could still try it. $2 is zk_store_jury_horizon. */
#define ZK_HAS_JURY ZK_HAS_OTHER_RIG("1 = 1", "a.has_accused + a.has_doubted > 0")

#define ZK_OF_WAIT(column) \
    "(SELECT w." column " FROM waits w WHERE w.circuit_serial = j.circuit_serial AND w.is_input = j.is_input)"

/* What holds up a queued job, or NULL if it only waits its turn. */
#define ZK_WAITING \
    "CASE WHEN j.lacks_witness > 0 THEN 'the pool''s copy of its witness or input is lost or damaged:" \
    " repeat the request with the same Idempotency-Key, or cancel the job'" \
    " WHEN j.accusations > 0 THEN 'a rig has called its witness bad, and another is to check that'" \
    " ELSE coalesce(" ZK_OF_WAIT("reason") ", 'it is to be tried again: ' || j.reason) END"

/* clang-format on */

/* A rig seen since then is waited for, even if it has left, as it may only be restarting. */
int64_t zk_store_jury_horizon(const zk_store *store, int64_t now);

/* Ends any lease of a locked, unfinished job, and puts it in its lane unless it lacks its witness. An attempt
 * that was under way is not counted. */
void zk_store_enqueue(zk_transaction *tx, int64_t job);
