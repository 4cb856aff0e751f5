/* Commits to a polynomial and evaluates it, on BN254.
 *
 *     cc example.c $(pkg-config --cflags --libs zkrig) -o example */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <zkrig.h>

typedef struct {
    uint64_t word[4];
} element;

typedef struct {
    element x, y;
} point;

/* (1, 2), in Montgomery form. */
static const point generator = {
    {{0xd35d438dc58f0d9d, 0x0a78eb28f5c70b3d, 0x666ea36f7879462c, 0x0e0a77c19a07df2f}},
    {{0xa6ba871b8b1e1b3a, 0x14f1d651eb8e167b, 0xccdd46def0f28c58, 0x1c14ef83340fbe5e}},
};

static zkrig_status commit(zkrig_engine *engine, const element coefficients[4], zkrig_error *err)
{
    /* A prover takes these from its setup, and keeps the bases for all its commitments. */
    const point setup[4] = {generator, generator, generator, generator};
    zkrig_bases *bases;
    zkrig_status status = zkrig_bases_new(&bases, engine, ZKRIG_BN254_G1, setup, 4, err);
    if (status != ZKRIG_OK) return status;

    point sum;
    status = zkrig_bases_msm(bases, &sum, 0, coefficients, 4, ZKRIG_MSM_INTEGERS, err);
    if (status == ZKRIG_OK) printf("commitment: x ends in %016" PRIx64 "\n", sum.x.word[0]);
    zkrig_bases_free(bases);
    return status;
}

/* A transform is linear, so plain integers in give plain integers out. */
static zkrig_status evaluate(zkrig_engine *engine, element values[4], zkrig_error *err)
{
    zkrig_status status = zkrig_ntt(engine, ZKRIG_BN254_FR, values, 2, 1, NULL, NULL, 0, err);
    if (status == ZKRIG_OK) printf("value at 1: %" PRIu64 "\n", values[0].word[0]);
    return status;
}

int main(void)
{
    element polynomial[4] = {{{1}}, {{2}}, {{3}}, {{4}}};
    zkrig_error err;
    zkrig_engine *engine;
    zkrig_status status = zkrig_engine_new(&engine, NULL, &err);
    for (size_t i = 0; i < zkrig_device_count(engine); i++)
        printf("%s: %s\n", zkrig_device_id(engine, i), zkrig_device_name(engine, i));

    if (status == ZKRIG_OK) status = commit(engine, polynomial, &err);
    if (status == ZKRIG_OK) status = evaluate(engine, polynomial, &err);
    if (status != ZKRIG_OK) fprintf(stderr, "%s\n", err.message);
    zkrig_engine_free(engine);
    return status == ZKRIG_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
