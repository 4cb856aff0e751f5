/* The MSM's sort by itself. With no points to add, and windows of any width, small inputs can take the paths
 * of the largest. Its modelled times are held to those that an earlier form of its kernels, in a program of
 * their own, was measured to take on an H100. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/algebra/scalar.h"
#include "cuda/context.h"
#include "cuda/ops/msm_plan.h"
#include "runtime/selftest/reference.h"
#include "tests/cuda_work/card.h"
#include "tests/cuda_work/duration.h"
#include "tests/support/test.h"

#define TOLERANCE 0.2
#define GAP_SECONDS 1.5e-6 /* between two launches */

typedef struct {
    zk_field_id field;
    uint64_t vectors, count;
    unsigned windows;
    bool table;
} input;

typedef struct {
    zk_bases bases;
    zk_msm_range range;
    zk_gpu_msm_plan plan;
} planned;

static zk_error err;

static const zk_gpu_shape *card_shape(void)
{
    return &zk_gpu_of(zk_card())->shape;
}

/* As for ranges that share the sort, which then reads no bases. */
static const zk_gpu_msm_plan *plan_of(planned *it, input in)
{
    const unsigned bits = zk_field_of(in.field)->bits;
    const zk_gpu_windows windows = {in.windows, bits / in.windows, bits % in.windows};
    it->bases = (zk_bases){.shape = {.table = in.table}};
    it->range = (zk_msm_range){&it->bases, .count = in.count};
    it->plan = (zk_gpu_msm_plan){
        .ranges = {&it->range, &it->range},
        .range_count = 2,
        .field = in.field,
        .windows = windows,
        .sets = in.table ? (zk_gpu_windows){.count = 1} : windows,
        .log_buckets = zk_gpu_log_buckets(windows),
        .vectors = in.vectors,
        .digits = (uint32_t)(in.vectors * in.count * in.windows),
    };
    it->plan.buckets = (uint32_t)in.vectors * it->plan.sets.count << it->plan.log_buckets;
    return &it->plan;
}

/* Gives the scratch, which starts at the sort's `wanted`. */
static zk_view run_sort(zk_msm_sort *sort, const zk_gpu_msm_plan *plan, zk_view scalars, bool integers)
{
    zk_gpu_address next = 0;
    const zk_view scratch = zk_card_memory(zk_msm_lay_out_sort(card_shape(), plan, &next).end);
    next = zk_gpu_view_of(scratch).address;
    *sort = zk_msm_lay_out_sort(card_shape(), plan, &next);

    zk_launcher launcher = {.shape = card_shape(), .err = &err};
    ZK_ASSERT_OK(zk_stream_new(&launcher.stream, zk_card(), 0, &err));
    ZK_ASSERT_OK(zk_gpu_enter(zk_gpu_of(zk_card()), &err));
    zk_msm_sort_digits(&launcher, plan, sort, zk_gpu_view_of(scalars), integers);
    zk_gpu_leave();
    ZK_ASSERT_OK(launcher.status);
    ZK_ASSERT_OK(zk_stream_wait(launcher.stream, INFINITY, &err));
    zk_stream_free(launcher.stream);
    return scratch;
}

/* Whether it is right */

enum { SLICES = 1, SPANS = 2, INTEGERS = 4 };

