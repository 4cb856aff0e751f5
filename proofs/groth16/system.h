/* Groth16, in the formats of snarkjs and circom. */
#pragma once

#include "proofs/system.h"

extern const zk_system zk_groth16_system;
