/* gnark's commitments are plain MSMs, which its solver waits for. A basis is kept on the devices if it is
 * small beside the free memory, and otherwise read again for each, a piece at a time. */
#include <inttypes.h>

#include "lib/api/bases.h"
#include "lib/api/groth16_key.h"
#include "proofs/groth16/reading.h"

#define SHARE_OF_MEMORY 8
#define LEAST_PIECE 256

static zk_budget *budget_of(const zkrig_groth16_key *key)
{
    return zk_device_describe(zk_api_devices(key->engine)->host.cpu)->host_memory;
}

static const zk_curve *curve_of(const zkrig_groth16_key *key)
{
    return zk_groth16_header_of(key->key)->curve;
}

/* The points that may be in the host's memory at once. */
static uint64_t room_for_points(const zkrig_groth16_key *key)
{
    return zk_max(zk_budget_left(budget_of(key)) / SHARE_OF_MEMORY / zk_g1_bytes(curve_of(key)), LEAST_PIECE);
}

static zk_status load(zkrig_bases **out, zkrig_groth16_key *key, size_t basis, uint64_t first, uint64_t count,
                      zk_error *err)
{
    zk_threads *threads = zk_api_devices(key->engine)->host.threads;
    const uint64_t bytes = count * zk_g1_bytes(curve_of(key));
    void *points;
    zk_status status = zk_budget_alloc(&points, budget_of(key), bytes, "a commitment's basis", err);
    if (status != ZK_OK) return status;
    zk_threads_enter(threads);
    status = zk_groth16_read_basis(points, key->key, basis, first, count, threads, err);
    zk_threads_leave(threads);
    if (status == ZK_OK) {
        status =
            zk_api_bases_new(out, key->engine, zk_api_public_group(curve_of(key)->g1), points, count, err);
        if (status == ZK_E_INPUT)
            zk_error_context(err, "%s is damaged: a commitment's basis, from point %" PRIu64,
                             zk_groth16_key_name(key->key), first);
    }
    zk_budget_free(budget_of(key), points, bytes);
    return status;
}

static zk_status sum_in_pieces(void *out, zkrig_groth16_key *key, size_t basis, const zk_scalar *values,
                               uint64_t count, zk_error *err)
{
    const zk_group *group = zk_group_of(curve_of(key)->g1);
    zk_any_point total = {0};
    zk_status status = ZK_OK;
    for (uint64_t first = 0, length; first < count && status == ZK_OK; first += length) {
        zkrig_bases *piece = NULL;
        zk_any_g1 sum;
        length = zk_min(count - first, room_for_points(key));
        while ((status = load(&piece, key, basis, first, length, err)) == ZK_E_NOMEM && length > LEAST_PIECE)
            length /= 2; /* a card may have less room than the host */
        if (status == ZK_OK) status = zk_api_secret_msm(&sum, piece, values + first, err);
        if (status == ZK_OK) group->add_affine(&total, &sum);
        zkrig_bases_free(piece);
    }
    if (status == ZK_OK) group->to_affine(out, &total);
    return status;
}

static zk_status sum(void *out, zkrig_groth16_key *key, size_t basis, const void *values, uint64_t count,
                     zk_error *err)
{
    zk_status status = zk_api_check_pointer(out, basis % 2 ? "proof_of_knowledge" : "commitment", err);
    pthread_mutex_lock(&key->lock);
    if (status == ZK_OK && !key->bases[basis] && count <= room_for_points(key))
        status = load(&key->bases[basis], key, basis, 0, count, err);
    const zkrig_bases *kept = key->bases[basis];
    pthread_mutex_unlock(&key->lock);
    if (status != ZK_OK && status != ZK_E_NOMEM) return status;
    return kept ? zk_api_secret_msm(out, kept, values, err)
                : sum_in_pieces(out, key, basis, values, count, err);
}

static zk_status commit(zkrig_groth16_key *key, void *const outputs[2], size_t index, const void *values,
                        size_t count, zk_error *err)
{
    zk_status status = zk_api_check_groth16_key(key, err);
    if (status != ZK_OK) return status;
    const uint64_t commitments = zk_groth16_header_of(key->key)->commitments;
    if (index >= commitments)
        return zk_fail(err, ZK_E_MISUSE, "index is %zu, but the key has %" PRIu64 " commitments", index,
                       commitments);
    if (count != zk_gnark_key_basis_count(key->key, 2 * index))
        return zk_fail(err, ZK_E_INPUT,
                       "commitment %zu has the wrong length: %zu values, but the key's is to %" PRIu64
                       "; make the witness and the key from the same compiled circuit",
                       index, count, zk_gnark_key_basis_count(key->key, 2 * index));
    if (count > 0) status = zk_api_check_pointer(values, "values", err);
    for (size_t i = 0; i < 2 && status == ZK_OK; i++)
        if (outputs[i]) status = sum(outputs[i], key, 2 * index + i, values, count, err);
    return status;
}

zkrig_status zkrig_groth16_commit(zkrig_groth16_key *key, void *commitment, void *proof_of_knowledge,
                                  size_t index, const void *values, size_t count, zkrig_error *err)
{
    zk_error reason;
    const zk_status status =
        commit(key, (void *[]){commitment, proof_of_knowledge}, index, values, count, &reason);
    return zk_api_answer(status, &reason, err);
}
