/* Fetches a file whose size and SHA-256 are known beforehand, so that no server has to be trusted. */
#pragma once

#include "core/sys/error.h"

typedef struct {
    const char *name;
    uint64_t bytes;
    const char *sha256; /* in lower-case hex */
} zk_known_file;

typedef struct {
    const char *base_url; /* http or https; the file's name is added to its path */
    unsigned patience;    /* seconds to allow for connecting, and for a transfer that has stalled */
    bool (*cancelled)(void *context); /* if set, asked several times a second */
    void *context;
} zk_download_source;

/* Starts libcurl, once for the process. Safe from any thread. Fails: ZK_E_SYSTEM. */
zk_status zk_curl_start(zk_error *err);

/* Fails:  ZK_E_INPUT if the data is not the file, with a message that completes "the file ...". */
zk_status zk_known_file_check(const zk_known_file *file, const uint8_t *data, uint64_t bytes, zk_error *err);

/* Downloads and checks the file. Follows redirects and the proxy variables, and blocks until done.
 * Needs:  out has room for file->bytes. No more than that is ever received.
 * Fails:  ZK_E_SETTING for a bad URL, ZK_E_INPUT if something else was sent, ZK_E_SYSTEM otherwise, also
 *         when cancelled. Messages name the URL, without its password or query. out is then unspecified. */
zk_status zk_download(uint8_t *out, const zk_known_file *file, const zk_download_source *source,
                      zk_error *err);
