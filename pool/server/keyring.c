#include "pool/server/keyring.h"

#include <stdlib.h>

#include "core/sys/clock.h"
#include "core/sys/text.h"
#include "pool/server/dispatch/service.h"

#define REVIEW_SECONDS 0.5

struct zk_keyring {
    zk_store *store;
    const char *builtin; /* the worker token that the pool was started with, or NULL */
    zk_wakeup *reviewed;

    zk_service service; /* its lock guards the rest */
    zk_token_list list; /* only those of workers, in order of hash */
    uint64_t requested, served;
};

static int compare_tokens(const void *a, const void *b)
{
    return memcmp(((const zk_stored_token *)a)->sha256, ((const zk_stored_token *)b)->sha256,
                  ZK_SHA256_BYTES);
}

static zk_status keep_workers(zk_token_list *list, const char *builtin, zk_error *err)
{
    size_t kept = 0;
    for (zk_stored_token *it = list->tokens; it < list->tokens + list->count; it++) {
        if (it->role != ZK_ROLE_WORKER || (it->is_builtin && !builtin)) continue;
        if (it->is_builtin && zk_sha256(it->sha256, builtin, strlen(builtin), err) != ZK_OK)
            return ZK_E_SYSTEM;
        list->tokens[kept++] = *it;
    }
    list->count = kept;
    qsort(list->tokens, kept, sizeof *list->tokens, compare_tokens);
    return ZK_OK;
}

/* Needs the lock, and lets go of it meanwhile. */
static zk_status review(zk_keyring *keyring, zk_error *err)
{
    const uint64_t ticket = keyring->requested;
    const int64_t known = keyring->list.revision;
    zk_token_list fresh;
    pthread_mutex_unlock(&keyring->service.lock);
    zk_status status = zk_store_list_tokens(&fresh, keyring->store, known, err);
    if (fresh.tokens) status = keep_workers(&fresh, keyring->builtin, err);
    pthread_mutex_lock(&keyring->service.lock);
    if (status != ZK_OK) {
        free(fresh.tokens);
        return status;
    }
    if (fresh.tokens) {
        free(keyring->list.tokens);
        keyring->list = fresh;
    }
    keyring->served = ticket;
    return ZK_OK;
}

/* The dispatcher tells of a store that fails. */
static void *run(void *argument)
{
    zk_keyring *keyring = argument;
    zk_service *service = &keyring->service;
    pthread_mutex_lock(&service->lock);
    while (!service->is_closing) {
        if (keyring->served == keyring->requested)
            zk_cond_wait_until(&service->changed, &service->lock, zk_now() + REVIEW_SECONDS);
        zk_error err;
        if (service->is_closing) break;
        if (review(keyring, &err) == ZK_OK)
            zk_wakeup_signal(keyring->reviewed);
        else
            zk_service_rest(service, REVIEW_SECONDS);
    }
    pthread_mutex_unlock(&service->lock);
    return NULL;
}

zk_status zk_keyring_new(zk_keyring **out, struct event_base *base, zk_store *store,
                         const zk_credentials *credentials, void (*reviewed)(void *context), void *context,
                         zk_error *err)
{
    zk_keyring *keyring = *out = malloc(sizeof *keyring);
    if (!keyring) return zk_fail(err, ZK_E_NOMEM, "no memory for the tokens");
    *keyring = (zk_keyring){store, credentials->worker_token, .list.revision = -1};
    zk_service_init(&keyring->service);
    pthread_mutex_lock(&keyring->service.lock);
    zk_status status = review(keyring, err);
    pthread_mutex_unlock(&keyring->service.lock);
    if (status == ZK_OK) status = zk_wakeup_new(&keyring->reviewed, base, reviewed, context, err);
    if (status == ZK_OK) status = zk_service_start(&keyring->service, "zk-tokens", run, keyring, err);
    if (status != ZK_OK) {
        zk_keyring_free(keyring);
        *out = NULL;
    }
    return status;
}

void zk_keyring_free(zk_keyring *keyring)
{
    if (!keyring) return;
    zk_service_stop(&keyring->service);
    zk_service_destroy(&keyring->service);
    zk_wakeup_free(keyring->reviewed);
    free(keyring->list.tokens);
    free(keyring);
}

/* Fills in the rest from the hash. */
static bool look_up(zk_grant *grant, zk_keyring *keyring)
{
    zk_stored_token found = {.principal = ZK_DEFAULT_PRINCIPAL};
    memcpy(found.sha256, grant->sha256, sizeof found.sha256);
    pthread_mutex_lock(&keyring->service.lock);
    const zk_stored_token *token =
        bsearch(&found, keyring->list.tokens, keyring->list.count, sizeof found, compare_tokens);
    const bool opens = token || (keyring->list.revision == 0 && !keyring->builtin);
    if (token) found = *token;
    pthread_mutex_unlock(&keyring->service.lock);
    memcpy(grant->token, found.name, sizeof grant->token);
    memcpy(grant->owner, found.principal, sizeof grant->owner);
    return opens;
}

bool zk_keyring_open(zk_grant *out, zk_keyring *keyring, const char *password)
{
    if (!password) password = "";
    return zk_sha256(out->sha256, password, strlen(password), NULL) == ZK_OK && look_up(out, keyring);
}

bool zk_keyring_honours(zk_keyring *keyring, const zk_grant *grant)
{
    zk_grant now = *grant;
    return look_up(&now, keyring) && strcmp(now.token, grant->token) == 0;
}

uint64_t zk_keyring_request(zk_keyring *keyring, const char *password)
{
    zk_grant grant;
    if (!password || !zk_starts_with(password, strlen(password), ZK_TOKEN_PREFIX) ||
        (zk_keyring_open(&grant, keyring, password) && *grant.token))
        return 0;
    pthread_mutex_lock(&keyring->service.lock);
    const uint64_t ticket = ++keyring->requested;
    pthread_cond_signal(&keyring->service.changed);
    pthread_mutex_unlock(&keyring->service.lock);
    return ticket;
}

bool zk_keyring_has_served(zk_keyring *keyring, uint64_t ticket)
{
    pthread_mutex_lock(&keyring->service.lock);
    const bool has_served = keyring->served >= ticket;
    pthread_mutex_unlock(&keyring->service.lock);
    return has_served;
}
