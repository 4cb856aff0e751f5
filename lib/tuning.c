#include "lib/tuning.h"

#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"
#include "core/sys/json.h"
#include "core/sys/log.h"

#define USUAL_NAME "tuning.json"
#define MOST_BYTES (1 << 20)
#define NO_MEMORY "the system has no memory left for the tuning"

struct zk_tuning {
    char path[PATH_MAX];
    zk_json document;
};

static json_object *cards_of(const zk_tuning *tuning)
{
    return json_object_object_get(tuning->document.root, "cards");
}

static const char *text_of(json_object *entry, const char *name)
{
    json_object *value = json_object_object_get(entry, name);
    return json_object_is_type(value, json_type_string) ? json_object_get_string(value) : NULL;
}

static uint64_t number_of(json_object *entry, const char *name)
{
    return json_object_get_uint64(json_object_object_get(entry, name));
}

/* Reading */

static zk_status check_number(const zk_json *document, json_object *entry, const char *name, uint64_t most,
                              zk_error *err)
{
    uint64_t value;
    const zk_status status =
        zk_json_read_u64(&value, document, json_object_object_get(entry, name), 0, name, err);
    if (status != ZK_OK || value <= most) return status;
    return zk_fail(err, ZK_E_INPUT, "%s is %" PRIu64 ", expected at most %" PRIu64, name, value, most);
}

static zk_status check_entry(const zk_json *document, json_object *entry, zk_error *err)
{
    if (!text_of(entry, "model") || !text_of(entry, "workload"))
        return zk_fail(err, ZK_E_INPUT, "found %s, expected an object with a model and a workload",
                       zk_json_excerpt(entry).text);
    zk_status status = check_number(document, entry, "log_n", ZK_MAX_LOG_DOMAIN, err);
    if (status == ZK_OK) status = check_number(document, entry, "streams", ZK_MAX_STREAMS, err);
    return status == ZK_OK ? check_number(document, entry, "batch", ZK_MAX_BATCH, err) : status;
}

static zk_status parse(zk_tuning *tuning, const char *text, size_t length, zk_error *err)
{
    const zk_json *document = &tuning->document;
    uint64_t version;
    zk_status status = zk_json_read_object(&tuning->document, text, length, err);
    if (status == ZK_OK)
        status = zk_json_read_u64(&version, document, json_object_object_get(document->root, "version"), 1,
                                  "version", err);
    if (status != ZK_OK) return status;
    if (version != ZK_TUNING_VERSION)
        return zk_fail(err, ZK_E_INPUT, "its version is %" PRIu64 ", and this zkrig reads only %d", version,
                       ZK_TUNING_VERSION);
    json_object *cards = cards_of(tuning);
    if (!json_object_is_type(cards, json_type_array))
        return zk_fail(err, ZK_E_INPUT, "cards is %s, expected an array", zk_json_excerpt(cards).text);
    for (size_t i = 0; i < json_object_array_length(cards) && status == ZK_OK; i++) {
        status = check_entry(document, json_object_array_get_idx(cards, i), err);
        if (status != ZK_OK) zk_error_context(err, "cards[%zu]", i);
    }
    return status;
}

static zk_status read_file(zk_tuning *tuning, zk_error *err)
{
    if (!zk_file_exists(tuning->path)) {
        char empty[48];
        snprintf(empty, sizeof empty, "{\"version\": %d, \"cards\": []}", ZK_TUNING_VERSION);
        return parse(tuning, empty, strlen(empty), err);
    }
    uint8_t *text;
    size_t length;
    zk_status status = zk_file_read(&text, &length, tuning->path, MOST_BYTES, err);
    if (status != ZK_OK) return status;
    status = parse(tuning, (const char *)text, length, err);
    if (status != ZK_OK) zk_error_context(err, "%s", tuning->path);
    free(text);
    return status;
}

static zk_status name_file(char out[PATH_MAX], const char *path, zk_error *err)
{
    if (path && (size_t)snprintf(out, PATH_MAX, "%s", path) >= PATH_MAX)
        return zk_fail(err, ZK_E_SETTING, "--tuning has %zu bytes, expected fewer than %d", strlen(path),
                       PATH_MAX);
    if (path) return ZK_OK;
    char folder[PATH_MAX];
    const zk_status status = zk_cache_folder(folder, sizeof folder, err);
    return status == ZK_OK ? zk_path_join(out, PATH_MAX, folder, USUAL_NAME, err) : status;
}

