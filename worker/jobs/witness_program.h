/* Runs a program that turns circom's input JSON into a witness, as COMMAND... INPUT WITNESS.
 *
 * Both paths name files in memory. The program gets no other descriptor of ours and next to none of our
 * environment. Its output is thrown away unread, since such programs quote their inputs when they fail. It
 * has a process group of its own, which is killed when the program ends or passes a limit.
 *
 * The group's resident memory is read every 20 ms, and no file that it writes may be over 1 MiB larger than
 * the witness. */
#pragma once

#include "pool/client/fetch.h"
#include "worker/jobs/secret.h"

typedef struct {
    const char *const *command; /* the program's path and its first arguments; ends in NULL */
    double seconds;
    uint64_t memory; /* resident, in the whole group. It is charged to the witness's budget meanwhile */
    zk_canceller canceller;
} zk_witness_run;

/* Blocks until the program has written `witness`, which is new and bounds how much it may write. Nothing
 * checks here that what it wrote is a witness.
 * Gives:  in *has_run whether it got as far as the input, which may then be what a failure is due to.
 * Fails:  ZK_E_INPUT if it exits with an error or aborts, as such programs do when the input breaks a
 *         constraint; ZK_E_TIMEOUT; ZK_E_SETTING if it passes its memory; ZK_E_NOMEM if the budget has not
 *         that much; ZK_E_SYSTEM if it cannot start, crashes or writes too much; ZK_E_CANCELLED. */
zk_status zk_witness_program_run(bool *has_run, zk_secret *witness, const zk_secret *input,
                                 const zk_witness_run *run, zk_error *err);
