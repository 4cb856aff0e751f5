#include "tests/groth16_prover/snapshot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend_impl.h"
#include "proofs/groth16/prover.h"
#include "runtime/plan.h"
#include "runtime/selftest/reference.h"

#define MOST_BUFFERS 32

static const zk_backend *real_backend;
static zk_buffer *buffers[MOST_BUFFERS];
static size_t buffer_count;
static atomic_bool msm_queued = true;

static zk_status note_buffer(zk_buffer *buffer, zk_error *err)
{
    ck_assert_uint_lt(buffer_count, MOST_BUFFERS);
    buffers[buffer_count++] = buffer;
    return real_backend->buffer_new(buffer, err);
}

static void forget_buffer(zk_buffer *buffer)
{
    size_t kept = 0;
    for (size_t i = 0; i < buffer_count; i++)
        if (buffers[i] != buffer) buffers[kept++] = buffers[i];
    buffer_count = kept;
    real_backend->buffer_free(buffer);
}

/* Waits once, so that the canceller is asked straight after the first MSM. */
static zk_status note_op(zk_stream *stream, const zk_op *op, zk_error *err)
{
    if (op->kind == ZK_OP_MSM && !atomic_exchange(&msm_queued, true))
        usleep((useconds_t)(1.1e6 * ZK_POLL_SECONDS));
    return real_backend->stream_enqueue(stream, op, err);
}

static bool once_summing(void *unused)
{
    (void)unused;
    return atomic_load(&msm_queued);
}

static zk_test_file take_snapshot(zk_stream *stream)
{
    zk_error err;
    zk_test_file all = {0};
    for (size_t i = 0; i < buffer_count; i++) all.size += buffers[i]->bytes;
    all.bytes = malloc(all.size + 1);
    zk_buffer *wrapped;
    ZK_ASSERT_OK(zk_buffer_wrap(&wrapped, stream->device, all.bytes, all.size, &err));
    zk_view to = {wrapped, 0, 0};
    for (size_t i = 0; i < buffer_count; to.offset += buffers[i++]->bytes) {
        zk_op_list list = {0};
        if (zk_buffer_host(buffers[i]))
            memcpy(all.bytes + to.offset, zk_buffer_host(buffers[i]), buffers[i]->bytes);
        else
            zk_op_list_copy(&list, to, (zk_view){buffers[i], 0, 0}, buffers[i]->bytes);
        ZK_ASSERT_OK(zk_op_list_enqueue(&list, stream, &err));
    }
    ZK_ASSERT_OK(zk_stream_wait(stream, INFINITY, &err));
    zk_buffer_free(wrapped);
    return all;
}

static void check_unchanged(zk_test_file before, zk_stream *stream)
{
    zk_test_file after = take_snapshot(stream);
    for (size_t i = 0, offset = 0; i < buffer_count; offset += buffers[i++]->bytes)
        ck_assert_msg(memcmp(before.bytes + offset, after.bytes + offset, buffers[i]->bytes) == 0,
                      "buffer %zu, of %zu bytes, keeps something of the witness", i,
                      (size_t)buffers[i]->bytes);
    free(after.bytes);
}

/* Whether the proof verifies is beside the point. */
static void prove_anyhow(zk_prover *prover, const zk_test_circuit *circuit, const zk_prove_watcher *watcher)
{
    zk_prove_result result;
    zk_status status = zk_prove(&result, prover, zk_test_witness_open(circuit), watcher, NULL);
    ck_assert(status == (watcher ? ZK_E_CANCELLED : ZK_E_INPUT));
}

void zk_test_check_wiping(zk_device *device, const zk_host *host, zk_test_circuit *circuit,
                          zk_prover_settings settings, bool resident)
{
    zk_error err;
    zk_stream *reader;
    ZK_ASSERT_OK(zk_stream_new(&reader, device, 0, &err));
    real_backend = device->backend;
    zk_backend watched = *real_backend;
    watched.buffer_new = note_buffer;
    watched.buffer_free = forget_buffer;
    watched.stream_enqueue = note_op;
    device->backend = &watched;
    buffer_count = 0;

    zk_prover *prover;
    zk_executor *executor;
    settings.is_for_one_proof = !resident;
    ZK_ASSERT_OK(zk_executor_new(&executor, host, &device, 1, 600, &err));
    ZK_ASSERT_OK(zk_prover_open_on(&prover, circuit->key, &settings, executor, &err));
    /* Only the first proof reads what stays on the device, so it leaves other parts of the key behind. */
    for (int i = 0; i < 2; i++) ck_assert_int_eq(zk_test_prove(prover, circuit).blame, ZK_BLAME_NOTHING);
    zk_test_file first = take_snapshot(reader);

    const uint64_t sequence = zk_test_random();
    for (uint64_t wire = 1; wire < circuit->wires; wire++)
        circuit->values[wire] = zk_sample_scalar(&zk_bn254_fr_modulus, sequence, wire);
    prove_anyhow(prover, circuit, NULL);
    check_unchanged(first, reader);
    if (resident) {
        atomic_store(&msm_queued, false);
        prove_anyhow(prover, circuit, &(zk_prove_watcher){.cancelled = once_summing});
        check_unchanged(first, reader);
    }
    free(first.bytes);
    zk_prover_close(prover);
    ck_assert(zk_executor_free(executor));
    zk_stream_free(reader);
    device->backend = real_backend;
}
