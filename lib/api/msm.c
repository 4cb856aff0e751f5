/* Both kinds of MSM. The terms are cut into one piece for each workspace, and a piece into parts that fit. A
 * card takes a part in slices, each of which is checked and uploaded while the last is summed. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "lib/api/bases.h"
#include "lib/api/inputs.h"

/* A term costs more in a short sum, so short ones are left whole. */
#define LEAST_PIECE (UINT64_C(1) << 16)
#define LEAST_PART (UINT64_C(1) << 10)
#define MOST_PART (UINT64_C(1) << 24)
#define LEAST_SLICE_A_MULTIPROCESSOR UINT64_C(7168)
#define MOST_SLICES 4
#define MOST_GROWTH 3.0 /* from one slice to the next, either way */

typedef struct {
    zk_group_id group;
    const zk_replicas *bases; /* with `first_base`; or else `points` */
    uint64_t first_base;
    const uint8_t *points;
    const zk_scalar *scalars;
    uint64_t count;
    bool integers, is_secret;

    uint64_t piece_length;
    pthread_mutex_t lock; /* guards the total */
    zk_any_point total;
} sum;

/* Terms first .. first + count - 1, on one device. */
typedef struct {
    uint64_t first, count, slices;
    uint64_t starts[MOST_SLICES + 1]; /* of the slices, and then the end */
    const zk_bases *resident;         /* or NULL */
    zk_workspace_needs needs;
    zk_view sums, points, scalars; /* once it runs; a sum for each slice */
} part;

static zk_view from_byte(zk_view view, uint64_t offset)
{
    return (zk_view){view.buffer, view.offset + offset, 0};
}

static uint64_t length_of(const part *planned, uint64_t slice)
{
    return planned->starts[slice + 1] - planned->starts[slice];
}

/* `own` are the workspace's bases, which hold one slice's points at a time. */
static zk_op prepare_slice(const sum *it, const part *planned, zk_bases *own, uint64_t slice)
{
    const zk_view points =
        from_byte(planned->points, planned->starts[slice] * zk_group_of(it->group)->point_bytes);
    return (zk_op){ZK_OP_PREPARE, .prepare = {own, points, .count = length_of(planned, slice)}};
}

static zk_op sum_slice(const sum *it, const part *planned, const zk_bases *own, uint64_t slice)
{
    const uint64_t start = planned->starts[slice];
    const zk_msm_range range = {
        .bases = planned->resident ? planned->resident : own,
        .first_base = planned->resident ? it->first_base + planned->first + start : 0,
        .count = length_of(planned, slice),
        .out = from_byte(planned->sums, slice * zk_msm_result_bytes(it->group, true)),
    };
    return (zk_op){ZK_OP_MSM, .msm = {from_byte(planned->scalars, start * sizeof(zk_scalar)), it->integers,
                                      .batch = 1, .range_count = 1, .ranges = {range}, .in_parts = true}};
}

/* Each slice takes about as long to upload as the one before it to sum. So on a fast bus the card starts
 * soon, and on a slow one it ends soon after the last upload. */
static void cut_slices(part *planned, const sum *it, const zk_workspace *space)
{
    const uint64_t least = LEAST_SLICE_A_MULTIPROCESSOR * zk_device_describe(space->device)->multiprocessors;
    planned->slices = least ? zk_clamp(planned->count / least, 1, MOST_SLICES) : 1;
    planned->starts[planned->slices] = planned->count;
    if (planned->slices == 1) return;

    const zk_cost cost = zk_cost_of_msm(it->group, planned->count, it->bases != NULL);
    const double summing =
                     zk_cost_seconds((zk_cost){.multiplies = cost.multiplies}, space->device, space->threads),
                 sending =
                     zk_cost_seconds((zk_cost){.bus_bytes = cost.bus_bytes}, space->device, space->threads);
    const double growth = fmax(1 / MOST_GROWTH, fmin(summing / sending, MOST_GROWTH));
    double before[MOST_SLICES + 1] = {0};
    for (uint64_t i = 0; i < planned->slices; i++) before[i + 1] = before[i] + pow(growth, (double)i);
    for (uint64_t i = 1; i < planned->slices; i++)
        planned->starts[i] = (uint64_t)((double)planned->count * before[i] / before[planned->slices]);
}

