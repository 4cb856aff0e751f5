/* Downloads and the key cache, against scripted servers. Two caches on one folder stand for two workers, as
 * a flock belongs to an open file and not to a process. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/threads.h"
#include "tests/jobs/circuits.h"
#include "tests/jobs/web.h"
#include "tests/support/test.h"

#define TOKEN "worker-token"
#define AMPLE UINT64_MAX

static zk_error err;
static zk_web *pool, *store;
static const char *folder;
static const zk_test_circuit *first, *second, *third;

typedef struct {
    zk_key_cache *cache;
    zk_fetcher *fetcher;
    zk_canceller canceller;
} worker;

static worker workers[4];
static size_t worker_count;

static zk_web_page page_of(const zk_test_circuit *circuit)
{
    return (zk_web_page){circuit->key, .bytes = circuit->key_bytes};
}

static void set_up(void)
{
    zk_test_log_capture();
    pool = zk_web_start();
    store = zk_web_start();
    folder = zk_test_path(zk_test_temp_dir(), "keys");
    first = zk_test_circuit_at(0), second = zk_test_circuit_at(1), third = zk_test_circuit_at(2);
    for (size_t i = 0; i < ZK_TEST_CIRCUITS; i++)
        zk_web_serve(pool, zk_test_circuit_at(i)->route, page_of(zk_test_circuit_at(i)));
}

static void tear_down(void)
{
    for (; worker_count > 0; worker_count--) {
        zk_key_cache_free(workers[worker_count - 1].cache);
        zk_fetcher_free(workers[worker_count - 1].fetcher);
    }
    zk_web_stop(pool);
    zk_web_stop(store);
}

static worker *new_worker(uint64_t max_bytes, double patience)
{
    worker *it = &workers[worker_count++];
    const zk_pool_access http = {zk_web_endpoint(pool), .password = TOKEN};
    ZK_ASSERT_OK(zk_key_cache_new(&it->cache, folder, max_bytes, &err));
    ZK_ASSERT_OK(zk_fetcher_new(&it->fetcher, patience, &err));
    zk_fetcher_aim(it->fetcher, &http);
    return it;
}

static worker *patient_worker(uint64_t max_bytes)
{
    return new_worker(max_bytes, 120);
}

static zk_status acquire(zk_cached_key **out, const worker *it, const zk_test_circuit *circuit,
                         zk_error *error)
{
    const zk_key_request request = {circuit->hash,  circuit->key_bytes,           it->fetcher,
                                    circuit->route, .system = &zk_groth16_system, .canceller = it->canceller};
    return zk_key_acquire(out, it->cache, &request, error);
}

static zk_status use(const worker *it, const zk_test_circuit *circuit, zk_error *error)
{
    zk_cached_key *key;
    zk_status status = acquire(&key, it, circuit, error);
    zk_key_release(key);
    return status;
}

static const char *path_of(const zk_test_circuit *circuit, bool is_part)
{
    char name[128];
    if (is_part)
        snprintf(name, sizeof name, "v1/%s.%zu.part", circuit->hex, circuit->key_bytes);
    else
        snprintf(name, sizeof name, "v1/%s.zkey", circuit->hex);
    return zk_test_path(folder, name);
}

static void plant(const zk_test_circuit *circuit, bool is_part, const void *data, size_t size)
{
    zk_test_write_file(folder, path_of(circuit, is_part) + strlen(folder) + 1, data, size);
}

static bool is_cached(const zk_test_circuit *circuit)
{
    uint8_t *data;
    size_t size;
    if (zk_file_read(&data, &size, path_of(circuit, false), SIZE_MAX / 2, NULL) != ZK_OK) return false;
    ck_assert(size == circuit->key_bytes && memcmp(data, circuit->key, size) == 0);
    free(data);
    return true;
}

/* Downloads */

START_TEST(a_key_is_downloaded_once_over_one_connection)
{
    const worker *one = patient_worker(AMPLE);
    ck_assert_uint_eq(zk_key_cache_list((zk_key_hash[1]){0}, 1, one->cache, ZK_CACHED_KEY), 0);
    ZK_ASSERT_OK(use(one, first, &err));
    ZK_ASSERT_OK(use(one, second, &err));
    ZK_ASSERT_OK(use(patient_worker(AMPLE), first, &err));
    ck_assert_uint_eq(zk_web_count(pool, "GET "), 2);
    ck_assert_uint_eq(zk_web_count(pool, "Authorization: Bearer " TOKEN "\r\n"), 2);
    ck_assert_uint_eq(zk_web_connections(pool), 1);

    zk_key_hash listed[3];
    ck_assert_uint_eq(zk_key_cache_list(listed, 3, one->cache, ZK_CACHED_KEY), 2);
    ck_assert_mem_eq(&listed[0], &first->hash, sizeof *listed);
    ck_assert(is_cached(first) && is_cached(second));
}
END_TEST

