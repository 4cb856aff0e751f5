/* Stands in for rapidsnark's verifier. */
#include <stdio.h>
#include <stdlib.h>

#include "core/sys/log.h"
#include "worker/groth16/verify_files.h"
#include "worker/rapidsnark/program.h"

int main(int argc, char **argv)
{
    zk_drop_in_start(argc, 3, "verifier <verification_key.json> <inputs.json> <proof.json>");
    zk_error err;
    zk_groth16_verdict verdict;
    zk_key_input key;
    zk_status status = zk_read_key_input(&key, argv[1], &err);
    if (status == ZK_OK) status = zk_verify_files(&verdict, &key, (const char *const *)argv + 1, &err);
    free(key.bytes);
    if (status != ZK_OK) return zk_drop_in_fail(&err);
    if (!verdict.is_valid) zk_log(ZK_LOG_INFO, "%s", verdict.reason);
    fprintf(stderr, "Result: %s proof\n", verdict.is_valid ? "Valid" : "Invalid");
    return verdict.is_valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
