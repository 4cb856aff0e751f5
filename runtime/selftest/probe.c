#include <inttypes.h>
#include <string.h>

#include "runtime/selftest/cases.h"

zk_status zk_probe_test(zk_probe *probe, zk_probe_case *test, zk_error *err)
{
    zk_status status = zk_buffer_new(&probe->on_device, probe->device, ZK_PROBE_BYTES, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&probe->on_host, probe->device, ZK_PROBE_BYTES, err);
    if (status == ZK_OK) {
        probe->host = memset(zk_buffer_host(probe->on_host), 0, ZK_PROBE_BYTES);
        status = test(probe, err);
    }
    if (status != ZK_E_TIMEOUT) zk_probe_free(probe);
    return status;
}

void zk_probe_free(zk_probe *probe)
{
    zk_stream_free(probe->stream);
    for (size_t i = 0; i < ZK_COUNT_OF(probe->bases); i++) zk_bases_free(probe->bases[i]);
    zk_buffer_free(probe->on_host);
    zk_buffer_free(probe->on_device);
    *probe = (zk_probe){0};
}

zk_view zk_probe_view(const zk_probe *probe, const void *place, uint64_t stride)
{
    return (zk_view){probe->on_device, (uint64_t)((const uint8_t *)place - (const uint8_t *)probe->host),
                     stride};
}

zk_status zk_probe_run(zk_probe *probe, uint64_t bytes, zk_error *err)
{
    zk_view host = {probe->on_host, 0, 0}, device = {probe->on_device, 0, 0};
    zk_op_list upload = {0};
    zk_op_list_copy(&upload, device, host, bytes);
    zk_op_list_copy(&probe->list, host, device, bytes);
    zk_status status =
        zk_stream_new(&probe->stream, probe->device, zk_op_list_scratch(&probe->list, probe->device), err);
    if (status == ZK_OK) status = zk_op_list_enqueue(&upload, probe->stream, err);
    if (status == ZK_OK) status = zk_op_list_enqueue(&probe->list, probe->stream, err);
    if (status == ZK_OK) status = zk_stream_wait(probe->stream, probe->patience, err);
    return status;
}

zk_status zk_selftest_expect(const void *found, const void *expected, size_t bytes, const char *what,
                             uint64_t number, zk_error *err)
{
    if (memcmp(found, expected, bytes) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_DEVICE, "%s %" PRIu64 " is not the known answer", what, number);
}
