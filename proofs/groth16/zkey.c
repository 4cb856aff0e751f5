#include "proofs/groth16/zkey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/container.h"

#define PIECE_BYTES (256 << 10) /* read at once, and checked while the cache holds them */
#define PRIME_BYTES (sizeof(uint32_t) + sizeof(zk_scalar))
#define DAMAGED "; the key is damaged, so fetch or make it again"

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

static const uint32_t section_of[ZK_ZKEY_ARRAYS] = {
    [ZK_ZKEY_A] = POINTS_A, [ZK_ZKEY_B1] = POINTS_B1, [ZK_ZKEY_B2] = POINTS_B2,
    [ZK_ZKEY_C] = POINTS_C, [ZK_ZKEY_H] = POINTS_H,   [ZK_ZKEY_IC] = POINTS_IC,
};

struct zk_zkey {
    zk_container container;
    zk_zkey_header header;
};

const zk_zkey_header *zk_zkey_header_of(const zk_zkey *zkey)
{
    return &zkey->header;
}

const char *zk_zkey_name(const zk_zkey *zkey)
{
    return zkey->container.source.name;
}

bool zk_zkey_is_forgeable(const zk_zkey *zkey)
{
    return zk_groth16_is_forgeable(&zkey->header.beta2, &zkey->header.gamma2, &zkey->header.delta2);
}

uint64_t zk_zkey_point_count(const zk_zkey *zkey, zk_zkey_array array)
{
    const zk_zkey_header *header = &zkey->header;
    if (array == ZK_ZKEY_C) return header->wires - header->signals - 1;
    if (array == ZK_ZKEY_H) return header->rows;
    return array == ZK_ZKEY_IC ? header->signals + 1 : header->wires;
}

static zk_status named(const zk_zkey *zkey, zk_status status, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "%s", zk_zkey_name(zkey));
    return status;
}

/* Points */

static size_t point_bytes(zk_zkey_array array)
{
    return array == ZK_ZKEY_B2 ? sizeof(zk_bn254_g2_affine) : sizeof(zk_bn254_g1_affine);
}

/* The offset of the first coordinate that is not below q, or else `bytes`. */
static size_t find_unreduced(const void *points, size_t bytes)
{
    size_t offset = 0;
    while (offset < bytes && zk_is_reduced((const uint8_t *)points + offset, &zk_bn254_fq_modulus))
        offset += sizeof(zk_bn254_fq);
    return offset;
}

