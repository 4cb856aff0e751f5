#include "proofs/halo2/vkey.h"

#include <stdlib.h>

#include "core/algebra/scalar.h"

#define VERSION 1
#define MAX_QUERIES (1U << 16)
#define MAX_CONSTANTS (1U << 20)
#define MAX_INSTRUCTIONS (1U << 22)
#define MAX_INSTANCE_BASES (1U << 20)
#define MAX_NAME_BYTES (1U << 24)
#define EXPORT_AGAIN ": export the key again"
#define UPGRADE ": the key is damaged, or needs a newer zkrig"

/* The file is little-endian, as the host is, and has coordinates and scalars as plain integers. */
typedef struct {
    char magic[sizeof ZK_HALO2_VKEY_MAGIC - 1];
    uint32_t version, section_count;
} file_head;

typedef struct {
    uint32_t number, size;
} section_head;

typedef struct {
    uint32_t transcript, opening, log_n, degree, blinding_rows, instance_columns;
    zk_scalar digest;
    zk_bn254_g1_affine g1;
    zk_bn254_g2_affine g2, s_g2;
} header;

enum {
    HEADER,
    ADVICE_PHASES,
    CHALLENGE_PHASES,
    QUERIES,
    CONSTANTS,
    INSTRUCTIONS,
    GATES,
    LOOKUPS,
    PERMUTED,
    FIXED_COMMITMENTS,
    SIGMA_COMMITMENTS,
    GATE_NAMES,
    DIALECT,
    LOGUPS,
    SHUFFLES,
    UNBLINDED,
    INSTANCE_BASES,
    SECTIONS,
};

/* Every section is an array, so its size is the only count there is to believe. */
static const struct {
    const char *name;
    uint32_t item_size, most;
} layouts[SECTIONS] = {
    [HEADER] = {"headers", sizeof(header), 1},
    [ADVICE_PHASES] = {"advice columns", sizeof(uint32_t), ZK_HALO2_MAX_COLUMNS},
    [CHALLENGE_PHASES] = {"challenges", sizeof(uint32_t), ZK_HALO2_MAX_COLUMNS},
    [QUERIES] = {"queries", sizeof(zk_halo2_query), MAX_QUERIES},
    [CONSTANTS] = {"constants", sizeof(zk_scalar), MAX_CONSTANTS},
    [INSTRUCTIONS] = {"instructions", sizeof(zk_halo2_instruction), MAX_INSTRUCTIONS},
    [GATES] = {"gates", sizeof(uint32_t), MAX_INSTRUCTIONS},
    [LOOKUPS] = {"lookups", sizeof(zk_halo2_lookup), ZK_HALO2_MAX_COLUMNS},
    [PERMUTED] = {"permuted columns", sizeof(uint32_t), ZK_HALO2_MAX_COLUMNS},
    [FIXED_COMMITMENTS] = {"fixed commitments", sizeof(zk_bn254_g1_affine), ZK_HALO2_MAX_COLUMNS},
    [SIGMA_COMMITMENTS] = {"sigma commitments", sizeof(zk_bn254_g1_affine), ZK_HALO2_MAX_COLUMNS},
    [GATE_NAMES] = {"bytes of gates' names", 1, MAX_NAME_BYTES},
    [DIALECT] = {"dialects", sizeof(uint32_t), 1},
    [LOGUPS] = {"logup inputs", sizeof(zk_halo2_grouped_pair), ZK_HALO2_MAX_COLUMNS},
    [SHUFFLES] = {"shuffles", sizeof(zk_halo2_grouped_pair), ZK_HALO2_MAX_COLUMNS},
    [UNBLINDED] = {"unblinded columns", sizeof(uint32_t), ZK_HALO2_MAX_COLUMNS},
    [INSTANCE_BASES] = {"instance bases", sizeof(zk_bn254_g1_affine), MAX_INSTANCE_BASES},
};

/* The key's arrays point into these aligned copies, which it owns. A section that the file lacks is empty. */
typedef struct {
    zk_halo2_vkey vkey;
    void *items[SECTIONS];
    uint32_t counts[SECTIONS];
} stored_key;

/* The container */

typedef struct {
    const uint8_t *at;
    size_t left;
} cursor;

static zk_status take(void *out, cursor *file, size_t size, zk_error *err)
{
    if (size > file->left) return zk_fail(err, ZK_E_INPUT, "the key is cut short" EXPORT_AGAIN);
    if (out) memcpy(out, file->at, size);
    *file = (cursor){file->at + size, file->left - size};
    return ZK_OK;
}

