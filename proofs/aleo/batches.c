#include "proofs/aleo/batches.h"

#define FIELD ZK_FIELD_BLS377_FR
#define SCALAR_BYTES sizeof(zk_bls377_fr)
#define POINT_BYTES sizeof(zk_bls377_g1_affine)

zk_aleo_mailbox zk_aleo_mailbox_for(const zk_plan *plan)
{
    zk_aleo_mailbox at = {.epoch_seed = 0, .seeds = ZK_SEED_BYTES};
    at.opening_points = at.seeds + plan->max_batch * ZK_SEED_BYTES;
    at.values = at.opening_points + plan->max_batch * SCALAR_BYTES;
    at.results = at.values + plan->max_batch * SCALAR_BYTES;
    at.bytes = at.results + plan->max_batch * POINT_BYTES;
    return at;
}

uint64_t zk_aleo_batch_scalars(zk_aleo_batch_kind kind, uint32_t degree)
{
    static const unsigned lengths[ZK_ALEO_BATCH_KINDS] = {
        [ZK_ALEO_SHORTCUT] = 1, /* P */
        [ZK_ALEO_DIRECT] = 2,   /* P * E */
        [ZK_ALEO_OPENING] = 4,  /* P * E and its quotient */
    };
    return lengths[kind] * ((uint64_t)degree + 1);
}

static void list_upload(zk_op_list *list, const zk_aleo_lane *lane, uint64_t offset, uint64_t bytes)
{
    zk_op_list_copy(list, (zk_view){lane->mailbox, offset, 0}, (zk_view){lane->host_mailbox, offset, 0},
                    bytes);
}

static void list_coefficients(zk_op_list *list, zk_view out, zk_view seeds, uint32_t degree, uint64_t count)
{
    zk_hash_op hash = {.field = FIELD, .out = out, .seeds = seeds, .count = degree + 1, .batch = count};
    zk_op_list_add(list, (zk_op){ZK_OP_HASH, .hash = hash});
}

/* The transform onto a domain with room for the product of two polynomials of the degree. */
static zk_ntt_op domain_transform(zk_view data, uint32_t degree, uint64_t count)
{
    zk_ntt_op transform = zk_ntt_forward(FIELD, zk_bit_length(degree) + 1);
    transform.data = data;
    transform.batch = count;
    return transform;
}

/* Draws polynomials from their seeds, pads them with zeros and transforms them. */
static void list_values(zk_op_list *list, const zk_ntt_op *transform, zk_view seeds, uint32_t degree)
{
    uint64_t half = (degree + 1) * SCALAR_BYTES;
    zk_view padding = transform->data;
    padding.offset += half;
    list_coefficients(list, transform->data, seeds, degree, transform->batch);
    zk_op_list_add(list,
                   (zk_op){ZK_OP_ZERO, .zero = {.to = padding, .bytes = half, .batch = transform->batch}});
    zk_op_list_add(list, (zk_op){ZK_OP_NTT, .ntt = *transform});
}

void zk_aleo_list_epoch_values(zk_op_list *list, zk_buffer *values, zk_view seed, uint32_t degree,
                               zk_scalar scale)
{
    zk_ntt_op transform = domain_transform((zk_view){values, 0, 0}, degree, 1);
    transform.scale = scale;
    list_values(list, &transform, seed, degree);
}

void zk_aleo_list_epoch(zk_op_list *list, const zk_aleo_lane *lane, uint32_t degree)
{
    zk_view seed = {lane->mailbox, zk_aleo_mailbox_for(&lane->prover->plan).epoch_seed, 0};
    list_upload(list, lane, seed.offset, ZK_SEED_BYTES);
    zk_aleo_list_epoch_values(list, lane->epoch_values, seed, degree, zk_bls377_fr_one());
}

