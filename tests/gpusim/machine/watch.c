/* Shows whether accesses coalesce: a warp that uses a part of a line costs memory as much as for all of it.
 */
#include "tests/gpusim/gpusim.h"
#include "tests/gpusim/machine/machine.h"

#include <stdatomic.h>

enum { LINE_BYTES = 128 };

struct zk_sim_line {
    uint64_t block;    /* how many had ended before the last one that used the line */
    uint32_t warps[2]; /* of that block: those that read it, and those that wrote it */
};

static _Atomic uint64_t watched_address, watched_bytes;

void zk_gpusim_watch(uint64_t address, uint64_t bytes)
{
    watched_address = address;
    watched_bytes = bytes;
}

void zk_sim_start_watch(zk_sim_watch *watch)
{
    *watch = (zk_sim_watch){watched_address, watched_bytes, NULL};
    if (watch->bytes > 0)
        watch->lines = zk_sim_alloc(zk_div_ceil(watch->bytes, LINE_BYTES), sizeof *watch->lines);
}

void zk_sim_watch_access(zk_sim_grid *grid, const zk_sim_thread *thread, uint64_t offset, bool writes)
{
    struct zk_sim_line *line = &grid->watch.lines[offset / LINE_BYTES];
    if (line->block != grid->blocks_done) *line = (struct zk_sim_line){.block = grid->blocks_done};
    grid->outcome.watched_lines += !(line->warps[writes] >> thread->warp & 1);
    line->warps[writes] |= 1U << thread->warp;
}
