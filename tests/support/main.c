/* The runner, the seeded generator and the assertions. */
#include "tests/support/test.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "tests/support/temp.h"

enum { EXIT_SKIPPED = 77 };

static _Atomic uint64_t generator_state;

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

bool zk_test_small(void)
{
#ifdef ZK_SANITIZED
    return true;
#else
    return false;
#endif
}

const char *zk_test_setup_dir(void)
{
    return setting("ZKRIG_TEST_SRS");
}

void zk_test_need_setup(void)
{
    if (zk_test_setup_dir()) return;
    fprintf(stderr, "these tests need Aleo's setup: run scripts/test, or set ZKRIG_TEST_SRS to its folder\n");
    exit(setting("CI") ? EXIT_FAILURE : EXIT_SKIPPED);
}

/* SplitMix64: its state is a counter, so one atomic addition makes it safe from any thread. */
uint64_t zk_test_random(void)
{
    uint64_t z = atomic_fetch_add_explicit(&generator_state, 0x9e3779b97f4a7c15, memory_order_relaxed);
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

uint64_t zk_test_random_below(uint64_t bound)
{
    return (uint64_t)((unsigned __int128)zk_test_random() * bound >> 64);
}

void zk_test_random_bytes(void *out, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = zk_test_random();
        memcpy((uint8_t *)out + at, &word, zk_min(sizeof word, size - at));
    }
}

void zk_test_clear_error(zk_error *err)
{
    err->status = ZK_OK;
    err->message[0] = '\0';
}

void zk_test_check_failure(zk_status found, const zk_error *err, zk_status expected, const char *text,
                           const char *call, const char *file, int line)
{
    if (found == expected && err->status == expected && strstr(err->message, text)) return;
    _ck_assert_failed(file, line, call,
                      "%s gave status %d (%d in err) and \"%s\"; expected status %d and \"%s\"", call,
                      (int)found, (int)err->status, err->message, (int)expected, text);
}

void zk_test_check_contains(const char *string, const char *text, const char *file, int line)
{
    if (string && strstr(string, text)) return;
    _ck_assert_failed(file, line, text, "\"%s\" is not in \"%.3000s\"", text, string ? string : "(null)");
}

static bool choose_seed(uint64_t *seed)
{
    const char *given = setting("ZKRIG_TEST_SEED");
    if (!given) return getentropy(seed, sizeof *seed) == 0;
    char *end;
    errno = 0;
    *seed = strtoull(given, &end, 0);
    return errno == 0 && *end == '\0';
}

int main(void)
{
    uint64_t seed;
    if (!choose_seed(&seed)) {
        fprintf(stderr, "there is no seed: set ZKRIG_TEST_SEED to a number below 2^64\n");
        return EXIT_FAILURE;
    }
    generator_state = seed;

    /* Timeouts only catch hangs: no test should fail because the machine is busy. */
    setenv("CK_DEFAULT_TIMEOUT", "180", false);
    setenv("CK_TIMEOUT_MULTIPLIER", zk_test_small() ? "4" : "1", false);

    SRunner *runner = srunner_create(zk_test_suite());
    bool passed = zk_test_temp_root_make();
    if (passed) {
        srunner_run_all(runner, CK_ENV);
        passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
        zk_test_temp_root_remove();
    }
    if (srunner_ntests_run(runner) == 0)
        printf("No test ran.\n");
    else if (!passed)
        printf("Repeat this run with ZKRIG_TEST_SEED=%" PRIu64 "\n", seed);
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
