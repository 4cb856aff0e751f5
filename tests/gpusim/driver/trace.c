/* Appends a line of JSON to GPUSIM_TRACE as each operation ends. */
#include "tests/gpusim/driver/queue.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const kind_names[] = {
    [ZK_SIM_UPLOAD] = "upload", [ZK_SIM_DOWNLOAD] = "download", [ZK_SIM_COPY] = "copy",
    [ZK_SIM_MEMSET] = "memset", [ZK_SIM_KERNEL] = "kernel",     [ZK_SIM_RECORD] = "record",
    [ZK_SIM_WAIT] = "wait",     [ZK_SIM_CALLBACK] = "callback",
};

void zk_sim_trace(const zk_sim_stream *stream, const zk_sim_operation *operation)
{
    const char *path = zk_sim_get_settings()->trace_path;
    if (!path) return;
    zk_sim_text line = {0};
    zk_sim_print(&line, "{\"pid\":%d,\"device\":%u,\"stream\":%u,\"kind\":\"%s\",\"name\":\"%s\"",
                 (int)getpid(), stream->card->index, stream->number, kind_names[operation->kind],
                 operation->name);
    zk_sim_print(&line, ",\"queued\":%" PRIu64 ",\"began\":%" PRIu64 ",\"ended\":%" PRIu64,
                 operation->queued_ns, operation->began_ns, zk_sim_now_ns());
    const uint32_t *grid = operation->launch.grid, *block = operation->launch.block;
    if (operation->kind == ZK_SIM_KERNEL)
        zk_sim_print(&line, ",\"grid\":[%u,%u,%u],\"block\":[%u,%u,%u]", grid[0], grid[1], grid[2], block[0],
                     block[1], block[2]);
    if (operation->transfer.to)
        zk_sim_print(&line, ",\"bytes\":%zu", operation->transfer.width * operation->transfer.height);
    zk_sim_print(&line, "}\n");
    zk_sim_append_file(path, &line);
    free(line.data);
}
