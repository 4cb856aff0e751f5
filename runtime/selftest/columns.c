/* Self-tests of the operations on whole columns. The length is odd, and more than one block of any kernel. */
#include "core/algebra/scalar.h"
#include "runtime/selftest/cases.h"
#include "runtime/selftest/reference.h"

#define COUNT 301
#define PADDED_COUNT 304 /* for narrow items to end on a view's alignment */

/* The program stores (a b - u) u + (a + b) v, where u and v are its constants, and b is a on the next row of
 * a cycle of 256. */
static const zk_row_step steps[] = {
    {ZK_ROW_LOAD, 0, 0, 0, 0},     {ZK_ROW_LOAD, 15, 0, 0, 1},     {ZK_ROW_MUL, 1, 0, 15, 0},
    {ZK_ROW_CONSTANT, 2, 0, 0, 0}, {ZK_ROW_SUB, 1, 1, 2, 0},       {ZK_ROW_ADD, 0, 0, 15, 0},
    {ZK_ROW_SCALE, 0, 0, 0, 1},    {ZK_ROW_SCALE_ADD, 2, 1, 0, 0}, {ZK_ROW_STORE, 0, 2, 0, 2},
};
static const zk_row_cell cells[] = {{0, 0, 511}, {0, 1, 255}, {COUNT, 0, 511}};

static zk_scalar program_value(zk_scalar a, zk_scalar b, const zk_scalar *constants, const zk_modulus *field)
{
    const zk_scalar difference = zk_scalar_sub(zk_scalar_mul(a, b, field), constants[0], field);
    return zk_scalar_add(zk_scalar_mul(difference, constants[0], field),
                         zk_scalar_mul(zk_scalar_add(a, b, field), constants[1], field), field);
}

typedef struct {
    zk_scalar widened[COUNT], values[COUNT], inverses[COUNT], prefixes[2][COUNT + 1], constants[2];
    uint64_t integers[PADDED_COUNT];
    zk_row_cell cells[ZK_COUNT_OF(cells)];
    zk_row_step steps[ZK_COUNT_OF(steps)];
} column_memory;

static void list_column_ops(zk_probe *probe, const column_memory *memory)
{
    const zk_field_id field = probe->variant;
    const zk_view widened = zk_probe_view(probe, memory->widened, 0);
    const zk_view values = zk_probe_view(probe, memory->values, 0);
    const zk_widen_op widen = {field, widened, zk_probe_view(probe, memory->integers, 0), sizeof(uint64_t),
                               COUNT};
    const zk_program_op program = {
        .field = field,
        .columns = widened,
        .steps = zk_probe_view(probe, memory->steps, 0),
        .cells = zk_probe_view(probe, memory->cells, 0),
        .constants = zk_probe_view(probe, memory->constants, 0),
        .elements = UINT64_C(2) * COUNT,
        .step_count = ZK_COUNT_OF(steps),
        .cell_count = ZK_COUNT_OF(cells),
        .constant_count = ZK_COUNT_OF(memory->constants),
        .registers = 16,
        .rows = COUNT,
    };
    const zk_invert_op invert = {field, zk_probe_view(probe, memory->inverses, 0), values, COUNT};
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_WIDEN, .widen = widen});
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_PROGRAM, .program = program});
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_INVERT, .invert = invert});
    for (unsigned is_product = 0; is_product < 2; is_product++) {
        const zk_view out = zk_probe_view(probe, memory->prefixes[is_product], 0);
        const zk_scan_op scan = {field, out, values, COUNT, is_product, memory->constants[0]};
        zk_op_list_add(&probe->list, (zk_op){ZK_OP_SCAN, .scan = scan});
    }
}

