#include "proofs/halo2/prover/polynomials.h"

#include <stdlib.h>

#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

#define FIELD ZK_FIELD_BN254_FR
#define TRANSFORMS_A_SUM 12

static zk_column_queue *queue_of(zk_halo2_device *device)
{
    return &device->cache.queue;
}

static uint32_t rows_of(const zk_halo2_device *device)
{
    return 1U << device->cache.shape.log_n;
}

/* The quotient's view may be empty. The point is left first among the small values. */
static void divide(zk_halo2_device *device, zk_view quotient, zk_view remainder, zk_view dividend,
                   zk_scalar point)
{
    const zk_view at = device->cache.small;
    zk_queue_upload(queue_of(device), at, zk_extent_of(&point), sizeof point);
    zk_queue_op(queue_of(device), (zk_op){ZK_OP_DIVIDE, .divide = {FIELD, quotient, remainder, dividend, at,
                                                                   rows_of(device), 1}});
}

static zk_view last_row_of(const zk_halo2_device *device, zk_view slot)
{
    return zk_view_after(slot, zk_cache_column_bytes(&device->cache) - sizeof(zk_scalar));
}

/* Forms */

zk_view zk_halo2_make(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    return zk_cache_hold_to_write(&device->cache, zk_halo2_column_of(polynomial, form));
}

void zk_halo2_release(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    zk_cache_release(&device->cache, zk_halo2_column_of(polynomial, form));
}

zk_view zk_halo2_held(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    const zk_view slot = zk_halo2_make(device, polynomial, form);
    zk_halo2_release(device, polynomial, form);
    return slot;
}

void zk_halo2_drop(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    zk_cache_drop(&device->cache, zk_halo2_column_of(polynomial, form));
}

void zk_halo2_drop_temporaries(zk_halo2_device *device)
{
    for (uint32_t i = 0; i < ZK_HALO2_TEMPORARIES; i++)
        zk_halo2_drop(device, device->prover->plan.temporaries + i, ZK_HALO2_VALUES);
}

static bool has(const zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    return zk_cache_has(&device->cache, zk_halo2_column_of(polynomial, form));
}

static zk_column_worth *worth_of(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    return &device->cache.columns[zk_halo2_column_of(polynomial, form)].worth;
}

/* Each polynomial has its own seed, so the rows are hashes of different messages. */
void zk_halo2_blind(zk_halo2_device *device, uint32_t polynomial, zk_view slot, uint32_t first_row)
{
    if (first_row == rows_of(device)) return;
    uint32_t seed[ZK_SEED_BYTES / sizeof(uint32_t)];
    memcpy(seed, device->prover->seed, sizeof seed);
    seed[0] ^= polynomial;
    zk_queue_upload(queue_of(device), device->cache.small, zk_extent_of(seed), sizeof seed);
    explicit_bzero(seed, sizeof seed);
    const zk_view rows = zk_view_after(slot, first_row * sizeof(zk_scalar));
    zk_queue_op(queue_of(device), (zk_op){ZK_OP_HASH, .hash = {FIELD, rows, device->cache.small,
                                                               rows_of(device) - first_row, 1}});
}

static bool is_at_hand(const zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    const zk_halo2_origin *origin = &device->prover->origins[polynomial];
    return has(device, polynomial, form) || (origin->exists && origin->form == form);
}

static zk_view hold_at_hand(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    const bool is_cached = has(device, polynomial, form);
    const zk_view slot = zk_cache_hold(&device->cache, zk_halo2_column_of(polynomial, form));
    if (is_cached) return slot;
    const zk_halo2_origin *origin = &device->prover->origins[polynomial];
    zk_cache_load(&device->cache, slot, &origin->column);
    zk_halo2_blind(device, polynomial, slot, origin->blinded_from);
    *worth_of(device, polynomial, form) = ZK_STORED_ELSEWHERE;
    return slot;
}

static void transform(zk_halo2_device *device, zk_ntt_op op)
{
    zk_queue_op(queue_of(device), (zk_op){ZK_OP_NTT, .ntt = op});
    device->prover->transforms_done++;
}

static zk_scalar shift_of(const zk_halo2_device *device, zk_halo2_form form)
{
    return form == ZK_HALO2_VALUES ? fr_one() : device->shift;
}

/* From coefficients. */
static zk_ntt_op transform_to(const zk_halo2_device *device, zk_view slot, zk_halo2_form form)
{
    return zk_halo2_transform(device->cache.shape.log_n, slot, shift_of(device, form));
}

void zk_halo2_interpolate(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form, uint32_t result)
{
    const zk_ntt_op forward = transform_to(device, zk_halo2_held(device, polynomial, form), form);
    zk_cache_rename(&device->cache, zk_halo2_column_of(polynomial, form),
                    zk_halo2_column_of(result, ZK_HALO2_COEFFICIENTS));
    transform(device, zk_ntt_inverse(&forward));
}

