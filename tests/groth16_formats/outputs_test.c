/* zkrig prove leaves both of its outputs, whole, or neither. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/groth16_formats/fixture.h"
#include "tests/worker/process.h"
#include "worker/outputs.h"

#define NOBODY 65534

static zk_process zkrig;
static const char *key, *witness, *fifo;

/* The outputs are named relative to a new folder. */
static void enter_folder(void)
{
    key = zk_blob_save(zk_fixture("cubic/circuit.zkey"), "circuit.zkey");
    witness = zk_blob_save(zk_fixture("cubic/witness.wtns"), "witness.wtns");
    fifo = zk_test_path(zk_test_temp_dir(), "fifo");
    ck_assert(mkfifo(fifo, 0600) == 0 && chdir(zk_test_temp_dir()) == 0);
}

static const char *text_of(const char *path)
{
    return zk_blob_of_file(path).data;
}

/* Nothing ever writes to the witness's pipe, so these are refused before it is waited for. */
START_TEST(a_bad_output_is_refused_before_the_work)
{
    ck_assert(mkdir("folder", 0700) == 0 && symlink("loop", "loop") == 0 &&
              symlink("proof", "to-proof") == 0);
    ck_assert(symlink(key, "to-key") == 0 && link(key, "key-again") == 0 &&
              symlink("absent/x", "astray") == 0);
    const char *before = zk_folder_listing(".");
    const char *const cases[][3] = {
        {"absent/proof", "public", "cannot write absent/proof: No such file"},
        {"proof", "absent/public", "cannot write absent/public: No such file"},
        {"proof", "astray", "cannot write astray: No such file"},
        {"proof", "key-again/public", "Not a directory"},
        {"proof", "folder", "Is a directory"},
        {"proof", "new/", "Is a directory"},
        {"proof", "loop", "Too many levels of symbolic links"},
        {"proof", "", "No such file"},
        {"proof", "/dev/fd/999", "Bad file descriptor"},
        {"proof", "folder/../proof", "one output would overwrite the other"},
        {"proof", "to-proof", "one output would overwrite the other"},
        {key, "public", "an output would overwrite an input"},
        {"proof", "to-key", "an output would overwrite an input"},
        {"proof", "key-again", "an output would overwrite an input"},
    };
    for (size_t i = 0; i < ZK_COUNT_OF(cases); i++) {
        zk_process_run(&zkrig, WORDS("prove", key, fifo, cases[i][0], cases[i][1]), 1);
        ZK_ASSERT_CONTAINS(zkrig.log, cases[i][2]);
        ck_assert_str_eq(zk_folder_listing("."), before);
    }
    zk_process_run(&zkrig, WORDS("prove", key, witness, "proof", witness), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "an output would overwrite an input");
}
END_TEST

START_TEST(links_are_followed_and_permissions_kept)
{
    zk_test_write_text(".", "far/old", "old");
    ck_assert(chmod("far/old", 0640) == 0 && symlink("far/old", "proof") == 0);
    ck_assert(symlink("far/link", "public") == 0 && symlink("new", "far/link") == 0);
    zk_process_run(&zkrig, WORDS("prove", key, witness, "proof", "public"), 0);
    zk_process_run(&zkrig, WORDS("verify", key, "far/new", "far/old"), 0);
    ck_assert_str_eq(zk_folder_listing("far"), "link new old ");
    struct stat about;
    ck_assert(stat("far/old", &about) == 0 && (about.st_mode & 0777) == 0640);
}
END_TEST

/* Here standard output is a file, which must be neither replaced nor rewound. */
START_TEST(both_may_go_to_standard_output)
{
    zk_process_run(&zkrig, WORDS("prove", key, witness, "/dev/stdout", "-"), 0);
    const char *end = strstr(zkrig.out, "}\n[");
    ck_assert_ptr_nonnull(end);
    zk_test_write_file(".", "proof", zkrig.out, (size_t)(end + 1 - zkrig.out));
    zk_test_write_text(".", "public", end + 1);
    zk_process_run(&zkrig, WORDS("verify", key, "public", "proof"), 0);
    ck_assert_str_eq(zk_folder_listing("."), "proof public ");
}
END_TEST

START_TEST(a_stream_that_fails_leaves_no_file)
{
    zk_process_run(&zkrig, WORDS("prove", key, witness, "proof", "/dev/full"), 1);
    ZK_ASSERT_CONTAINS(zkrig.log, "cannot write /dev/full: No space left");
    zk_process_start_unheard(&zkrig, WORDS("prove", key, witness, "-", "public"));
    zk_process_finish(&zkrig, 1);
    ck_assert_str_eq(zk_folder_listing("."), "");
}
END_TEST

