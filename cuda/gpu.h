/* The GPU backend, for NVIDIA cards. The driver's library is opened by the first call of either function
 * and not before, and a child that is forked after that call finds no card. */
#pragma once

#include "core/backend.h"

#define ZK_MAX_GPUS 64
#define ZK_UUID_BYTES 37 /* as text */

/* What CUDA calls a device: a whole card, or one MIG instance. */
typedef struct {
    char id[16];              /* "gpu0"... */
    char name[64];            /* the maker's */
    char tier[16];            /* its architecture: "sm_86"... */
    char pci[24];             /* "0000:01:00.0"; the MIG instances of one card share it */
    char uuid[ZK_UUID_BYTES]; /* its identity, as nvidia-smi -L gives it after "GPU-" or "MIG-" */
    uint64_t memory_bytes;
    unsigned multiprocessors;
    unsigned block_shared_bytes, resident_shared_bytes; /* the most for a block, and for a multiprocessor */
    zk_error unusable;     /* its status is ZK_OK if nothing is known against the card */
    int handle;            /* the driver's name for it */
    unsigned architecture; /* 86... */
    bool has_machine_code; /* if not, the driver compiles the PTX for it */
    bool is_integrated;    /* its memory is the host's */
} zk_gpu_card;

/* The cards that the driver shows (so not those that CUDA_VISIBLE_DEVICES hides), in PCI order. */
typedef struct {
    int cuda_version; /* the newest that the driver supports, as 12090 for 12.9 */
    size_t count;
    zk_gpu_card cards[ZK_MAX_GPUS];
} zk_gpu_list;

/* The two parts of such a version, for "%d.%d". */
#define ZK_CUDA_VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10

/* Opens nothing. Fails:  ZK_E_SETTING in a build without GPU support, saying how to get it. */
zk_status zk_gpu_check_build(zk_error *err);

/* The kernels that are embedded. All zero in a build without GPU support. */
typedef struct {
    int cuda_version;       /* of the toolkit */
    char machine_code[160]; /* "sm_86 sm_89" */
    unsigned ptx_architecture;
} zk_gpu_build;

zk_gpu_build zk_gpu_describe_build(void);

/* Makes no context, and takes no memory on any card.
 * Fails:  ZK_E_SYSTEM if there is no usable driver or no card at all, or as above; the list is then empty. */
zk_status zk_gpu_find(zk_gpu_list *list, zk_error *err);

/* Waits for a card's work always sleep. This makes the driver's own waits, inside frees and pageable copies,
 * sleep too. It sets the flags of the primary context, which all CUDA code in the process shares, so it is
 * not for a library. Needs a usable card.
 * Fails:  ZK_E_DEVICE. */
zk_status zk_gpu_forbid_spinning(const zk_gpu_card *card, zk_error *err);

/* Opens a card from the list, with a budget of its own from the memory that is free on it now. An integrated
 * one is charged to the host's budget instead, which in either case outlives the device. Several threads may
 * open cards at once. Every message about a card, here and in card->unusable, starts with its id. No call
 * leaves a thread's current context changed.
 *
 * Once open, a hung card holds nobody for ever. Waits keep their deadlines. What the driver can only do by
 * blocking (freeing, and copies of wrapped memory) takes at most `patience` seconds, after which the device
 * has failed and whatever it holds is left to the end of the process. */
zk_status zk_gpu_open(zk_device **out, const zk_gpu_card *card, zk_budget *host_memory, double patience,
                      zk_error *err);

/* Whether any thread is inside a blocking call of the driver. With no work queued, that is a hung card's. */
bool zk_gpu_is_blocked(void);
