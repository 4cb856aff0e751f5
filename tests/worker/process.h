/* Starts the zkrig program as a user would. It gets an empty cache and none of the user's settings, and is
 * killed if the test ends first. Every wait fails the test, with the program's log, if it lasts too long. */
#pragma once

#include <sys/types.h>

#include "tests/support/test.h"
#include "tests/worker/arguments.h"

#define ZK_PATIENCE_SECONDS 120 /* the machine may be busy, and the program sanitized */

typedef struct {
    pid_t pid; /* 0 once it has ended */
    int code;  /* then its exit status, or 128 plus the signal that killed it */
    const char *folder;
    char out[1 << 14]; /* as of the last wait */
    char log[1 << 18];
} zk_process;

/* Refuses a `run` or `pool` that could download the setup from its default address. */
void zk_process_start(zk_process *process, const char *const *arguments);

/* All zero is zkrig, as above. */
typedef struct {
    const char *program;
    const char *const *variables; /* NAME=VALUE; ends in NULL */
    int input, log;               /* descriptors to be its stdin and stderr */
} zk_launch;

void zk_process_launch(zk_process *process, zk_launch launch, const char *const *arguments);

/* Starts zkrig with stdin closed, and stdout and stderr a pipe that nobody reads. */
void zk_process_start_unheard(zk_process *process, const char *const *arguments);

/* Waits until the log holds the text `count` times. Gives what follows the last of those. */
const char *zk_process_await(zk_process *process, const char *text, size_t count);

/* Waits up to `seconds`, and says whether the program has ended. */
bool zk_process_has_ended(zk_process *process, double seconds);

/* Waits for the end, and asserts the exit status. */
void zk_process_finish(zk_process *process, int code);

/* Starts and finishes. */
void zk_process_run(zk_process *process, const char *const *arguments, int code);

/* Sends the signal, and asserts a clean exit. */
void zk_process_stop(zk_process *process, int signal_number);

size_t zk_process_count(zk_process *process, const char *text);

/* The log's last line that holds the text, up to the end of the log. Asserts that there is one. */
const char *zk_process_last_line(const zk_process *process, const char *text);

/* The number that stands just before the first `label` in the text. */
double zk_number_before(const char *text, const char *label);
