#include "worker/settings/values.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "pool/client/api.h"
#include "pool/jobs.h"
#include "pool/server/credentials.h"
#include "proofs/aleo/setup.h"
#include "worker/settings/suggest.h"

#define LEAST_SECONDS 0.001

static zk_status refuse(const char *text, const char *expected, zk_error *err)
{
    return zk_fail(err, ZK_E_SETTING, "found \"%s\"; expected %s", zk_excerpt(text, strlen(text)).text,
                   expected);
}

/* Switches, numbers and choices */

static zk_status parse_switch(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    (void)setting;
    for (size_t i = 0; i < ZK_COUNT_OF(words); i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *(bool *)field = i % 2;
        return ZK_OK;
    }
    return refuse(text, "true or false", err);
}

static void print_switch(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fputs(*(const bool *)field ? "true" : "false", out);
}

static zk_status parse_count(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    return zk_parse_unsigned(field, text, setting->least, setting->most, err);
}

static zk_status parse_integer(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    uint64_t size;
    bool is_negative = *text == '-';
    if (zk_parse_unsigned(&size, text + is_negative, 0, setting->most, NULL) != ZK_OK) {
        zk_short_text expected;
        snprintf(expected.text, sizeof expected.text, "an integer from -%" PRIu64 " to %" PRIu64,
                 setting->most, setting->most);
        return refuse(text, expected.text, err);
    }
    *(int64_t *)field = is_negative ? -(int64_t)size : (int64_t)size;
    return ZK_OK;
}

static void print_integer(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fprintf(out, "%" PRId64, *(const int64_t *)field);
}

static zk_status parse_degree(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    zk_status status = zk_parse_unsigned(field, text, 1, ZK_ALEO_MAX_DEGREE, err);
    return status == ZK_OK ? zk_aleo_degree_check(*(uint64_t *)field, err) : status;
}

static void print_count(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fprintf(out, "%" PRIu64, *(const uint64_t *)field);
}

static zk_status parse_bytes(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    zk_status status = zk_parse_bytes(field, text, err);
    if (status == ZK_OK && setting->most && *(uint64_t *)field > setting->most)
        return zk_fail(err, ZK_E_SETTING, "found %s; expected at most %" PRIu64 " bytes",
                       zk_excerpt(text, strlen(text)).text, setting->most);
    if (status == ZK_OK && *(uint64_t *)field < 1 << 20)
        return refuse(text, "a size of 1M or more, with its unit, such as 512M or 8G", err);
    return status;
}

static void print_bytes(FILE *out, const void *field, const zk_setting *setting)
{
    uint64_t bytes = *(const uint64_t *)field, rounded = 0;
    zk_short_text brief = zk_bytes_text(bytes);
    if (zk_parse_bytes(&rounded, brief.text, NULL) == ZK_OK && rounded == bytes)
        fputs(brief.text, out);
    else
        print_count(out, field, setting);
}

/* The program stays in the C locale, so strtod's point is a full stop. */
static zk_status parse_seconds(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    bool is_decimal = end == text + strspn(text, "0123456789.");
    const char *unit = end + strspn(end, " ");
    if (!is_decimal || (*unit && strcmp(unit, "s") != 0) || seconds < LEAST_SECONDS ||
        seconds > (double)setting->most) {
        zk_short_text expected;
        snprintf(expected.text, sizeof expected.text, "a number of seconds from %g to %" PRIu64,
                 LEAST_SECONDS, setting->most);
        return refuse(text, expected.text, err);
    }
    *(double *)field = seconds;
    return ZK_OK;
}

static void print_seconds(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fprintf(out, "%.15g", *(const double *)field);
}

static zk_status parse_choice(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    zk_word_list expected = {0};
    for (unsigned i = 0; setting->choices[i]; i++) {
        zk_list_add(&expected, setting->choices[i]);
        if (strcasecmp(text, setting->choices[i]) != 0) continue;
        *(unsigned *)field = i;
        return ZK_OK;
    }
    return zk_fail(err, ZK_E_SETTING, "found \"%s\"; expected one of %s%s",
                   zk_excerpt(text, strlen(text)).text, expected.text,
                   setting == &zk_setting_table[ZK_SETTING_WITNESS] ? " (a witness file is given with --wtns)"
                                                                    : "");
}

