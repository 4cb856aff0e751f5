/* libzkrig: multi-scalar multiplication, number-theoretic transforms, commitment stages, and Groth16 and
 * halo2 proofs, on every NVIDIA GPU of the machine or else on its CPU.
 *
 * Data.     A field element is reduced and little-endian, in Montgomery form with R = 2^(8 * its bytes). A
 *           point is affine, x then y, and all zero bytes at infinity. Arrays are packed and aligned to 8.
 * Errors.   A call that can fail returns a status, and on failure fills *err unless err is NULL. A
 *           constructor then leaves *out NULL. Nothing is printed, and bad arguments never end the process.
 * Checks.   A GPU passes a known-answer test of each kind of operation before it first runs one, and its sums
 *           are checked to be on the curve. A whole proof is verified. Results are not otherwise checked.
 * Threads.  Any handle but a prover may be used from many threads at once. Calls block until their results
 *           are ready, and keep none of the caller's pointers but those that are said to be borrowed.
 *           Give a calling thread 256 KiB of stack.
 * fork().   In the child, work on the parent's handles gives ZKRIG_E_ARGUMENT, and freeing them does nothing.
 *           The child may open its own engine, which has no GPU if the parent had started CUDA. A child that
 *           is forked inside a callback must not return from it.
 * Handles.  They may be freed in any order, once no call is using them. Freeing NULL does nothing.
 * Structs.  Those that begin with `size` may grow: zero the struct, and set `size` to its sizeof. */
#ifndef ZKRIG_H
#define ZKRIG_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* The release of the library that is loaded, such as "0.1.0". */
const char *zkrig_version(void);

/* Errors */

typedef enum {
    ZKRIG_OK = 0,
    ZKRIG_E_ARGUMENT = 1,  /* a null pointer, an impossible size, a wrong option, a parent's handle */
    ZKRIG_E_INPUT = 2,     /* wrong data: a point off its curve, an element not reduced, a damaged file */
    ZKRIG_E_MEMORY = 3,    /* the work does not fit; the message has the bytes needed and the bytes free */
    ZKRIG_E_SYSTEM = 4,    /* a file or a thread could not be used */
    ZKRIG_E_DEVICE = 5,    /* a GPU failed, hung or computed wrongly */
    ZKRIG_E_CANCELLED = 6, /* one of the caller's callbacks asked to stop */
} zkrig_status;

typedef struct {
    zkrig_status status;
    char message[512]; /* for people: what was found, what was expected and what to do */
} zkrig_error;

/* Devices */

/* The devices, compute threads and memory budget that calls share. One for the process is enough. */
typedef struct zkrig_engine zkrig_engine;

/* A field left zero takes the environment variable named beside it, and without that its default. */
typedef struct {
    size_t size;
    const char *devices; /* ZKRIG_DEVICES: as "0,2" or "cpu"; by default every usable GPU, else the CPU */
    uint64_t max_memory; /* ZKRIG_MAX_MEMORY: host bytes that the engine may allocate; by default all free */
    uint64_t threads;    /* ZKRIG_THREADS: the most that compute at once; by default one for each core */
} zkrig_options;

/* options may be NULL. A GPU that is named and cannot be used is an error. If no devices are named, the CPU
 * also takes work that it would finish sooner than any GPU, as over a slow bus, though it is not listed
 * below. */
zkrig_status zkrig_engine_new(zkrig_engine **out, const zkrig_options *options, zkrig_error *err);
void zkrig_engine_free(zkrig_engine *engine);

/* The devices in use: GPUs in PCI order, then the CPU. An id is "gpu0", "gpu1"... or "cpu", and a name is the
 * maker's. The strings last as long as the engine, and are NULL past the last device. */
size_t zkrig_device_count(const zkrig_engine *engine);
const char *zkrig_device_id(const zkrig_engine *engine, size_t index);
const char *zkrig_device_name(const zkrig_engine *engine, size_t index);

/* For people: why the machine's GPUs, or some of them, were left out at the start. Empty if none was. */
const char *zkrig_device_notice(const zkrig_engine *engine);

/* Gives ZKRIG_E_DEVICE, with the reason, if the engine has stopped using the device: it failed, hung or gave
 * a wrong answer. A call that another device completed does not report that. This one runs nothing. */
zkrig_status zkrig_device_check(const zkrig_engine *engine, size_t index, zkrig_error *err);

/* Multi-scalar multiplication */

/* Scalars take 32 bytes in every group. */
typedef enum {
    ZKRIG_BN254_G1 = 1,     /* 64 bytes a point */
    ZKRIG_BN254_G2 = 2,     /* 128 bytes: x.c0, x.c1, y.c0, y.c1 */
    ZKRIG_BLS12_377_G1 = 3, /* 96 bytes */
    ZKRIG_BLS12_381_G1 = 4, /* 96 bytes */
    ZKRIG_BLS12_381_G2 = 5, /* 192 bytes, in the same order */
} zkrig_group;

