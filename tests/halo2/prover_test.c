/* The prover, on the practice circuit. With ZKRIG_TEST_DEVICE=gpu, on three simulated cards. The prover
 * verifies each proof, and so does this; the verifier is held to other provers' proofs in its own tests. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proofs/halo2/key_file.h"
#include "proofs/halo2/prover/plan.h"
#include "proofs/halo2/prover/practice_files.h"
#include "proofs/halo2/prover/prover.h"
#include "proofs/halo2/verifier.h"
#include "proofs/halo2/witness_file.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

/* Columns of the practice circuit. */
enum { A_BIT = 3, A_LIMB_OF_NO_GATE = 40, A_MIRROR = 49 };
enum { GATES_OF_DEGREE_3 = 24 }; /* or less, which are its first */

static zk_devices *devices;
static zk_halo2_key_file *key;
static zk_halo2_witness_file *witness;
static zk_halo2_vkey *vkey;
static zk_column advice[ZK_HALO2_PRACTICE_ADVICE];
static zk_halo2_job job;
static zk_halo2_proof proof;
static uint8_t edited[1 << 16];
static zk_error err;

static void open_all(zk_device_choice choice, unsigned log_n, zk_halo2_opening_kind opening)
{
    const char *folder = zk_test_temp_dir(), *key_path = zk_test_path(folder, "k"),
               *witness_path = zk_test_path(folder, "w");
    zk_halo2_circuit circuit;
    choice.threads = 2;
    choice.cpu_only = !choice.list;
    ZK_ASSERT_OK(zk_devices_open_under(&devices, &choice, &(zk_device_policy){0}, &err));
    ZK_ASSERT_OK(zk_halo2_practice_circuit(&circuit, log_n, &err));
    ZK_ASSERT_OK(zk_halo2_practice_write(key_path, witness_path, &circuit, opening, &devices->host,
                                         (zk_canceller){0}, &err));
    zk_halo2_practice_circuit_free(&circuit);
    ZK_ASSERT_OK(zk_halo2_key_open(&key, key_path, &err));
    vkey = (zk_halo2_vkey *)key->key.vkey;
    ZK_ASSERT_OK(zk_halo2_witness_open(&witness, witness_path, vkey, &err));
    memcpy(advice, witness->advice, sizeof advice);
    job = (zk_halo2_job){devices->executor, &key->key, .instances = &witness->instances};
}

static void open_on_cpu(void)
{
    open_all((zk_device_choice){0}, ZK_HALO2_PRACTICE_LEAST_LOG_N + 1, ZK_HALO2_SHPLONK);
}

static void close_all(void)
{
    free(proof.bytes);
    zk_halo2_witness_close(witness);
    zk_halo2_key_close(key);
    zk_devices_close(devices);
    proof.bytes = NULL, witness = NULL, key = NULL, devices = NULL;
}

static zk_status prove(void)
{
    zk_halo2_prover *prover;
    zk_scalar challenge;
    free(proof.bytes);
    proof.bytes = NULL;
    zk_status status = zk_halo2_prover_new(&prover, &job, &err);
    for (uint32_t phase = 1; phase < zk_halo2_phase_count(&vkey->circuit) && status == ZK_OK; phase++)
        status = zk_halo2_prover_commit(&challenge, prover, advice, &err);
    if (status == ZK_OK) status = zk_halo2_prover_finish(&proof, prover, advice, &err);
    zk_halo2_prover_free(prover);
    return status;
}

static void prove_and_verify(void)
{
    zk_halo2_verdict verdict;
    ZK_ASSERT_OK(prove());
    ZK_ASSERT_OK(zk_halo2_verify(&verdict, vkey, job.instances, proof.bytes, proof.size, &err));
    ck_assert_msg(verdict.is_valid, "%s", verdict.reason);
}

/* Neither changes the key's columns. */
static void use_axioms_protocol(void)
{
    static zk_halo2_lookup lookups[2];
    zk_halo2_circuit *circuit = &vkey->circuit;
    const zk_halo2_grouped_pair range = circuit->logups[0],
                                squares = circuit->logups[circuit->logup_count - 1];
    lookups[0] = (zk_halo2_lookup){range.input, range.table};
    lookups[1] = (zk_halo2_lookup){squares.input, squares.table};
    circuit->dialect = ZK_HALO2_AXIOM;
    circuit->lookups = lookups;
    circuit->lookup_count = ZK_COUNT_OF(lookups);
    circuit->logup_count = circuit->shuffle_count = 0;
}

