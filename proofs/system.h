/* A proof system, as the pool and a rig's jobs see it. They keep its name and pass its bytes on unread: keys
 * and witnesses in the system's own formats, and verifying keys, proofs and public signals as JSON text. A
 * proof is a JSON object, so a binary one is wrapped in one. A new system is a line in systems.c.
 *
 * Every entry is safe from any thread. Text that one gives is the caller's to
 * free, and NULL after a failure. Any may fail with ZK_E_NOMEM or ZK_E_SYSTEM. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "core/sys/json_stream.h"
#include "core/sys/source.h"
#include "proofs/generating.h"
#include "proofs/proving.h"

#define ZK_SYSTEM_NAME_SIZE 33
#define ZK_WITNESS_FORM_SIZE 128
#define ZK_MAX_PROOF_TEXT ((size_t)512 << 10) /* bytes, of a key that export_verifying_key accepts */

/* Public values of one of a pool's jobs. The pool holds some 800 bytes for each while it reads a Groth16
 * verifying key. */
#define ZK_MAX_JOB_SIGNALS 65536

/* What a message or a request means if it names none. */
#define ZK_DEFAULT_SYSTEM "groth16"

/* Each system has its own of these. */
typedef struct zk_proving_key zk_proving_key;
typedef struct zk_system_prover zk_system_prover;
typedef struct zk_verifier zk_verifier;
typedef struct zk_generator zk_generator;

typedef struct {
    uint64_t wires;    /* values in a witness */
    uint64_t signals;  /* items in its array of public signals */
    zk_curve_id curve; /* a pool knows it only for a system that has `inputs` */
} zk_circuit_shape;

/* What a job costs at the least, however its work is cut. */
typedef struct {
    uint64_t host_bytes;   /* its witness if all are of one size; batches are sized by it too */
    uint64_t device_bytes; /* on one device */
} zk_proving_memory;

typedef struct {
    zk_circuit_shape shape;
    zk_proving_memory needs;
    uint64_t work; /* the price of one proof, in units of one point of an MSM in BN254's G1 */
    bool is_forgeable;
    char witness_form[ZK_WITNESS_FORM_SIZE]; /* what check_witness must know besides the shape, in ASCII */
} zk_key_info;

typedef enum {
    ZK_PROOF_VALID,
    ZK_PROOF_INVALID,     /* or malformed */
    ZK_PROOF_UNEXPECTED,  /* it holds for the prover's signals, which are not the expected ones */
    ZK_PROOF_UNCHECKABLE, /* through no fault of the prover's: what it is to be checked against is damaged */
} zk_proof_verdict;

/* Starts as all zero but for the first four. */
typedef struct {
    const char *proof;
    const char *signals;  /* the prover's, or NULL if it is to be a proof of the expected ones */
    const char *expected; /* or NULL for any */
    const char *fixed;    /* what check_input gave, or NULL; signals that depart from it are unexpected */

    zk_proof_verdict verdict;
    zk_error reason; /* unless it is valid */
    /* If it is: both written anew, as the system's own tools do, so nothing else of the prover's is kept. */
    char *clean_proof, *clean_signals;
} zk_proof_claim;

typedef struct {
    const void *witness; /* in the format of a file */
    uint64_t witness_bytes;
    bool wants_signals; /* only of a system that has `inputs` */
    zk_prove_watcher watcher;
} zk_proof_request;

typedef struct {
    char *proof, *signals; /* each on one line; the second only if it was wanted */
    char device_id[16];
    zk_blame blame; /* set after a failure too */
} zk_proof_text;

/* The part of a system for jobs that carry an input, of which a rig makes the witness. */
typedef struct {
    /* Reads the signals that a client expects, as numbers with commas between. Fails: ZK_E_INPUT. */
    zk_status (*parse_signals)(char **out, const char *list, zk_circuit_shape shape, zk_error *err);

    /* Copies the input of a witness generator in the form that every generator reads alike. If `write` is
     * NULL, the copy is only described. Fails: ZK_E_INPUT; as `write` does. */
    zk_status (*clean_input)(zk_json_copy *out, const char *path, zk_curve_id curve, zk_writer *write,
                             void *context, zk_error *err);

    /* The values in a witness that is in memory. Fails: ZK_E_INPUT, also for another curve's. */
    zk_status (*count_values)(uint64_t *out, const void *witness, uint64_t bytes, zk_curve_id curve,
                              zk_error *err);

    /* The formats of generator that this machine can run. The names last for ever. Gives their number. */
    size_t (*list_generator_formats)(const char *out[ZK_MAX_GENERATOR_FORMATS]);

    /* Reads a generator and runs none of it. Gives its format's name, which lasts for ever, and its interface
     * as JSON text for check_input. Fails: ZK_E_INPUT if it is foreign, damaged or another circuit's. */
    zk_status (*describe_generator)(char **interface, const char **format, const char *path,
                                    zk_circuit_shape shape, zk_error *err);

    /* Checks an input against a generator's interface. Gives the public signals that the input fixes, as a
     * JSON array with null for the others. `expected` may be NULL.
     * Fails:  ZK_E_INPUT, naming the signal and quoting no value. */
    zk_status (*check_input)(char **fixed, const char *path, const char *interface, const char *expected,
                             zk_error *err);

    /* Compiles a generator, and copies the settings but not what they point to. The caller holds no compute
     * slot. Fails: ZK_E_INPUT as describe_generator does; ZK_E_SETTING, with the remedy, if this machine
     * cannot run the format; ZK_E_TIMEOUT; ZK_E_CANCELLED. */
    zk_status (*open_generator)(zk_generator **out, const char *path, zk_circuit_shape shape,
                                const zk_generator_settings *settings, zk_canceller canceller, zk_error *err);
    void (*close_generator)(zk_generator *generator);

    /* Removes the code that open_generator has cached under a label. Open generators do not need it. */
    void (*discard_compiled)(const char *cache_folder, const char *cache_label);

    /* Makes a witness from an input in memory. Calls that are made at once may be run as a batch. The caller
     * holds no compute slot. Freeing wipes it.
     * Fails:  ZK_E_INPUT if the input is malformed or the circuit refuses it, quoting no value; ZK_E_TIMEOUT;
     *         ZK_E_SYSTEM if the generator breaks or grows past its limit on memory; ZK_E_SETTING if it
     * starts past that; ZK_E_CANCELLED. */
    zk_status (*generate)(zk_generated_witness *out, zk_generator *generator, const void *input,
                          uint64_t input_bytes, zk_canceller canceller, zk_error *err);
    void (*free_witness)(zk_generated_witness *witness);
} zk_input_system;

