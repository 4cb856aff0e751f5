/* What cuModuleLoadData is given: a fatbin that holds uncompressed PTX, or PTX text. */
#pragma once

#include "tests/gpusim/driver/driver.h"

typedef struct {
    const char *ptx;
    size_t ptx_length;
    const uint8_t *cubin; /* the machine code that the card would run, or NULL */
} zk_sim_image;

/* Finds the parts for a card. They point into `data`. */
CUresult zk_sim_open_image(zk_sim_image *image, const void *data, unsigned capability);

/* Fails as a driver of the simulated version would, given the PTX's version and target. */
CUresult zk_sim_check_fit(const zk_sim_image *image, unsigned version, unsigned target, unsigned capability);

/* A kernel's registers per thread in a cubin, or 0 if it does not say. */
unsigned zk_sim_registers_in(const uint8_t *cubin, const char *kernel);
