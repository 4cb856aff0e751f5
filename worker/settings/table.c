#include "worker/settings/table.h"

#include <ctype.h>
#include <string.h>

#include "pool/client/client.h"
#include "pool/server/http/http.h"
#include "worker/settings/values.h"

const zk_command zk_commands[ZK_COMMAND_NONE] = {
    [ZK_COMMAND_RUN] =
        {"run", " -o URL -u USER", .summary = "Prove and mine for a pool until stopped",
         .notes = "Each -o starts a pool, in order of priority, and the flags from --user to\n"
                  "--keepalive that follow it are that pool's. SIGHUP reads the config file again,\n"
                  "and SIGTERM stops once the last shares are answered.\n"},
    [ZK_COMMAND_POOL] = {"pool", " --data DIR",
                         .summary = "Serve proof jobs or puzzles to workers, and verify them",
                         .notes =
                             "--data serves Groth16 and halo2 jobs, with an HTTP API and a status page.\n"
                             "--puzzle serves Aleo puzzles. Give either or both. Beyond loopback, jobs need\n"
                             "TLS and tokens: the pool makes them, and prints the commands that use them.\n"},
    [ZK_COMMAND_SUBMIT] = {"submit", " --pool URL KEY WITNESS PROOF PUBLIC",
                           "Have a pool make one Groth16 or halo2 proof", 4,
                           "The files are those of zkrig prove. The key is sent only if the pool lacks it.\n"
                           "With --wasm or --graph, give circom's input JSON in place of WITNESS, and a rig\n"
                           "makes the witness. The pool's proof is verified here before it is written. The\n"
                           "pool, and the rig that proves it, see the witness or the input.\n"},
    [ZK_COMMAND_TOKEN] = {"token", " ACTION [NAME] --data DIR", "Add, list or revoke a pool's tokens", 2,
                          "The actions are add NAME --role ROLE, list, and revoke NAME. add prints the new\n"
                          "token, which cannot be shown again. Give the pool's --data and --store, or its\n"
                          "config file. The pool may be running. A client's limits and owners are shared by\n"
                          "all its tokens, and those that are not given stay as they are.\n"},
    [ZK_COMMAND_BACKUP] = {"backup", " --data DIR OUT",
                           "Copy a pool, which may be running, into a new folder", 1,
                           "Give it the pool's --data and --store, or its config file. OUT has every job\n"
                           "that was acknowledged before the backup began, and appears whole or not at all.\n"
                           "It holds witnesses and the pool's own secrets, so keep it private.\n"},
    [ZK_COMMAND_RESTORE] = {"restore", " BACKUP --data DIR",
                            "Make a pool of a backup, on SQLite or PostgreSQL", 1,
                            "DIR must be new or empty, and so must the database of --store. Without --store\n"
                            "the pool is on SQLite, whichever store it had before.\n"},
    [ZK_COMMAND_DEMO] = {"demo", "", .summary = "Work for a built-in pool, with no network or files needed"},
    [ZK_COMMAND_WITNESS] = {"witness", " GENERATOR INPUT WTNS", "Compute a circom circuit's witness", 3,
                            "GENERATOR is circom's .wasm, or a graph of circom-witnesscalc's. INPUT is the\n"
                            "circuit's input in JSON, or - for standard input. The witness is written to\n"
                            "WTNS, whole or not at all. - is standard output.\n"},
    [ZK_COMMAND_PROVE] =
        {"prove", " KEY WITNESS PROOF PUBLIC", "Make one Groth16 or halo2 proof of a witness", 4,
         "KEY is a proving key, whose first bytes tell its proof system and curve. The\n"
         "proof is verified, and then it and its public values are written to PROOF and\n"
         "PUBLIC: both or neither. - is standard output.\n"
         "Groth16: KEY is a .zkey, and WITNESS a .wtns file, a pipe, or - for standard\n"
         "input. Both outputs are JSON. At most one GPU is used, and under --devices auto\n"
         "only if it would be faster.\n"
         "gnark: KEY and WITNESS are files that the Go module has written. PROOF gets\n"
         "gnark's bytes, and PUBLIC the public inputs in JSON.\n"
         "halo2: KEY and WITNESS are files that the library has exported. PROOF gets the\n"
         "transcript's bytes, and PUBLIC the instance columns in JSON. Every GPU is used.\n"
         "What does not fit in memory goes to a scratch file in $TMPDIR, or else /var/tmp.\n"},
    [ZK_COMMAND_FULLPROVE] =
        {"fullprove", " INPUT GENERATOR ZKEY PROOF PUBLIC",
         "Make one Groth16 proof from a circom circuit's input", 5,
         "It does zkrig witness and then zkrig prove, and the witness stays in memory.\n"},
    [ZK_COMMAND_VERIFY] =
        {"verify", " VKEY PUBLIC PROOF", "Check one Groth16 or halo2 proof", 3,
         "VKEY is a verification key in JSON, or the .zkey itself. PUBLIC and PROOF are\n"
         "JSON. One of the three may be -, for standard input. It prints valid or invalid,\n"
         "or nothing if it could not check, and exits with 0 only for a valid proof.\n"
         "For gnark, VKEY is its verifying key, PUBLIC is its public witness or a JSON\n"
         "list, and PROOF is its bytes or a pool's JSON.\n"
         "For halo2, VKEY is a verifying or a proving key, PUBLIC is the instance\n"
         "columns in JSON, and PROOF is the proof's bytes or a pool's JSON.\n"},
    [ZK_COMMAND_BENCH] = {"bench", " [WORKLOAD]",
                          .summary = "Measure each device's rate, with its results checked"},
    [ZK_COMMAND_SELFTEST] = {"selftest", "",
                             .summary = "Check every device and CPU tier against known answers"},
    [ZK_COMMAND_DEVICES] = {"devices", "", .summary = "List what zkrig can compute on"},
    [ZK_COMMAND_DOCTOR] =
        {"doctor", "", .summary = "Find what would stop or slow this rig, and say how to fix it",
         .notes = "Give it the flags or the config file of run. It tests the driver, each card, the\n"
                  "CPU and memory, and logs in to each pool without taking work. It exits with 1 if\n"
                  "anything has failed, but not for warnings.\n"},
};

