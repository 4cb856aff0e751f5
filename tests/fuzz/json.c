/* Each reader is given the text. A proof or signals that are read must survive being written and read again.
 */
#include "proofs/groth16/json.h"
#include "tests/fuzz/fuzz.h"

static void read_proof(const char *text, size_t length, zk_groth16_json_style style)
{
    zk_error err = {0};
    zk_groth16_proof proof, again;
    char *written;
    if (!accepted(zk_groth16_proof_from_json(&proof, text, length, &err), &err)) return;
    REQUIRE(zk_groth16_proof_to_json(&written, &proof, style, &err) == ZK_OK);
    REQUIRE(zk_groth16_proof_from_json(&again, written, strlen(written), &err) == ZK_OK);
    REQUIRE(memcmp(&proof, &again, sizeof proof) == 0);
    free(written);
}

static void read_signals(const char *text, size_t length, zk_groth16_json_style style)
{
    zk_error err = {0};
    zk_scalar *signals, *again;
    uint64_t count, count_again;
    char *written;
    if (!accepted(zk_groth16_signals_from_json(&signals, &count, text, length, &err), &err)) return;
    REQUIRE(zk_groth16_signals_to_json(&written, signals, count, style, &err) == ZK_OK);
    REQUIRE(zk_groth16_signals_from_json(&again, &count_again, written, strlen(written), &err) == ZK_OK);
    REQUIRE(count == count_again && memcmp(signals, again, count * sizeof *signals) == 0);
    free(again);
    free(written);
    free(signals);
}

static void read_vkey(const char *text, size_t length)
{
    zk_error err = {0};
    zk_groth16_vkey vkey;
    if (!accepted(zk_groth16_vkey_from_json(&vkey, text, length, &err), &err)) return;
    for (uint64_t i = 0; i <= vkey.signal_count; i++)
        REQUIRE(zk_words_less(vkey.ic[i].y.word, zk_bn254_fq_modulus.p, ZK_SCALAR_WORDS));
    free(vkey.ic);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zk_groth16_json_style style = size % 2 ? ZK_JSON_AS_SNARKJS : ZK_JSON_AS_RAPIDSNARK;
    read_proof((const char *)data, size, style);
    read_signals((const char *)data, size, style);
    read_vkey((const char *)data, size);
    return 0;
}