/* The size says which curve. Needs reduced coordinates. */
static bool is_on_curve(const void *point, size_t bytes)
{
    if (bytes == sizeof(zk_bn254_g1_affine))
        return zk_bn254_g1_affine_on_curve(*(const zk_bn254_g1_affine *)point);
    return zk_bn254_g2_affine_on_curve(*(const zk_bn254_g2_affine *)point);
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

static zk_status check_curve(zk_container *container, zk_error *err)
{
    const zk_modulus *const primes[] = {&zk_bn254_fq_modulus, &zk_bn254_fr_modulus};
    for (size_t i = 0; i < ZK_COUNT_OF(primes); i++) {
        zk_short_text other;
        zk_status status =
            zk_container_read_prime(&other, container, HEADER, i * PRIME_BYTES, primes[i], err);
        if (status != ZK_OK) return status;
        if (other.text[0])
            return zk_fail(err, ZK_E_INPUT, ZK_ZKEY_OTHER_CURVE " (bn128), found one for %s", other.text);
    }
    return ZK_OK;
}

static zk_status read_counts(zk_zkey *zkey, uint64_t *offset, zk_error *err)
{
    struct {
        uint32_t wires, signals, rows;
    } counts;
    zk_status status = zk_container_read(&counts, &zkey->container, HEADER, *offset, sizeof counts, err);
    if (status != ZK_OK) return status;
    *offset += sizeof counts;

    if (counts.signals >= counts.wires)
        return zk_fail(err, ZK_E_INPUT,
                       "%" PRIu32 " public signals need more than its %" PRIu32 " wires" DAMAGED,
                       counts.signals, counts.wires);
    if (counts.signals > ZK_GROTH16_MAX_SIGNALS)
        return zk_fail(err, ZK_E_INPUT, "it has %" PRIu32 " public signals, and the limit is %" PRIu64,
                       counts.signals, ZK_GROTH16_MAX_SIGNALS);
    if (__builtin_popcount(counts.rows) != 1)
        return zk_fail(err, ZK_E_INPUT,
                       "its domain has %" PRIu32 " rows, which is not a power of two" DAMAGED, counts.rows);
    unsigned log_rows = zk_bit_length(counts.rows) - 1;
    if (log_rows > ZK_MAX_LOG_DOMAIN)
        return zk_fail(err, ZK_E_INPUT, "its domain has 2^%u rows, and the limit is 2^%d", log_rows,
                       ZK_MAX_LOG_DOMAIN);
    zkey->header = (zk_zkey_header){
        .wires = counts.wires, .signals = counts.signals, .rows = counts.rows, .log_rows = log_rows};
    return ZK_OK;
}

static zk_status read_header_points(zk_zkey *zkey, uint64_t *offset, zk_error *err)
{
    zk_zkey_header *header = &zkey->header;
    const struct {
        const char *name;
        void *point;
        size_t bytes;
    } points[] = {
        {"alpha1", &header->alpha1, sizeof header->alpha1},
        {"beta1", &header->beta1, sizeof header->beta1},
        {"beta2", &header->beta2, sizeof header->beta2},
        {"gamma2", &header->gamma2, sizeof header->gamma2},
        {"delta1", &header->delta1, sizeof header->delta1},
        {"delta2", &header->delta2, sizeof header->delta2},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(points); *offset += points[i++].bytes) {
        void *point = points[i].point;
        size_t bytes = points[i].bytes;
        zk_status status = zk_container_read(point, &zkey->container, HEADER, *offset, bytes, err);
        if (status != ZK_OK) return status;
        if (find_unreduced(point, bytes) < bytes || !is_on_curve(point, bytes))
            return zk_fail(err, ZK_E_INPUT, "%s is not on the curve" DAMAGED, points[i].name);
        if (memcmp(point, &(zk_bn254_g2_affine){0}, bytes) == 0)
            return zk_fail(err, ZK_E_INPUT, "%s is at infinity" DAMAGED, points[i].name);
    }
    return ZK_OK;
}

static zk_status read_header(zk_zkey *zkey, zk_error *err)
{
    uint64_t offset = 2 * PRIME_BYTES;
    zk_status status = check_curve(&zkey->container, err);
    if (status == ZK_OK) status = read_counts(zkey, &offset, err);
    if (status == ZK_OK) status = read_header_points(zkey, &offset, err);
    return status == ZK_OK ? zk_container_expect(&zkey->container, HEADER, offset, err) : status;
}

static zk_status check_sizes(zk_zkey *zkey, zk_error *err)
{
    zk_container *container = &zkey->container;
    uint32_t terms;
    zk_status status = zk_container_read(&terms, container, TERMS, 0, sizeof terms, err);
    if (status != ZK_OK) return status;
    zkey->header.terms = terms;
    status = zk_container_expect(container, TERMS, sizeof terms + terms * sizeof(zk_sparse_term), err);
    for (zk_zkey_array array = 0; status == ZK_OK && array < ZK_ZKEY_ARRAYS; array++)
        status = zk_container_expect(container, section_of[array],
                                     zk_zkey_point_count(zkey, array) * point_bytes(array), err);
    return status;
}

static zk_status examine(zk_zkey *zkey, zk_error *err)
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

/* Takes the source. */
static zk_status open_source(zk_zkey **out, zk_source source, zk_error *err)
{
    zk_zkey *zkey = calloc(1, sizeof *zkey);
    if (!zkey) {
        zk_source_close(&source);
        return zk_fail(err, ZK_E_NOMEM, "out of memory to open %s", source.name);
    }
    zkey->container.source = source;
    zk_status status = named(zkey, examine(zkey, err), err);
    if (status == ZK_OK)
        *out = zkey;
    else
        zk_zkey_close(zkey);
    return status;
}

/* The tools that read a chunked key are given the name that its parts share, which is no file. */
static bool names_chunks(const char *path)
{
    char first[PATH_MAX];
    snprintf(first, sizeof first, "%sb", path);
    return !zk_file_exists(path) && access(first, F_OK) == 0;
}

zk_status zk_zkey_open(zk_zkey **out, const char *path, zk_error *err)
{
    *out = NULL;
    zk_source source;
    zk_status status = zk_source_open(&source, path, err);
    if (status == ZK_OK) return open_source(out, source, err);
    if (!names_chunks(path)) return status;
    return zk_fail(err, ZK_E_INPUT, "%s: there is no such file, only " ZK_CHUNKED_KEY, source.name);
}

zk_status zk_zkey_open_memory(zk_zkey **out, const void *memory, uint64_t size, zk_error *err)
{
    *out = NULL;
    return open_source(out, zk_source_of_memory(memory, size, "the key"), err);
}

void zk_zkey_close(zk_zkey *zkey)
{
    if (!zkey) return;
    zk_source_close(&zkey->container.source);
    free(zkey);
}

/* Reading */

static zk_status check_range(uint64_t first, uint64_t count, uint64_t total, zk_error *err)
{
    if (first <= total && count <= total - first) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "asked for %" PRIu64 " items from %" PRIu64 ", but there are %" PRIu64,
                   count, first, total);
}

