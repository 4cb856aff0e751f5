/* Makes a .zkey for one of circom's circuits from the practice circuit's trapdoor, in seconds where a real
 * setup takes hours. THE KEY IS INSECURE, and only for timing.
 *
 * usage: r1cs_setup R1CS >ZKEY */
#include "core/algebra/scalar.h"
#include "proofs/groth16/container.h"
#include "proofs/groth16/practice_setup.h"
#include "proofs/groth16/zkey.h"
#include "proofs/known_setup.h"
#include "runtime/devices.h"
#include "tests/compare/require.h"

enum { R1CS_HEADER = 1, CONSTRAINTS };
enum { PROTOCOL = 1, HEADER, IC, TERMS, A, B1, B2, C, H, CEREMONY };
enum { MATRIX_A, MATRIX_B, MATRIX_C, MATRICES };

typedef struct __attribute__((packed)) {
    uint32_t wires, public_outputs, public_inputs, private_inputs;
    uint64_t labels;
    uint32_t constraints;
} r1cs_counts;

static const zk_container_format r1cs_format = {"r1cs", 1, {[R1CS_HEADER] = "header", "constraints"}};

static zk_error err;
static zk_practice_shape shape;
static const zk_modulus *field;
static r1cs_counts counts;
static uint32_t public_wires; /* with the constant */
static uint8_t *constraints, *unread, *constraints_end;

static zk_scalar *lagrange, *at_tau[MATRICES];
static zk_sparse_term *terms;
static uint32_t term_count;
static zk_generator_table g1, g2;

static void read_r1cs(const char *path)
{
    zk_container file = {0};
    zk_stored_prime prime;
    zk_require(zk_source_open(&file.source, path, &err), &err);
    zk_require(zk_container_start(&file, &r1cs_format, &err), &err);
    for (uint32_t id; file.sections_left > 0;) zk_require(zk_container_next(&id, &file, &err), &err);
    zk_require(zk_container_read_prime(&prime, &file, R1CS_HEADER, 0, &err), &err);
    while (shape.curve < ZK_CURVE_IDS && !zk_prime_is(&prime, zk_scalar_field_of(shape.curve))) shape.curve++;
    zk_insist(shape.curve < ZK_CURVE_IDS, "the circuit's prime is neither BN254's nor BLS12-381's");
    field = zk_scalar_field_of(shape.curve);

    zk_require(
        zk_container_read(&counts, &file, R1CS_HEADER, sizeof prime.bytes + prime.bytes, sizeof counts, &err),
        &err);
    public_wires = 1 + counts.public_outputs + counts.public_inputs;
    shape.log_n = zk_bit_length((uint64_t)counts.constraints + public_wires - 1);
    zk_insist(public_wires <= counts.wires && shape.log_n <= ZK_MAX_LOG_DOMAIN,
              "the circuit's counts are wrong");
    const uint64_t size = file.sections[CONSTRAINTS].size;
    unread = constraints = zk_zeros(size, 1), constraints_end = constraints + size;
    zk_require(zk_container_read(constraints, &file, CONSTRAINTS, 0, size, &err), &err);
}

static void take(void *out, size_t size)
{
    zk_insist(size <= (size_t)(constraints_end - unread), "the constraints are cut short");
    memcpy(out, unread, size);
    unread += size;
}

/* A key has no terms of C, and its factors have a second factor of R. */
static void add_term(uint32_t matrix, uint32_t row, uint32_t wire, zk_scalar factor)
{
    zk_insist(wire < counts.wires, "a constraint has a wire that the circuit lacks");
    at_tau[matrix][wire] =
        zk_scalar_add(at_tau[matrix][wire], zk_scalar_mul(factor, lagrange[row], field), field);
    if (matrix != MATRIX_C)
        terms[term_count++] = (zk_sparse_term){matrix, row, wire, zk_scalar_from_integer(factor, field)};
}

/* Evaluates each wire's three polynomials at tau. The last rows are those that snarkjs adds. */
static void evaluate_wires(zk_scalar tau)
{
    const uint64_t rows = UINT64_C(1) << shape.log_n;
    lagrange = zk_zeros(rows, sizeof *lagrange);
    zk_lagrange_at(lagrange, field, tau, zk_zkey_root_of_unity(zk_curve_of(shape.curve), shape.log_n),
                   shape.log_n, 0, 1, rows, zk_scalar_one(field));
    terms =
        zk_zeros((size_t)(constraints_end - constraints) / sizeof(zk_scalar) + public_wires, sizeof *terms);
    for (uint32_t matrix = 0; matrix < MATRICES; matrix++)
        at_tau[matrix] = zk_zeros(counts.wires, sizeof(zk_scalar));

    for (uint32_t row = 0; row < counts.constraints; row++)
        for (uint32_t matrix = 0, left, wire; matrix < MATRICES; matrix++)
            for (take(&left, sizeof left); left > 0; left--) {
                zk_scalar factor;
                take(&wire, sizeof wire);
                take(&factor, sizeof factor);
                add_term(matrix, row, wire, zk_scalar_from_integer(factor, field));
            }
    for (uint32_t wire = 0; wire < public_wires; wire++)
        add_term(MATRIX_A, counts.constraints + wire, wire, zk_scalar_one(field));
}

