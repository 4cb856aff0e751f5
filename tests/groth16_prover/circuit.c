#include "tests/groth16_prover/circuit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "core/algebra/scalar.h"
#include "proofs/groth16/zkey.h"
#include "runtime/selftest/reference.h"
#include "tests/scheduler/rig.h"

#define VALUES_SECTION 2

typedef zk_bn254_fr element;

/* Files */

static void put_u32(FILE *out, uint64_t value)
{
    fwrite(&(uint32_t){(uint32_t)value}, sizeof(uint32_t), 1, out);
}

static void put_prime(FILE *out, const zk_modulus *field)
{
    put_u32(out, sizeof(zk_scalar));
    fwrite(field->p, sizeof(zk_scalar), 1, out);
}

static FILE *begin_file(zk_test_file *file, const char *magic, uint32_t version, uint32_t sections)
{
    FILE *out = open_memstream((char **)&file->bytes, &file->size);
    ck_assert_ptr_nonnull(out);
    fputs(magic, out);
    put_u32(out, version);
    put_u32(out, sections);
    return out;
}

static void begin_section(FILE *out, uint32_t id, uint64_t size)
{
    put_u32(out, id);
    fwrite(&size, sizeof size, 1, out);
}

static void put_point(FILE *out, zk_group_id group, element logarithm)
{
    zk_any_affine point = zk_reference_point(zk_group_of(group), logarithm);
    fwrite(&point, zk_group_of(group)->point_bytes, 1, out);
}

static void put_points(FILE *out, uint32_t id, zk_group_id group, const element *logarithms, uint64_t count)
{
    begin_section(out, id, count * zk_group_of(group)->point_bytes);
    for (uint64_t i = 0; i < count; i++) put_point(out, group, logarithms[i]);
}

uint8_t *zk_test_section(zk_test_file file, uint32_t id)
{
    struct __attribute__((packed)) {
        uint32_t id;
        uint64_t size;
    } section;
    for (uint8_t *at = file.bytes + 12;; at += sizeof section + section.size) {
        ck_assert(at < file.bytes + file.size);
        memcpy(&section, at, sizeof section);
        if (section.id == id) return at + sizeof section;
    }
}

/* A random circuit */

static void *allocate(uint64_t count, size_t each)
{
    void *memory = calloc(count + 1, each);
    if (!memory) ck_abort_msg("out of memory");
    return memory;
}

static element random_element(void)
{
    return zk_sample_scalar(&zk_bn254_fr_modulus, zk_test_random(), 0);
}

static element random_value(void)
{
    const element special[] = {zk_bn254_fr_zero(), zk_bn254_fr_one(), zk_bn254_fr_neg(zk_bn254_fr_one())};
    uint64_t choice = zk_test_random_below(3 * ZK_COUNT_OF(special));
    return choice < ZK_COUNT_OF(special) ? special[choice] : random_element();
}

static element divided(element a, element b)
{
    return zk_bn254_fr_mul(a, zk_bn254_fr_invert(b));
}

static void add_product(element *sum, element a, element b)
{
    *sum = zk_bn254_fr_add(*sum, zk_bn254_fr_mul(a, b));
}

static element lagrange(unsigned log_n, uint64_t index, element at)
{
    const zk_modulus *field = &zk_bn254_fr_modulus;
    const element point = zk_scalar_pow(zk_scalar_root_of_unity(log_n, field), index, field);
    const element vanishing =
        zk_bn254_fr_sub(zk_scalar_pow(at, UINT64_C(1) << log_n, field), zk_bn254_fr_one());
    return divided(zk_bn254_fr_mul(vanishing, point),
                   zk_bn254_fr_mul(zk_bn254_fr_from_u64(UINT64_C(1) << log_n), zk_bn254_fr_sub(at, point)));
}

typedef struct {
    zk_test_shape shape;
    unsigned log_n;
    element tau, *witness;
    element *at_tau[3]; /* each wire's polynomials of A, B and C */
    zk_sparse_term *terms;
    uint64_t term_count;
} system_of_rows;

static void add_term(system_of_rows *it, uint32_t matrix, uint64_t row, uint64_t wire, element factor)
{
    add_product(&it->at_tau[matrix][wire], factor, lagrange(it->log_n, row, it->tau));
    if (matrix < 2)
        it->terms[it->term_count++] =
            (zk_sparse_term){matrix, (uint32_t)row, (uint32_t)wire, zk_bn254_fr_from_integer(factor)};
}

/* The constant wire makes C equal to whatever A times B comes to. The last wire is in the first row, so that
 * a test has one that it cannot change with impunity. */