/* A section that is not known may hold constraints, so it is never passed over. */
static zk_status read_section(stored_key *key, cursor *file, zk_error *err)
{
    section_head head;
    zk_status status = take(&head, file, sizeof head, err);
    if (status != ZK_OK) return status;
    if (head.number >= SECTIONS)
        return zk_fail(err, ZK_E_INPUT, "section %u is unknown" UPGRADE, head.number);
    const char *name = layouts[head.number].name;
    const uint32_t item_size = layouts[head.number].item_size, count = head.size / item_size;
    if (key->items[head.number] || head.size % item_size != 0)
        return zk_fail(err, ZK_E_INPUT, "the section of %s is repeated, or ends within one" EXPORT_AGAIN,
                       name);
    if (count > layouts[head.number].most)
        return zk_fail(err, ZK_E_INPUT, "the key has %u %s, and the limit is %u", count, name,
                       layouts[head.number].most);

    const uint8_t *body = file->at;
    status = take(NULL, file, head.size, err);
    if (status != ZK_OK) return status;
    key->items[head.number] = malloc(zk_max(head.size, 1));
    if (!key->items[head.number]) return zk_fail(err, ZK_E_NOMEM, "out of memory for %u %s", count, name);
    memcpy(key->items[head.number], body, head.size);
    key->counts[head.number] = count;
    return ZK_OK;
}

static zk_status read_sections(stored_key *key, cursor file, zk_error *err)
{
    file_head head;
    zk_status status = take(&head, &file, sizeof head, err);
    if (status != ZK_OK) return status;
    if (memcmp(head.magic, ZK_HALO2_VKEY_MAGIC, sizeof head.magic) != 0)
        return zk_fail(err, ZK_E_INPUT,
                       "expected a key that starts with \"" ZK_HALO2_VKEY_MAGIC "\"" EXPORT_AGAIN);
    if (head.version != VERSION)
        return zk_fail(err, ZK_E_INPUT, "its version is %u, expected %d" UPGRADE, head.version, VERSION);
    for (uint32_t i = 0; status == ZK_OK && i < head.section_count; i++)
        status = read_section(key, &file, err);
    if (status != ZK_OK || file.left == 0) return status;
    return zk_fail(err, ZK_E_INPUT, "the key ends %zu bytes before the file does" EXPORT_AGAIN, file.left);
}

/* Numbers and points. Each is put into Montgomery form where it lies, and false means that it is not one. */

static bool decode_scalar(zk_scalar *scalar)
{
    return zk_bn254_fr_from_bytes(scalar, (const uint8_t *)scalar);
}

static bool decode_coordinate(zk_bn254_fq *coordinate)
{
    return zk_bn254_fq_from_bytes(coordinate, (const uint8_t *)coordinate);
}

/* Takes infinity, which commits to a column of zeros. */
static bool decode_g1(zk_bn254_g1_affine *point)
{
    return decode_coordinate(&point->x) && decode_coordinate(&point->y) &&
           zk_bn254_g1_affine_on_curve(*point);
}

/* Refuses infinity, with which the pairings would prove nothing. */
static bool prepare_g2(zk_bn254_g2_prepared *out, zk_bn254_g2_affine point)
{
    return decode_coordinate(&point.x.c0) && decode_coordinate(&point.x.c1) &&
           decode_coordinate(&point.y.c0) && decode_coordinate(&point.y.c1) &&
           !zk_bn254_g2_affine_is_infinity(point) && zk_bn254_g2_affine_on_curve(point) &&
           zk_bn254_g2_prepare(out, point);
}

static zk_status decode_commitments(stored_key *key, unsigned section, zk_error *err)
{
    zk_bn254_g1_affine *points = key->items[section];
    for (uint32_t i = 0; i < key->counts[section]; i++)
        if (!decode_g1(&points[i]))
            return zk_fail(err, ZK_E_INPUT, "number %u of the %s is not on the curve" EXPORT_AGAIN, i,
                           layouts[section].name);
    return ZK_OK;
}

/* The key */

static zk_status read_header(zk_halo2_vkey *vkey, header *fields, zk_error *err)
{
    if (fields->transcript >= ZK_HALO2_TRANSCRIPT_KINDS)
        return zk_fail(err, ZK_E_INPUT, "transcript %u is unknown" UPGRADE, fields->transcript);
    if (fields->opening >= ZK_HALO2_OPENING_KINDS)
        return zk_fail(err, ZK_E_INPUT, "opening %u is unknown" UPGRADE, fields->opening);
    if (!decode_scalar(&fields->digest))
        return zk_fail(err, ZK_E_INPUT, "the digest is not below the modulus" EXPORT_AGAIN);
    if (!decode_g1(&fields->g1) || zk_bn254_g1_affine_is_infinity(fields->g1) ||
        !prepare_g2(&vkey->kzg.g2, fields->g2) || !prepare_g2(&vkey->kzg.s_g2, fields->s_g2))
        return zk_fail(err, ZK_E_INPUT,
                       "a point of the setup is at infinity, or outside its group" EXPORT_AGAIN);
    vkey->transcript = (zk_halo2_transcript_kind)fields->transcript;
    vkey->opening = (zk_halo2_opening_kind)fields->opening;
    vkey->digest = fields->digest;
    vkey->kzg.g1 = fields->g1;
    return ZK_OK;
}

