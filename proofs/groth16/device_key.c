#include "proofs/groth16/device_key.h"

#include <stdlib.h>

#include "proofs/groth16/reading.h"

static void destroy(zk_resident *resident)
{
    zk_groth16_device_key *key = (zk_groth16_device_key *)resident;
    zk_buffer_free(key->terms);
    for (size_t i = 0; i < ZK_GROTH16_SUMS; i++) zk_bases_free(key->bases[i]);
    free(key);
}

zk_status zk_groth16_device_key_new(zk_groth16_device_key **out, zk_executor *executor, size_t device,
                                    const void *owner, const zk_groth16_plan *plan, bool is_table,
                                    zk_error *err)
{
    zk_groth16_device_key *key = *out = calloc(1, sizeof *key);
    if (!key) return zk_fail(err, ZK_E_NOMEM, "the system has no memory left to keep track of a key");
    const uint64_t term_bytes =
        plan->is_resident && !is_table ? plan->key->terms * sizeof(zk_sparse_term) : 0;
    key->shapes = zk_groth16_shapes_of(plan, is_table);
    key->resident =
        (zk_resident){owner, is_table, zk_groth16_shapes_bytes(&key->shapes, plan->device) + term_bytes,
                      .destroy = destroy};
    zk_resident_add(executor, device, &key->resident);

    zk_device *home = zk_executor_device(executor, device);
    zk_status status = term_bytes > 0 ? zk_buffer_new(&key->terms, home, term_bytes, err) : ZK_OK;
    for (size_t i = 0; i < ZK_GROTH16_SUMS && status == ZK_OK; i++)
        if (key->shapes.of[i].count > 0) status = zk_bases_new(&key->bases[i], home, &key->shapes.of[i], err);
    if (status == ZK_OK) return ZK_OK;
    zk_resident_release(executor, &key->resident, true);
    *out = NULL;
    return status;
}

/* Queues `op`, whose *operand becomes the slot that was just filled, or on a card its copy. */
static zk_status consume(const zk_groth16_loader *loader, zk_op *op, zk_view *operand, zk_buffer *slot,
                         uint64_t bytes, zk_error *err)
{
    zk_op_list list = {0};
    *operand = (zk_view){.buffer = slot};
    if (!zk_device_describe(loader->space->device)->is_host) {
        zk_op_list_copy(&list, loader->inbox, *operand, bytes);
        *operand = loader->inbox;
    }
    zk_op_list_add(&list, *op);
    const zk_status status = zk_op_list_enqueue(&list, loader->stream, err);
    return status == ZK_OK ? zk_staging_release(&loader->space->staging, loader->stream, err) : status;
}

zk_status zk_groth16_load_points(zk_groth16_device_key *key, const zk_groth16_loader *loader,
                                 zk_groth16_array array, uint64_t end, zk_error *err)
{
    zk_span *held = &key->held[array];
    const uint64_t each = zk_groth16_point_bytes(zk_groth16_header_of(loader->file)->curve, array),
                   count = zk_min(end - held->end, loader->slot_bytes / each);
    zk_op op = {ZK_OP_PREPARE, .prepare = {key->bases[array], .first = held->end - held->first, count}};
    if (array == ZK_GROTH16_H && key->shapes.has_h_after_c) {
        op.prepare.bases = key->bases[ZK_GROTH16_C];
        op.prepare.first += zk_groth16_header_of(loader->file)->wires;
    }
    zk_buffer *slot;
    zk_status status = zk_staging_claim(&slot, &loader->space->staging, 0, err);
    if (status == ZK_OK)
        status = zk_groth16_read_points(zk_buffer_host(slot), loader->file, array, held->end, count,
                                        loader->space->threads, err);
    if (status == ZK_OK) status = consume(loader, &op, &op.prepare.points, slot, count * each, err);
    if (status == ZK_OK) held->end += count;
    return status;
}

static zk_status read_terms(zk_buffer **slot, const zk_groth16_loader *loader, uint64_t first, uint64_t count,
                            zk_error *err)
{
    const zk_status status = zk_staging_claim(slot, &loader->space->staging, 0, err);
    if (status != ZK_OK) return status;
    return zk_groth16_read_terms(zk_buffer_host(*slot), loader->file, first, count, loader->space->threads,
                                 err);
}

zk_status zk_groth16_stream_terms(const zk_groth16_loader *loader, zk_op products, uint64_t first,
                                  zk_error *err)
{
    const uint64_t count = products.sparse.count;
    zk_buffer *slot;
    const zk_status status = read_terms(&slot, loader, first, count, err);
    if (status != ZK_OK) return status;
    return consume(loader, &products, &products.sparse.terms, slot, count * sizeof(zk_sparse_term), err);
}

/* Terms are sorted a read at a time, so all reads must have one length. */
static zk_status load_terms(zk_groth16_device_key *key, const zk_groth16_loader *loader, zk_error *err)
{
    const uint64_t most = loader->slot_bytes / sizeof(zk_sparse_term);
    if (key->terms_a_read != most) key->terms_held = 0;
    key->terms_a_read = most;
    const uint64_t count = zk_min(most, zk_groth16_header_of(loader->file)->terms - key->terms_held);
    zk_buffer *slot;
    zk_status status = read_terms(&slot, loader, key->terms_held, count, err);
    if (status != ZK_OK) return status;

    const zk_sparse_term *terms = zk_buffer_host(slot);
    key->has_terms_in_order =
        key->terms_held == 0 || (key->has_terms_in_order && zk_groth16_term_follows(terms, &key->last_term));
    key->last_term = terms[count - 1];
    const zk_copy_op copy = {
        {key->terms, key->terms_held * sizeof *terms, 0}, {slot, 0, 0}, count * sizeof *terms, 1};
    status = zk_stream_enqueue(loader->stream, &(zk_op){ZK_OP_COPY, .copy = copy}, 1, err);
    if (status == ZK_OK) status = zk_staging_release(&loader->space->staging, loader->stream, err);
    if (status == ZK_OK) key->terms_held += count;
    return status;
}

zk_status zk_groth16_load_more(bool *is_all_queued, zk_groth16_device_key *key,
                               const zk_groth16_loader *loader, zk_error *err)
{
    const zk_groth16_header *header = zk_groth16_header_of(loader->file);
    *is_all_queued = false;
    if (key->terms && key->terms_held < header->terms) return load_terms(key, loader, err);
    for (zk_groth16_array array = 0; array < ZK_GROTH16_SUMS; array++) {
        const uint64_t count = array == ZK_GROTH16_H ? header->rows : header->wires;
        if (key->held[array].end < count) return zk_groth16_load_points(key, loader, array, count, err);
    }
    *is_all_queued = true;
    return ZK_OK;
}
