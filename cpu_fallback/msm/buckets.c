/* The usual running sum over the buckets is one long chain, which a bank cannot share out. Instead a
 * window's buckets are seen as a grid, with an index's low bits as its column and its high bits as its
 * row. Summing every row and column takes the same two additions a bucket, all independent. The few
 * lines are then summed by each bit of their own index, which leaves one point for each bit of the
 * window, and Horner's rule does the rest. */
#include "cpu_fallback/msm/buckets.h"

#include <math.h>

/* A grid's columns and rows, among the sums. Each has at most twice as many columns as rows. */
typedef struct {
    unsigned column_bits, row_bits;
    uint32_t buckets, columns, rows; /* the index of the first of each */
} grid;

/* Bounds the lines of all of a task's grids, by the square root's concavity. */
static size_t most_lines(size_t buckets)
{
    return (size_t)(2.2 * sqrt((double)ZK_MAX_WINDOWS * (double)buckets));
}

zk_bucket_space zk_bucket_space_take(zk_arena *arena, const zk_cpu *cpu, zk_group_id group,
                                     zk_task_limits limits)
{
    const size_t lines = most_lines(limits.buckets), bits = 8 * sizeof(zk_scalar);
    const size_t segments = zk_max(limits.buckets, zk_max(lines, bits));
    const size_t refs = zk_max(2 * limits.buckets, lines * ZK_MAX_WINDOW_BITS / 4 + bits);
    zk_bucket_space space = {.group = zk_group_of(group)};
    space.summer = zk_summer_take(arena, cpu->tier->group[group], space.group->point_bytes, segments,
                                  zk_max(limits.digits, refs));
    space.sums = zk_arena_take(arena, limits.buckets + lines + bits, space.group->point_bytes);
    space.refs = zk_arena_take(arena, refs + ZK_REFS_AHEAD, sizeof(zk_point_ref));
    space.bounds = zk_arena_take(arena, segments + 1, sizeof(uint32_t));
    return space;
}

/* Segments over the sums, being listed. */
typedef struct {
    const zk_bucket_space *space;
    const uint32_t *bucket_bounds;
    uint32_t refs;
    size_t segments;
} listing;

static listing start_listing(const zk_bucket_space *space, const zk_bucket_lists *lists)
{
    space->bounds[0] = 0;
    return (listing){space, lists->bounds, 0, 0};
}

static void end_segment(listing *list)
{
    list->space->bounds[++list->segments] = list->refs;
}

static void sum_listing(const listing *list, size_t first_sum)
{
    const zk_bucket_space *space = list->space;
    zk_sum_segments(&space->summer, space->sums + first_sum * space->group->point_bytes,
                    (zk_segments){space->sums, space->refs, space->bounds, list->segments});
}

/* Lists the buckets that got any digit, of `count` that are `step` apart. */
static void list_line(listing *list, uint32_t bucket, uint32_t step, uint32_t count)
{
    const uint32_t *filled = list->bucket_bounds;
    zk_point_ref *refs = list->space->refs;
    uint32_t listed = list->refs;
    for (; count > 0; count--, bucket += step) {
        refs[listed] = 2 * bucket;
        listed += filled[bucket] != filled[bucket + 1];
    }
    list->refs = listed;
    end_segment(list);
}

/* Row 0 and column 0 weigh nothing, and stay empty. */
static void list_lines(listing *list, grid *g, size_t first_sum)
{
    const uint32_t columns = 1U << g->column_bits, rows = 1U << g->row_bits;
    g->columns = (uint32_t)(first_sum + list->segments);
    for (uint32_t i = 0; i < columns; i++) list_line(list, g->buckets + i, columns, i ? rows : 0);
    g->rows = (uint32_t)(first_sum + list->segments);
    for (uint32_t i = 0; i < rows; i++) list_line(list, g->buckets + i * columns, 1, i ? columns : 0);
}

static void list_by_bit(listing *list, uint32_t first_line, unsigned bits)
{
    for (unsigned bit = 0; bit < bits; bit++) {
        for (uint32_t line = 0; line < 1U << bits; line++)
            if (line >> bit & 1) list->space->refs[list->refs++] = 2 * (first_line + line);
        end_segment(list);
    }
}

zk_any_point zk_sum_buckets(const zk_bucket_space *space, const zk_digit_task *task,
                            const zk_bucket_lists *lists, const void *points)
{
    const size_t buckets = lists->buckets;
    zk_any_point total = zk_no_point;
    if (lists->bounds[buckets] == 0) return total;
    zk_sum_segments(&space->summer, space->sums, (zk_segments){points, lists->tags, lists->bounds, buckets});

    grid grids[ZK_MAX_WINDOWS];
    unsigned grid_count = 0;
    listing lines = start_listing(space, lists);
    for (uint32_t first = 0; first < buckets; grid_count++) {
        unsigned bits = zk_window_width(task->windows, task->first_window + grid_count) - 1;
        grids[grid_count] = (grid){.column_bits = bits - bits / 2, .row_bits = bits / 2, .buckets = first};
        list_lines(&lines, &grids[grid_count], buckets);
        first += 1U << bits;
    }
    sum_listing(&lines, buckets);

    listing bits = start_listing(space, lists);
    for (const grid *g = grids; g < grids + grid_count; g++) {
        list_by_bit(&bits, g->columns, g->column_bits);
        list_by_bit(&bits, g->rows, g->row_bits);
        list_line(&bits, g->buckets, 0, 1); /* bucket 0 is the window's top bit */
    }
    sum_listing(&bits, buckets + lines.segments);

    const size_t point_bytes = space->group->point_bytes;
    char *bit_sums = space->sums + (buckets + lines.segments) * point_bytes;
    space->summer.kernels->to_packed(bit_sums, bit_sums, bits.segments);
    for (size_t bit = bits.segments; bit-- > 0;) {
        space->group->twice(&total);
        space->group->add_affine(&total, bit_sums + bit * point_bytes);
    }
    return total;
}