/* Integers are widened and go through a program, whose values are inverted and scanned. */
zk_status zk_selftest_columns(zk_probe *probe, zk_error *err)
{
    const zk_modulus *field = zk_field_of(probe->variant);
    const zk_scalar constants[] = {zk_sample_scalar(field, 1, 0), zk_sample_scalar(field, 1, 1)};
    column_memory *memory = probe->host;
    zk_scalar elements[COUNT];
    for (unsigned i = 0; i < COUNT; i++) {
        memory->integers[i] = zk_sample_scalar(field, 0, i).word[0];
        elements[i] = zk_scalar_from_integer((zk_scalar){{memory->integers[i]}}, field);
    }
    memcpy(memory->constants, constants, sizeof constants);
    memcpy(memory->cells, cells, sizeof cells);
    memcpy(memory->steps, steps, sizeof steps);
    list_column_ops(probe, memory);
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    static const char *const names[] = {"widened integer", "program's row", "inverse", "prefix sum",
                                        "prefix product"};
    zk_scalar sum = constants[0], product = constants[0];
    for (unsigned i = 0; i < COUNT; i++) {
        const zk_scalar value = program_value(elements[i], elements[(i + 1) % 256], constants, field);
        sum = zk_scalar_add(sum, value, field), product = zk_scalar_mul(product, value, field);
        const zk_scalar expected[] = {elements[i], value, zk_scalar_invert(value, field), sum, product};
        const zk_scalar found[] = {memory->widened[i], memory->values[i], memory->inverses[i],
                                   memory->prefixes[0][i + 1], memory->prefixes[1][i + 1]};
        for (size_t j = 0; j < ZK_COUNT_OF(names) && status == ZK_OK; j++)
            status = zk_selftest_expect(&found[j], &expected[j], sizeof(zk_scalar), names[j], i, err);
    }
    return status;
}

/* The table repeats after DISTINCT rows. One lookup in it is tallied and sorted, and another lacks an input.
 */
zk_status zk_selftest_lookups(zk_probe *probe, zk_error *err)
{
    enum { DISTINCT = 200, ABSENT = 277 };
    const zk_modulus *field = zk_field_of(probe->variant);
    struct {
        zk_scalar table[COUNT], inputs[2][COUNT], sorted[COUNT], beside[COUNT];
        uint32_t tallies[2][PADDED_COUNT], missing[2][4];
    } *memory = probe->host;
    uint32_t tallies[COUNT] = {0};
    for (unsigned i = 0; i < COUNT; i++) {
        const unsigned row = i * i % DISTINCT;
        memory->table[i] = zk_sample_scalar(field, 0, i % DISTINCT);
        memory->inputs[0][i] = memory->inputs[1][i] = zk_sample_scalar(field, 0, row);
        tallies[row]++;
    }
    memory->inputs[1][ABSENT] = zk_sample_scalar(field, 0, DISTINCT);
    memset(memory->missing, 0xff, sizeof memory->missing);

    const zk_view table = zk_probe_view(probe, memory->table, 0);
    for (unsigned i = 0; i < 2; i++) {
        const zk_tally_op tally = {probe->variant,
                                   zk_probe_view(probe, memory->tallies[i], 0),
                                   zk_probe_view(probe, memory->missing[i], 0),
                                   zk_probe_view(probe, memory->inputs[i], 0),
                                   table,
                                   COUNT,
                                   i};
        zk_op_list_add(&probe->list, (zk_op){ZK_OP_TALLY, .tally = tally});
    }
    const zk_arrange_op arrange = {probe->variant,
                                   zk_probe_view(probe, memory->sorted, 0),
                                   zk_probe_view(probe, memory->beside, 0),
                                   zk_probe_view(probe, memory->tallies[0], 0),
                                   table,
                                   COUNT};
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_ARRANGE, .arrange = arrange});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    const uint32_t missing[] = {UINT32_MAX, ABSENT};
    for (unsigned i = 0; i < 2 && status == ZK_OK; i++)
        status = zk_selftest_expect(memory->missing[i], &missing[i], sizeof *missing, "lookup", i, err);
    for (unsigned row = 0, place = 0, unused = 0; row < COUNT && status == ZK_OK; row++) {
        status =
            zk_selftest_expect(&memory->tallies[0][row], &tallies[row], sizeof *tallies, "tally", row, err);
        for (unsigned copy = 0; copy < tallies[row] && status == ZK_OK; copy++, place++) {
            while (copy > 0 && tallies[unused] != 0) unused++;
            const zk_scalar found[] = {memory->sorted[place], memory->beside[place]};
            const zk_scalar expected[] = {zk_sample_scalar(field, 0, row),
                                          zk_sample_scalar(field, 0, (copy > 0 ? unused++ : row) % DISTINCT)};
            status = zk_selftest_expect(found, expected, sizeof found, "sorted row", place, err);
        }
    }
    return status;
}
