#include "worker/rapidsnark/program.h"

#include <stdio.h>
#include <stdlib.h>

#include "core/sys/log.h"
#include "core/sys/text.h"
#include "lib/environment.h"
#include "worker/console.h"
#include "worker/stop.h"

void zk_drop_in_start(int argc, int operands, const char *usage)
{
    if (argc != operands + 1) {
        fprintf(stderr, "Invalid number of parameters\nUsage: %s\n", usage);
        exit(EXIT_FAILURE);
    }
    zk_error err;
    bool is_verbose = false;
    if (zk_switch_from_environment(&is_verbose, "ZKRIG_VERBOSE", &err) != ZK_OK) exit(zk_drop_in_fail(&err));
    zk_console_open();
    zk_log_set_sink(NULL, NULL, ZK_LOG_ERROR);
    if (is_verbose) zk_console_be_verbose();
    zk_stop_install_abrupt();
}

int zk_drop_in_fail(const zk_error *err)
{
    char line[2 * sizeof err->message];
    fprintf(stderr, "Error: %s\n", zk_escape(line, sizeof line, err->message, strlen(err->message)));
    return EXIT_FAILURE;
}
