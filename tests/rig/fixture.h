/* A tally of made-up reports. */
#pragma once

#include "tests/support/test.h"
#include "worker/status/tally.h"

extern zk_settings settings;
extern zk_report report; /* of so many sound cards, at first */
extern zk_tally *tally;

void zk_test_rig_open(size_t cards);
void zk_test_rig_close(void);
