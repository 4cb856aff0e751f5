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

/* Sets the handle's `key`, `owner` and `close`. If it fails once `close` is set, that is called. */
typedef zk_status zk_api_key_loader(zkrig_halo2_key *handle, const void *from, zk_error *err);

/* All of a public constructor but its loader. */
zkrig_status zk_api_halo2_key_new(zkrig_halo2_key **out, zkrig_engine *engine, zk_api_key_loader *load,
                                  const void *from, zkrig_error *err);
