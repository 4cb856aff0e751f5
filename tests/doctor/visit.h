/* Reads the report of zkrig doctor. */
#pragma once

#include "tests/worker/process.h"

/* Spares it the making of a full-sized setup. */
#define ZK_SMALL_PUZZLE "--practice-setup", "--degree", "15"

/* Asserts that a line starts so and holds the finding, and that the next is a fix that holds the remedy. The
 * remedy is NULL for a line that is ok. */
void zk_expect_finding(const zk_process *doctor, const char *start, const char *finding, const char *remedy);