static zk_view hold_coefficients(zk_halo2_device *device, uint32_t polynomial)
{
    if (is_at_hand(device, polynomial, ZK_HALO2_COEFFICIENTS))
        return hold_at_hand(device, polynomial, ZK_HALO2_COEFFICIENTS);
    const zk_view slot = hold_at_hand(device, polynomial, ZK_HALO2_VALUES);
    zk_halo2_interpolate(device, polynomial, ZK_HALO2_VALUES, polynomial);
    if (device->prover->origins[polynomial].exists)
        *worth_of(device, polynomial, ZK_HALO2_COEFFICIENTS) = ZK_DERIVED;
    return slot;
}

/* X is shift omega^i on row i. Dividing c X^(n - 1) by X - 1 / omega gives the coefficients c omega^(i + 2),
 * and the next of those as its remainder, in a fifth of a transform's time. */
static zk_view make_identity(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    zk_column_cache *cache = &device->cache;
    const zk_scalar point = fr_invert(zk_halo2_root(cache->shape.log_n)),
                    c = fr_mul(shift_of(device, form), fr_mul(point, point));
    const zk_view slot = zk_halo2_make(device, polynomial, form);
    zk_queue_zero(&cache->queue, cache->windows, zk_cache_column_bytes(cache));
    zk_queue_upload(&cache->queue, last_row_of(device, cache->windows), zk_extent_of(&c), sizeof c);
    divide(device, slot, last_row_of(device, slot), cache->windows, point);
    *worth_of(device, polynomial, form) = ZK_DERIVED;
    return slot;
}

/* With no slot free, coefficients that can be had again would be the next to go, so they are not copied. */
zk_view zk_halo2_hold(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    if (form == ZK_HALO2_COEFFICIENTS) return hold_coefficients(device, polynomial);
    if (is_at_hand(device, polynomial, form)) return hold_at_hand(device, polynomial, form);
    if (polynomial == device->prover->plan.protocol.first.identity)
        return make_identity(device, polynomial, form);

    zk_column_cache *cache = &device->cache;
    const uint32_t coefficients = zk_halo2_column_of(polynomial, ZK_HALO2_COEFFICIENTS);
    const zk_view source = hold_coefficients(device, polynomial);
    zk_view slot = source;
    if (zk_cache_has_free_slot(cache) || cache->columns[coefficients].worth == ZK_ONLY_COPY) {
        slot = zk_halo2_make(device, polynomial, form);
        zk_queue_copy(queue_of(device), slot, source, zk_cache_column_bytes(cache));
        zk_cache_release(cache, coefficients);
    } else {
        zk_cache_rename(cache, coefficients, zk_halo2_column_of(polynomial, form));
    }
    if (form == ZK_HALO2_VALUES) *worth_of(device, polynomial, form) = ZK_DERIVED;
    transform(device, transform_to(device, slot, form));
    return slot;
}

void zk_halo2_share(zk_halo2_device *device, uint32_t polynomial, zk_halo2_form form)
{
    if (device->prover->device_count > 1) {
        zk_halo2_origin *origin = &device->prover->origins[polynomial];
        *origin = (zk_halo2_origin){true, form, .blinded_from = rows_of(device), .is_in_store = true};
        zk_cache_save(&device->cache, &origin->column, hold_at_hand(device, polynomial, form));
        zk_halo2_release(device, polynomial, form);
        *worth_of(device, polynomial, form) = ZK_STORED_ELSEWHERE;
    }
    zk_halo2_release(device, polynomial, form);
}

/* Programs */

static void want_columns(zk_halo2_device *device, const zk_column_program *program, zk_halo2_form form)
{
    /* What is cached comes first, so that making the rest does not push it out. */
    for (int is_cached = 1; is_cached >= 0; is_cached--)
        for (const zk_column_cell *cell = program->cells; cell < program->cells + program->cell_count;
             cell++) {
            if (has(device, cell->column, form) != is_cached) continue;
            if (!is_cached) {
                zk_halo2_hold(device, cell->column, form);
                zk_halo2_release(device, cell->column, form);
            }
            zk_cache_want(&device->cache, zk_halo2_column_of(cell->column, form));
        }
}

void zk_halo2_run(zk_halo2_device *device, const zk_column_program *program, zk_halo2_form form)
{
    if (program->step_count == 0) return;
    zk_column_program in_form = *program;
    in_form.cells = malloc(program->cell_count * sizeof *in_form.cells);
    if (zk_halo2_has_memory(device, in_form.cells)) {
        for (uint32_t i = 0; i < program->cell_count; i++)
            in_form.cells[i] = (zk_column_cell){zk_halo2_column_of(program->cells[i].column, form),
                                                program->cells[i].rotation};
        want_columns(device, program, form);
        zk_cache_run(&device->cache, &in_form);
    }
    free(in_form.cells);
}

