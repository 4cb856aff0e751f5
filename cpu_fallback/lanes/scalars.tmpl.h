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
        V product = F(_mul)(F(_to_native)(F(_load_from)(a, i, count)), F(_load_from)(b, i, count));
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

static void F(_horner)(zk_horner_runs *runs, size_t length, zk_scalar point)
{
    V x = F(_to_native)(F(_broadcast)(point.word)), value = F(_load_from)(runs->value, 0, ZK_LANES);
    for (size_t i = length; i-- > 0;) {
        if (runs->quotient[0])
            F(_save)(zk_rows_of_lines((const zk_scalar *const *)runs->quotient, i), F(_reduce)(value));
        V coefficient = F(_load)(zk_rows_of_lines(runs->coefficients, i));
        value = F(_settle)(F(_add)(F(_mul_loose)(x, value), coefficient));
    }
    F(_save_to)(runs->value, 0, ZK_LANES, F(_reduce)(value));
}

#include "cpu_fallback/lanes/tile.tmpl.h"

static const zk_field_kernels F(_kernels) = {
    .lanes = ZK_LANES,
    .tile_row_bytes = sizeof(V),
    .twiddle_bytes = sizeof(F(_twiddle)),
    .multiply = F(_multiply),
    .to_integers = F(_to_integers),
    .hash = F(_hash),
    .horner = F(_horner),
    .make_twiddles = F(_make_twiddle_table),
    .transform_tile = F(_transform_tile),
};
