/* bech32m is BIP 350. */
#include "proofs/aleo/address.h"

#include <string.h>

#include "core/sys/text.h"
#include "proofs/aleo/edwards.h"

#define PREFIX "aleo1" /* the name, and a separator */
#define PREFIX_LENGTH (sizeof PREFIX - 1)
#define DIGIT_BITS 5
#define DIGIT_MASK 31
#define DATA_DIGITS 52
#define CHECKSUM_DIGITS 6
#define DIGITS (DATA_DIGITS + CHECKSUM_DIGITS)
#define BECH32_RESIDUE 1
#define BECH32M_RESIDUE 0x2bc830a3

static const char alphabet[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";

static uint32_t feed_checksum(uint32_t residue, unsigned digit)
{
    static const uint32_t generator[DIGIT_BITS] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                                   0x2a1462b3};
    uint32_t top = residue >> 25;
    residue = (residue & 0x1ffffff) << DIGIT_BITS ^ digit;
    for (unsigned i = 0; i < DIGIT_BITS; i++)
        if (top >> i & 1) residue ^= generator[i];
    return residue;
}

static uint32_t checksum_residue(const uint8_t digits[DIGITS])
{
    uint32_t residue = 1;
    for (size_t i = 0; i + 1 < PREFIX_LENGTH; i++) residue = feed_checksum(residue, PREFIX[i] >> DIGIT_BITS);
    residue = feed_checksum(residue, 0);
    for (size_t i = 0; i + 1 < PREFIX_LENGTH; i++) residue = feed_checksum(residue, PREFIX[i] & DIGIT_MASK);
    for (size_t i = 0; i < DIGITS; i++) residue = feed_checksum(residue, digits[i]);
    return residue;
}

/* Copies the address's bits, highest first, between arrays of narrower values. `to` starts as zeros. */
static void regroup(uint8_t *to, unsigned to_bits, const uint8_t *from, unsigned from_bits)
{
    for (unsigned i = 0; i < 8 * ZK_ALEO_ADDRESS_BYTES; i++) {
        unsigned bit = from[i / from_bits] >> (from_bits - 1 - i % from_bits) & 1;
        to[i / to_bits] |= bit << (to_bits - 1 - i % to_bits);
    }
}

