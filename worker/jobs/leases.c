#include "worker/jobs/leases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/file.h"
#include "core/sys/log.h"
#include "worker/jobs/child.h"
#include "worker/jobs/identity.h"
#include "worker/jobs/offers.h"
#include "worker/jobs/removals.h"
#include "worker/jobs/threads.h"

#define MOST_LINES_A_SECOND 20 /* on accepted proofs; the rest are for debugging */
#define KEEP_SECONDS 600       /* a job that waits, or a proof, that has no lease */
#define RESUMING_SECONDS 0.5   /* between the first and the last lease that a new link brings */

#define PROGRAM_JOBS_PER_DEVICE 2

#define DESCRIPTORS_PER_JOB 2 /* its witness, and its key if no other job has that */
#define OTHER_DESCRIPTORS 256 /* for the fetchers, the cards' driver, the links and witness programs */

struct zk_rig_leases {
    zk_rig *rig;
    zk_rig_leases_settings settings;
    zk_job_progress *progress;
    zk_device_report *devices;
    zk_client *client;
    zk_job_resources resources;
    zk_job_threads *threads; /* with the key cache, from the first time that a pool has jobs */
    zk_offers offers;
    zk_removals removals;
    zk_error failure;
    int identity_file;
    char usual_key_cache[PATH_MAX];

    zk_pool_access http;
    TAILQ_HEAD(, zk_rig_job) jobs; /* oldest first */
    double displaced_at;           /* when the work of an earlier link makes way for new; or INFINITY */
    bool is_stopping;
    double lines_since;
    unsigned lines;
};

/* Jobs */

static zk_rig_job *find(const zk_rig_leases *leases, const char *lease)
{
    zk_rig_job *job = TAILQ_FIRST(&leases->jobs);
    while (job && strcmp(job->lease.text, lease) != 0) job = TAILQ_NEXT(job, of_all);
    return job;
}

static bool is_in_use(void *context, const zk_key_hash *hash)
{
    const zk_rig_leases *leases = context;
    for (const zk_rig_job *job = TAILQ_FIRST(&leases->jobs); job; job = TAILQ_NEXT(job, of_all))
        if (job->ended_at == 0 &&
            (zk_key_hash_equal(&job->key, hash) || zk_key_hash_equal(&job->generator, hash)))
            return true;
    return false;
}

static void free_job(zk_rig_leases *leases, zk_rig_job *job)
{
    TAILQ_REMOVE(&leases->jobs, job, of_all);
    zk_secret_free(&job->attached);
    free(job->result.proof);
    free(job->result.signals);
    free(job);
}

/* One that a thread still has is freed when that gives it back. */
static void drop(zk_rig_leases *leases, zk_rig_job *job)
{
    job->lease = (zk_lease_id){0};
    atomic_store(&job->is_cancelled, true);
    if (job->ended_at > 0) free_job(leases, job);
}

static void return_lease(zk_rig_leases *leases, const char *lease, const char *reason)
{
    zk_client_fail(leases->client, &(zk_jobs_failure){lease, ZK_FAULT_RETURNED, reason});
    leases->progress->returned++;
}

static void report(const zk_rig_leases *leases, const zk_rig_job *job)
{
    const zk_jobs_result result = {
        .lease = job->lease.text,
        .proof = job->result.proof,
        .signals = job->result.signals,
        .device = job->result.device_id,
        .download_seconds = job->download_seconds,
        .witness_seconds = job->witness_seconds,
        .prove_seconds = job->prove_seconds,
    };
    zk_client_report(leases->client, &result);
}

static void report_failure(const zk_rig_leases *leases, const zk_rig_job *job)
{
    static const char *const verdicts[] = {
        [ZK_FAULT_WORKER] = "failed on this rig", [ZK_FAULT_WITNESS] = "has a bad witness",
        [ZK_FAULT_KEY] = "has a damaged key",     [ZK_FAULT_UNABLE] = "is declined",
        [ZK_FAULT_NO_KEY] = "failed on this rig", [ZK_FAULT_PROGRAM] = "failed on this rig",
    };
    zk_log(ZK_LOG_WARNING, "job %s of %s %s: %s", job->id, job->circuit, verdicts[job->fault],
           job->error.message);
    zk_client_fail(leases->client, &(zk_jobs_failure){job->lease.text, job->fault, job->error.message});
    leases->progress->failed++;
}

