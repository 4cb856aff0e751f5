/* ZK_OP_TALLY and ZK_OP_ARRANGE. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tests/conformance/rig.h"

typedef enum { ANY_ROW, EACH_ROW_ONCE, LAST_ROW, MOSTLY_ONE_ROW, DRAWS } draw;

typedef struct {
    uint64_t count;
    zk_scalar_pattern table;
    draw inputs;
    unsigned absent; /* inputs */
} lookup_case;

typedef struct {
    zk_scalar value;
    uint32_t row;
} entry;

static int compare_entries(const void *a, const void *b)
{
    const entry *left = a, *right = b;
    const int order = memcmp(&left->value, &right->value, sizeof left->value);
    return order ? order : (left->row > right->row) - (left->row < right->row);
}

static void tally(uint32_t *tallies, uint32_t *missing, const zk_scalar *inputs, const zk_scalar *table,
                  uint64_t count)
{
    entry *sorted = zk_rig_alloc(count, sizeof *sorted);
    for (uint32_t row = 0; row < count; row++) sorted[row] = (entry){table[row], row};
    qsort(sorted, count, sizeof *sorted, compare_entries);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t least = 0;
        for (uint64_t most = count; least < most;) {
            const uint64_t middle = (least + most) / 2;
            if (compare_entries(&sorted[middle], &(entry){inputs[i], 0}) < 0)
                least = middle + 1;
            else
                most = middle;
        }
        if (least < count && memcmp(&sorted[least].value, &inputs[i], sizeof *inputs) == 0)
            tallies[sorted[least].row]++;
        else if (i < *missing)
            *missing = i;
    }
}

static void arrange(zk_scalar *inputs, zk_scalar *beside, const uint32_t *tallies, const zk_scalar *table,
                    uint64_t count)
{
    for (uint64_t row = 0, unused = 0; row < count; row++) {
        for (uint32_t copy = 0; copy < tallies[row]; copy++) {
            while (copy > 0 && tallies[unused] != 0) unused++;
            *inputs++ = table[row];
            *beside++ = table[copy > 0 ? unused++ : row];
        }
    }
}

static uint64_t draw_row(draw how, uint64_t index, uint64_t count)
{
    if (how == EACH_ROW_ONCE) return count - 1 - index;
    if (how == LAST_ROW) return count - 1;
    return how == MOSTLY_ONE_ROW && zk_test_random_below(8) ? count / 3 : zk_test_random_below(count);
}

/* The tallies start as junk, as does `missing` in half of the cases. */
static void check_tally(lookup_case test)
{
    zk_operand *table = zk_rig_scalars("table", test.count, test.table);
    zk_operand *inputs = zk_rig_operand("inputs", table->bytes, 1);
    zk_operand *tallies = zk_rig_operand("tallies", test.count * sizeof(uint32_t), 1);
    zk_operand *missing = zk_rig_operand("missing", sizeof(uint32_t), 1);
    zk_scalar *rows = zk_rig_vector(table, 0), *values = zk_rig_vector(inputs, 0);
    uint32_t *least = zk_rig_vector(missing, 0);
    *least = zk_test_random_below(2) ? UINT32_MAX : (uint32_t)zk_test_random_below(test.count + 1);
    for (uint64_t i = 0; i < test.count; i++) values[i] = rows[draw_row(test.inputs, i, test.count)];
    for (unsigned i = 0; i < test.absent && test.count > 0; i++)
        values[zk_test_random_below(test.count)].word[i % ZK_SCALAR_WORDS] ^= 1 << 20;
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_TALLY, .tally = {zk_ref_field(), tallies->view, missing->view, inputs->view,
                                               table->view, test.count, zk_test_random()}});
    tally(zk_rig_vector(tallies, 0), least, values, rows, test.count);
    zk_rig_check("tallying %" PRIu64 " inputs (draw %d, %u absent) in a table (%s)", test.count, test.inputs,
                 test.absent, zk_scalar_pattern_name(test.table));
}

/* With `error`, two tallies are so much too high. */
static void check_arrange(uint64_t count, draw how, uint32_t error)
{
    zk_operand *table = zk_rig_scalars("table", count, ZK_SCALARS_UNIFORM);
    zk_operand *tallies = zk_rig_operand("tallies", count * sizeof(uint32_t), 1);
    zk_operand *inputs = zk_rig_operand("inputs", table->bytes, 1);
    zk_operand *beside = zk_rig_operand("beside", table->bytes, 1);
    uint32_t *counts = memset(zk_rig_vector(tallies, 0), 0, tallies->bytes);
    for (uint64_t i = 0; i < count; i++) counts[draw_row(how, i, count)]++;
    if (error) counts[0] += error, counts[count / 3] += error;
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_ARRANGE, .arrange = {zk_ref_field(), inputs->view, beside->view, tallies->view,
                                                   table->view, count}});
    if (error) {
        zk_rig_accept(inputs);
        zk_rig_accept(beside);
    } else {
        arrange(zk_rig_vector(inputs, 0), zk_rig_vector(beside, 0), counts, zk_rig_vector(table, 0), count);
    }
    zk_rig_check("arranging %" PRIu64 " rows (draw %d, error %" PRIu32 ")", count, how, error);
}

START_TEST(every_length)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(8193, 40003, 40003); i++) {
        if (!zk_rig_takes(i)) continue;
        const uint64_t count = zk_rig_length(i);
        check_tally((lookup_case){count, i % 3 ? ZK_SCALARS_UNIFORM : ZK_SCALARS_WITNESS, ANY_ROW, i % 5});
        check_arrange(count, i % 3 ? ANY_ROW : MOSTLY_ONE_ROW, 0);
    }
}
END_TEST

START_TEST(equal_rows_and_equal_inputs)
{
    static const zk_scalar_pattern tables[] = {ZK_SCALARS_ZERO, ZK_SCALARS_SPARSE, ZK_SCALARS_SMALL};
    const uint64_t count = zk_rig_pick(700, 17000, 17000);
    for (draw how = 0; how < DRAWS; how++) {
        for (size_t i = 0; i < ZK_COUNT_OF(tables); i++)
            if (zk_rig_takes(how + i)) check_tally((lookup_case){count, tables[i], how, how % 2 * 4});
        check_arrange(count, how, 0);
    }
}
END_TEST

/* The last of these makes the tallies add up, mod 2^32. */
START_TEST(wrong_tallies_touch_nothing_else)
{
    static const uint32_t errors[] = {1, 700, UINT32_MAX, 1 << 30, 1U << 31};
    for (size_t i = 0; i < ZK_COUNT_OF(errors); i++) {
        check_arrange(300, EACH_ROW_ONCE, errors[i]);
        check_arrange(300, MOSTLY_ONE_ROW, errors[i]);
    }
}
END_TEST

void zk_add_lookup_tests(TCase *tcase, unsigned threads)
{
    tcase_add_test(tcase, every_length);
    tcase_add_test(tcase, equal_rows_and_equal_inputs);
    if (threads == 1) tcase_add_test(tcase, wrong_tallies_touch_nothing_else);
}