/* Gives a row's bytes, in a copy that takes the column's place. */
static uint8_t *edit(zk_column *column, uint32_t row)
{
    const size_t width = zk_column_value_bytes(column);
    ZK_ASSERT_OK(zk_extent_read(edited, column->values, 0, column->rows * width, &err));
    column->values = (zk_extent){.memory = edited};
    return edited + row * width;
}

/* Leaves so much of a device's budget, beyond the least that a proof needs. With any to spare, that is
 * the least with no lean scratch. */
static void leave_spare(size_t device, int64_t bytes)
{
    const zk_device *it = zk_executor_device(devices->executor, device);
    zk_budget *budget = zk_device_describe(it)->memory;
    zk_halo2_plan plan;
    zk_halo2_device_plan least;
    ZK_ASSERT_OK(zk_halo2_plan_init(&plan, &vkey->circuit, vkey->opening, &err));
    const zk_footprint room = {bytes > 0 ? UINT64_MAX : 0, UINT64_MAX};
    ck_assert_int_eq(zk_halo2_plan_device(&least, &plan, it, room, true, &err),
                     bytes > 0 ? ZK_OK : ZK_E_NOMEM);
    zk_halo2_plan_free(&plan);
    budget->limit = budget->used + zk_workspace_footprint(it, &least.needs).device + (uint64_t)bytes;
}

/* True proofs */

START_TEST(the_practice_circuit_has_zkwasms_shape)
{
    zk_halo2_circuit circuit;
    zk_halo2_protocol protocol;
    ZK_ASSERT_OK(zk_halo2_practice_circuit(&circuit, 18, &err));
    ZK_ASSERT_OK(zk_halo2_protocol_init(&protocol, &circuit, ZK_HALO2_SHPLONK, &err));
    uint32_t advice_queries = 0, running[ZK_HALO2_SHUFFLE + 1] = {0};
    for (uint32_t i = 0; i < circuit.query_count; i++)
        advice_queries += circuit.queries[i].kind == ZK_HALO2_ADVICE;
    for (uint32_t i = 0; i < protocol.argument_count; i++)
        running[protocol.arguments[i].kind] += protocol.arguments[i].count;
    ck_assert_uint_eq(protocol.first.random, 133);
    ck_assert_uint_eq(protocol.first.running - protocol.first.multiplicities, 10);
    ck_assert_uint_eq(running[ZK_HALO2_COPIES], 4);
    ck_assert_uint_eq(running[ZK_HALO2_LOGUP], 16);
    ck_assert_uint_eq(running[ZK_HALO2_SHUFFLE], 3);
    ck_assert_uint_eq(advice_queries, 257);
    zk_halo2_protocol_free(&protocol);
    zk_halo2_practice_circuit_free(&circuit);
}
END_TEST

START_TEST(each_protocol_and_opening_holds_on_each_tier)
{
    const char *tier = zk_usable_tier((size_t)_i / 4);
    if (!tier) return;
    open_all((zk_device_choice){.cpu_tier = tier}, ZK_HALO2_PRACTICE_LEAST_LOG_N,
             _i & 1 ? ZK_HALO2_GWC : ZK_HALO2_SHPLONK);
    if (_i & 2) use_axioms_protocol();
    prove_and_verify();
    ck_assert_str_eq(proof.device_id, "cpu");
}
END_TEST

/* At 6 no constraint has the full degree. At 3 a single coset is evaluated, for the copies and the first
 * gates, and then for the gates alone. */
START_TEST(circuits_of_other_degrees_hold)
{
    open_all((zk_device_choice){0}, ZK_HALO2_PRACTICE_LEAST_LOG_N, ZK_HALO2_SHPLONK);
    zk_halo2_circuit *circuit = &vkey->circuit;
    circuit->degree = _i == 0 ? 6 : 3;
    if (_i > 0) circuit->gate_count = GATES_OF_DEGREE_3, circuit->logup_count = circuit->shuffle_count = 0;
    if (_i > 1) circuit->permuted_count = 0;
    prove_and_verify();
}
END_TEST