/* Turns c into (beta a + alpha b + c) / gamma for public wires, and the same over delta for the rest. */
static void mix_wires(const zk_practice_trapdoor *trapdoor)
{
    const zk_scalar inverses[] = {zk_scalar_invert(trapdoor->gamma, field),
                                  zk_scalar_invert(trapdoor->delta, field)};
    for (uint32_t wire = 0; wire < counts.wires; wire++) {
        const zk_scalar mixed =
            zk_scalar_add(zk_scalar_mul(trapdoor->beta, at_tau[MATRIX_A][wire], field),
                          zk_scalar_mul(trapdoor->alpha, at_tau[MATRIX_B][wire], field), field);
        zk_scalar *c = &at_tau[MATRIX_C][wire];
        *c = zk_scalar_mul(zk_scalar_add(mixed, *c, field), inverses[wire >= public_wires], field);
    }
}

static void put(const void *data, uint64_t size)
{
    zk_insist(fwrite(data, 1, size, stdout) == size, "the key could not be written");
}

static void put_u32(uint64_t value)
{
    put(&(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void begin_section(uint32_t id, uint64_t size)
{
    put_u32(id);
    put(&size, sizeof size);
}

static void put_points(const zk_generator_table *table, const zk_scalar *logarithms, uint64_t count)
{
    void *points = zk_zeros(count, table->group->point_bytes);
    zk_generator_multiples(points, table, logarithms, count);
    put(points, count * table->group->point_bytes);
    free(points);
}

static void put_section(uint32_t id, const zk_generator_table *table, const zk_scalar *logarithms,
                        uint64_t count)
{
    begin_section(id, count * table->group->point_bytes);
    put_points(table, logarithms, count);
}

static void put_header(const zk_practice_trapdoor *trapdoor)
{
    const zk_curve *curve = zk_curve_of(shape.curve);
    begin_section(HEADER, 5 * sizeof(uint32_t) + zk_fq_bytes(curve) + sizeof(zk_scalar) +
                              3 * (zk_g1_bytes(curve) + zk_g2_bytes(curve)));
    put_u32(zk_fq_bytes(curve));
    put(curve->fq->p, zk_fq_bytes(curve));
    put_u32(sizeof(zk_scalar));
    put(field->p, sizeof(zk_scalar));
    put_u32(counts.wires);
    put_u32(public_wires - 1);
    put_u32(UINT64_C(1) << shape.log_n);
    put_points(&g1, (zk_scalar[]){trapdoor->alpha, trapdoor->beta}, 2);
    put_points(&g2, (zk_scalar[]){trapdoor->beta, trapdoor->gamma}, 2);
    put_points(&g1, &trapdoor->delta, 1);
    put_points(&g2, &trapdoor->delta, 1);
}

static void put_quotient(void)
{
    static zk_practice_logarithms logarithms;
    const uint64_t rows = UINT64_C(1) << shape.log_n, count = zk_min(rows, ZK_PRACTICE_PIECE);
    begin_section(H, rows * g1.group->point_bytes);
    for (uint64_t first = 0; first < rows; first += count) {
        zk_practice_quotient(&logarithms, shape, first, count);
        put_points(&g1, logarithms.a, count);
    }
}

static void put_key(const zk_practice_trapdoor *trapdoor)
{
    static const char no_ceremony[64 + sizeof(uint32_t)];
    put("zkey", 4);
    put_u32(1);
    put_u32(CEREMONY);
    begin_section(PROTOCOL, sizeof(uint32_t));
    put_u32(1);
    put_header(trapdoor);
    put_section(IC, &g1, at_tau[MATRIX_C], public_wires);
    begin_section(TERMS, sizeof term_count + term_count * sizeof *terms);
    put_u32(term_count);
    put(terms, term_count * sizeof *terms);
    put_section(A, &g1, at_tau[MATRIX_A], counts.wires);
    put_section(B1, &g1, at_tau[MATRIX_B], counts.wires);
    put_section(B2, &g2, at_tau[MATRIX_B], counts.wires);
    put_section(C, &g1, at_tau[MATRIX_C] + public_wires, counts.wires - public_wires);
    put_quotient();
    begin_section(CEREMONY, sizeof no_ceremony);
    put(no_ceremony, sizeof no_ceremony);
    zk_insist(fflush(stdout) == 0, "the key could not be written");
}

int main(int count, char **arguments)
{
    zk_insist(count == 2, "usage: r1cs_setup R1CS >ZKEY");
    read_r1cs(arguments[1]);
    const zk_practice_trapdoor trapdoor = zk_practice_trapdoor_of(shape);
    evaluate_wires(trapdoor.tau);
    mix_wires(&trapdoor);

    zk_devices *devices;
    const zk_curve *curve = zk_curve_of(shape.curve);
    zk_require(
        zk_devices_open_under(&devices, &(zk_device_choice){.cpu_only = true}, &(zk_device_policy){0}, &err),
        &err);
    zk_threads_enter(devices->host.threads);
    zk_require(zk_generator_table_make(&g1, curve->g1, shape.log_n + 2, &devices->host, &err), &err);
    zk_require(zk_generator_table_make(&g2, curve->g2, shape.log_n, &devices->host, &err), &err);
    put_key(&trapdoor);
    zk_threads_leave(devices->host.threads);
    return EXIT_SUCCESS;
}
