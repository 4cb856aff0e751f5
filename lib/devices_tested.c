/* Apart from devices.c, so that only its callers link the known answers. */
#include "lib/selftest.h"
#include "runtime/devices.h"

/* A miner that computes wrongly finds no shares, so no check of results would expose it. */
static zk_status test_for_mining(zk_device *device, const zk_host *host, zk_error *err)
{
    return zk_selftest_field(ZK_FIELD_BLS377_FR, device, host, err);
}

zk_status zk_devices_open(zk_devices **out, const zk_device_choice *choice, zk_error *err)
{
    zk_device_policy policy = {.test = choice->untested ? NULL : test_for_mining, .owns_process = true};
    return zk_devices_open_under(out, choice, &policy, err);
}
