/* Runs every operation on the first usable GPU and on the CPU backend, compares the bytes, and times both.
 * Sizes rise, so a run that is cut short has still covered the smaller ones. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"
#include "cpu_fallback/cpu.h"
#include "cuda/gpu.h"
#include "tests/gpu_check/trial.h"

#define USAGE                                                                                   \
    "usage: gpu_compare [--untimed] LOG_N [OPERATION CURVE BATCH]\n"                            \
    "       gpu_compare --cards\n"                                                              \
    "  Compares a GPU with the CPU at sizes up to 2^LOG_N, or in one operation at that size.\n" \
    "  --untimed runs each operation once and shows no times, as on the simulated driver.\n"    \
    "  --cards lists the cards, and runs nothing on them."

#define LEAST_LOG_N 4
#define USUAL_LOG_N 16        /* with the largest, where the rarer forms of an operation are tried */
#define MOST_BATCHED_LOG_N 22 /* elements in a whole batch */
#define MOST_BATCH 65536
#define GPU_ROUNDS 20
#define PATIENCE_SECONDS 60

/* Larger sets of bases repeat. The period is prime, so a slip of a power of two lands on another point. */
#define MOST_DISTINCT_POINTS 1048573

enum { EXIT_USAGE = 2 };

static const unsigned sizes[] = {LEAST_LOG_N, 10, 13, USUAL_LOG_N, 20, 22, 24};
static const uint64_t batches[] = {1, 8, 64, 512};

/* The CPU's side takes most of a run's time, so only one curve goes on to the largest sizes. */
static const struct {
    const char *name;
    unsigned most_log_n;
} curves[ZK_GROUP_IDS] = {
    [ZK_GROUP_BLS377_G1] = {"bls12-377", ZK_MAX_LOG_DOMAIN},
    [ZK_GROUP_BN254_G1] = {"bn254", 22},
    [ZK_GROUP_BN254_G2] = {"bn254-g2", 20},
    [ZK_GROUP_BLS381_G1] = {"bls12-381", 20},
    [ZK_GROUP_BLS381_G2] = {"bls12-381-g2", USUAL_LOG_N},
};

typedef struct {
    bool timed;
    unsigned log_n;
    const zk_trial_kind *only;
    zk_group_id only_group;
    uint64_t only_batch;

    zk_budget memory;
    zk_threads *threads;
    zk_device *cpu, *gpu;
    zk_point_set points[ZK_GROUP_IDS];
    unsigned same, wrong, skipped;
} comparison;

static bool is_tried_with(const zk_trial_kind *kind, zk_group_id group)
{
    return kind->groups >> group & 1;
}

static zk_status read_arguments(comparison *run, int count, char **arguments, zk_error *err)
{
    run->timed = count == 0 || strcmp(arguments[0], "--untimed") != 0;
    if (!run->timed) count--, arguments++;
    if (count != 1 && count != 4) return zk_fail(err, ZK_E_SETTING, "expected one argument or four");
    uint64_t log_n = 0;
    zk_status status = zk_parse_unsigned(&log_n, arguments[0], LEAST_LOG_N, ZK_MAX_LOG_DOMAIN, err);
    run->log_n = (unsigned)log_n;
    if (status != ZK_OK || count == 1) return status;

    for (size_t i = 0; (run->only = zk_trial_kind_at(i)); i++)
        for (run->only_group = 0; run->only_group < ZK_GROUP_IDS; run->only_group++)
            if (is_tried_with(run->only, run->only_group) && strcmp(run->only->name, arguments[1]) == 0 &&
                strcmp(curves[run->only_group].name, arguments[2]) == 0)
                return zk_parse_unsigned(&run->only_batch, arguments[3], 1,
                                         run->only->arrange ? 1 : MOST_BATCH, err);
    return zk_fail(err, ZK_E_SETTING, "there is no \"%s\" for \"%s\", expected a row of a whole run's table",
                   zk_excerpt(arguments[1], strlen(arguments[1])).text,
                   zk_excerpt(arguments[2], strlen(arguments[2])).text);
}

static void print_card(const zk_gpu_card *card)
{
    printf("%s: %s at %s, %s, %u multiprocessors, %s\n", card->id, card->name, card->pci, card->tier,
           card->multiprocessors, zk_bytes_text(card->memory_bytes).text);
}

/* Succeeds if there are cards and nothing is known against any. */
static int list_cards(void)
{
    static zk_gpu_list list;
    zk_error err;
    if (zk_gpu_find(&list, &err) != ZK_OK) {
        puts(err.message);
        return EXIT_FAILURE;
    }
    int outcome = EXIT_SUCCESS;
    printf("The driver supports CUDA %d.%d\n", ZK_CUDA_VERSION_PARTS(list.cuda_version));
    for (const zk_gpu_card *card = list.cards; card < list.cards + list.count; card++) {
        print_card(card);
        if (card->unusable.status == ZK_OK) continue;
        printf("  cannot use %s\n", card->unusable.message);
        outcome = EXIT_FAILURE;
    }
    return outcome;
}

