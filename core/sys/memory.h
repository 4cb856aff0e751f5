/* Memory budgets. Large allocations are charged to one before they are made, so that a shortage is a
 * message with two figures in it and never the OOM killer. */
#pragma once

#include <stdatomic.h>

#include "core/sys/error.h"

/* How the user gives the host's limit: --max-memory, a library's max_memory, or ZKRIG_MAX_MEMORY. */
typedef enum { ZK_LIMIT_FLAG, ZK_LIMIT_OPTION, ZK_LIMIT_VARIABLE } zk_limit_setting;

typedef struct {
    uint64_t limit;
    const char *source; /* what set the limit, for messages: "--max-memory", "the cgroup limit"... */
    _Atomic uint64_t used;
    zk_limit_setting setting; /* which messages advise */
} zk_budget;

/* Sets up the host's budget: the least of max_memory (0 for none), what the cgroup still allows and
 * what the system has available, less an allowance for code, stacks and small allocations. */
void zk_budget_init_host(zk_budget *budget, uint64_t max_memory);

/* Has messages about the host's budget name this setting, and not the flag. */
void zk_budget_name_setting(zk_budget *budget, zk_limit_setting setting);

/* The least max_memory that gives the host a budget of this many bytes. */
uint64_t zk_budget_host_limit_for(uint64_t bytes);

uint64_t zk_budget_left(const zk_budget *budget);

/* Charges the budget, from any thread. `purpose` completes "... needs 12 MiB".
 * Fails:  ZK_E_NOMEM, with the bytes needed, the bytes free and the limit's source; nothing is charged. */
zk_status zk_budget_take(zk_budget *budget, uint64_t bytes, const char *purpose, zk_error *err);
void zk_budget_give(zk_budget *budget, uint64_t bytes);

/* Charges the budget for exactly `bytes` and allocates them, aligned to 64 and not cleared; 0 bytes is
 * allowed. Large blocks ask for huge pages. *out is NULL on failure. */
zk_status zk_budget_alloc(void **out, zk_budget *budget, uint64_t bytes, const char *purpose, zk_error *err);

/* Undoes zk_budget_alloc of the same size. NULL is allowed. */
void zk_budget_free(zk_budget *budget, void *memory, uint64_t bytes);

/* From now on a child of fork() does not inherit large blocks, which would be copied as this process wrote to
 * them, outside any budget. MADV_DOFORK undoes that for one. */
void zk_memory_withhold_from_children(void);

/* zk_budget_alloc and zk_budget_free, for memory that has been charged already. Here NULL may not be freed.
 */
zk_status zk_allocate(void **out, uint64_t bytes, const char *purpose, zk_error *err);
void zk_deallocate(void *memory, uint64_t bytes);
