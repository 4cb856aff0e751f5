#include "core/sys/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/sys/cgroup.h"
#include "core/sys/text.h"

#define MIB ((uint64_t)1 << 20)
#define ALIGNMENT 64
#define HUGE_PAGE (2 * MIB)

/* Large blocks are mapped, so that freeing one gives it back to the system as well as to the budget.
 * AddressSanitizer guards only what comes from malloc. */
#ifdef __SANITIZE_ADDRESS__
#define MAPPED_FROM UINT64_MAX
#else
#define MAPPED_FROM (MIB / 8)
#endif

#define ALIGNED_FROM (2 * HUGE_PAGE)

/* The part that grows is for page tables and the allocator's slack. */
#define FIXED_RESERVE (16 * MIB)
#define RESERVED_ONE_IN 128

/* So that a small limit explains the smaller budget that messages show. */
#define LESS_RESERVE " (less a reserve of 16 MiB and 0.8%)"

static const char *const set_by[] = {
    [ZK_LIMIT_FLAG] = "--max-memory" LESS_RESERVE,
    [ZK_LIMIT_OPTION] = "max_memory" LESS_RESERVE,
    [ZK_LIMIT_VARIABLE] = "ZKRIG_MAX_MEMORY" LESS_RESERVE,
};

static void tighten(zk_budget *budget, uint64_t limit, const char *source)
{
    if (limit >= budget->limit) return;
    budget->limit = limit;
    budget->source = source;
}

void zk_budget_init_host(zk_budget *budget, uint64_t max_memory)
{
    budget->limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    budget->source = "the system's memory";
    tighten(budget, zk_system_memory_left(""), "the system's available memory");
    tighten(budget, zk_cgroup_memory_left(""), "the cgroup limit" LESS_RESERVE);
    if (max_memory) tighten(budget, max_memory, set_by[ZK_LIMIT_FLAG]);

    budget->limit -= zk_min(budget->limit, FIXED_RESERVE + budget->limit / RESERVED_ONE_IN);
    atomic_init(&budget->used, 0);
    budget->setting = ZK_LIMIT_FLAG;
}

void zk_budget_name_setting(zk_budget *budget, zk_limit_setting setting)
{
    if (budget->source == set_by[budget->setting]) budget->source = set_by[setting];
    budget->setting = setting;
}

uint64_t zk_budget_host_limit_for(uint64_t bytes)
{
    return bytes + FIXED_RESERVE + (bytes + FIXED_RESERVE - 1) / (RESERVED_ONE_IN - 1);
}

uint64_t zk_budget_left(const zk_budget *budget)
{
    return budget->limit - zk_min(budget->limit, budget->used);
}

static zk_status refuse(const zk_budget *budget, uint64_t bytes, uint64_t left, const char *purpose,
                        zk_error *err)
{
    zk_short_text needed = zk_bytes_text(bytes), unused = zk_bytes_text(left);
    if (strcmp(needed.text, unused.text) == 0) {
        snprintf(needed.text, sizeof needed.text, "%" PRIu64 " bytes", bytes);
        snprintf(unused.text, sizeof unused.text, "%" PRIu64 " bytes", left);
    }
    return zk_fail(err, ZK_E_NOMEM,
                   "%s needs %s, but the budget has %s free of %s, set by %s; make more memory available or "
                   "ask for less work at once",
                   purpose, needed.text, unused.text, zk_bytes_text(budget->limit).text,
                   budget->source ? budget->source : "the caller");
}

zk_status zk_budget_take(zk_budget *budget, uint64_t bytes, const char *purpose, zk_error *err)
{
    uint64_t used = budget->used;
    do {
        uint64_t left = budget->limit - zk_min(budget->limit, used);
        if (bytes > left) return refuse(budget, bytes, left, purpose, err);
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    return ZK_OK;
}

void zk_budget_give(zk_budget *budget, uint64_t bytes)
{
    budget->used -= bytes;
}

static atomic_bool withholds_from_children;

void zk_memory_withhold_from_children(void)
{
    withholds_from_children = true;
}

/* A block of several huge pages is started on one, by mapping more and trimming both ends. Smaller blocks
 * that are mapped in a row become one region, and so share huge pages, which spares a short process most of
 * its page faults. Either way the ends stay in small pages, so no more is resident than was charged. */
static void *map_block(uint64_t bytes)
{
    if (bytes > PTRDIFF_MAX) return NULL;
    size_t size = zk_round_up(bytes, (uint64_t)sysconf(_SC_PAGESIZE));
    size_t slack = bytes >= ALIGNED_FROM ? HUGE_PAGE : 0;
    uint8_t *mapped = mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) return NULL; /* NOLINT(performance-no-int-to-ptr): the macro casts -1 */
    size_t lead = slack ? -(uintptr_t)mapped % HUGE_PAGE : 0;
    if (lead > 0) munmap(mapped, lead);
    if (slack > 0) munmap(mapped + lead + size, slack - lead);
    madvise(mapped + lead, size, MADV_HUGEPAGE); /* small pages serve where it is refused */
    if (withholds_from_children) madvise(mapped + lead, size, MADV_DONTFORK);
    return mapped + lead;
}

zk_status zk_allocate(void **out, uint64_t bytes, const char *purpose, zk_error *err)
{
    if (bytes >= MAPPED_FROM)
        *out = map_block(bytes);
    else if (posix_memalign(out, ALIGNMENT, zk_max(bytes, 1)) != 0)
        *out = NULL;
    if (*out) return ZK_OK;
    return zk_fail(err, ZK_E_NOMEM,
                   "%s needs %s, which the system refused although the budget allows it; check ulimit -v and "
                   "vm.overcommit_memory, or set a lower limit on memory",
                   purpose, zk_bytes_text(bytes).text);
}

void zk_deallocate(void *memory, uint64_t bytes)
{
    if (bytes >= MAPPED_FROM)
        munmap(memory, bytes);
    else
        free(memory);
}

zk_status zk_budget_alloc(void **out, zk_budget *budget, uint64_t bytes, const char *purpose, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_budget_take(budget, bytes, purpose, err);
    if (status != ZK_OK) return status;
    status = zk_allocate(out, bytes, purpose, err);
    if (status != ZK_OK) zk_budget_give(budget, bytes);
    return status;
}

void zk_budget_free(zk_budget *budget, void *memory, uint64_t bytes)
{
    if (!memory) return;
    zk_deallocate(memory, bytes);
    zk_budget_give(budget, bytes);
}
