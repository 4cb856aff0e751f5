#include "proofs/groth16/reading.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "proofs/groth16/gnark/key.h"
#include "runtime/staging.h"

/* An item is worth a system call, and is still in the second-level cache when it is checked. */
#define LEAST_ITEM_BYTES (1 << 15)
#define MOST_ITEM_BYTES (1 << 18)

typedef struct reading reading;

struct reading {
    /* Reads `count` records, from number `done` of the range on. */
    zk_status (*read)(reading *range, uint64_t done, uint64_t count, zk_error *err);
    const void *source;
    size_t array; /* or basis */
    void *out;
    uint64_t first, count, record_bytes;
    uint64_t share;              /* records an item, or 0 to suit the threads */
    atomic_bool is_out_of_order; /* of terms */

    pthread_mutex_t lock;
    uint64_t failed_item;
    zk_error error;
};

static void read_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    reading *range = context;
    const uint64_t share = range->share, done = item * share;
    zk_error error;
    if (range->read(range, done, zk_min(share, range->count - done), &error) == ZK_OK) return;
    pthread_mutex_lock(&range->lock);
    if (range->error.status == ZK_OK || item < range->failed_item) {
        range->failed_item = item;
        range->error = error;
    }
    pthread_mutex_unlock(&range->lock);
}

static zk_status read_range(reading *range, zk_threads *threads, zk_error *err)
{
    pthread_mutex_init(&range->lock, NULL);
    if (range->share == 0)
        range->share =
            zk_clamp(zk_div_ceil(range->count, zk_threads_count(threads)),
                     LEAST_ITEM_BYTES / range->record_bytes, MOST_ITEM_BYTES / range->record_bytes);
    zk_parallel_for(threads, zk_div_ceil(range->count, range->share), read_item, range);
    pthread_mutex_destroy(&range->lock);
    if (range->error.status != ZK_OK && err) *err = range->error;
    return range->error.status;
}

static void *place_of(const reading *range, uint64_t done)
{
    return (char *)range->out + done * range->record_bytes;
}

/* Witnesses */

static zk_status read_values(reading *range, uint64_t done, uint64_t count, zk_error *err)
{
    return zk_wtns_read_view(place_of(range, done), *(const zk_wtns_view *)range->source, range->first + done,
                             count, err);
}

zk_status zk_groth16_read_witness(zk_scalar *out, zk_wtns_view witness, uint64_t first, uint64_t count,
                                  zk_threads *threads, zk_error *err)
{
    reading range = {read_values, &witness, .out = out, first, count, sizeof *out};
    return read_range(&range, threads, err);
}

static zk_status stage_values(reading *range, uint64_t done, uint64_t count, zk_error *err)
{
    zk_scalar block[LEAST_ITEM_BYTES / sizeof(zk_scalar)];
    zk_status status = ZK_OK;
    for (uint64_t at = done; at < done + count && status == ZK_OK; at += ZK_COUNT_OF(block)) {
        const uint64_t length = zk_min(ZK_COUNT_OF(block), done + count - at);
        status =
            zk_wtns_read_view(block, *(const zk_wtns_view *)range->source, range->first + at, length, err);
        if (status == ZK_OK) zk_copy_streaming(place_of(range, at), block, length * sizeof *block);
    }
    explicit_bzero(block, zk_min(sizeof block, count * sizeof *block));
    return status;
}

/* Items are as large as can be: under load, waking threads for a small witness costs more than it saves. */
zk_status zk_groth16_stage_witness(zk_scalar *out, zk_wtns_view witness, uint64_t first, uint64_t count,
                                   zk_threads *threads, zk_error *err)
{
    reading range = {
        stage_values, &witness, .out = out, first, count, sizeof *out, MOST_ITEM_BYTES / sizeof *out};
    return read_range(&range, threads, err);
}

/* Points */

