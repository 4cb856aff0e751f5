/* libzkrig's Groth16 calls, as a user makes them. */
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/algebra/scalar.h"
#include "lib/zkrig.h"
#include "proofs/groth16/gnark/solution.h"
#include "proofs/groth16/verifier.h"
#include "proofs/groth16/zkey.h"
#include "tests/gnark/fixture.h"

#define SUCCEEDS(call) ck_assert_msg((call) == ZKRIG_OK, "%s: %s", #call, err.message)
#define FAILS(call, expected, text)              \
    do {                                         \
        ck_assert_int_eq((call), (expected));    \
        ZK_ASSERT_CONTAINS(err.message, (text)); \
    } while (0)

typedef struct {
    int curve;
    zkrig_groth16_key *key;
    zk_gnark_solution solution;
    zkrig_groth16_witness witness;
} circuit;

static zkrig_status open_key(zkrig_groth16_key **out, zkrig_groth16_key_parts parts, zkrig_error *error)
{
    zkrig_error err;
    zkrig_engine *engine;
    const zkrig_options options = {sizeof options, getenv("GPUSIM_CACHE") ? "0" : "cpu", .threads = 2};
    SUCCEEDS(zkrig_engine_new(&engine, &options, &err));
    parts.size = sizeof parts;
    const zkrig_status status = zkrig_groth16_key_open(out, engine, &parts, error);
    zkrig_engine_free(engine);
    return status;
}

static void open_circuit(circuit *out, int curve, const char *form)
{
    zkrig_error err;
    const zk_gnark_key_extras extras = zk_gnark_extras(curve);
    const zkrig_groth16_key_parts own = {.path = zk_gnark_path(curve, form),
                                         .verifying_key = extras.vkey,
                                         extras.vkey_size,
                                         extras.committed_wires,
                                         extras.committed_wire_count},
                                  for_pool = {.path = own.path};
    out->curve = curve;
    SUCCEEDS(open_key(&out->key, strcmp(form, "key.zkrig") ? own : for_pool, &err));

    const zk_blob file = zk_gnark_file(curve, "witness.zkrig");
    out->solution.source = zk_source_of_memory(file.data, file.size, "the witness");
    ck_assert_int_eq(zk_gnark_solution_read(&out->solution, false, NULL), ZK_OK);
    const zk_wtns_parts *parts = &out->solution.parts;
    const char *wires = file.data + parts->vectors[ZK_WTNS_WIRES].offset,
               *hashes = wires - parts->commitment_count * sizeof(zk_scalar);
    out->witness = (zkrig_groth16_witness){sizeof out->witness,
                                           wires,
                                           parts->wires,
                                           file.data + parts->vectors[ZK_WTNS_A].offset,
                                           file.data + parts->vectors[ZK_WTNS_B].offset,
                                           parts->rows,
                                           hashes - (parts->commitment_count + 1) * zk_g1_bytes(parts->curve),
                                           hashes,
                                           .commitment_count = parts->commitment_count};
}

static zk_groth16_proof unpack(const zk_curve *curve, const char *points)
{
    zk_groth16_proof proof = {.a = zk_g1_at(curve, points, 0), .c = zk_g1_at(curve, points, 3)};
    memcpy(&proof.b, points + zk_g1_bytes(curve), zk_g2_bytes(curve));
    return proof;
}

static void assert_valid(const circuit *it, const zk_groth16_proof *points)
{
    const zk_curve *curve = zk_curve_of(it->curve);
    const zk_gnark_proof proof = {unpack(curve, (const char *)points), it->solution.commitments};
    zk_blob bytes = zk_blob_new(ZK_GNARK_MAX_PROOF_BYTES);
    bytes.size = zk_gnark_proof_write((uint8_t *)bytes.data, curve, &proof);
    ck_assert(zk_gnark_accepts(it->curve, bytes));
}

typedef struct {
    const circuit *of;
    zk_groth16_proof points;
    zkrig_status status;
} call;

static void *prove(void *argument)
{
    call *it = argument;
    it->status = zkrig_groth16_prove(it->of->key, &it->points, &it->of->witness, 0, NULL);
    return NULL;
}