START_TEST(a_download_resumes_after_each_break)
{
    zk_web_page page = page_of(first);
    page.cut_after = first->key_bytes / 3 + 1;
    page.busy = 1;
    zk_web_serve(pool, first->route, page);
    ZK_ASSERT_OK(use(patient_worker(AMPLE), first, &err));
    ck_assert(is_cached(first));
    ck_assert_uint_eq(zk_web_count(pool, "GET "), 4);
    ck_assert_uint_eq(zk_web_count(pool, "Range: "), 2);
}
END_TEST

static const struct {
    bool is_junk, ignores_ranges;
    size_t requests;
} leftovers[] = {{false, false, 1}, {false, true, 1}, {true, false, 2}};

START_TEST(a_download_resumes_what_a_dead_worker_left)
{
    zk_web_page page = page_of(first);
    page.ignores_ranges = leftovers[_i].ignores_ranges;
    zk_web_serve(pool, first->route, page);
    plant(first, true, leftovers[_i].is_junk ? first->witness : first->key, 1000);
    ZK_ASSERT_OK(use(patient_worker(AMPLE), first, &err));
    ck_assert(is_cached(first) && !zk_file_exists(path_of(first, true)));
    ck_assert_uint_eq(zk_web_count(pool, "Range: bytes=1000-"), 1);
    ck_assert_uint_eq(zk_web_count(pool, "GET "), leftovers[_i].requests);
}
END_TEST

START_TEST(a_store_never_sees_the_token_and_its_url_is_never_shown)
{
    char url[512];
    const zk_endpoint elsewhere = zk_web_endpoint(store);
    snprintf(url, sizeof url, "http://%s/bucket/key?signature=hush", zk_endpoint_format(&elsewhere).text);
    zk_web_serve(pool, first->route, (zk_web_page){.redirect = url});
    const worker *one = patient_worker(AMPLE);
    ZK_ASSERT_FAILS(use(one, first, &err), ZK_E_SYSTEM,
                    "from the store at 127.0.0.1: it answered with HTTP status 404");

    zk_web_page page = page_of(first);
    page.cut_after = first->key_bytes / 2 + 1;
    zk_web_serve(store, "/bucket/key", page);
    ZK_ASSERT_OK(use(one, first, &err));
    ck_assert(is_cached(first));
    ck_assert_uint_eq(zk_web_count(store, "signature=hush"), 3);
    ck_assert_uint_eq(zk_web_count(store, "Range: "), 1);
    ck_assert_uint_eq(zk_web_count(store, TOKEN) + zk_web_count(store, "Authorization"), 0);
    ZK_ASSERT_LOGGED("trying again");
    ck_assert_uint_eq(zk_test_log_count("hush") + zk_test_log_count(TOKEN), 0);
}
END_TEST

START_TEST(a_store_has_longer_than_the_pool_for_its_first_byte)
{
    zk_web_page page = page_of(first);
    page.delay = 4.2;
    zk_web_serve(store, "/key", page);
    zk_web_serve(pool, first->route, (zk_web_page){.redirect = zk_web_url(store, "/key")});
    ZK_ASSERT_OK(use(new_worker(AMPLE, 2.9), first, &err));
    ck_assert_uint_eq(zk_web_count(store, "GET "), 1);
}
END_TEST

START_TEST(a_redirect_to_a_local_file_is_refused)
{
    char url[4200];
    snprintf(url, sizeof url, "file://%s",
             zk_test_write_file(folder, "a.zkey", first->key, first->key_bytes));
    zk_web_serve(pool, first->route, (zk_web_page){.redirect = url});
    ZK_ASSERT_FAILS(use(patient_worker(AMPLE), first, &err), ZK_E_SYSTEM, "Unsupported protocol");
}
END_TEST

START_TEST(another_file_is_refused_and_not_kept)
{
    const worker *one = patient_worker(AMPLE);
    zk_web_serve(pool, first->route, (zk_web_page){third->key, .bytes = first->key_bytes});
    ZK_ASSERT_FAILS(use(one, first, &err), ZK_E_SYSTEM, "its SHA-256 starts ");
    zk_web_serve(pool, first->route, page_of(third));
    ZK_ASSERT_FAILS(use(one, first, &err), ZK_E_SYSTEM, "more than the expected");
    zk_web_serve(pool, first->route, (zk_web_page){first->key, .bytes = first->key_bytes - 1});
    ZK_ASSERT_FAILS(use(one, first, &err), ZK_E_SYSTEM, "its file ends within");
    ck_assert(!is_cached(first));
    ck_assert_uint_eq(zk_web_count(pool, "Range: "), 0);
}
END_TEST