static part plan_part(const sum *it, size_t device, const zk_workspace *space, uint64_t first, uint64_t count)
{
    part planned = {first, count, .resident = it->bases ? it->bases->on[device] : NULL};
    cut_slices(&planned, it, space);
    zk_workspace_needs *needs = &planned.needs;
    needs->lent_bytes = count * sizeof(zk_scalar) + planned.slices * zk_msm_result_bytes(it->group, true);
    needs->has_side_stream = planned.slices > 1;
    zk_bases own = {.shape = {.group = it->group}};
    for (uint64_t slice = 0; slice < planned.slices; slice++)
        own.shape.count = zk_max(own.shape.count, length_of(&planned, slice));
    if (!it->bases) {
        needs->lent_bytes += count * zk_group_of(it->group)->point_bytes;
        needs->bases = own.shape;
    }
    for (uint64_t slice = 0; slice < planned.slices; slice++) {
        const zk_op prepare = prepare_slice(it, &planned, &own, slice),
                    msm = sum_slice(it, &planned, &own, slice);
        if (!it->bases) zk_workspace_needs_add(needs, space->device, &prepare);
        zk_workspace_needs_add(needs, space->device, &msm);
    }
    return planned;
}

static zk_status queue_slice(const sum *it, const part *planned, zk_workspace *space, uint64_t slice,
                             zk_error *err)
{
    const zk_group *group = zk_group_of(it->group);
    const uint64_t first = planned->first + planned->starts[slice], count = length_of(planned, slice);
    const zk_op prepare = prepare_slice(it, planned, space->bases, slice),
                msm = sum_slice(it, planned, space->bases, slice);
    zk_status status = ZK_OK;
    if (!it->bases) {
        status = zk_upload_points(space, prepare.prepare.points, it->group,
                                  it->points + first * group->point_bytes, count, err);
        if (status == ZK_OK) status = zk_stream_enqueue(space->stream, &prepare, 1, err);
    }
    if (status == ZK_OK)
        status =
            zk_upload_scalars(space, msm.msm.scalars, group->scalar_field, it->scalars + first, count, err);
    return status == ZK_OK ? zk_stream_enqueue(space->stream, &msm, 1, err) : status;
}

/* Adds the part's sum to the subtotal. */
static zk_status run_part(zk_any_point *subtotal, const sum *it, part *planned, zk_workspace *space,
                          zk_error *err)
{
    const zk_group *group = zk_group_of(it->group);
    const uint64_t sum_bytes = zk_msm_result_bytes(it->group, true), sums_bytes = planned->slices * sum_bytes;
    uint64_t sums[MOST_SLICES * ZK_SUM_PARTS * ZK_MAX_POINT_BYTES / sizeof(uint64_t)] = {0};
    zk_status status = zk_workspace_reserve(space, &planned->needs, err);
    if (status == ZK_OK) status = zk_workspace_map(&planned->sums, space, sums, sums_bytes, err);
    if (status == ZK_OK && !it->bases)
        status = zk_workspace_map(&planned->points, space, it->points + planned->first * group->point_bytes,
                                  planned->count * group->point_bytes, err);
    if (status == ZK_OK)
        status = zk_workspace_map(&planned->scalars, space, it->scalars + planned->first,
                                  planned->count * sizeof(zk_scalar), err);
    for (uint64_t slice = 0; slice < planned->slices && status == ZK_OK; slice++)
        status = queue_slice(it, planned, space, slice, err);
    if (status == ZK_OK) status = zk_workspace_collect(sums, space, planned->sums, sums_bytes, err);
    status = zk_workspace_finish(space, status, err);
    if (it->is_secret) status = zk_workspace_wipe(space, &planned->needs, status, err);

    for (uint64_t offset = 0; offset < sums_bytes && status == ZK_OK; offset += group->point_bytes)
        status = zk_check_sum(space->device, it->group, (const uint8_t *)sums + offset, err);
    for (uint64_t offset = 0; offset < sums_bytes && status == ZK_OK; offset += sum_bytes)
        zk_add_parts(subtotal, group, (const uint8_t *)sums + offset);
    if (it->is_secret) explicit_bzero(sums, sums_bytes);
    return status;
}

static zk_status run_piece(void *context, uint64_t piece, size_t device, zk_workspace *space, zk_error *err)
{
    sum *it = context;
    const zk_group *group = zk_group_of(it->group);
    const uint64_t end = zk_min((piece + 1) * it->piece_length, it->count);
    zk_any_point subtotal = {0};
    uint64_t length = MOST_PART;
    for (uint64_t first = piece * it->piece_length; first < end;) {
        length = zk_min(length, end - first);
        part planned = plan_part(it, device, space, first, length);
        if (length > LEAST_PART && !zk_workspace_could_fit(space, &planned.needs)) {
            length = zk_div_ceil(length, 2);
            continue;
        }
        const zk_status status = run_part(&subtotal, it, &planned, space, err);
        if (status != ZK_OK) return status;
        first += length;
    }
    pthread_mutex_lock(&it->lock);
    group->add(&it->total, &subtotal);
    pthread_mutex_unlock(&it->lock);
    return ZK_OK;
}

