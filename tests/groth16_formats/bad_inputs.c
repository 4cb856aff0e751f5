#include "tests/groth16_formats/bad_inputs.h"

#include <stdio.h>
#include <string.h>

#include "core/sys/text.h"
#include "tests/groth16_formats/points.h"

/* Keys and witnesses */

#define R_BYTES "010000f093f5e1439170b97948e833285d588181b64550b829a031e1724e6430"
#define Q_BYTES "47fd7cd8168c203c8dca7168916a81975d588181b64550b829a031e1724e6430"
#define BLS381_R_BYTES "01000000fffffffffe5bfeff02a4bd5305d8a10908d83933487d9d2953a7ed73"
#define BLS377_Q_BYTES \
    "0100000000c0088500000030445d0b17004809ba2f62f31e8f13f500f3d9221a3b49a16cc0053bc6ea10c517463aae01"

enum { KEY, WITNESS };
enum { COUNTS = 72, ALPHA = 84, FIRST_TERM = 4, KEY_SECTIONS = 10 }; /* the first three are offsets */

static const struct {
    int file;
    uint32_t section;
    size_t offset;
    const char *hex, *cause, *rapidsnark;
} patches[] = {
    {KEY, 1, 0, "02", "found one for PLONK", "zkey file is not groth16"},
    {KEY, 1, 0, "0a", "found one for FFLONK", "zkey file is not groth16"},
    {KEY, 2, 0, "30000000" BLS377_Q_BYTES, "BN254 or BLS12-381, found one for BLS12-377",
     "zkey curve not supported"},
    {KEY, 2, 40, BLS381_R_BYTES, "BN254, found its q with another r", "zkey curve not supported"},
    {KEY, 2, COUNTS, "08", "section 5 (A) has 448 bytes, but should have 512", NULL},
    {KEY, 2, COUNTS + 4, "07", "7 public signals need more than its 7 wires", NULL},
    {KEY, 2, COUNTS + 8, "0c", "12 rows, which is not a power of two", NULL},
    {KEY, 2, COUNTS + 8, "00000010", "2^28 rows, and the limit is 2^27", NULL},
    {KEY, 2, ALPHA, "0102030405060708", "alpha1 is not on the curve", NULL},
    {KEY, 3, 64, "0102030405060708", "IC[1] is not on the curve", NULL},
    {KEY, 4, FIRST_TERM, "02", "coefficient 0 is for matrix 2", NULL},
    {KEY, 4, FIRST_TERM + 44 + 4, "08", "coefficient 1 is for row 8, but the domain has 8 rows", NULL},
    {KEY, 4, FIRST_TERM + 8, "07", "coefficient 0 is for wire 7, but the circuit has 7 wires", NULL},
    {KEY, 4, FIRST_TERM + 8, "ffffffff", "is for wire 4294967295", NULL},
    {KEY, 4, FIRST_TERM + 12, R_BYTES, "coefficient 0 is not below r", NULL},
    {KEY, 7, 4 * 128 + 96, Q_BYTES, "point 4 of B2 has a coordinate of q or more", NULL},
    {KEY, 9, 3 * 64, "0102030405060708", "point 3 of H is not on the curve", NULL},
    {WITNESS, 1, 4, BLS381_R_BYTES, "found one for BLS12-381", "different wtns curve"},
    {WITNESS, 1, 0, "0800000001000000ffffffff", "found one for Goldilocks", "different wtns curve"},
    {WITNESS, 1, 36, "08", "section 2 (values) has 224 bytes, but should have 256", NULL},
    {WITNESS, 2, 0, "02", "its first value is not the constant 1", NULL},
    {WITNESS, 2, 0, R_BYTES, "its first value is not the constant 1", NULL},
    {WITNESS, 2, 32, R_BYTES, "does not satisfy the circuit", NULL},
    {WITNESS, 2, 32, "27", "does not satisfy the circuit", NULL},
    {WITNESS, 2, 5 * 32, "0a", "does not satisfy the circuit", NULL},
};

enum {
    SWAPPED,
    SHORT_WITNESS,
    LONG_WITNESS,
    CUT_WITNESS,
    EMPTY_KEY,
    CHUNKED_KEY,
    BARE_WITNESS,
    JSON_WITNESS,
    WIDE_INPUT,
    JSON_KEY,
    OTHER_JOBS
};

