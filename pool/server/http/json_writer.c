#include "pool/server/http/json_writer.h"

#include <inttypes.h>
#include <math.h>
#include <time.h>

static void start_value(zk_json_writer *json, const char *name)
{
    if (json->needs_comma) fputc(',', json->out);
    if (name) fprintf(json->out, "\"%s\":", name);
    json->needs_comma = true;
}

void zk_put_open(zk_json_writer *json, const char *name, char bracket)
{
    start_value(json, name);
    fputc(bracket, json->out);
    json->needs_comma = false;
}

void zk_put_close(zk_json_writer *json, char bracket)
{
    fputc(bracket, json->out);
    json->needs_comma = true;
}

void zk_put_json(zk_json_writer *json, const char *name, const char *value)
{
    start_value(json, name);
    fputs(value ? value : "null", json->out);
}

void zk_put_text(zk_json_writer *json, const char *name, const char *text)
{
    zk_put_json(json, name, text ? "\"" : NULL);
    if (!text) return;
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') fputc('\\', json->out);
        if ((uint8_t)*text < ' ')
            fprintf(json->out, "\\u%04x", (uint8_t)*text);
        else
            fputc(*text, json->out);
    }
    fputc('"', json->out);
}

void zk_put_integer(zk_json_writer *json, const char *name, int64_t value)
{
    start_value(json, name);
    fprintf(json->out, "%" PRId64, value);
}

void zk_put_real(zk_json_writer *json, const char *name, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", value);
    zk_put_json(json, name, isfinite(value) ? text : NULL);
}

void zk_put_time(zk_json_writer *json, const char *name, int64_t unix_milliseconds)
{
    zk_put_text(json, name, unix_milliseconds ? zk_time_format(unix_milliseconds).text : NULL);
}

zk_time_text zk_time_format(int64_t unix_milliseconds)
{
    zk_time_text out;
    struct tm utc = {0};
    gmtime_r(&(time_t){unix_milliseconds / 1000}, &utc);
    size_t length = strftime(out.text, sizeof out.text, "%FT%T", &utc);
    snprintf(out.text + length, sizeof out.text - length, ".%03dZ", (int)(unix_milliseconds % 1000));
    return out;
}
