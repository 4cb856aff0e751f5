#include "proofs/groth16/container.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "proofs/file_kind.h"

#define MAGIC_BYTES 4
#define MAX_SECTIONS 1024
#define DAMAGED "; the file is damaged, so fetch or make it again"

/* Reads on from the `size` bytes in `head`, a byte at a time since the file may end anywhere. */
static zk_status refuse_kind(zk_source *source, const zk_container_format *format,
                             char head[ZK_FILE_HEAD_BYTES], size_t size, zk_error *err)
{
    while (size < ZK_FILE_HEAD_BYTES && zk_source_read_on(head + size, source, size, 1, NULL) == ZK_OK)
        size++;
    const char *kind = zk_foreign_kind(head, size);
    if (!kind) kind = zk_json_kind(head, size);
    explicit_bzero(head, size);
    return zk_fail(err, ZK_E_INPUT, "expected a .%s file, found %s", format->magic,
                   kind ? kind : "another kind of file");
}

zk_status zk_container_start(zk_container *container, const zk_container_format *format, zk_error *err)
{
    char head[ZK_FILE_HEAD_BYTES];
    zk_status status = zk_source_read_on(head, &container->source, 0, MAGIC_BYTES, err);
    if (status != ZK_OK) return status;
    if (memcmp(head, format->magic, MAGIC_BYTES) != 0)
        return refuse_kind(&container->source, format, head, MAGIC_BYTES, err);

    struct {
        uint32_t version, sections;
    } preamble;
    status = zk_source_read_on(&preamble, &container->source, MAGIC_BYTES, sizeof preamble, err);
    if (status != ZK_OK) return status;
    memcpy(head + MAGIC_BYTES, &preamble, sizeof preamble);
    if (head[MAGIC_BYTES] == '.') /* circom-witnesscalc's files begin "wtns." */
        return refuse_kind(&container->source, format, head, MAGIC_BYTES + sizeof preamble, err);
    if (preamble.version == 0 || preamble.version > format->newest_version)
        return zk_fail(err, ZK_E_INPUT,
                       "found version %" PRIu32 " of the .%s format; the newest known is %" PRIu32,
                       preamble.version, format->magic, format->newest_version);
    if (preamble.sections > MAX_SECTIONS)
        return zk_fail(err, ZK_E_INPUT, "it claims %" PRIu32 " sections, and the limit is %d" DAMAGED,
                       preamble.sections, MAX_SECTIONS);

    memset(container->sections, 0, sizeof container->sections);
    container->format = format;
    container->sections_left = preamble.sections;
    container->next_offset = MAGIC_BYTES + sizeof preamble;
    return ZK_OK;
}

static bool is_known(const zk_container *container, uint32_t id)
{
    return id < ZK_CONTAINER_IDS && container->format->section_names[id];
}

static zk_short_text title_of(const zk_container *container, uint32_t id)
{
    zk_short_text title;
    snprintf(title.text, sizeof title.text, "section %" PRIu32 " (%s)", id,
             is_known(container, id) ? container->format->section_names[id] : "unknown");
    return title;
}

zk_status zk_container_next(uint32_t *id, zk_container *container, zk_error *err)
{
    struct __attribute__((packed)) {
        uint32_t id;
        uint64_t size;
    } heading;
    zk_status status =
        zk_source_read_on(&heading, &container->source, container->next_offset, sizeof heading, err);
    if (status != ZK_OK) return status;

    *id = heading.id;
    zk_section section = {container->next_offset + sizeof heading, heading.size};
    uint64_t present = zk_min(container->source.size, INT64_MAX) - section.offset;
    if (section.size > present)
        return zk_fail(err, ZK_E_INPUT,
                       "it is cut short in %s, which has %" PRIu64 " of its %" PRIu64
                       " bytes; fetch or make it again",
                       title_of(container, *id).text, present, section.size);
    if (is_known(container, *id)) {
        if (container->sections[*id].offset)
            return zk_fail(err, ZK_E_INPUT, "%s comes twice" DAMAGED, title_of(container, *id).text);
        container->sections[*id] = section;
    }
    container->next_offset = section.offset + section.size;
    container->sections_left--;
    return ZK_OK;
}

static zk_status fail_on_section(const zk_container *container, uint32_t id, uint64_t size, const char *bound,
                                 zk_error *err)
{
    const zk_section *section = &container->sections[id];
    if (!section->offset)
        return zk_fail(err, ZK_E_INPUT, "%s is missing" DAMAGED, title_of(container, id).text);
    return zk_fail(err, ZK_E_INPUT, "%s has %" PRIu64 " bytes, but should have %" PRIu64 "%s" DAMAGED,
                   title_of(container, id).text, section->size, size, bound);
}

zk_status zk_container_expect(const zk_container *container, uint32_t id, uint64_t size, zk_error *err)
{
    const zk_section *section = &container->sections[id];
    return section->offset && section->size == size ? ZK_OK : fail_on_section(container, id, size, "", err);
}

zk_status zk_container_read(void *out, zk_container *container, uint32_t id, uint64_t offset, uint64_t size,
                            zk_error *err)
{
    const zk_section *section = &container->sections[id];
    if (!section->offset || offset + size > section->size)
        return fail_on_section(container, id, offset + size, " or more", err);
    return zk_source_read_on(out, &container->source, section->offset + offset, size, err);
}

/* The other primes that circom and snarkjs offer, by their highest words. */
static const char *owner_of(uint32_t bytes, uint64_t highest_word)
{
    static const struct {
        uint32_t bytes;
        uint64_t highest_word;
        const char *owner;
    } primes[] = {
        {48, 0x01ae3a4617c510ea, "BLS12-377"},       {32, 0x12ab655e9a2ca556, "BLS12-377"},
        {32, 0x4000000000000000, "Pallas or Vesta"}, {32, 0xffffffff00000001, "secq256r1"},
        {8, 0xffffffff00000001, "Goldilocks"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(primes); i++)
        if (primes[i].bytes == bytes && primes[i].highest_word == highest_word) return primes[i].owner;
    return NULL;
}

zk_status zk_container_read_prime(zk_stored_prime *out, zk_container *container, uint32_t id, uint64_t offset,
                                  zk_error *err)
{
    *out = (zk_stored_prime){0};
    const zk_status status = zk_container_read(&out->bytes, container, id, offset, sizeof out->bytes, err);
    if (status != ZK_OK) return status;
    return zk_container_read(out->word, container, id, offset + sizeof out->bytes,
                             zk_min(out->bytes, sizeof out->word), err);
}

bool zk_prime_is(const zk_stored_prime *prime, const zk_modulus *field)
{
    return prime->bytes == field->words * sizeof *prime->word &&
           memcmp(prime->word, field->p, prime->bytes) == 0;
}

zk_short_text zk_prime_owner(const zk_stored_prime *prime)
{
    const size_t words = zk_min(prime->bytes, sizeof prime->word) / sizeof *prime->word;
    const char *owner = words > 0 ? owner_of(prime->bytes, prime->word[words - 1]) : NULL;
    zk_short_text name;
    if (owner)
        snprintf(name.text, sizeof name.text, "%s", owner);
    else
        snprintf(name.text, sizeof name.text, "another prime, of %" PRIu32 " bytes", prime->bytes);
    return name;
}
