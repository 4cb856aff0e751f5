/* The files in fixtures/. What these give lasts until the test ends. */
#pragma once

#include "proofs/groth16/gnark/key.h"
#include "tests/groth16_formats/fixture.h"

#define ZK_KEY_FORMS 3
#define ZK_BLS377_FOLDER ZK_CURVE_IDS

extern const char *const zk_key_forms[ZK_KEY_FORMS]; /* the files' names */

/* The folder is a curve's id, or ZK_BLS377_FOLDER. */
const char *zk_gnark_path(int folder, const char *name);
zk_blob zk_gnark_file(int folder, const char *name);

/* Those of the curve's key for a pool. */
zk_gnark_key_extras zk_gnark_extras(int curve);

/* Whether gnark's verification accepts the bytes as a proof of the fixture's public inputs. */
bool zk_gnark_accepts(int curve, zk_blob proof);
