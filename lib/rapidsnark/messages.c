#include "lib/rapidsnark/messages.h"

#include <inttypes.h>
#include <string.h>

#include "lib/rapidsnark/prover.h"
#include "proofs/groth16/wtns.h"
#include "proofs/groth16/zkey.h"

int zk_rapidsnark_reword(zk_error *err, uint64_t wires, uint64_t witness_values)
{
    static const struct {
        const char *ours, *theirs;
    } phrases[] = {
        {ZK_ZKEY_NOT_GROTH16, "zkey file is not groth16"},
        {ZK_ZKEY_OTHER_CURVE, "zkey curve not supported"},
        {ZK_WTNS_OTHER_FIELD, "different wtns curve"},
    };
    if (wires != witness_values) {
        zk_error_set(err, ZK_E_INPUT, "Invalid witness length. Circuit: %" PRIu64 ", witness: %" PRIu64,
                     wires, witness_values);
        return PROVER_INVALID_WITNESS_LENGTH;
    }
    for (size_t i = 0; i < ZK_COUNT_OF(phrases); i++)
        if (strstr(err->message, phrases[i].ours)) zk_error_context(err, "%s", phrases[i].theirs);
    return PROVER_ERROR;
}
