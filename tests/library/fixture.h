/* What the library's tests share. They see it as users do, through zkrig.h and libzkrig.so, and hold it to
 * the conformance suite's reference on OpenSSL's BIGNUM. */
#pragma once

#include "lib/zkrig.h"
#include "tests/conformance/reference.h"
#include "tests/support/test.h"

/* Both need a local `zkrig_error err`, which the call is given. */
#define SUCCEEDS(call)                                                      \
    do {                                                                    \
        if ((call) != ZKRIG_OK) ck_abort_msg("%s: %s", #call, err.message); \
    } while (0)

#define FAILS(call, expected, text)               \
    do {                                          \
        err = (zkrig_error){0};                   \
        ck_assert_int_eq((call), (expected));     \
        ck_assert_int_eq(err.status, (expected)); \
        ZK_ASSERT_CONTAINS(err.message, (text));  \
    } while (0)

/* Whether the simulated driver stands in for cards. If not, engines are opened on the CPU. */
bool zk_on_gpus(void);

/* max_memory may be 0. */
zkrig_engine *zk_open_engine(uint64_t max_memory);

/* A function of the simulated driver, for calling it as other code in the process would. */
void *zk_driver_entry(const char *name);

/* One of its counters (tests/gpusim/README.md). */
uint64_t zk_counter(const char *name, int card);

/* Of the whole process. A thread that has been joined may be listed for a moment longer, so the second waits
 * for the count, and fails the test if it does not come. */
size_t zk_thread_count(void);
void zk_await_thread_count(size_t count);

typedef struct {
    zkrig_group group;
    zk_group_id id;
    zk_field_id field;
} zk_test_group;

enum { ZK_BN254_G1, ZK_BLS377_G1, ZK_BN254_G2, ZK_BLS381_G1, ZK_BLS381_G2, ZK_TEST_GROUPS };
extern const zk_test_group zk_test_groups[ZK_TEST_GROUPS];

/* Random points with known logarithms, and scalars. They last as long as the test. */
typedef struct {
    zk_test_group curve;
    size_t count, point_bytes;
    uint8_t *points;
    zk_scalar *logs, *scalars;
} zk_msm_terms;

/* Only about `nonzero` scalars are not zero, which keeps long sums cheap for the simulator. */
zk_msm_terms zk_random_terms(zk_test_group curve, size_t count, size_t nonzero);
void zk_msm_terms_free(zk_msm_terms *terms);

/* The sum of scalars[i] * points[first + i] over i < count. */
zk_ref_point zk_expected_sum(const zk_msm_terms *terms, size_t first, size_t count);

void zk_add_msm_tests(TCase *tests);
void zk_add_ntt_tests(TCase *tests);
void zk_add_misuse_tests(TCase *tests);
void zk_add_halo2_prover_tests(TCase *tests);
void zk_add_thread_tests(TCase *tests);
void zk_add_fork_tests(TCase *tests);
void zk_add_budget_tests(TCase *tests);
void zk_add_card_tests(TCase *tests);
void zk_add_wrong_kernel_tests(TCase *tests);
