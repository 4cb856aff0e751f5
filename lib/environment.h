/* The libraries and the drop-in programs take their settings from ZKRIG_* variables, spelt as for the zkrig
 * program. An empty variable, or "auto", is unset. */
#pragma once

#include "proofs/groth16/prover.h"

/* Their strings point into the environment. A choice's list, threads and max_memory are kept if they are set,
 * and their variables are then not read. Fails: ZK_E_SETTING, naming the variable. */
zk_status zk_device_choice_from_environment(zk_device_choice *choice, zk_error *err);
zk_status zk_prover_settings_from_environment(zk_prover_settings *out, zk_error *err);

/* These leave *out alone if the variable is unset. A count is at least 1. Fails: likewise. */
zk_status zk_switch_from_environment(bool *out, const char *variable, zk_error *err);
zk_status zk_count_from_environment(uint64_t *out, const char *variable, uint64_t most, zk_error *err);
