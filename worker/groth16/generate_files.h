/* One witness, from the files of a generator and an input: what `zkrig witness` and `fullprove` share. */
#pragma once

#include "proofs/system.h"
#include "worker/settings/settings.h"

/* All zero is none. */
typedef struct {
    zk_generated_witness witness;
    zk_devices *host; /* whose budget it is charged to */
} zk_file_witness;

/* The input may be a pipe, or "-". A shape of no wires stands for any circuit. *out is to be destroyed
 * whatever the outcome. Fails: as open_generator and generate of system.h do, naming the file. */
zk_status zk_generate_from_files(zk_file_witness *out, const char *generator, const char *input,
                                 zk_circuit_shape shape, const zk_settings *settings, zk_error *err);

void zk_file_witness_destroy(zk_file_witness *made);