zk_status zk_tuning_load(zk_tuning **out, const char *path, zk_error *err)
{
    *out = NULL;
    zk_tuning *tuning = calloc(1, sizeof *tuning);
    if (!tuning) return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
    zk_status status = name_file(tuning->path, path, err);
    if (status == ZK_OK) status = read_file(tuning, err);
    if (status == ZK_OK)
        *out = tuning;
    else
        zk_tuning_free(tuning);
    return status;
}

void zk_tuning_free(zk_tuning *tuning)
{
    if (tuning) json_object_put(tuning->document.root);
    free(tuning);
}

const char *zk_tuning_path(const zk_tuning *tuning)
{
    return tuning->path;
}

/* Entries */

/* The entry's place, or else the number of entries. */
static size_t place_of(const zk_tuning *tuning, const zk_tuning_key *key)
{
    size_t place = 0;
    for (json_object *entry; (entry = json_object_array_get_idx(cards_of(tuning), place)); place++)
        if (strcmp(text_of(entry, "model"), key->model) == 0 &&
            strcmp(text_of(entry, "workload"), key->workload) == 0 && number_of(entry, "log_n") == key->log_n)
            break;
    return place;
}

/* All zero if there is no such entry. */
static zk_request request_for(const zk_tuning *tuning, const zk_tuning_key *key)
{
    json_object *entry = json_object_array_get_idx(cards_of(tuning), place_of(tuning, key));
    return (zk_request){(unsigned)number_of(entry, "streams"), number_of(entry, "batch")};
}

zk_status zk_tuning_set(zk_tuning *tuning, const zk_tuning_key *key, zk_request request, zk_error *err)
{
    json_object *entry = json_object_new_object();
    if (zk_json_add(entry, "model", json_object_new_string(key->model)) &&
        zk_json_add(entry, "workload", json_object_new_string(key->workload)) &&
        zk_json_add(entry, "log_n", json_object_new_int64(key->log_n)) &&
        zk_json_add(entry, "streams", json_object_new_int64(request.streams)) &&
        zk_json_add(entry, "batch", json_object_new_int64((int64_t)request.batch)) &&
        json_object_array_put_idx(cards_of(tuning), place_of(tuning, key), entry) == 0)
        return ZK_OK;
    json_object_put(entry);
    return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
}

zk_status zk_tuning_save(const zk_tuning *tuning, zk_error *err)
{
    const int layout = JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
    const char *json = json_object_to_json_string_ext(tuning->document.root, layout);
    char *text, folder[PATH_MAX];
    if (!json || asprintf(&text, "%s\n", json) < 0) return zk_fail(err, ZK_E_NOMEM, NO_MEMORY);
    zk_status status = zk_folder_make(dirname(memcpy(folder, tuning->path, sizeof folder)), err);
    if (status == ZK_OK) status = zk_file_write(tuning->path, text, strlen(text), err);
    free(text);
    return status;
}

zk_short_text zk_request_text(zk_request request)
{
    char streams[32] = "the usual streams", batch[48] = "batches that size themselves";
    if (request.streams)
        snprintf(streams, sizeof streams, "%u stream%s", request.streams, request.streams == 1 ? "" : "s");
    if (request.batch) snprintf(batch, sizeof batch, "batches of %" PRIu64, request.batch);
    zk_short_text out;
    snprintf(out.text, sizeof out.text, "%s and %s", streams, batch);
    return out;
}

void zk_tuning_suggest(zk_request *suggestions, const char *path, const char *workload, unsigned log_n,
                       zk_device *const *devices, size_t device_count)
{
    memset(suggestions, 0, device_count * sizeof *suggestions);
    if (device_count == 0 || zk_device_describe(devices[0])->is_host) return; /* cards come first */
    zk_tuning *tuning;
    zk_error cause;
    if (zk_tuning_load(&tuning, path, &cause) != ZK_OK) {
        zk_log(ZK_LOG_WARNING, "the cards are not tuned: %s", cause.message);
        return;
    }
    if (path && !zk_file_exists(path))
        zk_log(ZK_LOG_WARNING, "the cards are not tuned: there is no %s; `zkrig bench --tune` makes it",
               path);
    for (size_t i = 0; i < device_count; i++) {
        const zk_device_info *device = zk_device_describe(devices[i]);
        suggestions[i] = request_for(tuning, &(zk_tuning_key){device->name, workload, log_n});
        if (suggestions[i].streams || suggestions[i].batch)
            zk_log(ZK_LOG_INFO, "%s is tuned to %s, by %s", device->id, zk_request_text(suggestions[i]).text,
                   tuning->path);
    }
    zk_tuning_free(tuning);
}
