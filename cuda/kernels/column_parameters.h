/* The parameters of the kernels in scalars.cu that work on whole columns: programs, scans and lookups. */
#pragma once

#include "core/row_program.h"
#include "cuda/kernels/scalar_parameters.h"

/* Registers are in shared memory. With all of them in use, a multiprocessor holds 12 warps on sm_90, 6 on
 * sm_86 and 4 on sm_75. */
#define ZK_GPU_ROW_REGISTERS 16
#define ZK_PROGRAM_THREADS 64

#define ZK_LOG_PREFIX_RUN 5

typedef struct {
    zk_gpu_address out, integers;
    uint32_t count, width;
} zk_widen_parameters;

typedef struct {
    zk_gpu_address columns, steps, cells, constants;
    zk_row_limits limits;
    uint32_t step_count;
} zk_run_program_parameters;

/* A thread takes every `threads`-th element. */
typedef struct {
    zk_gpu_address out, in;
    uint32_t count, threads;
} zk_invert_parameters;

/* Prefix products or sums over each run of `in`. An address of 0 is absent. */
typedef struct {
    zk_gpu_address in;
    zk_gpu_address carries; /* the value to start each run with; if absent, it is `start` */
    zk_gpu_address out;     /* the value before each element is taken in, and after the very last */
    zk_gpu_address totals;  /* the value at the end of each run */
    zk_gpu_scalar start;
    uint32_t count, runs, is_product;
} zk_prefixes_parameters;

/* A slot holds the complement of the least row that has its element, or else 0. */
typedef struct {
    zk_gpu_address tallies, missing, inputs, table, slots;
    uint64_t seed;
    uint32_t count, slot_mask;
} zk_hash_table_parameters, zk_tally_inputs_parameters;

/* `sums` has each row's tally and then, for each row, 1 if that is not 0. They are scanned as one array,
 * after mark_tallies. `unused` lists the rows whose tally is 0. */
typedef struct {
    zk_gpu_address inputs, beside, tallies, table, sums, unused;
    uint32_t count;
} zk_mark_tallies_parameters, zk_list_unused_parameters, zk_arrange_parameters;
