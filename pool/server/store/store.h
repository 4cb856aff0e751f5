/* What a pool remembers: circuits, jobs, leases and workers, in SQLite or PostgreSQL, with keys,
 * generators and witnesses as files beside it. Any number of servers may share one database and its data
 * folder; they learn of each other's work by asking again.
 *
 * Every call blocks, is safe from any thread and is one transaction. Any of them may fail with ZK_E_SYSTEM
 * (a full disk, a database out of reach) or ZK_E_NOMEM, and then gives nothing to free. A change that failed
 * was not made, unless the connection broke as it was being committed: repeating it is always safe. A refusal
 * is not a failure: it is ZK_OK with an outcome. Times are Unix milliseconds on the database's clock. Text
 * from workers is kept as zk_escape gives it. A circuit is always named in full (names.h). Where a call takes
 * a client or an owner, what is another's is MISSING, and NULL stands for all.
 *
 * tokens.h, ledger.h and benches.h have the rest, under the same rules. */
#pragma once

#include "pool/server/store/names.h"
#include "pool/server/store/upload.h"
#include "proofs/system.h"

#define ZK_STORE_ID_SIZE 33 /* of a job or a lease: 32 random hex digits, and the terminator */
#define ZK_STORE_WORKER_SIZE 256
#define ZK_STORE_REASON_SIZE 512
#define ZK_MAX_REGISTRATIONS 1000 /* of a named client, as each claim looks at every circuit in use */
#define ZK_STORE_MAX_URL 4096
#define ZK_STORE_MAX_IDEMPOTENCY_KEY 255 /* printable ASCII characters */

/* Words by which this failure can be told from the others. */
#define ZK_STORE_DISK_FULL "the disk is full"

typedef struct zk_store zk_store;

typedef enum {
    ZK_STORE_DONE,
    ZK_STORE_REPEAT,   /* it had been done already */
    ZK_STORE_MISSING,  /* what it names is not there, or no longer */
    ZK_STORE_CONFLICT, /* what is there forbids it */
    ZK_STORE_FULL,     /* the client is at its limit */
} zk_store_outcome;

typedef struct {
    const char *data; /* the folder; it is made if need be */
    const char *url;  /* postgresql://..., or NULL, "" or "sqlite" for a file in the folder */

    double lease_seconds;         /* from a claim or a renewal */
    double longest_lease_seconds; /* from the claim, whatever the renewals */
    unsigned max_attempts;        /* of one job, counting only those that are evidence against it */
    double retry_seconds;    /* before a rig that failed tries the circuit again; doubles, up to 64 times */
    double overtake_seconds; /* a job whose key is held may pass one of its priority so much older */
    double presence_seconds; /* a session that is silent for so long is gone */
    unsigned max_strikes;    /* bad proofs and disproved claims of a bad witness that earn a bench */
    double bench_seconds;    /* doubles with each benching, up to 64 times */
    double keep_seconds;     /* how long a finished job can be fetched */
} zk_store_settings;

/* All but the folder. */
zk_store_settings zk_store_defaults(void);

/* Connects, and makes or migrates the schema. Keeps nothing of the settings. No message shows a password.
 * Fails:  ZK_E_SETTING for a wrong URL, a schema or folder of a newer zkrig, or a folder that belongs to
 *         another database; ZK_E_SYSTEM. */
zk_status zk_store_open(zk_store **out, const zk_store_settings *settings, zk_error *err);

/* Needs every other call to have returned, and every upload freed. NULL is allowed. */
void zk_store_close(zk_store *store);

/* For the log: "SQLite in FILE", or "PostgreSQL database NAME at HOST:PORT". */
const char *zk_store_description(const zk_store *store);

/* Asks the database for its time, which shows that it answers. */
zk_status zk_store_now(int64_t *out, zk_store *store, zk_error *err);

/* Random, the same for all the pool's servers, and told to no client. */
zk_status zk_store_get_id(char out[ZK_STORE_ID_SIZE], zk_store *store, zk_error *err);

