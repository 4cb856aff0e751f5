#include "tests/cuda_work/duration.h"

#include <math.h>

#include "cuda/kernels/column_parameters.h"
#include "cuda/kernels/goldilocks_parameters.h"
#include "cuda/kernels/msm_sort_parameters.h"
#include "cuda/kernels/ntt_parameters.h"
#include "cuda/ops/windows.h"
#include "tests/support/test.h"

const zk_card_model zk_h100 = {"H100 SXM", 90, 132, 1.98e9, 2.5e12, 50e6, 55e9, true};
const zk_card_model zk_rtx_4090 = {"RTX 4090", 89, 128, 2.52e9, 0.9e12, 72e6, 1e9, false};

/* What one multiprocessor does in a clock. */
#define WIDE_MULTIPLIES 32
#define GOLDILOCKS_STEPS 1.72 /* words taken through one step of a transform */
#define HASHES 0.0115         /* by BLAKE2b: what a batch of attempts took besides its MSM */
#define PERMUTATIONS 0.00574  /* of Poseidon2 */

/* Clocks of one thread. The accumulation inlines its multiplies, and other kernels pass operands to a call.
 */
#define CLOCKS_AN_INLINE_MULTIPLY 6.5 /* a wide one */
#define CLOCKS_A_CALLED_MULTIPLY 9.5
#define CLOCKS_AN_INVERSION 36000
#define CLOCKS_A_GOLDILOCKS_STEP 1100
#define CLOCKS_A_KERNEL 2500
#define CLOCKS_A_STEP 1000 /* of a tree over points: its loads, and its barrier */

/* What a read that misses the cache moves. */
#define GATHER_BYTES 64

/* Clocks of one multiprocessor in the sort: for a digit in either step, and for looking up one bin's run in
 * one tile. They are fitted to its times on the H100, with two blocks on each. That a block alone, which has
 * nothing to overlap with, is slower by this much is an assumption. */
#define CLOCKS_A_SORTED_DIGIT 0.76
#define CLOCKS_A_RUN 5.2
#define LONE_BLOCK_SLOWDOWN 1.5
#define CLOCKS_A_SORT_BLOCK 4000 /* of waiting for loads and barriers, however few its digits */

/* The kernels over columns have never been timed. A step's instructions are counted in the sm_90 code, and
 * all are taken at the rate of integer ones. The two waits are assumptions. */
#define INTEGER_INSTRUCTIONS 64 /* of a multiprocessor in a clock */
#define INSTRUCTIONS_A_STEP 45
#define INSTRUCTIONS_A_SUM 26
#define CLOCKS_A_LOAD 800   /* of one thread, from the card's memory */
#define CLOCKS_AN_ATOMIC 4  /* of the whole card, on one word */
#define PROBES_A_LOOKUP 1.5 /* in a hash table that is half full */

/* The time of a pass that writes where it has just read, over that of a copy. */
#define IN_PLACE 0.93

/* BLS12-381's G2 calls its multiplies and keeps its sums in memory, as the kernels of the tail do. */
static bool inlines_multiplies(const zk_model_launch *launch)
{
    return launch->kernel == ZK_KERNEL_ntt_pass ||
           (launch->kernel == ZK_KERNEL_accumulate && launch->instance != ZK_GROUP_BLS381_G2);
}

/* The share of the multiplier's peak that a kernel reaches on a full card. */
static double efficiency_of(const zk_model_launch *launch)
{
    switch (launch->kernel) {
    case ZK_KERNEL_accumulate:
        return !inlines_multiplies(launch) ? 0.6 : zk_gpu_is_over_extension(launch->instance) ? 0.7 : 0.85;
    case ZK_KERNEL_warp_accumulate: /* it is bound by the dispatch of its other instructions */
        return 0.56;
    case ZK_KERNEL_ntt_pass:
        return 0.73;
    case ZK_KERNEL_merge_heads:
    case ZK_KERNEL_reduce_buckets:
        return 0.6;
    default:
        return 0.72;
    }
}

