/* What each generation of cards allows, and the attributes that report it. */
#include "tests/gpusim/driver/driver.h"

/* A card has the limits of the last row that is not newer than it. */
static const zk_sim_limits generations[] = {
    {0, 48 << 10, 96 << 10, 2048, 32},     {70, 96 << 10, 96 << 10, 2048, 32},
    {75, 64 << 10, 64 << 10, 1024, 16},    {80, 163 << 10, 164 << 10, 2048, 32},
    {86, 99 << 10, 100 << 10, 1536, 16},   {87, 163 << 10, 164 << 10, 1536, 16},
    {89, 99 << 10, 100 << 10, 1536, 24},   {90, 227 << 10, 228 << 10, 2048, 32},
    {110, 227 << 10, 228 << 10, 1536, 24}, {120, 99 << 10, 100 << 10, 1536, 24},
};

zk_sim_limits zk_sim_limits_of(const zk_sim_card *card)
{
    const zk_sim_limits *row = &generations[ZK_COUNT_OF(generations) - 1];
    while (row->capability > card->settings->capability) row--;
    zk_sim_limits limits = *row;
    if (card->settings->shared_memory)
        limits.shared_per_sm = limits.shared_per_block = card->settings->shared_memory;
    return limits;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ZK_SIM_ENTER(ZK_SIM_NEEDS_INIT);
    ZK_SIM_TRY(zk_sim_need(value));
    const zk_sim_card *card = zk_sim_find_device(device);
    if (!card) return CUDA_ERROR_INVALID_DEVICE;
    const zk_sim_limits limits = zk_sim_limits_of(card);
    const struct {
        CUdevice_attribute attribute;
        unsigned value;
    } known[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, card->settings->capability / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, card->settings->capability % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, card->settings->sm_count},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, card->settings->pci_bus},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0},
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, 1024},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, 64},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, INT32_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, UINT16_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, UINT16_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_PITCH, INT32_MAX},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, limits.threads_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, limits.blocks_per_sm},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, ZK_SIM_REGISTERS_PER_SM},
        {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, ZK_SIM_REGISTERS_PER_SM},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, ZK_SIM_PLAIN_SHARED},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, limits.shared_per_block},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, limits.shared_per_sm},
        {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
         limits.shared_per_sm - limits.shared_per_block},
        {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, ZK_SIM_CONST_BYTES},
        {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20},
        {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1000000},
        {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1000000},
        {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 256},
        {CU_DEVICE_ATTRIBUTE_ASYNC_ENGINE_COUNT, 2},
        {CU_DEVICE_ATTRIBUTE_CONCURRENT_KERNELS, 1},
        {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
        {CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY, 0},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT},
        {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, 0},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, card->settings->is_integrated},
        {CU_DEVICE_ATTRIBUTE_ECC_ENABLED, 0},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(known); i++) {
        if (known[i].attribute != attribute) continue;
        *value = (int)known[i].value;
        return CUDA_SUCCESS;
    }
    return zk_sim_refuse(CUDA_ERROR_INVALID_VALUE, "the simulator does not know attribute %d", attribute);
}
