/* circom's witness generators, in any of their formats. These are the entries of system.h that have the same
 * names. A shape of no wires stands for any circuit. Messages about a generator or an input leave out the
 * name of its file. */
#pragma once

#include "proofs/system.h"

size_t zk_circom_list_formats(const char *out[ZK_MAX_GENERATOR_FORMATS]);

zk_status zk_circom_describe(char **interface, const char **format, const char *path, zk_circuit_shape shape,
                             zk_error *err);

zk_status zk_circom_open(zk_generator **out, const char *path, zk_circuit_shape shape,
                         const zk_generator_settings *settings, zk_canceller canceller, zk_error *err);
void zk_circom_close(zk_generator *generator);
void zk_circom_discard_compiled(const char *cache_folder, const char *cache_label);

zk_status zk_circom_generate(zk_generated_witness *out, zk_generator *generator, const void *input,
                             uint64_t input_bytes, zk_canceller canceller, zk_error *err);
void zk_circom_free_witness(zk_generated_witness *witness);

/* zk_circom_generate, from a file or a pipe. */
zk_status zk_circom_generate_from(zk_generated_witness *out, zk_generator *generator, const zk_source *input,
                                  zk_canceller canceller, zk_error *err);