static void print_choice(FILE *out, const void *field, const zk_setting *setting)
{
    fputs(setting->choices[*(const unsigned *)field], out);
}

static zk_status parse_per_gpu(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    zk_per_gpu *list = field;
    for (*list = (zk_per_gpu){0}; list->count < ZK_MAX_GPUS; text++) {
        text += strspn(text, " ");
        const size_t whole = strcspn(text, ",");
        size_t length = whole;
        while (length > 0 && text[length - 1] == ' ') length--;
        const zk_short_text entry = zk_excerpt(text, length);
        uint64_t *value = &list->values[list->count++];
        if (strcmp(entry.text, "_") != 0 &&
            zk_parse_unsigned(value, entry.text, setting->least, setting->most, err) != ZK_OK)
            return ZK_E_SETTING;
        text += whole;
        if (!*text) return ZK_OK;
    }
    return zk_fail(err, ZK_E_SETTING, "the list is too long: expected at most %d values", ZK_MAX_GPUS);
}

static void print_per_gpu(FILE *out, const void *field, const zk_setting *setting)
{
    const zk_per_gpu *list = field;
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0) fputc(',', out);
        if (list->values[i])
            print_count(out, &list->values[i], setting);
        else
            fputc('_', out);
    }
}

/* Endpoints */

static zk_status parse_pool_url(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return zk_url_parse(field, text, err);
}

static void print_pool_url(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fprintf(out, "'%s'", zk_url_format(field).text);
}

static zk_status parse_proxy(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return zk_proxy_parse(field, text, err);
}

static zk_status parse_listen(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return zk_listen_parse(field, text, err);
}

static void print_listen(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fprintf(out, "'%s'", zk_endpoint_format(field).text);
}

static zk_status parse_fingerprint(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return zk_fingerprint_parse(field, text, err);
}

static void print_fingerprint(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fprintf(out, "'%s'", zk_fingerprint_format(field).text);
}

/* Text */

static zk_status keep_if(zk_status status, void *field, const char *text)
{
    if (status == ZK_OK) *(const char **)field = text;
    return status;
}

static void print_text(FILE *out, const void *field, const zk_setting *setting)
{
    (void)setting;
    fputc('\'', out);
    for (const char *at = *(const char *const *)field; *at; at++) {
        if (*at == '\'') fputc('\'', out);
        fputc(*at, out);
    }
    fputc('\'', out);
}

static zk_status parse_address(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    zk_aleo_address address;
    return keep_if(zk_aleo_address_parse(&address, text, err), field, text);
}

static zk_status parse_name(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    if (strlen(text) > ZK_JOBS_MAX_NAME)
        return zk_fail(err, ZK_E_SETTING, "found %zu bytes; expected at most %d", strlen(text),
                       ZK_JOBS_MAX_NAME);
    return keep_if(ZK_OK, field, text);
}

static zk_status parse_principal(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return keep_if(zk_principal_check(text, "the name", err), field, text);
}

static zk_status parse_owners(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    char owners[ZK_OWNERS_SIZE];
    return keep_if(zk_owners_parse(owners, text, err), field, text);
}

static zk_status parse_host(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    struct in6_addr address;
    zk_endpoint endpoint;
    if (inet_pton(AF_INET6, text, &address) != 1 &&
        (strpbrk(text, ":/") || zk_url_parse(&endpoint, text, NULL) != ZK_OK))
        return refuse(text, "a host name or an address with no port, such as 0.0.0.0 or ::1", err);
    return keep_if(ZK_OK, field, text);
}

/* What looks like an address must be one, and so must what looks like the keys that get mistaken for it. */
static zk_status parse_user(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    static const char *const prefixes[] = {"aleo1", "APrivateKey1", "AViewKey1"};
    for (size_t i = 0; i < ZK_COUNT_OF(prefixes); i++) {
        if (strncasecmp(text, prefixes[i], strlen(prefixes[i])) != 0) continue;
        zk_aleo_address address;
        if (zk_aleo_address_parse(&address, zk_excerpt(text, strcspn(text, ".")).text, err) != ZK_OK)
            return ZK_E_SETTING;
    }
    return parse_name(field, text, setting, err);
}

static zk_status parse_secret(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    if (strlen(text) > setting->most)
        return zk_fail(err, ZK_E_SETTING, "found %zu bytes; expected at most %" PRIu64, strlen(text),
                       setting->most);
    return keep_if(ZK_OK, field, text);
}