START_TEST(two_proofs_share_only_the_commitments_of_unblinded_columns)
{
    static uint32_t unblinded[] = {A_BIT};
    open_on_cpu();
    vkey->circuit.unblinded = unblinded;
    vkey->circuit.unblinded_count = 1;
    prove_and_verify();
    uint8_t *first = proof.bytes;
    proof.bytes = NULL;
    prove_and_verify();
    for (size_t i = 0; i < proof.size / ZK_HALO2_ELEMENT_BYTES; i++) {
        const size_t at = i * ZK_HALO2_ELEMENT_BYTES;
        ck_assert_int_eq(memcmp(first + at, proof.bytes + at, ZK_HALO2_ELEMENT_BYTES) == 0, i == A_BIT);
    }
    free(first);
}
END_TEST

START_TEST(phases_are_taken_in_turn)
{
    open_on_cpu();
    vkey->circuit.advice_phases[A_BIT] = 2;
    vkey->circuit.advice_phases[A_MIRROR] = 1;
    prove_and_verify();
}
END_TEST

static bool is_cancelled(void *context)
{
    return *(const bool *)context;
}

static zk_status cancel_after_a_stage(void *context, zk_halo2_stage stage, zk_error *unused)
{
    (void)unused;
    ck_assert_int_eq(stage, ZK_HALO2_ADVICE_STAGE);
    *(bool *)context = true;
    usleep(150000);
    return ZK_OK;
}

START_TEST(a_cancelled_proof_ends_within_its_stage)
{
    bool is_due = false;
    open_on_cpu();
    job.watcher = (zk_prove_watcher){.cancelled = is_cancelled, &is_due};
    job.end_stage = cancel_after_a_stage;
    job.context = &is_due;
    ZK_ASSERT_FAILS(prove(), ZK_E_CANCELLED, "cancelled");
}
END_TEST

/* Memory */

/* Notes the size of the open file that was made in the folder, which must be private and have no name. */
static zk_status find_scratch_file(void *context, zk_halo2_stage stage, zk_error *unused)
{
    (void)stage, (void)unused;
    for (int file = 0; file < 256; file++) {
        char path[32], target[PATH_MAX] = "";
        struct stat about;
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        if (readlink(path, target, sizeof target - 1) < 0 || !strstr(target, "/scratch/zkrig-")) continue;
        ck_assert_int_eq(fstat(file, &about), 0);
        ck_assert_int_eq(about.st_nlink, 0);
        ck_assert_int_eq(about.st_mode & 0077, 0);
        *(off_t *)context = about.st_size;
    }
    return ZK_OK;
}

/* With no column to spare nearly all slide, with 40 some do, and with 150 only coefficients are given up. */
START_TEST(columns_that_do_not_fit_go_to_a_private_file)
{
    static const int64_t spare_columns[] = {0, 0, 40, 150};
    const unsigned log_n = 8;
    open_all((zk_device_choice){0}, log_n, _i == 1 ? ZK_HALO2_GWC : ZK_HALO2_SHPLONK);
    if (_i == 1) use_axioms_protocol();
    const char *folder = zk_test_path(zk_test_temp_dir(), "scratch");
    ck_assert_int_eq(mkdir(folder, 0700), 0);
    setenv("TMPDIR", folder, 1);
    leave_spare(0, spare_columns[_i] * (int64_t)sizeof(zk_scalar) << log_n);
    uint64_t most;
    ZK_ASSERT_OK(zk_halo2_check_fit(&most, &vkey->circuit, devices->host.cpu,
                                    zk_executor_room(devices->executor, 0), &err));

    off_t size = 0;
    job.end_stage = find_scratch_file;
    job.context = &size;
    prove_and_verify();
    ck_assert_int_eq(size > 0, spare_columns[_i] < 150);
    ck_assert_int_le(size, most);
    size = 0;
    find_scratch_file(&size, 0, NULL);
    ck_assert_int_eq(size, 0);
}
END_TEST

static zk_status no_stage_ends(void *context, zk_halo2_stage stage, zk_error *unused)
{
    (void)context, (void)stage, (void)unused;
    ck_abort_msg("the proof was begun");
    return ZK_OK;
}