/* Starts a file. Fails: ZK_E_SYSTEM. */
zk_status zk_store_begin_upload(zk_upload **out, zk_store *store, zk_error *err);

/* Circuits */

static inline bool zk_memory_suffices(zk_proving_memory has, zk_proving_memory needs)
{
    return has.host_bytes >= needs.host_bytes && has.device_bytes >= needs.device_bytes;
}

/* All zero is none. */
typedef struct {
    char format[ZK_GENERATOR_FORMAT_SIZE];
    uint8_t sha256[ZK_SHA256_BYTES];
    uint64_t bytes;
} zk_stored_generator;

typedef struct {
    char name[ZK_STORE_NAME_SIZE];
    char system[ZK_SYSTEM_NAME_SIZE];
    uint8_t key[ZK_SHA256_BYTES];
    bool is_forgeable;
    uint64_t key_bytes;
    uint64_t signals, wires;
    char witness_form[ZK_WITNESS_FORM_SIZE];
    zk_proving_memory needs;
    uint64_t work;
    char *url;  /* where workers fetch the key, or NULL if the pool holds it */
    char *vkey; /* as JSON; NULL unless it was asked for */
    /* The store sets the rest. No other registration ever has this serial, so it can name a verifier. */
    int64_t serial, created_at;
    zk_stored_generator generator;
    char *interface; /* the generator's, as JSON; NULL unless it has one and that was asked for */
} zk_stored_circuit;

/* Which of a circuit's long texts to read. */
typedef enum { ZK_CIRCUIT_BRIEF, ZK_CIRCUIT_WITH_VKEY, ZK_CIRCUIT_WITH_INTERFACE } zk_circuit_detail;

/* `upload` is the sealed key, which the pool keeps unless it was downloaded from circuit->url. Only with it
 * does a circuit's URL change, so no copy is given up for one that nobody has seen. It also ends every pause
 * that failures have put on the key's circuits. Without it, the key must be one that a circuit has.
 *
 * With `may_replace`, a name that has another key gets a new registration. The old one is retired: it lasts,
 * under its serial alone, until its jobs have ended. Without an upload, the new one takes the generator that
 * the client's circuits have with its key. Otherwise it keeps that of the old one, which must have the same
 * shape. Gives:  REPEAT if the name has this key; CONFLICT if it has another that cannot be replaced; MISSING
 * if the pool should hold the key and does not; FULL if a named client has ZK_MAX_REGISTRATIONS. Fails:
 * ZK_E_INPUT for a wrong name or URL, or an upload with another hash or size. */
zk_status zk_store_put_circuit(zk_store_outcome *outcome, zk_store *store, const zk_stored_circuit *circuit,
                               zk_upload *upload, bool may_replace, zk_error *err);

/* DONE or MISSING. The second also finds a retired one. */
zk_status zk_store_get_circuit(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                               const char *name, zk_circuit_detail detail, zk_error *err);
zk_status zk_store_get_registration(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                                    int64_t serial, zk_circuit_detail detail, zk_error *err);

/* All zero lists every circuit. */
typedef struct {
    const char *client;
    const uint8_t *key, *generator; /* the hashes that it must have */
    const char *after;              /* a name */
} zk_circuit_filter;

/* Fills up to `most`, in order of name. */
zk_status zk_store_list_circuits(zk_stored_circuit *out, size_t *count, size_t most, zk_store *store,
                                 const zk_circuit_filter *filter, zk_error *err);

/* Who is asking for a file by its hash. A client reaches those of its own circuits, and an owner those of the
 * clients that it may serve, and of the jobs that it holds. */
typedef struct {
    const char *client, *owner;
} zk_file_seeker;

/* Of the registrations with this key, gives one that the pool has a good copy for, or else one whose URL a
 * job is waiting on. DONE or MISSING. */
zk_status zk_store_find_key(zk_store_outcome *outcome, zk_stored_circuit *out, zk_store *store,
                            const uint8_t key[ZK_SHA256_BYTES], zk_file_seeker seeker, zk_error *err);

