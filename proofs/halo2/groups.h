/* How an opening groups a proof's claims, and weighs them. GWC has a group for each point, and SHPLONK one
 * for each set of points at which some polynomial is opened. */
#pragma once

#include "proofs/halo2/protocol.h"

/* Sets the groups of a protocol that has its claims. False if memory is short. */
bool zk_halo2_group_claims(zk_halo2_protocol *protocol, zk_halo2_opening_kind opening);

/* The power of a challenge that goes to one of `count` groups, or polynomials of a group. */
zk_scalar zk_halo2_weight(const zk_halo2_protocol *protocol, zk_scalar challenge, uint32_t index,
                          uint32_t count);

/* The product of (at - z) over a group's points z. */
zk_scalar zk_halo2_group_vanishing(const zk_halo2_protocol *protocol, uint32_t group, zk_scalar x,
                                   zk_scalar at);

/* The weight of group i in SHPLONK's last step: its power of v, times Z_0(u) / Z_i(u), where Z_i vanishes on
 * its points. */
zk_scalar zk_halo2_shplonk_weight(const zk_halo2_protocol *protocol, uint32_t group, zk_scalar x, zk_scalar v,
                                  zk_scalar u);
