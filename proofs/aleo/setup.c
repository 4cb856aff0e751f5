#include "proofs/aleo/setup.h"

#include <math.h>
#include <stdlib.h>

#include "core/hash/digest.h"
#include "proofs/aleo/setup_files.h"

/* The practice setup's beta is the hash of this. Pools and miners of all versions must agree on it. */
#define PRACTICE_PHRASE "zkrig practice setup 1"

/* snarkVM's generator of G2, which is in neither file: x.c0, x.c1, y.c0 and y.c1, as integers. */
static const zk_bls377_fq h_coordinates[4] = {
    {{0x573a2a2b87b4c87f, 0xda8f1322efb9bd13, 0xa8047d6cd514ce8b, 0xd4cd4216235bdca3, 0x4c0630eb039cb265,
      0x011bbccbc09fa570}},
    {{0xdf419ecdd036b22e, 0x083bab0e662f0ff1, 0x1af086715e39b591, 0x969209141ca569aa, 0x248b9ce9d8b65adb,
      0x008aba5e022d57b3}},
    {{0x6ae47f1e13b6e045, 0xde1b49a6d2cd94a0, 0x017ac66e0c852d60, 0x0a98939271d79d69, 0xe568d4b4ad1b7218,
      0x00031118d7f86dda}},
    {{0xcb33cae7de3a2859, 0x05ce74a9f32e6fa3, 0xb983de12bb53fdaa, 0xa704bc95c7ec1c02, 0x191456b96da834eb,
      0x0037213c02e1a08e}},
};

/* The generator and the files' contents are known to be right, so these two check nothing. */
static zk_bls377_fq read_coordinate(const void *integers, size_t index)
{
    zk_bls377_fq integer;
    memcpy(&integer, (const uint8_t *)integers + index * sizeof integer, sizeof integer);
    return zk_bls377_fq_from_integer(integer);
}

static zk_bls377_g2_affine read_g2(const void *integers)
{
    return (zk_bls377_g2_affine){{read_coordinate(integers, 0), read_coordinate(integers, 1)},
                                 {read_coordinate(integers, 2), read_coordinate(integers, 3)}};
}

/* An OpenSSL without the puzzle's hashes is reported here, once, and not at every attempt. */
static zk_status check_hashes(zk_error *err)
{
    uint8_t hash[ZK_BLAKE2B_BYTES];
    zk_status status = zk_sha256(hash, "", 0, err);
    if (status == ZK_OK) status = zk_blake2s256(hash, "", 0, err);
    if (status == ZK_OK) status = zk_blake2b512(hash, "", 0, err);
    return status;
}

/* Leaves the powers and beta_h to be filled in. */
static zk_status setup_new(zk_aleo_setup **out, uint32_t max_degree, zk_budget *budget, zk_error *err)
{
    zk_status status = check_hashes(err);
    if (status != ZK_OK) return status;
    zk_aleo_setup *setup = malloc(sizeof *setup);
    if (!setup) return zk_fail(err, ZK_E_NOMEM, "the puzzle's setup needs %zu bytes", sizeof *setup);

    uint64_t count = 2 * ((uint64_t)max_degree + 1);
    void *powers;
    status = zk_budget_alloc(&powers, budget, count * sizeof *setup->powers, "the puzzle's setup", err);
    if (status != ZK_OK) {
        free(setup);
        return status;
    }
    *setup = (zk_aleo_setup){.max_degree = max_degree,
                             .count = count,
                             .powers = powers,
                             .h = read_g2(h_coordinates),
                             .budget = budget};
    *out = setup;
    return ZK_OK;
}

void zk_aleo_setup_free(zk_aleo_setup *setup)
{
    if (!setup) return;
    zk_budget_free(setup->budget, setup->powers, setup->count * sizeof *setup->powers);
    free(setup);
}

