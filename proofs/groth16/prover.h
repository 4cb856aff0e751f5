/* Groth16 proofs, from an open key and open witnesses. Every proof is verified before it is handed out.
 *
 * Proofs of one prover that wait together go to a device as one batch, and a large one is split over the
 * cards that are idle. If a card fails, another takes over, or else the CPU. If a card's proof does not
 * verify, the CPU makes it again: success blames the card, which is taken out, and a second failure blames
 * the input.
 *
 * Callers hold no compute slot. Nothing here needs libcurl or libcrypto. */
#pragma once

#include "proofs/groth16/key.h"
#include "proofs/groth16/wtns.h"
#include "proofs/proving.h"

typedef struct {
    zk_groth16_proof proof;
    const zk_curve *curve; /* the key's */
    zk_scalar *signals;    /* the caller frees them; NULL after a failure, and only then */
    uint64_t signal_count; /* after which come the hashes of gnark's commitments */
    char device_id[16];    /* of the one that made the proof, or its first part */
    zk_blame blame;        /* set after a failure too */
} zk_prove_result;

/* One proof, at the least cost in time and memory: the key is streamed, no table is built, and at most one
 * card is opened, which is the lowest that the settings name. If they name no device and the CPU is expected
 * to finish before a card could, no library of NVIDIA's is opened. Closes the witness, whatever the outcome,
 * and leaves no copy of it. The watcher may be NULL. Fails:  as zk_prover_open and zk_prove do. */
zk_status zk_prove_once(zk_prove_result *out, const zk_groth16_key *key, zk_wtns *witness,
                        const zk_prover_settings *settings, const zk_prove_watcher *watcher, zk_error *err);

/* A key that is ready for many proofs. A device on which it fits keeps it, from its first proof on, until the
 * executor needs the room. */
typedef struct zk_prover zk_prover;

/* Opens the devices of the settings for this prover alone. The key outlives the prover.
 * Fails:  ZK_E_NOMEM, with the figure that would do, if no device has room for a proof; ZK_E_SETTING;
 *         ZK_E_INPUT for a damaged key. */
zk_status zk_prover_open(zk_prover **out, const zk_groth16_key *key, const zk_prover_settings *settings,
                         zk_error *err);

/* The same on an executor that outlives the prover and may serve others too. settings->devices is not read.
 */
zk_status zk_prover_open_on(zk_prover **out, const zk_groth16_key *key, const zk_prover_settings *settings,
                            zk_executor *executor, zk_error *err);

/* Refuses as that would if the device had this much room, for a key that need not exist yet. */
zk_status zk_prover_check_fit(const zk_groth16_header *key, const zk_device *device, zk_footprint room,
                              zk_error *err);

/* Refuses as zk_prove would a witness of the wrong curve or length, and sets out->blame. */
zk_status zk_prover_check_witness(zk_prove_result *out, const zk_groth16_header *key, const zk_wtns *witness,
                                  zk_error *err);

const zk_groth16_key *zk_prover_key(const zk_prover *prover);

/* How many callers at once keep its devices full. */
unsigned zk_prover_width(const zk_prover *prover);

/* Safe from many threads, which are served in order. Closes the witness, whatever the outcome, and leaves no
 * copy of it. The watcher may be NULL.
 * Fails:  ZK_E_INPUT, and out->blame says which input; ZK_E_DEVICE if a GPU failed and the CPU has not the
 *         memory to stand in; ZK_E_CANCELLED; ZK_E_NOMEM; ZK_E_SYSTEM. The prover can still be used. */
zk_status zk_prove(zk_prove_result *out, zk_prover *prover, zk_wtns *witness, const zk_prove_watcher *watcher,
                   zk_error *err);

/* Waits until no table is being built. */
void zk_prover_await_table(zk_prover *prover);

/* Needs no proof to be under way. NULL is allowed. The key is not read again. */
void zk_prover_close(zk_prover *prover);
