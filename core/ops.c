#include "core/ops.h"

#include "core/algebra/scalar.h"

zk_ntt_op zk_ntt_forward(zk_field_id field, unsigned log_n)
{
    const zk_modulus *modulus = zk_field_of(field);
    zk_scalar one = zk_scalar_one(modulus);
    return (zk_ntt_op){
        .field = field,
        .log_n = log_n,
        .batch = 1,
        .root = zk_scalar_root_of_unity(log_n, modulus),
        .scale = one,
        .input_shift = one,
        .output_shift = one,
        .input_order = ZK_ORDER_NATURAL,
        .output_order = ZK_ORDER_BIT_REVERSED,
    };
}

zk_ntt_op zk_ntt_inverse(const zk_ntt_op *forward)
{
    const zk_modulus *modulus = zk_field_of(forward->field);
    zk_scalar n = zk_scalar_from_integer((zk_scalar){{UINT64_C(1) << forward->log_n}}, modulus);
    zk_ntt_op inverse = *forward;
    inverse.root = zk_scalar_invert(forward->root, modulus);
    inverse.scale = zk_scalar_invert(zk_scalar_mul(forward->scale, n, modulus), modulus);
    inverse.input_shift = zk_scalar_invert(forward->output_shift, modulus);
    inverse.output_shift = zk_scalar_invert(forward->input_shift, modulus);
    inverse.input_order = forward->output_order;
    inverse.output_order = forward->input_order;
    return inverse;
}
