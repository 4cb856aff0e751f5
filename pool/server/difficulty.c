/* Shares are a Poisson process. The target moves as soon as the number seen is implausible beside the number
 * wanted, which takes a few shares when it is far out, and otherwise only after a long window. */
#include "pool/server/difficulty.h"

#include <math.h>
#include <string.h>

#define IMPLAUSIBLE_DEVIANCE 9.0 /* three standard deviations; with no shares, 4.5 intervals */
#define LEAST_SHARES_TO_RISE 7.0
#define WINDOW_SHARES 64.0
#define TOLERATED_RATIO 1.25 /* at the end of a window, whose count is good to about 12% */
#define QUIET_INTERVALS 7.0  /* a gap that a steady worker leaves once in 1,000 shares */

zk_difficulty zk_difficulty_fixed(uint64_t target)
{
    return (zk_difficulty){.target = target};
}

zk_difficulty zk_difficulty_variable(uint64_t first_target, double share_seconds, double grace_seconds,
                                     double now)
{
    return (zk_difficulty){.target = first_target,
                           .share_seconds = share_seconds,
                           .grace_seconds = grace_seconds,
                           .window_began = now,
                           .quiet_since = now};
}

uint64_t zk_difficulty_credit(const zk_difficulty *difficulty, uint64_t strength, double now)
{
    if (strength >= difficulty->target) return difficulty->target;
    uint64_t credit = 0;
    for (size_t i = 0; i < ZK_MAX_FORMER_TARGETS; i++) {
        zk_former_target former = difficulty->former[i];
        if (now < former.until && strength >= former.target) credit = zk_max(credit, former.target);
    }
    return credit;
}

void zk_difficulty_add_share(zk_difficulty *difficulty, uint64_t credit, double now)
{
    difficulty->work += (double)credit;
    difficulty->quiet_since = now;
}

static double deviance(double seen, double wanted)
{
    return 2 * ((seen > 0 ? seen * log(seen / fmax(wanted, 1e-9)) : 0) - (seen - wanted));
}

/* What to multiply the target by as the window ends, or 0 if it is too soon to say. */
static double correction(const zk_difficulty *difficulty, double now)
{
    double quiet = (now - difficulty->quiet_since) / difficulty->share_seconds;
    if (quiet >= QUIET_INTERVALS) return 1 / (quiet + 1);

    double seen = difficulty->work / (double)difficulty->target;
    double wanted = (now - difficulty->window_began) / difficulty->share_seconds;
    /* One imagined share on time keeps a burst or a gap from throwing the target far. */
    double ratio = (seen + 1) / (wanted + 1);
    if (deviance(seen, wanted) >= IMPLAUSIBLE_DEVIANCE && (ratio < 1 || seen >= LEAST_SHARES_TO_RISE))
        return ratio;
    if (wanted < WINDOW_SHARES) return 0;
    return fmax(ratio, 1 / ratio) > TOLERATED_RATIO ? ratio : 1;
}

static uint64_t scale(uint64_t target, double factor)
{
    double scaled = round((double)target * factor);
    return scaled >= 0x1p64 ? UINT64_MAX : zk_max((uint64_t)scaled, 1);
}

bool zk_difficulty_review(zk_difficulty *difficulty, double now)
{
    double factor = difficulty->share_seconds > 0 ? correction(difficulty, now) : 0;
    if (factor == 0) return false;
    difficulty->window_began = now;
    difficulty->work = 0;

    uint64_t before = difficulty->target;
    if (factor != 1) difficulty->target = scale(before, factor);
    if (difficulty->target == before) return false;
    difficulty->quiet_since = now;
    if (difficulty->target > before) {
        zk_former_target *former = difficulty->former;
        memmove(former + 1, former, (ZK_MAX_FORMER_TARGETS - 1) * sizeof *former);
        former[0] = (zk_former_target){before, now + difficulty->grace_seconds};
    }
    return true;
}