static uint64_t point_bytes(const zk_groth16_key *key, zk_groth16_array array)
{
    return zk_groth16_point_bytes(zk_groth16_header_of(key)->curve, array);
}

static zk_status read_points(reading *range, uint64_t done, uint64_t count, zk_error *err)
{
    return zk_groth16_key_read_points(place_of(range, done), range->source, range->array, range->first + done,
                                      count, err);
}

zk_status zk_groth16_read_points(void *out, const zk_groth16_key *key, zk_groth16_array array, uint64_t first,
                                 uint64_t count, zk_threads *threads, zk_error *err)
{
    const uint64_t absent = array == ZK_GROTH16_C ? zk_groth16_header_of(key)->signals + 1 : 0;
    const uint64_t padding = zk_min(count, absent - zk_min(absent, first)), each = point_bytes(key, array);
    memset(out, 0, padding * each);
    reading range = {read_points,
                     key,
                     array,
                     (char *)out + padding * each,
                     zk_max(first, absent) - absent,
                     count - padding,
                     .record_bytes = each};
    return read_range(&range, threads, err);
}

static zk_status read_basis(reading *range, uint64_t done, uint64_t count, zk_error *err)
{
    return zk_gnark_key_read_basis(place_of(range, done), range->source, range->array, range->first + done,
                                   count, err);
}

zk_status zk_groth16_read_basis(void *out, const zk_groth16_key *key, size_t basis, uint64_t first,
                                uint64_t count, zk_threads *threads, zk_error *err)
{
    reading range = {read_basis,
                     key,
                     basis,
                     out,
                     first,
                     count,
                     .record_bytes = zk_g1_bytes(zk_groth16_header_of(key)->curve)};
    return read_range(&range, threads, err);
}

static zk_status check_points(reading *range, uint64_t done, uint64_t count, zk_error *err)
{
    return zk_groth16_key_check_on_curve(range->source, range->array, done, count, err);
}

zk_status zk_groth16_check_points(const zk_groth16_key *key, zk_groth16_array array, zk_threads *threads,
                                  zk_error *err)
{
    reading range = {check_points, key, array, .count = zk_groth16_key_point_count(key, array),
                     point_bytes(key, array)};
    return read_range(&range, threads, err);
}

/* Terms */

/* The order in which snarkjs writes them. */
static uint64_t rank_of(const zk_sparse_term *term)
{
    return (uint64_t)term->row << 32 | term->vector;
}

static int compare_terms(const void *a, const void *b)
{
    return (rank_of(a) > rank_of(b)) - (rank_of(a) < rank_of(b));
}

bool zk_groth16_term_follows(const zk_sparse_term *term, const zk_sparse_term *earlier)
{
    return rank_of(term) >= rank_of(earlier);
}

static bool are_in_order(const zk_sparse_term *terms, uint64_t count)
{
    for (uint64_t i = 1; i < count; i++)
        if (!zk_groth16_term_follows(&terms[i], &terms[i - 1])) return false;
    return true;
}

static zk_status read_terms(reading *range, uint64_t done, uint64_t count, zk_error *err)
{
    zk_status status =
        zk_groth16_key_read_terms(place_of(range, done), range->source, range->first + done, count, err);
    if (status == ZK_OK && !are_in_order(place_of(range, done), count)) range->is_out_of_order = true;
    return status;
}

zk_status zk_groth16_read_terms(zk_sparse_term *out, const zk_groth16_key *key, uint64_t first,
                                uint64_t count, zk_threads *threads, zk_error *err)
{
    reading range = {read_terms, key, .out = out, first, count, sizeof *out};
    zk_status status = read_range(&range, threads, err);
    if (status != ZK_OK) return status;
    for (uint64_t seam = range.share; seam < count; seam += range.share)
        if (!are_in_order(out + seam - 1, 2)) range.is_out_of_order = true;
    if (range.is_out_of_order) qsort(out, count, sizeof *out, compare_terms);
    return ZK_OK;
}
