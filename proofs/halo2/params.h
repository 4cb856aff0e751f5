/* KZG params files. Each holds k as 4 bytes, then the n = 2^k points of g, those of g_lagrange, and a few of
 * G2, which only a verifier needs. There is no magic number: the length tells the
 * layouts apart.
 *
 *     layout      a point of G1            after g_lagrange            length
 *     zkWasm's    x and a sign             the number 64 and s * G2    64 n + 72
 *     processed   x and a sign             G2 and s * G2               64 n + 132
 *     raw         x and y, as in memory    G2 and s * G2               128 n + 260 */
#pragma once

#include "core/algebra/bn254_tower.h"
#include "core/sys/threads.h"

/* Reads the header alone.
 * Fails:  ZK_E_INPUT if the length fits no layout for that k; ZK_E_SYSTEM. Every message names the path. */
zk_status zk_halo2_params_k(unsigned *k, const char *path, zk_error *err);

/* Reads either set of 2^k points, or both, on all threads. Each point is checked, and so is each set's sum.
 * Needs:  the caller holds no compute slot.
 * Fails:  as above, and with ZK_E_INPUT if the file has another k or is damaged; the sets then hold junk. */
zk_status zk_halo2_params_read(zk_bn254_g1_affine *g_or_null, zk_bn254_g1_affine *g_lagrange_or_null,
                               unsigned k, const char *path, zk_threads *threads, zk_error *err);

/* What a verifier needs of a file in zkWasm's layout: g[0], and s * G2, both checked.
 * Fails:  as zk_halo2_params_k does, and with ZK_E_INPUT for another layout or a damaged point. */
zk_status zk_halo2_params_read_zkwasm_setup(zk_bn254_g1_affine *g1, zk_bn254_g2_affine *s_g2,
                                            const char *path, zk_error *err);