static bool has_the_bases(void *context, uint64_t piece, size_t device)
{
    (void)piece;
    const sum *it = context;
    return !it->bases || it->bases->on[device];
}

static zk_status compute(void *out, const zkrig_engine *engine, sum *it, zk_error *err)
{
    zk_executor *executor = zk_api_executor(engine);
    const uint64_t pieces = zk_clamp(it->count / LEAST_PIECE, 1, zk_pieces_width(executor));
    it->piece_length = zk_div_ceil(it->count, pieces);
    const zk_pieces work = {
        .context = it,
        .pieces = it->count ? pieces : 0,
        .ops = zk_msm_ops(it->group),
        .suits = has_the_bases,
        .run = run_piece,
        .repeatable = true,
        .cost = zk_cost_of_msm(it->group, it->piece_length, it->bases != NULL),
        .may_use_cpu = zk_api_may_use_cpu(engine),
    };

    pthread_mutex_init(&it->lock, NULL);
    zk_status status = zk_pieces_run(executor, &work, err);
    pthread_mutex_destroy(&it->lock);
    if (status == ZK_OK) zk_group_of(it->group)->to_affine(out, &it->total);
    return status;
}

/* For inputs that some slice has refused. */
static void name_first_wrong(const sum *it, zk_threads *threads, zk_error *err)
{
    const zk_field_id field = zk_group_of(it->group)->scalar_field;
    if (zk_check_scalars(threads, field, it->scalars, it->count, "scalars", err) == ZK_OK && !it->bases)
        zk_check_points(threads, it->group, it->points, it->count, "points", err);
}

static zk_status check_and_compute(void *out, const zkrig_engine *engine, sum *it, uint32_t flags,
                                   zk_error *err)
{
    it->integers = flags & ZKRIG_MSM_INTEGERS;
    zk_status status = zk_api_check_pointer(out, "out", err);
    if (status == ZK_OK) status = zk_api_check_flags(flags, ZKRIG_MSM_INTEGERS, err);
    if (status == ZK_OK && it->count > 0) status = zk_api_check_pointer(it->scalars, "scalars", err);
    if (status == ZK_OK) status = compute(out, engine, it, err);
    if (status == ZK_E_INPUT) name_first_wrong(it, zk_api_devices(engine)->host.threads, err);
    return status;
}

zkrig_status zkrig_msm(zkrig_engine *engine, zkrig_group group, void *out, const void *points,
                       const void *scalars, size_t count, uint32_t flags, zkrig_error *err)
{
    zk_error reason;
    sum it = {.points = points, .scalars = scalars, .count = count};
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK) status = zk_api_read_group(&it.group, group, &reason);
    if (status == ZK_OK) status = zk_api_check_point_count(count, &reason);
    if (status == ZK_OK && count > 0) status = zk_api_check_pointer(points, "points", &reason);
    if (status == ZK_OK) status = check_and_compute(out, engine, &it, flags, &reason);
    return zk_api_answer(status, &reason, err);
}

static zk_status check_range(const zkrig_bases *bases, uint64_t first, uint64_t count, zk_error *err)
{
    const uint64_t total = bases->replicas.shape.count;
    if (first <= total && count <= total - first) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE,
                   "first is %" PRIu64 " and count %" PRIu64 ", but there are %" PRIu64 " bases", first,
                   count, total);
}

zkrig_status zkrig_bases_msm(const zkrig_bases *bases, void *out, size_t first, const void *scalars,
                             size_t count, uint32_t flags, zkrig_error *err)
{
    zk_error reason;
    zk_status status = zk_api_check_pointer(bases, "bases", &reason);
    if (status == ZK_OK) status = zk_api_check_engine(bases->engine, &reason);
    if (status == ZK_OK) status = check_range(bases, first, count, &reason);
    if (status == ZK_OK) {
        sum it = {bases->replicas.shape.group, &bases->replicas, first, .scalars = scalars, .count = count};
        status = check_and_compute(out, bases->engine, &it, flags, &reason);
    }
    return zk_api_answer(status, &reason, err);
}

zk_status zk_api_secret_msm(void *out, const zkrig_bases *bases, const void *scalars, zk_error *err)
{
    const zk_bases_shape *shape = &bases->replicas.shape;
    sum it = {shape->group, &bases->replicas, .scalars = scalars, shape->count, .is_secret = true};
    return check_and_compute(out, bases->engine, &it, 0, err);
}
