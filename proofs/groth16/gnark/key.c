#include "proofs/groth16/gnark/key.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/groth16/gnark/key_layout.h"
#include "proofs/groth16/gnark/omissions.h"
#include "proofs/groth16/key_format.h"

#define VERSION 1

enum { FROM_A, FROM_B, FROM_K, OMISSIONS };

typedef struct {
    zk_groth16_key common;
    zk_source source;
    zk_gnark_key_layout layout;
    zk_gnark_omissions omissions[OMISSIONS];
    zk_gnark_vkey vkey;
    uint8_t *vkey_bytes;
    size_t vkey_size;
} gnark_key;

static const gnark_key *own(const zk_groth16_key *key)
{
    return (const gnark_key *)key;
}

/* Reading */

/* Decodes from the last point down, since each then takes at least the room that it was read into. */
static zk_status read_list(uint8_t *out, const gnark_key *key, zk_gnark_list list, zk_group_id group,
                           const char *name, uint64_t first, uint64_t count, zk_error *err)
{
    const zk_gnark_encoding encoding = {key->common.header.curve, group, key->layout.is_compressed};
    const size_t stored = zk_gnark_point_bytes(encoding), each = zk_group_of(group)->point_bytes;
    const zk_status status =
        zk_source_read(out, &key->source, list.offset + first * stored, count * stored, err);
    if (status != ZK_OK || key->layout.is_dump) return status;
    for (uint64_t i = count; i-- > 0;) {
        const char *fault = zk_gnark_decode_point(out + i * each, encoding, out + i * stored);
        if (fault)
            return zk_fail(err, ZK_E_INPUT, "point %" PRIu64 " of %s %s" ZK_GROTH16_DAMAGED, first + i, name,
                           fault);
    }
    return ZK_OK;
}

/* Moves `listed` points up to their wires, and puts infinity between them. */
static void spread(uint8_t *points, size_t each, uint64_t listed, const zk_gnark_omissions *omissions,
                   uint64_t first_wire, uint64_t count)
{
    while (count > listed) {
        uint8_t *place = points + --count * each;
        if (zk_gnark_is_omitted(omissions, first_wire + count))
            memset(place, 0, each);
        else
            memcpy(place, points + --listed * each, each);
    }
}

static zk_status read_points(void *out, const zk_groth16_key *common, zk_groth16_array array, uint64_t first,
                             uint64_t count, zk_error *err)
{
    const gnark_key *key = own(common);
    const zk_group_id group = zk_groth16_group(common->header.curve, array);
    const size_t each = zk_group_of(group)->point_bytes;
    if (array == ZK_GROTH16_IC) {
        memcpy(out, (const uint8_t *)key->vkey.groth16.ic + first * each, count * each);
        return ZK_OK;
    }
    const zk_gnark_list list = key->layout.lists[array];
    const char *name = zk_gnark_list_names[array];
    if (array == ZK_GROTH16_H) { /* the quotient's last coefficient is 0, and has no point */
        const uint64_t listed = zk_min(count, list.count - first);
        memset((uint8_t *)out + listed * each, 0, (count - listed) * each);
        return read_list(out, key, list, group, name, first, listed, err);
    }
    const zk_gnark_omissions *omissions = &key->omissions[array == ZK_GROTH16_A   ? FROM_A
                                                          : array == ZK_GROTH16_C ? FROM_K
                                                                                  : FROM_B];
    const uint64_t wire = first + (array == ZK_GROTH16_C ? common->header.signals + 1 : 0),
                   before = zk_gnark_listed_before(omissions, wire),
                   listed = zk_gnark_listed_before(omissions, wire + count) - before;
    const zk_status status = read_list(out, key, list, group, name, before, listed, err);
    if (status == ZK_OK) spread(out, each, listed, omissions, wire, count);
    return status;
}

uint64_t zk_gnark_key_basis_count(const zk_groth16_key *key, size_t basis)
{
    return own(key)->layout.bases[basis].count;
}

zk_status zk_gnark_key_read_basis(void *out, const zk_groth16_key *key, size_t basis, uint64_t first,
                                  uint64_t count, zk_error *err)
{
    const zk_status status = read_list(out, own(key), own(key)->layout.bases[basis], key->header.curve->g1,
                                       "a commitment's basis", first, count, err);
    if (status != ZK_OK) zk_error_context(err, "%s", key->name);
    return status;
}

const zk_gnark_vkey *zk_gnark_key_vkey(const zk_groth16_key *key)
{
    return &own(key)->vkey;
}

const uint8_t *zk_gnark_key_vkey_bytes(size_t *size, const zk_groth16_key *key)
{
    *size = own(key)->vkey_size;
    return own(key)->vkey_bytes;
}

/* Opening */

/* What gnark's own file lacks, wherever it comes from. */
typedef struct {
    zk_extent vkey, committed_wires;
    uint64_t vkey_size, committed_wire_count;
} extras_place;

