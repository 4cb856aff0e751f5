/* Errors: a status for the caller to branch on, and a sentence for the user.
 * A message names what was found, what was expected and what to do. It starts in lower case and has no
 * final full stop, so that callers can put their own context before it. */
#pragma once

#include "core/sys/compiler.h"

typedef enum {
    ZK_OK = 0,
    ZK_E_SETTING,   /* a flag or setting is wrong */
    ZK_E_INPUT,     /* data from a file or a peer is wrong */
    ZK_E_NOMEM,     /* the budget or the system has too little memory */
    ZK_E_SYSTEM,    /* a file, socket or thread could not be used */
    ZK_E_DEVICE,    /* a device failed or computed wrongly */
    ZK_E_TIMEOUT,   /* a wait passed its deadline */
    ZK_E_MISUSE,    /* the caller broke a contract */
    ZK_E_CANCELLED, /* the caller gave up */
} zk_status;

typedef struct {
    zk_status status;
    char message[512];
} zk_error;

/* Records a failure and yields its status. err may be NULL. */
#define zk_fail(err, status, ...) (zk_error_set(err, status, __VA_ARGS__), (status))

void zk_error_set(zk_error *err, zk_status status, const char *format, ...) ZK_PRINTF(3, 4);

/* Puts "context: " before the message. err may be NULL. */
void zk_error_context(zk_error *err, const char *format, ...) ZK_PRINTF(2, 3);
