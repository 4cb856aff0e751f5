/* Loads settings in the test's own process. */
#pragma once

#include <stdlib.h>

#include "tests/support/test.h"
#include "tests/worker/arguments.h"
#include "worker/settings/settings.h"

/* Asserts that they load. The result lasts until the next call. */
const zk_settings *zk_test_load(const char *const *arguments, const char *const *environment);

/* Asserts that they are refused as a wrong setting, and that SECRET is not in the message, which is given. */
const char *zk_test_refusal(const char *const *arguments, const char *const *environment);

/* What --dry-run prints. The caller frees it. */
char *zk_test_dry_run(const zk_settings *settings);

/* A file of the source tree. The caller frees it. */
char *zk_test_source_file(const char *name);
