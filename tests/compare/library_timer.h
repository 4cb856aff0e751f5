/* The calls that library_timer can time. */
#pragma once

#include "lib/zkrig.h"
#include "tests/compare/require.h"

/* `run` is the timed call. The others may be NULL. */
typedef struct {
    void (*reset)(void);
    void (*run)(void);
    void (*check)(void);
} zk_timed_call;

/* Opened on first use, with the environment's settings. */
zkrig_engine *zk_timed_engine(void);

/* Over BN254, with 2^log_n points or elements. */
zk_timed_call zk_msm_call(unsigned log_n, bool has_bases);
zk_timed_call zk_ntt_call(unsigned log_n);

/* Writes what those two work on, and their answers: the points, the scalars, their sum, and the element in
 * the middle of the scalars' bit-reversed transform. */
void zk_write_call_inputs(FILE *out, unsigned log_n);

/* These may be run from many threads. */
zk_timed_call zk_groth16_call(const char *zkey, const char *wtns);

/* Through a library with rapidsnark's interface. `paths` are those that its prover takes, and the first proof
 * is written. */
zk_timed_call zk_rapidsnark_call(const char *library, bool keeps_key, char *const paths[4]);
