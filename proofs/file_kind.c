#include "proofs/file_kind.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "core/sys/encoding.h"

#define START(bytes) bytes, sizeof(bytes) - 1
#define ZEROS_31 "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
#define BARE_VALUES "a witness's values with no header: have circom's calculator write a .wtns file"
#define SEE_FULLPROVE "check the order of the arguments, or see zkrig fullprove --help"
#define GNARK_KEY "gnark's own proving key: it lacks the verifying key, so use it through zkrig's Go package"

/* A power of two, as a big-endian u64, and then its inverse. Only that of 1 starts with zeros. */
static bool starts_gnark_domain(const char *head, size_t size)
{
    uint64_t words[2];
    if (size < sizeof words) return false;
    memcpy(words, head, sizeof words);
    return __builtin_popcountll(words[0]) == 1 && be64toh(words[0]) <= UINT32_MAX &&
           be64toh(words[1]) > UINT32_MAX;
}

const char *zk_foreign_kind(const char *head, size_t size)
{
    static const struct {
        const char *start;
        size_t size;
        const char *kind;
    } kinds[] = {
        {START("zkey"), "a proving key (.zkey): check the order of the arguments"},
        {START("zky"), "one part of " ZK_CHUNKED_KEY},
        {START("wtns.graph"), "a witness generator's graph: " SEE_FULLPROVE},
        {START("wtns.cvm"), "circom-witnesscalc's bytecode, which zkrig does not run"},
        {START("wtns"), "a witness (.wtns): check the order of the arguments"},
        {START("\1" ZEROS_31), BARE_VALUES}, /* the constant 1, in either byte order */
        {START(ZEROS_31 "\1"), BARE_VALUES},
        {START("halo2 vk"), "a halo2 verifying key: name its file as the first argument of zkrig verify"},
        {START("halo2 pk"),
         "a halo2 proving key: check the order of the arguments, and give it a halo2 witness"},
        {START("halo2 wt"), "a halo2 witness: check the order of the arguments, and give it a halo2 key"},
        {START("gnark pk"), "a gnark key: check the order of the arguments, and give it a solved witness"},
        {START("gnark wt"),
         "a solved witness of gnark's: check the order of the arguments, and give it a gnark key"},
        {START("\xef\xbe\xad\xde\0\0\0\0"), "a dump of " GNARK_KEY},
        {START("r1cs"), "a constraint system (.r1cs)"},
        {START("ptau"), "a powers-of-tau file (.ptau)"},
        {START("\0asm"), "a WebAssembly program: " SEE_FULLPROVE},
        {START("\x1f\x8b"), "gzip data: unpack it first"},
        {START("PK\3\4"), "a zip archive: unpack it first"},
        {START("\x28\xb5\x2f\xfd"), "zstd data: unpack it first"},
        {START("vers"), "what may be a Git LFS pointer: run git lfs pull"},
        {START("<"), "what may be a web page: download it again"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(kinds); i++)
        if (size >= kinds[i].size && memcmp(head, kinds[i].start, kinds[i].size) == 0) return kinds[i].kind;
    return starts_gnark_domain(head, size) ? GNARK_KEY : NULL;
}

const char *zk_json_kind(const char *head, size_t size)
{
    zk_utf8 utf8;
    if (zk_utf8_of(&utf8, head, size, NULL) != ZK_OK) return NULL;
    const char *first = utf8.text, *end = first + utf8.length, *kind = NULL;
    while (first < end && *first && strchr(" \t\r\n", *first)) first++;
    if (first < end && *first == '{')
        kind = "JSON, an object such as circom's input or a verification key: check the order of the "
               "arguments, and prove an input with zkrig fullprove";
    if (first < end && *first == '[')
        kind = "JSON, a list such as public signals or a witness that was exported: check the order of the "
               "arguments, and give a witness in the binary form that circom's calculator writes";
    if (utf8.copy) explicit_bzero(utf8.copy, utf8.length);
    free(utf8.copy);
    return kind;
}
