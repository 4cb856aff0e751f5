/* Flags, variables, and how they layer over a file. Nothing here opens a socket. */
#include "tests/worker/load.h"
#include "worker/settings/table.h"

#define RUN "run", "-o", "pool.example:4040", "-u", ADDRESS

static const char *config(const char *text)
{
    return zk_test_write_text(zk_test_temp_dir(), "rig.yaml", text);
}

START_TEST(defaults)
{
    const zk_settings *settings = zk_test_load(WORDS(RUN), NO_WORDS);
    ck_assert_int_eq(settings->command, ZK_COMMAND_RUN);
    ck_assert_str_eq(settings->pools[0].url.host, "pool.example");
    ck_assert_uint_eq(settings->pools[0].url.port, 4040);
    ck_assert_str_eq(settings->pools[0].user, ADDRESS);
    ck_assert(!settings->pools[0].pass && !settings->srs && !settings->threads && !settings->practice_setup);
    ck_assert_double_eq(settings->print_time, 30);

    settings = zk_test_load(WORDS("pool", "--puzzle"), NO_WORDS);
    ck_assert_str_eq(settings->listen.host, "127.0.0.1");
    ck_assert_uint_eq(settings->degree, 8191);
    ck_assert_uint_eq(settings->target, 0);

    settings = zk_test_load(WORDS("bench"), NO_WORDS);
    ck_assert_str_eq(settings->workload->name, "aleo");
    ck_assert_uint_eq(zk_settings_workload_options(settings).log_n, 13);
}
END_TEST

START_TEST(every_form_of_flag)
{
    const char *const *const forms[] = {
        WORDS("demo", "-t", "3"),        WORDS("demo", "-t3"),         WORDS("demo", "-t=3"),
        WORDS("demo", "--threads", "3"), WORDS("demo", "--threads=3"), WORDS("demo", "-t", "9", "-t", " 3 "),
    };
    for (size_t i = 0; i < ZK_COUNT_OF(forms); i++)
        ck_assert_uint_eq(zk_test_load(forms[i], NO_WORDS)->threads, 3);
}
END_TEST

START_TEST(files_are_taken_as_they_are)
{
    const zk_settings *settings = zk_test_load(WORDS("prove", " a ", "-t2", "-", "--", "-t", "--"), NO_WORDS);
    const char *const expected[] = {" a ", "-", "-t", "--"};
    for (size_t i = 0; i < ZK_COUNT_OF(expected); i++) ck_assert_str_eq(settings->files[i], expected[i]);
    ck_assert_uint_eq(settings->threads, 2);
}
END_TEST

START_TEST(values_reach_the_layers_below)
{
    const zk_settings *settings = zk_test_load(WORDS("bench", "--table", "msm-bls12-377", "--log-n=9", "-d",
                                                     "cpu", "-t5", "--streams=3", "--batch=7", "--max-memory",
                                                     "8 GB", "--cpu-tier=portable", "--seconds=0.5s"),
                                               NO_WORDS);
    zk_device_choice choice = zk_settings_device_choice(settings);
    ck_assert_str_eq(choice.list, "cpu");
    ck_assert_str_eq(choice.cpu_tier, "portable");
    ck_assert_uint_eq(choice.threads, 5);
    ck_assert_uint_eq(choice.max_memory, 8ULL << 30);
    ck_assert_uint_eq(zk_settings_request(settings).streams, 3);
    ck_assert_uint_eq(zk_settings_request(settings).batch, 7);
    zk_workload_options options = zk_settings_workload_options(settings);
    ck_assert(options.log_n == 9 && options.table && !options.natural_order);
    ck_assert_double_eq(settings->seconds, 0.5);

    settings = zk_test_load(WORDS("bench", "ntt-bls12-377", "--log-n", "0", "--natural-order"), NO_WORDS);
    options = zk_settings_workload_options(settings);
    ck_assert(options.log_n == 0 && !options.table && options.natural_order);

    settings = zk_test_load(WORDS("pool", "--puzzle", "--target", "18446744073709551615"), NO_WORDS);
    ck_assert_uint_eq(settings->target, UINT64_MAX);
    ck_assert_str_eq(zk_test_load(WORDS(RUN, "-p", "-a b "), NO_WORDS)->pools[0].pass, "-a b ");
    ck_assert_str_eq(zk_test_load(WORDS(RUN, "-p", ""), NO_WORDS)->pools[0].pass, "");
}
END_TEST

