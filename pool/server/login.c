#include "pool/server/login.h"

#include <stdio.h>
#include <string.h>

static zk_status refuse(zk_link *link, const zk_message *message, int code, const char *text, zk_error *err)
{
    zk_line line;
    zk_write_refusal(&line, &message->id, code, text);
    zk_link_send(link, &line);
    return zk_fail(err, ZK_E_INPUT, "it was refused: %s", text);
}

zk_status zk_login_subscribe(zk_login_state *login, zk_link *link, const zk_server_settings *settings,
                             const zk_message *message, zk_error *err)
{
    if (login->is_surplus) return refuse(link, message, ZK_STRATUM_UNAVAILABLE, "The pool is full", err);
    login->agent = zk_excerpt(message->agent, strlen(message->agent));

    zk_line line;
    if (settings->jobs.dispatcher && zk_agent_takes_jobs(message->agent)) {
        zk_jobs_terms terms = {.http_port = settings->jobs.http_port,
                               .heartbeat_seconds = settings->jobs.heartbeat_seconds};
        if (settings->credentials && settings->credentials->certificate && !zk_link_is_tls(link))
            terms.refusal = "proof jobs need TLS: use stratum+ssl://";
        login->has_terms = !terms.refusal;
        zk_write_terms(&line, &message->id, settings->setup ? &settings->address : NULL, &terms);
    } else if (settings->setup) {
        zk_write_subscription(&line, &message->id, &settings->address);
    } else {
        return refuse(link, message, ZK_STRATUM_UNAVAILABLE, "This pool has proof jobs only, and no puzzle",
                      err);
    }
    zk_link_send(link, &line);
    return ZK_OK;
}

/* A miner is refused as the stock pool does it, with no reply: the stock prover takes any for a yes. */
static zk_status admit_miner(zk_login_state *login, const zk_server_settings *settings, const char *user,
                             zk_error *err)
{
    zk_aleo_address address;
    if (!settings->setup) return zk_fail(err, ZK_E_INPUT, "it came without TLS, which proof jobs need");
    const bool names_rig = login->has_terms && zk_login_address(&address, user);
    if (!names_rig && zk_aleo_address_parse(&address, user, err) != ZK_OK) {
        zk_error_context(err, "bad mining.authorize: the worker name must be a bare Aleo address");
        return ZK_E_INPUT;
    }
    login->grant = (zk_grant){.owner = ZK_DEFAULT_PRINCIPAL};
    zk_aleo_address_format(login->name, &address);
    return ZK_OK;
}

zk_status zk_login_authorize(zk_login_state *login, zk_link *link, const zk_server_settings *settings,
                             zk_keyring *keyring, const zk_message *message, zk_error *err)
{
    _Static_assert(ZK_JOBS_MAX_NAME == 128, "the message below has the figure");
    const char *user = message->login.user;
    login->takes_jobs = login->has_terms && zk_keyring_open(&login->grant, keyring, message->login.password);
    if (login->takes_jobs) {
        if (!*user || strlen(user) > ZK_JOBS_MAX_NAME)
            return refuse(link, message, ZK_STRATUM_UNAUTHORIZED, "A worker's name has 1 to 128 bytes", err);
        snprintf(login->name, sizeof login->name, "%s", user);
    } else if (admit_miner(login, settings, user, err) != ZK_OK) {
        return login->has_terms ? refuse(link, message, ZK_STRATUM_UNAUTHORIZED, ZK_WRONG_TOKEN, err)
                                : ZK_E_INPUT;
    }
    zk_line line;
    zk_write_success(&line, &message->id);
    zk_link_send(link, &line);
    return ZK_OK;
}
