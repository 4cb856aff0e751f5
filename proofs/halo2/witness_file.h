/* The file of a halo2 witness: the instances and the advice of a circuit of one phase. docs/formats.md gives
 * its layout. */
#pragma once

#include "proofs/halo2/column_file.h"
#include "proofs/halo2/instances.h"
#include "proofs/halo2/vkey.h"

#define ZK_HALO2_WITNESS_MAGIC "halo2 wt"
#define ZK_HALO2_MAX_WITNESS_INSTANCES (1U << 20) /* values, in all of its instance columns */

typedef struct {
    zk_halo2_instances instances; /* reduced */
    const zk_column *advice;      /* they lie in the source */
    uint32_t advice_count;
    zk_scalar digest; /* of its key, as a plain integer */
    zk_source source;
} zk_halo2_witness_file;

/* What a key asks of its witnesses. */
typedef struct {
    zk_scalar digest; /* a plain integer */
    uint32_t instance_columns, advice_columns;
    uint32_t instance_rows, advice_rows; /* the most in one column */
} zk_halo2_witness_form;

zk_halo2_witness_form zk_halo2_witness_form_of(const zk_halo2_vkey *vkey);

/* Both read the instances, and no advice. Without a key, it is checked only against itself. The memory is
 * borrowed.
 * Fails:  ZK_E_INPUT, naming the file and quoting no advice, if it is foreign, cut short or another key's;
 *         ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_halo2_witness_open(zk_halo2_witness_file **out, const char *path, const zk_halo2_vkey *vkey,
                                zk_error *err);
zk_status zk_halo2_witness_open_memory(zk_halo2_witness_file **out, const void *bytes, uint64_t size,
                                       const zk_halo2_vkey *vkey, zk_error *err);

/* What opening it with the key would have checked. Fails: ZK_E_INPUT, not naming the file. */
zk_status zk_halo2_witness_check(const zk_halo2_witness_file *file, const zk_halo2_witness_form *form,
                                 zk_error *err);

/* NULL is allowed. */
void zk_halo2_witness_close(zk_halo2_witness_file *file);

/* Fails: ZK_E_INPUT, with the remedy, if the circuit has several phases and so no witness files. */
zk_status zk_halo2_check_one_phase(const zk_halo2_circuit *circuit, zk_error *err);

/* Starts a witness's file. The caller adds the advice columns, and closes the writer.
 * Fails:  ZK_E_INPUT for several phases, or instances that do not fit the key or are not reduced; as
 *         zk_halo2_writer_open does. */
zk_status zk_halo2_witness_begin(zk_halo2_writer **out, const char *path, const zk_halo2_vkey *vkey,
                                 const zk_halo2_instances *instances, zk_error *err);
