/* What a graph takes and gives. */
#pragma once

#include "proofs/groth16/circom/format.h"

/* A format's `describe`. It checks the whole file, in memory that does not grow with the nodes. A public wire
 * counts as an input only if its node is one. */
zk_status zk_graph_describe(zk_circom_interface *out, const zk_source *source, uint32_t public_count,
                            zk_error *err);
