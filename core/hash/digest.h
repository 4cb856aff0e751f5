/* Standard hashes of one message, through OpenSSL.
 *
 * All are safe from any thread, and out may overlap data. They fail, with ZK_E_SYSTEM, only if OpenSSL has
 * no memory or is configured without the algorithm, as FIPS mode is without BLAKE2; out is then zero. */
#pragma once

#include "core/sys/error.h"

#define ZK_SHA256_BYTES 32
#define ZK_BLAKE2S_BYTES 32
#define ZK_BLAKE2B_BYTES 64

zk_status zk_sha256(uint8_t out[ZK_SHA256_BYTES], const void *data, size_t size, zk_error *err);
zk_status zk_blake2s256(uint8_t out[ZK_BLAKE2S_BYTES], const void *data, size_t size, zk_error *err);
zk_status zk_blake2b512(uint8_t out[ZK_BLAKE2B_BYTES], const void *data, size_t size, zk_error *err);
