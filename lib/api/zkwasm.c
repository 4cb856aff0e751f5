#include "core/ranges.h"
#include "lib/api/engine.h"
#include "proofs/halo2/zkwasm/convert.h"

static zk_status convert(zkrig_engine *engine, const char *key_path, zk_zkwasm_setup *setup,
                         const void *digest, uint32_t flags, zk_error *err)
{
    zk_status status = zk_api_check_engine(engine, err);
    if (status == ZK_OK) status = zk_api_check_given(key_path, "key_path", err);
    if (status == ZK_OK) status = zk_api_check_given(setup->params_path, "params_path", err);
    if (status == ZK_OK) status = zk_api_check_given(setup->circuit_path, "circuit_path", err);
    if (status == ZK_OK) status = zk_api_check_pointer(digest, "digest", err);
    if (status == ZK_OK) status = zk_api_check_flags(flags, ZKRIG_ZKWASM_GWC | ZKRIG_ZKWASM_BLAKE2B, err);
    if (status != ZK_OK) return status;
    memcpy(&setup->digest, digest, sizeof setup->digest);
    if (!zk_is_reduced(&setup->digest, &zk_bn254_fr_modulus))
        return zk_fail(err, ZK_E_INPUT, "digest is not below the modulus");
    setup->opening = flags & ZKRIG_ZKWASM_GWC ? ZK_HALO2_GWC : ZK_HALO2_SHPLONK;
    setup->transcript = flags & ZKRIG_ZKWASM_BLAKE2B ? ZK_HALO2_BLAKE2B : ZK_HALO2_POSEIDON;
    const zk_host *host = &zk_api_devices(engine)->host;
    return zk_zkwasm_convert(key_path, setup, host->threads, zk_device_describe(host->cpu)->host_memory, err);
}

zkrig_status zkrig_zkwasm_convert(zkrig_engine *engine, const char *key_path, const char *params_path,
                                  const char *circuit_path, const void *digest, uint32_t flags,
                                  zkrig_error *err)
{
    zk_error reason;
    zk_zkwasm_setup setup = {.params_path = params_path, .circuit_path = circuit_path};
    return zk_api_answer(convert(engine, key_path, &setup, digest, flags, &reason), &reason, err);
}