/* What a kernel does besides wide multiplies. */
typedef struct {
    double bytes;         /* to and from the card's memory, under its arithmetic */
    double clocks;        /* of one multiprocessor, on top of that */
    double serial_clocks; /* of its longest thread */
    bool is_in_waves;     /* its blocks load, compute and store in step, so it fills the card slowly */
} other_work;

/* Each of the blocks has an equal part of the clocks. */
static other_work of_sorting(const zk_model_launch *launch, double blocks, double clocks, double bytes)
{
    const double alone = clocks * LONE_BLOCK_SLOWDOWN;
    return (other_work){bytes, launch->is_alone ? alone : clocks,
                        .serial_clocks = blocks > 0 ? CLOCKS_A_SORT_BLOCK + alone / blocks : 0};
}

/* Step 1 spends as long on a zero digit as on any other, but does not write it out. */
static other_work of_tiles(const zk_model_launch *launch)
{
    const zk_sort_parameters *p = launch->parameters;
    const double scalars = (double)p->batch * p->count, all_digits = scalars * p->windows.count;
    const double tiles = (double)p->shape.groups * p->shape.tiles;
    const double read = p->shape.by_window ? all_digits * sizeof(uint32_t) : scalars * sizeof(zk_scalar);
    if (launch->kernel == ZK_KERNEL_cut_digits)
        return (other_work){.bytes = read + scalars * sizeof(zk_scalar)};
    return of_sorting(launch, tiles, all_digits * CLOCKS_A_SORTED_DIGIT,
                      read + launch->digits * sizeof(uint32_t));
}

/* Counting a slice is taken as half the work of sorting it. */
static other_work of_bins(const zk_model_launch *launch)
{
    const zk_sort_parameters *p = launch->parameters;
    const bool is_whole = launch->kernel == ZK_KERNEL_sort_bins;
    const double digits = is_whole ? launch->digits - launch->sliced : launch->sliced;
    const double blocks = is_whole ? (double)p->batch * p->shape.bins : ceil(digits / p->shape.capacity);
    const double runs = blocks * (is_whole ? p->shape.tiles : fmin(p->shape.tiles, p->shape.span));
    const double share = launch->kernel == ZK_KERNEL_count_slices ? 0.5 : 1;
    const double ends = is_whole ? (double)p->batch * p->shape.vector_buckets : 0;
    return of_sorting(launch, blocks, share * digits * CLOCKS_A_SORTED_DIGIT + runs * CLOCKS_A_RUN,
                      (2 * share * digits + ends) * sizeof(uint32_t) + fmin(runs, digits) * GATHER_BYTES / 2);
}

/* What a pass of a transform moves each way, unless its data stays in the cache between passes. */
static double swept(double bytes, const zk_card_model *card)
{
    return bytes > card->cache_bytes ? IN_PLACE * bytes : 0;
}

/* Where lines are strided, a tile has a run of each row, and a short run moves as much as a gather. */
static other_work of_ntt_pass(const zk_ntt_pass_parameters *p, const zk_card_model *card)
{
    const double run = sizeof(zk_scalar) * exp2(ZK_NTT_LOG_TILE - p->log_height),
                 waste = fmax(1, GATHER_BYTES / run);
    const double bytes = swept(p->lines * exp2(p->log_height) * sizeof(zk_scalar), card);
    return (other_work){bytes * ((p->input.log_stride ? waste : 1) + (p->output.log_stride ? waste : 1)),
                        .is_in_waves = true};
}

static other_work of_goldilocks_pass(const zk_model_launch *launch, const zk_card_model *card)
{
    const zk_gl_pass_parameters *p = launch->parameters;
    const double words = launch->threads * ZK_GL_STEP_WORDS;
    const double steps =
        (double)p->log_upper / ZK_GL_LOG_STEP + (launch->kernel == ZK_KERNEL_last_pass ? 2 : 1);
    return (other_work){2 * swept(words * sizeof(uint64_t), card), words * steps / GOLDILOCKS_STEPS,
                        steps * CLOCKS_A_GOLDILOCKS_STEP, .is_in_waves = true};
}

