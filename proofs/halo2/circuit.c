#include "proofs/halo2/circuit.h"

#include <stdlib.h>

#include "proofs/halo2/domain.h"

#define LEAST_DEGREE 3        /* a running product over one column */
#define LEAST_BLINDING_ROWS 1 /* so that the rotations 0, 1, -1 and to the last usable row all differ */

static zk_status check_figures(const zk_halo2_circuit *circuit, zk_error *err)
{
    const struct {
        const char *name;
        uint32_t value, least, most;
    } figures[] = {
        {"the dialect", circuit->dialect, 0, ZK_HALO2_DIALECTS - 1},
        {"k", circuit->log_n, 1, ZK_HALO2_MAX_LOG_EXTENDED - 1},
        {"the degree", circuit->degree, LEAST_DEGREE, ZK_HALO2_MAX_DEGREE},
        {"the number of blinding rows", circuit->blinding_rows, LEAST_BLINDING_ROWS,
         ZK_HALO2_MAX_BLINDING_ROWS},
        {"the number of instance columns", circuit->column_counts[ZK_HALO2_INSTANCE], 0,
         ZK_HALO2_MAX_COLUMNS},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(figures); i++)
        if (figures[i].value < figures[i].least || figures[i].value > figures[i].most)
            return zk_fail(err, ZK_E_INPUT, "%s is %u, expected %u to %u", figures[i].name, figures[i].value,
                           figures[i].least, figures[i].most);
    if (circuit->blinding_rows + 3 <= 1U << circuit->log_n) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "%u blinding rows leave fewer than two of the %u rows usable",
                   circuit->blinding_rows, 1U << circuit->log_n);
}

/* `what` is followed by an index. */
static zk_status check_below(const uint32_t *values, uint32_t count, uint32_t bound, const char *what,
                             zk_error *err)
{
    for (uint32_t i = 0; i < count; i++)
        if (values[i] >= bound)
            return zk_fail(err, ZK_E_INPUT, "%s %u is %u, expected less than %u", what, i, values[i], bound);
    return ZK_OK;
}

static int compare_u64(const void *a, const void *b)
{
    const uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* An opening cannot take one polynomial twice at one point. Needs queries whose columns exist. */
static zk_status check_rotations(const zk_halo2_circuit *circuit, zk_error *err)
{
    uint64_t *cells = malloc(zk_max(circuit->query_count, 1) * sizeof *cells);
    if (!cells) return zk_fail(err, ZK_E_NOMEM, "out of memory for %u queries", circuit->query_count);
    for (uint32_t i = 0; i < circuit->query_count; i++) {
        const zk_halo2_query query = circuit->queries[i];
        cells[i] = (uint64_t)zk_halo2_rotated_row(circuit, query.rotation) << 32 |
                   (query.column * ZK_HALO2_COLUMN_KINDS + query.kind);
    }
    qsort(cells, circuit->query_count, sizeof *cells, compare_u64);
    uint32_t rotations = 1;
    bool has_repeat = false;
    for (uint32_t i = 1; i < circuit->query_count; i++) {
        rotations += cells[i] >> 32 != cells[i - 1] >> 32;
        const bool is_opened = circuit->dialect == ZK_HALO2_ZKWASM ||
                               (uint32_t)cells[i] % ZK_HALO2_COLUMN_KINDS != ZK_HALO2_INSTANCE;
        has_repeat |= cells[i] == cells[i - 1] && is_opened;
    }
    free(cells);
    if (has_repeat) return zk_fail(err, ZK_E_INPUT, "two queries of one column reach the same row");
    if (rotations <= ZK_HALO2_MAX_ROTATIONS) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "the queries have %u different rotations, expected at most %d", rotations,
                   ZK_HALO2_MAX_ROTATIONS);
}

static zk_status check_queries(const zk_halo2_circuit *circuit, zk_error *err)
{
    for (uint32_t i = 0; i < circuit->query_count; i++) {
        const zk_halo2_query query = circuit->queries[i];
        if (query.kind >= ZK_HALO2_COLUMN_KINDS || query.column >= circuit->column_counts[query.kind])
            return zk_fail(err, ZK_E_INPUT, "query %u is of a column that does not exist", i);
    }
    for (uint32_t i = 0; i < circuit->permuted_count; i++)
        if (circuit->permuted[i] >= circuit->query_count ||
            circuit->queries[circuit->permuted[i]].rotation != 0)
            return zk_fail(err, ZK_E_INPUT, "permuted column %u is not a query of rotation 0", i);
    return check_rotations(circuit, err);
}

