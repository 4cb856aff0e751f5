#include "proofs/halo2/params.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "core/sys/source.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/points.h"

#define HEADER_BYTES sizeof(uint32_t)
#define POINTS_AN_ITEM 256

typedef struct {
    const char *name;
    size_t point_bytes, trailer_bytes;
    zk_halo2_point_reader *read_point;
} layout;

enum { ZKWASM, PROCESSED, RAW, LAYOUTS };

static const layout layouts[LAYOUTS] = {
    [ZKWASM] = {"zkWasm's", ZK_HALO2_COMPRESSED_BYTES, 68, zk_halo2_read_compressed},
    [PROCESSED] = {"the processed", ZK_HALO2_COMPRESSED_BYTES, 128, zk_halo2_read_compressed},
    [RAW] = {"the raw", sizeof(zk_bn254_g1_affine), 256, zk_halo2_read_raw},
};

typedef enum { G, G_LAGRANGE } point_set;

static const char *const set_names[] = {"g", "g_lagrange"};

typedef struct {
    zk_source source;
    const layout *layout;
    unsigned k;
} params_file;

/* The header */

static uint64_t length_in(const layout *it, unsigned k)
{
    return HEADER_BYTES + (2 * it->point_bytes << k) + it->trailer_bytes;
}

static const layout *layout_of(uint64_t length, unsigned k)
{
    for (const layout *it = layouts; it < layouts + LAYOUTS; it++)
        if (length_in(it, k) == length) return it;
    return NULL;
}

static zk_status refuse_length(uint64_t length, uint32_t k, zk_error *err)
{
    for (unsigned other = 0; other <= ZK_HALO2_MAX_LOG_EXTENDED; other++)
        if (layout_of(length, other))
            return zk_fail(err, ZK_E_INPUT,
                           "it is mislabelled: its header says k = %" PRIu32 ", but its %" PRIu64
                           " bytes are those of k = %u in %s layout",
                           k, length, other, layout_of(length, other)->name);
    if (k > ZK_HALO2_MAX_LOG_EXTENDED)
        return zk_fail(err, ZK_E_INPUT,
                       "it is not a halo2 params file: it starts with k = %" PRIu32 ", expected at most %d",
                       k, ZK_HALO2_MAX_LOG_EXTENDED);
    return zk_fail(err, ZK_E_INPUT,
                   "it is %s: it has %" PRIu64 " bytes, and k = %" PRIu32 " takes %" PRIu64
                   " in zkWasm's layout, %" PRIu64 " processed or %" PRIu64 " raw; get the file again",
                   length < length_in(&layouts[RAW], k) ? "cut short, or not a KZG params file" : "too long",
                   length, k, length_in(&layouts[ZKWASM], k), length_in(&layouts[PROCESSED], k),
                   length_in(&layouts[RAW], k));
}

static zk_status check_zkwasm_trailer(const zk_source *source, zk_error *err)
{
    uint32_t stated;
    zk_status status =
        zk_source_read(&stated, source, source->size - layouts[ZKWASM].trailer_bytes, sizeof stated, err);
    if (status != ZK_OK || stated == ZK_HALO2_COMPRESSED_G2_BYTES) return status;
    return zk_fail(err, ZK_E_INPUT,
                   "it is damaged or cut short: it has the length of zkWasm's layout, but gives its G2 point "
                   "%" PRIu32 " bytes, expected %d",
                   stated, ZK_HALO2_COMPRESSED_G2_BYTES);
}

static zk_status read_header(params_file *file, zk_error *err)
{
    if (file->source.is_stream)
        return zk_fail(err, ZK_E_INPUT, "it is not a regular file, and only its length can tell its layout");
    uint32_t k;
    zk_status status = zk_source_read(&k, &file->source, 0, sizeof k, err);
    if (status != ZK_OK) return status;
    file->k = k;
    file->layout = k <= ZK_HALO2_MAX_LOG_EXTENDED ? layout_of(file->source.size, k) : NULL;
    if (!file->layout) return refuse_length(file->source.size, k, err);
    return file->layout == &layouts[ZKWASM] ? check_zkwasm_trailer(&file->source, err) : ZK_OK;
}

/* The points */

/* Needs count <= POINTS_AN_ITEM. */
static zk_status read_points(zk_bn254_g1_affine *out, const params_file *file, point_set set, uint64_t first,
                             size_t count, zk_error *err)
{
    uint8_t bytes[POINTS_AN_ITEM * sizeof *out];
    const size_t point_bytes = file->layout->point_bytes;
    const uint64_t offset = HEADER_BYTES + (((uint64_t)set << file->k) + first) * point_bytes;
    zk_status status = zk_source_read(bytes, &file->source, offset, count * point_bytes, err);
    for (size_t i = 0; i < count && status == ZK_OK; i++) {
        const char *fault = file->layout->read_point(&out[i], bytes + i * point_bytes);
        if (fault)
            status = zk_fail(err, ZK_E_INPUT,
                             "it is damaged or not over BN254: %s[%" PRIu64 "], at byte %" PRIu64
                             " of %s layout, %s",
                             set_names[set], first + i, offset + i * point_bytes, file->layout->name, fault);
    }
    return status;
}

typedef struct {
    const params_file *file;
    point_set set;
    zk_bn254_g1_affine *points;

    pthread_mutex_t lock; /* for the rest */
    zk_bn254_g1 sum;
    _Atomic uint64_t first_bad_item;
    zk_error fault;
} set_reading;

