/* The names that a graph gives to its inputs. */
#pragma once

#include "proofs/groth16/circom/format.h"
#include "proofs/groth16/circom/graph/file.h"

/* Sets the interface's inputs and signals, and fails as a format's `describe` does. A bus is named whole, by
 * its elements if it is an array, and by its fields: "path", "path[3]" and "path[3].left". */
zk_status zk_graph_read_signals(zk_circom_interface *out, const zk_graph_file *file, zk_error *err);
