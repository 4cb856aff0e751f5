/* gnark's lists leave out the points of some wires. This says which, and so where the others are. */
#pragma once

#include "core/sys/error.h"

typedef struct {
    uint64_t wires;
    uint64_t *bits;   /* set for a wire that is left out */
    uint32_t *before; /* for each word of them, the bits that are set in earlier words */
} zk_gnark_omissions;

/* A little over a bit and a half for each wire. */
uint64_t zk_gnark_omissions_bytes(uint64_t wires);

/* Leaves out nothing yet. Needs fewer than 2^32 wires. Fails: ZK_E_NOMEM. It is to be freed either way. */
zk_status zk_gnark_omissions_init(zk_gnark_omissions *out, uint64_t wires, zk_error *err);
void zk_gnark_omissions_free(zk_gnark_omissions *omissions);

static inline void zk_gnark_omit(zk_gnark_omissions *omissions, uint64_t wire)
{
    omissions->bits[wire / 64] |= UINT64_C(1) << wire % 64;
}

static inline bool zk_gnark_is_omitted(const zk_gnark_omissions *omissions, uint64_t wire)
{
    return omissions->bits[wire / 64] >> wire % 64 & 1;
}

/* Comes after the last zk_gnark_omit, and before the first zk_gnark_listed_before. */
void zk_gnark_omissions_index(zk_gnark_omissions *omissions);

/* How many of the wires below this one, which may be the last plus one, have a point in the list. */
uint64_t zk_gnark_listed_before(const zk_gnark_omissions *omissions, uint64_t wire);
