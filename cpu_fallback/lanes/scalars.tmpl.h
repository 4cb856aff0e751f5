/* The zk_field_kernels of a scalar field. Included by tier.h, once a field. */

ZK_INLINE V F(_load)(zk_rows rows)
{
    V value;
    F(_gather)(&value, rows, 1);
    return value;
}

ZK_INLINE void F(_save)(zk_rows rows, V value)
{
    F(_scatter)(rows, &value, 1);
}

ZK_INLINE V F(_load_from)(const zk_scalar *array, size_t first, size_t count)
{
    return F(_load)(zk_rows_of_array(array, sizeof *array, first, count));
}

ZK_INLINE void F(_save_to)(zk_scalar *array, size_t first, size_t count, V value)
{
    F(_save)(zk_rows_of_array(array, sizeof *array, first, count), value);
}

static void F(_multiply)(zk_scalar *out, const zk_scalar *a, const zk_scalar *b, size_t count)
{
    for (size_t i = 0; i < count; i += ZK_LANES) {
        V product = F(_mul_packed)(F(_load_from)(a, i, count), F(_load_from)(b, i, count));
        F(_save_to)(out, i, count, F(_reduce)(product));
    }
}

static void F(_to_integers)(zk_scalar *out, const zk_scalar *in, size_t count)
{
    for (size_t i = 0; i < count; i += ZK_LANES)
        F(_save_to)(out, i, count, F(_to_integer)(F(_load_from)(in, i, count)));
}

static void F(_hash)(zk_scalar *out, const uint8_t *seed, uint64_t first, size_t count)
{
    _Static_assert(ZK_HASH_LANES % ZK_LANES == 0, "digests must fill whole vectors");
    for (size_t done = 0; done < count; done += ZK_HASH_LANES) {
        zk_wide_digest digests[ZK_HASH_LANES];
        zk_blake2b_counters(digests, seed, first + done);
        size_t wanted = zk_min(count - done, ZK_HASH_LANES);
        for (size_t i = 0; i < wanted; i += ZK_LANES) {
            V half[2];
            F(_gather)(half, zk_rows_of_array(digests, sizeof *digests, i, wanted), 2);
            F(_save_to)(out + done, i, wanted, F(_from_wide)(half[0], half[1]));
        }
    }
}

static void F(_horner)(zk_runs *runs, size_t length, zk_scalar point)
{
    F(_twiddle) x;
    F(_make_twiddles)(&x, F(_to_native)(F(_broadcast)(point.word)), 1);
    V value = F(_load_from)(runs->value, 0, ZK_LANES);
    for (size_t i = length; i-- > 0;) {
        if (runs->out[0])
            F(_save)(zk_rows_of_lines((const zk_scalar *const *)runs->out, i), F(_reduce)(F(_settle)(value)));
        V coefficient = F(_load)(zk_rows_of_lines(runs->in, i));
        value = F(_sum_operand)(F(_mul_twiddle)(value, &x), coefficient);
    }
    F(_save_to)(runs->value, 0, ZK_LANES, F(_reduce)(F(_settle)(value)));
}

static void F(_running_products)(zk_runs *runs, size_t length)
{
    V value = F(_load_from)(runs->value, 0, ZK_LANES);
    for (size_t i = 0; i < length; i++) {
        if (runs->out[0])
            F(_save)(zk_rows_of_lines((const zk_scalar *const *)runs->out, i), F(_reduce)(value));
        value = F(_mul_packed)(value, F(_load)(zk_rows_of_lines(runs->in, i)));
    }
    F(_save_to)(runs->value, 0, ZK_LANES, F(_reduce)(value));
}

/* Gives the lanes that are zero, and 1 in their place. */
ZK_INLINE zk_mask F(_load_divisor)(V *divisor, const zk_scalar *in, size_t first, size_t count)
{
    const zk_mask zeros = F(_gather)(divisor, zk_rows_of_array(in, sizeof *in, first, count), 1);
    *divisor = F(_select)(zeros, F(_one)(), *divisor);
    return zeros;
}

/* Montgomery's trick, in each lane. The products so far wait in `out`, but for the last, whose spare lanes
 * have no place there. Packed values are taken for native ones, so each inverse is twice too large by the
 * ratio of the radices. */
static void F(_invert_all)(zk_scalar *out, const zk_scalar *in, size_t count)
{
    const size_t last = (count - 1) / ZK_LANES * ZK_LANES;
    V product = F(_one)(), before, divisor;
    for (size_t i = 0;; i += ZK_LANES) {
        before = product;
        F(_load_divisor)(&divisor, in, i, count);
        product = F(_mul)(product, divisor);
        if (i == last) break;
        F(_save_to)(out, i, count, before);
    }
    F(_invert)(&product);
    for (unsigned times = 0; times < 2; times++) product = F(_to_packed)(product);
    for (size_t i = last;; i -= ZK_LANES) {
        const zk_mask zeros = F(_load_divisor)(&divisor, in, i, count);
        F(_mul_both)(product, &divisor, &before);
        product = F(_carry)(divisor);
        F(_save_to)(out, i, count, F(_select)(zeros, F(_zero)(), F(_reduce)(F(_carry)(before))));
        if (i == 0) break;
        before = F(_load_from)(out, i - ZK_LANES, count);
    }
}

#include "cpu_fallback/lanes/row_program.tmpl.h"
#include "cpu_fallback/lanes/tile.tmpl.h"

static void F(_from_integers)(zk_scalar *out, const zk_scalar *in, size_t count)
{
    zk_scalar packed_radix;
    memcpy(&packed_radix, ZK_CAT(ZK_F, _modulus).r_squared, sizeof packed_radix);
    F(_twiddle) radix;
    F(_make_twiddle_table)(&radix, &packed_radix, 1);
    for (size_t i = 0; i < count; i += ZK_LANES) {
        const V product = F(_carry)(F(_mul_twiddle)(F(_load_from)(in, i, count), &radix));
        F(_save_to)(out, i, count, F(_reduce)(product));
    }
}

static const zk_field_kernels F(_kernels) = {
    .lanes = ZK_LANES,
    .tile_row_bytes = sizeof(V),
    .twiddle_bytes = sizeof(F(_twiddle)),
    .block_rows = ZK_BLOCK_ROWS,
    .register_bytes = sizeof(F(_block)),
    .multiply = F(_multiply),
    .to_integers = F(_to_integers),
    .from_integers = F(_from_integers),
    .invert_all = F(_invert_all),
    .hash = F(_hash),
    .horner = F(_horner),
    .running_products = F(_running_products),
    .run_program = F(_run_program),
    .make_twiddles = F(_make_twiddle_table),
    .transform_tile = F(_transform_tile),
};
