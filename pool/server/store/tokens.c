/* A token has 256 random bits, so its plain SHA-256 gives nothing away, and can be looked up. */
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/random.h"
#include "pool/server/store/quota.h"

static const char *const role_names[ZK_ROLES] = {"client", "worker", "monitor", "admin"};

const char *zk_role_name(zk_role role)
{
    return role_names[role];
}

zk_status zk_role_parse(zk_role *out, const char *name, zk_error *err)
{
    for (*out = 0; *out < ZK_ROLES; ++*out)
        if (strcmp(name, role_names[*out]) == 0) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT, "the role is \"%s\": expected client, worker, monitor or admin",
                   zk_excerpt(name, strlen(name)).text);
}

#define SELECT_TOKENS "SELECT name, principal, role, created_at, hash FROM tokens"

static void read_token(zk_stored_token *out, zk_transaction *tx, zk_sql_row row)
{
    zk_row_copy(out->name, sizeof out->name, &row);
    zk_row_copy(out->principal, sizeof out->principal, &row);
    const char *role = zk_row_text(&row);
    if (tx->status == ZK_OK) tx->status = zk_role_parse(&out->role, role, tx->err);
    out->created_at = zk_row_integer(&row);
    out->is_builtin = !*row.next;
    zk_row_hex(out->sha256, sizeof out->sha256, &row);
}

static int64_t read_revision(zk_transaction *tx)
{
    return zk_sql_integer(ZK_SQL(tx, "SELECT token_revision FROM zkrig_pool"));
}

static void raise_revision(zk_transaction *tx)
{
    ZK_SQL(tx, "UPDATE zkrig_pool SET token_revision = token_revision + 1");
}

static zk_status check_order(const zk_token_order *order, zk_error *err)
{
    const zk_client_change *terms = &order->terms;
    if (zk_principal_check(order->name, "the token's name", err) != ZK_OK ||
        (order->principal && zk_principal_check(order->principal, "the principal", err) != ZK_OK))
        return ZK_E_INPUT;
    if (order->role != ZK_ROLE_CLIENT &&
        (terms->max_jobs || terms->max_bytes || terms->may_fetch || terms->owners))
        return zk_fail(err, ZK_E_INPUT,
                       "the role is %s, and only a client has limits, URLs and owners: leave those out",
                       role_names[order->role]);
    return ZK_OK;
}

static zk_status make_secret(char out[ZK_TOKEN_SIZE], uint8_t sha256[ZK_SHA256_BYTES], zk_error *err)
{
    uint8_t random[(ZK_TOKEN_SIZE - sizeof ZK_TOKEN_PREFIX) / 2];
    const zk_status status = zk_random_bytes(random, sizeof random, err);
    if (status != ZK_OK) return status;
    zk_hex_encode(stpcpy(out, ZK_TOKEN_PREFIX), random, sizeof random);
    explicit_bzero(random, sizeof random);
    return zk_sha256(sha256, out, strlen(out), err);
}

zk_status zk_store_add_token(zk_store_outcome *outcome, zk_stored_token *out, char secret[ZK_TOKEN_SIZE],
                             zk_store *store, const zk_token_order *order, zk_error *err)
{
    *out = (zk_stored_token){.role = order->role};
    zk_status status = check_order(order, err);
    if (status == ZK_OK) status = make_secret(secret, out->sha256, err);
    if (status != ZK_OK) return status;
    snprintf(out->name, sizeof out->name, "%s", order->name);
    snprintf(out->principal, sizeof out->principal, "%s", order->principal ? order->principal : order->name);
    *outcome = ZK_STORE_CONFLICT;
    if (strcmp(out->name, ZK_CLIENT_TOKEN_NAME) == 0 || strcmp(out->name, ZK_WORKER_TOKEN_NAME) == 0)
        return ZK_OK;

    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    out->created_at = tx.now;
    const zk_sql_rows *added =
        ZK_SQL(&tx, "INSERT INTO tokens VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
               zk_text(out->name), zk_text(zk_hash_text_of(out->sha256).text), zk_text(role_names[out->role]),
               zk_text(out->principal), zk_integer(tx.now));
    if (added->changed == 0) return zk_sql_commit(&tx);
    *outcome = ZK_STORE_DONE;
    if (out->role == ZK_ROLE_WORKER)
        ZK_SQL(&tx, "INSERT INTO owners VALUES ($1) ON CONFLICT DO NOTHING", zk_text(out->principal));
    if (out->role == ZK_ROLE_CLIENT) {
        zk_store_add_client(&tx, out->principal);
        zk_store_set_terms(&tx, out->principal, &order->terms);
    }
    raise_revision(&tx);
    return zk_sql_commit(&tx);
}

zk_status zk_store_revoke_token(zk_store_outcome *outcome, zk_store *store, const char *name, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_DURABLE, err);
    zk_store_lock_books(&tx);
    const zk_sql_rows *deleted =
        ZK_SQL(&tx, "DELETE FROM tokens WHERE name = $1", zk_text(zk_clean(name).text));
    *outcome = deleted->changed > 0 ? ZK_STORE_DONE : ZK_STORE_MISSING;
    if (*outcome == ZK_STORE_DONE) raise_revision(&tx);
    return zk_sql_commit(&tx);
}

zk_status zk_store_list_tokens(zk_token_list *out, zk_store *store, int64_t known, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    *out = (zk_token_list){.revision = read_revision(&tx)};
    if (out->revision == known) return zk_sql_commit(&tx);
    const zk_sql_rows *rows = ZK_SQL(&tx, SELECT_TOKENS " ORDER BY name");
    out->tokens = calloc(rows->count + 1, sizeof *out->tokens);
    if (!out->tokens) tx.status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    for (; out->tokens && out->count < rows->count; out->count++)
        read_token(&out->tokens[out->count], &tx, zk_sql_row_at(rows, out->count));
    if (zk_sql_commit(&tx) == ZK_OK) return ZK_OK;
    free(out->tokens);
    *out = (zk_token_list){0};
    return tx.status;
}

zk_status zk_store_find_token(zk_store_outcome *outcome, zk_stored_token *out, int64_t *revision,
                              zk_store *store, const uint8_t *sha256, const char *builtin, zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const zk_sql_rows *rows =
        sha256 ? ZK_SQL(&tx, SELECT_TOKENS " WHERE hash = $1", zk_text(zk_hash_text_of(sha256).text))
               : ZK_SQL(&tx, SELECT_TOKENS " WHERE name = $1", zk_text(builtin));
    *outcome = rows->count > 0 ? ZK_STORE_DONE : ZK_STORE_MISSING;
    if (rows->count > 0) read_token(out, &tx, zk_sql_row_at(rows, 0));
    *revision = read_revision(&tx);
    return zk_sql_commit(&tx);
}