static zk_status read_circuit(zk_halo2_circuit *circuit, const header *fields, const stored_key *key,
                              zk_error *err)
{
    *circuit = (zk_halo2_circuit){
        .dialect = key->counts[DIALECT] ? *(const uint32_t *)key->items[DIALECT] : ZK_HALO2_AXIOM,
        .log_n = fields->log_n,
        .blinding_rows = fields->blinding_rows,
        .degree = fields->degree,
        .column_counts[ZK_HALO2_ADVICE] = key->counts[ADVICE_PHASES],
        .column_counts[ZK_HALO2_FIXED] = key->counts[FIXED_COMMITMENTS],
        .column_counts[ZK_HALO2_INSTANCE] = fields->instance_columns,
        .challenge_count = key->counts[CHALLENGE_PHASES],
        .query_count = key->counts[QUERIES],
        .gate_count = key->counts[GATES],
        .lookup_count = key->counts[LOOKUPS],
        .permuted_count = key->counts[PERMUTED],
        .logup_count = key->counts[LOGUPS],
        .shuffle_count = key->counts[SHUFFLES],
        .unblinded_count = key->counts[UNBLINDED],
        .gate_names_size = key->counts[GATE_NAMES],
        .advice_phases = key->items[ADVICE_PHASES],
        .challenge_phases = key->items[CHALLENGE_PHASES],
        .queries = key->items[QUERIES],
        .program = {key->items[INSTRUCTIONS], key->items[CONSTANTS], key->counts[INSTRUCTIONS],
                    key->counts[CONSTANTS]},
        .gates = key->items[GATES],
        .lookups = key->items[LOOKUPS],
        .permuted = key->items[PERMUTED],
        .logups = key->items[LOGUPS],
        .shuffles = key->items[SHUFFLES],
        .unblinded = key->items[UNBLINDED],
        .gate_names = key->items[GATE_NAMES],
    };
    for (uint32_t i = 0; i < circuit->program.constant_count; i++)
        if (!decode_scalar(&circuit->program.constants[i]))
            return zk_fail(err, ZK_E_INPUT, "constant %u is not below the modulus" EXPORT_AGAIN, i);
    return zk_halo2_circuit_check(circuit, err);
}

static zk_status read_key(stored_key *key, zk_error *err)
{
    if (key->counts[HEADER] == 0) return zk_fail(err, ZK_E_INPUT, "the key has no header" EXPORT_AGAIN);
    if (key->counts[SIGMA_COMMITMENTS] != key->counts[PERMUTED])
        return zk_fail(err, ZK_E_INPUT,
                       "the key has %u sigma commitments for %u permuted columns" EXPORT_AGAIN,
                       key->counts[SIGMA_COMMITMENTS], key->counts[PERMUTED]);
    key->vkey.fixed_commitments = key->items[FIXED_COMMITMENTS];
    key->vkey.sigma_commitments = key->items[SIGMA_COMMITMENTS];
    key->vkey.instance_bases = key->items[INSTANCE_BASES];
    key->vkey.instance_base_count = key->counts[INSTANCE_BASES];
    zk_status status = read_header(&key->vkey, key->items[HEADER], err);
    if (status == ZK_OK) status = read_circuit(&key->vkey.circuit, key->items[HEADER], key, err);
    if (status == ZK_OK) status = decode_commitments(key, FIXED_COMMITMENTS, err);
    if (status == ZK_OK) status = decode_commitments(key, INSTANCE_BASES, err);
    return status == ZK_OK ? decode_commitments(key, SIGMA_COMMITMENTS, err) : status;
}

zk_status zk_halo2_vkey_read(zk_halo2_vkey **out, const uint8_t *bytes, size_t size, zk_error *err)
{
    *out = NULL;
    stored_key *key = calloc(1, sizeof *key);
    if (!key) return zk_fail(err, ZK_E_NOMEM, "out of memory for a verifying key");
    zk_status status = read_sections(key, (cursor){bytes, size}, err);
    if (status == ZK_OK) status = read_key(key, err);
    if (status == ZK_OK)
        *out = &key->vkey;
    else
        zk_halo2_vkey_free(&key->vkey);
    return status;
}