static other_work of_reduction(const zk_reduce_buckets_parameters *p)
{
    return (other_work){.serial_clocks = (p->end_level - p->first_level) * CLOCKS_A_STEP};
}

static other_work of_streaming(double bytes)
{
    return (other_work){.bytes = bytes};
}

/* Few warps are resident, so no wait for a load is taken to hide under arithmetic. Nor does any load hit the
 * cache. */
static other_work of_program(const zk_model_launch *launch)
{
    const double *of_kind = launch->steps, loads = of_kind[ZK_ROW_LOAD];
    const double sums = of_kind[ZK_ROW_ADD] + of_kind[ZK_ROW_SUB] + of_kind[ZK_ROW_SCALE_ADD];
    const double steps = ((const zk_run_program_parameters *)launch->parameters)->step_count;
    const double instructions = steps * INSTRUCTIONS_A_STEP + sums * INSTRUCTIONS_A_SUM;
    return (other_work){launch->threads * (loads + of_kind[ZK_ROW_STORE]) * sizeof(zk_scalar),
                        launch->threads *
                            (instructions / INTEGER_INSTRUCTIONS + loads * CLOCKS_A_LOAD / launch->resident),
                        .serial_clocks = loads * CLOCKS_A_LOAD};
}

/* Threads that each walk along a run of elements, so that every access is a gather. */
static other_work of_runs(double elements, double run, bool writes)
{
    return (other_work){elements * (1 + writes) * GATHER_BYTES,
                        .serial_clocks = fmin(elements, run) * CLOCKS_A_LOAD};
}

static other_work of_horner(const zk_horner_parameters *p)
{
    return of_runs((double)(p->count * p->batch), 1 << ZK_LOG_HORNER_RUN, p->quotient.address);
}

static other_work of_prefixes(const zk_prefixes_parameters *p)
{
    return of_runs(p->count, 1 << ZK_LOG_PREFIX_RUN, p->out);
}

static other_work of_inversion(const zk_invert_parameters *p)
{
    return (other_work){5.0 * p->count * sizeof(zk_scalar),
                        (double)p->threads * CLOCKS_AN_INVERSION / INTEGER_INSTRUCTIONS,
                        .serial_clocks = CLOCKS_AN_INVERSION + 2.0 * p->count / p->threads * CLOCKS_A_LOAD};
}

/* Both bad cases at once: each probe gathers a slot and a row, and each warp adds to one and the same tally.
 */
static other_work of_hashing(double rows)
{
    return (other_work){rows * (sizeof(zk_scalar) + (2 * PROBES_A_LOOKUP + 2) * GATHER_BYTES),
                        .serial_clocks = rows / 32 * CLOCKS_AN_ATOMIC};
}