const int zk_bad_job_count = OTHER_JOBS + KEY_SECTIONS + ZK_COUNT_OF(patches);

/* The first part of a chunked key is its first section, under another magic and without the id. */
static zk_blob first_chunk(zk_blob key)
{
    zk_blob section = zk_blob_section(key, 1);
    return zk_blob_splice((zk_blob){section.data - 8, section.size + 8}, 0, 0, "zkyb\1\0\0\0\1\0\0\0", 12);
}

static zk_bad_job other_job(zk_bad_job job, int which)
{
    switch (which) {
    case SWAPPED:
        return (zk_bad_job){job.witness, job.key, "found a witness (.wtns): check the order", NULL};
    case SHORT_WITNESS:
        return (zk_bad_job){job.key, zk_fixture("silent/witness.wtns"),
                            "3 values, but the key's circuit has 7",
                            "Invalid witness length. Circuit: 7, witness: 3"};
    case LONG_WITNESS:
        return (zk_bad_job){zk_fixture("silent/circuit.zkey"), job.witness,
                            "7 values, but the key's circuit has 3",
                            "Invalid witness length. Circuit: 3, witness: 7"};
    case CUT_WITNESS:
        return (zk_bad_job){
            job.key, {job.witness.data, job.witness.size - 1}, "cut short in section 2 (values)", NULL};
    case EMPTY_KEY:
        return (zk_bad_job){zk_blob_new(0), job.witness, "it is empty", NULL};
    case CHUNKED_KEY:
        return (zk_bad_job){first_chunk(job.key), job.witness, "found one part of a chunked key", NULL};
    case BARE_WITNESS:
        return (zk_bad_job){job.key, zk_blob_section(job.witness, 2), "values with no header", NULL};
    case JSON_WITNESS:
        return (zk_bad_job){job.key, zk_blob_encode("\ufeff\r\n [\"1\", \"38\"]", "UTF-8"),
                            "a witness that was exported", NULL};
    case WIDE_INPUT:
        return (zk_bad_job){job.key, zk_blob_encode("\ufeff{\"x\": \"3\"}", "UTF-16BE"),
                            "found JSON, an object such as circom's input", NULL};
    default:
        return (zk_bad_job){zk_fixture("cubic/verification_key.json"), job.witness,
                            "expected a .zkey file, found JSON", NULL};
    }
}

static zk_bad_job cut_key(zk_bad_job job, uint32_t id)
{
    zk_blob section = zk_blob_section(job.key, id), cause = zk_blob_new(64);
    job.key.size = (size_t)(section.data - job.key.data) + section.size / 2;
    snprintf(cause.data, cause.size, "cut short in section %u (", id);
    job.cause = cause.data;
    return job;
}

zk_bad_job zk_bad_job_at(int index)
{
    zk_bad_job job = {.key = zk_fixture("cubic/circuit.zkey"), .witness = zk_fixture("cubic/witness.wtns")};
    if (index < OTHER_JOBS) return other_job(job, index);
    index -= OTHER_JOBS;
    if (index < KEY_SECTIONS) return cut_key(job, (uint32_t)index + 1);
    index -= KEY_SECTIONS;

    zk_error err;
    zk_blob section =
        zk_blob_section(patches[index].file == KEY ? job.key : job.witness, patches[index].section);
    size_t length = strlen(patches[index].hex);
    ck_assert_uint_le(patches[index].offset + length / 2, section.size);
    ZK_ASSERT_OK(
        zk_hex_decode(section.data + patches[index].offset, length / 2, patches[index].hex, length, &err));
    job.cause = patches[index].cause;
    job.rapidsnark = patches[index].rapidsnark;
    return job;
}

/* Proofs, signals and verification keys */

