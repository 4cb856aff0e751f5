/* The YAML file, as people save it and as they get it wrong. */
#include "tests/worker/load.h"
#include "worker/settings/table.h"
#include "worker/settings/yaml_file.h"

#define POOL "pools:\n  - url: pool.example:4040\n    user: " ADDRESS "\n"
#define CLEAN POOL "    pass: x\nthreads: 4\nmax-memory: 8G\ndevices: cpu\nverbose: true\n"

static const char *config(const void *text, size_t size)
{
    return zk_test_write_file(zk_test_temp_dir(), "rig.yaml", text, size);
}

static const char *refusal_of(const void *text, size_t size)
{
    return zk_test_refusal(WORDS("run", "-c", config(text, size)), NO_WORDS);
}

static void assert_means_clean(const void *text, size_t size)
{
    const zk_settings *settings = zk_test_load(WORDS("run", "-c", config(text, size)), NO_WORDS);
    ck_assert_str_eq(settings->pools[0].url.host, "pool.example");
    ck_assert_uint_eq(settings->pools[0].url.port, 4040);
    ck_assert_str_eq(settings->pools[0].user, ADDRESS);
    ck_assert_str_eq(settings->pools[0].pass, "x");
    ck_assert_str_eq(settings->devices, "cpu");
    ck_assert_uint_eq(settings->threads, 4);
    ck_assert_uint_eq(settings->max_memory, 8ULL << 30);
    ck_assert_uint_eq(settings->batch, 0);
    ck_assert(settings->verbose);
}

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): files are pasted together from their lines */
static const char *const spellings[] = {
    CLEAN,
    "\xef\xbb\xbf" CLEAN,
    "\xef\xbb\xbf# one\xc2\xa0note\n" CLEAN,
    "\xef\xbb\xbf\t# after a tab\n" CLEAN,
    "pools:\r- url: pool.example:4040\r  user: " ADDRESS "\r  pass: x\r\t\rthreads: 4\r"
    "max-memory: '8 gib'\rdevices: cpu\rverbose: On\r",
    POOL "    pass: |\n      x\nthreads: '4'\nmax-memory: 8Gi\ndevices: cpu\nverbose: 1\n",
    "%YAML 1.1\n---\nversion: 1\n" CLEAN "...\n",
    "version: '1'\n" CLEAN "batch:\nstreams: ~\nwatchdog: Auto\n",
    CLEAN "\t\n\t# after a tab\nlisten: ':4000'\npuzzle: true\njson: false",
    "pools:\r\n- url: pool.example:4040\r\n  user: " ADDRESS "\r\n  pass: x\r\n\r\nthreads: 4\r\n"
    "max-memory: 8GiB\r\ndevices: [cpu]\r\nverbose: yes\r\n",
    "pools :  \n  -   url:  ' STRATUM+TCP://pool.example:4040/ '  \n      user: \"" ADDRESS " \"\n"
    "      pass: x \t\n\"threads\":\t\"4\"   # four\nmax-memory: 8 GB\ndevices:\n  - cpu\nverbose: 'TRUE'\n",
    "{\"pools\": [{\"url\": \"pool.example:4040\", \"user\": \"" ADDRESS "\", \"pass\": \"x\"}],\n"
    " \"threads\": 4, \"max-memory\": 8589934592, \"devices\": [\"cpu\"], \"verbose\": true}",
};

