/* Addresses, both ways. */
#include <ctype.h>

#include "tests/aleo/examples.h"
#include "tests/support/test.h"

#define GOOD "aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9"

START_TEST(matches_the_vectors)
{
    zk_error err;
    const zk_aleo_vector *vector = &zk_aleo_vectors[_i];
    zk_aleo_address address, expected;
    zk_test_unhex(expected.bytes, sizeof expected.bytes, vector->address_hex);
    ZK_ASSERT_OK(zk_aleo_address_parse(&address, vector->address, &err));
    ck_assert_mem_eq(&address, &expected, sizeof address);
    char text[ZK_ALEO_ADDRESS_LENGTH + 1];
    zk_aleo_address_format(text, &expected);
    ck_assert_str_eq(text, vector->address);

    for (char *character = text; *character; character++) *character = (char)toupper(*character);
    ZK_ASSERT_OK(zk_aleo_address_parse(&address, text, &err));
    ck_assert_mem_eq(&address, &expected, sizeof address);
}
END_TEST

static const struct {
    const char *text, *message;
} faults[] = {
    {"", "starts with \"aleo1\""},
    {"aleo", "starts with \"aleo1\""},
    {"alex1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9", "starts with \"aleo1\""},
    {" " GOOD, "starts with \"aleo1\""},
    {"APrivateKey1hush", "secret key"},
    {"AViewKey1hush", "secret key"},
    {"aleo1", "has 5 characters: expected 63"},
    {GOOD "\n", "has 64 characters: expected 63"},
    {GOOD ".rig1", "no worker name"},
    {"aleo1y2vfb8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9",
     "character 10 of the address is \"b\""},
    {"aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z\x1b",
     "character 63 of the address is \"\\x1b\""},
    {"aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z\xff", "character 63"},
    {"Aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqe424z9", "mixes upper and lower case"},
    {"aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yqvf6e88", "older bech32"},
    {"aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5ypyr7qlh", "padding"},
    {"aleo1y2vft8fz8uaardpgvw77fcvv7u6yn2l8e98zwte0cxcsaytvv5yg8pweuc", "padding"},
    {"aleo1ywvft8fzhaxdhdfgvwx7xkph2ym0ncjrazdahru9vm023m73zqds2xl9sl", "not below"}, /* GOOD + r */
};

START_TEST(faults_are_named)
{
    zk_error err;
    zk_aleo_address address = {{7}};
    ZK_ASSERT_FAILS(zk_aleo_address_parse(&address, faults[_i].text, &err), ZK_E_INPUT, faults[_i].message);
    ck_assert_ptr_null(strstr(err.message, "hush"));
    ck_assert_uint_eq(address.bytes[0], 7);
}
END_TEST

START_TEST(every_mistyped_character_is_caught)
{
    zk_error err;
    zk_aleo_address address;
    for (size_t i = strlen("aleo1"); i < ZK_ALEO_ADDRESS_LENGTH; i++)
        for (const char *digit = "023456789acdefghjklmnpqrstuvwxyz"; *digit; digit++) {
            char text[] = GOOD;
            if (text[i] == *digit) continue;
            text[i] = *digit;
            ZK_ASSERT_FAILS(zk_aleo_address_parse(&address, text, &err), ZK_E_INPUT, "mistyped");
        }
}
END_TEST

/* For x = 0, 1, 2...: valid, off the curve or outside the subgroup, by affine arithmetic on both points. */
START_TEST(the_point_has_prime_order)
{
    zk_error err;
    const char *kinds = "vcvccccccsscssccssvscscsccvsccvcsvvsvscccvccscvs";
    for (uint8_t x = 0; kinds[x]; x++) {
        zk_aleo_address address = {{x}};
        char text[ZK_ALEO_ADDRESS_LENGTH + 1];
        zk_aleo_address_format(text, &address);
        if (kinds[x] == 'v')
            ZK_ASSERT_OK(zk_aleo_address_parse(&address, text, &err));
        else
            ZK_ASSERT_FAILS(zk_aleo_address_parse(&address, text, &err), ZK_E_INPUT,
                            kinds[x] == 'c' ? "not a point of Aleo's curve" : "outside the subgroup");
    }
}
END_TEST

START_TEST(practice_addresses_are_valid_and_follow_the_label)
{
    zk_error err;
    const char *labels[] = {"", "rig 1", "rig 2", "pool"};
    zk_aleo_address last = {{0}};
    for (size_t i = 0; i < ZK_COUNT_OF(labels); i++) {
        zk_aleo_address address = zk_aleo_address_for_practice(labels[i]);
        zk_aleo_address again = zk_aleo_address_for_practice(labels[i]);
        ck_assert_mem_eq(&address, &again, sizeof address);
        ck_assert_mem_ne(&address, &last, sizeof address);
        char text[ZK_ALEO_ADDRESS_LENGTH + 1];
        zk_aleo_address_format(text, &address);
        ZK_ASSERT_OK(zk_aleo_address_parse(&last, text, &err));
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    TCase *tcase = tcase_create("address");
    tcase_add_loop_test(tcase, matches_the_vectors, 0, ZK_COUNT_OF(zk_aleo_vectors));
    tcase_add_loop_test(tcase, faults_are_named, 0, ZK_COUNT_OF(faults));
    tcase_add_test(tcase, every_mistyped_character_is_caught);
    tcase_add_test(tcase, the_point_has_prime_order);
    tcase_add_test(tcase, practice_addresses_are_valid_and_follow_the_label);
    Suite *suite = suite_create("aleo_address");
    suite_add_tcase(suite, tcase);
    return suite;
}
