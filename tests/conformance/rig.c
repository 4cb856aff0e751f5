#include "tests/conformance/rig.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend_impl.h"

/* More than a vector register of points, so that a whole stray store lands in it. */
#define GUARD_BYTES 1024

enum { EXIT_SKIPPED = 77 };

typedef struct allocation {
    struct allocation *next;
    uint64_t words[];
} allocation;

zk_test_device *zk_rig;
zk_group_id zk_rig_group;

static zk_error err;
static zk_stream *transfers, *lasting_stream;
static zk_operand *operands;
static allocation *allocations;
static uint64_t sweep_phase;

const zk_test_device_kind *zk_rig_kind(void)
{
    const char *name = getenv("ZKRIG_TEST_DEVICE");
    const zk_test_device_kind *kind = zk_test_device_named(name ? name : "cpu");
    if (kind) return kind;
    fprintf(stderr, "this machine cannot run the device named in ZKRIG_TEST_DEVICE\n");
    exit(EXIT_SKIPPED);
}

void zk_rig_choose(zk_group_id group, zk_field_id field)
{
    zk_rig_group = group;
    zk_ref_use(field);
}

void zk_rig_open(unsigned thread_count)
{
    sweep_phase = zk_test_random_below(UINT32_MAX);
    zk_rig = zk_test_device_open(zk_rig_kind(), thread_count);
    ZK_ASSERT_OK(zk_stream_new(&transfers, zk_rig->device, 0, &err));
}

void zk_rig_close(void)
{
    ck_assert_msg(!operands, "the test did not check its operands");
    while (allocations) {
        allocation *first = allocations;
        allocations = first->next;
        free(first);
    }
    zk_stream_free(transfers);
    zk_test_device_close(zk_rig);
}

uint64_t zk_rig_pick(uint64_t small, uint64_t medium, uint64_t large)
{
    const uint64_t figures[] = {[ZK_TEST_SMALL] = small, [ZK_TEST_MEDIUM] = medium, [ZK_TEST_LARGE] = large};
    return figures[zk_rig->kind->size];
}

uint64_t zk_rig_scaled(uint64_t count)
{
    if (zk_rig_group != ZK_RIG_MAIN_GROUP) count = zk_div_ceil(count, zk_test_small() ? 2 : 4);
    return zk_test_small() ? zk_div_ceil(count, 4) : count;
}

bool zk_rig_takes(uint64_t case_number)
{
    uint64_t one_in = zk_test_small() ? 5 : zk_rig_pick(2, 1, 1);
    if (zk_rig_group != ZK_RIG_MAIN_GROUP) one_in += 3;
    return (case_number + sweep_phase) % one_in == 0;
}

uint64_t zk_rig_length(size_t index)
{
    static const uint64_t lengths[] = {0,    1,    2,    3,    7,    8,    9,    15,    16,    17,   31,
                                       33,   64,   65,   100,  255,  257,  513,  1023,  1024,  1025, 2047,
                                       2048, 2049, 4095, 4096, 4097, 8191, 8193, 16385, 40003, 65537};
    return index < ZK_COUNT_OF(lengths) ? lengths[index] : UINT64_MAX;
}

static void *allocate(uint64_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory) ck_abort_msg("the test needs %" PRIu64 " more bytes", bytes);
    return memory;
}

void *zk_rig_alloc(uint64_t count, size_t size)
{
    allocation *made = allocate(sizeof *made + count * size);
    made->next = allocations;
    allocations = made;
    return made->words;
}

/* Operands */

static bool is_host(void)
{
    return zk_device_describe(zk_rig->device)->is_host;
}

static uint64_t random_gap(void)
{
    return zk_test_random_below(2) ? 0 : ZK_VIEW_ALIGNMENT * zk_test_random_below(12);
}

/* A host device also gets the caller's memory, as badly aligned as the seam allows. */
static void give_buffer(zk_operand *operand, uint64_t bytes)
{
    if (is_host() && zk_test_random_below(2)) {
        operand->wrapped_block = allocate(sizeof(uint64_t) + bytes);
        uint64_t *memory = (uint64_t *)operand->wrapped_block + 1;
        ZK_ASSERT_OK(zk_buffer_wrap(&operand->view.buffer, zk_rig->device, memory, bytes, &err));
    } else {
        ZK_ASSERT_OK(zk_buffer_new(&operand->view.buffer, zk_rig->device, bytes, &err));
    }
}

/* Large images repeat their start, as the generator would take longer than the operation. */
static void fill_with_junk(uint8_t *image, uint64_t size)
{
    uint64_t filled = zk_min(size, 65537);
    zk_test_random_bytes(image, filled);
    for (; filled < size; filled *= 2) memcpy(image + filled, image, zk_min(filled, size - filled));
}

zk_operand *zk_rig_operand(const char *name, uint64_t bytes, uint64_t batch)
{
    zk_operand *operand = allocate(sizeof *operand);
    *operand = (zk_operand){.name = name, .bytes = bytes, .next = operands};
    operands = operand;
    operand->view.offset = random_gap();
    operand->view.stride = zk_round_up(bytes, ZK_VIEW_ALIGNMENT) + random_gap();

    /* Without a guard the buffer ends with the last vector, where a sanitizer sees reads past it too. */
    uint64_t size = operand->view.offset + (batch ? (batch - 1) * operand->view.stride + bytes : 0);
    if (!zk_test_small() || zk_test_random_below(2)) size += GUARD_BYTES;
    give_buffer(operand, size);
    operand->image = allocate(size + 1);
    fill_with_junk(operand->image, size);
    return operand;
}

