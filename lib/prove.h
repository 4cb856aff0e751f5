/* Groth16 proofs, from an open key and open witnesses. Every proof is verified before it is handed out.
 *
 * A proof runs on one device. If a GPU fails, or its proof does not verify, the CPU makes it again: success
 * blames the card, which is logged and takes no more work, and a second failure blames the input.
 *
 * Callers hold no compute slot. Nothing here needs libcurl or libcrypto. */
#pragma once

#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"
#include "runtime/devices.h"

/* All zero is the default. */
typedef struct {
    zk_device_choice devices;
    unsigned streams; /* --streams; a proof uses at most two */
    bool table;       /* a resident key keeps multiples of its points, where they fit */
} zk_prover_settings;

/* Both are optional, and are called on the caller's own thread: at once, and then about ten times a second.
 * A proof that waits for a device is reported as the first one's. */
typedef struct {
    void (*progress)(void *context, const char *device_id, double fraction); /* from 0 again on a redo */
    bool (*cancelled)(void *context); /* true ends the proof with the step that is under way */
    void *context;
} zk_prove_watcher;

typedef enum {
    ZK_BLAME_NOTHING,        /* also for what the status says in full: memory, a file, a setting... */
    ZK_BLAME_WITNESS_LENGTH, /* it has not one value for each wire */
    ZK_BLAME_WITNESS,        /* it is malformed, or does not satisfy the circuit */
    ZK_BLAME_KEY,            /* it is damaged */
    ZK_BLAME_DEVICE,         /* a GPU failed or computed wrongly; with ZK_OK, the CPU stood in for it */
} zk_blame;

typedef struct {
    zk_groth16_proof proof;
    zk_scalar *signals; /* the caller frees them; NULL after a failure, and only then */
    uint64_t signal_count;
    char device_id[16]; /* of the one that made the proof */
    zk_blame blame;     /* set after a failure too */
    zk_error fault;     /* if the CPU stood in for a GPU: what that had done... */
    bool was_wrong;     /* ...and whether it was to make a false proof */
} zk_prove_result;

/* One proof, at the least cost in time and memory: the key is streamed, no table is built, and at most one
 * card is opened, which is the lowest that the settings name. If they name no device and the CPU is expected
 * to finish before a card could (docs/groth16.md has the rule), no library of NVIDIA's is opened. Closes the
 * witness, whatever the outcome, and leaves no copy of it. The watcher may be NULL. Fails:  as zk_prover_open
 * and zk_prove do. */
zk_status zk_prove_once(zk_prove_result *out, const zk_zkey *key, zk_wtns *witness,
                        const zk_prover_settings *settings, const zk_prove_watcher *watcher, zk_error *err);

/* A key that is ready for many proofs. A device on which it fits keeps it, from its first proof on. */
typedef struct zk_prover zk_prover;

/* Opens the devices of the settings for this prover alone, and takes all the memory that its proofs need.
 * The key outlives the prover.
 * Fails:  ZK_E_NOMEM, with the figure that would do; ZK_E_SETTING; ZK_E_INPUT for a damaged key. */
zk_status zk_prover_open(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                         zk_error *err);

/* The same on devices that are open already, outlive the prover and may serve others too. Of
 * settings->devices, only the watchdog is read. */
zk_status zk_prover_open_on(zk_prover **out, const zk_zkey *key, const zk_prover_settings *settings,
                            const zk_host *host, zk_device *const *devices, size_t device_count,
                            zk_error *err);

/* Waits for a free device and proves there. Safe from many threads, which are served in order.
 * Closes the witness, whatever the outcome, and leaves no copy of it. The watcher may be NULL.
 * Fails:  ZK_E_INPUT, and out->blame says which input; ZK_E_DEVICE if a GPU failed and the CPU has not the
 *         memory to stand in; ZK_E_CANCELLED; ZK_E_NOMEM; ZK_E_SYSTEM. The prover can still be used. */
zk_status zk_prove(zk_prove_result *out, zk_prover *prover, zk_wtns *witness, const zk_prove_watcher *watcher,
                   zk_error *err);

/* Needs no proof to be under way. NULL is allowed.
 * False means that a device has hung: what it uses is left to the end of the process, which should be by
 * _exit, and borrowed devices cannot be closed; or else call again. The key is not read again either way. */
bool zk_prover_close(zk_prover *prover);

/* Whether that has happened to any prover of the process, those of zk_prove_once included. */
bool zk_prover_left_work_behind(void);
