/* halo2's params files and commit stage (proofs/halo2). */
#include <inttypes.h>

#include "lib/api/bases.h"
#include "lib/api/inputs.h"
#include "proofs/halo2/params.h"
#include "proofs/halo2/stage.h"

#define MOST_COLUMNS (UINT64_C(1) << 32)
#define FIRST_CALLBACKS_SIZE (offsetof(zkrig_halo2_callbacks, take_part) + sizeof(void (*)(void)))

/* Params */

zkrig_status zkrig_halo2_params_k(unsigned *k, const char *path, zkrig_error *err)
{
    zk_error reason;
    zk_status status = zk_api_check_given(k, "k", &reason);
    if (status == ZK_OK) status = zk_api_check_given(path, "path", &reason);
    if (status == ZK_OK) status = zk_halo2_params_k(k, path, &reason);
    return zk_api_answer(status, &reason, err);
}

zkrig_status zkrig_halo2_params_read(zkrig_engine *engine, void *g, void *g_lagrange, unsigned k,
                                     const char *path, zkrig_error *err)
{
    zk_error reason;
    zk_status status = zk_api_check_engine(engine, &reason);
    if (status == ZK_OK && !g && !g_lagrange)
        status = zk_fail(&reason, ZK_E_MISUSE, "g and g_lagrange are both NULL, expected room for either");
    if (status == ZK_OK && g) status = zk_api_check_pointer(g, "g", &reason);
    if (status == ZK_OK && g_lagrange) status = zk_api_check_pointer(g_lagrange, "g_lagrange", &reason);
    if (status == ZK_OK) status = zk_api_check_given(path, "path", &reason);
    if (status == ZK_OK)
        status = zk_halo2_params_read(g, g_lagrange, k, path, zk_api_devices(engine)->host.threads, &reason);
    return zk_api_answer(status, &reason, err);
}

/* The stage */

typedef struct {
    zkrig_halo2_callbacks callbacks;
    zk_bn254_g1_affine *commitments;
    const zk_devices *devices;
    uint64_t rows;
} caller;

static zk_status check_answer(int answer, const char *callback, uint64_t column, zk_error *err)
{
    if (answer == 0) return ZK_OK;
    return zk_fail(err, ZK_E_CANCELLED, "%s returned %d for column %" PRIu64, callback, answer, column);
}

static zk_status fill(void *context, uint64_t column, zk_scalar *values, zk_error *err)
{
    const caller *it = context;
    zk_status status =
        check_answer(it->callbacks.fill(it->callbacks.context, column, values), "fill", column, err);
    if (status != ZK_OK) return status;
    status = zk_check_scalars(it->devices->host.threads, ZK_FIELD_BN254_FR, values, it->rows, "values", err);
    if (status != ZK_OK) zk_error_context(err, "column %" PRIu64, column);
    return status;
}

static zk_status take_commitment(void *context, uint64_t column, const zk_bn254_g1_affine *commitment,
                                 size_t device_index, zk_error *err)
{
    const caller *it = context;
    it->commitments[column] = *commitment;
    return zk_check_sum(it->devices->workers[device_index], ZK_GROUP_BN254_G1, commitment, err);
}

static zk_status take_coefficients(void *context, uint64_t column, const zk_scalar *coefficients,
                                   zk_error *err)
{
    const zkrig_halo2_callbacks *theirs = &((const caller *)context)->callbacks;
    return check_answer(theirs->take_coefficients(theirs->context, column, coefficients), "take_coefficients",
                        column, err);
}

static zk_status take_part(void *context, uint64_t column, uint64_t part, const zk_scalar *values,
                           zk_error *err)
{
    const zkrig_halo2_callbacks *theirs = &((const caller *)context)->callbacks;
    return check_answer(theirs->take_part(theirs->context, column, part, values), "take_part", column, err);
}

static zk_status read_shape(zk_halo2_shape *out, const zk_bases_shape *bases, unsigned log_extension,
                            zk_error *err)
{
    if (bases->group != ZK_GROUP_BN254_G1 || __builtin_popcountll(bases->count) != 1)
        return zk_fail(err, ZK_E_MISUSE, "g_lagrange has %" PRIu64 " points of %s, expected 2^k of %s",
                       bases->count, zk_group_of(bases->group)->name, zk_group_of(ZK_GROUP_BN254_G1)->name);
    *out = (zk_halo2_shape){zk_bit_length(bases->count) - 1, log_extension};
    return zk_halo2_check_shape(*out, err);
}

static zk_status run_stage(caller *it, const zkrig_bases *g_lagrange, zk_halo2_shape shape, uint64_t columns,
                           zk_error *err)
{
    zkrig_engine *engine = g_lagrange->engine;
    const zk_halo2_settings settings = {shape, columns, .g_lagrange = &g_lagrange->replicas};
    const zk_halo2_client client = {fill, take_commitment,
                                    it->callbacks.take_coefficients ? take_coefficients : NULL,
                                    it->callbacks.take_part ? take_part : NULL, it};
    it->devices = zk_api_devices(engine);
    it->rows = g_lagrange->replicas.shape.count;
    zk_api_enter_stage(engine);
    const zk_status status = zk_halo2_commit(zk_api_executor(engine), &settings, &client, err);
    zk_api_leave_stage(engine);
    return status;
}

zkrig_status zkrig_halo2_commit(const zkrig_bases *g_lagrange, void *commitments, size_t columns,
                                unsigned log_extension, const zkrig_halo2_callbacks *callbacks,
                                zkrig_error *err)
{
    zk_error reason;
    zk_halo2_shape shape;
    caller it = {.commitments = commitments};
    zk_status status = zk_api_check_pointer(g_lagrange, "g_lagrange", &reason);
    if (status == ZK_OK) status = zk_api_check_engine(g_lagrange->engine, &reason);
    if (status == ZK_OK) status = read_shape(&shape, &g_lagrange->replicas.shape, log_extension, &reason);
    if (status == ZK_OK && columns > MOST_COLUMNS)
        status = zk_fail(&reason, ZK_E_MISUSE, "columns is %zu, expected at most 2^32", columns);
    if (status == ZK_OK && columns > 0) status = zk_api_check_pointer(commitments, "commitments", &reason);
    if (status == ZK_OK)
        status = zk_api_read_struct(&it.callbacks, sizeof it.callbacks, FIRST_CALLBACKS_SIZE, callbacks,
                                    "callbacks", &reason);
    if (status == ZK_OK && !it.callbacks.fill)
        status = zk_fail(&reason, ZK_E_MISUSE, "callbacks->fill is NULL");
    if (status == ZK_OK && columns > 0) status = run_stage(&it, g_lagrange, shape, columns, &reason);
    return zk_api_answer(status, &reason, err);
}
