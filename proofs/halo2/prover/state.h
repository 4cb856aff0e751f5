/* What the files of the prover share. A proof goes in rounds: the items of one are independent, and each is
 * done by whichever device is free. Between rounds, the caller's thread takes the results through the
 * transcript. */
#pragma once

#include "proofs/halo2/prover/plan.h"
#include "proofs/halo2/prover/proof_writer.h"

/* Where any device can get a polynomial. One that a lone device has made has no such place. */
typedef struct {
    bool exists;
    zk_halo2_form form;
    zk_column column;
    uint32_t blinded_from; /* the row from which its values are random instead, or n */
    bool is_in_store;
} zk_halo2_origin;

/* One device's part in a proof. Its failures go to its cache's queue. */
typedef struct {
    zk_halo2_prover *prover;
    size_t index; /* in the executor */
    uint32_t slice_rows;
    zk_column_cache cache;
    bool has_bases;
    zk_scalar shift; /* of the coset that it is working on */
} zk_halo2_device;

struct zk_halo2_prover {
    zk_halo2_job job;
    const zk_halo2_circuit *circuit;
    zk_halo2_plan plan;
    zk_halo2_proof_writer writer;
    uint32_t phases_given, phases_sent;
    uint8_t seed[ZK_SEED_BYTES]; /* of all blinding */
    uint64_t hash_seed;          /* of the lookups' tables */

    zk_halo2_origin *origins;        /* one for each polynomial... */
    zk_bn254_g1_affine *commitments; /* ...and likewise */
    zk_scalar *values;               /* one for each claim */

    /* While devices are held. The first is driven by the caller's thread. */
    zk_halo2_device *devices[ZK_MAX_DEVICES];
    unsigned device_count;
    zk_column_store store;

    bool cards_used[ZK_MAX_DEVICES]; /* in any phase of this attempt */

    /* For the watcher. */
    _Atomic uint64_t transforms_done; /* or the like in other work */
    atomic_bool is_cancelled;
};

/* devices.c */

/* The devices that a piece of work had. */
typedef struct {
    size_t first;
    unsigned count;
} zk_halo2_devices_used;

typedef zk_status zk_halo2_work_fn(zk_halo2_prover *prover, zk_error *err);

/* Holds devices while it calls `work`: the one that is named, or else the best and every idle card. What they
 * have made is gone afterwards. Fails:  as `work` does, and then a card that has failed is taken out; or
 * before it, with no device in `used`. */
zk_status zk_halo2_with_devices(zk_halo2_devices_used *used, zk_halo2_prover *prover,
                                const zk_device *only_on, bool commits_only, zk_halo2_work_fn *work,
                                zk_error *err);

/* Runs a round, and gives its first failure. */
typedef void zk_halo2_item_fn(zk_halo2_device *device, uint32_t item, const void *context);
zk_status zk_halo2_round(zk_halo2_prover *prover, uint32_t items, zk_halo2_item_fn *run, const void *context,
                         zk_error *err);

/* The stages after the advice's: arguments.c, quotient.c and open.c. Each begins and ends in the transcript.
 */

zk_halo2_work_fn zk_halo2_prove_lookups, zk_halo2_prove_running, zk_halo2_prove_quotient,
    zk_halo2_prove_evaluations, zk_halo2_prove_opening;

/* Tallies a lookup's inputs. Leaves the first two temporaries held: the table, which it gives, and the
 * tallies. With `missing`, it stops at the first input that is not in the table, and gives that input's
 * number and row; else both are UINT32_MAX. */
zk_view zk_halo2_tally(zk_halo2_device *device, const zk_halo2_argument *lookup, uint32_t missing[2]);

/* diagnose.c. It needs the CPU alone, and the challenges of a whole proof.
 * Fails:  ZK_E_INPUT, with the first fault that it finds. */

zk_halo2_work_fn zk_halo2_check_key, zk_halo2_check_witness;
