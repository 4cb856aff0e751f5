/* The names of principals and circuits. Each client has its own names for circuits, so a circuit's full name
 * is CLIENT/NAME. Those of the default principal have no prefix. */
#pragma once

#include <string.h>

#include "core/sys/error.h"

/* Whom the built-in tokens act for, and everyone in a pool that asks for no token. */
#define ZK_DEFAULT_PRINCIPAL "default"

#define ZK_PRINCIPAL_SIZE 64
#define ZK_MAX_CIRCUIT_NAME 64
#define ZK_STORE_NAME_SIZE (ZK_PRINCIPAL_SIZE + ZK_MAX_CIRCUIT_NAME + 1) /* of a full name */
#define ZK_OWNERS_SIZE 1024                                              /* of a list of owners */

typedef struct {
    char text[ZK_PRINCIPAL_SIZE];
} zk_principal;

typedef struct {
    char text[ZK_STORE_NAME_SIZE];
} zk_circuit_name;

static inline bool zk_is_default_principal(const char *name)
{
    return strcmp(name, ZK_DEFAULT_PRINCIPAL) == 0;
}

/* For a token or a principal, which the message calls `what`. Fails: ZK_E_INPUT. */
zk_status zk_principal_check(const char *name, const char *what, zk_error *err);

/* A list of owners has commas between them, and stands for all if it is empty. The first writes one as it is
 * stored, without spaces. Fails: ZK_E_INPUT. */
zk_status zk_owners_parse(char out[ZK_OWNERS_SIZE], const char *text, zk_error *err);
bool zk_owners_include(const char *owners, const char *owner);

/* For names with commas between. */
bool zk_is_listed(const char *name, const char *list);

/* Letters, digits, '.', '_' and '-', the first not '.'. */
bool zk_is_circuit_name(const char *name);
bool zk_is_full_circuit_name(const char *name);

zk_circuit_name zk_circuit_full_name(const char *client, const char *name);

/* The two parts of a full name. */
zk_principal zk_circuit_client(const char *full_name);
const char *zk_circuit_own_name(const char *full_name);
