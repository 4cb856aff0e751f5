/* What the messages of the proof-job extension carry (docs/protocol.md). stratum.h reads and writes them.
 * In a message that was read, every pointer points into its JSON, and the strings are the peer's. */
#pragma once

#include "core/hash/digest.h"
#include "core/sys/json.h"
#include "proofs/system.h"

#define ZK_JOBS_VERSION 1
#define ZK_JOBS_AGENT_WORD "jobs/1" /* in the agent string, between spaces */

#define ZK_JOBS_MAX_ID 64    /* bytes in the id of a lease or a job: letters, digits, '-' and '_' */
#define ZK_JOBS_MAX_NAME 128 /* bytes in the name of a worker, a circuit or a device */
#define ZK_JOBS_MAX_DEVICES 64
#define ZK_JOBS_MAX_SYSTEMS 8
#define ZK_JOBS_MAX_SLOTS 65536
#define ZK_JOBS_MAX_KEYS 256
#define ZK_JOBS_MAX_PROGRAMS 128
#define ZK_JOBS_MAX_GENERATORS 96                  /* so that the largest offer fits in one line */
#define ZK_JOBS_LEASES_PER_DEVICE 2                /* without batches: one at work, and the next */
#define ZK_JOBS_MAX_LEASES 960                     /* of one worker, whose heartbeat lists them in one line */
#define ZK_JOBS_MAX_ATTACHED ((uint64_t)512 << 10) /* bytes of a witness that comes with its lease */
#define ZK_JOBS_MAX_SIGNALS 768 /* of a job that carries input, whose signals come back in one line */

/* Bytes in the line of a jobs.result. No other line is longer than ZK_STRATUM_MAX_LINE. */
#define ZK_JOBS_MAX_RESULT (ZK_MAX_PROOF_TEXT + 4096)

/* The longest bench that every worker reads, about two years. It stands for one with no end. */
#define ZK_JOBS_LONGEST_BENCH_SECONDS 70368744

/* On the pool's HTTP port. */
#define ZK_JOBS_KEY_ROUTE "/v1/keys/%s"             /* the key's SHA-256, in hex */
#define ZK_JOBS_GENERATOR_ROUTE "/v1/generators/%s" /* likewise */
#define ZK_JOBS_DATA_ROUTE "/v1/leases/%s/witness"  /* the lease's id */

/* What a pool adds to its answer to mining.subscribe. */
typedef struct {
    const char *refusal; /* if set: why this link can have no proof jobs; the rest is then zero */
    uint16_t http_port;  /* on the host that the worker dialled; it has TLS if the link has */
    double heartbeat_seconds;
} zk_jobs_terms;

typedef struct {
    const char *id, *name;
    uint64_t memory; /* bytes */
} zk_jobs_device;

/* Which worker this is, whatever its name and address. Only a connection's first offer is read for it. */
typedef struct {
    char rig[ZK_JOBS_MAX_ID + 1];     /* lasts as long as the machine; "" from a worker that does not say */
    unsigned slot;                    /* differs between workers that run on it at once */
    char process[ZK_JOBS_MAX_ID + 1]; /* differs at each start, and is a secret, as it resumes leases */
} zk_jobs_identity;

/* How many jobs a worker can have in progress. All zero if it takes ZK_JOBS_LEASES_PER_DEVICE. */
typedef struct {
    unsigned count; /* of batches, on all its devices together */
    unsigned jobs;  /* the most in one batch */
    uint64_t bytes; /* the most that their witnesses have, unless there is only one */
} zk_jobs_batches;

