/* Runs operations on the device under test and compares every byte of their buffers afterwards.
 *
 * Each operand has a buffer to itself, at a random offset and stride with junk all around, and an image of
 * that buffer on the host. A test writes its inputs into the images and calls zk_rig_send; runs its
 * operations; writes the expected outputs into the images; and calls zk_rig_check. */
#pragma once

#include "tests/conformance/inputs.h"
#include "tests/devices/devices.h"
#include "tests/support/test.h"

/* The device under test. Ends the executable as skipped if this machine cannot run it. */
const zk_test_device_kind *zk_rig_kind(void);

/* The group under test, whose scalar field is zk_ref_field(). Chosen before every test, and while a part adds
 * its tests. */
extern zk_group_id zk_rig_group;

void zk_rig_choose(zk_group_id group, zk_field_id field);

/* Backends write each algorithm once for all groups, so only this one gets every case at full size. */
#define ZK_RIG_MAIN_GROUP ZK_GROUP_BN254_G1

/* Open during every test. */
extern zk_test_device *zk_rig;

void zk_rig_open(unsigned thread_count);
void zk_rig_close(void);

/* The figure that suits the device's size. */
uint64_t zk_rig_pick(uint64_t small, uint64_t medium, uint64_t large);

/* A number of points, made smaller outside the main group and under sanitizers. */
uint64_t zk_rig_scaled(uint64_t count);

/* Whether to take one of a sweep of like cases: in the main group all, else every few. Slow devices and
 * sanitizers take fewer still. Which ones are taken changes with the seed. */
bool zk_rig_takes(uint64_t case_number);

/* Lengths on both sides of lane counts and block sizes, rising from 0. Past the last is UINT64_MAX. */
uint64_t zk_rig_length(size_t index);

/* Zeroed memory that lasts until the test ends. */
void *zk_rig_alloc(uint64_t count, size_t size);

typedef struct zk_operand {
    const char *name;
    zk_view view;
    uint64_t bytes; /* of one vector */
    uint8_t *image;
    void *wrapped_block;
    struct zk_operand *next;
} zk_operand;

zk_operand *zk_rig_operand(const char *name, uint64_t bytes, uint64_t batch);

/* One vector with stride 0, for any batch to share. */
zk_operand *zk_rig_shared_operand(const char *name, uint64_t bytes);

/* The same, of so many elements of the pattern. */
zk_operand *zk_rig_scalars(const char *name, uint64_t count, zk_scalar_pattern pattern);

/* A vector in the operand's image. */
void *zk_rig_vector(const zk_operand *operand, uint64_t index);

/* Gives every operand's buffer the contents of its image. */
void zk_rig_send(void);

/* Runs one operation to its end, on a new stream with exactly the scratch that it declares. */
void zk_rig_run(const zk_op *op);

/* Until NULL is given, zk_rig_run uses this stream, so that operations meet what earlier ones left. */
void zk_rig_use_stream(zk_stream *stream);

/* Makes an operand's image what its buffer now holds. */
void zk_rig_receive(zk_operand *operand);

/* The same for its first vector alone, whose contents are unspecified: what surrounds it is still checked. */
void zk_rig_accept(zk_operand *operand);

/* Fails the test, describing the case, unless every buffer equals its image. Then frees the operands. */
void zk_rig_check(const char *format, ...) ZK_PRINTF(1, 2);

/* The suite's parts. Each adds what suits a rig with so many threads. */
void zk_add_copy_tests(TCase *tcase, unsigned threads);
void zk_add_hash_tests(TCase *tcase, unsigned threads);
void zk_add_vector_tests(TCase *tcase, unsigned threads);
void zk_add_divide_tests(TCase *tcase, unsigned threads);
void zk_add_column_tests(TCase *tcase, unsigned threads);
void zk_add_program_tests(TCase *tcase, unsigned threads);
void zk_add_lookup_tests(TCase *tcase, unsigned threads);
void zk_add_sparse_tests(TCase *tcase, unsigned threads);
void zk_add_ntt_tests(TCase *tcase, unsigned threads);
void zk_add_msm_tests(TCase *tcase, unsigned threads);
void zk_add_sort_tests(TCase *tcase, unsigned threads);
void zk_add_goldilocks_tests(TCase *tcase, unsigned threads);
void zk_add_point_tests(TCase *tcase, unsigned threads);
void zk_add_resource_tests(TCase *tcase, unsigned threads);
void zk_add_misuse_tests(TCase *tcase, unsigned threads);
void zk_add_stream_tests(TCase *tcase, unsigned threads);
