/* Who may use a pool. A token has a name and a role, and acts for a principal: a client, which has circuits
 * and jobs; an owner, whose rigs earn credit; or a monitor or an admin. A principal may have several tokens,
 * which is how one is replaced. Only a token's hash is stored. The rules of store.h hold here too. */
#pragma once

#include "pool/server/store/store.h"

#define ZK_TOKEN_PREFIX "zk_"
#define ZK_TOKEN_SIZE 68 /* that, 64 hex digits and the terminator */

/* The names of the two tokens that the pool is started with. They act for ZK_DEFAULT_PRINCIPAL. */
#define ZK_CLIENT_TOKEN_NAME "client-token"
#define ZK_WORKER_TOKEN_NAME "worker-token"

typedef enum { ZK_ROLE_CLIENT, ZK_ROLE_WORKER, ZK_ROLE_MONITOR, ZK_ROLE_ADMIN, ZK_ROLES } zk_role;

const char *zk_role_name(zk_role role);

/* Fails: ZK_E_INPUT, listing the roles. */
zk_status zk_role_parse(zk_role *out, const char *name, zk_error *err);

typedef struct {
    char name[ZK_PRINCIPAL_SIZE], principal[ZK_PRINCIPAL_SIZE];
    zk_role role;
    int64_t created_at;
    bool is_builtin; /* one of the two that the pool is started with, which have no hash here */
    uint8_t sha256[ZK_SHA256_BYTES]; /* of the others */
} zk_stored_token;

/* What a client may do. A new one has zk_default_terms, but for ZK_DEFAULT_PRINCIPAL, which has no limits. */
typedef struct {
    int64_t max_jobs;  /* that are unfinished */
    int64_t max_bytes; /* of their witnesses and inputs; and, apart from those, of its keys and generators */
    bool may_fetch;    /* register a key by URL */
    char owners[ZK_OWNERS_SIZE]; /* whose rigs may prove its jobs, with commas between; "" for all */
} zk_client_terms;

zk_client_terms zk_default_terms(void);

/* Which terms to set. NULL leaves one as it is. */
typedef struct {
    const int64_t *max_jobs, *max_bytes;
    const bool *may_fetch;
    const char *owners;
} zk_client_change;

typedef struct {
    const char *name;
    const char *principal; /* NULL for its name */
    zk_role role;
    zk_client_change terms; /* of a client */
} zk_token_order;

/* Makes a token. From then on the pool asks everyone for one, even on loopback.
 * Gives:  DONE and the secret, which cannot be had again; CONFLICT if the name is taken.
 * Fails:  ZK_E_INPUT for a wrong name or list of owners, or terms with another role than a client's. */
zk_status zk_store_add_token(zk_store_outcome *outcome, zk_stored_token *out, char secret[ZK_TOKEN_SIZE],
                             zk_store *store, const zk_token_order *order, zk_error *err);

/* DONE or MISSING. Its principal keeps all that it has. */
zk_status zk_store_revoke_token(zk_store_outcome *outcome, zk_store *store, const char *name, zk_error *err);

typedef struct {
    zk_stored_token *tokens; /* in order of name, for the caller to free */
    size_t count;
    int64_t revision; /* rises with each change, and is 0 until the first */
} zk_token_list;

/* Gives no tokens if the revision is still `known`, which may be -1. */
zk_status zk_store_list_tokens(zk_token_list *out, zk_store *store, int64_t known, zk_error *err);

/* Finds a token by its hash or, if that is NULL, a built-in one by its name, which may be NULL too.
 * Gives:  DONE or MISSING, and the revision either way. */
zk_status zk_store_find_token(zk_store_outcome *outcome, zk_stored_token *out, int64_t *revision,
                              zk_store *store, const uint8_t *sha256, const char *builtin, zk_error *err);

typedef struct {
    char name[ZK_PRINCIPAL_SIZE];
    zk_client_terms terms;
    int64_t jobs, job_bytes; /* that are unfinished */
    int64_t circuit_bytes;
} zk_stored_client;

/* DONE or MISSING. */
zk_status zk_store_get_client(zk_store_outcome *outcome, zk_stored_client *out, zk_store *store,
                              const char *name, zk_error *err);

/* Fills up to `most`, in order of name, from the first above `after` ("" for the start). */
zk_status zk_store_list_clients(zk_stored_client *out, size_t *count, size_t most, zk_store *store,
                                const char *after, zk_error *err);

/* DONE or MISSING. Fails: ZK_E_INPUT for a wrong list of owners. */
zk_status zk_store_change_client(zk_store_outcome *outcome, zk_store *store, const char *name,
                                 const zk_client_change *change, zk_error *err);
