#include "pool/server/dispatch/verifiers.h"

#include <string.h>

/* Fails with ZK_E_INPUT if no later try will do better. */
static zk_status load(zk_cached_verifier *out, zk_verifiers *verifiers, const zk_stored_lease *lease,
                      zk_error *err)
{
    zk_store_outcome outcome;
    zk_stored_circuit circuit;
    zk_status status = zk_store_get_registration(&outcome, &circuit, verifiers->store, lease->circuit_serial,
                                                 ZK_CIRCUIT_WITH_VKEY, err);
    if (status != ZK_OK) return status;
    out->serial = lease->circuit_serial;
    status = outcome == ZK_STORE_DONE ? zk_system_find(&out->system, circuit.system, err)
                                      : zk_fail(err, ZK_E_INPUT, "the circuit has been deleted");
    if (status == ZK_OK) {
        zk_threads_enter(verifiers->threads);
        status = out->system->open_verifier(&out->verifier, circuit.vkey, err);
        zk_threads_leave(verifiers->threads);
        if (status != ZK_OK) zk_error_context(err, "the circuit's verifying key");
    }
    zk_stored_circuit_destroy(&circuit);
    return status;
}

static void unload(const zk_cached_verifier *it)
{
    if (it->verifier) it->system->close_verifier(it->verifier);
}

/* Leaves the lease's verifier in the first place. */
static zk_status bring_to_front(zk_verifiers *verifiers, const zk_stored_lease *lease, zk_error *err)
{
    zk_cached_verifier *recent = verifiers->recent;
    size_t place = 0;
    while (place < ZK_CACHED_VERIFIERS - 1 && recent[place].verifier &&
           recent[place].serial != lease->circuit_serial)
        place++;
    zk_cached_verifier found = recent[place];
    if (!found.verifier || found.serial != lease->circuit_serial) {
        const zk_status status = load(&found, verifiers, lease, err);
        if (status != ZK_OK) return status;
        unload(&recent[place]);
    }
    memmove(&recent[1], &recent[0], place * sizeof *recent);
    recent[0] = found;
    return ZK_OK;
}

zk_status zk_verifiers_check(zk_verifiers *verifiers, zk_proof_claim *const *claims, size_t count,
                             const zk_stored_lease *lease, zk_error *err)
{
    zk_status status = bring_to_front(verifiers, lease, err);
    for (size_t i = 0; i < count && status == ZK_E_INPUT; i++) {
        claims[i]->verdict = ZK_PROOF_UNCHECKABLE;
        claims[i]->reason = *err;
    }
    if (status != ZK_OK) return status == ZK_E_INPUT ? ZK_OK : status;
    const zk_cached_verifier *front = &verifiers->recent[0];
    zk_threads_enter(verifiers->threads);
    status = front->system->verify(claims, count, front->verifier, err);
    zk_threads_leave(verifiers->threads);
    return status;
}

void zk_verifiers_destroy(zk_verifiers *verifiers)
{
    for (size_t i = 0; i < ZK_CACHED_VERIFIERS; i++) unload(&verifiers->recent[i]);
}
