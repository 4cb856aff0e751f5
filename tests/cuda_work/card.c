#include "tests/cuda_work/card.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/selftest/reference.h"
#include "tests/devices/gpu.h"
#include "tests/gpusim/gpusim.h"
#include "tests/support/test.h"

#define DISTINCT_POINTS 1021
#define MOST_HELD 32

static zk_error err;
static zk_test_device *gpu;
static zk_buffer *buffers[MOST_HELD];
static zk_bases *bases_held[MOST_HELD];
static size_t buffer_count, bases_count;

void zk_card_open(unsigned architecture, unsigned multiprocessors)
{
    char number[16];
    snprintf(number, sizeof number, "%u", multiprocessors);
    setenv("GPUSIM_SMS", number, true);
    snprintf(number, sizeof number, "%u.%u", architecture / 10, architecture % 10);
    setenv("GPUSIM_CAPABILITY", number, true);
    const zk_test_device_kind *kind = zk_test_device_named("gpu");
    ck_assert_msg(kind, "this test needs ZKRIG_TEST_DEVICE=gpu and the simulated driver");
    gpu = zk_test_device_open(kind, 1);
}

void zk_card_close(void)
{
    while (buffer_count > 0) zk_buffer_free(buffers[--buffer_count]);
    while (bases_count > 0) zk_bases_free(bases_held[--bases_count]);
    zk_test_device_close(gpu);
}

zk_device *zk_card(void)
{
    return gpu->device;
}

void *zk_card_entry(const char *name)
{
    void *entry = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
    ck_assert_msg(entry, "this test needs the simulated driver on LD_LIBRARY_PATH");
    return entry;
}

double zk_card_counter(const char *name, const char *kernels)
{
    __typeof__(zk_gpusim_counter) *read = zk_card_entry("zk_gpusim_counter");
    return (double)read(name, ZK_GPUSIM_ALL_DEVICES, kernels);
}

void zk_card_reset_counters(void)
{
    ((__typeof__(zk_gpusim_reset_counters) *)zk_card_entry("zk_gpusim_reset_counters"))();
}

zk_view zk_card_memory(uint64_t bytes)
{
    ck_assert_uint_lt(buffer_count, MOST_HELD);
    ZK_ASSERT_OK(zk_buffer_new(&buffers[buffer_count], gpu->device, bytes, &err));
    return (zk_view){buffers[buffer_count++], 0, 0};
}

zk_bases *zk_card_bases(zk_bases_shape shape)
{
    ck_assert_uint_lt(bases_count, MOST_HELD);
    ZK_ASSERT_OK(zk_bases_new(&bases_held[bases_count], gpu->device, &shape, &err));
    return bases_held[bases_count++];
}

void zk_card_run(const zk_op *ops, size_t count)
{
    uint64_t scratch = 0;
    for (size_t i = 0; i < count; i++) scratch = zk_max(scratch, zk_op_scratch(gpu->device, &ops[i]));
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, gpu->device, scratch, &err));
    ZK_ASSERT_OK(zk_stream_enqueue(stream, ops, count, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    zk_stream_free(stream);
}

static zk_view host_memory(uint64_t bytes)
{
    zk_view host = {0};
    ZK_ASSERT_OK(zk_buffer_new_host(&host.buffer, gpu->device, bytes, &err));
    return host;
}

zk_view zk_card_copy_of(const void *bytes, uint64_t size)
{
    const zk_view host = host_memory(size), card = zk_card_memory(size);
    memcpy(zk_buffer_host(host.buffer), bytes, size);
    zk_card_run(&(zk_op){ZK_OP_COPY, .copy = {card, host, size, 1}}, 1);
    zk_buffer_free(host.buffer);
    return card;
}

void zk_card_fill_bases(zk_bases *bases, bool (*is_infinite)(uint64_t index))
{
    const zk_known_points known = zk_known_points_of(bases->shape.group);
    const uint64_t count = bases->shape.count, bytes = known.group->point_bytes;
    const zk_view host = host_memory(count * bytes), card = zk_card_memory(count * bytes);
    uint8_t *points = zk_buffer_host(host.buffer);
    zk_known_points_write(points, &known, 0, zk_min(count, DISTINCT_POINTS));
    for (uint64_t i = count; i-- > 0;) {
        memmove(points + i * bytes, points + i % DISTINCT_POINTS * bytes, bytes);
        if (is_infinite && is_infinite(i)) memset(points + i * bytes, 0, bytes);
    }
    zk_card_run((zk_op[]){{ZK_OP_COPY, .copy = {card, host, count * bytes, 1}},
                          {ZK_OP_PREPARE, .prepare = {bases, card, 0, count}}},
                2);
    zk_buffer_free(host.buffer);
}

zk_scalar zk_card_dense(uint64_t index)
{
    return zk_sample_scalar(zk_field_of(ZK_FIELD_BN254_FR), 0, index);
}

zk_scalar zk_card_bits(uint64_t index)
{
    return (zk_scalar){{zk_card_dense(index).word[0] % 2}};
}

void zk_card_fill_scalars(zk_view scalars, uint64_t count, zk_card_value_fn *value_of)
{
    const zk_view host = host_memory(count * sizeof(zk_scalar));
    zk_scalar *values = zk_buffer_host(host.buffer);
    for (uint64_t i = 0; i < count; i++) values[i] = value_of(i);
    zk_card_run(&(zk_op){ZK_OP_COPY, .copy = {scalars, host, count * sizeof *values, 1}}, 1);
    zk_buffer_free(host.buffer);
}

bool zk_card_b_lacks(uint64_t wire)
{
    return wire / 100 % 5 == 0 || wire % 6 == 0;
}
