#include "proofs/boojum/stage.h"

#include "runtime/pieces.h"

/* For each word, in the multiplies of runtime/cost.h. */
#define COST_OF_TRANSFORM 1.3
#define COST_OF_HASH 11
#define CARD_LATENCY 0.3e-3

typedef struct {
    const zk_boojum_commitment *commitment;
    unsigned shares;
} stage;

static zk_status run_share(void *context, uint64_t index, size_t device, zk_workspace *space, zk_error *err)
{
    const stage *it = context;
    const zk_boojum_commitment *whole = it->commitment;
    const zk_boojum_share share = {whole->shape, whole->memory, (unsigned)index, it->shares};
    const zk_status status = zk_boojum_share_run(&share, space, err);
    if (status == ZK_OK && whole->blocks_done)
        whole->blocks_done[device] +=
            zk_div_ceil(zk_boojum_shared_blocks(&whole->shape, &whole->memory) - index, it->shares);
    return status;
}

/* Every share repeats the inverse transforms, so a device should have only one. */
static unsigned count_shares(zk_executor *executor, const zk_boojum_commitment *whole)
{
    unsigned cards = 0;
    for (size_t i = 0; i < zk_executor_count(executor); i++)
        cards += !zk_device_describe(zk_executor_device(executor, i))->is_host &&
                 !zk_executor_status(executor, i).fault;
    return (unsigned)zk_clamp(cards, 1, zk_boojum_shared_blocks(&whole->shape, &whole->memory));
}

static zk_cost cost_of_share(const stage *it)
{
    const zk_boojum_shape *shape = &it->commitment->shape;
    const double words = (double)(shape->columns << shape->log_n);
    const zk_boojum_memory *memory = &it->commitment->memory;
    const double transforms = memory->columns ? 1 + (double)(1U << shape->log_extension) / it->shares : 0;
    const double hashes = memory->tree ? (double)(1U << shape->log_committed) / it->shares : 0;
    return (zk_cost){words * (transforms * COST_OF_TRANSFORM + hashes * COST_OF_HASH),
                     words * (memory->columns ? transforms : hashes) * sizeof(uint64_t), CARD_LATENCY};
}

zk_status zk_boojum_commit(zk_executor *executor, const zk_boojum_commitment *commitment, zk_error *err)
{
    zk_gl_digest *tree = commitment->memory.tree;
    stage it = {commitment, count_shares(executor, commitment)};
    const zk_pieces work = {
        .context = &it,
        .pieces = it.shares,
        .ops.kinds = (commitment->memory.columns ? ZK_OP_BIT(ZK_OP_GL_NTT) : 0) |
                     (tree ? ZK_OP_BIT(ZK_OP_ABSORB) | ZK_OP_BIT(ZK_OP_JOIN) : 0),
        .run = run_share,
        .repeatable = true,
        .cost = cost_of_share(&it),
        .may_use_cpu = commitment->may_use_cpu,
    };
    const zk_status status = zk_pieces_run(executor, &work, err);
    if (status == ZK_OK && tree) zk_boojum_join_blocks(tree, &commitment->shape);
    return status;
}
