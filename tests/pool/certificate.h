/* Certificates for a pool on loopback. */
#pragma once

#include "pool/server/credentials.h"
#include "pool/tls.h"

#define ZK_CERTIFIED_HOST "pool.test" /* only ever compared with the certificate */

/* Signed by itself, for that name and 127.0.0.1, and valid until so many seconds from now. */
zk_credentials zk_test_certificate(zk_fingerprint *fingerprint, long seconds);
