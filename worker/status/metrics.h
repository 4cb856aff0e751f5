/* The tally in Prometheus's text format. */
#pragma once

#include "worker/status/tally.h"

void zk_metrics_print(FILE *out, const zk_tally *tally);
