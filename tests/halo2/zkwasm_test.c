/* zkWasm's files and protocol. Its own prover's proofs judge the converter and the verifier, which then
 * judges our prover. fixtures/zkwasm/README.md describes the circuit. */
#include <stdlib.h>

#include "core/sys/file.h"
#include "lib/zkrig.h"
#include "proofs/halo2/builder.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/key_file.h"
#include "proofs/halo2/verifier.h"
#include "proofs/halo2/witness_file.h"
#include "proofs/halo2/zkwasm/circuit_file.h"
#include "tests/support/test.h"

#define PARAMS FIXTURES "/K5.params"
#define CIRCUIT FIXTURES "/small.circuit.finalized.data"
#define ROWS 32
#define INSTANCE_COLUMNS 2

enum { A, B, C, D, E, F, ADVICE_COLUMNS };

/* By the converter's flags. */
static const char *const proofs[] = {
    [0] = FIXTURES "/small-poseidon-shplonk.proof",
    [ZKRIG_ZKWASM_GWC] = FIXTURES "/small-poseidon-gwc.proof",
    [ZKRIG_ZKWASM_BLAKE2B] = FIXTURES "/small-blake2b-shplonk.proof",
    [ZKRIG_ZKWASM_BLAKE2B | ZKRIG_ZKWASM_GWC] = FIXTURES "/small-blake2b-gwc.proof",
};

static zkrig_engine *engine;
static zk_halo2_witness_file *witness;
static zk_halo2_key_file *key;
static zk_scalar digest, advice[ADVICE_COLUMNS][ROWS];
static const char *key_path;
static uint8_t *bytes; /* of a proof or a file, with a spare one after them */
static size_t size;
static zkrig_error failure;
static zk_error err;

static void set_up(void)
{
    const zkrig_options options = {sizeof options, getenv("GPUSIM_DEVICES") ? "0,1" : "cpu", .threads = 2};
    ck_assert_msg(zkrig_engine_new(&engine, &options, &failure) == ZKRIG_OK, "%s", failure.message);
    ZK_ASSERT_OK(zk_halo2_witness_open(&witness, FIXTURES "/small.witness", NULL, &err));
    digest = zk_bn254_fr_from_integer(witness->digest);
    for (size_t i = 0; i < ADVICE_COLUMNS; i++)
        for (uint32_t row = 0; row < ROWS; row++)
            ZK_ASSERT_OK(
                zk_column_value(&advice[i][row], &witness->advice[i], row, &zk_bn254_fr_modulus, &err));
    key_path = zk_test_path(zk_test_temp_dir(), "small.pk");
}

static void tear_down(void)
{
    free(bytes);
    zk_halo2_key_close(key);
    zk_halo2_witness_close(witness);
    zkrig_engine_free(engine);
}

static void load(const char *path)
{
    ZK_ASSERT_OK(zk_file_read(&bytes, &size, path, 1 << 20, &err));
}

static void convert(int flags)
{
    ck_assert_msg(zkrig_zkwasm_convert(engine, key_path, PARAMS, CIRCUIT, &digest, (uint32_t)flags,
                                       &failure) == ZKRIG_OK,
                  "%s", failure.message);
    zk_halo2_key_close(key);
    ZK_ASSERT_OK(zk_halo2_key_open(&key, key_path, &err));
}

static zk_halo2_verdict verify(void)
{
    zk_halo2_verdict verdict;
    ZK_ASSERT_OK(zk_halo2_verify(&verdict, key->key.vkey, &witness->instances, bytes, size, &err));
    return verdict;
}

