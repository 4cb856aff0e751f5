/* The handle of a halo2 proving key, wherever its parts lie. */
#pragma once

#include <stdatomic.h>

#include "lib/api/engine.h"
#include "proofs/halo2/key.h"

struct zkrig_halo2_key {
    atomic_size_t holders; /* the caller, and each prover */
    zkrig_engine *engine;
    zk_halo2_key key;
    void *owner; /* of what `key` points to */
    void (*close)(void *owner);
};
