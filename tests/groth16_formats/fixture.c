#include "tests/groth16_formats/fixture.h"

#include <dirent.h>
#include <iconv.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/file.h"

#define PREAMBLE_BYTES 12
#define HEADING_BYTES 12

/* Keeps every blob reachable, so that none counts as a leak. */
typedef struct kept {
    struct kept *next;
    char data[];
} kept;

static kept *all_kept;

zk_blob zk_blob_new(size_t size)
{
    kept *entry = calloc(1, sizeof *entry + size + 1);
    ck_assert_ptr_nonnull(entry);
    entry->next = all_kept;
    all_kept = entry;
    return (zk_blob){entry->data, size};
}

static zk_blob copy_of(const void *data, size_t size)
{
    zk_blob blob = zk_blob_new(size);
    memcpy(blob.data, data, size);
    return blob;
}

const char *zk_fixture_path(const char *name)
{
    return zk_test_path(ZK_FIXTURES, name);
}

zk_blob zk_blob_of_file(const char *path)
{
    zk_error err;
    uint8_t *data;
    size_t size;
    ZK_ASSERT_OK(zk_file_read(&data, &size, path, 1 << 24, &err));
    zk_blob blob = copy_of(data, size);
    free(data);
    return blob;
}

zk_blob zk_fixture(const char *name)
{
    return zk_blob_of_file(zk_fixture_path(name));
}

const char *zk_blob_save(zk_blob blob, const char *name)
{
    return zk_test_write_file(zk_test_temp_dir(), name, blob.data, blob.size);
}

zk_blob zk_blob_splice(zk_blob blob, size_t offset, size_t removed, const void *added, size_t added_size)
{
    zk_blob out = zk_blob_new(blob.size - removed + added_size);
    memcpy(out.data, blob.data, offset);
    memcpy(out.data + offset, added, added_size);
    memcpy(out.data + offset + added_size, blob.data + offset + removed, blob.size - offset - removed);
    return out;
}

zk_blob zk_blob_encode(const char *text, const char *encoding)
{
    size_t left = strlen(text), room = 2 * left + 2;
    zk_blob out = zk_blob_new(room);
    iconv_t converter = iconv_open(encoding, "UTF-8");
    ck_assert_uint_eq(iconv(converter, (char **)&text, &left, &(char *){out.data}, &room), 0);
    iconv_close(converter);
    out.size -= room;
    return out;
}

zk_blob zk_blob_section(zk_blob file, uint32_t id)
{
    zk_blob section = {file.data + PREAMBLE_BYTES, 0};
    for (uint32_t found = 0; found != id;) {
        char *heading = section.data + section.size;
        ck_assert_msg(heading < file.data + file.size, "no section %u", id);
        memcpy(&found, heading, sizeof found);
        memcpy(&section.size, heading + sizeof found, sizeof section.size);
        section.data = heading + HEADING_BYTES;
    }
    return section;
}

zk_blob zk_blob_resize_section(zk_blob file, uint32_t id, size_t size)
{
    zk_blob old = zk_blob_section(file, id), new = zk_blob_new(size);
    memcpy(new.data, old.data, zk_min(old.size, size));
    size_t offset = (size_t)(old.data - file.data);
    zk_blob out = zk_blob_splice(file, offset, old.size, new.data, size);
    memcpy(out.data + offset - sizeof size, &size, sizeof size);
    return out;
}

/* Releases the root. */
static const char *text_of(json_object *value, json_object *root)
{
    const char *text = json_object_to_json_string_ext(value, JSON_C_TO_STRING_PLAIN);
    zk_blob blob = copy_of(text, strlen(text));
    json_object_put(root);
    return blob.data;
}

const char *zk_json_with(const char *object, const char *member, const char *value)
{
    json_object *root = json_tokener_parse(object), *parsed = value ? json_tokener_parse(value) : NULL;
    ck_assert(root && (parsed || !value));
    if (parsed)
        json_object_object_add(root, member, parsed);
    else
        json_object_object_del(root, member);
    return text_of(root, root);
}

const char *zk_json_member(const char *object, const char *member)
{
    json_object *root = json_tokener_parse(object), *value = json_object_object_get(root, member);
    ck_assert_ptr_nonnull(value);
    return text_of(value, root);
}

const char *zk_folder_listing(const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    ck_assert_int_ge(count, 0);
    zk_blob listing = zk_blob_new((size_t)count * sizeof entries[0]->d_name);
    char *end = listing.data;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) end = stpcpy(stpcpy(end, name), " ");
        free(entries[i]);
    }
    free(entries);
    return listing.data;
}