/* The offer goes first, so that the pool chooses the next job by what is true now. */
static void on_done(void *context, zk_rig_job *job)
{
    zk_rig_leases *leases = context;
    job->ended_at = zk_now();
    job->keep_until = job->ended_at + KEEP_SECONDS;
    zk_offers_check_after(&leases->offers, job);
    const bool is_leased = job->lease.text[0], is_proved = job->error.status == ZK_OK;
    if (is_leased && is_proved) report(leases, job);
    if (is_leased && !is_proved) report_failure(leases, job);
    if (!is_proved || atomic_load(&job->is_cancelled)) free_job(leases, job);
}

/* What the pool says */

/* The limit of 1 also keeps a core from a handler such as systemd-coredump. */
static void keep_witnesses_from_core_dumps(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) != 0) return;
    limit.rlim_cur = zk_min(limit.rlim_max, 1);
    setrlimit(RLIMIT_CORE, &limit);
}

/* Gives how many jobs then have room. With enough for the most that a pool leases, the limit caps nothing. */
static size_t make_room_for_descriptors(void)
{
    const uint64_t wanted = OTHER_DESCRIPTORS + DESCRIPTORS_PER_JOB * ZK_JOBS_MAX_LEASES;
    const uint64_t limit = zk_child_raise_parent_file_limit(wanted);
    if (limit >= wanted) return SIZE_MAX;
    const size_t jobs = zk_max((limit - zk_min(limit, OTHER_DESCRIPTORS)) / DESCRIPTORS_PER_JOB, 1);
    zk_log(ZK_LOG_DEBUG, "the hard limit on open files leaves room for batches of %zu jobs in all", jobs);
    return jobs;
}

static zk_status prepare_for_inputs(zk_rig_leases *leases, const char *key_cache, zk_error *err)
{
    const zk_system *system;
    const zk_status status = zk_system_find(&system, NULL, err);
    if (status != ZK_OK) return status;
    leases->removals.system = system;
    zk_offers *offers = &leases->offers;
    offers->format_count = system->inputs->list_generator_formats(offers->formats);
    for (size_t i = 0; i < offers->format_count; i++)
        zk_log(ZK_LOG_DEBUG, "this rig runs witness generators of the format %s", offers->formats[i]);

    zk_job_resources *resources = &leases->resources;
    const zk_settings *settings = resources->settings;
    resources->generating = (zk_generator_settings){
        .executor = leases->rig->devices->executor,
        .cache_folder = key_cache,
        .seconds = settings->witness_seconds,
        .memory = zk_settings_witness_memory(settings, resources->memory->limit),
    };
    zk_semaphore_init(&resources->program_jobs, PROGRAM_JOBS_PER_DEVICE * leases->rig->devices->count);
    return ZK_OK;
}

static zk_status prepare_for_jobs(zk_rig_leases *leases, zk_error *err)
{
    const zk_rig_leases_settings *settings = &leases->settings;
    char cache[PATH_MAX], *usual = leases->usual_key_cache;
    zk_status status = ZK_OK;
    if (!settings->key_cache) status = zk_cache_folder(cache, sizeof cache, err);
    if (!settings->key_cache && status == ZK_OK)
        status = zk_path_join(usual, sizeof leases->usual_key_cache, cache, "keys", err);
    const char *folder = settings->key_cache ? settings->key_cache : usual;
    if (status == ZK_OK)
        status = zk_key_cache_new(&leases->resources.keys, folder, settings->key_cache_bytes, err);
    if (status != ZK_OK) {
        zk_error_context(err, "name a folder for keys with --key-cache");
        return status;
    }
    if (zk_identity_take(&leases->offers.identity, &leases->identity_file, folder, err) != ZK_OK)
        return ZK_E_SYSTEM;
    status = zk_fetchers_new(&leases->resources.fetchers, ZK_DOWNLOAD_PATIENCE_SECONDS, err);
    if (status == ZK_OK) status = prepare_for_inputs(leases, folder, err);
    if (status != ZK_OK) return status;
    keep_witnesses_from_core_dumps();
    leases->offers.cache = leases->resources.keys;
    leases->offers.most_jobs = make_room_for_descriptors();
    const zk_job_threads_settings threads = {
        .resources = &leases->resources,
        .most = zk_offers_most_jobs(&leases->offers),
        .done = on_done,
        .context = leases,
    };
    return zk_job_threads_new(&leases->threads, leases->rig->loop, &threads, err);
}

