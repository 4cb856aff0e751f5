#include <inttypes.h>
#include <stdlib.h>

#include "proofs/groth16/key_format.h"

#define PIECE_BYTES (256 << 10) /* read at once, and checked while the cache holds them */

void zk_groth16_key_close(zk_groth16_key *key)
{
    if (key) key->format->close(key);
}

const zk_groth16_header *zk_groth16_header_of(const zk_groth16_key *key)
{
    return &key->header;
}

const char *zk_groth16_key_name(const zk_groth16_key *key)
{
    return key->name;
}

bool zk_groth16_key_is_forgeable(const zk_groth16_key *key)
{
    return zk_groth16_is_forgeable(key->header.curve, &key->header.beta2, &key->header.gamma2,
                                   &key->header.delta2);
}

uint64_t zk_groth16_key_point_count(const zk_groth16_key *key, zk_groth16_array array)
{
    const zk_groth16_header *header = &key->header;
    if (array == ZK_GROTH16_C) return header->wires - header->signals - 1;
    if (array == ZK_GROTH16_H) return header->rows;
    return array == ZK_GROTH16_IC ? header->signals + header->commitments + 1 : header->wires;
}

static zk_status named(const zk_groth16_key *key, zk_status status, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "%s", zk_groth16_key_name(key));
    return status;
}

static zk_status check_range(uint64_t first, uint64_t count, uint64_t total, zk_error *err)
{
    if (first <= total && count <= total - first) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "asked for %" PRIu64 " items from %" PRIu64 ", but there are %" PRIu64,
                   count, first, total);
}

static zk_status fail_on_point(const zk_groth16_key *key, zk_groth16_array array, uint64_t index,
                               const char *fault, zk_error *err)
{
    return zk_fail(err, ZK_E_INPUT, "point %" PRIu64 " of %s %s" ZK_GROTH16_DAMAGED, index,
                   key->format->array_names[array], fault);
}

zk_status zk_groth16_key_read_points(void *out, const zk_groth16_key *key, zk_groth16_array array,
                                     uint64_t first, uint64_t count, zk_error *err)
{
    const zk_curve *curve = key->header.curve;
    const size_t each = zk_groth16_point_bytes(curve, array), coordinates = each / zk_fq_bytes(curve);
    zk_status status = check_range(first, count, zk_groth16_key_point_count(key, array), err);
    for (uint64_t done = 0, length; status == ZK_OK && done < count; done += length) {
        void *piece = (uint8_t *)out + done * each;
        length = zk_min(count - done, PIECE_BYTES / each);
        status = key->format->read_points(piece, key, array, first + done, length, err);
        const uint64_t good =
            status == ZK_OK ? zk_count_reduced(curve, piece, length * coordinates) / coordinates : length;
        if (good < length)
            status = fail_on_point(key, array, first + done + good, "has a coordinate of q or more", err);
    }
    return named(key, status, err);
}

zk_status zk_groth16_key_read_terms(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first,
                                    uint64_t count, zk_error *err)
{
    zk_status status = check_range(first, count, key->header.terms, err);
    for (uint64_t done = 0, length; status == ZK_OK && done < count; done += length) {
        length = zk_min(count - done, PIECE_BYTES / sizeof *out);
        status = key->format->read_terms(out + done, key, first + done, length, err);
    }
    return named(key, status, err);
}

zk_status zk_groth16_key_check_on_curve(const zk_groth16_key *key, zk_groth16_array array, uint64_t first,
                                        uint64_t count, zk_error *err)
{
    const zk_curve *curve = key->header.curve;
    const zk_curve_ops *ops = array == ZK_GROTH16_B2 ? &curve->g2_ops : &curve->g1_ops;
    const size_t each = zk_groth16_point_bytes(curve, array);
    uint64_t piece[2048];
    for (uint64_t done = 0; done < count;) {
        uint64_t points = zk_min(count - done, sizeof piece / each);
        zk_status status = zk_groth16_key_read_points(piece, key, array, first + done, points, err);
        if (status != ZK_OK) return status;
        for (uint64_t i = 0; i < points; i++, done++)
            if (!ops->on_curve((const uint8_t *)piece + i * each))
                return named(key, fail_on_point(key, array, first + done, "is not on the curve", err), err);
    }
    return ZK_OK;
}

zk_status zk_groth16_key_read_vkey(zk_groth16_vkey *out, const zk_groth16_key *key, zk_error *err)
{
    const zk_groth16_header *header = &key->header;
    const uint64_t count = zk_groth16_key_point_count(key, ZK_GROTH16_IC);
    *out = (zk_groth16_vkey){header->curve,  header->alpha1, header->beta2, header->gamma2,
                             header->delta2, count - 1,      NULL};
    void *ic = malloc(count * zk_g1_bytes(header->curve));
    if (!ic)
        return zk_fail(err, ZK_E_NOMEM, "out of memory for the verifying key of %s",
                       zk_groth16_key_name(key));
    zk_status status = zk_groth16_key_read_points(ic, key, ZK_GROTH16_IC, 0, count, err);
    if (status == ZK_OK)
        out->ic = ic;
    else
        free(ic);
    return status;
}