const char *const zk_token_actions[ZK_TOKEN_ACTIONS] = {"add", "list", "revoke"};

enum {
    RUN = 1 << ZK_COMMAND_RUN | 1 << ZK_COMMAND_DOCTOR, /* the doctor examines a run, so it takes the same */
    POOL = 1 << ZK_COMMAND_POOL,
    SUBMIT = 1 << ZK_COMMAND_SUBMIT,
    TOKEN = 1 << ZK_COMMAND_TOKEN,
    BACKUP = 1 << ZK_COMMAND_BACKUP | 1 << ZK_COMMAND_RESTORE,
    DEMO = 1 << ZK_COMMAND_DEMO,
    WITNESS = 1 << ZK_COMMAND_WITNESS,
    FULLPROVE = 1 << ZK_COMMAND_FULLPROVE,
    PROVE = 1 << ZK_COMMAND_PROVE | FULLPROVE,
    VERIFY = 1 << ZK_COMMAND_VERIFY,
    BENCH = 1 << ZK_COMMAND_BENCH,
    SELFTEST = 1 << ZK_COMMAND_SELFTEST,
    DEVICES = 1 << ZK_COMMAND_DEVICES,
    NO_COMMAND = 1 << ZK_COMMAND_NONE,
    SCHEDULING = RUN | DEMO | BENCH,
    CHOOSING_DEVICES = SCHEDULING | PROVE | SELFTEST | DEVICES,
    COMPUTING = CHOOSING_DEVICES | POOL | WITNESS,
    STORING = POOL | TOKEN | BACKUP,
    EVERY_COMMAND = COMPUTING | STORING | VERIFY | SUBMIT,
};

#define DAY 86400
#define MAX_LIMIT ((UINT64_C(1) << 53) - 1) /* of a client: what JSON keeps exact */
#define MAX_URL_BYTES 4096
#define VALUE(kind, member) .type = &zk_value_##kind, .offset = offsetof(zk_settings, member)
#define POOL_VALUE(kind, member) \
    .scope = ZK_SCOPE_POOL, .type = &zk_value_##kind, .offset = offsetof(zk_pool_entry, member)

/* Each in the order of its enum. */
static const char *const algos[] = {"any", "aleo", "groth16", NULL};
static const char *const log_formats[] = {"text", "json", NULL};
static const char *const roles[] = {"client", "worker", "monitor", "admin", NULL};
static const char *const witness_kinds[] = {"dense", "bits", NULL};

