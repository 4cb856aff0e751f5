#include "proofs/groth16/zkey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/algebra/scalar.h"
#include "core/sys/file.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/container.h"
#include "proofs/groth16/curve_names.h"
#include "proofs/groth16/key_format.h"

#define NON_SQUARE 5

enum { PROTOCOL = 1, HEADER, POINTS_IC, TERMS, POINTS_A, POINTS_B1, POINTS_B2, POINTS_C, POINTS_H, CEREMONY };
enum { GROTH16 = 1, PLONK = 2, FFLONK = 10 };

static const zk_container_format format = {
    .magic = "zkey",
    .newest_version = 1,
    .section_names = {[PROTOCOL] = "protocol",
                      [HEADER] = "header",
                      [POINTS_IC] = "IC",
                      [TERMS] = "coefficients",
                      [POINTS_A] = "A",
                      [POINTS_B1] = "B1",
                      [POINTS_B2] = "B2",
                      [POINTS_C] = "C",
                      [POINTS_H] = "H",
                      [CEREMONY] = "contributions"},
};

static const uint32_t section_of[ZK_GROTH16_ARRAYS] = {
    [ZK_GROTH16_A] = POINTS_A, [ZK_GROTH16_B1] = POINTS_B1, [ZK_GROTH16_B2] = POINTS_B2,
    [ZK_GROTH16_C] = POINTS_C, [ZK_GROTH16_H] = POINTS_H,   [ZK_GROTH16_IC] = POINTS_IC,
};

typedef struct {
    zk_groth16_key common;
    zk_container container;
} zkey_file;

zk_scalar zk_zkey_root_of_unity(const zk_curve *curve, unsigned log_n)
{
    const zk_modulus *field = zk_field_of(curve->fr);
    zk_scalar root = zk_scalar_from_integer((zk_scalar){{NON_SQUARE}}, field);
    uint64_t exponent[ZK_SCALAR_WORDS]; /* (r - 1) / 2^log_n */
    for (unsigned i = 0; i < ZK_SCALAR_WORDS; i++) {
        const uint64_t above = i + 1 < ZK_SCALAR_WORDS ? field->p[i + 1] : 0;
        exponent[i] = (uint64_t)(((zk_u128)above << 64 | (field->p[i] - (i == 0))) >> log_n);
    }
    zk_mod_pow(root.word, root.word, exponent, ZK_SCALAR_WORDS, field);
    return root;
}

/* H lies on the odd powers of the root of twice the order. */
zk_groth16_header zk_zkey_outline(const zk_curve *curve, uint64_t wires, uint64_t signals, unsigned log_rows)
{
    const zk_scalar shift = zk_zkey_root_of_unity(curve, log_rows + 1);
    return (zk_groth16_header){curve,         wires,
                               signals,       UINT64_C(1) << log_rows,
                               log_rows,      .root = zk_scalar_mul(shift, shift, zk_field_of(curve->fr)),
                               .shift = shift};
}

/* Reading */

static zk_status read_points(void *out, const zk_groth16_key *key, zk_groth16_array array, uint64_t first,
                             uint64_t count, zk_error *err)
{
    const zk_container *container = &((const zkey_file *)key)->container;
    const size_t each = zk_groth16_point_bytes(key->header.curve, array);
    return zk_source_read(out, &container->source,
                          container->sections[section_of[array]].offset + first * each, count * each, err);
}

static zk_status check_term(const zk_groth16_header *header, const zk_modulus *field,
                            const zk_sparse_term *term, uint64_t index, zk_error *err)
{
    if (term->vector > 1)
        return zk_fail(err, ZK_E_INPUT,
                       "coefficient %" PRIu64 " is for matrix %" PRIu32
                       ", but there are only 0 and 1" ZK_GROTH16_DAMAGED,
                       index, term->vector);
    if (term->row >= header->rows)
        return zk_fail(err, ZK_E_INPUT,
                       "coefficient %" PRIu64 " is for row %" PRIu32 ", but the domain has %" PRIu64
                       " rows" ZK_GROTH16_DAMAGED,
                       index, term->row, header->rows);
    if (term->column >= header->wires)
        return zk_fail(err, ZK_E_INPUT,
                       "coefficient %" PRIu64 " is for wire %" PRIu32 ", but the circuit has %" PRIu64
                       " wires" ZK_GROTH16_DAMAGED,
                       index, term->column, header->wires);
    if (!zk_is_reduced((const uint8_t *)term + offsetof(zk_sparse_term, factor), field))
        return zk_fail(err, ZK_E_INPUT, "coefficient %" PRIu64 " is not below r" ZK_GROTH16_DAMAGED, index);
    return ZK_OK;
}

