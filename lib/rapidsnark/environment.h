/* rapidsnark's interfaces have no room for options, so ours take theirs from ZKRIG_* variables, spelt as for
 * the zkrig program. An empty variable, or "auto", is unset. */
#pragma once

#include "lib/prove.h"

/* Its strings point into the environment. Fails: ZK_E_SETTING, naming the variable. */
zk_status zk_prover_settings_from_environment(zk_prover_settings *out, zk_error *err);

/* Leaves *out alone if the variable is unset. Fails: likewise. */
zk_status zk_switch_from_environment(bool *out, const char *variable, zk_error *err);
