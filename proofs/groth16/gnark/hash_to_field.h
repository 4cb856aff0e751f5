/* RFC 9380's hash to one element of a scalar field, by expand_message_xmd with SHA-256. */
#pragma once

#include "core/algebra/modulus.h"
#include "core/sys/error.h"

/* Gives Montgomery form. The tag is below 256 bytes. Fails: ZK_E_NOMEM; ZK_E_SYSTEM. *out is then 0. */
zk_status zk_gnark_hash_to_field(zk_scalar *out, const zk_modulus *field, const void *message, size_t size,
                                 const char *tag, zk_error *err);
