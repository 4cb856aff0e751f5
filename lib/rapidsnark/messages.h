/* The failures whose messages scripts match. */
#pragma once

#include "core/sys/error.h"

/* Starts the message of such a failure with rapidsnark's words for it. The counts are those of the key and
 * the witness if both were opened, and else equal. Gives the code of prover.h. */
int zk_rapidsnark_reword(zk_error *err, uint64_t wires, uint64_t witness_values);
