/* ZK_OP_PROGRAM, on random programs. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

/* Inputs are read at several rotations. The others have one cell each, and are loaded only before the last
 * steps, which store them. */
enum { INPUTS = 3, OUTPUTS = 3, CELLS = 12, CONSTANTS = 9 };

typedef struct {
    uint32_t first_row, rows, registers, step_count;
    zk_scalar_pattern pattern;
} program_case;

typedef struct {
    zk_program_op op;
    zk_operand *columns;
    zk_row_step *steps;
    zk_row_cell *cells;
    const zk_scalar *constants;
} random_program;

/* The last input is short, so that its rows wrap around many times. */
static void choose_cells(zk_row_cell *cells, uint32_t length)
{
    for (uint32_t i = 0; i < CELLS; i++) {
        const uint32_t column = i < OUTPUTS ? i : OUTPUTS + i % INPUTS;
        const bool is_short = column == OUTPUTS + INPUTS - 1;
        cells[i] = (zk_row_cell){(uint64_t)column * length, (uint32_t)zk_test_random_below(12) - 2,
                                 (length - 1) >> (is_short ? zk_test_random_below(8) : 0)};
    }
}

static zk_row_step choose_step(uint32_t index, const program_case *test)
{
    const uint32_t written = (uint32_t)zk_min(index, test->registers);
    if (written < test->registers)
        return (zk_row_step){ZK_ROW_LOAD, (uint8_t)index, .c = (uint32_t)zk_test_random_below(CELLS)};
    const uint8_t out = (uint8_t)zk_test_random_below(written), a = (uint8_t)zk_test_random_below(written);
    const uint8_t b = (uint8_t)zk_test_random_below(written);
    const uint32_t constant = (uint32_t)zk_test_random_below(CONSTANTS), left = test->step_count - 1 - index;
    if (left < OUTPUTS) return (zk_row_step){ZK_ROW_STORE, .a = (uint8_t)(left % written), .c = left};
    /* Every register counts towards the first output. */
    if (left < OUTPUTS + written)
        return (zk_row_step){ZK_ROW_SCALE_ADD, 0, (uint8_t)(left - OUTPUTS), 0, left % CONSTANTS};
    const uint8_t kind = (uint8_t)zk_test_random_below(ZK_ROW_STEP_KINDS);
    switch (kind) {
    case ZK_ROW_LOAD:
        return (zk_row_step){kind, out, .c = (uint32_t)zk_test_random_below(CELLS)};
    case ZK_ROW_STORE:
        return (zk_row_step){.kind = ZK_ROW_ADD, .out = out, .a = out, .b = out};
    case ZK_ROW_CONSTANT:
        return (zk_row_step){kind, out, .c = constant};
    case ZK_ROW_SCALE:
        return (zk_row_step){kind, out, a, .c = constant};
    default:
        return (zk_row_step){kind, out, a, b, kind == ZK_ROW_SCALE_ADD ? constant : 0};
    }
}

/* The case's step_count is of its random steps. */
static random_program choose_program(program_case test)
{
    test.step_count += 2 * test.registers + OUTPUTS;
    const uint32_t length = 1U << zk_bit_length(zk_max(test.rows, 1) - 1);
    const uint64_t elements = (uint64_t)(OUTPUTS + INPUTS) * length;
    zk_operand *columns = zk_rig_scalars("columns", elements, test.pattern);
    zk_operand *constants = zk_rig_scalars("constants", CONSTANTS, test.pattern);
    zk_operand *steps = zk_rig_operand("steps", test.step_count * sizeof(zk_row_step), 1);
    zk_operand *cells = zk_rig_operand("cells", CELLS * sizeof(zk_row_cell), 1);
    const zk_program_op op = {zk_ref_field(),  columns->view,  steps->view,     cells->view,
                              constants->view, elements,       test.step_count, CELLS,
                              CONSTANTS,       test.registers, test.first_row,  test.rows};
    const random_program program = {op, columns, zk_rig_vector(steps, 0), zk_rig_vector(cells, 0),
                                    zk_rig_vector(constants, 0)};
    choose_cells(program.cells, length);
    for (uint32_t i = 0; i < test.step_count; i++) program.steps[i] = choose_step(i, &test);
    return program;
}

static zk_scalar *cell_on(const random_program *program, uint32_t number, uint32_t row)
{
    const zk_row_cell cell = program->cells[number];
    return (zk_scalar *)zk_rig_vector(program->columns, 0) + cell.first + ((row + cell.rotation) & cell.mask);
}

static void interpret(const random_program *program, uint32_t row)
{
    static zk_scalar registers[ZK_MAX_ROW_REGISTERS];
    for (uint32_t i = 0; i < program->op.step_count; i++) {
        const zk_row_step step = program->steps[i];
        zk_scalar a = registers[step.a], b = registers[step.b], *out = &registers[step.out];
        if (step.kind == ZK_ROW_LOAD) *out = *cell_on(program, step.c, row);
        if (step.kind == ZK_ROW_STORE) *cell_on(program, step.c, row) = a;
        if (step.kind == ZK_ROW_CONSTANT) *out = program->constants[step.c];
        if (step.kind == ZK_ROW_ADD) *out = zk_ref_add(a, b);
        if (step.kind == ZK_ROW_SUB) *out = zk_ref_sub(a, b);
        if (step.kind == ZK_ROW_MUL) *out = zk_ref_mul(a, b);
        if (step.kind == ZK_ROW_SCALE) *out = zk_ref_mul(a, program->constants[step.c]);
        if (step.kind == ZK_ROW_SCALE_ADD) *out = zk_ref_add(zk_ref_mul(a, program->constants[step.c]), b);
    }
}

