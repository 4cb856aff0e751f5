/* What the user asked for: flags over ZKRIG_* variables over the YAML file over the defaults.
 * worker/settings/table.c lists the settings, and everything here is driven by that list. */
#pragma once

#include <stdio.h>

#include "pool/client/settings.h"
#include "pool/server/store/tokens.h"
#include "proofs/aleo/address.h"
#include "proofs/groth16/practice.h"
#include "runtime/devices.h"
#include "worker/settings/witness_programs.h"

#define ZK_MAX_OPERANDS 5
#define ZK_MAX_POOL_ENTRIES ZK_MAX_POOLS

typedef enum {
    ZK_COMMAND_RUN,
    ZK_COMMAND_POOL,
    ZK_COMMAND_SUBMIT,
    ZK_COMMAND_TOKEN,
    ZK_COMMAND_BACKUP,
    ZK_COMMAND_RESTORE,
    ZK_COMMAND_DEMO,
    ZK_COMMAND_WITNESS,
    ZK_COMMAND_PROVE,
    ZK_COMMAND_FULLPROVE,
    ZK_COMMAND_VERIFY,
    ZK_COMMAND_BENCH,
    ZK_COMMAND_SELFTEST,
    ZK_COMMAND_DEVICES,
    ZK_COMMAND_DOCTOR,
    ZK_COMMAND_NONE, /* only --help or --version; also the number of commands */
} zk_command_id;

typedef struct zk_given zk_given;

typedef struct {
    zk_endpoint url;
    const char *user, *pass;
    bool tls, no_strict_ssl, keepalive;
    zk_fingerprint tls_fingerprint;
    zk_proxy proxy;
} zk_pool_entry;

typedef enum { ZK_ALGO_ANY, ZK_ALGO_ALEO, ZK_ALGO_GROTH16 } zk_algo;
typedef enum { ZK_TOKEN_ADD, ZK_TOKEN_LIST, ZK_TOKEN_REVOKE, ZK_TOKEN_ACTIONS } zk_token_action;
typedef enum { ZK_LOG_FORMAT_TEXT, ZK_LOG_FORMAT_JSON } zk_log_format;

/* One value for all GPUs, or one for each. 0 stands for none. */
typedef struct {
    size_t count;
    uint64_t values[ZK_MAX_GPUS];
} zk_per_gpu;

static inline uint64_t zk_value_of_gpu(const zk_per_gpu *list, size_t number)
{
    return list->values[list->count == 1 ? 0 : number];
}

/* A setting that is unset, "auto" or not the command's is zero here.
 * NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): there is one, and it is ordered for the reader */
typedef struct {
    zk_command_id command;
    bool help, man, bash_completion, version, dry_run, list_devices, benchmark;
    const char *config;

    bool verbose, no_color;
    const char *log_file;
    unsigned log_format; /* a zk_log_format */
    double print_time;

    zk_pool_entry pools[ZK_MAX_POOL_ENTRIES]; /* in order of priority; submit has the first's fingerprint */
    size_t pool_count;
    bool share_pass, allow_cleartext;
    const char *rig_id;
    unsigned algo; /* a zk_algo */
    uint64_t retries;
    double retry_pause, connect_seconds, reply_seconds, job_seconds, silence_seconds, return_seconds;

    zk_per_gpu tstop, tstart;
    bool no_watchdog;
    uint64_t restarts;
    double restart_pause;

    const char *http_host, *http_access_token;
    uint64_t http_port;
    bool http_no_restricted;

    const char *key_cache;
    uint64_t key_cache_size, witness_memory;
    double witness_seconds;
    zk_witness_programs witness_programs;

    const char *devices, *cpu_tier, *tuning;
    bool cpu_only, no_cpu;
    uint64_t threads, streams, batch, max_memory;
    double watchdog;

    const char *srs, *srs_url;
    bool practice_setup;

    bool puzzle;
    zk_endpoint listen;
    const char *address;
    uint64_t degree, target;
    double epoch_seconds, share_seconds;

    const char *data, *store, *worker_token, *client_token, *tls_cert, *tls_key;
    bool no_tls;
    zk_endpoint http;
    uint64_t max_attempts, max_witness, max_workers;
    double lease_seconds, attempt_seconds, retry_seconds, bench_seconds, keep_seconds, stall_seconds;

    zk_token_action token_action; /* from the first of `files`; the second is the token's name */
    unsigned role;                /* a zk_role */
    const char *principal, *owners;
    uint64_t max_jobs, max_bytes;
    bool may_fetch;

    const char *pool, *token, *circuit, *wasm, *graph, *idempotency_key;
    int64_t priority;
    double deadline, patience;

    const zk_workload *workload;
    double seconds;
    uint64_t log_n, columns;
    bool table, natural_order, tune, json;
    unsigned witness; /* a zk_witness_kind */
    const char *save, *zkey, *wtns;

    const char *files[ZK_MAX_OPERANDS]; /* if the command takes any; they point into the arguments */
    size_t file_count;

    zk_given *given; /* each setting's text and where it came from; owns the other strings */
    const char *const *arguments, *const *environment; /* as they were passed, for loading again */
} zk_settings;

/* Reads and checks every setting of the command. Opens no device or socket. With --help or --version it
 * reads no further than the flags.
 * Needs:  both lists end in NULL and outlive the settings, and `arguments` lacks the program's name.
 * Fails:  ZK_E_SETTING, naming the flag, the variable or the file and line, but never a password. The
 *         settings are to be freed either way. */
zk_status zk_settings_load(zk_settings *settings, const char *const *arguments,
                           const char *const *environment, zk_error *err);

void zk_settings_free(zk_settings *settings);

/* Whether they differ in more than what the supervisor applies by itself: the log and the restarts. */
bool zk_settings_differ_for_worker(const zk_settings *one, const zk_settings *other);

/* Whether they may choose different devices. */
bool zk_settings_differ_in_devices(const zk_settings *one, const zk_settings *other);

/* Where the worker's API listens. False if it has none. */
bool zk_settings_api_endpoint(zk_endpoint *out, const zk_settings *settings);

/* Its strings are those of the settings. */
zk_client_settings zk_settings_client(const zk_settings *settings);

/* It points into the settings. */
zk_token_order zk_settings_token_order(const zk_settings *settings);

zk_device_choice zk_settings_device_choice(const zk_settings *settings);
zk_request zk_settings_request(const zk_settings *settings);
uint64_t zk_settings_witness_memory(const zk_settings *settings, uint64_t host_budget);
zk_workload_options zk_settings_workload_options(const zk_settings *settings);

/* For --dry-run: the settings in force as a config file, less the secrets, with the origin of each. */
void zk_settings_print(FILE *out, const zk_settings *settings);

/* A command's flags, or for ZK_COMMAND_NONE the list of commands. */
void zk_help_print(FILE *out, zk_command_id command);

/* The manual page, in roff, and the completions for bash. */
void zk_man_page_print(FILE *out);
void zk_bash_completion_print(FILE *out);
