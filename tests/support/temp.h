/* The folder that holds an executable's temporary folders. The runner owns it, so that a test that
 * crashes leaves nothing behind. */
#pragma once

#include <stdbool.h>

bool zk_test_temp_root_make(void);
void zk_test_temp_root_remove(void);
