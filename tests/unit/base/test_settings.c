#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

#include "base/ini_file.h"
#include "base/mem.h"
#include "base/settings.h"
#include "base/settings_doubt.h"
#include "base/settings_load.h"

#define KEY "0123456789abcdef0123456789abcdef"
#define OTHER_KEY "fedcba9876543210fedcba9876543210"
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

#define REQUIRED "[auth]\nserver_keys = " KEY "\n[servers]\npg0 = dbname=feedd\n" /* 4 lines */

static struct settings settings;
static struct buf mistakes;

static int forget(void **state)
{
    (void)state;
    settings_fini(&settings);
    buf_fini(&mistakes);
    return clearenv();
}

static bool load_bytes(const char *text, size_t size, const char *override)
{
    int file = memfd_create("feedd.ini", 0);
    assert_int_equal(write(file, text, size), size);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);
    settings_fini(&settings);
    buf_fini(&mistakes);
    struct string_list overrides = {(char **)&override, override != NULL};
    bool valid = settings_load(&settings, path, &overrides, &mistakes);
    close(file);
    return valid;
}

static bool load(const char *text)
{
    return load_bytes(text, strlen(text), NULL);
}

static void assert_loads(const char *text)
{
    if (!load(text))
        fail_msg("%s\n%s", text, mistakes.data);
}

static void assert_mistake(const char *words)
{
    if (mistakes.data == NULL || strstr(mistakes.data, words) == NULL)
        fail_msg("no \"%s\" in: %s", words, mistakes.size > 0 ? mistakes.data : "");
}

static void has_defaults(void **state)
{
    (void)state;
    assert_loads(REQUIRED);
    assert_string_equal(settings.api.listen.host, "127.0.0.1");
    assert_int_equal(settings.api.listen.port, 8080);
    assert_null(settings.api.tls_key);
    assert_int_equal(settings.auth.jwt_secrets.count, 0);
    assert_int_equal(settings.live.fanout_threshold, 10000);
    assert_int_equal(settings.live.timeline_idle_ms, 7 * 86400000);
}

static void reads_a_file_as_people_type_it(void **state)
{
    (void)state;
    static const char *const files[] = {
        REQUIRED "[fanout]\nthreshold = 5000\n",
        REQUIRED "[FanOut]\nTHRESHOLD=5K",
        REQUIRED "  [ fanout ]  ; the knob\n\t threshold\t=\t5_000 \n",
        REQUIRED "[fanout]\nthreshold = \"5000\" # was 10k\n",
        REQUIRED "[fanout]\nthreshold = '5000';it's lower\n",
        REQUIRED "[fanout]\nthreshold = 5000#lower\n",
        REQUIRED "[fanout]\nthreshold: 5000 ; caf\xe9\n",
        REQUIRED "[timeline]\ncap = 9\n    fanout.threshold = 5000\n",
        REQUIRED "fanout.threshold = 5000\n",
        "\xef\xbb\xbf[fanout]\r\nthreshold = 5000\r\n\r\n" REQUIRED,
        "; old\r[fanout]\rthreshold = 5000\r" REQUIRED,
    };
    for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
        assert_loads(files[i]);
        assert_int_equal(settings.live.fanout_threshold, 5000);
    }
}

static void keeps_text_whole(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"a#b;c", "a#b;c"},
        {"it's ; a comment", "it's"},
        {"\"a ; b # c\" ; d", "a ; b # c"},
        {"'#1'", "#1"},
        {"\" padded \"", " padded "},
        {"a=b:c", "a=b:c"},
        {"host=h password='a \\' ;b' # c", "host=h password='a \\' ;b'"},
        {"\"host=h password='a b'\"", "host=h password='a b'"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct buf file = {0};
        buf_printf(&file, REQUIRED "[redis]\npassword = %s\n", cases[i][0]);
        assert_loads(file.data);
        assert_string_equal(settings.redis.password, cases[i][1]);
        buf_fini(&file);
    }
    assert_loads(REQUIRED "[redis]\npassword = ; none\n");
    assert_null(settings.redis.password);
}

