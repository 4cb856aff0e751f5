/* A proof's public values: the first rows of each instance column. The other rows are 0. */
#pragma once

#include "core/algebra/bn254.h"
#include "core/sys/error.h"

#define ZK_HALO2_MAX_INSTANCES_BYTES ((size_t)256 << 20) /* as JSON */

typedef struct {
    zk_scalar *values; /* plain integers, which the verifier judges */
    size_t count;
} zk_halo2_instance_column;

typedef struct {
    zk_halo2_instance_column *columns;
    size_t column_count;
} zk_halo2_instances;

/* Reads an array of columns, each an array of numbers. It takes the text as zk_json_read does, and the
 * numbers as zk_json_read_integer does.
 * Needs:  size <= ZK_HALO2_MAX_INSTANCES_BYTES.
 * Fails:  ZK_E_INPUT, naming the column and row; ZK_E_NOMEM. *out is then empty. */
zk_status zk_halo2_instances_from_json(zk_halo2_instances *out, const void *bytes, size_t size,
                                       zk_error *err);

/* On one line, in decimal, for the caller to free. Fails: ZK_E_NOMEM; *out is then NULL. */
zk_status zk_halo2_instances_to_json(char **out, const zk_halo2_instances *instances, zk_error *err);

/* In all columns. */
size_t zk_halo2_count_instances(const zk_halo2_instances *instances);

/* Leaves them empty. */
void zk_halo2_instances_free(zk_halo2_instances *instances);
