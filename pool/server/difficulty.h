/* One worker's target. Pure arithmetic: the caller supplies the time, in seconds, which never goes back. */
#pragma once

#include "core/sys/compiler.h"

#define ZK_MAX_FORMER_TARGETS 8

typedef struct {
    uint64_t target;
    double until;
} zk_former_target;

typedef struct {
    uint64_t target;
    double share_seconds; /* the interval to aim at; 0 if the target is fixed */
    double grace_seconds;

    double window_began; /* the evidence: what was credited since then */
    double work;
    double quiet_since; /* the last share or change of target */

    zk_former_target former[ZK_MAX_FORMER_TARGETS]; /* raised lately, newest first */
} zk_difficulty;

zk_difficulty zk_difficulty_fixed(uint64_t target);
zk_difficulty zk_difficulty_variable(uint64_t first_target, double share_seconds, double grace_seconds,
                                     double now);

/* What a share is worth, given the highest target that it meets: the present target, or failing that the
 * highest one still in its grace, or 0 if it is weak. */
uint64_t zk_difficulty_credit(const zk_difficulty *difficulty, uint64_t strength, double now);

/* Records an accepted share. */
void zk_difficulty_add_share(zk_difficulty *difficulty, uint64_t credit, double now);

/* Moves the target if the evidence says so, and gives true if it did. Call it after each share, and about
 * twice in every share_seconds. */
bool zk_difficulty_review(zk_difficulty *difficulty, double now);
