#include "proofs/halo2/prover/practice_circuit.h"

#include <stdlib.h>

#include "proofs/halo2/builder.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"

#define DEGREE 5
#define BLINDING_ROWS 10
#define HIGHEST_ROTATION 9
#define GATES 503
#define MOST_QUERIES 512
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

typedef zk_halo2_operand term;

typedef struct {
    zk_halo2_circuit *circuit;
    zk_halo2_builder builder;
} draft;

static uint32_t query(zk_halo2_circuit *circuit, zk_halo2_column_kind kind, uint32_t column, int32_t rotation)
{
    const zk_halo2_query wanted = {kind, column, rotation};
    uint32_t i = 0;
    while (i < circuit->query_count && memcmp(&circuit->queries[i], &wanted, sizeof wanted) != 0) i++;
    if (i == circuit->query_count) circuit->queries[circuit->query_count++] = wanted;
    return i;
}

static term advice(draft *d, uint32_t column, uint32_t rotation)
{
    return zk_halo2_build_query(&d->builder, query(d->circuit, ZK_HALO2_ADVICE, column, (int32_t)rotation));
}

static term fixed(draft *d, uint32_t column)
{
    return zk_halo2_build_query(&d->builder, query(d->circuit, ZK_HALO2_FIXED, column, 0));
}

static term times(draft *d, term a, term b)
{
    return zk_halo2_build_multiply(&d->builder, a, b);
}

static term plus(draft *d, term a, term b)
{
    return zk_halo2_build_add(&d->builder, a, b);
}

static term minus(draft *d, term a, term b)
{
    return plus(d, a, zk_halo2_build_negate(b));
}

/* Gates */

/* Each gives what is 0 under a selector. */

static term bit_rule(draft *d, uint32_t index)
{
    const term bit = advice(d, BITS + index, 0);
    return minus(d, times(d, bit, bit), bit);
}

static term word_rule(draft *d, uint32_t index)
{
    const term radix = zk_halo2_build_constant(&d->builder, zk_bn254_fr_from_u64(1 << LIMB_BITS));
    term word = advice(d, LIMBS + index, FEW - 1);
    for (uint32_t i = FEW - 1; i-- > 0;) {
        const term higher = times(d, word, radix);
        word = plus(d, higher, advice(d, LIMBS + index, i));
    }
    return minus(d, word, advice(d, WORDS + index, 0));
}

static term product_rule(draft *d, uint32_t index)
{
    term value = advice(d, WORDS + index, index > 0);
    for (uint32_t i = 1; i < FEW; i++)
        value = times(d, value, advice(d, WORDS + (index + i) % FEW, i < index));
    return minus(d, value, advice(d, PRODUCTS + index, 0));
}

/* As an instruction's rule is: a sum on one of several rows, under two or three of the bits. */
static term instruction_rule(draft *d, uint32_t number)
{
    const uint32_t index = number % (WORDS - SUMS), row = number / (WORDS - SUMS) % 5;
    term rule = advice(d, SUMS + index, row);
    rule = minus(d, rule, advice(d, LIMBS + index, row));
    rule = minus(d, rule, advice(d, LIMBS + index + 1, row + 1));
    for (uint32_t i = 0; i < 2U + (number % 7 == 0); i++) {
        const uint64_t choice = noise(i, number);
        const uint32_t bit = choice % LIMBS, rotations = bit < 5 ? HIGHEST_ROTATION + 2 : 5;
        rule = times(d, rule, advice(d, BITS + bit, (uint32_t)(choice >> 32) % rotations - 1));
    }
    return rule;
}

static void add_gates(draft *d)
{
    for (uint32_t i = 0; i < GATES; i++) {
        const term rule = i < LIMBS             ? bit_rule(d, i)
                          : i < LIMBS + FEW     ? word_rule(d, i - LIMBS)
                          : i < LIMBS + 2 * FEW ? product_rule(d, i - LIMBS - FEW)
                                                : instruction_rule(d, i);
        const term selector = fixed(d, SELECTORS + i * (ZK_HALO2_PRACTICE_FIXED - SELECTORS) / GATES);
        d->circuit->gates[d->circuit->gate_count++] =
            zk_halo2_build_instruction(&d->builder, times(d, selector, rule));
    }
}

/* Arguments */

static term tuple(draft *d, term first, term second)
{
    return plus(d, times(d, first, zk_halo2_build_theta(&d->builder)), second);
}

static zk_halo2_grouped_pair pair(draft *d, term input, term table, zk_halo2_grouping grouping)
{
    return (zk_halo2_grouped_pair){zk_halo2_build_instruction(&d->builder, input),
                                   zk_halo2_build_instruction(&d->builder, table), grouping};
}

/* A range table's first sum takes two inputs, and its second three. */
static void add_lookups(draft *d)
{
    static const zk_halo2_grouping groupings[] = {ZK_HALO2_NEW_TABLE, ZK_HALO2_SAME_GROUP, ZK_HALO2_NEW_GROUP,
                                                  ZK_HALO2_SAME_GROUP, ZK_HALO2_SAME_GROUP};
    zk_halo2_circuit *circuit = d->circuit;
    for (uint32_t i = 0; i < SQUARE_TABLES * ZK_COUNT_OF(groupings); i++) {
        const term input = advice(d, LIMBS + i % (SQUARES - LIMBS), 0);
        circuit->logups[circuit->logup_count++] = pair(
            d, input, fixed(d, RANGES + i / ZK_COUNT_OF(groupings)), groupings[i % ZK_COUNT_OF(groupings)]);
    }
    for (uint32_t i = 0; i < FEW; i++) {
        const term root = advice(d, LIMBS + i, 0), input = tuple(d, root, advice(d, SQUARES + i, 0));
        const term roots = fixed(d, SQUARE_TABLES + 2 * i);
        circuit->logups[circuit->logup_count++] =
            pair(d, input, tuple(d, roots, fixed(d, SQUARE_TABLES + 2 * i + 1)), ZK_HALO2_NEW_TABLE);
        circuit->shuffles[circuit->shuffle_count++] =
            pair(d, root, advice(d, MIRRORS + i, 0), i == 1 ? ZK_HALO2_SAME_GROUP : ZK_HALO2_NEW_GROUP);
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
    zk_halo2_grouped_pair logups[LOGUP_INPUTS], shuffles[FEW];
} arrays;

zk_status zk_halo2_practice_circuit(zk_halo2_circuit *out, unsigned log_n, zk_error *err)
{
    *out = (zk_halo2_circuit){0};
    arrays *all = calloc(1, sizeof *all);
    if (!all) return zk_fail(err, ZK_E_NOMEM, "out of memory for a practice circuit");
    *out = (zk_halo2_circuit){
        .dialect = ZK_HALO2_ZKWASM,
        .log_n = log_n,
        .blinding_rows = BLINDING_ROWS,
        .degree = DEGREE,
        .column_counts = {ZK_HALO2_PRACTICE_ADVICE, ZK_HALO2_PRACTICE_FIXED, 1},
        .advice_phases = all->advice_phases,
        .queries = all->queries,
        .gates = all->gates,
        .permuted = all->permuted,
        .logups = all->logups,
        .shuffles = all->shuffles,
    };
    draft d = {.circuit = out};
    zk_halo2_builder_init(&d.builder);
    add_gates(&d);
    add_lookups(&d);
    add_copies(out);
    return zk_halo2_builder_finish(&out->program, &d.builder, err);
}

void zk_halo2_practice_circuit_free(zk_halo2_circuit *circuit)
{
    free(circuit->advice_phases);
    free(circuit->program.instructions);
    free(circuit->program.constants);
}