static void on_opened(void *context, const zk_pool_access *http, bool has_puzzle)
{
    zk_rig_leases *leases = context;
    if (leases->failure.status != ZK_OK ||
        (!leases->threads && prepare_for_jobs(leases, &leases->failure) != ZK_OK))
        return;
    leases->http = *http;
    leases->progress->are_expected = leases->progress->are_open = true;
    leases->progress->are_all = !has_puzzle;
    zk_offers_send(&leases->offers);
}

/* Data can be fetched only under a lease that stands. */
static bool can_go_on(const zk_rig_job *job, const zk_jobs_lease *lease)
{
    return strcmp(job->id, lease->job) == 0 && memcmp(job->key.bytes, lease->key, sizeof lease->key) == 0 &&
           (atomic_load(&job->has_data) || strcmp(job->first_lease.text, lease->lease) == 0);
}

/* Gives the job of an earlier link that the lease is for. If there is none, the devices are needed. */
static zk_rig_job *adopt(zk_rig_leases *leases, const zk_jobs_lease *lease)
{
    for (zk_rig_job *job = TAILQ_FIRST(&leases->jobs); job; job = TAILQ_NEXT(job, of_all))
        if (!job->lease.text[0] && !atomic_load(&job->is_cancelled) && can_go_on(job, lease)) return job;
    leases->displaced_at = fmin(leases->displaced_at, zk_now() + RESUMING_SECONDS);
    return NULL;
}

static zk_rig_job *begin(zk_rig_leases *leases, const zk_jobs_lease *lease, const zk_system *system)
{
    zk_rig_job *job = malloc(sizeof *job);
    if (!job) return NULL;
    *job = (zk_rig_job){.http = leases->http,
                        system,
                        .key_bytes = lease->key_bytes,
                        lease->data_bytes,
                        lease->is_input,
                        ZK_NO_SECRET};
    if (lease->is_input &&
        !zk_witness_programs_find(&leases->rig->settings->witness_programs, lease->circuit)) {
        memcpy(job->generator.bytes, lease->generator, sizeof job->generator.bytes);
        job->generator_bytes = lease->generator_bytes;
    }
    /* Without the memory now, it is downloaded once there is some. A witness program cannot read a copy. */
    if (lease->data && (!lease->is_input || job->generator_bytes > 0))
        job->has_data = zk_secret_copy(&job->attached, leases->resources.memory, lease->data,
                                       lease->data_bytes, NULL) == ZK_OK;
    snprintf(job->id, sizeof job->id, "%s", lease->job);
    snprintf(job->circuit, sizeof job->circuit, "%s", lease->circuit);
    snprintf(job->first_lease.text, sizeof job->first_lease.text, "%s", lease->lease);
    memcpy(job->key.bytes, lease->key, sizeof job->key.bytes);
    job->lease = job->first_lease;
    TAILQ_INSERT_TAIL(&leases->jobs, job, of_all);
    zk_job_threads_give(leases->threads, job);
    zk_log(ZK_LOG_DEBUG, "job %s of %s has begun", job->id, job->circuit);
    return job;
}

static void on_lease(void *context, const zk_jobs_lease *lease)
{
    zk_rig_leases *leases = context;
    leases->progress->benched_until = 0;
    if (leases->is_stopping || !leases->threads) {
        return_lease(leases, lease->lease, "the worker is stopping");
        return;
    }
    const zk_system *system;
    zk_error refusal;
    if (zk_system_find(&system, lease->system, &refusal) != ZK_OK ||
        (lease->is_input && zk_system_check_inputs(system, &refusal) != ZK_OK)) {
        zk_log(ZK_LOG_WARNING, "job %s of %s is declined: %s", lease->job, lease->circuit, refusal.message);
        zk_client_fail(leases->client, &(zk_jobs_failure){lease->lease, ZK_FAULT_UNABLE, refusal.message});
        leases->progress->failed++;
        return;
    }
    zk_rig_job *job = adopt(leases, lease);
    if (job) {
        zk_log(ZK_LOG_INFO, "job %s of %s is ours again, and its work was kept", job->id, job->circuit);
        snprintf(job->lease.text, sizeof job->lease.text, "%s", lease->lease);
        if (job->ended_at > 0) report(leases, job);
    } else if (!begin(leases, lease, system)) {
        return_lease(leases, lease->lease, "the worker has no memory left");
    }
}