static void run_and_check(const random_program *program, const char *values)
{
    const zk_program_op *op = &program->op;
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_PROGRAM, .program = *op});
    for (uint32_t i = 0; i < op->rows; i++) interpret(program, op->first_row + i);
    zk_rig_check("%" PRIu32 " steps in %" PRIu32 " registers, on %" PRIu32 " rows from %" PRIu32 " (%s)",
                 op->step_count, op->registers, op->rows, op->first_row, values);
}

static void check_program(program_case test)
{
    const random_program program = choose_program(test);
    run_and_check(&program, zk_scalar_pattern_name(test.pattern));
}

START_TEST(every_length)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(1025, 4097, 4097); i++) {
        const uint32_t first_row = i % 3 ? (uint32_t)zk_test_random() : 0;
        if (zk_rig_takes(i)) check_program((program_case){first_row, (uint32_t)zk_rig_length(i), 3, 10, 0});
    }
}
END_TEST

START_TEST(every_pattern)
{
    for (zk_scalar_pattern pattern = 0; pattern < ZK_SCALAR_PATTERNS; pattern++)
        if (zk_rig_takes(pattern)) check_program((program_case){0, 37, 5, 120, pattern});
}
END_TEST

START_TEST(any_number_of_registers)
{
    const uint32_t most = zk_device_describe(zk_rig->device)->row_registers;
    ck_assert(most >= 16 && most <= ZK_MAX_ROW_REGISTERS);
    for (uint32_t registers = most; registers > 0; registers /= 2)
        check_program((program_case){5, 140, registers, 40 + registers, ZK_SCALARS_UNIFORM});
}
END_TEST

/* However long a chain of sums is, and however near the modulus its terms are. */
START_TEST(sums_that_are_never_multiplied)
{
    const uint32_t count = 300;
    const random_program program = choose_program((program_case){0, 33, 3, count, ZK_SCALARS_STORED_HIGH});
    for (uint32_t i = 0; i < count; i++) {
        const uint8_t kind = i < count / 3 || (i >= count / 2 && i % 3) ? ZK_ROW_ADD : ZK_ROW_SUB;
        program.steps[3 + i] = (zk_row_step){kind, i % 2, i % 2, i % 7 ? 2 : 0, 0};
    }
    run_and_check(&program, "sums");
}
END_TEST

/* Columns may be of any length, so long as the rows stay within them. */
START_TEST(a_mask_may_reach_past_the_columns)
{
    random_program program = choose_program((program_case){0, 50, 4, 20, ZK_SCALARS_UNIFORM});
    program.cells[OUTPUTS] = (zk_row_cell){program.op.elements - 50, 0, UINT32_MAX};
    program.steps[0].c = OUTPUTS;
    run_and_check(&program, "uniform");
}
END_TEST

START_TEST(programs_out_of_bounds_touch_nothing_else)
{
    static const zk_row_step steps[] = {
        {ZK_ROW_STEP_KINDS, .c = 0},
        {ZK_ROW_LOAD, .out = 4},
        {ZK_ROW_MUL, .a = 255},
        {ZK_ROW_ADD, .b = 255},
        {ZK_ROW_STORE, .c = CELLS},
        {ZK_ROW_LOAD, .c = UINT32_MAX},
        {ZK_ROW_CONSTANT, .c = UINT32_MAX},
        {ZK_ROW_SCALE, .c = CONSTANTS},
        {ZK_ROW_SCALE_ADD, .c = 1 << 30},
    };
    const uint64_t elements = (uint64_t)(OUTPUTS + INPUTS) * 64;
    const zk_row_cell cells[] = {
        {elements, 0, 0},     {elements - 63, 0, 63}, {elements - 40, 60, 63}, {UINT64_MAX, 0, 63},
        {0, -1U, UINT32_MAX}, {0, 350, UINT32_MAX},   {elements - 4, 1, 0x21},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(steps) + ZK_COUNT_OF(cells); i++) {
        const random_program program = choose_program((program_case){0, 64, 4, 4, ZK_SCALARS_UNIFORM});
        if (i < ZK_COUNT_OF(steps))
            program.steps[5] = steps[i];
        else
            program.cells[0] = cells[i - ZK_COUNT_OF(steps)];
        zk_rig_send();
        zk_rig_run(&(zk_op){ZK_OP_PROGRAM, .program = program.op});
        zk_rig_accept(program.columns);
        zk_rig_check("bad program %zu", i);
    }
}
END_TEST

void zk_add_program_tests(TCase *tcase, unsigned threads)
{
    tcase_add_test(tcase, every_length);
    if (threads > 1) return;
    tcase_add_test(tcase, every_pattern);
    tcase_add_test(tcase, any_number_of_registers);
    tcase_add_test(tcase, sums_that_are_never_multiplied);
    tcase_add_test(tcase, a_mask_may_reach_past_the_columns);
    tcase_add_test(tcase, programs_out_of_bounds_touch_nothing_else);
}
