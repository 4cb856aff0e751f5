/* What the two programs that stand in for rapidsnark's share. */
#pragma once

#include "core/sys/error.h"

/* Checks the number of arguments, and prepares the standard streams and signals as zkrig does, but with no
 * log unless ZKRIG_VERBOSE is on. Exits with status 1 if it cannot go on. */
void zk_drop_in_start(int argc, int operands, const char *usage);

/* Prints "Error: ..." and gives the exit status. */
int zk_drop_in_fail(const zk_error *err);