/* Due at the start: prices the circuits that were registered before there were prices, and their jobs. */
zk_status zk_store_price_circuits(zk_store *store, zk_error *err);

/* Frees the strings of a circuit that the store gave. */
void zk_stored_circuit_destroy(zk_stored_circuit *circuit);

/* Removes those of its files that no other circuit has, from the rigs too. CONFLICT while it has unfinished
 * jobs. */
zk_status zk_store_delete_circuit(zk_store_outcome *outcome, zk_store *store, const char *name,
                                  zk_error *err);

/* Where the pool's copy of a key is, if it has one. */
void zk_store_key_path(char out[PATH_MAX], const zk_store *store, const uint8_t key[ZK_SHA256_BYTES]);

/* Whether the circuit has no URL, and the pool's copy of its key is gone or has another size. */
bool zk_store_lacks_key(const zk_store *store, const zk_stored_circuit *circuit);

/* A circuit cannot gain or lose its generator while it has unfinished inputs, so each is run by the one that
 * it was checked against. `upload` is the sealed file, which has been described for this registration of the
 * circuit. Storing it ends every pause that failures have put on the generator's circuits.
 * Gives:  REPEAT if the circuit has this generator; CONFLICT if it has another, or has none and unfinished
 *         inputs; MISSING if it is gone. */
zk_status zk_store_put_generator(zk_store_outcome *outcome, zk_store *store, int64_t circuit_serial,
                                 const char *format, const char *interface, zk_upload *upload, zk_error *err);

/* Removes the file too, if no other circuit has it. MISSING if there is no such circuit, or it has no
 * generator; CONFLICT while it has unfinished inputs. */
zk_status zk_store_delete_generator(zk_store_outcome *outcome, zk_store *store, const char *circuit,
                                    zk_error *err);

/* Whether the circuit has a generator, and the pool's copy is gone or has another size. */
bool zk_store_lacks_generator(const zk_store *store, const zk_stored_circuit *circuit);

/* A key, a generator or a witness, open for reading. Whoever reads it all should compare its hash. */
typedef struct {
    int file; /* the caller's to close */
    uint64_t bytes;
    uint8_t sha256[ZK_SHA256_BYTES];
    char job[ZK_STORE_ID_SIZE]; /* "" unless it is a witness */
    bool is_generator;
} zk_stored_file;

/* DONE, or MISSING if the pool has no copy of the circuit's key. */
zk_status zk_store_open_key(zk_store_outcome *outcome, zk_stored_file *out, zk_store *store,
                            const zk_stored_circuit *circuit, zk_error *err);

/* DONE, or MISSING if no circuit has the generator or the pool has no copy. */
zk_status zk_store_open_generator(zk_store_outcome *outcome, zk_stored_file *out, zk_store *store,
                                  const uint8_t sha256[ZK_SHA256_BYTES], zk_file_seeker seeker,
                                  zk_error *err);

/* For a file that has another hash: sets it aside. A witness's job then waits for a good copy. */
zk_status zk_store_report_damage(zk_store *store, const zk_stored_file *file, zk_error *err);

/* Jobs */

typedef enum {
    ZK_STORED_QUEUED,
    ZK_STORED_RUNNING,
    ZK_STORED_DONE, /* this and the rest are final */
    ZK_STORED_FAILED,
    ZK_STORED_CANCELLED,
    ZK_STORED_STATES
} zk_stored_state;

typedef enum {
    ZK_CAUSE_NONE,
    ZK_CAUSE_BAD_WITNESS,
    ZK_CAUSE_ATTEMPTS,
    ZK_CAUSE_DEADLINE,
} zk_failure_cause;

/* What a job waits for a client to send again. These numbers are stored. */
typedef enum { ZK_MISSING_NOTHING, ZK_MISSING_KEY, ZK_MISSING_GENERATOR, ZK_MISSING_WITNESS } zk_missing_file;

