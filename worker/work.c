#include "worker/work.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/clock.h"
#include "worker/health.h"
#include "worker/stop.h"

#define DRAIN_SECONDS 2 /* for the steps that are queued at a stop */

typedef struct {
    zk_rig *rig;
    const zk_work_order *order;
    zk_provers *provers;
    zk_generators *generators;
    zk_rig_leases *leases;
    zk_mining *mining;
    zk_client *client;
    zk_health health;
    bool is_served; /* a pool has given work, and it is still worth doing */
    bool is_stopping, has_hung_up;
    zk_report report;
} shift;

/* The link */

static void explain_idling(shift *work)
{
    zk_client_status *link = &work->report.link;
    zk_client_get_status(link, work->client);
    const char *doing = link->state >= ZK_CLIENT_AWAITING_WORK ? "waiting for a job from"
                        : link->cause[0]                       ? "no link to"
                                                               : "connecting to";
    const bool has_cause = link->state < ZK_CLIENT_AWAITING_WORK && link->cause[0];
    snprintf(work->report.idle, sizeof work->report.idle, "%s %.80s%s%.140s", doing,
             zk_endpoint_format(&link->pool).text, has_cause ? ": " : "", has_cause ? link->cause : "");
}

static void on_link_up(void *context)
{
    shift *work = context;
    zk_job_progress *jobs = &work->report.jobs;
    if (!jobs->are_open) jobs->are_expected = jobs->are_all = false;
    jobs->benched_until = 0; /* each link is told these two anew */
    jobs->credit = (zk_job_credit){0};
    work->is_served = true;
    zk_mining_pause(work->mining);
    explain_idling(work); /* which also reads the link's status */
    zk_mining_set_proxy(work->mining, &work->order->links.pools[work->report.link.pool_index].proxy);
}

static void on_outage(void *context)
{
    shift *work = context;
    if (work->is_stopping) return;
    work->is_served = false;
    zk_mining_pause(work->mining);
}

/* A puzzle that is being mined is mined on, since the pool may be back in time for its shares. */
static void on_link_down(void *context, const char *cause)
{
    (void)cause;
    if (((shift *)context)->report.idle[0]) on_outage(context);
}

static void on_target(void *context, uint64_t target)
{
    zk_mining_set_target(((const shift *)context)->mining, target);
}

static void on_puzzle(void *context, const zk_aleo_challenge *challenge, const zk_aleo_address *address)
{
    shift *work = context;
    if (work->rig->settings->algo != ZK_ALGO_GROTH16)
        zk_mining_set_job(work->mining, challenge, address);
    else if (!work->report.jobs.are_open)
        snprintf(work->report.idle, sizeof work->report.idle,
                 "the pool has only puzzles, and --algo is groth16");
    else
        work->report.jobs.are_all = true;
}

static void on_answer(void *context, const zk_share_answer *share)
{
    zk_report *report = &((shift *)context)->report;
    zk_answers_count(&report->devices[share->origin].counts.shares, share->answer);
    if (share->answer == ZK_ANSWER_ACCEPTED) report->best_share = zk_max(report->best_share, share->reached);
}

static zk_status start_client(shift *work, zk_error *err)
{
    const zk_client_callbacks callbacks = {
        .link_up = on_link_up,
        .target = on_target,
        .job = on_puzzle,
        .link_down = on_link_down,
        .outage = on_outage,
        .answered = on_answer,
        .context = work,
        .jobs = work->rig->settings->algo == ZK_ALGO_ALEO ? (zk_job_callbacks){0} : zk_rig_leases_callbacks,
        .jobs_context = work->leases,
    };
    zk_status status = zk_client_new(&work->client, work->rig->loop, &work->order->links, &callbacks, err);
    zk_rig_leases_serve(work->leases, work->client);
    zk_mining_serve(work->mining, work->client);
    return status;
}

/* Reports */

/* Until the pool says what it has, a user that is no address can only be there for proof jobs. */
static bool expects_only_jobs(const shift *work)
{
    const zk_algo algo = work->rig->settings->algo;
    if (algo != ZK_ALGO_ANY) return algo == ZK_ALGO_GROTH16;
    const char *user = work->order->links.pools[0].user;
    zk_aleo_address address;
    return zk_aleo_address_parse(&address, zk_excerpt(user, strcspn(user, ".")).text, NULL) != ZK_OK;
}