static zkrig_status prove(void)
{
    zkrig_column instances[INSTANCE_COLUMNS], columns[ADVICE_COLUMNS];
    for (size_t i = 0; i < INSTANCE_COLUMNS; i++) {
        const zk_halo2_instance_column column = witness->instances.columns[i];
        instances[i] = (zkrig_column){column.values, (uint32_t)column.count, sizeof(zk_scalar)};
    }
    for (size_t i = 0; i < ADVICE_COLUMNS; i++)
        columns[i] = (zkrig_column){advice[i], ROWS, ZKRIG_WIDTH_MONTGOMERY};
    zkrig_halo2_key *handle;
    zkrig_halo2_prover *prover = NULL;
    const uint8_t *proof;
    zkrig_status status = zkrig_halo2_key_open(&handle, engine, key_path, &failure);
    if (status == ZKRIG_OK)
        status = zkrig_halo2_prover_new(&prover, handle, instances, INSTANCE_COLUMNS, NULL, &failure);
    if (status == ZKRIG_OK)
        status = zkrig_halo2_prover_finish(prover, &proof, &size, columns, ADVICE_COLUMNS, &failure);
    free(bytes);
    bytes = status == ZKRIG_OK ? memcpy(malloc(size), proof, size) : NULL;
    zkrig_halo2_prover_free(prover);
    zkrig_halo2_key_free(handle);
    return status;
}

/* Proofs */

START_TEST(its_proofs_are_accepted_unless_changed)
{
    convert(_i);
    load(proofs[_i]);
    const zk_halo2_verdict verdict = verify();
    ck_assert_msg(verdict.is_valid, "%s", verdict.reason);

    /* The last bit of a point is its sign. BLAKE2b is quick enough to try every point and scalar. */
    const size_t step = _i & ZKRIG_ZKWASM_BLAKE2B && !zk_test_small() ? 1 : 16;
    for (size_t item = zk_test_random_below(step); item < size / sizeof(zk_scalar); item += step) {
        uint8_t *at = bytes + item * sizeof(zk_scalar);
        zk_scalar value;
        const bool may_be_scalar = zk_bn254_fr_from_bytes(&value, at) && zk_test_random_below(2);
        const uint8_t bit = may_be_scalar ? 1 : 0x80;
        at += may_be_scalar ? 0 : sizeof value - 1;
        *at ^= bit;
        ck_assert_msg(!verify().is_valid, "item %zu was changed", item);
        *at ^= bit;
    }
    for (size_t i = 0; i < INSTANCE_COLUMNS; i++) {
        witness->instances.columns[i].values[1].word[0] ^= 1;
        ck_assert(!verify().is_valid);
        witness->instances.columns[i].values[1].word[0] ^= 1;
    }
}
END_TEST

START_TEST(our_proofs_are_accepted)
{
    for (int flags = 0; flags < (int)ZK_COUNT_OF(proofs); flags++) {
        convert(flags);
        ck_assert_msg(prove() == ZKRIG_OK, "%s", failure.message);
        ck_assert(verify().is_valid);
    }
}
END_TEST

START_TEST(only_the_named_column_is_not_blinded)
{
    convert(ZKRIG_ZKWASM_BLAKE2B);
    uint8_t first[ADVICE_COLUMNS][sizeof(zk_scalar)];
    ck_assert_int_eq(prove(), ZKRIG_OK);
    memcpy(first, bytes, sizeof first);
    ck_assert_int_eq(prove(), ZKRIG_OK);
    for (size_t i = 0; i < ADVICE_COLUMNS; i++)
        ck_assert_int_eq(memcmp(first[i], bytes + i * sizeof *first, sizeof *first) == 0, i == D);
}
END_TEST

static const struct {
    size_t column, row;
    uint64_t value;
    const char *message;
} false_cells[] = {
    {C, 7, 1, "zkWasm's gate 0, polynomial 0\") does not hold on row 7"},
    {F, 1, 3, "zkWasm's gate 1, polynomial 1"},
    {F, 9, 26, "its input on row 9 is not in its table"}, /* in no table */
    {B, 25, 0, "shuffle 1 does not hold"},                /* in the table, but now there twice */
};

START_TEST(a_false_witness_is_explained)
{
    convert(ZKRIG_ZKWASM_BLAKE2B);
    advice[false_cells[_i].column][false_cells[_i].row] = zk_bn254_fr_from_u64(false_cells[_i].value);
    ck_assert_int_eq(prove(), ZKRIG_E_INPUT);
    ZK_ASSERT_CONTAINS(failure.message, false_cells[_i].message);
}
END_TEST

