/* Writes the practice circuit's key and witness. container.h describes the files' outline. */
#include "proofs/groth16/practice.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/source.h"
#include "proofs/groth16/practice_setup.h"
#include "proofs/groth16/proof.h"
#include "proofs/known_setup.h"

/* Section ids, in the order of the file. */
enum { PROTOCOL = 1, HEADER, IC, TERMS, A, B1, B2, C, H, CEREMONY, KEY_SECTIONS = CEREMONY };
enum { WITNESS_HEADER = 1, VALUES, WITNESS_SECTIONS = VALUES };

#define GROTH16_PROTOCOL 1
#define PREAMBLE_BYTES 12
#define HEADING_BYTES 12
#define R_BYTES (sizeof(uint32_t) + sizeof(zk_scalar)) /* with its length */

/* In the place of the circuit's hash, which only a ceremony reads. No contribution follows. */
static const char ceremony[64 + sizeof(uint32_t)] = "zkrig practice key: INSECURE, its trapdoor is public";

typedef struct {
    zk_practice_logarithms logarithms;
    union {
        zk_any_g2 points[ZK_PRACTICE_PIECE]; /* packed, of either group */
        zk_sparse_term terms[ZK_PRACTICE_PIECE * ZK_PRACTICE_MOST_TERMS];
        zk_scalar values[ZK_PRACTICE_PIECE];
    } piece;
} workspace;

/* Each section is written in order, from its own place. */
typedef struct {
    int file;
    uint64_t places[KEY_SECTIONS + 1];
} output;

typedef struct {
    zk_practice_shape shape;
    const zk_practice_watcher *watcher;
    workspace *memory;
    zk_generator_table g1, g2;
    output key, witness;
    double fraction;
    zk_status status;
    zk_error *err;
} writer;

/* Files */

static void put(writer *self, output *out, unsigned section, const void *data, uint64_t size)
{
    for (uint64_t done = 0; done < size && self->status == ZK_OK;) {
        ssize_t written =
            pwrite(out->file, (const char *)data + done, size - done, (off_t)out->places[section]);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0)
            self->status = zk_fail(self->err, ZK_E_SYSTEM, "cannot write the practice %s: %s",
                                   out == &self->key ? "key" : "witness", strerror(written ? errno : ENOSPC));
        done += (uint64_t)written;
        out->places[section] += (uint64_t)written;
    }
}

static void put_u32(writer *self, output *out, unsigned section, uint64_t value)
{
    put(self, out, section, &(uint32_t){(uint32_t)value}, sizeof(uint32_t));
}

static void put_prime(writer *self, output *out, unsigned section, const zk_modulus *field)
{
    const size_t bytes = field->words * sizeof *field->p;
    put_u32(self, out, section, bytes);
    put(self, out, section, field->p, bytes);
}

/* Writes the preamble and every section's id and size. Ids start at 1. */
static void lay_out(writer *self, output *out, const char *magic, uint32_t version, const uint64_t *sizes,
                    unsigned sections)
{
    put(self, out, 0, magic, strlen(magic));
    put_u32(self, out, 0, version);
    put_u32(self, out, 0, sections);
    for (unsigned id = 1; id <= sections; id++) {
        out->places[id] = out->places[id - 1] + sizes[id - 1];
        put_u32(self, out, id, id);
        put(self, out, id, &sizes[id], sizeof sizes[id]);
    }
}

/* Points */

static bool goes_on(writer *self)
{
    const zk_practice_watcher *watcher = self->watcher;
    if (self->status == ZK_OK && watcher && watcher->go_on &&
        !watcher->go_on(watcher->context, self->fraction))
        self->status = zk_fail(self->err, ZK_E_CANCELLED, "making the practice key was cancelled");
    return self->status == ZK_OK;
}

static void put_points(writer *self, unsigned section, const zk_generator_table *table,
                       const zk_scalar *logarithms, uint64_t count)
{
    if (!goes_on(self)) return;
    zk_generator_multiples(&self->memory->piece, table, logarithms, count);
    put(self, &self->key, section, &self->memory->piece, count * table->group->point_bytes);
}

static void put_wires(writer *self, unsigned third_section, uint64_t count)
{
    const zk_practice_logarithms *logarithms = &self->memory->logarithms;
    put_points(self, A, &self->g1, logarithms->a, count);
    put_points(self, B1, &self->g1, logarithms->b, count);
    put_points(self, B2, &self->g2, logarithms->b, count);
    put_points(self, third_section, &self->g1, logarithms->c, count);
}

