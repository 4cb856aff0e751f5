#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"
#include "proofs/groth16/system.h"

static const zk_system *const systems[] = {&zk_groth16_system};

zk_status zk_system_find(const zk_system **out, const char *name, zk_error *err)
{
    if (!name) name = ZK_DEFAULT_SYSTEM;
    char known[ZK_COUNT_OF(systems) * (ZK_SYSTEM_NAME_SIZE + sizeof " or ")], *end = known;
    for (size_t i = 0; i < ZK_COUNT_OF(systems); i++) {
        *out = systems[i];
        if (strcmp(systems[i]->name, name) == 0) return ZK_OK;
        end = stpcpy(stpcpy(end, i ? " or " : ""), systems[i]->name);
    }
    *out = NULL;
    return zk_fail(err, ZK_E_INPUT, "the proof system is \"%s\": this version of zkrig knows only %s",
                   zk_excerpt(name, strlen(name)).text, known);
}

void zk_proof_claim_destroy(zk_proof_claim *claim)
{
    free(claim->clean_proof);
    free(claim->clean_signals);
    claim->clean_proof = claim->clean_signals = NULL;
}
