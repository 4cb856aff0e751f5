/* The certificate authorities that this machine trusts. A TLS library knows only where the system that it was
 * built for keeps them, which is no help to the copy that travels in a tarball. */
#pragma once

/* The PEM file that SSL_CERT_FILE names, or else the system's own. NULL if there is none. */
const char *zk_trusted_roots_file(void);
