/* A web server on loopback, for download tests. Starting one also turns off any proxy. */
#pragma once

#include "core/sys/compiler.h"

typedef enum {
    ZK_WEB_SERVE,         /* the files of its folder, by the last part of the path; or 404 */
    ZK_WEB_REDIRECT,      /* once, to itself, and then serves */
    ZK_WEB_REDIRECT_LOOP, /* to itself for ever */
    ZK_WEB_REDIRECT_FILE, /* to the file itself, as a file: URL */
    ZK_WEB_HANG_UP,       /* halfway through the file */
    ZK_WEB_STALL,         /* halfway through the file, until the client leaves */
    ZK_WEB_SILENT,        /* until the client leaves */
    ZK_WEB_ENDLESS,       /* the file again and again, with no length */
} zk_test_web_behaviour;

typedef struct zk_test_web zk_test_web;

zk_test_web *zk_test_web_start(const char *folder, zk_test_web_behaviour behaviour);

/* "http://127.0.0.1:PORT/files/" */
const char *zk_test_web_url(const zk_test_web *web);

unsigned zk_test_web_requests(const zk_test_web *web);

/* Refuses connections from now on, but keeps the port from anyone else. */
void zk_test_web_refuse(zk_test_web *web);

void zk_test_web_stop(zk_test_web *web);
