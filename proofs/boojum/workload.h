/* A benchmark of Boojum's commitment stage as its base layer runs it: a 2-fold extension and a cap of 16,
 * from columns in the host's memory to blocks and a tree there.
 *
 * Each stream has outputs of its own, and a step is one whole commitment, which waits for its device as it
 * goes. One leaf of each is then checked: the columns' polynomials have a closed form, so its row is known.
 */
#pragma once

#include "runtime/workload.h"

extern const zk_workload zk_boojum_workload;
