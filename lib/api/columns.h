/* The caller's columns of BN254's scalars. */
#pragma once

#include "lib/api/engine.h"
#include "runtime/column.h"

/* Fails:  ZK_E_MISUSE unless an array that is called `name` has as many entries as the circuit needs. */
zk_status zk_api_check_entries(const void *array, size_t count, size_t expected, const char *name,
                               zk_error *err);

/* Checks columns[index], and gives it with its values still borrowed. The caller holds no compute slot.
 * Fails:  ZK_E_MISUSE; ZK_E_INPUT if an element in Montgomery form is not reduced. */
zk_status zk_api_read_column(zk_column *out, const zkrig_engine *engine, const zkrig_column *columns,
                             size_t index, uint32_t most_rows, const char *name, zk_error *err);
