#include "proofs/groth16/wtns.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/algebra/scalar.h"
#include "proofs/groth16/container.h"
#include "proofs/groth16/curve_names.h"

#define PIECE_VALUES 8192 /* read at once, and checked while the cache holds them */

enum { HEADER = 1, VALUES };

static const zk_container_format format = {
    .magic = "wtns",
    .newest_version = 2,
    .section_names = {[HEADER] = "header", [VALUES] = "values"},
};

struct zk_wtns {
    zk_container container; /* only its name, if it was opened from parts */
    zk_wtns_parts parts;
    zk_scalar *values; /* if held, from the budget */
    zk_budget *budget;
    bool is_drained; /* values have been taken from the stream */
};

uint64_t zk_wtns_count(const zk_wtns *wtns)
{
    return wtns->parts.wires;
}

const zk_curve *zk_wtns_curve(const zk_wtns *wtns)
{
    return wtns->parts.curve;
}

const zk_wtns_parts *zk_wtns_parts_of(const zk_wtns *wtns)
{
    return &wtns->parts;
}

const char *zk_wtns_name(const zk_wtns *wtns)
{
    return wtns->container.source.name;
}

bool zk_wtns_is_stream(const zk_wtns *wtns)
{
    return wtns->container.source.is_stream;
}

static zk_status named(const zk_wtns *wtns, zk_status status, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "%s", zk_wtns_name(wtns));
    return status;
}

static zk_status read_header(zk_wtns *wtns, zk_error *err)
{
    zk_container *container = &wtns->container;
    zk_stored_prime prime;
    zk_status status = zk_container_read_prime(&prime, container, HEADER, 0, err);
    if (status != ZK_OK) return status;
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        if (zk_prime_is(&prime, zk_field_of(zk_curve_of(id)->fr))) wtns->parts.curve = zk_curve_of(id);
    if (!wtns->parts.curve)
        return zk_fail(err, ZK_E_INPUT,
                       ZK_WTNS_OTHER_FIELD " %s, found one for %s; compile the circuit with --prime %s",
                       zk_curve_names().text, zk_prime_owner(&prime).text, zk_circom_curve_names().text);

    uint32_t count;
    uint64_t offset = sizeof(uint32_t) + sizeof(zk_scalar);
    status = zk_container_read(&count, container, HEADER, offset, sizeof count, err);
    if (status != ZK_OK) return status;
    if (count == 0) return zk_fail(err, ZK_E_INPUT, "it has no values, not even the constant 1");
    wtns->parts.wires = count;
    return zk_container_expect(container, HEADER, offset + sizeof count, err);
}

/* A stream is left at its first value. */
static zk_status examine(zk_wtns *wtns, zk_error *err)
{
    zk_container *container = &wtns->container;
    zk_status status = zk_container_start(container, &format, err);
    while (status == ZK_OK && container->sections_left > 0) {
        uint32_t id = 0;
        status = zk_container_next(&id, container, err);
        if (status == ZK_OK && id == HEADER) status = read_header(wtns, err);
        if (status != ZK_OK || id != VALUES || !zk_wtns_is_stream(wtns)) continue;
        if (wtns->parts.wires > 0) break;
        return zk_fail(err, ZK_E_INPUT,
                       "its values come before its header, so it must be a file, not a pipe");
    }
    if (status == ZK_OK && wtns->parts.wires == 0)
        status = read_header(wtns, err); /* to say that it is missing */
    wtns->parts.vectors[ZK_WTNS_WIRES] =
        (zk_extent){&container->source, container->sections[VALUES].offset, NULL};
    return status == ZK_OK
               ? zk_container_expect(container, VALUES, wtns->parts.wires * sizeof(zk_scalar), err)
               : status;
}

/* Takes the source. */
static zk_status open_source(zk_wtns **out, zk_source source, zk_error *err)
{
    zk_wtns *wtns = calloc(1, sizeof *wtns);
    if (!wtns) {
        zk_source_close(&source);
        return zk_fail(err, ZK_E_NOMEM, "out of memory to open %s", source.name);
    }
    wtns->container.source = source;
    zk_status status = named(wtns, examine(wtns, err), err);
    if (status == ZK_OK)
        *out = wtns;
    else
        zk_wtns_close(wtns);
    return status;
}