static zk_status parse_token(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return keep_if(zk_token_check(text, err), field, text);
}

static zk_status parse_api_url(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return keep_if(zk_api_url_check(text, err), field, text);
}

static zk_status parse_devices(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return keep_if(zk_device_choice_check(&(zk_device_choice){.list = text}, err), field, text);
}

static zk_status parse_cpu_tier(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    return keep_if(zk_device_choice_check(&(zk_device_choice){.cpu_tier = text}, err), field, text);
}

static zk_status parse_path(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    if (strncmp(text, "~/", strlen("~/")) == 0)
        return refuse(text, "a path without \"~\", which only a shell turns into the home folder", err);
    return keep_if(ZK_OK, field, text);
}

static zk_status parse_folder(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    struct stat about;
    bool exists = stat(text, &about) == 0;
    if (exists && S_ISDIR(about.st_mode)) return keep_if(ZK_OK, field, text);
    return zk_fail(err, ZK_E_SETTING,
                   "%s: %s; expected the folder that holds " ZK_ALEO_POWERS_FILE " and " ZK_ALEO_BETA_H_FILE,
                   text, strerror(exists ? ENOTDIR : errno));
}

static bool url_has(CURLU *url, CURLUPart part)
{
    char *text = NULL;
    bool has = curl_url_get(url, part, &text, 0) == CURLUE_OK;
    curl_free(text);
    return has;
}

static zk_status parse_mirror_url(void *field, const char *text, const zk_setting *setting, zk_error *err)
{
    (void)setting;
    if (strchr(text, '@')) /* not repeated, since it may hold a password */
        return zk_fail(
            err, ZK_E_SETTING,
            "the URL holds a login before \"@\": expected a mirror that needs none (write %%40 for "
            "an \"@\" in its path)");
    CURLU *url = curl_url();
    bool is_http = strncasecmp(text, "http://", strlen("http://")) == 0 ||
                   strncasecmp(text, "https://", strlen("https://")) == 0;
    bool is_folder = url && is_http && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
                     !url_has(url, CURLUPART_QUERY) && !url_has(url, CURLUPART_FRAGMENT);
    curl_url_cleanup(url);
    if (!is_folder) return refuse(text, "the http:// or https:// URL of a folder", err);
    return keep_if(ZK_OK, field, text);
}

const zk_value_type zk_value_switch = {parse_switch, print_switch};
const zk_value_type zk_value_count = {parse_count, print_count};
const zk_value_type zk_value_integer = {parse_integer, print_integer};
const zk_value_type zk_value_degree = {parse_degree, print_count};
const zk_value_type zk_value_bytes = {parse_bytes, print_bytes};
const zk_value_type zk_value_seconds = {parse_seconds, print_seconds};
const zk_value_type zk_value_choice = {parse_choice, print_choice};
const zk_value_type zk_value_per_gpu = {parse_per_gpu, print_per_gpu};
const zk_value_type zk_value_pool_url = {parse_pool_url, print_pool_url};
const zk_value_type zk_value_listen = {parse_listen, print_listen};
const zk_value_type zk_value_fingerprint = {parse_fingerprint, print_fingerprint};
const zk_value_type zk_value_proxy = {parse_proxy, NULL};
const zk_value_type zk_value_user = {parse_user, print_text};
const zk_value_type zk_value_name = {parse_name, print_text};
const zk_value_type zk_value_principal = {parse_principal, print_text};
const zk_value_type zk_value_owners = {parse_owners, print_text};
const zk_value_type zk_value_host = {parse_host, print_text};
const zk_value_type zk_value_address = {parse_address, print_text};
const zk_value_type zk_value_secret = {parse_secret, NULL};
const zk_value_type zk_value_token = {parse_token, NULL};
const zk_value_type zk_value_api_url = {parse_api_url, print_text};
const zk_value_type zk_value_devices = {parse_devices, print_text};
const zk_value_type zk_value_cpu_tier = {parse_cpu_tier, print_text};
const zk_value_type zk_value_path = {parse_path, print_text};
const zk_value_type zk_value_folder = {parse_folder, print_text};
const zk_value_type zk_value_mirror_url = {parse_mirror_url, print_text};
