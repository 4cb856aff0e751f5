#include "proofs/aleo/epoch_bases.h"

#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "proofs/aleo/batches.h"

#define POINT_BYTES sizeof(zk_bls377_g1_affine)

/* Between the two transforms everything is bit-reversed, so nothing is ever permuted. */
typedef enum {
    TRANSFORM_POWERS, /* makes the L_k */
    SCALE_BY_EPOCH,
    TRANSFORM_BACK,
    PHASES
} phase;

struct zk_aleo_epoch_bases {
    const zk_aleo_setup *setup;
    zk_device *cpu;
    zk_buffer *lagrange, *points, *epoch_values, *seed; /* host buffers */
    uint32_t degree;                                    /* 0 before the first challenge */
    uint64_t queued[PHASES];
};

zk_status zk_aleo_epoch_bases_new(zk_aleo_epoch_bases **out, const zk_aleo_setup *setup, zk_device *cpu,
                                  zk_error *err)
{
    *out = NULL;
    zk_aleo_epoch_bases *bases = calloc(1, sizeof *bases);
    if (!bases) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for an epoch's bases");
    bases->setup = setup;
    bases->cpu = cpu;
    zk_status status = zk_buffer_new_host(&bases->lagrange, cpu, setup->count * POINT_BYTES, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&bases->points, cpu, setup->count * POINT_BYTES, err);
    if (status == ZK_OK)
        status = zk_buffer_new_host(&bases->epoch_values, cpu, setup->count * sizeof(zk_bls377_fr), err);
    if (status == ZK_OK) status = zk_buffer_new_host(&bases->seed, cpu, ZK_SEED_BYTES, err);
    if (status == ZK_OK) {
        *out = bases;
    } else {
        zk_error_context(err, "an epoch's bases");
        zk_aleo_epoch_bases_free(bases);
    }
    return status;
}

void zk_aleo_epoch_bases_free(zk_aleo_epoch_bases *bases)
{
    if (!bases) return;
    zk_buffer_free(bases->lagrange);
    zk_buffer_free(bases->points);
    zk_buffer_free(bases->epoch_values);
    zk_buffer_free(bases->seed);
    free(bases);
}

static unsigned log_domain(uint32_t degree)
{
    return zk_bit_length(degree) + 1;
}

/* In butterflies, or in points to scale. */
static uint64_t phase_length(phase which, uint32_t degree)
{
    uint64_t domain = UINT64_C(1) << log_domain(degree);
    return which == SCALE_BY_EPOCH ? domain : log_domain(degree) * domain / 2;
}

static void list_scaling(zk_op_list *list, const zk_aleo_epoch_bases *bases, uint32_t degree, uint64_t first,
                         uint64_t count)
{
    if (first == 0) {
        zk_bls377_fr domain = zk_bls377_fr_from_u64(UINT64_C(1) << log_domain(degree));
        zk_aleo_list_epoch_values(list, bases->epoch_values, (zk_view){bases->seed, 0, 0}, degree,
                                  zk_bls377_fr_invert(domain));
    }
    zk_point_scale_op scale = {
        .group = ZK_GROUP_BLS377_G1,
        .out = {bases->points, first * POINT_BYTES, 0},
        .points = {bases->lagrange, first * POINT_BYTES, 0},
        .scalars = {bases->epoch_values, first * sizeof(zk_bls377_fr), 0},
        .count = count,
    };
    zk_op_list_add(list, (zk_op){ZK_OP_POINT_SCALE, .point_scale = scale});
}

static void list_piece(zk_op_list *list, const zk_aleo_epoch_bases *bases, phase which, uint32_t degree,
                       uint64_t first, uint64_t count)
{
    if (which == SCALE_BY_EPOCH) {
        list_scaling(list, bases, degree, first, count);
        return;
    }
    bool back = which == TRANSFORM_BACK;
    zk_bls377_fr root = zk_scalar_root_of_unity(log_domain(degree), zk_field_of(ZK_FIELD_BLS377_FR));
    zk_point_ntt_op transform = {
        .group = ZK_GROUP_BLS377_G1,
        .points = {back ? bases->points : bases->lagrange, 0, 0},
        .log_n = log_domain(degree),
        .root = back ? root : zk_bls377_fr_invert(root),
        .input_order = back ? ZK_ORDER_BIT_REVERSED : ZK_ORDER_NATURAL,
        .first = first,
        .count = count,
    };
    zk_op_list_add(list, (zk_op){ZK_OP_POINT_NTT, .point_ntt = transform});
}

uint64_t zk_aleo_epoch_bases_scratch(const zk_aleo_epoch_bases *bases)
{
    uint64_t most = 0;
    for (uint32_t degree = 1; degree <= bases->setup->max_degree; degree = 2 * degree + 1) {
        zk_op_list list = {0};
        for (phase which = 0; which < PHASES; which++)
            list_piece(&list, bases, which, degree, 0, phase_length(which, degree));
        most = zk_max(most, zk_op_list_scratch(&list, bases->cpu));
    }
    return most;
}

zk_status zk_aleo_epoch_bases_start(zk_aleo_epoch_bases *bases, const zk_aleo_challenge *challenge,
                                    zk_error *err)
{
    if (challenge->degree != bases->degree) {
        bases->degree = challenge->degree;
        bases->queued[TRANSFORM_POWERS] = 0;
        memcpy(zk_buffer_host(bases->lagrange), bases->setup->powers,
               POINT_BYTES << log_domain(bases->degree));
    }
    bases->queued[SCALE_BY_EPOCH] = bases->queued[TRANSFORM_BACK] = 0;
    if (zk_aleo_epoch_seed(zk_buffer_host(bases->seed), challenge)) return ZK_OK;
    return zk_fail(err, ZK_E_NOMEM, "OpenSSL has no memory to hash a challenge");
}

/* The first phase with something left to queue, or else the last. */
static phase present_phase(const zk_aleo_epoch_bases *bases)
{
    phase which = 0;
    while (which < PHASES - 1 && bases->queued[which] == phase_length(which, bases->degree)) which++;
    return which;
}

uint64_t zk_aleo_epoch_bases_next(const zk_aleo_epoch_bases *bases)
{
    phase which = present_phase(bases);
    return phase_length(which, bases->degree) - bases->queued[which];
}

zk_status zk_aleo_epoch_bases_queue(zk_aleo_epoch_bases *bases, zk_stream *stream, uint64_t count,
                                    zk_error *err)
{
    phase which = present_phase(bases);
    zk_op_list list = {0};
    list_piece(&list, bases, which, bases->degree, bases->queued[which], count);
    bases->queued[which] += count;
    return zk_op_list_enqueue(&list, stream, err);
}

const zk_bls377_g1_affine *zk_aleo_epoch_bases_points(const zk_aleo_epoch_bases *bases)
{
    return zk_buffer_host(bases->points);
}
