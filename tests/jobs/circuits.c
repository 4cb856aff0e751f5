#include "tests/jobs/circuits.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "pool/jobs.h"
#include "proofs/groth16/practice.h"
#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"
#include "runtime/devices.h"
#include "tests/support/test.h"

#define LOG_N 5

static zk_test_circuit circuits[ZK_TEST_CIRCUITS];

static uint8_t *contents(size_t *bytes, int file)
{
    *bytes = (size_t)lseek(file, 0, SEEK_END);
    uint8_t *data = malloc(*bytes);
    ck_assert(data && pread(file, data, *bytes, 0) == (ssize_t)*bytes);
    return data;
}

static void name_key(zk_test_circuit *circuit)
{
    zk_error err;
    ZK_ASSERT_OK(zk_sha256(circuit->hash.bytes, circuit->key, circuit->key_bytes, &err));
    zk_hex_encode(circuit->hex, circuit->hash.bytes, sizeof circuit->hash.bytes);
    snprintf(circuit->route, sizeof circuit->route, ZK_JOBS_KEY_ROUTE, circuit->hex);
}

static void make(zk_test_circuit *out, zk_practice_shape shape, const zk_host *host)
{
    zk_error err;
    const int key = memfd_create("key", MFD_CLOEXEC), witness = memfd_create("witness", MFD_CLOEXEC);
    ZK_ASSERT_OK(zk_practice_write(key, witness, shape, host, NULL, &err));
    out->key = contents(&out->key_bytes, key);
    out->witness = contents(&out->witness_bytes, witness);
    out->bad_witness = contents(&out->witness_bytes, witness);
    out->bad_witness[out->witness_bytes - sizeof(zk_scalar)] ^= 2;
    close(key);
    close(witness);
    name_key(out);
}

void zk_test_circuits_make(void)
{
    if (circuits[0].key) return;
    zk_error err;
    zk_devices *devices;
    ZK_ASSERT_OK(zk_devices_open(&devices, &(zk_device_choice){.cpu_only = true, .threads = 1}, &err));
    for (unsigned i = 0; i < ZK_TEST_CIRCUITS; i++)
        make(&circuits[i],
             (zk_practice_shape){LOG_N + i / 2, i % 2 ? ZK_WITNESS_BITS : ZK_WITNESS_DENSE, ZK_CURVE_BN254},
             &devices->host);
    zk_devices_close(devices);
}

const zk_test_circuit *zk_test_circuit_at(size_t index)
{
    return &circuits[index];
}

zk_test_circuit zk_test_circuit_of(void *key, size_t key_bytes, void *witness, size_t witness_bytes)
{
    zk_test_circuit circuit = {key, witness, key_bytes, .witness_bytes = witness_bytes};
    name_key(&circuit);
    return circuit;
}

bool zk_test_circuit_accepts_json(const zk_test_circuit *circuit, const char *proof)
{
    zk_error err;
    zk_groth16_key *key;
    zk_wtns *witness;
    zk_groth16_verifier *verifier;
    zk_scalar signals[ZK_JOBS_MAX_SIGNALS];
    zk_groth16_proof points;
    zk_groth16_verdict verdict;
    ZK_ASSERT_OK(zk_zkey_open_memory(&key, circuit->key, circuit->key_bytes, &err));
    ZK_ASSERT_OK(zk_wtns_open_memory(&witness, circuit->witness, circuit->witness_bytes, &err));
    const uint64_t count = zk_groth16_header_of(key)->signals;
    ZK_ASSERT_OK(zk_wtns_read(signals, witness, 1, count, &err));
    ZK_ASSERT_OK(zk_groth16_verifier_of_key(&verifier, key, &err));
    ZK_ASSERT_OK(
        zk_groth16_proof_from_json(&points, zk_groth16_header_of(key)->curve, proof, strlen(proof), &err));
    ZK_ASSERT_OK(zk_groth16_verify(&verdict, verifier, &points, signals, count, &err));
    zk_groth16_verifier_free(verifier);
    zk_wtns_close(witness);
    zk_groth16_key_close(key);
    return verdict.is_valid;
}
