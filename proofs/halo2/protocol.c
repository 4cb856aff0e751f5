#include "proofs/halo2/protocol.h"

#include <stdlib.h>

#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/groups.h"

/* Polynomials */

static void add_running(zk_halo2_protocol *self, zk_halo2_argument_kind kind, zk_halo2_grouping grouping,
                        uint32_t item)
{
    if (grouping == ZK_HALO2_NEW_TABLE)
        self->arguments[self->argument_count++] = (zk_halo2_argument){kind, .first = self->running_count};
    if (grouping != ZK_HALO2_SAME_GROUP) {
        self->arguments[self->argument_count - 1].count++;
        self->running[self->running_count++] = (zk_halo2_running_column){.first = item};
    }
    self->running[self->running_count - 1].count++;
}

/* A product of the permutation takes as many columns as the degree allows. */
static void list_arguments(zk_halo2_protocol *self)
{
    const zk_halo2_circuit *circuit = self->circuit;
    for (uint32_t i = 0; i < circuit->permuted_count; i++) {
        const zk_halo2_grouping grouping =
            i % (circuit->degree - 2) ? ZK_HALO2_SAME_GROUP : ZK_HALO2_NEW_GROUP;
        add_running(self, ZK_HALO2_COPIES, i == 0 ? ZK_HALO2_NEW_TABLE : grouping, i);
    }
    for (uint32_t i = 0; i < circuit->lookup_count; i++)
        add_running(self, ZK_HALO2_SORTED_LOOKUP, ZK_HALO2_NEW_TABLE, i);
    for (uint32_t i = 0; i < circuit->logup_count; i++)
        add_running(self, ZK_HALO2_LOGUP, circuit->logups[i].grouping, i);
    for (uint32_t i = 0; i < circuit->shuffle_count; i++)
        add_running(self, ZK_HALO2_SHUFFLE,
                    circuit->shuffles[i].grouping == ZK_HALO2_SAME_GROUP ? ZK_HALO2_SAME_GROUP
                                                                         : ZK_HALO2_NEW_TABLE,
                    i);
}

static void lay_out(zk_halo2_protocol *self)
{
    const zk_halo2_circuit *circuit = self->circuit;
    zk_halo2_layout *first = &self->first;
    uint32_t next = 0;
    for (unsigned kind = 0; kind < ZK_HALO2_COLUMN_KINDS; kind++) {
        first->columns[kind] = next;
        next += circuit->column_counts[kind];
    }
    first->sigmas = next;
    first->sorted = next += circuit->permuted_count;
    first->multiplicities = first->sorted + 2 * circuit->lookup_count;
    for (zk_halo2_argument *it = self->arguments; it < self->arguments + self->argument_count; it++) {
        it->helper = next;
        next += it->kind == ZK_HALO2_SORTED_LOOKUP ? 2 : it->kind == ZK_HALO2_LOGUP;
    }
    first->running = next;
    first->random = next += self->running_count;
    first->quotient = ++next;
    first->first_row = ++next;
    first->identity = ++next;
    first->count = ++next;
}

/* Claims. They are listed twice, since a proof has their values in another order than that of the opening. */

typedef struct {
    zk_halo2_protocol *protocol;
    int32_t points[ZK_HALO2_MAX_POINTS];
    uint32_t point_count;
} listing;

typedef void claim_fn(listing *list, uint32_t polynomial, int32_t rotation);

static bool is_same_row(const zk_halo2_protocol *self, int32_t a, int32_t b)
{
    return zk_halo2_rotated_row(self->circuit, a) == zk_halo2_rotated_row(self->circuit, b);
}

uint32_t zk_halo2_find_claim(const zk_halo2_protocol *protocol, uint32_t polynomial, int32_t rotation)
{
    uint32_t claim = protocol->first_claims[polynomial];
    while (claim != ZK_HALO2_NO_CLAIM && !is_same_row(protocol, protocol->claims[claim].rotation, rotation))
        claim = protocol->claims[claim].next;
    return claim;
}

static void open_at(listing *list, uint32_t polynomial, int32_t rotation)
{
    zk_halo2_protocol *self = list->protocol;
    uint32_t point = 0;
    while (point < list->point_count && !is_same_row(self, list->points[point], rotation)) point++;
    if (point == list->point_count) list->points[list->point_count++] = rotation;
    self->claims[self->claim_count] =
        (zk_halo2_claim){polynomial, list->points[point], self->first_claims[polynomial]};
    self->first_claims[polynomial] = self->claim_count++;
}

static void send_at(listing *list, uint32_t polynomial, int32_t rotation)
{
    zk_halo2_protocol *self = list->protocol;
    self->sent[self->sent_count++] = zk_halo2_find_claim(self, polynomial, rotation);
}