static const struct {
    const char *text, *message;
} faults[] = {
    {POOL "thraeds: 4\n", "rig.yaml:4: unknown key \"thraeds\": did you mean threads?"},
    {POOL "max_memory: 4G\n", "rig.yaml:4: unknown key \"max_memory\": did you mean max-memory?"},
    {POOL "colour: true\n", "rig.yaml:4: unknown key \"colour\""},
    {POOL "    password: " SECRET "\n", "rig.yaml:4: unknown key \"password\": did you mean pass?"},
    {"pool:\n  - url: a:1\n", "rig.yaml:1: pool is the URL for submit: did you mean pools?"},
    {"url: a:1\n", "rig.yaml:1: url belongs in an entry of \"pools:\""},
    {POOL "    threads: 4\n", "rig.yaml:4: threads is not a pool's key"},
    {POOL "config: other.yaml\n", "rig.yaml:4: config is for the command line"},
    {POOL "threads: 4\n\nthreads: 4\n", "rig.yaml:6: duplicate key threads: it is already set on line 4"},
    {POOL "    url: b:2\n", "rig.yaml:4: duplicate key url: it is already set on line 2"},
    {POOL POOL, "rig.yaml:4: duplicate key pools"},
    {"pools:\n  url: a:1\n", "rig.yaml:2: pools is a list"},
    {"pools:\n  - a:1\n", "rig.yaml:2: expected keys and values"},
    {"failover: true\nversion: 2\n", "rig.yaml:2: the file is of version \"2\""},
    {POOL "\nthreads: many\n", "rig.yaml:5: threads: "},
    {POOL "threads: ''\n", "rig.yaml:4: threads: the value is empty"},
    {POOL "threads: [1, 2]\n", "rig.yaml:4: threads: found a list"},
    {POOL "threads:\n  batch: 2\n", "rig.yaml:5: threads: found a group of keys"},
    {POOL "devices: []\n", "rig.yaml:4: devices: the value is empty"},
    {POOL "devices: [[0]]\n", "rig.yaml:4: devices: expected a list"},
    {POOL "srs: \"a\\0b\"\n", "rig.yaml:4: the text holds a zero byte"},
    {POOL "witness-program:\n", "did you mean witness-programs?"},
    {POOL "witness-programs: sh\n", "rig.yaml:4: witness-programs has an indented line for each circuit"},
    {POOL "witness-programs:\n  a:\n", "rig.yaml:5: a: the command is empty"},
    {POOL "witness-programs:\n  a: [sh, [x]]\n", "rig.yaml:5: expected a program, or a list"},
    {POOL "witness-programs:\n  a b: sh\n", "rig.yaml:5: a b: expected the circuit's name"},
    {POOL "witness-programs:\n  a/b/c: sh\n", "as NAME or CLIENT/NAME"},
    {POOL "witness-programs:\n  /a: sh\n", "as NAME or CLIENT/NAME"},
    {POOL "witness-programs:\n  a/: sh\n", "as NAME or CLIENT/NAME"},
    {POOL "witness-programs:\n  default/a: sh\n", "leave out default/"},
    {POOL "witness-programs:\n  a: sh\n  a: sh\n", "rig.yaml:6: a: the circuit has a program already"},
    {POOL "witness-programs:\n  a: sh a.sh\n", "no shell is used"},
    {POOL "witness-programs:\n  a: /dev/null\n", "rig.yaml:5: a: cannot run /dev/null: Permission denied"},
    {POOL "witness-programs:\n  a: /\n", "cannot run /: Is a directory"},
    {POOL "? [a]\n: 1\n", "rig.yaml:4: a key must be a name"},
    {"pools:\n  - url: a:1\n    user: " ADDRESS "q.rig\n", "rig.yaml:3: user: the address has 64 characters"},
    {"pools:\n\t- url: a:1\n", "rig.yaml:2: the line is indented with a tab"},
    {POOL "  \tpass: x\n", "rig.yaml:4: the line is indented with a tab"},
    {"pools:\r\t- url: a:1\r", "rig.yaml:2: the line is indented with a tab"},
    {"\xef\xbb\xbf\tthreads: 4\n", "rig.yaml:1: the line is indented with a tab"},
    {POOL "  -\turl: b:2\n",
     "rig.yaml:4: not valid YAML: found character that cannot start any token; use spaces"},
    {POOL "\xef\xbb\xbfthreads: 4\n", "rig.yaml:4: the line holds an invisible character"},
    {POOL "    pass: " SECRET "\u200b\n", "rig.yaml:4: the line holds an invisible character"},
    {POOL "    pass: \u201c" SECRET "\u201d\n", "rig.yaml:4: the text is in curly quotes"},
    {POOL "    pass: " SECRET "\n      keepalive:true\n", "rig.yaml:4: the value runs on into the next line"},
    {POOL "threads = 4\n", "rig.yaml:4: not valid YAML: could not find expected ':'; write \"key: value\""},
    {"pools:\n  - url: [::1]:3333\n", "quote a value that starts with a bracket"},
    {"pools:\n  - url: [fd00::1]:3333\n", "quote a value that starts with a bracket"},
    {POOL " threads: 4\n", "line the key up with its neighbours"},
    {POOL "key-cache: ~/keys\n", "rig.yaml:4: key-cache: found \"~/keys\"; expected a path without"},
    {POOL "worker: rig7\n", "rig.yaml:4: unknown key \"worker\": did you mean rig-id?"},
    {POOL "retry: 4\n", "rig.yaml:4: unknown key \"retry\": did you mean retry-pause?"},
    {POOL "puzle: true\n", "rig.yaml:4: unknown key \"puzle\": did you mean puzzle?"},
    {POOL "  - url: b:2\n    usr: me\n", "rig.yaml:5: unknown key \"usr\": did you mean user?"},
    {POOL "  - url: b:2\n    proxy: me:" SECRET "\n", "rig.yaml:5: proxy: the proxy is not"},
    {POOL "threads:\xc2\xa0 4\n", "rig.yaml:4: the line holds a no-break space"},
    {"```yaml\n" POOL "```\n", "rig.yaml:1: the line is a Markdown fence"},
    {"a: &a [x, x]\nb: [*a, *a]\n", "rig.yaml:1: anchors, aliases and tags are not supported"},
    {POOL "    pass: *" SECRET "\n", "rig.yaml:4: anchors, aliases and tags"},
    {POOL "    pass: &" SECRET "\n", "rig.yaml:4: anchors, aliases and tags"},
    {POOL "    pass: !" SECRET "\n", "rig.yaml:4: anchors, aliases and tags"},
    {POOL "    pass: '" SECRET "\n", "that starts on line 4"},
    {POOL "    pass:" SECRET "\n", "rig.yaml:4: not valid YAML: could not find expected ':'"},
    {POOL "    pass: {" SECRET "}\n", "rig.yaml:4: pass: found a group of keys"},
    {"pools: [{url: 'a:1', pass=" SECRET "}]\n", "rig.yaml:1: the key pass needs a colon and a space"},
    {"pass=" SECRET "\n", "rig.yaml:1: expected keys and values"},
    {POOL "---\nthreads: 4\n", "rig.yaml:4: a second document"},
    {POOL "# caf\xe9 au lait\n", "rig.yaml:4: invalid trailing UTF-8 octet: save the file as UTF-8"},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

START_TEST(spellings_mean_the_same)
{
    assert_means_clean(spellings[_i], strlen(spellings[_i]));
}
END_TEST

START_TEST(utf16_means_the_same)
{
    uint8_t wide[2 * sizeof CLEAN] = {0xff, 0xfe};
    for (size_t i = 0; i < strlen(CLEAN); i++) wide[2 + 2 * i] = (uint8_t)CLEAN[i];
    assert_means_clean(wide, sizeof wide);
}
END_TEST

START_TEST(a_file_may_set_nothing)
{
    const char *const texts[] = {"", "# nothing\n", "---\n", "{}", "pools:\n", "pools: []\n"};
    for (size_t i = 0; i < ZK_COUNT_OF(texts); i++)
        ck_assert_uint_eq(
            zk_test_load(WORDS("demo", "-c", config(texts[i], strlen(texts[i]))), NO_WORDS)->degree, 8191);
}
END_TEST

START_TEST(a_fault_is_placed_and_named)
{
    ZK_ASSERT_CONTAINS(refusal_of(faults[_i].text, strlen(faults[_i].text)), faults[_i].message);
}
END_TEST

START_TEST(the_size_limit_is_exact)
{
    static char text[ZK_YAML_MAX_BYTES + 1];
    memset(text, '#', sizeof text);
    memcpy(text, CLEAN, sizeof CLEAN - 1);
    assert_means_clean(text, ZK_YAML_MAX_BYTES);
    ZK_ASSERT_CONTAINS(refusal_of(text, sizeof text), "1 MiB");
}
END_TEST

START_TEST(deep_nesting_is_refused)
{
    static char text[ZK_YAML_MAX_BYTES];
    memset(text, '[', sizeof text);
    ZK_ASSERT_CONTAINS(refusal_of(text, sizeof text), "rig.yaml:1: nested more than 64 levels deep");
    memset(text + 64, ']', 64);
    ZK_ASSERT_CONTAINS(refusal_of(text, 128), "expected keys and values");
}
END_TEST

/* Written out, it would be 10^20 words. */
START_TEST(an_alias_bomb_is_refused_at_its_first_anchor)
{
    char text[2048] = POOL "a: &a [x]\n";
    for (int name = 'b'; name <= 'u'; name++) {
        char *end = text + strlen(text);
        end += sprintf(end, "%c: &%c [", name, name);
        for (int i = 0; i < 10; i++) end += sprintf(end, "*%c%s", name - 1, i < 9 ? ", " : "]\n");
    }
    ZK_ASSERT_CONTAINS(refusal_of(text, strlen(text)),
                       "rig.yaml:4: anchors, aliases and tags are not supported");
}
END_TEST

START_TEST(damaged_files_never_crash_the_reader)
{
    static const char noise[] = "\t\n\r :-[]{}#&*!|>'\"%,?\0\xff";
    const char *folder = zk_test_temp_dir();
    for (int round = 0; round < 300; round++) {
        char text[] = CLEAN;
        for (uint64_t edits = 1 + zk_test_random_below(4); edits; edits--)
            text[zk_test_random_below(sizeof text - 1)] = noise[zk_test_random_below(sizeof noise - 1)];
        const char *path = zk_test_write_file(folder, "rig.yaml", text, sizeof text - 1);
        zk_settings settings;
        zk_error err = {0};
        zk_status status = zk_settings_load(&settings, WORDS("run", "-c", path), NO_WORDS, &err);
        ck_assert(status == ZK_OK || (status == ZK_E_SETTING && err.message[0]));
        zk_settings_free(&settings);
    }
}
END_TEST

/* An example shows an optional setting as "#name: value". This turns them all on. */
static const char *with_every_setting(const char *example, zk_command_id command)
{
    char *text = zk_test_source_file(example), *to = text;
    for (const char *from = text; *from; from++)
        if (*from != '#' || strchr(" \n", from[1])) *to++ = *from;
    *to = '\0';
    for (size_t id = 0; id < ZK_SETTING_COUNT; id++) {
        const zk_setting *setting = &zk_setting_table[id];
        if (!zk_setting_applies(setting, command) || setting->scope > ZK_SCOPE_POOL) continue;
        char key[64];
        snprintf(key, sizeof key, "%c%s: ", setting->scope == ZK_SCOPE_POOL ? ' ' : '\n', setting->name);
        ck_assert_msg(strstr(text, key), "%s lacks %s", example, setting->name);
    }
    const char *path = config(text, strlen(text));
    free(text);
    return path;
}

START_TEST(the_examples_load_and_show_every_setting)
{
    const char *worker = zk_test_path(ZK_SOURCE_DIR, "configs/worker.yaml");
    const char *pool = zk_test_path(ZK_SOURCE_DIR, "configs/pool.yaml");
    zk_endpoint url = zk_test_load(WORDS("run", "-c", worker), NO_WORDS)->pools[0].url;
    zk_endpoint listen = zk_test_load(WORDS("pool", "-c", pool), NO_WORDS)->listen;
    ck_assert_str_eq(url.host, listen.host);
    ck_assert_uint_eq(url.port, listen.port);

    const char *folder = zk_test_temp_dir();
    worker = with_every_setting("configs/worker.yaml", ZK_COMMAND_RUN);
    ck_assert(zk_test_load(WORDS("run", "-c", worker, "--srs", folder), NO_WORDS)->threads);
    pool = with_every_setting("configs/pool.yaml", ZK_COMMAND_POOL);
    ck_assert(zk_test_load(WORDS("pool", "-c", pool, "--srs", folder), NO_WORDS)->threads);
}
END_TEST

START_TEST(witness_programs_survive_a_dry_run)
{
    static const char text[] = POOL "witness-programs:\n  one: /bin/sh\n  two: [sh, \"it's\", '$HOME, *']\n";
    char *printed = zk_test_dry_run(zk_test_load(WORDS("run", "-c", config(text, strlen(text))), NO_WORDS));
    const zk_witness_programs *programs =
        &zk_test_load(WORDS("run", "-c", config(printed, strlen(printed))), NO_WORDS)->witness_programs;
    free(printed);
    const char *const *one = zk_witness_programs_find(programs, "one");
    const char *const *two = zk_witness_programs_find(programs, "two");
    ck_assert(strcmp(one[0], "/bin/sh") == 0 && !one[1]);
    ZK_ASSERT_CONTAINS(two[0], "/sh");
    ck_assert(strcmp(two[1], "it's") == 0 && strcmp(two[2], "$HOME, *") == 0 && !two[3]);
    ck_assert_ptr_null(zk_witness_programs_find(programs, "three"));
}
END_TEST

Suite *zk_test_suite(void)
{
    Suite *suite = suite_create("config file");
    TCase *tests = tcase_create("yaml");
    tcase_add_loop_test(tests, spellings_mean_the_same, 0, ZK_COUNT_OF(spellings));
    tcase_add_test(tests, utf16_means_the_same);
    tcase_add_test(tests, a_file_may_set_nothing);
    tcase_add_loop_test(tests, a_fault_is_placed_and_named, 0, ZK_COUNT_OF(faults));
    tcase_add_test(tests, witness_programs_survive_a_dry_run);
    tcase_add_test(tests, the_size_limit_is_exact);
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_test(tests, an_alias_bomb_is_refused_at_its_first_anchor);
    tcase_add_test(tests, damaged_files_never_crash_the_reader);
    tcase_add_test(tests, the_examples_load_and_show_every_setting);
    suite_add_tcase(suite, tests);
    return suite;
}
