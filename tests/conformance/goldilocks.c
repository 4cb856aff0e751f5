/* ZK_OP_GL_NTT, ZK_OP_ABSORB and ZK_OP_JOIN. The transform's reference is the compiler's 128-bit division.
 * That of the hashes is core/hash/poseidon2.c, which tests/boojum holds to the boojum crate. */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

#define MODULUS UINT64_C(0xffffffff00000001)
#define ROOT_OF_ORDER_2_32 UINT64_C(0x185629dcda58878c)

static uint64_t product(uint64_t a, uint64_t b)
{
    return (uint64_t)((unsigned __int128)a * b % MODULUS);
}

static uint64_t sum(uint64_t a, uint64_t b)
{
    return (uint64_t)(((unsigned __int128)a + b) % MODULUS);
}

/* Random words reach the rare carries once in 2^32, so most are made of halves that are near 0 or 2^32, or
 * are near a power of two. */
static uint64_t awkward_word(void)
{
    const uint64_t small = zk_test_random_below(5) - 2, other = zk_test_random_below(5) - 2;
    switch (zk_test_random_below(4)) {
    case 0:
        return (small << 32) + other;
    case 1:
        return (UINT64_C(1) << zk_test_random_below(64)) + other;
    case 2:
        return MODULUS - (UINT64_C(1) << zk_test_random_below(64));
    default:
        return zk_test_random();
    }
}

static zk_operand *words_operand(const char *name, uint64_t count, uint64_t batch, bool shared)
{
    const uint64_t bytes = count * sizeof(uint64_t);
    zk_operand *operand = shared ? zk_rig_shared_operand(name, bytes) : zk_rig_operand(name, bytes, batch);
    for (uint64_t vector = 0; vector < batch; vector++) {
        uint64_t *words = zk_rig_vector(operand, vector);
        for (uint64_t i = 0; i < count; i++) words[i] = awkward_word();
    }
    return operand;
}

/* Gentleman and Sande's transform, in place, to bit-reversed order. */
static void reference_transform(uint64_t *words, uint64_t n, uint64_t root)
{
    if (n == 1) return;
    uint64_t twiddle = 1;
    for (uint64_t i = 0; i < n / 2; i++, twiddle = product(twiddle, root)) {
        const uint64_t a = words[i], b = words[i + n / 2];
        words[i] = sum(a, b);
        words[i + n / 2] = product(sum(a, MODULUS - b), twiddle);
    }
    reference_transform(words, n / 2, product(root, root));
    reference_transform(words + n / 2, n / 2, product(root, root));
}

enum { INVERSE = 1, NATURAL = 2, SHIFTED = 4, SCALED = 8, IN_PLACE = 16, FORMS = 32, SHARED_INPUT = 32 };

static void check_transform(unsigned log_n, uint64_t batch, unsigned form)
{
    const uint64_t n = UINT64_C(1) << log_n;
    zk_operand *in = words_operand("in", n, batch, form & SHARED_INPUT);
    zk_operand *out = form & IN_PLACE ? in : zk_rig_operand("out", n * sizeof(uint64_t), batch);
    const zk_gl_ntt_op op = {
        .out = out->view,
        .in = in->view,
        .log_n = log_n,
        .batch = batch,
        .inverse_root = form & INVERSE,
        .scale = form & SCALED ? awkward_word() : 1,
        .shift = form & SHIFTED ? awkward_word() : 1,
        .output_order = form & NATURAL ? ZK_ORDER_NATURAL : ZK_ORDER_BIT_REVERSED,
    };
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_GL_NTT, .gl_ntt = op});

    uint64_t root = ROOT_OF_ORDER_2_32, *values = zk_rig_alloc(n, sizeof *values);
    for (unsigned i = log_n; i < 32; i++) root = product(root, root);
    for (uint64_t vector = 0; vector < batch; vector++) {
        const uint64_t *coefficients = zk_rig_vector(in, vector);
        uint64_t factor = op.scale, *expected = zk_rig_vector(out, vector);
        for (uint64_t j = 0; j < n; j++, factor = product(factor, op.shift))
            values[j] = product(coefficients[j], factor);
        reference_transform(values, n, root);
        for (uint64_t k = 0; k < n; k++)
            expected[zk_position_of(k, log_n, op.output_order)] =
                values[zk_position_of(op.inverse_root ? (n - k) % n : k, log_n, ZK_ORDER_BIT_REVERSED)];
    }
    zk_rig_check("%" PRIu64 " Goldilocks transforms of 2^%u in form %u", batch, log_n, form);
}

START_TEST(small_transforms_in_every_form)
{
    for (unsigned log_n = 0; log_n <= zk_rig_pick(4, 9, 11); log_n++)
        for (unsigned form = 0; form < FORMS; form++)
            if (zk_rig_takes(log_n + form)) check_transform(log_n, 1 + form % 3, form);
}
END_TEST

