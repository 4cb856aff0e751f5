#include "tests/pool/transcript.h"

#include <string.h>

#include "core/sys/text.h"
#include "tests/support/test.h"

zk_aleo_share zk_transcript_share(void)
{
    zk_error err;
    zk_aleo_share share = {.challenge = {.epoch = 288, .degree = 8191}, .nonce = NONCE_VALUE};
    ZK_ASSERT_OK(zk_hex_decode(share.challenge.block_hash, ZK_ALEO_BLOCK_HASH_BYTES, BLOCK_HASH,
                               strlen(BLOCK_HASH), &err));
    ZK_ASSERT_OK(
        zk_hex_decode(share.commitment, sizeof share.commitment, COMMITMENT, strlen(COMMITMENT), &err));
    ZK_ASSERT_OK(zk_hex_decode(share.proof, sizeof share.proof, PROOF, strlen(PROOF), &err));
    ZK_ASSERT_OK(zk_aleo_address_parse(&share.address, POOL, &err));
    return share;
}