/* "queued", "running", "done", "failed", "cancelled"; and "", "bad_witness", "attempts", "deadline". */
const char *zk_stored_state_name(zk_stored_state state);
const char *zk_failure_cause_name(zk_failure_cause cause);

typedef struct {
    const char *circuit;
    int64_t circuit_serial;      /* of the circuit that the witness was checked against */
    const char *signals;         /* as JSON, what the proof must be for; NULL for any */
    int32_t priority;            /* higher goes first */
    bool is_input;               /* a witness generator's input, rather than a witness */
    double deadline_seconds;     /* from now; 0 for none */
    const char *idempotency_key; /* or NULL; the client's own, and remembered as long as its job */
    /* Of an input: the generator that it was checked against, and what check_input gave or NULL. */
    zk_stored_generator generator;
    const char *fixed;
} zk_job_order;

/* Of the attempt that succeeded. Kept to the microsecond. */
typedef struct {
    double download_seconds, witness_seconds, prove_seconds, check_seconds;
} zk_job_times;

typedef struct {
    int64_t serial; /* rises with each job */
    char id[ZK_STORE_ID_SIZE];
    char circuit[ZK_STORE_NAME_SIZE];
    uint8_t key[ZK_SHA256_BYTES];
    bool is_input;
    int32_t priority;
    zk_stored_state state;
    zk_failure_cause cause;
    char reason[ZK_STORE_REASON_SIZE];  /* why it failed, or else why its last attempt did */
    char waiting[ZK_STORE_REASON_SIZE]; /* what holds it in the queue, other than its turn; or "" */
    zk_missing_file missing;
    unsigned attempts;                 /* the present or successful one, and those held against it */
    char worker[ZK_STORE_WORKER_SIZE]; /* the name that is proving it or has proved it, or "" */
    char owner[ZK_PRINCIPAL_SIZE];     /* that worker's */
    int64_t submitted_at, deadline_at, started_at, finished_at; /* 0 for none; of the last attempt */
    uint64_t work;
    char *proof, *signals; /* as JSON, once it is done; NULL in a list */
    zk_job_times times;
} zk_stored_job;

/* Frees the strings of a job that the store gave. */
void zk_stored_job_destroy(zk_stored_job *job);

typedef struct {
    zk_job_order order;
    zk_upload *upload; /* sealed */

    /* The store sets these: DONE and the new job. If the idempotency key is in use, its job: with REPEAT if
     * the circuit, the bytes, signals and priority are the same, and otherwise CONFLICT. A
     * repeat restores a witness that the job lacks. MISSING if that circuit is gone, or has not the input's
     * generator. FULL. */
    zk_store_outcome outcome;
    zk_stored_job job;
} zk_job_entry;

/* Queues jobs of one client, durably. Fails: ZK_E_INPUT for a wrong idempotency key. */
zk_status zk_store_submit(zk_store *store, zk_job_entry *entries, size_t count, zk_error *err);

/* Fails: ZK_E_INPUT. NULL is allowed. */
zk_status zk_idempotency_key_check(const char *key, zk_error *err);

/* DONE or MISSING. */
zk_status zk_store_get_job(zk_store_outcome *outcome, zk_stored_job *out, zk_store *store, const char *id,
                           const char *client, zk_error *err);

/* All zero lists every job. */
typedef struct {
    const char *client; /* not read if there is a circuit */
    const char *circuit;
    bool has_state;
    zk_stored_state state;
    int64_t before; /* the serial of the last job of the page before */
} zk_job_filter;

/* Fills up to `most`, newest first. */
zk_status zk_store_list_jobs(zk_stored_job *out, size_t *count, size_t most, zk_store *store,
                             const zk_job_filter *filter, zk_error *err);

/* Voids any lease. REPEAT if it was cancelled already, CONFLICT if it is done or failed; or MISSING. */
zk_status zk_store_cancel(zk_store_outcome *outcome, zk_store *store, const char *id, const char *client,
                          zk_error *err);

