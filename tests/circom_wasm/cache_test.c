/* The folder of compiled modules. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "proofs/groth16/circom/wasm/cache.h"
#include "tests/circom_wasm/module.h"

static const char *folder;
static const zk_tiny sound, other = {.on_bad_x = CODE(OP_UNREACHABLE)};

static void set_up(void)
{
    zk_bench_open();
    bench.settings.cache_folder = zk_test_path(zk_test_temp_dir(), "not/made/yet");
    folder = zk_test_path(bench.settings.cache_folder, "wasm");
    zk_test_log_capture();
}

/* A budget that has no room for the compiler shows whether it is needed. */
static bool is_cached(const zk_tiny *tiny)
{
    zk_error err;
    zk_budget *budget = &bench.cpu->host_memory;
    const uint64_t limit = budget->limit;
    budget->limit = budget->used + (8 << 20);
    const zk_status status = zk_bench_compile(zk_tiny_module(tiny), NO_CANCELLER, &err);
    budget->limit = limit;
    if (status != ZK_OK) ZK_ASSERT_CONTAINS(err.message, "compiling the module needs");
    if (status == ZK_OK) zk_bench_check_tiny();
    return status == ZK_OK;
}

static void compile(const zk_tiny *tiny)
{
    zk_error err;
    ZK_ASSERT_OK(zk_bench_compile(zk_tiny_module(tiny), NO_CANCELLER, &err));
    zk_bench_check_tiny();
}

/* NULL unless the folder has exactly one. */
static const char *only_entry(void)
{
    glob_t found = {0};
    glob(zk_test_path(folder, "*"), 0, NULL, &found);
    const char *path = found.gl_pathc == 1 ? zk_test_path(folder, strrchr(found.gl_pathv[0], '/') + 1) : NULL;
    globfree(&found);
    return path;
}

START_TEST(a_module_is_compiled_once)
{
    ck_assert(!is_cached(&sound));
    compile(&sound);
    ck_assert(only_entry() && is_cached(&sound) && !is_cached(&other));
    compile(&other);
    ck_assert(is_cached(&sound) && is_cached(&other));
}
END_TEST

enum { FLIPPED, CUT, EMPTY, OPEN_TO_OTHERS, OF_ANOTHER_MODULE, STALE, KINDS_OF_DAMAGE };

/* A sound entry, but for a release of wasmtime that is not this one. */
static void make_stale(const char *path, uint8_t *data, size_t size)
{
    char release[8];
    const int length = snprintf(release, sizeof release, "%u", zk_wasmtime.release);
    uint8_t *found = memmem(data, size, release, (size_t)length);
    ck_assert_ptr_nonnull(found);
    *found = '1';
    zk_wasm_cache_entry entry = {.folder = open(folder, O_RDONLY | O_CLOEXEC)};
    snprintf(entry.name, sizeof entry.name, "%s", strrchr(path, '/') + 1);
    zk_wasm_cache_store(&entry, (zk_wasm_bytes){data, size - sizeof(uint64_t)});
    zk_wasm_cache_close(&entry);
}

START_TEST(an_entry_that_is_of_no_use_is_replaced)
{
    zk_error err;
    uint8_t *data;
    size_t size;
    compile(_i == OF_ANOTHER_MODULE ? &other : &sound);
    const char *path = only_entry();
    ZK_ASSERT_OK(zk_file_read(&data, &size, path, 1 << 24, &err));
    if (_i == OF_ANOTHER_MODULE) {
        ck_assert_int_eq(unlink(path), 0);
        compile(&sound);
        path = only_entry();
    }
    if (_i == FLIPPED) data[zk_test_random_below(size)] ^= 1;
    ZK_ASSERT_OK(zk_file_write(path, data, _i == CUT ? size - 1 : _i == EMPTY ? 0 : size, &err));
    if (_i == OPEN_TO_OTHERS) ck_assert_int_eq(chmod(path, 0620), 0);
    if (_i == STALE) make_stale(path, data, size);
    free(data);

    ck_assert(!is_cached(&sound));
    if (_i == STALE) ZK_ASSERT_LOGGED("incompatible");
    compile(&sound);
    ck_assert(only_entry() && is_cached(&sound));
}
END_TEST

START_TEST(a_folder_that_others_can_reach_is_neither_read_nor_written)
{
    compile(&sound);
    if (_i == 0) {
        ck_assert_int_eq(chmod(folder, 0770), 0);
    } else {
        const char *elsewhere = zk_test_path(bench.settings.cache_folder, "elsewhere");
        ck_assert(rename(folder, elsewhere) == 0 && symlink(elsewhere, folder) == 0);
    }
    ck_assert(!is_cached(&sound));
    compile(&other);
    ck_assert_ptr_nonnull(only_entry());
    ZK_ASSERT_LOGGED("compiled modules are not cached");
}
END_TEST

static void set_age(const char *path, time_t seconds)
{
    const struct timespec when = {.tv_sec = time(NULL) - seconds};
    ck_assert_int_eq(utimensat(AT_FDCWD, path, (struct timespec[]){when, when}, 0), 0);
}

static const char *add_half_of_the_limit(const char *name, time_t age)
{
    const char *path = zk_test_write_text(folder, name, "");
    ck_assert_int_eq(truncate(path, ZK_WASM_CACHE_BYTES / 2), 0);
    set_age(path, age);
    return path;
}

START_TEST(the_least_recently_used_make_room)
{
    compile(&sound);
    set_age(only_entry(), 300);
    const char *older = add_half_of_the_limit("older", 200), *newer = add_half_of_the_limit("newer", 100);
    ck_assert(is_cached(&sound));
    compile(&other);
    ck_assert(!zk_file_exists(older) && zk_file_exists(newer) && is_cached(&sound) && is_cached(&other));
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("cache");
    tcase_set_timeout(tests, 120);
    tcase_add_checked_fixture(tests, set_up, zk_bench_close);
    tcase_add_test(tests, a_module_is_compiled_once);
    tcase_add_loop_test(tests, an_entry_that_is_of_no_use_is_replaced, 0, KINDS_OF_DAMAGE);
    tcase_add_loop_test(tests, a_folder_that_others_can_reach_is_neither_read_nor_written, 0, 2);
    tcase_add_test(tests, the_least_recently_used_make_room);
    Suite *suite = suite_create("circom_wasm_cache");
    suite_add_tcase(suite, tests);
    return suite;
}
