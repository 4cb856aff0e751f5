/* The lazy bounds of the kernels (cpu_fallback/limbs/bounds.h), on the emulated IFMA tier, which checks them.
 * No tier with lazy limbs has less headroom in a field of four words. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cpu_fallback/kernels.h"
#include "runtime/selftest/cases.h"
#include "tests/devices/devices.h"
#include "tests/ifma/emulated.h"
#include "tests/support/test.h"

static void run_probes(zk_probe_case *const *cases, size_t count, unsigned variant)
{
    zk_error err;
    zk_test_device *tested = zk_test_device_open(zk_test_device_named("stand-in"), 1);
    for (size_t i = 0; i < count; i++)
        ZK_ASSERT_OK(zk_probe_test(&(zk_probe){tested->device, variant, .patience = 600}, cases[i], &err));
    zk_test_device_close(tested);
}

START_TEST(a_fields_kernels_keep_their_bounds)
{
    zk_probe_case *const cases[] = {zk_selftest_hash, zk_selftest_vector, zk_selftest_divide,
                                    zk_selftest_columns, zk_selftest_sparse};
    run_probes(cases, ZK_COUNT_OF(cases), (unsigned)_i);
}
END_TEST

/* Each step meets the same, opposite or another point in some lane, or infinity. */
START_TEST(a_bank_keeps_its_bounds)
{
    const zk_group *group = zk_group_of(_i);
    const zk_group_kernels *kernels = zk_test_emulated_ifma()->group[_i];
    void *bank = aligned_alloc(ZK_CACHE_LINE, zk_round_up(kernels->bank_bytes, ZK_CACHE_LINE));
    zk_any_point points[2], sums[ZK_MAX_LANES];
    kernels->to_native(&points[0], group->generator, 1);
    kernels->multiply_x(&points[1], &points[0], 1, group->endomorphism->beta);
    const zk_addend first = (zk_addend)&points[0], second = (zk_addend)&points[1];
    const zk_addend plain[ZK_MAX_LANES] = {first, first, first, first, first, first, first, first};
    const zk_addend mixed[ZK_MAX_LANES] = {
        first, first + 1, (zk_addend)&zk_no_point, second, second + 1, second, second + 1, second};
    void *to[ZK_MAX_LANES];
    for (size_t i = 0; i < ZK_MAX_LANES; i++) to[i] = &sums[i];

    kernels->clear(bank, ZK_MAX_LANES);
    for (unsigned step = 0; step < 12; step++) {
        kernels->add(bank, (zk_addends){step % 2 ? mixed : plain, ZK_MAX_LANES}, (zk_addends){0});
        if (step > 4) kernels->twice(bank, ZK_MAX_LANES);
    }
    kernels->store(to, bank, ZK_MAX_LANES);
    kernels->to_packed(&sums[0], &sums[0], 1);
    ck_assert(group->is_on_curve(&sums[0]));
    free(bank);
}
END_TEST

enum { PLAIN, RAMPED, WITH_FACTORS, SIDES };

/* Bounds do not depend on the values, but for those read: an earlier pass may leave them above p. This field
 * has the least headroom. */
START_TEST(the_tallest_tile_keeps_its_bounds)
{
    const zk_field_kernels *kernels = zk_test_emulated_ifma()->field[ZK_FIELD_BLS381_FR];
    static zk_scalar line[1 << ZK_MAX_LOG_TILE_HEIGHT];
    const size_t height = ZK_COUNT_OF(line);
    for (size_t i = 0; i < height; i++) memcpy(&line[i], zk_field_of(ZK_FIELD_BLS381_FR)->p, sizeof *line);
    void *twiddles = calloc(height, kernels->twiddle_bytes);
    void *rows = aligned_alloc(ZK_CACHE_LINE, height * kernels->tile_row_bytes);
    zk_tile tile = {.stride = 1, .log_height = ZK_MAX_LOG_TILE_HEIGHT, .twiddles = twiddles};
    for (size_t lane = 0; lane < ZK_MAX_LANES; lane++) tile.line[lane] = line;
    tile.input = tile.output =
        (zk_tile_side){.ramped = _i == RAMPED, .factors = _i == WITH_FACTORS ? twiddles : NULL};
    kernels->transform_tile(&tile, rows);
    free(rows);
    free(twiddles);
}
END_TEST

/* In a field with one spare bit, the packed product of values that are only below 2p need not be. */
START_TEST(an_unreduced_factor_is_caught)
{
    zk_scalar p;
    memcpy(&p, zk_field_of(ZK_FIELD_BLS381_FR)->p, sizeof p);
    zk_test_emulated_ifma()->field[ZK_FIELD_BLS381_FR]->multiply(&p, &p, &p, 1);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("bounds");
    tcase_add_loop_test(tcase, a_fields_kernels_keep_their_bounds, 0, ZK_FIELD_IDS);
    tcase_add_loop_test(tcase, a_bank_keeps_its_bounds, 0, ZK_GROUP_IDS);
    tcase_add_loop_test(tcase, the_tallest_tile_keeps_its_bounds, 0, SIDES);
    tcase_add_test_raise_signal(tcase, an_unreduced_factor_is_caught, SIGABRT);
    Suite *suite = suite_create("bounds");
    suite_add_tcase(suite, tcase);
    return suite;
}
