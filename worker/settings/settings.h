/* What the user asked for: flags over ZKRIG_* variables over the YAML file over the defaults.
 * worker/settings/table.c lists the settings, and everything here is driven by that list. */
#pragma once

#include <stdio.h>

#include "lib/devices.h"
#include "pool/tls.h"
#include "pool/url.h"
#include "proofs/aleo/address.h"
#include "proofs/groth16/practice.h"
#include "worker/settings/witness_programs.h"

#define ZK_MAX_OPERANDS 4

typedef enum {
    ZK_COMMAND_RUN,
    ZK_COMMAND_POOL,
    ZK_COMMAND_SUBMIT,
    ZK_COMMAND_DEMO,
    ZK_COMMAND_PROVE,
    ZK_COMMAND_VERIFY,
    ZK_COMMAND_BENCH,
    ZK_COMMAND_SELFTEST,
    ZK_COMMAND_DEVICES,
    ZK_COMMAND_NONE, /* only --help or --version; also the number of commands */
} zk_command_id;

typedef struct zk_given zk_given;

/* A setting that is unset, "auto" or not the command's is zero here. */
typedef struct {
    zk_command_id command;
    bool help, version, dry_run, verbose;
    const char *config;
    double print_time;

    zk_endpoint url;
    const char *user, *pass;
    zk_fingerprint tls_fingerprint;

    const char *key_cache;
    uint64_t key_cache_size, witness_memory;
    double witness_seconds;
    zk_witness_programs witness_programs;

    const char *devices, *cpu_tier;
    bool cpu_only;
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

    const char *pool, *token, *circuit, *idempotency_key;
    int64_t priority;
    double deadline, patience;

    const zk_workload *workload;
    double seconds;
    uint64_t log_n;
    bool table, natural_order, json;
    zk_witness_kind witness;
    const char *save, *zkey, *wtns;

    const char *files[ZK_MAX_OPERANDS]; /* of prove, verify or submit; they point into the arguments */
    size_t file_count;

    zk_given *given; /* each setting's text and where it came from; owns the other strings */
} zk_settings;

/* Reads and checks every setting of the command. Opens no device or socket. With --help or --version it
 * reads no further than the flags.
 * Needs:  both lists end in NULL, and `arguments` lacks the program's name.
 * Fails:  ZK_E_SETTING, naming the flag, the variable or the file and line, but never a password. The
 *         settings are to be freed either way. */
zk_status zk_settings_load(zk_settings *settings, const char *const *arguments,
                           const char *const *environment, zk_error *err);

void zk_settings_free(zk_settings *settings);

zk_device_choice zk_settings_device_choice(const zk_settings *settings);
zk_request zk_settings_request(const zk_settings *settings);
zk_workload_options zk_settings_workload_options(const zk_settings *settings);

/* For --dry-run: the settings in force as a config file, less the secrets, with the origin of each. */
void zk_settings_print(FILE *out, const zk_settings *settings);

/* A command's flags, or for ZK_COMMAND_NONE the list of commands. */
void zk_help_print(FILE *out, zk_command_id command);