/* `first` is how the list starts, and the greatest grouping in it. */
static zk_status check_pairs(const zk_halo2_grouped_pair *pairs, uint32_t count, zk_halo2_grouping first,
                             uint32_t values, const char *what, zk_error *err)
{
    for (uint32_t i = 0; i < count; i++) {
        if (pairs[i].input >= values || pairs[i].table >= values)
            return zk_fail(err, ZK_E_INPUT, "%s %u has an instruction that does not exist", what, i);
        const bool keeps_table =
            i > 0 && (first != ZK_HALO2_NEW_TABLE || pairs[i].table == pairs[i - 1].table);
        if (pairs[i].grouping > first || (pairs[i].grouping < first && !keeps_table))
            return zk_fail(err, ZK_E_INPUT, "%s %u is wrongly grouped", what, i);
    }
    return ZK_OK;
}

static zk_status check_expressions(const zk_halo2_circuit *circuit, zk_error *err)
{
    const uint32_t values = circuit->program.instruction_count;
    for (uint32_t i = 0; i < circuit->lookup_count; i++)
        if (circuit->lookups[i].input >= values || circuit->lookups[i].table >= values)
            return zk_fail(err, ZK_E_INPUT, "lookup %u has an instruction that does not exist", i);
    zk_status status =
        check_below(circuit->gates, circuit->gate_count, values, "the instruction of gate", err);
    if (status == ZK_OK)
        status = check_pairs(circuit->logups, circuit->logup_count, ZK_HALO2_NEW_TABLE, values, "logup input",
                             err);
    if (status == ZK_OK)
        status = check_pairs(circuit->shuffles, circuit->shuffle_count, ZK_HALO2_NEW_GROUP, values, "shuffle",
                             err);
    /* Shuffles that share a product can cancel each other, so only the protocol that needs that has it. */
    for (uint32_t i = 0; i < circuit->shuffle_count && status == ZK_OK; i++)
        if (circuit->shuffles[i].grouping == ZK_HALO2_SAME_GROUP && circuit->dialect != ZK_HALO2_ZKWASM)
            status = zk_fail(err, ZK_E_INPUT,
                             "shuffle %u shares a product, which only zkWasm's dialect allows", i);
    if (status != ZK_OK) return status;
    return zk_halo2_program_check(&circuit->program, circuit->query_count, circuit->challenge_count, err);
}

zk_status zk_halo2_circuit_check(const zk_halo2_circuit *circuit, zk_error *err)
{
    zk_status status = check_figures(circuit, err);
    if (status == ZK_OK)
        status = check_below(circuit->advice_phases, circuit->column_counts[ZK_HALO2_ADVICE],
                             ZK_HALO2_MAX_PHASES, "the phase of advice column", err);
    if (status == ZK_OK)
        status = check_below(circuit->challenge_phases, circuit->challenge_count, ZK_HALO2_MAX_PHASES,
                             "the phase of challenge", err);
    if (status == ZK_OK)
        status = check_below(circuit->unblinded, circuit->unblinded_count,
                             circuit->column_counts[ZK_HALO2_ADVICE], "unblinded column", err);
    if (status == ZK_OK && circuit->gate_names_size > 0 && circuit->gate_names[circuit->gate_names_size - 1])
        status = zk_fail(err, ZK_E_INPUT, "the last gate's name has no end");
    if (status == ZK_OK) status = check_queries(circuit, err);
    return status == ZK_OK ? check_expressions(circuit, err) : status;
}

uint32_t zk_halo2_phase_count(const zk_halo2_circuit *circuit)
{
    uint64_t last = 0;
    for (uint32_t i = 0; i < circuit->column_counts[ZK_HALO2_ADVICE]; i++)
        last = zk_max(last, circuit->advice_phases[i]);
    for (uint32_t i = 0; i < circuit->challenge_count; i++) last = zk_max(last, circuit->challenge_phases[i]);
    return (uint32_t)last + 1;
}
