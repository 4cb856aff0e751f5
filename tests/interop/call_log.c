/* Stands between a program and our libraries, through LD_PRELOAD. For each call it appends the function's
 * name and its status to the file $CALL_LOG. With $REFUSE_CALLS set, snarkVM's calls fail without reaching
 * us, and snarkVM does the work itself. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/snarkvm/snarkvm.h"
#include "lib/zkrig.h"

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static const snarkvm_error refusal = {.code = -1};

static int logged(const char *function, int status)
{
    const char *path = getenv("CALL_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;
    if (!log || fprintf(log, "%s %d\n", function, status) < 0 || fclose(log) != 0) abort();
    return status;
}

static snarkvm_error logged_outcome(const char *function, snarkvm_error outcome)
{
    if (outcome.message) fprintf(stderr, "%s: %s\n", function, outcome.message);
    logged(function, outcome.code);
    return outcome;
}

zkrig_status zkrig_msm(zkrig_engine *engine, zkrig_group group, void *out, const void *points,
                       const void *scalars, size_t count, uint32_t flags, zkrig_error *err)
{
    return logged(__func__, REAL(zkrig_msm)(engine, group, out, points, scalars, count, flags, err));
}

zkrig_status zkrig_bases_msm(const zkrig_bases *bases, void *out, size_t first, const void *scalars,
                             size_t count, uint32_t flags, zkrig_error *err)
{
    return logged(__func__, REAL(zkrig_bases_msm)(bases, out, first, scalars, count, flags, err));
}

zkrig_status zkrig_ntt(zkrig_engine *engine, zkrig_field field, void *values, unsigned log_n, size_t vectors,
                       const void *root, const void *shift, uint32_t flags, zkrig_error *err)
{
    return logged(__func__, REAL(zkrig_ntt)(engine, field, values, log_n, vectors, root, shift, flags, err));
}

zkrig_status zkrig_halo2_commit(const zkrig_bases *g_lagrange, void *commitments, size_t columns,
                                unsigned log_extension, const zkrig_halo2_callbacks *callbacks,
                                zkrig_error *err)
{
    return logged(__func__,
                  REAL(zkrig_halo2_commit)(g_lagrange, commitments, columns, log_extension, callbacks, err));
}

zkrig_status zkrig_boojum_commit(zkrig_engine *engine, uint64_t *const *blocks, void *tree,
                                 const uint64_t *const *columns, const zkrig_boojum_shape *shape,
                                 uint32_t flags, zkrig_error *err)
{
    return logged(__func__, REAL(zkrig_boojum_commit)(engine, blocks, tree, columns, shape, flags, err));
}

zkrig_status zkrig_boojum_tree(zkrig_engine *engine, void *tree, const uint64_t *const *blocks,
                               const zkrig_boojum_shape *shape, zkrig_error *err)
{
    return logged(__func__, REAL(zkrig_boojum_tree)(engine, tree, blocks, shape, err));
}

snarkvm_error snarkvm_ntt(void *values, uint32_t log_n, int order, int direction, int type)
{
    if (getenv("REFUSE_CALLS")) return logged_outcome(__func__, refusal);
    return logged_outcome(__func__, REAL(snarkvm_ntt)(values, log_n, order, direction, type));
}

snarkvm_error snarkvm_msm(void *out, const void *points, size_t count, const void *scalars,
                          size_t point_stride)
{
    if (getenv("REFUSE_CALLS")) return logged_outcome(__func__, refusal);
    return logged_outcome(__func__, REAL(snarkvm_msm)(out, points, count, scalars, point_stride));
}

snarkvm_error snarkvm_polymul(void *out, size_t polynomial_count, const void *const *polynomials,
                              const size_t *polynomial_lengths, size_t evaluation_count,
                              const void *const *evaluations, const size_t *evaluation_lengths,
                              uint32_t log_n)
{
    if (getenv("REFUSE_CALLS")) return logged_outcome(__func__, refusal);
    return logged_outcome(__func__,
                          REAL(snarkvm_polymul)(out, polynomial_count, polynomials, polynomial_lengths,
                                                evaluation_count, evaluations, evaluation_lengths, log_n));
}
