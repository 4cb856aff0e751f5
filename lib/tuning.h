/* The streams and batch that `zkrig bench --tune` found best for each card model, kept in a JSON file:
 *
 *     {"version": 1, "cards": [{"model": "...", "workload": "aleo", "log_n": 13, "streams": 2, "batch": 0}]}
 *
 * A batch of 0 sizes itself. */
#pragma once

#include "core/sys/text.h"
#include "runtime/workload.h"

#define ZK_TUNING_VERSION 1

typedef struct {
    const char *model, *workload;
    unsigned log_n;
} zk_tuning_key;

typedef struct zk_tuning zk_tuning;

/* `path` may be NULL, for tuning.json in the user's cache. A file that is not there is an empty one.
 * Fails:  ZK_E_INPUT, naming the file, if it is damaged or has another version; or as zk_file_read. */
zk_status zk_tuning_load(zk_tuning **out, const char *path, zk_error *err);

/* NULL is allowed. */
void zk_tuning_free(zk_tuning *tuning);

const char *zk_tuning_path(const zk_tuning *tuning);

/* Adds or replaces an entry, and keeps the others. */
zk_status zk_tuning_set(zk_tuning *tuning, const zk_tuning_key *key, zk_request request, zk_error *err);

/* Writes the file whole or not at all, making its folder if need be. */
zk_status zk_tuning_save(const zk_tuning *tuning, zk_error *err);

/* Sets the suggestion (runtime/scheduler.h) for each GPU from the file, and logs those that it has. Nothing
 * fails for the sake of tuning: a file that cannot be used is a warning. */
void zk_tuning_suggest(zk_request *suggestions, const char *path, const char *workload, unsigned log_n,
                       zk_device *const *devices, size_t device_count);

/* "2 streams and batches of 64", for the log. */
zk_short_text zk_request_text(zk_request request);
