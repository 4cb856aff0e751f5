/* Define ZK_G and ZK_F as for core/algebra/curve.tmpl.h. No include guard, on purpose. */
#define F(name) ZK_CAT(ZK_F, name)
#define G(name) ZK_CAT(ZK_G, name)

/* sums[i] += *addends[i], with one inversion for all and six multiplies each.
 * Needs:  at most POINTS_AN_ITEM pairs, and in none of them two finite points with the same x. */
static void G(_add_each)(void *affine_sums, const void *const *affine_addends, size_t count)
{
    G(_affine) *sums = affine_sums;
    ZK_F earlier_runs[POINTS_AN_ITEM], all_runs = F(_one)();
    for (size_t i = 0; i < count; i++) {
        const G(_affine) *addend = affine_addends[i];
        if (G(_affine_is_infinity)(sums[i]) || G(_affine_is_infinity)(*addend)) continue;
        earlier_runs[i] = all_runs;
        all_runs = F(_mul)(all_runs, F(_sub)(addend->x, sums[i].x));
    }
    ZK_F inverse = F(_invert)(all_runs);
    for (size_t i = count; i-- > 0;) {
        const G(_affine) *addend = affine_addends[i], sum = sums[i];
        if (G(_affine_is_infinity)(sum)) sums[i] = *addend;
        if (G(_affine_is_infinity)(sum) || G(_affine_is_infinity)(*addend)) continue;
        const ZK_F slope = F(_mul)(F(_sub)(addend->y, sum.y), F(_mul)(inverse, earlier_runs[i]));
        inverse = F(_mul)(inverse, F(_sub)(addend->x, sum.x));
        sums[i].x = F(_sub)(F(_sub)(F(_sqr)(slope), sum.x), addend->x);
        sums[i].y = F(_sub)(F(_mul)(slope, F(_sub)(sum.x, sums[i].x)), sum.y);
    }
}

#undef G
#undef F
#undef ZK_G
#undef ZK_F
