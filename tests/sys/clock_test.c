#include "core/sys/clock.h"

#include <math.h>

#include "tests/support/test.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;
static bool signalled;

START_TEST(a_wait_sleeps_to_its_deadline)
{
    zk_cond_init(&changed);
    pthread_mutex_lock(&lock);
    double deadline = zk_now() + 0.05;
    unsigned early_returns = 0;
    while (zk_cond_wait_until(&changed, &lock, deadline)) early_returns++;
    ck_assert(zk_now() >= deadline);
    ck_assert_uint_lt(early_returns, 10);
    ck_assert(!zk_cond_wait_until(&changed, &lock, -INFINITY));
    ck_assert(!zk_cond_wait_until(&changed, &lock, NAN));
    pthread_mutex_unlock(&lock);
}
END_TEST

static void *send_signal(void *unused)
{
    pthread_mutex_lock(&lock);
    signalled = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    return unused;
}

static const double long_waits[] = {1000, 1e30, INFINITY};

START_TEST(a_signal_ends_a_wait)
{
    pthread_t thread;
    zk_cond_init(&changed);
    pthread_mutex_lock(&lock);
    ck_assert_int_eq(pthread_create(&thread, NULL, send_signal, NULL), 0);
    while (!signalled) ck_assert(zk_cond_wait_until(&changed, &lock, zk_now() + long_waits[_i]));
    pthread_mutex_unlock(&lock);
    pthread_join(thread, NULL);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("clock");
    tcase_add_test(tests, a_wait_sleeps_to_its_deadline);
    tcase_add_loop_test(tests, a_signal_ends_a_wait, 0, ZK_COUNT_OF(long_waits));
    Suite *suite = suite_create("clock");
    suite_add_tcase(suite, tests);
    return suite;
}
