#include "proofs/groth16/gnark/key_layout.h"

#include <inttypes.h>

#include "core/algebra/scalar.h"
#include "proofs/file_kind.h"
#include "proofs/groth16/curve_names.h"

#define DUMP_MARKER UINT64_C(0xefbeadde00000000) /* 0xdeadbeef, little-endian */

const char *const zk_gnark_list_names[ZK_GROTH16_ARRAYS] = {
    [ZK_GROTH16_A] = "G1.A", [ZK_GROTH16_B1] = "G1.B", [ZK_GROTH16_B2] = "G2.B",
    [ZK_GROTH16_C] = "G1.K", [ZK_GROTH16_H] = "G1.Z",  [ZK_GROTH16_IC] = "the verifying key's K",
};

/* The domain */

static bool are_inverses(zk_scalar one, zk_scalar other, const zk_modulus *field)
{
    one = zk_scalar_from_integer(one, field);
    return zk_scalar_is_one(zk_scalar_mul(one, zk_scalar_from_integer(other, field), field), field);
}

static void refuse_start(zk_gnark_decoder *in, uint64_t start)
{
    char head[ZK_FILE_HEAD_BYTES];
    const size_t size = zk_min(in->source->size - start, sizeof head);
    in->offset = start;
    zk_gnark_take_bytes(head, in, size);
    const char *kind = zk_foreign_kind(head, size);
    zk_gnark_refuse(in, "expected gnark's Groth16 proving key, found %s",
                    kind ? kind
                         : "no domain at its start; is it the verifying key, or the constraint system?");
}

/* The file names no curve, but only in one field does the domain have its inverses. */
static void take_domain(zk_gnark_key_layout *out, zk_gnark_decoder *in)
{
    zk_groth16_header *header = &out->header;
    const uint64_t start = in->offset;
    header->rows = zk_gnark_take_u64(in);
    out->is_dump = header->rows == DUMP_MARKER;
    if (out->is_dump) header->rows = zk_gnark_take_u64(in);
    if (__builtin_popcountll(header->rows) != 1) refuse_start(in, start);
    header->log_rows = zk_bit_length(header->rows >> 1);

    enum { SIZE_INVERSE, ROOT, ROOT_INVERSE, SHIFT, SHIFT_INVERSE, NUMBERS };
    zk_scalar numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) numbers[i] = zk_gnark_take_scalar(in);
    zk_gnark_skip(in, 1, 1, "the domain");
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        if (are_inverses(numbers[SHIFT], numbers[SHIFT_INVERSE], zk_field_of(zk_curve_of(id)->fr)))
            header->curve = in->curve = zk_curve_of(id);
    if (!header->curve) {
        zk_gnark_refuse(in, "expected gnark's Groth16 proving key for %s, found %s", zk_curve_names().text,
                        are_inverses(numbers[SHIFT], numbers[SHIFT_INVERSE], zk_field_of(ZK_FIELD_BLS377_FR))
                            ? "one for BLS12-377"
                            : "one for another curve or for PLONK, or a damaged one");
        return;
    }
    if (header->log_rows > ZK_MAX_LOG_DOMAIN)
        zk_gnark_refuse(in, "its domain has 2^%u rows, and the limit is 2^%d", header->log_rows,
                        ZK_MAX_LOG_DOMAIN);

    const zk_modulus *field = zk_field_of(header->curve->fr);
    header->root = zk_scalar_from_integer(numbers[ROOT], field);
    header->shift = zk_scalar_from_integer(numbers[SHIFT], field);
    if (!zk_scalar_is_one(zk_scalar_pow(header->root, header->rows, field), field) ||
        (header->rows > 1 && zk_scalar_is_one(zk_scalar_pow(header->root, header->rows / 2, field), field)) ||
        zk_scalar_is_one(zk_scalar_pow(header->shift, header->rows, field), field))
        zk_gnark_refuse(in, "its domain has a wrong generator" ZK_GROTH16_DAMAGED);
}

