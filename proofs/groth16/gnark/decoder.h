/* Reads one of gnark's files from start to end. The first failure sticks: later reads give zeros, so a caller
 * need check only before it relies on a value, and at the end. The caller adds the file's name. */
#pragma once

#include "core/sys/source.h"
#include "proofs/groth16/gnark/points.h"

typedef struct {
    const zk_source *source; /* not a stream */
    uint64_t offset;
    const zk_curve *curve;
    bool is_compressed;
    zk_error error; /* its status is ZK_OK until something fails */
} zk_gnark_decoder;

static inline bool zk_gnark_is_sound(const zk_gnark_decoder *decoder)
{
    return decoder->error.status == ZK_OK;
}

static inline zk_gnark_encoding zk_gnark_encoding_of(const zk_gnark_decoder *decoder, zk_group_id group)
{
    return (zk_gnark_encoding){decoder->curve, group, decoder->is_compressed};
}

/* Records ZK_E_INPUT, unless something has failed already. */
ZK_PRINTF(2, 3) void zk_gnark_refuse(zk_gnark_decoder *decoder, const char *format, ...);

/* Gives the status, and copies the reason for a failure. */
zk_status zk_gnark_outcome(const zk_gnark_decoder *decoder, zk_error *err);

void zk_gnark_take_bytes(void *out, zk_gnark_decoder *decoder, size_t size);

/* Big-endian. */
uint32_t zk_gnark_take_u32(zk_gnark_decoder *decoder);
uint64_t zk_gnark_take_u64(zk_gnark_decoder *decoder);

/* A plain integer, which is not checked against the field. */
zk_scalar zk_gnark_take_scalar(zk_gnark_decoder *decoder);

/* Looks at the next point, to see whether it and the rest are compressed. */
void zk_gnark_detect_compression(zk_gnark_decoder *decoder);

/* Takes a point of the group's curve, which may be outside the group. */
void zk_gnark_take_point(void *out, zk_gnark_decoder *decoder, zk_group_id group, const char *name);

/* Checks that `count` items of `each` bytes follow. The second also passes over them, and gives their offset.
 */
bool zk_gnark_expect(zk_gnark_decoder *decoder, uint64_t count, uint64_t each, const char *name);
uint64_t zk_gnark_skip(zk_gnark_decoder *decoder, uint64_t count, uint64_t each, const char *name);

void zk_gnark_expect_end(zk_gnark_decoder *decoder);
