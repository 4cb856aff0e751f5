/* The stand-in NVML. */
#include "tests/gpusim/tests/rig.h"

#include <nvml.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations" /* nvmlDeviceGetTemperature, in CUDA 13 */

static unsigned temperature_of(nvmlDevice_t device)
{
    unsigned celsius = 0;
    ck_assert_int_eq(nvmlDeviceGetTemperature(device, NVML_TEMPERATURE_GPU, &celsius), NVML_SUCCESS);
    return celsius;
}

START_TEST(a_card_is_found_by_pci_id_and_not_by_ordinal)
{
    setenv("GPUSIM_DEVICES", "3", true);
    setenv("GPUSIM_DELAY_MS", "200", true);
    char text[96];
    unsigned count = 0;
    nvmlDevice_t device = NULL, other = NULL;
    ck_assert_int_eq(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
    ck_assert_int_eq(nvmlInit(), NVML_SUCCESS);
    zk_rig_open(0);
    RIG_OK(cuDeviceGetPCIBusId(text, sizeof text, 0));
    ck_assert_int_eq(nvmlDeviceGetHandleByPciBusId(text, &device), NVML_SUCCESS);
    ck_assert_int_eq(nvmlDeviceGetUUID(device, text, sizeof text), NVML_SUCCESS);
    ck_assert_int_eq(nvmlDeviceGetHandleByUUID(text, &other), NVML_SUCCESS);
    ck_assert_ptr_eq(other, device);
    ck_assert_int_eq(nvmlDeviceGetHandleByIndex(0, &other), NVML_SUCCESS);
    ck_assert_ptr_ne(other, device);

    nvmlMemory_t memory;
    nvmlUtilization_t busy, idle;
    RIG_OK(zk_rig_run_ptx("", 1, NULL));
    ck_assert_int_eq(nvmlDeviceGetMemoryInfo(device, &memory), NVML_SUCCESS);
    ck_assert_uint_eq(memory.used, zk_rig_counter("memory_used"));
    ck_assert_int_eq(nvmlDeviceGetUtilizationRates(device, &busy), NVML_SUCCESS);
    ck_assert_int_eq(nvmlDeviceGetUtilizationRates(other, &idle), NVML_SUCCESS);
    ck_assert(busy.gpu > 0 && idle.gpu == 0);
}

START_TEST(a_card_heats_up_and_cools_down)
{
    setenv("GPUSIM_DEVICES", "2", true);
    setenv("GPUSIM_FAULTS", "heat:device=1:after=1:count=2:celsius=101", true);
    nvmlDevice_t cool = NULL, hot = NULL;
    ck_assert_int_eq(nvmlInit() | nvmlDeviceGetHandleByIndex(0, &cool) | nvmlDeviceGetHandleByIndex(1, &hot),
                     0);
    for (int i = 0; i < 4; i++) {
        ck_assert_uint_eq(temperature_of(cool), 55);
        ck_assert_uint_eq(temperature_of(hot), i == 1 || i == 2 ? 101 : 56);
    }
}

Suite *zk_test_suite(void)
{
    return zk_rig_suite("sensors", (const TTest *[]){a_card_is_found_by_pci_id_and_not_by_ordinal,
                                                     a_card_heats_up_and_cools_down, NULL});
}