START_TEST(flags_beat_variables_which_beat_the_file)
{
    const char *path =
        config("threads: 1\nstreams: 1\nbatch: 1\nverbose: true\nwatchdog: 5\nmax-memory: 1G\n");
    const zk_settings *settings =
        zk_test_load(WORDS("demo", "-c", path, "-t", "3", "--verbose=false", "--watchdog", "auto"),
                     WORDS("ZKRIG_THREADS=2", "ZKRIG_STREAMS=2", "ZKRIG_MAX_MEMORY="));
    ck_assert_uint_eq(settings->threads, 3);
    ck_assert_uint_eq(settings->streams, 2);
    ck_assert_uint_eq(settings->batch, 1);
    ck_assert_uint_eq(settings->max_memory, 1 << 30);
    ck_assert(!settings->verbose);
    ck_assert_double_eq(settings->watchdog, 0);
}
END_TEST

START_TEST(a_login_may_come_from_three_places)
{
    char variable[4096];
    snprintf(variable, sizeof variable, "ZKRIG_CONFIG=%s",
             config("pools:\n- url: a:1\n  user: " ADDRESS "\n"));
    const zk_settings *settings = zk_test_load(WORDS("run", "-o", "b:2"), WORDS(variable, "ZKRIG_PASS=a=b"));
    ck_assert_str_eq(settings->pools[0].url.host, "b");
    ck_assert_str_eq(settings->pools[0].user, ADDRESS);
    ck_assert_str_eq(settings->pools[0].pass, "a=b");
}
END_TEST

START_TEST(flags_after_a_url_are_that_pools)
{
    const zk_settings *settings =
        zk_test_load(WORDS("run", "-k", "-o", "a:1", "-p", "first", "-o", "b:2", "-u", "rig", "--tls", "-o",
                           "c:3", "-u", "own", "--keepalive=no"),
                     NO_WORDS);
    const zk_pool_entry *pools = settings->pools;
    ck_assert_uint_eq(settings->pool_count, 3);
    ck_assert(!strcmp(pools[0].user, "rig") && !strcmp(pools[1].user, "rig") &&
              !strcmp(pools[2].user, "own"));
    ck_assert(!strcmp(pools[0].pass, "first") && !pools[1].pass && !pools[2].pass);
    ck_assert(!pools[0].url.is_tls && pools[1].url.is_tls && !pools[2].url.is_tls);
    ck_assert(pools[0].keepalive && pools[1].keepalive && !pools[2].keepalive);
}
END_TEST

START_TEST(the_strongest_source_decides_the_list_of_pools)
{
    const char *path = config("pools:\n- url: a:1\n  user: rig\n- url: b:2\n- url: c:3\n");
    const zk_settings *settings = zk_test_load(WORDS("run", "-c", path), NO_WORDS);
    ck_assert_uint_eq(settings->pool_count, 3);
    ck_assert_str_eq(settings->pools[2].url.host, "c");
    ck_assert_uint_eq(zk_test_load(WORDS("run", "-c", path), WORDS("ZKRIG_URL=d:4"))->pool_count, 1);
    ck_assert_uint_eq(zk_test_load(WORDS("run", "-c", path, "-od", "-oe"), WORDS("ZKRIG_URL=f"))->pool_count,
                      2);
    path = config("pools:\n- url: a:1\n- user: rig\n");
    ZK_ASSERT_CONTAINS(zk_test_refusal(WORDS("run", "-c", path), NO_WORDS), "pool 2 has no url");
}
END_TEST

