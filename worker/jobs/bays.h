/* A rig's devices, as places to prove in. Each makes one proof at a time, keeps the keys that it has used for
 * as long as they fit, and mines in between if there is mining. All but new and free is safe from any thread.
 */
#pragma once

#include "lib/prove.h"
#include "pool/client/key_cache.h"
#include "runtime/scheduler.h"

typedef struct zk_bays zk_bays;

/* The devices outlive the bays. */
zk_status zk_bays_new(zk_bays **out, const zk_devices *devices, const zk_prover_settings *settings,
                      zk_error *err);

/* Needs no proof to be under way. NULL is allowed. False means that a device has hung, as it does for
 * zk_prover_close. */
bool zk_bays_free(zk_bays *bays);

/* From now on, a device of this scheduler is held while it proves. NULL ends that. */
void zk_bays_share_with(zk_bays *bays, zk_scheduler *mining);

typedef struct {
    zk_cached_key *key;
    const void *witness; /* in the format of a file */
    uint64_t witness_bytes;
    zk_canceller canceller;
    void (*begun)(void *context); /* a device has taken the proof; gets the canceller's context */
} zk_bay_order;

/* Waits for a device, in order of arrival, and proves there. Of several free ones, it takes one that has the
 * key. A device that is to blame for a failure is taken out for good.
 * Fails:  as zk_prove does, but with ZK_E_SETTING if no device could ever hold such a proof, and ZK_E_NOMEM
 *         if none can now. */
zk_status zk_bays_prove(zk_prove_result *out, zk_bays *bays, const zk_bay_order *order, zk_error *err);

/* Lets go of the least recently used key that is not in use, on any device. False if there is none. */
bool zk_bays_shed(zk_bays *bays);

/* A device that rests finishes what it is doing, and then neither proves nor mines. */
void zk_bays_rest(zk_bays *bays, size_t device, bool is_resting);

/* The same for good. */
void zk_bays_take_out(zk_bays *bays, size_t device);

typedef struct {
    uint64_t proofs, wrong;
    bool is_proving, is_resting, is_out;
    const char *fault; /* if a proof took it out; lasts as long as the bays */
} zk_bay_stats;

zk_bay_stats zk_bays_stats(zk_bays *bays, size_t device);