static zk_status read_terms(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first, uint64_t count,
                            zk_error *err)
{
    const zk_container *container = &((const zkey_file *)key)->container;
    const zk_modulus *field = zk_field_of(key->header.curve->fr);
    const uint64_t start = container->sections[TERMS].offset + sizeof(uint32_t) + first * sizeof *out;
    zk_status status = zk_source_read(out, &container->source, start, count * sizeof *out, err);
    for (uint64_t i = 0; status == ZK_OK && i < count; i++)
        status = check_term(&key->header, field, out + i, first + i, err);
    return status;
}

/* Opening */

static zk_status check_protocol(zk_container *container, zk_error *err)
{
    uint32_t protocol;
    zk_status status = zk_container_read(&protocol, container, PROTOCOL, 0, sizeof protocol, err);
    if (status != ZK_OK || protocol == GROTH16) return status;
    if (protocol != PLONK && protocol != FFLONK)
        return zk_fail(err, ZK_E_INPUT, ZK_ZKEY_NOT_GROTH16 ", found one for the unknown protocol %" PRIu32,
                       protocol);
    return zk_fail(err, ZK_E_INPUT,
                   ZK_ZKEY_NOT_GROTH16 ", found one for %s; make one with snarkjs groth16 setup",
                   protocol == PLONK ? "PLONK" : "FFLONK");
}

static zk_status read_curve(zkey_file *zkey, uint64_t *offset, zk_error *err)
{
    zk_stored_prime prime;
    zk_status status = zk_container_read_prime(&prime, &zkey->container, HEADER, 0, err);
    const zk_curve *curve = NULL;
    for (zk_curve_id id = 0; status == ZK_OK && id < ZK_CURVE_IDS; id++)
        if (zk_prime_is(&prime, zk_curve_of(id)->fq)) curve = zk_curve_of(id);
    *offset = sizeof prime.bytes + prime.bytes;
    if (curve) status = zk_container_read_prime(&prime, &zkey->container, HEADER, *offset, err);
    if (status != ZK_OK) return status;
    if (!curve)
        return zk_fail(err, ZK_E_INPUT, ZK_ZKEY_OTHER_CURVE " %s, found one for %s", zk_curve_names().text,
                       zk_prime_owner(&prime).text);
    if (!zk_prime_is(&prime, zk_field_of(curve->fr)))
        return zk_fail(err, ZK_E_INPUT,
                       ZK_ZKEY_OTHER_CURVE " %s, found its q with another r" ZK_GROTH16_DAMAGED, curve->name);
    *offset += sizeof prime.bytes + prime.bytes;
    zkey->common.header.curve = curve;
    return ZK_OK;
}

static zk_status read_counts(zkey_file *zkey, uint64_t *offset, zk_error *err)
{
    struct {
        uint32_t wires, signals, rows;
    } counts;
    zk_status status = zk_container_read(&counts, &zkey->container, HEADER, *offset, sizeof counts, err);
    if (status != ZK_OK) return status;
    *offset += sizeof counts;

    if (counts.signals >= counts.wires)
        return zk_fail(err, ZK_E_INPUT,
                       "%" PRIu32 " public signals need more than its %" PRIu32 " wires" ZK_GROTH16_DAMAGED,
                       counts.signals, counts.wires);
    if (counts.signals > ZK_GROTH16_MAX_SIGNALS)
        return zk_fail(err, ZK_E_INPUT, "it has %" PRIu32 " public signals, and the limit is %" PRIu64,
                       counts.signals, ZK_GROTH16_MAX_SIGNALS);
    if (__builtin_popcount(counts.rows) != 1)
        return zk_fail(err, ZK_E_INPUT,
                       "its domain has %" PRIu32 " rows, which is not a power of two" ZK_GROTH16_DAMAGED,
                       counts.rows);
    unsigned log_rows = zk_bit_length(counts.rows) - 1;
    if (log_rows > ZK_MAX_LOG_DOMAIN)
        return zk_fail(err, ZK_E_INPUT, "its domain has 2^%u rows, and the limit is 2^%d", log_rows,
                       ZK_MAX_LOG_DOMAIN);
    zkey->common.header = zk_zkey_outline(zkey->common.header.curve, counts.wires, counts.signals, log_rows);
    return ZK_OK;
}

