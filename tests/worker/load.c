#include "tests/worker/load.h"

#include "core/sys/file.h"

const zk_settings *zk_test_load(const char *const *arguments, const char *const *environment)
{
    static zk_settings settings;
    zk_error err;
    zk_settings_free(&settings);
    ZK_ASSERT_OK(zk_settings_load(&settings, arguments, environment, &err));
    return &settings;
}

const char *zk_test_refusal(const char *const *arguments, const char *const *environment)
{
    static zk_error err;
    zk_settings settings;
    ZK_ASSERT_FAILS(zk_settings_load(&settings, arguments, environment, &err), ZK_E_SETTING, "");
    zk_settings_free(&settings);
    ck_assert_msg(!strstr(err.message, SECRET), "the password is shown in: %s", err.message);
    return err.message;
}

char *zk_test_dry_run(const zk_settings *settings)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    ck_assert_ptr_nonnull(out);
    zk_settings_print(out, settings);
    fclose(out);
    return text;
}

char *zk_test_source_file(const char *name)
{
    zk_error err;
    uint8_t *text = NULL;
    size_t size = 0;
    ZK_ASSERT_OK(zk_file_read(&text, &size, zk_test_path(ZK_SOURCE_DIR, name), 1 << 20, &err));
    return (char *)text;
}
