/* Jobs through an idle pool with one real worker on the CPU, timed by the client and by the job's record; and
 * through a busy one, by its processor time. */
#include <event2/event.h>
#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/threads.h"
#include "pool/client/api.h"
#include "pool/server/store/store.h"
#include "proofs/groth16/practice.h"
#include "tests/load/stand_in.h"

#define CIRCUIT "load"
#define CLIENTS 128

typedef struct {
    zk_load_pool pool;
    zk_child worker;
    char url[64];
    zk_api *api;
    zk_store *store; /* for the records */
    zk_source key, witness;
    bool is_input; /* which `witness` then is */
    double key_upload_seconds;
} bench;

typedef struct {
    double total, upload, queue;
    zk_job_times spent;
} job_times;

static unsigned ask_http_port(const zk_load_pool *pool)
{
    zk_crowd crowd = {.base = event_base_new(), .pool = pool};
    zk_load_peer peer;
    zk_load_peer_connect(&peer, &crowd, "asker");
    while (!crowd.logins) zk_crowd_turn(&crowd);
    zk_link_free(peer.link);
    event_base_free(crowd.base);
    return crowd.subscription.terms.http_port;
}

static void start_worker(bench *run, const zk_load_place *place, const char *devices, const char *config)
{
    char url[64];
    const zk_credentials *credentials = &run->pool.credentials;
    snprintf(url, sizeof url, "stratum+ssl://127.0.0.1:%u", run->pool.child.stratum_port);
    setenv("XDG_CACHE_HOME", place->folder, 1);
    zk_child_start(&run->worker, place,
                   (const char *[]){"run", "-o", url, "-u", "rig", "-p", credentials->worker_token,
                                    "--tls-fingerprint", credentials->fingerprint, "-d", devices,
                                    config ? "-c" : NULL, config, NULL});
    zk_error err;
    zk_stored_worker listed;
    size_t count = 0;
    for (double deadline = zk_now() + 60; count == 0;
         nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL)) {
        if (zk_now() > deadline) zk_load_die("the worker did not join the pool");
        ZK_MUST(zk_store_list_workers(&listed, &count, 1, run->store, NULL, "", &err));
    }
    zk_stored_worker_destroy(&listed);
}

static void open_file(zk_source *out, const char *folder, const char *name)
{
    zk_error err;
    char path[PATH_MAX];
    ZK_MUST(zk_path_join(path, sizeof path, folder, name, &err));
    ZK_MUST(zk_source_open(out, path, &err));
}

static zk_api *open_api(const bench *run)
{
    zk_error err;
    zk_api *api;
    const zk_credentials *credentials = &run->pool.credentials;
    ZK_MUST(zk_api_new(&api,
                       &(zk_api_settings){.url = run->url,
                                          .token = credentials->client_token,
                                          .fingerprint = credentials->fingerprint},
                       &err));
    return api;
}

static void start_pool_and_worker(bench *run, const zk_load_place *place, const char *devices,
                                  const char *config)
{
    zk_error err;
    *run = (bench){0};
    zk_load_pool_start(&run->pool, place, (const char *[]){NULL});
    zk_store_settings store = zk_store_defaults();
    store.data = run->pool.data;
    ZK_MUST(zk_store_open(&run->store, &store, &err));
    start_worker(run, place, devices, config);

    snprintf(run->url, sizeof run->url, "https://127.0.0.1:%u", ask_http_port(&run->pool));
    run->api = open_api(run);
}

static void begin(bench *run, const zk_load_place *place, const char *circuit, const char *devices)
{
    zk_error err;
    start_pool_and_worker(run, place, devices, NULL);
    open_file(&run->key, circuit, ZK_PRACTICE_ZKEY);
    open_file(&run->witness, circuit, ZK_PRACTICE_WTNS);
    zk_api_circuit registered;
    double start = zk_now();
    ZK_MUST(zk_api_register(&registered, run->api, CIRCUIT, &run->key, &err));
    run->key_upload_seconds = zk_now() - start;
}

static void end(bench *run)
{
    zk_source_close(&run->key);
    zk_source_close(&run->witness);
    zk_api_free(run->api);
    zk_store_close(run->store);
    if (run->worker.pid) zk_child_stop(&run->worker);
    zk_load_pool_stop(&run->pool);
}

/* For the caller to destroy. */
static zk_api_proof order_proof(zk_api *api, const bench *run)
{
    zk_error err;
    zk_api_ticket ticket;
    zk_api_proof proof;
    ZK_MUST(
        zk_api_submit(&ticket, api, &(zk_api_job){CIRCUIT, &run->witness, .is_input = run->is_input}, &err));
    ZK_MUST(zk_api_wait(&proof, api, &ticket, &err));
    return proof;
}