/* More callers than a card has tasks in flight, so that some go as a batch. */
START_TEST(proves_for_many_callers)
{
    enum { CALLERS = 7 };
    circuit it;
    open_circuit(&it, _i, "key.zkrig");
    call calls[CALLERS];
    pthread_t threads[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        calls[i] = (call){.of = &it};
        ck_assert_int_eq(pthread_create(&threads[i], NULL, prove, &calls[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++) {
        pthread_join(threads[i], NULL);
        ck_assert_int_eq(calls[i].status, ZKRIG_OK);
        assert_valid(&it, &calls[i].points);
    }
    ck_assert_mem_ne(&calls[0].points, &calls[1].points, sizeof(zk_scalar));
    zkrig_groth16_key_free(it.key);
}
END_TEST

static void to_integers(const void *values, size_t count, const zk_curve *curve)
{
    for (zk_scalar *value = (zk_scalar *)values; count-- > 0; value++)
        *value = zk_scalar_to_integer(*value, zk_field_of(curve->fr));
}

START_TEST(commits_and_proves_with_each_form)
{
    zkrig_error err;
    circuit it;
    const int curve = _i % ZK_CURVE_IDS;
    open_circuit(&it, curve, zk_key_forms[_i / ZK_CURVE_IDS]);
    zkrig_groth16_shape shape = {.size = sizeof shape};
    SUCCEEDS(zkrig_groth16_key_shape(it.key, &shape, &err));
    ck_assert_int_eq(shape.g2, curve == ZK_CURVE_BN254 ? ZKRIG_BN254_G2 : ZKRIG_BLS12_381_G2);
    ck_assert(shape.wires == it.witness.wire_count && shape.public_wires == 2 && shape.commitments == 2);

    const zk_scalar *wires = it.witness.wires, values[] = {wires[3], wires[5], wires[8]}; /* the first's */
    zk_any_g1 commitment = {{0}}, knowledge = {{0}};
    SUCCEEDS(zkrig_groth16_commit(it.key, &commitment, &knowledge, 0, values, 3, &err));
    ck_assert_mem_eq(&commitment, &it.solution.commitments.points[0], sizeof commitment);
    ck_assert_mem_ne(&commitment, &knowledge, sizeof commitment);
    FAILS(zkrig_groth16_commit(it.key, &commitment, NULL, 0, values, 2, &err), ZKRIG_E_INPUT,
          "has the wrong length");
    FAILS(zkrig_groth16_commit(it.key, &commitment, NULL, 2, values, 1, &err), ZKRIG_E_ARGUMENT,
          "the key has 2");

    zk_groth16_proof points;
    SUCCEEDS(zkrig_groth16_prove(it.key, &points, &it.witness, 0, &err));
    assert_valid(&it, &points);
    FAILS(zkrig_groth16_prove(it.key, &points, &it.witness, ZKRIG_GROTH16_INTEGERS, &err), ZKRIG_E_INPUT,
          "is not the constant 1");
    to_integers(it.witness.commitment_hashes, 2 + shape.wires + 2 * it.witness.row_count, zk_curve_of(curve));
    SUCCEEDS(zkrig_groth16_prove(it.key, &points, &it.witness, ZKRIG_GROTH16_INTEGERS, &err));
    assert_valid(&it, &points);
    zkrig_groth16_key_free(it.key);
}
END_TEST

/* Whether the process has anywhere the bytes of which these are the complements. */
static bool is_in_memory(const uint8_t *complement, size_t size)
{
    enum { PIECE = 1 << 20 };
    const zk_blob piece = zk_blob_new(PIECE);
    FILE *maps = fopen("/proc/self/maps", "r");
    const int memory = open("/proc/self/mem", O_RDONLY);
    bool is_found = false;
    for (char line[PATH_MAX + 128], *rest; !is_found && fgets(line, sizeof line, maps);) {
        const uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (rest[2] != 'w' || end - start > UINT64_C(1) << 30) continue;
        for (uint64_t at = start; at < end && !is_found; at += PIECE - size) {
            const ssize_t got = pread(memory, piece.data, zk_min(PIECE, end - at), (off_t)at);
            for (ssize_t i = 0; i < got; i++) piece.data[i] = (char)~piece.data[i];
            is_found = got > 0 && memmem(piece.data, (size_t)got, complement, size);
            memset(piece.data, 0, PIECE);
        }
    }
    close(memory);
    fclose(maps);
    return is_found;
}

START_TEST(leaves_no_committed_value_behind)
{
    zkrig_error err;
    circuit it;
    open_circuit(&it, ZK_CURVE_BN254, "pk.dump");
    zk_scalar values[3];
    uint8_t complement[sizeof values];
    zk_any_g1 commitment;
    zk_test_random_bytes(values, sizeof values);
    for (size_t i = 0; i < ZK_COUNT_OF(values); i++) values[i].word[3] >>= 4;
    for (size_t i = 0; i < sizeof values; i++) complement[i] = (uint8_t) ~((uint8_t *)values)[i];
    SUCCEEDS(zkrig_groth16_commit(it.key, &commitment, NULL, 0, values, 3, &err));
    ck_assert(is_in_memory(complement, sizeof complement));
    explicit_bzero(values, sizeof values);
    ck_assert(!is_in_memory(complement, sizeof complement));
    zkrig_groth16_key_free(it.key);
}
END_TEST

START_TEST(proves_with_a_zkey)
{
    zkrig_error err;
    const zk_blob file = zk_fixture("cubic/circuit.zkey"),
                  stored = zk_blob_section(zk_fixture("cubic/witness.wtns"), 2);
    zk_scalar wires[2][CUBIC_WIRES];
    memcpy(wires[0], stored.data, sizeof wires[0]);
    for (size_t i = 0; i < CUBIC_WIRES; i++)
        wires[1][i] = zk_scalar_from_integer(wires[0][i], zk_field_of(ZK_FIELD_BN254_FR));

    zkrig_groth16_key *key;
    zk_groth16_key *own;
    zk_groth16_verifier *verifier;
    SUCCEEDS(open_key(&key, (zkrig_groth16_key_parts){.bytes = file.data, file.size}, &err));
    ck_assert_int_eq(zk_zkey_open_memory(&own, file.data, file.size, NULL), ZK_OK);
    ck_assert_int_eq(zk_groth16_verifier_of_key(&verifier, own, NULL), ZK_OK);
    for (size_t form = 0; form < 2; form++) {
        const zkrig_groth16_witness witness = {sizeof witness, wires[form], .wire_count = CUBIC_WIRES};
        zk_groth16_proof points;
        zk_groth16_verdict verdict;
        SUCCEEDS(zkrig_groth16_prove(key, &points, &witness, form ? 0 : ZKRIG_GROTH16_INTEGERS, &err));
        points = unpack(zk_curve_of(ZK_CURVE_BN254), (const char *)&points);
        ck_assert_int_eq(zk_groth16_verify(&verdict, verifier, &points, wires[0] + 1, 3, NULL), ZK_OK);
        ck_assert(verdict.is_valid);
    }
    zk_groth16_verifier_free(verifier);
    zk_groth16_key_close(own);
    zkrig_groth16_key_free(key);
}
END_TEST

static int always(void *context)
{
    (void)context;
    return 1;
}

START_TEST(refuses_what_is_wrong_and_goes_on)
{
    zkrig_error err;
    circuit it;
    zkrig_groth16_key *none;
    zk_groth16_proof points;
    FAILS(open_key(&none, (zkrig_groth16_key_parts){0}, &err), ZKRIG_E_ARGUMENT, "neither of path and bytes");
    FAILS(open_key(&none, (zkrig_groth16_key_parts){.path = zk_gnark_path(0, "pk.dump")}, &err),
          ZKRIG_E_INPUT, "it lacks the verifying key");
    FAILS(open_key(&none, (zkrig_groth16_key_parts){.path = "/no/such/key"}, &err), ZKRIG_E_SYSTEM,
          "/no/such/key");
    ck_assert_ptr_null(none);

    open_circuit(&it, ZK_CURVE_BN254, "pk.dump");
    zkrig_groth16_witness wrong[7];
    for (size_t i = 0; i < ZK_COUNT_OF(wrong); i++) wrong[i] = it.witness;
    wrong[0].wire_count--;
    wrong[1].row_count++;
    wrong[2].commitment_count = SIZE_MAX;
    wrong[3].b = NULL;
    wrong[4].a = it.witness.wires;
    wrong[5].commitments = it.witness.wires;
    wrong[6].is_cancelled = always;
    for (size_t i = 0; i < 3; i++)
        FAILS(zkrig_groth16_prove(it.key, &points, &wrong[i], 0, &err), ZKRIG_E_INPUT,
              "has the wrong length");
    FAILS(zkrig_groth16_prove(it.key, &points, &wrong[3], 0, &err), ZKRIG_E_ARGUMENT, "b is a null pointer");
    FAILS(zkrig_groth16_prove(it.key, &points, &wrong[4], 0, &err), ZKRIG_E_INPUT,
          "does not satisfy the circuit");
    FAILS(zkrig_groth16_prove(it.key, &points, &wrong[5], 0, &err), ZKRIG_E_INPUT,
          "commitment 0 is not on the curve");
    FAILS(zkrig_groth16_prove(it.key, &points, &wrong[6], 0, &err), ZKRIG_E_CANCELLED, "cancelled");
    FAILS(zkrig_groth16_prove(it.key, &points, &it.witness, 2, &err), ZKRIG_E_ARGUMENT, "flags");
    SUCCEEDS(zkrig_groth16_prove(it.key, &points, &it.witness, 0, &err));
    assert_valid(&it, &points);
    zkrig_groth16_key_free(it.key);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("libzkrig's Groth16");
    TCase *proofs = tcase_create("proofs"), *calls = tcase_create("calls");
    tcase_set_timeout(proofs, 300);
    tcase_set_timeout(calls, 120);
    tcase_add_loop_test(proofs, proves_for_many_callers, 0, getenv("GPUSIM_CACHE") ? 1 : ZK_CURVE_IDS);
    tcase_add_loop_test(calls, commits_and_proves_with_each_form, 0, ZK_KEY_FORMS * ZK_CURVE_IDS);
    if (!zk_test_small())
        tcase_add_test(proofs, leaves_no_committed_value_behind); /* sanitizers keep copies */
    tcase_add_test(calls, proves_with_a_zkey);
    tcase_add_test(calls, refuses_what_is_wrong_and_goes_on);
    suite_add_tcase(suite, proofs);
    suite_add_tcase(suite, calls);
    return suite;
}