zk_operand *zk_rig_shared_operand(const char *name, uint64_t bytes)
{
    zk_operand *operand = zk_rig_operand(name, bytes, 1);
    operand->view.stride = 0;
    return operand;
}

void *zk_rig_vector(const zk_operand *operand, uint64_t index)
{
    return operand->image + operand->view.offset + index * operand->view.stride;
}

zk_operand *zk_rig_scalars(const char *name, uint64_t count, zk_scalar_pattern pattern)
{
    zk_operand *operand = zk_rig_shared_operand(name, count * sizeof(zk_scalar));
    zk_fill_scalars(zk_rig_vector(operand, 0), count, pattern);
    return operand;
}

typedef enum { TO_BUFFER, FROM_BUFFER } direction;

static void transfer(zk_buffer *buffer, uint8_t *memory, direction way)
{
    void *direct = zk_buffer_host(buffer);
    if (direct) {
        memcpy(way == TO_BUFFER ? direct : memory, way == TO_BUFFER ? memory : direct, buffer->bytes);
        return;
    }
    zk_view device = {.buffer = buffer}, host = {0};
    ZK_ASSERT_OK(zk_buffer_wrap(&host.buffer, zk_rig->device, memory, buffer->bytes, &err));
    zk_copy_op copy = {way == TO_BUFFER ? device : host, way == TO_BUFFER ? host : device, buffer->bytes, 1};
    ZK_ASSERT_OK(zk_stream_enqueue(transfers, &(zk_op){ZK_OP_COPY, .copy = copy}, 1, &err));
    ZK_ASSERT_OK(zk_stream_wait(transfers, INFINITY, &err));
    zk_buffer_free(host.buffer);
}

void zk_rig_send(void)
{
    for (zk_operand *it = operands; it; it = it->next) transfer(it->view.buffer, it->image, TO_BUFFER);
}

void zk_rig_receive(zk_operand *operand)
{
    transfer(operand->view.buffer, operand->image, FROM_BUFFER);
}

void zk_rig_accept(zk_operand *operand)
{
    uint8_t *found = zk_rig_alloc(operand->view.buffer->bytes, 1);
    transfer(operand->view.buffer, found, FROM_BUFFER);
    memcpy(zk_rig_vector(operand, 0), found + operand->view.offset, operand->bytes);
}

void zk_rig_use_stream(zk_stream *stream)
{
    lasting_stream = stream;
}

static void run_on(zk_stream *stream, const zk_op *op)
{
    ZK_ASSERT_OK(zk_stream_enqueue(stream, op, 1, &err));
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
}

/* On a host device, the stream is made with a guard after its scratch and then told that it has none. */
void zk_rig_run(const zk_op *op)
{
    enum { JUNK = 0xe7 };
    if (lasting_stream) {
        run_on(lasting_stream, op);
        return;
    }
    uint64_t declared = zk_op_scratch(zk_rig->device, op), guard = is_host() ? GUARD_BYTES : 0;
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_rig->device, declared + guard, &err));
    uint8_t *scratch = stream->scratch->address;
    if (is_host()) memset(scratch, JUNK, declared + guard);
    stream->scratch->bytes = declared;
    run_on(stream, op);
    for (uint64_t i = declared; i < declared + guard; i++)
        if (scratch[i] != JUNK)
            ck_abort_msg("an operation of kind %d declared %" PRIu64
                         " bytes of scratch and wrote byte %" PRIu64,
                         (int)op->kind, declared, i);
    stream->scratch->bytes = declared + guard;
    zk_stream_free(stream);
}

static void report_difference(const zk_operand *operand, const uint8_t *found, const char *description)
{
    uint64_t at = 0;
    while (found[at] == operand->image[at]) at++;
    zk_view view = operand->view;
    if (at < view.offset) ck_abort_msg("%s: bytes before %s were changed", description, operand->name);
    uint64_t vector = view.stride ? (at - view.offset) / view.stride : 0;
    uint64_t byte = at - view.offset - vector * view.stride;
    ck_abort_msg("%s: %s is wrong from byte %" PRIu64 " of vector %" PRIu64 " (vectors of %" PRIu64
                 " bytes, offset %" PRIu64 ", stride %" PRIu64 ")",
                 description, operand->name, byte, vector, operand->bytes, view.offset, view.stride);
}

void zk_rig_check(const char *format, ...)
{
    char description[256];
    int named = snprintf(description, sizeof description, "%s: ", zk_group_of(zk_rig_group)->name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description + named, sizeof description - (size_t)named, format, arguments);
    va_end(arguments);

    while (operands) {
        zk_operand *operand = operands;
        operands = operand->next;
        zk_buffer *buffer = operand->view.buffer;
        uint8_t *found = allocate(buffer->bytes + 1);
        transfer(buffer, found, FROM_BUFFER);
        if (memcmp(found, operand->image, buffer->bytes) != 0) report_difference(operand, found, description);
        free(found);
        zk_buffer_free(buffer);
        free(operand->wrapped_block);
        free(operand->image);
        free(operand);
    }
}