static void add_constraint(system_of_rows *it, uint64_t row)
{
    element sums[2] = {0};
    for (uint32_t matrix = 0; matrix < 2; matrix++)
        for (unsigned i = 0; i < it->shape.terms_a_row; i++) {
            uint64_t wire = row > 0 || i > 0 ? zk_test_random_below(it->shape.wires)
                            : matrix         ? 0
                                             : it->shape.wires - 1;
            element factor = random_element();
            add_term(it, matrix, row, wire, factor);
            add_product(&sums[matrix], factor, it->witness[wire]);
        }
    add_term(it, 2, row, 0, zk_bn254_fr_mul(sums[0], sums[1]));
}

static void shuffle(zk_sparse_term *terms, uint64_t count)
{
    for (; count > 1; count--) {
        zk_sparse_term *other = &terms[zk_test_random_below(count)], last = terms[count - 1];
        terms[count - 1] = *other;
        *other = last;
    }
}

static void write_key(zk_test_file *file, const system_of_rows *it)
{
    const uint64_t wires = it->shape.wires, public_wires = it->shape.signals + 1,
                   rows = UINT64_C(1) << it->log_n;
    const element alpha = random_element(), beta = random_element(), gamma = random_element(),
                  delta = random_element();
    element *mixed = allocate(wires, sizeof *mixed), *quotient = allocate(rows, sizeof *quotient);
    for (uint64_t wire = 0; wire < wires; wire++) {
        element sum = it->at_tau[2][wire];
        add_product(&sum, beta, it->at_tau[0][wire]);
        add_product(&sum, alpha, it->at_tau[1][wire]);
        mixed[wire] = divided(sum, wire < public_wires ? gamma : delta);
    }
    for (uint64_t row = 0; row < rows; row++)
        quotient[row] = divided(lagrange(it->log_n + 1, 2 * row + 1, it->tau), delta);

    FILE *out = begin_file(file, "zkey", 1, ZK_TEST_H);
    begin_section(out, 1, sizeof(uint32_t));
    put_u32(out, 1);
    begin_section(out, ZK_TEST_HEADER, 660);
    put_prime(out, &zk_bn254_fq_modulus);
    put_prime(out, &zk_bn254_fr_modulus);
    put_u32(out, wires);
    put_u32(out, it->shape.signals);
    put_u32(out, rows);
    put_point(out, ZK_GROUP_BN254_G1, alpha);
    put_point(out, ZK_GROUP_BN254_G1, beta);
    put_point(out, ZK_GROUP_BN254_G2, beta);
    put_point(out, ZK_GROUP_BN254_G2, gamma);
    put_point(out, ZK_GROUP_BN254_G1, delta);
    put_point(out, ZK_GROUP_BN254_G2, delta);
    put_points(out, ZK_TEST_IC, ZK_GROUP_BN254_G1, mixed, public_wires);
    begin_section(out, ZK_TEST_TERMS, sizeof(uint32_t) + it->term_count * sizeof *it->terms);
    put_u32(out, it->term_count);
    fwrite(it->terms, sizeof *it->terms, it->term_count, out);
    put_points(out, ZK_TEST_A, ZK_GROUP_BN254_G1, it->at_tau[0], wires);
    put_points(out, ZK_TEST_B1, ZK_GROUP_BN254_G1, it->at_tau[1], wires);
    put_points(out, ZK_TEST_B2, ZK_GROUP_BN254_G2, it->at_tau[1], wires);
    put_points(out, ZK_TEST_C, ZK_GROUP_BN254_G1, mixed + public_wires, wires - public_wires);
    put_points(out, ZK_TEST_H, ZK_GROUP_BN254_G1, quotient, rows);
    ck_assert_int_eq(fclose(out), 0);
    free(mixed);
    free(quotient);
}

static void write_witness(zk_test_file *file, const element *witness, uint64_t wires)
{
    FILE *out = begin_file(file, "wtns", 2, VALUES_SECTION);
    begin_section(out, 1, 40);
    put_prime(out, &zk_bn254_fr_modulus);
    put_u32(out, wires);
    begin_section(out, VALUES_SECTION, wires * sizeof *witness);
    for (uint64_t wire = 0; wire < wires; wire++) {
        zk_scalar value = zk_bn254_fr_to_integer(witness[wire]);
        fwrite(&value, sizeof value, 1, out);
    }
    ck_assert_int_eq(fclose(out), 0);
}

/* Circuits */

static zk_test_circuit opened(zk_test_file key_file, zk_test_file witness_file)
{
    zk_error err;
    zk_test_circuit circuit = {key_file, .witness_file = witness_file};
    ZK_ASSERT_OK(zk_zkey_open_memory(&circuit.key, key_file.bytes, key_file.size, &err));
    circuit.wires = zk_groth16_header_of(circuit.key)->wires;
    circuit.values = allocate(circuit.wires, sizeof *circuit.values);
    memcpy(circuit.values, zk_test_section(witness_file, VALUES_SECTION),
           circuit.wires * sizeof *circuit.values);
    return circuit;
}

