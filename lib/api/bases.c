#include "lib/api/bases.h"

#include <inttypes.h>
#include <stdlib.h>

#include "lib/api/inputs.h"

static const zkrig_group public_groups[ZK_GROUP_IDS] = {
    [ZK_GROUP_BN254_G1] = ZKRIG_BN254_G1,      [ZK_GROUP_BN254_G2] = ZKRIG_BN254_G2,
    [ZK_GROUP_BLS377_G1] = ZKRIG_BLS12_377_G1, [ZK_GROUP_BLS381_G1] = ZKRIG_BLS12_381_G1,
    [ZK_GROUP_BLS381_G2] = ZKRIG_BLS12_381_G2,
};

zkrig_group zk_api_public_group(zk_group_id group)
{
    return public_groups[group];
}

zk_status zk_api_read_group(zk_group_id *out, zkrig_group group, zk_error *err)
{
    for (zk_group_id id = 0; id < ZK_GROUP_IDS; id++) {
        if (public_groups[id] != group) continue;
        *out = id;
        return ZK_OK;
    }
    return zk_fail(err, ZK_E_MISUSE,
                   "group is %d, expected ZKRIG_BN254_G1, ZKRIG_BN254_G2, ZKRIG_BLS12_377_G1, "
                   "ZKRIG_BLS12_381_G1 or ZKRIG_BLS12_381_G2",
                   (int)group);
}

zk_status zk_api_check_point_count(uint64_t count, zk_error *err)
{
    if (count <= ZK_API_MOST_POINTS) return ZK_OK;
    return zk_fail(err, ZK_E_MISUSE, "count is %" PRIu64 ", expected at most 2^32", count);
}

static zk_status allocate(zkrig_bases **out, zkrig_engine *engine, zk_bases_shape shape, zk_error *err)
{
    zkrig_bases *bases = *out = calloc(1, sizeof *bases);
    if (!bases) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left for a set of bases");
    bases->engine = zk_api_hold(engine);
    return zk_replicas_allocate(&bases->replicas, zk_api_executor(engine), shape, err);
}

void zkrig_bases_free(zkrig_bases *bases)
{
    if (!bases || zk_api_is_inherited(bases->engine)) return;
    zk_replicas_free(&bases->replicas);
    zkrig_engine_free(bases->engine);
    free(bases);
}

size_t zkrig_bases_count(const zkrig_bases *bases)
{
    return bases ? bases->replicas.shape.count : 0;
}

zk_status zk_api_bases_new(zkrig_bases **out, zkrig_engine *engine, zkrig_group public_group,
                           const void *points, uint64_t count, zk_error *err)
{
    zk_status status = zk_api_check_pointer(out, "out", err);
    if (status != ZK_OK) return status;
    *out = NULL;
    zk_group_id group = 0;
    status = zk_api_check_engine(engine, err);
    if (status == ZK_OK) status = zk_api_read_group(&group, public_group, err);
    if (status == ZK_OK) status = zk_api_check_point_count(count, err);
    if (status == ZK_OK && count > 0) status = zk_api_check_pointer(points, "points", err);
    if (status == ZK_OK)
        status = allocate(out, engine, (zk_bases_shape){.group = group, .count = count}, err);
    if (status == ZK_OK)
        status = zk_check_points(zk_api_devices(engine)->host.threads, group, points, count, "points", err);
    if (status == ZK_OK) status = zk_replicas_fill(&(*out)->replicas, zk_api_executor(engine), points, err);
    if (status != ZK_OK) {
        zkrig_bases_free(*out);
        *out = NULL;
    }
    return status;
}

zkrig_status zkrig_bases_new(zkrig_bases **out, zkrig_engine *engine, zkrig_group group, const void *points,
                             size_t count, zkrig_error *err)
{
    zk_error reason;
    return zk_api_answer(zk_api_bases_new(out, engine, group, points, count, &reason), &reason, err);
}
