/* Finds the parts of one of gnark's proving keys, without reading its lists of points. */
#pragma once

#include "proofs/groth16/gnark/decoder.h"
#include "proofs/groth16/gnark/vkey.h"
#include "proofs/groth16/key.h"

typedef struct {
    uint64_t offset, count;
} zk_gnark_list;

typedef struct {
    zk_groth16_header header; /* but for what only the verifying key has */
    bool is_dump;             /* its lists are as in memory */
    bool is_compressed;
    zk_gnark_list lists[ZK_GROTH16_IC];
    uint64_t infinities[2]; /* the offsets of a byte for each wire: whether it is left out of A, and of B */
    zk_gnark_list bases[2 * ZK_GNARK_MAX_COMMITMENTS];
} zk_gnark_key_layout;

/* From the decoder's offset to the end of its source. */
void zk_gnark_take_key_layout(zk_gnark_key_layout *out, zk_gnark_decoder *in);

/* As gnark calls them. */
extern const char *const zk_gnark_list_names[ZK_GROTH16_ARRAYS];
