#include "pool/server/http/http.h"

#include <gnutls/gnutls.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "core/sys/text.h"
#include "pool/loop.h"
#include "pool/server/http/acceptor.h"
#include "pool/server/http/history.h"
#include "pool/server/http/serve.h"
#include "pool/server/http/waiters.h"

#define DESCRIPTORS_PER_REQUEST 3 /* the socket, its upload, and a reader of that */
/* For the overflow, connections that are closing, and the event loops. */
#define FIXED_DESCRIPTORS (2 * ZK_ACCEPTOR_OVERFLOW + 8)
#define LEAST_CAPACITY 4
#define CONNECTION_BYTES ((size_t)128 << 10) /* for the request's head, and for pieces of its body */
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"

/* The daemon cannot be given another certificate, but a connection can. Connections may still use an earlier
 * one, so all are kept to the end. */
typedef struct renewal {
    gnutls_certificate_credentials_t credentials;
    struct renewal *earlier;
} renewal;

struct zk_http {
    _Atomic(renewal *) latest;
    zk_http_shared shared;
    zk_waiters waiters;
    struct MHD_Daemon *daemon;
};

zk_http_settings zk_http_defaults(void)
{
    return (zk_http_settings){
        .listen = {.host = ZK_DEFAULT_LISTEN_HOST, .port = ZK_DEFAULT_HTTP_PORT},
        .max_witness_bytes = (uint64_t)2 << 30,
        .max_connections = 4096,
        .stall_seconds = 60,
    };
}

static unsigned capacity_for(const zk_http_settings *settings)
{
    struct rlimit files = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &files);
    uint64_t share = zk_max(files.rlim_cur / 2, FIXED_DESCRIPTORS) - FIXED_DESCRIPTORS;
    return (unsigned)zk_min(settings->max_connections,
                            zk_max(share / DESCRIPTORS_PER_REQUEST, LEAST_CAPACITY));
}

unsigned zk_http_descriptors(const zk_http_settings *settings)
{
    return capacity_for(settings) * DESCRIPTORS_PER_REQUEST + FIXED_DESCRIPTORS;
}

/* The daemon tells of a new connection before its handshake. */
static void on_connection(void *context, struct MHD_Connection *connection, void **who,
                          enum MHD_ConnectionNotificationCode what)
{
    zk_http *http = context;
    const renewal *latest = http->latest;
    if (latest && what == MHD_CONNECTION_NOTIFY_STARTED)
        gnutls_credentials_set(
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
            GNUTLS_CRD_CERTIFICATE, latest->credentials);
    zk_acceptor_notice(http->shared.acceptor, connection, who, what);
}

static gnutls_datum_t datum_of(const char *text)
{
    return (gnutls_datum_t){(unsigned char *)text, (unsigned)strlen(text)};
}

zk_status zk_http_set_certificate(zk_http *http, const char *certificate, const char *key, zk_error *err)
{
    renewal *made = malloc(sizeof *made);
    if (!made || gnutls_certificate_allocate_credentials(&made->credentials) < 0) {
        free(made);
        return zk_fail(err, ZK_E_NOMEM, "no memory for a certificate");
    }
    const gnutls_datum_t chain = datum_of(certificate), secret = datum_of(key);
    const int code =
        gnutls_certificate_set_x509_key_mem(made->credentials, &chain, &secret, GNUTLS_X509_FMT_PEM);
    if (code < 0) {
        gnutls_certificate_free_credentials(made->credentials);
        free(made);
        return zk_fail(err, ZK_E_SETTING, "GnuTLS cannot use the certificate: %s", gnutls_strerror(code));
    }
    made->earlier = http->latest;
    http->latest = made;
    return ZK_OK;
}

/* The daemon's own log stays off, since it would quote requests. */
static zk_status start_daemon(zk_http *http, zk_error *err)
{
    zk_http_shared *shared = &http->shared;
    const zk_credentials *credentials = shared->settings.credentials;
    unsigned flags = MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL |
                     MHD_USE_ITC | MHD_USE_NO_LISTEN_SOCKET | (credentials->certificate ? MHD_USE_TLS : 0);
    struct MHD_OptionItem tls[] = {
        {credentials->certificate ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, credentials->certificate},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, credentials->key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    /* Its threads inherit the mask, and signals are for the program's own. */
    sigset_t blocked, before;
    sigemptyset(&blocked);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, SIGPIPE, 0}; *number; number++)
        sigaddset(&blocked, *number);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    /* clang-format off */
    http->daemon = MHD_start_daemon(flags, 0, NULL, NULL, zk_serve, shared,
        MHD_OPTION_NOTIFY_COMPLETED, zk_serve_completed, shared,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, http,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX, /* the acceptor has the limit */
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)ceil(shared->settings.stall_seconds),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES,
        MHD_OPTION_ARRAY, tls,
        MHD_OPTION_END);
    /* clang-format on */
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (http->daemon) return ZK_OK;
    return zk_fail(err, ZK_E_SYSTEM,
                   "libmicrohttpd cannot start: check the limits on threads and open files%s",
                   credentials->certificate ? ", and that GnuTLS can use the certificate" : "");
}

zk_status zk_http_new(zk_http **out, const zk_http_settings *settings, zk_error *err)
{
    static const zk_credentials none = {0};
    *out = NULL;
    if (zk_duration_check(settings->stall_seconds, "the time that a client may stall", err) != ZK_OK)
        return ZK_E_SETTING;
    zk_http *http = calloc(1, sizeof *http);
    if (!http) return zk_fail(err, ZK_E_NOMEM, "no memory for the HTTP server");
    zk_http_shared *shared = &http->shared;
    shared->settings = *settings;
    if (!settings->credentials) shared->settings.credentials = &none;
    shared->waiters = &http->waiters;
    zk_waiters_init(shared->waiters);

    /* The last quarter of the capacity is for downloads, which each leave a descriptor unused. */
    shared->spare_descriptors = (int)capacity_for(settings) / 4;

    char id[ZK_STORE_ID_SIZE];
    zk_status status = zk_store_get_id(id, settings->store, err);
    if (status == ZK_OK)
        status = zk_hex_decode(shared->cursor_key, sizeof shared->cursor_key, id, strlen(id), err);
    if (status == ZK_OK)
        status = zk_acceptor_new(&shared->acceptor, &settings->listen, capacity_for(settings), err);
    if (status == ZK_OK) status = zk_history_new(&shared->history, settings->store, err);
    if (status == ZK_OK) status = start_daemon(http, err);
    if (status == ZK_OK) status = zk_acceptor_start(shared->acceptor, http->daemon, err);
    if (status == ZK_OK)
        *out = http;
    else
        zk_http_free(http);
    return status;
}

zk_endpoint zk_http_endpoint(const zk_http *http)
{
    return zk_acceptor_endpoint(http->shared.acceptor);
}

void zk_http_job_ended(zk_http *http, const char *job_id)
{
    zk_waiters_wake(&http->waiters, job_id);
}

void zk_http_free(zk_http *http)
{
    if (!http) return;
    zk_acceptor_stop(http->shared.acceptor);
    zk_waiters_dismiss(&http->waiters);
    if (http->daemon) MHD_stop_daemon(http->daemon);
    zk_acceptor_free(http->shared.acceptor);
    zk_history_free(http->shared.history);
    zk_waiters_destroy(&http->waiters);
    for (renewal *it = http->latest, *earlier; it; it = earlier) {
        earlier = it->earlier;
        gnutls_certificate_free_credentials(it->credentials);
        free(it);
    }
    free(http);
}
