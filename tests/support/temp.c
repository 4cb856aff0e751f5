#include "tests/support/temp.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tests/support/test.h"

/* Paths stay on a list, so that tests need not free them and LeakSanitizer sees no leak. */
typedef struct kept_path {
    struct kept_path *next;
    char text[];
} kept_path;

static _Atomic(kept_path *) kept_paths;
static char root[PATH_MAX];

bool zk_test_temp_root_make(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(root, sizeof root, "%s/zkrig-test-XXXXXX", parent && *parent ? parent : "/tmp");
    if (mkdtemp(root)) return true;
    perror(root);
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status, (void)kind, (void)position;
    if (remove(path) != 0) perror(path);
    return 0;
}

void zk_test_temp_root_remove(void)
{
    nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static char *join(const char *folder, const char *name)
{
    size_t size = strlen(folder) + strlen(name) + sizeof "/";
    kept_path *path = malloc(sizeof *path + size);
    ck_assert_ptr_nonnull(path);
    snprintf(path->text, size, "%s/%s", folder, name);
    path->next = atomic_exchange(&kept_paths, path);
    return path->text;
}

const char *zk_test_path(const char *folder, const char *name)
{
    return join(folder, name);
}

const char *zk_test_temp_dir(void)
{
    ck_assert_msg(root[0], "temporary folders are for tests and fixtures, not for zk_test_suite");
    char *path = join(root, "XXXXXX");
    ck_assert_msg(mkdtemp(path), "cannot make %s: %s", path, strerror(errno));
    return path;
}

const char *zk_test_write_file(const char *folder, const char *name, const void *data, size_t size)
{
    char *path = join(folder, name);
    for (char *slash = strchr(path + strlen(folder), '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        ck_assert_msg(mkdir(path, 0777) == 0 || errno == EEXIST, "cannot make %s: %s", path, strerror(errno));
        *slash = '/';
    }
    FILE *file = fopen(path, "wb");
    ck_assert_msg(file, "cannot write %s: %s", path, strerror(errno));
    ck_assert_uint_eq(size ? fwrite(data, 1, size, file) : 0, size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *zk_test_write_text(const char *folder, const char *name, const char *text)
{
    return zk_test_write_file(folder, name, text, strlen(text));
}