static job_times time_job(bench *run)
{
    zk_error err;
    zk_api_ticket ticket;
    zk_api_proof proof;
    double start = zk_now();
    ZK_MUST(
        zk_api_submit(&ticket, run->api, &(zk_api_job){.circuit = CIRCUIT, .witness = &run->witness}, &err));
    job_times times = {.upload = zk_now() - start};
    ZK_MUST(zk_api_wait(&proof, run->api, &ticket, &err));
    times.total = zk_now() - start;
    zk_api_proof_destroy(&proof);

    zk_store_outcome outcome;
    zk_stored_job job;
    ZK_MUST(zk_store_get_job(&outcome, &job, run->store, ticket.id, NULL, &err));
    if (outcome != ZK_STORE_DONE) zk_load_die("the store has no job %s", ticket.id);
    times.queue = 1e-3 * (double)(job.started_at - job.submitted_at);
    times.spent = job.times;
    zk_stored_job_destroy(&job);
    return times;
}

static void print_split(const char *title, job_times times)
{
    const zk_job_times *spent = &times.spent;
    double rest = times.total - times.upload - times.queue - spent->download_seconds - spent->prove_seconds -
                  spent->check_seconds;
    printf("%s: %.1f ms = upload %.1f + queue %.0f + download %.1f + proving %.1f + checking %.1f + the rest "
           "%.1f\n",
           title, 1e3 * times.total, 1e3 * times.upload, 1e3 * times.queue, 1e3 * spent->download_seconds,
           1e3 * spent->prove_seconds, 1e3 * spent->check_seconds, 1e3 * rest);
}

static double added_seconds(const job_times *times)
{
    return times->total - times->spent.prove_seconds;
}

static int by_added_seconds(const void *left, const void *right)
{
    double difference = added_seconds(left) - added_seconds(right);
    return (difference > 0) - (difference < 0);
}

void zk_load_latency(const zk_load_place *place, const char *circuit, unsigned count)
{
    bench run;
    job_times *jobs = calloc(count, sizeof *jobs);
    if (!jobs) zk_load_die("no memory for %u jobs", count);
    begin(&run, place, circuit, "cpu");
    time_job(&run); /* which fetches the key */
    for (unsigned i = 0; i < count; i++) jobs[i] = time_job(&run);
    qsort(jobs, count, sizeof *jobs, by_added_seconds);
    printf("latency: beyond the worker's proving, %u jobs in turn took %.1f ms at the median, %.1f ms at the "
           "90th "
           "percentile and %.1f ms at most\n",
           count, 1e3 * added_seconds(&jobs[count / 2]), 1e3 * added_seconds(&jobs[count * 9 / 10]),
           1e3 * added_seconds(&jobs[count - 1]));
    print_split("latency: the median job", jobs[count / 2]);
    print_split("latency: the 90th percentile", jobs[count * 9 / 10]);
    end(&run);
    free(jobs);
}

typedef struct {
    const bench *run;
    pthread_barrier_t phase; /* passed once all have connected, and again to start */
    _Atomic long left;
    pthread_t threads[CLIENTS];
} clients;

static void *run_client(void *argument)
{
    clients *all = argument;
    zk_api *api = open_api(all->run);
    zk_api_proof proof = order_proof(api, all->run);
    pthread_barrier_wait(&all->phase);
    pthread_barrier_wait(&all->phase);
    while (all->left-- > 0) {
        zk_api_proof_destroy(&proof);
        proof = order_proof(api, all->run);
    }
    zk_api_proof_destroy(&proof);
    zk_api_free(api);
    return NULL;
}

/* Returns once every client has had a proof, and is waiting to start. */
static void connect_clients(clients *all)
{
    zk_error err;
    pthread_barrier_init(&all->phase, NULL, CLIENTS + 1);
    for (size_t i = 0; i < CLIENTS; i++)
        ZK_MUST(zk_thread_start(&all->threads[i], "client", run_client, all, &err));
    pthread_barrier_wait(&all->phase);
}

/* Gives the seconds that their jobs took. */
static double run_clients(clients *all)
{
    const double began = zk_now();
    pthread_barrier_wait(&all->phase);
    for (size_t i = 0; i < CLIENTS; i++) pthread_join(all->threads[i], NULL);
    return zk_now() - began;
}