/* Cancels it if need be, and forgets it. Its credit stays. DONE or MISSING. */
zk_status zk_store_delete_job(zk_store_outcome *outcome, zk_store *store, const char *id, const char *client,
                              zk_error *err);

/* Workers. A session is one connection, and an owner and a name are what gets credited. */

typedef struct {
    const char *session; /* unique among all servers for ever; shorter than ZK_STORE_ID_SIZE */
    const char *rig;     /* the machine, which is what gets blamed */
    unsigned slot;       /* tells apart the workers that run on it at once */
    const char *process; /* differs each time that the worker of a slot is started */
    bool is_anonymous;   /* it gave no identity, so a new process may be only a new link */
    const char *owner;
    const char *token; /* its name, or "" while the pool asks for none */
} zk_worker_origin;

/* How the log names a rig: with its worker's name, and never with enough of its id to pose as it. */
typedef struct {
    char text[ZK_STORE_WORKER_SIZE];
} zk_rig_label;

zk_rig_label zk_rig_label_of(const char *name, const char *rig);

typedef struct {
    zk_worker_origin origin;
    const char *name;
    zk_proving_memory memory;
    const char *details;                    /* JSON that the store only keeps: address, agent, devices... */
    const uint8_t (*keys)[ZK_SHA256_BYTES]; /* those that it holds */
    size_t key_count;
    const uint8_t (*generators)[ZK_SHA256_BYTES]; /* likewise */
    size_t generator_count;
    const char *const *programs; /* the circuits for which it has a witness program */
    size_t program_count;
    const char *const *formats; /* of the generators that it can run */
    size_t format_count;
    const char *systems; /* that it proves, with commas between; NULL for the default */
} zk_worker_report;

/* Adds a session that takes proof jobs, or replaces what is known of it. */
zk_status zk_store_announce(zk_store *store, const zk_worker_report *report, zk_error *err);

/* Says that these sessions are still there; due several times in each presence_seconds. One that was silent
 * for an hour has been forgotten, and `is_known` (which may be NULL) then asks for it to be announced. */
zk_status zk_store_touch(bool *is_known, zk_store *store, const char *const *sessions, size_t count,
                         zk_error *err);

/* Its leases stand until they are ended or expire. */
zk_status zk_store_leave(zk_store *store, const char *session, zk_error *err);

typedef struct {
    char session[ZK_STORE_ID_SIZE], rig[ZK_STORE_WORKER_SIZE], name[ZK_STORE_WORKER_SIZE];
    char owner[ZK_PRINCIPAL_SIZE];
    char *details;
    unsigned keys, leases;
    int64_t joined_at, seen_at, benched_until; /* the last is 0 unless it is benched now */
} zk_stored_worker;

/* Fills up to `most` of those present on any server, in order of session, from the first above `after`. */
zk_status zk_store_list_workers(zk_stored_worker *out, size_t *count, size_t most, zk_store *store,
                                const char *owner, const char *after, zk_error *err);
void zk_stored_worker_destroy(zk_stored_worker *worker);

/* Leases. The id is a secret between the pool and the holder. A lease stands until it is ended, by its holder
 * or by a sweep; from then on calls with it give MISSING and change nothing. */

typedef struct {
    char id[ZK_STORE_ID_SIZE], job[ZK_STORE_ID_SIZE];
    char circuit[ZK_STORE_NAME_SIZE], system[ZK_SYSTEM_NAME_SIZE];
    bool is_input;
    bool uses_generator; /* it is an input, for which the holder has no witness program */
    bool was_recalled;   /* under an earlier lease */
    bool is_tied;        /* only some owners may prove it */
    int64_t circuit_serial;
    uint8_t key[ZK_SHA256_BYTES];
    uint64_t key_bytes;
    zk_proving_memory needs;
    uint8_t witness[ZK_SHA256_BYTES]; /* the hash of the witness or input */
    uint64_t witness_bytes;
    char *signals, *fixed;         /* as in zk_job_order */
    zk_stored_generator generator; /* the circuit's */
} zk_stored_lease;