void zk_halo2_assign(zk_halo2_device *device, const zk_terms *terms, const zk_halo2_assignment *assignments,
                     uint32_t count, zk_halo2_form form)
{
    for (uint32_t i = 0; i < count; i++) zk_halo2_make(device, assignments[i].polynomial, form);
    if (!zk_halo2_has_memory(device, terms->nodes && !terms->has_failed)) return;
    zk_column_program program;
    if (zk_halo2_compile(&program, terms, assignments, count, zk_halo2_registers(device),
                         &queue_of(device)->failure) == ZK_OK)
        zk_halo2_run(device, &program, form);
    zk_halo2_program_free(&program);
}

void zk_halo2_combine(zk_halo2_device *device, uint32_t sum, const uint32_t *polynomials,
                      const zk_scalar *weights, uint32_t count)
{
    for (uint32_t first = 0; first < count; first += ZK_HALO2_TERMS_A_PASS) {
        if (first > 0) zk_halo2_release(device, sum, ZK_HALO2_COEFFICIENTS);
        zk_terms terms = {0};
        zk_term total = has(device, sum, ZK_HALO2_COEFFICIENTS) ? zk_term_cell(&terms, sum, 0) : ZK_TERM_ZERO;
        for (uint32_t i = first; i < zk_min(first + ZK_HALO2_TERMS_A_PASS, count); i++)
            total = zk_term_scale_add(&terms, zk_term_cell(&terms, polynomials[i], 0), weights[i], total);
        zk_halo2_assign(device, &terms, &(zk_halo2_assignment){total, sum}, 1, ZK_HALO2_COEFFICIENTS);
        zk_terms_free(&terms);
    }
}

/* Commitments */

static void prepare_bases(zk_halo2_device *device)
{
    zk_column_queue *queue = queue_of(device);
    const uint64_t half = rows_of(device) / 2, bytes = half * sizeof(zk_bn254_g1_affine);
    zk_extent points = device->prover->job.key->g_lagrange;
    for (uint64_t first = 0; first < 2 * half; first += half, points.offset += bytes) {
        zk_queue_upload(queue, device->cache.windows, points, bytes);
        zk_queue_op(queue, (zk_op){ZK_OP_PREPARE,
                                   .prepare = {queue->space->bases, device->cache.windows, first, half}});
    }
    device->has_bases = true;
}

zk_bn254_g1_affine zk_halo2_commit_to(zk_halo2_device *device, uint32_t polynomial)
{
    zk_column_cache *cache = &device->cache;
    if (!device->has_bases) prepare_bases(device);
    const zk_view values = zk_halo2_hold(device, polynomial, ZK_HALO2_VALUES);
    const zk_group *group = zk_group_of(ZK_GROUP_BN254_G1);
    zk_any_point sum = {0};
    for (uint32_t first = 0; first < rows_of(device); first += device->slice_rows) {
        zk_bn254_g1_affine parts[ZK_SUM_PARTS] = {0};
        zk_queue_op(&cache->queue, zk_halo2_sum_slice(cache->queue.space->bases, values, cache->small, first,
                                                      device->slice_rows));
        zk_queue_download(&cache->queue, zk_extent_of(parts), cache->small, sizeof parts);
        zk_add_parts(&sum, group, parts);
    }
    zk_halo2_release(device, polynomial, ZK_HALO2_VALUES);
    if (has(device, polynomial, ZK_HALO2_COEFFICIENTS)) zk_halo2_drop(device, polynomial, ZK_HALO2_VALUES);

    zk_bn254_g1_affine commitment;
    group->to_affine(&commitment, &sum);
    device->prover->transforms_done += TRANSFORMS_A_SUM;
    return commitment;
}

/* Evaluation and division */

zk_scalar zk_halo2_evaluate(zk_halo2_device *device, uint32_t polynomial, zk_scalar point)
{
    zk_scalar value = fr_zero();
    const zk_view remainder = zk_view_after(device->cache.small, sizeof point);
    divide(device, (zk_view){0}, remainder, hold_coefficients(device, polynomial), point);
    zk_queue_download(queue_of(device), zk_extent_of(&value), remainder, sizeof value);
    zk_halo2_release(device, polynomial, ZK_HALO2_COEFFICIENTS);
    return value;
}

void zk_halo2_divide(zk_halo2_device *device, uint32_t polynomial, zk_scalar point)
{
    zk_column_cache *cache = &device->cache;
    const uint32_t quotient =
        zk_halo2_column_of(device->prover->plan.temporaries + ZK_HALO2_TEMPORARIES - 1, 0);
    const zk_view dividend = hold_coefficients(device, polynomial), out = zk_cache_hold(cache, quotient);
    divide(device, out, last_row_of(device, out), dividend, point);
    zk_queue_zero(&cache->queue, last_row_of(device, out), sizeof point);
    zk_halo2_drop(device, polynomial, ZK_HALO2_COEFFICIENTS);
    zk_cache_rename(cache, quotient, zk_halo2_column_of(polynomial, ZK_HALO2_COEFFICIENTS));
    zk_halo2_release(device, polynomial, ZK_HALO2_COEFFICIENTS);
}
