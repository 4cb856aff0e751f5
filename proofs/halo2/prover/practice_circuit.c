#include "proofs/halo2/prover/practice_circuit.h"

#include <stdlib.h>

#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

#define DEGREE 5
#define BLINDING_ROWS 10
#define HIGHEST_ROTATION 9
#define GATES 503
#define MOST_QUERIES 512
#define MOST_INSTRUCTIONS 4096
#define LOGUP_INPUTS 34
#define LIMB_BITS 16
#define COPY_SPACING 4

/* Advice. The four columns of a kind from SQUARES on are each about one of the first four limbs. */
enum {
    BITS = 0,
    LIMBS = 20,    /* below the range tables' size */
    SQUARES = 44,  /* looked up beside their limbs */
    MIRRORS = 48,  /* a limb's rows in reverse: shuffled, and in part copied */
    SUMS = 52,     /* of a limb, and of the next one on the next row */
    WORDS = 60,    /* of four rows of a limb */
    PRODUCTS = 64, /* of four words */
    FEW = 4,
};

/* Fixed. A table of squares is two columns. */
enum { RANGES = 0, SQUARE_TABLES = 6, SELECTORS = 14 };

/* Cells */

static uint64_t limb_bound(const zk_halo2_circuit *circuit)
{
    return UINT64_C(1) << zk_min(LIMB_BITS, circuit->log_n - 1);
}