static void on_cancel(void *context, const char *lease, const char *reason)
{
    zk_rig_leases *leases = context;
    zk_rig_job *job = find(leases, lease);
    if (!job) return;
    zk_log(ZK_LOG_INFO, "job %s of %s is withdrawn: %s", job->id, job->circuit, reason);
    leases->progress->withdrawn++;
    drop(leases, job);
}

static void on_recall(void *context, const char *lease)
{
    zk_rig_leases *leases = context;
    zk_rig_job *job = find(leases, lease);
    if (!job || atomic_load(&job->has_begun)) return;
    zk_log(ZK_LOG_DEBUG, "job %s of %s goes back, for a worker that is idle", job->id, job->circuit);
    return_lease(leases, lease, "it was recalled");
    drop(leases, job);
}

static zk_log_level level_of_acceptance(zk_rig_leases *leases)
{
    const double now = zk_now();
    if (now >= leases->lines_since + 1) {
        leases->lines_since = now;
        leases->lines = 0;
    }
    return leases->lines++ < MOST_LINES_A_SECOND ? ZK_LOG_INFO : ZK_LOG_DEBUG;
}

static void on_answer(void *context, const char *lease, zk_answer answer, const char *refusal)
{
    zk_rig_leases *leases = context;
    zk_rig_job *job = find(leases, lease);
    if (!job) return;
    for (size_t i = 0; i < leases->rig->devices->count; i++)
        if (strcmp(leases->devices[i].id, job->result.device_id) == 0)
            zk_answers_count(&leases->devices[i].counts.proofs, answer);
    leases->progress->accepted += answer == ZK_ANSWER_ACCEPTED;
    leases->progress->withdrawn += answer == ZK_ANSWER_STALE;
    leases->progress->rejected += answer == ZK_ANSWER_REJECTED;
    if (answer == ZK_ANSWER_ACCEPTED)
        zk_log(level_of_acceptance(leases), "job %s of %s: proved on %s in %.3g s, and accepted", job->id,
               job->circuit, job->result.device_id, job->prove_seconds);
    else
        zk_log(answer == ZK_ANSWER_STALE ? ZK_LOG_INFO : ZK_LOG_WARNING, "job %s of %s: proof refused: %s",
               job->id, job->circuit, refusal);
    free_job(leases, job);
}

static void on_bench(void *context, double seconds)
{
    ((zk_rig_leases *)context)->progress->benched_until = zk_now() + seconds;
}

static void on_credit(void *context, const zk_jobs_credit *credit)
{
    zk_job_credit *shown = &((zk_rig_leases *)context)->progress->credit;
    *shown = (zk_job_credit){.is_known = true, .jobs = credit->jobs, .work = credit->work};
    zk_escape(shown->owner, sizeof shown->owner, credit->owner, strlen(credit->owner));
}

static void on_forget(void *context, const uint8_t sha256[ZK_SHA256_BYTES])
{
    zk_removals_add(&((zk_rig_leases *)context)->removals, sha256);
}

static void on_closed(void *context)
{
    zk_rig_leases *leases = context;
    if (!leases->is_stopping) leases->progress->are_open = false; /* the last status tells of the work */
    leases->displaced_at = INFINITY;
    for (zk_rig_job *job = TAILQ_FIRST(&leases->jobs); job; job = TAILQ_NEXT(job, of_all)) {
        if (job->lease.text[0]) job->keep_until = zk_now() + KEEP_SECONDS;
        job->lease = (zk_lease_id){0};
    }
}