START_TEST(a_password_that_names_no_pool_is_the_first_ones)
{
    zk_test_log_capture();
    const zk_settings *settings = zk_test_load(WORDS(RUN, "-o", "b:2"), WORDS("ZKRIG_PASS=" SECRET));
    zk_client_settings client = zk_settings_client(settings);
    ck_assert(!strcmp(client.pools[0].password, SECRET) && !client.pools[1].password);
    ZK_ASSERT_LOGGED("only the first pool is sent the password");

    settings = zk_test_load(
        WORDS("run", "-p", SECRET, "-urig", "-oa:1", "-ob:2", "-oc:3", "-pown", "--share-pass"), NO_WORDS);
    client = zk_settings_client(settings);
    ck_assert(!strcmp(client.pools[1].password, SECRET) && !strcmp(client.pools[2].password, "own"));
    ck_assert_uint_eq(zk_test_log_count("only the first pool"), 1);

    settings = zk_test_load(WORDS(RUN, "-p", SECRET, "-ob:2", "--share-pass"), WORDS("ZKRIG_PASS=common"));
    client = zk_settings_client(settings);
    ck_assert(!strcmp(client.pools[0].password, SECRET) && !strcmp(client.pools[1].password, "common"));
}
END_TEST

START_TEST(a_secret_does_not_follow_an_override_to_another_pool)
{
    zk_test_log_capture();
    const char *path = config("pools:\n- url: a:1\n  user: rig\n  pass: " SECRET "\n");
    ck_assert_str_eq(
        zk_test_load(WORDS("run", "-c", path, "-o", "stratum+ssl://A:1"), NO_WORDS)->pools[0].pass, SECRET);
    ck_assert_ptr_null(zk_test_load(WORDS("run", "-c", path, "-o", "b:1"), NO_WORDS)->pools[0].pass);
    ck_assert_ptr_null(zk_test_load(WORDS("run", "-c", path), WORDS("ZKRIG_URL=a:2"))->pools[0].pass);

    const char *const *variables = WORDS("ZKRIG_POOL=https://a.example", "ZKRIG_TOKEN=" SECRET);
    const char *const *same = WORDS("submit", "--dry-run", "--pool", "https://a.example/");
    ck_assert_str_eq(zk_test_load(same, variables)->token, SECRET);
    ck_assert_ptr_null(
        zk_test_load(WORDS("submit", "--dry-run", "--pool", "https://b.example"), variables)->token);
    ck_assert_uint_eq(zk_test_log_count("given with another pool's URL"), 3);
    ck_assert_uint_eq(zk_test_log_count(SECRET), 0);

    path = config("pools:\n- url: stratum+ssl://a:1\n  user: rig\n  no-strict-ssl: true\n");
    ck_assert(
        !zk_test_load(WORDS("run", "-c", path, "-ostratum+ssl://b:1"), NO_WORDS)->pools[0].no_strict_ssl);
}
END_TEST

START_TEST(temperatures_are_for_all_gpus_or_for_each)
{
    const zk_settings *settings = zk_test_load(WORDS(RUN, "-c", config("tstop: [85, _, 80]\n")), NO_WORDS);
    ck_assert_uint_eq(zk_value_of_gpu(&settings->tstop, 1), 0);
    ck_assert_uint_eq(zk_value_of_gpu(&settings->tstart, 2), 70);
    settings = zk_test_load(WORDS(RUN, "--tstop", "85", "--tstart", "60, _"), NO_WORDS);
    ck_assert_uint_eq(zk_value_of_gpu(&settings->tstop, 1), 85);
    ck_assert_uint_eq(zk_value_of_gpu(&settings->tstart, 0), 60);
    ck_assert_uint_eq(zk_value_of_gpu(&settings->tstart, 1), 75);
}
END_TEST

