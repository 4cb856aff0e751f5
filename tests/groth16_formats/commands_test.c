/* zkrig prove and zkrig verify, as a user runs them. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/algebra/words.h"
#include "proofs/groth16/signal_sum.h"
#include "tests/groth16_formats/bad_inputs.h"
#include "tests/worker/process.h"

#define CUBIC(name) zk_fixture_path("cubic/" name)

static zk_process zkrig;
static const char *folder, *proof, *signals;

static void name_outputs(void)
{
    folder = zk_test_temp_dir();
    proof = zk_test_path(folder, "proof.json");
    signals = zk_test_path(folder, "public.json");
}

#define WARNING "anyone can forge this key's proofs"

static void assert_verdict(const char *key, const char *signals_path, const char *proof_path, bool warns)
{
    zk_process_run(&zkrig, WORDS("verify", key, signals_path, proof_path), 0);
    ck_assert_str_eq(zkrig.out, "valid\n");
    if (warns)
        ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "warning: "), WARNING);
    else
        ck_assert_str_eq(zkrig.log, "");
}

static void assert_valid(const char *key, const char *signals_path, const char *proof_path)
{
    assert_verdict(key, signals_path, proof_path, false);
}

static const struct {
    const char *name;
    bool is_forgeable;
} sets[] = {{"cubic", false}, {"bls12381", false}, {"silent", true}, {"untouched", true}};

START_TEST(proves_and_verifies)
{
    const char *set = zk_fixture_path(sets[_i].name);
    const bool warns = sets[_i].is_forgeable;
    const char *zkey = zk_test_path(set, "circuit.zkey"), *vkey = zk_test_path(set, "verification_key.json");
    assert_verdict(vkey, zk_test_path(set, "public.json"), zk_test_path(set, "proof.json"), warns);

    const char *texts[2];
    for (size_t i = 0; i < 2; i++) {
        zk_process_run(&zkrig, WORDS("prove", zkey, zk_test_path(set, "witness.wtns"), proof, signals), 0);
        ck_assert_str_eq(zkrig.out, "");
        ck_assert_ptr_null(strchr(zkrig.log, '\r'));
        ck_assert_uint_eq(zk_process_count(&zkrig, WARNING), warns);
        assert_verdict(i ? vkey : zkey, signals, proof, warns);
        texts[i] = zk_blob_of_file(proof).data;
    }
    ck_assert_str_ne(zk_json_member(texts[0], "pi_a"), zk_json_member(texts[1], "pi_a"));
    ck_assert_str_ne(zk_json_member(texts[0], "pi_b"), zk_json_member(texts[1], "pi_b"));
    ck_assert_str_eq(zk_json_member(texts[0], "curve"), zk_json_member(zk_blob_of_file(vkey).data, "curve"));
    zk_blob expected = zk_blob_of_file(zk_test_path(set, "public.json"));
    ck_assert_str_eq(zk_blob_of_file(signals).data, zk_blob_splice(expected, expected.size, 0, "\n", 1).data);
    ck_assert_str_eq(zk_folder_listing(folder), "proof.json public.json ");
}
END_TEST

/* What makes the last set worth proving. */
START_TEST(the_untouched_set_has_its_unblinded_a_at_infinity)
{
    zk_blob key = zk_fixture("untouched/circuit.zkey"), a = zk_blob_section(key, 5);
    const zk_curve *curve = zk_curve_of(ZK_CURVE_BN254);
    uint64_t points[4][8];
    zk_scalar values[4];
    ck_assert_uint_eq(a.size, sizeof points);
    memcpy(points, a.data, sizeof points);
    memcpy(values, zk_blob_section(zk_fixture("untouched/witness.wtns"), 2).data, sizeof values);
    const zk_any_point sum = zk_groth16_signal_sum(curve, points, values, 4);
    const zk_any_g1 negated = zk_g1_neg(curve, zk_g1_to_affine(curve, &sum));
    ck_assert_mem_eq(&negated, zk_blob_section(key, 2).data + 84, sizeof *points); /* alpha */
}
END_TEST

START_TEST(a_practice_key_is_called_forgeable)
{
    zk_process_run(
        &zkrig, WORDS("bench", "groth16", "--log-n", "4", "--save", folder, "--seconds", "0.1", "--cpu-only"),
        0);
    zk_process_run(&zkrig,
                   WORDS("prove", zk_test_path(folder, "circuit.zkey"), zk_test_path(folder, "witness.wtns"),
                         proof, signals),
                   0);
    ck_assert_uint_eq(zk_process_count(&zkrig, WARNING), 1);
    assert_verdict(zk_test_path(folder, "verification_key.json"), signals, proof, true);
}
END_TEST