/* Flags of both kinds of MSM. */
enum {
    ZKRIG_MSM_INTEGERS =
        1, /* the scalars are plain integers below the group's order, not in Montgomery form */
};

/* Sets the point *out to the sum of scalars[i] * points[i] over i < count, which is at most 2^32. Points are
 * checked to be on the curve. That they are in the subgroup of prime order is the caller's to ensure. */
zkrig_status zkrig_msm(zkrig_engine *engine, zkrig_group group, void *out, const void *points,
                       const void *scalars, size_t count, uint32_t flags, zkrig_error *err);

/* Points that are checked once and kept on the devices, for many MSMs. */
typedef struct zkrig_bases zkrig_bases;

zkrig_status zkrig_bases_new(zkrig_bases **out, zkrig_engine *engine, zkrig_group group, const void *points,
                             size_t count, zkrig_error *err);
void zkrig_bases_free(zkrig_bases *bases);
size_t zkrig_bases_count(const zkrig_bases *bases);

/* Sets the point *out to the sum of scalars[i] * bases[first + i] over i < count. */
zkrig_status zkrig_bases_msm(const zkrig_bases *bases, void *out, size_t first, const void *scalars,
                             size_t count, uint32_t flags, zkrig_error *err);

/* Number-theoretic transforms */

typedef enum {
    ZKRIG_BN254_FR = 1,     /* 32 bytes an element; generator 5 */
    ZKRIG_BLS12_377_FR = 2, /* 32 bytes; generator 22 */
    ZKRIG_BLS12_381_FR = 3, /* 32 bytes; generator 7 */
} zkrig_field;

/* Flags of zkrig_ntt. Asking for exactly one of the two reversed orders saves a pass, or a GPU's memory. */
enum {
    ZKRIG_NTT_INVERSE = 1,         /* undo the transform that has this root and shift, 1/n included */
    ZKRIG_NTT_INPUT_REVERSED = 2,  /* this call's input is in bit-reversed order */
    ZKRIG_NTT_OUTPUT_REVERSED = 4, /* and so is to be its output */
};

/* Transforms, in place, `vectors` consecutive vectors of n = 2^log_n elements, with log_n at most 27:
 *     out[k] = sum over j < n of in[j] * (shift * root^k)^j
 * root is an element of order n, or NULL for generator^((p - 1) / n). shift is not zero, or NULL for 1.
 * After ZKRIG_E_ARGUMENT or ZKRIG_E_INPUT the values are unchanged; after other failures, unspecified. */
zkrig_status zkrig_ntt(zkrig_engine *engine, zkrig_field field, void *values, unsigned log_n, size_t vectors,
                       const void *root, const void *shift, uint32_t flags, zkrig_error *err);

/* Groth16 proofs over BN254 and BLS12-381, with snarkjs's keys or gnark's */

/* A proving key. From its first proof on it stays on each device that has room for it, and is otherwise read
 * a piece at a time. */
typedef struct zkrig_groth16_key zkrig_groth16_key;

typedef struct {
    size_t size;
    /* A .zkey, one of gnark's proving keys (compressed, raw or a dump), or a gnark key for a pool. It is in a
     * file, or else in memory, and must not change until the key is freed. */
    const char *path;
    const void *bytes;
    size_t byte_count;
    /* What gnark's own proving key lacks. Both are copied. */
    const void *verifying_key; /* as gnark writes it, compressed or raw */
    size_t verifying_key_size;
    const uint32_t *committed_wires; /* ascending: those privately committed to, and the commitments' own */
    size_t committed_wire_count;
} zkrig_groth16_key_parts;

zkrig_status zkrig_groth16_key_open(zkrig_groth16_key **out, zkrig_engine *engine,
                                    const zkrig_groth16_key_parts *parts, zkrig_error *err);
void zkrig_groth16_key_free(zkrig_groth16_key *key);

typedef struct {
    size_t size;
    zkrig_group g1, g2;
    size_t wires;        /* the first is the constant 1, and the public ones follow it */
    size_t public_wires; /* without the constant */
    size_t rows;         /* the size of the domain, a power of two */
    size_t commitments;
} zkrig_groth16_shape;

zkrig_status zkrig_groth16_key_shape(const zkrig_groth16_key *key, zkrig_groth16_shape *shape,
                                     zkrig_error *err);

/* Sets two points of G1: gnark's Pedersen commitment number `index` to the values, and its proof of
 * knowledge. Either may be NULL, and is then not computed. No copy of the values is left. */
zkrig_status zkrig_groth16_commit(zkrig_groth16_key *key, void *commitment, void *proof_of_knowledge,
                                  size_t index, const void *values, size_t count, zkrig_error *err);

