/* The transcripts' hashes, at every length up to more than two blocks. A known answer is the SHA-256 of all
 * 301 digests, from Python's hashlib and from PyCryptodome. Byte i of the message is i mod 251. */
#include "core/hash/blake2b.h"
#include "core/hash/keccak.h"
#include "core/sys/text.h"
#include "tests/support/test.h"

#define LENGTHS 301

static void assert_sha256(const void *data, size_t size, const char *expected)
{
    zk_error err;
    uint8_t digest[ZK_SHA256_BYTES];
    char hex[2 * sizeof digest + 1];
    ZK_ASSERT_OK(zk_sha256(digest, data, size, &err));
    zk_hex_encode(hex, digest, sizeof digest);
    ck_assert_str_eq(hex, expected);
}

START_TEST(personalised_blake2b_gives_known_answers)
{
    uint8_t digests[LENGTHS][ZK_BLAKE2B_BYTES];
    zk_blake2b hash;
    zk_blake2b_init(&hash, "Halo2-Transcript");
    for (size_t i = 0; i < LENGTHS; i++) {
        zk_blake2b_digest(digests[i], &hash);
        zk_blake2b_update(&hash, &(uint8_t){(uint8_t)(i % 251)}, 1);
    }
    assert_sha256(digests, sizeof digests,
                  "b517104d7cdca16d7a9b474a22bcdeaa914cf114641da42029d5cd7431905177");
}
END_TEST

START_TEST(keccak_gives_known_answers)
{
    uint8_t digests[LENGTHS][ZK_KECCAK256_BYTES];
    zk_keccak256 hash = {0};
    for (size_t i = 0; i < LENGTHS; i++) {
        zk_keccak256_digest(digests[i], &hash);
        zk_keccak256_update(&hash, &(uint8_t){(uint8_t)(i % 251)}, 1);
    }
    assert_sha256(digests, sizeof digests,
                  "935bd44396a296f570656fe496aa1af375abc072d6f3ec8c47298db68b716fab");
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("hashes");
    tcase_add_test(tcase, personalised_blake2b_gives_known_answers);
    tcase_add_test(tcase, keccak_gives_known_answers);
    Suite *suite = suite_create("halo2_hashes");
    suite_add_tcase(suite, tcase);
    return suite;
}