/* Between them, the two forms take both sides of every choice. */
START_TEST(transforms_of_every_size)
{
    for (unsigned log_n = 5; log_n <= zk_rig_pick(17, 17, 19); log_n++) {
        const unsigned form = (unsigned)zk_test_random_below(FORMS);
        check_transform(log_n, 1, form);
        if (log_n <= zk_rig_pick(13, 16, 19)) check_transform(log_n, 1, FORMS - 1 - form);
    }
}
END_TEST

/* The least size that takes three passes on a GPU. */
START_TEST(a_large_transform)
{
    check_transform(21, 1, SCALED);
}
END_TEST

/* A stream may keep twiddles. Each of these differs from the one before in one thing. */
START_TEST(one_stream_takes_many_transforms)
{
    zk_error err;
    zk_stream *stream;
    ZK_ASSERT_OK(zk_stream_new(&stream, zk_rig->device, 1 << 16, &err));
    zk_rig_use_stream(stream);
    static const unsigned forms[] = {0, INVERSE, INVERSE | SHIFTED, INVERSE | SCALED, NATURAL};
    for (unsigned log_n = 9; log_n <= 10; log_n++)
        for (size_t i = 0; i < ZK_COUNT_OF(forms); i++) check_transform(log_n, 1, forms[i]);
    zk_rig_use_stream(NULL);
    zk_stream_free(stream);
}
END_TEST

START_TEST(batches_of_transforms)
{
    check_transform(3, 0, NATURAL);
    check_transform(5, 131, NATURAL | SHIFTED);
    check_transform(7, 3, SHARED_INPUT | SCALED);
    check_transform(10, 5, INVERSE | SHIFTED);
    check_transform(11, 3, IN_PLACE);
    check_transform(12, 2, SHARED_INPUT);
    check_transform(13, 3, NATURAL | IN_PLACE);
    if (zk_rig_kind()->size == ZK_TEST_LARGE) check_transform(14, 65, INVERSE);
}
END_TEST

static void check_sponges(uint64_t rows, unsigned column_count)
{
    zk_operand *sponges = zk_rig_operand("sponges", rows * sizeof(zk_gl_digest), 1);
    zk_operand *columns[3 * ZK_POSEIDON2_RATE];
    for (unsigned i = 0; i < column_count; i++) columns[i] = words_operand("a column", rows, 1, false);
    zk_rig_send();
    for (unsigned first = 0; first < column_count; first += ZK_POSEIDON2_RATE) {
        const unsigned count = (unsigned)zk_min(ZK_POSEIDON2_RATE, column_count - first);
        zk_absorb_op op = {sponges->view, {{0}}, count, rows, first == 0, first + count == column_count};
        for (unsigned i = 0; i < count; i++) op.columns[i] = columns[first + i]->view;
        zk_rig_run(&(zk_op){ZK_OP_ABSORB, .absorb = op});
    }
    zk_gl_digest *expected = zk_rig_vector(sponges, 0);
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t words[ZK_COUNT_OF(columns)];
        for (unsigned i = 0; i < column_count; i++)
            words[i] = ((uint64_t *)zk_rig_vector(columns[i], 0))[row];
        expected[row] = zk_poseidon2_hash(words, column_count);
    }
    zk_rig_check("hashing %" PRIu64 " rows of %u columns", rows, column_count);
}

START_TEST(sponges)
{
    for (unsigned columns = 1; columns <= 2 * ZK_POSEIDON2_RATE + 1; columns++)
        check_sponges(columns * 2 - 2, columns);
    check_sponges(zk_rig_pick(1025, 2049, 8193), 9);
}
END_TEST

static void check_join(uint64_t count, uint64_t batch)
{
    zk_operand *parents = zk_rig_operand("parents", count * sizeof(zk_gl_digest), batch);
    zk_operand *children = words_operand("children", count * 2 * ZK_POSEIDON2_DIGEST, batch, false);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_JOIN, .join = {parents->view, children->view, count, batch}});
    for (uint64_t vector = 0; vector < batch; vector++) {
        const zk_gl_digest *pairs = zk_rig_vector(children, vector);
        zk_gl_digest *expected = zk_rig_vector(parents, vector);
        for (uint64_t i = 0; i < count; i++) expected[i] = zk_poseidon2_join(pairs[2 * i], pairs[2 * i + 1]);
    }
    zk_rig_check("joining %" PRIu64 " layers of %" PRIu64 " pairs", batch, count);
}

START_TEST(layers)
{
    check_join(0, 2);
    check_join(2, 0);
    check_join(1, 1);
    check_join(33, 3);
    check_join(1027, 2);
}
END_TEST

void zk_add_goldilocks_tests(TCase *tcase, unsigned threads)
{
    if (threads == 2) {
        if (!zk_rig_kind()->is_host && zk_rig_kind()->size != ZK_TEST_MEDIUM)
            tcase_add_test(tcase, a_large_transform);
        return;
    }
    if (threads == 1) {
        tcase_add_test(tcase, small_transforms_in_every_form);
        tcase_add_test(tcase, one_stream_takes_many_transforms);
    }
    tcase_add_test(tcase, transforms_of_every_size);
    tcase_add_test(tcase, batches_of_transforms);
    tcase_add_test(tcase, sponges);
    tcase_add_test(tcase, layers);
}
