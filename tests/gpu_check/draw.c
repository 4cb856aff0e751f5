/* Made-up inputs, by all threads at once. */
#include "core/algebra/scalar.h"
#include "runtime/selftest/reference.h"
#include "tests/gpu_check/trial.h"

#define PIECE 4096 /* elements that a thread makes at a time */

typedef struct {
    void *out;
    uint64_t count, sequence;
    zk_group_id group;
    const zk_trial_kind *kind;
} order;

static zk_scalar witness_value(zk_scalar uniform, const zk_modulus *field)
{
    const zk_scalar zero = {{0}};
    const uint64_t tenth = uniform.word[0] % 10;
    if (tenth < 4) return zero;
    if (tenth < 7) return zk_scalar_one(field);
    return tenth == 7 ? zk_scalar_sub(zero, zk_scalar_one(field), field) : uniform;
}

static zk_scalar draw_scalar(const order *wanted, uint64_t index, const zk_modulus *field)
{
    zk_scalar uniform =
        zk_sample_scalar(field, wanted->sequence, wanted->kind->draw == ZK_DRAW_EQUAL ? 0 : index);
    switch (wanted->kind->draw) {
    case ZK_DRAW_BITS:
        return uniform.word[0] % 2 ? zk_scalar_one(field) : (zk_scalar){{0}};
    case ZK_DRAW_SMALL:
        return zk_scalar_from_integer((zk_scalar){{uniform.word[0]}}, field);
    case ZK_DRAW_WITNESS:
        return witness_value(uniform, field);
    default:
        return uniform;
    }
}

static void draw_piece_of_scalars(void *context, uint64_t piece, unsigned runner)
{
    (void)runner;
    const order *wanted = context;
    const zk_modulus *field = zk_field_of(zk_group_of(wanted->group)->scalar_field);
    zk_scalar *out = wanted->out;
    for (uint64_t i = piece * PIECE; i < zk_min((piece + 1) * PIECE, wanted->count); i++) {
        out[i] = draw_scalar(wanted, i, field);
        if (wanted->kind->integers) out[i] = zk_scalar_to_integer(out[i], field);
    }
}

static void draw_piece_of_points(void *context, uint64_t piece, unsigned runner)
{
    (void)runner;
    const order *wanted = context;
    const zk_known_points known = zk_known_points_of(wanted->group);
    const uint64_t first = piece * PIECE, count = zk_min(PIECE, wanted->count - first);
    const size_t point_bytes = known.group->point_bytes;
    uint8_t *out = (uint8_t *)wanted->out + first * point_bytes;
    zk_known_points_write(out, &known, first, count);
    memset(out + count / 8 * point_bytes, 0, point_bytes);
}

static void fill(order *wanted, zk_item_fn *draw_piece, zk_threads *threads)
{
    zk_threads_enter(threads);
    zk_parallel_for(threads, zk_div_ceil(wanted->count, PIECE), draw_piece, wanted);
    zk_threads_leave(threads);
}

void zk_draw_input(const zk_trial *trial, uint64_t sequence, zk_threads *threads)
{
    const zk_trial_kind *kind = trial->kind;
    const uint64_t count = zk_input_bytes(trial) / sizeof(zk_scalar);
    fill(&(order){trial->input, count, sequence, trial->group, kind}, draw_piece_of_scalars, threads);
    if (kind->arrange) kind->arrange(trial->input, trial->count);
}

void zk_draw_points(const zk_point_set *set, zk_group_id group, zk_threads *threads)
{
    fill(&(order){.out = set->points, .count = set->count, .group = group}, draw_piece_of_points, threads);
}
