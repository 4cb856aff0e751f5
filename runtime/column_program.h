/* Runs a program (core/row_program.h) over columns of a cache, however few of them have a slot. Those
 * that are spilled slide past it, through a window each. */
#pragma once

#include "runtime/column_cache.h"

/* A column, so many rows further on. Rows wrap around. */
typedef struct {
    uint32_t column;
    int32_t rotation;
} zk_column_cell;

typedef struct {
    zk_row_step *steps;
    zk_column_cell *cells;
    zk_scalar *constants;
    uint32_t step_count, cell_count, constant_count, registers;
    uint32_t first_row; /* it leaves out those before */
} zk_column_program;

/* What it takes of a cache's program_bytes. */
uint64_t zk_column_program_bytes(const zk_column_program *program);

/* The least distance that leads to the same row, either way. */
static inline int32_t zk_shortest_rotation(int32_t rotation, unsigned log_n)
{
    return (int32_t)((uint32_t)rotation << (32 - log_n)) >> (32 - log_n);
}

/* The window_elements that so many columns need to slide, if a program's shortest rotations lie within
 * `span`. */
uint64_t zk_least_window_elements(uint32_t columns, uint32_t span);

/* Keeps a column that the cache has until the next program has run. */
void zk_cache_want(zk_column_cache *cache, uint32_t column);

/* Needs the columns that it stores to be held, and all its others to be wanted. */
void zk_cache_run(zk_column_cache *cache, const zk_column_program *program);
