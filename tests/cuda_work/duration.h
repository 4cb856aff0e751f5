/* How long a kernel takes on a card, by a model. The H100's constants were measured, and the kernels'
 * efficiencies are fitted to a trace of one proof on it. Those of any other card are from its data sheet. */
#pragma once

#include "tests/cuda_work/model.h"

/* Bandwidths are bytes a second. */
typedef struct {
    const char *name;
    unsigned architecture, multiprocessors;
    double hertz;
    double memory_bandwidth; /* of a copy, counting both ways */
    double cache_bytes;      /* of the second level */
    double bus_bandwidth;    /* each way */
    bool tensor_cores_win;   /* as in a process that has made their trial; false where they were not timed */
} zk_card_model;

/* The second is on a riser, as in a mining rig: one lane of PCIe 3. */
extern const zk_card_model zk_h100, zk_rtx_4090;

typedef struct {
    double work;    /* the seconds for which it needs the whole card */
    double latency; /* those of its longest thread, which other kernels can share */
} zk_duration;

/* Fails the test for a kernel that has no model. */
zk_duration zk_duration_of(const zk_model_launch *launch, const zk_card_model *card);
