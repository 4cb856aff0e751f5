/* What every test executable shares. It defines zk_test_suite; main comes from here.
 *
 * Check runs each test in a process of its own. CK_RUN_CASE=NAME runs one case, and CK_FORK=no keeps it
 * in one process for a debugger. */
#pragma once

#include <check.h>

#include "core/sys/error.h"
#include "core/sys/log.h"

Suite *zk_test_suite(void);

/* True under a sanitizer: keep sizes small. */
bool zk_test_small(void);

/* The folder with Aleo's real setup files ($ZKRIG_TEST_SRS), or NULL. */
const char *zk_test_setup_dir(void);

/* For zk_test_suite: without the setup files, ends the executable as skipped, or as failed if CI is set. */
void zk_test_need_setup(void);

/* A seeded generator, safe from any thread. Each run draws a new seed and prints it if a test fails;
 * ZKRIG_TEST_SEED repeats it. Every test starts from the seed, so it fails the same way when run alone. */
uint64_t zk_test_random(void);
uint64_t zk_test_random_below(uint64_t bound);
void zk_test_random_bytes(void *out, size_t size);

/* A new, empty folder, removed when the executable ends. These strings last as long and are not freed. */
const char *zk_test_temp_dir(void);
const char *zk_test_path(const char *folder, const char *name);

/* Writes folder/name, making the folders that `name` passes through, and gives its path. */
const char *zk_test_write_file(const char *folder, const char *name, const void *data, size_t size);
const char *zk_test_write_text(const char *folder, const char *name, const char *text);

/* Forgets earlier lines and collects those of every level from now on. The rest are safe from any thread. */
void zk_test_log_capture(void);

/* How many collected lines contain the text. */
size_t zk_test_log_count(const char *text);

/* Waits for a collected line that contains the text. Gives false if none has come in time. */
bool zk_test_log_wait(const char *text, double seconds);

/* Both assertions need a local `zk_error err`, which the call is given:
 *     ZK_ASSERT_FAILS(zk_threads_new(&threads, 0, &err), ZK_E_MISUSE, "1 to 1024"); */
#define ZK_ASSERT_OK(call)                                                                         \
    do {                                                                                           \
        zk_test_clear_error(&err);                                                                 \
        zk_status zk_test_status = (call);                                                         \
        if (zk_test_status != ZK_OK)                                                               \
            ck_abort_msg("%s failed with status %d: %s", #call, (int)zk_test_status, err.message); \
    } while (0)

#define ZK_ASSERT_FAILS(call, status, text)                                               \
    do {                                                                                  \
        zk_test_clear_error(&err);                                                        \
        zk_test_check_failure((call), &err, (status), (text), #call, __FILE__, __LINE__); \
    } while (0)

#define ZK_ASSERT_CONTAINS(string, text) zk_test_check_contains((string), (text), __FILE__, __LINE__)
#define ZK_ASSERT_LOGGED(text) zk_test_check_logged((text), __FILE__, __LINE__)

/* The assertions' bodies. */
void zk_test_clear_error(zk_error *err);
void zk_test_check_failure(zk_status found, const zk_error *err, zk_status expected, const char *text,
                           const char *call, const char *file, int line);
void zk_test_check_contains(const char *string, const char *text, const char *file, int line);
void zk_test_check_logged(const char *text, const char *file, int line);
