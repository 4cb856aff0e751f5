#include "cuda/pcie.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NVIDIA 0x10de
#define PAYLOAD_SHARE 0.87 /* of the line rate: PCIe 5 x16 carries 55 GB/s */

/* The whole number that the file starts with, or 0. */
static double read_number(const char *folder, const char *name)
{
    char path[PATH_MAX + 32], text[32] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file) return 0;
    const size_t length = fread(text, 1, sizeof text - 1, file);
    fclose(file);
    return length ? (double)strtoul(text, NULL, 0) : 0;
}

/* An idle card slows its link down, so this takes the most that a port can do, at the width that it has. The
 * first two generations spend a fifth of their 2.5 and 5 GT/s on coding. */
static double port_bandwidth(const char *folder)
{
    const double speed = read_number(folder, "max_link_speed"),
                 lanes = read_number(folder, "current_link_width");
    return PAYLOAD_SHARE * lanes * (speed == 5 ? 4 : speed) * 1e9 / 8;
}

/* The folders above a device's are those of the bridges that lead to it. */
double zk_pcie_bandwidth(const char *folder)
{
    char path[PATH_MAX];
    if (!realpath(folder, path) || read_number(path, "vendor") != NVIDIA) return 0;
    double least = port_bandwidth(path);
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        const double bridge = port_bandwidth(path);
        if (bridge == 0) break;
        least = fmin(least, bridge);
    }
    return least;
}