const zk_job_callbacks zk_rig_leases_callbacks = {on_opened, on_lease,  on_cancel, on_recall, on_answer,
                                                  on_bench,  on_credit, on_forget, on_closed};

/* Starting and stopping */

zk_status zk_rig_leases_new(zk_rig_leases **out, zk_rig *rig, zk_provers *provers, zk_generators *generators,
                            zk_report *report, const zk_rig_leases_settings *settings, zk_error *err)
{
    zk_rig_leases *leases = *out = malloc(sizeof *leases);
    if (!leases) return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of proof jobs");
    *leases =
        (zk_rig_leases){rig,
                        *settings,
                        &report->jobs,
                        report->devices,
                        .resources = {rig->settings, &rig->devices->memory, .provers = provers, generators},
                        .offers.rig = rig,
                        .removals = {&leases->resources, .is_in_use = is_in_use, leases},
                        .identity_file = -1,
                        .displaced_at = INFINITY};
    TAILQ_INIT(&leases->jobs);
    zk_admission_init(&leases->resources.admission);
    return ZK_OK;
}

void zk_rig_leases_serve(zk_rig_leases *leases, zk_client *client)
{
    leases->client = leases->offers.client = client;
}

/* With every device at rest or out, they would wait here while other rigs are idle. */
static void return_waiting_leases(zk_rig_leases *leases)
{
    for (zk_rig_job *job = TAILQ_FIRST(&leases->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, of_all);
        if (!job->lease.text[0] || job->ended_at > 0 || atomic_load(&job->has_begun)) continue;
        return_lease(leases, job->lease.text, "no device can take it now");
        drop(leases, job);
    }
}

/* For a job that has no lease. */
static bool is_worth_keeping(const zk_rig_leases *leases, const zk_rig_job *job, double now)
{
    if (job->ended_at > 0) return now < job->keep_until;
    return now < leases->displaced_at && (atomic_load(&job->has_begun) || now < job->keep_until);
}

zk_status zk_rig_leases_check(zk_rig_leases *leases, zk_error *err)
{
    const double now = zk_now();
    size_t held = 0;
    for (zk_rig_job *job = TAILQ_FIRST(&leases->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, of_all);
        if (job->lease.text[0])
            held++;
        else if (!is_worth_keeping(leases, job, now))
            drop(leases, job);
    }
    if (now >= leases->displaced_at) leases->displaced_at = INFINITY;
    leases->progress->in_hand = held;
    if (leases->failure.status != ZK_OK)
        return zk_fail(err, leases->failure.status, "%s", leases->failure.message);
    if (!leases->is_stopping && zk_removals_advance(&leases->removals))
        zk_offers_check_cache(&leases->offers);
    if (leases->progress->are_open && !leases->is_stopping) zk_offers_check_devices(&leases->offers);
    if (leases->offers.device_count == 0) return_waiting_leases(leases);
    return ZK_OK;
}

void zk_rig_leases_stop(zk_rig_leases *leases)
{
    leases->is_stopping = true;
    if (!leases->threads) return;
    zk_offers_withdraw(&leases->offers);
    zk_job_threads_collect(leases->threads);
    for (zk_rig_job *job = TAILQ_FIRST(&leases->jobs); job; job = TAILQ_NEXT(job, of_all)) {
        if (job->ended_at > 0) continue;
        if (job->lease.text[0]) return_lease(leases, job->lease.text, "the worker is stopping");
        job->lease = (zk_lease_id){0};
        atomic_store(&job->is_cancelled, true);
    }
}

bool zk_rig_leases_free(zk_rig_leases *leases, double seconds)
{
    if (!leases) return true;
    if (!zk_job_threads_free(leases->threads, seconds) || !zk_removals_finish(&leases->removals, seconds))
        return false;
    for (zk_rig_job *job = TAILQ_FIRST(&leases->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, of_all);
        free_job(leases, job);
    }
    while (zk_provers_shed(leases->resources.provers)) continue; /* they hold keys of the cache */
    zk_fetchers_free(leases->resources.fetchers);
    zk_key_cache_free(leases->resources.keys);
    if (leases->identity_file >= 0) close(leases->identity_file);
    zk_admission_destroy(&leases->resources.admission);
    free(leases);
    return true;
}