/* `shared` is the simulator's GPUSIM_SHARED. */
static const struct {
    const char *name;
    unsigned architecture, multiprocessors;
    const char *shared;
    input in;
    unsigned uniform_percent, crowded_percent; /* the other scalars are 0 */
    const char *tile_kernel;
    unsigned flags;
} paths[] = {
    /* clang-format off */
    {"a batch with a table", 70, 1, "", {ZK_FIELD_BLS377_FR, 2, 1500, 20, true}, 15, 80, "zk_sort_tiles_2_*", SLICES},
    {"tiles cut down to fit", 75, 1, "", {ZK_FIELD_BN254_FR, 2, 700, 43, false}, 60, 30, "zk_sort_tiles_1_*", 0},
    {"two scalars a thread, cut down to fit", 75, 1, "", {ZK_FIELD_BN254_FR, 1, 1300, 19, true}, 15, 80, "zk_sort_tiles_2_*", SLICES | INTEGERS},
    {"more groups than a fan", 86, 1, "", {ZK_FIELD_BN254_FR, 515, 1, 43, true}, 90, 5, "zk_sort_tiles_1_*", 0},
    {"windows of 22 bits", 90, 1, "", {ZK_FIELD_BN254_FR, 1, 2500, 12, true}, 15, 80, "zk_sort_tiles_3_*", SLICES | INTEGERS},
    {"bins split to fill the card", 120, 132, "", {ZK_FIELD_BLS377_FR, 1, 4200, 20, false}, 60, 30, "zk_sort_tiles_1_*", 0},
    {"cut tiles", 86, 1, "22K", {ZK_FIELD_BLS377_FR, 1, 31000, 37, false}, 3, 1, "zk_sort_cut_tiles_*", 0},
    {"more tiles than a span", 86, 1, "12K", {ZK_FIELD_BN254_FR, 1, 17000, 43, true}, 2, 2, "zk_sort_tiles_1_*", SLICES | SPANS | INTEGERS},
    /* clang-format on */
};

static size_t path;

static unsigned bits_of(zk_gpu_windows windows, unsigned window)
{
    return windows.narrow_bits + (window < windows.wide_count);
}

/* Its digits are all small, so each window's go to one bin. In runs of 64 scalars they are all 1. */
static zk_scalar crowded_scalar(zk_gpu_windows windows, uint64_t index)
{
    zk_scalar scalar = {{0}};
    for (unsigned window = 0, bit = 0; window < windows.count; bit += bits_of(windows, window++)) {
        const unsigned set = bit + (index / 64 % 2 ? 0 : (unsigned)zk_test_random_below(3));
        scalar.word[set / 64] |= UINT64_C(1) << set % 64;
    }
    return scalar;
}

/* An integer. Scalars of one kind come in runs, so that whole warps have it. */
static zk_scalar draw_scalar(const zk_gpu_msm_plan *plan, uint64_t index)
{
    const zk_modulus *field = zk_field_of(plan->field);
    const uint64_t percentile = index / 32 % 4 ? index / 32 * 37 % 100 : zk_test_random_below(100);
    if (percentile < paths[path].uniform_percent) return zk_sample_scalar(field, zk_test_random(), index);
    if (percentile >= paths[path].uniform_percent + paths[path].crowded_percent) return (zk_scalar){{0}};
    const zk_scalar scalar = crowded_scalar(plan->windows, index);
    return index % 3 ? scalar : zk_scalar_sub((zk_scalar){{0}}, scalar, field);
}

static bool is_less(zk_scalar a, zk_scalar b)
{
    size_t i = ZK_SCALAR_WORDS - 1;
    while (i > 0 && a.word[i] == b.word[i]) i--;
    return a.word[i] < b.word[i];
}

/* Writes bucket << 32 | ref for each digit that is not zero, cutting with carries. */
static uint64_t *list_digits(uint64_t *out, const zk_gpu_msm_plan *plan, uint64_t vector, uint64_t index,
                             zk_scalar scalar)
{
    const zk_scalar negated = zk_scalar_sub((zk_scalar){{0}}, scalar, zk_field_of(plan->field));
    const bool folded = is_less(negated, scalar), table = plan->sets.count == 1;
    if (folded) scalar = negated;
    uint64_t carry = 0;
    for (unsigned window = 0, bit = 0; window < plan->windows.count; window++) {
        const unsigned bits = bits_of(plan->windows, window);
        uint64_t digit = carry;
        for (unsigned i = 0; i < bits; i++, bit++) digit += (scalar.word[bit / 64] >> bit % 64 & 1) << i;
        carry = 2 * digit > UINT64_C(1) << bits;
        if (carry) digit = (UINT64_C(1) << bits) - digit;
        const uint64_t set = table ? vector : vector * plan->windows.count + window;
        const uint64_t point = table ? index * plan->windows.count + window : index;
        if (digit) *out++ = ((set << plan->log_buckets) + digit - 1) << 32 | (2 * point + (carry ^ folded));
    }
    return out;
}