static int lower_case(int character)
{
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static zk_status check_shape(const char *text, zk_error *err)
{
    static const char *const secrets[] = {"APrivateKey1", "AViewKey1"};
    for (size_t i = 0; i < ZK_COUNT_OF(secrets); i++)
        if (strncmp(text, secrets[i], strlen(secrets[i])) == 0)
            return zk_fail(err, ZK_E_INPUT,
                           "this is a secret key, not an address: give the address that starts with \"" PREFIX
                           "\"");
    for (size_t i = 0; i < PREFIX_LENGTH; i++)
        if (lower_case(text[i]) != PREFIX[i])
            return zk_fail(err, ZK_E_INPUT,
                           "the address lacks its prefix: an Aleo address starts with \"" PREFIX "\"");

    size_t length = strlen(text);
    if (length == ZK_ALEO_ADDRESS_LENGTH) return ZK_OK;
    bool has_suffix = length > ZK_ALEO_ADDRESS_LENGTH && text[ZK_ALEO_ADDRESS_LENGTH] == '.';
    return zk_fail(err, ZK_E_INPUT, "the address has %zu characters: expected %d%s", length,
                   ZK_ALEO_ADDRESS_LENGTH, has_suffix ? ", with no worker name after it" : "");
}

static zk_status read_digits(uint8_t digits[DIGITS], const char *text, zk_error *err)
{
    for (size_t i = 0; i < DIGITS; i++) {
        const char *character = text + PREFIX_LENGTH + i, *found = strchr(alphabet, lower_case(*character));
        if (!found)
            return zk_fail(err, ZK_E_INPUT,
                           "character %zu of the address is \"%s\": expected a digit or a letter, other than "
                           "1, b, i and o",
                           PREFIX_LENGTH + i + 1, zk_excerpt(character, 1).text);
        digits[i] = (uint8_t)(found - alphabet);
    }
    if (strpbrk(text, "abcdefghijklmnopqrstuvwxyz") && strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        return zk_fail(err, ZK_E_INPUT, "the address mixes upper and lower case: write it in lower case");
    return ZK_OK;
}

static zk_status check_digits(const uint8_t digits[DIGITS], zk_error *err)
{
    uint32_t residue = checksum_residue(digits);
    if (residue == BECH32_RESIDUE)
        return zk_fail(
            err, ZK_E_INPUT,
            "the address has the older bech32 checksum: expected bech32m, as current wallets write it");
    if (residue != BECH32M_RESIDUE)
        return zk_fail(
            err, ZK_E_INPUT,
            "the address fails its checksum, so a character is mistyped: copy it again from the wallet");
    const unsigned padding_bits = DATA_DIGITS * DIGIT_BITS - 8 * ZK_ALEO_ADDRESS_BYTES;
    if (digits[DATA_DIGITS - 1] % (1U << padding_bits) != 0)
        return zk_fail(err, ZK_E_INPUT,
                       "the address's padding bits are not zero: copy it again from the wallet");
    return ZK_OK;
}

static zk_status check_point(const zk_aleo_address *address, zk_error *err)
{
    zk_bls377_fr x;
    const char *fault = "is not below the field's modulus";
    if (zk_bls377_fr_from_bytes(&x, address->bytes)) {
        zk_aleo_x_kind kind = zk_aleo_edwards_classify(x);
        if (kind == ZK_ALEO_X_IN_SUBGROUP) return ZK_OK;
        fault = kind == ZK_ALEO_X_OFF_CURVE ? "is not a point of Aleo's curve"
                                            : "is a point outside the subgroup of prime order";
    }
    return zk_fail(err, ZK_E_INPUT,
                   "the address's value %s, so no account has it: copy it again from the wallet", fault);
}

zk_status zk_aleo_address_parse(zk_aleo_address *out, const char *text, zk_error *err)
{
    uint8_t digits[DIGITS];
    zk_status status = check_shape(text, err);
    if (status == ZK_OK) status = read_digits(digits, text, err);
    if (status == ZK_OK) status = check_digits(digits, err);
    if (status != ZK_OK) return status;

    zk_aleo_address address = {{0}};
    regroup(address.bytes, 8, digits, DIGIT_BITS);
    status = check_point(&address, err);
    if (status == ZK_OK) *out = address;
    return status;
}

void zk_aleo_address_format(char text[ZK_ALEO_ADDRESS_LENGTH + 1], const zk_aleo_address *address)
{
    uint8_t digits[DIGITS] = {0};
    regroup(digits, DIGIT_BITS, address->bytes, 8);
    uint32_t checksum = checksum_residue(digits) ^ BECH32M_RESIDUE;
    for (size_t i = DIGITS; i-- > DATA_DIGITS; checksum >>= DIGIT_BITS) digits[i] = checksum & DIGIT_MASK;

    memcpy(text, PREFIX, PREFIX_LENGTH);
    for (size_t i = 0; i < DIGITS; i++) text[PREFIX_LENGTH + i] = alphabet[digits[i]];
    text[ZK_ALEO_ADDRESS_LENGTH] = '\0';
}

zk_aleo_address zk_aleo_address_for_practice(const char *label)
{
    /* The label's bytes are the digits of x in a base that spreads them over the field. One x in four will
     * do. */
    zk_bls377_fr base = zk_bls377_fr_invert(zk_bls377_fr_from_u64(257)), x = base;
    for (; *label; label++)
        x = zk_bls377_fr_mul(zk_bls377_fr_add(x, zk_bls377_fr_from_u64((unsigned char)*label)), base);
    while (zk_aleo_edwards_classify(x) != ZK_ALEO_X_IN_SUBGROUP) x = zk_bls377_fr_add(x, zk_bls377_fr_one());

    zk_aleo_address address;
    zk_bls377_fr_to_bytes(address.bytes, x);
    return address;
}
