/* The one list of commands and settings. A setting named max-memory is the flag --max-memory, the variable
 * ZKRIG_MAX_MEMORY and the YAML key max-memory. */
#pragma once

#include "core/sys/text.h"
#include "worker/settings/settings.h"
#include "worker/settings/suggest.h"

#define ZK_AUTO "auto"
#define ZK_VARIABLE_PREFIX "ZKRIG_"
#define ZK_CONFIG_VERSION "1"

typedef struct {
    const char *name;
    const char *usage; /* what follows the name, apart from optional flags */
    const char *summary;
    size_t files;      /* how many it is given */
    const char *notes; /* a paragraph for its --help, if any */
} zk_command;

extern const zk_command zk_commands[ZK_COMMAND_NONE];
extern const char *const zk_token_actions[ZK_TOKEN_ACTIONS];

/* In the order of --help and --dry-run. */
typedef enum {
    ZK_SETTING_URL,
    ZK_SETTING_USER,
    ZK_SETTING_PASS,
    ZK_SETTING_TLS,
    ZK_SETTING_TLS_FINGERPRINT,
    ZK_SETTING_NO_STRICT_SSL,
    ZK_SETTING_PROXY,
    ZK_SETTING_KEEPALIVE,
    ZK_SETTING_SHARE_PASS,
    ZK_SETTING_ALLOW_CLEARTEXT,
    ZK_SETTING_RIG_ID,
    ZK_SETTING_ALGO,
    ZK_SETTING_RETRIES,
    ZK_SETTING_RETRY_PAUSE,
    ZK_SETTING_RETURN_SECONDS,
    ZK_SETTING_CONNECT_SECONDS,
    ZK_SETTING_REPLY_SECONDS,
    ZK_SETTING_JOB_SECONDS,
    ZK_SETTING_SILENCE_SECONDS,
    ZK_SETTING_POOL,
    ZK_SETTING_TOKEN,
    ZK_SETTING_CIRCUIT,
    ZK_SETTING_WASM,
    ZK_SETTING_GRAPH,
    ZK_SETTING_PRIORITY,
    ZK_SETTING_DEADLINE,
    ZK_SETTING_IDEMPOTENCY_KEY,
    ZK_SETTING_PATIENCE,
    ZK_SETTING_DATA,
    ZK_SETTING_HTTP,
    ZK_SETTING_STORE,
    ZK_SETTING_WORKER_TOKEN,
    ZK_SETTING_CLIENT_TOKEN,
    ZK_SETTING_TLS_CERT,
    ZK_SETTING_TLS_KEY,
    ZK_SETTING_NO_TLS,
    ZK_SETTING_LEASE_SECONDS,
    ZK_SETTING_ATTEMPT_SECONDS,
    ZK_SETTING_MAX_ATTEMPTS,
    ZK_SETTING_RETRY_SECONDS,
    ZK_SETTING_BENCH_SECONDS,
    ZK_SETTING_KEEP_SECONDS,
    ZK_SETTING_MAX_WITNESS,
    ZK_SETTING_STALL_SECONDS,
    ZK_SETTING_MAX_WORKERS,
    ZK_SETTING_ROLE,
    ZK_SETTING_PRINCIPAL,
    ZK_SETTING_MAX_JOBS,
    ZK_SETTING_MAX_BYTES,
    ZK_SETTING_MAY_FETCH,
    ZK_SETTING_OWNERS,
    ZK_SETTING_PUZZLE,
    ZK_SETTING_LISTEN,
    ZK_SETTING_ADDRESS,
    ZK_SETTING_TARGET,
    ZK_SETTING_SHARE_SECONDS,
    ZK_SETTING_EPOCH_SECONDS,
    ZK_SETTING_SECONDS,
    ZK_SETTING_LOG_N,
    ZK_SETTING_COLUMNS,
    ZK_SETTING_TABLE,
    ZK_SETTING_NATURAL_ORDER,
    ZK_SETTING_WITNESS,
    ZK_SETTING_SAVE,
    ZK_SETTING_ZKEY,
    ZK_SETTING_WTNS,
    ZK_SETTING_TUNE,
    ZK_SETTING_JSON,
    ZK_SETTING_DEVICES,
    ZK_SETTING_CPU_ONLY,
    ZK_SETTING_NO_CPU,
    ZK_SETTING_THREADS,
    ZK_SETTING_STREAMS,
    ZK_SETTING_BATCH,
    ZK_SETTING_TUNING,
    ZK_SETTING_WATCHDOG,
    ZK_SETTING_MAX_MEMORY,
    ZK_SETTING_CPU_TIER,
    ZK_SETTING_TSTOP,
    ZK_SETTING_TSTART,
    ZK_SETTING_RESTARTS,
    ZK_SETTING_RESTART_PAUSE,
    ZK_SETTING_NO_WATCHDOG,
    ZK_SETTING_KEY_CACHE,
    ZK_SETTING_KEY_CACHE_SIZE,
    ZK_SETTING_WITNESS_SECONDS,
    ZK_SETTING_WITNESS_MEMORY,
    ZK_SETTING_SRS,
    ZK_SETTING_SRS_URL,
    ZK_SETTING_PRACTICE_SETUP,
    ZK_SETTING_DEGREE,
    ZK_SETTING_HTTP_PORT,
    ZK_SETTING_HTTP_HOST,
    ZK_SETTING_HTTP_ACCESS_TOKEN,
    ZK_SETTING_HTTP_NO_RESTRICTED,
    ZK_SETTING_PRINT_TIME,
    ZK_SETTING_LOG_FILE,
    ZK_SETTING_LOG_FORMAT,
    ZK_SETTING_NO_COLOR,
    ZK_SETTING_VERBOSE,
    ZK_SETTING_CONFIG,
    ZK_SETTING_DRY_RUN,
    ZK_SETTING_LIST_DEVICES,
    ZK_SETTING_BENCHMARK,
    ZK_SETTING_MAN,
    ZK_SETTING_BASH_COMPLETION,
    ZK_SETTING_VERSION,
    ZK_SETTING_HELP,
    ZK_SETTING_COUNT,
} zk_setting_id;

