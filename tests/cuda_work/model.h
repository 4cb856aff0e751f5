/* What the backend's launches cost, at sizes too large to simulate.
 *
 * The linker sends every zk_launch here. Each is priced from its real grid and parameters, by a formula for
 * its kernel; model_test.c holds the formulas to the simulator's counts at sizes that it can run. Costs are
 * wide multiplies, as in tests/gpusim/README.md. */
#pragma once

#include "cuda/launch.h"

#define ZK_MODEL_LANES 16896 /* 132 multiprocessors of 128 */

/* Summed over launches. */
typedef struct {
    double launches;
    double multiplies;
    double longest; /* the multiplies of the longest thread */
    double time;    /* the larger of that and the multiplies spread over all the lanes */
} zk_model_cost;

/* Forgets what has been priced. From then on kernels also run, or only are priced. */
void zk_model_start(bool kernels_run);

/* What the launches do not say about the next MSMs. Scalars are uniform, unless a circuit's rows are given:
 * half of its witness is then 1 and the rest 0, and only its quotient is uniform. */
void zk_model_expect(uint64_t rows_of_bit_circuit, double finite_share);

/* Overrides that share for the bases that this thread prepares from now on. */
void zk_model_expect_prepared(double finite_share);

/* This thread's next MSMs are of uniform integers of so many bits, or with 0 as above. */
void zk_model_expect_bits(unsigned bits);

/* A program's steps are in the card's memory, where the model cannot see them. These are this thread's next.
 */
void zk_model_expect_steps(const zk_row_step *steps, size_t count);

/* No trial of the tensor cores is made: this is its outcome. At first it is false. */
void zk_model_use_tensor_cores(bool they_win);

typedef struct {
    zk_kernel kernel;
    unsigned instance;
    const void *parameters;
    double threads, multiplies, longest;
    double digits;   /* that an MSM's kernel goes through */
    double sliced;   /* those of them that the sort takes in slices */
    bool is_alone;   /* its shared memory leaves a multiprocessor no room for a second block */
    double resident; /* the threads that its shared memory leaves a multiprocessor room for, up to 1,024 */
    const double *steps; /* how many a program has of each kind */
} zk_model_launch;

/* Is told of each launch that does not run, on the thread that makes it. Memory is then cleared by the
 * driver. */
typedef void zk_model_observer(const zk_launcher *launcher, const zk_model_launch *launch);
void zk_model_observe(zk_model_observer *observer);

/* Of one kernel over all its instances, or of every kernel for ZK_KERNELS. */
zk_model_cost zk_model_cost_of(zk_kernel kernel);
