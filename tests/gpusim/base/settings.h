/* The simulated rig, as the environment describes it. Cards are numbered in PCI order. */
#pragma once

#include "tests/gpusim/base/util.h"

enum { ZK_SIM_MAX_CARDS = 32, ZK_SIM_UUID_TEXT = 41 };

#define ZK_SIM_CARD_NAME "Simulated GPU"

typedef struct {
    uint8_t bytes[16];
    char text[ZK_SIM_UUID_TEXT];
} zk_sim_uuid;

typedef struct {
    unsigned capability; /* 86 for 8.6 */
    unsigned sm_count, pci_bus;
    unsigned shared_memory; /* of a multiprocessor; 0 for all that its generation has */
    uint64_t memory, delay_ns;
    bool is_integrated, is_instance;
    zk_sim_uuid uuid, card_uuid; /* they differ only for a MIG instance */
} zk_sim_card_settings;

typedef struct {
    unsigned card_count;
    unsigned instance_count; /* so many of the first are MIG instances of one card */
    zk_sim_card_settings cards[ZK_SIM_MAX_CARDS];
    uint64_t seed;
    unsigned driver_version; /* 12090 for 12.9 */
    bool driver_is_stub, driver_is_mismatched;
    bool streams_in_order;
    char *counters_path, *trace_path; /* or NULL */
} zk_sim_settings;

/* Reads the environment at the first call. A value that makes no sense ends the process. */
const zk_sim_settings *zk_sim_get_settings(void);

/* The card with a PCI id such as "0000:02:00.0", or -1. */
int zk_sim_card_at(const char *pci_id);