static inline bool zk_lease_uses_program(const zk_stored_lease *lease)
{
    return lease->is_input && !lease->uses_generator;
}

void zk_stored_lease_destroy(zk_stored_lease *lease);

typedef struct {
    char circuit[ZK_STORE_NAME_SIZE], system[ZK_SYSTEM_NAME_SIZE];
    uint8_t key[ZK_SHA256_BYTES];
    zk_proving_memory needs;
    bool is_input;
    char format[ZK_GENERATOR_FORMAT_SIZE]; /* of an input's generator, or "" */
    char owners[ZK_OWNERS_SIZE];           /* that may prove it, for zk_owners_include */
} zk_demand;

/* Gives, for the caller to free, each circuit and kind that has a queued job, however long the queue is. */
zk_status zk_store_list_demand(zk_demand **out, size_t *count, zk_store *store, zk_error *err);

/* What a worker does if it lacks the key of the next job. Ask with the second for all idle workers first. */
typedef enum {
    ZK_KEY_DOWNLOAD,
    ZK_KEY_DECLINE,
    ZK_KEY_DOWNLOAD_FOR_TURN, /* takes one job, if it could otherwise go on with another client's */
} zk_key_policy;

typedef struct {
    const char *session;
    zk_key_policy lacking_key;
    /* How many it takes of such jobs as the next one, which may be none. NULL takes one. */
    size_t (*wanted)(const void *context, zk_proving_memory needs, bool uses_program);
    const void *context;
} zk_lease_request;

/* Finds the client whose turn it is, and leases its oldest job of the highest priority that the session can
 * do, or one slightly younger whose key it holds. If that has never been tried, more of its circuit, kind and
 * priority may follow it, oldest first.
 * A process holds one job of a generator at a time, until that has given it a proof since it last failed.
 * Jobs come free as time passes, so an idle worker should ask about once a second.
 * Needs:  `out` has room for as many as may be wanted.
 * Gives:  DONE; MISSING if there is no job for it or the session is unknown or has lost its token; CONFLICT
 *         if it is benched. */
zk_status zk_store_claim(zk_store_outcome *outcome, zk_stored_lease *out, size_t *count, zk_store *store,
                         const zk_lease_request *request, zk_error *err);

typedef struct {
    zk_stored_lease *leases; /* oldest first; the caller destroys each, and frees them */
    size_t count;
    unsigned failed;      /* jobs, for killing its earlier process */
    double bench_seconds; /* that the rig has left to serve */
} zk_resumption;

/* Due once for each session. Gives it the leases that its process holds from earlier ones, and settles those
 * of a process that it has replaced. */
zk_status zk_store_resume(zk_resumption *out, zk_store *store, const zk_worker_origin *origin, zk_error *err);

/* Clears stands[i] for a lease whose work should be dropped: ended, cancelled or past its deadline. */
zk_status zk_store_renew(bool *stands, zk_store *store, const char *const *leases, size_t count,
                         zk_error *err);

/* Opens the witness or input for the holder of a lease. DONE or MISSING. If the file is gone or has another
 * size, that ends the lease, and the job waits for a good copy. */
zk_status zk_store_open_witness(zk_store_outcome *outcome, zk_stored_file *out, zk_store *store,
                                const char *lease, const char *owner, zk_error *err);

/* Gives the lease's witness or input, for the caller to wipe and free. It gives NULL for any fault, and
 * leaves it to a download to find out which. */
uint8_t *zk_store_load_witness(const zk_store *store, const zk_stored_lease *lease);

typedef struct {
    const char *lease, *proof, *signals;
    zk_job_times times;
    zk_store_outcome
        outcome; /* set by the store: DONE, MISSING, or REPEAT if the lease had finished its job */
} zk_job_proof;