static zk_status fail_on_point(zk_zkey_array array, uint64_t index, const char *fault, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "point %" PRIu64 " of %s %s" DAMAGED, index,
                   format.section_names[section_of[array]], fault);
}

zk_status zk_zkey_read_points(void *out, const zk_zkey *zkey, zk_zkey_array array, uint64_t first,
                              uint64_t count, zk_error *err)
{
    size_t each = point_bytes(array);
    uint64_t start = zkey->container.sections[section_of[array]].offset + first * each;
    zk_status status = check_range(first, count, zk_zkey_point_count(zkey, array), err);
    for (uint64_t done = 0; status == ZK_OK && done < count * each; done += PIECE_BYTES) {
        uint8_t *piece = (uint8_t *)out + done;
        size_t bytes = zk_min(count * each - done, PIECE_BYTES);
        status = zk_source_read(piece, &zkey->container.source, start + done, bytes, err);
        size_t good = status == ZK_OK ? find_unreduced(piece, bytes) : bytes;
        if (good < bytes)
            status = fail_on_point(array, first + (done + good) / each, "has a coordinate of q or more", err);
    }
    return named(zkey, status, err);
}

static zk_status check_term(const zk_zkey_header *header, const zk_sparse_term *term, uint64_t index,
                            zk_error *err)
{
    if (term->vector > 1)
        return zk_fail(err, ZK_E_INPUT,
                       "coefficient %" PRIu64 " is for matrix %" PRIu32
                       ", but there are only 0 and 1" DAMAGED,
                       index, term->vector);
    if (term->row >= header->rows)
        return zk_fail(err, ZK_E_INPUT,
                       "coefficient %" PRIu64 " is for row %" PRIu32 ", but the domain has %" PRIu64
                       " rows" DAMAGED,
                       index, term->row, header->rows);
    if (term->column >= header->wires)
        return zk_fail(err, ZK_E_INPUT,
                       "coefficient %" PRIu64 " is for wire %" PRIu32 ", but the circuit has %" PRIu64
                       " wires" DAMAGED,
                       index, term->column, header->wires);
    if (!zk_is_reduced((const uint8_t *)term + offsetof(zk_sparse_term, factor), &zk_bn254_fr_modulus))
        return zk_fail(err, ZK_E_INPUT, "coefficient %" PRIu64 " is not below r" DAMAGED, index);
    return ZK_OK;
}

zk_status zk_zkey_read_terms(zk_sparse_term *out, const zk_zkey *zkey, uint64_t first, uint64_t count,
                             zk_error *err)
{
    uint64_t start = zkey->container.sections[TERMS].offset + sizeof(uint32_t) + first * sizeof *out;
    zk_status status = check_range(first, count, zkey->header.terms, err);
    for (uint64_t done = 0; status == ZK_OK && done < count;) {
        uint64_t end = zk_min(count, done + PIECE_BYTES / sizeof *out);
        status = zk_source_read(out + done, &zkey->container.source, start + done * sizeof *out,
                                (end - done) * sizeof *out, err);
        for (; status == ZK_OK && done < end; done++)
            status = check_term(&zkey->header, out + done, first + done, err);
    }
    return named(zkey, status, err);
}

zk_status zk_zkey_check_on_curve(const zk_zkey *zkey, zk_zkey_array array, uint64_t first, uint64_t count,
                                 zk_error *err)
{
    union {
        zk_bn254_g1_affine g1[256];
        zk_bn254_g2_affine g2[128];
    } piece;
    size_t each = point_bytes(array);
    for (uint64_t done = 0; done < count;) {
        uint64_t points = zk_min(count - done, sizeof piece / each);
        zk_status status = zk_zkey_read_points(&piece, zkey, array, first + done, points, err);
        if (status != ZK_OK) return status;
        for (uint64_t i = 0; i < points; i++, done++)
            if (!is_on_curve((const uint8_t *)&piece + i * each, each))
                return named(zkey, fail_on_point(array, first + done, "is not on the curve", err), err);
    }
    return ZK_OK;
}

zk_status zk_zkey_read_vkey(zk_groth16_vkey *out, const zk_zkey *zkey, zk_error *err)
{
    const zk_zkey_header *header = &zkey->header;
    *out = (zk_groth16_vkey){header->alpha1, header->beta2,   header->gamma2,
                             header->delta2, header->signals, NULL};
    zk_bn254_g1_affine *ic = malloc((header->signals + 1) * sizeof *ic);
    if (!ic) return zk_fail(err, ZK_E_NOMEM, "out of memory for the verifying key of %s", zk_zkey_name(zkey));
    zk_status status = zk_zkey_read_points(ic, zkey, ZK_ZKEY_IC, 0, header->signals + 1, err);
    if (status == ZK_OK)
        out->ic = ic;
    else
        free(ic);
    return status;
}