/* Wire 1 is public and wire 4 is private. */
START_TEST(an_unreduced_value_is_proved_as_its_residue)
{
    zk_blob witness = zk_fixture("cubic/witness.wtns");
    char *place = zk_blob_section(witness, 2).data + (_i ? 4 : 1) * sizeof(zk_scalar);
    zk_scalar value;
    memcpy(&value, place, sizeof value);
    zk_words_add(value.word, value.word, zk_field_of(ZK_FIELD_BN254_FR)->p, ZK_SCALAR_WORDS);
    memcpy(place, &value, sizeof value);
    zk_process_run(&zkrig, WORDS("prove", CUBIC("circuit.zkey"), zk_blob_save(witness, "w"), proof, signals),
                   0);
    assert_valid(CUBIC("verification_key.json"), CUBIC("public.json"), proof);
    assert_valid(CUBIC("verification_key.json"), signals, proof);
}
END_TEST

START_TEST(a_chunked_key_is_named_by_a_part_or_by_its_stem)
{
    const char *part = zk_test_write_text(folder, "key.zkeyb", "zkyb"),
               *stem = zk_test_path(folder, "key.zkey");
    zk_process_run(&zkrig, WORDS("prove", stem, CUBIC("witness.wtns"), proof, signals), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "key.zkey: there is no such file, only a chunked key");
    zk_process_run(&zkrig, WORDS("verify", stem, CUBIC("public.json"), CUBIC("proof.json")), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "only a chunked key");
    ck_assert_int_eq(truncate(part, 1L << 30), 0);
    zk_process_run(&zkrig, WORDS("verify", part, CUBIC("public.json"), CUBIC("proof.json")), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "one part of a chunked key");
}
END_TEST

/* With a disk of 1 MiB over the folder, which is listed afterwards. */
START_TEST(a_benchmark_that_the_disk_cannot_hold_is_refused_at_once)
{
    const char *script =
        "mount -t tmpfs -o size=1m none \"$1\" && cd \"$1\" && "
        "TMPDIR=$1 \"$0\" bench groth16 --cpu-only --log-n 27 $2; code=$?; ls -A; exit $code";
    zk_process_launch(&zkrig, (zk_launch){.program = "/usr/bin/unshare"},
                      WORDS("-rm", "sh", "-c", script, ZKRIG, folder, _i ? "--save new/folder" : ""));
    zk_process_finish(&zkrig, 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "2^27 rows needs 79.5 GiB of disk");
    ZK_ASSERT_CONTAINS(zkrig.log, "has 1 MiB free (1048576 bytes)");
    ZK_ASSERT_CONTAINS(zkrig.log, _i ? "with --save" : "with TMPDIR");
    ck_assert_str_eq(zkrig.out, "");
}
END_TEST

START_TEST(prove_refuses_and_names_the_cause)
{
    zk_bad_job job = zk_bad_job_at(_i);
    zk_test_write_text(folder, "proof.json", "old");
    zk_process_run(
        &zkrig,
        WORDS("prove", zk_blob_save(job.key, "first"), zk_blob_save(job.witness, "second"), proof, signals),
        1);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "error: "), job.cause);
    ck_assert(strstr(zkrig.log, "/first") || strstr(zkrig.log, "/second"));
    ck_assert_str_eq(zk_folder_listing(folder), "proof.json ");
    ck_assert_str_eq(zk_blob_of_file(proof).data, "old");
}
END_TEST

START_TEST(verify_refuses_and_names_the_cause)
{
    zk_bad_claim claim = zk_bad_claim_at(_i);
    zk_process_run(&zkrig,
                   WORDS("verify", zk_test_write_text(folder, "a", claim.vkey),
                         zk_test_write_text(folder, "b", claim.signals),
                         zk_test_write_text(folder, "c", claim.proof)),
                   1);
    ZK_ASSERT_CONTAINS(zk_process_last_line(&zkrig, "error: "), claim.cause);
    ck_assert_str_eq(zkrig.out, claim.is_false ? "invalid\n" : "");
}
END_TEST

START_TEST(a_missing_input_is_named)
{
    zk_process_run(&zkrig, WORDS("prove", CUBIC("circuit.zkey"), CUBIC("absent"), proof, signals), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "cubic/absent: No such file");
    zk_process_run(&zkrig, WORDS("prove", folder, CUBIC("witness.wtns"), proof, signals), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "Is a directory");
    zk_process_run(&zkrig, WORDS("verify", CUBIC("verification_key.json"), CUBIC("public.json"), proof), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "proof.json: No such file");
}
END_TEST

static const struct {
    const char *mark, *newline, *space;
    size_t unit_bytes, low_byte, padding;
} spellings[] = {
    {"\xef\xbb\xbf", "\r\n", " ", 1, 0, 0},
    {"", "", "", 1, 0, 0},
    {"", "", "", 1, 0, 40},
    {" \n", "\r", " \t\n ", 1, 0, 0},
    {"\xff\xfe", "\r\n", " ", 2, 0, 0},
    {"\xfe\xff", "\n", " ", 2, 1, 40},
};

