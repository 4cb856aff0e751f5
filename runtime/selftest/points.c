/* Self-tests of the operations on points. The points' logarithms are known, so each answer is worked out in
 * the scalar field and takes one multiplication of the generator. */
#include "core/algebra/scalar.h"
#include "runtime/selftest/cases.h"
#include "runtime/selftest/reference.h"

#define MSM_COUNT 203
#define WITNESS_COUNT 43
#define SCALE_COUNT 11
#define LOG_DOMAIN 4
#define DOMAIN (1 << LOG_DOMAIN)

/* The MSMs' vectors of scalars. */
enum { UNIFORM, ALL_EQUAL, EXTREMES, MSM_BATCH };

static const zk_modulus *field_of(const zk_known_points *known)
{
    return zk_field_of(known->group->scalar_field);
}

static zk_scalar logarithm_of(const zk_known_points *known, uint64_t index)
{
    const zk_modulus *field = field_of(known);
    zk_scalar steps = zk_scalar_from_integer((zk_scalar){{index}}, field);
    return zk_scalar_add(known->offset, zk_scalar_mul(steps, known->stride, field), field);
}

/* `points` are packed, so may be smaller than their type. */
static zk_status expect_point(const zk_known_points *known, const zk_any_affine *points, uint64_t index,
                              zk_scalar logarithm, zk_error *err)
{
    size_t bytes = known->group->point_bytes;
    zk_any_affine expected = zk_reference_point(known->group, logarithm);
    zk_status status =
        zk_selftest_expect((const uint8_t *)points + index * bytes, &expected, bytes, "point", index, err);
    if (status != ZK_OK) zk_error_context(err, "%s", known->group->name);
    return status;
}

static zk_scalar msm_scalar(const zk_modulus *field, unsigned vector, uint64_t index)
{
    zk_scalar zero = {{0}}, one = zk_scalar_one(field);
    if (vector != EXTREMES) return zk_sample_scalar(field, vector, vector == UNIFORM ? index : 0);
    return index % 3 == 0 ? zero : index % 3 == 1 ? one : zk_scalar_sub(zero, one, field);
}

/* Makes the probe's bases number `index`, and lists their filling. */
static zk_status list_bases(zk_probe *probe, unsigned index, const zk_bases_shape *shape, const void *points,
                            zk_error *err)
{
    zk_status status = zk_bases_new(&probe->bases[index], probe->device, shape, err);
    zk_prepare_op prepare = {probe->bases[index], zk_probe_view(probe, points, 0), 0, shape->count};
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_PREPARE, .prepare = prepare});
    return status;
}

static zk_status test_msm(zk_probe *probe, bool table, zk_error *err)
{
    zk_known_points known = zk_known_points_of(probe->variant);
    struct {
        zk_any_affine points[MSM_COUNT], sums[MSM_BATCH][ZK_SUM_PARTS];
        zk_scalar scalars[MSM_BATCH][MSM_COUNT];
    } *memory = probe->host;
    zk_known_points_write(memory->points, &known, 0, MSM_COUNT);
    zk_scalar logarithms[MSM_BATCH] = {0};
    for (unsigned b = 0; b < MSM_BATCH; b++) {
        for (uint64_t i = 0; i < MSM_COUNT; i++) {
            memory->scalars[b][i] = msm_scalar(field_of(&known), b, i);
            zk_scalar term = zk_scalar_mul(memory->scalars[b][i], logarithm_of(&known, i), field_of(&known));
            logarithms[b] = zk_scalar_add(logarithms[b], term, field_of(&known));
        }
    }

    zk_bases_shape shape = {probe->variant, MSM_COUNT, table};
    zk_status status = list_bases(probe, 0, &shape, memory->points, err);
    if (status != ZK_OK) return status;
    zk_view sums = zk_probe_view(probe, memory->sums, sizeof memory->sums[0]);
    zk_msm_op msm = {
        .scalars = zk_probe_view(probe, memory->scalars, sizeof memory->scalars[0]),
        .batch = MSM_BATCH,
        .range_count = 1,
        .ranges = {{.bases = probe->bases[0], .count = MSM_COUNT, .out = sums}},
        .in_parts = !table,
    };
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_MSM, .msm = msm});
    status = zk_probe_run(probe, sizeof *memory, err);

    for (unsigned b = 0; b < MSM_BATCH && status == ZK_OK; b++) {
        if (msm.in_parts) {
            zk_any_point sum = {0};
            zk_add_parts(&sum, known.group, memory->sums[b]);
            known.group->to_affine(memory->sums[b], &sum);
        }
        status = expect_point(&known, memory->sums[b], 0, logarithms[b], err);
    }
    return status;
}

zk_status zk_selftest_msm(zk_probe *probe, zk_error *err)
{
    return test_msm(probe, false, err);
}

zk_status zk_selftest_msm_table(zk_probe *probe, zk_error *err)
{
    return test_msm(probe, true, err);
}

/* Mostly zeros and ones, as a circuit's wires are. */
static zk_scalar witness_integer(const zk_modulus *field, uint64_t index)
{
    return index % 5 == 4 ? zk_sample_scalar(field, 0, index) : (zk_scalar){{index % 4 != 0}};
}