static void list_queries(listing *list, zk_halo2_column_kind kind, claim_fn *add)
{
    const zk_halo2_circuit *circuit = list->protocol->circuit;
    if (kind == ZK_HALO2_INSTANCE && circuit->dialect != ZK_HALO2_ZKWASM) return;
    for (const zk_halo2_query *it = circuit->queries; it < circuit->queries + circuit->query_count; it++)
        if (it->kind == kind) add(list, zk_halo2_queried(list->protocol, *it), it->rotation);
}

static void open_argument(listing *list, const zk_halo2_argument *argument)
{
    const uint32_t first = list->protocol->first.running + argument->first;
    if (argument->kind == ZK_HALO2_LOGUP) open_at(list, argument->helper, 0);
    for (uint32_t i = first; i < first + argument->count; i++) {
        open_at(list, i, 0);
        if (argument->kind == ZK_HALO2_SORTED_LOOKUP) {
            open_at(list, argument->helper, 0);
            open_at(list, argument->helper + 1, 0);
            open_at(list, argument->helper, -1);
        }
        open_at(list, i, 1);
    }
    for (uint32_t i = first + argument->count - 1; i-- > first;)
        open_at(list, i, zk_halo2_end_rotation(list->protocol->circuit));
}

static void send_argument(listing *list, const zk_halo2_argument *argument)
{
    const uint32_t first = list->protocol->first.running + argument->first, end = first + argument->count;
    if (argument->kind == ZK_HALO2_LOGUP) send_at(list, argument->helper, 0);
    for (uint32_t i = first; i < end; i++) {
        send_at(list, i, 0);
        send_at(list, i, 1);
        if (i + 1 < end) send_at(list, i, zk_halo2_end_rotation(list->protocol->circuit));
    }
    if (argument->kind != ZK_HALO2_SORTED_LOOKUP) return;
    send_at(list, argument->helper, 0);
    send_at(list, argument->helper, -1);
    send_at(list, argument->helper + 1, 0);
}

static void list_claims(zk_halo2_protocol *self)
{
    const zk_halo2_layout *first = &self->first;
    listing list = {.protocol = self};
    for (uint32_t i = 0; i < first->count; i++) self->first_claims[i] = ZK_HALO2_NO_CLAIM;
    list_queries(&list, ZK_HALO2_INSTANCE, open_at);
    list_queries(&list, ZK_HALO2_ADVICE, open_at);
    for (uint32_t i = 0; i < self->argument_count; i++) open_argument(&list, &self->arguments[i]);
    list_queries(&list, ZK_HALO2_FIXED, open_at);
    for (uint32_t i = first->sigmas; i < first->sorted; i++) open_at(&list, i, 0);
    open_at(&list, first->quotient, 0);
    open_at(&list, first->random, 0);

    list_queries(&list, ZK_HALO2_INSTANCE, send_at);
    list_queries(&list, ZK_HALO2_ADVICE, send_at);
    list_queries(&list, ZK_HALO2_FIXED, send_at);
    send_at(&list, first->random, 0);
    for (uint32_t i = first->sigmas; i < first->sorted; i++) send_at(&list, i, 0);
    for (uint32_t i = 0; i < self->argument_count; i++) send_argument(&list, &self->arguments[i]);
}

/* The whole */

static zk_status out_of_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "out of memory for the layout of a halo2 proof");
}

zk_status zk_halo2_protocol_init(zk_halo2_protocol *out, const zk_halo2_circuit *circuit,
                                 zk_halo2_opening_kind opening, zk_error *err)
{
    const size_t items =
        1 + circuit->permuted_count + circuit->lookup_count + circuit->logup_count + circuit->shuffle_count;
    *out = (zk_halo2_protocol){circuit, .running = calloc(items, sizeof *out->running),
                               calloc(items, sizeof *out->arguments)};
    if (!out->running || !out->arguments) return out_of_memory(err);
    list_arguments(out);
    lay_out(out);

    /* Apart from the queries, no polynomial is opened at more than three points. */
    const size_t most_claims = circuit->query_count + (size_t)3 * (out->first.count - out->first.sigmas);
    out->claims = calloc(most_claims, sizeof *out->claims);
    out->sent = calloc(most_claims, sizeof *out->sent);
    out->first_claims = calloc(out->first.count, sizeof *out->first_claims);
    if (!out->claims || !out->sent || !out->first_claims) return out_of_memory(err);
    list_claims(out);
    return zk_halo2_group_claims(out, opening) ? ZK_OK : out_of_memory(err);
}

void zk_halo2_protocol_free(zk_halo2_protocol *protocol)
{
    free(protocol->running);
    free(protocol->arguments);
    free(protocol->claims);
    free(protocol->first_claims);
    free(protocol->sent);
    free(protocol->groups);
    free(protocol->group_rotations);
    free(protocol->group_polynomials);
}

zk_scalar zk_halo2_rotate(const zk_halo2_circuit *circuit, zk_scalar x, int32_t rotation)
{
    return fr_mul(x, fr_pow(zk_halo2_root(circuit->log_n), zk_halo2_rotated_row(circuit, rotation)));
}
