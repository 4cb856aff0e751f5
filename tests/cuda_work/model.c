#include "tests/cuda_work/model.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "cuda/kernels/column_parameters.h"
#include "cuda/kernels/msm_sort_parameters.h"
#include "cuda/kernels/ntt_parameters.h"
#include "cuda/tensor_trial.h"
#include "tests/support/test.h"

#define MOST_PREPARED 64
#define PRODUCTS_AN_INVERSION 8 /* its wide multiplies alone */

typedef struct {
    double multiplies, longest;
} price;

static const double scalar_products[ZK_FIELD_IDS] = {
    [ZK_FIELD_BLS377_FR] = 120, [ZK_FIELD_BN254_FR] = 128, [ZK_FIELD_BLS381_FR] = 120};

typedef struct {
    double mixed_addition, addition;
    price team_addition, team_doubling; /* all the members' multiplies, and those of the first */
    double to_affine;
    bool first_is_free; /* the first point of a bucket or of a head */
} group_costs;

static const group_costs groups[ZK_GROUP_IDS] = {
    [ZK_GROUP_BLS377_G1] = {7 * 276, 9 * 276, {12 * 276, 3 * 276}, {8 * 276, 2 * 276}, 14 * 276, false},
    [ZK_GROUP_BN254_G1] = {1160, 13.5 * 128, {15 * 128, 4 * 128}, {9 * 128, 3 * 128}, 14 * 128, true},
    [ZK_GROUP_BN254_G2] = {3456, 40 * 128, {45 * 128, 12 * 128}, {27 * 128, 9 * 128}, 24 * 128, true},
    [ZK_GROUP_BLS381_G1] = {2604, 13.5 * 288, {15 * 288, 4 * 288}, {9 * 288, 3 * 288}, 14 * 288, true},
    [ZK_GROUP_BLS381_G2] = {28 * 288, 40 * 288, {45 * 288, 12 * 288}, {27 * 288, 9 * 288}, 24 * 288, true},
};

/* A mixed addition whose products are reduced on the tensor cores. A bucket's first point is then not free.
 */
static const double tensor_additions[ZK_TENSOR_GROUPS] = {
    [ZK_GROUP_BLS377_G1] = 7 * 155, [ZK_GROUP_BN254_G1] = 647};

static bool tensor_cores_win;
static bool kernels_do_run = true;
static uint64_t rows_after_bits; /* 0 if the scalars have no bits */
static double finite_bases = 1;
static zk_model_observer *observe;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* for the next three */
static zk_model_cost costs[ZK_KERNELS + 1];
static struct {
    zk_gpu_address bases;
    double finite;
} prepared[MOST_PREPARED];
static size_t prepared_count;

/* One thread makes all the launches of an operation, so it carries what they tell each other. */
static _Thread_local double finite_of_prepared = NAN, finite_of_marked;
static _Thread_local zk_sort_parameters last_sort;
static _Thread_local unsigned scalar_bits;
static _Thread_local double steps_of_kind[ZK_ROW_STEP_KINDS];

/* What the last sort left, for the range that uses it. */
static _Thread_local struct {
    bool has_bits;
    double digits;
    double used, filled; /* buckets that a digit can name, and those that one does */
    double buckets, fullest;
    double sliced; /* the digits of bins that are too large for one block */
} sorted;

/* What is left to merge: how many heads, their share of the places that are in use, and the mean and the most
 * of them in one bucket. */
static _Thread_local struct {
    double count, density, mean, most;
} heads;

static double finite_share_of(zk_gpu_address bases)
{
    for (size_t i = prepared_count; i-- > 0;)
        if (prepared[i].bases == bases) return prepared[i].finite;
    return finite_bases;
}

static price each(double threads, double multiplies)
{
    return (price){threads * multiplies, multiplies};
}

/* Kernels over scalars, in products */

/* A product by a tabled factor has all of another's rows, but a share of its reduction. */
static double tabled_product(zk_field_id field, unsigned multiples)
{
    return (64 + (scalar_products[field] - 64) / multiples) / scalar_products[field];
}

