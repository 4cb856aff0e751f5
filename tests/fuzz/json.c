/* Each reader is given the text. A proof or signals that are read must survive being written and read again,
 * and the clean form of a circom input must be clean. */
#include <sys/mman.h>
#include <unistd.h>

#include "core/sys/file.h"
#include "core/sys/json.h"
#include "proofs/groth16/circom/clean_input.h"
#include "proofs/groth16/json.h"
#include "tests/fuzz/fuzz.h"

static void read_proof(const zk_curve *curve, const char *text, size_t length, zk_groth16_json_style style)
{
    zk_error err = {0};
    zk_groth16_proof proof, again;
    char *written;
    if (!accepted(zk_groth16_proof_from_json(&proof, curve, text, length, &err), &err)) return;
    REQUIRE(zk_groth16_proof_to_json(&written, curve, &proof, style, &err) == ZK_OK);
    REQUIRE(zk_groth16_proof_from_json(&again, curve, written, strlen(written), &err) == ZK_OK);
    REQUIRE(memcmp(&proof, &again, sizeof proof) == 0);
    free(written);
}

static void read_signals(const char *text, size_t length, zk_groth16_json_style style)
{
    zk_error err = {0};
    zk_scalar *signals, *again;
    uint64_t count, count_again;
    char *written;
    if (!accepted(zk_groth16_signals_from_json(&signals, &count, text, length, &err), &err)) return;
    REQUIRE(zk_groth16_signals_to_json(&written, signals, count, style, &err) == ZK_OK);
    REQUIRE(zk_groth16_signals_from_json(&again, &count_again, written, strlen(written), &err) == ZK_OK);
    REQUIRE(count == count_again && memcmp(signals, again, count * sizeof *signals) == 0);
    free(again);
    free(written);
    free(signals);
}

static void read_vkey(const char *text, size_t length)
{
    zk_error err = {0};
    zk_groth16_vkey vkey;
    if (!accepted(zk_groth16_vkey_from_json(&vkey, text, length, &err), &err)) return;
    const size_t coordinates = 2 * (vkey.signal_count + 1);
    REQUIRE(zk_count_reduced(vkey.curve, vkey.ic, coordinates) == coordinates);
    free(vkey.ic);
}

static zk_status append(void *stream, const void *bytes, size_t size, zk_error *err)
{
    (void)err;
    REQUIRE(fwrite(bytes, 1, size, stream) == size);
    return ZK_OK;
}

/* Gives the clean form, for the caller to free, or NULL if the text is refused. */
static char *clean(zk_json_copy *copy, zk_error *err, zk_curve_id curve, const char *text, size_t length)
{
    const int file = memfd_create("input", 0);
    char path[32], *out;
    size_t size;
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    REQUIRE(zk_write_all(file, text, length) && lseek(file, 0, SEEK_SET) == 0);
    const zk_status status = zk_circom_input_clean(copy, path, curve, NULL, NULL, err);
    FILE *stream = open_memstream(&out, &size);
    REQUIRE(stream && lseek(file, 0, SEEK_SET) == 0);
    REQUIRE(zk_circom_input_clean(&(zk_json_copy){0}, path, curve, append, stream, NULL) == status);
    REQUIRE(fclose(stream) == 0 && close(file) == 0);
    if (status != ZK_OK) {
        REQUIRE(status == ZK_E_INPUT);
        free(out);
        return NULL;
    }
    REQUIRE(size == copy->bytes && copy->is_same == (size == length && memcmp(out, text, size) == 0));
    return out;
}

/* It must agree with the reader of whole documents, but for its numbers. */
static void read_input(const char *text, size_t length)
{
    zk_error err = {0};
    zk_json json;
    const bool is_object = accepted(zk_json_read_object(&json, text, length, &err), &err);
    json_object_put(json.root);
    const zk_curve_id curve = length % ZK_CURVE_IDS;
    zk_json_copy copy, again;
    char *first = clean(&copy, &err, curve, text, length);
    REQUIRE(first ? is_object : !is_object || strstr(err.message, "number"));
    if (!first) return;
    char *second = clean(&again, &err, curve, first, copy.bytes);
    REQUIRE(second && again.is_same);
    REQUIRE(zk_json_parse_object(&json, first, copy.bytes, &err) == ZK_OK && !json.has_huge_integer);
    json_object_put(json.root);
    free(second);
    free(first);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    zk_groth16_json_style style = size % 2 ? ZK_JSON_AS_SNARKJS : ZK_JSON_AS_RAPIDSNARK;
    for (zk_curve_id id = 0; id < ZK_CURVE_IDS; id++)
        read_proof(zk_curve_of(id), (const char *)data, size, style);
    read_signals((const char *)data, size, style);
    read_vkey((const char *)data, size);
    read_input((const char *)data, size);
    return 0;
}