START_TEST(too_little_memory_or_disk_is_refused_at_once)
{
    open_all((zk_device_choice){0}, 8, ZK_HALO2_SHPLONK);
    job.end_stage = no_stage_ends;
    leave_spare(0, -1);
    ZK_ASSERT_FAILS(prove(), ZK_E_NOMEM, "a halo2 proof at k = 8 on cpu needs at least");
    leave_spare(0, 0);
    setenv("TMPDIR", "/proc", 1); /* it has no free blocks */
    ZK_ASSERT_FAILS(prove(), ZK_E_SYSTEM, "/proc");
}
END_TEST

/* False proofs */

static void assert_blamed(zk_blame blame, const char *message)
{
    ZK_ASSERT_FAILS(prove(), ZK_E_INPUT, message);
    ck_assert_int_eq(proof.blame, blame);
    ck_assert_ptr_null(proof.bytes);
}

START_TEST(a_broken_gate_is_named_with_its_row)
{
    static char names[] = "a\0b\0c\0is a\nbit";
    open_on_cpu();
    vkey->circuit.gate_names = names;
    vkey->circuit.gate_names_size = sizeof names;
    *edit(&advice[A_BIT], 17) = 2;
    assert_blamed(ZK_BLAME_WITNESS, "gate 3 (\"is a\\nbit\") does not hold on row 17");
}
END_TEST

START_TEST(a_broken_lookup_is_named_with_its_row)
{
    open_on_cpu();
    *edit(&advice[A_LIMB_OF_NO_GATE], 52) = 200;
    assert_blamed(ZK_BLAME_WITNESS, "lookup 20 does not hold: its input on row 52 is not in its table");
}
END_TEST

START_TEST(a_broken_sorted_lookup_is_named_with_its_row)
{
    open_on_cpu();
    const zk_halo2_grouped_pair pair = vkey->circuit.logups[20];
    use_axioms_protocol();
    vkey->circuit.lookups[1] = (zk_halo2_lookup){pair.input, pair.table};
    *edit(&advice[A_LIMB_OF_NO_GATE], 0) = 200;
    assert_blamed(ZK_BLAME_WITNESS, "lookup 1 does not hold: its input on row 0 is not in its table");
}
END_TEST

START_TEST(a_broken_copy_is_named_by_one_of_its_cells)
{
    open_on_cpu();
    witness->instances.columns[0].values[2].word[0] ^= 1;
    assert_blamed(ZK_BLAME_WITNESS, ", row 2 differs from a cell that it is tied to");
    ck_assert(strstr(err.message, "instance column 0,") || strstr(err.message, "advice column 60,"));
}
END_TEST

START_TEST(a_broken_shuffle_is_named)
{
    open_on_cpu();
    *edit(&advice[A_MIRROR], 1) ^= 1;
    assert_blamed(ZK_BLAME_WITNESS, "shuffle 1 does not hold");
}
END_TEST

START_TEST(a_damaged_key_is_not_blamed_on_the_witness)
{
    open_on_cpu();
    vkey->kzg.s_g2 = vkey->kzg.g2;
    assert_blamed(ZK_BLAME_KEY, "the key's params are damaged");
    *edit((zk_column *)&key->key.sigmas[5], 9) ^= 1;
    assert_blamed(ZK_BLAME_KEY, "sigma 5 does not give its commitment");
}
END_TEST

/* Each term of a layer is made of two of the last, and a layer is wider than a card's registers. */
START_TEST(terms_that_would_take_exponentially_many_steps_are_refused)
{
    enum { WIDTH = 64, LAYERS = 16 };
    static zk_halo2_instruction web[WIDTH * LAYERS];
    for (uint32_t i = 0; i < ZK_COUNT_OF(web); i++) {
        const uint32_t last = i / WIDTH * WIDTH - WIDTH;
        web[i] = i < WIDTH
                     ? (zk_halo2_instruction){ZK_HALO2_QUERY, i, 0}
                     : (zk_halo2_instruction){ZK_HALO2_ADD, last + 2 * i % WIDTH, last + (2 * i + 1) % WIDTH};
    }
    open_on_cpu();
    zk_halo2_circuit circuit = vkey->circuit;
    ZK_ASSERT_OK(zk_halo2_check_expressions(&circuit, &err));
    circuit.program = (zk_halo2_program){web, .instruction_count = ZK_COUNT_OF(web)};
    circuit.gates = &(uint32_t){ZK_COUNT_OF(web) - 1};
    circuit.gate_count = 1;
    circuit.logup_count = circuit.shuffle_count = 0;
    ZK_ASSERT_OK(zk_halo2_circuit_check(&circuit, &err));
    ZK_ASSERT_FAILS(zk_halo2_check_expressions(&circuit, &err), ZK_E_INPUT, "share too many terms");
}
END_TEST

