/* Kernels from nvcc against OpenSSL and the host's compiler, the counters, and the cache. */
#include "tests/gpusim/tests/kernels.h"
#include "tests/gpusim/tests/rig.h"

#include <glob.h>
#include <openssl/bn.h>
#include <sys/wait.h>
#include <unistd.h>

static BIGNUM *number_from(BN_CTX *context, const void *limbs)
{
    return BN_lebin2bn(limbs, sizeof(element), BN_CTX_get(context));
}

static void check_chain(const element pair[2], const element *found, unsigned rounds)
{
    BN_CTX *context = BN_CTX_new();
    BN_CTX_start(context);
    BN_MONT_CTX *montgomery = BN_MONT_CTX_new();
    BIGNUM *p = number_from(context, modulus), *result = number_from(context, found);
    BIGNUM *values[2] = {number_from(context, &pair[0]), number_from(context, &pair[1])};
    ck_assert(BN_MONT_CTX_set(montgomery, p, context) && BN_nnmod(result, result, p, context));
    for (unsigned i = 0; i < rounds * CHAIN_LENGTH; i++)
        ck_assert(BN_mod_mul_montgomery(values[i % 2], values[0], values[1], montgomery, context));
    ck_assert_int_eq(BN_cmp(result, values[1]), 0);
    BN_MONT_CTX_free(montgomery);
    BN_CTX_end(context);
    BN_CTX_free(context);
}

START_TEST(field_arithmetic_matches_openssl_and_is_counted)
{
    enum { THREADS = 64, PER_ROUND = CHAIN_LENGTH * 288 };
    element pairs[2 * THREADS], found[2 * THREADS];
    zk_test_random_bytes(pairs, sizeof pairs);
    for (size_t i = 0; i < 2 * THREADS; i++) pairs[i].limbs[LIMBS - 1] &= 0xffffff;
    unsigned rounds[2] = {3, 1};
    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(pairs, sizeof pairs);
    RIG_OK(zk_rig_run(zk_rig_kernel("multiply_chain"), 2, 32, 0, (void *[]){&data, &rounds[0], &rounds[1]}));
    zk_rig_download(found, data, sizeof found);
    for (size_t i = 0; i < THREADS; i++) check_chain(&pairs[2 * i], &found[2 * i + 1], rounds[i % 2]);

    uint64_t for_addresses = zk_rig_counter("longest_thread") - 3 * PER_ROUND;
    ck_assert_uint_le(for_addresses, 2);
    ck_assert_uint_eq(zk_gpusim_counter("multiplies", 0, "*chain"),
                      THREADS * (2 * PER_ROUND + for_addresses));
    ck_assert_uint_eq(zk_rig_counter("warp_multiplies"), THREADS * (3 * PER_ROUND + for_addresses));
    ck_assert_uint_eq(zk_gpusim_counter("multiplies", 0, "other"), 0);
    ck_assert_uint_eq(zk_rig_counter("bytes_read"), sizeof pairs);
    ck_assert_uint_eq(zk_rig_counter("bytes_written"), sizeof pairs / 2);
    ck_assert_uint_eq(zk_rig_counter("bytes_to_device"), sizeof pairs);
    ck_assert_uint_eq(zk_rig_counter("bytes_to_host"), sizeof pairs);
    zk_gpusim_reset_counters();
    ck_assert_uint_eq(zk_rig_counter("multiplies"), 0);
}

START_TEST(a_product_counts_once_however_it_is_written)
{
    zk_rig_open(0);
    RIG_OK(zk_rig_run_ptx("mul.wide.u32 A, tid, tid; mul.lo.u32 a, tid, tid; mul.hi.u32 b, tid, tid;"
                          "mul.hi.u64 A, A, A; setp.eq.u32 p, tid, 0; @p mad.hi.u32 d, a, a, b; exit;",
                          2, NULL));
    ck_assert_uint_eq(zk_rig_counter("multiplies"), 7 + 6);
}

