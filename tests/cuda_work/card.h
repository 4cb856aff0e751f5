/* The simulated card on which these tests count work. */
#pragma once

#include "core/backend.h"

/* For a checked fixture. The architecture, such as 90, and the multiprocessors set the launch shapes. */
void zk_card_open(unsigned architecture, unsigned multiprocessors);
void zk_card_close(void);

zk_device *zk_card(void);

/* One of the functions in tests/gpusim/gpusim.h. */
void *zk_card_entry(const char *name);

/* A counter, over the kernels that match a shell pattern, or over all for NULL. */
double zk_card_counter(const char *name, const char *kernels);
void zk_card_reset_counters(void);

/* These last until the card is closed. */
zk_view zk_card_memory(uint64_t bytes);
zk_view zk_card_copy_of(const void *bytes, uint64_t size);
zk_bases *zk_card_bases(zk_bases_shape shape);

void zk_card_run(const zk_op *ops, size_t count);

/* Prepares points of the group, but infinity where the function, which may be NULL, says so. */
void zk_card_fill_bases(zk_bases *bases, bool (*is_infinite)(uint64_t index));

/* Integers below the order of BN254. */
typedef zk_scalar zk_card_value_fn(uint64_t index);
zk_card_value_fn zk_card_dense, zk_card_bits;

void zk_card_fill_scalars(zk_view scalars, uint64_t count, zk_card_value_fn *value_of);

/* A third of B's bases. As in a circuit, some come in long runs and some alone. */
bool zk_card_b_lacks(uint64_t wire);