/* Writes known points with every third at infinity, and gives the logarithm of their sum under the witness.
 */
static zk_scalar write_key_points(void *out, const zk_known_points *known)
{
    const zk_modulus *field = field_of(known);
    size_t bytes = known->group->point_bytes;
    zk_known_points_write(out, known, 0, WITNESS_COUNT);
    zk_known_sum sum = {0};
    for (uint64_t i = WITNESS_COUNT; i-- > 0;) {
        zk_scalar scalar = zk_scalar_from_integer(witness_integer(field, i), field);
        if (i % 3 == 0) memset((uint8_t *)out + i * bytes, 0, bytes);
        zk_known_sum_prepend(&sum, field, i % 3 == 0 ? (zk_scalar){{0}} : scalar);
    }
    return zk_known_sum_logarithm(&sum, known);
}

zk_status zk_selftest_msm_witness(zk_probe *probe, zk_error *err)
{
    struct {
        zk_any_affine points[ZK_MAX_MSM_RANGES][WITNESS_COUNT], sums[ZK_MAX_MSM_RANGES];
        zk_scalar witness[WITNESS_COUNT];
    } *memory = probe->host;
    for (uint64_t i = 0; i < WITNESS_COUNT; i++)
        memory->witness[i] = witness_integer(zk_field_of(probe->variant), i);

    zk_msm_op msm = {
        .scalars = zk_probe_view(probe, memory->witness, 0), .integer_scalars = true, .batch = 1};
    zk_known_points known[ZK_MAX_MSM_RANGES];
    zk_scalar logarithms[ZK_MAX_MSM_RANGES];
    for (zk_group_id group = 0; group < ZK_GROUP_IDS; group++) {
        if (zk_group_of(group)->scalar_field != probe->variant) continue;
        unsigned i = msm.range_count++;
        known[i] = zk_known_points_of(group);
        logarithms[i] = write_key_points(memory->points[i], &known[i]);
        zk_bases_shape shape = {group, WITNESS_COUNT, false};
        zk_status status = list_bases(probe, i, &shape, memory->points[i], err);
        if (status != ZK_OK) return status;
        msm.ranges[i] = (zk_msm_range){.bases = probe->bases[i],
                                       .count = WITNESS_COUNT,
                                       .out = zk_probe_view(probe, &memory->sums[i], 0)};
    }
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_MSM, .msm = msm});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (unsigned i = 0; i < msm.range_count && status == ZK_OK; i++)
        status = expect_point(&known[i], &memory->sums[i], 0, logarithms[i], err);
    return status;
}

zk_status zk_selftest_point_scale(zk_probe *probe, zk_error *err)
{
    zk_known_points known = zk_known_points_of(probe->variant);
    const zk_modulus *field = field_of(&known);
    struct {
        zk_any_affine points[SCALE_COUNT];
        zk_scalar scalars[SCALE_COUNT];
    } *memory = probe->host;
    zk_known_points_write(memory->points, &known, 0, SCALE_COUNT);
    for (uint64_t i = 0; i < SCALE_COUNT; i++) memory->scalars[i] = zk_sample_scalar(field, 0, i);

    zk_point_scale_op scale = {
        .group = probe->variant,
        .out = zk_probe_view(probe, memory->points, 0),
        .points = zk_probe_view(probe, memory->points, 0),
        .scalars = zk_probe_view(probe, memory->scalars, 0),
        .count = SCALE_COUNT,
    };
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_POINT_SCALE, .point_scale = scale});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (uint64_t i = 0; i < SCALE_COUNT && status == ZK_OK; i++) {
        zk_scalar logarithm = zk_scalar_mul(zk_sample_scalar(field, 0, i), logarithm_of(&known, i), field);
        status = expect_point(&known, memory->points, i, logarithm, err);
    }
    return status;
}

zk_status zk_selftest_point_ntt(zk_probe *probe, zk_error *err)
{
    zk_known_points known = zk_known_points_of(probe->variant);
    const zk_modulus *field = field_of(&known);
    zk_any_affine *points = probe->host;
    zk_known_points_write(points, &known, 0, DOMAIN);
    zk_scalar logarithms[DOMAIN];
    for (uint64_t i = 0; i < DOMAIN; i++) logarithms[i] = logarithm_of(&known, i);

    zk_point_ntt_op transform = {
        .group = probe->variant,
        .points = zk_probe_view(probe, points, 0),
        .log_n = LOG_DOMAIN,
        .root = zk_scalar_root_of_unity(LOG_DOMAIN, field),
        .input_order = ZK_ORDER_NATURAL,
        .count = LOG_DOMAIN * DOMAIN / 2,
    };
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_POINT_NTT, .point_ntt = transform});
    zk_status status = zk_probe_run(probe, DOMAIN * sizeof *points, err);

    for (uint64_t k = 0; k < DOMAIN && status == ZK_OK; k++) {
        zk_scalar logarithm =
            zk_reference_evaluate(field, logarithms, DOMAIN, zk_scalar_pow(transform.root, k, field));
        status = expect_point(&known, points, zk_reverse_bits(k, LOG_DOMAIN), logarithm, err);
    }
    return status;
}
