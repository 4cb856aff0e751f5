#include "proofs/workloads.h"

#include <stdio.h>
#include <string.h>

#include "core/sys/text.h"
#include "proofs/aleo/miner.h"
#include "proofs/boojum/practice.h"
#include "proofs/groth16/practice.h"
#include "proofs/halo2/practice.h"
#include "proofs/halo2/prover/practice_files.h"
#include "proofs/primitives/msm.h"
#include "proofs/primitives/ntt.h"

static const zk_workload *const workloads[] = {
    &zk_aleo_workload,
    &zk_groth16_workloads[ZK_CURVE_BN254],
    &zk_groth16_workloads[ZK_CURVE_BLS381],
    ZK_MSM_WORKLOAD("msm-bls12-377", ZK_GROUP_BLS377_G1),
    ZK_MSM_WORKLOAD("msm-bls12-381-g1", ZK_GROUP_BLS381_G1),
    ZK_MSM_WORKLOAD("msm-bls12-381-g2", ZK_GROUP_BLS381_G2),
    ZK_MSM_WORKLOAD("msm-bn254-g1", ZK_GROUP_BN254_G1),
    ZK_MSM_WORKLOAD("msm-bn254-g2", ZK_GROUP_BN254_G2),
    ZK_NTT_WORKLOAD("ntt-bls12-377", ZK_FIELD_BLS377_FR),
    ZK_NTT_WORKLOAD("ntt-bls12-381", ZK_FIELD_BLS381_FR),
    ZK_NTT_WORKLOAD("ntt-bn254", ZK_FIELD_BN254_FR),
    ZK_NTT_WORKLOAD("ntt-goldilocks", ZK_NTT_GOLDILOCKS),
    &zk_halo2_workload,
    &zk_halo2_commit_workload,
    &zk_boojum_workload,
};

const zk_workload *zk_workload_at(size_t index)
{
    return index < ZK_COUNT_OF(workloads) ? workloads[index] : NULL;
}

zk_status zk_workload_named(const zk_workload **out, const char *name, zk_error *err)
{
    char names[320] = "";
    for (size_t i = 0; (*out = zk_workload_at(i)); i++) {
        if (strcmp(name, (*out)->name) == 0) return ZK_OK;
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", (*out)->name);
    }
    return zk_fail(err, ZK_E_SETTING, "unknown workload \"%s\", expected one of %s",
                   zk_excerpt(name, strlen(name)).text, names);
}

zk_status zk_workload_check_options(const zk_workload *workload, const zk_workload_options *options,
                                    zk_error *err)
{
    if (options->log_n < workload->least_log_n || options->log_n > workload->most_log_n)
        return zk_fail(err, ZK_E_SETTING, "--log-n is %u, expected %u to %u for %s", options->log_n,
                       workload->least_log_n, workload->most_log_n, workload->name);
    if (options->columns > 0 && workload->most_columns == 0)
        return zk_fail(err, ZK_E_SETTING, "--columns is a choice only for -commit workloads, not for %s",
                       workload->name);
    if (workload->most_columns > 0 && (options->columns < 1 || options->columns > workload->most_columns))
        return zk_fail(err, ZK_E_SETTING, "--columns is %u, expected 1 to %u for %s", options->columns,
                       workload->most_columns, workload->name);
    if (options->table && !workload->has_table_option)
        return zk_fail(
            err, ZK_E_SETTING,
            "a table was asked for, but that is a choice only for msm- workloads and groth16, not for %s",
            workload->name);
    if (options->natural_order && !workload->has_order_option)
        return zk_fail(
            err, ZK_E_SETTING,
            "natural order was asked for, but that is a choice only for ntt- workloads, not for %s",
            workload->name);
    return ZK_OK;
}
