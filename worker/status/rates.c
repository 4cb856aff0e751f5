#include "worker/status/rates.h"

#include <math.h>

static const zk_reading *kept_reading(const zk_rates *rates, uint64_t age)
{
    return &rates->history[(rates->kept - 1 - age) % ZK_RATES_HISTORY];
}

void zk_rates_start(zk_rates *rates, double time, uint64_t count)
{
    zk_reading reading = {time, count};
    *rates = (zk_rates){.first = reading, .latest = reading, .history = {reading}, .kept = 1};
}

void zk_rates_record(zk_rates *rates, double time, uint64_t count)
{
    rates->latest = (zk_reading){time, count};
    if (time - kept_reading(rates, 0)->time >= 1.0 / ZK_RATES_READINGS_PER_SECOND)
        rates->history[rates->kept++ % ZK_RATES_HISTORY] = rates->latest;
}

double zk_rates_over(const zk_rates *rates, double seconds)
{
    double opening = rates->latest.time - seconds;
    const zk_reading *after = &rates->latest;
    for (uint64_t age = 0; age < zk_min(rates->kept, ZK_RATES_HISTORY); age++) {
        const zk_reading *before = kept_reading(rates, age);
        if (before->time <= opening) {
            double part_inside = (after->time - opening) / (after->time - before->time);
            double straddling = (double)(after->count - before->count) * part_inside;
            return ((double)(rates->latest.count - after->count) + straddling) / seconds;
        }
        after = before;
    }
    return NAN;
}

double zk_rates_overall(const zk_rates *rates)
{
    double seconds = rates->latest.time - rates->first.time;
    return seconds > 0 ? (double)(rates->latest.count - rates->first.count) / seconds : NAN;
}

double zk_rates_recent(const zk_rates *rates, double seconds)
{
    double rate = zk_rates_over(rates, seconds);
    return isnan(rate) ? zk_rates_overall(rates) : rate;
}