static zk_status read_header_points(zkey_file *zkey, uint64_t *offset, zk_error *err)
{
    zk_groth16_header *header = &zkey->common.header;
    const zk_curve *curve = header->curve;
    const struct {
        const char *name;
        void *point;
        bool is_g2;
    } points[] = {
        {"alpha1", &header->alpha1, false}, {"beta1", &header->beta1, false},
        {"beta2", &header->beta2, true},    {"gamma2", &header->gamma2, true},
        {"delta1", &header->delta1, false}, {"delta2", &header->delta2, true},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(points); i++) {
        void *point = points[i].point;
        const bool is_g2 = points[i].is_g2;
        const size_t bytes = is_g2 ? zk_g2_bytes(curve) : zk_g1_bytes(curve);
        zk_status status = zk_container_read(point, &zkey->container, HEADER, *offset, bytes, err);
        if (status != ZK_OK) return status;
        *offset += bytes;
        if (!(is_g2 ? &curve->g2_ops : &curve->g1_ops)->on_curve(point))
            return zk_fail(err, ZK_E_INPUT, "%s is not on the curve" ZK_GROTH16_DAMAGED, points[i].name);
        if (is_g2 ? zk_g2_is_infinity(point) : zk_g1_is_infinity(point))
            return zk_fail(err, ZK_E_INPUT, "%s is at infinity" ZK_GROTH16_DAMAGED, points[i].name);
    }
    return ZK_OK;
}

static zk_status read_header(zkey_file *zkey, zk_error *err)
{
    uint64_t offset;
    zk_status status = read_curve(zkey, &offset, err);
    if (status == ZK_OK) status = read_counts(zkey, &offset, err);
    if (status == ZK_OK) status = read_header_points(zkey, &offset, err);
    return status == ZK_OK ? zk_container_expect(&zkey->container, HEADER, offset, err) : status;
}

static zk_status check_sizes(zkey_file *zkey, zk_error *err)
{
    zk_container *container = &zkey->container;
    uint32_t terms;
    zk_status status = zk_container_read(&terms, container, TERMS, 0, sizeof terms, err);
    if (status != ZK_OK) return status;
    zkey->common.header.terms = terms;
    status = zk_container_expect(container, TERMS, sizeof terms + terms * sizeof(zk_sparse_term), err);
    for (zk_groth16_array array = 0; status == ZK_OK && array < ZK_GROTH16_ARRAYS; array++)
        status = zk_container_expect(container, section_of[array],
                                     zk_groth16_key_point_count(&zkey->common, array) *
                                         zk_groth16_point_bytes(zkey->common.header.curve, array),
                                     err);
    return status;
}

static zk_status examine(zkey_file *zkey, zk_error *err)
{
    zk_container *container = &zkey->container;
    if (container->source.is_stream)
        return zk_fail(err, ZK_E_INPUT,
                       "expected a .zkey file, found a pipe or a device; only the witness may be one");
    zk_status status = zk_container_start(container, &format, err);
    for (uint32_t id; status == ZK_OK && container->sections_left > 0;)
        status = zk_container_next(&id, container, err);
    if (status == ZK_OK) status = check_protocol(container, err);
    if (status == ZK_OK) status = read_header(zkey, err);
    return status == ZK_OK ? check_sizes(zkey, err) : status;
}

static void close_key(zk_groth16_key *key)
{
    zk_source_close(&((zkey_file *)key)->container.source);
    free(key);
}

zk_status zk_zkey_open_source(zk_groth16_key **out, zk_source source, zk_error *err)
{
    static const char *const names[ZK_GROTH16_ARRAYS] = {
        [ZK_GROTH16_A] = "A", [ZK_GROTH16_B1] = "B1", [ZK_GROTH16_B2] = "B2",
        [ZK_GROTH16_C] = "C", [ZK_GROTH16_H] = "H",   [ZK_GROTH16_IC] = "IC"};
    static const zk_groth16_key_format reader = {names, read_points, read_terms, close_key};
    *out = NULL;
    zkey_file *zkey = calloc(1, sizeof *zkey);
    if (!zkey) {
        zk_source_close(&source);
        return zk_fail(err, ZK_E_NOMEM, "out of memory to open %s", source.name);
    }
    zkey->container.source = source;
    zkey->common = (zk_groth16_key){&reader, .name = zkey->container.source.name};
    const zk_status status = examine(zkey, err);
    if (status == ZK_OK) {
        *out = &zkey->common;
    } else {
        zk_error_context(err, "%s", source.name);
        close_key(&zkey->common);
    }
    return status;
}

/* The tools that read a chunked key are given the name that its parts share, which is no file. */
static bool names_chunks(const char *path)
{
    char first[PATH_MAX];
    snprintf(first, sizeof first, "%sb", path);
    return !zk_file_exists(path) && access(first, F_OK) == 0;
}

zk_status zk_zkey_open(zk_groth16_key **out, const char *path, zk_error *err)
{
    *out = NULL;
    zk_source source;
    zk_status status = zk_source_open(&source, path, err);
    if (status == ZK_OK) return zk_zkey_open_source(out, source, err);
    if (!names_chunks(path)) return status;
    return zk_fail(err, ZK_E_INPUT, "%s: there is no such file, only " ZK_CHUNKED_KEY, source.name);
}

zk_status zk_zkey_open_memory(zk_groth16_key **out, const void *memory, uint64_t size, zk_error *err)
{
    return zk_zkey_open_source(out, zk_source_of_memory(memory, size, "the key"), err);
}
