/* Blocking HTTP transfers that are quick to cancel. Connections are kept from one to the next. */
#pragma once

#include <curl/curl.h>

#include "core/sys/error.h"

typedef struct {
    CURL *easy; /* for the caller's own options */
    CURLM *multi;
} zk_curl;

/* It speaks only HTTP and HTTPS, and gives up on a connection that makes no progress for so long.
 * Fails:  ZK_E_SYSTEM; there is then nothing to close. */
zk_status zk_curl_open(zk_curl *out, double stall_seconds, zk_error *err);

/* All zero is allowed. */
void zk_curl_close(zk_curl *curl);

/* Gives CURLE_ABORTED_BY_CALLBACK soon after `cancelled`, which may be NULL, has given true. */
CURLcode zk_curl_perform(zk_curl *curl, const char *url, bool (*cancelled)(void *context), void *context);