static int compare_words(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void check_sorted(const zk_gpu_msm_plan *plan, const uint32_t *refs, const uint32_t *ends,
                         uint64_t *expected, uint64_t count)
{
    uint64_t *found = calloc(plan->digits, sizeof *found);
    ck_assert_uint_eq(ends[plan->buckets - 1], count);
    for (uint64_t bucket = 0, position = 0; bucket < plan->buckets; bucket++) {
        if (ends[bucket] < position || ends[bucket] > count)
            ck_abort_msg("bucket %" PRIu64 " ends at %u", bucket, ends[bucket]);
        for (; position < ends[bucket]; position++) found[position] = bucket << 32 | refs[position];
    }
    qsort(found, count, sizeof *found, compare_words);
    qsort(expected, count, sizeof *expected, compare_words);
    for (uint64_t i = 0; i < count; i++)
        if (found[i] != expected[i])
            ck_abort_msg("%s: found bucket and ref %" PRIx64 ", expected %" PRIx64, paths[path].name,
                         found[i], expected[i]);
    free(found);
}

START_TEST(every_digit_reaches_its_bucket)
{
    path = (size_t)_i;
    const input in = paths[path].in;
    const unsigned flags = paths[path].flags;
    setenv("GPUSIM_SHARED", paths[path].shared, true);
    zk_card_open(paths[path].architecture, paths[path].multiprocessors);
    planned it;
    const zk_gpu_msm_plan *plan = plan_of(&it, in);

    const uint64_t count = in.vectors * in.count, bytes = count * sizeof(zk_scalar);
    zk_view host = {0}, scalars = zk_card_memory(bytes);
    ZK_ASSERT_OK(
        zk_buffer_new_host(&host.buffer, zk_card(), bytes + 4 * (plan->digits + plan->buckets) + 1024, &err));
    uint64_t *expected = calloc(plan->digits, sizeof *expected), *end = expected;
    for (uint64_t i = 0; i < count; i++) {
        const zk_scalar scalar = draw_scalar(plan, i);
        end = list_digits(end, plan, i / in.count, i % in.count, scalar);
        ((zk_scalar *)zk_buffer_host(host.buffer))[i] =
            flags & INTEGERS ? scalar : zk_scalar_from_integer(scalar, zk_field_of(in.field));
    }
    zk_card_run(&(zk_op){ZK_OP_COPY, .copy = {scalars, host, bytes, 1}}, 1);
    scalars.stride = in.count * sizeof(zk_scalar);

    zk_msm_sort sort;
    zk_view sorted = run_sort(&sort, plan, scalars, flags & INTEGERS);
    sorted.offset = sort.all.refs - sort.wanted;
    const uint64_t ends = (sort.all.ends - sort.all.refs) / sizeof(uint32_t);
    zk_card_run(&(zk_op){ZK_OP_COPY, .copy = {host, sorted, (ends + plan->buckets) * sizeof(uint32_t), 1}},
                1);
    const uint32_t *refs = zk_buffer_host(host.buffer);
    check_sorted(plan, refs, refs + ends, expected, (uint64_t)(end - expected));

    const zk_sort_shape shape = zk_msm_sort_shape(card_shape(), plan, in.vectors);
    printf("%s: %u tiles of %u scalars, %u bins a vector for %u digits each\n", paths[path].name,
           shape.groups * shape.tiles, shape.tile_scalars, shape.bins, shape.capacity);
    fflush(stdout);
    ck_assert_double_eq(zk_card_counter("launches", paths[path].tile_kernel), 1);
    ck_assert_int_eq(zk_card_counter("bytes_written", "zk_place_slices_*") > 0, !!(flags & SLICES));
    ck_assert_int_eq(shape.tiles > shape.span, !!(flags & SPANS));
    free(expected);
    zk_buffer_free(host.buffer);
    zk_card_close();
}

/* Whether every size has a shape */

static const unsigned architectures[] = {70, 75, 80, 86, 90, 120};

/* Scratch is laid out by the shape of one vector. The model refuses a launch with too much shared memory. */
static void check_shapes(input in)
{
    planned it;
    const zk_sort_shape one = zk_msm_sort_shape(card_shape(), plan_of(&it, in), 1);
    const uint64_t most = (UINT64_C(1) << 31) / zk_max(it.plan.digits, it.plan.buckets);
    for (; in.vectors <= zk_min(most, 200); in.vectors += 1 + in.vectors / 2) {
        const zk_sort_shape shape = zk_msm_sort_shape(card_shape(), plan_of(&it, in), in.vectors);
        const uint64_t ends =
            (uint64_t)shape.groups * shape.tiles * zk_round_up(shape.group_bins, ZK_ENDS_A_SECTOR);
        if (shape.tiles > one.tiles || shape.bins > one.bins || shape.group_entries > one.group_entries ||
            shape.capacity < zk_msm_least_bin_capacity(card_shape()) || ends > UINT32_MAX)
            ck_abort_msg("no good shape for %" PRIu64 " vectors of %" PRIu64 " in %u windows", in.vectors,
                         in.count, in.windows);
        zk_launcher launcher = {.shape = card_shape()};
        zk_msm_sort_digits(&launcher, &it.plan, &(zk_msm_sort){0}, (zk_gpu_view){0}, true);
    }
}

/* From millions of points on, the tiles take more than the buckets that reuse their memory. */
static void check_scratch(zk_bases_shape shape)
{
    planned it;
    const input in = {ZK_FIELD_BN254_FR, 1, shape.count, zk_gpu_windows_for(&shape, shape.count).count,
                      false};
    if (in.count * in.windows > UINT64_C(1) << 31) return;
    zk_gpu_address next = 0;
    const zk_gpu_address end = zk_msm_lay_out_sort(card_shape(), plan_of(&it, in), &next).end;
    it.bases.shape = shape;
    const zk_op op = {ZK_OP_MSM, .msm = {.batch = 1, .range_count = 1, .ranges = {it.range}}};
    ck_assert_uint_ge(zk_op_scratch(zk_card(), &op), end);
}

START_TEST(every_size_has_a_shape_that_fits_the_card)
{
    zk_card_open(architectures[_i], 82);
    zk_model_start(false);
    for (uint64_t count = 1; count < 180000000; count += 1 + count / 8) {
        const zk_bases_shape plain = {ZK_GROUP_BN254_G1, count, false};
        check_shapes((input){ZK_FIELD_BN254_FR, 1, count, zk_gpu_windows_for(&plain, count).count, false});
        check_scratch(plain);
        for (uint64_t rows = count; rows < 180000000; rows *= 32) {
            const zk_bases_shape table = {ZK_GROUP_BLS377_G1, rows, true};
            check_shapes(
                (input){ZK_FIELD_BLS377_FR, 1, count, zk_gpu_windows_for(&table, count).count, true});
        }
    }
    zk_card_close();
}

START_TEST(a_batch_of_more_groups_than_a_sort_can_total_is_taken_in_parts)
{
    zk_card_open(86, 82);
    zk_model_start(false);
    const uint64_t batch = ZK_MOST_SORT_GROUPS + 1;
    zk_view out = zk_card_memory(batch * ZK_MAX_POINT_BYTES);
    out.stride = ZK_MAX_POINT_BYTES;
    const zk_msm_range range = {zk_card_bases((zk_bases_shape){ZK_GROUP_BN254_G1, 1, true}), 0, 0, 1, out};
    const zk_msm_op msm = {zk_card_memory(sizeof(zk_scalar)), .batch = batch, .range_count = 1,
                           .ranges = {range}};
    zk_card_run(&(zk_op){ZK_OP_MSM, .msm = msm}, 1);
    ck_assert_double_eq(zk_model_cost_of(ZK_KERNEL_sort_bins).launches, 2);
    zk_card_close();
}

/* How long it takes */

static const struct {
    input in;
    uint64_t tiles, bins;
    double ms; /* over uniform scalars */
} measured[] = {
    {{ZK_FIELD_BN254_FR, 1, 1 << 16, 20, false}, 128, 168, 0.029},
    {{ZK_FIELD_BN254_FR, 1, 1 << 20, 16, false}, 1024, 1088, 0.146},
    {{ZK_FIELD_BN254_FR, 1, 1 << 22, 15, false}, 3840, 4096, 0.589},
    {{ZK_FIELD_BN254_FR, 1, 1 << 24, 13, false}, 13312, 14336, 2.18},
    {{ZK_FIELD_BN254_FR, 1, 1 << 20, 13, true}, 683, 2048, 0.158},
    {{ZK_FIELD_BN254_FR, 1, 1 << 22, 13, true}, 2731, 4096, 0.686},
    {{ZK_FIELD_BLS377_FR, 1024, 1 << 13, 20, true}, 8192, 16384, 1.14},
    {{ZK_FIELD_BLS377_FR, 64, 1 << 14, 19, true}, 1024, 2048, 0.162},
};

static const zk_card_model *timed_card;
static double seconds;

static void add_duration(const zk_launcher *launcher, const zk_model_launch *launch)
{
    (void)launcher;
    const zk_duration duration = zk_duration_of(launch, timed_card);
    seconds += GAP_SECONDS + fmax(duration.work, duration.latency);
}

START_TEST(the_model_is_near_what_was_measured)
{
    const size_t row = (size_t)_i / 2;
    const input in = measured[row].in;
    timed_card = _i % 2 ? &zk_rtx_4090 : &zk_h100;
    zk_card_open(timed_card->architecture, timed_card->multiprocessors);
    zk_model_start(false);
    zk_model_observe(add_duration);
    planned it;
    zk_msm_sort sort;
    run_sort(&sort, plan_of(&it, in), (zk_view){0}, false);
    printf("%" PRIu64 " x %" PRIu64 "%s: %.3g ms, modelled for an %s; %g measured on an H100\n", in.vectors,
           in.count, in.table ? " with a table" : "", 1e3 * seconds, timed_card->name, measured[row].ms);
    fflush(stdout);
    if (timed_card == &zk_h100) {
        const zk_sort_shape shape = zk_msm_sort_shape(card_shape(), &it.plan, in.vectors);
        ck_assert_uint_eq((uint64_t)shape.groups * shape.tiles, measured[row].tiles);
        ck_assert_uint_eq(in.vectors * shape.bins, measured[row].bins);
        ck_assert_double_eq_tol(1e3 * seconds / measured[row].ms, 1, TOLERANCE);
    }
    zk_card_close();
}

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the sort of an MSM's digits");
    TCase *runs = tcase_create("runs"), *plans = tcase_create("plans");
    tcase_set_timeout(runs, 300);
    tcase_add_loop_test(runs, every_digit_reaches_its_bucket, 0, ZK_COUNT_OF(paths));
    suite_add_tcase(suite, runs);
    tcase_set_timeout(plans, 300);
    tcase_add_loop_test(plans, every_size_has_a_shape_that_fits_the_card, 0, ZK_COUNT_OF(architectures));
    tcase_add_test(plans, a_batch_of_more_groups_than_a_sort_can_total_is_taken_in_parts);
    tcase_add_loop_test(plans, the_model_is_near_what_was_measured, 0, 2 * ZK_COUNT_OF(measured));
    suite_add_tcase(suite, plans);
    return suite;
}
