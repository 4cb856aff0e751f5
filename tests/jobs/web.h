/* A scripted HTTP server on loopback, which stands in for a pool's HTTP port, a store or a proxy. It keeps
 * its connections open, except that it hangs up on a request's body without reading it, and remembers what it
 * was asked. Every function is safe from any thread. */
#pragma once

#include "net/url.h"

typedef struct zk_web zk_web;

typedef struct {
    const void *data; /* outlives the server */
    size_t bytes;
    const char *redirect; /* if set, the URL that it answers with instead */
    const char *headers;  /* if set, more lines for each answer, each with its \r\n */
    size_t cut_after;     /* if set, it hangs up after so many bytes of each answer */
    unsigned cuts;        /* if set, of only so many answers */
    bool ignores_ranges;
    size_t block; /* if set, it answers a range with the whole block of this size in which that starts */
    bool has_no_length;  /* it hangs up to end each answer */
    unsigned busy;       /* the number of requests that first get `status` */
    int status;          /* 0 for 503 */
    const char *refusal; /* if set, the body that goes with that status */
    bool is_mute;        /* it hangs up with no answer */
    double delay;        /* before each answer */
    size_t hold_after;   /* with is_held, the offset at which it waits until the page is replaced */
    bool is_held;
} zk_web_page;

/* Also turns off any proxy. */
zk_web *zk_web_start(void);
void zk_web_stop(zk_web *web);

zk_endpoint zk_web_endpoint(const zk_web *web);

/* http://127.0.0.1:PORT and the path. It lasts as long as the executable. */
const char *zk_web_url(const zk_web *web, const char *path);

/* What the gzip program makes of a page's data, with the header that says so. */
zk_web_page zk_web_gzipped(const void *data, size_t bytes);

/* Adds or replaces a page. Any other path gets 404. */
void zk_web_serve(zk_web *web, const char *path, zk_web_page page);

/* How often the text occurs in the heads of the requests so far. */
size_t zk_web_count(zk_web *web, const char *text);

/* Waits until it has occurred so often. */
void zk_web_await(zk_web *web, const char *text, size_t count);

size_t zk_web_connections(zk_web *web);

/* Those of them that came from an IPv4 address. */
size_t zk_web_callers_from(zk_web *web, const char *address);
