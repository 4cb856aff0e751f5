/* Aleo addresses: "aleo1" and 58 more characters of bech32m. */
#pragma once

#include "core/sys/error.h"

#define ZK_ALEO_ADDRESS_BYTES 32
#define ZK_ALEO_ADDRESS_LENGTH 63

/* The x of a point of prime order on Aleo's Edwards curve, little-endian. */
typedef struct {
    uint8_t bytes[ZK_ALEO_ADDRESS_BYTES];
} zk_aleo_address;

/* Reads untrusted text by snarkVM's rules.
 * Fails:  ZK_E_INPUT, naming the fault but not repeating the text, which may be a private key pasted by
 *         mistake; out is then unchanged. */
zk_status zk_aleo_address_parse(zk_aleo_address *out, const char *text, zk_error *err);

/* Writes the lower-case text and a NUL. */
void zk_aleo_address_format(char text[ZK_ALEO_ADDRESS_LENGTH + 1], const zk_aleo_address *address);

/* A valid address whose key nobody knows, for practice. The same label gives the same address. */
zk_aleo_address zk_aleo_address_for_practice(const char *label);
