/* The zk_group_kernels of a curve y^2 = x^3 + b over ZK_F. Included by tier.h, once a group.
 *
 * A step needs slope = rise / run for every sum, and gets them all from one inversion (fractions.tmpl.h):
 * the forward pass enters the slopes, and the backward pass resolves and uses them.
 *
 * Lanes with nothing to divide (an end at infinity, or opposite points) are idle: their run counts as 1.
 * Equal x is too rare to test for in each lane. It makes the product zero, and as no finite sum has
 * changed by then, the forward pass is simply run again with the tests. */

#include "cpu_fallback/lanes/fractions.tmpl.h"

typedef struct {
    V x, y;             /* the sum; each is one tight value or product, or two added */
    F(_fraction) slope; /* between the two passes */
} F(_slot);

typedef struct {
    zk_mask infinite;                     /* the sum is at infinity, and x and y mean nothing */
    zk_mask idle, doubled, ends_infinite; /* between the two passes */
} F(_slot_state);

#define SLOTS (ZK_BANK_BYTES / sizeof(F(_slot)))

typedef struct {
    F(_slot) slot[SLOTS];
    F(_slot_state) state[SLOTS];
    bool expect_equal_x; /* the last step met it, and repeated points come in crowds */
} F(_bank);

#define POINT_BYTES (2 * sizeof(ZK_F))

/* Out of line, for the paths that are seldom taken. */
__attribute__((noinline)) static void F(_multiply_by)(V *value, const V *factor)
{
    *value = F(_mul)(*factor, *value);
}

/* x is tight. */
ZK_INLINE V F(_tangent_rise)(V x)
{
    V square = F(_sqr_loose)(x);
    return F(_add)(F(_add)(square, square), square);
}

/* Reads a slot's addends, and gives the lanes that have none. */
ZK_INLINE zk_mask F(_fetch)(V addend[2], zk_mask *negative, zk_addends addends, size_t first)
{
    zk_rows rows;
    *negative = zk_rows_of_addends(&rows, addends, first);
    return F(_gather)(addend, rows, 2);
}

/* The forward pass for a slot that needs more than a chord in every lane. It reads the addends again, so that
 * the common path can keep them in registers. Gives whether any lane had equal x. */
__attribute__((noinline)) static bool F(_enter_special)(F(_slot) * slot, F(_slot_state) * state,
                                                        F(_divisor) * product, zk_addends addends,
                                                        size_t first, bool test_x)
{
    V addend[2];
    zk_mask negative, absent = F(_fetch)(addend, &negative, addends, first);
    V x = addend[0], y = F(_settle)(F(_negate_where)(negative, addend[1]));
    zk_mask taken = state->infinite & ~absent;
    state->idle = state->infinite | absent;
    state->ends_infinite = state->infinite & absent;
    state->doubled = 0;
    slot->x = F(_select)(taken, x, slot->x);
    slot->y = F(_select)(taken, y, slot->y);
    if (state->idle == ZK_ALL_LANES) return false;

    V rise = F(_sub)(y, slot->y), run = F(_sub)(x, slot->x);
    zk_mask equal_x = test_x ? F(_equal)(x, slot->x) & ~state->idle : 0;
    if (equal_x) {
        V both_y = F(_add)(y, slot->y);
        zk_mask opposite = equal_x & F(_equal)(F(_settle)(both_y), F(_zero)());
        state->idle |= opposite;
        state->ends_infinite |= opposite;
        state->doubled = equal_x & ~opposite;
        rise = F(_select)(state->doubled, F(_tangent_rise)(x), rise);
        run = F(_select)(state->doubled, both_y, run);
    }
    if (state->idle != ZK_ALL_LANES)
        F(_enter)(&slot->slope, product, rise, F(_select)(state->idle, F(_one)(), run));
    return equal_x != 0;
}