/* Gives the witness's pipe, which zkrig opens once it has checked the outputs. */
static int start_and_pause(void)
{
    zk_process_start(&zkrig, WORDS("prove", key, fifo, "proof", "public"));
    int pipe_end = open(fifo, O_WRONLY | O_CLOEXEC);
    ck_assert_int_ge(pipe_end, 0);
    return pipe_end;
}

static void resume_and_fail(int pipe_end)
{
    zk_blob bytes = zk_blob_of_file(witness);
    ck_assert_int_eq(write(pipe_end, bytes.data, bytes.size), bytes.size);
    close(pipe_end);
    zk_process_finish(&zkrig, 1);
}

START_TEST(the_first_is_taken_back_if_the_second_fails)
{
    if (_i) zk_test_write_text(".", "proof", "old");
    int pipe_end = start_and_pause();
    ck_assert_int_eq(mkdir("public", 0700), 0);
    resume_and_fail(pipe_end);
    ZK_ASSERT_CONTAINS(zkrig.log, "cannot write public: Is a directory");
    ck_assert_str_eq(zk_folder_listing("."), _i ? "proof public " : "public ");
    if (_i) ck_assert_str_eq(text_of("proof"), "old");
}
END_TEST

START_TEST(a_write_that_stops_halfway_leaves_the_old_files)
{
    zk_test_write_text(".", "proof", "old");
    int pipe_end = start_and_pause();
    ck_assert_int_eq(prlimit(zkrig.pid, RLIMIT_FSIZE, &(struct rlimit){600, 600}, NULL), 0);
    resume_and_fail(pipe_end);
    ZK_ASSERT_CONTAINS(zkrig.log, "cannot write proof: File too large");
    ck_assert_str_eq(zk_folder_listing("."), "proof ");
    ck_assert_str_eq(text_of("proof"), "old");
}
END_TEST

/* Permissions do not bind root, so root does this as another user, who then owns none of the files
 * and cannot reach the folders above this one. */
START_TEST(a_file_that_cannot_be_replaced_is_overwritten)
{
    zk_output outputs[] = {{"sticky/a", .text = "new a"}, {"closed/b", .text = "new b"}};
    zk_output locked = {.path = "sticky/locked"}, absent = {.path = "closed/absent"};
    for (size_t i = 0; i < 2; i++) chmod(zk_test_write_text(".", outputs[i].path, "old and longer"), 0666);
    chmod(zk_test_write_text(".", locked.path, "old"), 0444);
    ck_assert(chmod("sticky", 01777) == 0 && chmod("closed", 0555) == 0);
    ck_assert_int_eq(chmod(".", 0755), 0);
    uid_t user = geteuid();
    ck_assert_int_eq(seteuid(user == 0 ? NOBODY : user), 0);

    zk_error err;
    ZK_ASSERT_FAILS(zk_outputs_check(&locked, 1, NO_WORDS, 0, &err), ZK_E_SYSTEM, "Permission denied");
    ZK_ASSERT_FAILS(zk_outputs_check(&absent, 1, NO_WORDS, 0, &err), ZK_E_SYSTEM, "Permission denied");
    ZK_ASSERT_OK(zk_outputs_check(outputs, 2, NO_WORDS, 0, &err));
    ZK_ASSERT_OK(zk_outputs_write(outputs, 2, &err));
    ck_assert(seteuid(user) == 0 && chmod("closed", 0755) == 0);
    for (size_t i = 0; i < 2; i++) ck_assert_str_eq(text_of(outputs[i].path), outputs[i].text);
    ck_assert_str_eq(zk_folder_listing("sticky"), "a locked ");
}
END_TEST

START_TEST(a_signal_leaves_nothing_and_is_no_success)
{
    int number = _i ? SIGTERM : SIGINT, pipe_end = start_and_pause();
    kill(zkrig.pid, number);
    zk_process_finish(&zkrig, 128 + number);
    close(pipe_end);
    ck_assert_str_eq(zk_folder_listing("."), "");
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("the outputs of zkrig prove");
    TCase *tests = tcase_create("outputs");
    tcase_set_timeout(tests, 2 * ZK_PATIENCE_SECONDS);
    tcase_add_checked_fixture(tests, enter_folder, NULL);
    tcase_add_test(tests, a_bad_output_is_refused_before_the_work);
    tcase_add_test(tests, links_are_followed_and_permissions_kept);
    tcase_add_test(tests, both_may_go_to_standard_output);
    tcase_add_test(tests, a_stream_that_fails_leaves_no_file);
    tcase_add_loop_test(tests, the_first_is_taken_back_if_the_second_fails, 0, 2);
    tcase_add_test(tests, a_write_that_stops_halfway_leaves_the_old_files);
    tcase_add_test(tests, a_file_that_cannot_be_replaced_is_overwritten);
    tcase_add_loop_test(tests, a_signal_leaves_nothing_and_is_no_success, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