START_TEST(the_spellings_of_other_miners_work)
{
    ck_assert_str_eq(zk_test_load(WORDS(RUN, "--worker", "rig07"), NO_WORDS)->rig_id, "rig07");
    ck_assert_int_eq(zk_test_load(WORDS("--list-devices"), NO_WORDS)->command, ZK_COMMAND_DEVICES);
    ck_assert_double_eq(zk_test_load(WORDS("--benchmark", "--seconds", "3"), NO_WORDS)->seconds, 3);
    const zk_settings *settings = zk_test_load(WORDS(RUN, "--benchmark", "-t", "2"), NO_WORDS);
    ck_assert(settings->command == ZK_COMMAND_BENCH && settings->workload && settings->threads == 2);
}
END_TEST

START_TEST(a_stronger_choice_cancels_its_rival)
{
    const char *path = config("devices: [0, 1]\nsrs: /no/such/folder\ntarget: 9\n");
    const zk_settings *settings =
        zk_test_load(WORDS(RUN, "-c", path, "--cpu-only", "--practice-setup"), NO_WORDS);
    ck_assert(settings->cpu_only && !settings->devices && settings->practice_setup && !settings->srs);

    settings = zk_test_load(WORDS(RUN, "--srs", zk_test_temp_dir()), WORDS("ZKRIG_PRACTICE_SETUP=1"));
    ck_assert(settings->srs && !settings->practice_setup);

    settings = zk_test_load(WORDS(RUN, "--practice-setup=no", "--srs", zk_test_temp_dir()), NO_WORDS);
    ck_assert(settings->srs && !settings->practice_setup);

    settings =
        zk_test_load(WORDS("pool", "--puzzle", "-c", path, "--share-seconds=2", "--srs=auto"), NO_WORDS);
    ck_assert_uint_eq(settings->target, 0);
}
END_TEST

START_TEST(unknown_variables_get_a_warning)
{
    zk_test_log_capture();
    const char *misspelt_password = "ZKRIG_PASSWORD=" SECRET;
    const zk_settings *settings = zk_test_load(
        WORDS("demo"), WORDS("ZKRIG_THREDS=2", misspelt_password, "ZKRIG_COLOUR=1", "ZKRIG_TEST_SEED=1",
                             "ZKRIG_DEV_CACHE=x", "ZKRIG_LISTEN=not for demo", "PATH=/bin"));
    ck_assert_uint_eq(settings->threads, 0);
    ZK_ASSERT_LOGGED("ZKRIG_THREDS: did you mean ZKRIG_THREADS?");
    ZK_ASSERT_LOGGED("ZKRIG_PASSWORD: did you mean ZKRIG_PASS?");
    ZK_ASSERT_LOGGED("ZKRIG_COLOUR");
    ck_assert_uint_eq(zk_test_log_count("unknown variable"), 3);
    ck_assert_uint_eq(zk_test_log_count(SECRET), 0);
}
END_TEST

START_TEST(a_bad_variable_is_named)
{
    ZK_ASSERT_CONTAINS(zk_test_refusal(WORDS("demo"), WORDS("ZKRIG_MAX_MEMORY=lots")), "ZKRIG_MAX_MEMORY: ");
}
END_TEST

