#include "worker/input_files.h"

#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "core/sys/source.h"
#include "proofs/wrapping.h"

size_t zk_peek(char start[ZK_PEEK_BYTES], const char *path)
{
    zk_source source;
    if (!zk_source_open_regular(&source, path)) return 0;
    const size_t size = zk_min(source.size, ZK_PEEK_BYTES);
    const bool is_read = !source.is_stream && zk_source_read(start, &source, 0, size, NULL) == ZK_OK;
    zk_source_close(&source);
    return is_read ? size : 0;
}

zk_status zk_input_named(const char *path, zk_status status, zk_error *err)
{
    if (status == ZK_E_INPUT) zk_error_context(err, "%s", strcmp(path, "-") == 0 ? "standard input" : path);
    return status;
}

zk_status zk_input_read(uint8_t **bytes, size_t *size, const char *path, size_t most, zk_error *err)
{
    return zk_file_read(bytes, size, strcmp(path, "-") == 0 ? "/dev/stdin" : path, most, err);
}

zk_status zk_input_unwrap(uint8_t **bytes, size_t *size, const char *protocol, const char *path, size_t most,
                          zk_error *err)
{
    zk_status status = zk_input_read(bytes, size, path, most, err);
    if (status != ZK_OK || !zk_is_text(*bytes, *size)) return status;
    uint8_t *text = *bytes;
    status = zk_unwrap(bytes, size, protocol, text, *size, err);
    free(text);
    return zk_input_named(path, status, err);
}
