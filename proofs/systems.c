#include <stdlib.h>
#include <string.h>

#include "core/sys/text.h"
#include "proofs/groth16/gnark/system.h"
#include "proofs/groth16/system.h"
#include "proofs/halo2/system.h"

static const zk_system *const systems[] = {&zk_groth16_system, &zk_groth16_bls381_system, &zk_halo2_system,
                                           &zk_gnark_system};

const zk_system *zk_system_at(size_t index)
{
    return index < ZK_COUNT_OF(systems) ? systems[index] : NULL;
}

zk_status zk_system_find(const zk_system **out, const char *name, zk_error *err)
{
    if (!name) name = ZK_DEFAULT_SYSTEM;
    char known[ZK_COUNT_OF(systems) * (ZK_SYSTEM_NAME_SIZE + sizeof " or ")], *end = known;
    for (size_t i = 0; i < ZK_COUNT_OF(systems); i++) {
        *out = systems[i];
        if (strcmp(systems[i]->name, name) == 0) return ZK_OK;
        end = stpcpy(stpcpy(end, i == 0                         ? ""
                                 : i + 1 < ZK_COUNT_OF(systems) ? ", "
                                                                : " or "),
                     systems[i]->name);
    }
    *out = NULL;
    return zk_fail(err, ZK_E_INPUT, "the proof system is \"%s\": this version of zkrig knows only %s",
                   zk_excerpt(name, strlen(name)).text, known);
}

const zk_system *zk_system_of_key(const zk_source *key)
{
    char start[16];
    const size_t size = zk_min(key->size, sizeof start);
    if (key->is_stream || zk_source_read(start, key, 0, size, NULL) != ZK_OK) return systems[0];
    for (size_t i = 0; i < ZK_COUNT_OF(systems); i++)
        if (zk_starts_with(start, size, systems[i]->key_magic) &&
            (!systems[i]->owns_key || systems[i]->owns_key(key)))
            return systems[i];
    return systems[0];
}

const zk_system *zk_system_of_key_file(const char *path)
{
    zk_source key;
    if (!zk_source_open_regular(&key, path)) return systems[0];
    const zk_system *system = zk_system_of_key(&key);
    zk_source_close(&key);
    return system;
}

zk_status zk_system_check_inputs(const zk_system *system, zk_error *err)
{
    if (system->inputs) return ZK_OK;
    return zk_fail(
        err, ZK_E_INPUT,
        "a %s circuit has no witness generator and takes no input: give its witness, which holds its "
        "public values",
        system->name);
}

void zk_proof_claim_destroy(zk_proof_claim *claim)
{
    free(claim->clean_proof);
    free(claim->clean_signals);
    claim->clean_proof = claim->clean_signals = NULL;
}
