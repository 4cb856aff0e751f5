/* Takes each request from the daemon's callbacks through its route. */
#pragma once

#include "pool/server/http/exchange.h"

/* The daemon's access handler, and its MHD_OPTION_NOTIFY_COMPLETED. Both are given the zk_http_shared. */
enum MHD_Result zk_serve(void *shared, struct MHD_Connection *connection, const char *path,
                         const char *method, const char *version, const char *piece, size_t *piece_size,
                         void **state);
void zk_serve_completed(void *shared, struct MHD_Connection *connection, void **state,
                        enum MHD_RequestTerminationCode why);