/* The two files */

/* Of each section, by its id. */
typedef struct {
    uint64_t key[KEY_SECTIONS + 1], witness[WITNESS_SECTIONS + 1];
} section_sizes;

static section_sizes sizes_of(zk_practice_shape shape)
{
    const zk_curve *curve = zk_curve_of(shape.curve);
    const uint64_t n = UINT64_C(1) << shape.log_n, g1_bytes = zk_g1_bytes(curve),
                   g2_bytes = zk_g2_bytes(curve);
    return (section_sizes){
        .key[PROTOCOL] = sizeof(uint32_t),
        .key[HEADER] =
            sizeof(uint32_t) + zk_fq_bytes(curve) + R_BYTES + 3 * (sizeof(uint32_t) + g1_bytes + g2_bytes),
        .key[IC] = ZK_PRACTICE_FIRST_DEFINED * g1_bytes,
        .key[TERMS] = sizeof(uint32_t) + zk_practice_term_count(shape) * sizeof(zk_sparse_term),
        .key[A] = n * g1_bytes,
        .key[B1] = n * g1_bytes,
        .key[B2] = n * g2_bytes,
        .key[C] = (n - ZK_PRACTICE_FIRST_DEFINED) * g1_bytes,
        .key[H] = n * g1_bytes,
        .key[CEREMONY] = sizeof ceremony,
        .witness[WITNESS_HEADER] = R_BYTES + sizeof(uint32_t),
        .witness[VALUES] = n * sizeof(zk_scalar),
    };
}

static uint64_t file_bytes(const uint64_t *sizes, unsigned sections)
{
    uint64_t bytes = PREAMBLE_BYTES;
    for (unsigned id = 1; id <= sections; id++) bytes += HEADING_BYTES + sizes[id];
    return bytes;
}

uint64_t zk_practice_bytes(zk_practice_shape shape)
{
    const section_sizes sizes = sizes_of(shape);
    return file_bytes(sizes.key, KEY_SECTIONS) + file_bytes(sizes.witness, WITNESS_SECTIONS);
}

static void begin_key(writer *self, uint64_t n)
{
    const section_sizes sizes = sizes_of(self->shape);
    output *key = &self->key;
    lay_out(self, key, "zkey", 1, sizes.key, KEY_SECTIONS);
    put_u32(self, key, PROTOCOL, GROTH16_PROTOCOL);
    put_u32(self, key, TERMS, zk_practice_term_count(self->shape));
    put(self, key, CEREMONY, ceremony, sizeof ceremony);

    put_prime(self, key, HEADER, zk_curve_of(self->shape.curve)->fq);
    put_prime(self, key, HEADER, zk_scalar_field_of(self->shape.curve));
    put_u32(self, key, HEADER, n);
    put_u32(self, key, HEADER, ZK_PRACTICE_SIGNALS);
    put_u32(self, key, HEADER, n);
    const zk_practice_trapdoor trapdoor = zk_practice_trapdoor_of(self->shape);
    put_points(self, HEADER, &self->g1, &trapdoor.alpha, 1);
    put_points(self, HEADER, &self->g1, &trapdoor.beta, 1);
    put_points(self, HEADER, &self->g2, &trapdoor.beta, 1);
    put_points(self, HEADER, &self->g2, &trapdoor.gamma, 1);
    put_points(self, HEADER, &self->g1, &trapdoor.delta, 1);
    put_points(self, HEADER, &self->g2, &trapdoor.delta, 1);
}

static void begin_witness(writer *self, uint64_t n)
{
    const section_sizes sizes = sizes_of(self->shape);
    lay_out(self, &self->witness, "wtns", 2, sizes.witness, WITNESS_SECTIONS);
    put_prime(self, &self->witness, WITNESS_HEADER, zk_scalar_field_of(self->shape.curve));
    put_u32(self, &self->witness, WITNESS_HEADER, n);
}

static void put_values(writer *self, uint64_t first, uint64_t count)
{
    zk_scalar *values = self->memory->piece.values;
    for (uint64_t i = 0; i < count; i++)
        values[i] = zk_scalar_to_integer(zk_practice_value(self->shape, first + i),
                                         zk_scalar_field_of(self->shape.curve));
    put(self, &self->witness, VALUES, values, count * sizeof *values);
}

