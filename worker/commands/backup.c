/* zkrig backup and zkrig restore. */
#include "pool/server/store/backup.h"

#include <inttypes.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "worker/commands/commands.h"
#include "worker/stop.h"

static zk_backup_order order_of(const zk_settings *settings)
{
    return (zk_backup_order){settings->data, settings->store, settings->files[0], {zk_stop_callback, NULL}};
}

zk_status zk_command_backup(const zk_settings *settings, zk_error *err)
{
    zk_stop_install();
    const zk_backup_order order = order_of(settings);
    zk_backup_size size;
    const zk_status status = zk_backup_make(&size, &order, err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_INFO, "backed up %s as %s: %s in %" PRIu64 " files", order.data, order.backup,
               zk_bytes_text(size.bytes).text, size.files);
    return status;
}

zk_status zk_command_restore(const zk_settings *settings, zk_error *err)
{
    zk_stop_install();
    const zk_backup_order order = order_of(settings);
    zk_backup_size size;
    const zk_status status = zk_backup_restore(&size, &order, err);
    if (status == ZK_OK)
        zk_log(ZK_LOG_INFO,
               "restored %s into %s: %s in %" PRIu64 " files; start zkrig pool with the same --data%s",
               order.backup, order.data, zk_bytes_text(size.bytes).text, size.files,
               order.url ? " and --store" : "");
    return status;
}