static void measure_throughput(const bench *run, const zk_stand_in *rig, unsigned count)
{
    const zk_child *pool = &run->pool.child;
    clients all = {run, .left = count};
    connect_clients(&all);
    double cpu = -zk_child_cpu_seconds(pool), verifying = -zk_child_thread_seconds(pool, "zk-verifier");
    const unsigned downloads = rig->downloads;
    const double seconds = run_clients(&all);
    cpu += zk_child_cpu_seconds(pool);
    verifying += zk_child_thread_seconds(pool, "zk-verifier");
    printf(
        "throughput: %u jobs of %s from %d clients, %.0f a second, %u witnesses downloaded: the pool spends "
        "%.2f ms of CPU a job = verifying %.2f + the rest %.2f\n",
        count, zk_bytes_text(run->witness.size).text, CLIENTS, count / seconds, rig->downloads - downloads,
        1e3 * cpu / count, 1e3 * verifying / count, 1e3 * (cpu - verifying) / count);
}

/* The supervisor's and its worker's, less that of the thread on which a simulated card runs. */
static double rig_cpu_seconds(const zk_child *supervisor)
{
    const zk_child worker = {.pid = zk_child_first_child(supervisor)};
    return zk_child_cpu_seconds(supervisor) + zk_child_cpu_seconds(&worker) -
           zk_child_thread_seconds(&worker, "gpusim-device");
}

void zk_load_rig(const zk_load_place *place, const char *circuit, unsigned count)
{
    bench run;
    begin(&run, place, circuit, "0");
    clients all = {&run, .left = count};
    connect_clients(&all);
    const double before = rig_cpu_seconds(&run.worker), seconds = run_clients(&all);
    printf("rig: %u jobs of %s from %d clients, %.0f a second: the rig spends %.2f ms of the host's CPU a "
           "proof\n",
           count, zk_bytes_text(run.witness.size).text, CLIENTS, count / seconds,
           1e3 * (rig_cpu_seconds(&run.worker) - before) / count);
    end(&run);
}

void zk_load_inputs(const zk_load_place *place, const char *circuit, unsigned count, const char *config)
{
    bench run;
    zk_source generator;
    start_pool_and_worker(&run, place, "auto", config);
    open_file(&run.key, circuit, "circuit.zkey");
    open_file(&generator, circuit, "circuit.wasm");
    open_file(&run.witness, circuit, "input.json");
    run.is_input = true;
    zk_error err;
    zk_api_circuit registered;
    ZK_MUST(config
                ? zk_api_register(&registered, run.api, CIRCUIT, &run.key, &err)
                : zk_api_register_with_generator(&registered, run.api, CIRCUIT, &run.key, &generator, &err));
    zk_source_close(&generator);

    clients all = {&run, .left = count};
    connect_clients(&all);
    const double before = zk_child_cpu_seconds(&run.pool.child), seconds = run_clients(&all);
    printf("inputs: %u jobs from %d clients, through a rig with %s, %.1f a second: the pool spends %.2f ms "
           "of CPU a job\n",
           count, CLIENTS, config ? "a witness program" : "the generator", count / seconds,
           1e3 * (zk_child_cpu_seconds(&run.pool.child) - before) / count);
    end(&run);
}

/* The real worker makes the proof that the stand-in repeats. */
void zk_load_throughput(const zk_load_place *place, const char *circuit, unsigned count)
{
    bench run;
    begin(&run, place, circuit, "cpu");
    zk_api_proof proof = order_proof(run.api, &run);
    zk_child_stop(&run.worker);
    run.worker.pid = 0;

    zk_error err;
    zk_store_outcome outcome;
    zk_stored_circuit stored;
    ZK_MUST(zk_store_get_circuit(&outcome, &stored, run.store, CIRCUIT, ZK_CIRCUIT_BRIEF, &err));
    zk_stand_in rig = {&run.pool, .proof = proof.proof};
    memcpy(rig.key, stored.key, sizeof rig.key);
    zk_stored_circuit_destroy(&stored);
    pthread_t thread;
    ZK_MUST(zk_thread_start(&thread, "stand-in", zk_stand_in_run, &rig, &err));
    measure_throughput(&run, &rig, count);
    rig.must_stop = true;
    pthread_join(thread, NULL);
    zk_api_proof_destroy(&proof);
    end(&run);
}

void zk_load_whole_job(const zk_load_place *place, const char *circuit)
{
    bench run;
    begin(&run, place, circuit, "cpu");
    printf("job: the witness has %s, and the key %s", zk_bytes_text(run.witness.size).text,
           zk_bytes_text(run.key.size).text);
    printf(", which took %.0f ms to hash and upload\n", 1e3 * run.key_upload_seconds);
    print_split("job: the first, which fetches the key", time_job(&run));
    print_split("job: the second", time_job(&run));
    end(&run);
}