/* A key's factors have a second factor of R. */
static void put_terms(writer *self, uint64_t first_row, uint64_t rows)
{
    zk_sparse_term *terms = self->memory->piece.terms, *end = terms;
    for (uint64_t index = first_row; index < first_row + rows; index++) {
        const zk_practice_row row = zk_practice_row_at(self->shape, index);
        for (unsigned i = 0; i < row.term_count; i++, end++) {
            *end = row.terms[i];
            end->factor = zk_scalar_from_integer(end->factor, zk_scalar_field_of(self->shape.curve));
        }
    }
    put(self, &self->key, TERMS, terms, (uint64_t)(end - terms) * sizeof *terms);
}

static void write_both(writer *self)
{
    zk_practice_logarithms *logarithms = &self->memory->logarithms;
    const uint64_t n = UINT64_C(1) << self->shape.log_n, count = zk_min(n, ZK_PRACTICE_PIECE);
    begin_key(self, n);
    begin_witness(self, n);
    if (!goes_on(self)) return;
    zk_practice_public_wires(logarithms, self->shape);
    put_wires(self, IC, ZK_PRACTICE_FIRST_DEFINED);

    for (uint64_t first = 0; first < n && goes_on(self); first += count) {
        put_values(self, first, count);
        put_terms(self, first, count);
        zk_practice_quotient(logarithms, self->shape, first, count);
        put_points(self, H, &self->g1, logarithms->a, count);

        const uint64_t first_wire = zk_max(first, ZK_PRACTICE_FIRST_DEFINED),
                       wires = first + count - first_wire;
        zk_practice_private_wires(logarithms, self->shape, first_wire, wires);
        put_wires(self, C, wires);
        self->fraction = (double)(first + count) / (double)n;
    }
}

bool zk_practice_is_key(const char *path)
{
    zk_source source;
    if (zk_source_open(&source, path, NULL) != ZK_OK) return false;
    char end[sizeof ceremony];
    bool is = !source.is_stream && source.size >= sizeof end &&
              zk_source_read(end, &source, source.size - sizeof end, sizeof end, NULL) == ZK_OK &&
              memcmp(end, ceremony, sizeof end) == 0;
    zk_source_close(&source);
    return is;
}

zk_status zk_practice_write(int zkey_file, int wtns_file, zk_practice_shape shape, const zk_host *host,
                            const zk_practice_watcher *watcher, zk_error *err)
{
    if (shape.log_n < ZK_PRACTICE_LEAST_LOG_N || shape.log_n > ZK_MAX_LOG_DOMAIN)
        return zk_fail(err, ZK_E_MISUSE,
                       "a practice circuit of 2^%u rows was asked for, expected 2^%d to 2^%d", shape.log_n,
                       ZK_PRACTICE_LEAST_LOG_N, ZK_MAX_LOG_DOMAIN);
    const zk_curve *curve = zk_curve_of(shape.curve);
    zk_budget *budget = zk_device_describe(host->cpu)->host_memory;
    writer self = {shape, watcher, .key.file = zkey_file, .witness.file = wtns_file, .err = err};
    zk_threads_enter(host->threads);
    self.status =
        zk_budget_alloc((void **)&self.memory, budget, sizeof(workspace), "making a practice key", err);
    if (self.status == ZK_OK)
        self.status = zk_generator_table_make(&self.g1, curve->g1, shape.log_n + 2, host, err);
    if (self.status == ZK_OK)
        self.status = zk_generator_table_make(&self.g2, curve->g2, shape.log_n, host, err);
    if (self.status == ZK_OK) write_both(&self);
    zk_threads_leave(host->threads);
    zk_generator_table_free(&self.g2);
    zk_generator_table_free(&self.g1);
    zk_budget_free(budget, self.memory, sizeof(workspace));
    return self.status;
}

#define WORKLOAD(workload_name, curve_name)                                                           \
    {                                                                                                 \
        .name = (workload_name), .summary = "one Groth16 proof over " curve_name ", verified",        \
        .least_log_n = ZK_PRACTICE_LEAST_LOG_N, .default_log_n = 16, .most_log_n = ZK_MAX_LOG_DOMAIN, \
        .has_table_option = true                                                                      \
    }

const zk_workload zk_groth16_workloads[ZK_CURVE_IDS] = {
    [ZK_CURVE_BN254] = WORKLOAD("groth16", "BN254"),
    [ZK_CURVE_BLS381] = WORKLOAD("groth16-bls12-381", "BLS12-381"),
};

const zk_curve *zk_groth16_workload_curve(const zk_workload *workload)
{
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        if (workload == &zk_groth16_workloads[id]) return zk_curve_of(id);
    return NULL;
}
