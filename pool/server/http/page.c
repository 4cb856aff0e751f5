/* The status page: the files of pool/server/page/, built in. They hold no data, so anyone may have them. */
#include <string.h>

#include "pool/server/http/routes.h"

/* The page can load and run nothing but these files, and no text can become markup in it. */
#define POLICY                                                                                     \
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " \
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

#define EMBED(symbol, file)                                      \
    extern const char(symbol)[];                                 \
    __asm__(".pushsection .rodata\n"                             \
            ".globl " #symbol "\n"                               \
            ".hidden " #symbol "\n" #symbol ":\n"                \
            ".incbin \"" ZK_PAGE_FOLDER "/" file "\"\n.byte 0\n" \
            ".popsection")

__asm__("/* " ZK_PAGE_HASHES " */"); /* so that a change to the files is a change to this one */
EMBED(zk_page_markup, "index.html");
EMBED(zk_page_script, "page.js");
EMBED(zk_page_style, "page.css");

static void send_text(zk_exchange *exchange, const char *type, const char *text)
{
    zk_reply(exchange, MHD_HTTP_OK, type,
             MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT));
}

void zk_get_page(zk_exchange *exchange)
{
    send_text(exchange, "text/html; charset=utf-8", zk_page_markup);
    zk_reply_add_header(exchange, "Content-Security-Policy", POLICY);
}

void zk_get_page_script(zk_exchange *exchange)
{
    send_text(exchange, "text/javascript; charset=utf-8", zk_page_script);
}

void zk_get_page_style(zk_exchange *exchange)
{
    send_text(exchange, "text/css; charset=utf-8", zk_page_style);
}
