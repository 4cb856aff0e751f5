/* Chooses and opens what computes: the thread slots, the host's budget, the devices and their executor. */
#pragma once

#include "runtime/executor.h"
#include "runtime/gpus.h"

_Static_assert(ZK_MAX_GPUS < ZK_MAX_DEVICES, "every card can be a worker, and the CPU too");

/* The devices of an earlier process, for one that takes over from it. */
typedef struct {
    zk_gpu_list known; /* only each card's id, name, address and UUID are read */
    uint64_t gpus;     /* a bit for each of those that is wanted... */
    uint64_t unsuited; /* ...and for each that was never fit to be opened */
    bool cpu;          /* it was at work, by choice or as a stand-in */
    double seconds;    /* for a card to become ready */
} zk_roster;

/* All zero is the default: every usable GPU, else the CPU. */
typedef struct {
    const char *list;     /* -d, such as "0,2,cpu" */
    bool cpu_only;        /* --cpu-only */
    bool no_cpu;          /* --no-cpu */
    const char *cpu_tier; /* --cpu-tier */
    unsigned threads;     /* -t */
    uint64_t max_memory;  /* --max-memory */
    double watchdog;      /* --watchdog: may lengthen the wait for a card that seems hung */
    bool untested;        /* for a caller that runs the known answers itself (lib/selftest.h) */
    bool is_lenient;      /* a GPU that is named, or needed under no_cpu, and cannot be used is no error */

    zk_limit_setting memory_setting; /* what messages call max_memory */

    /* If set, it stands for the list. A card that cannot be used is then no error, and the CPU stands in
     * only if it did before, so that there may be no worker at all. */
    const zk_roster *roster;
} zk_device_choice;

/* Read only. */
typedef struct {
    zk_host host; /* always open, for checking, whether or not the CPU is also a worker */
    zk_device *workers[ZK_MAX_DEVICES]; /* GPUs in PCI order, then the CPU */
    size_t count;
    zk_executor *executor; /* over the workers */
    zk_budget memory;
    zk_gpu_list gpus; /* all that were seen, with the reason for each that was left out */
    uint64_t wanted;  /* a bit for each of those that was chosen... */
    uint64_t tried;   /* ...and for each that nothing was known against before it was opened */
    zk_error no_gpus; /* if they were looked for and none was seen, why; else its status is ZK_OK */
} zk_devices;

/* The names of the CPU tiers that this processor can run, fastest first; NULL past the last. */
const char *zk_usable_tier(size_t index);

/* Finds what can be found wrong with a choice without opening anything or starting a thread.
 * Fails:  ZK_E_SETTING. */
zk_status zk_device_choice_check(const zk_device_choice *choice, zk_error *err);

/* For the zkrig program, which owns its process. Each GPU must give the known answers first. Logs a line for
 * each device that is used, with the reason if it is the CPU, and a warning for each card that is left out.
 * Where the choice has no GPU in it, no library of NVIDIA's is opened. The caller holds no compute slot.
 * Fails:  ZK_E_SETTING as above, or if a GPU that was asked for by name cannot be used; ZK_E_DEVICE if
 *         none can, under no_cpu. */
zk_status zk_devices_open(zk_devices **out, const zk_device_choice *choice, zk_error *err);

/* What a caller may add to the user's choice. */
typedef struct {
    zk_gpu_test *test;      /* what each GPU must pass; may be NULL */
    bool one_device;        /* the lowest GPU that is named, or else the largest that seems usable */
    const char *prefer_cpu; /* if set, the reason not to look for GPUs unless they are named */
    bool owns_process;      /* as in zk_gpu_request; never so for a library */
} zk_device_policy;

/* The same under a policy. A program that calls only this one is linked without the known answers, and so
 * without the puzzle and its libraries. */
zk_status zk_devices_open_under(zk_devices **out, const zk_device_choice *choice,
                                const zk_device_policy *policy, zk_error *err);

/* Closes the cards, which have had no task, and makes the CPU the one worker. */
zk_status zk_devices_keep_only_cpu(zk_devices *devices, zk_error *err);

/* Needs everything made on the devices to have been freed, but for what their executor keeps. If a card has
 * hung, all is left to the end of the process. NULL is allowed. */
void zk_devices_close(zk_devices *devices);

/* Whether that has happened, or a hung card has kept a thread. The process should then end by _exit. */
bool zk_devices_left_work_behind(void);