static other_work other_work_of(const zk_model_launch *launch, const zk_card_model *card)
{
    const double threads = launch->threads, scalar_bytes = sizeof(zk_scalar);
    const zk_prepare_bases_parameters *prepare = launch->parameters;
    switch (launch->kernel) {
    case ZK_KERNEL_vector:
        return of_streaming(3 * threads * scalar_bytes);
    case ZK_KERNEL_horner:
        return of_horner(launch->parameters);
    case ZK_KERNEL_widen:
        return of_streaming(threads *
                            (scalar_bytes + ((const zk_widen_parameters *)launch->parameters)->width));
    case ZK_KERNEL_run_program:
        return of_program(launch);
    case ZK_KERNEL_invert:
        return of_inversion(launch->parameters);
    case ZK_KERNEL_prefixes:
        return of_prefixes(launch->parameters);
    case ZK_KERNEL_hash_table:
    case ZK_KERNEL_tally_inputs:
        return of_hashing(threads);
    case ZK_KERNEL_mark_tallies:
    case ZK_KERNEL_list_unused:
        return of_streaming(3 * threads * sizeof(uint32_t));
    case ZK_KERNEL_arrange: /* a warp's searches go the same way, but for their last steps */
        return of_streaming(threads * (2 * scalar_bytes + 3 * GATHER_BYTES));
    case ZK_KERNEL_sum_rows:
        return of_streaming(threads * (sizeof(zk_gpu_term) + GATHER_BYTES + scalar_bytes));
    case ZK_KERNEL_mark_bases:
        return of_streaming(threads * GATHER_BYTES);
    case ZK_KERNEL_mark_refs:
    case ZK_KERNEL_keep_refs:
        return of_streaming(3 * launch->digits * sizeof(uint32_t));
    case ZK_KERNEL_prepare_bases: /* a table's doublings are not priced */
        return of_streaming(4.0 * prepare->count * (double)zk_gpu_sum_bytes(launch->instance));
    case ZK_KERNEL_accumulate:
    case ZK_KERNEL_warp_accumulate:
        return of_streaming(launch->digits * (double)zk_gpu_prepared_point_bytes(launch->instance));
    case ZK_KERNEL_cut_digits:
    case ZK_KERNEL_sort_tiles_1:
    case ZK_KERNEL_sort_tiles_2:
    case ZK_KERNEL_sort_tiles_3:
    case ZK_KERNEL_sort_cut_tiles:
        return of_tiles(launch);
    case ZK_KERNEL_sort_bins:
    case ZK_KERNEL_count_slices:
    case ZK_KERNEL_place_slices:
        return of_bins(launch);
    case ZK_KERNEL_ntt_pass:
        return of_ntt_pass(launch->parameters, card);
    case ZK_KERNEL_strided_pass:
    case ZK_KERNEL_last_pass:
        return of_goldilocks_pass(launch, card);
    case ZK_KERNEL_make_powers:
        return of_streaming(threads * ZK_GL_STEP_WORDS * sizeof(uint64_t));
    case ZK_KERNEL_swap_squares: /* a block has a square of 32 by 32 words */
        return of_streaming(threads / ZK_GL_THREADS * 2 * (sizeof(uint64_t) << 2 * ZK_GL_LOG_SQUARE_SIDE));
    case ZK_KERNEL_absorb:
    case ZK_KERNEL_join:
        return (other_work){.clocks = threads / PERMUTATIONS};
    case ZK_KERNEL_join_windows:
        return (other_work){.serial_clocks = CLOCKS_AN_INVERSION};
    case ZK_KERNEL_hash:
        return (other_work){.clocks = threads / HASHES};
    case ZK_KERNEL_merge_heads: /* finding the ranks, and a few steps */
        return (other_work){threads * sizeof(uint32_t), .serial_clocks = 4 * CLOCKS_A_STEP};
    case ZK_KERNEL_reduce_buckets:
        return of_reduction(launch->parameters);
    case ZK_KERNEL_sum_planes:
        return (other_work){.serial_clocks =
                                ((const zk_sum_planes_parameters *)launch->parameters)->log_buckets *
                                CLOCKS_A_STEP};
    case ZK_KERNEL_make_roots:
    case ZK_KERNEL_make_twists:
    case ZK_KERNEL_total_counts:
    case ZK_KERNEL_scan_counts:
    case ZK_KERNEL_mend_runs:
        return (other_work){0};
    default:
        ck_abort_msg("kernel %d of cuda/kernels/list.h has no duration: give it one", launch->kernel);
    }
}

zk_duration zk_duration_of(const zk_model_launch *launch, const zk_card_model *card)
{
    const other_work other = other_work_of(launch, card);
    const double clocks = launch->multiplies / WIDE_MULTIPLIES / efficiency_of(launch) + other.clocks;
    const double computing = clocks / card->multiprocessors / card->hertz,
                 moving = other.bytes / card->memory_bandwidth;
    const double each = inlines_multiplies(launch) ? CLOCKS_AN_INLINE_MULTIPLY : CLOCKS_A_CALLED_MULTIPLY;

    return (zk_duration){
        .work = fmax(computing, moving),
        .latency = (CLOCKS_A_KERNEL + launch->longest * each + other.serial_clocks) / card->hertz +
                   (other.is_in_waves ? fmax(computing, moving) : 0),
    };
}