START_TEST(only_zkwasms_shuffles_may_share_a_product)
{
    open_on_cpu();
    vkey->circuit.dialect = ZK_HALO2_AXIOM;
    ZK_ASSERT_FAILS(zk_halo2_circuit_check(&vkey->circuit, &err), ZK_E_INPUT, "shuffle 1 shares a product");
}
END_TEST

/* Cards */

static void *simulators(const char *name)
{
    void *entry = dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
    ck_assert_ptr_nonnull(entry);
    return entry;
}

static uint64_t counter(int device, const char *name)
{
    return ((__typeof__(&zk_gpusim_counter))simulators("zk_gpusim_counter"))(name, device, NULL);
}

/* After the first stage, so that the cards have passed their tests. */
static zk_status set_faults_once(void *context, zk_halo2_stage stage, zk_error *unused)
{
    (void)stage, (void)unused;
    const char **faults = context;
    if (*faults) ((__typeof__(&zk_gpusim_set_faults))simulators("zk_gpusim_set_faults"))(*faults);
    *faults = NULL;
    return ZK_OK;
}

static void open_on_cards(const char *list, unsigned log_n)
{
    open_all((zk_device_choice){.list = list}, log_n, ZK_HALO2_SHPLONK);
}

static zk_status check_launches(void *context, zk_halo2_stage stage, zk_error *unused)
{
    (void)unused;
    uint64_t *launches = context;
    for (int card = 0; card < 3; card++) {
        ck_assert_msg(counter(card, "launches") > launches[card], "card %d was idle in stage %d", card,
                      stage);
        launches[card] = counter(card, "launches");
    }
    return ZK_OK;
}

START_TEST(every_stage_spreads_over_three_cards)
{
    uint64_t launches[3] = {0};
    open_on_cards("0,1,2", ZK_HALO2_PRACTICE_LEAST_LOG_N);
    job.end_stage = check_launches;
    job.context = launches;
    prove_and_verify();
    ck_assert_int_eq(proof.blame, ZK_BLAME_NOTHING);
    ck_assert_uint_eq(counter(-1, "violations"), 0);
}
END_TEST

START_TEST(a_card_that_fails_or_is_wrong_is_taken_out)
{
    const char *faults = _i ? "wrong:device=1" : "sticky:device=1";
    open_on_cards("0,1", ZK_HALO2_PRACTICE_LEAST_LOG_N);
    use_axioms_protocol();
    job.end_stage = set_faults_once;
    job.context = (void *)&faults;
    prove_and_verify();
    ck_assert_str_eq(proof.device_id, _i ? "cpu" : "gpu0");
    ck_assert_ptr_null(zk_executor_status(devices->executor, 0).fault);
    ck_assert_ptr_nonnull(zk_executor_status(devices->executor, 1).fault);
}
END_TEST

/* The CPU's sums of such points happen to be right, so it would seem that the card was wrong. */
START_TEST(points_that_are_not_reduced_cost_no_card_its_place)
{
    static zk_bn254_g1_affine points[1 << ZK_HALO2_PRACTICE_LEAST_LOG_N];
    open_on_cards("0", ZK_HALO2_PRACTICE_LEAST_LOG_N);
    use_axioms_protocol();
    ZK_ASSERT_OK(zk_extent_read(points, key->key.g_lagrange, 0, sizeof points, &err));
    for (size_t i = 0; i < ZK_COUNT_OF(points); i++) {
        uint64_t carry = 0, *x = points[i].x.word;
        for (size_t j = 0; j < ZK_SCALAR_WORDS; j++)
            x[j] = zk_multiply_add(x[j], 1, zk_bn254_fq_modulus.p[j], &carry);
    }
    key->key.g_lagrange = (zk_extent){.memory = points};
    assert_blamed(ZK_BLAME_KEY, "g_lagrange[0] has a coordinate that is not below the modulus");
    ck_assert_ptr_null(zk_executor_status(devices->executor, 0).fault);
}
END_TEST