zk_status zk_wtns_open(zk_wtns **out, const char *path, zk_error *err)
{
    *out = NULL;
    zk_source source;
    zk_status status = zk_source_open(&source, path, err);
    return status == ZK_OK ? open_source(out, source, err) : status;
}

zk_status zk_wtns_open_memory(zk_wtns **out, const void *memory, uint64_t size, zk_error *err)
{
    *out = NULL;
    return open_source(out, zk_source_of_memory(memory, size, ZK_WTNS_IN_MEMORY), err);
}

zk_status zk_wtns_open_parts(zk_wtns **out, const zk_wtns_parts *parts, const char *name, zk_error *err)
{
    *out = malloc(sizeof **out);
    if (!*out) return zk_fail(err, ZK_E_NOMEM, "out of memory to open %s", name);
    **out = (zk_wtns){{.source = zk_source_of_memory(NULL, 0, name)}, .parts = *parts};
    return ZK_OK;
}

/* Wiping only what was written leaves the rest unmapped, however much a pipe's header claimed. */
static void release(zk_wtns *wtns, uint64_t written)
{
    if (!wtns->values) return;
    explicit_bzero(wtns->values, written * sizeof(zk_scalar));
    zk_budget_free(wtns->budget, wtns->values, wtns->parts.wires * sizeof(zk_scalar));
    wtns->values = NULL;
}

void zk_wtns_close(zk_wtns *wtns)
{
    if (!wtns) return;
    release(wtns, wtns->parts.wires);
    zk_source_close(&wtns->container.source);
    free(wtns);
}

zk_status zk_wtns_check_curve(const zk_wtns *wtns, const zk_curve *curve, zk_error *err)
{
    if (wtns->parts.curve == curve) return ZK_OK;
    if (!wtns->container.format)
        return zk_fail(err, ZK_E_INPUT, "%s is for %s, but the key is for %s", zk_wtns_name(wtns),
                       wtns->parts.curve->name, curve->name);
    return zk_fail(err, ZK_E_INPUT,
                   "%s: " ZK_WTNS_OTHER_FIELD
                   " %s, which is the key's curve, found one for %s; compile the circuit with --prime %s",
                   zk_wtns_name(wtns), curve->name, wtns->parts.curve->name, zk_circom_curve_name(curve));
}

zk_status zk_wtns_check_count(const zk_wtns *wtns, uint64_t wires, zk_error *err)
{
    if (wtns->parts.wires == wires) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "%s has the wrong length: %" PRIu64 " values, but the key's circuit has %" PRIu64
                   " wires; make the witness and the key from the same compiled circuit",
                   zk_wtns_name(wtns), wtns->parts.wires, wires);
}

/* Needs count > 0. 2^256 is below 6r, so a value takes at most five subtractions. */
static zk_status reduce_values(zk_scalar *values, const zk_wtns *wtns, bool starts_wires, uint64_t count,
                               zk_error *err)
{
    const zk_modulus *field = zk_field_of(wtns->parts.curve->fr);
    for (zk_scalar *value = values; value < values + count; value++)
        while (ZK_UNLIKELY(!zk_is_reduced(value, field)))
            zk_words_sub(value->word, value->word, field->p, ZK_SCALAR_WORDS);
    const bool is_montgomery = wtns->parts.is_montgomery;
    const zk_scalar one = is_montgomery ? zk_scalar_one(field) : (zk_scalar){{1}};
    if (!starts_wires || memcmp(values, &one, sizeof one) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "its first value is not the constant 1; expected %s",
                   is_montgomery ? "Montgomery form" : "plain integers, as circom writes them");
}

