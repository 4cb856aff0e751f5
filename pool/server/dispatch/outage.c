#include "pool/server/dispatch/outage.h"

#include "core/sys/clock.h"
#include "core/sys/log.h"

#define REMINDER_SECONDS 60
#define CALM_SECONDS 3 /* on a full disk, reads succeed between the writes that fail */

bool zk_outage_note(zk_outage *outage, zk_status status, const char *action, const zk_error *err)
{
    double now = zk_now();
    if (status == ZK_OK) {
        if (!outage->is_on || now < outage->failed_at + CALM_SECONDS) return true;
        zk_log(ZK_LOG_INFO, "the store works again");
        *outage = (zk_outage){0};
        return true;
    }
    if (now >= outage->next_line) {
        zk_log(ZK_LOG_ERROR, "cannot %s for now, and will keep trying: %s", action, err->message);
        outage->next_line = now + REMINDER_SECONDS;
    }
    outage->is_on = true;
    outage->failed_at = now;
    return false;
}