static zk_status open_gpu(comparison *run, zk_error *err)
{
    static zk_gpu_list list;
    zk_status status = zk_gpu_find(&list, err);
    if (status != ZK_OK) return status;
    const zk_gpu_card *card = list.cards;
    while (card + 1 < list.cards + list.count && card->unusable.status != ZK_OK) card++;
    if (strstr(card->name, "Simulated GPU")) run->timed = false;
    print_card(card);
    return zk_gpu_open(&run->gpu, card, &run->memory, PATIENCE_SECONDS, err);
}

static uint64_t point_bytes(const comparison *run, zk_group_id group)
{
    return run->points[group].count * zk_group_of(group)->point_bytes;
}

static zk_status draw_points(comparison *run, zk_group_id group, zk_error *err)
{
    zk_point_set *set = &run->points[group];
    set->count = zk_min(UINT64_C(1) << run->log_n, MOST_DISTINCT_POINTS);
    zk_status status = zk_budget_alloc(&set->points, &run->memory, point_bytes(run, group), "points", err);
    if (status == ZK_OK) zk_draw_points(set, group, run->threads);
    return status;
}

/* The first trial to need a group's points draws them. */
static zk_status need_points(comparison *run, const zk_trial *trial, zk_error *err)
{
    zk_status status = ZK_OK;
    for (unsigned set = 0; set < zk_base_sets(trial) && status == ZK_OK; set++)
        if (!run->points[zk_group_of_set(trial, set)].points)
            status = draw_points(run, zk_group_of_set(trial, set), err);
    return status;
}

static zk_status set_up(comparison *run, zk_error *err)
{
    zk_budget_init_host(&run->memory, 0);
    zk_status status = open_gpu(run, err);
    if (status == ZK_OK)
        status = zk_threads_new(&run->threads, (unsigned)zk_min(zk_threads_available(), ZK_MAX_THREADS), err);
    if (status == ZK_OK)
        status = zk_cpu_open(&run->cpu, zk_cpu_usable_tier(0), run->threads, &run->memory, err);
    if (status != ZK_OK) return status;

    const zk_device_info *cpu = zk_device_describe(run->cpu);
    printf("against %s, tier %s, %u threads\n", cpu->name, cpu->tier, zk_threads_count(run->threads));
    return ZK_OK;
}

static void tear_down(comparison *run)
{
    for (zk_group_id group = 0; group < ZK_GROUP_IDS; group++)
        zk_budget_free(&run->memory, run->points[group].points, point_bytes(run, group));
    zk_device_close(run->gpu);
    zk_device_close(run->cpu);
    zk_threads_free(run->threads);
}

static void print_heading(const comparison *run)
{
    if (run->timed)
        printf(
            "GPU is the best round for the whole batch, alone on the card, and QUEUE the host's part of it.\n"
            "CPU is one round, with no table. An element is one scalar. BASES is preparing them on the "
            "GPU.\n");
    printf("\n%-17s %-12s %4s %5s %-6s", "OPERATION", "CURVE", "SIZE", "BATCH", "RESULT");
    if (run->timed)
        printf(" %9s %10s %8s %9s %8s %9s", "GPU ms", "ns/ELEMENT", "QUEUE ms", "CPU ms", "BASES ms",
               "SCRATCH");
    printf("\n");
}

static void print_costs(const zk_trial *trial, const zk_trial_cost *gpu, const zk_trial_cost *cpu)
{
    char bases[16] = "-";
    if (trial->kind->bases != ZK_NO_BASES) snprintf(bases, sizeof bases, "%.2f", gpu->prepare * 1e3);
    printf("   %9.3f %10.3f %8.3f %9.2f %8s %9s", gpu->run * 1e3,
           gpu->run * 1e9 / (double)(trial->count * trial->batch), gpu->queue * 1e3, cpu->run * 1e3, bases,
           zk_bytes_text(gpu->scratch_bytes).text);
}

static void print_difference(const zk_trial *trial, const zk_scalar *found, const zk_scalar *expected)
{
    const uint64_t count = zk_output_bytes(trial) / sizeof *found;
    uint64_t first = 0, differing = 0;
    for (uint64_t i = count; i-- > 0;)
        if (memcmp(&found[i], &expected[i], sizeof *found) != 0) first = i, differing++;
    printf(" %" PRIu64 " of %" PRIu64 " 32-byte words differ, the first at %" PRIu64, differing, count,
           first);
}