/* Arrays of elements of the key's scalar field. */
typedef struct {
    size_t size;
    const void *wires;
    size_t wire_count;
    /* gnark's keys have no matrices, so its solver's rows are given too: those of Aw and of Bw. */
    const void *a, *b;
    size_t row_count;
    /* For each of gnark's commitments, its point and the value of its wire. */
    const void *commitments, *commitment_hashes;
    size_t commitment_count;
    /* Optional. It is called on the caller's thread, and returns 0 to go on. Work that is queued is finished
     * first, which can be most of a proof. */
    int (*is_cancelled)(void *context);
    void *context;
} zkrig_groth16_witness;

enum {
    ZKRIG_GROTH16_INTEGERS = 1, /* the wires and rows are plain integers, as in a .wtns file */
};

/* Writes a proof's three points, end to end: A in G1, B in G2 and C in G1. Calls that are made at once are
 * batched. A witness that does not satisfy the circuit gives ZKRIG_E_INPUT. */
zkrig_status zkrig_groth16_prove(zkrig_groth16_key *key, void *proof, const zkrig_groth16_witness *witness,
                                 uint32_t flags, zkrig_error *err);

/* halo2's commitment stage, for KZG over BN254 */

/* Reads k, the base-2 logarithm of the number of rows, from a params file: zkWasm's, raw or processed. */
zkrig_status zkrig_halo2_params_k(unsigned *k, const char *path, zkrig_error *err);

/* Reads the file's two sets of 2^k points of ZKRIG_BN254_G1. Either may be NULL, and is then not read. Every
 * point is checked, and so is each set's sum. A file with another k is an error. */
zkrig_status zkrig_halo2_params_read(zkrig_engine *engine, void *g, void *g_lagrange, unsigned k,
                                     const char *path, zkrig_error *err);

/* Each callback gets n elements of ZKRIG_BN254_FR in natural order, which are valid until it returns, and
 * returns 0 to go on. The calls for one column come in this order, on one thread. Those for different columns
 * overlap, on the caller's thread and on the library's. Leaving out a `take_` also leaves out its work. */
typedef struct {
    size_t size;
    void *context;
    /* Writes every one of the column's values. */
    int (*fill)(void *context, size_t column, void *values);
    int (*take_coefficients)(void *context, size_t column, const void *coefficients);
    /* Row i of a part is row i * 2^log_extension + part of halo2's extended column. */
    int (*take_part)(void *context, size_t column, size_t part, const void *values);
} zkrig_halo2_callbacks;

/* Takes each column through its commitment, its inverse transform and its 2^log_extension-fold extension, on
 * halo2's domains, and keeps none of it. g_lagrange has n = 2^k points, with k at most 27 and k +
 * log_extension at most 28. commitments gets one point for each column. All memory is taken before the first
 * callback. */
zkrig_status zkrig_halo2_commit(const zkrig_bases *g_lagrange, void *commitments, size_t columns,
                                unsigned log_extension, const zkrig_halo2_callbacks *callbacks,
                                zkrig_error *err);

/* Whole halo2 proofs, for KZG over BN254 */

/* The width of elements of ZKRIG_BN254_FR, which are checked to be reduced. */
enum { ZKRIG_WIDTH_MONTGOMERY = 0 };

/* The first rows of a column, whose other rows are 0. All zero is a column of zeros. */
typedef struct {
    const void *values;
    uint32_t rows;
    uint32_t width; /* else 1, 2, 4, 8, 16 or 32: the bytes of a little-endian integer, at any address */
} zkrig_column;

/* A circuit and its setup. Provers read its points and columns as they need them, from where they lie. */
typedef struct zkrig_halo2_key zkrig_halo2_key;

typedef struct {
    size_t size;
    const void *verifying_key; /* the bytes of its file, which name the transcript and the opening */
    size_t verifying_key_size;
    const void *g_lagrange;
    size_t point_count; /* 2^k */
    const zkrig_column *fixed;
    size_t fixed_count;
    const zkrig_column *sigmas; /* one for each column of the permutation */
    size_t sigma_count;
} zkrig_halo2_key_parts;

/* The points and the columns' values are borrowed until the key and all of its provers are freed. */
zkrig_status zkrig_halo2_key_new(zkrig_halo2_key **out, zkrig_engine *engine,
                                 const zkrig_halo2_key_parts *parts, zkrig_error *err);

/* Opens a proving key's file, which must not change until the key and all of its provers are freed. */
zkrig_status zkrig_halo2_key_open(zkrig_halo2_key **out, zkrig_engine *engine, const char *path,
                                  zkrig_error *err);
void zkrig_halo2_key_free(zkrig_halo2_key *key);

