/* A format of witness generator: circom's wasm, or a graph of circom-witnesscalc's. A generator comes from a
 * client, so nothing in it is trusted. Values are plain integers below its curve's r. Messages leave out the
 * file's name, and quote no value. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "core/sys/source.h"
#include "proofs/generating.h"

#define ZK_CIRCOM_MAX_SIGNALS (UINT32_C(1) << 20) /* names */
#define ZK_CIRCOM_MAX_INPUTS (UINT32_C(1) << 26)  /* values */
#define ZK_CIRCOM_NO_INPUT UINT32_MAX

/* A name that an input may give values to. A bus and its fields are each one, so they may overlap. */
typedef struct {
    uint64_t hash;         /* zk_circom_hash of the qualified name, such as "path[3].left" */
    char *name;            /* NULL in wasm, which keeps only the hash */
    uint32_t first, count; /* among the circuit's input values */
} zk_circom_signal;

/* What a generator takes and gives. All of its pointers are from malloc. */
typedef struct {
    uint64_t wires;
    uint32_t inputs; /* values, without the constant 1; each is in some signal */
    uint32_t signal_count;
    zk_circom_signal *signals; /* in any order */
    uint32_t public_count;
    uint32_t *public_inputs; /* for wires 1 to public_count: the input that it is, or ZK_CIRCOM_NO_INPUT */
    zk_curve_id curve;
} zk_circom_interface;

/* 64-bit FNV-1a. */
static inline uint64_t zk_circom_hash(const char *name, size_t length)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < length; i++) hash = (hash ^ (uint8_t)name[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Each format has its own. */
typedef struct zk_circom_program zk_circom_program;

typedef struct {
    const char *name;  /* in the protocol and the API */
    const char *magic; /* how its files begin */
    size_t magic_bytes;

    /* Optional. Fails: ZK_E_SETTING, with the remedy, if this machine cannot run the format. */
    zk_status (*check_runnable)(zk_error *err);

    /* Reads the file, which is no stream, and runs none of it, so this works on any machine. Looks at the
     * first `public_count` wires after the constant, or as many as there are. The caller zeroes *out first,
     * and destroys it whatever the outcome.
     * Fails:  ZK_E_INPUT if it is damaged, cut short, over an unknown field or past a limit; ZK_E_NOMEM;
     *         ZK_E_SYSTEM. */
    zk_status (*describe)(zk_circom_interface *out, const zk_source *file, uint32_t public_count,
                          zk_error *err);

    /* Compiles a file that has been described. The interface and the settings outlive the program, and the
     * file need not. The caller holds no compute slot.
     * Fails:  as the two above do; ZK_E_TIMEOUT; ZK_E_CANCELLED. *out is then NULL. */
    zk_status (*compile)(zk_circom_program **out, const zk_source *file, const zk_circom_interface *interface,
                         const zk_generator_settings *settings, zk_canceller canceller, zk_error *err);
    void (*free)(zk_circom_program *program);

    /* Optional, for a format whose `compile` caches code. As in system.h. */
    void (*discard_compiled)(const char *cache_folder, const char *cache_label);

    /* Writes a value for every wire. Safe from many threads, which hold no compute slot. Leaves no value of
     * this run anywhere else, whatever the outcome.
     * Fails:  ZK_E_INPUT only if the circuit refuses the input; ZK_E_TIMEOUT; ZK_E_SYSTEM if the program
     *         breaks, or grows past its limit on memory; ZK_E_SETTING if it starts past that; ZK_E_NOMEM if
     * the budget is short; ZK_E_CANCELLED. */
    zk_status (*run)(zk_scalar *wires, zk_circom_program *program, const zk_scalar *inputs,
                     zk_canceller canceller, zk_error *err);
} zk_circom_format;

extern const zk_circom_format zk_circom_wasm, zk_circom_graph;
