#include "proofs/halo2/prover/plan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "core/sys/text.h"
#include "proofs/halo2/domain.h"
#include "proofs/halo2/fr.h"
#include "proofs/halo2/prover/prover.h"

#define FIELD ZK_FIELD_BN254_FR
#define MOST_SLICE_ROWS (1U << 22)
#define LEAN_SLICES 8
#define LEAST_SLOTS (ZK_HALO2_TEMPORARIES + 2) /* the two are for making what those are made of */
#define DEAD_COLUMNS_A_PASS 4                  /* a pass ends once it would free so many */
#define MOST_PASSES 256                        /* roughly; each is compiled apart */
#define SLOTS_A_WINDOW 8                       /* when columns slide, so that the pieces are long */
#define RING_SLOTS 4
#define MOST_RING_SLOT_BYTES (8 << 20)

/* Passes */

/* The constraints that need a term or a polynomial are from `first` to before `end`. */
typedef struct {
    uint32_t first, end;
} lifetime;

static void extend(lifetime *it, lifetime by)
{
    if (by.end == 0) return;
    *it = it->end == 0 ? by
                       : (lifetime){(uint32_t)zk_min(it->first, by.first), (uint32_t)zk_max(it->end, by.end)};
}

static void find_lifetimes(lifetime *polynomials, lifetime *terms, zk_halo2_plan *plan)
{
    const zk_halo2_constraints *constraints = &plan->constraints;
    for (uint32_t i = 0; i < constraints->count; i++) {
        extend(&terms[constraints->list[i].selector], (lifetime){i, i + 1});
        extend(&terms[constraints->list[i].value], (lifetime){i, i + 1});
    }
    int32_t lowest = 0, highest = 0;
    for (uint32_t i = constraints->terms.count; i-- > 0;) {
        const zk_node *node = &constraints->terms.nodes[i];
        if (zk_node_has_operands(node)) {
            extend(&terms[node->a], terms[i]);
            extend(&terms[node->b], terms[i]);
        } else if (node->kind == ZK_NODE_CELL) {
            extend(&polynomials[node->polynomial], terms[i]);
            const int32_t rotation = zk_shortest_rotation(node->rotation, plan->protocol.circuit->log_n);
            if (rotation < lowest) lowest = rotation;
            if (rotation > highest) highest = rotation;
        }
    }
    plan->span = (uint32_t)(highest - lowest);
}

/* At each constraint, the polynomials that are first needed there, and those that last are. */
typedef struct {
    uint32_t born, dead, pass;
} turnover;

static void cut_passes(zk_halo2_plan *plan, const lifetime *polynomials, turnover *at)
{
    const uint32_t count = plan->constraints.count;
    for (uint32_t i = 0; i < plan->protocol.first.count; i++) {
        if (polynomials[i].end == 0) continue;
        at[polynomials[i].first].born++;
        at[polynomials[i].end - 1].dead++;
    }
    for (uint32_t i = 0, live = 0, dead = 0; i < count; i++) {
        at[i].pass = plan->pass_count;
        live += at[i].born;
        dead += at[i].dead;
        plan->most_live = (uint32_t)zk_max(plan->most_live, live);
        if (dead < zk_max(DEAD_COLUMNS_A_PASS, plan->protocol.first.count / MOST_PASSES) || i + 1 == count)
            continue;
        plan->pass_ends[plan->pass_count++] = i + 1;
        live -= dead;
        dead = 0;
    }
    plan->pass_ends[plan->pass_count++] = count;
    for (uint32_t i = 0; i < plan->protocol.first.count; i++)
        plan->last_passes[i] = polynomials[i].end ? at[polynomials[i].end - 1].pass : 0;
}

static zk_status out_of_memory(zk_error *err)
{
    return zk_fail(err, ZK_E_NOMEM, "out of memory for the plan of a halo2 proof");
}

static zk_status plan_passes(zk_halo2_plan *plan, zk_error *err)
{
    const uint32_t polynomial_count = plan->protocol.first.count, count = plan->constraints.count;
    lifetime *lifetimes = calloc(polynomial_count + plan->constraints.terms.count, sizeof *lifetimes);
    turnover *at = calloc(count + 1, sizeof *at);
    plan->pass_ends = calloc(polynomial_count, sizeof *plan->pass_ends);
    plan->last_passes = calloc(polynomial_count, sizeof *plan->last_passes);
    const zk_status status =
        lifetimes && at && plan->pass_ends && plan->last_passes ? ZK_OK : out_of_memory(err);
    if (status == ZK_OK) {
        find_lifetimes(lifetimes, lifetimes + polynomial_count, plan);
        cut_passes(plan, lifetimes, at);
    }
    free(at);
    free(lifetimes);
    return status;
}

