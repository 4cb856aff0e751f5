#include "cpu_fallback/operations.h"

const zk_any_point zk_no_point;

static const struct {
    zk_cpu_run_fn *run;
    zk_cpu_scratch_fn *scratch; /* NULL if it needs none */
} operations[ZK_OP_KINDS] = {
    [ZK_OP_COPY] = {zk_cpu_copy, NULL},
    [ZK_OP_ZERO] = {zk_cpu_zero, NULL},
    [ZK_OP_HASH] = {zk_cpu_hash, NULL},
    [ZK_OP_VECTOR] = {zk_cpu_vector, NULL},
    [ZK_OP_DIVIDE] = {zk_cpu_divide, NULL},
    [ZK_OP_WIDEN] = {zk_cpu_widen, NULL},
    [ZK_OP_PROGRAM] = {zk_cpu_program, zk_cpu_program_scratch},
    [ZK_OP_INVERT] = {zk_cpu_invert, NULL},
    [ZK_OP_SCAN] = {zk_cpu_scan, zk_cpu_scan_scratch},
    [ZK_OP_TALLY] = {zk_cpu_tally, zk_cpu_tally_scratch},
    [ZK_OP_ARRANGE] = {zk_cpu_arrange, zk_cpu_arrange_scratch},
    [ZK_OP_SPARSE] = {zk_cpu_sparse, NULL},
    [ZK_OP_NTT] = {zk_cpu_ntt, zk_cpu_ntt_scratch},
    [ZK_OP_PREPARE] = {zk_cpu_prepare, zk_cpu_prepare_scratch},
    [ZK_OP_MSM] = {zk_cpu_msm, zk_cpu_msm_scratch},
    [ZK_OP_GL_NTT] = {zk_cpu_gl_ntt, NULL},
    [ZK_OP_ABSORB] = {zk_cpu_absorb, NULL},
    [ZK_OP_JOIN] = {zk_cpu_join, NULL},
    [ZK_OP_POINT_SCALE] = {zk_cpu_point_scale, zk_cpu_point_scale_scratch},
    [ZK_OP_POINT_NTT] = {zk_cpu_point_ntt, zk_cpu_point_ntt_scratch},
};

uint64_t zk_cpu_scratch(const zk_cpu *cpu, const zk_op *op)
{
    return operations[op->kind].scratch ? operations[op->kind].scratch(cpu, op) : 0;
}

void zk_cpu_run(const zk_cpu *cpu, const zk_op *op, void *scratch)
{
    operations[op->kind].run(cpu, op, scratch);
}