/* clang-format off */
const zk_setting zk_setting_table[ZK_SETTING_COUNT] = {
    [ZK_SETTING_URL] = {
        .name = "url", .letter = 'o', .placeholder = "URL", .commands = RUN,
        POOL_VALUE(pool_url, url),
        .help = "a pool, as [stratum+tcp://]HOST[:PORT] or stratum+ssl://HOST[:PORT]; repeat it for backups"},
    [ZK_SETTING_USER] = {
        .name = "user", .letter = 'u', .placeholder = "USER", .commands = RUN,
        POOL_VALUE(user, user),
        .help = "a name for this rig, or at an Aleo pool your address, which .WORKER may follow"},
    [ZK_SETTING_PASS] = {
        .name = "pass", .letter = 'p', .placeholder = "TEXT", .commands = RUN,
        POOL_VALUE(secret, pass), .most = ZK_MAX_LOGIN_BYTES,
        .help = "the pool's worker token or password, if it wants one"},
    [ZK_SETTING_TLS] = {
        .name = "tls", .commands = RUN,
        POOL_VALUE(switch, tls),
        .help = "use TLS, as stratum+ssl:// does"},
    [ZK_SETTING_TLS_FINGERPRINT] = {
        .name = "tls-fingerprint", .placeholder = "HEX", .commands = RUN | SUBMIT,
        POOL_VALUE(fingerprint, tls_fingerprint), .fallback = ZK_AUTO,
        .help = "trust only the certificate with this SHA-256; auto trusts the system's roots"},
    [ZK_SETTING_NO_STRICT_SSL] = {
        .name = "no-strict-ssl", .commands = RUN,
        POOL_VALUE(switch, no_strict_ssl),
        .help = "trust any certificate, which lets anyone on the path pose as the pool"},
    [ZK_SETTING_PROXY] = {
        .name = "proxy", .letter = 'x', .placeholder = "HOST:PORT", .commands = RUN,
        POOL_VALUE(proxy, proxy),
        .help = "reach the pool through this SOCKS5 proxy; USER:PASSWORD@ may come first"},
    [ZK_SETTING_KEEPALIVE] = {
        .name = "keepalive", .letter = 'k', .commands = RUN,
        POOL_VALUE(switch, keepalive),
        .help = "send TCP keepalives after 60 s of quiet, for routers that drop idle links"},

    [ZK_SETTING_SHARE_PASS] = {
        .name = "share-pass", .commands = RUN,
        VALUE(switch, share_pass),
        .help = "send backups with no --pass of their own the one that names no pool, or else the first pool's"},
    [ZK_SETTING_ALLOW_CLEARTEXT] = {
        .name = "allow-cleartext", .commands = RUN | SUBMIT,
        VALUE(switch, allow_cleartext),
        .help = "send tokens and witnesses to another machine without TLS"},
    [ZK_SETTING_RIG_ID] = {
        .name = "rig-id", .letter = 'w', .placeholder = "NAME", .commands = RUN,
        VALUE(name, rig_id), .alias = "worker", .fallback = ZK_AUTO,
        .help = "this rig's name, also spelt --worker; it follows the user at login, but auto, the host name, does not"},
    [ZK_SETTING_ALGO] = {
        .name = "algo", .letter = 'a', .placeholder = "KIND", .commands = RUN,
        VALUE(choice, algo), .choices = algos, .fallback = "any",
        .help = "the work to take: aleo (puzzles), groth16 (all proof jobs) or any"},
    [ZK_SETTING_RETRIES] = {
        .name = "retries", .letter = 'r', .placeholder = "N", .commands = RUN,
        VALUE(count, retries), .most = 1000, .fallback = "3",
        .help = "how often a pool that has failed is tried before the next is"},
    [ZK_SETTING_RETRY_PAUSE] = {
        .name = "retry-pause", .letter = 'R', .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, retry_pause), .most = DAY, .fallback = "1",
        .help = "the first pause before a pool is tried again, which doubles up to 30"},
    [ZK_SETTING_RETURN_SECONDS] = {
        .name = "return-seconds", .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, return_seconds), .most = DAY, .fallback = "15",
        .help = "how long a pool that has failed must stay up before it takes over from a backup"},
    [ZK_SETTING_CONNECT_SECONDS] = {
        .name = "connect-seconds", .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, connect_seconds), .most = DAY, .fallback = "10",
        .help = "how long a connection may take to open"},
    [ZK_SETTING_REPLY_SECONDS] = {
        .name = "reply-seconds", .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, reply_seconds), .most = DAY, .fallback = "20",
        .help = "how long a pool may take to answer"},
    [ZK_SETTING_JOB_SECONDS] = {
        .name = "job-seconds", .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, job_seconds), .most = DAY, .fallback = "60",
        .help = "how long a pool may give no job after the login"},
    [ZK_SETTING_SILENCE_SECONDS] = {
        .name = "silence-seconds", .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, silence_seconds), .most = DAY, .fallback = "90",
        .help = "how long a pool may send nothing"},

    [ZK_SETTING_POOL] = {
        .name = "pool", .placeholder = "URL", .commands = SUBMIT,
        VALUE(api_url, pool),
        .help = "the pool's HTTP port, as http://HOST:PORT or https://HOST:PORT"},
    [ZK_SETTING_TOKEN] = {
        .name = "token", .placeholder = "TOKEN", .commands = SUBMIT,
        VALUE(token, token),
        .help = "the pool's client token, if it has one"},
    [ZK_SETTING_CIRCUIT] = {
        .name = "circuit", .placeholder = "NAME", .commands = SUBMIT,
        VALUE(path, circuit), .fallback = ZK_AUTO,
        .help = "the circuit's name at the pool; auto takes any that has the key, or makes one up"},
    [ZK_SETTING_WASM] = {
        .name = "wasm", .placeholder = "FILE", .commands = SUBMIT,
        VALUE(path, wasm),
        .help = "circom's .wasm, with which a rig makes the witness; the second file is then the input"},
    [ZK_SETTING_GRAPH] = {
        .name = "graph", .placeholder = "FILE", .commands = SUBMIT,
        VALUE(path, graph),
        .help = "a graph of circom-witnesscalc's, in place of --wasm"},
    [ZK_SETTING_PRIORITY] = {
        .name = "priority", .placeholder = "N", .commands = SUBMIT,
        VALUE(integer, priority), .most = ZK_MAX_PRIORITY, .fallback = "0",
        .help = "higher goes first; it may be negative"},
    [ZK_SETTING_DEADLINE] = {
        .name = "deadline", .placeholder = "SECONDS", .commands = SUBMIT,
        VALUE(seconds, deadline), .most = 365 * DAY, .fallback = ZK_AUTO,
        .help = "fail the job if it has no proof after so long; auto sets no limit"},
    [ZK_SETTING_IDEMPOTENCY_KEY] = {
        .name = "idempotency-key", .placeholder = "TEXT", .commands = SUBMIT,
        VALUE(path, idempotency_key), .fallback = ZK_AUTO,
        .help = "with the same key, the same command takes up the same job; auto is a random one"},
    [ZK_SETTING_PATIENCE] = {
        .name = "patience", .placeholder = "SECONDS", .commands = SUBMIT,
        VALUE(seconds, patience), .most = 365 * DAY, .fallback = "300",
        .help = "how long to wait for a pool that has gone away"},

    [ZK_SETTING_DATA] = {
        .name = "data", .placeholder = "DIR", .commands = STORING,
        VALUE(path, data),
        .help = "the pool's folder, for the files and the database of proof jobs"},
    [ZK_SETTING_HTTP] = {
        .name = "http", .placeholder = "HOST:PORT", .commands = POOL,
        VALUE(listen, http), .fallback = ZK_AUTO,
        .help = "where the API, the downloads and the page are; auto is port 8080 of the --listen host"},
    [ZK_SETTING_STORE] = {
        .name = "store", .placeholder = "URL", .commands = STORING,
        VALUE(secret, store), .most = MAX_URL_BYTES,
        .help = "a postgresql:// database that servers can share, in place of SQLite"},
    [ZK_SETTING_WORKER_TOKEN] = {
        .name = "worker-token", .placeholder = "TOKEN", .commands = POOL,
        VALUE(token, worker_token),
        .help = "what workers must give; one is made if the pool listens beyond loopback"},
    [ZK_SETTING_CLIENT_TOKEN] = {
        .name = "client-token", .placeholder = "TOKEN", .commands = POOL,
        VALUE(token, client_token),
        .help = "the same for clients of the API"},
    [ZK_SETTING_TLS_CERT] = {
        .name = "tls-cert", .placeholder = "FILE", .commands = POOL,
        VALUE(path, tls_cert), .fallback = ZK_AUTO,
        .help = "a PEM certificate for both ports; auto makes one if proof jobs are served beyond loopback"},
    [ZK_SETTING_TLS_KEY] = {
        .name = "tls-key", .placeholder = "FILE", .commands = POOL,
        VALUE(path, tls_key), .fallback = ZK_AUTO,
        .help = "its private key"},
    [ZK_SETTING_NO_TLS] = {
        .name = "no-tls", .commands = POOL,
        VALUE(switch, no_tls),
        .help = "serve without TLS, which lays witnesses and tokens open to the network"},
    [ZK_SETTING_LEASE_SECONDS] = {
        .name = "lease-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, lease_seconds), .most = DAY, .fallback = "30",
        .help = "how long a worker that is silent or cut off keeps its jobs"},
    [ZK_SETTING_ATTEMPT_SECONDS] = {
        .name = "attempt-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, attempt_seconds), .most = 365 * DAY, .fallback = "21600",
        .help = "how long any worker keeps a job"},
    [ZK_SETTING_MAX_ATTEMPTS] = {
        .name = "max-attempts", .placeholder = "N", .commands = POOL,
        VALUE(count, max_attempts), .least = 1, .most = 1000, .fallback = "8",
        .help = "fail a job that has so often killed a worker or witness program that was doing well, or whose generator so many rigs cannot run"},
    [ZK_SETTING_RETRY_SECONDS] = {
        .name = "retry-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, retry_seconds), .most = DAY, .fallback = "0.5",
        .help = "the pause before a rig that failed tries the circuit again, which doubles up to 64 times"},
    [ZK_SETTING_BENCH_SECONDS] = {
        .name = "bench-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, bench_seconds), .most = DAY, .fallback = "600",
        .help = "how long a rig that sends bad proofs is first benched"},
    [ZK_SETTING_KEEP_SECONDS] = {
        .name = "keep-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, keep_seconds), .most = 365 * DAY, .fallback = "86400",
        .help = "how long a job can be fetched once it has ended"},
    [ZK_SETTING_MAX_WITNESS] = {
        .name = "max-witness", .placeholder = "SIZE", .commands = POOL,
        VALUE(bytes, max_witness), .fallback = "2G",
        .help = "the largest witness or input to accept"},
    [ZK_SETTING_STALL_SECONDS] = {
        .name = "stall-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, stall_seconds), .most = DAY, .fallback = "60",
        .help = "hang up on an HTTP client that sends or reads nothing for so long"},
    [ZK_SETTING_MAX_WORKERS] = {
        .name = "max-workers", .placeholder = "N", .commands = POOL,
        VALUE(count, max_workers), .least = 1, .most = 1000000, .fallback = "20000",
        .help = "the most workers and miners at once"},

    [ZK_SETTING_ROLE] = {
        .name = "role", .placeholder = "ROLE", .commands = TOKEN, .scope = ZK_SCOPE_FLAG,
        VALUE(choice, role), .choices = roles,
        .help = "what the new token is for: client, worker, monitor or admin"},
    [ZK_SETTING_PRINCIPAL] = {
        .name = "principal", .placeholder = "NAME", .commands = TOKEN, .scope = ZK_SCOPE_FLAG,
        VALUE(principal, principal),
        .help = "the client or the owner of rigs that it acts for, if that is not its own name"},
    [ZK_SETTING_MAX_JOBS] = {
        .name = "max-jobs", .placeholder = "N", .commands = TOKEN, .scope = ZK_SCOPE_FLAG,
        VALUE(count, max_jobs), .most = MAX_LIMIT,
        .help = "the most unfinished jobs that the client may have"},
    [ZK_SETTING_MAX_BYTES] = {
        .name = "max-bytes", .placeholder = "SIZE", .commands = TOKEN, .scope = ZK_SCOPE_FLAG,
        VALUE(bytes, max_bytes), .most = MAX_LIMIT,
        .help = "the most that their witnesses may take, and apart from those, its keys and generators"},
    [ZK_SETTING_MAY_FETCH] = {
        .name = "may-fetch", .commands = TOKEN, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, may_fetch),
        .help = "let the client register keys by URL, which the pool and the rigs then fetch"},
    [ZK_SETTING_OWNERS] = {
        .name = "owners", .placeholder = "LIST", .commands = TOKEN, .scope = ZK_SCOPE_FLAG,
        VALUE(owners, owners),
        .help = "give the client's jobs only to the rigs of these owners, such as alice,bob"},

    [ZK_SETTING_PUZZLE] = {
        .name = "puzzle", .commands = POOL,
        VALUE(switch, puzzle),
        .help = "serve Aleo Testnet3 puzzles"},
    [ZK_SETTING_LISTEN] = {
        .name = "listen", .placeholder = "HOST:PORT", .commands = POOL,
        VALUE(listen, listen), .fallback = "127.0.0.1:3333",
        .help = "where workers connect; port 0 takes any free one"},
    [ZK_SETTING_ADDRESS] = {
        .name = "address", .placeholder = "ADDRESS", .commands = POOL,
        VALUE(address, address), .fallback = ZK_AUTO,
        .help = "the Aleo address that shares are made for; auto is one whose key nobody knows"},
    [ZK_SETTING_TARGET] = {
        .name = "target", .placeholder = "N", .commands = POOL | DEMO,
        VALUE(count, target), .least = 1, .most = UINT64_MAX, .fallback = ZK_AUTO,
        .help = "the attempts that a share takes on average; auto varies it for each worker"},
    [ZK_SETTING_SHARE_SECONDS] = {
        .name = "share-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, share_seconds), .most = 3600, .fallback = "10",
        .help = "the time between a worker's shares that a varying target aims at"},
    [ZK_SETTING_EPOCH_SECONDS] = {
        .name = "epoch-seconds", .placeholder = "SECONDS", .commands = POOL,
        VALUE(seconds, epoch_seconds), .most = 365 * DAY, .fallback = "3600",
        .help = "how long each puzzle lasts"},

    [ZK_SETTING_SECONDS] = {
        .name = "seconds", .placeholder = "SECONDS", .commands = DEMO | BENCH,
        VALUE(seconds, seconds), .most = 365 * DAY, .fallback = ZK_AUTO,
        .help = "how long to work; auto is 15 for demo and 5 for bench"},
    [ZK_SETTING_LOG_N] = {
        .name = "log-n", .placeholder = "K", .commands = BENCH,
        VALUE(count, log_n), .most = ZK_MAX_LOG_DOMAIN, .fallback = ZK_AUTO,
        .help = "work on 2^K elements; auto is the workload's usual size"},
    [ZK_SETTING_COLUMNS] = {
        .name = "columns", .placeholder = "N", .commands = BENCH,
        VALUE(count, columns), .least = 1, .most = ZK_MAX_BENCH_COLUMNS, .fallback = ZK_AUTO,
        .help = "commitments: how many columns; auto is the workload's usual number"},
    [ZK_SETTING_TABLE] = {
        .name = "table", .commands = BENCH,
        VALUE(switch, table),
        .help = "MSM and Groth16: keep a table of multiples of the bases"},
    [ZK_SETTING_NATURAL_ORDER] = {
        .name = "natural-order", .commands = BENCH,
        VALUE(switch, natural_order),
        .help = "NTT: leave the output in natural order, not bit-reversed"},
    [ZK_SETTING_WITNESS] = {
        .name = "witness", .placeholder = "KIND", .commands = BENCH, .scope = ZK_SCOPE_FLAG,
        VALUE(choice, witness), .choices = witness_kinds, .fallback = "dense",
        .help = "Groth16 and halo2: the made-up values: dense (full-width) or bits"},
    [ZK_SETTING_SAVE] = {
        .name = "save", .placeholder = "DIR", .commands = BENCH, .scope = ZK_SCOPE_FLAG,
        VALUE(path, save),
        .help = "Groth16 and halo2: keep the practice circuit's files in this folder"},
    [ZK_SETTING_ZKEY] = {
        .name = "zkey", .placeholder = "FILE", .commands = BENCH, .scope = ZK_SCOPE_FLAG,
        VALUE(path, zkey),
        .help = "Groth16: time your own circuit, with this proving key"},
    [ZK_SETTING_WTNS] = {
        .name = "wtns", .placeholder = "FILE", .commands = BENCH, .scope = ZK_SCOPE_FLAG,
        VALUE(path, wtns),
        .help = "Groth16: the witness that goes with --zkey"},
    [ZK_SETTING_TUNE] = {
        .name = "tune", .commands = BENCH,
        VALUE(switch, tune),
        .help = "find each card model's best streams and batch for mining, and save them for run"},
    [ZK_SETTING_JSON] = {
        .name = "json", .commands = BENCH,
        VALUE(switch, json),
        .help = "print one JSON object"},

    [ZK_SETTING_DEVICES] = {
        .name = "devices", .letter = 'd', .placeholder = "LIST", .commands = CHOOSING_DEVICES,
        VALUE(devices, devices), .fallback = ZK_AUTO,
        .help = "what to compute on, such as 0,2,cpu; auto is every usable GPU, else the CPU"},
    [ZK_SETTING_CPU_ONLY] = {
        .name = "cpu-only", .commands = CHOOSING_DEVICES,
        VALUE(switch, cpu_only),
        .help = "use no GPU"},
    [ZK_SETTING_NO_CPU] = {
        .name = "no-cpu", .commands = SCHEDULING,
        VALUE(switch, no_cpu),
        .help = "fail if no GPU can be used, rather than fall back on the CPU"},
    [ZK_SETTING_THREADS] = {
        .name = "threads", .letter = 't', .placeholder = "N", .commands = COMPUTING,
        VALUE(count, threads), .least = 1, .most = ZK_MAX_THREADS, .fallback = ZK_AUTO,
        .help = "the most threads that compute at once; auto is one for each CPU allowed"},
    [ZK_SETTING_STREAMS] = {
        .name = "streams", .placeholder = "N", .commands = SCHEDULING | PROVE,
        VALUE(count, streams), .least = 1, .most = ZK_MAX_STREAMS, .fallback = ZK_AUTO,
        .help = "streams on each device: a batch of attempts takes one, and of proofs two"},
    [ZK_SETTING_BATCH] = {
        .name = "batch", .placeholder = "N", .commands = SCHEDULING,
        VALUE(count, batch), .least = 1, .most = ZK_MAX_BATCH, .fallback = ZK_AUTO,
        .help = "the most proofs or attempts in a batch; auto fills the device"},
    [ZK_SETTING_TUNING] = {
        .name = "tuning", .placeholder = "FILE", .commands = RUN | BENCH,
        VALUE(path, tuning), .fallback = ZK_AUTO,
        .help = "where bench --tune keeps its results; auto is tuning.json in the user's cache"},
    [ZK_SETTING_WATCHDOG] = {
        .name = "watchdog", .placeholder = "SECONDS", .commands = SCHEDULING | PROVE,
        VALUE(seconds, watchdog), .most = DAY, .fallback = ZK_AUTO,
        .help = "give up on a device whose batch takes longer; auto sets no limit on the CPU"},
    [ZK_SETTING_MAX_MEMORY] = {
        .name = "max-memory", .placeholder = "SIZE", .commands = COMPUTING,
        VALUE(bytes, max_memory), .fallback = ZK_AUTO,
        .help = "the most host memory to use, such as 8G; auto is what is available"},
    [ZK_SETTING_CPU_TIER] = {
        .name = "cpu-tier", .placeholder = "TIER", .commands = COMPUTING,
        VALUE(cpu_tier, cpu_tier), .fallback = ZK_AUTO,
        .help = "ifma, adx or portable; auto is the fastest that the CPU can run"},

    [ZK_SETTING_TSTOP] = {
        .name = "tstop", .placeholder = "CELSIUS", .commands = RUN,
        VALUE(per_gpu, tstop), .least = 30, .most = 120,
        .help = "pause a GPU at this temperature; a list has one for each GPU, or _ for none"},
    [ZK_SETTING_TSTART] = {
        .name = "tstart", .placeholder = "CELSIUS", .commands = RUN,
        VALUE(per_gpu, tstart), .least = 20, .most = 119, .fallback = ZK_AUTO,
        .help = "resume it at this one; auto is 10 below --tstop"},
    [ZK_SETTING_RESTARTS] = {
        .name = "restarts", .placeholder = "N", .commands = RUN,
        VALUE(count, restarts), .most = 1000, .fallback = "5", .is_live = true,
        .help = "how often a device that keeps failing is tried again before it stays out"},
    [ZK_SETTING_RESTART_PAUSE] = {
        .name = "restart-pause", .placeholder = "SECONDS", .commands = RUN,
        VALUE(seconds, restart_pause), .most = DAY, .fallback = "2", .is_live = true,
        .help = "the time from a fault to the worker's restart, which doubles with each fault"},
    [ZK_SETTING_NO_WATCHDOG] = {
        .name = "no-watchdog", .commands = RUN,
        VALUE(switch, no_watchdog), .is_live = true,
        .help = "never restart the worker after a fault"},

    [ZK_SETTING_KEY_CACHE] = {
        .name = "key-cache", .placeholder = "DIR", .commands = RUN,
        VALUE(path, key_cache), .fallback = ZK_AUTO,
        .help = "the folder for keys and generators, which workers may share; auto is in the user's cache"},
    [ZK_SETTING_KEY_CACHE_SIZE] = {
        .name = "key-cache-size", .placeholder = "SIZE", .commands = RUN,
        VALUE(bytes, key_cache_size), .fallback = "64G",
        .help = "the most that those may take; the least recently used go first"},
    [ZK_SETTING_WITNESS_SECONDS] = {
        .name = "witness-seconds", .placeholder = "SECONDS", .commands = RUN | WITNESS | FULLPROVE,
        VALUE(seconds, witness_seconds), .most = DAY, .fallback = "300",
        .help = "stop a witness generator or program that runs for longer"},
    [ZK_SETTING_WITNESS_MEMORY] = {
        .name = "witness-memory", .placeholder = "SIZE", .commands = RUN | WITNESS | FULLPROVE,
        VALUE(bytes, witness_memory), .fallback = ZK_AUTO,
        .help = "stop one that takes more memory; auto is half of zkrig's, up to 4G"},

    [ZK_SETTING_SRS] = {
        .name = "srs", .placeholder = "DIR", .commands = RUN | POOL,
        VALUE(folder, srs), .fallback = ZK_AUTO,
        .help = "the folder that holds Aleo's setup; auto downloads it once, into the user's cache"},
    [ZK_SETTING_SRS_URL] = {
        .name = "srs-url", .placeholder = "URL", .commands = RUN | POOL,
        VALUE(mirror_url, srs_url), .fallback = ZK_AUTO,
        .help = "a mirror to download the setup from; auto is snarkVM's repository"},
    [ZK_SETTING_PRACTICE_SETUP] = {
        .name = "practice-setup", .commands = RUN | POOL,
        VALUE(switch, practice_setup),
        .help = "use a generated setup, with which shares can be forged; both ends must use it"},
    [ZK_SETTING_DEGREE] = {
        .name = "degree", .placeholder = "D", .commands = RUN | POOL | DEMO,
        VALUE(degree, degree), .fallback = "8191",
        .help = "the puzzle's degree, 2^k-1; for run, the highest that the practice setup is made for"},

    [ZK_SETTING_HTTP_PORT] = {
        .name = "http-port", .placeholder = "PORT", .commands = RUN,
        VALUE(count, http_port), .most = UINT16_MAX, .is_live = true,
        .help = "serve the status API on this port; 0 takes any free one"},
    [ZK_SETTING_HTTP_HOST] = {
        .name = "http-host", .placeholder = "HOST", .commands = RUN,
        VALUE(host, http_host), .fallback = ZK_DEFAULT_LISTEN_HOST, .is_live = true,
        .help = "the address to serve it on"},
    [ZK_SETTING_HTTP_ACCESS_TOKEN] = {
        .name = "http-access-token", .placeholder = "TOKEN", .commands = RUN,
        VALUE(token, http_access_token), .is_live = true,
        .help = "what its clients must send as a bearer token"},
    [ZK_SETTING_HTTP_NO_RESTRICTED] = {
        .name = "http-no-restricted", .commands = RUN,
        VALUE(switch, http_no_restricted), .is_live = true,
        .help = "let them pause, resume and stop the worker; needs the token"},

    [ZK_SETTING_PRINT_TIME] = {
        .name = "print-time", .placeholder = "SECONDS", .commands = RUN | POOL | DEMO,
        VALUE(seconds, print_time), .most = DAY, .fallback = "30", .is_live = true,
        .help = "the time between status reports in the log"},
    [ZK_SETTING_LOG_FILE] = {
        .name = "log-file", .letter = 'l', .placeholder = "FILE", .commands = RUN | POOL | DEMO,
        VALUE(path, log_file), .is_live = true,
        .help = "append the log to this file too"},
    [ZK_SETTING_LOG_FORMAT] = {
        .name = "log-format", .placeholder = "FORMAT", .commands = RUN | POOL | DEMO,
        VALUE(choice, log_format), .choices = log_formats, .fallback = "text", .is_live = true,
        .help = "text, or json for one object a line"},
    [ZK_SETTING_NO_COLOR] = {
        .name = "no-color", .commands = RUN | DEMO,
        VALUE(switch, no_color), .is_live = true,
        .help = "use no colour on a terminal, as with the variable NO_COLOR"},
    [ZK_SETTING_VERBOSE] = {
        .name = "verbose", .commands = EVERY_COMMAND,
        VALUE(switch, verbose), .is_live = true,
        .help = "log more detail"},
    [ZK_SETTING_CONFIG] = {
        .name = "config", .letter = 'c', .placeholder = "FILE", .commands = EVERY_COMMAND,
        .scope = ZK_SCOPE_ENVIRONMENT,
        VALUE(path, config),
        .help = "read settings from a YAML file"},
    [ZK_SETTING_DRY_RUN] = {
        .name = "dry-run", .commands = EVERY_COMMAND, .scope = ZK_SCOPE_ENVIRONMENT,
        VALUE(switch, dry_run),
        .help = "check the settings, print those in force and exit"},
    [ZK_SETTING_LIST_DEVICES] = {
        .name = "list-devices", .commands = RUN | NO_COMMAND, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, list_devices),
        .help = "do zkrig devices instead"},
    [ZK_SETTING_BENCHMARK] = {
        .name = "benchmark", .commands = RUN | NO_COMMAND, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, benchmark),
        .help = "do zkrig bench instead"},
    [ZK_SETTING_MAN] = {
        .name = "man", .commands = NO_COMMAND, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, man),
        .help = "print the manual page and exit"},
    [ZK_SETTING_BASH_COMPLETION] = {
        .name = "bash-completion", .commands = NO_COMMAND, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, bash_completion),
        .help = "print the completions for bash and exit"},
    [ZK_SETTING_VERSION] = {
        .name = "version", .letter = 'V', .commands = EVERY_COMMAND | NO_COMMAND, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, version),
        .help = "print the version and exit"},
    [ZK_SETTING_HELP] = {
        .name = "help", .letter = 'h', .commands = EVERY_COMMAND | NO_COMMAND, .scope = ZK_SCOPE_FLAG,
        VALUE(switch, help),
        .help = "print this help and exit"},
};
/* clang-format on */

const zk_setting *zk_setting_named(const char *name, size_t length)
{
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++) {
        const zk_setting *setting = &zk_setting_table[id];
        if (strlen(setting->name) == length && memcmp(setting->name, name, length) == 0) return setting;
    }
    return NULL;
}

zk_short_text zk_setting_variable(const zk_setting *setting)
{
    zk_short_text variable;
    snprintf(variable.text, sizeof variable.text, ZK_VARIABLE_PREFIX "%s", setting->name);
    for (char *at = variable.text; *at; at++) *at = (char)(*at == '-' ? '_' : toupper((unsigned char)*at));
    return variable;
}

zk_word_list zk_setting_owners(const zk_setting *setting)
{
    zk_word_list owners = {0};
    for (zk_command_id id = 0; id < ZK_COMMAND_NONE; id++)
        if (zk_setting_applies(setting, id)) zk_list_add(&owners, zk_commands[id].name);
    return owners;
}
