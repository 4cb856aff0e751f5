/* A child process that is not trusted with anything of ours, together with all that it starts. */
#pragma once

#include <sys/types.h>

#include "core/sys/error.h"

#define ZK_CHILD_FILES 2
#define ZK_CHILD_FIRST_FILE 3

typedef struct {
    pid_t pid;  /* also its process group */
    int handle; /* readable once it has ended; -1 before Linux 5.3 */
} zk_child;

/* Raises this process's soft limit on descriptors towards `wanted`, and gives the limit that it then has.
 * Children keep the old one, as a program that uses select() may rely on it. Call it before any starts. */
uint64_t zk_child_raise_parent_file_limit(uint64_t wanted);

/* Starts the program at arguments[0], with no shell. It has `files` as its descriptors from 3 on, /dev/null
 * as those below, and of our environment only PATH, HOME and the like. It dumps no core, writes no file
 * larger than `most_file_bytes`, is the first that the kernel kills for memory, and dies with the calling
 * thread. Fails:  ZK_E_SYSTEM. */
zk_status zk_child_start(zk_child *out, const char *const *arguments, const int files[ZK_CHILD_FILES],
                         uint64_t most_file_bytes, zk_error *err);

/* Waits up to `seconds`, and says whether it has ended. */
bool zk_child_has_ended(const zk_child *child, double seconds);

/* Of all the processes in its group. */
uint64_t zk_child_resident_bytes(const zk_child *child);

/* Kills what is left of the group, and gives the child's status as waitpid does. Call it once. */
int zk_child_finish(const zk_child *child);
