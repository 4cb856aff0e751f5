/* One operation at one size, described so that any device can run it. */
#pragma once

#include "core/backend.h"
#include "core/sys/threads.h"

#define ZK_TRIAL_BASE_SETS 3

typedef enum {
    ZK_DRAW_UNIFORM,
    ZK_DRAW_EQUAL,   /* one bucket of each window takes everything */
    ZK_DRAW_BITS,    /* one bucket in all does */
    ZK_DRAW_SMALL,   /* 64 bits */
    ZK_DRAW_WITNESS, /* mostly 0, 1 and -1 */
} zk_draw;

/* The size of one vector, in scalars: so many for each element, and so many more. */
typedef struct {
    unsigned each, more;
} zk_vector_size;

typedef struct {
    zk_field_id field;
    zk_view in, out;
    zk_bases *const *bases;
    unsigned log_n;
    uint64_t count, batch;
} zk_operands;

typedef struct {
    const char *name;
    zk_op (*describe)(const zk_operands *operands);
    zk_vector_size in, out; /* an operation with no `out` works in place */
    zk_draw draw;
    /* A key's are a set in G1, and a set in each of G1 and G2 that has a third at infinity. */
    enum { ZK_NO_BASES, ZK_PLAIN_BASES, ZK_TABLE_BASES, ZK_KEY_BASES } bases;
    enum { ZK_ON_DEVICE, ZK_FROM_HOST, ZK_TO_HOST } route;
    enum { ZK_FEW_SIZES, ZK_ALL_SIZES, ZK_ALL_BATCHES } coverage;
    bool ragged;     /* its count is a little under the power of two */
    bool integers;   /* its scalars are drawn as integers */
    unsigned groups; /* a bit for each that it is tried with; a field is tried with its G1 */
    void (*arrange)(zk_scalar *input, uint64_t count); /* finishes an input that is not all scalars */
} zk_trial_kind;

/* NULL past the last. */
const zk_trial_kind *zk_trial_kind_at(size_t index);

typedef struct {
    void *points;
    uint64_t count;
} zk_point_set;

typedef struct {
    const zk_trial_kind *kind;
    zk_group_id group;
    unsigned log_n;
    uint64_t count, batch;
    zk_scalar *input;
    const zk_point_set *points; /* by group; the bases repeat these */
} zk_trial;

static inline uint64_t zk_vector_bytes(const zk_trial *trial, zk_vector_size extent)
{
    return (extent.each * trial->count + extent.more) * sizeof(zk_scalar);
}

static inline bool zk_is_in_place(const zk_trial_kind *kind)
{
    return kind->out.each == 0 && kind->out.more == 0;
}

static inline uint64_t zk_input_bytes(const zk_trial *trial)
{
    return trial->batch * zk_vector_bytes(trial, trial->kind->in);
}

static inline uint64_t zk_output_bytes(const zk_trial *trial)
{
    const zk_trial_kind *kind = trial->kind;
    return trial->batch * zk_vector_bytes(trial, zk_is_in_place(kind) ? kind->in : kind->out);
}

static inline unsigned zk_base_sets(const zk_trial *trial)
{
    return trial->kind->bases == ZK_KEY_BASES ? ZK_TRIAL_BASE_SETS : trial->kind->bases != ZK_NO_BASES;
}

static inline zk_group_id zk_g2_beside(zk_group_id g1)
{
    return g1 == ZK_GROUP_BLS381_G1 ? ZK_GROUP_BLS381_G2 : ZK_GROUP_BN254_G2;
}

static inline zk_group_id zk_group_of_set(const zk_trial *trial, unsigned set)
{
    return set == 2 ? zk_g2_beside(trial->group) : trial->group;
}

/* Each `sequence` gives other scalars. */
void zk_draw_input(const zk_trial *trial, uint64_t sequence, zk_threads *threads);

/* Distinct points, and a few at infinity. */
void zk_draw_points(const zk_point_set *set, zk_group_id group, zk_threads *threads);

/* In seconds, by the host's clock. */
typedef struct {
    double prepare; /* the bases, from points that are on the device */
    double run;     /* from the start of queueing to the end of the wait: the best of the rounds */
    double queue;   /* the part of that round that queueing took */
    uint64_t scratch_bytes;
} zk_trial_cost;

/* Writes the first round's result to `output`. The operation is run up to `rounds` times.
 * Fails:  ZK_E_NOMEM, after which the device is still usable. After any other failure the device may still
 *         be using the trial's memory and `output`, and nothing may be freed. */
zk_status zk_trial_run(void *output, zk_trial_cost *cost, const zk_trial *trial, zk_device *device,
                       unsigned rounds, zk_error *err);