/* Block 0 of each layer has no root. A thread has four elements, and one product in an even first step. */
static price price_ntt_pass(zk_field_id field, const zk_ntt_pass_parameters *p)
{
    const unsigned bits = zk_field_of(field)->bits;
    const double layers = p->log_height, height = exp2(layers),
                 root = tabled_product(field, ZK_ROOT_MULTIPLES(bits));
    const double twists = (!!p->input_factors + !!p->twists[0].entries + !!p->twists[1].entries) *
                          tabled_product(field, ZK_TWIST_MULTIPLES(bits));
    return (price){p->lines * (height * (layers / 2 * root + twists) - (height - 1) * root),
                   (2 * layers - 3 + p->log_height % 2) * root + 4 * twists};
}

/* Each bit of an exponent takes a square, and a product if it is set. */
static price price_table(double log_threads, double exponent_bits, double other_products)
{
    return (price){exp2(log_threads) * (1.5 * exponent_bits + other_products),
                   2 * exponent_bits + other_products};
}

static price price_twists(zk_field_id field, const zk_make_twists_parameters *p)
{
    const double log_threads = p->log_columns + p->log_height - p->log_run;
    return price_table(log_threads, log_threads + p->log_columns,
                       ZK_TWIST_MULTIPLES(zk_field_of(field)->bits) * exp2(p->log_run));
}

static price price_horner(const zk_horner_parameters *p)
{
    const double squares = 0.8 * p->squarings;
    return (price){(double)p->batch * ((double)p->count + (double)p->runs * squares),
                   (double)zk_min(p->count, 1 << ZK_LOG_HORNER_RUN) + squares};
}

static price price_invert(const zk_invert_parameters *p)
{
    return (price){3.0 * p->count + (double)p->threads * PRODUCTS_AN_INVERSION,
                   3 * ceil((double)p->count / p->threads) + PRODUCTS_AN_INVERSION};
}

static price price_prefixes(const zk_prefixes_parameters *p)
{
    return p->is_product ? (price){p->count, fmin(p->count, 1 << ZK_LOG_PREFIX_RUN)} : (price){0};
}

/* Of one vector. With a table, the lower half of the buckets has all the digits of narrow windows. */
static double sliced_digits(const zk_sort_parameters *p, double dense, double ones)
{
    const zk_sort_shape *shape = &p->shape;
    const double all = dense * p->windows.count;
    const double lower = p->table && p->windows.wide_count ? all - dense * p->windows.wide_count / 2 : all;
    const double in_a_bin = lower / shape->bins * (lower < all ? 2 : 1);
    if (shape->tiles > shape->span) return all + ones;
    if (in_a_bin > shape->capacity) return lower + ones;
    return in_a_bin + ones > shape->capacity ? in_a_bin + ones : 0;
}

/* Short scalars fill the lowest windows, and part of the next. Their bins are all taken to be sliced. */
static void count_short_digits(const zk_sort_parameters *p)
{
    const double count = (double)p->batch * p->count;
    sorted.buckets = p->batch * p->windows.count * exp2(p->log_buckets);
    sorted.has_bits = false;
    sorted.digits = sorted.used = sorted.filled = sorted.fullest = 0;
    for (unsigned i = 0, offset = 0; offset <= scalar_bits; i++) {
        const unsigned width = p->windows.narrow_bits + (i < p->windows.wide_count);
        const double buckets = p->batch * exp2(fmin(scalar_bits - offset, width - 1));
        const double digits = count * (1 - exp2(-fmin(scalar_bits - offset + (i > 0), width)));
        sorted.digits += digits;
        sorted.used += buckets;
        sorted.filled += buckets * -expm1(-digits / buckets);
        sorted.fullest = fmax(sorted.fullest, 1.5 * digits / buckets + 16);
        offset += width;
    }
    sorted.sliced = sorted.digits;
}

/* A sort that ranges share is of a witness. Any other ends with the quotient. */
static void count_digits(const zk_sort_parameters *p, double finite)
{
    const double narrow = exp2(p->windows.narrow_bits - 1), sets = p->table ? 1 : p->windows.count;
    const double dense = !rows_after_bits ? p->count
                         : p->wanted      ? (double)zk_min(rows_after_bits, p->count)
                                          : 0;
    const double ones = finite * (p->count - dense) / 2; /* of one vector */
    sorted.buckets = p->batch * sets * exp2(p->log_buckets);
    sorted.has_bits = dense == 0;
    sorted.digits = finite * dense * p->batch * p->windows.count;
    sorted.used = sorted.filled = p->batch;
    sorted.fullest = ones;
    if (dense > 0) {
        sorted.used = p->table ? sorted.buckets : p->batch * (sets + p->windows.wide_count) * narrow;
        sorted.filled = sorted.used * -expm1(-sorted.digits / sorted.used);
        sorted.fullest += 3 * sorted.digits / sorted.used + 16; /* narrow windows and the top one have more */
    }
    sorted.digits += ones * p->batch;
    sorted.sliced = p->batch * sliced_digits(p, finite * dense, ones);
}