static void reads_lists_and_addresses(void **state)
{
    (void)state;
    assert_loads(REQUIRED "PG1 = postgresql://h/db\n"
                          "[auth]\njwt_secrets = \"" KEY "\", \"" OTHER_KEY "\"\n"
                          "[api]\nlisten = [::1]:443\n");
    assert_int_equal(settings.auth.jwt_secrets.count, 2);
    assert_string_equal(settings.auth.jwt_secrets.items[1], OTHER_KEY);
    assert_string_equal(settings.api.listen.host, "::1");
    assert_int_equal(settings.api.listen.port, 443);
    assert_int_equal(settings.servers.count, 2);
    assert_string_equal(settings.servers.items[1].name, "pg1");
    assert_string_equal(settings.servers.items[1].conninfo, "postgresql://h/db");
}

static void names_each_mistake_with_its_line(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"[fanout]\nthreshold = lots", ":6: fanout.threshold: \"lots\" is not a whole number"},
        {"[fanout]\nthreshold =", ":6: fanout.threshold: \"\" is not a whole number"},
        {"[fanout]\ntreshold = 5", ":6: unknown setting \"fanout.treshold\"; the nearest known "
                                   "one is fanout.threshold"},
        {"[fanuot]\nthreshold = 5", "is fanout.threshold"},
        {"[limits]\ncap = 5", "is timeline.cap"},
        {"[server]\npg1 = x", "is a line of [servers]"},
        {"[timeline]\ncap = 5\r\nCAP = 5", ":7: timeline.cap is already set on line 6"},
        {"pg0 = other", ":5: servers.pg0 is already set on line 4"},
        {"pg1 =", ":5: servers.pg1 has no connection string"},
        {"[timeline]\ncap = 0", ":6: timeline.cap: \"0\" is outside the range 1 to"},
        {"[timeline]\ncap 5", ":6: expected NAME = VALUE"},
        {"[timeline\n", ":5: the section's name has no closing ]"},
        {"[timeline] cap = 5", ":5: a [section] needs a line of its own"},
        {"[timeline]\ncap = \"5", ":6: a quote is not closed"},
        {"[redis]\npassword = #1", ":6: this may be a value or a comment"},
        {"[redis]\npassword = “a”", ":6: the value has curly quotes"},
        {"[redis]\npassword = caf\xe9", ":6: the value is not valid UTF-8"},
        {"pg1 = host=h\u00a0port=1", ":5: the line has a no-break space"},
        {"\u00a0\u00a0timeline.cap = 5", ":5: the line has a no-break space"},
        {"[redis]\naddress = localhost", ":6: redis.address: write HOST:PORT"},
        {"[api]\nlisten = localhost:65536", ":6: api.listen: write HOST:PORT, with a port"},
        {"[api]\ntls_key = key.pem", ":6: TLS needs both"},
        {"[nats]\nstream = a.b", ":6: nats.stream: a name has"},
        {"[nats]\nurl =", ":6: nats.url is required"},
        {"[log]\nlevel = loud", ":6: log.level: \"loud\" is not one of debug, info"},
        {"[auth]\njwt_secrets = " KEY ", short", ":6: auth.jwt_secrets: key 2 has 5 bytes"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct buf file = {0};
        buf_printf(&file, REQUIRED "%s\n", cases[i][0]);
        assert_false(load(file.data));
        assert_mistake(cases[i][1]);
        assert_ptr_equal(strchr(mistakes.data, '\n'), mistakes.data + mistakes.size - 1);
        buf_fini(&file);
    }
}

static void names_all_mistakes_at_once(void **state)
{
    (void)state;
    assert_false(load("what\n[api]\nthreads = 0\nthreds = 1\n"));
    assert_mistake(":1: expected");
    assert_mistake(":3: api.threads");
    assert_mistake(":4: unknown");
    assert_mistake("auth.server_keys is required");
    assert_mistake("[servers] needs");
}

static void quotes_no_secret(void **state)
{
    (void)state;
    assert_false(load(REQUIRED "host=h password=hunter2\nx y = password=hunter2\n"
                               "[auth]\njwt_secrets = hunter2,\n  hunter2" KEY "=\n  hunter2\n"
                               "[redis]\naddress = redis://:hunter2@h:1\npasword = hunter2\n"));
    assert_null(strstr(mistakes.data, "hunter2"));
}