static bool has_asked(void *context)
{
    return zk_web_count(context, "GET ") > 0;
}

START_TEST(a_stalled_download_can_be_cancelled_and_is_given_up)
{
    zk_web_page page = page_of(first);
    page.is_held = true;
    zk_web_serve(pool, first->route, page);
    worker *one = patient_worker(AMPLE);
    one->canceller = (zk_canceller){has_asked, pool};
    ZK_ASSERT_FAILS(use(one, first, &err), ZK_E_CANCELLED, "cancelled");
    ZK_ASSERT_FAILS(use(new_worker(AMPLE, 0.1), first, &err), ZK_E_SYSTEM, "Timeout");
}
END_TEST

/* The folder */

START_TEST(the_least_recently_used_goes_first)
{
    const zk_test_circuit *fourth = zk_test_circuit_at(3);
    const char *stranger = zk_test_write_file(folder, "v1/notes.txt", third->key, third->key_bytes);
    const worker *one = patient_worker(zk_max(third->key_bytes, fourth->key_bytes) + first->key_bytes +
                                       second->key_bytes - 1);
    const zk_test_circuit *larger = third->key_bytes > fourth->key_bytes ? third : fourth;
    ZK_ASSERT_OK(use(one, first, &err));
    ZK_ASSERT_OK(use(one, second, &err));
    ZK_ASSERT_OK(use(one, first, &err));
    ZK_ASSERT_OK(use(one, larger, &err));
    ck_assert(is_cached(first) && !is_cached(second) && is_cached(larger) && zk_file_exists(stranger));
}
END_TEST

START_TEST(a_key_in_use_is_never_evicted)
{
    const worker *one = patient_worker(third->key_bytes), *other = patient_worker(third->key_bytes);
    zk_cached_key *held;
    ZK_ASSERT_OK(acquire(&held, one, first, &err));
    ZK_ASSERT_FAILS(use(one, third, &err), ZK_E_NOMEM, "keys in use take ");
    ZK_ASSERT_FAILS(use(other, third, &err), ZK_E_NOMEM, "raise --key-cache-size");
    ZK_ASSERT_FAILS(use(patient_worker(third->key_bytes - 1), third, &err), ZK_E_SETTING,
                    "the key cache holds");
    ck_assert(is_cached(first));
    zk_key_release(held);
    ZK_ASSERT_OK(use(other, third, &err));
    ck_assert(!is_cached(first) && is_cached(third));
}
END_TEST

static void *use_first(void *argument)
{
    zk_error error;
    return use(argument, first, &error) == ZK_OK ? argument : NULL;
}

START_TEST(workers_share_a_download_and_count_its_room)
{
    zk_web_page page = page_of(first);
    page.is_held = true;
    page.hold_after = 100;
    zk_web_serve(pool, first->route, page);
    worker *users[3] = {patient_worker(AMPLE), patient_worker(AMPLE)}, sibling = *patient_worker(AMPLE);
    sibling.cache = users[0]->cache;
    users[2] = &sibling;
    pthread_t threads[ZK_COUNT_OF(users)];
    for (size_t i = 0; i < ZK_COUNT_OF(users); i++)
        ZK_ASSERT_OK(zk_thread_start(&threads[i], "user", use_first, users[i], &err));
    zk_web_await(pool, "GET ", 1);
    ZK_ASSERT_FAILS(use(patient_worker(third->key_bytes + 1000), third, &err), ZK_E_NOMEM, "keys in use");

    zk_web_serve(pool, first->route, page_of(first));
    for (size_t i = 0; i < ZK_COUNT_OF(users); i++) {
        void *outcome;
        ck_assert(pthread_join(threads[i], &outcome) == 0 && outcome);
    }
    ck_assert_uint_eq(zk_web_count(pool, "GET "), 1);
}
END_TEST

