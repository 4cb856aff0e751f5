/* Lists the cards, and says what is known against each before it is opened. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cuda/driver.h"
#include "cuda/gpu.h"
#include "cuda/images.h"

zk_status zk_gpu_check_build(zk_error *err)
{
    (void)err;
    return ZK_OK;
}

zk_gpu_build zk_gpu_describe_build(void)
{
    zk_gpu_build build = {CUDA_VERSION, .ptx_architecture = zk_gpu_oldest_architecture()};
    for (size_t i = 0; zk_gpu_built_architecture(i); i++) {
        const size_t used = strlen(build.machine_code);
        snprintf(build.machine_code + used, sizeof build.machine_code - used, "%ssm_%u", i ? " " : "",
                 zk_gpu_built_architecture(i));
    }
    return build;
}

/* The first version of the call gives every MIG instance its card's UUID. */
static CUresult read_uuid(zk_gpu_card *card)
{
    CUuuid uuid;
    const CUresult result = zk_driver.cuDeviceGetUuid_v2(&uuid, card->handle);
    char *text = card->uuid;
    for (size_t i = 0; i < sizeof uuid.bytes && result == CUDA_SUCCESS; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10) *text++ = '-';
        text += snprintf(text, sizeof "ff", "%02x", (uint8_t)uuid.bytes[i]);
    }
    return result;
}

static CUresult read_identity(zk_gpu_card *card, int ordinal)
{
    size_t memory_bytes = 0;
    CUresult result = zk_driver.cuDeviceGet(&card->handle, ordinal);
    if (result == CUDA_SUCCESS)
        result = zk_driver.cuDeviceGetPCIBusId(card->pci, sizeof card->pci, card->handle);
    if (result == CUDA_SUCCESS) result = read_uuid(card);
    if (result == CUDA_SUCCESS)
        result = zk_driver.cuDeviceGetName(card->name, sizeof card->name, card->handle);
    if (result == CUDA_SUCCESS) result = zk_driver.cuDeviceTotalMem(&memory_bytes, card->handle);
    card->name[sizeof card->name - 1] = '\0';
    card->memory_bytes = memory_bytes;
    return result;
}

/* Gives 0, and asks nothing, once *result is a failure. */
static unsigned attribute_of(const zk_gpu_card *card, CUdevice_attribute attribute, CUresult *result)
{
    int value = 0;
    if (*result == CUDA_SUCCESS) *result = zk_driver.cuDeviceGetAttribute(&value, attribute, card->handle);
    return (unsigned)value;
}

static void check_architecture(zk_gpu_card *card)
{
    unsigned found = card->architecture, oldest = zk_gpu_oldest_architecture();
    if (found < oldest)
        zk_error_set(&card->unusable, ZK_E_DEVICE,
                     "%s has compute capability %u.%u, and %u.%u or newer is needed; %s", card->name,
                     found / 10, found % 10, oldest / 10, oldest % 10,
                     found >= 70 ? "build zkrig with CUDA 12 to use it" : "use a newer card");
    else if (!card->has_machine_code && zk_driver.version < CUDA_VERSION)
        zk_error_set(&card->unusable, ZK_E_DEVICE,
                     "this build has no machine code for %s (%s), and making it needs a driver for CUDA "
                     "%d.%d, not %d.%d; install a newer driver, or build with -DZKRIG_CUDA_ARCHITECTURES=%u",
                     card->name, card->tier, ZK_CUDA_VERSION_PARTS(CUDA_VERSION),
                     ZK_CUDA_VERSION_PARTS(zk_driver.version), found);
}

static void examine(zk_gpu_card *card, int ordinal)
{
    *card = (zk_gpu_card){.name = "unknown card"};
    CUresult result = read_identity(card, ordinal);
    unsigned major = attribute_of(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &result);
    unsigned minor = attribute_of(card, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &result);
    unsigned mode = attribute_of(card, CU_DEVICE_ATTRIBUTE_COMPUTE_MODE, &result);
    card->multiprocessors = attribute_of(card, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &result);
    card->block_shared_bytes =
        attribute_of(card, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &result);
    card->resident_shared_bytes =
        attribute_of(card, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, &result);
    card->is_integrated = attribute_of(card, CU_DEVICE_ATTRIBUTE_INTEGRATED, &result);
    if (result != CUDA_SUCCESS) {
        zk_driver_explain(&card->unusable, ZK_E_DEVICE, result, "could not ask what the card is");
        return;
    }

    card->architecture = 10 * major + minor;
    card->has_machine_code = zk_gpu_has_machine_code(card->architecture);
    snprintf(card->tier, sizeof card->tier, "sm_%u", card->architecture);
    if (mode == CU_COMPUTEMODE_PROHIBITED)
        zk_error_set(&card->unusable, ZK_E_DEVICE,
                     "%s is in the compute mode Prohibited; allow computing with nvidia-smi -i %s -c DEFAULT",
                     card->name, card->pci);
    else
        check_architecture(card);
}

/* Addresses are hexadecimal and of one width. A card that did not give its own goes last, and MIG instances
 * keep the driver's order. */
static int compare_by_pci(const void *left, const void *right)
{
    const zk_gpu_card *a = left, *b = right;
    if (!a->pci[0] != !b->pci[0]) return a->pci[0] ? -1 : 1;
    int order = strcasecmp(a->pci, b->pci);
    return order != 0 ? order : a->handle - b->handle;
}

zk_status zk_gpu_find(zk_gpu_list *list, zk_error *err)
{
    list->cuda_version = 0;
    list->count = 0;
    zk_status status = zk_driver_load(err);
    if (status != ZK_OK) return status;
    list->cuda_version = zk_driver.version;

    int count = 0;
    CUresult result = zk_driver.cuDeviceGetCount(&count);
    if (result == CUDA_SUCCESS && count <= 0) result = CUDA_ERROR_NO_DEVICE;
    if (result != CUDA_SUCCESS) {
        zk_driver_explain(err, ZK_E_SYSTEM, result, "the GPUs could not be listed");
        return ZK_E_SYSTEM;
    }
    if (count > ZK_MAX_GPUS)
        return zk_fail(
            err, ZK_E_SYSTEM,
            "the driver shows %d cards, expected at most %d; choose some with CUDA_VISIBLE_DEVICES", count,
            ZK_MAX_GPUS);

    for (int i = 0; i < count; i++) examine(&list->cards[i], i);
    list->count = (size_t)count;
    qsort(list->cards, list->count, sizeof *list->cards, compare_by_pci);
    for (int i = 0; i < count; i++) {
        zk_gpu_card *card = &list->cards[i];
        snprintf(card->id, sizeof card->id, "gpu%d", i);
        if (card->unusable.status != ZK_OK) zk_error_context(&card->unusable, "%s", card->id);
    }
    return ZK_OK;
}