static void read_item(void *context, uint64_t item, unsigned runner)
{
    (void)runner;
    set_reading *reading = context;
    if (item > reading->first_bad_item) return;
    const uint64_t first = item * POINTS_AN_ITEM;
    const size_t count = zk_min(POINTS_AN_ITEM, (UINT64_C(1) << reading->file->k) - first);
    zk_bn254_g1_affine *points = reading->points + first;
    zk_error fault;
    zk_status status = read_points(points, reading->file, reading->set, first, count, &fault);
    zk_bn254_g1 sum = zk_bn254_g1_infinity();
    for (size_t i = 0; i < count && status == ZK_OK; i++) sum = zk_bn254_g1_add_affine(sum, points[i]);

    pthread_mutex_lock(&reading->lock);
    reading->sum = zk_bn254_g1_add(reading->sum, sum);
    if (status != ZK_OK && item < reading->first_bad_item) {
        reading->first_bad_item = item;
        reading->fault = fault;
    }
    pthread_mutex_unlock(&reading->lock);
}

/* A changed bit leaves a compressed point on the curve half of the time, but it shows in the sum. The
 * Lagrange polynomials add up to 1, and the powers of x to n times the first of them. */
static zk_status check_sum(const params_file *file, point_set set, zk_bn254_g1 sum, zk_error *err)
{
    zk_bn254_g1_affine first_of_other;
    zk_status status = read_points(&first_of_other, file, set == G ? G_LAGRANGE : G, 0, 1, err);
    if (status != ZK_OK) return status;
    const uint64_t factor = set == G ? UINT64_C(1) << file->k : 1;
    zk_bn254_g1 expected = zk_bn254_g1_mul(first_of_other, &factor, 1);
    if (zk_bn254_g1_is_infinity(zk_bn254_g1_add(sum, zk_bn254_g1_neg(expected)))) return ZK_OK;
    return zk_fail(err, ZK_E_INPUT,
                   "it is damaged, or g and g_lagrange are not of one setup: the points of %s do not add up "
                   "to %s; get the file again",
                   set_names[set], set == G ? "n * g_lagrange[0]" : "g[0]");
}

static zk_status read_set(zk_bn254_g1_affine *out, const params_file *file, point_set set,
                          zk_threads *threads, zk_error *err)
{
    if (!out) return ZK_OK;
    set_reading reading = {file, set, out, PTHREAD_MUTEX_INITIALIZER, .first_bad_item = UINT64_MAX};
    zk_threads_enter(threads);
    zk_parallel_for(threads, zk_div_ceil(UINT64_C(1) << file->k, POINTS_AN_ITEM), read_item, &reading);
    zk_threads_leave(threads);
    if (reading.fault.status == ZK_OK) return check_sum(file, set, reading.sum, err);
    return zk_fail(err, reading.fault.status, "%s", reading.fault.message);
}

static zk_status finish(params_file *file, zk_status status, zk_error *err)
{
    if (status != ZK_OK) zk_error_context(err, "%s", file->source.name);
    zk_source_close(&file->source);
    return status;
}

zk_status zk_halo2_params_k(unsigned *k, const char *path, zk_error *err)
{
    params_file file;
    zk_status status = zk_source_open(&file.source, path, err);
    if (status != ZK_OK) return status;
    status = read_header(&file, err);
    if (status == ZK_OK) *k = file.k;
    return finish(&file, status, err);
}

zk_status zk_halo2_params_read(zk_bn254_g1_affine *g_or_null, zk_bn254_g1_affine *g_lagrange_or_null,
                               unsigned k, const char *path, zk_threads *threads, zk_error *err)
{
    params_file file;
    zk_status status = zk_source_open(&file.source, path, err);
    if (status != ZK_OK) return status;
    status = read_header(&file, err);
    if (status == ZK_OK && file.k != k)
        status = zk_fail(err, ZK_E_INPUT, "it holds the params for k = %u, expected k = %u", file.k, k);
    if (status == ZK_OK) status = read_set(g_or_null, &file, G, threads, err);
    if (status == ZK_OK) status = read_set(g_lagrange_or_null, &file, G_LAGRANGE, threads, err);
    return finish(&file, status, err);
}

zk_status zk_halo2_params_read_zkwasm_setup(zk_bn254_g1_affine *g1, zk_bn254_g2_affine *s_g2,
                                            const char *path, zk_error *err)
{
    params_file file;
    zk_status status = zk_source_open(&file.source, path, err);
    if (status != ZK_OK) return status;
    status = read_header(&file, err);
    if (status == ZK_OK && file.layout != &layouts[ZKWASM])
        status = zk_fail(err, ZK_E_INPUT, "it is in one of halo2's own layouts, expected zkWasm's");
    if (status == ZK_OK) status = read_points(g1, &file, G, 0, 1, err);
    uint8_t bytes[ZK_HALO2_COMPRESSED_G2_BYTES];
    if (status == ZK_OK)
        status = zk_source_read(bytes, &file.source, file.source.size - sizeof bytes, sizeof bytes, err);
    const char *fault = status == ZK_OK ? zk_halo2_read_compressed_g2(s_g2, bytes) : NULL;
    if (fault) status = zk_fail(err, ZK_E_INPUT, "it is damaged: s * G2 %s; get the file again", fault);
    return finish(&file, status, err);
}
