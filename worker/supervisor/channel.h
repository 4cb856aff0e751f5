/* What passes between a worker and its supervisor. Both are one program, so the layout needs no version. */
#pragma once

#include "core/sys/log.h"
#include "worker/settings/settings.h"
#include "worker/status/report.h"

/* One packet of a SOCK_SEQPACKET socket, cut short after what is used. */
typedef struct {
    enum { ZK_PACKET_LINE, ZK_PACKET_REPORT, ZK_PACKET_EXIT } kind;
    zk_log_level level; /* of a line */
    union {
        char line[ZK_LOG_LINE_BYTES];
        zk_report report;
        zk_error exit_status;
    };
} zk_packet;

typedef struct {
    int socket;
    atomic_bool *is_paused; /* in shared memory */
} zk_channel;

/* The child's whole life. */
_Noreturn void zk_be_worker(zk_channel channel, const zk_settings *settings, const zk_roster *roster);
