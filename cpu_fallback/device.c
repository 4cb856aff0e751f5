/* The CPU as a device. */
#include <stdio.h>
#include <stdlib.h>

#include "cpu_fallback/msm/bases.h"
#include "cpu_fallback/operations.h"
#include "cpu_fallback/processor.h"
#include "cpu_fallback/stream.h"

static void close_device(zk_device *device)
{
    free(device);
}

static zk_status buffer_new(zk_buffer *buffer, zk_error *err)
{
    return zk_allocate(&buffer->address, buffer->bytes, "a buffer", err);
}

static void buffer_free(zk_buffer *buffer)
{
    zk_deallocate(buffer->address, buffer->bytes);
}

static uint64_t op_scratch(const zk_device *device, const zk_op *op)
{
    return zk_cpu_scratch((const zk_cpu *)device, op);
}

static const zk_backend backend = {
    .close = close_device,
    .buffer_new = buffer_new,
    .buffer_free = buffer_free,
    .bases_bytes = zk_cpu_bases_bytes,
    .op_scratch = op_scratch,
    .stream_new = zk_cpu_stream_new,
    .stream_enqueue = zk_cpu_stream_enqueue,
    .stream_follow = zk_cpu_stream_follow,
    .stream_free = zk_cpu_stream_free,
    .event_new = zk_cpu_event_new,
    .event_record = zk_cpu_event_record,
    .event_wait = zk_cpu_event_wait,
    .event_free = zk_cpu_event_free,
};

zk_status zk_cpu_open(zk_device **out, const zk_cpu_tier *tier, zk_threads *threads, zk_budget *memory,
                      zk_error *err)
{
    *out = NULL;
    zk_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) return zk_fail(err, ZK_E_NOMEM, "no memory to open the CPU");
    zk_device_info info = {.id = "cpu", .is_host = true, .memory = memory, .host_memory = memory};
    info.row_registers = ZK_CPU_ROW_REGISTERS;
    zk_processor_name(info.name, sizeof info.name);
    snprintf(info.tier, sizeof info.tier, "%s", tier->name);
    zk_device_init(&cpu->device, &backend, &info);
    cpu->tier = tier;
    cpu->threads = threads;
    *out = &cpu->device;
    return ZK_OK;
}

const zk_line_evaluator *zk_cpu_line_evaluator(const zk_device *cpu, zk_field_id field)
{
    const zk_line_evaluator *wide = ((const zk_cpu *)cpu)->tier->line_evaluator[field];
    return wide ? wide : zk_scalar_line_evaluator(field);
}
