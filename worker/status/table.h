/* The console's table: a row for each device, and below them why any is not at work. */
#pragma once

#include "worker/status/tally.h"

/* Writes whole lines, which fit 80 columns unless a count needs more. It reads as well without colour. */
void zk_table_print(FILE *out, const zk_tally *tally, bool has_color);
