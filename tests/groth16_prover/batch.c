#include "tests/groth16_prover/batch.h"

#include <stdlib.h>
#include <string.h>

static bool is_cancelled(void *context)
{
    zk_test_caller *self = context;
    self->polls++;
    self->has_seen_cancel = self->cancels_once_begun && self->has_begun;
    return self->has_seen_cancel;
}

/* This is the batch's thread, which goes on once the caller's has noticed. */
static void on_begun(void *context)
{
    zk_test_caller *self = context;
    self->has_begun = true;
    while (self->cancels_once_begun && !self->has_seen_cancel) usleep(1000);
}

static void *prove(void *argument)
{
    zk_test_caller *self = argument;
    const zk_prove_watcher watcher = {.cancelled = is_cancelled, self, on_begun};
    zk_wtns *witness;
    zk_status status = zk_wtns_open_memory(&witness, self->witness.bytes, self->witness.size, &self->error);
    if (status == ZK_OK) status = zk_prove(&self->result, self->prover, witness, &watcher, &self->error);
    self->error.status = status;
    return NULL;
}

void zk_test_caller_start(zk_test_caller *caller, zk_prover *prover, const zk_test_circuit *circuit)
{
    zk_wtns_close(zk_test_witness_open(circuit));
    caller->prover = prover;
    caller->witness = (zk_test_file){malloc(circuit->witness_file.size), circuit->witness_file.size};
    memcpy(caller->witness.bytes, circuit->witness_file.bytes, caller->witness.size);
    ck_assert_int_eq(pthread_create(&caller->thread, NULL, prove, caller), 0);
}

void zk_test_caller_await_queued(const zk_test_caller *caller)
{
    ZK_WAIT_UNTIL(caller->polls > 1);
}

zk_status zk_test_caller_join(zk_test_caller *caller)
{
    pthread_join(caller->thread, NULL);
    free(caller->witness.bytes);
    return caller->error.status;
}
