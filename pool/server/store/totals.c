/* Totals for any period. A balance is all that an owner has earned from a client up to a time, and there is
 * one for each time at which that changed. So a period costs a few look-ups for each pair that has ever
 * dealt.
 */
#include <stdlib.h>

#include "pool/server/store/credit.h"

/* clang-format off */

/* Of the last balance before a time. As a join, PostgreSQL may read all of the pair's. */
#define LAST(columns, owner, client, time) \
    "(SELECT " columns " FROM balances b WHERE b.owner = " owner " AND b.client = " client " AND at < " time \
    " ORDER BY at DESC LIMIT 1)"

#define AT(column, time) "coalesce(" LAST(column, "p.owner", "p.client", time) ", 0)"
#define GAIN(column) "sum(" AT(column, "$2") " - " AT(column, "$1") ")"

#define TOTALS_BY(party) \
    "SELECT " party ", " GAIN("jobs") ", " GAIN("work") ", " GAIN("shares") ", " GAIN("credit_high") ", " \
    GAIN("credit_low") " FROM pairs p WHERE " party " <> '' AND " party " = coalesce($3, " party ")" \
    " GROUP BY 1 ORDER BY 1"

#define CARRY_FORWARD \
    "INSERT INTO balances SELECT $1, $2, $3, coalesce(max(jobs), 0), coalesce(max(work), 0)," \
    " coalesce(max(shares), 0), coalesce(max(credit_high), 0), coalesce(max(credit_low), 0)" \
    " FROM " LAST("*", "$1", "$2", "$3") " AS previous WHERE 1 = 1 ON CONFLICT DO NOTHING"

/* clang-format on */

/* There are later balances only if the clock stepped back, or another server's transaction began later. */
void zk_credit_post_balance(const zk_credit *credit, zk_transaction *tx)
{
    const zk_sql_value owner = zk_text(credit->owner.text), client = zk_text(credit->client.text);
    const zk_sql_value now = zk_integer(tx->now);
    ZK_SQL(tx, "INSERT INTO pairs VALUES ($1, $2) ON CONFLICT DO NOTHING", owner, client);
    ZK_SQL(tx, CARRY_FORWARD, owner, client, now);
    ZK_SQL(
        tx,
        "UPDATE balances SET " ZK_ADD_EARNINGS("balances") " WHERE owner = $1 AND client = $2 AND at >= $8",
        owner, client, ZK_EARNINGS_VALUES(credit), now);
}

static bool is_too_fine(int64_t bound, int64_t rolled_until)
{
    return bound > 0 && bound < rolled_until && bound % ZK_ROLLUP_GRAIN_MILLISECONDS != 0;
}

zk_status zk_store_get_totals(zk_total **out, size_t *count, zk_store *store, const zk_totals_query *query,
                              zk_error *err)
{
    zk_transaction tx = zk_sql_begin(store->database, ZK_SQL_READ, err);
    const int64_t rolled_until = zk_sql_integer(ZK_SQL(&tx, "SELECT rolled_until FROM zkrig_pool"));
    if (is_too_fine(query->from, rolled_until) || is_too_fine(query->to, rolled_until))
        tx.status = zk_fail(err, ZK_E_INPUT,
                            "the ledger has been rolled up past the period's %s: give a whole minute",
                            is_too_fine(query->from, rolled_until) ? "start" : "end");
    const zk_sql_rows *rows = ZK_SQL(&tx, query->by_client ? TOTALS_BY("client") : TOTALS_BY("owner"),
                                     zk_integer(query->from), zk_integer(query->to), zk_text(query->only));
    zk_total *totals = calloc(rows->count + 1, sizeof *totals);
    if (!totals) tx.status = zk_fail(err, ZK_E_NOMEM, "no memory for the store's answer");
    *count = 0;
    for (size_t i = 0; totals && i < rows->count; i++) {
        zk_sql_row row = zk_sql_row_at(rows, i);
        zk_total *next = &totals[*count];
        zk_row_copy(next->name, sizeof next->name, &row);
        next->earned = zk_row_earnings(&row);
        *count += next->earned.jobs + next->earned.shares > 0;
    }
    if (zk_sql_commit(&tx) != ZK_OK) {
        free(totals);
        totals = NULL;
        *count = 0;
    }
    *out = totals;
    return tx.status;
}