/* Keeps proofs that the caller has verified, and credits their holders, durably and once. */
zk_status zk_store_finish(zk_store *store, zk_job_proof *proofs, size_t count, zk_error *err);

/* blame.c says what follows from each. */
typedef enum {
    ZK_LEASE_RELEASED,      /* handed back untried */
    ZK_LEASE_LOST,          /* the worker is gone or silent */
    ZK_LEASE_FAILED,        /* the worker could not do it */
    ZK_LEASE_NO_KEY,        /* the worker could not download the key or the generator */
    ZK_LEASE_PROGRAM,       /* its witness program or the generator broke, or passed a limit */
    ZK_LEASE_BAD_WITNESS,   /* so the worker says, or so its program or the generator says of an input */
    ZK_LEASE_WRONG_SIGNALS, /* an input's proof holds, for other signals than the client stated */
    ZK_LEASE_BAD_PROOF,
} zk_lease_ending;

typedef struct {
    const char *lease;
    const char *session; /* which has no say once another has resumed the lease */
    zk_lease_ending ending;
    bool was_recalled;    /* which the job's later leases are to say */
    const char *reason;   /* may be NULL */
    double grace_seconds; /* for which a lost lease still stands, so that it can be resumed */

    zk_store_outcome outcome; /* set by the store: DONE or MISSING */
    zk_stored_state state;    /* the job's new one, if DONE */
} zk_lease_report;

/* Ends all of them durably, or none. Logs what became of the jobs. */
zk_status zk_store_end_leases(zk_store *store, zk_lease_report *reports, size_t count, zk_error *err);

/* Upkeep */

typedef struct {
    unsigned requeued, failed, forgotten;
} zk_sweep_totals;

/* Due about once a second on every server. Fails jobs that are past their deadline or were called bad and
 * have nobody left to try them, ends expired leases and forgets old jobs, all in bounded batches. Nobody is
 * taken for absent unless `is_steady`: the caller has had the store for a lease's length, so others could
 * have too. */
zk_status zk_store_sweep(zk_sweep_totals *out, zk_store *store, bool is_steady, zk_error *err);

/* Finds out why no rig takes a circuit's queued jobs, for their `waiting` and for the log. Due about once a
 * second. It looks at every worker for each such circuit. */
zk_status zk_store_review_waits(zk_store *store, zk_error *err);

/* Due at the start and every few minutes. Removes unfinished uploads and the witnesses of jobs that have
 * ended, sets aside what no row names, and brings back what a row has come to name. It looks at every file,
 * in many transactions, so keep it off the thread that hands out jobs. */
zk_status zk_store_sweep_files(zk_store *store, zk_error *err);

/* Due every few seconds. Deletes the retired registrations whose jobs have ended. */
zk_status zk_store_sweep_circuits(zk_store *store, zk_error *err);

/* Queues again the jobs whose witness is back in its place. */
zk_status zk_store_find_witnesses(zk_store *store, zk_error *err);

/* Figures */

#define ZK_LATENCY_BUCKETS 16

/* The upper bounds of the buckets, in seconds. The last is INFINITY. */
extern const double zk_latency_bounds[ZK_LATENCY_BUCKETS];

typedef struct {
    char circuit[ZK_STORE_NAME_SIZE];
    uint64_t jobs[ZK_STORED_STATES];    /* queued and running now; the rest since it was registered */
    int64_t oldest_queued_at;           /* or 0 */
    char waiting[ZK_STORE_REASON_SIZE]; /* why no rig takes its jobs, or some of them; or "" */
    /* Of the jobs done: how many fell in each bucket (not cumulative), from submission to proof; the sum of
     * those times; and the part of it spent before the last lease. */
    uint64_t latency[ZK_LATENCY_BUCKETS];
    double latency_seconds, waiting_seconds;
} zk_circuit_figures;

/* Gives one for each circuit, in order of name, for the caller to free. Counts the whole queue. */
zk_status zk_store_get_figures(zk_circuit_figures **out, size_t *count, zk_store *store, zk_error *err);
