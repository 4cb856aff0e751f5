/* A card's link: how it is read, what crosses it, and which calls stay off it. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/pcie.h"
#include "lib/api/engine.h"
#include "tests/gpusim/gpusim.h"
#include "tests/library/fixture.h"

static double link_of_every_card;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(zk_pcie_bandwidth) __real_zk_pcie_bandwidth, __wrap_zk_pcie_bandwidth;
#define read_link __real_zk_pcie_bandwidth

double __wrap_zk_pcie_bandwidth(const char *folder)
{
    (void)folder;
    return link_of_every_card;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

START_TEST(a_link_is_as_fast_as_the_slowest_port_on_the_way)
{
    const char *bridge = zk_test_temp_dir(), *card = zk_test_path(bridge, "0000:01:00.0");
    ck_assert_double_eq(read_link(card), 0);
    zk_test_write_text(bridge, "0000:01:00.0/max_link_speed", "32.0 GT/s PCIe\n");
    zk_test_write_text(card, "current_link_width", "16\n");
    zk_test_write_text(card, "vendor", "0x8086\n");
    ck_assert_double_eq(read_link(card), 0);
    zk_test_write_text(card, "vendor", "0x10de\n");
    ck_assert_double_eq_tol(read_link(card), 55e9, 1e9);
    zk_test_write_text(bridge, "max_link_speed", "8.0 GT/s PCIe\n");
    zk_test_write_text(bridge, "current_link_width", "1\n");
    ck_assert_double_eq_tol(read_link(card), 0.9e9, 0.1e9);
    zk_test_write_text(card, "max_link_speed", "Unknown\n");
    ck_assert_double_eq(read_link(card), 0);
}
END_TEST

START_TEST(a_streaming_copy_takes_any_alignment_and_length)
{
    uint8_t from[400], to[400], expected[400];
    for (size_t i = 0; i < sizeof from; i++) from[i] = (uint8_t)(i % 251 + 1);
    bool are_right = true;
    for (size_t offset = 0; offset < 65; offset++)
        for (size_t bytes = 0; bytes < 300; bytes++) {
            memset(to, 0, sizeof to);
            memset(expected, 0, sizeof expected);
            zk_copy_streaming(to + offset, from + 3, bytes);
            memcpy(expected + offset, from + 3, bytes);
            are_right &= memcmp(to, expected, sizeof to) == 0;
        }
    ck_assert(are_right);
}
END_TEST

/* Each holds on every tier of CPU. */
static const struct {
    double link;
    const char *devices;
    unsigned threads;
    bool goes_to_card;
} placements[] = {
    {1e9, NULL, 16, false}, {1e9, "0,cpu", 16, false}, {1e9, "0", 16, true},
    {55e9, NULL, 1, true},  {0, NULL, 16, true},
};

START_TEST(a_transform_goes_where_it_ends_first_among_the_devices_allowed)
{
    enum { LOG_N = 13 };
    static zk_scalar values[1 << LOG_N] = {{{7}}};
    setenv("GPUSIM_SMS", "128", true);
    link_of_every_card = placements[_i].link;
    zkrig_error err;
    zkrig_engine *engine;
    const zkrig_options options = {sizeof options, placements[_i].devices, .threads = placements[_i].threads};
    SUCCEEDS(zkrig_engine_new(&engine, &options, &err));
    SUCCEEDS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, LOG_N, 1, NULL, NULL, 0, &err));
    ck_assert_uint_eq(values[(1 << LOG_N) - 1].word[0], 7);
    __typeof__(&zk_gpusim_counter) count = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "zk_gpusim_counter");
    ck_assert_int_eq(count("launches", 0, NULL) > 0, placements[_i].goes_to_card);

    /* The CPU that was not listed does not hide the loss of the cards. */
    zk_executor_take_out(zk_api_executor(engine), 0, &(zk_error){ZK_E_DEVICE, "it was lost"});
    if (!placements[_i].devices)
        FAILS(zkrig_ntt(engine, ZKRIG_BN254_FR, values, 1, 1, NULL, NULL, 0, &err), ZKRIG_E_DEVICE,
              "it was lost");
    zkrig_engine_free(engine);
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the bus");
    TCase *tests = tcase_create("bus");
    tcase_set_timeout(tests, 120);
    tcase_add_test(tests, a_link_is_as_fast_as_the_slowest_port_on_the_way);
    tcase_add_test(tests, a_streaming_copy_takes_any_alignment_and_length);
    tcase_add_loop_test(tests, a_transform_goes_where_it_ends_first_among_the_devices_allowed, 0,
                        ZK_COUNT_OF(placements));
    suite_add_tcase(suite, tests);
    return suite;
}
