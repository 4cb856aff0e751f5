/* Holds operations to the contracts in core/ops.h, so that no backend has to. */
#pragma once

#include "core/backend_impl.h"

/* Reads only the description, never a buffer's contents.
 * Fails:  ZK_E_MISUSE, naming the operation and the operand. */
zk_status zk_op_check(const zk_op *op, const zk_stream *stream, zk_error *err);
