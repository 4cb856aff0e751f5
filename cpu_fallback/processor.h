/* What processor this is. */
#pragma once

#include <stddef.h>

/* The maker's name for it, or its architecture where that is not to be had. */
void zk_processor_name(char *out, size_t size);