/* The limit comes after the card's own tests, which take more. */
static zk_status end_at_once(void *context, zk_halo2_stage stage, zk_error *reason)
{
    (void)context, (void)stage;
    return zk_fail(reason, ZK_E_CANCELLED, "enough");
}

START_TEST(a_card_with_the_least_memory_proves)
{
    open_on_cards("0", 7);
    use_axioms_protocol();
    job.end_stage = end_at_once;
    ZK_ASSERT_FAILS(prove(), ZK_E_CANCELLED, "enough");
    job.end_stage = NULL;
    while (zk_executor_shed(devices->executor)) continue;
    leave_spare(0, 0);
    prove_and_verify();
    ck_assert_str_eq(proof.device_id, "gpu0");
    ck_assert_uint_eq(counter(-1, "violations"), 0);
}
END_TEST

/* Proving it takes the simulator two minutes. An eighth of a small card is kept for its driver. */
START_TEST(a_card_with_a_tenth_of_the_columns_has_room)
{
    const unsigned log_n = 14;
    zk_halo2_circuit circuit;
    uint64_t scratch_bytes;
    open_on_cards("0", ZK_HALO2_PRACTICE_LEAST_LOG_N);
    const zk_footprint room = {(133 * sizeof(zk_scalar) << log_n) / 10 * 7 / 8, UINT32_MAX};
    ZK_ASSERT_OK(zk_halo2_practice_circuit(&circuit, log_n, &err));
    ZK_ASSERT_OK(zk_halo2_check_fit(&scratch_bytes, &circuit, devices->workers[0], room, &err));
    zk_halo2_practice_circuit_free(&circuit);
}
END_TEST

Suite *zk_test_suite(void)
{
    const char *device = getenv("ZKRIG_TEST_DEVICE");
    TCase *tcase = tcase_create("prover");
    tcase_set_timeout(tcase, 600);
    tcase_add_checked_fixture(tcase, NULL, close_all);
    if (device && strcmp(device, "gpu") == 0) {
        tcase_add_test(tcase, every_stage_spreads_over_three_cards);
        tcase_add_loop_test(tcase, a_card_that_fails_or_is_wrong_is_taken_out, 0, 2);
        tcase_add_test(tcase, points_that_are_not_reduced_cost_no_card_its_place);
        tcase_add_test(tcase, a_card_with_the_least_memory_proves);
        tcase_add_test(tcase, a_card_with_a_tenth_of_the_columns_has_room);
    } else {
        tcase_add_test(tcase, the_practice_circuit_has_zkwasms_shape);
        tcase_add_loop_test(tcase, each_protocol_and_opening_holds_on_each_tier, 0, zk_test_small() ? 4 : 12);
        tcase_add_loop_test(tcase, circuits_of_other_degrees_hold, 0, 3);
        tcase_add_test(tcase, two_proofs_share_only_the_commitments_of_unblinded_columns);
        tcase_add_test(tcase, phases_are_taken_in_turn);
        tcase_add_test(tcase, a_cancelled_proof_ends_within_its_stage);
        tcase_add_loop_test(tcase, columns_that_do_not_fit_go_to_a_private_file, 0, zk_test_small() ? 2 : 4);
        tcase_add_test(tcase, too_little_memory_or_disk_is_refused_at_once);
        tcase_add_test(tcase, a_broken_gate_is_named_with_its_row);
        tcase_add_test(tcase, a_broken_lookup_is_named_with_its_row);
        tcase_add_test(tcase, a_broken_sorted_lookup_is_named_with_its_row);
        tcase_add_test(tcase, a_broken_copy_is_named_by_one_of_its_cells);
        tcase_add_test(tcase, a_broken_shuffle_is_named);
        tcase_add_test(tcase, a_damaged_key_is_not_blamed_on_the_witness);
        tcase_add_test(tcase, terms_that_would_take_exponentially_many_steps_are_refused);
        tcase_add_test(tcase, only_zkwasms_shuffles_may_share_a_product);
    }
    Suite *suite = suite_create("halo2_prover");
    suite_add_tcase(suite, tcase);
    return suite;
}