static void refuses_what_is_past_a_limit(void **state)
{
    (void)state;
    struct buf file = {0};
    buf_printf(&file, REQUIRED "[redis]\nuser=%0*d\n", INI_FILE_MAX_LINE - 5, 0);
    assert_loads(file.data);
    assert_int_equal(strlen(settings.redis.user), INI_FILE_MAX_LINE - 5);

    buf_printf(&file, "password=%0*d\n", INI_FILE_MAX_LINE - 8, 0);
    assert_false(load(file.data));
    assert_mistake(":7: the line is longer than 8192 bytes");

    buf_printf(&file, "%*s", INI_FILE_MAX_SIZE, "");
    assert_false(load(file.data));
    assert_mistake("larger than 1 MB");
    buf_fini(&file);

    assert_false(load_bytes("\xff\xfe[\0a\0", 6, NULL));
    assert_mistake("save it as UTF-8");
}

static void takes_the_environment_over_the_file_and_overrides_over_both(void **state)
{
    (void)state;
    static const char file[] = REQUIRED "[api]\nthreads = 2\ntimeout = 2s\n";
    setenv("FEEDD_API_THREADS", "3", 1);
    setenv("FEEDD_API_TIMEOUT", "", 1);
    setenv("FEEDD_WORKER_THREADS", "3", 1);
    setenv("FEEDD_AUTH_SERVER_KEYS", OTHER_KEY, 1);
    setenv("FEEDD_SERVERS_PG10", "ten", 1);
    setenv("FEEDD_SERVERS_PG2", "two", 1);
    setenv("FEEDD_SERVERS_PG0", "zero", 1);
    assert_true(load_bytes(file, strlen(file), "Worker.Threads=4"));
    assert_int_equal(settings.api.threads, 3);
    assert_int_equal(settings.api.timeout_ms, 2000);
    assert_int_equal(settings.worker.threads, 4);
    assert_int_equal(settings.auth.server_keys.count, 1);
    assert_string_equal(settings.auth.server_keys.items[0], OTHER_KEY);
    assert_int_equal(settings.servers.count, 3);
    assert_string_equal(settings.servers.items[0].conninfo, "zero");
    assert_string_equal(settings.servers.items[1].name, "pg2");

    assert_false(load_bytes(file, strlen(file), "timeline.cap=5"));
    assert_mistake("--set: timeline.cap is the same for all processes");
}

static void tells_a_misspelt_variable_from_one_that_is_no_setting(void **state)
{
    (void)state;
    static const char *const others[] = {"FEEDD_URL",       "FEEDD_URLS",   "FEEDD_KEY",
                                         "FEEDD_ADMIN_URL", "FEEDD_CONFIG", "FEEDD_REDIS_PORTS"};
    for (size_t i = 0; i < ARRAY_SIZE(others); i++)
        setenv(others[i], "x", 1);
    assert_loads(REQUIRED);
    setenv("FEEDD_AUTH_SERVER_KEY", KEY, 1);
    assert_false(load(REQUIRED));
    assert_mistake("FEEDD_AUTH_SERVER_KEY: unknown setting");
}

static void assert_same_fingerprints(const char *one, const char *other, bool same)
{
    static const uint8_t key[16] = {1};
    assert_loads(one);
    char *first = settings_fingerprints(&settings, key);
    setenv("FEEDD_API_THREADS", "9", 1);
    assert_loads(other);
    unsetenv("FEEDD_API_THREADS");
    char *second = settings_fingerprints(&settings, key);
    assert_int_equal(strcmp(first, second) == 0, same);
    assert_null(strstr(first, KEY));
    free(first);
    free(second);
}

static void fingerprints_follow_what_needs_a_restart(void **state)
{
    (void)state;
    assert_same_fingerprints(REQUIRED, REQUIRED "api.timeout = 5000ms\ntimeline.cap = 5\n", true);
    assert_same_fingerprints(REQUIRED, REQUIRED "api.timeout = 6s\n", false);
    assert_same_fingerprints(REQUIRED "pg1 = a\n", REQUIRED "pg1 = b\n", false);
}