zk_test_circuit zk_test_circuit_make(zk_test_shape shape)
{
    system_of_rows it = {
        .shape = shape,
        .log_n = zk_bit_length(shape.constraints + shape.signals),
        .tau = random_element(),
        .witness = allocate(shape.wires, sizeof(element)),
        .terms = allocate(2 * shape.constraints * shape.terms_a_row + shape.signals + 1, sizeof *it.terms),
    };
    for (size_t i = 0; i < ZK_COUNT_OF(it.at_tau); i++) it.at_tau[i] = allocate(shape.wires, sizeof(element));
    for (uint64_t wire = 0; wire < shape.wires; wire++)
        it.witness[wire] = wire ? random_value() : zk_bn254_fr_one();
    for (uint64_t row = 0; row < shape.constraints; row++) add_constraint(&it, row);
    for (uint64_t wire = 0; wire <= shape.signals; wire++)
        add_term(&it, 0, shape.constraints + wire, wire, zk_bn254_fr_one());
    if (shape.shuffled) shuffle(it.terms, it.term_count);

    zk_test_file key_file, witness_file;
    write_key(&key_file, &it);
    write_witness(&witness_file, it.witness, shape.wires);
    for (size_t i = 0; i < ZK_COUNT_OF(it.at_tau); i++) free(it.at_tau[i]);
    free(it.terms);
    free(it.witness);
    return opened(key_file, witness_file);
}

/* H is the last section, and the number of rows follows the two primes and two other counts. */
zk_test_circuit zk_test_circuit_hollow(unsigned log_n)
{
    zk_test_circuit small = zk_test_circuit_make((zk_test_shape){.wires = 1});
    const uint32_t rows = UINT32_C(1) << log_n;
    const uint64_t bytes = rows * sizeof(zk_bn254_g1_affine);
    const size_t kept = (size_t)(zk_test_section(small.key_file, ZK_TEST_H) - small.key_file.bytes);
    zk_test_file key_file = {allocate(kept + bytes, 1), kept + bytes};
    memcpy(key_file.bytes, small.key_file.bytes, kept);
    memcpy(key_file.bytes + kept - sizeof bytes, &bytes, sizeof bytes);
    memcpy(zk_test_section(key_file, ZK_TEST_HEADER) + 80, &rows, sizeof rows);
    const zk_test_file witness_file = small.witness_file;
    small.witness_file.bytes = NULL;
    zk_test_circuit_free(&small);
    return opened(key_file, witness_file);
}

static zk_test_file read_and_close(int descriptor)
{
    zk_test_file file = {.size = (size_t)lseek(descriptor, 0, SEEK_END)};
    file.bytes = allocate(file.size, 1);
    ck_assert_int_eq(pread(descriptor, file.bytes, file.size, 0), (ssize_t)file.size);
    close(descriptor);
    return file;
}

zk_test_circuit zk_test_circuit_of_practice(zk_practice_shape shape)
{
    zk_error err;
    zk_test_rig *rig = zk_test_rig_open(0, true, 2);
    const int key_file = memfd_create("key", MFD_CLOEXEC),
              witness_file = memfd_create("witness", MFD_CLOEXEC);
    ZK_ASSERT_OK(zk_practice_write(key_file, witness_file, shape, &rig->host, NULL, &err));
    zk_test_rig_close(rig);
    return opened(read_and_close(key_file), read_and_close(witness_file));
}

zk_test_circuit zk_test_circuit_practice(unsigned log_n, zk_witness_kind witness)
{
    return zk_test_circuit_of_practice((zk_practice_shape){log_n, witness, ZK_CURVE_BN254});
}

void zk_test_circuit_free(zk_test_circuit *circuit)
{
    zk_groth16_key_close(circuit->key);
    free(circuit->key_file.bytes);
    free(circuit->witness_file.bytes);
    free(circuit->values);
}

zk_wtns *zk_test_witness_open(const zk_test_circuit *circuit)
{
    zk_error err;
    zk_wtns *witness;
    uint8_t *stored = zk_test_section(circuit->witness_file, VALUES_SECTION);
    const size_t bytes = circuit->wires * sizeof *circuit->values;
    if (memcmp(stored, circuit->values, bytes) != 0)
        memcpy(stored, circuit->values, bytes); /* threads only read */
    ZK_ASSERT_OK(
        zk_wtns_open_memory(&witness, circuit->witness_file.bytes, circuit->witness_file.size, &err));
    return witness;
}