typedef struct {
    const char *name;
    const char *key_magic;         /* how its keys start */
    const char *forgeable_warning; /* follows the name of a forgeable key, and a colon */
    const zk_input_system *inputs; /* NULL if its jobs are all witnesses */
    zk_curve_id curve;             /* of all its keys, if it has `inputs` */

    /* Optional, for systems whose keys start alike: whether such a key is this one's. */
    bool (*owns_key)(const zk_source *key);

    /* Keys. Opening reads only a header. Both fail with ZK_E_INPUT for a key that is foreign or damaged, and
     * the second also for one whose proofs would be too large or too dear for a pool. */
    zk_status (*open_key)(zk_proving_key **out, zk_key_info *info, const char *path, zk_error *err);
    zk_status (*export_verifying_key)(char **out, const zk_proving_key *key, zk_error *err);
    void (*close_key)(zk_proving_key *key);

    /* Checks a witness's file as far as can be without proving, and gives its signals. `expected` is what
     * parse_signals gave, or NULL. Fails: ZK_E_INPUT, naming the file and quoting no private value. */
    zk_status (*check_witness)(char **signals, const char *path, zk_circuit_shape shape, const char *form,
                               const char *expected, zk_error *err);

    /* Provers give their work to the executor, and batch the proofs that are asked for at once. The key and
     * the executor outlive them. Opening fails with ZK_E_NOMEM if check_fit does for the room of every
     * device. */
    zk_status (*open_prover)(zk_system_prover **out, const zk_proving_key *key,
                             const zk_prover_settings *settings, zk_executor *executor, zk_error *err);
    zk_status (*check_fit)(const zk_proving_key *key, const zk_device *device, zk_footprint room,
                           zk_error *err);
    void (*close_prover)(zk_system_prover *prover);

    /* Gives only a proof that it has verified. The caller holds no compute slot.
     * Fails: ZK_E_INPUT, and out->blame says which input; ZK_E_DEVICE; ZK_E_CANCELLED. */
    zk_status (*prove)(zk_proof_text *out, zk_system_prover *prover, const zk_proof_request *request,
                       zk_error *err);

    /* Takes what export_verifying_key gave. Fails: ZK_E_INPUT. */
    zk_status (*open_verifier)(zk_verifier **out, const char *verifying_key, zk_error *err);
    void (*close_verifier)(zk_verifier *verifier);

    /* Gives each claim its own verdict, at less cost for many together. After a failure there is nothing to
     * free, and the claims may be tried again. */
    zk_status (*verify)(zk_proof_claim *const *claims, size_t count, const zk_verifier *verifier,
                        zk_error *err);

    /* Optional: the bytes of a clean proof's file, if those are not its text. Fails: ZK_E_INPUT. */
    zk_status (*unwrap_proof)(uint8_t **bytes, size_t *size, const char *proof, zk_error *err);
} zk_system;

/* Each that this build has, the default first; NULL past the last. */
const zk_system *zk_system_at(size_t index);

/* NULL names the default. Fails: ZK_E_INPUT, listing the systems that there are. */
zk_status zk_system_find(const zk_system **out, const char *name, zk_error *err);

/* The system whose keys start as this file does, or else the default, which will say what the file is
 * instead. A pipe is not looked into, as that would take from it. */
const zk_system *zk_system_of_key(const zk_source *key);
const zk_system *zk_system_of_key_file(const char *path);

/* Fails: ZK_E_INPUT, with the remedy, unless the system has `inputs`. */
zk_status zk_system_check_inputs(const zk_system *system, zk_error *err);

/* Frees the texts that verify gave it. */
void zk_proof_claim_destroy(zk_proof_claim *claim);
