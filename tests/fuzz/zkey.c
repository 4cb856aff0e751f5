/* A key that opens claims no more than it holds, and what is read from it is safe for a backend to use. */
#include "proofs/groth16/zkey.h"
#include "core/algebra/words.h"
#include "tests/fuzz/fuzz.h"

static void read_points(const zk_groth16_key *zkey, zk_groth16_array array, size_t size)
{
    zk_error err = {0};
    uint64_t count = zk_groth16_key_point_count(zkey, array),
             coordinates = count * (array == ZK_GROTH16_B2 ? 4 : 2);
    const zk_modulus *fq = zk_groth16_header_of(zkey)->curve->fq;
    const uint64_t bytes = coordinates * fq->words * sizeof(uint64_t);
    REQUIRE(bytes < size);
    uint64_t *points = malloc(zk_max(bytes, 1));
    if (accepted(zk_groth16_key_read_points(points, zkey, array, 0, count, &err), &err))
        for (uint64_t i = 0; i < coordinates; i++) {
            uint64_t coordinate[ZK_MAX_WORDS] = {0};
            memcpy(coordinate, points + i * fq->words, fq->words * sizeof *points);
            REQUIRE(zk_words_less(coordinate, fq->p, ZK_MAX_WORDS));
        }
    free(points);
    accepted(zk_groth16_key_check_on_curve(zkey, array, 0, count, &err), &err);
}

static void read_terms(const zk_groth16_key *zkey, size_t size)
{
    zk_error err = {0};
    const zk_groth16_header *header = zk_groth16_header_of(zkey);
    REQUIRE(header->terms * sizeof(zk_sparse_term) < size);
    zk_sparse_term *terms = malloc(zk_max(header->terms * sizeof *terms, 1));
    bool is_read = accepted(zk_groth16_key_read_terms(terms, zkey, 0, header->terms, &err), &err);
    for (uint64_t i = 0; is_read && i < header->terms; i++) {
        zk_scalar factor = terms[i].factor;
        REQUIRE(terms[i].vector < 2 && terms[i].row < header->rows && terms[i].column < header->wires);
        REQUIRE(zk_words_less(factor.word, zk_field_of(header->curve->fr)->p, ZK_SCALAR_WORDS));
    }
    free(terms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zk_error err = {0};
    zk_groth16_key *zkey;
    if (!accepted(zk_zkey_open_memory(&zkey, data, size, &err), &err)) return 0;
    const zk_groth16_header *header = zk_groth16_header_of(zkey);
    REQUIRE(header->signals < header->wires && header->rows == (uint64_t)1 << header->log_rows);
    for (zk_groth16_array array = 0; array < ZK_GROTH16_ARRAYS; array++) read_points(zkey, array, size);
    read_terms(zkey, size);
    zk_groth16_vkey vkey;
    if (accepted(zk_groth16_key_read_vkey(&vkey, zkey, &err), &err)) free(vkey.ic);
    zk_groth16_key_close(zkey);
    return 0;
}
