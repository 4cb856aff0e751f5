#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/sys/text.h"
#include "tests/load/load.h"

void zk_load_die(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("load: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    _exit(1);
}

static unsigned count_of(const char *text)
{
    zk_error err;
    uint64_t count;
    ZK_MUST(zk_parse_unsigned(&count, text, 1, 1000000, &err));
    return (unsigned)count;
}

int main(int argc, char **argv)
{
    if (argc < 5) zk_load_die("expected ZKRIG FOLDER PART ARGUMENT...; run scripts/load instead");
    setvbuf(stdout, NULL, _IOLBF, 0);
    const zk_load_place place = {argv[1], argv[2]};
    const char *part = argv[3];
    if (strcmp(part, "connections") == 0)
        zk_load_connections(&place, count_of(argv[4]));
    else if (strcmp(part, "shares") == 0)
        zk_load_shares(&place, count_of(argv[4]));
    else if (strcmp(part, "latency") == 0 && argc == 6)
        zk_load_latency(&place, argv[4], count_of(argv[5]));
    else if (strcmp(part, "throughput") == 0 && argc == 6)
        zk_load_throughput(&place, argv[4], count_of(argv[5]));
    else if (strcmp(part, "rig") == 0 && argc == 6)
        zk_load_rig(&place, argv[4], count_of(argv[5]));
    else if (strcmp(part, "inputs") == 0 && argc >= 6)
        zk_load_inputs(&place, argv[4], count_of(argv[5]), argv[6]);
    else if (strcmp(part, "job") == 0)
        zk_load_whole_job(&place, argv[4]);
    else
        zk_load_die("unknown part \"%s\"", part);
    return 0;
}
