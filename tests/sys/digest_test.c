#include "core/hash/digest.h"

#include <openssl/opensslv.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/random.h"
#include "core/sys/text.h"
#include "tests/support/test.h"

static const struct {
    zk_status (*hash)(uint8_t *out, const void *data, size_t size, zk_error *err);
    size_t size;
    const char *message, *digest;
} vectors[] = {
    {zk_sha256, ZK_SHA256_BYTES, "", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"},
    {zk_sha256, ZK_SHA256_BYTES, "abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"},
    {zk_blake2s256, ZK_BLAKE2S_BYTES, "", "69217a3079908094e11121d042354a7c1f55b6482ca1a51e1b250dfd1ed0eef9"},
    {zk_blake2s256, ZK_BLAKE2S_BYTES, "abc",
     "508c5e8c327c14e2e1a72ba34eeb452f37458b209ed63a294d999b4c86675982"},
    {zk_blake2b512, ZK_BLAKE2B_BYTES, "",
     "786a02f742015903c6c6fd852552d272912f4740e15847618a86e217f71f5419"
     "d25e1031afee585313896444934eb04b903a685b1448b755d56f701afe9be2ce"},
    {zk_blake2b512, ZK_BLAKE2B_BYTES, "abc",
     "ba80a53f981c4d0d6a2797b69f12f6e94c212f14685ac4b74b12bb6fdbffa2d1"
     "7d87c5392aab792dc252d5de4533cc9518d38aa8dbf1925ab92386edd4009923"},
};

START_TEST(known_answers_in_place)
{
    zk_error err;
    uint8_t bytes[ZK_BLAKE2B_BYTES];
    char hex[2 * sizeof bytes + 1];
    size_t length = strlen(vectors[_i].message);
    memcpy(bytes, vectors[_i].message, length + 1);
    ZK_ASSERT_OK(vectors[_i].hash(bytes, length ? bytes : NULL, length, &err));
    ck_assert_str_eq(zk_hex_encode(hex, bytes, vectors[_i].size), vectors[_i].digest);
}
END_TEST

START_TEST(an_openssl_without_the_algorithm_is_named)
{
    zk_error err;
    uint8_t digest[ZK_BLAKE2B_BYTES] = {1};
    const char *only_fips = "openssl_conf = init\n[init]\nalg_section = algorithms\n"
                            "[algorithms]\ndefault_properties = fips=yes\n";
    setenv("OPENSSL_CONF", zk_test_write_text(zk_test_temp_dir(), "openssl.cnf", only_fips), true);
    ZK_ASSERT_FAILS(zk_blake2b512(digest, "abc", 3, &err), ZK_E_SYSTEM, "does not offer BLAKE2b512");
    ck_assert_uint_eq(digest[0], 0);
}
END_TEST

START_TEST(system_randomness_fills_the_buffer_anew)
{
    static uint8_t first[100000], second[sizeof first];
    zk_error err;
    ZK_ASSERT_OK(zk_random_bytes(NULL, 0, &err));
    ZK_ASSERT_OK(zk_random_bytes(first, sizeof first, &err));
    ZK_ASSERT_OK(zk_random_bytes(second, sizeof second, &err));
    for (size_t at = 0; at < sizeof first; at += 16) ck_assert_mem_ne(first + at, second + at, 16);
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tests = tcase_create("digest");
    tcase_add_loop_test(tests, known_answers_in_place, 0, ZK_COUNT_OF(vectors));
    if (OPENSSL_VERSION_NUMBER >= 0x30000000)
        tcase_add_test(tests, an_openssl_without_the_algorithm_is_named);
    tcase_add_test(tests, system_randomness_fills_the_buffer_anew);
    Suite *suite = suite_create("digest");
    suite_add_tcase(suite, tests);
    return suite;
}