static extras_place take_preamble(zk_gnark_decoder *in)
{
    struct {
        char magic[sizeof ZK_GNARK_KEY_MAGIC - 1];
        uint32_t version, vkey_size, committed_wire_count;
    } head;
    zk_gnark_take_bytes(&head, in, sizeof head);
    if (memcmp(head.magic, ZK_GNARK_KEY_MAGIC, sizeof head.magic) != 0)
        zk_gnark_refuse(in, "expected a gnark key for a pool, which starts with \"" ZK_GNARK_KEY_MAGIC "\"");
    if (head.version != VERSION)
        zk_gnark_refuse(in, "it has version %" PRIu32 ", expected %d: upgrade zkrig", head.version, VERSION);
    const uint64_t vkey = zk_gnark_skip(in, head.vkey_size, 1, "the verifying key"),
                   wires =
                       zk_gnark_skip(in, head.committed_wire_count, sizeof(uint32_t), "the committed wires");
    return (extras_place){
        {in->source, vkey, NULL}, {in->source, wires, NULL}, head.vkey_size, head.committed_wire_count};
}

static zk_status read_vkey(gnark_key *key, const extras_place *extras, size_t most_bytes, zk_error *err)
{
    if (extras->vkey_size > most_bytes)
        return zk_fail(err, ZK_E_INPUT, "its verifying key has %s, and the limit is %s",
                       zk_bytes_text(extras->vkey_size).text, zk_bytes_text(most_bytes).text);
    key->vkey_size = extras->vkey_size;
    key->vkey_bytes = malloc(zk_max(key->vkey_size, 1));
    if (!key->vkey_bytes) return zk_fail(err, ZK_E_NOMEM, "out of memory for the verifying key");
    zk_status status = zk_extent_read(key->vkey_bytes, extras->vkey, 0, key->vkey_size, err);
    if (status == ZK_OK) status = zk_gnark_vkey_read(&key->vkey, key->vkey_bytes, key->vkey_size, err);
    if (status == ZK_E_INPUT) zk_error_context(err, "its verifying key");
    return status;
}

static zk_status join_vkey(zk_groth16_header *header, const zk_gnark_vkey *vkey, zk_error *err)
{
    const zk_groth16_vkey *points = &vkey->groth16;
    if (points->curve != header->curve)
        return zk_fail(err, ZK_E_INPUT, "the proving key is for %s, but the verifying key for %s",
                       header->curve->name, points->curve->name);
    if (memcmp(&points->alpha1, &header->alpha1, sizeof header->alpha1) != 0 ||
        memcmp(&points->beta2, &header->beta2, sizeof header->beta2) != 0 ||
        memcmp(&points->delta2, &header->delta2, sizeof header->delta2) != 0 ||
        vkey->commitment_count != header->commitments || points->signal_count >= header->wires)
        return zk_fail(err, ZK_E_INPUT,
                       "the proving key and the verifying key do not belong together: give the two that one "
                       "setup made");
    header->gamma2 = points->gamma2;
    header->signals = vkey->input_count;
    return ZK_OK;
}

static zk_status read_infinities(zk_gnark_omissions *out, const zk_source *source, uint64_t offset,
                                 zk_error *err)
{
    uint8_t flags[1 << 14];
    for (uint64_t first = 0; first < out->wires; first += sizeof flags) {
        const uint64_t count = zk_min(sizeof flags, out->wires - first);
        const zk_status status = zk_source_read(flags, source, offset + first, count, err);
        if (status != ZK_OK) return status;
        for (uint64_t i = 0; i < count; i++)
            if (flags[i]) zk_gnark_omit(out, first + i);
    }
    return ZK_OK;
}

/* K has no point for a public wire either. */
static zk_status read_committed(zk_gnark_omissions *out, uint64_t signals, const extras_place *extras,
                                zk_error *err)
{
    for (uint64_t wire = 0; wire <= signals; wire++) zk_gnark_omit(out, wire);
    uint32_t wires[1 << 12];
    uint64_t last = signals;
    for (uint64_t first = 0; first < extras->committed_wire_count; first += ZK_COUNT_OF(wires)) {
        const uint64_t count = zk_min(ZK_COUNT_OF(wires), extras->committed_wire_count - first);
        const zk_status status =
            zk_extent_read(wires, extras->committed_wires, first * sizeof *wires, count * sizeof *wires, err);
        if (status != ZK_OK) return status;
        for (uint64_t i = 0; i < count; last = wires[i++]) {
            if (wires[i] <= last || wires[i] >= out->wires)
                return zk_fail(err, ZK_E_INPUT,
                               "committed wire %" PRIu64 " is %" PRIu32 ", expected one above %" PRIu64
                               " and below %" PRIu64 ": list this circuit's, in ascending order",
                               first + i, wires[i], last, out->wires);
            zk_gnark_omit(out, wires[i]);
        }
    }
    return ZK_OK;
}