/* Files */

static const struct {
    const char *file;
    long at; /* from the end, if negative */
    uint32_t word;
    const char *message;
} damage[] = {
    {CIRCUIT, 0, 2, "the degree is 2"},
    {CIRCUIT, 4, 6, "expected a fixed column of 2^k rows"},
    {CIRCUIT, 4, 40, "expected a degree and k"},
    {CIRCUIT, 8, UINT32_MAX, "more than 16384 columns"},
    {CIRCUIT, 24, UINT32_MAX, "cut short"},
    {CIRCUIT, -4, ROWS, "row 31 of permuted column 4 is sent to a cell that does not exist"},
    {CIRCUIT, -8, 5, "row 31 of permuted column 4 is sent to a cell that does not exist"},
    {CIRCUIT, -(5 * 8 * ROWS + 6 * 4 + 4), UINT32_MAX, "row 31 of fixed column 3 is not below the modulus"},
    {PARAMS, 0, 6, "mislabelled"},
    {PARAMS, -4, UINT32_MAX, "s * G2 has a coordinate that is not below"},
    {PARAMS, -64, 1, "s * G2 is not"},
    {PARAMS, -64, 2, "s * G2 is not"},
    {PARAMS, -64, 3, "s * G2 is not"},
};

START_TEST(a_damaged_file_is_named_and_leaves_no_key)
{
    load(damage[_i].file);
    memcpy(bytes + (damage[_i].at < 0 ? size : 0) + damage[_i].at, &damage[_i].word, sizeof(uint32_t));
    const char *path = zk_test_write_file(zk_test_temp_dir(), "changed", bytes, size);
    const bool is_params = strcmp(damage[_i].file, PARAMS) == 0;
    ck_assert_int_eq(zkrig_zkwasm_convert(engine, key_path, is_params ? path : PARAMS,
                                          is_params ? CIRCUIT : path, &digest, 0, &failure),
                     ZKRIG_E_INPUT);
    ZK_ASSERT_CONTAINS(failure.message, "/changed: ");
    ZK_ASSERT_CONTAINS(failure.message, damage[_i].message);
    ck_assert(!zk_file_exists(key_path));
}
END_TEST

START_TEST(a_circuit_of_any_other_length_is_refused)
{
    load(CIRCUIT);
    for (size_t length = 0; length <= size + 1;
         length += length + 40 < size ? 1 + zk_test_random_below(40) : 1) {
        const zk_source source = zk_source_of_memory(bytes, length, "circuit");
        zk_zkwasm_circuit circuit;
        ck_assert_int_eq(zk_zkwasm_circuit_read(&circuit, &source, &err),
                         length == size ? ZK_OK : ZK_E_INPUT);
        zk_zkwasm_circuit_free(&circuit);
    }
}
END_TEST

START_TEST(wrong_arguments_are_refused)
{
    const zk_scalar too_large = {{0, 0, 0, UINT64_MAX}};
    ck_assert_int_eq(zkrig_zkwasm_convert(engine, key_path, PARAMS, CIRCUIT, &too_large, 0, NULL),
                     ZKRIG_E_INPUT);
    ck_assert_int_eq(zkrig_zkwasm_convert(engine, key_path, CIRCUIT, PARAMS, &digest, 0, NULL),
                     ZKRIG_E_INPUT);
    ck_assert_int_eq(zkrig_zkwasm_convert(engine, key_path, PARAMS, CIRCUIT, &digest, 4, NULL),
                     ZKRIG_E_ARGUMENT);
    ck_assert_int_eq(zkrig_zkwasm_convert(engine, key_path, PARAMS, NULL, &digest, 0, NULL),
                     ZKRIG_E_ARGUMENT);
    ck_assert_int_eq(zkrig_zkwasm_convert(engine, key_path, PARAMS, key_path, &digest, 0, NULL),
                     ZKRIG_E_SYSTEM);
}
END_TEST