static const char *respell(const char *path, int way)
{
    zk_blob in = zk_blob_of_file(path), out = zk_blob_new(16 * in.size);
    char *end = stpcpy(out.data, spellings[way].mark);
    for (const char *at = in.data; *at; at++) {
        const char same[] = {*at, '\0'};
        const char *text = *at == '\n' ? spellings[way].newline : *at == ' ' ? spellings[way].space : same;
        for (; *text; end += spellings[way].unit_bytes) end[spellings[way].low_byte] = *text++;
    }
    return zk_blob_save((zk_blob){out.data, (size_t)(end - out.data) + spellings[way].padding},
                        "respelt.json");
}

START_TEST(spacing_and_marks_do_not_matter)
{
    assert_valid(respell(CUBIC("verification_key.json"), _i), respell(CUBIC("public.json"), _i),
                 respell(CUBIC("proof.json"), _i));
}
END_TEST

static void write_and_close(int file, zk_blob contents)
{
    ck_assert_int_eq(write(file, contents.data, contents.size), contents.size);
    close(file);
}

/* Node.js gives its children sockets, which /dev/stdin cannot open. */
START_TEST(inputs_come_from_pipes)
{
    int ends[2];
    bool is_socket = _i % 2;
    const char *name = _i / 2 ? "-" : "/dev/stdin";
    ck_assert_int_eq(is_socket ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends)
                               : pipe2(ends, O_CLOEXEC),
                     0);
    zk_process_launch(&zkrig, (zk_launch){.input = ends[0]},
                      WORDS("prove", CUBIC("circuit.zkey"), name, proof, signals));
    zk_blob witness = zk_fixture("cubic/witness.wtns");
    write_and_close(dup(ends[1]), (zk_blob){witness.data, 100});
    ck_assert(!zk_process_has_ended(&zkrig, 0.05));
    write_and_close(ends[1], (zk_blob){witness.data + 100, witness.size - 100});
    zk_process_finish(&zkrig, 0);

    ck_assert_int_eq(pipe2(ends, O_CLOEXEC), 0);
    write_and_close(ends[1], zk_blob_of_file(proof));
    zk_process_launch(&zkrig, (zk_launch){.input = ends[0]},
                      WORDS("verify", CUBIC("verification_key.json"), signals, name));
    zk_process_finish(&zkrig, 0);
}
END_TEST

/* The witness is held back until the proof counts as a long one. */
START_TEST(a_terminal_shows_progress)
{
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ck_assert(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    int screen = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    const char *fifo = zk_test_path(folder, "fifo");
    ck_assert(screen >= 0 && mkfifo(fifo, 0600) == 0);
    zk_process_launch(&zkrig, (zk_launch){.log = screen},
                      WORDS("prove", CUBIC("circuit.zkey"), fifo, proof, signals));
    close(screen);
    int witness = open(fifo, O_WRONLY);
    usleep(600000);
    write_and_close(witness, zk_fixture("cubic/witness.wtns"));

    zk_blob shown = zk_blob_new(1 << 16);
    for (ssize_t size = 0, got; (got = read(terminal, shown.data + size, shown.size - (size_t)size)) > 0;)
        size += got;
    zk_process_finish(&zkrig, 0);
    ZK_ASSERT_CONTAINS(shown.data, "\r  waiting for the witness\r");
    ZK_ASSERT_CONTAINS(shown.data, "\r  proving on cpu: ");
    ZK_ASSERT_CONTAINS(strstr(shown.data, "proving on cpu"), "          \r[");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("zkrig prove and verify");
    TCase *tests = tcase_create("commands");
    tcase_set_timeout(tests, 2 * ZK_PATIENCE_SECONDS);
    tcase_add_checked_fixture(tests, name_outputs, NULL);
    tcase_add_loop_test(tests, proves_and_verifies, 0, ZK_COUNT_OF(sets));
    tcase_add_test(tests, the_untouched_set_has_its_unblinded_a_at_infinity);
    tcase_add_test(tests, a_practice_key_is_called_forgeable);
    tcase_add_loop_test(tests, an_unreduced_value_is_proved_as_its_residue, 0, 2);
    tcase_add_test(tests, a_chunked_key_is_named_by_a_part_or_by_its_stem);
    tcase_add_loop_test(tests, a_benchmark_that_the_disk_cannot_hold_is_refused_at_once, 0, 2);
    tcase_add_loop_test(tests, prove_refuses_and_names_the_cause, 0, zk_bad_job_count);
    tcase_add_loop_test(tests, verify_refuses_and_names_the_cause, 0, zk_bad_claim_count);
    tcase_add_test(tests, a_missing_input_is_named);
    tcase_add_loop_test(tests, spacing_and_marks_do_not_matter, 0, ZK_COUNT_OF(spellings));
    tcase_add_loop_test(tests, inputs_come_from_pipes, 0, 4);
    tcase_add_test(tests, a_terminal_shows_progress);
    suite_add_tcase(suite, tests);
    return suite;
}