static zk_status check_lengths(const gnark_key *key, uint64_t committed, zk_error *err)
{
    const zk_groth16_header *header = &key->common.header;
    const uint64_t of_b = zk_gnark_listed_before(&key->omissions[FROM_B], header->wires),
                   expected[] = {
                       [ZK_GROTH16_A] = zk_gnark_listed_before(&key->omissions[FROM_A], header->wires),
                       [ZK_GROTH16_B1] = of_b,
                       [ZK_GROTH16_B2] = of_b,
                       [ZK_GROTH16_C] = zk_gnark_listed_before(&key->omissions[FROM_K], header->wires),
                       [ZK_GROTH16_H] = header->rows - 1};
    for (zk_groth16_array array = 0; array < ZK_COUNT_OF(expected); array++) {
        const uint64_t count = key->layout.lists[array].count;
        if (count == expected[array]) continue;
        if (array != ZK_GROTH16_C)
            return zk_fail(err, ZK_E_INPUT, "%s has %" PRIu64 " points, expected %" PRIu64 ZK_GROTH16_DAMAGED,
                           zk_gnark_list_names[array], count, expected[array]);
        return zk_fail(err, ZK_E_INPUT,
                       "G1.K has %" PRIu64 " points, but with %" PRIu64 " committed wires it needs %" PRIu64
                       ": take those from the constraint system that the key was made for",
                       count, committed, expected[array]);
    }
    return ZK_OK;
}

static zk_status read_omissions(gnark_key *key, const extras_place *extras, zk_error *err)
{
    zk_groth16_header *header = &key->common.header;
    header->held_bytes = OMISSIONS * zk_gnark_omissions_bytes(header->wires) + 3 * key->vkey_size;
    zk_status status = ZK_OK;
    for (size_t i = 0; i < OMISSIONS && status == ZK_OK; i++) {
        zk_gnark_omissions *omissions = &key->omissions[i];
        status = zk_gnark_omissions_init(omissions, header->wires, err);
        if (status == ZK_OK)
            status = i == FROM_K ? read_committed(omissions, header->signals, extras, err)
                                 : read_infinities(omissions, &key->source, key->layout.infinities[i], err);
        if (status == ZK_OK) zk_gnark_omissions_index(omissions);
    }
    return status == ZK_OK ? check_lengths(key, extras->committed_wire_count, err) : status;
}

static zk_status examine(gnark_key *key, const zk_gnark_key_extras *given, size_t most_vkey_bytes,
                         zk_error *err)
{
    if (key->source.is_stream)
        return zk_fail(err, ZK_E_INPUT, "expected a proving key's file, found a pipe or a device");
    zk_gnark_decoder in = {.source = &key->source};
    const extras_place extras = given ? (extras_place){{.memory = given->vkey},
                                                       {.memory = given->committed_wires},
                                                       given->vkey_size,
                                                       given->committed_wire_count}
                                      : take_preamble(&in);
    zk_gnark_take_key_layout(&key->layout, &in);
    key->common.header = key->layout.header;
    zk_status status = zk_gnark_outcome(&in, err);
    if (status == ZK_OK) status = read_vkey(key, &extras, most_vkey_bytes, err);
    if (status == ZK_OK) status = join_vkey(&key->common.header, &key->vkey, err);
    return status == ZK_OK ? read_omissions(key, &extras, err) : status;
}

static void close_key(zk_groth16_key *common)
{
    gnark_key *key = (gnark_key *)common;
    for (size_t i = 0; i < OMISSIONS; i++) zk_gnark_omissions_free(&key->omissions[i]);
    zk_gnark_vkey_free(&key->vkey);
    free(key->vkey_bytes);
    zk_source_close(&key->source);
    free(key);
}

static zk_status open_source(zk_groth16_key **out, zk_source source, const zk_gnark_key_extras *extras,
                             size_t most_vkey_bytes, zk_error *err)
{
    static const zk_groth16_key_format format = {zk_gnark_list_names, read_points, .close = close_key};
    *out = NULL;
    gnark_key *key = calloc(1, sizeof *key);
    if (!key) {
        zk_source_close(&source);
        return zk_fail(err, ZK_E_NOMEM, "out of memory to open %s", source.name);
    }
    key->source = source;
    key->common = (zk_groth16_key){&format, .name = key->source.name};
    const zk_status status = examine(key, extras, most_vkey_bytes, err);
    if (status == ZK_OK) {
        *out = &key->common;
    } else {
        zk_error_context(err, "%s", source.name);
        close_key(&key->common);
    }
    return status;
}

zk_status zk_gnark_key_open(zk_groth16_key **out, zk_source source, const zk_gnark_key_extras *extras,
                            zk_error *err)
{
    return open_source(out, source, extras, ZK_GNARK_MAX_VKEY_BYTES, err);
}

zk_status zk_gnark_key_open_file(zk_groth16_key **out, const char *path, size_t most_vkey_bytes,
                                 zk_error *err)
{
    *out = NULL;
    zk_source source;
    const zk_status status = zk_source_open(&source, path, err);
    return status == ZK_OK ? open_source(out, source, NULL, most_vkey_bytes, err) : status;
}
