/* What every interface must refuse, made from the fixture `cubic`. zkrig, the drop-in programs and the
 * library are each tried on all of it. */
#pragma once

#include "tests/groth16_formats/fixture.h"

typedef struct {
    zk_blob key, witness;
    const char *cause;      /* in our message */
    const char *rapidsnark; /* how the message starts instead in its interfaces, or NULL */
} zk_bad_job;

extern const int zk_bad_job_count;
zk_bad_job zk_bad_job_at(int index);

typedef struct {
    const char *vkey, *signals, *proof;
    bool is_false; /* it can be checked, and the verdict is "invalid" */
    const char *cause;
} zk_bad_claim;

extern const int zk_bad_claim_count;
zk_bad_claim zk_bad_claim_at(int index);