void zk_halo2_vkey_free(zk_halo2_vkey *vkey)
{
    stored_key *key = (stored_key *)vkey;
    for (size_t i = 0; key && i < SECTIONS; i++) free(key->items[i]);
    free(key);
}

/* Writing */

typedef struct {
    const void *items;
    uint32_t count;
    const zk_modulus *field; /* of all that they hold, or NULL if they are to be copied as they are */
} section_body;

static void encode_elements(void *elements, size_t bytes, const zk_modulus *field)
{
    for (uint8_t *at = elements; at < (uint8_t *)elements + bytes; at += sizeof(zk_scalar)) {
        zk_scalar element;
        memcpy(&element, at, sizeof element);
        element = zk_scalar_to_integer(element, field);
        memcpy(at, &element, sizeof element);
    }
}

static zk_status write_sections(uint8_t **bytes, size_t *size, const section_body *bodies, zk_error *err)
{
    *size = sizeof(file_head);
    for (uint32_t i = 0; i < SECTIONS; i++)
        *size += sizeof(section_head) + (size_t)bodies[i].count * layouts[i].item_size;
    *bytes = malloc(*size);
    if (!*bytes) return zk_fail(err, ZK_E_NOMEM, "out of memory for a verifying key of %zu bytes", *size);
    uint8_t *at = mempcpy(*bytes, &(file_head){ZK_HALO2_VKEY_MAGIC, VERSION, SECTIONS}, sizeof(file_head));
    for (uint32_t i = 0; i < SECTIONS; i++) {
        const section_head head = {i, bodies[i].count * layouts[i].item_size};
        at = mempcpy(at, &head, sizeof head);
        if (head.size > 0) memcpy(at, bodies[i].items, head.size);
        if (bodies[i].field) encode_elements(at, head.size, bodies[i].field);
        at += head.size;
    }
    return ZK_OK;
}

zk_status zk_halo2_vkey_write(uint8_t **bytes, size_t *size, const zk_halo2_vkey *vkey, zk_bn254_g2_affine g2,
                              zk_bn254_g2_affine s_g2, zk_error *err)
{
    const zk_modulus *fr = &zk_bn254_fr_modulus, *fq = &zk_bn254_fq_modulus;
    const zk_halo2_circuit *circuit = &vkey->circuit;
    const uint32_t *columns = circuit->column_counts, dialect = circuit->dialect;
    header fields = {vkey->transcript,
                     vkey->opening,
                     circuit->log_n,
                     circuit->degree,
                     circuit->blinding_rows,
                     columns[ZK_HALO2_INSTANCE],
                     zk_bn254_fr_to_integer(vkey->digest),
                     vkey->kzg.g1,
                     g2,
                     s_g2};
    encode_elements((uint8_t *)&fields + offsetof(header, g1), sizeof fields - offsetof(header, g1), fq);
    const section_body bodies[SECTIONS] = {
        [HEADER] = {&fields, 1, NULL},
        [ADVICE_PHASES] = {circuit->advice_phases, columns[ZK_HALO2_ADVICE], NULL},
        [CHALLENGE_PHASES] = {circuit->challenge_phases, circuit->challenge_count, NULL},
        [QUERIES] = {circuit->queries, circuit->query_count, NULL},
        [CONSTANTS] = {circuit->program.constants, circuit->program.constant_count, fr},
        [INSTRUCTIONS] = {circuit->program.instructions, circuit->program.instruction_count, NULL},
        [GATES] = {circuit->gates, circuit->gate_count, NULL},
        [LOOKUPS] = {circuit->lookups, circuit->lookup_count, NULL},
        [PERMUTED] = {circuit->permuted, circuit->permuted_count, NULL},
        [FIXED_COMMITMENTS] = {vkey->fixed_commitments, columns[ZK_HALO2_FIXED], fq},
        [SIGMA_COMMITMENTS] = {vkey->sigma_commitments, circuit->permuted_count, fq},
        [GATE_NAMES] = {circuit->gate_names, circuit->gate_names_size, NULL},
        [DIALECT] = {&dialect, 1, NULL},
        [LOGUPS] = {circuit->logups, circuit->logup_count, NULL},
        [SHUFFLES] = {circuit->shuffles, circuit->shuffle_count, NULL},
        [UNBLINDED] = {circuit->unblinded, circuit->unblinded_count, NULL},
        [INSTANCE_BASES] = {vkey->instance_bases, vkey->instance_base_count, fq},
    };
    return write_sections(bytes, size, bodies, err);
}