START_TEST(help_needs_no_good_settings)
{
    ck_assert(zk_test_load(WORDS("run", "-t", "x", "-c", "/no/such/file", "-h"), NO_WORDS)->help);
    ck_assert(zk_test_load(WORDS("-V"), WORDS("ZKRIG_THREADS=x"))->version);
    const zk_settings *settings = zk_test_load(WORDS("help", "pool"), NO_WORDS);
    ck_assert(settings->help && settings->command == ZK_COMMAND_POOL);
}
END_TEST

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): the macros are pasted into arguments */
static const struct {
    const char *arguments[10], *message;
} refusals[] = {
    {{NULL}, "no command was given"},
    {{"bnech"}, "unknown command \"bnech\": did you mean bench?"},
    {{"frobnicate"},
     "submit, token, backup, restore, demo, witness, prove, fullprove, verify, bench, selftest, devices, "
     "doctor"},
    {{"-o", "a:1", "run"}, "--url needs a command before it: run"},
    {{"bench", "msm-bls12-37"}, "did you mean msm-bls12-377?"},
    {{"bench", "plonk"}, "ntt-bls12-377"},
    {{"bench", "groth16", "--zkey", "a"}, "--zkey and --wtns go together: add --wtns"},
    {{"bench", "aleo", "aleo"}, "unexpected argument \"aleo\""},
    {{"bench", "--log-n", "14"}, "13"},
    {{"bench", "ntt-bls12-377", "--table"}, "table"},
    {{"demo", "--thraeds", "2"}, "unknown flag --thraeds: did you mean --threads?"},
    {{"demo", "--thr", "2"}, "did you mean --threads?"},
    {{"demo", "-threads", "2"}, "did you mean --threads?"},
    {{"demo", "--cpu_only"}, "did you mean --cpu-only?"},
    {{"demo", "--frobnicate"}, "see zkrig demo --help"},
    {{"demo", "--", "--verbose"}, "unexpected argument \"--verbose\""},
    {{"demo", "--listen", ":1"}, "--listen is not a flag of demo: it belongs to pool"},
    {{"demo", "-t"}, "--threads needs a value"},
    {{"demo", "-t", "--verbose"}, "--threads needs a value"},
    {{"demo", "--threads="}, "--threads: the value is empty"},
    {{"demo", "-t", "0"}, "1 to 1024"},
    {{"demo", "-t", "-1"}, "1 to 1024"},
    {{"demo", "-t", "1025"}, "1 to 1024"},
    {{"demo", "--verbose=maybe"}, "--verbose: found \"maybe\"; expected true or false"},
    {{"demo", "--seconds", "0"}, "a number of seconds"},
    {{"demo", "--seconds", "nan"}, "a number of seconds"},
    {{"demo", "--seconds", "1,5"}, "a number of seconds"},
    {{"demo", "--seconds", "5m"}, "a number of seconds"},
    {{"demo", "--seconds", "0x10"}, "a number of seconds"},
    {{"demo", "--max-memory", "8"}, "with its unit"},
    {{"demo", "--cpu-tier", "sse"}, "portable"},
    {{"demo", "-d", "cpu,,"}, "--devices"},
    {{"demo", "--degree", "100"}, "--degree: "},
    {{"demo", "-c", "/no/such/file"}, "/no/such/file"},
    {{"prove", "a", "b", "c"}, "prove needs 4 files, and was given 3: write zkrig prove KEY WITNESS"},
    {{"verify", "a", "b", "c", "d"}, "unexpected argument \"d\""},
    {{"bench", "--save", "a"}, "--save is not for the workload aleo"},
    {{"bench", "--witness", "a.wtns"}, "expected one of dense, bits"},
    {{"bench", "--zkey", "a", "--log-n", "9"}, "--zkey: it cannot be used with log-n"},
    {{"pool"}, "add --puzzle"},
    {{"pool", "--puzzle", "--target=5", "--share-seconds=5"},
     "--target: it cannot be used with share-seconds"},
    {{"pool", "--puzzle", "--target", "18446744073709551616"}, "--target: "},
    {{"pool", "--puzzle", "--listen", "a:70000"}, "--listen: the port"},
    {{"pool", "--puzzle", "--address", MISTYPED_ADDRESS}, "checksum"},
    {{"run"}, "run needs a pool: give -o URL"},
    {{"run", "-o", "a:1"}, "run needs a name for this rig, or your Aleo address: give -u USER"},
    {{"run", "-o", "a:1", "-u", "-p", SECRET}, "--user needs a value"},
    {{"run", "-o", "a:1", "-u", ADDRESS "q.rig7"}, "64 characters"},
    {{"run", "-o", "a:1", "-u", MISTYPED_ADDRESS}, "checksum"},
    {{"run", "-o", "a:1", "-u", "APrivateKey1" SECRET}, "--user: "},
    {{"run", "-o", "http://a:1", "-u", ADDRESS}, "--url: the scheme"},
    {{"run", "-o", "me:" SECRET "@a:1", "-u", ADDRESS}, "--url: the URL holds a login"},
    {{"run", "me:" SECRET "@a:1"}, "unexpected argument"},
    {{RUN, "--srs", "/no/such/folder"}, "--srs: /no/such/folder: No such file"},
    {{RUN, "--srs", "/dev/null"}, "Not a directory"},
    {{RUN, "--srs", "/", "--practice-setup"}, "--srs: it cannot be used with practice-setup"},
    {{RUN, "--srs", "a\033[2Jb"}, "control character \\x1b"},
    {{RUN, "--tstop", "80", "--tstart", "80"}, "--tstart: found 80; expected less than tstop"},
    {{RUN, "--tstart", "60"}, "add --tstop"},
    {{RUN, "--tstop", "80,hot"}, "--tstop: "},
    {{RUN, "--http-no-restricted"}, "add --http-access-token"},
    {{RUN, "--http-host", "0.0.0.0:80"}, "with no port"},
    {{RUN, "--no-cpu", "-d", "cpu"}, "--no-cpu is set"},
    {{RUN, "-a", "kawpow"}, "expected one of any, aleo, groth16"},
    {{RUN, "--srs-url", "ftp://mirror.example/"}, "http:// or https://"},
    {{RUN, "--srs-url", "http://mirror.example:99999/"}, "http:// or https://"},
    {{RUN, "--srs-url", "http://me:" SECRET "@mirror.example/"}, "holds a login"},
    {{RUN, "--password=" SECRET}, "unknown flag --password: did you mean --pass?"},
    {{RUN, "--pas", SECRET}, "did you mean --pass?"},
    {{RUN, "-pass", SECRET}, "did you mean --pass?"},
    {{RUN, "-P" SECRET}, "unknown flag -P"},
    {{RUN, "-p", "two", SECRET}, "in quotes"},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

START_TEST(a_refusal_names_its_cause)
{
    ZK_ASSERT_CONTAINS(zk_test_refusal(refusals[_i].arguments, NO_WORDS), refusals[_i].message);
}
END_TEST

START_TEST(a_long_password_is_refused_unseen)
{
    char password[258] = SECRET;
    memset(password + strlen(SECRET), 'x', sizeof password - sizeof SECRET);
    ZK_ASSERT_CONTAINS(zk_test_refusal(WORDS(RUN, "-p", password), NO_WORDS),
                       "257 bytes; expected at most 256");
}
END_TEST

START_TEST(a_dry_run_gives_origins_and_hides_the_password)
{
    const char *path = config("batch: 4\n");
    char *text = zk_test_dry_run(
        zk_test_load(WORDS(RUN, "-p", SECRET, "-c", path, "-t2"), WORDS("ZKRIG_MAX_MEMORY=8 gb")));
    ZK_ASSERT_CONTAINS(text, "pools:\n  - url: 'stratum+tcp://pool.example:4040'  # from --url\n");
    ZK_ASSERT_CONTAINS(text, "\n    # pass is set, and not shown\n");
    ZK_ASSERT_CONTAINS(text, "\nthreads: 2  # from --threads\nstreams: auto\nbatch: 4  # from the file\n");
    ZK_ASSERT_CONTAINS(text, "\nmax-memory: 8 GiB  # from ZKRIG_MAX_MEMORY\n");
    ck_assert(!strstr(text, SECRET) && !strstr(text, "listen"));
    free(text);
}
END_TEST

/* Blanks the comments. */
static char *values_of(char *text)
{
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (strncmp(from, "  #", 3) == 0) from = strchr(from, '\n');
        *to++ = *from;
    }
    *to = '\0';
    return text;
}

