#include "core/sys/trust.h"

#include <stdlib.h>
#include <unistd.h>

#include "core/sys/compiler.h"

const char *zk_trusted_roots_file(void)
{
    static const char *const usual[] = {
        "/etc/ssl/certs/ca-certificates.crt", /* Debian, Ubuntu, HiveOS, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",   /* Red Hat and its kin */
        "/etc/ssl/ca-bundle.pem",             /* SUSE */
        "/etc/ssl/cert.pem",
    };
    const char *named = getenv("SSL_CERT_FILE");
    if (named && *named) return named;
    for (size_t i = 0; i < ZK_COUNT_OF(usual); i++)
        if (access(usual[i], R_OK) == 0) return usual[i];
    return NULL;
}
