#include "worker/demo/customer.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/sys/clock.h"
#include "core/sys/log.h"
#include "core/sys/text.h"
#include "pool/client/api.h"
#include "proofs/groth16/practice.h"
#include "proofs/groth16/verify_json.h"
#include "proofs/groth16/zkey.h"

#define MOST_JOBS 10
#define CIRCUIT "practice"

typedef struct {
    zk_customer *customer;
    int key_file, witness_file;
    zk_source key, witness;
    zk_groth16_verifier *verifier;
    zk_api *api;
} visit;

static bool must_leave(void *context)
{
    return atomic_load(&((zk_customer *)context)->must_leave);
}

static bool may_go_on(void *context, double fraction)
{
    (void)fraction;
    return !must_leave(context);
}

static zk_short_text path_of(int file)
{
    zk_short_text path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", file);
    return path;
}

static zk_status make_circuit(visit *it, zk_error *err)
{
    zk_log(ZK_LOG_INFO,
           "making a practice key of 2^%d constraints, which is INSECURE: anyone can forge its proofs",
           ZK_CUSTOMER_LOG_N);
    it->key_file = memfd_create(ZK_PRACTICE_ZKEY, MFD_CLOEXEC);
    it->witness_file = memfd_create(ZK_PRACTICE_WTNS, MFD_CLOEXEC);
    if (it->key_file < 0 || it->witness_file < 0)
        return zk_fail(err, ZK_E_SYSTEM, "cannot make a file in memory: %s", strerror(errno));
    const zk_practice_shape shape = {ZK_CUSTOMER_LOG_N, .witness = ZK_WITNESS_DENSE};
    const zk_practice_watcher watcher = {may_go_on, it->customer};
    zk_groth16_key *key = NULL;
    zk_status status =
        zk_practice_write(it->key_file, it->witness_file, shape, &it->customer->host, &watcher, err);
    if (status == ZK_OK) status = zk_source_open(&it->key, path_of(it->key_file).text, err);
    if (status == ZK_OK) status = zk_source_open(&it->witness, path_of(it->witness_file).text, err);
    if (status == ZK_OK) status = zk_zkey_open(&key, path_of(it->key_file).text, err);
    if (status == ZK_OK) status = zk_groth16_verifier_of_key(&it->verifier, key, err);
    zk_groth16_key_close(key);
    snprintf(it->key.name, sizeof it->key.name, "the practice key");
    return status;
}

static zk_status order_a_proof(const visit *it, zk_error *err)
{
    zk_customer *customer = it->customer;
    zk_api_ticket ticket;
    zk_api_proof result = {0};
    zk_groth16_verdict verdict;
    const double began = zk_now();
    zk_status status = zk_api_submit(&ticket, it->api, &(zk_api_job){CIRCUIT, .witness = &it->witness}, err);
    if (status == ZK_OK) status = zk_api_wait(&result, it->api, &ticket, err);
    const double seconds = zk_now() - began;
    if (status == ZK_OK)
        status = zk_groth16_verify_json(&verdict, it->verifier,
                                        (zk_document){"the signals", result.signals, strlen(result.signals)},
                                        (zk_document){"the proof", result.proof, strlen(result.proof)}, err);
    zk_api_proof_destroy(&result);
    if (status != ZK_OK) return status;
    if (!verdict.is_valid)
        return zk_fail(err, ZK_E_DEVICE, "the pool gave out a proof that does not verify: %s",
                       verdict.reason);
    customer->best_seconds = customer->verified++ ? fmin(customer->best_seconds, seconds) : seconds;
    zk_log(ZK_LOG_INFO, "proof %u came back after %.0f ms, and verifies", customer->verified, 1e3 * seconds);
    return ZK_OK;
}

static zk_status pay_visit(visit *it, zk_error *err)
{
    zk_customer *customer = it->customer;
    const double end = zk_now() + customer->seconds;
    char url[sizeof(zk_endpoint_text) + sizeof "http://"];
    snprintf(url, sizeof url, "http://%s", zk_endpoint_format(&customer->http).text);
    zk_api_circuit circuit;
    zk_status status = make_circuit(it, err);
    if (status == ZK_OK)
        status = zk_api_new(&it->api, &(zk_api_settings){url, .cancelled = must_leave, customer}, err);
    if (status == ZK_OK) status = zk_api_register(&circuit, it->api, CIRCUIT, &it->key, err);
    while (status == ZK_OK && customer->verified < (zk_now() < end ? MOST_JOBS : 1))
        status = order_a_proof(it, err);
    zk_api_free(it->api);
    return status;
}

static void *run(void *argument)
{
    zk_customer *customer = argument;
    visit it = {customer, .key_file = -1, .witness_file = -1, .key.file = -1, .witness.file = -1};
    customer->error.status = pay_visit(&it, &customer->error);
    zk_groth16_verifier_free(it.verifier);
    zk_source_close(&it.key);
    zk_source_close(&it.witness);
    if (it.key_file >= 0) close(it.key_file);
    if (it.witness_file >= 0) close(it.witness_file);
    atomic_store(&customer->is_waiting, false);
    return NULL;
}

zk_status zk_customer_start(zk_customer *customer, zk_error *err)
{
    atomic_store(&customer->is_waiting, true);
    return zk_thread_start(&customer->thread, "zk-customer", run, customer, err);
}

zk_status zk_customer_dismiss(zk_customer *customer, zk_error *err)
{
    atomic_store(&customer->must_leave, true);
    pthread_join(customer->thread, NULL);
    const zk_status status = customer->error.status;
    if (status == ZK_OK || status == ZK_E_CANCELLED) return ZK_OK;
    /* No setting of the user's is behind it, whatever the API's client makes of it. */
    return zk_fail(err, status == ZK_E_SETTING ? ZK_E_SYSTEM : status, "a proof job failed: %s",
                   customer->error.message);
}