START_TEST(a_removal_takes_downloads_too_and_spares_what_another_worker_holds)
{
    const worker *one = patient_worker(AMPLE);
    zk_key_cache_remove(one->cache, &first->hash);
    ck_assert(!zk_file_exists(folder));

    zk_cached_key *held;
    ZK_ASSERT_OK(acquire(&held, patient_worker(AMPLE), first, &err));
    ZK_ASSERT_OK(use(one, third, &err));
    plant(second, true, second->key, 100);
    zk_key_cache_remove(one->cache, &first->hash);
    zk_key_cache_remove(one->cache, &second->hash);
    ck_assert(is_cached(first) && !zk_file_exists(path_of(second, true)));
    ZK_ASSERT_LOGGED("stays while a worker is using it");
    zk_key_release(held);
    zk_key_cache_remove(one->cache, &first->hash);
    ck_assert(!is_cached(first) && is_cached(third));
}
END_TEST

START_TEST(a_damaged_copy_is_replaced)
{
    const worker *one = patient_worker(AMPLE);
    plant(first, false, third->key, first->key_bytes);
    zk_cached_key *held, *fresh;
    ZK_ASSERT_OK(acquire(&held, one, first, &err));
    ck_assert(is_cached(first) && !zk_key_discard_if_damaged(held, one->canceller));

    ck_assert_int_eq(truncate(path_of(first, false), 5000), 0);
    ck_assert(zk_key_discard_if_damaged(held, one->canceller));
    ZK_ASSERT_OK(acquire(&fresh, one, first, &err));
    ck_assert(fresh != held && is_cached(first));
    ck_assert_uint_eq(zk_test_log_count("is damaged"), 2);
    zk_key_release(held);
    zk_key_release(fresh);
}
END_TEST

START_TEST(generators_share_the_room_and_are_not_listed_as_keys)
{
    const worker *one = patient_worker(third->key_bytes);
    const zk_key_request request = {first->hash, first->key_bytes, one->fetcher, .path = first->route};
    zk_generator_file file;
    ZK_ASSERT_OK(zk_key_cache_get_generator(&file, one->cache, &request, &err));
    ck_assert(zk_file_exists(file.path.text) && !is_cached(first));
    ck_assert_uint_eq(zk_key_cache_list((zk_key_hash[1]){0}, 1, one->cache, ZK_CACHED_KEY), 0);
    ZK_ASSERT_FAILS(use(one, third, &err), ZK_E_NOMEM, "in use take ");
    close(file.lock);
    ZK_ASSERT_OK(use(one, third, &err));
    ck_assert(!zk_file_exists(file.path.text));
}
END_TEST

START_TEST(a_key_larger_than_the_disk_evicts_nothing)
{
    const worker *one = patient_worker(AMPLE);
    zk_test_circuit vast = *third;
    vast.key_bytes = (size_t)1 << 60;
    ZK_ASSERT_OK(use(one, first, &err));
    ZK_ASSERT_FAILS(use(one, &vast, &err), ZK_E_SETTING, "free some of its disk");
    ck_assert(is_cached(first));
}
END_TEST

START_TEST(a_folder_that_cannot_be_made_is_named)
{
    folder = zk_test_write_text(zk_test_temp_dir(), "a-file", "");
    ZK_ASSERT_FAILS(use(patient_worker(AMPLE), first, &err), ZK_E_SYSTEM, "a-file");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("keys");
    TCase *tests = tcase_create("downloads and cache");
    tcase_add_unchecked_fixture(tests, zk_test_circuits_make, NULL);
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_key_is_downloaded_once_over_one_connection);
    tcase_add_test(tests, a_download_resumes_after_each_break);
    tcase_add_loop_test(tests, a_download_resumes_what_a_dead_worker_left, 0, ZK_COUNT_OF(leftovers));
    tcase_add_test(tests, a_store_never_sees_the_token_and_its_url_is_never_shown);
    tcase_add_test(tests, a_store_has_longer_than_the_pool_for_its_first_byte);
    tcase_add_test(tests, a_redirect_to_a_local_file_is_refused);
    tcase_add_test(tests, another_file_is_refused_and_not_kept);
    tcase_add_test(tests, a_stalled_download_can_be_cancelled_and_is_given_up);
    tcase_add_test(tests, the_least_recently_used_goes_first);
    tcase_add_test(tests, a_key_in_use_is_never_evicted);
    tcase_add_test(tests, workers_share_a_download_and_count_its_room);
    tcase_add_test(tests, a_removal_takes_downloads_too_and_spares_what_another_worker_holds);
    tcase_add_test(tests, a_damaged_copy_is_replaced);
    tcase_add_test(tests, generators_share_the_room_and_are_not_listed_as_keys);
    tcase_add_test(tests, a_key_larger_than_the_disk_evicts_nothing);
    tcase_add_test(tests, a_folder_that_cannot_be_made_is_named);
    suite_add_tcase(suite, tests);
    return suite;
}
