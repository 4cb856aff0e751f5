/* Groth16 verification over BN254 or BLS12-381, with the interface of rapidsnark's verifier.h. Link with
 * -lzkrig_rapidsnark. */
#ifndef ZKRIG_RAPIDSNARK_VERIFIER_H
#define ZKRIG_RAPIDSNARK_VERIFIER_H

#ifdef __cplusplus
extern "C" {
#endif

#define VERIFIER_VALID_PROOF 0
#define VERIFIER_INVALID_PROOF 1
#define VERIFIER_ERROR 2

/* Takes three terminated JSON texts. A signal of r or more, or a point of the proof that is outside its
 * group, makes the proof invalid. Malformed JSON, a bad key or a wrong number of signals is an error. In both
 * cases error_msg, which may be NULL, says why. Safe from many threads; never prints or aborts.
 * A fork() in another thread waits for the calls that are under way. */
int groth16_verify(const char *proof, const char *inputs, const char *verification_key, char *error_msg,
                   unsigned long error_msg_maxsize);

#ifdef __cplusplus
}
#endif

#endif
