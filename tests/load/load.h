/* The load benchmark. Each part starts a real pool on loopback, prints what it measured, and exits on
 * failure. */
#pragma once

#include "core/sys/error.h"

typedef struct {
    const char *zkrig;
    const char *folder; /* empty, and removed by the caller */
} zk_load_place;

void zk_load_connections(const zk_load_place *place, unsigned count);
void zk_load_shares(const zk_load_place *place, unsigned count);

/* `circuit` is a folder of `zkrig bench groth16 --save`. */
void zk_load_latency(const zk_load_place *place, const char *circuit, unsigned count);
void zk_load_throughput(const zk_load_place *place, const char *circuit, unsigned count);
void zk_load_rig(const zk_load_place *place, const char *circuit, unsigned count);
void zk_load_whole_job(const zk_load_place *place, const char *circuit);

/* `circuit` is a folder with circuit.zkey, circuit.wasm and input.json. `config` is the rig's config file,
 * which names a witness program for the circuit `load`, or NULL to have the rig run the generator. */
void zk_load_inputs(const zk_load_place *place, const char *circuit, unsigned count, const char *config);

_Noreturn void zk_load_die(const char *format, ...) ZK_PRINTF(1, 2);

/* Needs a local `zk_error err`, which the call is given. */
#define ZK_MUST(call)                                        \
    do {                                                     \
        if ((call) != ZK_OK) zk_load_die("%s", err.message); \
    } while (0)