/* SplitMix64's last steps. */
static uint64_t noise(uint32_t column, uint32_t row)
{
    uint64_t x = ((uint64_t)(column + 1) << 32 | row) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static uint64_t limb(const zk_halo2_circuit *circuit, uint32_t index, uint32_t row)
{
    return noise(LIMBS + index, row) & (limb_bound(circuit) - 1);
}

static uint32_t mirrored(const zk_halo2_circuit *circuit, uint32_t row)
{
    return zk_halo2_usable_rows(circuit) - 1 - row;
}

static uint64_t short_advice(const zk_halo2_circuit *circuit, uint32_t column, uint32_t row)
{
    if (column < LIMBS) return noise(column, row) & 1;
    if (column < SQUARES) return limb(circuit, column - LIMBS, row);
    if (column < MIRRORS) return limb(circuit, column - SQUARES, row) * limb(circuit, column - SQUARES, row);
    if (column < SUMS) return limb(circuit, column - MIRRORS, mirrored(circuit, row));
    if (column < WORDS) return limb(circuit, column - SUMS, row) + limb(circuit, column - SUMS + 1, row + 1);
    uint64_t word = 0;
    for (uint32_t i = 0; i < FEW; i++) word |= limb(circuit, column - WORDS, row + i) << i * LIMB_BITS;
    return word;
}

static zk_scalar product(const zk_halo2_circuit *circuit, uint32_t index, uint32_t row)
{
    zk_scalar value = fr_one();
    for (uint32_t i = 0; i < FEW; i++)
        value = fr_mul(
            value, zk_bn254_fr_from_u64(short_advice(circuit, WORDS + (index + i) % FEW, row + (i < index))));
    return value;
}

static uint64_t fixed_value(const zk_halo2_circuit *circuit, uint32_t column, uint32_t row)
{
    const uint64_t entry = (row + (column < SQUARE_TABLES ? column : column / 2)) & (limb_bound(circuit) - 1);
    if (column >= SELECTORS)
        return row > 0 && row % (ZK_HALO2_PRACTICE_FIXED - SELECTORS) != column - SELECTORS;
    return column >= SQUARE_TABLES && column % 2 ? entry * entry : entry;
}

zk_column zk_halo2_practice_column(const zk_halo2_circuit *circuit, zk_halo2_column_kind kind,
                                   uint32_t column)
{
    const uint32_t usable = zk_halo2_usable_rows(circuit);
    if (kind == ZK_HALO2_INSTANCE) return (zk_column){.rows = ZK_HALO2_PRACTICE_INSTANCES, sizeof(zk_scalar)};
    if (kind == ZK_HALO2_FIXED)
        return column < SELECTORS ? (zk_column){.rows = usable, 4}
                                  : (zk_column){.rows = usable - HIGHEST_ROTATION, 1};
    const uint32_t width = column < LIMBS ? 1 : column < SQUARES ? 2 : column < WORDS ? 4 : 8;
    return (zk_column){.rows = usable, column < PRODUCTS ? width : ZK_WIDTH_PACKED};
}

void zk_halo2_practice_values(void *out, const zk_halo2_circuit *circuit, zk_halo2_column_kind kind,
                              uint32_t column, uint32_t first, uint32_t count)
{
    const zk_column shape = zk_halo2_practice_column(circuit, kind, column);
    for (uint32_t row = first; row < first + count; row++) {
        zk_scalar value = {{0}};
        if (kind == ZK_HALO2_FIXED)
            value.word[0] = fixed_value(circuit, column, row);
        else if (shape.width == ZK_WIDTH_PACKED)
            value = product(circuit, column - PRODUCTS, row);
        else
            value.word[0] = short_advice(circuit, kind == ZK_HALO2_INSTANCE ? WORDS : column, row);
        out = mempcpy(out, &value, zk_column_value_bytes(&shape));
    }
}

/* Copies. The first four limbs are tied to their mirrors, and the first word to the instances. */

enum { PERMUTED_LIMBS = 0, PERMUTED_MIRRORS = FEW, PERMUTED_WORD = 2 * FEW, PERMUTED_INSTANCE };

void zk_halo2_practice_sigma(zk_scalar *out, const zk_halo2_circuit *circuit, uint32_t column, uint32_t first,
                             uint32_t count)
{
    const bool is_mirrored = column < PERMUTED_WORD;
    const uint32_t partner = is_mirrored ? column ^ FEW : column ^ 1, usable = zk_halo2_usable_rows(circuit);
    const zk_scalar omega = zk_halo2_root(circuit->log_n), step = is_mirrored ? fr_invert(omega) : omega;
    zk_scalar own = fr_mul(fr_pow(zk_halo2_delta(), column), fr_pow(omega, first));
    zk_scalar other = fr_mul(fr_pow(zk_halo2_delta(), partner),
                             fr_pow(omega, is_mirrored ? mirrored(circuit, first) : first));
    for (uint32_t row = first; row < first + count;
         row++, own = fr_mul(own, omega), other = fr_mul(other, step)) {
        const uint32_t limb_row = column < PERMUTED_MIRRORS ? row : mirrored(circuit, row);
        const bool is_tied = is_mirrored ? row < usable && limb_row % COPY_SPACING == 0
                                         : column <= PERMUTED_INSTANCE && row < ZK_HALO2_PRACTICE_INSTANCES;
        *out++ = is_tied ? other : own;
    }
}

/* The program */

static uint32_t emit(zk_halo2_circuit *circuit, zk_halo2_opcode opcode, uint32_t a, uint32_t b)
{
    const zk_halo2_instruction wanted = {opcode, a, b};
    zk_halo2_program *program = &circuit->program;
    uint32_t i = 0;
    while (i < program->instruction_count && memcmp(&program->instructions[i], &wanted, sizeof wanted) != 0)
        i++;
    if (i == program->instruction_count) program->instructions[program->instruction_count++] = wanted;
    return i;
}

static uint32_t query(zk_halo2_circuit *circuit, zk_halo2_column_kind kind, uint32_t column, int32_t rotation)
{
    const zk_halo2_query wanted = {kind, column, rotation};
    uint32_t i = 0;
    while (i < circuit->query_count && memcmp(&circuit->queries[i], &wanted, sizeof wanted) != 0) i++;
    if (i == circuit->query_count) circuit->queries[circuit->query_count++] = wanted;
    return i;
}

static uint32_t advice(zk_halo2_circuit *circuit, uint32_t column, uint32_t rotation)
{
    return emit(circuit, ZK_HALO2_QUERY, query(circuit, ZK_HALO2_ADVICE, column, (int32_t)rotation), 0);
}

static uint32_t fixed(zk_halo2_circuit *circuit, uint32_t column)
{
    return emit(circuit, ZK_HALO2_QUERY, query(circuit, ZK_HALO2_FIXED, column, 0), 0);
}

static uint32_t times(zk_halo2_circuit *circuit, uint32_t a, uint32_t b)
{
    return emit(circuit, ZK_HALO2_MULTIPLY, a, b);
}

static uint32_t minus(zk_halo2_circuit *circuit, uint32_t a, uint32_t b)
{
    return emit(circuit, ZK_HALO2_SUBTRACT, a, b);
}

/* Gates */

/* Each gives what is 0 under a selector. */

static uint32_t bit_rule(zk_halo2_circuit *circuit, uint32_t index)
{
    const uint32_t bit = advice(circuit, BITS + index, 0);
    return minus(circuit, times(circuit, bit, bit), bit);
}

static uint32_t word_rule(zk_halo2_circuit *circuit, uint32_t index)
{
    const uint32_t radix = emit(circuit, ZK_HALO2_CONSTANT, 0, 0);
    uint32_t word = advice(circuit, LIMBS + index, FEW - 1);
    for (uint32_t i = FEW - 1; i-- > 0;) {
        const uint32_t higher = times(circuit, word, radix);
        word = emit(circuit, ZK_HALO2_ADD, higher, advice(circuit, LIMBS + index, i));
    }
    return minus(circuit, word, advice(circuit, WORDS + index, 0));
}

static uint32_t product_rule(zk_halo2_circuit *circuit, uint32_t index)
{
    uint32_t value = advice(circuit, WORDS + index, index > 0);
    for (uint32_t i = 1; i < FEW; i++)
        value = times(circuit, value, advice(circuit, WORDS + (index + i) % FEW, i < index));
    return minus(circuit, value, advice(circuit, PRODUCTS + index, 0));
}

/* As an instruction's rule is: a sum on one of several rows, under two or three of the bits. */
static uint32_t instruction_rule(zk_halo2_circuit *circuit, uint32_t number)
{
    const uint32_t index = number % (WORDS - SUMS), row = number / (WORDS - SUMS) % 5;
    uint32_t rule = advice(circuit, SUMS + index, row);
    rule = minus(circuit, rule, advice(circuit, LIMBS + index, row));
    rule = minus(circuit, rule, advice(circuit, LIMBS + index + 1, row + 1));
    for (uint32_t i = 0; i < 2U + (number % 7 == 0); i++) {
        const uint64_t choice = noise(i, number);
        const uint32_t bit = choice % LIMBS, rotations = bit < 5 ? HIGHEST_ROTATION + 2 : 5;
        rule = times(circuit, rule, advice(circuit, BITS + bit, (uint32_t)(choice >> 32) % rotations - 1));
    }
    return rule;
}

static void add_gates(zk_halo2_circuit *circuit)
{
    for (uint32_t i = 0; i < GATES; i++) {
        const uint32_t rule = i < LIMBS             ? bit_rule(circuit, i)
                              : i < LIMBS + FEW     ? word_rule(circuit, i - LIMBS)
                              : i < LIMBS + 2 * FEW ? product_rule(circuit, i - LIMBS - FEW)
                                                    : instruction_rule(circuit, i);
        const uint32_t selector =
            fixed(circuit, SELECTORS + i * (ZK_HALO2_PRACTICE_FIXED - SELECTORS) / GATES);
        circuit->gates[circuit->gate_count++] = times(circuit, selector, rule);
    }
}

/* Arguments */

static uint32_t pair(zk_halo2_circuit *circuit, uint32_t first, uint32_t second)
{
    return emit(circuit, ZK_HALO2_ADD, times(circuit, first, emit(circuit, ZK_HALO2_THETA, 0, 0)), second);
}

/* A range table's first sum takes two inputs, and its second three. */
static void add_lookups(zk_halo2_circuit *circuit)
{
    static const zk_halo2_grouping groupings[] = {ZK_HALO2_NEW_TABLE, ZK_HALO2_SAME_GROUP, ZK_HALO2_NEW_GROUP,
                                                  ZK_HALO2_SAME_GROUP, ZK_HALO2_SAME_GROUP};
    for (uint32_t i = 0; i < SQUARE_TABLES * ZK_COUNT_OF(groupings); i++) {
        const uint32_t input = advice(circuit, LIMBS + i % (SQUARES - LIMBS), 0);
        circuit->logups[circuit->logup_count++] =
            (zk_halo2_grouped_pair){input, fixed(circuit, RANGES + i / ZK_COUNT_OF(groupings)),
                                    groupings[i % ZK_COUNT_OF(groupings)]};
    }
    for (uint32_t i = 0; i < FEW; i++) {
        const uint32_t root = advice(circuit, LIMBS + i, 0),
                       input = pair(circuit, root, advice(circuit, SQUARES + i, 0));
        const uint32_t roots = fixed(circuit, SQUARE_TABLES + 2 * i);
        circuit->logups[circuit->logup_count++] = (zk_halo2_grouped_pair){
            input, pair(circuit, roots, fixed(circuit, SQUARE_TABLES + 2 * i + 1)), ZK_HALO2_NEW_TABLE};
        circuit->shuffles[circuit->shuffle_count++] = (zk_halo2_grouped_pair){
            root, advice(circuit, MIRRORS + i, 0), i == 1 ? ZK_HALO2_SAME_GROUP : ZK_HALO2_NEW_GROUP};
    }
}

static void add_copies(zk_halo2_circuit *circuit)
{
    for (uint32_t i = 0; i < ZK_HALO2_PRACTICE_PERMUTED; i++) {
        const uint32_t column = i < PERMUTED_MIRRORS ? LIMBS + i
                                : i < PERMUTED_WORD  ? MIRRORS + i - PERMUTED_MIRRORS
                                                     : WORDS + i - PERMUTED_WORD;
        circuit->permuted[circuit->permuted_count++] = i == PERMUTED_INSTANCE
                                                           ? query(circuit, ZK_HALO2_INSTANCE, 0, 0)
                                                           : query(circuit, ZK_HALO2_ADVICE, column, 0);
    }
}

/* The whole */

typedef struct {
    uint32_t advice_phases[ZK_HALO2_PRACTICE_ADVICE]; /* first, so that it stands for the whole */
    uint32_t gates[GATES], permuted[ZK_HALO2_PRACTICE_PERMUTED];
    zk_halo2_query queries[MOST_QUERIES];
    zk_halo2_instruction instructions[MOST_INSTRUCTIONS];
    zk_halo2_grouped_pair logups[LOGUP_INPUTS], shuffles[FEW];
    zk_scalar radix;
} arrays;

zk_status zk_halo2_practice_circuit(zk_halo2_circuit *out, unsigned log_n, zk_error *err)
{
    *out = (zk_halo2_circuit){0};
    arrays *all = calloc(1, sizeof *all);
    if (!all) return zk_fail(err, ZK_E_NOMEM, "out of memory for a practice circuit");
    all->radix = zk_bn254_fr_from_u64(1 << LIMB_BITS);
    *out = (zk_halo2_circuit){
        .dialect = ZK_HALO2_ZKWASM,
        .log_n = log_n,
        .blinding_rows = BLINDING_ROWS,
        .degree = DEGREE,
        .column_counts = {ZK_HALO2_PRACTICE_ADVICE, ZK_HALO2_PRACTICE_FIXED, 1},
        .advice_phases = all->advice_phases,
        .queries = all->queries,
        .program = {all->instructions, &all->radix, 0, 1},
        .gates = all->gates,
        .permuted = all->permuted,
        .logups = all->logups,
        .shuffles = all->shuffles,
    };
    add_gates(out);
    add_lookups(out);
    add_copies(out);
    return ZK_OK;
}

void zk_halo2_practice_circuit_free(zk_halo2_circuit *circuit)
{
    free(circuit->advice_phases);
}
