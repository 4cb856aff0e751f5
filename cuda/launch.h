/* What an operation needs to turn itself into kernel launches on a stream. */
#pragma once

#include "core/backend_impl.h"
#include "cuda/kernels/address.h"
#include "cuda/kernels/list.h"

#define ZK_KERNEL_ID(name) ZK_KERNEL_##name,
typedef enum { ZK_ALL_KERNELS(ZK_KERNEL_ID) ZK_KERNELS } zk_kernel;
#undef ZK_KERNEL_ID

/* All that plans know of a card. */
typedef struct {
    unsigned multiprocessors;
    unsigned architecture;          /* 86... */
    unsigned block_shared_bytes;    /* the most shared memory that a block can have: 64 KB or more */
    unsigned resident_shared_bytes; /* a multiprocessor's, for all its blocks */
} zk_gpu_shape;

/* Grids and blocks have one dimension. */
typedef struct {
    uint64_t blocks; /* below 2^31; with 0, nothing is launched */
    unsigned threads;
    unsigned shared_bytes; /* dynamic; see ZK_LARGE_SHARED_KERNELS for more than 48 KB */
} zk_grid;

/* The most shared memory that each of so many blocks can have, if one multiprocessor is to hold them all.
 * The driver keeps some for each block: as much as a lone one is denied. */
static inline unsigned zk_gpu_shared_bytes_each(const zk_gpu_shape *card, unsigned blocks)
{
    const unsigned reserved = card->resident_shared_bytes - card->block_shared_bytes;
    return card->resident_shared_bytes / blocks / 256 * 256 - reserved;
}

/* For the kernels that loop over their input. */
static inline uint64_t zk_gpu_most_blocks(const zk_gpu_shape *card)
{
    return (uint64_t)card->multiprocessors * 8;
}

/* Keeps the first failure and does nothing after it, so that an operation checks nothing itself. */
typedef struct {
    zk_stream *stream;
    const zk_gpu_shape *shape;
    zk_gpu_address scratch;  /* aligned to 256 */
    zk_gpu_address twiddles; /* a transform's tables, apart from its scratch... */
    bool has_twiddles;       /* ...which it must first fill, unless this is set */
    zk_status status;
    zk_error *err;
} zk_launcher;

/* `instance` is a zk_field_id, a zk_group_id or 0, as the kernel's list says. The parameters are copied.
 * An instance's first launch on a card loads its module, which may wait for the card. */
void zk_launch(zk_launcher *launcher, zk_kernel kernel, unsigned instance, zk_grid grid,
               const void *parameters);

/* Loads the module ahead of that. If it is optional, having no memory for it is no failure of the launcher.
 */
bool zk_load_kernel(zk_launcher *launcher, zk_kernel kernel, unsigned instance, bool is_optional);

void zk_launch_zero(zk_launcher *launcher, zk_gpu_address to, uint64_t bytes);
void zk_launch_copy(zk_launcher *launcher, zk_gpu_address to, zk_gpu_address from, uint64_t bytes);

/* One thread for each item. */
static inline zk_grid zk_grid_over(uint64_t items, unsigned threads)
{
    return (zk_grid){zk_div_ceil(items, threads), .threads = threads};
}

/* A view with no buffer has address 0. */
static inline zk_gpu_view zk_gpu_view_of(zk_view view)
{
    return (zk_gpu_view){view.buffer ? (uintptr_t)view.buffer->address + view.offset : 0, view.stride};
}

static inline zk_gpu_address zk_gpu_address_of(zk_view view)
{
    return zk_gpu_view_of(view).address;
}

/* The vectors from `first` on. */
static inline zk_gpu_view zk_gpu_view_from(zk_view view, uint64_t first)
{
    view.offset += first * view.stride;
    return zk_gpu_view_of(view);
}

/* Cuts the next piece from scratch. Starting from address 0, the same code gives the scratch's size. */
static inline zk_gpu_address zk_gpu_take(zk_gpu_address *next, uint64_t count, size_t item_bytes)
{
    zk_gpu_address piece = *next;
    *next += zk_round_up(count * item_bytes, 256);
    return piece;
}

/* The operations that run kernels, in ops/. Each is valid, and may be empty. */
typedef uint64_t zk_gpu_scratch_fn(const zk_gpu_shape *shape, const zk_op *op);
typedef uint64_t zk_gpu_twiddle_bytes_fn(const zk_op *op); /* a multiple of 256, on top of the scratch */
typedef void zk_gpu_launch_fn(zk_launcher *launcher, const zk_op *op);

zk_gpu_launch_fn zk_gpu_hash, zk_gpu_vector, zk_gpu_divide, zk_gpu_sparse, zk_gpu_ntt, zk_gpu_prepare,
    zk_gpu_msm, zk_gpu_gl_ntt, zk_gpu_absorb, zk_gpu_join;
zk_gpu_launch_fn zk_gpu_widen, zk_gpu_program, zk_gpu_invert, zk_gpu_scan, zk_gpu_tally, zk_gpu_arrange;
zk_gpu_scratch_fn zk_gpu_scan_scratch, zk_gpu_tally_scratch, zk_gpu_arrange_scratch;
zk_gpu_scratch_fn zk_gpu_divide_scratch, zk_gpu_sparse_scratch, zk_gpu_ntt_scratch, zk_gpu_prepare_scratch,
    zk_gpu_msm_scratch;
zk_gpu_twiddle_bytes_fn zk_gpu_ntt_twiddle_bytes, zk_gpu_gl_ntt_twiddle_bytes;

uint64_t zk_gpu_bases_bytes(const zk_device *device, const zk_bases_shape *shape);
