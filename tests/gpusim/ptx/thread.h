/* What a translated kernel and the machine that runs it agree on. This text is also the start of
 * every translated kernel, so it includes nothing of the project.
 *
 * A kernel is a function that runs one thread until it ends or has to wait for others. All of the
 * thread's state is in zk_sim_thread, so waiting is returning, and no thread needs a stack. */
#ifndef ZK_SIM_THREAD_H
#define ZK_SIM_THREAD_H

#include <stdint.h>

typedef enum {
    ZK_SIM_GENERIC,
    ZK_SIM_GLOBAL,
    ZK_SIM_SHARED,
    ZK_SIM_LOCAL,
    ZK_SIM_CONST,
    ZK_SIM_PARAM,
} zk_sim_space;

/* Outside global memory, an address has 32 bits: the variable's number, then a place in its segment.
 * Adding the window of its space makes it generic. */
#define ZK_SIM_SEGMENT_BITS 20
#define ZK_SIM_WINDOW(space) (UINT64_C(0x00c0000000000000) + ((uint64_t)(space) << 32))

/* Why a thread stopped. */
typedef enum {
    ZK_SIM_EXIT,
    ZK_SIM_TRAP,
    ZK_SIM_ASSERT,
    ZK_SIM_POLL, /* it may be waiting for another thread's store */
    ZK_SIM_ACTIVEMASK,
    /* Barriers. Inputs: the barrier, perhaps a thread count, and a predicate for the last three. */
    ZK_SIM_BARRIER_SYNC,
    ZK_SIM_BARRIER_ARRIVE,
    ZK_SIM_BARRIER_POPC,
    ZK_SIM_BARRIER_AND,
    ZK_SIM_BARRIER_OR,
    /* Warp operations. The last input is the member mask. */
    ZK_SIM_WARP_SYNC,
    ZK_SIM_SHFL_UP,
    ZK_SIM_SHFL_DOWN,
    ZK_SIM_SHFL_BFLY,
    ZK_SIM_SHFL_IDX,
    ZK_SIM_VOTE_ALL,
    ZK_SIM_VOTE_ANY,
    ZK_SIM_VOTE_UNI,
    ZK_SIM_VOTE_BALLOT,
    ZK_SIM_MATCH_ANY,
    ZK_SIM_MATCH_ALL,
    ZK_SIM_REDUX_ADD,
    ZK_SIM_REDUX_MIN,
    ZK_SIM_REDUX_MAX,
    ZK_SIM_REDUX_AND,
    ZK_SIM_REDUX_OR,
    ZK_SIM_REDUX_XOR,
    /* Those on matrices, which take the whole warp. */
    ZK_SIM_LDMATRIX,
    ZK_SIM_MMA_K16,
    ZK_SIM_MMA_K32,
} zk_sim_stop;

typedef enum { ZK_SIM_READ = 1, ZK_SIM_WRITE = 2, ZK_SIM_UPDATE = 3 } zk_sim_direction;

typedef struct zk_sim_thread zk_sim_thread;

/* A stretch of straight code: see translate.c. */
typedef void zk_sim_piece(zk_sim_thread *thread, uint64_t *registers, const uint32_t *table);

/* Checks an access and gives its place on the host. Does not return from a fault. */
typedef void *zk_sim_access_fn(zk_sim_thread *thread, uint64_t address, unsigned size, zk_sim_space space,
                               zk_sim_direction direction, uint32_t instruction);

/* What the threads of a block share. */
typedef struct {
    uint32_t ntid[3], ctaid[3], nctaid[3], dynamic_shared;
    uint8_t **storage;                        /* by segment, unless it is local */
    uint64_t *addresses;                      /* by segment, if it is global */
    zk_sim_access_fn *access_shared, *access; /* the second takes any space */
    zk_sim_piece *const **pieces;             /* by the function that is called */
} zk_sim_block_view;

struct zk_sim_thread {
    zk_sim_block_view *block;
    uint64_t *registers;
    uint8_t *local;
    uint64_t carry, multiplies;
    uint32_t tid[3], lane, warp;
    uint32_t resume; /* 0 at first, then 1 + the instruction that it stopped at */
    uint32_t input_count;
    uint64_t inputs[11], outputs[4]; /* of that instruction, extended to 64 bits by their types */
};

typedef zk_sim_stop zk_sim_kernel_code(zk_sim_thread *thread);

#endif
