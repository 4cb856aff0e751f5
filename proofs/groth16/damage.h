/* Why a proof from a sound device came out false. A key does not hold its circuit's third matrix, so a
 * witness cannot be tested directly: it is what is left to blame when no damage shows in the key. */
#pragma once

#include "core/sys/threads.h"
#include "proofs/groth16/key.h"

/* Reads the key's points again. Damage that leaves valid points and coefficients can go unseen. The caller
 * holds a compute slot. Fails:  ZK_E_INPUT if the key is damaged, saying where; ZK_E_SYSTEM. */
zk_status zk_groth16_find_damage(const zk_groth16_key *key, zk_threads *threads, zk_error *err);
