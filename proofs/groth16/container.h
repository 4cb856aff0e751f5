/* The container that .zkey and .wtns files share. All is little-endian: four magic bytes, a u32 version and
 * a u32 number of sections; then for each section, in any order, a u32 id, a u64 size and its bytes.
 * The caller adds the source's name to every message. */
#pragma once

#include "core/ranges.h"
#include "core/sys/source.h"
#include "core/sys/text.h"

#define ZK_CONTAINER_IDS 11

typedef struct {
    const char *magic;
    uint32_t newest_version;
    const char *section_names[ZK_CONTAINER_IDS]; /* by id; a section without one is passed over */
} zk_container_format;

typedef struct {
    uint64_t offset, size; /* of its bytes; the offset is 0 if it has not been met */
} zk_section;

typedef struct {
    zk_source source;
    const zk_container_format *format;
    zk_section sections[ZK_CONTAINER_IDS];
    uint32_t sections_left;
    uint64_t next_offset;
} zk_container;

/* Reads the preamble of container->source. Fails: ZK_E_INPUT, saying what it is instead; ZK_E_SYSTEM. */
zk_status zk_container_start(zk_container *container, const zk_container_format *format, zk_error *err);

/* Notes the next section's place and gives its id. Needs sections_left > 0.
 * Fails:  ZK_E_INPUT if it comes twice or, but in a stream, is cut short; ZK_E_SYSTEM. */
zk_status zk_container_next(uint32_t *id, zk_container *container, zk_error *err);

/* Fails:  ZK_E_INPUT unless the section has been met and has exactly this size. */
zk_status zk_container_expect(const zk_container *container, uint32_t id, uint64_t size, zk_error *err);

/* Reads from `offset` within a section, as zk_source_read_on does. Fails also if the section is missing. */
zk_status zk_container_read(void *out, zk_container *container, uint32_t id, uint64_t offset, uint64_t size,
                            zk_error *err);

/* A u32 length, and a prime of that many bytes, of which only the first are kept if it is longer than any. */
typedef struct {
    uint32_t bytes;
    uint64_t word[ZK_MAX_WORDS];
} zk_stored_prime;

zk_status zk_container_read_prime(zk_stored_prime *out, zk_container *container, uint32_t id, uint64_t offset,
                                  zk_error *err);

bool zk_prime_is(const zk_stored_prime *prime, const zk_modulus *field);

/* Whose it is, as "BLS12-377", for a message. */
zk_short_text zk_prime_owner(const zk_stored_prime *prime);
