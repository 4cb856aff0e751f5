#include "core/sys/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"

static void expect_contents(const char *path, const void *expected, size_t expected_size)
{
    zk_error err;
    uint8_t *data;
    size_t size;
    ZK_ASSERT_OK(zk_file_read(&data, &size, path, expected_size, &err));
    ck_assert_uint_eq(size, expected_size);
    ck_assert(memcmp(data, expected, size) == 0 && data[size] == 0);
    free(data);
}

static unsigned count_entries(const char *path)
{
    unsigned count = 0;
    DIR *folder = opendir(path);
    ck_assert_ptr_nonnull(folder);
    while (readdir(folder)) count++;
    closedir(folder);
    return count - 2; /* "." and ".." */
}

START_TEST(what_is_written_is_read)
{
    static const size_t sizes[] = {100000, 0, 1, 4096, 4097};
    static uint8_t bytes[100000];
    zk_error err;
    const char *folder = zk_test_temp_dir(), *path = zk_test_path(folder, "file");
    ck_assert(!zk_file_exists(path));
    for (size_t i = 0; i < ZK_COUNT_OF(sizes); i++) {
        zk_test_random_bytes(bytes, sizes[i]);
        ZK_ASSERT_OK(zk_file_write(path, bytes, sizes[i], &err));
        expect_contents(path, bytes, sizes[i]);
    }
    ck_assert(zk_file_exists(path));
    ck_assert_uint_eq(count_entries(folder), 1);

    ck_assert_int_eq(chdir(folder), 0);
    ZK_ASSERT_OK(zk_file_write("bare", "name", 4, &err));
    expect_contents(zk_test_path(folder, "bare"), "name", 4);
}
END_TEST

START_TEST(a_failed_read_says_why)
{
    zk_error err;
    uint8_t *data;
    size_t size;
    const char *folder = zk_test_temp_dir(), *path = zk_test_write_text(folder, "five", "12345");
    ZK_ASSERT_FAILS(zk_file_read(&data, &size, path, 4, &err), ZK_E_INPUT,
                    "five is larger than the limit of 4 B");
    ZK_ASSERT_FAILS(zk_file_read(&data, &size, "/dev/zero", 1 << 20, &err), ZK_E_INPUT, "limit of 1 MiB");
    ck_assert_ptr_null(data);
    ZK_ASSERT_FAILS(zk_file_read(&data, &size, folder, 9, &err), ZK_E_SYSTEM, "Is a directory");
    ZK_ASSERT_FAILS(zk_file_read(&data, &size, zk_test_path(folder, "none"), 9, &err), ZK_E_SYSTEM,
                    "none: No such file");
    static char long_path[2 * PATH_MAX];
    memset(long_path, 'a', sizeof long_path - 1);
    ZK_ASSERT_FAILS(zk_file_read(&data, &size, long_path, 9, &err), ZK_E_SYSTEM, "name too long");
}
END_TEST

START_TEST(a_failed_write_leaves_the_old_file_alone)
{
    static const uint8_t large[1 << 20];
    zk_error err;
    const char *folder = zk_test_temp_dir(), *path = zk_test_write_text(folder, "file", "old");
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){sizeof large / 2, sizeof large / 2}), 0);
    ZK_ASSERT_FAILS(zk_file_write(path, large, sizeof large, &err), ZK_E_SYSTEM, "file: File too large");
    ZK_ASSERT_FAILS(zk_file_write(folder, "new", 3, &err), ZK_E_SYSTEM, "Is a directory");
    ZK_ASSERT_FAILS(zk_file_write(zk_test_path(folder, "no/file"), "new", 3, &err), ZK_E_SYSTEM,
                    "No such file");
    expect_contents(path, "old", 3);
    ck_assert_uint_eq(count_entries(folder), 1);
}
END_TEST

START_TEST(links_permissions_and_pipes_survive_a_write)
{
    zk_error err;
    struct stat status;
    const char *folder = zk_test_temp_dir(), *path = zk_test_write_text(folder, "file", "old");
    const char *link = zk_test_path(folder, "link"), *fifo = zk_test_path(folder, "fifo");
    ck_assert(chmod(path, 0660) == 0 && symlink("file", link) == 0 && mkfifo(fifo, 0600) == 0);
    umask(022);
    ZK_ASSERT_OK(zk_file_write(link, "new", 3, &err));
    expect_contents(path, "new", 3);
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0660);

    char piped[8] = "";
    int reader = open(fifo, O_RDONLY | O_NONBLOCK);
    ZK_ASSERT_OK(zk_file_write(fifo, "through", 7, &err));
    ck_assert_int_eq(read(reader, piped, sizeof piped), 7);
    ck_assert_str_eq(piped, "through");
    close(reader);
}
END_TEST

START_TEST(folders_are_made_with_their_parents)
{
    zk_error err;
    const char *folder = zk_test_temp_dir();
    ZK_ASSERT_OK(zk_folder_make(zk_test_path(folder, "a//b/c/"), &err));
    ZK_ASSERT_OK(zk_folder_make(zk_test_path(folder, "a/b"), &err));
    ZK_ASSERT_OK(zk_file_write(zk_test_path(folder, "a/b/c/file"), "", 0, &err));
    ZK_ASSERT_FAILS(zk_folder_make(zk_test_path(folder, "a/b/c/file/d"), &err), ZK_E_SYSTEM,
                    "c/file: Not a directory");
    ZK_ASSERT_FAILS(zk_folder_make("", &err), ZK_E_SYSTEM, "No such file");
}
END_TEST

START_TEST(the_cache_follows_xdg)
{
    zk_error err;
    char path[PATH_MAX];
    setenv("HOME", "/home/rig/", true);
    setenv("XDG_CACHE_HOME", "/var/cache", true);
    ZK_ASSERT_OK(zk_cache_folder(path, sizeof path, &err));
    ck_assert_str_eq(path, "/var/cache/zkrig");
    ZK_ASSERT_FAILS(zk_cache_folder(path, strlen("/var/cache/zkrig"), &err), ZK_E_SETTING, "too long");

    setenv("XDG_CACHE_HOME", "relative", true);
    ZK_ASSERT_OK(zk_cache_folder(path, sizeof path, &err));
    ck_assert_str_eq(path, "/home/rig/.cache/zkrig");

    unsetenv("HOME");
    const struct passwd *user = getpwuid(geteuid());
    if (user) {
        ZK_ASSERT_OK(zk_cache_folder(path, sizeof path, &err));
        ZK_ASSERT_CONTAINS(path, user->pw_dir);
    } else {
        ZK_ASSERT_FAILS(zk_cache_folder(path, sizeof path, &err), ZK_E_SETTING, "set XDG_CACHE_HOME");
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("file");
    tcase_add_test(tests, what_is_written_is_read);
    tcase_add_test(tests, a_failed_read_says_why);
    tcase_add_test(tests, a_failed_write_leaves_the_old_file_alone);
    tcase_add_test(tests, links_permissions_and_pipes_survive_a_write);
    tcase_add_test(tests, folders_are_made_with_their_parents);
    tcase_add_test(tests, the_cache_follows_xdg);
    Suite *suite = suite_create("file");
    suite_add_tcase(suite, tests);
    return suite;
}
