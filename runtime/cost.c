/* The rates are those that whole MSMs and NTTs reach: measured on CPUs and modelled on GPUs, as in
 * docs/performance.md. */
#include "runtime/cost.h"

#include <math.h>
#include <string.h>

#define MULTIPLIES_A_MULTIPROCESSOR 0.38e9
#define SHARE_OF_A_FURTHER_THREAD 0.8

/* One thread stages 6 GB/s, and sixteen about 35. */
static double staging_bandwidth(unsigned threads)
{
    return 6e9 * pow(fmin(threads, 16), 0.65);
}

static double multiplies_a_thread(const char *tier)
{
    return strcmp(tier, "ifma") == 0 ? 0.22e9 : strcmp(tier, "adx") == 0 ? 0.09e9 : 0.035e9;
}

double zk_cost_seconds(zk_cost cost, const zk_device *device, const zk_threads *threads)
{
    const zk_device_info *info = zk_device_describe(device);
    const unsigned count = zk_threads_count(threads);
    if (info->is_host)
        return cost.multiplies / multiplies_a_thread(info->tier) /
               (1 + SHARE_OF_A_FURTHER_THREAD * (count - 1));
    const double link = info->bus_bandwidth > 0 ? info->bus_bandwidth : INFINITY;
    return cost.card_latency + cost.bus_bytes / fmin(link, staging_bandwidth(count)) +
           cost.multiplies / MULTIPLIES_A_MULTIPROCESSOR / info->multiprocessors;
}

zk_cost zk_cost_of_ntts(uint64_t elements, unsigned log_n)
{
    return (zk_cost){(double)elements * (log_n + 1) / 2, 2.0 * (double)elements * sizeof(zk_scalar), 0.1e-3};
}

/* A window has about log2(count) - 4 bits, and takes an addition of ten multiplies for each term. */
zk_cost zk_cost_of_msm(zk_group_id group, uint64_t count, bool is_resident)
{
    static const double weights[ZK_GROUP_IDS] = {[ZK_GROUP_BN254_G1] = 1,
                                                 [ZK_GROUP_BN254_G2] = 2.7,
                                                 [ZK_GROUP_BLS377_G1] = 1.8,
                                                 [ZK_GROUP_BLS381_G1] = 1.9,
                                                 [ZK_GROUP_BLS381_G2] = 5};
    const double terms = (double)count, windows = 254 / fmax(zk_bit_length(count) - 5.0, 4);
    const size_t bytes = sizeof(zk_scalar) + (is_resident ? 0 : zk_group_of(group)->point_bytes);
    return (zk_cost){weights[group] * 10 * windows * terms, terms * (double)bytes, weights[group] * 0.4e-3};
}
