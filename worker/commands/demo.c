/* A pool, a worker and a customer in one process, speaking stratum and HTTP over loopback. */
#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "core/sys/log.h"
#include "pool/server/pool.h"
#include "worker/commands/commands.h"
#include "worker/demo/customer.h"
#include "worker/status/display.h"
#include "worker/status/lines.h"
#include "worker/stop.h"
#include "worker/work.h"

#define DEFAULT_SECONDS 15
#define FIRST_TARGET 4 /* so that even a slow CPU finds a share within seconds */
#define SHARE_SECONDS 2
#define CLOSING_SECONDS 4 /* the last part of the run, by when the rate should be full */
#define OPEN_FOLDERS 8

/* The pool's data and the worker's keys, which go when the demo ends */

static zk_status make_folder(char folder[PATH_MAX], zk_error *err)
{
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = P_tmpdir;
    if (zk_path_join(folder, PATH_MAX, parent, "zkrig-demo-XXXXXX", err) != ZK_OK) return ZK_E_SETTING;
    if (mkdtemp(folder)) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM, "cannot make a temporary folder in %s: %s; set TMPDIR", parent,
                   strerror(errno));
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    if (remove(path) != 0) zk_log(ZK_LOG_WARNING, "cannot remove %s: %s", path, strerror(errno));
    return 0;
}

/* The demo */

static zk_status start_pool(zk_pool **out, const zk_rig *rig, const char *data, zk_error *err)
{
    zk_pool_settings pool = zk_pool_defaults();
    pool.stratum = zk_rig_server_settings(rig);
    pool.stratum.listen.port = 0;
    pool.stratum.first_epoch = 1;
    pool.stratum.first_target = FIRST_TARGET;
    pool.stratum.share_seconds = SHARE_SECONDS;
    pool.store.data = data;
    pool.store.max_attempts = 1; /* so that a job that does not fit ends the demo at once */
    pool.http.listen.port = 0;
    return zk_pool_new(out, rig->loop, &pool, err);
}

typedef struct {
    const zk_settings *settings;
    zk_tally *tally;
    zk_display display;
} audience;

static void on_report(void *context, const zk_report *report, bool is_last)
{
    audience *it = context;
    zk_tally_take(it->tally, report);
    (is_last ? zk_display_end : zk_display_update)(&it->display, it->tally, it->settings);
}

static void print_summary(const zk_tally *tally, const zk_customer *customer, const zk_rig *rig)
{
    const zk_rates *attempts = &tally->pace.attempts;
    const zk_client_totals *shares = &tally->now.shares;
    puts("\nWorked for a built-in pool.");
    for (size_t i = 0; i < rig->devices->count; i++) {
        const zk_device_info *device = zk_device_describe(rig->devices->workers[i]);
        printf("  Device    %s: %s (%s)\n", device->id, device->name, device->tier);
    }
    printf("Proved Groth16 jobs of 2^%d constraints, with an insecure practice key.\n", ZK_CUSTOMER_LOG_N);
    printf("  Proofs    %u sent over HTTP and verified on their return\n", customer->verified);
    if (customer->verified)
        printf("  Time      %.0f ms from job to proof, at best\n", 1e3 * customer->best_seconds);
    printf("Mined between them for %.1f s at degree %" PRIu64 ", with a practice setup.\n",
           attempts->latest.time - attempts->first.time, rig->settings->degree);
    printf("  Rate      %s attempts/s overall", zk_rate_text(zk_rates_overall(attempts)).text);
    if (tally->now.is_warming_up)
        puts(", still warming up: a longer --seconds shows the full rate");
    else
        printf(", %s at the end\n", zk_rate_text(zk_rates_recent(attempts, CLOSING_SECONDS)).text);
    printf("  Shares    %" PRIu64 " accepted, %" PRIu64 " stale, %" PRIu64 " rejected\n", shares->accepted,
           shares->stale, shares->rejected);
    printf("  Credited  %s attempts/s, as the pool estimates it from those shares\n",
           zk_rate_text(zk_credited_rate(tally)).text);
}

static zk_status judge(const zk_tally *tally, const zk_pool_totals *pool, zk_error *err)
{
    uint64_t invalid = pool->stratum.invalid + pool->bad_proofs + tally->all.wrong;
    if (invalid)
        return zk_fail(err, ZK_E_DEVICE, "%" PRIu64 " shares or proofs were invalid: run zkrig selftest",
                       invalid);
    if (!tally->now.shares.accepted && !zk_stop_requested())
        return zk_fail(err, ZK_E_TIMEOUT, "no share was accepted in time: give it longer with --seconds");
    return ZK_OK;
}

static zk_status work_for(const zk_pool *pool, zk_rig *rig, const char *key_cache, zk_tally *tally,
                          zk_error *err)
{
    const double seconds = rig->settings->seconds > 0 ? rig->settings->seconds : DEFAULT_SECONDS;
    zk_customer customer = {zk_pool_http_endpoint(pool), rig->devices->host, .seconds = seconds / 2};
    zk_client_settings links = zk_client_defaults();
    links.pools[links.pool_count++] = (zk_upstream){zk_pool_stratum_endpoint(pool), .user = "demo"};
    audience watching = {rig->settings, .tally = tally};
    const zk_work_order order = {
        .links = links,
        .jobs = {.key_cache = key_cache, .key_cache_bytes = UINT64_MAX},
        .seconds = seconds,
        .is_awaited = &customer.is_waiting,
        .on_report = on_report,
        .context = &watching,
    };
    zk_log(ZK_LOG_INFO, "proving jobs, and mining between them, for %g s", seconds);
    zk_status status = zk_customer_start(&customer, err);
    if (status != ZK_OK) return status;

    status = zk_work(rig, &order, err);
    const zk_status customers = zk_customer_dismiss(&customer, status == ZK_OK ? err : NULL);
    if (status != ZK_OK || customers != ZK_OK) return status != ZK_OK ? status : customers;
    print_summary(tally, &customer, rig);
    const zk_pool_totals totals = zk_pool_get_totals(pool);
    status = judge(tally, &totals, err);
    if (status == ZK_OK)
        puts("Next, try zkrig bench, zkrig pool --help, or zkrig run --help to join a pool.");
    return status;
}

static zk_status serve_and_work(zk_rig *rig, zk_error *err)
{
    char folder[PATH_MAX], data[PATH_MAX], key_cache[PATH_MAX];
    zk_status status = make_folder(folder, err);
    if (status != ZK_OK) return status;
    zk_pool *pool = NULL;
    zk_tally *tally = NULL;
    status = zk_path_join(data, sizeof data, folder, "pool", err);
    if (status == ZK_OK) status = zk_path_join(key_cache, sizeof key_cache, folder, "worker", err);
    if (status == ZK_OK) status = start_pool(&pool, rig, data, err);
    if (status == ZK_OK) status = zk_tally_new(&tally, rig->settings, err);
    if (status == ZK_OK) status = work_for(pool, rig, key_cache, tally, err);
    free(tally);
    zk_pool_free(pool);
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    return status;
}

zk_status zk_command_demo(zk_rig *rig, zk_error *err)
{
    return zk_rig_with_puzzles(rig, serve_and_work, err);
}
