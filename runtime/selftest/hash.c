/* The self-test of ZK_OP_HASH, against core's BLAKE2b, which no backend uses. */
#include "core/algebra/scalar.h"
#include "core/hash/blake2b.h"
#include "runtime/selftest/cases.h"
#include "runtime/selftest/reference.h"

#define COUNT 301 /* odd, so that no lane count divides it */
#define BATCH 2

zk_scalar zk_selftest_hash_element(const zk_modulus *field, const uint8_t seed[ZK_SEED_BYTES], uint32_t index)
{
    zk_blake2b hash;
    zk_blake2b_init(&hash, (const char[ZK_BLAKE2B_PERSONAL_BYTES]){0});
    zk_blake2b_update(&hash, seed, ZK_SEED_BYTES);
    zk_blake2b_update(&hash, &index, sizeof index);
    zk_scalar halves[2];
    zk_blake2b_digest((uint8_t *)halves, &hash);
    /* Each conversion multiplies by 2^256. */
    zk_scalar high = zk_scalar_from_integer(zk_scalar_from_integer(halves[1], field), field);
    return zk_scalar_add(zk_scalar_from_integer(halves[0], field), high, field);
}

zk_status zk_selftest_hash(zk_probe *probe, zk_error *err)
{
    const zk_modulus *field = zk_field_of(probe->variant);
    struct {
        zk_scalar seeds[BATCH], out[BATCH * COUNT];
    } *memory = probe->host;
    for (unsigned b = 0; b < BATCH; b++) memory->seeds[b] = zk_sample_scalar(field, 0, b);

    zk_hash_op hash = {
        .field = probe->variant,
        .out = zk_probe_view(probe, memory->out, COUNT * sizeof(zk_scalar)),
        .seeds = zk_probe_view(probe, memory->seeds, ZK_SEED_BYTES),
        .count = COUNT,
        .batch = BATCH,
    };
    zk_op_list_add(&probe->list, (zk_op){ZK_OP_HASH, .hash = hash});
    zk_status status = zk_probe_run(probe, sizeof *memory, err);

    for (uint32_t i = 0; i < BATCH * COUNT && status == ZK_OK; i++) {
        const zk_scalar seed = zk_sample_scalar(field, 0, i / COUNT);
        const zk_scalar expected = zk_selftest_hash_element(field, (const uint8_t *)&seed, i % COUNT);
        status = zk_selftest_expect(&memory->out[i], &expected, sizeof expected, "element", i, err);
    }
    return status;
}
