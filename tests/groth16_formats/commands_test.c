/* zkrig prove and zkrig verify, as a user runs them. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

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

static void assert_valid(const char *key, const char *signals_path, const char *proof_path)
{
    zk_process_run(&zkrig, WORDS("verify", key, signals_path, proof_path), 0);
    ck_assert_str_eq(zkrig.out, "valid\n");
    ck_assert_str_eq(zkrig.log, "");
}

START_TEST(proves_and_verifies)
{
    const char *set = zk_fixture_path(_i ? "cubic" : "silent");
    const char *zkey = zk_test_path(set, "circuit.zkey"), *vkey = zk_test_path(set, "verification_key.json");
    assert_valid(vkey, zk_test_path(set, "public.json"), zk_test_path(set, "proof.json"));

    const char *texts[2];
    for (size_t i = 0; i < 2; i++) {
        zk_process_run(&zkrig, WORDS("prove", zkey, zk_test_path(set, "witness.wtns"), proof, signals), 0);
        ck_assert_str_eq(zkrig.out, "");
        ck_assert_ptr_null(strchr(zkrig.log, '\r'));
        assert_valid(i ? vkey : zkey, signals, proof);
        texts[i] = zk_blob_of_file(proof).data;
    }
    ck_assert_str_ne(zk_json_member(texts[0], "pi_a"), zk_json_member(texts[1], "pi_a"));
    ck_assert_str_ne(zk_json_member(texts[0], "pi_b"), zk_json_member(texts[1], "pi_b"));
    ck_assert_str_eq(zk_json_member(texts[0], "curve"), "\"bn128\"");
    zk_blob expected = zk_blob_of_file(zk_test_path(set, "public.json"));
    ck_assert_str_eq(zk_blob_of_file(signals).data, zk_blob_splice(expected, expected.size, 0, "\n", 1).data);
    ck_assert_str_eq(zk_folder_listing(folder), "proof.json public.json ");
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
    size_t unit_bytes, low_byte;
} spellings[] = {
    {"\xef\xbb\xbf", "\r\n", " ", 1, 0}, {"", "", "", 1, 0},
    {" \n", "\r", " \t\n ", 1, 0},       {"\xff\xfe", "\r\n", " ", 2, 0},
    {"\xfe\xff", "\n", " ", 2, 1},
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
    return zk_blob_save((zk_blob){out.data, (size_t)(end - out.data)}, "respelt.json");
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
    tcase_add_loop_test(tests, proves_and_verifies, 0, 2);
    tcase_add_loop_test(tests, prove_refuses_and_names_the_cause, 0, zk_bad_job_count);
    tcase_add_loop_test(tests, verify_refuses_and_names_the_cause, 0, zk_bad_claim_count);
    tcase_add_test(tests, a_missing_input_is_named);
    tcase_add_loop_test(tests, spacing_and_marks_do_not_matter, 0, ZK_COUNT_OF(spellings));
    tcase_add_loop_test(tests, inputs_come_from_pipes, 0, 4);
    tcase_add_test(tests, a_terminal_shows_progress);
    suite_add_tcase(suite, tests);
    return suite;
}
