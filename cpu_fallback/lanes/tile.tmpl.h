/* The transform of one zk_tile. Included by scalars.tmpl.h.
 *
 * Each lane has a line of its own, so every butterfly takes one twiddle for all lanes and nothing moves
 * between them. Multiplying before the addition and subtraction lets one twiddle serve a whole block,
 * and lets values grow by only 2p a layer, to 24p in the tallest tile: they are reduced once, on the way out.
 */

#ifndef ZK_TILE_LEAF
#define ZK_TILE_LEAF 16     /* rows that are finished layer by layer, so that butterflies overlap */
#define ZK_TILE_LOOKAHEAD 8 /* rows to prefetch ahead while loading and saving */

/* The index to move at a given turn: a ramp needs them in order, and memory prefers its own. */
ZK_INLINE size_t zk_tile_index(const zk_tile *tile, const zk_tile_side *side, size_t turn)
{
    return side->reversed && !side->ramped ? zk_reverse_bits(turn, tile->log_height) : turn;
}

ZK_INLINE zk_rows zk_tile_rows(const zk_tile *tile, const zk_tile_side *side, size_t turn)
{
    size_t place = side->reversed && side->ramped ? zk_reverse_bits(turn, tile->log_height) : turn;
    return zk_rows_of_lines((const zk_scalar *const *)tile->line, place * tile->stride);
}

/* Lines that are not contiguous lie side by side, two to a cache line. */
ZK_INLINE void zk_tile_look_ahead(const zk_tile *tile, const zk_tile_side *side, size_t turn)
{
    if (tile->stride == 1) return;
    zk_rows rows =
        zk_tile_rows(tile, side, (turn + ZK_TILE_LOOKAHEAD) & (((size_t)1 << tile->log_height) - 1));
    ZK_UNROLL
    for (size_t lane = 0; lane < ZK_LANES; lane += 2) __builtin_prefetch(rows.lane[lane]);
}

ZK_INLINE void zk_tile_prefetch_next(const zk_tile *tile, size_t first_place, size_t places)
{
    if (!tile->next_tile) return;
    size_t place_step = tile->stride == 1 ? 2 : 1, lane_step = 3 - place_step;
    for (size_t place = first_place; place < first_place + places; place += place_step)
        for (size_t lane = 0; lane < ZK_LANES; lane += lane_step)
            zk_prefetch_far(tile->line[lane] + tile->next_tile + place * tile->stride);
}
#endif

static void F(_make_twiddle_table)(void *out, const zk_scalar *in, size_t count)
{
    for (size_t i = 0; i < count; i += ZK_LANES) {
        V native = F(_to_native)(F(_load_from)(in, i, count));
        F(_make_twiddles)((F(_twiddle) *)out + i, native, zk_min(count - i, ZK_LANES));
    }
}

typedef struct {
    V factor, ratio;
} F(_ramp);

/* The factor stays within p / 8 of being reduced, so that its product with a grown value is tight. */
static void F(_ramp_start)(F(_ramp) * ramp, const zk_tile_side *side)
{
    ramp->factor = F(_reduce)(F(_to_native)(F(_load_from)(side->first, 0, ZK_LANES)));
    ramp->ratio = F(_to_native)(F(_load_from)(side->ratio, 0, ZK_LANES));
}

ZK_INLINE V F(_ramp_apply)(F(_ramp) * ramp, V value)
{
    V next = ramp->ratio;
    F(_mul_both)(ramp->factor, &next, &value);
    ramp->factor = F(_carry)(next);
    return F(_carry)(value);
}

ZK_INLINE V F(_apply_factor)(V value, const zk_tile_side *side, size_t index)
{
    return F(_carry)(F(_mul_twiddle)(value, (const F(_twiddle) *)side->factors + index));
}

static void F(_tile_load)(V *rows, const zk_tile *tile)
{
    const zk_tile_side *side = &tile->input;
    F(_ramp) ramp;
    if (side->ramped) F(_ramp_start)(&ramp, side);
    for (size_t turn = 0; turn < (size_t)1 << tile->log_height; turn++) {
        zk_tile_look_ahead(tile, side, turn);
        V value = F(_load)(zk_tile_rows(tile, side, turn));
        if (side->ramped) value = F(_ramp_apply)(&ramp, value);
        if (side->factors) value = F(_apply_factor)(value, side, turn);
        rows[zk_tile_index(tile, side, turn)] = value;
    }
}

static void F(_tile_save)(const V *rows, const zk_tile *tile)
{
    const zk_tile_side *side = &tile->output;
    F(_ramp) ramp;
    if (side->ramped) F(_ramp_start)(&ramp, side);
    for (size_t turn = 0; turn < (size_t)1 << tile->log_height; turn++) {
        zk_tile_look_ahead(tile, side, turn);
        V value = rows[zk_reverse_bits(zk_tile_index(tile, side, turn), tile->log_height)];
        value = side->ramped    ? F(_ramp_apply)(&ramp, value)
                : side->factors ? F(_apply_factor)(value, side, turn)
                                : F(_settle)(value);
        if (!tile->has_next_pass) value = F(_reduce)(value);
        F(_save)(zk_tile_rows(tile, side, turn), value);
    }
}

/* One layer's butterflies in rows first .. first + count - 1, which are whole blocks of 2 << log_half.
 * A layer's first block has the twiddle 1, and the first layer's values are still tight. */
static void F(_tile_layer)(V *rows, size_t first, size_t count, unsigned log_half, const zk_tile *tile)
{
    const F(_twiddle) *twiddles = tile->twiddles;
    const unsigned layers_done = tile->log_height - 1 - log_half;
    const bool refresh = layers_done > 0 && layers_done % ZK_LAZY_LAYERS == 0;
    size_t half = (size_t)1 << log_half, start = first;
    if (start == 0) {
        for (V *row = rows; row < rows + half; row++) {
            if (refresh) *row = F(_unsigned_operand)(*row);
            F(_butterfly)(row, row + half, layers_done ? F(_settle)(row[half]) : row[half]);
        }
        start = 2 * half;
    }
    for (; start < first + count; start += 2 * half) {
        const F(_twiddle) *twiddle = &twiddles[start >> log_half >> 1];
        for (V *row = rows + start; row < rows + start + half; row++) {
            if (refresh) *row = F(_unsigned_operand)(*row);
            F(_butterfly)(row, row + half, F(_mul_twiddle)(row[half], twiddle));
        }
    }
}

/* Depth first: each leaf is finished, with the larger blocks that start where it does, before the next. */
static void F(_transform_tile)(const zk_tile *tile, void *rows)
{
    size_t height = (size_t)1 << tile->log_height, leaf = zk_min(height, ZK_TILE_LEAF);
    F(_tile_load)(rows, tile);
    for (size_t first = 0; first < height; first += leaf) {
        for (unsigned log_half = (unsigned)__builtin_ctzll(first | height); log_half-- > 0;)
            F(_tile_layer)(rows, first, zk_max(leaf, (size_t)2 << log_half), log_half, tile);
        zk_tile_prefetch_next(tile, first, leaf);
    }
    F(_tile_save)(rows, tile);
}