static price price_digits(const zk_sort_parameters *p, double scalars_a_thread)
{
    last_sort = *p;
    if (scalar_bits)
        count_short_digits(p);
    else
        count_digits(p, p->wanted ? finite_of_marked : 1);
    const double scalars = (double)p->shape.tiles * p->shape.tile_scalars * p->batch;
    return p->integers ? (price){0} : (price){scalars, scalars_a_thread};
}

static price price_over_scalars(zk_kernel kernel, zk_field_id field, zk_grid grid, const void *parameters)
{
    const double threads = (double)grid.blocks * grid.threads;
    switch (kernel) {
    case ZK_KERNEL_hash:
        return each(threads, 2);
    case ZK_KERNEL_vector:
        return each(threads, ((const zk_vector_parameters *)parameters)->multiply);
    case ZK_KERNEL_horner:
        return price_horner(parameters);
    case ZK_KERNEL_widen:
        return each(((const zk_widen_parameters *)parameters)->count, 1);
    case ZK_KERNEL_run_program:
        return each(((const zk_run_program_parameters *)parameters)->limits.rows,
                    steps_of_kind[ZK_ROW_MUL] + steps_of_kind[ZK_ROW_SCALE] +
                        steps_of_kind[ZK_ROW_SCALE_ADD]);
    case ZK_KERNEL_invert:
        return price_invert(parameters);
    case ZK_KERNEL_prefixes:
        return price_prefixes(parameters);
    case ZK_KERNEL_sum_rows:
        return each(threads, ((const zk_sum_rows_parameters *)parameters)->in.address != 0);
    case ZK_KERNEL_make_roots:
        return price_table(log2(threads), log2(threads), ZK_ROOT_MULTIPLES(zk_field_of(field)->bits) - 1);
    case ZK_KERNEL_make_twists:
        return price_twists(field, parameters);
    case ZK_KERNEL_ntt_pass:
        return price_ntt_pass(field, parameters);
    case ZK_KERNEL_cut_digits:
    case ZK_KERNEL_sort_tiles_1:
        return price_digits(parameters, 1);
    case ZK_KERNEL_sort_tiles_2:
        return price_digits(parameters, 2);
    case ZK_KERNEL_sort_tiles_3:
        return price_digits(parameters, 3);
    case ZK_KERNEL_mark_bases:
        finite_of_marked = finite_share_of(((const zk_mark_bases_parameters *)parameters)->bases.address);
        return (price){0};
    case ZK_KERNEL_mark_refs:
    case ZK_KERNEL_keep_refs:
        count_digits(&last_sort, kernel == ZK_KERNEL_keep_refs ? finite_of_marked : 1);
        return (price){0};
    default:
        return (price){0};
    }
}

/* Kernels over points */

static price price_accumulation(const group_costs *cost, const zk_accumulate_parameters *p)
{
    const double run = fmax(ceil(sorted.digits / p->heads.count), ZK_LEAST_RUN), runs = sorted.digits / run;
    heads.density = 1 - sorted.filled / sorted.digits;
    heads.count = runs * heads.density;
    heads.mean = heads.count / sorted.filled;
    heads.most = ceil(sorted.fullest / run);
    const double free = cost->first_is_free ? sorted.filled + heads.count : 0;
    return (price){(sorted.digits - free) * cost->mixed_addition, run * cost->mixed_addition};
}

/* Of a block, for one step with so many additions. */
static price price_step(const group_costs *cost, double additions)
{
    const unsigned most_for_teams = ZK_MOST_TEAM_ADDITIONS;
    if (additions > most_for_teams)
        return (price){additions * cost->addition, ceil(additions / ZK_POINT_THREADS) * cost->addition};
    return (price){additions * cost->team_addition.multiplies,
                   ceil(additions * ZK_TEAM_LANES / ZK_POINT_THREADS) * cost->team_addition.longest};
}

