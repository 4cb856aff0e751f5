/* KZG params files. Each holds k as 4 bytes, then the n = 2^k points of g, those of g_lagrange, and a few of
 * G2, which a prover does not need and which are not read. There is no magic number: the length tells the
 * layouts apart.
 *
 *     layout      a point of G1            after g_lagrange            length
 *     zkWasm's    x and a sign             the number 64 and s * G2    64 n + 72
 *     processed   x and a sign             G2 and s * G2               64 n + 132
 *     raw         x and y, as in memory    G2 and s * G2               128 n + 260 */
#pragma once

#include "core/algebra/bn254.h"
#include "core/sys/threads.h"

/* Reads the header alone.
 * Fails:  ZK_E_INPUT if the length fits no layout for that k; ZK_E_SYSTEM. Every message names the path. */
zk_status zk_halo2_params_k(unsigned *k, const char *path, zk_error *err);

/* Reads either set of 2^k points, or both, on all threads. Each point is checked, and so is each set's sum.
 * Needs:  the caller holds no compute slot.
 * Fails:  as above, and with ZK_E_INPUT if the file has another k or is damaged; the sets then hold junk. */
zk_status zk_halo2_params_read(zk_bn254_g1_affine *g_or_null, zk_bn254_g1_affine *g_lagrange_or_null,
                               unsigned k, const char *path, zk_threads *threads, zk_error *err);
