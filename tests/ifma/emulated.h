/* The IFMA tier's own source, built on stand-in intrinsics so that any processor can test it. */
#pragma once

#include "cpu_fallback/cpu.h"

const zk_cpu_tier *zk_test_emulated_ifma(void);
