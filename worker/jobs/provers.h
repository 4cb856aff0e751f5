/* A prover for each key that a rig's jobs have used of late. All but new and free is safe from any thread. */
#pragma once

#include "pool/client/key_cache.h"

typedef struct zk_provers zk_provers;

/* The devices outlive them. */
zk_status zk_provers_new(zk_provers **out, const zk_devices *devices, const zk_prover_settings *settings,
                         zk_error *err);

/* Needs no proof to be under way. NULL is allowed. False means that a device has hung. */
bool zk_provers_free(zk_provers *provers);

/* Fails:  as the system's `prove` does, but with ZK_E_SETTING if no device could ever hold such a proof, and
 * ZK_E_NOMEM if none can now. With every device taken out, the CPU does not stand in. */
zk_status zk_provers_prove(zk_proof_text *out, zk_provers *provers, const zk_system *system,
                           zk_cached_key *key, const zk_proof_request *request, zk_error *err);

/* Frees some memory: what the executor can spare, or else the least recently used key that is not in use,
 * which the key cache may then remove too. False if there is nothing left to free. */
bool zk_provers_shed(zk_provers *provers);

/* Closes the key's prover, and so frees what the devices hold of it, unless a proof is using it. */
void zk_provers_forget(zk_provers *provers, const zk_key_hash *key);