static zk_status compare(comparison *run, const zk_trial *trial, void *found, void *expected, zk_error *err)
{
    zk_trial_cost gpu, cpu;
    zk_status status = zk_trial_run(found, &gpu, trial, run->gpu, run->timed ? GPU_ROUNDS : 1, err);
    if (status == ZK_OK) status = zk_trial_run(expected, &cpu, trial, run->cpu, 1, err);
    if (status != ZK_OK) return status;

    const bool same = memcmp(found, expected, zk_output_bytes(trial)) == 0;
    *(same ? &run->same : &run->wrong) += 1;
    printf(same ? "same" : "WRONG");
    if (!same) print_difference(trial, found, expected);
    if (same && run->timed) print_costs(trial, &gpu, &cpu);
    printf("\n");
    return ZK_OK;
}

/* Prints one row. Too little memory is no failure; after one, nothing is freed (see zk_trial_run). */
static zk_status try_kind(comparison *run, const zk_trial_kind *kind, zk_group_id group, unsigned log_n,
                          uint64_t batch, zk_error *err)
{
    const uint64_t count = (UINT64_C(1) << log_n) - (kind->ragged ? 3 : 0);
    zk_trial trial = {kind, group, log_n, count, batch, .points = run->points};
    const uint64_t in_bytes = zk_input_bytes(&trial), out_bytes = zk_output_bytes(&trial);
    printf("%-17s %-12s 2^%-2u %5" PRIu64 " ", kind->name, curves[group].name, log_n, batch);

    void *memory = NULL;
    zk_status status = need_points(run, &trial, err);
    if (status == ZK_OK)
        status = zk_budget_alloc(&memory, &run->memory, in_bytes + 2 * out_bytes, "the data", err);
    if (status == ZK_OK) {
        /* No two rows share their scalars, so a result left in reused memory cannot pass for a new one. */
        trial.input = memory;
        const uint64_t row = run->same + run->wrong + run->skipped;
        zk_draw_input(&trial, row, run->threads);
        uint8_t *outputs = (uint8_t *)memory + in_bytes;
        status = compare(run, &trial, outputs, outputs + out_bytes, err);
    }
    if (status == ZK_E_NOMEM) {
        printf("skipped: %s\n", err->message);
        run->skipped++;
    } else if (status != ZK_OK) {
        printf("FAILED\n");
        return status;
    }
    zk_budget_free(&run->memory, memory, in_bytes + 2 * out_bytes);
    return ZK_OK;
}

static bool is_covered(const comparison *run, const zk_trial_kind *kind, zk_group_id group, unsigned log_n,
                       uint64_t batch)
{
    const zk_group_id costliest = kind->bases == ZK_KEY_BASES ? zk_g2_beside(group) : group;
    const unsigned largest = (unsigned)zk_min(run->log_n, curves[costliest].most_log_n);
    if (!is_tried_with(kind, group) || log_n > largest) return false;
    if (batch == 1) return kind->coverage != ZK_FEW_SIZES || log_n == USUAL_LOG_N || log_n == largest;
    return kind->coverage == ZK_ALL_BATCHES && batch << log_n <= UINT64_C(1)
                                                                     << zk_min(largest, MOST_BATCHED_LOG_N);
}

static zk_status try_size(comparison *run, unsigned log_n, zk_error *err)
{
    zk_status status = ZK_OK;
    const zk_trial_kind *kind;
    for (zk_group_id group = 0; group < ZK_GROUP_IDS; group++)
        for (size_t i = 0; (kind = zk_trial_kind_at(i)); i++)
            for (size_t j = 0; j < ZK_COUNT_OF(batches) && status == ZK_OK; j++)
                if (is_covered(run, kind, group, log_n, batches[j]))
                    status = try_kind(run, kind, group, log_n, batches[j], err);
    printf("\n");
    return status;
}

static zk_status try_all(comparison *run, zk_error *err)
{
    print_heading(run);
    if (run->only) return try_kind(run, run->only, run->only_group, run->log_n, run->only_batch, err);
    zk_status status = ZK_OK;
    for (size_t i = 0; i < ZK_COUNT_OF(sizes) && sizes[i] < run->log_n && status == ZK_OK; i++)
        status = try_size(run, sizes[i], err);
    return status == ZK_OK ? try_size(run, run->log_n, err) : status;
}

int main(int argc, char **argv)
{
    static comparison run;
    zk_error err;
    setvbuf(stdout, NULL, _IONBF, 0); /* so that a hang or a crash shows in which row it was */
    if (argc == 2 && strcmp(argv[1], "--cards") == 0) return list_cards();
    if (read_arguments(&run, argc - 1, argv + 1, &err) != ZK_OK) {
        fprintf(stderr, "%s\ngpu_compare: %s\n", USAGE, err.message);
        return EXIT_USAGE;
    }
    if (set_up(&run, &err) != ZK_OK || try_all(&run, &err) != ZK_OK) {
        fprintf(stderr, "gpu_compare: %s\n", err.message);
        _Exit(EXIT_FAILURE); /* the driver's exit handlers could wait for a hung card */
    }
    printf("%u the same, %u wrong, %u skipped for lack of memory\n", run.same, run.wrong, run.skipped);
    tear_down(&run);
    return run.same > 0 && run.wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
