#include "worker/doctor/findings.h"

#include <stdarg.h>
#include <string.h>

#include "core/sys/text.h"

#define MOST_TEXT (2 * sizeof(zk_error))

static void print_line(const zk_findings *findings, const char *verdict, const char *subject,
                       const char *text)
{
    char escaped[MOST_TEXT];
    fprintf(findings->out, "%-8s %-7s %s\n", verdict, subject,
            zk_escape(escaped, sizeof escaped, text, strlen(text)));
    fflush(findings->out); /* the next may be a while, or hang in a driver */
}

void zk_find_ok(zk_findings *findings, const char *subject, const char *format, ...)
{
    char text[MOST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print_line(findings, "ok", subject, text);
}

void zk_find_fault(zk_findings *findings, zk_severity severity, const char *subject, const char *remedy,
                   const char *format, ...)
{
    char text[MOST_TEXT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    ++*(severity == ZK_FAILURE ? &findings->failures : &findings->warnings);
    print_line(findings, severity == ZK_FAILURE ? "FAILED" : "warning", subject, text);
    print_line(findings, "", "fix:", remedy);
}

static bool starts_advice(const char *text)
{
    static const char *const openings[] = {
        "allow ", "build ",  "check ",   "choose ", "for GPUs", "give ", "if ",  "install ", "lower ",
        "make ",  "reboot ", "restart ", "start ",  "stop ",    "take ", "use ", "write ",
    };
    for (size_t i = 0; i < ZK_COUNT_OF(openings); i++)
        if (strncmp(text, openings[i], strlen(openings[i])) == 0) return true;
    return false;
}

/* The colon or semicolon before a message's advice, or else its end. */
static const char *end_of_finding(const char *message)
{
    const char *at = message;
    for (int depth = 0; *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && strchr(":;", *at) && at[1] == ' ' && starts_advice(at + 2)) break;
    }
    return at;
}

void zk_find_error(zk_findings *findings, zk_severity severity, const char *subject, const char *remedy,
                   const char *message)
{
    const char *end = end_of_finding(message);
    zk_find_fault(findings, severity, subject, *end ? end + 2 : remedy, "%.*s", (int)(end - message),
                  message);
}