/* A transcript of the caller's own. Each callback runs on the thread that called the prover, has one element
 * of ZKRIG_BN254_FR or point of ZKRIG_BN254_G1, and returns 0 to go on. What `is_sent` is part of the proof,
 * and the rest is only hashed. All three are needed, and none may call the engine, whose devices it holds up.
 */
typedef struct {
    size_t size;
    void *context;
    int (*take_scalar)(void *context, const void *scalar, int is_sent);
    int (*take_point)(void *context, const void *point, int is_sent);
    int (*squeeze)(void *context, void *challenge);
} zkrig_halo2_transcript;

/* One proof in the making. It takes one call at a time, from any thread. */
typedef struct zkrig_halo2_prover zkrig_halo2_prover;

/* An instance column has exactly the values that the verifier will be given. transcript is NULL for the one
 * that the key names; otherwise its context is borrowed until the prover is freed. */
zkrig_status zkrig_halo2_prover_new(zkrig_halo2_prover **out, zkrig_halo2_key *key,
                                    const zkrig_column *instances, size_t instance_count,
                                    const zkrig_halo2_transcript *transcript, zkrig_error *err);
void zkrig_halo2_prover_free(zkrig_halo2_prover *prover);

/* Call the first of these for each of the circuit's phases but the last, and the second for that. `advice`
 * has an entry for each advice column, of which this phase's are read. Their values are borrowed until the
 * prover is freed, and their blinding rows are filled from the operating system's randomness. `challenges`
 * has an element for each of the circuit's challenges, of which this phase's are set. *proof lasts until the
 * prover is freed.
 *
 * A witness that breaks a constraint gives ZKRIG_E_INPUT, with the gate and the row. A call that is
 * refused for a count, a pointer or an unreduced element may be made again. After any other failure, the
 * prover can only be freed. */
zkrig_status zkrig_halo2_prover_commit(zkrig_halo2_prover *prover, void *challenges, size_t challenge_count,
                                       const zkrig_column *advice, size_t advice_count, zkrig_error *err);
zkrig_status zkrig_halo2_prover_finish(zkrig_halo2_prover *prover, const uint8_t **proof, size_t *size,
                                       const zkrig_column *advice, size_t advice_count, zkrig_error *err);

/* Flags of zkrig_zkwasm_convert, in place of SHPLONK and of the Poseidon transcript. */
enum { ZKRIG_ZKWASM_GWC = 1, ZKRIG_ZKWASM_BLAKE2B = 2 };

/* Writes a proving key's file, whole or not at all, from zkWasm's params and circuit files. `digest` is the
 * element of ZKRIG_BN254_FR with which zkWasm's verifying key starts a transcript. */
zkrig_status zkrig_zkwasm_convert(zkrig_engine *engine, const char *key_path, const char *params_path,
                                  const char *circuit_path, const void *digest, uint32_t flags,
                                  zkrig_error *err);

/* Boojum's commitment stage, over Goldilocks. An element is one plain word, and a digest is four. */

typedef struct {
    size_t size;
    size_t columns;         /* 1 to 65536 */
    uint32_t log_n;         /* a column has n = 2^log_n elements; at most 27 */
    uint32_t log_extension; /* it is extended to 2^log_extension blocks of n; at most 8, and 32 - log_n */
    uint32_t log_committed; /* the rows of the first 2^log_committed blocks are the tree's leaves */
    uint32_t log_cap;       /* the tree ends in a layer of 2^log_cap digests */
} zkrig_boojum_shape;

enum {
    ZKRIG_BOOJUM_COEFFICIENTS = 1, /* the columns are coefficients, not values in natural order */
};

/* Extends the columns, which may hold any words, and builds their Poseidon2 Merkle tree.
 * blocks[(c << log_extension) + b] gets block b of column c, reduced and in bit-reversed order. tree gets
 * 2 * leaves - 2^log_cap digests: the leaves', then each layer's, and last the cap; or it is NULL, to only
 * extend. No two arrays may overlap. After a failure the outputs are unspecified. */
zkrig_status zkrig_boojum_commit(zkrig_engine *engine, uint64_t *const *blocks, void *tree,
                                 const uint64_t *const *columns, const zkrig_boojum_shape *shape,
                                 uint32_t flags, zkrig_error *err);

/* Builds the same tree over blocks that are already there, listed in the same way. They may hold any words.
 */
zkrig_status zkrig_boojum_tree(zkrig_engine *engine, void *tree, const uint64_t *const *blocks,
                               const zkrig_boojum_shape *shape, zkrig_error *err);

/* Copies a leaf's log_n + log_committed - log_cap siblings out of such a tree, from the bottom up. */
zkrig_status zkrig_boojum_path(void *path, const void *tree, const zkrig_boojum_shape *shape, uint64_t leaf,
                               zkrig_error *err);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
