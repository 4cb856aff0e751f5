/* The interpreter of ZK_OP_PROGRAM. Included by scalars.tmpl.h.
 *
 * Each step works on a block of rows: its vectors share one dispatch, and their products overlap. Registers
 * hold tight values in packed form, so loads and stores convert nothing. */

#ifndef ZK_BLOCK_ROWS
#define ZK_BLOCK_VECTORS (ZK_LANES > 1 ? 4 : 16)
#define ZK_BLOCK_ROWS ((size_t)ZK_BLOCK_VECTORS * ZK_LANES)

ZK_INLINE zk_scalar *zk_cell_address(const zk_block_program *program, const zk_row_cell *cell, size_t row)
{
    return program->columns + cell->first + ((row + cell->rotation) & cell->mask);
}

/* Whether a block is whole, and its elements of a cell follow one another. */
ZK_INLINE bool zk_block_is_contiguous(const zk_row_cell *cell, size_t row, size_t rows)
{
    return rows == ZK_BLOCK_ROWS && ((row + cell->rotation) & cell->mask) + rows - 1 <= cell->mask;
}

ZK_INLINE zk_rows zk_rows_of_block(const zk_scalar *block, size_t vector)
{
    return zk_rows_of_array(block + vector * ZK_LANES, sizeof *block, 0, ZK_LANES);
}

/* The block may run past its column, so its addresses are integers. */
ZK_INLINE void zk_prefetch_vector(uintptr_t block, size_t vector)
{
    const size_t bytes = ZK_LANES * sizeof(zk_scalar);
    ZK_UNROLL
    for (size_t offset = 0; offset < bytes; offset += ZK_CACHE_LINE)
        zk_prefetch_far(
            (const void *)(block + vector * bytes + offset)); /* NOLINT(performance-no-int-to-ptr) */
}
#endif

typedef struct {
    V vector[ZK_BLOCK_VECTORS];
} F(_block);

static void F(_load_cell)(V *out, const zk_block_program *program, const zk_row_cell *cell, size_t row,
                          size_t rows, uintptr_t prefetch)
{
    zk_scalar copies[ZK_BLOCK_ROWS];
    const zk_scalar *from = zk_cell_address(program, cell, row);
    if (ZK_UNLIKELY(!zk_block_is_contiguous(cell, row, rows))) {
        for (size_t i = 0; i < ZK_BLOCK_ROWS; i++)
            copies[i] = *zk_cell_address(program, cell, row + zk_min(i, rows - 1));
        from = copies;
    }
    ZK_KEEP_LOOP
    for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++) {
        zk_prefetch_vector(prefetch, i);
        out[i] = F(_load)(zk_rows_of_block(from, i));
    }
}

static void F(_store_cell)(const V *a, const zk_block_program *program, const zk_row_cell *cell, size_t row,
                           size_t rows, uintptr_t prefetch)
{
    zk_scalar copies[ZK_BLOCK_ROWS];
    const bool is_contiguous = zk_block_is_contiguous(cell, row, rows);
    zk_scalar *to = is_contiguous ? zk_cell_address(program, cell, row) : copies;
    ZK_KEEP_LOOP
    for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++) {
        zk_prefetch_vector(prefetch, i);
        F(_save)(zk_rows_of_block(to, i), F(_reduce)(a[i]));
    }
    for (size_t i = 0; !is_contiguous && i < rows; i++) *zk_cell_address(program, cell, row + i) = copies[i];
}

static void F(_run_block)(const zk_block_program *program, F(_block) * registers, size_t row, size_t rows)
{
    const F(_twiddle) *twiddles = program->twiddles;
    const bool has_two_spare_bits = ZK_CAT(ZK_F, _modulus).bits + 2 <= 64 * ZK_SCALAR_WORDS;
    const zk_row_cell *prefetch = program->prefetches;
    for (const zk_row_step *step = program->steps, *end = step + program->step_count; step < end; step++) {
        const size_t c = step->c;
        const V *a = registers[step->a].vector, *b = registers[step->b].vector;
        V *out = registers[step->out].vector;
        switch (step->kind) {
        case ZK_ROW_LOAD:
            F(_load_cell)
            (out, program, &program->cells[c], row, rows,
             (uintptr_t)zk_cell_address(program, prefetch++, row));
            break;
        case ZK_ROW_STORE:
            F(_store_cell)
            (a, program, &program->cells[c], row, rows, (uintptr_t)zk_cell_address(program, prefetch++, row));
            break;
        case ZK_ROW_CONSTANT: {
            const V constant = F(_broadcast)(program->constants[c].word);
            ZK_KEEP_LOOP
            for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++) out[i] = constant;
            break;
        }
        case ZK_ROW_ADD:
            ZK_KEEP_LOOP
            for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++) out[i] = F(_settle)(F(_add)(a[i], b[i]));
            break;
        case ZK_ROW_SUB:
            ZK_KEEP_LOOP
            for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++) out[i] = F(_settle)(F(_sub)(a[i], b[i]));
            break;
        case ZK_ROW_MUL:
            ZK_KEEP_LOOP
            for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++)
                out[i] = F(_mul_packed)(a[i], has_two_spare_bits ? b[i] : F(_reduce)(b[i]));
            break;
        case ZK_ROW_SCALE:
            ZK_KEEP_LOOP
            for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++)
                out[i] = F(_carry)(F(_mul_twiddle)(a[i], &twiddles[c]));
            break;
        default:
            ZK_KEEP_LOOP
            for (size_t i = 0; i < ZK_BLOCK_VECTORS; i++)
                out[i] = F(_settle)(F(_add)(F(_mul_twiddle)(a[i], &twiddles[c]), b[i]));
        }
    }
}

static void F(_run_program)(const zk_block_program *program, void *registers, uint32_t first_row, size_t rows)
{
    for (size_t done = 0; done < rows; done += ZK_BLOCK_ROWS)
        F(_run_block)(program, registers, first_row + done, zk_min(rows - done, ZK_BLOCK_ROWS));
}