/* The share of the heads that a step adds, if each bucket has one of the two whole numbers around the mean.
 */
static double share_of_step(double mean, double bit)
{
    const double fewer = floor(mean), more = mean - fewer;
    return ((1 - more) * floor((fewer + bit) / (2 * bit)) + more * floor((fewer + 1 + bit) / (2 * bit))) /
           mean;
}

/* A block passes a head on if its first continues a bucket. Every other head is one addition. */
static price price_merge(const group_costs *cost, const zk_merge_heads_parameters *p)
{
    if (heads.count < 0.5) return (price){0};
    const double in_block = fmin(p->fan * heads.density, heads.count), blocks = heads.count / in_block;
    price total = {0};
    for (uint32_t bit = 1; bit <= fmin(heads.most, in_block); bit *= 2) {
        const double additions = in_block * share_of_step(fmin(heads.mean, in_block), bit);
        total.multiplies += blocks * price_step(cost, additions).multiplies;
        total.longest += price_step(cost, fmin(1.3 * additions + 4, ceil(in_block / bit))).longest;
    }
    heads.density *= fmax(0.1 * heads.mean * heads.mean / (1 + heads.mean * heads.mean), 1 - 1 / heads.mean);
    heads.count = (blocks - 1) * heads.density;
    heads.mean = fmax(1, heads.mean / p->fan);
    heads.most = ceil((heads.most - 1) / p->fan);
    return total;
}

static price price_reduction(const group_costs *cost, const zk_reduce_buckets_parameters *p)
{
    if (sorted.has_bits) return (price){0}; /* all but each vector's first bucket are empty */
    const double in_block = fmin(exp2(p->log_block), p->buckets);
    price total = {0};
    for (unsigned level = p->first_level; level < p->end_level; level++) {
        const price step = price_step(cost, in_block / exp2(level + 1) * (level + 1));
        total.multiplies += sorted.used / in_block * step.multiplies;
        total.longest += step.longest;
    }
    return total;
}

static price price_chains(const group_costs *cost, double chains, double additions, double doublings)
{
    if (sorted.has_bits) return (price){0};
    return (price){
        chains * (doublings * cost->team_doubling.multiplies + additions * cost->team_addition.multiplies),
        doublings * cost->team_doubling.longest + additions * cost->team_addition.longest};
}

static price price_planes(const group_costs *cost, const zk_sum_planes_parameters *p)
{
    return price_chains(cost, p->sets, p->log_buckets, p->log_buckets - 1);
}

/* A part's chain is doubled as often as its last window lies above its lowest bit. */
static price price_join(const group_costs *cost, const zk_join_windows_parameters *p)
{
    const zk_gpu_windows windows = p->windows;
    price total = {0};
    for (uint32_t i = 0, offset = 0; i < windows.count;) {
        const uint32_t part = offset / p->part_bits;
        double additions = -1, doublings = 0;
        for (; i < windows.count && offset / p->part_bits == part; i++) {
            additions++;
            doublings = offset % p->part_bits;
            offset += windows.narrow_bits + (i < windows.wide_count);
        }
        const price chain = price_chains(cost, p->batch, additions, doublings);
        total.multiplies += chain.multiplies + p->batch * cost->to_affine;
        total.longest = fmax(total.longest, chain.longest + cost->to_affine);
    }
    return total;
}

static price price_of(zk_kernel kernel, unsigned instance, zk_grid grid, const void *parameters)
{
    switch (kernel) {
    case ZK_KERNEL_accumulate:
        return price_accumulation(&groups[instance], parameters);
    case ZK_KERNEL_warp_accumulate:
        return price_accumulation(&(group_costs){.mixed_addition = tensor_additions[instance]}, parameters);
    case ZK_KERNEL_merge_heads:
        return price_merge(&groups[instance], parameters);
    case ZK_KERNEL_reduce_buckets:
        return price_reduction(&groups[instance], parameters);
    case ZK_KERNEL_sum_planes:
        return price_planes(&groups[instance], parameters);
    case ZK_KERNEL_join_windows:
        return price_join(&groups[instance], parameters);
    default:
        break;
    }
    const price products = price_over_scalars(kernel, instance, grid, parameters);
    if (products.longest == 0) return products;
    return (price){products.multiplies * scalar_products[instance],
                   products.longest * scalar_products[instance]};
}