static void a_named_key_has_its_rights_however_they_are_written(void **state)
{
    (void)state;
    assert_loads(REQUIRED "[Keys]\nWeb = Read,\"" OTHER_KEY "\"  moderate ; a comment\n");
    assert_int_equal(settings.keys.count, 1);
    assert_string_equal(settings.keys.items[0].name, "web");
    assert_string_equal(settings.keys.items[0].secret, OTHER_KEY);
    assert_int_equal(settings.keys.items[0].rights, RIGHT_READ | RIGHT_MODERATE);

    setenv("FEEDD_KEYS_WEB", OTHER_KEY "0 write", 1);
    assert_loads(REQUIRED "[keys]\nweb = " OTHER_KEY " read\n");
    assert_int_equal(settings.keys.count, 1);
    assert_int_equal(settings.keys.items[0].rights, RIGHT_WRITE);
}

static void a_bad_named_key_is_refused_and_never_quoted(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {REQUIRED "[keys]\nweb = " OTHER_KEY "\n", "some of the rights"},
        {REQUIRED "[keys]\nweb = " OTHER_KEY " read wirte\n", "some of the rights"},
        {REQUIRED "[keys]\nweb = read\n", "must be one key"},
        {REQUIRED "[keys]\nweb = short read\n", "needs at least 32"},
        {REQUIRED "[keys]\nweb = " KEY " read\n", "the same as another"},
        {REQUIRED "[keys]\n" OTHER_KEY "= read\n", "NAME = KEY RIGHTS"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_false(load(cases[i][0]));
        assert_mistake(cases[i][1]);
        assert_null(strstr(mistakes.data, KEY));
        assert_null(strstr(mistakes.data, OTHER_KEY));
    }
}

static void live_settings_pass_through_json(void **state)
{
    (void)state;
    struct live_settings written = {INT64_MAX, 1, 2000, 0, {1, 2, 3, 4}, {"heart,+1"}, 1};
    struct live_settings read = {0};
    struct error error;
    char *json = live_settings_to_json(&written);
    assert_true(live_settings_from_json(&read, json, &error));
    assert_memory_equal(&read, &written, sizeof read);
    free(json);

    assert_false(
        live_settings_from_json(&read, "{\"fanout.threshold\":1,\"timeline.cap\":0}", &error));
    assert_false(live_settings_from_json(&read, "[]", &error));
    assert_memory_equal(&read, &written, sizeof read);
    assert_true(live_settings_from_json(&read, "{\"timeline.cap\":5,\"from.later\":1}", &error));
    assert_int_equal(read.timeline_cap, 5);
    assert_int_equal(read.timeline_idle_ms, 2000);
}

static void only_the_selected_settings_may_be_read(void **state)
{
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    assert_loads(REQUIRED);
    settings_confine(&settings, "redis api.timeout live");
    bool confined = __asan_address_is_poisoned(&settings.api.threads) &&
                    __asan_address_is_poisoned(&settings.api.listen.port) &&
                    __asan_address_is_poisoned(&settings.servers.count);
    bool readable = !__asan_region_is_poisoned(&settings.redis, sizeof settings.redis) &&
                    !__asan_region_is_poisoned(&settings.live, sizeof settings.live) &&
                    !__asan_address_is_poisoned(&settings.api.timeout_ms);
    settings_confine(&settings, "all");
    assert_true(confined && readable);
#else
    skip();
#endif
}

int main(void)
{
    clearenv();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(has_defaults, forget),
        cmocka_unit_test_teardown(reads_a_file_as_people_type_it, forget),
        cmocka_unit_test_teardown(keeps_text_whole, forget),
        cmocka_unit_test_teardown(reads_lists_and_addresses, forget),
        cmocka_unit_test_teardown(names_each_mistake_with_its_line, forget),
        cmocka_unit_test_teardown(names_all_mistakes_at_once, forget),
        cmocka_unit_test_teardown(quotes_no_secret, forget),
        cmocka_unit_test_teardown(refuses_what_is_past_a_limit, forget),
        cmocka_unit_test_teardown(takes_the_environment_over_the_file_and_overrides_over_both,
                                  forget),
        cmocka_unit_test_teardown(tells_a_misspelt_variable_from_one_that_is_no_setting, forget),
        cmocka_unit_test_teardown(fingerprints_follow_what_needs_a_restart, forget),
        cmocka_unit_test_teardown(only_the_selected_settings_may_be_read, forget),
        cmocka_unit_test_teardown(a_named_key_has_its_rights_however_they_are_written, forget),
        cmocka_unit_test_teardown(a_bad_named_key_is_refused_and_never_quoted, forget),
        cmocka_unit_test(live_settings_pass_through_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
