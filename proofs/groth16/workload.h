/* Groth16 proofs as a workload. Its shared state is a zk_groth16_queue (job.h), from which each device takes
 * one job at a time. A job's owner waits for its sums, and makes and verifies the proof (blinding.h), so the
 * table emits nothing. Nor does it make up inputs: practice.h does that. */
#pragma once

#include "runtime/workload.h"

extern const zk_workload zk_groth16_workload;