#define SIGNALS(first, last) "[\"" first "\",\"" CUBIC_INVERSE "\"" last "]"
#define R_PLUS_38 "21888242871839275222246405745257275088548364400416034343698204186575808495655"
#define TWO_TO_256_PLUS_38 "115792089237316195423570985008687907853269984665640564039457584007913129639974"
#define Q_PLUS_1 "21888242871839275222246405745257275088696311157297823662689037894645226208584"
#define Q_HEX "30644e72e131a029b85045b68181585d97816a916871ca8d3c208c16d87cfd47"
#define R_PLUS_38_HEX "30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000027"
#define G2_INFINITY "[[\"0\",\"0\"],[\"1\",\"0\"],[\"0\",\"0\"]]"
#define G2_X0 "10857046999023057135944570762232829481370756359578518086990519993285655852781"
#define G2_X1 "11559732032986387107991004021392285783925812861821192530917403151452391805634"
#define G2_Y0 "8495653923123431417604973247489272438418190587263600148770280649306958101930"
#define G2_Y1 "4082367875863433681332203403145435568316851327593401208105741076214120093531"

enum { VKEY, PUBLIC, PROOF };

typedef struct {
    int document;
    bool is_false;
    const char *member; /* NULL replaces the whole document */
    const char *value, *cause;
} edit;

static const edit edits[] = {
    {PROOF, true, "pi_a", G1("1", "2", "1"), "the pairing check fails"},
    {PROOF, true, "pi_b", G2(G2_X0, G2_X1, G2_Y0, G2_Y1), "the pairing check fails"},
    {PROOF, true, "pi_c", G1("1", "2", "1"), "the pairing check fails"},
    {PROOF, true, NULL, "{\"pi_a\":[0,1,0],\"pi_b\":" G2_INFINITY ",\"pi_c\":[0,1,0]}",
     "the pairing check fails"},
    {PROOF, true, "pi_a", G1("1", "3", "1"), "pi_a is not on the curve"},
    {PROOF, true, "pi_b", G2(G2_X0, G2_X1, G2_Y0, "1"), "pi_b is not on the curve"},
    {PROOF, true, "pi_c", G1("1", "3", "1"), "pi_c is not on the curve"},
    {PROOF, true, "pi_b", G2(G2_X1, G2_X0, G2_Y1, G2_Y0), "as in EVM calldata"},
    {PROOF, true, "pi_b", ZK_BN254_OUTSIDE_G2, "pi_b is outside the subgroup"},
    {PROOF, false, "pi_a", G1(Q_PLUS_1, "2", "1"), "pi_a: expected a coordinate below q"},
    {PROOF, true, "pi_a", G1("1", "2", "2"), "pi_a is not on the curve"},
    {PROOF, true, "pi_a", G1("4", "16", "2"), "the pairing check fails"},
    {PROOF, false, "pi_a", G1("1", "2", Q_PLUS_1), "pi_a: expected a coordinate below q"},
    {PROOF, false, "pi_a", G1("0x" Q_HEX, "2", "1"), "pi_a: expected a coordinate below q"},
    {PROOF, false, NULL, "{\"proof\":{},\"pub_signals\":[]}", "an object that wraps a proof"},
    {PUBLIC, false, NULL, "{\"proof\":{},\"publicSignals\":[]}", "an object that wraps a proof"},
    {PUBLIC, true, NULL, SIGNALS("0x" R_PLUS_38_HEX, ",\"2\""), "public signal 0 is not below"},
    {PUBLIC, false, NULL, SIGNALS("0x1" R_PLUS_38_HEX, ",\"2\""), "expected a number below 2^256"},
    {PUBLIC, false, NULL, "[\n\"38\",\n]", "line 3, column 1: "},
    {VKEY, false, "nPublic", "\"2\"", "nPublic is \"2\", but IC has 4 points"},
    {VKEY, false, "nPublic", "\"0x10000000000000003\"", "but IC has 4 points"},
    {VKEY, false, "curve", "\"bn-12\"", "its curve is \"bn-12\""},
    {VKEY, false, "protocol", "\"groth160\"", "its protocol is \"groth160\""},
    {PROOF, false, "pi_b", G1("1", "2", "1"), "pi_b: expected a pair of numbers"},
    {PROOF, false, "pi_c", NULL, "pi_c: expected a point's three coordinates, found nothing"},
    {PROOF, false, "protocol", "\"plonk\"", "its protocol is \"plonk\""},
    {PROOF, false, NULL, "{\"pi_a\":[\"1\",", "found the end of the text"},
    {PROOF, false, NULL, "", "it is empty"},
    {PUBLIC, true, NULL, SIGNALS("39", ",\"2\""), "the pairing check fails"},
    {PUBLIC, true, NULL, SIGNALS(R_PLUS_38, ",\"2\""), "public signal 0 is not below"},
    {PUBLIC, false, NULL, SIGNALS(TWO_TO_256_PLUS_38, ",\"2\""), "expected a number below 2^256"},
    {PUBLIC, false, NULL, SIGNALS("-38", ",\"2\""), "public signal 0: expected decimal digits"},
    {PUBLIC, false, NULL, SIGNALS("38", ""), "wrong number of public signals: found 2, but the key is for 3"},
    {PUBLIC, false, NULL, SIGNALS("38", ",\"2\",\"0\""), "wrong number of public signals: found 4"},
    {VKEY, false, "protocol", "\"plonk\"", "its protocol is \"plonk\""},
    {VKEY, false, "protocol", "\"fflonk\"", "its protocol is \"fflonk\""},
    {VKEY, false, "curve", "\"bls12377\"", "its curve is \"bls12377\"; expected bn128 or bls12381"},
    {PROOF, false, "curve", "\"bls12381\"", "a proof on BLS12-381, but the key is for BN254"},
    {VKEY, false, "nPublic", "2", "nPublic is 2, but IC has 4 points"},
    {VKEY, false, "IC", "[]", "IC: expected 1 to"},
    {VKEY, false, "vk_alpha_1", G1("1", "3", "1"), "alpha is not on the curve"},
    {VKEY, false, "vk_gamma_2", G2_INFINITY, "gamma is at infinity"},
    {VKEY, false, "vk_delta_2", ZK_BN254_OUTSIDE_G2, "delta is outside the subgroup"},
};

