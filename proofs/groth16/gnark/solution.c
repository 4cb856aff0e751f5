#include "proofs/groth16/gnark/solution.h"

#include <inttypes.h>

#include "core/algebra/scalar.h"
#include "core/sys/text.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/gnark/decoder.h"

#define VERSION 1

typedef struct {
    char magic[sizeof ZK_GNARK_SOLUTION_MAGIC - 1];
    uint32_t version, curve, wires, rows, commitments, reserved;
} file_head;

static const zk_curve_id curve_of_number[] = {ZK_CURVE_BN254, ZK_CURVE_BLS381}; /* from 1 */

static void check_magic(zk_gnark_decoder *in)
{
    char start[ZK_FILE_HEAD_BYTES];
    const size_t size = zk_min(in->source->size, sizeof start);
    zk_gnark_take_bytes(start, in, size);
    in->offset = 0;
    if (size > 0 && !zk_starts_with(start, size, ZK_GNARK_SOLUTION_MAGIC)) {
        const char *kind = zk_foreign_kind(start, size);
        zk_gnark_refuse(in, "expected a solved witness of gnark's, which zkrig's Go package writes, found %s",
                        kind ? kind : "another kind of file; gnark's own witness has only the inputs");
    }
    explicit_bzero(start, sizeof start);
}

static void take_head(zk_wtns_parts *out, zk_gnark_decoder *in)
{
    file_head head;
    zk_gnark_take_bytes(&head, in, sizeof head);
    if (head.version != VERSION || head.reserved != 0)
        zk_gnark_refuse(in, "it has version %" PRIu32 ", expected %d: upgrade zkrig", head.version, VERSION);
    if (head.curve - 1 >= ZK_COUNT_OF(curve_of_number))
        zk_gnark_refuse(in, "its curve is number %" PRIu32 ", expected 1 (BN254) or 2 (BLS12-381)",
                        head.curve);
    if (head.wires == 0) zk_gnark_refuse(in, "it has no values, not even the constant 1");
    if (head.commitments > ZK_GNARK_MAX_COMMITMENTS)
        zk_gnark_refuse(in, "it has %" PRIu32 " commitments, and the limit is %d", head.commitments,
                        ZK_GNARK_MAX_COMMITMENTS);
    if (!zk_gnark_is_sound(in)) return;
    *out = (zk_wtns_parts){zk_curve_of(curve_of_number[head.curve - 1]), .wires = head.wires,
                           .rows = head.rows, .is_montgomery = true, .commitment_count = head.commitments};
}

static void take_commitments(zk_gnark_solution *out, zk_gnark_decoder *in)
{
    zk_wtns_parts *parts = &out->parts;
    zk_gnark_commitments *commitments = &out->commitments;
    const zk_modulus *field = zk_field_of(parts->curve->fr);
    *commitments = (zk_gnark_commitments){.count = parts->commitment_count};
    for (uint32_t i = 0; i < commitments->count; i++)
        zk_gnark_take_bytes(&commitments->points[i], in, zk_g1_bytes(parts->curve));
    zk_gnark_take_bytes(&commitments->knowledge, in, zk_g1_bytes(parts->curve));
    if (!parts->curve->g1_ops.on_curve(&commitments->knowledge))
        zk_gnark_refuse(in, "the commitments' proof of knowledge is not on the curve");
    zk_gnark_take_bytes(out->hashes, in, commitments->count * sizeof *out->hashes);
    for (zk_scalar *hash = out->hashes; hash < out->hashes + commitments->count; hash++)
        *hash = zk_scalar_mul((zk_scalar){{1}}, *hash, field); /* which reduces any */
    parts->commitments = commitments->points;
    parts->hashes = out->hashes;
}

static void take_vectors(zk_wtns_parts *out, zk_gnark_decoder *in)
{
    static const char *const names[ZK_WTNS_VECTORS] = {"W", "A", "B"};
    for (zk_wtns_vector vector = 0; vector < ZK_WTNS_VECTORS; vector++) {
        const uint64_t count = vector == ZK_WTNS_WIRES ? out->wires : out->rows;
        out->vectors[vector] =
            (zk_extent){in->source, zk_gnark_skip(in, count, sizeof(zk_scalar), names[vector]), NULL};
    }
    zk_gnark_expect_end(in);
}

zk_status zk_gnark_solution_read(zk_gnark_solution *out, bool is_statement, zk_error *err)
{
    zk_gnark_decoder in = {.source = &out->source};
    out->parts = (zk_wtns_parts){0};
    if (out->source.is_stream) zk_gnark_refuse(&in, "expected a file, found a pipe or a device");
    check_magic(&in);
    take_head(&out->parts, &in);
    if (out->parts.curve) take_commitments(out, &in);
    if (is_statement)
        out->parts.vectors[ZK_WTNS_WIRES] = (zk_extent){in.source, in.offset, NULL};
    else
        take_vectors(&out->parts, &in);
    if (!zk_gnark_is_sound(&in)) zk_error_context(&in.error, "%s", out->source.name);
    return zk_gnark_outcome(&in, err);
}
