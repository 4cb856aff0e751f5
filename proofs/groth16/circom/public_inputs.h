/* The public signals that an input fixes, as a JSON array of decimal strings with null for the others. They
 * keep a prover from proving some other input's. */
#pragma once

#include "core/algebra/modulus.h"
#include "core/sys/error.h"

/* check_input of system.h. */
zk_status zk_circom_check_input(char **fixed, const char *path, const char *interface, const char *expected,
                                zk_error *err);

/* Gives the first signal that is not as fixed, or UINT64_MAX.
 * Fails:  ZK_E_INPUT if `fixed` is damaged, or is not for so many signals. */
zk_status zk_circom_find_departure(uint64_t *out, const char *fixed, const zk_scalar *signals, uint64_t count,
                                   zk_error *err);
