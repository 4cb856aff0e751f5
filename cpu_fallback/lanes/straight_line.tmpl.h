/* A straight-line program (core/algebra/straight_line.h), with one job in each lane. Included by tier.h.
 *
 * Slots hold tight plain integers. A product of two is short of a factor R, the tier's radix, which a twiddle
 * puts back. What is not field arithmetic is done a lane at a time. */

_Static_assert(ZK_LANES <= ZK_LINE_MAX_LANES, "a pass has a job for each lane");

static void F(_unpack)(zk_scalar *values, const V *a)
{
    F(_save_to)(values, 0, ZK_LANES, F(_reduce)(*a));
}

static __attribute__((noinline)) void F(_scale)(V *out, const V *a, const F(_twiddle) * factor)
{
    *out = F(_carry)(F(_mul_twiddle)(*a, factor));
}

static __attribute__((noinline)) void F(_montgomery)(V *out, const V *a, const V *b)
{
    *out = a == b ? F(_carry)(F(_sqr_loose)(*a)) : F(_mul)(*a, *b);
}

static zk_mask F(_zero_lanes)(const V *a)
{
    return F(_equal)(*a, F(_zero)());
}

static void F(_take_bit)(V *out, const V *a, uint32_t bit)
{
    zk_scalar values[ZK_LANES];
    F(_unpack)(values, a);
    unsigned set = 0;
    for (unsigned lane = 0; lane < ZK_LANES; lane++)
        set |= (unsigned)zk_words_bits(values[lane].word, ZK_SCALAR_WORDS, bit, 1) << lane;
    *out = F(_select)((zk_mask)set, F(_broadcast)((zk_scalar){{1}}.word), F(_zero)());
}

/* Gives the lanes that are refused. */
static zk_mask F(_call)(V *out, const zk_straight_line *program, uint32_t number, const V *a, const V *b)
{
    zk_scalar left[ZK_LANES], right[ZK_LANES];
    F(_unpack)(left, a);
    F(_unpack)(right, b);
    const zk_modulus *field = zk_field_of(program->field);
    unsigned refused = 0;
    for (unsigned lane = 0; lane < ZK_LANES; lane++)
        refused |= (unsigned)!program->call(&left[lane], number, &left[lane], &right[lane], field) << lane;
    *out = F(_load_from)(left, 0, ZK_LANES);
    return (zk_mask)refused;
}

/* A constant is spread over `room`. */
ZK_INLINE const V *F(_fetch)(V *room, const V *slots, const zk_straight_line *program, uint32_t operand)
{
    if (operand % 2 == 0) return slots + operand / 2;
    *room = F(_broadcast)(program->constants[operand / 2].word);
    return room;
}

/* Gives R / b for the divisor of each step, or 0 for 0. All steps and lanes share one inversion, which takes
 * a plain b for a native value, and so gives R^2 / b. */
static void F(_invert_divisors)(V *out, const zk_line_step *steps, size_t count, const V *slots,
                                const zk_straight_line *program)
{
    V product = F(_one)(), divisors[ZK_LINE_MAX_DIVISIONS], room;
    for (size_t i = 0; i < count; i++) {
        const V *b = F(_fetch)(&room, slots, program, steps[i].b);
        const zk_mask by_zero = F(_zero_lanes)(b);
        divisors[i] = F(_select)(by_zero, F(_one)(), *b);
        out[i] = F(_select)(by_zero, F(_zero)(), product);
        F(_montgomery)(&product, &product, &divisors[i]);
    }
    F(_invert)(&product);
    room = F(_broadcast)((zk_scalar){{1}}.word);
    F(_montgomery)(&product, &product, &room);
    for (size_t i = count; i-- > 0;) {
        F(_montgomery)(&out[i], &out[i], &product);
        if (i > 0) F(_montgomery)(&product, &product, &divisors[i]);
    }
}

static void F(_advance)(zk_line_pass *pass, const zk_straight_line *program, uint32_t end)
{
    F(_twiddle) radix;
    F(_make_twiddles)(&radix, F(_to_native)(F(_from_wide)(F(_one)(), F(_zero)())), 1);
    const F(_twiddle) *factors = pass->factors;
    V *slots = pass->slots, room[3], inverses[ZK_LINE_MAX_DIVISIONS];
    size_t inverted = 0, used = 0;
    const uint32_t *destination = program->destinations + pass->destination;
    for (const zk_line_step *step = program->steps + pass->step, *stop = program->steps + end; step < stop;
         step++) {
        const V *a = F(_fetch)(&room[0], slots, program, step->a);
        const V *b = F(_fetch)(&room[1], slots, program, step->b);
        V *out = slots + step->slot;
        switch ((zk_line_step_kind)step->kind) {
        case ZK_LINE_INPUT:
            *out = F(_load)(zk_rows_of_lines(pass->inputs, step->c));
            break;
        case ZK_LINE_COPY:
            *out = *a;
            break;
        case ZK_LINE_SCALE_ADD:
            F(_scale)(&room[2], a, &factors[step->c]);
            a = &room[2];
            /* fall through */
        case ZK_LINE_ADD:
            *out = F(_settle)(F(_add)(*a, *b));
            break;
        case ZK_LINE_SUB:
            *out = F(_settle)(F(_sub)(*a, *b));
            break;
        case ZK_LINE_MUL:
            F(_montgomery)(out, a, b);
            F(_scale)(out, out, &radix);
            break;
        case ZK_LINE_DIV:
            if (used == inverted) {
                used = 0, inverted = step->c + 1;
                F(_invert_divisors)(inverses, step, inverted, slots, program);
            }
            F(_montgomery)(out, &inverses[used++], a);
            break;
        case ZK_LINE_SCALE:
            F(_scale)(out, a, &factors[step->c]);
            break;
        case ZK_LINE_SELECT:
            *out = F(_select)(F(_zero_lanes)(a), *F(_fetch)(&room[2], slots, program, step->c), *b);
            break;
        case ZK_LINE_BIT:
            F(_take_bit)(out, a, step->c);
            break;
        case ZK_LINE_CALL:
            pass->refused |= F(_call)(out, program, step->c, a, b);
            break;
        }
        for (bool has_more = step->is_output; has_more; has_more = *destination++ % 2) {
            const zk_rows rows = zk_rows_of_lines((const zk_scalar *const *)pass->outputs, *destination / 2);
            F(_save)(rows, F(_reduce)(*out));
        }
    }
    pass->step = end;
    pass->destination = (uint32_t)(destination - program->destinations);
}

static const zk_line_evaluator F(_line_evaluator) = {
    .lanes = ZK_LANES,
    .slot_bytes = sizeof(V),
    .factor_bytes = sizeof(F(_twiddle)),
    .prepare_factors = F(_make_twiddle_table),
    .advance = F(_advance),
};