START_TEST(ordinary_code_matches_the_host)
{
    uint64_t words[200], found[200];
    recipe with;
    zk_test_random_bytes(words, sizeof words);
    zk_test_random_bytes(&with, sizeof with);
    with.rounds = 300;
    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(words, sizeof words);
    RIG_OK(zk_rig_run(zk_rig_kernel("scramble_all"), 4, 50, 0, (void *[]){"", &with, &data}));
    zk_rig_download(found, data, sizeof found);
    for (size_t i = 0; i < ZK_COUNT_OF(words); i++)
        ck_assert_uint_eq(found[i], scramble(words[i], &words[i], &with));
}

static bool scan_is_right(const char *kernel)
{
    enum { BLOCKS = 4, THREADS = 128 };
    uint32_t values[BLOCKS * THREADS], found[BLOCKS * THREADS];
    zk_test_random_bytes(values, sizeof values);
    CUdeviceptr data = zk_rig_upload(values, sizeof values);
    RIG_OK(zk_rig_run(zk_rig_kernel(kernel), BLOCKS, THREADS, THREADS / 32 * 4, (void *[]){&data}));
    zk_rig_download(found, data, sizeof found);
    for (size_t i = 0; i < ZK_COUNT_OF(values); i++) values[i] += i % THREADS ? values[i - 1] : 0;
    return memcmp(values, found, sizeof found) == 0;
}

START_TEST(a_missing_barrier_is_caught)
{
    zk_rig_open(0);
    for (int i = 0; i < 10; i++) {
        ck_assert(scan_is_right("scan_blocks"));
        ck_assert(!scan_is_right("scan_without_barrier"));
    }
}

START_TEST(atomics_and_module_variables_work)
{
    uint8_t bytes[4 * 1001];
    uint64_t expected[256] = {0}, found[256];
    zk_test_random_bytes(bytes, sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++) expected[bytes[i]]++;
    zk_rig_open(0);
    CUmodule module = NULL;
    CUfunction kernel = NULL;
    CUdeviceptr data = zk_rig_upload(bytes, sizeof bytes), variable = 0;
    unsigned count = sizeof bytes / 4, blocks_left = 0;
    RIG_OK(cuModuleLoadData(&module, zk_rig_fatbin()));
    RIG_OK(cuModuleGetFunction(&kernel, module, "count_bytes"));
    RIG_OK(zk_rig_run(kernel, 3, 128, 0, (void *[]){&data, &count}));
    RIG_OK(cuModuleGetGlobal(&variable, NULL, module, "byte_counts"));
    zk_rig_download(found, variable, sizeof found);
    ck_assert_mem_eq(found, expected, sizeof found);
    RIG_OK(cuModuleGetGlobal(&variable, NULL, module, "blocks_left"));
    zk_rig_download(&blocks_left, variable, sizeof blocks_left);
    ck_assert_uint_eq(blocks_left, 997);
}

START_TEST(addresses_reach_past_four_gigabytes)
{
    uint64_t vector[2] = {1, 2}, found[2], to = (UINT64_C(5) << 30) / sizeof vector, from = 0;
    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(NULL, (to + 1) * sizeof vector);
    RIG_OK(cuMemcpyHtoDAsync(data, vector, sizeof vector, zk_rig_stream));
    zk_rig_download(found, data + to * sizeof vector, sizeof found);
    ck_assert(found[0] != 0 && found[1] != found[0]);
    RIG_OK(zk_rig_run(zk_rig_kernel("copy_far"), 1, 1, 0, (void *[]){&data, &to, &from}));
    zk_rig_download(found, data + to * sizeof vector, sizeof found);
    ck_assert(found[0] == vector[0] && found[1] == vector[1]);
    RIG_OK(cuMemFree(data));
}

enum { TURN_BLOCKS = 2 * 3 * 4, TURN_THREADS = 4 * 3 * 2, TURNS = TURN_BLOCKS * TURN_THREADS };