START_TEST(a_dry_run_reads_back_as_a_config_file)
{
    const char *folder = zk_test_temp_dir();
    zk_test_write_text(folder, "it's: odd/file", "");
    const char *const *const commands[] = {
        WORDS(RUN, "--srs", zk_test_path(folder, "it's: odd"), "--max-memory=1234567891", "--watchdog=0.25"),
        WORDS("pool", "--puzzle", "--listen=[::1]:0", "--target=7", "--practice-setup", "--address", ADDRESS),
        WORDS("pool", "--puzzle", "--srs-url=https://mirror.example/aleo", "--share-seconds=2.5"),
        WORDS(RUN, "-k", "-o", "[::1]:2", "--tls", "--tstop=80,_", "-a", "aleo", "--http-port=0"),
        WORDS("demo", "-d", "cpu"),
        WORDS("bench", "--json"),
        WORDS("selftest"),
        WORDS("devices"),
    };
    for (size_t i = 0; i < ZK_COUNT_OF(commands); i++) {
        char *first = zk_test_dry_run(zk_test_load(commands[i], NO_WORDS));
        char *second = zk_test_dry_run(zk_test_load(WORDS(commands[i][0], "-c", config(first)), NO_WORDS));
        ck_assert_str_eq(values_of(second), values_of(first));
        free(first);
        free(second);
    }
}
END_TEST

