/* A bench is a ban from proof jobs, for a time or for good, and a notice is what a worker is to be told.
 * A named owner answers for all its rigs, so that none escapes by
 * changing its identity. The default owner's rigs each answer for themselves, as strangers may share it. */
#pragma once

#include "pool/server/store/store.h"

#define ZK_BENCHED_FOR_GOOD INT64_C(253402300799000) /* the end of the year 9999 */

typedef struct {
    int64_t serial;
    char owner[ZK_PRINCIPAL_SIZE];
    zk_rig_label rig; /* "" for all the owner's */
    int64_t until;
    char reason[ZK_STORE_REASON_SIZE];
} zk_stored_bench;

/* Fills up to `most` of those in force, from the first serial above `after`. */
zk_status zk_store_list_benches(zk_stored_bench *out, size_t *count, size_t most, zk_store *store,
                                const char *owner, int64_t after, zk_error *err);

/* Benches the rig with this label, or with NULL all of the owner's, and queues their jobs again. The seconds
 * may be INFINITY. Gives: DONE; MISSING if there is no such owner, or none of its sessions is of that rig. */
zk_status zk_store_bench(zk_store_outcome *outcome, zk_stored_bench *out, zk_store *store, const char *owner,
                         const char *rig_label, double seconds, zk_error *err);

/* Clears its strikes too. DONE, or MISSING unless it is in force. */
zk_status zk_store_lift_bench(zk_store_outcome *outcome, zk_store *store, int64_t serial, zk_error *err);

/* These numbers are stored. */
typedef enum {
    ZK_NOTICE_STRIKE,
    ZK_NOTICE_BENCH,
    ZK_NOTICE_PARDON,   /* a bench was lifted */
    ZK_NOTICE_DELETION, /* of the key or generator whose hash is the detail */
} zk_notice_kind;

typedef struct {
    int64_t serial;
    zk_notice_kind kind;
    char owner[ZK_PRINCIPAL_SIZE], rig[ZK_STORE_WORKER_SIZE];
    char detail[ZK_STORE_REASON_SIZE];
    double bench_seconds; /* that are left */
} zk_stored_notice;

/* Fills up to `most` of those that no server has delivered, from the first serial above `after`. */
zk_status zk_store_list_notices(zk_stored_notice *out, size_t *count, size_t most, zk_store *store,
                                int64_t after, zk_error *err);
zk_status zk_store_mark_notice_told(zk_store *store, int64_t serial, zk_error *err);
