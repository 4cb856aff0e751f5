#include "pool/server/store/turns.h"

/* What any job costs a rig's host, however small its circuit: a few milliseconds of one core. */
#define JOB_OVERHEAD 2000

zk_turn zk_turn_read(zk_transaction *tx, const char *client, int64_t submitted_at, double patience_seconds)
{
    const zk_sql_rows *running =
        ZK_SQL(tx, "SELECT 1 FROM jobs WHERE client = $1 AND state = 'running' ORDER BY serial LIMIT 1",
               zk_text(client));
    zk_sql_row row =
        zk_sql_row_at(ZK_SQL(tx, "SELECT at, began, ended FROM turns WHERE client = $1", zk_text(client)), 0);
    const int64_t at = zk_row_integer(&row);
    zk_turn out = {.is_served = running->count > 0};
    out.began = zk_row_integer(&row);
    out.ended = zk_row_integer(&row);
    out.is_urgent = !out.is_served && (submitted_at > at || tx->now - at > zk_milliseconds(patience_seconds));
    return out;
}

void zk_turn_take(zk_transaction *tx, const char *client, int64_t begins, int64_t circuit_serial, size_t jobs)
{
    const int64_t work =
        zk_sql_integer(ZK_SQL(tx, "SELECT work FROM circuits WHERE serial = $1", zk_integer(circuit_serial)));
    ZK_SQL(tx,
           "INSERT INTO turns VALUES ($1, $2, $3, $4) ON CONFLICT (client) DO UPDATE"
           " SET at = $2, began = $3, ended = $4",
           zk_text(client), zk_integer(tx->now), zk_integer(begins),
           zk_integer(begins + (int64_t)jobs * (work + JOB_OVERHEAD)));
}
