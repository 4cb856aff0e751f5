/* Witnesses: circom's .wtns files, whose values are plain integers, or vectors that lie anywhere. The first
 * wire is 1. Each value stands for an element of the field, so one of r or more, public or private, is
 * reduced as it is read. Messages name the file and never show a value. */
#pragma once

#include "core/algebra/pairing_curve.h"
#include "core/sys/memory.h"
#include "core/sys/source.h"

typedef struct zk_wtns zk_wtns;

/* Words by which this refusal can be told from the others. */
#define ZK_WTNS_OTHER_FIELD "expected a witness in the scalar field of"

#define ZK_WTNS_IN_MEMORY "the witness" /* the name of one that has no file */

/* Checks the container and the header, and reads no value yet. The path may name a pipe, or be "-" for
 * standard input. The second borrows the memory until the witness is closed.
 * Fails:  ZK_E_INPUT; ZK_E_SYSTEM; ZK_E_NOMEM. *out is then NULL. */
zk_status zk_wtns_open(zk_wtns **out, const char *path, zk_error *err);
zk_status zk_wtns_open_memory(zk_wtns **out, const void *memory, uint64_t size, zk_error *err);

/* The wires, and for a key of gnark's the rows of their products with its matrices A and B. */
typedef enum { ZK_WTNS_WIRES, ZK_WTNS_A, ZK_WTNS_B, ZK_WTNS_VECTORS } zk_wtns_vector;

typedef struct {
    const zk_curve *curve;
    zk_extent vectors[ZK_WTNS_VECTORS];
    uint64_t wires, rows;
    bool is_montgomery; /* all three, and else they are plain integers */

    uint64_t commitment_count;
    const zk_any_g1 *commitments; /* any bytes */
    const zk_scalar *hashes;      /* their wires' values, as plain integers below r */
} zk_wtns_parts;

/* Borrows all that the parts point to. Needs a wire. Fails: ZK_E_NOMEM; *out is then NULL. */
zk_status zk_wtns_open_parts(zk_wtns **out, const zk_wtns_parts *parts, const char *name, zk_error *err);

const zk_wtns_parts *zk_wtns_parts_of(const zk_wtns *wtns);

/* Wipes what it holds, and gives it back to its budget. NULL is allowed. */
void zk_wtns_close(zk_wtns *wtns);

/* At least 1. */
uint64_t zk_wtns_count(const zk_wtns *wtns);
const char *zk_wtns_name(const zk_wtns *wtns);

/* The curve whose scalar field it is in. */
const zk_curve *zk_wtns_curve(const zk_wtns *wtns);

/* Fails: ZK_E_INPUT, with both names, unless that is a key's curve. */
zk_status zk_wtns_check_curve(const zk_wtns *wtns, const zk_curve *curve, zk_error *err);

/* Fails: ZK_E_INPUT, with both figures, unless there is one value for each of a circuit's wires. */
zk_status zk_wtns_check_count(const zk_wtns *wtns, uint64_t wires, zk_error *err);

/* Whether it comes from a pipe, and so must be held before it can be read. */
bool zk_wtns_is_stream(const zk_wtns *wtns);

/* Reads and reduces all values of a .wtns into 32 * count bytes from the budget, which must outlive the
 * witness. Does nothing if they are held already. Fails:  ZK_E_NOMEM, before anything is read; ZK_E_INPUT;
 * ZK_E_SYSTEM. Nothing is then held. */
zk_status zk_wtns_hold(zk_wtns *wtns, zk_budget *budget, zk_error *err);

/* One of a witness's vectors, in the form that a reader wants. */
typedef struct {
    const zk_wtns *wtns;
    zk_wtns_vector vector;
    bool is_montgomery;
} zk_wtns_view;

/* Copies values first .. first + count - 1, from those held or else from the file or memory, and reduces
 * them. Safe from many threads. The caller wipes `out` (explicit_bzero), also after a failure.
 * Fails:  ZK_E_INPUT; ZK_E_SYSTEM; ZK_E_MISUSE for a range past the end or a stream that is not held. */
zk_status zk_wtns_read_view(zk_scalar *out, zk_wtns_view view, uint64_t first, uint64_t count, zk_error *err);

/* The same for the wires, as plain integers. */
static inline zk_status zk_wtns_read(zk_scalar *out, const zk_wtns *wtns, uint64_t first, uint64_t count,
                                     zk_error *err)
{
    return zk_wtns_read_view(out, (zk_wtns_view){wtns, ZK_WTNS_WIRES, false}, first, count, err);
}

#define ZK_WTNS_HEADER_BYTES 76

/* Writes all of a file that comes before its values, as circom does. */
void zk_wtns_write_header(void *out, const zk_curve *curve, uint32_t count);
