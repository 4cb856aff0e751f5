/* A team is ranges of one MSM that use much the same scalars, and so share one folding and one sort. */
#pragma once

#include "cpu_fallback/msm/windows.h"

typedef struct {
    const zk_msm_range *ranges[ZK_MAX_MSM_RANGES];
    unsigned count;
    uint64_t first_scalar, end_scalar; /* the span of them all, which is not empty */
    zk_windows table;                  /* a range with a table is alone in its team */
} zk_team;

/* Puts each range that is not empty in a team, and gives the number of teams. */
unsigned zk_form_teams(zk_team teams[ZK_MAX_MSM_RANGES], const zk_msm_op *op);

/* For `count` scalars from number `first`, sets bit i of each byte if the team's range i has a finite base
 * for that scalar. */
void zk_team_users(uint8_t *users, const zk_team *team, uint64_t first, size_t count);