static const edit bls381_edits[] = {
    {PROOF, true, "pi_a", ZK_BLS381_OF_ORDER_3, "pi_a is outside the subgroup"},
    {PROOF, true, "pi_b", ZK_BLS381_OUTSIDE_G2, "pi_b is outside the subgroup"},
    {PROOF, true, "pi_c", G1("1", "2", "1"), "pi_c is not on the curve"},
    {PROOF, false, "pi_c", G1("0x1a0111ea397fe69b" Q_HEX "0000000000000000", "2", "1"),
     "pi_c: expected a coordinate below q"},
    {PROOF, false, "pi_c", G1("0x" Q_HEX Q_HEX, "2", "1"), "expected a number below 2^384"},
    {PROOF, false, "curve", "\"bn128\"", "a proof on BN254, but the key is for BLS12-381"},
    {PUBLIC, true, NULL, SIGNALS(R_PLUS_38, ",\"2\""), "the pairing check fails"}, /* below this r */
    {VKEY, false, "vk_delta_2", ZK_BLS381_OUTSIDE_G2, "delta is outside the subgroup"},
};

static const int wrong_orders[][3] = {
    {VKEY, PROOF, PUBLIC}, {PUBLIC, VKEY, PROOF}, {PROOF, PUBLIC, VKEY}, {VKEY, PUBLIC, VKEY}};

const int zk_bad_claim_count = ZK_COUNT_OF(edits) + ZK_COUNT_OF(bls381_edits) + ZK_COUNT_OF(wrong_orders);

zk_bad_claim zk_bad_claim_at(int index)
{
    enum { OF_BN254 = ZK_COUNT_OF(edits), EDITS = OF_BN254 + ZK_COUNT_OF(bls381_edits) };
    const char *set = zk_fixture_path(index >= OF_BN254 && index < EDITS ? "bls12381" : "cubic");
    const char *texts[] = {zk_blob_of_file(zk_test_path(set, "verification_key.json")).data,
                           zk_blob_of_file(zk_test_path(set, "public.json")).data,
                           zk_blob_of_file(zk_test_path(set, "proof.json")).data};
    if (index >= EDITS) {
        const int *order = wrong_orders[index - EDITS];
        return (zk_bad_claim){texts[order[0]], texts[order[1]], texts[order[2]], false,
                              "check the order of the arguments"};
    }
    const edit *it = index < OF_BN254 ? &edits[index] : &bls381_edits[index - OF_BN254];
    const char **text = &texts[it->document];
    *text = it->member ? zk_json_with(*text, it->member, it->value) : it->value;
    return (zk_bad_claim){texts[VKEY], texts[PUBLIC], texts[PROOF], it->is_false, it->cause};
}
