#include "cpu_fallback/msm/team.h"

#include <string.h>

#include "cpu_fallback/msm/bases.h"

/* A range pays for its team's whole sort, and for windows that were sized for the whole span. So every
 * member must use half of it. */
static bool admits(const zk_team *team, const zk_msm_range *range)
{
    if (range->bases->shape.table || team->ranges[0]->bases->shape.table) return false;
    uint64_t span = zk_max(team->end_scalar, range->first_scalar + range->count) -
                    zk_min(team->first_scalar, range->first_scalar);
    uint64_t shortest = range->count;
    for (unsigned i = 0; i < team->count; i++) shortest = zk_min(shortest, team->ranges[i]->count);
    return shortest > span / 2;
}

unsigned zk_form_teams(zk_team teams[ZK_MAX_MSM_RANGES], const zk_msm_op *op)
{
    unsigned count = 0;
    for (const zk_msm_range *range = op->ranges; range < op->ranges + op->range_count; range++) {
        if (range->count == 0) continue;
        zk_team *team = teams;
        while (team < teams + count && !admits(team, range)) team++;
        if (team == teams + count)
            teams[count++] =
                (zk_team){.first_scalar = UINT64_MAX, .table = zk_table_windows(&range->bases->shape)};
        team->ranges[team->count++] = range;
        team->first_scalar = zk_min(team->first_scalar, range->first_scalar);
        team->end_scalar = zk_max(team->end_scalar, range->first_scalar + range->count);
    }
    return count;
}

void zk_team_users(uint8_t *users, const zk_team *team, uint64_t first, size_t count)
{
    memset(users, 0, count);
    for (unsigned i = 0; i < team->count; i++) {
        const zk_msm_range *range = team->ranges[i];
        uint64_t end = zk_min(first + count, range->first_scalar + range->count);
        const bool *finite = zk_cpu_bases_from(range->bases, range->first_base).finite;
        for (uint64_t scalar = zk_max(first, range->first_scalar); scalar < end; scalar++)
            users[scalar - first] |= (uint8_t)(finite[scalar - range->first_scalar] << i);
    }
}