zk_status zk_wtns_hold(zk_wtns *wtns, zk_budget *budget, zk_error *err)
{
    if (wtns->values) return ZK_OK;
    if (wtns->is_drained) return zk_fail(err, ZK_E_MISUSE, "%s cannot be read again", zk_wtns_name(wtns));
    void *memory;
    zk_status status =
        zk_budget_alloc(&memory, budget, wtns->parts.wires * sizeof(zk_scalar), "the witness", err);
    if (status != ZK_OK) return status;
    wtns->values = memory;
    wtns->budget = budget;
    wtns->is_drained = zk_wtns_is_stream(wtns);

    uint64_t done = 0;
    while (status == ZK_OK && done < wtns->parts.wires) {
        uint64_t count = zk_min(wtns->parts.wires - done, PIECE_VALUES);
        status = zk_container_read(wtns->values + done, &wtns->container, VALUES, done * sizeof(zk_scalar),
                                   count * sizeof(zk_scalar), err);
        if (status == ZK_OK) status = reduce_values(wtns->values + done, wtns, done == 0, count, err);
        done += count;
    }
    if (status != ZK_OK) release(wtns, done);
    return named(wtns, status, err);
}

static zk_status read_piece(zk_scalar *out, zk_wtns_view view, uint64_t first, uint64_t count, zk_error *err)
{
    const zk_wtns *wtns = view.wtns;
    const zk_modulus *field = zk_field_of(wtns->parts.curve->fr);
    const zk_extent values =
        wtns->values ? (zk_extent){.memory = wtns->values} : wtns->parts.vectors[view.vector];
    zk_status status = zk_extent_read(out, values, first * sizeof *out, count * sizeof *out, err);
    if (status == ZK_OK && !wtns->values)
        status = named(wtns, reduce_values(out, wtns, view.vector == ZK_WTNS_WIRES && first == 0, count, err),
                       err);
    if (status != ZK_OK || view.is_montgomery == wtns->parts.is_montgomery) return status;
    for (zk_scalar *value = out; value < out + count; value++)
        *value = (view.is_montgomery ? zk_scalar_from_integer : zk_scalar_to_integer)(*value, field);
    return ZK_OK;
}

zk_status zk_wtns_read_view(zk_scalar *out, zk_wtns_view view, uint64_t first, uint64_t count, zk_error *err)
{
    const zk_wtns *wtns = view.wtns;
    const uint64_t length = view.vector == ZK_WTNS_WIRES ? wtns->parts.wires : wtns->parts.rows;
    if (first > length || count > length - first)
        return zk_fail(err, ZK_E_MISUSE, "asked for %" PRIu64 " values from %" PRIu64 ", but %s has %" PRIu64,
                       count, first, zk_wtns_name(wtns), length);
    if (zk_wtns_is_stream(wtns) && !wtns->values)
        return zk_fail(err, ZK_E_MISUSE, "%s is a pipe, so it must be held before it is read",
                       zk_wtns_name(wtns));
    zk_status status = ZK_OK;
    for (uint64_t done = 0; status == ZK_OK && done < count; done += PIECE_VALUES)
        status = read_piece(out + done, view, first + done, zk_min(count - done, PIECE_VALUES), err);
    return status;
}

void zk_wtns_write_header(void *out, const zk_curve *curve, uint32_t count)
{
    struct __attribute__((packed)) {
        char magic[4];
        uint32_t version, sections, header_id;
        uint64_t header_bytes;
        uint32_t prime_bytes;
        uint8_t prime[sizeof(zk_scalar)];
        uint32_t count, values_id;
        uint64_t values_bytes;
    } header = {
        .version = format.newest_version,
        .sections = 2,
        .header_id = HEADER,
        .header_bytes = sizeof header.prime_bytes + sizeof header.prime + sizeof header.count,
        .prime_bytes = sizeof header.prime,
        .count = count,
        .values_id = VALUES,
        .values_bytes = count * sizeof(zk_scalar),
    };
    _Static_assert(sizeof header == ZK_WTNS_HEADER_BYTES, "the values follow at once");
    memcpy(header.magic, format.magic, sizeof header.magic);
    memcpy(header.prime, zk_field_of(curve->fr)->p, sizeof header.prime);
    memcpy(out, &header, sizeof header);
}