static void take_turns(uint32_t turns[TURNS])
{
    zk_rig_open(0);
    CUdeviceptr data = zk_rig_upload(NULL, TURNS * sizeof *turns), next = zk_rig_upload(&(uint32_t){0}, 4);
    RIG_OK(cuLaunchKernel(zk_rig_kernel("take_turns"), 2, 3, 4, 4, 3, 2, 0, zk_rig_stream,
                          (void *[]){&data, &next}, NULL));
    zk_rig_download(turns, data, TURNS * sizeof *turns);
}

/* Starts a process that takes turns under a seed, and gives the pipe that they come through. */
static int start_turns(const char *seed)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        uint32_t turns[TURNS];
        setenv("GPUSIM_SEED", seed, true);
        take_turns(turns);
        _exit(write(ends[1], turns, sizeof turns) != sizeof turns);
    }
    close(ends[1]);
    return ends[0];
}

static void finish_turns(uint32_t turns[TURNS], int from)
{
    ck_assert_int_eq(read(from, turns, TURNS * sizeof *turns), TURNS * sizeof *turns);
    close(from);
    wait(NULL);
}

START_TEST(order_is_random_and_follows_the_seed)
{
    uint32_t turns[3][TURNS];
    for (int i = 0; i < 3; i++) finish_turns(turns[i], start_turns(i < 2 ? "7" : "8"));
    ck_assert_mem_eq(turns[0], turns[1], sizeof turns[0]);
    ck_assert_mem_ne(turns[0], turns[2], sizeof turns[0]);
    bool seen[TURNS] = {false};
    unsigned threads_in_order = 0, blocks_in_order = 0;
    for (size_t i = 0; i < TURNS; i++) {
        ck_assert(turns[0][i] < TURNS && !seen[turns[0][i]]);
        seen[turns[0][i]] = true;
        threads_in_order += turns[0][i] % TURN_THREADS == i % TURN_THREADS;
        blocks_in_order += turns[0][i] / TURN_THREADS == i / TURN_THREADS;
    }
    ck_assert_uint_lt(threads_in_order, TURNS / 4);
    ck_assert_uint_lt(blocks_in_order, TURNS);
}

START_TEST(processes_share_one_compilation)
{
    const char *folder = zk_test_temp_dir();
    const char *script = zk_test_write_text(folder, "compiler", "printf x >> \"$0.log\"; exec cc \"$@\"\n");
    char compiler[4096];
    stpcpy(stpcpy(compiler, "sh "), script);
    setenv("GPUSIM_COMPILER", compiler, true);
    setenv("GPUSIM_CACHE", zk_test_path(folder, "new/cache"), true);
    int pipes[4];
    uint32_t turns[TURNS];
    for (size_t i = 0; i < ZK_COUNT_OF(pipes); i++) pipes[i] = start_turns("1");
    for (size_t i = 0; i < ZK_COUNT_OF(pipes); i++) finish_turns(turns, pipes[i]);
    ck_assert_str_eq(zk_rig_read_file(zk_test_path(folder, "compiler.log")), "x");

    glob_t entries;
    ck_assert_int_eq(glob(zk_test_path(folder, "new/cache/*.so"), 0, NULL, &entries), 0);
    ck_assert_int_eq(truncate(entries.gl_pathv[0], 0), 0);
    globfree(&entries);
    finish_turns(turns, start_turns("1"));
    ck_assert_str_eq(zk_rig_read_file(zk_test_path(folder, "compiler.log")), "xx");
}

Suite *zk_test_suite(void)
{
    return zk_rig_suite(
        "kernels",
        (const TTest *[]){field_arithmetic_matches_openssl_and_is_counted,
                          a_product_counts_once_however_it_is_written, ordinary_code_matches_the_host,
                          a_missing_barrier_is_caught, atomics_and_module_variables_work,
                          addresses_reach_past_four_gigabytes, order_is_random_and_follows_the_seed,
                          processes_share_one_compilation, NULL});
}
