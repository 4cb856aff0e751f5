/* The worker's end of the channel. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proofs/groth16/prover.h"
#include "worker/stop.h"
#include "worker/supervisor/channel.h"
#include "worker/work.h"

static zk_channel supervisor;

static bool send_packet(zk_packet *head, const void *content, size_t bytes, int flags)
{
    struct iovec parts[] = {{head, offsetof(zk_packet, line)}, {(void *)content, bytes}};
    const struct msghdr packet = {.msg_iov = parts, .msg_iovlen = ZK_COUNT_OF(parts)};
    ssize_t sent;
    do sent = sendmsg(supervisor.socket, &packet, flags);
    while (sent < 0 && errno == EINTR);
    return sent >= 0;
}

static bool post_line(zk_log_level level, const char *line, int flags)
{
    static zk_packet head = {.kind = ZK_PACKET_LINE};
    head.level = level;
    return send_packet(&head, line, strlen(line) + 1, flags);
}

/* A supervisor whose terminal or pipe is blocked must not stop the work. One line waits for it until the
 * socket's time-out, and those that follow do not wait. */
static void on_line(void *context, zk_log_level level, const char *line)
{
    static unsigned lost;
    (void)context;
    if (lost > 0) {
        char notice[96];
        snprintf(notice, sizeof notice, "%u lines of the log were lost, as nothing was reading it", lost);
        if (post_line(ZK_LOG_WARNING, notice, MSG_DONTWAIT)) lost = 0;
    }
    if (lost > 0 || !post_line(level, line, 0)) lost++;
}

/* Any report makes up for those before it, so only the last is waited for. */
static void on_report(void *context, const zk_report *report, bool is_last)
{
    static zk_packet head = {.kind = ZK_PACKET_REPORT};
    (void)context;
    send_packet(&head, report, zk_report_bytes(report), is_last ? 0 : MSG_DONTWAIT);
}

static zk_status work(zk_rig *rig, zk_error *err)
{
    const zk_settings *settings = rig->settings;
    const zk_work_order order = {
        .links = zk_settings_client(settings),
        .jobs = {settings->key_cache, settings->key_cache_size},
        .seconds = INFINITY,
        .is_paused = supervisor.is_paused,
        .on_report = on_report,
    };
    return zk_work(rig, &order, err);
}

_Noreturn void zk_be_worker(zk_channel channel, const zk_settings *settings, const zk_roster *roster)
{
    static zk_packet last = {.kind = ZK_PACKET_EXIT};
    supervisor = channel;
    setsockopt(channel.socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    zk_stop_install_for_worker();
    zk_log_set_sink(on_line, NULL, ZK_LOG_DEBUG);

    zk_rig rig;
    zk_error err = {0};
    zk_status status = zk_rig_open(&rig, settings, roster, &err);
    /* A folder that is named is a setting, and so is checked before anything is connected to. */
    if (status == ZK_OK)
        status = settings->srs ? zk_rig_with_puzzles(&rig, work, &err) : zk_rig_with_loop(&rig, work, &err);
    err.status = status;
    send_packet(&last, &err, sizeof err, 0);
    const int code = status == ZK_OK ? EXIT_SUCCESS : EXIT_FAILURE; /* in case that packet was lost */

    /* Exit handlers would free what a device's threads still use. */
    if (rig.is_busy || zk_devices_left_work_behind()) _exit(code);
    zk_rig_close(&rig);
    if (zk_gpus_left_threads_behind()) _exit(code);
    exit(code);
}