zk_status zk_halo2_compile_pass(zk_column_program *out, zk_halo2_plan *plan, uint32_t pass, unsigned kinds,
                                unsigned registers, zk_error *err)
{
    *out = (zk_column_program){0};
    zk_halo2_constraints *constraints = &plan->constraints;
    zk_halo2_assignment sums[ZK_HALO2_CONSTRAINT_KINDS];
    uint32_t count = 0;
    for (zk_halo2_constraint_kind kind = 0; kind < ZK_HALO2_CONSTRAINT_KINDS; kind++) {
        if (!(kinds >> kind & 1)) continue;
        const zk_term so_far = zk_term_cell(&constraints->terms, plan->temporaries + kind, 0),
                      sum = zk_halo2_constraints_fold_kind(constraints, kind, so_far,
                                                           pass ? plan->pass_ends[pass - 1] : 0,
                                                           plan->pass_ends[pass], plan->challenges.y);
        if (sum != so_far) sums[count++] = (zk_halo2_assignment){sum, plan->temporaries + kind};
    }
    const zk_status status = zk_terms_check(&constraints->terms, err);
    return status == ZK_OK ? zk_halo2_compile(out, &constraints->terms, sums, count, registers, err) : status;
}

/* The circuit */

/* No term vanishes at random ones, so the terms have the shape that they will have in a proof. */
static zk_status choose_challenges(zk_halo2_challenges *out, uint32_t count, zk_error *err)
{
    zk_scalar *const named[] = {&out->theta, &out->beta, &out->gamma, &out->y};
    zk_status status = ZK_OK;
    for (uint32_t i = 0; i < count + ZK_COUNT_OF(named) && status == ZK_OK; i++)
        status = fr_random(i < count ? &out->circuits[i] : named[i - count], err);
    return status;
}

zk_status zk_halo2_plan_init(zk_halo2_plan *out, const zk_halo2_circuit *circuit,
                             zk_halo2_opening_kind opening, zk_error *err)
{
    *out = (zk_halo2_plan){.challenges.circuits = calloc(circuit->challenge_count + 1, sizeof(zk_scalar))};
    if (!out->challenges.circuits) return out_of_memory(err);
    zk_status status = choose_challenges(&out->challenges, circuit->challenge_count, err);
    if (status == ZK_OK) status = zk_halo2_protocol_init(&out->protocol, circuit, opening, err);
    if (status != ZK_OK) return status;
    out->parts = out->protocol.first.count;
    out->residues = out->parts + circuit->degree - 1;
    out->combinations = out->residues + 2 * (circuit->degree - 1);
    out->witness = out->combinations + (opening == ZK_HALO2_SHPLONK ? out->protocol.group_count : 0);
    out->temporaries = out->witness + 1;
    out->polynomial_count = out->temporaries + ZK_HALO2_TEMPORARIES;
    status = zk_halo2_constraints_build(&out->constraints, &out->protocol, &out->challenges, NULL, NULL, err);
    return status == ZK_OK ? plan_passes(out, err) : status;
}

void zk_halo2_plan_free(zk_halo2_plan *plan)
{
    free(plan->pass_ends);
    free(plan->last_passes);
    free(plan->challenges.circuits);
    zk_halo2_constraints_free(&plan->constraints);
    zk_halo2_protocol_free(&plan->protocol);
}

uint32_t zk_halo2_shared_count(const zk_halo2_plan *plan)
{
    const zk_halo2_layout *first = &plan->protocol.first;
    return first->random - first->sorted + 1 + plan->witness - plan->parts;
}

zk_cost zk_halo2_plan_cost(const zk_halo2_plan *plan)
{
    const zk_halo2_circuit *circuit = plan->protocol.circuit;
    const uint64_t n = UINT64_C(1) << circuit->log_n, elements = plan->protocol.first.count * n;
    const zk_cost transform = zk_cost_of_ntts(elements, circuit->log_n),
                  sum = zk_cost_of_msm(ZK_GROUP_BN254_G1, n, true);
    const double sums = circuit->column_counts[ZK_HALO2_ADVICE] + zk_halo2_shared_count(plan) -
                        (plan->combinations - plan->residues);
    return (zk_cost){circuit->degree * transform.multiplies + sums * sum.multiplies,
                     (double)(elements * sizeof(zk_scalar)), sums * sum.card_latency};
}

/* Operations */

zk_op zk_halo2_sum_slice(const zk_bases *g_lagrange, zk_view values, zk_view sum, uint64_t first,
                         uint64_t rows)
{
    const zk_msm_range range = {g_lagrange, first, first, rows, sum};
    return (zk_op){
        ZK_OP_MSM,
        .msm = {.scalars = values, .batch = 1, .range_count = 1, .ranges = {range}, .in_parts = true}};
}