START_TEST(the_table_has_no_gap_or_clash)
{
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++) {
        const zk_setting *setting = &zk_setting_table[id];
        ck_assert(setting->name && setting->help && setting->type && setting->commands);
        ck_assert_ptr_eq(zk_setting_named(setting->name, strlen(setting->name)), setting);
        for (const zk_setting *earlier = zk_setting_table; earlier < setting; earlier++) {
            ck_assert_uint_ne(zk_setting_offset(earlier, 0), zk_setting_offset(setting, 0));
            ck_assert(!setting->letter || earlier->letter != setting->letter);
        }
    }
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("settings");
    TCase *tests = tcase_create("flags and variables");
    tcase_add_test(tests, defaults);
    tcase_add_test(tests, every_form_of_flag);
    tcase_add_test(tests, files_are_taken_as_they_are);
    tcase_add_test(tests, values_reach_the_layers_below);
    tcase_add_test(tests, flags_beat_variables_which_beat_the_file);
    tcase_add_test(tests, a_login_may_come_from_three_places);
    tcase_add_test(tests, flags_after_a_url_are_that_pools);
    tcase_add_test(tests, the_strongest_source_decides_the_list_of_pools);
    tcase_add_test(tests, a_password_that_names_no_pool_is_the_first_ones);
    tcase_add_test(tests, a_secret_does_not_follow_an_override_to_another_pool);
    tcase_add_test(tests, temperatures_are_for_all_gpus_or_for_each);
    tcase_add_test(tests, the_spellings_of_other_miners_work);
    tcase_add_test(tests, a_stronger_choice_cancels_its_rival);
    tcase_add_test(tests, unknown_variables_get_a_warning);
    tcase_add_test(tests, a_bad_variable_is_named);
    tcase_add_test(tests, help_needs_no_good_settings);
    tcase_add_loop_test(tests, a_refusal_names_its_cause, 0, ZK_COUNT_OF(refusals));
    tcase_add_test(tests, a_long_password_is_refused_unseen);
    tcase_add_test(tests, a_dry_run_gives_origins_and_hides_the_password);
    tcase_add_test(tests, a_dry_run_reads_back_as_a_config_file);
    tcase_add_test(tests, the_table_has_no_gap_or_clash);
    suite_add_tcase(suite, tests);
    return suite;
}
