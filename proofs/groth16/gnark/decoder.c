#include "proofs/groth16/gnark/decoder.h"

#include <endian.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void zk_gnark_refuse(zk_gnark_decoder *decoder, const char *format, ...)
{
    if (!zk_gnark_is_sound(decoder)) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(decoder->error.message, sizeof decoder->error.message, format, arguments);
    va_end(arguments);
    decoder->error.status = ZK_E_INPUT;
}

zk_status zk_gnark_outcome(const zk_gnark_decoder *decoder, zk_error *err)
{
    if (zk_gnark_is_sound(decoder)) return ZK_OK;
    return zk_fail(err, decoder->error.status, "%s", decoder->error.message);
}

void zk_gnark_take_bytes(void *out, zk_gnark_decoder *decoder, size_t size)
{
    if (zk_gnark_is_sound(decoder) &&
        zk_source_read(out, decoder->source, decoder->offset, size, &decoder->error) == ZK_OK)
        decoder->offset += size;
    else
        memset(out, 0, size);
}

uint32_t zk_gnark_take_u32(zk_gnark_decoder *decoder)
{
    uint32_t value;
    zk_gnark_take_bytes(&value, decoder, sizeof value);
    return be32toh(value);
}

uint64_t zk_gnark_take_u64(zk_gnark_decoder *decoder)
{
    uint64_t value;
    zk_gnark_take_bytes(&value, decoder, sizeof value);
    return be64toh(value);
}

zk_scalar zk_gnark_take_scalar(zk_gnark_decoder *decoder)
{
    uint8_t bytes[sizeof(zk_scalar)];
    zk_scalar integer;
    zk_gnark_take_bytes(bytes, decoder, sizeof bytes);
    zk_gnark_decode_integer(integer.word, bytes, ZK_SCALAR_WORDS);
    return integer;
}

void zk_gnark_detect_compression(zk_gnark_decoder *decoder)
{
    const uint64_t offset = decoder->offset;
    uint8_t first;
    zk_gnark_take_bytes(&first, decoder, sizeof first);
    decoder->offset = offset;
    decoder->is_compressed = zk_gnark_is_compressed(decoder->curve, first);
}

void zk_gnark_take_point(void *out, zk_gnark_decoder *decoder, zk_group_id group, const char *name)
{
    const zk_gnark_encoding encoding = zk_gnark_encoding_of(decoder, group);
    uint8_t bytes[sizeof(zk_any_g2)];
    memset(out, 0, zk_group_of(group)->point_bytes);
    zk_gnark_take_bytes(bytes, decoder, zk_gnark_point_bytes(encoding));
    if (!zk_gnark_is_sound(decoder)) return;
    const char *fault = zk_gnark_decode_point(out, encoding, bytes);
    const zk_curve *curve = decoder->curve;
    if (!fault && !(group == curve->g2 ? curve->g2_ops : curve->g1_ops).on_curve(out))
        fault = "is not on the curve";
    if (fault) zk_gnark_refuse(decoder, "%s %s", name, fault);
}

bool zk_gnark_expect(zk_gnark_decoder *decoder, uint64_t count, uint64_t each, const char *name)
{
    const uint64_t room = (decoder->source->size - decoder->offset) / each;
    if (count > room)
        zk_gnark_refuse(decoder,
                        "it is cut short: it ends after %" PRIu64 " bytes, with %" PRIu64 " of the %" PRIu64
                        " items of %s",
                        decoder->source->size, room, count, name);
    return zk_gnark_is_sound(decoder);
}

uint64_t zk_gnark_skip(zk_gnark_decoder *decoder, uint64_t count, uint64_t each, const char *name)
{
    const uint64_t start = decoder->offset;
    if (zk_gnark_expect(decoder, count, each, name)) decoder->offset += count * each;
    return start;
}

void zk_gnark_expect_end(zk_gnark_decoder *decoder)
{
    if (decoder->offset < decoder->source->size)
        zk_gnark_refuse(decoder, "%" PRIu64 " bytes follow its end", decoder->source->size - decoder->offset);
}