static void read_link(shift *work)
{
    work->report.shares = zk_client_get_totals(work->client);
    if (work->is_stopping) return; /* the last report tells of the work, not of the hanging up */
    zk_client_get_status(&work->report.link, work->client);
    if (!work->is_served) explain_idling(work);
}

static zk_status take_stock(shift *work, zk_error *err)
{
    const atomic_bool *is_paused = work->order->is_paused;
    read_link(work);
    zk_status status = zk_mining_check(work->mining, err);
    if (status == ZK_OK) status = zk_rig_leases_check(work->leases, err);
    if (status == ZK_OK) status = zk_health_check(&work->health, is_paused && atomic_load(is_paused), err);
    return status;
}

static void send_report(shift *work, bool is_last)
{
    work->report.made_at = zk_now();
    work->order->on_report(work->order->context, &work->report, is_last);
}

/* The work's life */

static zk_status start(shift *work, zk_error *err)
{
    zk_rig *rig = work->rig;
    zk_report *report = &work->report;
    report->jobs.are_expected = report->jobs.are_all = expects_only_jobs(work);
    zk_health_list_devices(report, rig);

    const zk_prover_settings proving = {.request = zk_settings_request(rig->settings)};
    zk_status status = zk_provers_new(&work->provers, rig->devices, &proving, err);
    if (status == ZK_OK) status = zk_generators_new(&work->generators, err);
    if (status == ZK_OK)
        status = zk_rig_leases_new(&work->leases, rig, work->provers, work->generators, report,
                                   &work->order->jobs, err);
    if (status == ZK_OK)
        status = zk_mining_new(&work->mining, rig, work->provers, work->generators, report, err);
    work->health = (zk_health){.rig = rig, .mining = work->mining, .report = report};
    if (status == ZK_OK) status = zk_health_start(&work->health, err);
    return status == ZK_OK ? start_client(work, err) : status;
}

static zk_status keep_working(shift *work, zk_error *err)
{
    const double end = zk_now() + work->order->seconds;
    const atomic_bool *is_awaited = work->order->is_awaited;
    for (;;) {
        const zk_status status = take_stock(work, err);
        send_report(work, false);
        const bool is_late = zk_now() >= end, is_over = is_late && !(is_awaited && atomic_load(is_awaited));
        if (status != ZK_OK || is_over || zk_stop_requested()) return status;
        zk_loop_turn(work->rig->loop, is_late ? INFINITY : end);
    }
}

static void on_hung_up(void *context)
{
    ((shift *)context)->has_hung_up = true;
}

/* The devices stop first, but the shares and proofs in flight still get their answers. */
static void wind_down(shift *work)
{
    const bool was_up = work->report.shares.is_up;
    work->is_stopping = true;
    zk_rig_leases_stop(work->leases);
    zk_mining_stop(work->mining);
    zk_client_stop(work->client, on_hung_up, work);
    while (!work->has_hung_up) zk_loop_turn(work->rig->loop, INFINITY);
    read_link(work);
    work->report.shares.is_up = was_up;
    zk_rig_leases_check(work->leases, NULL);
    send_report(work, true);
}

zk_status zk_work(zk_rig *rig, const zk_work_order *order, zk_error *err)
{
    shift *work = calloc(1, sizeof *work);
    if (!work) return zk_fail(err, ZK_E_NOMEM, "no memory to keep track of the work");
    work->rig = rig;
    work->order = order;
    zk_status status = start(work, err);
    if (status == ZK_OK) {
        status = keep_working(work, err);
        wind_down(work);
    }
    zk_health_stop(&work->health);
    rig->is_busy =
        !zk_mining_free(work->mining, DRAIN_SECONDS) || !zk_rig_leases_free(work->leases, DRAIN_SECONDS);
    if (!rig->is_busy) {
        zk_generators_free(work->generators);
        rig->is_busy = !zk_provers_free(work->provers);
    }
    zk_client_free(work->client);
    free(work);
    return status;
}