static void fill_from_files(zk_aleo_setup *setup, const zk_aleo_setup_files *files)
{
    const uint8_t *points = files->data[ZK_ALEO_FILE_POWERS] + sizeof(uint64_t); /* after their count */
    for (size_t i = 0; i < setup->count; i++)
        setup->powers[i] =
            (zk_bls377_g1_affine){read_coordinate(points, 2 * i), read_coordinate(points, 2 * i + 1)};
    setup->beta_h = read_g2(files->data[ZK_ALEO_FILE_BETA_H]);
}

zk_status zk_aleo_setup_load(zk_aleo_setup **out, const zk_aleo_setup_source *source, zk_budget *budget,
                             zk_error *err)
{
    *out = NULL;
    zk_aleo_setup_files files;
    zk_status status = zk_aleo_setup_files_get(&files, source, budget, err);
    if (status == ZK_OK) status = setup_new(out, ZK_ALEO_MAX_DEGREE, budget, err);
    if (status == ZK_OK) fill_from_files(*out, &files);
    zk_aleo_setup_files_release(&files);
    return status;
}

/* powers[i] = beta^i * G */
static zk_status scale_generator(zk_aleo_setup *setup, zk_bls377_fr beta, zk_device *cpu, zk_error *err)
{
    zk_buffer *points = NULL, *scalars = NULL;
    zk_stream *stream = NULL;
    zk_status status = zk_buffer_wrap(&points, cpu, setup->powers, setup->count * sizeof *setup->powers, err);
    if (status == ZK_OK) status = zk_buffer_new_host(&scalars, cpu, setup->count * sizeof beta, err);
    if (status != ZK_OK) goto done;

    zk_bls377_fr *factors = zk_buffer_host(scalars);
    for (size_t i = 0; i < setup->count; i++) {
        factors[i] = i == 0 ? zk_bls377_fr_one() : zk_bls377_fr_mul(factors[i - 1], beta);
        setup->powers[i] = zk_bls377_g1_generator;
    }
    zk_op scale = {
        .kind = ZK_OP_POINT_SCALE,
        .point_scale = {.group = ZK_GROUP_BLS377_G1,
                        .out = {.buffer = points},
                        .points = {.buffer = points},
                        .scalars = {.buffer = scalars},
                        .count = setup->count},
    };
    status = zk_stream_new(&stream, cpu, zk_op_scratch(cpu, &scale), err);
    if (status == ZK_OK) status = zk_stream_enqueue(stream, &scale, 1, err);
    if (status == ZK_OK) status = zk_stream_wait(stream, INFINITY, err);
done:
    zk_stream_free(stream);
    zk_buffer_free(scalars);
    zk_buffer_free(points);
    return status;
}

static zk_status fill_for_practice(zk_aleo_setup *setup, zk_device *cpu, zk_error *err)
{
    uint8_t hash[ZK_BLAKE2B_BYTES];
    zk_status status = zk_blake2b512(hash, PRACTICE_PHRASE, strlen(PRACTICE_PHRASE), err);
    if (status != ZK_OK) return status;
    zk_bls377_fr beta = zk_bls377_fr_from_wide_bytes(hash), integer = zk_bls377_fr_to_integer(beta);
    setup->is_practice = true;
    setup->beta_h = zk_bls377_g2_to_affine(zk_bls377_g2_mul(setup->h, integer.word, ZK_SCALAR_WORDS));
    return scale_generator(setup, beta, cpu, err);
}

zk_status zk_aleo_setup_practice(zk_aleo_setup **out, uint32_t max_degree, zk_device *cpu, zk_error *err)
{
    *out = NULL;
    zk_status status = zk_aleo_degree_check(max_degree, err);
    if (status == ZK_OK) status = setup_new(out, max_degree, zk_device_describe(cpu)->host_memory, err);
    if (status == ZK_OK) status = fill_for_practice(*out, cpu, err);
    if (status != ZK_OK) {
        zk_aleo_setup_free(*out);
        *out = NULL;
    }
    return status;
}
