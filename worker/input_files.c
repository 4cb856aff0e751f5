#include "worker/input_files.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "proofs/wrapping.h"

const char *zk_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

zk_status zk_input_named(const char *path, zk_status status, zk_error *err)
{
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", zk_input_name(path));
    return status;
}

zk_status zk_input_read(uint8_t **bytes, size_t *size, const char *path, size_t most, zk_error *err)
{
    return zk_file_read(bytes, size, strcmp(path, "-") == 0 ? "/dev/stdin" : path, most, err);
}

zk_status zk_input_unwrap(uint8_t **bytes, size_t *size, const char *protocol, const char *path,
                          zk_error *err)
{
    if (!zk_is_text(*bytes, *size)) return ZK_OK;
    uint8_t *text = *bytes;
    const zk_status status = zk_unwrap(bytes, size, protocol, text, *size, err);
    free(text);
    return zk_input_named(path, status, err);
}