zk_ntt_op zk_halo2_transform(unsigned log_n, zk_view data, zk_scalar shift)
{
    zk_ntt_op op = zk_ntt_forward(FIELD, log_n);
    op.data = data;
    op.root = zk_halo2_root(log_n);
    op.input_shift = shift;
    op.output_order = ZK_ORDER_NATURAL;
    return op;
}

/* A device */

/* A coset's work takes turns between two transforms, so two keep their twiddles. A lean plan keeps none, and
 * has short slices. */
static void plan_scratch(zk_halo2_device_plan *out, const zk_halo2_circuit *circuit, const zk_device *device,
                         const zk_column_program *largest, bool is_lean)
{
    const uint64_t n = UINT64_C(1) << circuit->log_n, usable = zk_halo2_usable_rows(circuit);
    out->slice_rows = (uint32_t)zk_clamp(is_lean ? n / LEAN_SLICES : n, 1, MOST_SLICE_ROWS);
    zk_bases bases = {.shape = {ZK_GROUP_BN254_G1, .count = n}};
    const zk_ntt_op extension = zk_halo2_transform(circuit->log_n, (zk_view){0}, zk_halo2_delta());
    const zk_op ops[] = {
        {ZK_OP_PREPARE, .prepare = {&bases, .count = n / 2}},
        zk_halo2_sum_slice(&bases, (zk_view){0}, (zk_view){0}, 0, out->slice_rows),
        {ZK_OP_NTT, .ntt = extension},
        {ZK_OP_NTT, .ntt = zk_ntt_inverse(&extension)},
        {ZK_OP_PROGRAM,
         .program = {FIELD, .step_count = largest->step_count, largest->cell_count, largest->constant_count,
                     zk_device_describe(device)->row_registers, 0, (uint32_t)n}},
        {ZK_OP_WIDEN, .widen = {FIELD, .width = sizeof(zk_scalar), n}},
        {ZK_OP_INVERT, .invert = {FIELD, .count = usable}},
        {ZK_OP_SCAN, .scan = {FIELD, .count = usable, .is_product = true}},
        {ZK_OP_TALLY, .tally = {FIELD, .count = usable}},
        {ZK_OP_ARRANGE, .arrange = {FIELD, .count = usable}},
        {ZK_OP_DIVIDE, .divide = {FIELD, .count = n, 1}},
    };
    zk_workspace_needs needs = {zk_cache_bytes(&out->cache), .bases = bases.shape};
    for (size_t i = 0; i < ZK_COUNT_OF(ops); i++) {
        if (is_lean)
            needs.scratch_bytes = zk_max(needs.scratch_bytes, zk_op_scratch(device, &ops[i]));
        else
            zk_workspace_needs_add(&needs, device, &ops[i]);
    }
    if (!zk_device_describe(device)->is_host)
        needs.staging = (zk_staging_shape){RING_SLOTS, zk_clamp(n * sizeof(zk_scalar) / RING_SLOTS,
                                                                ZK_CACHE_SMALL_BYTES, MOST_RING_SLOT_BYTES)};
    out->needs = needs;
}

/* A program is a linear combination, or selects the usable rows, or else is part of some pass, though its
 * registers may be shared out differently. */
static zk_status bound_programs(zk_halo2_plan *plan, unsigned registers, zk_error *err)
{
    if (plan->largest.registers == registers) return ZK_OK;
    const uint32_t least = 2 * ZK_HALO2_TERMS_A_PASS + plan->protocol.circuit->blinding_rows;
    zk_column_program most = {.step_count = least, least, least};
    const uint64_t most_steps =
        (uint64_t)ZK_HALO2_MAX_STEPS_A_NODE * (plan->constraints.terms.count + plan->constraints.count);
    uint64_t steps = 0;
    zk_status status = ZK_OK;
    for (uint32_t pass = 0; pass < plan->pass_count && status == ZK_OK; pass++) {
        zk_column_program program;
        status = zk_halo2_compile_pass(&program, plan, pass, ZK_HALO2_EVERY_KIND, registers, err);
        steps += program.step_count;
        if (status == ZK_OK && steps > most_steps) status = zk_halo2_refuse_as_too_large(registers, err);
        most.step_count = (uint32_t)zk_max(most.step_count, program.step_count);
        most.cell_count = (uint32_t)zk_max(most.cell_count, program.cell_count);
        most.constant_count = (uint32_t)zk_max(most.constant_count, program.constant_count);
        zk_halo2_program_free(&program);
    }
    if (status == ZK_OK)
        plan->largest = (zk_column_program){
            .step_count = 2 * most.step_count, 2 * most.cell_count, 2 * most.constant_count, registers};
    return status;
}

