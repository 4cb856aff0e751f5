/* ZK_OP_HASH */
#include <inttypes.h>
#include <string.h>

#include "tests/conformance/rig.h"

#define RANDOM_SEEDS (-1)

/* seed_byte fills the seeds. */
static void check_hash(uint64_t count, uint64_t batch, bool shared, int seed_byte)
{
    zk_operand *out = zk_rig_operand("out", count * sizeof(zk_scalar), batch);
    zk_operand *seeds = shared ? zk_rig_shared_operand("seeds", ZK_SEED_BYTES)
                               : zk_rig_operand("seeds", ZK_SEED_BYTES, batch);
    for (uint64_t vector = 0; vector < batch && seed_byte != RANDOM_SEEDS; vector++)
        memset(zk_rig_vector(seeds, vector), seed_byte, ZK_SEED_BYTES);
    zk_rig_send();
    zk_rig_run(&(zk_op){ZK_OP_HASH, .hash = {zk_ref_field(), out->view, seeds->view, count, batch}});
    for (uint64_t vector = 0; vector < batch; vector++) {
        zk_scalar *expected = zk_rig_vector(out, vector);
        for (uint32_t i = 0; i < count; i++) expected[i] = zk_ref_hash(zk_rig_vector(seeds, vector), i);
    }
    zk_rig_check("hashing %" PRIu64 " vectors of %" PRIu64, batch, count);
}

START_TEST(every_length)
{
    for (size_t i = 0; zk_rig_length(i) <= zk_rig_pick(4097, 8193, 8193); i++)
        if (zk_rig_takes(i)) check_hash(zk_rig_length(i), 1, false, RANDOM_SEEDS);
}
END_TEST

START_TEST(an_index_of_three_bytes)
{
    check_hash((1 << 16) + 9, 1, false, RANDOM_SEEDS);
}
END_TEST

START_TEST(batches)
{
    check_hash(9, 0, false, RANDOM_SEEDS);
    check_hash(0, 3, false, RANDOM_SEEDS);
    check_hash(1, 67, false, RANDOM_SEEDS);
    check_hash(13, 9, false, RANDOM_SEEDS);
    check_hash(13, 3, true, RANDOM_SEEDS);
    check_hash(2049, 3, false, RANDOM_SEEDS);
    check_hash(17, 2, false, 0x00);
    check_hash(17, 2, false, 0xff);
}
END_TEST

void zk_add_hash_tests(TCase *tcase, unsigned threads)
{
    tcase_add_test(tcase, every_length);
    tcase_add_test(tcase, batches);
    if (threads == 1 && zk_rig_group == ZK_RIG_MAIN_GROUP) tcase_add_test(tcase, an_index_of_three_bytes);
}
