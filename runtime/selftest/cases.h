/* The self-tests, and the harness that most of them share. The libraries link some of them, so none may
 * need OpenSSL. */
#pragma once

#include "runtime/plan.h"

#define ZK_SELFTEST_WATCHDOG_SECONDS 60

/* A test of operations works in one block of memory. It writes its inputs to `host`, lists its operations
 * over views of the device's copy, runs them, and finds their outputs in `host`. */
typedef struct {
    zk_device *device;
    unsigned variant; /* the field or the group under test */
    double patience;  /* seconds that the device may take */

    void *host; /* ZK_PROBE_BYTES, at first zero */
    zk_op_list list;
    zk_bases *bases[ZK_MAX_MSM_RANGES]; /* freed with the probe */

    zk_buffer *on_host, *on_device;
    zk_stream *stream;
} zk_probe;

#define ZK_PROBE_BYTES (512 << 10)

typedef zk_status zk_probe_case(zk_probe *probe, zk_error *err);

/* Runs a case, in memory that is charged to the device's budgets and freed afterwards.
 * Needs:  the probe's first three fields set, and the rest zero.
 * Fails:  ZK_E_DEVICE for a wrong answer. After ZK_E_TIMEOUT the device is still using the memory, which
 *         stays in the probe. */
zk_status zk_probe_test(zk_probe *probe, zk_probe_case *test, zk_error *err);

/* Waits for the device as zk_stream_free does, and leaves the probe all zero. */
void zk_probe_free(zk_probe *probe);

/* The device's copy of a place in `host`. */
zk_view zk_probe_view(const zk_probe *probe, const void *place, uint64_t stride);

/* Copies the first `bytes` up, runs the list and copies them down. Once for each probe. */
zk_status zk_probe_run(zk_probe *probe, uint64_t bytes, zk_error *err);

/* Fails:  ZK_E_DEVICE, naming `what` and its number, if the two differ. */
zk_status zk_selftest_expect(const void *found, const void *expected, size_t bytes, const char *what,
                             uint64_t number, zk_error *err);

/* scalars.c: `variant` is a field. */
zk_status zk_selftest_copy(zk_probe *probe, zk_error *err);
zk_status zk_selftest_vector(zk_probe *probe, zk_error *err);
zk_status zk_selftest_divide(zk_probe *probe, zk_error *err);
zk_status zk_selftest_sparse(zk_probe *probe, zk_error *err);
zk_status zk_selftest_ntt(zk_probe *probe, zk_error *err);

/* columns.c: `variant` is a field. */
zk_status zk_selftest_columns(zk_probe *probe, zk_error *err);
zk_status zk_selftest_lookups(zk_probe *probe, zk_error *err);

/* points.c: `variant` is a group. */
zk_status zk_selftest_msm(zk_probe *probe, zk_error *err);
zk_status zk_selftest_msm_table(zk_probe *probe, zk_error *err);
zk_status zk_selftest_point_scale(zk_probe *probe, zk_error *err);
zk_status zk_selftest_point_ntt(zk_probe *probe, zk_error *err);

/* points.c: `variant` is a field, all of whose groups are summed in one call. */
zk_status zk_selftest_msm_witness(zk_probe *probe, zk_error *err);

/* goldilocks.c */
zk_status zk_selftest_gl_ntt(zk_probe *probe, zk_error *err);
zk_status zk_selftest_poseidon2(zk_probe *probe, zk_error *err);

/* hash.c: `variant` is a field. */
zk_status zk_selftest_hash(zk_probe *probe, zk_error *err);

/* Element `index` of what ZK_OP_HASH gives for the seed. */
zk_scalar zk_selftest_hash_element(const zk_modulus *field, const uint8_t seed[ZK_SEED_BYTES],
                                   uint32_t index);