/* Gives whether any lane had equal x, which only `test_x` can find. */
static bool F(_forward)(F(_bank) * bank, F(_divisor) * product, zk_addends addends, bool test_x)
{
    bool met_equal_x = false;
    *product = DIVISOR(_one)();
    for (size_t first = 0; first < addends.count; first += ZK_LANES) {
        F(_slot) *slot = &bank->slot[first / ZK_LANES];
        F(_slot_state) *state = &bank->state[first / ZK_LANES];
        zk_prefetch_addends(addends, first + 2 * ZK_LANES, POINT_BYTES, true);
        V addend[2];
        zk_mask negative, absent = F(_fetch)(addend, &negative, addends, first);
        if (ZK_UNLIKELY(test_x || (absent | state->infinite))) {
            met_equal_x |= F(_enter_special)(slot, state, product, addends, first, test_x);
            continue;
        }
        *state = (F(_slot_state)){0};
        V rise = F(_sub)(F(_negate_where)(negative, addend[1]), slot->y);
        F(_enter)(&slot->slope, product, rise, F(_sub)(addend[0], slot->x));
    }
    return met_equal_x;
}

/* The later stages of a slot's backward pass. Each settles all but its product, which it need not wait for.
 * The first leaves the old x less the new one in place of the run. */

ZK_INLINE void F(_find_x)(F(_slot) * slot, F(_slot_state) state)
{
    if (ZK_UNLIKELY(state.idle == ZK_ALL_LANES)) return;
    /* The other point's x is x + run on a chord, and x on a tangent. */
    if (ZK_UNLIKELY(state.doubled))
        slot->slope.denominator = F(_select)(state.doubled, F(_zero)(), slot->slope.denominator);
    V rest = F(_sub)(F(_zero)(), F(_add)(slot->x, slot->x));
    rest = F(_settle)(F(_sub)(rest, slot->slope.denominator));
    V x = F(_add)(F(_sqr_loose)(slot->slope.value), rest);
    slot->slope.denominator = F(_difference_operand)(F(_sub)(slot->x, x));
    if (ZK_UNLIKELY(state.idle)) x = F(_select)(state.idle, slot->x, x);
    slot->x = x;
}

ZK_INLINE void F(_find_y)(F(_slot) * slot, F(_slot_state) state)
{
    if (ZK_UNLIKELY(state.idle == ZK_ALL_LANES)) return;
    V rest = F(_settle)(F(_sub)(F(_zero)(), slot->y));
    V y = F(_add)(F(_mul_loose)(slot->slope.value, slot->slope.denominator), rest);
    if (ZK_UNLIKELY(state.idle)) y = F(_select)(state.idle, slot->y, y);
    slot->y = y;
}

/* Finishes a step, given the inverse of the product. Each stage waits for
 * the carries of the one before, so a turn takes them from three different slots. */
static void F(_backward)(F(_bank) * bank, F(_divisor) * inverse, size_t count, zk_addends next)
{
    const size_t slots = zk_div_ceil(count, ZK_LANES);
    for (size_t turn = 0; turn < slots + 2; turn++) {
        const size_t newest = slots - 1 - turn, middle = newest + 1, oldest = newest + 2; /* they wrap */
        if (newest < slots) {
            zk_prefetch_addends(next, newest * ZK_LANES, POINT_BYTES, false);
            F(_slot_state) *state = &bank->state[newest];
            state->infinite = state->ends_infinite;
            if (state->idle != ZK_ALL_LANES) F(_resolve)(&bank->slot[newest].slope, inverse);
        }
        if (oldest < slots) F(_find_y)(&bank->slot[oldest], bank->state[oldest]);
        if (middle < slots) F(_find_x)(&bank->slot[middle], bank->state[middle]);
    }
}

static void F(_bank_clear)(void *memory, size_t count)
{
    F(_bank) *bank = memory;
    for (size_t i = 0; i < zk_div_ceil(count, ZK_LANES); i++) {
        bank->state[i].infinite = ZK_ALL_LANES;
        ZK_IF_CHECKED(bank->slot[i].x = bank->slot[i].y = F(_zero)());
    }
    bank->expect_equal_x = false;
}

static void F(_bank_add)(void *memory, zk_addends now, zk_addends next)
{
    F(_bank) *bank = memory;
    F(_divisor) product;
    for (bool test_x = bank->expect_equal_x;; test_x = true) {
        bank->expect_equal_x = F(_forward)(bank, &product, now, test_x);
        if (DIVISOR(_invert)(&product) || test_x) break;
    }
    F(_backward)(bank, &product, now.count, next);
}