/* Points */

static void take_list(zk_gnark_list *list, const zk_gnark_key_layout *layout, zk_gnark_decoder *in,
                      zk_group_id group, const char *name)
{
    if (layout->is_dump)
        zk_gnark_take_bytes(&list->count, in, sizeof list->count);
    else
        list->count = zk_gnark_take_u32(in);
    list->offset =
        zk_gnark_skip(in, list->count, zk_gnark_point_bytes(zk_gnark_encoding_of(in, group)), name);
}

static void take_array(zk_gnark_key_layout *out, zk_gnark_decoder *in, zk_groth16_array array)
{
    take_list(&out->lists[array], out, in, zk_groth16_group(in->curve, array), zk_gnark_list_names[array]);
}

static void take_arrays_of_g1(zk_gnark_key_layout *out, zk_gnark_decoder *in)
{
    static const zk_groth16_array order[] = {ZK_GROTH16_A, ZK_GROTH16_B1, ZK_GROTH16_H, ZK_GROTH16_C};
    for (size_t i = 0; i < ZK_COUNT_OF(order); i++) take_array(out, in, order[i]);
}

static void take_wires(zk_gnark_key_layout *out, zk_gnark_decoder *in)
{
    const uint64_t wires = out->header.wires = zk_gnark_take_u64(in);
    if (wires == 0 || wires > UINT32_MAX)
        zk_gnark_refuse(in, "it has %" PRIu64 " wires" ZK_GROTH16_DAMAGED, wires);
    zk_gnark_skip(in, 2, sizeof(uint64_t), "the counts of infinities");
    out->infinities[0] = zk_gnark_skip(in, wires, 1, "InfinityA");
    out->infinities[1] = zk_gnark_skip(in, wires, 1, "InfinityB");
    out->header.commitments = zk_gnark_take_u32(in);
    if (out->header.commitments > ZK_GNARK_MAX_COMMITMENTS)
        zk_gnark_refuse(in, "it has %" PRIu64 " commitments, and the limit is %d", out->header.commitments,
                        ZK_GNARK_MAX_COMMITMENTS);
}

/* A dump has the same parts as the other forms, but all its lists at the end. */
void zk_gnark_take_key_layout(zk_gnark_key_layout *out, zk_gnark_decoder *in)
{
    *out = (zk_gnark_key_layout){.header.is_gnark = true};
    take_domain(out, in);
    if (!zk_gnark_is_sound(in)) return;
    zk_groth16_header *header = &out->header;
    const zk_curve *curve = header->curve;
    if (!out->is_dump) zk_gnark_detect_compression(in);
    out->is_compressed = in->is_compressed;

    zk_gnark_take_point(&header->alpha1, in, curve->g1, "alpha");
    zk_gnark_take_point(&header->beta1, in, curve->g1, "beta in G1");
    zk_gnark_take_point(&header->delta1, in, curve->g1, "delta in G1");
    if (!out->is_dump) take_arrays_of_g1(out, in);
    zk_gnark_take_point(&header->beta2, in, curve->g2, "beta in G2");
    zk_gnark_take_point(&header->delta2, in, curve->g2, "delta in G2");
    if (!out->is_dump) take_array(out, in, ZK_GROTH16_B2);
    take_wires(out, in);
    if (out->is_dump) take_arrays_of_g1(out, in);
    if (out->is_dump) take_array(out, in, ZK_GROTH16_B2);

    for (uint64_t i = 0; i < 2 * header->commitments && zk_gnark_is_sound(in); i++) {
        take_list(&out->bases[i], out, in, curve->g1, "a commitment's basis");
        if (i % 2 == 1 && out->bases[i].count != out->bases[i - 1].count)
            zk_gnark_refuse(in, "a commitment's two bases differ in length" ZK_GROTH16_DAMAGED);
    }
    zk_gnark_expect_end(in);
}
