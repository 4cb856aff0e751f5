/* What programs built against libzkrig.so.1 have compiled in. Add to these; never change one. */
#include "lib/zkrig.h"

#define IS(constant, value) _Static_assert((constant) == (value), #constant " has changed")
#define FIELD(type, field, offset, bytes)                                                               \
    _Static_assert(offsetof(type, field) == (offset) && sizeof(__typeof__((type){0}.field)) == (bytes), \
                   #type "." #field " has moved")
#define TAKES(function, ...)                                                          \
    _Static_assert(_Generic(function, zkrig_status(*)(__VA_ARGS__) : 1, default : 0), \
                   #function " has changed")

IS(ZKRIG_OK, 0);
IS(ZKRIG_E_ARGUMENT, 1);
IS(ZKRIG_E_INPUT, 2);
IS(ZKRIG_E_MEMORY, 3);
IS(ZKRIG_E_SYSTEM, 4);
IS(ZKRIG_E_DEVICE, 5);
IS(ZKRIG_E_CANCELLED, 6);
IS(ZKRIG_BN254_G1, 1);
IS(ZKRIG_BN254_G2, 2);
IS(ZKRIG_BLS12_377_G1, 3);
IS(ZKRIG_BLS12_381_G1, 4);
IS(ZKRIG_BLS12_381_G2, 5);
IS(ZKRIG_BN254_FR, 1);
IS(ZKRIG_BLS12_377_FR, 2);
IS(ZKRIG_BLS12_381_FR, 3);
IS(ZKRIG_MSM_INTEGERS, 1);
IS(ZKRIG_NTT_INVERSE, 1);
IS(ZKRIG_NTT_INPUT_REVERSED, 2);
IS(ZKRIG_NTT_OUTPUT_REVERSED, 4);
IS(ZKRIG_WIDTH_MONTGOMERY, 0);
IS(ZKRIG_BOOJUM_COEFFICIENTS, 1);

IS(sizeof(zkrig_error), 516); /* it has no `size`, so it cannot grow */
FIELD(zkrig_error, status, 0, 4);
FIELD(zkrig_error, message, 4, 512);

FIELD(zkrig_options, size, 0, 8);
FIELD(zkrig_options, devices, 8, 8);
FIELD(zkrig_options, max_memory, 16, 8);
FIELD(zkrig_options, threads, 24, 8);

FIELD(zkrig_halo2_callbacks, size, 0, 8);
FIELD(zkrig_halo2_callbacks, context, 8, 8);
FIELD(zkrig_halo2_callbacks, fill, 16, 8);
FIELD(zkrig_halo2_callbacks, take_coefficients, 24, 8);
FIELD(zkrig_halo2_callbacks, take_part, 32, 8);

IS(sizeof(zkrig_column), 16); /* it is passed in arrays, so it cannot grow */
FIELD(zkrig_column, values, 0, 8);
FIELD(zkrig_column, rows, 8, 4);
FIELD(zkrig_column, width, 12, 4);

FIELD(zkrig_halo2_key_parts, size, 0, 8);
FIELD(zkrig_halo2_key_parts, verifying_key, 8, 8);
FIELD(zkrig_halo2_key_parts, verifying_key_size, 16, 8);
FIELD(zkrig_halo2_key_parts, g_lagrange, 24, 8);
FIELD(zkrig_halo2_key_parts, point_count, 32, 8);
FIELD(zkrig_halo2_key_parts, fixed, 40, 8);
FIELD(zkrig_halo2_key_parts, fixed_count, 48, 8);
FIELD(zkrig_halo2_key_parts, sigmas, 56, 8);
FIELD(zkrig_halo2_key_parts, sigma_count, 64, 8);

FIELD(zkrig_halo2_transcript, size, 0, 8);
FIELD(zkrig_halo2_transcript, context, 8, 8);
FIELD(zkrig_halo2_transcript, take_scalar, 16, 8);
FIELD(zkrig_halo2_transcript, take_point, 24, 8);
FIELD(zkrig_halo2_transcript, squeeze, 32, 8);

FIELD(zkrig_boojum_shape, size, 0, 8);
FIELD(zkrig_boojum_shape, columns, 8, 8);
FIELD(zkrig_boojum_shape, log_n, 16, 4);
FIELD(zkrig_boojum_shape, log_extension, 20, 4);
FIELD(zkrig_boojum_shape, log_committed, 24, 4);
FIELD(zkrig_boojum_shape, log_cap, 28, 4);

TAKES(zkrig_engine_new, zkrig_engine **, const zkrig_options *, zkrig_error *);
TAKES(zkrig_device_check, const zkrig_engine *, size_t, zkrig_error *);
TAKES(zkrig_msm, zkrig_engine *, zkrig_group, void *, const void *, const void *, size_t, uint32_t,
      zkrig_error *);
TAKES(zkrig_bases_new, zkrig_bases **, zkrig_engine *, zkrig_group, const void *, size_t, zkrig_error *);
TAKES(zkrig_bases_msm, const zkrig_bases *, void *, size_t, const void *, size_t, uint32_t, zkrig_error *);
TAKES(zkrig_ntt, zkrig_engine *, zkrig_field, void *, unsigned, size_t, const void *, const void *, uint32_t,
      zkrig_error *);
TAKES(zkrig_halo2_params_k, unsigned *, const char *, zkrig_error *);
TAKES(zkrig_halo2_params_read, zkrig_engine *, void *, void *, unsigned, const char *, zkrig_error *);
TAKES(zkrig_halo2_commit, const zkrig_bases *, void *, size_t, unsigned, const zkrig_halo2_callbacks *,
      zkrig_error *);
TAKES(zkrig_halo2_key_new, zkrig_halo2_key **, zkrig_engine *, const zkrig_halo2_key_parts *, zkrig_error *);
TAKES(zkrig_halo2_key_open, zkrig_halo2_key **, zkrig_engine *, const char *, zkrig_error *);
TAKES(zkrig_halo2_prover_new, zkrig_halo2_prover **, zkrig_halo2_key *, const zkrig_column *, size_t,
      const zkrig_halo2_transcript *, zkrig_error *);
TAKES(zkrig_halo2_prover_commit, zkrig_halo2_prover *, void *, size_t, const zkrig_column *, size_t,
      zkrig_error *);
TAKES(zkrig_halo2_prover_finish, zkrig_halo2_prover *, const uint8_t **, size_t *, const zkrig_column *,
      size_t, zkrig_error *);
TAKES(zkrig_boojum_commit, zkrig_engine *, uint64_t *const *, void *, const uint64_t *const *,
      const zkrig_boojum_shape *, uint32_t, zkrig_error *);
TAKES(zkrig_zkwasm_convert, zkrig_engine *, const char *, const char *, const char *, const void *, uint32_t,
      zkrig_error *);
TAKES(zkrig_boojum_tree, zkrig_engine *, void *, const uint64_t *const *, const zkrig_boojum_shape *,
      zkrig_error *);
TAKES(zkrig_boojum_path, void *, const void *, const zkrig_boojum_shape *, uint64_t, zkrig_error *);
