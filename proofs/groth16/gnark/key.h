/* gnark's Groth16 proving keys: compressed, raw or dumped. gnark's own file lacks the verifying key, and does
 * not say which wires are committed to. Those come beside it, or before it in a key for a pool
 * (docs/formats.md). An open key holds the verifying key, and five bits for each wire. */
#pragma once

#include "core/sys/source.h"
#include "proofs/groth16/gnark/vkey.h"
#include "proofs/groth16/key.h"

#define ZK_GNARK_KEY_MAGIC "gnark pk"

typedef struct {
    const void *vkey; /* its bytes */
    size_t vkey_size;
    const uint32_t *committed_wires; /* ascending */
    size_t committed_wire_count;
} zk_gnark_key_extras;

/* Checks the header and the size of every list. Takes the source, whatever the outcome. `extras` is NULL for
 * a key for a pool, and is not kept.
 * Fails:  ZK_E_INPUT, also for a pipe; ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_gnark_key_open(zk_groth16_key **out, zk_source source, const zk_gnark_key_extras *extras,
                            zk_error *err);

/* The same for the file of a key for a pool. It refuses a verifying key above a size before it reads that. */
zk_status zk_gnark_key_open_file(zk_groth16_key **out, const char *path, size_t most_vkey_bytes,
                                 zk_error *err);

/* All the rest need a key that one of those has opened. */

const zk_gnark_vkey *zk_gnark_key_vkey(const zk_groth16_key *key);
const uint8_t *zk_gnark_key_vkey_bytes(size_t *size, const zk_groth16_key *key);

/* Each commitment has two bases of the same length: for itself, and for its proof of knowledge. They are
 * numbered in turn. The second reads as zk_groth16_key_read_points does, but leaves it to the caller to check
 * that the points are reduced. */
uint64_t zk_gnark_key_basis_count(const zk_groth16_key *key, size_t basis);
zk_status zk_gnark_key_read_basis(void *out, const zk_groth16_key *key, size_t basis, uint64_t first,
                                  uint64_t count, zk_error *err);
