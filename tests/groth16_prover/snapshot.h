/* Reads back all the memory that a device has given out, the scratch of its streams included. */
#pragma once

#include "tests/groth16_prover/proving.h"

/* Asserts that a prover's memory is the same after proofs of two witnesses that differ in every wire but the
 * first, and so that nothing which derives from a witness is left in it. A prover whose key is resident is
 * also cancelled in mid-proof. The device must have no buffer yet. */
void zk_test_check_wiping(zk_device *device, const zk_host *host, zk_test_circuit *circuit,
                          zk_prover_settings settings, bool resident);
