/* Prepares a ZK_OP_PROGRAM for a tier's interpreter, and shares its rows between the threads. */
#include "cpu_fallback/operations.h"

/* A block is asked for this many loads and stores before its own. Columns are often a power of two apart and
 * so share their cache sets, which rules out asking for the next block of every column at once. */
#define PREFETCH_DISTANCE 4

/* Rows times steps. */
#define LEAST_WORK_AN_ITEM (1 << 14)
#define MOST_WORK_AN_ITEM (1 << 20)

typedef struct {
    const zk_program_op *op;
    const zk_field_kernels *kernels;
    zk_block_program program;
    zk_row_cell *prefetches;
    void *twiddles;
    char *registers;
    size_t runner_bytes, share;
} program_job;

static program_job lay_out(zk_arena *arena, const zk_cpu *cpu, const zk_program_op *op)
{
    const zk_field_kernels *kernels = cpu->tier->field[op->field];
    program_job job = {.op = op, .kernels = kernels};
    job.runner_bytes = zk_round_up(op->registers * kernels->register_bytes, ZK_CACHE_LINE);
    job.prefetches = zk_arena_take(arena, (uint64_t)op->step_count + PREFETCH_DISTANCE, sizeof(zk_row_cell));
    job.twiddles = zk_arena_take(arena, op->constant_count, kernels->twiddle_bytes);
    job.registers = zk_arena_take(arena, zk_threads_count(cpu->threads), job.runner_bytes);
    return job;
}

uint64_t zk_cpu_program_scratch(const zk_cpu *cpu, const zk_op *op)
{
    zk_arena arena = {0};
    lay_out(&arena, cpu, &op->program);
    return arena.used;
}

/* Checks every step, and lists the cells in the order of their use. Gives how many uses there are, or 0 if a
 * step is out of bounds. */
static size_t list_accesses(zk_row_cell *accesses, const zk_program_op *op, const zk_block_program *program)
{
    const zk_row_limits limits = zk_program_limits(op);
    size_t count = 0;
    for (size_t i = 0; i < op->step_count; i++) {
        const zk_row_step step = program->steps[i];
        if (!zk_row_step_is_in_bounds(step, program->cells, &limits)) return 0;
        if (step.kind == ZK_ROW_LOAD || step.kind == ZK_ROW_STORE) accesses[count++] = program->cells[step.c];
    }
    return count;
}

static void run_item(void *context, uint64_t item, unsigned runner)
{
    const program_job *job = context;
    const uint64_t first = item * job->share;
    job->kernels->run_program(&job->program, job->registers + runner * job->runner_bytes,
                              job->op->first_row + (uint32_t)first,
                              zk_min(job->op->rows - first, job->share));
}

void zk_cpu_program(const zk_cpu *cpu, const zk_op *any, void *scratch)
{
    const zk_program_op *op = &any->program;
    if (op->rows == 0) return;
    program_job job = lay_out(&(zk_arena){scratch, 0}, cpu, op);
    job.program = (zk_block_program){
        .columns = zk_view_address(op->columns, 0),
        .steps = zk_view_address(op->steps, 0),
        .step_count = op->step_count,
        .cells = zk_view_address(op->cells, 0),
        .prefetches = job.prefetches + PREFETCH_DISTANCE,
        .constants = zk_view_address(op->constants, 0),
        .twiddles = job.twiddles,
    };
    const size_t accesses = list_accesses(job.prefetches, op, &job.program), block = job.kernels->block_rows;
    if (accesses == 0) return;
    for (size_t i = 0; i < PREFETCH_DISTANCE; i++) { /* the list goes on into the next blocks */
        job.prefetches[accesses + i] = job.prefetches[i];
        job.prefetches[accesses + i].rotation += (uint32_t)block;
    }
    job.kernels->make_twiddles(job.twiddles, job.program.constants, op->constant_count);

    const uint64_t block_work = block * op->step_count;
    job.share =
        block * zk_cpu_share(cpu, zk_div_ceil(op->rows, block), zk_div_ceil(LEAST_WORK_AN_ITEM, block_work),
                             zk_div_ceil(MOST_WORK_AN_ITEM, block_work));
    zk_parallel_for(cpu->threads, zk_div_ceil(op->rows, job.share), run_item, &job);
}
