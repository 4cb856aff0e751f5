#include "lib/api/inputs.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "core/ranges.h"

/* Each is about a tenth of a millisecond's work. */
#define SCALARS_AN_ITEM 32768
#define POINTS_AN_ITEM 1024

/* Few enough to be still in a core's cache when they are copied. */
#define SCALARS_A_RUN 8192

/* Searching in parallel */

/* Gives the index of the first wrong one from `first`, or else `end`. */
typedef uint64_t finder(unsigned kind, const void *array, uint64_t first, uint64_t end);

typedef struct {
    finder *find;
    unsigned kind; /* a field or a group */
    const void *array;
    uint64_t count, an_item;
    _Atomic uint64_t earliest;
} search;

static void search_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    search *it = context;
    uint64_t first = item * it->an_item, end = zk_min(first + it->an_item, it->count), known = it->earliest;
    if (first > known) return;
    uint64_t found = it->find(it->kind, it->array, first, end);
    while (found < zk_min(end, known) && !atomic_compare_exchange_weak(&it->earliest, &known, found))
        continue;
}

static uint64_t first_wrong(zk_threads *threads, search *it)
{
    if (it->count <= it->an_item) return it->find(it->kind, it->array, 0, it->count);
    it->earliest = it->count;
    zk_threads_enter(threads);
    zk_parallel_for(threads, zk_div_ceil(it->count, it->an_item), search_item, it);
    zk_threads_leave(threads);
    return it->earliest;
}

/* Scalars */

static uint64_t find_unreduced(unsigned field, const void *array, uint64_t first, uint64_t end)
{
    const zk_scalar *scalars = array;
    const zk_modulus *modulus = zk_field_of(field);
    while (first < end && zk_is_reduced(&scalars[first], modulus)) first++;
    return first;
}

zk_status zk_check_scalars(zk_threads *threads, zk_field_id field, const void *scalars, uint64_t count,
                           const char *name, zk_error *err)
{
    search it = {find_unreduced, field, scalars, count, .an_item = SCALARS_AN_ITEM};
    uint64_t wrong = first_wrong(threads, &it);
    if (wrong == count) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "%s[%" PRIu64
                   "] is not below the field's modulus; expected 32 little-endian bytes, reduced",
                   name, wrong);
}

static bool are_reduced(unsigned field, const void *scalars, uint64_t count)
{
    return find_unreduced(field, scalars, 0, count) == count;
}

zk_status zk_upload_scalars(zk_workspace *space, zk_view slice, zk_field_id field, const void *scalars,
                            uint64_t count, zk_error *err)
{
    if (zk_device_describe(space->device)->is_host)
        return zk_check_scalars(space->threads, field, scalars, count, "slice", err);
    const zk_upload_check check = {are_reduced, field, sizeof(zk_scalar), SCALARS_A_RUN * sizeof(zk_scalar)};
    return zk_workspace_upload(space, slice, scalars, count * sizeof(zk_scalar), &check, err);
}

/* Points */

static bool is_reduced(zk_group_id group, const uint64_t *point)
{
    const zk_modulus *field = zk_group_of(group)->base_field;
    const uint64_t *end = point + zk_group_of(group)->point_bytes / sizeof *point;
    for (; point < end; point += field->words) {
        unsigned top = field->words - 1;
        while (top > 0 && point[top] == field->p[top]) top--;
        if (point[top] >= field->p[top]) return false;
    }
    return true;
}

static const void *point_at(zk_group_id group, const void *points, uint64_t index)
{
    return (const uint8_t *)points + index * zk_group_of(group)->point_bytes;
}

static uint64_t find_invalid_point(unsigned group, const void *points, uint64_t first, uint64_t end)
{
    for (; first < end; first++) {
        const void *point = point_at(group, points, first);
        if (!is_reduced(group, point) || !zk_group_of(group)->is_on_curve(point)) break;
    }
    return first;
}

zk_status zk_check_points(zk_threads *threads, zk_group_id group, const void *points, uint64_t count,
                          const char *name, zk_error *err)
{
    search it = {find_invalid_point, group, points, count, .an_item = POINTS_AN_ITEM};
    uint64_t wrong = first_wrong(threads, &it);
    if (wrong == count) return ZK_OK;
    const char *fault = is_reduced(group, point_at(group, points, wrong))
                            ? "is not on the curve"
                            : "has a coordinate that is not below the modulus";
    return zk_fail(err, ZK_E_INPUT,
                   "%s[%" PRIu64 "] %s; expected a point of %s in %zu bytes, x then y in Montgomery form, or "
                   "zeros for infinity",
                   name, wrong, fault, zk_group_of(group)->name, zk_group_of(group)->point_bytes);
}

static bool are_on_curve(unsigned group, const void *points, uint64_t count)
{
    return find_invalid_point(group, points, 0, count) == count;
}

zk_status zk_upload_points(zk_workspace *space, zk_view slice, zk_group_id group, const void *points,
                           uint64_t count, zk_error *err)
{
    if (zk_device_describe(space->device)->is_host)
        return zk_check_points(space->threads, group, points, count, "slice", err);
    const uint64_t bytes = zk_group_of(group)->point_bytes;
    const zk_upload_check check = {are_on_curve, group, bytes, POINTS_AN_ITEM * bytes};
    return zk_workspace_upload(space, slice, points, count * bytes, &check, err);
}

zk_status zk_check_sum(const zk_device *device, zk_group_id group, const void *sum, zk_error *err)
{
    if (find_invalid_point(group, sum, 0, 1) == 1) return ZK_OK;
    return zk_fail(
        err, ZK_E_DEVICE,
        "%s: it gave a sum that is not on the curve; return it to stock clocks, and run zkrig selftest",
        zk_device_describe(device)->id);
}