/* The books */

static void charge(zk_model_cost *cost, price launch)
{
    cost->launches++;
    cost->multiplies += launch.multiplies;
    cost->longest += launch.longest;
    cost->time += fmax(launch.multiplies / ZK_MODEL_LANES, launch.longest);
}

static double resident_threads(const zk_gpu_shape *card, zk_grid grid)
{
    unsigned blocks = 1;
    while ((blocks + 1) * grid.threads <= 1024 &&
           zk_gpu_shared_bytes_each(card, blocks + 1) >= grid.shared_bytes)
        blocks++;
    return blocks * grid.threads;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(zk_launch) __real_zk_launch, __wrap_zk_launch;
__typeof__(zk_launch_zero) __real_zk_launch_zero, __wrap_zk_launch_zero;
__typeof__(zk_gpu_prepare) __real_zk_gpu_prepare, __wrap_zk_gpu_prepare;
__typeof__(zk_tensor_cores_win) __wrap_zk_tensor_cores_win;

bool __wrap_zk_tensor_cores_win(zk_launcher *launcher, zk_group_id group, uint64_t digits,
                                const zk_accumulate_parameters *parameters)
{
    (void)launcher, (void)group, (void)digits, (void)parameters;
    return tensor_cores_win;
}

void __wrap_zk_gpu_prepare(zk_launcher *launcher, const zk_op *op)
{
    if (!isnan(finite_of_prepared) && op->prepare.first == 0) {
        pthread_mutex_lock(&lock);
        ck_assert_uint_lt(prepared_count, MOST_PREPARED);
        prepared[prepared_count].bases = (uintptr_t)op->prepare.bases->storage->address;
        prepared[prepared_count++].finite = finite_of_prepared;
        pthread_mutex_unlock(&lock);
    }
    __real_zk_gpu_prepare(launcher, op);
}

void __wrap_zk_launch(zk_launcher *launcher, zk_kernel kernel, unsigned instance, zk_grid grid,
                      const void *parameters)
{
    if (grid.blocks == 0) return;
    if (grid.shared_bytes > launcher->shape->block_shared_bytes)
        ck_abort_msg("kernel %d asks for %u bytes of shared memory", kernel, grid.shared_bytes);
    pthread_mutex_lock(&lock);
    const price launch = price_of(kernel, instance, grid, parameters);
    charge(&costs[kernel], launch);
    charge(&costs[ZK_KERNELS], launch);
    pthread_mutex_unlock(&lock);
    if (kernels_do_run)
        __real_zk_launch(launcher, kernel, instance, grid, parameters);
    else if (observe)
        observe(launcher, &(zk_model_launch){kernel, instance, parameters, (double)grid.blocks * grid.threads,
                                             launch.multiplies, launch.longest, sorted.digits, sorted.sliced,
                                             grid.shared_bytes > zk_gpu_shared_bytes_each(launcher->shape, 2),
                                             resident_threads(launcher->shape, grid), steps_of_kind});
}

void __wrap_zk_launch_zero(zk_launcher *launcher, zk_gpu_address to, uint64_t bytes)
{
    if (kernels_do_run || observe) __real_zk_launch_zero(launcher, to, bytes);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void zk_model_start(bool kernels_run)
{
    kernels_do_run = kernels_run;
    memset(costs, 0, sizeof costs);
}

void zk_model_expect(uint64_t rows_of_bit_circuit, double finite_share)
{
    rows_after_bits = rows_of_bit_circuit;
    finite_bases = finite_share;
}

void zk_model_expect_prepared(double finite_share)
{
    finite_of_prepared = finite_share;
}

void zk_model_expect_bits(unsigned bits)
{
    scalar_bits = bits;
}

void zk_model_expect_steps(const zk_row_step *steps, size_t count)
{
    memset(steps_of_kind, 0, sizeof steps_of_kind);
    for (size_t i = 0; i < count; i++) steps_of_kind[steps[i].kind]++;
}

void zk_model_use_tensor_cores(bool they_win)
{
    tensor_cores_win = they_win;
}

void zk_model_observe(zk_model_observer *observer)
{
    observe = observer;
}

zk_model_cost zk_model_cost_of(zk_kernel kernel)
{
    return costs[kernel];
}
