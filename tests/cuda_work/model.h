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

/* What the launches do not say about the next MSMs. Scalars are uniform, or else half are 1 and half are 0.
 */
void zk_model_expect(bool bits, double finite_share);

/* Of one kernel over all its instances, or of every kernel for ZK_KERNELS. */
zk_model_cost zk_model_cost_of(zk_kernel kernel);