zk_status zk_halo2_check_expressions(const zk_halo2_circuit *circuit, zk_error *err)
{
    zk_halo2_plan plan;
    zk_status status = zk_halo2_plan_init(&plan, circuit, ZK_HALO2_GWC, err);
    if (status == ZK_OK) status = bound_programs(&plan, ZK_LEAST_ROW_REGISTERS, err);
    zk_halo2_plan_free(&plan);
    return status;
}

static zk_status refuse(const zk_halo2_device_plan *least, const zk_device *device, zk_footprint room,
                        zk_error *err)
{
    const zk_device_info *info = zk_device_describe(device);
    const zk_footprint own = zk_workspace_footprint(device, &least->needs);
    const bool has_one_budget = info->memory == info->host_memory;
    if (!has_one_budget && own.device > room.device)
        return zk_fail(err, ZK_E_NOMEM, "a halo2 proof at k = %u needs at least %s on %s, which has %s",
                       least->cache.log_n, zk_bytes_text(own.device).text, info->id,
                       zk_bytes_text(room.device).text);
    const uint64_t needed = own.host + (has_one_budget ? own.device : 0),
                   left = has_one_budget ? room.device : room.host;
    const uint64_t limit = zk_budget_host_limit_for(info->host_memory->limit - left + needed);
    return zk_fail(
        err, ZK_E_NOMEM,
        "a halo2 proof at k = %u on %s needs at least %s of the host's memory, and %s is free under %s; a "
        "limit of %" PRIu64 "M is enough",
        least->cache.log_n, info->id, zk_bytes_text(needed).text, zk_bytes_text(left).text,
        info->host_memory->source, zk_div_ceil(limit, 1 << 20));
}

/* Shares out more columns' worth of memory than the least. */
static void grow(zk_halo2_device_plan *out, uint64_t spare, uint32_t useful_slots, uint32_t widest)
{
    zk_cache_shape *cache = &out->cache;
    const uint64_t to_windows =
        cache->can_slide && cache->slots + spare < widest ? spare / SLOTS_A_WINDOW : 0;
    cache->window_elements += to_windows << cache->log_n;
    cache->slots = (uint32_t)zk_clamp(useful_slots, cache->slots, cache->slots + spare - to_windows);
    out->needs.bytes = zk_cache_bytes(cache);
}

zk_status zk_halo2_plan_device(zk_halo2_device_plan *out, zk_halo2_plan *plan, const zk_device *device,
                               zk_footprint room, bool commits_only, zk_error *err)
{
    const zk_halo2_circuit *circuit = plan->protocol.circuit;
    const zk_device_info *info = zk_device_describe(device);
    const uint64_t n = UINT64_C(1) << circuit->log_n;
    const zk_status status = bound_programs(plan, info->row_registers, err);
    if (status != ZK_OK) return status;

    const uint32_t widest = (uint32_t)zk_max(plan->most_live, ZK_HALO2_TERMS_A_PASS);
    const bool can_slide = zk_least_window_elements(1, plan->span) < n;
    out->cache = (zk_cache_shape){
        .field = FIELD,
        .log_n = circuit->log_n,
        .columns = zk_halo2_column_of(plan->polynomial_count, 0),
        .slots = LEAST_SLOTS + (can_slide ? 0 : widest),
        .window_elements = zk_max(n, can_slide ? zk_least_window_elements(widest, plan->span) : 0),
        .program_bytes = zk_column_program_bytes(&plan->largest),
        .can_slide = can_slide,
    };
    plan_scratch(out, circuit, device, &plan->largest, false);
    if (!zk_footprint_fits(zk_workspace_footprint(device, &out->needs), room, device))
        plan_scratch(out, circuit, device, &plan->largest, true);
    const zk_footprint least = zk_workspace_footprint(device, &out->needs);
    if (!zk_footprint_fits(least, room, device)) return refuse(out, device, room, err);

    const uint32_t irreplaceable = zk_halo2_shared_count(plan) + widest + LEAST_SLOTS;
    if (!commits_only) {
        const uint64_t spare =
            room.device - least.device - (info->memory == info->host_memory ? least.host : 0);
        /* Few passes have all of the widest. The CPU makes some coefficients again for them, which takes
         * little longer than touching new memory would. */
        const uint32_t useful = info->is_host ? (uint32_t)zk_max(plan->parts + widest / 2, irreplaceable)
                                              : plan->polynomial_count + widest;
        grow(out, spare / (n * sizeof(zk_scalar)), useful, widest + LEAST_SLOTS);
    }
    out->most_spilled = commits_only || out->cache.slots >= irreplaceable ? 0 : irreplaceable;
    return ZK_OK;
}