/* Where a setting may be given. */
typedef enum {
    ZK_SCOPE_FILE,        /* anywhere; in the file, at the top level */
    ZK_SCOPE_POOL,        /* anywhere; in the file, in an entry of `pools` */
    ZK_SCOPE_ENVIRONMENT, /* as a flag or a variable */
    ZK_SCOPE_FLAG,
} zk_scope;

typedef struct zk_setting zk_setting;

/* How a value is read and shown (worker/settings/values.h). `field` is the member of zk_settings. */
typedef struct {
    /* May keep a pointer to the text. */
    zk_status (*parse)(void *field, const char *text, const zk_setting *setting, zk_error *err);
    /* Writes a YAML scalar that reads back the same. NULL for a secret. */
    void (*print)(FILE *out, const void *field, const zk_setting *setting);
} zk_value_type;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is ordered for the reader */
struct zk_setting {
    const char *name;
    char letter;             /* of the short flag, if any */
    const char *alias;       /* a second flag for it, as other miners spell it, if any */
    const char *placeholder; /* for the value, in --help; NULL for a switch */
    unsigned commands;       /* bit i is set if command i takes it */
    zk_scope scope;
    const zk_value_type *type;
    size_t offset;              /* in zk_settings; for ZK_SCOPE_POOL, in a zk_pool_entry */
    const char *const *choices; /* for a choice: the words, ending in NULL */
    bool is_live;               /* a new value needs no new worker */
    uint64_t least, most;       /* for numbers */
    const char *fallback; /* the default, if any. ZK_AUTO leaves the field zero, and may then also be given */
    const char *help;
};

extern const zk_setting zk_setting_table[ZK_SETTING_COUNT];

static inline bool zk_setting_applies(const zk_setting *setting, zk_command_id command)
{
    return setting->commands >> command & 1;
}

/* Where its value is: in that pool, if it is a pool's. */
static inline size_t zk_setting_offset(const zk_setting *setting, size_t pool)
{
    const size_t entry = offsetof(zk_settings, pools) + pool * sizeof(zk_pool_entry);
    return setting->offset + (setting->scope == ZK_SCOPE_POOL ? entry : 0);
}

/* Looks up the first `length` characters of a name, exactly. NULL if there is no such setting. */
const zk_setting *zk_setting_named(const char *name, size_t length);

zk_short_text zk_setting_variable(const zk_setting *setting);

/* The commands that take it, as a list. */
zk_word_list zk_setting_owners(const zk_setting *setting);
