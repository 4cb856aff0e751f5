#include "tests/doctor/visit.h"

#include <string.h>

#define FIX "         fix:    "

static bool holds(const char *line, const char *start, const char *text)
{
    return strncmp(line, start, strlen(start)) == 0 && memmem(line, strcspn(line, "\n"), text, strlen(text));
}

void zk_expect_finding(const zk_process *doctor, const char *start, const char *finding, const char *remedy)
{
    for (const char *line = doctor->out, *end; (end = strchr(line, '\n')); line = end + 1)
        if (holds(line, start, finding) && (!remedy || holds(end + 1, FIX, remedy))) return;
    ck_abort_msg("no \"%s\" with \"%s\" and \"%s\" in:\n%.3000s", start, finding, remedy ? remedy : "",
                 doctor->out);
}
