/* ZK_OP_COPY and ZK_OP_ZERO, which take any number of bytes. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

static const uint64_t sizes[] = {0, 1, 15, 16, 33, 4097, 65537, (1 << 20) + 3};
static const uint64_t batches[] = {0, 1, 3};

START_TEST(zero_clears_its_vectors_alone)
{
    for (size_t i = 0; i < ZK_COUNT_OF(sizes); i++) {
        uint64_t bytes = sizes[i], batch = batches[_i];
        zk_operand *to = zk_rig_operand("to", bytes, batch);
        zk_rig_send();
        zk_rig_run(&(zk_op){ZK_OP_ZERO, .zero = {to->view, bytes, batch}});
        for (uint64_t vector = 0; vector < batch; vector++) memset(zk_rig_vector(to, vector), 0, bytes);
        zk_rig_check("zeroing %" PRIu64 " vectors", batch);
    }
}
END_TEST

/* Copies `bytes` each time, to and from odd offsets and strides in the host's memory and the device's. */
static void check_round_trip(uint64_t bytes, uint64_t batch, bool shared, bool pinned)
{
    zk_error err;
    zk_device *device = zk_rig->device;
    uint64_t stride = bytes + 3, half = 1 + batch * stride + stride;
    uint8_t *expected = zk_rig_alloc(2 * half, 1), *memory = zk_rig_alloc(2 * half, 1);
    zk_buffer *host, *first, *second;
    if (pinned)
        ZK_ASSERT_OK(zk_buffer_new_host(&host, device, 2 * half, &err));
    else
        ZK_ASSERT_OK(zk_buffer_wrap(&host, device, memory, 2 * half, &err));
    ZK_ASSERT_OK(zk_buffer_new(&first, device, 2 * half, &err));
    ZK_ASSERT_OK(zk_buffer_new(&second, device, 2 * half, &err));
    ck_assert_ptr_null(zk_buffer_host(first));
    ck_assert(pinned || zk_buffer_host(host) == memory);
    memory = zk_buffer_host(host);
    zk_test_random_bytes(expected, 2 * half);
    memcpy(memory, expected, 2 * half);

    zk_view source = {host, 1, shared ? 0 : stride}, result = {host, half, stride};
    zk_view packed = {first, 5, bytes}, spread = {second, 7, bytes + 1};
    zk_rig_run(&(zk_op){ZK_OP_COPY, .copy = {packed, source, bytes, batch}});
    zk_rig_run(&(zk_op){ZK_OP_COPY, .copy = {spread, packed, bytes, batch}});
    zk_rig_run(&(zk_op){ZK_OP_COPY, .copy = {result, spread, bytes, batch}});

    for (uint64_t i = 0; i < batch; i++)
        memcpy(expected + result.offset + i * stride, expected + source.offset + i * source.stride, bytes);
    ck_assert_msg(memcmp(memory, expected, 2 * half) == 0,
                  "%" PRIu64 " vectors of %" PRIu64 " bytes came back wrong", batch, bytes);
    zk_buffer_free(second);
    zk_buffer_free(first);
    zk_buffer_free(host);
}

START_TEST(copies_take_any_alignment)
{
    for (size_t i = 0; i < ZK_COUNT_OF(sizes); i++) {
        check_round_trip(sizes[i], batches[_i], false, i % 2 == 0);
        check_round_trip(sizes[i], batches[_i], true, i % 2 == 1);
    }
}
END_TEST

START_TEST(a_copy_gathers_many_short_vectors)
{
    check_round_trip(sizeof(zk_scalar), 5001, false, true);
}
END_TEST

void zk_add_copy_tests(TCase *tcase, unsigned threads)
{
    (void)threads;
    tcase_add_loop_test(tcase, zero_clears_its_vectors_alone, 0, ZK_COUNT_OF(batches));
    tcase_add_loop_test(tcase, copies_take_any_alignment, 0, ZK_COUNT_OF(batches));
    tcase_add_test(tcase, a_copy_gathers_many_short_vectors);
}