static void F(_bank_twice)(void *memory, size_t count)
{
    F(_bank) *bank = memory;
    F(_divisor) product;
    for (bool test_y = false;; test_y = true) {
        product = DIVISOR(_one)();
        for (size_t i = 0; i < zk_div_ceil(count, ZK_LANES); i++) {
            F(_slot) *slot = &bank->slot[i];
            zk_mask idle = bank->state[i].infinite;
            if (test_y) idle |= F(_equal)(slot->y, F(_zero)()); /* points of order 2 */
            bank->state[i].idle = bank->state[i].ends_infinite = idle;
            bank->state[i].doubled = ZK_ALL_LANES;
            if (idle == ZK_ALL_LANES) continue;
            V run = F(_select)(idle, F(_one)(), F(_unsigned_operand)(F(_add)(slot->y, slot->y)));
            F(_enter)(&slot->slope, &product, F(_tangent_rise)(F(_settle)(slot->x)), run);
        }
        if (DIVISOR(_invert)(&product) || test_y) break;
    }
    F(_backward)(bank, &product, count, (zk_addends){0});
}

static void F(_bank_store)(void *const *to, const void *memory, size_t count)
{
    const F(_bank) *bank = memory;
    zk_any_point discarded;
    for (size_t first = 0; first < count; first += ZK_LANES) {
        const F(_slot) *slot = &bank->slot[first / ZK_LANES];
        zk_mask infinite = bank->state[first / ZK_LANES].infinite;
        V point[2] = {F(_select)(infinite, F(_zero)(), F(_settle)(slot->x)),
                      F(_select)(infinite, F(_zero)(), F(_settle)(slot->y))};
        zk_rows rows;
        ZK_UNROLL
        for (size_t lane = 0; lane < ZK_LANES; lane++)
            rows.lane[lane] = first + lane < count ? to[first + lane] : &discarded;
        F(_scatter)(rows, point, 2);
    }
}

/* Multiplies x, and y too if asked, by a native factor. Infinity stays all zero. */
static void F(_rescale_points)(void *out, const void *in, size_t count, V factor, size_t coordinates)
{
    for (size_t first = 0; first < count; first += ZK_LANES) {
        V point[2];
        F(_gather)(point, zk_rows_of_array(in, POINT_BYTES, first, count), 2);
        for (size_t i = 0; i < coordinates; i++) {
            F(_multiply_by)(&point[i], &factor);
            point[i] = F(_reduce)(point[i]);
        }
        F(_scatter)(zk_rows_of_array(out, POINT_BYTES, first, count), point, 2);
    }
}

static void F(_points_to_native)(void *out, const void *in, size_t count)
{
    if (ZK_NATIVE_IS_PACKED) {
        memmove(out, in, count * POINT_BYTES);
        return;
    }
    for (size_t first = 0; first < count; first += ZK_LANES) {
        V point[2];
        zk_mask infinite = F(_gather)(point, zk_rows_of_array(in, POINT_BYTES, first, count), 2);
        ZK_UNROLL
        for (size_t i = 0; i < 2; i++) point[i] = F(_select)(infinite, point[i], F(_to_native)(point[i]));
        F(_scatter)(zk_rows_of_array(out, POINT_BYTES, first, count), point, 2);
    }
}

static void F(_points_to_packed)(void *out, const void *in, size_t count)
{
    F(_rescale_points)(out, in, count, F(_to_packed)(F(_one)()), 2);
}

static void F(_points_multiply_x)(void *out, const void *in, size_t count, const uint64_t *factor)
{
    F(_rescale_points)(out, in, count, F(_to_native)(F(_broadcast)(factor)), 1);
}

static const zk_group_kernels F(_kernels) = {
    .capacity = SLOTS * ZK_LANES,
    .bank_bytes = sizeof(F(_bank)),
    .clear = F(_bank_clear),
    .add = F(_bank_add),
    .twice = F(_bank_twice),
    .store = F(_bank_store),
    .to_native = F(_points_to_native),
    .to_packed = F(_points_to_packed),
    .multiply_x = F(_points_multiply_x),
};

#undef POINT_BYTES
#undef SLOTS
#undef DIVISOR
