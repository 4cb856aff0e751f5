/* Self-tests of the operations over Goldilocks. */
#include "core/algebra/goldilocks.h"

#include "runtime/selftest/cases.h"

#define LOG_DOMAIN 13 /* more than one block of a GPU holds */
#define DOMAIN (1 << LOG_DOMAIN)
#define NTT_SAMPLES 12

#define ROWS 38
#define COLUMNS 11

/* Every third is not reduced. */
static uint64_t sample_word(uint64_t index)
{
    return index % 3 == 0 ? ~index : index * index * 0x9e3779b97f4a7c15;
}

/* Over the whole domain's words, as vectors of the size given. */
static void list_round_trip(zk_op_list *list, zk_view out, zk_view in, unsigned log_n)
{
    zk_gl_ntt_op op = {out, in, log_n, DOMAIN >> log_n, false, 1, 1, ZK_ORDER_NATURAL};
    zk_op_list_add(list, (zk_op){ZK_OP_GL_NTT, .gl_ntt = op});
    op.in = out;
    op.inverse_root = true;
    op.scale = zk_gl_invert(UINT64_C(1) << log_n);
    zk_op_list_add(list, (zk_op){ZK_OP_GL_NTT, .gl_ntt = op});
}

zk_status zk_selftest_gl_ntt(zk_probe *probe, zk_error *err)
{
    struct {
        uint64_t in[DOMAIN], values[DOMAIN], there_and_back[DOMAIN];
    } *memory = probe->host;
    for (uint64_t i = 0; i < DOMAIN; i++) memory->in[i] = sample_word(i);
    const zk_view in = zk_probe_view(probe, memory->in, 0), values = zk_probe_view(probe, memory->values, 0),
                  back = zk_probe_view(probe, memory->there_and_back, sizeof memory->there_and_back / 2);
    const zk_gl_ntt_op on_coset = {values, in, LOG_DOMAIN,      1,
                                   false,  1,  ZK_GL_GENERATOR, ZK_ORDER_BIT_REVERSED};
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_GL_NTT, .gl_ntt = on_coset});
    list_round_trip(&probe->list, back, in, LOG_DOMAIN);
    list_round_trip(&probe->list, back, back,
                    LOG_DOMAIN - 1); /* a GPU's last pass then takes one more step */
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (uint64_t sample = 0; sample < NTT_SAMPLES && status == ZK_OK; sample++) {
        const uint64_t place = sample_word(sample) % DOMAIN;
        const uint64_t point = zk_gl_mul(
            ZK_GL_GENERATOR, zk_gl_pow(zk_gl_root_of_unity(LOG_DOMAIN), zk_reverse_bits(place, LOG_DOMAIN)));
        uint64_t value = 0;
        for (uint64_t i = DOMAIN; i-- > 0;) value = zk_gl_add(zk_gl_mul(value, point), sample_word(i));
        status = zk_selftest_expect(&memory->values[place], &value, sizeof value, "value", place, err);
    }
    for (uint64_t i = 0; i < DOMAIN && status == ZK_OK; i++) {
        const uint64_t word = zk_gl_reduce(sample_word(i));
        status = zk_selftest_expect(&memory->there_and_back[i], &word, sizeof word, "coefficient", i, err);
    }
    return status;
}

zk_status zk_selftest_poseidon2(zk_probe *probe, zk_error *err)
{
    struct {
        uint64_t columns[COLUMNS][ROWS];
        zk_gl_digest leaves[ROWS], parents[ROWS / 2];
    } *memory = probe->host;
    for (unsigned i = 0; i < COLUMNS * ROWS; i++) memory->columns[i % COLUMNS][i / COLUMNS] = sample_word(i);
    const zk_view leaves = zk_probe_view(probe, memory->leaves, 0);
    for (unsigned first = 0; first < COLUMNS; first += ZK_POSEIDON2_RATE) {
        const unsigned count = (unsigned)zk_min(ZK_POSEIDON2_RATE, COLUMNS - first);
        zk_absorb_op chunk = {leaves, {{0}}, count, ROWS, first == 0, first + count == COLUMNS};
        for (unsigned i = 0; i < count; i++)
            chunk.columns[i] = zk_probe_view(probe, memory->columns[first + i], 0);
        zk_op_list_add(&probe->list, (zk_op){ZK_OP_ABSORB, .absorb = chunk});
    }
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_JOIN, .join = {zk_probe_view(probe, memory->parents, 0),
                                                              leaves, ROWS / 2, 1}});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (unsigned parent = 0; parent < ROWS / 2 && status == ZK_OK; parent++) {
        uint64_t rows[2 * COLUMNS];
        for (unsigned i = 0; i < 2 * COLUMNS; i++) rows[i] = sample_word(parent * 2 * COLUMNS + i);
        const zk_gl_digest node =
            zk_poseidon2_join(zk_poseidon2_hash(rows, COLUMNS), zk_poseidon2_hash(rows + COLUMNS, COLUMNS));
        status = zk_selftest_expect(&memory->parents[parent], &node, sizeof node, "node", parent, err);
    }
    return status;
}