/* Terms are made of random earlier ones, and so are their values, directly. */
START_TEST(shared_terms_keep_their_values)
{
    enum { LEAVES = 6, COUNT = 400 };
    const zk_scalar query = digest, theta = fr_mul(digest, digest);
    zk_scalar expected[COUNT] = {fr_zero(), fr_one(), zk_bn254_fr_neg(fr_one()), advice[D][3], query, theta};
    zk_halo2_operand made[COUNT];
    zk_halo2_builder builder;
    zk_halo2_builder_init(&builder);
    for (size_t i = 0; i < LEAVES - 2; i++) made[i] = zk_halo2_build_constant(&builder, expected[i]);
    made[LEAVES - 2] = zk_halo2_build_query(&builder, 0);
    made[LEAVES - 1] = zk_halo2_build_theta(&builder);
    for (size_t i = LEAVES; i < COUNT; i++) {
        const size_t a = zk_test_random_below(i), b = zk_test_random_below(i % 2 ? i : LEAVES);
        const bool adds = zk_test_random_below(2);
        const __auto_type join = adds ? zk_halo2_build_add : zk_halo2_build_multiply;
        made[i] = join(&builder, made[a], zk_halo2_build_negate(made[b]));
        expected[i] = (adds ? fr_add : fr_mul)(expected[a], zk_bn254_fr_neg(expected[b]));
        ck_assert_uint_eq(join(&builder, made[b], zk_halo2_build_negate(made[a])).instruction,
                          made[i].instruction);
    }
    uint32_t instructions[COUNT];
    for (size_t i = 0; i < COUNT; i++) instructions[i] = zk_halo2_build_instruction(&builder, made[i]);
    zk_halo2_program program;
    ZK_ASSERT_OK(zk_halo2_builder_finish(&program, &builder, &err));
    ZK_ASSERT_OK(zk_halo2_program_check(&program, 1, 0, &err));
    zk_scalar values[2 * COUNT] = {0};
    for (uint32_t i = 0; i < program.instruction_count; i++) {
        const zk_halo2_instruction step = program.instructions[i];
        const zk_scalar a = values[step.a], b = values[step.b];
        values[i] = step.opcode == ZK_HALO2_CONSTANT   ? program.constants[step.a]
                    : step.opcode == ZK_HALO2_QUERY    ? query
                    : step.opcode == ZK_HALO2_THETA    ? theta
                    : step.opcode == ZK_HALO2_NEGATE   ? zk_bn254_fr_neg(a)
                    : step.opcode == ZK_HALO2_ADD      ? fr_add(a, b)
                    : step.opcode == ZK_HALO2_SUBTRACT ? fr_sub(a, b)
                                                       : fr_mul(a, b);
    }
    for (size_t i = 0; i < COUNT; i++) ck_assert(zk_bn254_fr_equal(values[instructions[i]], expected[i]));
    free(program.instructions);
    free(program.constants);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *proving = tcase_create("proving"), *rest = tcase_create("rest");
    tcase_add_checked_fixture(proving, set_up, tear_down);
    tcase_add_test(proving, our_proofs_are_accepted);
    tcase_add_checked_fixture(rest, set_up, tear_down);
    tcase_add_loop_test(rest, its_proofs_are_accepted_unless_changed, 0, ZK_COUNT_OF(proofs));
    tcase_add_test(rest, only_the_named_column_is_not_blinded);
    tcase_add_loop_test(rest, a_false_witness_is_explained, 0, ZK_COUNT_OF(false_cells));
    tcase_add_loop_test(rest, a_damaged_file_is_named_and_leaves_no_key, 0, ZK_COUNT_OF(damage));
    tcase_add_test(rest, a_circuit_of_any_other_length_is_refused);
    tcase_add_test(rest, wrong_arguments_are_refused);
    tcase_add_test(rest, shared_terms_keep_their_values);
    Suite *suite = suite_create("halo2_zkwasm");
    suite_add_tcase(suite, proving);
    suite_add_tcase(suite, rest);
    return suite;
}