/* jobs.offer. Each replaces the last. With no devices, a worker gets no more jobs and keeps those it has. */
typedef struct {
    zk_jobs_identity identity;
    uint64_t memory; /* the host's bytes that proofs may use */
    zk_jobs_batches batches;
    bool takes_attached; /* witnesses, after their leases' lines */
    bool takes_notices;  /* jobs.credit, jobs.forget, and a jobs.bench that lifts one */
    size_t device_count, key_count, generator_count, program_count, format_count;
    size_t system_count; /* 0 stands for the default system alone */
    const char *systems[ZK_JOBS_MAX_SYSTEMS];
    zk_jobs_device devices[ZK_JOBS_MAX_DEVICES];
    uint8_t keys[ZK_JOBS_MAX_KEYS][ZK_SHA256_BYTES];
    uint8_t generators[ZK_JOBS_MAX_GENERATORS][ZK_SHA256_BYTES]; /* in its cache, like the keys */
    const char *programs[ZK_JOBS_MAX_PROGRAMS];    /* the circuits for which it has a witness program */
    const char *formats[ZK_MAX_GENERATOR_FORMATS]; /* of the witness generators that it can run */
} zk_jobs_offer;

/* jobs.heartbeat */
typedef struct {
    size_t count;
    const char *leases[ZK_JOBS_MAX_LEASES];
} zk_jobs_heartbeat;

/* jobs.lease */
typedef struct {
    const char *lease; /* a secret */
    const char *job, *circuit;
    const char *system; /* its name */
    uint8_t key[ZK_SHA256_BYTES];
    uint64_t key_bytes;
    bool is_input; /* the data is a witness generator's input, and not a witness */
    uint8_t generator[ZK_SHA256_BYTES];
    uint64_t generator_bytes; /* 0 for a witness, and for the input of the worker's own witness program */
    uint64_t data_bytes;
    bool is_attached;    /* the data follows the line */
    const uint8_t *data; /* then set by the link that received it, until its next message */
} zk_jobs_lease;

/* jobs.cancel and jobs.recall */
typedef struct {
    const char *lease;
    const char *reason; /* a recall has none */
} zk_jobs_withdrawal;

/* jobs.bench and jobs.strike */
typedef struct {
    double seconds; /* 0 lifts a bench; a strike has none */
    const char *reason;
} zk_jobs_benching;

/* jobs.credit: all that the worker's name has ever earned under its owner. */
typedef struct {
    const char *owner; /* at most ZK_JOBS_MAX_NAME bytes */
    uint64_t jobs, work;
} zk_jobs_credit;

/* jobs.result */
typedef struct {
    const char *lease;
    const char *proof;   /* a JSON object on one line, which only the job's proof system reads */
    const char *signals; /* likewise an array, for a job that carries input, and otherwise NULL */
    const char *device;  /* its id */
    double download_seconds, witness_seconds, prove_seconds;
} zk_jobs_result;

typedef enum {
    ZK_FAULT_WORKER,   /* a device, a link or anything else failed; another try may work */
    ZK_FAULT_WITNESS,  /* the witness or input is malformed, or does not satisfy the circuit */
    ZK_FAULT_KEY,      /* the key has the right hash, and is damaged */
    ZK_FAULT_UNABLE,   /* this worker cannot prove this circuit: too little memory or disk, say */
    ZK_FAULT_NO_KEY,   /* the key or the generator could not be downloaded */
    ZK_FAULT_PROGRAM,  /* the witness program or generator was refused, crashed or passed a limit */
    ZK_FAULT_RETURNED, /* nothing is wrong: the job was recalled, or the worker is stopping */
} zk_jobs_fault;

/* The fault of a step that has failed: `otherwise`, unless the worker lacks memory, disk or a setting. */
static inline zk_jobs_fault zk_jobs_fault_of(zk_status status, zk_jobs_fault otherwise)
{
    return status == ZK_E_NOMEM || status == ZK_E_SETTING ? ZK_FAULT_UNABLE : otherwise;
}

/* jobs.fail */
typedef struct {
    const char *lease;
    zk_jobs_fault fault;
    const char *reason; /* shown to the client, so it quotes no value of the witness */
} zk_jobs_failure;

/* The word for it on the wire. */
const char *zk_jobs_fault_name(zk_jobs_fault fault);
