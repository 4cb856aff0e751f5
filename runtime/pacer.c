#include "runtime/pacer.h"

#include <math.h>

zk_pacer zk_pacer_start(uint64_t granule)
{
    return (zk_pacer){.granule = granule, .size = (double)granule};
}

uint64_t zk_pacer_next(const zk_pacer *pacer, uint64_t most)
{
    if (most < pacer->granule) return most;
    uint64_t granules = (uint64_t)(pacer->size / (double)pacer->granule + 0.5);
    return zk_clamp(granules, 1, most / pacer->granule) * pacer->granule;
}

void zk_pacer_record(zk_pacer *pacer, uint64_t count, double seconds)
{
    double fitting = (double)count * ZK_STEP_SECONDS / fmax(seconds, ZK_STEP_SECONDS / 2);
    /* A step that was short because there was little to do says nothing against larger ones. */
    if (seconds < ZK_STEP_SECONDS && fitting < pacer->size) return;
    /* Streams take turns unevenly, so small corrections are averaged. */
    bool far_off = fitting >= 2 * pacer->size || fitting <= pacer->size / 2;
    pacer->size = far_off ? fitting : (pacer->size + fitting) / 2;
}