/* Leaves the coefficients of P * E in `out`. Both factors are bit-reversed, so nothing is permuted. */
static void list_product(zk_op_list *list, const zk_aleo_lane *lane, zk_view out, zk_view seeds,
                         uint32_t degree, uint64_t count)
{
    zk_ntt_op forward = domain_transform(out, degree, count);
    zk_vector_op multiply = {
        .field = FIELD,
        .kind = ZK_VECTOR_MUL,
        .out = out,
        .a = out,
        .b = {lane->epoch_values, 0, 0},
        .count = UINT64_C(1) << forward.log_n,
        .batch = count,
    };
    list_values(list, &forward, seeds, degree);
    zk_op_list_add(list, (zk_op){ZK_OP_VECTOR, .vector = multiply});
    zk_op_list_add(list, (zk_op){ZK_OP_NTT, .ntt = zk_ntt_inverse(&forward)});
}

/* Commits to `count` polynomials of `terms` coefficients, and brings the points down. */
static void list_commitments(zk_op_list *list, const zk_aleo_lane *lane, const zk_bases *bases,
                             zk_view polynomials, uint64_t terms, uint64_t count)
{
    zk_view out = {lane->mailbox, zk_aleo_mailbox_for(&lane->prover->plan).results, POINT_BYTES};
    zk_msm_op msm = {
        .scalars = polynomials,
        .batch = count,
        .range_count = 1,
        .ranges = {{.bases = bases, .count = terms, .out = out}},
    };
    zk_op_list_add(list, (zk_op){ZK_OP_MSM, .msm = msm});
    zk_op_list_copy(list, (zk_view){lane->host_mailbox, out.offset, 0}, out, count * POINT_BYTES);
}

/* Commits to (F(x) - F(z)) / (x - z) for each product F. The quotients go after the products. */
static void list_proofs(zk_op_list *list, const zk_aleo_lane *lane, zk_view products, uint64_t terms,
                        uint64_t count)
{
    zk_aleo_mailbox at = zk_aleo_mailbox_for(&lane->prover->plan);
    zk_divide_op divide = {
        .field = FIELD,
        .quotient = {products.buffer, count * products.stride, products.stride},
        .remainder = {lane->mailbox, at.values, SCALAR_BYTES},
        .polynomial = products,
        .point = {lane->mailbox, at.opening_points, SCALAR_BYTES},
        .count = terms,
        .batch = count,
    };
    list_upload(list, lane, at.opening_points, count * SCALAR_BYTES);
    zk_op_list_add(list, (zk_op){ZK_OP_DIVIDE, .divide = divide});
    list_commitments(list, lane, lane->prover->powers, divide.quotient, terms - 1, count);
}

void zk_aleo_list_batch(zk_op_list *list, const zk_aleo_lane *lane, zk_aleo_batch_kind kind, uint32_t degree,
                        uint64_t count)
{
    const zk_aleo_prover *prover = lane->prover;
    uint64_t terms = (uint64_t)degree + 1, product_terms = 2 * terms - 1;
    zk_view seeds = {lane->mailbox, zk_aleo_mailbox_for(&prover->plan).seeds, ZK_SEED_BYTES};
    list_upload(list, lane, seeds.offset, count * ZK_SEED_BYTES);

    if (kind == ZK_ALEO_SHORTCUT) {
        zk_view polynomials = {lane->polynomials, 0, terms * SCALAR_BYTES};
        list_coefficients(list, polynomials, seeds, degree, count);
        list_commitments(list, lane, prover->table, polynomials, terms, count);
        return;
    }
    zk_view products = {lane->polynomials, 0, 2 * terms * SCALAR_BYTES};
    list_product(list, lane, products, seeds, degree, count);
    if (kind == ZK_ALEO_DIRECT)
        list_commitments(list, lane, prover->powers, products, product_terms, count);
    else
        list_proofs(list, lane, products, product_terms, count);
}

void zk_aleo_list_bases(zk_op_list *list, const zk_aleo_prover *prover, zk_bases *bases, uint64_t first,
                        uint64_t count)
{
    zk_prepare_op prepare = {
        .bases = bases, .points = {prover->staging, 0, 0}, .first = first, .count = count};
    zk_op_list_copy(list, prepare.points, (zk_view){prover->host_staging, 0, 0}, count * POINT_BYTES);
    zk_op_list_add(list, (zk_op){ZK_OP_PREPARE, .prepare = prepare});
}
